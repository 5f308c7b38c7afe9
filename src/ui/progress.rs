//! A progress line on stderr for slow operations. The line is erased before any other output.

use std::io::{IsTerminal, Write};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use super::shell::VERB;
use crate::base::diagnostic::count;
use crate::base::progress;
use crate::base::progress::Work;

const DELAY_BEFORE_SHOWING: Duration = Duration::from_millis(500);
const REDRAW_INTERVAL: Duration = Duration::from_millis(100);

struct Line {
    /// When other output was last printed. `None` while the progress line is turned off.
    since: Option<Instant>,
    /// How many file reads, file writes and model prompts had been done at the time `since`. If
    /// these counts have not grown, there is no progress to show, and no line is drawn.
    work: [usize; 3],
    width: usize,
}

static LINE: Mutex<Line> = Mutex::new(Line { since: None, work: [0; 3], width: 0 });

fn line() -> MutexGuard<'static, Line> {
    LINE.lock().unwrap_or_else(PoisonError::into_inner)
}

fn work() -> [usize; 3] {
    [Work::Read, Work::Write, Work::Ask].map(progress::done)
}

/// Shows the progress line until [`stop`] is called. Does nothing unless stderr is a terminal.
pub fn start() {
    if std::io::stderr().is_terminal() && line().since.replace(Instant::now()).is_none() {
        // Ignore a failure to start the thread: the user only loses the progress line.
        _ = std::thread::Builder::new().spawn(|| {
            loop {
                std::thread::sleep(REDRAW_INTERVAL);
                line().draw();
            }
        });
    }
}

pub fn stop() {
    let mut line = line();
    line.since = None;
    line.show("");
}

/// Erases the progress line, and keeps it off while `output` prints or asks a question.
pub(super) fn aside<T>(output: impl FnOnce() -> T) -> T {
    let was_on = line().since.is_some();
    stop();
    let result = output();
    *line() = Line { since: was_on.then(Instant::now), work: work(), width: 0 };
    result
}

impl Line {
    fn draw(&mut self) {
        let Some(waited) = self
            .since
            .map(|since| since.elapsed())
            .filter(|waited| *waited >= DELAY_BEFORE_SHOWING)
        else {
            return;
        };
        let [reads, writes, prompts] = work();
        let (verb, done) = match (reads - self.work[0], writes - self.work[1]) {
            _ if prompts > self.work[2] => ("Asking", count(prompts, "prompt")),
            (0, 0) => return,
            (reads, 0) => ("Reading", count(reads, "file")),
            (_, writes) => ("Writing", count(writes, "step")),
        };
        // Install the Ctrl-C handler, which erases the progress line before the process exits.
        super::handle_interrupts();
        self.show(&format!("{VERB}{verb:>12}{VERB:#} {done}, {:.1} s", waited.as_secs_f32()));
    }

    /// Replaces the progress line with `text`. The old text is overwritten with spaces, because an
    /// "erase line" escape sequence would be stripped when colour is off.
    #[allow(clippy::disallowed_methods)]
    fn show(&mut self, text: &str) {
        if self.width + text.len() > 0 {
            _ = anstream::stderr()
                .write_all(format!("\r{}\r{text}", " ".repeat(self.width)).as_bytes());
        }
        // Count 2 extra columns, to also erase the `^C` that a terminal prints on Ctrl-C.
        self.width =
            if text.is_empty() { 0 } else { dialoguer::console::measure_text_width(text) + 2 };
    }
}
