//! Building the guests, and running an image under qemu-user.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use isasim_core::{Family, Port};
use isasim_loader::{Image, PpcAbi};

pub const GUESTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/loader/guests");

/// Runs a command, whose words are separated by spaces, in `dir`.
pub fn shell(dir: &Path, line: &str) {
    let mut words = line.split_whitespace().map(|word| word.replace("GUESTS", GUESTS));
    let output = Command::new(words.next().unwrap()).args(words).current_dir(dir).output();
    let output = output.unwrap_or_else(|error| panic!("{line}: {error}"));
    assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
}

pub fn triple(port: Port) -> String {
    let abi = if matches!(port, Port::Mips64 | Port::Mips64le) { "abi64" } else { "" };
    format!("{}-linux-gnu{abi}", port.gnu_name())
}

/// Makes `main.o`, `other.o`, and `both.a` of the two.
pub fn compile(dir: &Path, compiler: &str) {
    shell(dir, &format!("{compiler} -O1 -g -fcommon -ffreestanding -c GUESTS/main.c GUESTS/other.c"));
    shell(dir, "llvm-ar rc both.a main.o other.o");
}

/// The exit status of the image's `_start`, written out as an executable with its thread-local variables.
pub fn run(dir: &Path, image: &Image) -> Option<i32> {
    const EXTRA: u64 = 0x2000_0000;
    const TP: u64 = 0x2001_0000;
    let (port, word) = (image.port(), image.port().word_size());
    let encode = |fields: &[(usize, u64)]| -> Vec<u8> {
        let field = |&(size, value): &(usize, u64)| {
            let mut bytes = vec![0; size];
            port.endian().write(&mut bytes, value);
            bytes
        };
        fields.iter().flat_map(field).collect()
    };
    let (start, gp) = (image.symbol("_start").unwrap().address, image.global_pointer().unwrap_or(0));
    let mut extra = match port.family() {
        Family::Mips => {
            let load = |r: u64, x: u64| [0x3c00_0000 | r << 16 | x >> 16, 0x3400_0000 | r << 21 | r << 16 | x & 0xffff];
            let set_thread_area = if word == 4 { 4283 } else { 5242 };
            let code =
                [load(4, TP), load(2, set_thread_area), [0xc, 0], load(25, start), load(28, gp), [0x0320_0008, 0]];
            encode(&code.concat().into_iter().map(|instruction| (4, instruction)).collect::<Vec<_>>())
        }
        _ if image.ppc_abi() == Some(PpcAbi::ElfV1) => encode(&[(8, start), (8, gp)]),
        _ => Vec::new(),
    };
    let entry = if extra.is_empty() { start } else { EXTRA };
    extra.resize((TP - EXTRA) as usize, 0);
    if port == Port::Amd64 {
        extra.extend(TP.to_le_bytes());
    }
    extra.resize(0x11000, 0);
    let template = image.tls().unwrap().data;
    extra[((TP - EXTRA) as i64 + image.tls_block_offset()) as usize..][..template.len()].copy_from_slice(template);

    let mut segments: Vec<_> = image.segments().map(|s| (s.address, s.data, s.memory_size)).collect();
    segments.push((EXTRA, &extra, extra.len() as u64));
    let (header_size, entry_size) = if word == 4 { (52, 32) } else { (64, 56) };
    let mut headers = std::fs::read(dir.join("main.o")).unwrap()[..24].to_vec();
    headers[16..18].copy_from_slice(&encode(&[(2, 2)]));
    headers.extend(encode(&[(word, entry), (word, header_size), (word, 0), (4, image.elf_flags().into())]));
    headers.extend(encode(&[(2, header_size), (2, entry_size), (2, segments.len() as u64), (6, 0)]));
    let mut file = vec![0; 4096];
    for (address, data, size) in segments {
        file.resize(file.len().next_multiple_of(4096) + address as usize % 4096, 0);
        let place = [file.len() as u64, address, address, data.len() as u64, size].map(|value| (word, value));
        let (before, after) = if word == 4 { (&[(4, 1)][..], &[(4, 7)][..]) } else { (&[(4, 1), (4, 7)][..], &[][..]) };
        headers.extend(encode(&[before, &place, after, &[(word, 4096)]].concat()));
        file.extend(data);
    }
    file[..headers.len()].copy_from_slice(&headers);
    let path = dir.join("linked");
    std::fs::write(&path, file).unwrap();
    std::fs::set_permissions(&path, std::fs::Permissions::from_mode(0o755)).unwrap();
    let qemu = format!("qemu-{}", if port.family() == Family::Ppc { port.name() } else { port.gnu_name() });
    let cpu = if port.family() == Family::Ppc { &["-cpu", "power10"][..] } else { &[] };
    Command::new("timeout").args(["20", &qemu]).args(cpu).arg("linked").current_dir(dir).status().unwrap().code()
}
