//! The built-in contracts: which functions they are for, how those take their arguments, and what they must give.

use std::cmp::Ordering;

use super::binding::Role::{self, *};

/// What a built-in contract asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Builtin {
    Memmove,
    Memcpy,
    Memset,
    Memcmp,
    Memchr,
    Strlen,
    GoMemmove,
    GoMemclr,
    GoMemequal,
    GoCompare,
    GoIndexByte,
    GoCount,
    GoIndex,
}

use Builtin::*;

/// Each contract with its name and the symbols that it is known to be for.
pub(super) const BUILTINS: [(Builtin, &str, &[&str]); 13] = [
    (Memmove, "memmove", &["memmove"]),
    (Memcpy, "memcpy", &["memcpy"]),
    (Memset, "memset", &["memset"]),
    (Memcmp, "memcmp", &["memcmp"]),
    (Memchr, "memchr", &["memchr"]),
    (Strlen, "strlen", &["strlen"]),
    (GoMemmove, "go-memmove", &["runtime.memmove"]),
    (GoMemclr, "go-memclr", &["runtime.memclrNoHeapPointers"]),
    (GoMemequal, "go-memequal", &["runtime.memequal"]),
    (GoCompare, "go-compare", &["internal/bytealg.Compare", "runtime.cmpstring"]),
    (GoIndexByte, "go-indexbyte", &["internal/bytealg.IndexByte", "internal/bytealg.IndexByteString"]),
    (GoCount, "go-count", &["internal/bytealg.Count", "internal/bytealg.CountString"]),
    (GoIndex, "go-index", &["internal/bytealg.Index", "internal/bytealg.IndexString"]),
];

/// The result that a case must give.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Answer {
    Nothing,
    Number(i64),
    /// Any number with this sign.
    Sign(Ordering),
    /// A pointer this far into the first argument, or else a null one.
    Pointer(Option<u64>),
}

impl Builtin {
    pub fn name(self) -> &'static str {
        BUILTINS[self as usize].1
    }

    /// The contract whose name is a word of a function's, as in `__memcpy_sse2` or `pkg.myIndexByte`.
    pub fn suggested_by(symbol: &str, is_go: bool) -> Option<Self> {
        let name = symbol.trim_end_matches(".abi0").rsplit(['.', '/']).next()?.to_ascii_lowercase();
        let known = BUILTINS.iter().find(|(.., symbols)| symbols.contains(&symbol.trim_end_matches(".abi0")));
        let has = |word: &str| name.replace('_', "").contains(word) && !name.contains(&format!("w{word}"));
        let by_word = BUILTINS.iter().find(|(_, name, _)| has(name.trim_start_matches("go-")));
        match known.or(by_word)?.0 {
            Memmove if is_go => Some(GoMemmove),
            // These are everyday words in C.
            GoCompare | GoCount | GoIndex if !is_go => None,
            builtin => Some(builtin),
        }
    }

    /// The ways in which a function may take the arguments, the usual one first. One without a length is for a function
    /// whose pointers' type says it.
    pub fn shapes(self) -> &'static [&'static [Role]] {
        const TWO: [&[Role]; 5] = [
            &[Pointer(0), Pointer(1), Length(0)],
            &[Slice(0), Slice(1)],
            &[String(0), String(1)],
            &[Slice(0), String(1)],
            &[Pointer(0), Pointer(1)],
        ];
        match self {
            Memmove | Memcpy | GoMemmove | Memcmp | GoMemequal => &TWO,
            GoCompare | GoIndex => &TWO[1..4],
            Memset | Memchr => &[&[Pointer(0), Number(0), Length(0)], &[Slice(0), Number(0)], &[Pointer(0), Number(0)]],
            GoMemclr => &[&[Pointer(0), Length(0)], &[Slice(0)], &[Pointer(0)]],
            GoIndexByte | GoCount => &[&[Slice(0), Number(0)], &[String(0), Number(0)]],
            Strlen => &[&[Pointer(0)]],
        }
    }

    /// Whether the buffer may hold pointers, which the garbage collector must never see half written.
    pub fn keeps_words_whole(self) -> bool {
        matches!(self, GoMemmove | GoMemclr)
    }

    /// Whether it writes its first argument. Then its result, if it has one, is that argument.
    pub fn writes(self) -> bool {
        matches!(self, Memmove | Memcpy | Memset | GoMemmove | GoMemclr)
    }

    /// What must come of the buffers `a` and `b` and a byte. `after` gets what `a` must then hold, if it is written.
    pub fn answer(self, a: &[u8], b: &[u8], byte: u8, after: &mut Vec<u8>) -> Answer {
        let find = |byte| a.iter().position(|other| *other == byte);
        let index = |found: Option<usize>| Answer::Number(found.map_or(-1, |index| index as i64));
        after.clear();
        match self {
            Memmove | Memcpy | GoMemmove => after.extend_from_slice(b),
            Memset | GoMemclr => after.resize(a.len(), byte),
            _ => {}
        }
        match self {
            Memmove | Memcpy | Memset => Answer::Pointer(Some(0)),
            GoMemmove | GoMemclr => Answer::Nothing,
            Memcmp => Answer::Sign(a.cmp(b)),
            GoMemequal => Answer::Number((a == b).into()),
            GoCompare => Answer::Number(a.cmp(b) as i64),
            Memchr => Answer::Pointer(find(byte).map(|index| index as u64)),
            Strlen => index(find(0)),
            GoIndexByte => index(find(byte)),
            GoCount => Answer::Number(a.iter().filter(|other| **other == byte).count() as i64),
            GoIndex => index(a.windows(b.len()).position(|window| window[0] == b[0] && window == b)),
        }
    }
}
