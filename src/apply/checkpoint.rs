//! Handles Ctrl-C while files are being changed. An operation stops only between two writes, so
//! that it can roll back.

use std::io;
use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::SeqCst;

use crate::base::error::{Error, IoContext, Result};
use crate::base::progress;
use crate::base::progress::Work;

const IDLE: u8 = 0;
const WORKING: u8 = 1;
const INTERRUPTED: u8 = 2;
const CONCLUDING: u8 = 3;

static STATE: AtomicU8 = AtomicU8::new(IDLE);

/// Asks the running operation to roll back. Returns false if none is running, so that the process
/// may just end.
pub fn interrupt() -> bool {
    STATE.compare_exchange(WORKING, INTERRUPTED, SeqCst, SeqCst) != Err(IDLE)
}

pub struct Deferred;

/// Until the returned guard is dropped, Ctrl-C does not end the process. It makes the next call of
/// [`step`] fail instead.
pub fn defer_interrupts() -> Deferred {
    STATE.store(WORKING, SeqCst);
    Deferred
}

/// Ignores Ctrl-C from now on. Only a rollback or a clean-up remains, and that should finish.
pub fn ignore_interrupts() {
    STATE.store(CONCLUDING, SeqCst);
}

/// Lets Ctrl-C end the process while `wait` blocks. Call this only before anything is written.
pub fn while_idle<T>(wait: impl FnOnce() -> T) -> T {
    let state = STATE.swap(IDLE, SeqCst);
    let result = wait();
    STATE.store(state, SeqCst);
    result
}

impl Drop for Deferred {
    fn drop(&mut self) {
        STATE.store(IDLE, SeqCst);
    }
}

/// Runs `take`, which makes one change on disk, unless the user has pressed Ctrl-C. `action` and
/// `path` are for the error message.
pub fn step<T>(
    action: &str,
    path: &std::path::Path,
    take: impl FnOnce() -> io::Result<T>,
) -> Result<T> {
    #[cfg(debug_assertions)]
    injected_fault().could_not(action, path)?;
    if STATE.load(SeqCst) == INTERRUPTED {
        return Err(Error::Interrupted);
    }
    progress::add(Work::Write);
    take().could_not(action, path)
}

/// For tests, and absent from release builds: `SKILL_FAULT=kill:7` ends the process at the seventh
/// step. `fail` makes that step fail, `interrupt` acts as Ctrl-C, and `pause` waits there for a
/// line on stdin.
#[cfg(debug_assertions)]
fn injected_fault() -> io::Result<()> {
    static STEPS: std::sync::atomic::AtomicUsize = std::sync::atomic::AtomicUsize::new(1);
    let step = STEPS.fetch_add(1, SeqCst).to_string();
    match std::env::var("SKILL_FAULT").unwrap_or_default().split_once(':') {
        Some(("kill", at)) if at == step => std::process::exit(137),
        Some(("fail", at)) if at == step => return Err(io::Error::other("injected fault")),
        Some(("interrupt", at)) if at == step => _ = interrupt(),
        Some(("pause", at)) if at == step => _ = io::stdin().read_line(&mut String::new())?,
        _ => {}
    }
    Ok(())
}
