//! `isasim-unicorn PORT FEATURES HARNESS`: answers the fuzzer's batches with unicorn.
//!
//! It does what `harness.c` does under a kernel. The harness's own `enter` and `leave` move the state, since
//! unicorn's register interface lacks some registers and gets others wrong.
//!
//! `isasim-unicorn time PORT FEATURES PROGRAM` runs the benchmark's kernel loop instead, and prints its checksum.

mod guest;
#[path = "../../../sim/fuzz/src/layout.rs"]
#[expect(dead_code, reason = "unicorn does not tell all signals apart")]
mod layout;
mod program;
mod setup;

use std::error::Error;
use std::io::{self, BufWriter, Read, Write};
use std::os::fd::AsFd;
use std::process::ExitCode;

use guest::{Guest, Request};
use layout::{BATCH_HEADER, GREETING, MAX_CODE, REQUEST_HEADER};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let result = match &arguments[..] {
        [port, features, harness] => serve(port, features, harness),
        [verb, port, features, program] if verb == "time" => time(port, features, program),
        _ => Err("this program is started by `isasim fuzz --oracle unicorn`".into()),
    };
    result.map_or_else(
        |error| {
            eprintln!("isasim-unicorn: {error}");
            ExitCode::from(2)
        },
        |()| ExitCode::SUCCESS,
    )
}

fn time(port: &str, features: &str, program: &str) -> Result<()> {
    let machine = setup::machine(port, &features.split(',').collect::<Vec<_>>())?;
    Ok(writeln!(io::stdout(), "{}", program::run(machine, &std::fs::read(program)?)?)?)
}

fn serve(port: &str, features: &str, harness: &str) -> Result<()> {
    let mut guest =
        Guest::new(setup::machine(port, &features.split(',').collect::<Vec<_>>())?, &std::fs::read(harness)?)?;
    let big_endian = guest.is_big_endian();
    let number = |bytes: &[u8], index: usize| {
        let word = bytes.as_chunks().0[index];
        (if big_endian { u32::from_be_bytes(word) } else { u32::from_le_bytes(word) }) as usize
    };
    // Standard output would flush at every byte that looks like a line's end.
    let mut output = BufWriter::with_capacity(1 << 15, std::fs::File::from(io::stdout().as_fd().try_clone_to_owned()?));
    let (mut input, mut header) = (io::stdin().lock(), [0; BATCH_HEADER]);
    output.write_all(GREETING)?;
    while output.flush().and_then(|()| input.read_exact(&mut header)).is_ok() {
        let [size, count, state_size, filler, flush_each] = [0, 1, 2, 3, 4].map(|index| number(&header, index));
        let mut batch = vec![0; size];
        input.read_exact(&mut batch)?;
        let mut rest = &batch[..];
        for _ in 0..count {
            let [pc, code_size, data_offset, data_size] = [0, 1, 2, 3].map(|index| number(rest, index));
            let code = &rest[REQUEST_HEADER..][..code_size];
            let (state, after) = rest[REQUEST_HEADER + MAX_CODE..].split_at(state_size);
            let data;
            (data, rest) = after.split_at(data_size);
            let reply = guest.run(&Request { pc: pc as u64, code, filler: filler as u8, state, data_offset, data })?;

            let (signal, pc) = reply.stop.map_or((0, 0), |(signal, pc)| (signal as usize, pc));
            for word in [signal, reply.data_offset, reply.data.len(), 0].map(|word| word as u32) {
                output.write_all(&if big_endian { word.to_be_bytes() } else { word.to_le_bytes() })?;
            }
            output.write_all(&if big_endian { pc.to_be_bytes() } else { pc.to_le_bytes() })?;
            output.write_all(&reply.state)?;
            output.write_all(&reply.data)?;
            if flush_each != 0 {
                output.flush()?;
            }
        }
    }
    Ok(())
}
