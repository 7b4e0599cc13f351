//! A thin layer over `iced-x86`'s encoder: operands by value, and labels.

use iced_x86::{Code, Encoder, Instruction, MemoryOperand, Register};

/// A general register, by its number in encodings.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Gpr(pub u32);

pub const RAX: Gpr = Gpr(0);
pub const RCX: Gpr = Gpr(1);
pub const RDX: Gpr = Gpr(2);
pub const RSP: Gpr = Gpr(4);
pub const RBP: Gpr = Gpr(5);
pub const RSI: Gpr = Gpr(6);
pub const RDI: Gpr = Gpr(7);
pub const R8: Gpr = Gpr(8);

impl Gpr {
    /// Its low `size` bytes.
    pub fn sized(self, size: u8) -> Operand {
        Operand::Reg(match size {
            1 if self.0 < 4 => Register::AL + self.0,
            1 => Register::SPL + (self.0 - 4),
            2 => Register::AX + self.0,
            4 => Register::EAX + self.0,
            _ => Register::RAX + self.0,
        })
    }

    pub fn q(self) -> Operand {
        self.sized(8)
    }

    pub fn d(self) -> Operand {
        self.sized(4)
    }

    /// The memory at this register plus `offset`.
    pub fn at(self, offset: i32) -> Operand {
        Operand::Mem(MemoryOperand::with_base_displ(Register::RAX + self.0, offset.into()))
    }

    /// The memory at this register plus `index << shift` plus `offset`.
    pub fn indexed(self, index: Gpr, shift: u8, offset: i32) -> Operand {
        let (base, index) = (Register::RAX + self.0, Register::RAX + index.0);
        Operand::Mem(MemoryOperand::with_base_index_scale_displ_size(
            base,
            index,
            1 << shift,
            offset.into(),
            u32::from(offset != 0),
        ))
    }
}

pub const XMM0: Operand = Operand::Reg(Register::XMM0);
pub const XMM1: Operand = Operand::Reg(Register::XMM1);
pub const XMM2: Operand = Operand::Reg(Register::XMM2);

pub fn xmm(number: u32) -> Operand {
    Operand::Reg(Register::XMM0 + number)
}

#[derive(Clone, Copy)]
pub enum Operand {
    Reg(Register),
    Mem(MemoryOperand),
    Imm(i32),
}
pub use Operand::Imm;

/// The memory at a host address within reach of the code.
pub fn absolute(address: u64) -> Operand {
    Operand::Mem(MemoryOperand::with_base_displ(Register::RIP, address as i64))
}

/// A condition of the host's flags, by its number in encodings.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Cc(u8);

impl Cc {
    pub const BELOW: Self = Self(2);
    pub const EQUAL: Self = Self(4);
    pub const ABOVE: Self = Self(7);
    pub const SIGN: Self = Self(8);
    pub const PARITY: Self = Self(10);
    pub const LESS: Self = Self(12);
    pub const GREATER: Self = Self(15);
    pub const OVERFLOW: Self = Self(0);

    pub fn negated(self) -> Self {
        Self(self.0 ^ 1)
    }
}

#[derive(Clone, Copy)]
pub struct Label(usize);

pub struct Assembler {
    encoder: Encoder,
    origin: u64,
    len: usize,
    /// Where a label was last bound.
    last_bound: u64,
    flags_version: u32,
    /// The host address of each label that is bound.
    labels: Vec<Option<u64>>,
    /// The ends of the 32-bit distances that are still to be filled in.
    fixups: Vec<(usize, Label)>,
}

impl Assembler {
    pub fn new(origin: u64) -> Self {
        let (labels, fixups) = Default::default();
        Self { encoder: Encoder::new(64), origin, len: 0, last_bound: 0, flags_version: 0, labels, fixups }
    }

    pub fn here(&self) -> u64 {
        self.origin + self.len as u64
    }

    /// A number that changes whenever the flags may have.
    pub fn flags_version(&self) -> u32 {
        self.flags_version
    }

    pub fn finish(mut self) -> Vec<u8> {
        let mut code = self.encoder.take_buffer();
        for (end, label) in self.fixups {
            let distance = self.labels[label.0].expect("every label is bound").wrapping_sub(self.origin + end as u64);
            code[end - 4..end].copy_from_slice(&(distance as u32).to_le_bytes());
        }
        code
    }

    fn encode(&mut self, instruction: Result<Instruction, iced_x86::IcedError>) {
        let length = instruction.and_then(|instruction| {
            self.flags_version +=
                u32::from(instruction.rflags_modified() != 0 || instruction.code() == Code::Call_rm64);
            self.encoder.encode(&instruction, self.here())
        });
        self.len += length.expect("the operands suit the instruction");
    }

    pub fn emit(&mut self, code: Code, operands: &[Operand]) {
        use Operand::{Mem, Reg};
        self.encode(match *operands {
            [] => Ok(Instruction::with(code)),
            [Reg(a)] => Instruction::with1(code, a),
            [Mem(a)] => Instruction::with1(code, a),
            [Imm(a)] => Instruction::with1(code, a),
            [Reg(a), Reg(b)] => Instruction::with2(code, a, b),
            [Reg(a), Mem(b)] => Instruction::with2(code, a, b),
            [Reg(a), Imm(b)] => Instruction::with2(code, a, b),
            [Mem(a), Reg(b)] => Instruction::with2(code, a, b),
            [Mem(a), Imm(b)] => Instruction::with2(code, a, b),
            [Reg(a), Reg(b), Reg(c)] => Instruction::with3(code, a, b, c),
            [Reg(a), Reg(b), Mem(c)] => Instruction::with3(code, a, b, c),
            [Reg(a), Reg(b), Imm(c)] => Instruction::with3(code, a, b, c),
            [Reg(a), Mem(b), Reg(c)] => Instruction::with3(code, a, b, c),
            [Reg(a), Mem(b), Imm(c)] => Instruction::with3(code, a, b, c),
            [Reg(a), Reg(b), Reg(c), Imm(d)] => Instruction::with4(code, a, b, c, d),
            _ => unreachable!("{code:?} has operands of a shape that nothing needs"),
        });
    }

    pub fn bytes(&mut self, bytes: &[u8]) {
        bytes.iter().for_each(|&byte| self.encoder.write_u8(byte));
        self.len += bytes.len();
    }

    /// Loads a constant, and leaves the flags alone.
    pub fn constant(&mut self, dst: Gpr, value: u64) {
        match (u32::try_from(value), i32::try_from(value as i64)) {
            (Ok(value), _) => self.emit(Code::Mov_r32_imm32, &[dst.d(), Imm(value as i32)]),
            (_, Ok(value)) => self.emit(Code::Mov_rm64_imm32, &[dst.q(), Imm(value)]),
            _ => self.encode(Instruction::with2(Code::Mov_r64_imm64, Register::RAX + dst.0, value)),
        }
    }

    pub fn load(&mut self, dst: Gpr, src: Operand) {
        self.emit(Code::Mov_r64_rm64, &[dst.q(), src]);
    }

    pub fn store(&mut self, dst: Operand, src: Gpr) {
        self.emit(Code::Mov_rm64_r64, &[dst, src.q()]);
    }

    pub fn lea(&mut self, dst: Gpr, address: Operand) {
        self.emit(Code::Lea_r64_m, &[dst.q(), address]);
    }

    pub fn push(&mut self, src: Gpr) {
        self.emit(Code::Push_r64, &[src.q()]);
    }

    pub fn pop(&mut self, dst: Gpr) {
        self.emit(Code::Pop_r64, &[dst.q()]);
    }

    /// `setcc al`
    pub fn set_al(&mut self, cc: Cc) {
        self.bytes(&[0x0f, 0x90 | cc.0, 0xc0]);
    }

    /// `cmovcc dst, src`
    pub fn move_if(&mut self, cc: Cc, dst: Gpr, src: Operand) {
        // Each condition has a code for 16, 32 and 64 bits.
        let code = Code::try_from(Code::Cmovo_r64_rm64 as usize + 3 * usize::from(cc.0));
        self.emit(code.expect("there are sixteen conditions"), &[dst.q(), src]);
    }

    pub fn label(&mut self) -> Label {
        self.labels.push(None);
        Label(self.labels.len() - 1)
    }

    pub fn label_at(&mut self, address: u64) -> Label {
        self.labels.push(Some(address));
        Label(self.labels.len() - 1)
    }

    pub fn bind(&mut self, label: Label) {
        self.flags_version += 1;
        self.last_bound = self.here();
        self.labels[label.0] = Some(self.last_bound);
    }

    /// Whether what comes next runs only straight after the code that ended at `address`.
    pub fn follows(&self, address: u64) -> bool {
        self.here() == address && self.last_bound != address
    }

    fn relative(&mut self, opcode: &[u8], target: Label) {
        self.bytes(opcode);
        self.bytes(&[0; 4]);
        self.fixups.push((self.len, target));
    }

    pub fn jump(&mut self, target: Label) {
        self.relative(&[0xe9], target);
    }

    pub fn jump_if(&mut self, cc: Cc, target: Label) {
        self.relative(&[0x0f, 0x80 | cc.0], target);
    }

    pub fn jump_to(&mut self, address: u64) {
        let target = self.label_at(address);
        self.jump(target);
    }

    pub fn call(&mut self, address: u64) {
        let target = self.label_at(address);
        self.flags_version += 1;
        self.relative(&[0xe8], target);
    }
}
