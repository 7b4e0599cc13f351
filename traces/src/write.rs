//! Writing a trace, in the format that its file's ending picks.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::{Error, Header, Listing, Record, binary, json};

/// How many bytes gather before they go to the file. A cut binary trace loses at most these.
const BATCH: usize = 1 << 16;

enum Output {
    Text(File, Listing),
    Json(File),
    Binary(zstd::Encoder<'static, File>, Box<binary::Encoder>),
}

/// A trace that is being written. It writes nothing when dropped, and only [`finish`](Self::finish) makes it whole.
pub struct Writer {
    path: PathBuf,
    output: Output,
    buffer: Vec<u8>,
}

impl Writer {
    pub fn create(path: &Path, header: &Header) -> Result<Self, Error> {
        let mut buffer = Vec::new();
        let mut open = || match path.extension().and_then(|ending| ending.to_str()) {
            Some("txt") => {
                writeln!(buffer, "{}", Listing::heading(header))?;
                Ok(Output::Text(File::create(path)?, Listing::default()))
            }
            Some("jsonl") => {
                json::open_header(&mut buffer, header)?;
                Ok(Output::Json(File::create(path)?))
            }
            Some("trace") => {
                let (mut file, mut line) = (File::create(path)?, Vec::new());
                json::open_header(&mut line, header)?;
                line.extend(br#","encoding":"binary""#);
                json::close(&mut line, false);
                file.write_all(&line)?;
                let mut stream = zstd::Encoder::new(file, 3)?;
                stream.include_checksum(true)?;
                Ok(Output::Binary(stream, Box::new(binary::Encoder::new(header.port.endian()))))
            }
            _ => Err(io::Error::other("its name must end in .txt (to read), .jsonl (for scripts) or .trace (compact)")),
        };
        let output = open().map_err(|error| Self::error(path, error))?;
        Ok(Self { path: path.into(), output, buffer })
    }

    fn error(path: &Path, error: io::Error) -> Error {
        Error::new(path, format!("cannot write the trace: {error}"))
    }

    pub fn write(&mut self, record: &Record) -> Result<(), Error> {
        let out = &mut self.buffer;
        match &mut self.output {
            Output::Text(_, listing) => listing.push(out, record),
            Output::Json(_) => {
                json::close(out, false);
                json::open_record(out, record)
            }
            Output::Binary(_, encoder) => {
                encoder.push(out, record);
                Ok(())
            }
        }
        .map_err(|error| Self::error(&self.path, error))?;
        if self.buffer.len() >= BATCH { self.flush() } else { Ok(()) }
    }

    /// Hands what has gathered to the file.
    pub fn flush(&mut self) -> Result<(), Error> {
        let file: &mut dyn Write = match &mut self.output {
            Output::Text(file, _) | Output::Json(file) => file,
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
            Output::Json(_) => json::close(&mut self.buffer, true),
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
        if let Output::Json(_) = self.output {
            json::close(&mut self.buffer, false);
        }
        self.flush()
    }
}
