//! Showing what `skill test` found, as `cargo test` does.

use anstyle::AnsiColor;
use foldhash::HashSet;
use serde_json::json;

use super::{Shell, Verbosity, printable};
use crate::base::diagnostic::count;
use crate::client::live::Trial;
use crate::client::test::{TestResult, Verdict};

/// Prints each result as it comes, after a line that names the client.
pub struct Reporter<'a> {
    shell: &'a Shell<'a>,
    /// What is about to run, until that has been said.
    subject: Option<String>,
    is_json: bool,
    /// Claude Code's. Empty if it was not started.
    version: String,
    /// The names so far. A repeated one is shown with its path.
    names: HashSet<String>,
}

impl<'a> Reporter<'a> {
    pub fn new(shell: &'a Shell<'a>, tests: usize, is_json: bool) -> Self {
        Self {
            shell,
            subject: Some(count(tests, "test")),
            is_json,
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
        self.line(version, &label, word, &reason.map(|it| format!(", {it}")).unwrap_or_default());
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
        self.line(version, &label, word, &format!(" (picked in {triggered} of {runs}{rivals})"));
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
        if !self.is_json && (word == "FAILED" || self.shell.verbosity > Verbosity::Quiet) {
            self.shell.print_styled(&format!(
                "test {} ... {}{}\n",
                printable(label),
                styled(word),
                printable(rest)
            ));
        }
    }

    /// Returns whether the run is a success.
    pub fn finish_tests(&self, results: &[TestResult]) -> bool {
        let failure = |it: &TestResult| {
            if let Verdict::Failed(cause) = &it.verdict { Some((**cause).clone()) } else { None }
        };
        let tally = ["ok", "FAILED", "ignored"]
            .map(|word| results.iter().filter(|it| outcome(&it.verdict).0 == word).count());
        let test = |it: &TestResult| {
            let (word, reason) = outcome(&it.verdict);
            let failure = failure(it).map(|it| self.shell.to_json(&it));
            json!({"name": it.name, "path": self.shell.show(&it.path), "outcome": word.to_lowercase(), "reason": reason, "failure": failure})
        };
        if !self.is_json {
            self.shell.report_folded(&Vec::from_iter(results.iter().filter_map(failure)));
        }
        self.finish(tally, results.iter().map(test).collect())
    }

    /// Returns whether the run is a success.
    pub fn finish_trials(&self, trials: &[Trial]) -> bool {
        let test = |it: &Trial| {
            json!({
                "name": it.name,
                "query": it.eval.query,
                "should_trigger": it.eval.should_trigger,
                "outcome": if it.has_passed() { "ok" } else { "failed" },
                "runs": it.runs,
                "triggered": it.triggered,
                "others": it.rivals,
            })
        };
        let passed = trials.iter().filter(|it| it.has_passed()).count();
        self.finish([passed, trials.len() - passed, 0], trials.iter().map(test).collect())
    }

    fn finish(&self, [passed, failed, ignored]: [usize; 3], tests: Vec<serde_json::Value>) -> bool {
        let is_success = failed == 0 && passed > 0;
        let word = styled(if is_success { "ok" } else { "FAILED" });
        match self.is_json {
            true => self.shell.print_json(
                &json!({"client": self.version, "passed": passed, "failed": failed, "ignored": ignored, "tests": tests}),
            ),
            false => self
                .shell
                .print_styled(&format!("\ntest result: {word}. {passed} passed; {failed} failed; {ignored} ignored\n")),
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
