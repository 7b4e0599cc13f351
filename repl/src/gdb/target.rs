//! What GDB can see and change while the guest stands still.

use std::num::NonZeroUsize;

use gdbstub::arch::{Arch, RegId, Registers};
use gdbstub::common::{Pid, Tid};
use gdbstub::target::ext::auxv::{Auxv, AuxvOps};
use gdbstub::target::ext::base::BaseOps;
use gdbstub::target::ext::base::multithread::{MultiThreadBase, MultiThreadResumeOps};
use gdbstub::target::ext::base::single_register_access::{SingleRegisterAccess, SingleRegisterAccessOps};
use gdbstub::target::ext::breakpoints::{
    Breakpoints, BreakpointsOps, HwBreakpoint, HwBreakpointOps, HwWatchpoint, HwWatchpointOps, SwBreakpoint,
    SwBreakpointOps, WatchKind,
};
use gdbstub::target::ext::exec_file::{ExecFile, ExecFileOps};
use gdbstub::target::ext::target_description_xml_override::{
    TargetDescriptionXmlOverride, TargetDescriptionXmlOverrideOps,
};
use gdbstub::target::ext::thread_extra_info::{ThreadExtraInfo, ThreadExtraInfoOps};
use gdbstub::target::{Target, TargetError, TargetResult};
use isasim_engine::{PAGE_SIZE, Watch};
use isasim_sim::Error;
use isasim_sim::debug::{Point, Trigger};

use super::Stub;
use super::motion::tid;

/// Whichever port the guest is for. Its description says what the bytes are.
pub enum AnyPort {}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Bytes(Vec<u8>);

#[derive(Debug)]
pub struct Number(usize);

impl Arch for AnyPort {
    type Usize = u64;
    type Registers = Bytes;
    type BreakpointKind = usize;
    type RegId = Number;
}

impl Registers for Bytes {
    type ProgramCounter = u64;

    /// Only tracepoints ask, and there are none.
    fn pc(&self) -> u64 {
        0
    }

    fn gdb_serialize(&self, write_byte: impl FnMut(Option<u8>)) {
        self.0.iter().copied().map(Some).for_each(write_byte);
    }

    fn gdb_deserialize(&mut self, bytes: &[u8]) -> Result<(), ()> {
        self.0 = bytes.into();
        Ok(())
    }
}

impl RegId for Number {
    fn from_raw_id(id: usize) -> Option<(Self, Option<NonZeroUsize>)> {
        Some((Self(id), None))
    }
}

/// Copies the part of `data` that GDB asks for, and counts it.
fn copy_part(data: &[u8], offset: u64, length: usize, buffer: &mut [u8]) -> usize {
    let rest = data.get(offset as usize..).unwrap_or_default();
    let len = rest.len().min(length).min(buffer.len());
    buffer[..len].copy_from_slice(&rest[..len]);
    len
}

impl Target for Stub {
    type Arch = AnyPort;
    type Error = Error;

    fn base_ops(&mut self) -> BaseOps<'_, AnyPort, Error> {
        BaseOps::MultiThread(self)
    }

    fn support_breakpoints(&mut self) -> Option<BreakpointsOps<'_, Self>> {
        Some(self)
    }

    fn support_target_description_xml_override(&mut self) -> Option<TargetDescriptionXmlOverrideOps<'_, Self>> {
        Some(self)
    }

    fn support_auxv(&mut self) -> Option<AuxvOps<'_, Self>> {
        Some(self)
    }

    fn support_exec_file(&mut self) -> Option<ExecFileOps<'_, Self>> {
        Some(self)
    }
}

impl MultiThreadBase for Stub {
    fn read_registers(&mut self, bytes: &mut Bytes, thread: Tid) -> TargetResult<(), Self> {
        let regs = self.debugger.regs_of(thread.get() as i32).unwrap_or(self.debugger.regs());
        bytes.0 = self.description.registers.iter().flat_map(|shown| self.description.read(shown, regs)).collect();
        Ok(())
    }

    fn write_registers(&mut self, bytes: &Bytes, thread: Tid) -> TargetResult<(), Self> {
        let (mut old, mut at) = (Bytes::default(), 0);
        self.read_registers(&mut old, thread)?;
        for number in 0..self.description.registers.len() {
            let range = at..at + self.description.registers[number].size;
            at = range.end;
            // Registers overlap, so one that GDB has left alone must not undo another.
            if let Some(value) = bytes.0.get(range.clone()).filter(|value| **value != old.0[range]) {
                self.write_register(thread, Number(number), value)?;
            }
        }
        Ok(())
    }

    fn read_addrs(&mut self, address: u64, data: &mut [u8], _: Tid) -> TargetResult<usize, Self> {
        let memory = &self.debugger.process().machine().memory;
        let in_page = data.len().min((PAGE_SIZE - address % PAGE_SIZE) as usize);
        let len = [data.len(), in_page].into_iter().find(|&len| memory.peek(address, &mut data[..len]).is_ok());
        len.ok_or(TargetError::Errno(libc::EFAULT as u8))
    }

    fn write_addrs(&mut self, address: u64, data: &[u8], _: Tid) -> TargetResult<(), Self> {
        if self.debugger.read_memory(address, data.len()).is_ok_and(|old| old == data) {
            return Ok(());
        }
        self.debugger.write_memory(address, data.into()).map_err(|_| TargetError::Errno(libc::EFAULT as u8))
    }

    fn list_active_threads(&mut self, report: &mut dyn FnMut(Tid)) -> Result<(), Error> {
        self.debugger.process().thread_registers().for_each(|(thread, _)| report(tid(thread)));
        Ok(())
    }

    fn support_single_register_access(&mut self) -> Option<SingleRegisterAccessOps<'_, Tid, Self>> {
        Some(self)
    }

    fn support_resume(&mut self) -> Option<MultiThreadResumeOps<'_, Self>> {
        Some(self)
    }

    fn support_thread_extra_info(&mut self) -> Option<ThreadExtraInfoOps<'_, Self>> {
        Some(self)
    }
}

impl SingleRegisterAccess<Tid> for Stub {
    fn read_register(&mut self, thread: Tid, number: Number, buffer: &mut [u8]) -> TargetResult<usize, Self> {
        let (shown, regs) =
            self.description.registers.get(number.0).zip(self.debugger.regs_of(thread.get() as i32)).ok_or(())?;
        Ok(copy_part(&self.description.read(shown, regs), 0, usize::MAX, buffer))
    }

    fn write_register(&mut self, thread: Tid, number: Number, value: &[u8]) -> TargetResult<(), Self> {
        let thread = thread.get() as i32;
        let (shown, regs) = self.description.registers.get(number.0).zip(self.debugger.regs_of(thread)).ok_or(())?;
        let Some((register, bytes)) = self.description.change(shown, regs, value) else { return Ok(()) };
        self.debugger.write_register(thread, register, bytes).map_err(|_| TargetError::NonFatal)
    }
}

impl ThreadExtraInfo for Stub {
    fn thread_extra_info(&self, thread: Tid, buffer: &mut [u8]) -> Result<usize, Error> {
        let call = self.debugger.process().waiting_call(thread.get() as i32);
        Ok(copy_part(call.map_or("ready".into(), |call| format!("waits in {call}")).as_bytes(), 0, usize::MAX, buffer))
    }
}

impl TargetDescriptionXmlOverride for Stub {
    fn target_description_xml(
        &self,
        _: &[u8],
        offset: u64,
        length: usize,
        buffer: &mut [u8],
    ) -> TargetResult<usize, Self> {
        Ok(copy_part(self.description.xml.as_bytes(), offset, length, buffer))
    }
}

impl Auxv for Stub {
    fn get_auxv(&self, offset: u64, length: usize, buffer: &mut [u8]) -> TargetResult<usize, Self> {
        Ok(copy_part(self.debugger.process().auxiliary_vector(), offset, length, buffer))
    }
}

impl ExecFile for Stub {
    fn get_exec_file(
        &self,
        _: Option<Pid>,
        offset: u64,
        length: usize,
        buffer: &mut [u8],
    ) -> TargetResult<usize, Self> {
        Ok(copy_part(self.debugger.process().program_path().as_os_str().as_encoded_bytes(), offset, length, buffer))
    }
}

impl Stub {
    /// Adds or removes the point that GDB knows by `key`. Doing either twice changes nothing.
    fn set_point(&mut self, key: String, trigger: Option<Trigger>) -> TargetResult<bool, Self> {
        self.debugger.points.retain(|_, point| point.text != key);
        trigger.map(|trigger| self.debugger.add_point(Point::new(trigger, key)));
        Ok(true)
    }
}

impl Breakpoints for Stub {
    fn support_sw_breakpoint(&mut self) -> Option<SwBreakpointOps<'_, Self>> {
        Some(self)
    }

    fn support_hw_breakpoint(&mut self) -> Option<HwBreakpointOps<'_, Self>> {
        Some(self)
    }

    fn support_hw_watchpoint(&mut self) -> Option<HwWatchpointOps<'_, Self>> {
        Some(self)
    }
}

impl SwBreakpoint for Stub {
    fn add_sw_breakpoint(&mut self, address: u64, _: usize) -> TargetResult<bool, Self> {
        self.set_point(format!("soft {address}"), Some(Trigger::Code(vec![address])))
    }

    fn remove_sw_breakpoint(&mut self, address: u64, _: usize) -> TargetResult<bool, Self> {
        self.set_point(format!("soft {address}"), None)
    }
}

impl HwBreakpoint for Stub {
    fn add_hw_breakpoint(&mut self, address: u64, _: usize) -> TargetResult<bool, Self> {
        self.set_point(format!("hard {address}"), Some(Trigger::Code(vec![address])))
    }

    fn remove_hw_breakpoint(&mut self, address: u64, _: usize) -> TargetResult<bool, Self> {
        self.set_point(format!("hard {address}"), None)
    }
}

impl HwWatchpoint for Stub {
    fn add_hw_watchpoint(&mut self, address: u64, len: u64, kind: WatchKind) -> TargetResult<bool, Self> {
        let (range, reads, writes) =
            (address..address.saturating_add(len), kind != WatchKind::Write, kind != WatchKind::Read);
        self.set_point(format!("{kind:?} {address} {len}"), Some(Trigger::Memory(Watch { range, reads, writes })))
    }

    fn remove_hw_watchpoint(&mut self, address: u64, len: u64, kind: WatchKind) -> TargetResult<bool, Self> {
        self.set_point(format!("{kind:?} {address} {len}"), None)
    }
}
