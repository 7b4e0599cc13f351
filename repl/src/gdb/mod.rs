//! `isasim run --gdb`: a stub for GDB's remote protocol.

mod connection;
mod description;
mod motion;
mod target;

pub use connection::Address;
use connection::Client;
use description::Description;
use gdbstub::conn::{Connection, ConnectionExt};
use gdbstub::stub::run_blocking::{BlockingEventLoop, Event, WaitForStopReasonError};
use gdbstub::stub::{DisconnectReason, GdbStub, MultiThreadStopReason};
use isasim_linux::{Exit, HostAccess, Options, Process, Signal};
use isasim_sim::Error;
use isasim_sim::debug::{DEFAULT_HISTORY, Debugger};
use motion::Request;

struct Stub {
    debugger: Debugger,
    description: Description,
    request: Request,
    /// Whether the last stop that GDB heard of was a fault.
    has_reported_fault: bool,
}

impl BlockingEventLoop for Stub {
    type Target = Self;
    type Connection = Client;
    type StopReason = MultiThreadStopReason<u64>;

    fn wait_for_stop_reason(
        stub: &mut Self,
        client: &mut Client,
    ) -> Result<Event<Self::StopReason>, WaitForStopReasonError<Error, std::io::Error>> {
        client.flush().map_err(WaitForStopReasonError::Connection)?;
        match stub.carry_out().map_err(WaitForStopReasonError::Target)? {
            Some(reason) => Ok(Event::TargetStopped(reason)),
            None => client.read().map(Event::IncomingData).map_err(WaitForStopReasonError::Connection),
        }
    }

    fn on_interrupt(stub: &mut Self) -> Result<Option<Self::StopReason>, Error> {
        stub.interrupted().map(Some)
    }
}

/// Lets GDB drive a process, with up to `history` bytes for going backwards. If GDB detaches, the process runs on.
pub fn serve(
    address: &Address,
    load: impl Fn(Options) -> Result<Process, Error>,
    options: Options,
    history: Option<u64>,
) -> Result<(Process, Exit), Error> {
    // The real process takes over the host's signals, so until GDB is there a trial one stands in, and Ctrl-C works.
    let mut isolated = options.clone();
    isolated.host_access = HostAccess::Isolated;
    let program = load(isolated)?.program_path().to_owned();
    let client =
        address.accept(&program).map_err(|error| Error::Input(format!("cannot listen at {address}: {error}")))?;
    let debugger = Debugger::attach(load(options)?, history.unwrap_or(DEFAULT_HISTORY), client.interrupt())?;
    let description = Description::of(debugger.cpu());
    let mut stub = Stub { debugger, description, request: Request::default(), has_reported_fault: false };
    let ending = GdbStub::new(client).run_blocking::<Stub>(&mut stub).map_err(|error| {
        Error::Input(if error.is_connection_error() { "gdb has gone".into() } else { format!("gdb: {error}") })
    })?;
    if ending == DisconnectReason::Kill {
        return Ok((stub.debugger.into_process(), Exit::Signal(Signal::KILL)));
    }
    stub.debugger.catch_up()?;
    let mut process = stub.debugger.into_process();
    let exit = process.run();
    Ok((process, exit))
}
