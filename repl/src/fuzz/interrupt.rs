//! Lets Ctrl-C end a run with its report. The third ends the process: `timeout` alone sends two.

use std::sync::atomic::{AtomicU8, Ordering};

static COUNT: AtomicU8 = AtomicU8::new(0);

#[expect(unsafe_code)]
extern "C" fn note(signal: libc::c_int) {
    if COUNT.fetch_add(1, Ordering::Relaxed) == 1 {
        // SAFETY: `signal` may be called from a handler.
        unsafe { libc::signal(signal, libc::SIG_DFL) };
    }
}

#[expect(unsafe_code)]
pub fn catch() {
    // SAFETY: zeros are a valid `sigaction`, and the handler does only what is safe in one.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        action.sa_sigaction = note as extern "C" fn(libc::c_int) as usize;
        action.sa_flags = libc::SA_RESTART;
        libc::sigaction(libc::SIGINT, &action, std::ptr::null_mut());
    }
}

pub fn happened() -> bool {
    COUNT.load(Ordering::Relaxed) > 0
}
