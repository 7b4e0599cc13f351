//! AT&T syntax: iced's formatter, set to come close to LLVM's.

use iced_x86::{Formatter, GasFormatter, Instruction, Mnemonic, NumberBase, OpKind};

use crate::operands::is_memory;

/// Whether the mnemonic goes without a size, which iced would add.
fn is_bare(i: &Instruction) -> bool {
    use Mnemonic::*;
    match i.mnemonic() {
        Seto | Setno | Setb | Setae | Sete | Setne | Setbe | Seta => true,
        Sets | Setns | Setp | Setnp | Setl | Setge | Setle | Setg => true,
        Fldcw | Fnstcw | Fnstsw | Fldenv | Fnstenv | Frstor | Fnsave | Enter | Leave | Loop | Loope | Loopne => true,
        Cvtsi2ss | Cvtsi2sd | Vcvtsi2ss | Vcvtsi2sd => !is_memory(i, i.op_count() - 1),
        Vcvtpd2ps | Vcvtpd2dq | Vcvttpd2dq => !is_memory(i, 1),
        _ => false,
    }
}

/// Whether an immediate is a count, a port, a vector or a set of bits.
fn is_unsigned(i: &Instruction) -> bool {
    use Mnemonic::*;
    let is_number = matches!(i.mnemonic(), Mov | Add | Adc | Sub | Sbb | Cmp | And | Or | Xor | Test);
    !is_number && i.op_kinds().any(|kind| kind == OpKind::Immediate8)
}

pub fn of(i: &Instruction) -> String {
    let (mut formatter, mut text) = (GasFormatter::new(), String::new());
    let is_absolute = i.op0_kind() == OpKind::NearBranch64;
    let options = formatter.options_mut();
    options.set_number_base(if is_absolute { NumberBase::Hexadecimal } else { NumberBase::Decimal });
    options.set_uppercase_hex(false);
    options.set_small_hex_numbers_in_decimal(false);
    options.set_branch_leading_zeros(false);
    options.set_signed_immediate_operands(!is_unsigned(i));
    options.set_space_after_operand_separator(true);
    options.set_gas_show_mnemonic_size_suffix(!is_bare(i));
    options.set_rip_relative_addresses(true);
    options.set_use_pseudo_ops(!matches!(i.mnemonic(), Mnemonic::Pclmulqdq | Mnemonic::Vpclmulqdq));
    formatter.format(i, &mut text);
    // A scale without an index leaves a comma behind.
    text.replace(",)", ")")
}
