//! Findings that the user does not want to hear of.

use std::fmt;
use std::str::FromStr;

use crate::FindingKind;

const KINDS: [FindingKind; 4] =
    [FindingKind::Misaligned, FindingKind::BelowStack, FindingKind::Unpredictable, FindingKind::Encoding];

/// `KIND[:SYMBOL]`, where the kind may be `*`, and a `*` in the symbol stands for any text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Suppression {
    kind: Option<FindingKind>,
    symbol: Option<String>,
}

/// A Go symbol has several spellings.
fn plain(symbol: &str) -> String {
    symbol.strip_suffix(".abi0").unwrap_or(symbol).replace('·', ".").replace('∕', "/")
}

fn matches(pattern: &str, text: &str) -> bool {
    let Some((start, rest)) = pattern.split_once('*') else { return pattern == text };
    let (middle, end) = rest.rsplit_once('*').unwrap_or(("", rest));
    let inside = text.strip_prefix(start).and_then(|text| text.strip_suffix(end));
    middle.split('*').fold(inside, |text, part| Some(text?.split_once(part)?.1)).is_some()
}

impl Suppression {
    /// Go's runtime reads below the stack pointer where no signal can write: in a new thread, which has them all
    /// blocked, and on s390x at the end of a preemption, on a goroutine's stack, which handlers may not run on.
    pub(super) fn built_in() -> [Self; 2] {
        ["runtime.clone", "runtime.asyncPreempt"]
            .map(|symbol| Self { kind: Some(FindingKind::BelowStack), symbol: Some(symbol.into()) })
    }

    /// Whether it covers a finding whose instructions lie in `functions`.
    pub(super) fn covers<'a>(&self, kind: FindingKind, mut functions: impl Iterator<Item = &'a String>) -> bool {
        self.kind.is_none_or(|own| own == kind)
            && self.symbol.as_ref().is_none_or(|pattern| functions.any(|name| matches(pattern, &plain(name))))
    }
}

impl FromStr for Suppression {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (kind, symbol) = text.split_once(':').unwrap_or((text, "*"));
        let (kind, symbol) = (kind.trim(), symbol.trim());
        let known = KINDS.into_iter().find(|known| known.name().eq_ignore_ascii_case(kind));
        if known.is_none() && kind != "*" || symbol.is_empty() {
            let kinds = KINDS.map(FindingKind::name).join(", ");
            return Err(format!("give KIND or KIND:SYMBOL, where KIND is {kinds} or *"));
        }
        Ok(Self { kind: known, symbol: (symbol != "*").then(|| plain(symbol)) })
    }
}

impl fmt::Display for Suppression {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.kind.map_or("*", FindingKind::name))?;
        self.symbol.iter().try_for_each(|symbol| write!(f, ":{symbol}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn kinds_and_symbols_both_have_to_match() {
        let covers = |text: &str| {
            text.parse::<Suppression>().unwrap().covers(FindingKind::Misaligned, ["main.(*T).get.abi0".into()].iter())
        };
        for text in ["misaligned", " Misaligned : main·* ", "*", "*:main.(*T).get", "*:*.get", "*:m*(*).g*"] {
            assert!(covers(text), "{text}");
        }
        for text in ["encoding", "encoding:main.*", "misaligned:main", "*:*.put", "*:m*get*T"] {
            assert!(!covers(text), "{text}");
        }
        assert!(["", "aligned", "misaligned:", ":main"].iter().all(|text| text.parse::<Suppression>().is_err()));
    }
}
