//! Writing a trace, in the format that its file's ending picks.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::spelling::Spellings;
use crate::{Error, Header, Listing, Pattern, Record, binary, json};

/// How many bytes gather before they go to the file. A cut binary trace loses at most these.
const BATCH: usize = 1 << 16;

enum Output {
    Text(File, Listing),
    Json(File, Spellings),
    Binary(zstd::Encoder<'static, File>, Box<binary::Encoder>),
}

impl Output {
    fn push(&mut self, out: &mut Vec<u8>, record: &Record) -> io::Result<()> {
        match self {
            Self::Text(_, listing) => listing.push(out, record),
            Self::Json(_, spellings) => {
                json::close(out, false);
                json::open_record(out, record, spellings)
            }
            Self::Binary(_, encoder) => {
                encoder.push(out, record);
                Ok(())
            }
        }
    }
}

/// A trace that is being written. It writes nothing when dropped, and only [`finish`](Self::finish) makes it whole.
pub struct Writer {
    path: PathBuf,
    output: Output,
    buffer: Vec<u8>,
    /// What goes before the compressed part, until the file has been started.
    lead: Option<Vec<u8>>,
    /// Where a pattern is filled in.
    record: Record,
}

impl Writer {
    /// A file that is there already keeps its content until there is something to write.
    pub fn create(path: &Path, header: &Header) -> Result<Self, Error> {
        let (mut buffer, mut lead) = (Vec::new(), Vec::new());
        let file = || File::options().write(true).create(true).truncate(false).open(path);
        let mut open = || match path.extension().map(|ending| ending.to_string_lossy().to_lowercase()).as_deref() {
            Some("txt") => {
                writeln!(buffer, "{}", Listing::heading(header))?;
                Ok(Output::Text(file()?, Listing::default()))
            }
            Some("jsonl") => {
                json::open_header(&mut buffer, header)?;
                Ok(Output::Json(file()?, Spellings::default()))
            }
            Some("trace") => {
                json::open_header(&mut lead, header)?;
                lead.extend(br#","encoding":"binary""#);
                json::close(&mut lead, false);
                let mut stream = zstd::Encoder::new(file()?, 1)?;
                stream.include_checksum(true)?;
                Ok(Output::Binary(stream, Box::new(binary::Encoder::new(header.port.endian()))))
            }
            _ => Err(io::Error::other("its name must end in .txt (to read), .jsonl (for scripts) or .trace (compact)")),
        };
        let output = open().map_err(|error| Self::error(path, error))?;
        Ok(Self { path: path.into(), output, buffer, lead: Some(lead), record: Record::default() })
    }

    /// Empties the file, unless it is a pipe or device, and starts it.
    fn begin(&mut self, lead: &[u8]) -> io::Result<()> {
        let file = match &mut self.output {
            Output::Text(file, _) | Output::Json(file, _) => file,
            Output::Binary(stream, _) => stream.get_mut(),
        };
        if file.metadata()?.is_file() {
            file.set_len(0)?;
        }
        file.write_all(lead)
    }

    fn error(path: &Path, error: io::Error) -> Error {
        Error::new(path, format!("cannot write the trace: {error}"))
    }

    pub fn write(&mut self, record: &Record) -> Result<(), Error> {
        self.output.push(&mut self.buffer, record).map_err(|error| Self::error(&self.path, error))?;
        if self.buffer.len() >= BATCH { self.flush() } else { Ok(()) }
    }

    /// Writes the record that `pattern` makes of `values`, which in the binary format is much quicker.
    #[inline]
    pub fn write_pattern(&mut self, number: u64, thread: u32, pattern: &Pattern, values: &[u64]) -> Result<(), Error> {
        let Output::Binary(_, encoder) = &mut self.output else {
            return self.write_filled(number, thread, pattern, values);
        };
        encoder.push_pattern(&mut self.buffer, number, thread, pattern, values);
        if self.buffer.len() >= BATCH { self.flush() } else { Ok(()) }
    }

    fn write_filled(&mut self, number: u64, thread: u32, pattern: &Pattern, values: &[u64]) -> Result<(), Error> {
        let Self { output, buffer, record, .. } = self;
        pattern.fill(record, number, thread, values);
        output.push(buffer, record).map_err(|error| Self::error(&self.path, error))?;
        if self.buffer.len() >= BATCH { self.flush() } else { Ok(()) }
    }

    /// Hands what has gathered to the file.
    pub fn flush(&mut self) -> Result<(), Error> {
        if let Some(lead) = self.lead.take() {
            self.begin(&lead).map_err(|error| Self::error(&self.path, error))?;
        }
        let file: &mut dyn Write = match &mut self.output {
            Output::Text(file, _) | Output::Json(file, _) => file,
            Output::Binary(stream, _) => stream,
        };
        let written = file.write_all(&self.buffer).and_then(|()| file.flush());
        self.buffer.clear();
        written.map_err(|error| Self::error(&self.path, error))
    }

    /// Marks the trace as whole.
    pub fn finish(mut self) -> Result<(), Error> {
        match self.output {
            Output::Text(..) => self.buffer.extend(Listing::END.bytes().chain(*b"\n")),
            Output::Json(..) => json::close(&mut self.buffer, true),
            Output::Binary(..) => self.buffer.push(binary::END),
        }
        self.flush()?;
        match self.output {
            Output::Binary(stream, _) => stream.finish().map(drop).map_err(|error| Self::error(&self.path, error)),
            _ => Ok(()),
        }
    }

    /// Ends a copy of a cut trace, so that it too reads as cut.
    pub fn leave_cut(mut self) -> Result<(), Error> {
        if let Output::Json(..) = self.output {
            json::close(&mut self.buffer, false);
        }
        self.flush()
    }
}
