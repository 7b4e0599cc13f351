//! Lets Ctrl-C stop the guest, and keep the REPL, while a command runs.

use std::sync::atomic::{AtomicBool, Ordering};

static HAPPENED: AtomicBool = AtomicBool::new(false);

extern "C" fn note(_: libc::c_int) {
    HAPPENED.store(true, Ordering::Relaxed);
}

/// Puts the former action back when dropped.
pub struct Caught(libc::sigaction);

#[expect(unsafe_code)]
pub fn catch() -> Caught {
    HAPPENED.store(false, Ordering::Relaxed);
    // SAFETY: zeros are a valid `sigaction`, and the handler does only what is safe in one.
    unsafe {
        let (mut action, mut former): (libc::sigaction, libc::sigaction) = std::mem::zeroed();
        action.sa_sigaction = note as extern "C" fn(libc::c_int) as usize;
        action.sa_flags = libc::SA_RESTART;
        libc::sigaction(libc::SIGINT, &action, &mut former);
        Caught(former)
    }
}

impl Drop for Caught {
    #[expect(unsafe_code)]
    fn drop(&mut self) {
        // SAFETY: it is the action that was in force before.
        unsafe { libc::sigaction(libc::SIGINT, &self.0, std::ptr::null_mut()) };
    }
}

pub fn happened() -> bool {
    HAPPENED.load(Ordering::Relaxed)
}
