//! Prints the findings of `skill check`: as text, as JSON, as SARIF for code scanning, as GitHub
//! Actions annotations, or as the reply of a Claude Code hook.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::Path;

use foldhash::HashMap;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::diagnostic::Heading;
use super::{Shell, Tense};
use crate::base::diagnostic::{Diagnostic, Severity, count};
use crate::base::{paths, program};
use crate::check::{CheckReport, Finding, Rule};

/// The maximum number of findings printed for one lint rule without `-v`. The rest are only
/// counted.
const FINDINGS_PER_RULE: usize = 10;
/// The maximum number of output lines that findings may use without `-v`. Together with the summary
/// lines, a report then stays under 200 lines.
const REPORT_LINES: usize = 170;
/// The maximum size, in bytes, of the findings in the reply of `skill check --hook`. The reply is
/// added to the model's context after every edit, so it must be small.
const HOOK_REPLY_BYTES: usize = 8000;

pub fn show(shell: &Shell, findings: &[Finding]) {
    // There may not be room for every finding, so the lint rules take turns: the first finding of
    // every rule, then the second of every rule, and so on. Within a turn, errors come first.
    let mut seen: HashMap<Rule, usize> = HashMap::default();
    let mut turns = Vec::from_iter(findings.iter().enumerate().map(|(position, finding)| {
        let turn = seen.entry(finding.rule).or_default();
        *turn += 1;
        (*turn, Reverse(finding.diagnostic.severity), position)
    }));
    turns.sort_unstable();
    let (mut is_shown, mut lines) = (vec![shell.is_verbose(); findings.len()], 0);
    for (_, _, position) in turns.into_iter().take_while(|(turn, ..)| *turn <= FINDINGS_PER_RULE) {
        lines += shell.lines_of(&findings[position].diagnostic) + 1;
        if lines > REPORT_LINES {
            break;
        }
        is_shown[position] = true;
    }
    let mut folded: BTreeMap<_, usize> = BTreeMap::new();
    for (finding, is_shown) in findings.iter().zip(is_shown) {
        match is_shown {
            true => shell.report_finding(&finding.diagnostic),
            false => *folded.entry(finding.rule).or_default() += 1,
        }
    }
    shell.statuses(
        "Found",
        folded.into_iter().map(|(rule, more)| {
            format!("{more} more from the lint rule `{}`; `-v` shows them", rule.name())
        }),
    );
}

pub fn show_fixed(shell: &Shell, fixed: &[Finding], tense: Tense) {
    let line = |finding: &Finding| {
        let place =
            finding.diagnostic.path.as_ref().map(|path| shell.show(path)).unwrap_or_default();
        format!("{place} ({})", finding.rule.name())
    };
    let verb = tense.verb("Fixed", "Fix");
    let effect = |finding: &Finding| finding.fix.as_ref().and_then(|fix| fix.effect.clone());
    shell.statuses(verb, fixed.iter().filter(|finding| effect(finding).is_none()).map(line));
    // Always print every fix that changes behaviour, however long the list is.
    for finding in fixed {
        if let Some(effect) = effect(finding) {
            shell.status(verb, format!("{}: {effect}", line(finding)));
        }
    }
}

pub fn offer_fixes(shell: &Shell, findings: &[Finding]) {
    let fixes = findings.iter().filter_map(|finding| finding.fix.as_ref());
    let safe = fixes.clone().filter(|fix| fix.effect.is_none()).count();
    let offers =
        [(safe, "`--fix`"), (fixes.count() - safe, "`--fix --unsafe`, which changes behaviour")];
    for (number, flags) in offers.into_iter().filter(|(number, _)| *number > 0) {
        shell.status("Fixable", format!("{number} with {flags}"));
    }
}

/// Returns the summary line, such as "3 skills and 1 command: 1 error, 2 warnings".
pub fn tally(report: &CheckReport) -> String {
    let some = |parts: &[(usize, &str)]| {
        parts.iter().filter(|(n, _)| *n > 0).map(|(n, noun)| count(*n, noun)).collect::<Vec<_>>()
    };
    let mut found = some(&[
        (report.count(Severity::Error), "error"),
        (report.count(Severity::Warning), "warning"),
    ]);
    found.extend(
        some(&[(report.count(Severity::Note), "piece")])
            .iter()
            .map(|pieces| format!("{pieces} of advice")),
    );
    let found = if found.is_empty() { "no findings".into() } else { found.join(", ") };
    let checked = some(&[(report.skills, "skill"), (report.commands, "command")]);
    if checked.is_empty() { found } else { format!("{}: {found}", checked.join(" and ")) }
}

pub fn print_json(shell: &Shell, report: &CheckReport) {
    let finding = |finding: &Finding| {
        let mut value = shell.to_json(&finding.diagnostic);
        if finding.diagnostic.severity == Severity::Note {
            value["severity"] = "advice".into();
        }
        value["fix"] = json!(
            finding
                .fix
                .as_ref()
                .map(|fix| json!({"safe": fix.effect.is_none(), "effect": fix.effect}))
        );
        value
    };
    let [findings, fixed] =
        [&report.findings, &report.fixed].map(|all| all.iter().map(finding).collect::<Vec<_>>());
    shell.print_json(
        &json!({"skills": report.skills, "commands": report.commands, "findings": findings, "fixed": fixed}),
    );
}

/// Prints the findings as the JSON reply of a `PostToolUse` hook, errors first. Prints nothing if
/// there are no findings.
pub fn print_for_hook(shell: &Shell, report: &CheckReport) {
    if report.findings.is_empty() {
        return;
    }
    let mut findings: Vec<&Diagnostic> =
        report.findings.iter().map(|finding| &finding.diagnostic).collect();
    findings.sort_by_key(|diagnostic| Reverse(diagnostic.severity));
    let mut text =
        format!("After this edit, `{} check` reports on {}.\n", program::name(), tally(report));
    for (shown, finding) in findings.iter().enumerate() {
        let styled = super::diagnostic::render(finding, Heading::WithCode, usize::MAX, |path| {
            shell.show(path)
        });
        let plain = anstream::adapter::strip_str(&styled).to_string();
        if text.len() + plain.len() > HOOK_REPLY_BYTES {
            text += &format!(
                "\n{} more; `{} check -v` shows them\n",
                findings.len() - shown,
                program::name()
            );
            break;
        }
        text += &format!("\n{plain}");
    }
    shell.print_json(
        &json!({"hookSpecificOutput": {"hookEventName": "PostToolUse", "additionalContext": text}}),
    );
}

/// Joins a finding's message, notes and help lines into one string.
fn full_message(diagnostic: &Diagnostic) -> String {
    let lines = diagnostic
        .notes
        .iter()
        .map(|note| format!("\nnote: {note}"))
        .chain(diagnostic.helps.iter().map(|help| format!("\nhelp: {help}")));
    diagnostic.message.clone() + &lines.collect::<String>()
}

/// Formats `path` relative to the repository root, as SARIF and GitHub annotations require.
fn in_repository(shell: &Shell, path: &Path) -> String {
    let root =
        shell.workspace.map(|workspace| workspace.repository.as_ref().unwrap_or(&workspace.cwd));
    paths::slashed(&root.map_or_else(|| path.to_owned(), |root| paths::relative(path, root)))
}

pub fn print_sarif(shell: &Shell, findings: &[Finding]) {
    const IN_URI: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');
    let rule = |rule: Rule| {
        json!({
            "id": rule.name(),
            "shortDescription": {"text": rule.summary()},
            "help": {"text": rule.explanation(), "markdown": rule.explanation()},
            "defaultConfiguration": {"level": rule.severity()},
        })
    };
    let result = |Finding { rule, diagnostic, .. }: &Finding| {
        let path = in_repository(shell, diagnostic.path.as_deref().unwrap_or(Path::new("")));
        let (line, column) =
            diagnostic.excerpt.as_ref().map_or((1, 1), |excerpt| (excerpt.line, excerpt.column));
        json!({
            "ruleId": rule.name(),
            "ruleIndex": *rule as usize,
            "level": diagnostic.severity,
            "message": {"text": full_message(diagnostic)},
            "locations": [{"physicalLocation": {
                "artifactLocation": {"uri": utf8_percent_encode(&path, IN_URI).to_string()},
                "region": {"startLine": line, "startColumn": column},
            }}],
        })
    };
    let driver = json!({"name": "skill", "version": env!("CARGO_PKG_VERSION"), "rules": Rule::all().map(rule).collect::<Vec<_>>()});
    let results: Vec<Value> = findings.iter().map(result).collect();
    shell.print_json(&json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{"tool": {"driver": driver}, "columnKind": "unicodeCodePoints", "results": results}],
    }));
}

pub fn print_github(shell: &Shell, findings: &[Finding]) {
    let escape = |text: &str| text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A");
    for Finding { rule, diagnostic, .. } in findings {
        let level = ["notice", "warning", "error"][diagnostic.severity as usize];
        let file =
            escape(&in_repository(shell, diagnostic.path.as_deref().unwrap_or(Path::new(""))))
                .replace(':', "%3A")
                .replace(',', "%2C");
        let place = diagnostic
            .excerpt
            .as_ref()
            .map(|excerpt| format!(",line={},col={}", excerpt.line, excerpt.column))
            .unwrap_or_default();
        shell.print(&format!(
            "::{level} file={file}{place},title={}::{}",
            rule.name(),
            escape(&full_message(diagnostic))
        ));
    }
}
