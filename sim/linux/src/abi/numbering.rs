//! Translations between a port's constants and the generic ones of `asm-generic`, which isasim uses inside.

/// The numbers in which a port differs, as `(the port's, generic)`. Where several of the port's numbers share a
/// meaning, the first is the one that is reported.
#[derive(Clone, Copy)]
pub struct Numbers(pub &'static [(i32, i32)]);

impl Numbers {
    pub const SAME: Self = Self(&[]);

    /// `None` for a number that has a generic meaning which the port has moved elsewhere.
    pub fn to_generic(self, number: i32) -> Option<i32> {
        match self.0.iter().find(|pair| pair.0 == number) {
            Some(pair) => Some(pair.1),
            None => self.0.iter().all(|pair| pair.1 != number).then_some(number),
        }
    }

    pub fn to_guest(self, number: i32) -> i32 {
        self.0.iter().find(|pair| pair.1 == number).map_or(number, |pair| pair.0)
    }
}

/// A pair of `ioctl` requests for [`Numbers`].
pub const fn ioctl(port: u32, generic: libc::Ioctl) -> (i32, i32) {
    (port as i32, generic as i32)
}

/// The generic request, which libc lacks.
pub const SIOCATMARK: libc::Ioctl = 0x8905;

/// The flag bits in which a port differs, as `(the port's bit, generic bit)`. Other bits pass unchanged.
#[derive(Clone, Copy)]
pub struct Bits(pub &'static [(u32, u32)]);

impl Bits {
    pub const SAME: Self = Self(&[]);

    pub fn to_generic(self, flags: u32) -> u32 {
        move_bits(flags, self.0.iter().copied())
    }

    pub fn to_guest(self, flags: u32) -> u32 {
        move_bits(flags, self.0.iter().map(|&(guest, generic)| (generic, guest)))
    }
}

fn move_bits(flags: u32, moves: impl Iterator<Item = (u32, u32)>) -> u32 {
    let (kept, moved) = moves.fold((flags, 0), |(kept, moved), (from, to)| {
        (kept & !from & !to, if flags & from != 0 { moved | to } else { moved })
    });
    kept | moved
}

/// arm64's `O_DIRECT`, `O_LARGEFILE`, `O_DIRECTORY` and `O_NOFOLLOW`.
pub const ARM64_OPEN_FLAGS: Bits =
    Bits(&[(0o200000, 0o40000), (0o400000, 0o100000), (0o40000, 0o200000), (0o100000, 0o400000)]);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_moved_number_loses_its_generic_meaning() {
        let numbers = Numbers(&[(14, 5), (33, 5)]);
        assert_eq!([14, 33, 5, 1].map(|n| numbers.to_generic(n)), [Some(5), Some(5), None, Some(1)]);
        assert_eq!(numbers.to_guest(5), 14);
    }

    #[test]
    fn bits_move_all_at_once() {
        // O_DIRECTORY | O_DIRECT | O_RDWR, from arm64's asm/fcntl.h and asm-generic's.
        assert_eq!(ARM64_OPEN_FLAGS.to_generic(0o240002), 0o240002);
        assert_eq!(ARM64_OPEN_FLAGS.to_generic(0o40002), 0o200002);
        assert_eq!(ARM64_OPEN_FLAGS.to_guest(0o400000), 0o100000);
    }
}
