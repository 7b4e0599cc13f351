//! The REPL at a real terminal.

use std::fs::File;
use std::io::{Read, Write};
use std::os::fd::{FromRawFd, OwnedFd};
use std::process::{Child, Command};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use isasim_tests::{build_go, full, isasim_path};
use tempfile::TempDir;

use crate::{assert_in_order, one_port};

struct Terminal {
    keys: File,
    screen: Receiver<Vec<u8>>,
    unread: String,
    child: Child,
}

#[expect(unsafe_code)]
fn open_terminal() -> (File, OwnedFd) {
    let flags = libc::O_RDWR | libc::O_NOCTTY | libc::O_CLOEXEC;
    // SAFETY: no memory is involved, and each descriptor is checked and has just been opened.
    unsafe {
        let ours = libc::posix_openpt(flags);
        assert!(ours >= 0 && libc::unlockpt(ours) == 0);
        let theirs = libc::ioctl(ours, libc::TIOCGPTPEER, flags);
        assert!(theirs >= 0);
        (File::from_raw_fd(ours), OwnedFd::from_raw_fd(theirs))
    }
}

impl Terminal {
    fn open(state: &TempDir, environment: &[(&str, &str)], arguments: &[&str]) -> Self {
        let (keys, theirs) = open_terminal();
        let mut command = Command::new("setsid");
        command.arg("--ctty").arg(isasim_path()).arg("repl").args(arguments).current_dir(state);
        command.env_clear().envs([("TERM", "xterm"), ("PATH", "/usr/bin:/bin")]).env("XDG_STATE_HOME", state.path());
        command
            .envs(environment.iter().copied())
            .stdin(theirs.try_clone().unwrap())
            .stdout(theirs.try_clone().unwrap());
        let (child, (sender, screen)) = (command.stderr(theirs).spawn().unwrap(), channel());
        let (mut shown, mut bytes) = (keys.try_clone().unwrap(), [0; 4096]);
        std::thread::spawn(move || {
            while let Ok(len @ 1..) = shown.read(&mut bytes) {
                let _ = sender.send(bytes[..len].to_vec());
            }
        });
        Self { keys, screen, unread: String::new(), child }
    }

    /// What the screen shows up to `text`.
    #[track_caller]
    fn until(&mut self, text: &str) -> String {
        while !self.unread.contains(text) {
            let Ok(bytes) = self.screen.recv_timeout(Duration::from_secs(120)) else {
                panic!("{text:?} never came after {:?}", self.unread)
            };
            self.unread += &String::from_utf8_lossy(&bytes);
        }
        let rest = self.unread.split_off(self.unread.find(text).unwrap() + text.len());
        std::mem::replace(&mut self.unread, rest)
    }

    /// Waits for the next prompt, before which the editor turns bracketed paste on.
    #[track_caller]
    fn prompt(&mut self) -> String {
        self.until("\x1b[?2004h") + &self.until("(isasim) ")
    }

    fn press(&mut self, keys: &str) {
        self.keys.write_all(keys.as_bytes()).unwrap();
    }

    #[track_caller]
    fn answer(&mut self, keys: &str) -> String {
        self.press(keys);
        self.prompt()
    }

    fn quit(mut self) {
        self.press("\x04");
        assert!(self.child.wait().unwrap().success());
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

#[test]
fn keys_complete_repeat_and_recall() {
    const BLUE: &str = "\x1b[34m";
    let state = tempfile::tempdir().unwrap();
    let mut terminal = Terminal::open(&state, &[], &[]);
    assert!(terminal.prompt().contains("start memmove seq:64 arg0+3 37"));
    assert_in_order(&terminal.answer("start memm\t seq:64 arg0+3 37\r"), &["=>", BLUE, "memmove+0x0 "]);
    assert_in_order(&terminal.answer("\r"), &["memmove+0x0 ", "(-3)", "=>", "memmove+0x4 "]);
    assert_in_order(&terminal.answer("\r"), &["memmove+0x4 ", "=>", "memmove+0x8 "]);
    assert!(terminal.answer("stpe\r").contains("did you mean `step`"));
    assert!(terminal.answer("start memset\x03").contains("memset"));
    assert!(terminal.answer("start memcpy\r").contains("no symbol"));
    assert_in_order(&terminal.answer("bac\t\x17back\r"), &["<-", "=>", "memmove+0x4 "]);
    assert_in_order(&terminal.answer("\r"), &["<-", "=>", "memmove+0x0 "]);
    assert!(terminal.answer("pri\t vle\t + 26\r").contains("vlenb + 26 = "));
    terminal.quit();

    let mut terminal = Terminal::open(&state, &[("NO_COLOR", "1")], &["-e", "start memset buf:4 0 4"]);
    let start = terminal.prompt();
    assert!(start.contains("memset+0x0") && !start.contains(BLUE));
    assert!(terminal.answer("\x1b[A\r").contains("vlenb + 26 = "));
    terminal.quit();
}

#[test]
fn ctrl_c_stops_the_guest_and_keeps_the_repl() {
    let (state, program) = (tempfile::tempdir().unwrap(), build_go(one_port(), "go/ledger"));
    let mut terminal = Terminal::open(&state, &[("NO_COLOR", "1")], &[program.to_str().unwrap()]);
    terminal.prompt();
    for (mode, sign) in [("spin", "spinning"), ("wait", "waiting")] {
        terminal.press(&format!("run {mode}\r"));
        terminal.until(sign);
        std::thread::sleep(Duration::from_millis(300));
        assert_in_order(&terminal.answer("\x03"), &["interrupted", "=> 0x"]);
        assert!(terminal.answer("who main.total\r").contains("written"));
        assert!(terminal.answer("back 5\r").contains("=> 0x"));
    }
    terminal.quit();
}

/// Only at a terminal does the REPL go on after an error. The lines name no files, and the guest is isolated.
#[test]
fn no_line_ends_the_repl() {
    const COMMANDS: &str = "start call step next finish continue until back rc who break tbreak watch rwatch condition \
        delete disable regs print print/x print/f print/c x x/3i x/2s x/5dh x/2fw x/0 x/2a buffers set display undisplay disas \
        list bt frame thread info help echo";
    const WORDS: &str = "0 1 -1 3 64 0x7fffffffffffffff 0xffffffffffffffff 0x10000000000000000 1e308 0.5 1e 0x 08 \
        a0 r4 sp pc g $ % v0 w1 f0 st0 xmm1 .u8 .f64 v0.u16 v1.f32[3] v0.u8[99] f1.f32 Z cc cr.cr0 arg0 arg1 arg9 arg0[1] \
        memmove memset 'memcmp' ' kernels.S:20 :0 seq:9 buf:0 slice:buf:1 --ret --abi if all float \
        + - * / % << >> == < && || ! ~ & = , @ ( ) [ ] { } (u8) (f32) (i64*) {u32} \" \\ é · # \u{1f980}";
    let (state, mut random) = (tempfile::tempdir().unwrap(), fastrand::Rng::with_seed(7));
    let (commands, words): (Vec<_>, Vec<_>) =
        (COMMANDS.split_whitespace().collect(), WORDS.split_whitespace().collect());
    for port in isasim_tests::ports() {
        let mut terminal = Terminal::open(&state, &[], &["--max-insns", "300", &format!("demo:{port}")]);
        terminal.prompt();
        for round in 0..if full() { 5000 } else { 200 } {
            let mut line = format!("{} ", random.choice(&commands).unwrap());
            for _ in 0..random.usize(0..5) {
                line += *random.choice(&words).unwrap();
                line += if random.bool() { " " } else { "" };
            }
            let line = if round % 50 == 0 { "start memmove seq:64 arg0+3 37" } else { &line };
            terminal.answer(&format!("{line}\r"));
        }
        terminal.quit();
    }
}
