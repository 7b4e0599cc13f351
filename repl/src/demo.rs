//! `isasim demo`: the project's own kernels on every port.

use std::process::ExitCode;

use isasim_sim::{Argument, Call, Guest, Port, Returned, Settings, Target};

use crate::output::{Status, finish, table};

/// Run the built-in memmove, memset and memcmp on every port, and verify them
#[derive(clap::Args)]
#[command(after_help = "Example:\n  isasim demo")]
pub struct Args {}

/// Each kernel gets every length at every offset between its two pointers, both ways round.
const LENGTHS: [usize; 11] = [0, 1, 7, 8, 9, 16, 31, 33, 64, 100, 256];
const OFFSETS: [usize; 5] = [0, 1, 8, 67, 256];
const BUFFER: usize = 512;

/// Two places in one buffer, and a length.
#[derive(Clone, Copy)]
struct Case {
    first: usize,
    second: usize,
    len: usize,
}

/// The case whose instructions are shown: aligned, and apart.
const SHOWN: Case = Case { first: 0, second: 256, len: 256 };

fn cases() -> impl Iterator<Item = Case> {
    let pairs = OFFSETS.into_iter().flat_map(|first| OFFSETS.map(|second| (first, second)));
    pairs.flat_map(|(first, second)| LENGTHS.map(|len| Case { first, second, len }))
}

#[derive(Clone, Copy)]
enum Kernel {
    Memmove,
    Memset,
    Memcmp,
}

impl Kernel {
    const ALL: [Self; 3] = [Self::Memmove, Self::Memset, Self::Memcmp];

    fn name(self) -> &'static str {
        ["memmove", "memset", "memcmp"][self as usize]
    }

    /// Runs a case, checks it against the host's own result, and gives its instruction count.
    fn verify(self, guest: &mut Guest, Case { first, second, len }: Case) -> Result<u64, String> {
        // The two halves differ only in their last bytes.
        let mut expected: Vec<_> = (0..BUFFER).map(|index| (index * 37 + index / (BUFFER - 1)) as u8).collect();
        let source = match self {
            Self::Memset => Argument::Integer(0x1a5 + second as i128, None),
            _ => Argument::Within { argument: 0, offset: second as i64 },
        };
        let destination = Argument::Placed { bytes: expected.clone(), offset: first };
        let call = Call::new(self.name(), [destination, source, Argument::Integer(len as i128, None)]);
        let Returned { results, buffers, addresses, instructions, .. } =
            guest.call(&call).map_err(|error| error.to_string())?;
        match self {
            Self::Memmove => expected.copy_within(second..second + len, first),
            Self::Memset => expected[first..first + len].fill((0xa5 + second) as u8),
            Self::Memcmp => {}
        }
        let result_is_right = match self {
            Self::Memcmp => {
                (results[0].bits() as i64).cmp(&0) == expected[first..first + len].cmp(&expected[second..second + len])
            }
            _ => results[0].bits() == addresses[&0] + first as u64,
        };
        let wrong = || format!("wrong result for {len} bytes at offsets {first} and {second}");
        (result_is_right && buffers[&0] == expected).then_some(instructions).ok_or_else(wrong)
    }
}

/// The port's row of the table. What went wrong is added to `failures`.
fn row(port: Port, failures: &mut Vec<String>) -> Vec<String> {
    let cell = |kernel: Kernel| {
        let guest = Guest::load(&Target::Demo(port), &Settings::default()).map_err(|error| error.to_string());
        let verdict = guest.and_then(|mut guest| {
            cases().try_for_each(|case| kernel.verify(&mut guest, case).map(drop))?;
            kernel.verify(&mut guest, SHOWN)
        });
        verdict.map(|instructions| format!("ok {instructions:5}")).unwrap_or_else(|why| {
            failures.push(format!("{port} {}: {why}", kernel.name()));
            "FAILED".into()
        })
    };
    std::iter::once(port.to_string()).chain(Kernel::ALL.map(cell)).collect()
}

pub fn execute(Args {}: Args) -> ExitCode {
    let (mut rows, mut failures) =
        (vec![["port"].into_iter().chain(Kernel::ALL.map(Kernel::name)).map(String::from).collect()], Vec::new());
    rows.extend(isasim_decoders::ports().map(|port| row(port, &mut failures)));
    let legend = format!(
        "Each kernel ran {} cases, checked against the host. The numbers are instructions for {} bytes.\n\
         Try: isasim call demo:mips64 memmove seq:8 arg0+2 4",
        cases().count(),
        SHOWN.len,
    );
    let status = if failures.is_empty() { Status::Well } else { Status::Finding };
    finish(&format!("{}\n{legend}\n{}", table(&rows), failures.join("\n")), status)
}
