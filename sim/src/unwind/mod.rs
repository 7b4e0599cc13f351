//! Backtraces through Go and C frames.
//!
//! A Go frame's size comes from Go's own table. Other code is unwound by its call frame information, or for want of
//! that by reading its prologue.

mod cfi;
mod go;
mod prologue;
mod rule;

use std::fmt::Write;
use std::rc::Rc;

use isasim_core::{Access, Register, Regs};
use isasim_engine::Machine;
use isasim_linux::Process;
use isasim_loader::Image;
use rustc_hash::FxHashMap;

use cfi::FrameTables;
use go::GoFrame;
use rule::Rule;

/// A place that a thread is at, or will return to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Frame {
    /// The instruction that runs next in this frame.
    pub pc: u64,
    /// The stack pointer at that point.
    pub sp: u64,
    /// Whether `pc` is the return address of a call, rather than a place where the thread was stopped.
    pub after_call: bool,
}

impl Frame {
    /// The address to look the frame's function and source line up by.
    pub fn address(&self) -> u64 {
        self.pc.wrapping_sub(self.after_call.into())
    }
}

/// The code and memory that a stack belongs to.
#[derive(Clone, Copy)]
pub struct Program<'a> {
    machine: &'a Machine,
    images: &'a [Image],
    process: Option<&'a Process>,
}

impl<'a> Program<'a> {
    /// A machine without a process, and so without shared libraries and signals.
    pub fn bare(machine: &'a Machine, images: &'a [Image]) -> Self {
        Self { machine, images, process: None }
    }

    fn word_size(self) -> u64 {
        self.machine.cpu().port().word_size() as u64
    }

    fn word(self, address: u64) -> Option<u64> {
        let bytes = self.machine.memory.slice(address, self.word_size()).ok()?;
        Some(self.machine.cpu().port().endian().read(bytes))
    }

    fn register(self, name: &str) -> &'static Register {
        self.machine.cpu().register(name).expect("a port has the registers that its ABI names")
    }

    fn stack_pointer(self) -> &'static Register {
        self.register(self.machine.cpu().abi().stack_pointer)
    }

    fn link(self) -> Option<&'static Register> {
        self.machine.cpu().abi().link.map(|name| self.register(name))
    }

    /// How many bytes a call instruction pushes.
    fn pushed_by_call(self) -> u64 {
        if self.machine.cpu().abi().link.is_some() { 0 } else { self.word_size() }
    }

    fn is_code(self, address: u64) -> bool {
        self.machine.memory.probe(address, 1, Access::Execute).is_ok()
    }
}

impl<'a> From<&'a Process> for Program<'a> {
    fn from(process: &'a Process) -> Self {
        Self { machine: process.machine(), images: process.images(), process: Some(process) }
    }
}

/// A frame, with as much of its registers as is known.
struct Cursor {
    frame: Frame,
    regs: Regs,
    /// Whether the link register is still this frame's.
    has_link: bool,
}

impl Cursor {
    fn stopped(program: Program<'_>, regs: &Regs) -> Self {
        let frame = Frame { pc: regs.pc, sp: program.stack_pointer().get(regs), after_call: false };
        Self { frame, regs: regs.clone(), has_link: true }
    }

    fn link(&self, program: Program<'_>) -> Option<u64> {
        program.link().filter(|_| self.has_link).map(|link| link.get(&self.regs))
    }

    fn return_to(&mut self, program: Program<'_>, pc: u64, sp: u64) {
        (self.frame, self.has_link) = (Frame { pc, sp, after_call: true }, false);
        program.stack_pointer().set(&mut self.regs, sp);
    }
}

/// How to get from a frame to its caller.
enum Method {
    Go(GoFrame),
    Rule(Rule),
}

/// Walks the stacks of one program, and remembers what it has read of its tables. After an `exec`, make a new one.
#[derive(Default)]
pub struct Unwinder {
    libraries: Vec<Image>,
    /// By the image's first address.
    tables: FxHashMap<u64, FrameTables>,
    /// By [`Frame::address`].
    methods: FxHashMap<u64, Rc<Method>>,
}

impl Unwinder {
    /// Up to `limit` frames of the thread whose registers are `regs`, the innermost first. The walk ends where nothing
    /// says how to go on, so there is always the first frame and there may be no more.
    pub fn backtrace<'a>(&mut self, program: impl Into<Program<'a>>, regs: &Regs, limit: usize) -> Vec<Frame> {
        let program = program.into();
        let mut cursor = Cursor::stopped(program, regs);
        let mut frames = vec![cursor.frame];
        while frames.len() < limit && self.step(program, &mut cursor).is_some() && program.is_code(cursor.frame.pc) {
            if frames.last() == Some(&cursor.frame) {
                break;
            }
            frames.push(cursor.frame);
        }
        frames
    }

    fn step(&mut self, program: Program<'_>, cursor: &mut Cursor) -> Option<()> {
        match &*self.method(program, cursor.frame) {
            Method::Go(frame) => frame.step(program, cursor),
            Method::Rule(rule) => rule.step(program, cursor),
        }
    }

    fn method(&mut self, program: Program<'_>, frame: Frame) -> Rc<Method> {
        let address = frame.address();
        if let Some(method) = self.methods.get(&address) {
            return method.clone();
        }
        self.find_library(program, address);
        let image = program.images.iter().chain(&self.libraries).find(|image| image.span().contains(&address));
        let described = image.and_then(|image| {
            GoFrame::at(image, address).map(Method::Go).or_else(|| {
                let tables = self.tables.entry(image.span().start).or_insert_with(|| FrameTables::read(image));
                tables.rule(program, address.wrapping_sub(image.bias())).map(Method::Rule)
            })
        });
        let method = described.unwrap_or_else(|| {
            let entry = image.and_then(|image| image.symbolize(address)).map(|(symbol, _)| symbol.address);
            Method::Rule(prologue::rule(program, entry.unwrap_or(frame.pc)..frame.pc))
        });
        self.methods.entry(address).or_insert(Rc::new(method)).clone()
    }

    fn find_library(&mut self, program: Program<'_>, address: u64) {
        if !program.images.iter().chain(&self.libraries).any(|image| image.span().contains(&address)) {
            let process = program.process.filter(|_| program.is_code(address));
            self.libraries.extend(process.and_then(|process| process.library_at(address)));
        }
    }

    /// The program or shared library that holds `address`.
    pub fn image_at<'a: 's, 's>(&'s mut self, program: impl Into<Program<'a>>, address: u64) -> Option<&'s Image> {
        let program = program.into();
        self.find_library(program, address);
        program.images.iter().chain(&self.libraries).find(|image| image.span().contains(&address))
    }

    /// A frame as `0x9a1c4 in main.mul+0x14 (mul_s390x.s:31)`, safe for a terminal.
    pub fn describe<'a>(&mut self, program: impl Into<Program<'a>>, frame: &Frame) -> String {
        let mut text = format!("{:#x}", frame.pc);
        if let Some(image) = self.image_at(program, frame.address()) {
            if let Some((symbol, _)) = image.symbolize(frame.address()) {
                let _ = match frame.pc.wrapping_sub(symbol.address) {
                    0 => write!(text, " in {}", symbol.name),
                    offset => write!(text, " in {}+{offset:#x}", symbol.name),
                };
            }
            if let Some(line) = image.source_line(frame.address()) {
                let _ = write!(text, " ({line})");
            }
        }
        text.chars().map(|c| if c.is_control() { c.escape_default().to_string() } else { c.into() }).collect()
    }
}
