//! The output of `skill test`, in the same format as `cargo test`.

use anstyle::AnsiColor;
use foldhash::HashSet;
use serde_json::json;

use super::{Format, Shell, Verbosity, printable};
use crate::base::diagnostic::count;
use crate::client::live::Trial;
use crate::client::test::{TestResult, Verdict};

/// Prints each test result as it arrives, after an opening line with Claude Code's version.
pub struct Reporter<'a> {
    shell: &'a Shell<'a>,
    /// The text for the opening "Running" line, such as "3 tests". `None` once that line is
    /// printed.
    subject: Option<String>,
    format: Format,
    /// Claude Code's version. Empty if Claude Code was not started.
    version: String,
    /// The skill names printed so far. If a name appears again, its path is printed too.
    names: HashSet<String>,
}

impl<'a> Reporter<'a> {
    pub fn new(shell: &'a Shell<'a>, tests: usize, format: Format) -> Self {
        Self {
            shell,
            subject: Some(count(tests, "test")),
            format,
            version: String::new(),
            names: HashSet::default(),
        }
    }

    pub fn test(&mut self, version: &str, result: &TestResult) {
        let (word, reason) = outcome(&result.verdict);
        let label = if result.name.ends_with(".json") {
            result.name.clone()
        } else if self.names.insert(result.name.clone()) {
            format!("/{}", result.name)
        } else {
            format!("/{} ({})", result.name, self.shell.show(&result.path))
        };
        self.line(
            version,
            &label,
            word,
            &reason.map(|reason| format!(", {reason}")).unwrap_or_default(),
        );
    }

    pub fn trial(&mut self, version: &str, trial: &Trial) {
        let Trial { name, eval, triggered, runs, .. } = trial;
        let query =
            dialoguer::console::truncate_str(&crate::base::secrets::masked(&eval.query), 50, "...")
                .into_owned();
        let label =
            format!("/{name} {} \"{query}\"", if eval.should_trigger { "for" } else { "not for" });
        let rivals: String =
            trial.rivals.iter().map(|(other, times)| format!(", /{other} in {times}")).collect();
        let word = if trial.has_passed() { "ok" } else { "FAILED" };
        self.line(
            version,
            &label,
            word,
            &format!(" (picked in {triggered} of {runs} runs{rivals})"),
        );
    }

    fn line(&mut self, version: &str, label: &str, word: &str, rest: &str) {
        if let Some(subject) = self.subject.take() {
            self.version = version.into();
            self.shell.status(
                "Running",
                if version.is_empty() {
                    subject
                } else {
                    format!("{subject} with Claude Code {version}")
                },
            );
        }
        if self.format == Format::Human
            && (word == "FAILED" || self.shell.verbosity > Verbosity::Quiet)
        {
            self.shell.print_styled(&format!(
                "test {} ... {}{}\n",
                printable(label),
                styled(word),
                printable(rest)
            ));
        }
    }

    /// Prints the failures and the totals. Returns true if a test passed and none failed.
    pub fn finish_tests(&self, results: &[TestResult]) -> bool {
        let failure = |result: &TestResult| {
            if let Verdict::Failed(cause) = &result.verdict {
                Some((**cause).clone())
            } else {
                None
            }
        };
        let tally = ["ok", "FAILED", "ignored"]
            .map(|word| results.iter().filter(|result| outcome(&result.verdict).0 == word).count());
        let test = |result: &TestResult| {
            let (word, reason) = outcome(&result.verdict);
            let failure = failure(result).map(|cause| self.shell.to_json(&cause));
            json!({"name": result.name, "path": self.shell.show(&result.path), "outcome": word.to_lowercase(), "reason": reason, "failure": failure})
        };
        if self.format == Format::Human {
            self.shell.report_folded(&Vec::from_iter(results.iter().filter_map(failure)));
        }
        self.finish(tally, results.iter().map(test).collect())
    }

    /// Prints the totals of a `--live` run. Returns true if at least one sample request passed and
    /// none failed.
    pub fn finish_trials(&self, trials: &[Trial]) -> bool {
        let test = |trial: &Trial| {
            json!({
                "name": trial.name,
                "query": trial.eval.query,
                "should_trigger": trial.eval.should_trigger,
                "outcome": if trial.has_passed() { "ok" } else { "failed" },
                "runs": trial.runs,
                "triggered": trial.triggered,
                "others": trial.rivals,
            })
        };
        let passed = trials.iter().filter(|trial| trial.has_passed()).count();
        self.finish([passed, trials.len() - passed, 0], trials.iter().map(test).collect())
    }

    fn finish(&self, [passed, failed, ignored]: [usize; 3], tests: Vec<serde_json::Value>) -> bool {
        let is_success = failed == 0 && passed > 0;
        let word = styled(if is_success { "ok" } else { "FAILED" });
        match self.format {
            Format::Json => self.shell.print_json(&json!({
                "client": self.version,
                "passed": passed,
                "failed": failed,
                "ignored": ignored,
                "tests": tests,
            })),
            Format::Human => self.shell.print_styled(&format!(
                "\ntest result: {word}. {passed} passed; {failed} failed; {ignored} ignored\n"
            )),
        }
        is_success
    }
}

fn outcome(verdict: &Verdict) -> (&'static str, Option<&'static str>) {
    match verdict {
        Verdict::Passed => ("ok", None),
        Verdict::Ignored(why) => ("ignored", Some(why)),
        Verdict::Failed(_) => ("FAILED", None),
    }
}

fn styled(word: &str) -> String {
    let color = match word {
        "ok" => AnsiColor::Green,
        "FAILED" => AnsiColor::Red,
        _ => AnsiColor::Yellow,
    };
    format!("{0}{word}{0:#}", color.on_default())
}
