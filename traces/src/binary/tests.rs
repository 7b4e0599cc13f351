//! What is encoded is decoded, and values that follow a rule take next to nothing.

use std::sync::Arc;

use isasim_core::Endian;

use super::rule::{Operation, Rule, Width};
use super::{Decoder, END, Encoder};
use crate::{Pattern, Place, Record, Site};

fn pattern(pc: u64, endian: Endian, effects: &[(&str, usize)]) -> Pattern {
    let place = |name| match name {
        "read" => Place::Read,
        "write" => Place::Write,
        name => Place::Register(name.into()),
    };
    Pattern::new(
        Arc::new(Site { pc, ..Site::default() }),
        endian,
        effects.iter().map(|&(name, len)| (place(name), len)),
    )
}

/// Encodes the executions, as patterns or as records by chance, checks what is decoded, and gives the size of each.
fn round_trip(endian: Endian, executions: &[(&Pattern, Vec<u64>)]) -> Vec<usize> {
    let (mut encoder, mut bytes, mut rng) = (Encoder::new(endian), Vec::new(), fastrand::Rng::with_seed(1));
    let (mut expected, mut decoded, mut sizes) = (Record::default(), Record::default(), Vec::new());
    for (number, (pattern, values)) in (0..).zip(executions) {
        let start = bytes.len();
        if rng.bool() {
            encoder.push_pattern(&mut bytes, number, 0, pattern, values);
        } else {
            pattern.fill(&mut expected, number, 0, values);
            encoder.push(&mut bytes, &expected);
        }
        sizes.push(bytes.len() - start);
    }
    bytes.push(END);
    let (mut decoder, mut input) = (Decoder::new(endian, 1 << 20), bytes.as_slice());
    for (number, (pattern, values)) in (0..).zip(executions) {
        pattern.fill(&mut expected, number, 0, values);
        assert!(decoder.next(&mut input, &mut decoded).unwrap());
        assert_eq!(decoded, expected);
    }
    assert!(!decoder.next(&mut input, &mut decoded).unwrap());
    sizes
}

#[test]
fn any_values_come_back() {
    let mut rng = fastrand::Rng::with_seed(2);
    for endian in [Endian::Little, Endian::Big] {
        let shapes: [&[_]; 4] =
            [&[], &[("read", 8), ("a", 8)], &[("write", 72), ("v", 64)], &[("read", 16), ("v", 16)]];
        let patterns: Vec<_> = (0..8).map(|index| pattern(index / 2 * 4, endian, shapes[index as usize % 4])).collect();
        let executions = (0..20_000).map(|_| {
            let pattern = &patterns[if rng.u8(..) < 8 { rng.usize(..8) } else { 2 * rng.usize(..4) }];
            (pattern, (0..pattern.values()).map(|_| rng.u64(..).checked_shr(rng.u32(..80)).unwrap_or(0)).collect())
        });
        round_trip(endian, &executions.collect::<Vec<_>>());
    }
}

/// Stored traces depend on these results, which are worked out from the manual's table.
#[test]
fn the_operations_keep_their_numbers_and_meanings() {
    let (a, b) = (0x8000_0001_ffff_fff0, 0x0000_0003_0000_0022);
    let results = [
        0x8000_0001_ffff_fff0,
        0xf0ff_ffff_0100_0080,
        0x0100_0080_f0ff_ffff,
        0x8000_0005_0000_0012,
        0x7fff_fffe_ffff_ffce,
        0x8000_0002_ffff_ffd2,
        0x0000_0001_0000_0020,
        0x8000_0003_ffff_fff2,
        0x8000_0000_ffff_ffd0,
        0x0000_0013_ffff_fde0,
        0x0000_0001_8000_0017,
        0x0000_0000_0000_0021,
        0x8000_0004_0000_0012,
        0x0000_0022_8000_0001,
        0x0000_01ff_ffff_f000,
        0x0080_0000_01ff_ffff,
        0xf080_0000_01ff_ffff,
        0x0000_0000_00ff_ffff,
        0x0000_0000_f0ff_ffff,
    ];
    for (number, result) in (2..).zip(results) {
        let rule = Rule::from_number(number | 2 << 5 | 9 << 7 | 8 << 17).unwrap();
        assert_eq!((rule.width, rule.a, rule.b), (Width::SignExtendedWord, 9, 8));
        assert_eq!(rule.operation.apply(a, b, 8), result, "{rule:?}");
    }
    assert_eq!(results.len() + 2, Operation::ALL.len());
}

#[test]
fn products_stores_and_loads_of_random_words_are_predicted() {
    let mut rng = fastrand::Rng::with_seed(3);
    for endian in [Endian::Little, Endian::Big] {
        let shapes: [&[_]; 4] = [&[("a", 8), ("b", 8)], &[("a", 8), ("high", 8)], &[("write", 8)], &[("read", 2)]];
        let [take, multiply, store, load] = [0, 1, 2, 3].map(|index| pattern(4 * index as u64, endian, shapes[index]));
        let executions = (0..2000).flat_map(|round| {
            let (a, b, address) = (rng.u64(..), rng.u64(..), 0x1000 + 8 * round);
            let product = u128::from(a) * u128::from(b);
            let (low, high) = (product as u64, (product >> 64) as u64);
            let part = if endian == Endian::Big { high >> 32 } else { high >> 16 } & 0xffff;
            let stored = [(&store, vec![address, high]), (&load, vec![address + 2, part])];
            [(&take, vec![a, b]), (&multiply, vec![low, high])].into_iter().chain(stored)
        });
        let sizes = round_trip(endian, &executions.collect::<Vec<_>>());
        // A byte of flags, and one for each value.
        assert_eq!(sizes[sizes.len() - 3..], [3, 3, 3]);
    }
}
