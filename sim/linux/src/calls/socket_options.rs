//! Socket options.

use super::{Answer, Syscall, call};
use crate::Process;
use crate::host::host;
use crate::record::{Record, reorder, reorder_all};
use libc::SOL_SOCKET;
use syscalls::Errno;

pub const CALLS: &[Syscall] = &[call("setsockopt", "dddxd", setsockopt), call("getsockopt", "dddxx", getsockopt)];

const MAX_VALUE: usize = 4096;
const SO_RCVTIMEO_NEW: i32 = 66;
const SO_SNDTIMEO_NEW: i32 = 67;

/// What an option's value is made of.
enum Value {
    /// Numbers of this width throughout.
    Numbers(usize),
    /// Bytes and addresses, apart from the numbers at these `(offset, width)`.
    Bytes(&'static [(usize, usize)]),
    /// Eight bytes and then 32-bit numbers.
    TcpInfo,
    /// A `struct timeval` with fields of this width.
    Time(usize),
}

/// The generic level and option, and the option's kind of value.
fn classify(p: &Process, level: u64, option: u64) -> Result<(i32, i32, Value), Errno> {
    use libc::*;
    let level = p.abi.socket_levels.to_generic(level as i32).ok_or(Errno::ENOPROTOOPT)?;
    let option = match level {
        SOL_SOCKET => p.abi.socket_options.to_generic(option as i32).ok_or(Errno::ENOPROTOOPT)?,
        _ => option as i32,
    };
    let value = match (level, option) {
        (SOL_SOCKET, SO_RCVTIMEO | SO_SNDTIMEO) => Value::Time(p.word_size()),
        (SOL_SOCKET, self::SO_RCVTIMEO_NEW | self::SO_SNDTIMEO_NEW) => Value::Time(8),
        (SOL_SOCKET, SO_COOKIE) => Value::Numbers(8),
        (SOL_SOCKET, SO_BINDTODEVICE | SO_PEERSEC) | (SOL_TCP, TCP_CONGESTION | TCP_ULP) => Value::Bytes(&[]),
        (SOL_IP, IP_OPTIONS | IP_ADD_SOURCE_MEMBERSHIP | IP_DROP_SOURCE_MEMBERSHIP) => Value::Bytes(&[]),
        (SOL_IP, IP_MULTICAST_IF | IP_ADD_MEMBERSHIP | IP_DROP_MEMBERSHIP) => Value::Bytes(&[(8, 4)]),
        (SOL_IPV6, IPV6_ADD_MEMBERSHIP | IPV6_DROP_MEMBERSHIP | IPV6_PKTINFO) => Value::Bytes(&[(16, 4)]),
        (SOL_TCP, TCP_INFO) => Value::TcpInfo,
        // Packet filters, netfilter tables and zero-copy receive hold addresses or descriptors of the guest.
        (SOL_SOCKET, SO_ATTACH_FILTER | 50..=52 | 77) | (SOL_IP | SOL_IPV6, 64 | 65 | 96..) | (SOL_TCP, 35) => {
            return Err(Errno::ENOPROTOOPT);
        }
        (SOL_SOCKET | SOL_IP | SOL_IPV6 | SOL_TCP | SOL_UDP | SOL_NETLINK | IPPROTO_ICMPV6, _) => Value::Numbers(4),
        _ => return Err(Errno::ENOPROTOOPT),
    };
    Ok((level, option, value))
}

fn reorder_value(p: &Process, value: &Value, bytes: &mut [u8]) {
    let endian = p.port().endian();
    match *value {
        Value::Numbers(width) | Value::Time(width) => reorder_all(endian, bytes, width),
        Value::Bytes(fields) => reorder(endian, bytes, fields.iter().copied()),
        Value::TcpInfo => reorder_all(endian, bytes.get_mut(8..).unwrap_or_default(), 4),
    }
}

impl Process {
    /// Up to `size` bytes of an option of the host's `socket`.
    pub(crate) fn socket_option(&self, socket: i32, level: i32, option: i32, size: usize) -> Result<Record, Errno> {
        let (mut value, mut length) = (Record::host(size), Record::host_words(&[size as u64]));
        host!(self, getsockopt, socket, level, option, &mut value, &mut length)?;
        value.bytes.truncate(length.get(0, 4) as usize);
        Ok(value)
    }
}

fn setsockopt(p: &mut Process, [fd, level, option, address, length, _]: [u64; 6]) -> Answer {
    let (socket, (level, option, value)) = (p.files.host(fd)?, classify(p, level, option)?);
    let length = Some(length as usize).filter(|&length| length <= MAX_VALUE).ok_or(Errno::EINVAL)?;
    let mut data = p.fetch(address, length)?;
    match value {
        Value::Time(width) if length < 2 * width => return Err(Errno::EINVAL.into()),
        Value::Time(width) => data = Record::host_words(&[0, width].map(|at| data.signed(at, width) as u64)),
        _ => reorder_value(p, &value, &mut data.bytes),
    }
    Ok(host!(p, setsockopt, socket, level, option, &data.bytes[..])?)
}

fn getsockopt(p: &mut Process, [fd, level, option, address, length, _]: [u64; 6]) -> Answer {
    let (socket, (level, option, value)) = (p.files.host(fd)?, classify(p, level, option)?);
    let room = usize::try_from(p.fetch(length, 4)?.int(0)).map_err(|_| Errno::EINVAL)?.min(MAX_VALUE);
    let mut data = p.socket_option(socket, level, option, if matches!(value, Value::Time(_)) { 16 } else { room })?;
    match (level, option, &value) {
        (_, _, &Value::Time(width)) => {
            let time = std::mem::replace(&mut data, Record::host(0));
            (0..2).for_each(|index| data.push(width, time.word(index)));
        }
        _ if data.bytes.len() < 4 => {}
        (SOL_SOCKET, libc::SO_ERROR, _) => data.put(0, 4, p.abi.errnos.to_guest(data.int(0)) as u64),
        (SOL_SOCKET, libc::SO_TYPE, _) => data.put(0, 4, p.abi.socket_types.to_guest(data.int(0)) as u64),
        (SOL_SOCKET, libc::SO_PEERCRED, _) => data.put(0, 4, p.identity.to_guest(data.int(0)) as u64),
        _ => {}
    }
    reorder_value(p, &value, &mut data.bytes);
    data.bytes.truncate(room);
    p.store(address, &data)?;
    p.store_number(length, 4, data.bytes.len() as u64)?;
    Ok(0)
}
