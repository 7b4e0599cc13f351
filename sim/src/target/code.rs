//! Wraps bare machine code in the smallest ELF file that gives it an address and a name.

use isasim_core::Port;

const BASE: u64 = 0x40_0000;
/// The code starts on a page boundary, after the headers.
const CODE_OFFSET: u64 = 0x1000;

/// The fields of a header or table, each with its size in bytes.
fn fields(port: Port, fields: &[(usize, u64)]) -> Vec<u8> {
    let mut bytes = Vec::new();
    for &(size, value) in fields {
        let start = bytes.len();
        bytes.resize(start + size, 0);
        port.endian().write(&mut bytes[start..], value);
    }
    bytes
}

/// An executable with the one function `name`.
pub(super) fn executable(port: Port, name: &str, code: &[u8]) -> Vec<u8> {
    use isasim_core::Family::*;
    let (machine, flags) = match port.family() {
        Mips => (8, 0),
        Riscv => (243, 4),
        Loong => (258, 0x43),
        // ELFv2, under which a function is its code and no descriptor.
        Ppc => (21, 2),
        S390x => (22, 0),
        Arm64 => (183, 0),
        Amd64 => (62, 0),
    };
    let (word, entry, size) = (port.word_size(), BASE + CODE_OFFSET, code.len() as u64);
    let (header_size, segment_size, section_size) = if word == 8 { (64, 56, 64) } else { (52, 32, 40) };
    let (naming, extent) = ([(1, 0x12), (1, 0), (2, 1)], [(word, entry), (word, size)]);
    let symbol = if word == 8 { [&[(4, 1)], &naming[..], &extent] } else { [&[(4, 1)], &extent[..], &naming] };
    let symbol = fields(port, &symbol.concat());
    let (symbols, strings) = ([vec![0; symbol.len()], symbol].concat(), [b"\0", name.as_bytes(), b"\0"].concat());

    let mut file = vec![0; CODE_OFFSET as usize];
    let mut table = vec![0; section_size as usize];
    // Each section's content, type, flags, address, link and entry size.
    for (content, kind, flags, address, link, each) in
        [(code, 1, 6, entry, 0, 0), (&symbols, 2, 0, 0, 3, symbols.len() / 2), (&strings, 3, 0, 0, 0, 0)]
    {
        let (offset, size) = (file.len() as u64, content.len() as u64);
        let place = [(4, 0), (4, kind), (word, flags), (word, address), (word, offset), (word, size)];
        table.extend(fields(port, &place));
        table.extend(fields(port, &[(4, link), (4, u64::from(link != 0)), (word, 1), (word, each as u64)]));
        file.extend(content);
        file.resize(file.len().next_multiple_of(8), 0);
    }
    let is_big = port.endian() == isasim_core::Endian::Big;
    let mut header = [b"\x7fELF", &[word as u8 / 4, 1 + u8::from(is_big), 1][..], &[0; 9]].concat();
    header.extend(fields(port, &[(2, 2), (2, machine), (4, 1), (word, entry), (word, header_size)]));
    header.extend(fields(port, &[(word, file.len() as u64), (4, flags), (2, header_size), (2, segment_size)]));
    header.extend(fields(port, &[(2, 1), (2, section_size), (2, 4), (2, 3)]));
    let (permissions, place) = ([(4, 5)], [CODE_OFFSET, entry, entry, size, size].map(|value| (word, value)));
    let middle = if word == 8 { [&permissions[..], &place] } else { [&place[..], &permissions] };
    header.extend(fields(port, &[&[(4, 1)], middle[0], middle[1], &[(word, CODE_OFFSET)]].concat()));
    file[..header.len()].copy_from_slice(&header);
    file.extend(table);
    file
}
