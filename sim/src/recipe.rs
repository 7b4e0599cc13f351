//! Buffers that are described rather than listed, so that a case of any size has a short spelling.

use std::fmt;
use std::sync::LazyLock;

use isasim_engine::PAGE_SIZE;

use crate::argument::integer;

/// Up to this length a buffer is spelled as its bytes.
const SHORT: u64 = 16;

/// The bytes of `mix`, none of them zero. Their number is prime, so no block size hides a misplaced copy.
static MIX: LazyLock<Vec<u8>> = LazyLock::new(|| {
    // Knuth's MMIX generator: the bytes must stay the same whatever a library's generator becomes.
    let next = |state: &u64| Some(state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407));
    std::iter::successors(Some(1), next).skip(1).take(65521).map(|state| ((state >> 33) % 255 + 1) as u8).collect()
});

/// What a buffer holds before it is masked and patched.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Base {
    Zeros,
    Mix { seed: u64 },
    Bytes(Vec<u8>),
}

/// A buffer's content and its place among pages. It comes from parsing an argument such as `mix:40,at=4056`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Recipe {
    pub(crate) base: Base,
    pub(crate) len: u64,
    pub(crate) and: u8,
    pub(crate) xor: u8,
    /// Bytes that replace those from an index on.
    pub(crate) patches: Vec<(u64, Vec<u8>)>,
    /// How far into its first page it starts, up to a whole page.
    pub(crate) at: u64,
    /// What the rest of its pages holds.
    pub(crate) around: u8,
    /// How far into it the argument points.
    pub(crate) skip: u64,
}

impl Recipe {
    pub(crate) fn new(base: Base, len: u64) -> Self {
        Self { base, len, and: 0xff, xor: 0, patches: Vec::new(), at: 0, around: 0, skip: 0 }
    }

    pub(crate) fn of_bytes(bytes: Vec<u8>) -> Self {
        let len = bytes.len() as u64;
        Self::new(Base::Bytes(bytes), len)
    }

    /// Bytes of every value but `missing`.
    pub(crate) fn without(missing: u8, len: u64, seed: u64) -> Self {
        Self { xor: missing, ..Self::new(Base::Mix { seed }, len) }
    }

    pub(crate) fn filled(byte: u8, len: u64) -> Self {
        Self { xor: byte, ..Self::new(Base::Zeros, len) }
    }

    /// Replaces those of the bytes from `index` on that it has.
    pub(crate) fn patch(&mut self, index: u64, bytes: &[u8]) {
        let room = self.len.saturating_sub(index).min(bytes.len() as u64) as usize;
        if room > 0 {
            self.patches.push((index, bytes[..room].to_vec()));
        }
    }

    /// The size of the whole pages that it takes.
    pub(crate) fn room(&self) -> u64 {
        (self.at + self.len).max(1).next_multiple_of(PAGE_SIZE)
    }

    /// Fills its [`room`](Self::room).
    pub(crate) fn lay(&self, pages: &mut [u8]) {
        let (before, rest) = pages.split_at_mut(self.at as usize);
        let (content, after) = rest.split_at_mut(self.len as usize);
        before.fill(self.around);
        after.fill(self.around);
        self.write(content);
    }

    pub(crate) fn bytes(&self) -> Vec<u8> {
        let mut bytes = vec![0; self.len as usize];
        self.write(&mut bytes);
        bytes
    }

    fn write(&self, content: &mut [u8]) {
        let mask = |bytes: &mut [u8]| bytes.iter_mut().for_each(|byte| *byte = *byte & self.and ^ self.xor);
        match &self.base {
            Base::Zeros => content.fill(self.xor),
            Base::Bytes(bytes) => {
                content.copy_from_slice(bytes);
                mask(content);
            }
            Base::Mix { seed } => {
                let (period, start) =
                    (MIX.len().min(content.len()), (seed.wrapping_mul(7919) % MIX.len() as u64) as usize);
                let (first, rest) = content.split_at_mut(period);
                let (head, tail) = first.split_at_mut(period.min(MIX.len() - start));
                head.copy_from_slice(&MIX[start..start + head.len()]);
                tail.copy_from_slice(&MIX[..tail.len()]);
                mask(first);
                rest.chunks_mut(MIX.len()).for_each(|chunk| chunk.copy_from_slice(&first[..chunk.len()]));
            }
        }
        for (index, bytes) in &self.patches {
            content[*index as usize..][..bytes.len()].copy_from_slice(bytes);
        }
    }

    /// Applies a `KEY=VALUE` from its spelling.
    pub(crate) fn modify(&mut self, modifier: &str) -> Result<(), String> {
        let forms = "a buffer takes seed=N, and=BYTE, xor=BYTE, INDEX=HEX, at=OFFSET, around=BYTE and skip=N";
        let (key, value) = modifier.split_once('=').ok_or(forms)?;
        let (key, value) = (key.trim().to_ascii_lowercase(), value.trim());
        let up_to = |most: u64| {
            let number = integer(value).and_then(|number| u64::try_from(number).ok());
            number.filter(|number| *number <= most).ok_or_else(|| format!("{key} takes a number from 0 to {most}"))
        };
        match (key.as_str(), &mut self.base) {
            ("seed", Base::Mix { seed }) => *seed = up_to(u64::MAX)?,
            ("seed", _) => return Err("only mix has a seed".into()),
            ("and", _) => self.and = up_to(0xff)? as u8,
            ("xor", _) => self.xor = up_to(0xff)? as u8,
            ("around", _) => self.around = up_to(0xff)? as u8,
            ("at", _) => self.at = up_to(PAGE_SIZE)?,
            ("skip", _) => self.skip = up_to(self.len)?,
            _ => {
                let index = integer(&key).filter(|index| *index >= 0).ok_or(forms)?;
                let bytes = hex::decode(value).map_err(|_| "give two hexadecimal digits for each byte")?;
                if index + bytes.len() as i128 > self.len.into() {
                    return Err(format!("{modifier} reaches beyond its {} bytes", self.len));
                }
                self.patch(index as u64, &bytes);
            }
        }
        Ok(())
    }
}

impl fmt::Display for Recipe {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_listed = matches!(self.base, Base::Bytes(_)) || (1..=SHORT).contains(&self.len);
        match self.base {
            _ if is_listed => write!(f, "hex:{}", hex::encode(self.bytes()))?,
            Base::Mix { seed } if self.len > 0 => write!(f, "mix:{},seed={seed}", self.len)?,
            _ => write!(f, "buf:{}", self.len)?,
        }
        if !is_listed && self.len > 0 {
            for (key, byte, usual) in [("and", self.and, 0xff), ("xor", self.xor, 0)] {
                if byte != usual {
                    write!(f, ",{key}={byte:#04x}")?;
                }
            }
            self.patches.iter().try_for_each(|(index, bytes)| write!(f, ",{index}={}", hex::encode(bytes)))?;
        }
        for (key, number) in [("at", self.at), ("skip", self.skip)] {
            if number != 0 {
                write!(f, ",{key}={number}")?;
            }
        }
        if self.around == 0 { Ok(()) } else { write!(f, ",around={:#04x}", self.around) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Argument;

    fn pages(recipe: &Recipe) -> Vec<u8> {
        let mut pages = vec![0; recipe.room() as usize];
        recipe.lay(&mut pages);
        pages
    }

    #[test]
    fn modifiers_apply_in_their_order() {
        let Ok(Argument::Made(recipe)) = "seq:4,XOR=0x10,and=1,2=ff,at=4092,around=7".parse() else { panic!() };
        assert_eq!(pages(&recipe)[4090..], [7, 7, 0x10, 0x11, 0xff, 0x11]);
    }

    #[test]
    fn a_spelling_reads_back_as_the_same_pages() {
        for len in [0, 5, 17, 70_000, 200_000] {
            let mut recipe = Recipe { at: 4000, around: 9, ..Recipe::without(0x41, len, len) };
            assert!(!recipe.bytes().contains(&0x41));
            recipe.patch(3, &[1, 2, 3]);
            let Ok(Argument::Made(read)) = recipe.to_string().parse() else { panic!("{recipe}") };
            assert!(pages(&read) == pages(&recipe), "{recipe}");
        }
    }
}
