//! Where GDB connects, and the connection.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};
use std::net::{Ipv4Addr, SocketAddr, TcpListener, ToSocketAddrs};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::net::UnixListener;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use isasim_linux::Interrupt;

use crate::output::{printable, say};

/// The value of `--gdb`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Address {
    Tcp(String),
    Unix(PathBuf),
}

impl FromStr for Address {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if let Some(path) = text.strip_prefix("unix:").or(text.contains('/').then_some(text)) {
            return Ok(Self::Unix(path.into()));
        }
        let text = text.strip_prefix("tcp:").unwrap_or(text);
        match text.rsplit_once(':').unwrap_or(("", text)) {
            ("", port) if port.parse::<u16>().is_ok() => Ok(Self::Tcp(format!("{}:{port}", Ipv4Addr::LOCALHOST))),
            (_, port) if port.parse::<u16>().is_ok() => Ok(Self::Tcp(text.into())),
            _ if text.ends_with(".sock") => Ok(Self::Unix(text.into())),
            _ => Err("give PORT, HOST:PORT, or the path of a Unix socket, such as ./gdb.sock"),
        }
    }
}

impl std::fmt::Display for Address {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Tcp(address) => address.fmt(f),
            Self::Unix(path) => path.display().fmt(f),
        }
    }
}

/// A connected GDB.
pub struct Client {
    input: Arc<Mutex<BufReader<File>>>,
    output: Vec<u8>,
}

fn announce(program: &Path, place: impl std::fmt::Display) {
    let program = printable(program.as_os_str().as_encoded_bytes());
    say(format_args!("waiting for gdb-multiarch {program} -ex 'target remote {place}'"));
}

impl Address {
    /// Waits for one GDB to connect, and stops listening.
    pub fn accept(&self, program: &Path) -> io::Result<Client> {
        let socket: OwnedFd = match self {
            Self::Tcp(address) => {
                let listener = TcpListener::bind(&address.to_socket_addrs()?.collect::<Vec<SocketAddr>>()[..])?;
                if !listener.local_addr()?.ip().is_loopback() {
                    say(format_args!("warning: whoever can reach {address} can run anything as you"));
                }
                announce(program, listener.local_addr()?);
                let (stream, _) = listener.accept()?;
                stream.set_nodelay(true)?;
                stream.into()
            }
            Self::Unix(path) => {
                let listener = UnixListener::bind(path)?;
                announce(program, path.display());
                let accepted = listener.accept();
                std::fs::remove_file(path)?;
                accepted?.0.into()
            }
        };
        Ok(Client { input: Arc::new(Mutex::new(BufReader::new(socket.into()))), output: Vec::new() })
    }
}

fn lock(input: &Mutex<BufReader<File>>) -> MutexGuard<'_, BufReader<File>> {
    input.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Whether GDB has sent something other than an acknowledgement, or has gone.
#[expect(unsafe_code)]
fn has_news(input: &mut BufReader<File>) -> bool {
    loop {
        let mut wanted = libc::pollfd { fd: input.get_ref().as_raw_fd(), events: libc::POLLIN, revents: 0 };
        // SAFETY: the list is the one entry above.
        if input.buffer().is_empty() && unsafe { libc::poll(&mut wanted, 1, 0) } <= 0 {
            return false;
        }
        match input.fill_buf() {
            Ok([b'+', ..]) => input.consume(1),
            _ => return true,
        }
    }
}

impl Client {
    /// Stops the guest when GDB has something to say.
    pub fn interrupt(&self) -> Interrupt {
        let input = self.input.clone();
        Arc::new(move || has_news(&mut lock(&input)))
    }
}

impl gdbstub::conn::Connection for Client {
    type Error = io::Error;

    fn write(&mut self, byte: u8) -> io::Result<()> {
        self.output.push(byte);
        Ok(())
    }

    fn flush(&mut self) -> io::Result<()> {
        lock(&self.input).get_mut().write_all(&std::mem::take(&mut self.output))
    }
}

impl gdbstub::conn::ConnectionExt for Client {
    fn read(&mut self) -> io::Result<u8> {
        gdbstub::conn::Connection::flush(self)?;
        let mut byte = [0];
        io::Read::read_exact(&mut *lock(&self.input), &mut byte).map(|()| byte[0])
    }

    fn peek(&mut self) -> io::Result<Option<u8>> {
        let mut input = lock(&self.input);
        Ok(if has_news(&mut input) { input.fill_buf()?.first().copied() } else { None })
    }
}

#[cfg(test)]
mod tests {
    use super::Address;

    #[test]
    fn an_address_without_a_host_is_on_loopback() {
        for text in ["1234", ":1234", "tcp::1234", "127.0.0.1:1234"] {
            assert_eq!(text.parse(), Ok(Address::Tcp("127.0.0.1:1234".into())));
        }
        assert_eq!("./a:1".parse(), Ok(Address::Unix("./a:1".into())));
        assert_eq!("unix:gdb".parse(), Ok(Address::Unix("gdb".into())));
        assert!(["", "70000", "host", "host:"].iter().all(|text| text.parse::<Address>().is_err()));
    }
}
