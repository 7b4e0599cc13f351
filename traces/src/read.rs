//! Reading a trace, in the format that its first line names.

use std::fs::File;
use std::io::{self, BufRead, BufReader, ErrorKind, Read};
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::{Error, FORMAT, Header, Record, VERSION, binary, damaged, json, too_large};

enum Input {
    Json(BufReader<File>, Vec<u8>),
    Binary(BufReader<zstd::Decoder<'static, BufReader<File>>>, Box<binary::Decoder>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Reading,
    Whole,
    Cut,
}

/// A trace that is being read.
pub struct Reader {
    path: PathBuf,
    header: Header,
    input: Input,
    state: State,
    record: Record,
    count: u64,
    limit: u64,
}

/// Reads the next line that is not blank.
fn next_line(file: &mut impl BufRead, line: &mut Vec<u8>) -> io::Result<()> {
    loop {
        line.clear();
        if file.read_until(b'\n', line)? == 0 || !line.trim_ascii().is_empty() {
            return Ok(());
        }
    }
}

impl Reader {
    pub fn open(path: &Path) -> Result<Self, Error> {
        Self::with_limit(path, 2 << 30)
    }

    /// A trace may be of any length, but is refused if reading it would take about `limit` bytes of memory.
    pub fn with_limit(path: &Path, limit: u64) -> Result<Self, Error> {
        Self::start(path, limit).map_err(|error| Error::new(path, error))
    }

    fn start(path: &Path, limit: u64) -> io::Result<Self> {
        const MAX_HEADER: u64 = 1 << 16;
        let (mut file, mut line) = (BufReader::new(File::open(path)?), Vec::new());
        next_line(&mut (&mut file).take(MAX_HEADER), &mut line)?;
        line.drain(..if line.starts_with("\u{feff}".as_bytes()) { 3 } else { 0 });
        if line.starts_with(format!("# {FORMAT} ").as_bytes()) {
            return Err(damaged("a .txt trace is only for people to read; record to a .trace or .jsonl file instead"));
        }
        let first: Value = serde_json::from_slice(&line).unwrap_or_default();
        if first["format"] != FORMAT {
            return Err(damaged("it is not an isasim trace, or it is cut short within its first line"));
        } else if first["version"] != VERSION {
            let version = &first["version"];
            return Err(damaged(format!("the trace is of version {version}, and this isasim reads version {VERSION}")));
        }
        let header = Header {
            port: first["port"].as_str().unwrap_or_default().parse().map_err(damaged)?,
            cpu: first["cpu"].as_str().unwrap_or("max").into(),
            layout: json::parse_layout(&first),
        };
        let input = if first["encoding"] == "binary" {
            let decoder = Box::new(binary::Decoder::new(header.port.endian(), limit));
            Input::Binary(BufReader::new(zstd::Decoder::with_buffer(file)?), decoder)
        } else {
            Input::Json(file, line)
        };
        let state = if first["last"] == true { State::Whole } else { State::Reading };
        Ok(Self { path: path.into(), header, input, state, record: Record::default(), count: 0, limit })
    }

    pub fn header(&self) -> &Header {
        &self.header
    }

    /// The next record, until the trace ends or is cut.
    pub fn read(&mut self) -> Result<Option<&Record>, Error> {
        if self.state != State::Reading {
            return Ok(None);
        }
        match self.advance() {
            Ok(true) => {
                self.count += 1;
                return Ok(Some(&self.record));
            }
            Ok(false) => self.state = State::Whole,
            Err(error) if error.kind() == ErrorKind::UnexpectedEof => self.state = State::Cut,
            Err(error) => {
                let why = format!("the trace is damaged after {} instructions: {error}", self.count)
                    .replace(char::is_control, " ");
                return Err(Error::new(&self.path, why));
            }
        }
        Ok(None)
    }

    fn advance(&mut self) -> io::Result<bool> {
        match &mut self.input {
            Input::Binary(stream, decoder) => decoder.next(stream, &mut self.record),
            Input::Json(file, line) => {
                let mut file = file.take(self.limit);
                next_line(&mut file, line)?;
                if file.limit() == 0 {
                    return Err(too_large(self.limit));
                }
                match json::parse_record(line, &mut self.record) {
                    Ok(true) => self.state = State::Whole,
                    Ok(false) => {}
                    Err(_) if !line.ends_with(b"\n") => return Err(ErrorKind::UnexpectedEof.into()),
                    Err(error) => return Err(error),
                }
                Ok(true)
            }
        }
    }

    /// What to tell the user, if reading has come to where the file is cut.
    pub fn cut(&self) -> Option<Error> {
        let why = || format!("the trace is cut short (truncated) after {} instructions", self.count);
        (self.state == State::Cut).then(|| Error::new(&self.path, why()))
    }
}
