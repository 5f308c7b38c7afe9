//! Global counters of finished work. Any thread can add to them, and the progress line shows them.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Work {
    /// A file or a folder was read.
    Read,
    /// One change was written to the disk, such as creating or renaming a file.
    Write,
    /// A request was sent to Claude Code.
    Ask,
}

static DONE: [AtomicUsize; 3] = [const { AtomicUsize::new(0) }; 3];

pub fn add(work: Work) {
    DONE[work as usize].fetch_add(1, Relaxed);
}

pub fn done(work: Work) -> usize {
    DONE[work as usize].load(Relaxed)
}
