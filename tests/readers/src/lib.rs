//! Puts any bytes through each reader, as far as the commands would. Nothing may panic or hang.
//!
//! The fuzz targets and the seeded tests in `tests/tests/loading` both use it.

use isasim_loader::Image;
use isasim_traces::{Listing, Reader, Scope, Writer};

/// The limit on memory, which is low so that running into it is quick.
const LIMIT: u64 = 32 << 20;

fn describe(image: &Image, address: u64) {
    drop((image.symbolize(address), image.source_line(address), image.signature(address)));
    drop((image.go_function(address), image.go_frame_size(address), image.import_at(address)));
}

/// An ELF file with its DWARF, or an archive.
pub fn elf(bytes: &[u8]) {
    isasim_loader::set_size_limit(LIMIT);
    let result = Image::parse(bytes.to_vec()).and_then(|mut image| {
        image.symbols().take(12).for_each(|symbol| describe(&image, symbol.address));
        drop((image.symbol("twise"), image.program_headers(), image.mips_fp_abi(), image.global_pointer()));
        drop((image.span(), image.interpreter(), image.tls_block_offset(), image.code_relocations()));
        drop((image.go_version(), image.member_offset("pair", "a"), image.frame_section(".debug_frame")));
        if image.is_position_independent() {
            image.rebase(0x4000_0000);
        }
        image.apply_dynamic_relocations()?;
        assert!(image.segments().all(|segment| segment.data.len() as u64 <= segment.memory_size));
        image.symbols().take(2).for_each(|symbol| describe(&image, symbol.address));
        Ok(())
    });
    if let Err(error) = result {
        assert!(!error.to_string().contains('\n'), "{error}");
    }
}

/// A stripped Go program, with every seven bytes of `changes` saying where in its tables to put which four.
pub fn go(program: &[u8], changes: &[u8]) {
    let find = |magic: &[u8]| program.windows(magic.len()).step_by(8).position(|bytes| bytes == magic).map(|at| 8 * at);
    static STARTS: std::sync::OnceLock<[usize; 2]> = std::sync::OnceLock::new();
    let starts = STARTS.get_or_init(|| {
        [&b"\xf1\xff\xff\xff\0\0"[..], b"\xff Go buildinf:"].map(|magic| find(magic).expect("it is little-endian Go"))
    });
    let mut bytes = program.to_vec();
    for [low, middle, high, word @ ..] in changes.as_chunks::<7>().0 {
        let at = match high >> 6 {
            0 => starts[0] + usize::from(low % 72),
            1 => starts[1] + usize::from(*low),
            _ => starts[0] + 4 * (usize::from(high & 1) << 16 | usize::from(*middle) << 8 | usize::from(*low)),
        };
        bytes.get_mut(at..at + 4).into_iter().for_each(|place| place.copy_from_slice(word));
    }
    let Ok(image) = Image::parse(bytes) else { return };
    drop((image.go_version(), image.go_build_settings().collect::<Vec<_>>()));
    image.symbols().step_by(7).for_each(|symbol| describe(&image, symbol.address + symbol.size / 2));
}

/// A JSON Lines trace, if it starts with a brace, and else the records of a binary one before compression.
pub fn trace(bytes: &[u8]) {
    let mut file = Vec::new();
    if !bytes.starts_with(b"{") {
        file.extend(br#"{"format":"isasim-trace","version":1,"port":"mips64","encoding":"binary"}"#);
        // A zstd frame with one block that is stored as it is.
        file.extend(b"\n\x28\xb5\x2f\xfd\0\x38");
        file.extend(&(bytes.len() << 3 | 1).to_le_bytes()[..3]);
    }
    file.extend(bytes);
    let folder = tempfile::tempdir().expect("there is a temporary folder");
    let [given, copy] = ["given", "copy.trace"].map(|name| folder.path().join(name));
    std::fs::write(&given, file).expect("it is writable");
    let Ok(mut reader) = Reader::with_limit(&given, LIMIT) else { return };
    let (mut writer, mut count) = (Writer::create(&copy, reader.header()).expect("it is writable"), 0);
    let mut listing = Listing::default();
    while let Ok(Some(record)) = reader.read() {
        listing.push(&mut Vec::new(), record).expect("memory is writable");
        writer.write(record).expect("it is writable");
        count += 1;
    }
    writer.finish().expect("it is writable");
    // Whatever could be read must come back the same.
    let [mut first, mut second] = [&given, &copy].map(|path| Reader::open(path).expect("it was readable"));
    for _ in 0..count {
        assert_eq!(first.read().expect("it was readable"), second.read().expect("it was just written"));
    }
    drop(isasim_traces::compare(&mut first, &mut second, Scope::Effects, 2));
}
