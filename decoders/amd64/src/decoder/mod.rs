//! The decoder, on iced-x86.

mod fields;
mod forms;
mod generate;
mod text;

use iced_x86::{DecoderError, DecoderOptions, Instruction};
use isasim_core::{Builder, Cpu, DecodeError, Decoder, FieldSpan, Form, Insn, MAX_INSN_LEN};

use crate::features;

pub struct Iced;

fn decoder(cpu: Cpu, pc: u64, bytes: &[u8]) -> iced_x86::Decoder<'_> {
    // Compilers write REP BSF for any CPU, since one without BMI1 ignores the prefix.
    let options = if cpu.supports(features::BMI1) { DecoderOptions::NONE } else { DecoderOptions::NO_MPFX_0FBC };
    iced_x86::Decoder::with_ip(64, bytes, pc, options)
}

fn instruction(cpu: Cpu, insn: &Insn) -> Instruction {
    decoder(cpu, insn.pc, insn.bytes()).decode()
}

impl Decoder for Iced {
    fn decode(&'static self, cpu: Cpu, pc: u64, bytes: &[u8]) -> Result<Insn, DecodeError> {
        let mut decoder = decoder(cpu, pc, bytes);
        let i = decoder.decode();
        match forms::number(i.code()) {
            Some(form) => Ok(Insn::new(pc, form, &bytes[..i.len()])),
            None if decoder.last_error() == DecoderError::NoMoreBytes && bytes.len() < MAX_INSN_LEN => {
                Err(DecodeError::Truncated)
            }
            None => Err(DecodeError::Undefined { len: i.len().max(1) }),
        }
    }

    fn lower(&'static self, b: &mut Builder, insn: &Insn) {
        let lowering = forms::all()[insn.form].lowering.expect("only implemented forms are lowered");
        lowering(b, &instruction(b.cpu(), insn));
    }

    fn text(&'static self, cpu: Cpu, insn: &Insn) -> String {
        text::of(&instruction(cpu, insn))
    }

    fn fields(&'static self, cpu: Cpu, insn: &Insn) -> Vec<FieldSpan> {
        let mut decoder = decoder(cpu, insn.pc, insn.bytes());
        let i = decoder.decode();
        fields::split(insn.bytes(), &i, decoder.get_constant_offsets(&i))
    }

    fn form_count(&'static self) -> usize {
        forms::all().len()
    }

    fn form(&'static self, index: usize) -> Form {
        forms::all()[index].form
    }

    /// The manual's line for it, such as `add r/m64, imm8`.
    fn form_name(&'static self, index: usize) -> String {
        forms::all()[index].code.op_code().instruction_string().to_lowercase()
    }

    fn generate(&'static self, cpu: Cpu, form: usize, rng: &mut fastrand::Rng) -> Option<Vec<u8>> {
        let bytes = generate::attempt(forms::all()[form].code.op_code(), rng);
        self.decode(cpu, 0, &bytes).ok().filter(|insn| insn.form == form).map(|insn| insn.bytes().to_vec())
    }
}
