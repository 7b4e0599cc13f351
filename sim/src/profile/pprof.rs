//! pprof's file format: a `Profile` of its `profile.proto`, in gzip.

use isasim_loader::SourceLine;
use quick_protobuf::Writer;
use rustc_hash::FxHashMap;

const IN_MEMORY: &str = "a vector takes any bytes";

/// A protocol buffer message, whose fields go by their numbers.
#[derive(Default)]
struct Message(Vec<u8>);

impl Message {
    fn of(numbers: &[(u32, u64)]) -> Self {
        let mut message = Self::default();
        for &(field, value) in numbers {
            Writer::new(&mut message.0).write_with_tag(field << 3, |w| w.write_uint64(value)).expect(IN_MEMORY);
        }
        message
    }

    fn add(&mut self, field: u32, bytes: &[u8]) {
        Writer::new(&mut self.0).write_with_tag(field << 3 | 2, |w| w.write_bytes(bytes)).expect(IN_MEMORY);
    }
}

// The fields of `Profile`.
const SAMPLE_TYPE: u32 = 1;
const SAMPLE: u32 = 2;
const MAPPING: u32 = 3;
const LOCATION: u32 = 4;
const FUNCTION: u32 = 5;
const STRING: u32 = 6;
const PERIOD_TYPE: u32 = 11;
const PERIOD: u32 = 12;

pub(super) struct Profile {
    message: Message,
    strings: FxHashMap<String, u64>,
    /// By the strings of their name and file.
    functions: FxHashMap<(u64, u64), u64>,
    locations: FxHashMap<u64, u64>,
}

impl Profile {
    pub fn new(program: &str) -> Self {
        let (strings, functions, locations) = Default::default();
        let mut profile = Self { message: Message::of(&[(PERIOD, 1)]), strings, functions, locations };
        let [_, kind, unit, file] = ["", "instructions", "count", program].map(|text| profile.string(text));
        for field in [SAMPLE_TYPE, PERIOD_TYPE] {
            profile.message.add(field, &Message::of(&[(1, kind), (2, unit)]).0);
        }
        // One mapping over all of memory, which has its functions, files and lines, so that pprof looks for no more.
        let mapping = Message::of(&[(1, 1), (3, isasim_engine::ADDRESS_LIMIT), (5, file), (7, 1), (8, 1), (9, 1)]);
        profile.message.add(MAPPING, &mapping.0);
        profile
    }

    fn string(&mut self, text: &str) -> u64 {
        let next = self.strings.len() as u64;
        *self.strings.entry(text.into()).or_insert_with(|| {
            self.message.add(STRING, text.as_bytes());
            next
        })
    }

    fn function(&mut self, name: &str, file: &str) -> u64 {
        let (name, file, id) = (self.string(name), self.string(file), self.functions.len() as u64 + 1);
        *self.functions.entry((name, file)).or_insert_with(|| {
            self.message.add(FUNCTION, &Message::of(&[(1, id), (2, name), (3, name), (4, file)]).0);
            id
        })
    }

    fn location(&mut self, address: u64, (name, line): (Option<String>, Option<SourceLine>)) -> u64 {
        let name = name.unwrap_or_else(|| "[unknown]".into());
        let (file, line) = line.as_ref().map_or(("", 0), |line| (&line.file, line.line));
        let function = self.function(name.strip_suffix(".abi0").unwrap_or(&name), file);
        let id = self.locations.len() as u64 + 1;
        let mut location = Message::of(&[(1, id), (2, 1), (3, address)]);
        location.add(4, &Message::of(&[(1, function), (2, line.into())]).0);
        self.message.add(LOCATION, &location.0);
        self.locations.insert(address, id);
        id
    }

    /// Adds `count` instructions under a stack of addresses, the innermost first.
    pub fn add(
        &mut self,
        stack: impl Iterator<Item = u64>,
        count: u64,
        mut look_up: impl FnMut(u64) -> (Option<String>, Option<SourceLine>),
    ) {
        let (mut sample, mut ids) = (Message::of(&[(2, count)]), Vec::new());
        for address in stack {
            let known = self.locations.get(&address).copied();
            let id = known.unwrap_or_else(|| self.location(address, look_up(address)));
            Writer::new(&mut ids).write_varint(id).expect(IN_MEMORY);
        }
        sample.add(1, &ids);
        self.message.add(SAMPLE, &sample.0);
    }

    pub fn finish(self) -> Vec<u8> {
        const HEADER: [u8; 10] = [0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 3];
        let bytes = self.message.0;
        let deflated = miniz_oxide::deflate::compress_to_vec(&bytes, 3);
        [&HEADER[..], &deflated, &crc32(&bytes).to_le_bytes(), &(bytes.len() as u32).to_le_bytes()].concat()
    }
}

fn crc32(bytes: &[u8]) -> u32 {
    let shift = |crc: u32, _| crc >> 1 ^ if crc & 1 == 0 { 0 } else { 0xedb8_8320 };
    let table: [u32; 256] = std::array::from_fn(|byte| (0..8).fold(byte as u32, shift));
    !bytes.iter().fold(!0, |crc: u32, &byte| crc >> 8 ^ table[usize::from(crc as u8 ^ byte)])
}
