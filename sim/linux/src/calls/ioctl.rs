//! The common `ioctl` requests of terminals, pipes and sockets.

use super::{Answer, Syscall, call};
use crate::Process;
use crate::abi::{GENERIC_TERMIOS, SIOCATMARK, Termios};
use crate::host::host;
use crate::options::HostAccess;
use crate::record::{Record, reorder, reorder_all};
use syscalls::Errno;

pub const CALLS: &[Syscall] = &[call("ioctl", "dxx", ioctl)];

/// What a request's argument is.
enum Argument {
    Number,
    /// The address of so many fields of such a width, which the kernel reads.
    In(usize, usize),
    /// Likewise, which the kernel writes.
    Out(usize, usize),
    /// The address of a `struct ifreq`, with a result of this width after the interface's name.
    Interface(usize),
}

fn ioctl(p: &mut Process, [fd, request, address, ..]: [u64; 6]) -> Answer {
    use libc::*;
    let file = p.files.host(fd)?;
    let request = p.abi.ioctls.to_generic(request as i32).ok_or(Errno::ENOTTY)? as u32;
    let argument = match request as Ioctl {
        FIOCLEX | FIONCLEX => {
            p.files.entry_mut(fd)?.close_on_exec = request as Ioctl == FIOCLEX;
            return Ok(0);
        }
        _ if p.options.host_access == HostAccess::Isolated => return Err(Errno::ENOTTY.into()),
        TCGETS => {
            let (mut host, mut guest) = (Record::host(GENERIC_TERMIOS.size), p.record(p.abi.termios.size));
            host!(p, ioctl, file, request, &mut host)?;
            convert_termios((&host, &GENERIC_TERMIOS), (&mut guest, &p.abi.termios));
            p.store(address, &guest)?;
            return Ok(0);
        }
        TCSETS | TCSETSW | TCSETSF => {
            let (mut host, guest) = (Record::host(GENERIC_TERMIOS.size), p.fetch(address, p.abi.termios.size)?);
            convert_termios((&guest, &p.abi.termios), (&mut host, &GENERIC_TERMIOS));
            return Ok(host!(p, ioctl, file, request, &host)?);
        }
        TCSBRK | TCXONC | TCFLSH | TIOCSCTTY | TIOCNOTTY | TIOCEXCL | TIOCNXCL => Argument::Number,
        FIONBIO | FIOASYNC | TIOCSPGRP | TIOCSPTLCK | TIOCPKT => Argument::In(1, 4),
        FIONREAD | TIOCOUTQ | TIOCGPGRP | TIOCGSID | TIOCGPTN | SIOCATMARK => Argument::Out(1, 4),
        TIOCSWINSZ => Argument::In(4, 2),
        TIOCGWINSZ => Argument::Out(4, 2),
        _ => match request.into() {
            SIOCGIFFLAGS | SIOCGIFADDR | SIOCGIFNETMASK | SIOCGIFHWADDR => Argument::Interface(2),
            SIOCGIFINDEX | SIOCGIFMTU | SIOCGIFNAME => Argument::Interface(4),
            _ => return Err(Errno::ENOTTY.into()),
        },
    };
    let endian = p.port().endian();
    let result = match argument {
        Argument::Number => host!(p, ioctl, file, request, address)?,
        Argument::In(count, width) => {
            let mut value = p.fetch(address, count * width)?;
            reorder_all(endian, &mut value.bytes, width);
            host!(p, ioctl, file, request, &value)?
        }
        Argument::Out(count, width) => {
            let mut value = Record::host(count * width);
            let result = host!(p, ioctl, file, request, &mut value)?;
            reorder_all(endian, &mut value.bytes, width);
            p.store(address, &value)?;
            result
        }
        Argument::Interface(width) => {
            let mut value = p.fetch(address, 32)?;
            value.bytes.resize(size_of::<ifreq>(), 0);
            reorder(endian, &mut value.bytes, [(IFNAMSIZ, width)]);
            let result = host!(p, ioctl, file, request, &mut value)?;
            reorder(endian, &mut value.bytes, [(IFNAMSIZ, width)]);
            p.store_bytes(address, &value.bytes[..32])?;
            result
        }
    };
    Ok(result)
}

fn convert_termios((source, from): (&Record, &Termios), (target, to): (&mut Record, &Termios)) {
    for (index, (from, to)) in from.flags.iter().zip(to.flags).enumerate() {
        target.put(4 * index, 4, to.to_guest(from.to_generic(source.get(4 * index, 4) as u32)).into());
    }
    target.bytes[to.line] = source.bytes[from.line];
    for (from_index, to_index) in from.character_indices.into_iter().zip(to.character_indices) {
        target.bytes[to.characters + to_index] = source.bytes[from.characters + from_index];
    }
}
