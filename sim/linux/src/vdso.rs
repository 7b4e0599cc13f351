//! The page through which signal handlers return.
//!
//! For a port whose unwinders need a description of the signal frame, the page is a vDSO: a 64-bit shared object
//! with no symbols, whose `.eh_frame` covers the trampoline.

use crate::abi::KernelAbi;
use crate::record::Record;
use isasim_core::Cpu;
use isasim_loader::Image;

/// Where the trampoline lies in the page.
pub const TRAMPOLINE_OFFSET: u64 = 0xc00;

/// Where a signal frame keeps the interrupted registers, which are named by their DWARF numbers. Offsets are from
/// the stack pointer on entry to the trampoline.
pub struct FrameDescription {
    pub stack_pointer: u8,
    /// The column for the interrupted program counter.
    pub return_address: u8,
    /// With the stack pointer and the return address among them.
    pub saved: Vec<(u8, usize)>,
}

// The parts of the shared object, after its ELF header.
const PROGRAM_HEADERS: u64 = 64;
const DYNAMIC: u64 = PROGRAM_HEADERS + 3 * 56;
const HASH: u64 = DYNAMIC + 9 * 16;
const VERSIONS: u64 = HASH + 16;
/// One null symbol, whose zeros also serve as its name and its version.
const SYMBOLS: u64 = VERSIONS + 32;
const EH_FRAME_HDR: u64 = SYMBOLS + 24;
const EH_FRAME: u64 = EH_FRAME_HDR + 24;

/// `DW_EH_PE_pcrel | DW_EH_PE_sdata4`.
const RELATIVE: u8 = 0x1b;

/// The page's content, for a process that runs `program`.
pub fn page(abi: &KernelAbi, cpu: Cpu, program: &Image) -> Vec<u8> {
    let (mut page, code) = (Record::guest(cpu.port(), 0), (abi.trampoline)(cpu));
    if let Some(describe) = abi.frame_description {
        push_headers(&mut page, program);
        push_unwind_tables(&mut page, &describe(cpu), code.len() as u64);
    }
    page.bytes.resize(TRAMPOLINE_OFFSET as usize, 0);
    page.bytes.extend(code);
    page.bytes
}

fn push_headers(page: &mut Record, program: &Image) {
    const ET_DYN: u64 = 3;
    const PT_LOAD: u64 = 1;
    const PT_DYNAMIC: u64 = 2;
    const PT_GNU_EH_FRAME: u64 = 0x6474_e550;
    // The program's header names the machine and the ABI. The rest is the type, the entry, and where the program
    // and section headers are and how many.
    page.bytes.extend(&program.file_bytes()[..PROGRAM_HEADERS as usize]);
    for (offset, width, value) in
        [(16, 2, ET_DYN), (24, 8, 0), (32, 8, PROGRAM_HEADERS), (40, 8, 0), (56, 2, 3), (60, 4, 0)]
    {
        page.put(offset, width, value);
    }
    let segments =
        [(PT_LOAD, 5, 0, 4096), (PT_DYNAMIC, 4, DYNAMIC, HASH - DYNAMIC), (PT_GNU_EH_FRAME, 4, EH_FRAME_HDR, 20)];
    for (kind, permissions, start, size) in segments {
        page.push(4, kind);
        page.push(4, permissions);
        [start, start, start, size, size, 8].into_iter().for_each(|word| page.push(8, word));
    }
    // DT_HASH, DT_STRTAB, DT_SYMTAB, DT_STRSZ and DT_SYMENT; DT_VERSYM, DT_VERDEF, DT_VERDEFNUM and DT_NULL.
    [4, HASH, 5, SYMBOLS, 6, SYMBOLS, 10, 1, 11, 24].into_iter().for_each(|word| page.push(8, word));
    [0x6fff_fff0, SYMBOLS, 0x6fff_fffc, VERSIONS, 0x6fff_fffd, 1, 0, 0].into_iter().for_each(|word| page.push(8, word));
    // One bucket and one chain, both empty.
    [1, 1, 0, 0].into_iter().for_each(|value| page.push(4, value));
    // Go takes a version definition for granted. This is the base one, with the offset of its empty name.
    [(2, 1), (2, 1), (2, 1), (2, 1), (4, 0), (4, 20)].into_iter().for_each(|(width, value)| page.push(width, value));
    page.bytes.resize(EH_FRAME_HDR as usize, 0);
}

fn push_unwind_tables(page: &mut Record, frame: &FrameDescription, code_size: u64) {
    const DW_CFA_DEF_CFA_EXPRESSION: u8 = 0x0f;
    const DW_CFA_EXPRESSION: u8 = 0x10;
    const DW_OP_DEREF: u8 = 0x06;
    const DW_OP_BREG0: u8 = 0x70;
    const FDE: u64 = EH_FRAME + 24;
    // An unwinder looks up the byte before a return address.
    const START: u64 = TRAMPOLINE_OFFSET - 4;

    // The search table: its version and encodings, the address of `.eh_frame`, and its one entry.
    page.bytes.extend([1, RELATIVE, 0x03, 0x3b]);
    let table = [EH_FRAME - (EH_FRAME_HDR + 4), 1, START - EH_FRAME_HDR, FDE - EH_FRAME_HDR, 0];
    table.into_iter().for_each(|value| page.push(4, value));

    // The CIE, in which `S` marks a signal frame.
    [FDE - EH_FRAME - 4, 0].into_iter().for_each(|value| page.push(4, value));
    page.bytes.extend([1, b'z', b'R', b'S', 0, 1, 1, frame.return_address, 1, RELATIVE]);
    page.align(8);

    [0, FDE + 4 - EH_FRAME, START - (FDE + 8), code_size + 4].into_iter().for_each(|value| page.push(4, value));
    page.bytes.push(0);
    for &(register, offset) in &frame.saved {
        // Two bytes of signed LEB128 reach 8 KiB, which is beyond any frame's end.
        let address = [DW_OP_BREG0 + frame.stack_pointer, offset as u8 | 0x80, (offset >> 7) as u8];
        if register == frame.stack_pointer {
            page.bytes.extend([DW_CFA_DEF_CFA_EXPRESSION, 4].iter().chain(&address).chain(&[DW_OP_DEREF]));
        } else {
            page.bytes.extend([DW_CFA_EXPRESSION, register, 3].iter().chain(&address));
        }
    }
    page.align(8);
    page.put(FDE as usize, 4, page.bytes.len() as u64 - FDE - 4);
}
