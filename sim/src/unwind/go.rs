//! Go's frames, and the ways in which its runtime moves between stacks.

use isasim_loader::Image;

use super::{Cursor, Frame, Program};

// Words of the runtime's `g`. They have been the same since Go 1.18.
const STACK_LOW: u64 = 0;
const STACK_HIGH: u64 = 1;
const M: u64 = 6;
const SAVED_SP: u64 = 7;
const SAVED_PC: u64 = 8;
/// The saved link register is in the second; from Go 1.25 in the first, which was zero until then.
const SAVED_LINK: [u64; 2] = [11, 12];

/// `curg` lies within this many words of the runtime's `m`, at a place that varies.
const M_WORDS: u64 = 64;

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Ordinary,
    /// Nothing called it.
    Outermost,
    /// A signal handler has made it look as if the interrupted instruction had called it.
    Injected,
    /// It calls a function on the system stack, and has saved the goroutine's stack pointer as it is in its own frame.
    Borrows,
    /// It moves to the system stack, and has saved the goroutine as it is in the caller.
    Grows,
    /// It moves to another stack for good.
    Leaves,
}

pub(super) struct GoFrame {
    size: u64,
    role: Role,
}

impl GoFrame {
    pub fn at(image: &Image, address: u64) -> Option<Self> {
        let function = image.go_function(address)?;
        let role = match function.name.as_str() {
            "runtime.sigpanic" | "runtime.sigpanic0" | "runtime.asyncPreempt" => Role::Injected,
            "runtime.systemstack" | "runtime.asmcgocall" => Role::Borrows,
            "runtime.morestack" => Role::Grows,
            "runtime.mcall" | "gogo" | "runtime.clone" => Role::Leaves,
            _ if function.top_frame => Role::Outermost,
            _ => Role::Ordinary,
        };
        Some(Self { size: image.go_frame_size(address)?, role })
    }

    pub fn step(&self, program: Program<'_>, cursor: &mut Cursor) -> Option<()> {
        let mut sp = cursor.frame.sp;
        let left_goroutine = || Goroutine::of_thread(program, cursor).filter(|g| g.holds(sp) == Some(false));
        match self.role {
            Role::Outermost | Role::Leaves => return None,
            Role::Borrows => sp = left_goroutine().map_or(Some(sp), |goroutine| goroutine.field(SAVED_SP))?,
            Role::Grows => {
                if let Some(goroutine) = left_goroutine() {
                    cursor.return_to(program, goroutine.field(SAVED_PC)?, goroutine.field(SAVED_SP)?);
                    let link = SAVED_LINK.into_iter().find_map(|word| goroutine.field(word).filter(|&pc| pc != 0));
                    cursor.give_link(program, link);
                    return Some(());
                }
            }
            Role::Ordinary | Role::Injected => {}
        }
        let above = sp.wrapping_add(self.size);
        let pc = match program.link() {
            None => program.word(above)?,
            Some(_) if self.size == 0 => cursor.link(program)?,
            Some(_) => program.word(sp)?,
        };
        cursor.return_to(program, pc, above.wrapping_add(program.pushed_by_call()));
        if self.role == Role::Injected {
            cursor.undo_injection(program);
        }
        Some(())
    }
}

impl Cursor {
    fn give_link(&mut self, program: Program<'_>, value: Option<u64>) {
        if let Some((link, value)) = program.link().zip(value) {
            link.set(&mut self.regs, value);
            self.has_link = true;
        }
    }

    /// The handler has kept the interrupted link register in a frame of the least size.
    fn undo_injection(&mut self, program: Program<'_>) {
        let Frame { pc, sp, .. } = self.frame;
        if program.link().is_some() {
            let go = program.machine.cpu().abi().go;
            self.return_to(program, pc, sp.wrapping_add(go.stack_args + go.red_zone));
            self.give_link(program, program.word(sp));
        }
        self.frame.after_call = false;
    }
}

#[derive(Clone, Copy)]
struct Goroutine<'a> {
    program: Program<'a>,
    address: u64,
}

impl<'a> Goroutine<'a> {
    /// The user goroutine that the thread is running, whichever stack it is on.
    fn of_thread(program: Program<'a>, cursor: &Cursor) -> Option<Self> {
        let address = program.register(program.machine.cpu().abi().go.g).get(&cursor.regs);
        let thread = Self { program, address }.field(M)?;
        let word = |index| program.word(thread.wrapping_add(index * program.word_size()));
        let system = word(0)?;
        let others = (1..M_WORDS).filter_map(word).filter(|&address| address != system);
        // The one for signals belongs to the thread too, but is never saved.
        others.map(|address| Self { program, address }).find(|goroutine| {
            goroutine.field(M) == Some(thread)
                && goroutine.field(SAVED_SP).and_then(|sp| goroutine.holds(sp)) == Some(true)
        })
    }

    fn field(self, word: u64) -> Option<u64> {
        self.program.word(self.address.wrapping_add(word * self.program.word_size()))
    }

    fn holds(self, sp: u64) -> Option<bool> {
        Some((self.field(STACK_LOW)?..=self.field(STACK_HIGH)?).contains(&sp))
    }
}
