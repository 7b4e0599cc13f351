//! Sockets: connections, messages and control messages.

use super::io::CHUNK;
use super::{Answer, Halt, Syscall, call};
use crate::Process;
use crate::access::Buffers;
use crate::descriptors::{Descriptor, Kind, Open, Reach};
use crate::host::{Received, host};
use crate::record::{Record, reorder, reorder_all};
use crate::threads::{Interruption, Wait};
use libc::{MSG_DONTWAIT, MSG_NOSIGNAL, O_CLOEXEC, O_NONBLOCK, POLLIN, POLLOUT, SOL_SOCKET};
use syscalls::{Errno, Sysno};

pub const CALLS: &[Syscall] = &[
    call("socket", "dxd", socket),
    call("socketpair", "dxdx", socketpair),
    call("bind", "dxd", |p, a| Ok(host!(p, bind, p.files.host(a[0])?, &fetch_address(p, a[1], a[2])?[..])?)),
    call("listen", "dd", |p, a| Ok(host!(p, listen, p.files.host(a[0])?, a[1])?)),
    call("shutdown", "dd", |p, a| Ok(host!(p, shutdown, p.files.host(a[0])?, a[1])?)),
    call("connect", "dxd", connect),
    call("accept", "dxx", accept),
    call("accept4", "dxxx", accept),
    call("getsockname", "dxx", |p, a| name(p, Sysno::getsockname, a)),
    call("getpeername", "dxx", |p, a| name(p, Sysno::getpeername, a)),
    call("send", "dbux", sendto),
    call("sendto", "dbuxxd", sendto),
    call("recv", "dxux", recvfrom),
    call("recvfrom", "dxuxxx", recvfrom),
    call("sendmsg", "dxx", |p, a| sendmsg(p, a[0], a[1], a[2] as i32)),
    call("recvmsg", "dxx", |p, a| recvmsg(p, a[0], a[1], a[2] as i32)),
    call("sendmmsg", "dxux", |p, a| each_message(p, a, sendmsg)),
    call("recvmmsg", "dxuxx", |p, a| each_message(p, a, recvmsg)),
    call("socketcall", "dx", socketcall),
];

const ADDRESS_SIZE: usize = size_of::<libc::sockaddr_storage>();
const MAX_CONTROL: u64 = 128 << 10;

fn socketcall(p: &mut Process, a: [u64; 6]) -> Answer {
    #[rustfmt::skip]
    const NAMES: [&str; 20] = [
        "socket", "bind", "connect", "listen", "accept", "getsockname", "getpeername", "socketpair", "send", "recv",
        "sendto", "recvfrom", "shutdown", "setsockopt", "getsockopt", "sendmsg", "recvmsg", "accept4", "recvmmsg",
        "sendmmsg",
    ];
    p.forward_call(NAMES.get((a[0] as usize).wrapping_sub(1)).ok_or(Errno::EINVAL)?, a[1])
}

/// The generic form of a socket type with its flags.
fn socket_type(p: &Process, family: u64, guest: u64) -> Result<i32, Errno> {
    // Netlink's messages are full of numbers in the sender's byte order.
    if family as i32 == libc::AF_NETLINK && p.port().endian() == isasim_core::Endian::Big {
        return Err(Errno::EAFNOSUPPORT);
    }
    Ok(p.abi.socket_types.to_generic(guest as i32 & 0xf).ok_or(Errno::EINVAL)? | p.open_flags(guest & !0xf))
}

fn socket(p: &mut Process, a: [u64; 6]) -> Answer {
    let kind = socket_type(p, a[0], a[1])?;
    let socket = p.host.adopt(host!(p, socket, a[0], kind | O_CLOEXEC, a[2])?);
    Ok(p.install(Descriptor::new(socket, Kind::Socket, Reach::Outside, kind))?)
}

fn socketpair(p: &mut Process, a: [u64; 6]) -> Answer {
    let (kind, mut ends) = (socket_type(p, a[0], a[1])?, Record::host(8));
    host!(p, socketpair, a[0], kind | O_CLOEXEC, a[2], &mut ends)?;
    let pair = p.install_pair([0, 4].map(|offset| p.host.adopt(ends.get(offset, 4))), Kind::Socket, kind)?;
    p.store_pair(a[3], pair)
}

/// Converts the fields of a socket address that are not in network byte order.
fn reorder_address(p: &Process, address: &mut [u8], family: u64) {
    let fields: &[_] = match family as i32 {
        libc::AF_INET6 => &[(0, 2), (24, 4)],
        libc::AF_PACKET => &[(0, 2), (4, 4), (8, 2)],
        _ => &[(0, 2)],
    };
    reorder(p.port().endian(), address, fields.iter().copied());
}

fn fetch_address(p: &Process, address: u64, length: u64) -> Result<Vec<u8>, Errno> {
    if length > ADDRESS_SIZE as u64 {
        return Err(Errno::EINVAL);
    }
    let mut name = p.fetch(address, length as usize)?;
    if length >= 2 {
        let family = name.get(0, 2);
        reorder_address(p, &mut name.bytes, family);
    }
    Ok(name.bytes)
}

/// Stores as much of `name` at `address` as the `socklen_t` at `length` allows, and the whole length there.
fn store_address(p: &mut Process, mut name: Vec<u8>, address: u64, length: u64) -> Result<(), Errno> {
    let room = usize::try_from(p.fetch(length, 4)?.int(0)).map_err(|_| Errno::EINVAL)?;
    if let [low, high, ..] = name[..] {
        reorder_address(p, &mut name, u16::from_le_bytes([low, high]).into());
    }
    p.store_bytes(address, &name[..name.len().min(room)])?;
    p.store_number(length, 4, name.len() as u64)
}

/// Makes a host call that yields a socket address.
fn with_address(p: &Process, name: Sysno, socket: i32, flags: i32) -> Result<(u64, Vec<u8>), Errno> {
    let (mut address, mut length) = (Record::host(ADDRESS_SIZE), Record::host_words(&[ADDRESS_SIZE as u64]));
    let result = p.host.call(name, &mut [socket.into(), (&mut address).into(), (&mut length).into(), flags.into()])?;
    address.bytes.truncate(length.get(0, 4) as usize);
    Ok((result, address.bytes))
}

fn name(p: &mut Process, call: Sysno, a: [u64; 6]) -> Answer {
    let (_, name) = with_address(p, call, p.files.host(a[0])?, 0)?;
    store_address(p, name, a[1], a[2])?;
    Ok(0)
}

/// What to do when `socket` is not ready for `events`: wait, within its timeout, or fail with EAGAIN.
fn not_ready(p: &mut Process, socket: Open, events: i16, flags: i32) -> Halt {
    if flags & MSG_DONTWAIT != 0 || p.is_nonblocking(socket) {
        return Errno::EAGAIN.into();
    }
    let option = if events == POLLIN { libc::SO_RCVTIMEO } else { libc::SO_SNDTIMEO };
    let timeout = p.socket_option(socket.host, SOL_SOCKET, option, 16);
    match timeout.map_or(0, |time| time.word(0).saturating_mul(1_000_000_000).saturating_add(time.word(1) * 1000)) {
        0 => Wait::descriptor(socket, events).into(),
        timeout if p.deadline_after(timeout) <= p.now() => Errno::EAGAIN.into(),
        _ => {
            Wait { deadline: p.attempt.deadline, interruption: Interruption::Fails, ..Wait::descriptor(socket, events) }
                .into()
        }
    }
}

fn accept(p: &mut Process, a: [u64; 6]) -> Answer {
    let (listener, flags) = (p.files.get(a[0])?, p.open_flags(a[3]));
    if p.await_ready(listener, POLLIN).is_err()
        && p.socket_option(listener.host, SOL_SOCKET, libc::SO_ACCEPTCONN, 4)?.int(0) != 0
    {
        return Err(not_ready(p, listener, POLLIN, 0));
    }
    let (socket, peer) = match p.host.briefly(|| with_address(p, Sysno::accept4, listener.host, flags | O_CLOEXEC)) {
        Err(Errno::EINTR) => return Err(not_ready(p, listener, POLLIN, 0)),
        result => result?,
    };
    let socket = p.host.adopt(socket);
    if a[1] != 0 {
        store_address(p, peer, a[1], a[2])?;
    }
    Ok(p.install(Descriptor::new(socket, Kind::Socket, Reach::Outside, flags))?)
}

fn connect(p: &mut Process, a: [u64; 6]) -> Answer {
    let (socket, address) = (p.files.get(a[0])?, fetch_address(p, a[1], a[2])?);
    let flags = host!(p, fcntl, socket.host, libc::F_GETFL)? as i32;
    if flags & O_NONBLOCK != 0 {
        return Ok(host!(p, connect, socket.host, &address[..])?);
    }
    // Asking again tells how the connection has fared.
    host!(p, fcntl, socket.host, libc::F_SETFL, flags | O_NONBLOCK)?;
    let result = host!(p, connect, socket.host, &address[..]);
    host!(p, fcntl, socket.host, libc::F_SETFL, flags)?;
    match result {
        Err(Errno::EINPROGRESS | Errno::EALREADY) => Err(match not_ready(p, socket, POLLOUT, 0) {
            Halt::Error(_) => Errno::EINPROGRESS.into(),
            wait => wait,
        }),
        // A Unix listener's backlog is full.
        Err(Errno::EAGAIN) => Err(Wait::recheck().into()),
        Err(Errno::EISCONN) if p.attempt.resumed => Ok(0),
        result => Ok(result?),
    }
}

pub fn send_data(p: &mut Process, socket: Open, buffers: &Buffers, to: &[u8], control: &[u8], flags: i32) -> Answer {
    let length = p.readable_length(buffers)?;
    loop {
        let done = p.attempt.done;
        let data = p.gather(buffers, done, (length - done).min(CHUNK))?;
        let control = if done == 0 { control } else { &[] };
        let result = p.host.send(socket.host, to, &data, control, flags | MSG_DONTWAIT | MSG_NOSIGNAL);
        let result = if flags & MSG_NOSIGNAL == 0 && done == 0 { p.signal_failed_write(result) } else { result };
        let halt = match result {
            Ok(count) if done + count == length => return Ok(length as u64),
            Ok(count) => {
                p.attempt.done += count;
                continue;
            }
            Err(Errno::EAGAIN) => not_ready(p, socket, POLLOUT, flags),
            Err(error) => error.into(),
        };
        return p.cut_short(halt);
    }
}

/// Receives into `buffers`. The length in the result is that of the whole call.
fn receive(
    p: &mut Process,
    socket: Open,
    buffers: &Buffers,
    control_size: usize,
    flags: i32,
) -> Result<Received, Halt> {
    let length = p.writable_length(buffers)?;
    let waits_for_all = flags & (libc::MSG_WAITALL | libc::MSG_PEEK) == libc::MSG_WAITALL
        && p.socket_option(socket.host, SOL_SOCKET, libc::SO_TYPE, 4)?.int(0) == libc::SOCK_STREAM;
    loop {
        let done = p.attempt.done;
        let mut data = vec![0; (length - done).min(CHUNK)];
        let halt =
            match p.host.receive(socket.host, &mut data, control_size, flags | MSG_DONTWAIT | libc::MSG_CMSG_CLOEXEC) {
                Ok(message) => {
                    data.truncate(message.length);
                    p.scatter(buffers, done, &data)?;
                    p.attempt.done += message.length;
                    if waits_for_all
                        && message.length > 0
                        && p.attempt.done < length
                        && message.control.bytes.is_empty()
                    {
                        continue;
                    }
                    return Ok(Received { length: p.attempt.done, ..message });
                }
                Err(Errno::EAGAIN) if flags & libc::MSG_ERRQUEUE == 0 => not_ready(p, socket, POLLIN, flags),
                Err(error) => error.into(),
            };
        let length = p.cut_short(halt)? as usize;
        return Ok(Received { length, sender: Vec::new(), control: Record::host(0), flags: 0 });
    }
}

pub fn receive_data(p: &mut Process, socket: Open, buffers: &Buffers) -> Answer {
    Ok(receive(p, socket, buffers, 0, 0)?.length as u64)
}

fn sendto(p: &mut Process, [fd, data, length, flags, address, address_length]: [u64; 6]) -> Answer {
    let to = if address == 0 { Vec::new() } else { fetch_address(p, address, address_length)? };
    send_data(p, p.files.get(fd)?, &Buffers::one(data, length), &to, &[], flags as i32)
}

fn recvfrom(p: &mut Process, [fd, data, length, flags, address, address_length]: [u64; 6]) -> Answer {
    let message = receive(p, p.files.get(fd)?, &Buffers::one(data, length), 0, flags as i32)?;
    if address != 0 {
        store_address(p, message.sender, address, address_length)?;
    }
    Ok(message.length as u64)
}

/// A `struct msghdr` is seven words: the name and its length, the vector and its length, the control messages and
/// their length, and the flags. The name's length and the flags are `int`s at the start of their words.
const MESSAGE_WORDS: usize = 7;

fn fetch_header(p: &Process, address: u64) -> Result<(Record, Buffers), Errno> {
    let header = p.fetch(address, MESSAGE_WORDS * p.word_size())?;
    if header.word(3) > libc::UIO_MAXIOV as u64 {
        return Err(Errno::EMSGSIZE);
    }
    let buffers = p.buffers(header.word(2), header.word(3))?;
    Ok((header, buffers))
}

fn sendmsg(p: &mut Process, fd: u64, address: u64, flags: i32) -> Answer {
    let (socket, (header, buffers)) = (p.files.get(fd)?, fetch_header(p, address)?);
    let name_length = if header.word(0) == 0 { 0 } else { header.get(p.word_size(), 4).min(ADDRESS_SIZE as u64) };
    let to = fetch_address(p, header.word(0), name_length)?;
    if header.word(5) > MAX_CONTROL {
        return Err(Errno::ENOBUFS.into());
    }
    let control = control_for_host(p, &p.fetch(header.word(4), header.word(5) as usize)?)?;
    send_data(p, socket, &buffers, &to, &control.bytes, flags)
}

fn recvmsg(p: &mut Process, fd: u64, address: u64, flags: i32) -> Answer {
    let (socket, (header, buffers), word) = (p.files.get(fd)?, fetch_header(p, address)?, p.word_size());
    let field = |index: usize| address + (index * word) as u64;
    let room = header.word(5).min(MAX_CONTROL) as usize;
    // The host's control messages are at most twice the size of a 32-bit guest's.
    let message = receive(p, socket, &buffers, room * 8 / word, flags)?;
    let (control, cut) = control_for_guest(p, &message.control, room, flags);
    if header.word(0) != 0 {
        store_address(p, message.sender, header.word(0), field(1))?;
    }
    p.store(header.word(4), &control)?;
    p.store_number(field(5), word, control.bytes.len() as u64)?;
    let message_flags = message.flags & !libc::MSG_CMSG_CLOEXEC | flags & libc::MSG_CMSG_CLOEXEC;
    p.store_number(field(6), 4, (message_flags | if cut { libc::MSG_CTRUNC } else { 0 }) as u64)?;
    Ok(message.length as u64)
}

/// `sendmmsg` and `recvmmsg`. Only the first message is waited for.
fn each_message(p: &mut Process, a: [u64; 6], transfer: fn(&mut Process, u64, u64, i32) -> Answer) -> Answer {
    let (word, count) = (p.word_size() as u64, (a[2] as u32).min(libc::UIO_MAXIOV as u32).into());
    for index in 0..count {
        let address = a[1].wrapping_add(index * (MESSAGE_WORDS as u64 + 1) * word);
        let flags = a[3] as i32 & !libc::MSG_WAITFORONE | if index > 0 { MSG_DONTWAIT } else { 0 };
        match transfer(p, a[0], address, flags) {
            Ok(length) => p.store_number(address + MESSAGE_WORDS as u64 * word, 4, length)?,
            Err(halt) if index == 0 => return Err(halt),
            Err(_) => return Ok(index),
        }
        p.attempt.done = 0;
    }
    Ok(count)
}

/// The level, type and data of each control message, laid out with words of `word` bytes.
fn control_messages(control: &Record, word: usize) -> Result<Vec<(i32, i32, Vec<u8>)>, Errno> {
    let (mut messages, mut at) = (Vec::new(), 0);
    while at + word + 8 <= control.bytes.len() {
        let length = control.get(at, word) as usize;
        let data = control.bytes[at..].get(word + 8..length).ok_or(Errno::EINVAL)?;
        messages.push((control.int(at + word), control.int(at + word + 4), data.to_vec()));
        at += length.next_multiple_of(word);
    }
    Ok(messages)
}

fn push_control(control: &mut Record, word: usize, level: i32, kind: i32, data: &[u8]) {
    control.push(word, (word + 8 + data.len()) as u64);
    control.push(4, level as u64);
    control.push(4, kind as u64);
    control.bytes.extend(data);
    control.align(word);
}

/// Converts the byte order of a control message's data, which is `int`s unless it holds addresses.
fn reorder_control(p: &Process, level: i32, kind: i32, data: &mut [u8]) {
    let endian = p.port().endian();
    match (level, kind) {
        (libc::SOL_IP, libc::IP_PKTINFO | libc::IP_RECVERR) => reorder(endian, data, [(0, 4)]),
        (libc::SOL_IP, libc::IP_ORIGDSTADDR) => reorder(endian, data, [(0, 2)]),
        (libc::SOL_IPV6, libc::IPV6_PKTINFO) => reorder(endian, data, [(16, 4)]),
        _ => reorder_all(endian, data, if data.len() == 2 { 2 } else { 4 }),
    }
}

fn control_for_host(p: &Process, guest: &Record) -> Result<Record, Errno> {
    let mut control = Record::host(0);
    for (level, kind, mut data) in control_messages(guest, p.word_size())? {
        let level = p.abi.socket_levels.to_generic(level).ok_or(Errno::EINVAL)?;
        reorder_control(p, level, kind, &mut data);
        let (numbers, _) = data.as_chunks_mut::<4>();
        match (level, kind, numbers) {
            (SOL_SOCKET, libc::SCM_RIGHTS, fds) => {
                for fd in fds {
                    *fd = p.files.host(u32::from_le_bytes(*fd).into())?.to_le_bytes();
                }
            }
            (SOL_SOCKET, libc::SCM_CREDENTIALS, [pid, ..]) => {
                *pid = p.identity.to_host(i32::from_le_bytes(*pid)).to_le_bytes();
            }
            _ => {}
        }
        push_control(&mut control, 8, level, kind, &data);
    }
    Ok(control)
}

/// The guest's form of received control messages in at most `room` bytes, and whether any had to be cut.
fn control_for_guest(p: &mut Process, host: &Record, room: usize, flags: i32) -> (Record, bool) {
    let (mut control, mut cut, word) = (p.record(0), false, p.word_size());
    for (level, kind, mut data) in control_messages(host, 8).unwrap_or_default() {
        let room = room.saturating_sub(control.bytes.len() + word + 8);
        let whole = data.len();
        match (level, kind) {
            (SOL_SOCKET, libc::SCM_RIGHTS) => {
                let flags = if flags & libc::MSG_CMSG_CLOEXEC != 0 { O_CLOEXEC } else { 0 };
                // Adopting all of them closes those that do not fit.
                let files: Vec<_> =
                    data.as_chunks().0.iter().map(|&fd| p.host.adopt(u32::from_le_bytes(fd).into())).collect();
                let fds = files.into_iter().take(room / 4).map_while(|file| p.install(p.describe(file, flags)).ok());
                data = fds.flat_map(|fd| (fd as u32).to_le_bytes()).collect();
                cut |= data.len() < whole;
                reorder_control(p, level, kind, &mut data);
            }
            (SOL_SOCKET, libc::SO_TIMESTAMP | libc::SO_TIMESTAMPNS) => {
                let words: Vec<_> = data.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word)).collect();
                data = p.record(0).with_words(&words).bytes;
            }
            _ => reorder_control(p, level, kind, &mut data),
        }
        cut |= data.len() > room;
        data.truncate(room);
        if !data.is_empty() {
            push_control(&mut control, word, p.abi.socket_levels.to_guest(level), kind, &data);
        }
    }
    control.bytes.truncate(room);
    (control, cut)
}
