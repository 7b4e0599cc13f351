//! The commands that move the guest, and those that look into its past.

use isasim_core::Access;
use isasim_linux::Exit;
use isasim_sim::debug::{Debugger, Executed, Hit, Point, Reading, Stop, Trigger, Writer};
use isasim_sim::{Call, Error};

use super::screen::{ALARM, BOLD, DIM, clean, paint};
use super::session::{Failure, Outcome, Session, words};
use super::show::{Direction, counted};

/// More steps than this run at full speed.
const MOST_SHOWN: u64 = 10_000;

/// A step into calls, or over them.
type Stride = fn(&mut Debugger) -> Result<(Option<Executed>, Stop), Error>;

fn no_operands(text: &str) -> Outcome {
    if text.is_empty() { Ok(()) } else { Err("that command takes no operands".into()) }
}

fn parse_call(text: &str) -> Result<Call, Failure> {
    let (mut words, mut operands, mut call) = (words(text)?.into_iter(), Vec::new(), Call::new("", []));
    while let Some(word) = words.next() {
        let (option, value) =
            word.split_once('=').map_or((&*word, None), |(option, value)| (option, Some(value.into())));
        let value = || value.or_else(|| words.next()).ok_or_else(|| format!("{option} needs a value"));
        match option {
            "--abi" => call.convention = Some(value()?.parse()?),
            "--ret" => {
                let list = value()?;
                let names = list.split(',').filter(|name| !matches!(name.trim(), "" | "void"));
                call.results = Some(names.map(str::parse).collect::<Result<_, _>>()?);
            }
            _ => operands.push(word),
        }
    }
    let (symbol, arguments) =
        operands.split_first().ok_or("name a function, as in `start memmove seq:64 arg0+3 37`")?;
    call.symbol.clone_from(symbol);
    call.arguments = arguments.iter().map(|text| text.parse()).collect::<Result<_, _>>()?;
    Ok(call)
}

impl Session {
    /// A count, which is `default` if it is left out.
    pub fn count(&self, text: &str, default: u64) -> Result<u64, Failure> {
        if text.is_empty() {
            return Ok(default);
        }
        let count = self.debugger.address(&self.debugger.parse(text, Reading::Values)?)?;
        if count as i64 > 0 { Ok(count) } else { Err(format!("{text} is no count above zero").into()) }
    }

    fn begin_call(&mut self, text: &str) -> Outcome {
        let call = parse_call(text)?;
        self.begin(|launch, debugger| launch.start_call(debugger, &call))
    }

    fn begin_program(&mut self, text: &str) -> Outcome {
        let (mut words, former) = (words(text)?, (self.launch.arguments.clone(), self.launch.input.clone()));
        if let [.., sign, path] = &words[..]
            && sign == "<"
        {
            self.launch.input = Some(self.path(path));
            words.truncate(words.len() - 2);
        }
        if !words.is_empty() {
            self.launch.arguments = words.into_iter().map(Into::into).collect();
        }
        let begun = self.begin(|launch, debugger| launch.start_program(debugger));
        begun.inspect_err(|_| (self.launch.arguments, self.launch.input) = former)
    }

    pub fn start(&mut self, text: &str) -> Outcome {
        if text.is_empty() && self.launch.is_program() {
            self.begin_program("")?;
            let main = ["main.main", "main"].into_iter().find(|name| self.debugger.find_symbol(name).is_some());
            main.map_or(Ok(()), |main| self.until(main))?;
            if main.is_none() {
                self.show_position()?;
            }
        } else {
            self.begin_call(text)?;
            self.show_legend()?;
            self.show_buffers(&[])?;
            self.show_position()?;
        }
        self.repeat = "step".into();
        Ok(())
    }

    pub fn start_at_entry(&mut self, text: &str) -> Outcome {
        self.begin_program(text)?;
        self.repeat = "step".into();
        self.show_position()
    }

    fn go_from_entry(&mut self) -> Outcome {
        let stop = self.debugger.stop_at_entry().map_or_else(|| self.debugger.resume(u64::MAX), Ok)?;
        self.report(stop)
    }

    pub fn call(&mut self, text: &str) -> Outcome {
        self.begin_call(text)?;
        self.go_from_entry()
    }

    pub fn run(&mut self, text: &str) -> Outcome {
        self.begin_program(text)?;
        self.go_from_entry()
    }

    pub fn resume(&mut self, text: &str) -> Outcome {
        no_operands(text)?;
        let stop = self.debugger.resume(u64::MAX)?;
        self.report(stop)
    }

    pub fn finish(&mut self, text: &str) -> Outcome {
        no_operands(text)?;
        let stop = self.debugger.finish()?;
        self.report(stop)
    }

    pub fn until(&mut self, place: &str) -> Outcome {
        // No point of the user's has this number.
        const OWN: u32 = 0;
        self.debugger.points.insert(OWN, Point::new(Trigger::Code(self.debugger.find_code(place)?), place));
        let stop = self.debugger.resume(u64::MAX);
        self.debugger.points.remove(&OWN);
        self.report(stop.map(|stop| if stop == Stop::Breakpoint(OWN) { Stop::Done } else { stop })?)
    }

    pub fn step(&mut self, text: &str) -> Outcome {
        match self.count(text, 1)? {
            count @ ..=MOST_SHOWN => self.take_steps(count, Debugger::step),
            count => match self.debugger.resume(count - 1)? {
                Stop::Done => self.take_steps(1, Debugger::step),
                stop => self.report(stop),
            },
        }
    }

    pub fn next(&mut self, text: &str) -> Outcome {
        self.take_steps(self.count(text, 1)?, Debugger::step_over)
    }

    fn take_steps(&mut self, count: u64, step: Stride) -> Outcome {
        let (mut stop, mut touches) = (Stop::Done, Vec::new());
        for left in (0..count).rev() {
            let (executed, time);
            (time, (executed, stop)) = (self.debugger.time(), step(&mut self.debugger)?);
            let is_single = self.debugger.time() == time + 1;
            if let Some(executed) = executed {
                self.show_executed(&executed, Direction::Forwards)?;
                if executed.thread != self.debugger.thread() {
                    self.screen.say(paint(BOLD, format!("thread {} has its turn", self.debugger.thread())))?;
                }
                if executed.touches.iter().any(|touch| self.is_in_buffer(&touch.range)) {
                    touches = executed.touches;
                } else {
                    touches.iter_mut().for_each(|touch| touch.access = Access::Execute);
                }
            }
            if stop == Stop::Done && left > 0 && self.debugger.is_interrupted() {
                stop = Stop::Interrupted;
            }
            match stop {
                Stop::Done => {}
                Stop::Watchpoint(hit) if is_single => {
                    self.show_hit(hit)?;
                    stop = Stop::Done;
                    break;
                }
                _ => break,
            }
        }
        if stop != Stop::Done {
            return self.report(stop);
        }
        if !touches.is_empty() {
            self.show_buffers(&touches)?;
        }
        self.show_position()
    }

    pub fn back(&mut self, text: &str) -> Outcome {
        let (count, now) = (self.count(text, 1)?, self.debugger.time());
        let stop = self.debugger.back(count)?;
        if now - self.debugger.time() != 1 || stop != Stop::Done {
            return self.report(stop);
        }
        let undone = self.debugger.preview()?;
        self.show_executed(&undone, Direction::Backwards)?;
        if undone.touches.iter().any(|touch| touch.access == Access::Write && self.is_in_buffer(&touch.range)) {
            self.show_buffers(&[])?;
        }
        self.show_position()
    }

    pub fn reverse_continue(&mut self, text: &str) -> Outcome {
        no_operands(text)?;
        match self.debugger.reverse_continue()? {
            Stop::Watchpoint(hit) => {
                let point = self.describe_hit(hit);
                self.screen.say(paint(BOLD, format!("{point}, which comes next")))?;
                self.report(Stop::Done)
            }
            stop => self.report(stop),
        }
    }

    fn describe_hit(&self, Hit { point, access, address, by_kernel }: Hit) -> String {
        let text = self.debugger.points.get(&point).map_or("", |point| &point.text);
        let (deed, doer) =
            (if access == Access::Write { "write" } else { "read" }, if by_kernel { " by the kernel" } else { "" });
        let place = if address == 0 { String::new() } else { format!(" at {}", self.address(address)) };
        format!("watchpoint {point} ({text}): a {deed}{doer}{place}")
    }

    fn show_hit(&mut self, hit: Hit) -> Outcome {
        self.screen.say(paint(BOLD, self.describe_hit(hit)))
    }

    /// Says why the guest has stopped, and where.
    fn report(&mut self, stop: Stop) -> Outcome {
        self.show_output()?;
        let mut touches = Vec::new();
        match stop {
            Stop::Done => {}
            Stop::Breakpoint(number) => {
                let text = self.debugger.points.get(&number).map(|point| format!(" ({})", point.text));
                self.screen.say(paint(BOLD, format!("breakpoint {number}{}", text.unwrap_or_default())))?;
            }
            Stop::Watchpoint(hit) => {
                let executed = self.debugger.last_tick();
                self.show_hit(hit)?;
                self.show_executed(&executed, Direction::Forwards)?;
                touches = executed.touches;
            }
            Stop::Fault(_) => {
                self.went_wrong.0 = true;
                self.screen.say(paint(ALARM, self.debugger.describe_fault().unwrap_or_default()))?;
            }
            Stop::Returned | Stop::Exited(_) => {}
            Stop::Interrupted => self.screen.say(paint(BOLD, "interrupted"))?,
            Stop::Limit(limit) => {
                self.went_wrong.0 = true;
                self.screen
                    .say(paint(ALARM, format!("stopped after {limit} instructions; --max-insns allows more")))?;
            }
            Stop::HistoryStart => self.screen.say(paint(BOLD, "the history starts here"))?,
        }
        self.show_buffers(&touches)?;
        self.show_position()
    }

    fn show_output(&mut self) -> Outcome {
        let output = self.debugger.take_output();
        let text = String::from_utf8_lossy(&output);
        if text.is_empty() { Ok(()) } else { self.screen.say(clean(text.strip_suffix('\n').unwrap_or(&text))) }
    }

    /// Shows the next instruction, or how the call or the program has ended.
    pub fn show_position(&mut self) -> Outcome {
        self.show_output()?;
        if let Some(exit) = self.debugger.process().exit() {
            self.went_wrong.0 = exit != Exit::Status(0);
            let how = match exit {
                Exit::Status(status) => format!("exited with status {status}"),
                Exit::Signal(signal) => format!("died of {signal}"),
                Exit::Failure(failure) => format!("was ended, as {failure},"),
            };
            let count = counted(self.debugger.process().instructions(), "instruction");
            return self.screen.say(paint(BOLD, format!("the program {how} after {count}")));
        }
        if self.debugger.has_returned() && self.debugger.thread() == self.debugger.process().current_thread() {
            self.went_wrong.0 = false;
            let returned = self.debugger.returned()?;
            let results: Vec<_> = returned.results.iter().map(|&value| format!(" {}", self.result(value))).collect();
            let count = counted(returned.instructions, "instruction");
            return self.screen.say(paint(BOLD, format!("returned{} after {count}", results.join(","))));
        }
        self.show_displays()?;
        if let Some(call) = self.debugger.process().waiting_call(self.debugger.thread()) {
            self.screen.say(paint(DIM, format!("thread {} waits in {call}", self.debugger.thread())))?;
        }
        let is_current = self.debugger.thread() == self.debugger.process().current_thread();
        let is_delay_slot = is_current && self.debugger.process().machine().pending_branch().is_some();
        let line = self.instruction_at("=>", self.debugger.regs().pc, is_delay_slot);
        self.screen.say(line)
    }

    pub fn who(&mut self, text: &str) -> Outcome {
        if text.is_empty() {
            return Err("give an address or a register, as in `who arg0+5`".into());
        }
        let mut trigger = self.trigger(text)?;
        if let Trigger::Memory(watch) = &mut trigger {
            // A bare argN is a pointer here, to one byte.
            if text.to_lowercase().strip_prefix("arg").is_some_and(|index| index.parse::<usize>().is_ok()) {
                watch.range.end = watch.range.start + 1;
            }
            self.debugger.read_memory(watch.range.start, 1)?;
        }
        let (executed, ago, by_kernel) = match self.debugger.last_writer(&trigger)? {
            Writer::Found { executed, ticks_ago, by_kernel } => (executed, counted(ticks_ago, "step"), by_kernel),
            Writer::User(ago) => {
                return self.screen.say(clean(format!("{text} was set by you, {} ago", counted(ago, "step"))));
            }
            Writer::Nobody(ticks) => {
                return self
                    .screen
                    .say(clean(format!("nothing has written {text} in the history's {}", counted(ticks, "step"))));
            }
            Writer::Interrupted => return self.screen.say(paint(BOLD, "interrupted")),
        };
        let thread = if executed.thread == self.debugger.thread() {
            String::new()
        } else {
            format!(" in thread {}", executed.thread)
        };
        let doer = if by_kernel { "by the kernel, after" } else { "by" };
        self.screen.say(clean(format!("{text} was last written {ago} ago{thread}, {doer}")))?;
        self.show_executed(&executed, Direction::Forwards)
    }

    pub fn trace(&mut self, text: &str) -> Outcome {
        match words(text)?.iter().map(String::as_str).collect::<Vec<_>>()[..] {
            [] => self.show_past(10),
            [word] if word.eq_ignore_ascii_case("off") || word.eq_ignore_ascii_case("stop") => self.end_trace(),
            [word] if word.parse::<u64>().is_ok() => self.show_past(self.count(word, 1)?),
            [word, path] if word.eq_ignore_ascii_case("save") => self.write_trace(&self.path(path), 0),
            [path] => {
                let path = self.path(path);
                if !path
                    .extension()
                    .is_some_and(|ending| ["txt", "jsonl", "trace"].map(Some).contains(&ending.to_str()))
                {
                    return Err("a trace's name ends in .txt, .jsonl or .trace".into());
                }
                if !path.parent().is_some_and(|folder| folder.is_dir()) {
                    return Err(format!("there is no folder for {}", path.display()).into());
                }
                self.end_trace()?;
                self.trace = Some((path, self.debugger.time()));
                Ok(())
            }
            _ => Err("give a count, a file, `off` or `save FILE`".into()),
        }
    }

    fn show_past(&mut self, count: u64) -> Outcome {
        if count > MOST_SHOWN {
            return Err(format!("for more than {MOST_SHOWN} instructions, use `trace save FILE`").into());
        }
        let past = self.debugger.last_ticks(count)?;
        past.iter().try_for_each(|executed| self.show_executed(executed, Direction::Forwards))?;
        self.show_position()
    }

    pub fn end_trace(&mut self) -> Outcome {
        self.trace.take().map_or(Ok(()), |(path, from)| {
            let lost = (self.debugger.time() - self.debugger.history().ticks).saturating_sub(from);
            self.write_trace(&path, from)?;
            let advice = "no longer in the history; --max-history keeps more, and `isasim run --trace` needs none";
            if lost == 0 {
                Ok(())
            } else {
                self.screen.say(format!("its first {} were {advice}", counted(lost, "step")))
            }
        })
    }

    fn write_trace(&mut self, path: &std::path::Path, from: u64) -> Outcome {
        let count = self.debugger.write_trace(path, from)?;
        let advice = if count == 0 && self.debugger.history().ticks > 0 {
            "; `trace save FILE` writes what has already run"
        } else {
            ""
        };
        self.screen.say(clean(format!("{} has {}{advice}", path.display(), counted(count, "instruction"))))
    }
}
