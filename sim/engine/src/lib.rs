//! Guest memory and the engines that run micro-ops on it. Nothing here knows an instruction set.

mod block;
mod bus;
mod compiler;
mod dispatcher;
mod forward;
mod interpreter;
mod machine;
mod memory;
mod observer;
mod rotation;
mod screen;
mod simplify;
mod stepper;
mod tape;

pub use dispatcher::Engine;
pub use machine::{Machine, Stop};
pub use memory::{ADDRESS_LIMIT, Backing, MapError, Memory, PAGE_SIZE, Permissions, Region, Sharing, Undo, Watch};
pub use observer::{MemoryAccess, Observer, Step};
pub use screen::{SUSPECT, Screen};
pub use tape::{Plan, RegisterIndex, Tape};
