//! One line that shows slow work going on. It gives way to all other output.

use std::io::{IsTerminal, Write};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use super::shell::VERB;
use crate::base::diagnostic::count;
use crate::base::progress;
use crate::base::progress::Work;

const PATIENCE: Duration = Duration::from_millis(500);
const REDRAW: Duration = Duration::from_millis(100);

struct Line {
    /// When something else was last shown. `None` while no line may be drawn.
    since: Option<Instant>,
    /// The work done by then. With none since, the wait is for something else.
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

/// Shows progress until [`stop`], if stderr is a terminal.
pub fn start() {
    if std::io::stderr().is_terminal() && line().since.replace(Instant::now()).is_none() {
        // Without the thread there is no line, which does no harm.
        _ = std::thread::Builder::new().spawn(|| {
            loop {
                std::thread::sleep(REDRAW);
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

/// Runs `output`, which prints or prompts, with the line out of its way.
pub(super) fn aside<T>(output: impl FnOnce() -> T) -> T {
    let was_on = line().since.is_some();
    stop();
    let result = output();
    *line() = Line { since: was_on.then(Instant::now), work: work(), width: 0 };
    result
}

impl Line {
    fn draw(&mut self) {
        let Some(waited) =
            self.since.map(|since| since.elapsed()).filter(|waited| *waited >= PATIENCE)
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
        // So that Ctrl-C wipes the line.
        super::handle_interrupts();
        self.show(&format!("{VERB}{verb:>12}{VERB:#} {done}, {:.1} s", waited.as_secs_f32()));
    }

    /// Spaces wipe the old text, since escape sequences go when colour is off.
    #[allow(clippy::disallowed_methods)]
    fn show(&mut self, text: &str) {
        if self.width + text.len() > 0 {
            _ = anstream::stderr()
                .write_all(format!("\r{}\r{text}", " ".repeat(self.width)).as_bytes());
        }
        // The terminal may add a `^C`.
        self.width =
            if text.is_empty() { 0 } else { dialoguer::console::measure_text_width(text) + 2 };
    }
}
