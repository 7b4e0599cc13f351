//! Runs one case at a time between the harness's `enter` and `leave`.

use std::collections::HashMap;

use elf::ElfBytes;
use elf::endian::{AnyEndian, EndianParse};
use unicorn_engine::{Context, HookType, MemType, Prot, uc_error};

use crate::Result;
use crate::layout::{CODE, CODE_SIZE, DATA, DATA_SIZE, SLOT_SIZE, Signal};
use crate::setup::{Engine, Machine};

/// As in the harness's `layout.h` and `build.sh`.
const STATE: u64 = 0x3000_0000;
const STATE_SIZE: u64 = 0x1_0000;
const HARNESS: u64 = 0x4000_0000;
const HARNESS_SIZE: u64 = 0x200_0000;

/// What the hooks saw during one `emu_start`.
#[derive(Default)]
pub struct Events {
    /// The last instruction that started in a slot.
    pc: u64,
    /// Where control left the case.
    landed: Option<u64>,
    exception: Option<u32>,
    state_stored: bool,
}

pub struct Request<'a> {
    pub pc: u64,
    pub code: &'a [u8],
    pub filler: u8,
    pub state: &'a [u8],
    pub data_offset: usize,
    pub data: &'a [u8],
}

pub struct Reply {
    pub stop: Option<(Signal, u64)>,
    pub state: Vec<u8>,
    pub data_offset: usize,
    pub data: Vec<u8>,
}

pub struct Guest {
    machine: Machine,
    fresh: Context,
    endian: AnyEndian,
    enter: u64,
    leave: u64,
    prologue: Vec<u8>,
    epilogue: Vec<u8>,
    /// The address and code of the last case, if there was one.
    placed: Option<(u64, Vec<u8>)>,
}

/// Copies the harness, or a program that is linked like it, into memory, and gives its symbols.
pub fn load(engine: &mut Engine, elf: &ElfBytes<'_, AnyEndian>) -> Result<HashMap<String, u64>> {
    engine.mem_map(HARNESS, HARNESS_SIZE, Prot::ALL)?;
    for segment in elf.segments().into_iter().flatten().filter(|segment| segment.p_type == elf::abi::PT_LOAD) {
        engine.mem_write(segment.p_vaddr, elf.segment_data(&segment)?)?;
    }
    let (symbols, names) = elf.symbol_table()?.ok_or("the harness has no symbols")?;
    symbols.iter().map(|symbol| Ok((names.get(symbol.st_name as usize)?.to_owned(), symbol.st_value))).collect()
}

fn add_hooks(engine: &mut Engine, resume: u64) -> Result<()> {
    let stop = |engine: &mut unicorn_engine::Unicorn<'_, Events>| _ = engine.emu_stop();
    engine.add_code_hook(CODE, CODE + CODE_SIZE - 1, |engine, pc, _| engine.get_data_mut().pc = pc)?;
    engine.add_block_hook(CODE, CODE + CODE_SIZE - 1, move |engine, pc, _| {
        if pc % SLOT_SIZE >= SLOT_SIZE / 2 {
            engine.get_data_mut().landed = Some(pc);
            stop(engine);
        }
    })?;
    // POWER's local entry point is the third instruction.
    engine.add_code_hook(resume, resume + 8, move |engine, _, _| {
        engine.get_data_mut().state_stored = true;
        stop(engine);
    })?;
    engine.add_intr_hook(move |engine, number| {
        engine.get_data_mut().exception.get_or_insert(number);
        stop(engine);
    })?;
    engine.add_mem_hook(HookType::MEM_FETCH_UNMAPPED, 1, 0, |engine, _: MemType, address, _, _| {
        engine.get_data_mut().landed.get_or_insert(address);
        false
    })?;
    Ok(())
}

impl Guest {
    pub fn new(mut machine: Machine, harness: &[u8]) -> Result<Self> {
        let (engine, elf) = (&mut machine.engine, ElfBytes::<AnyEndian>::minimal_parse(harness)?);
        let symbols = load(engine, &elf)?;
        let symbol = |name: &str| symbols.get(name).copied().ok_or_else(|| format!("the harness has no {name}"));
        engine.mem_map(CODE, CODE_SIZE, Prot::ALL)?;
        engine.mem_map(DATA, DATA_SIZE as u64, Prot::READ | Prot::WRITE)?;
        engine.mem_map(STATE, STATE_SIZE, Prot::READ | Prot::WRITE)?;
        add_hooks(engine, symbol("resume")?)?;
        // With no exit address, unicorn keeps all of its translations between runs.
        engine.ctl_exits_enable()?;
        // This gives `enter` the stack that it has under a kernel.
        engine.emu_start(symbol("leave")?, 0, 0, 0)?;
        *engine.get_data_mut() = Events::default();
        let stub = |name: &str| -> Result<_> {
            let (start, end) = (symbol(name)?, symbol(&format!("{name}_end"))?);
            Ok(engine.mem_read_as_vec(start, (end - start) as usize)?)
        };
        Ok(Self {
            prologue: stub("prologue")?,
            epilogue: stub("epilogue")?,
            fresh: engine.context_init()?,
            endian: elf.ehdr.endianness,
            enter: symbol("enter")?,
            leave: symbol("leave")?,
            placed: None,
            machine,
        })
    }

    pub fn is_big_endian(&self) -> bool {
        self.endian.is_big()
    }

    fn place(&mut self, &Request { pc, code, filler, .. }: &Request<'_>) -> Result<()> {
        let engine = &mut self.machine.engine;
        match &self.placed {
            Some((old_pc, old_code)) if *old_pc == pc && old_code == code => return Ok(()),
            Some(_) => {}
            None => engine.mem_write(CODE, &vec![filler; CODE_SIZE as usize])?,
        }
        let (slot, mut bytes) = (pc / SLOT_SIZE * SLOT_SIZE, [filler; SLOT_SIZE as usize / 2]);
        let whole = [&self.prologue, code, &self.epilogue].concat();
        bytes[(pc - slot) as usize - self.prologue.len()..][..whole.len()].copy_from_slice(&whole);
        engine.mem_write(slot, &bytes)?;
        engine.ctl_remove_cache(slot, slot + SLOT_SIZE / 2)?;
        self.placed = Some((pc, code.into()));
        Ok(())
    }

    /// Runs until `leave` has stored the state, or else says what came between.
    fn run_from(&mut self, start: u64) -> Option<(Signal, u64)> {
        let Machine { engine, illegal, .. } = &mut self.machine;
        let result = engine.emu_start(start, 0, 0, 0);
        let events = std::mem::take(engine.get_data_mut());
        let signal = match (result, events.exception) {
            _ if events.state_stored => return None,
            _ if events.landed.is_some() => Signal::Memory,
            (_, Some(number)) if illegal.contains(&number) => Signal::Illegal,
            (Err(uc_error::INSN_INVALID), _) => Signal::Illegal,
            (Err(uc_error::READ_UNMAPPED | uc_error::WRITE_UNMAPPED), _) => Signal::Memory,
            _ => Signal::Unknown,
        };
        Some((signal, events.landed.unwrap_or(events.pc)))
    }

    pub fn run(&mut self, request: &Request<'_>) -> Result<Reply> {
        self.place(request)?;
        let mut page = [0; DATA_SIZE];
        page[request.data_offset..][..request.data.len()].copy_from_slice(request.data);
        self.machine.engine.mem_write(DATA, &page)?;
        self.machine.engine.mem_write(STATE, request.state)?;

        let stop = self.run_from(self.enter);
        if let Some((signal, pc)) = stop {
            if pc == 0 {
                return Err(format!("the harness could not load the state ({signal:?})").into());
            }
            // After a fault in a delay slot, the first try ends with the branch that is still pending.
            if self.run_from(self.leave).is_some() && self.run_from(self.leave).is_some() {
                return Err("the harness could not store the state".into());
            }
            self.machine.engine.context_restore(&self.fresh)?;
        }

        let engine = &self.machine.engine;
        engine.mem_read(DATA, &mut page)?;
        let lines = page.as_chunks::<64>().0;
        let first = lines.iter().position(|line| *line != [0; 64]).unwrap_or(0);
        let end = lines.iter().rposition(|line| *line != [0; 64]).map_or(0, |last| last + 1);
        let state = engine.mem_read_as_vec(STATE, request.state.len())?;
        Ok(Reply { stop, state, data_offset: 64 * first, data: lines[first..end].concat() })
    }
}
