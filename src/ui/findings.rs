//! Showing what `skill check` found: to people, to scripts, to code scanning, to GitHub Actions and to the model.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::Path;

use foldhash::HashMap;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::Shell;
use crate::base::diagnostic::{Diagnostic, Severity, count};
use crate::base::{paths, program};
use crate::check::{CheckReport, Finding, Rule};

/// Findings of one rule past this many become a count, unless `-v` is given.
const IN_FULL: usize = 10;
/// The lines that findings may take without `-v`. With the counts, a report stays under 200.
const REPORT_LINES: usize = 170;
/// Bytes of findings in a hook's answer, which takes room in the model's context after every edit.
const HOOK_ROOM: usize = 8000;

pub fn show(shell: &Shell, findings: &[Finding]) {
    // Each rule gets its first finding shown before any gets its second, and errors come before warnings in each turn.
    let mut seen: HashMap<Rule, usize> = HashMap::default();
    let mut turns = Vec::from_iter(findings.iter().enumerate().map(|(position, finding)| {
        let turn = seen.entry(finding.rule).or_default();
        *turn += 1;
        (*turn, Reverse(finding.diagnostic.severity), position)
    }));
    turns.sort_unstable();
    let (mut is_shown, mut lines) = (vec![shell.is_verbose(); findings.len()], 0);
    for (_, _, position) in turns.into_iter().take_while(|(turn, ..)| *turn <= IN_FULL) {
        lines += shell.lines_of(&findings[position].diagnostic) + 1;
        is_shown[position] |= lines <= REPORT_LINES;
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
        folded
            .into_iter()
            .map(|(rule, more)| format!("{more} more of `{}`; `-v` shows them", rule.name())),
    );
}

pub fn show_fixed(shell: &Shell, fixed: &[Finding], is_done: bool) {
    let line = |finding: &Finding| {
        let place =
            finding.diagnostic.path.as_ref().map(|path| shell.show(path)).unwrap_or_default();
        format!("{place} ({})", finding.rule.name())
    };
    let verb = if is_done { "Fixed" } else { "Fix" };
    let effect = |finding: &Finding| finding.fix.as_ref().and_then(|fix| fix.effect.clone());
    shell.statuses(verb, fixed.iter().filter(|finding| effect(finding).is_none()).map(line));
    // No change of behaviour is folded away.
    fixed.iter().for_each(|it| {
        effect(it)
            .into_iter()
            .for_each(|effect| shell.status(verb, format!("{}: {effect}", line(it))))
    });
}

pub fn offer_fixes(shell: &Shell, findings: &[Finding]) {
    let fixes = |is_safe| {
        findings
            .iter()
            .filter(|it| it.fix.as_ref().is_some_and(|it| it.effect.is_none() == is_safe))
            .count()
    };
    let offers =
        [(fixes(true), "`--fix`"), (fixes(false), "`--fix --unsafe`, which changes behaviour")];
    for (number, flags) in offers.into_iter().filter(|(number, _)| *number > 0) {
        shell.status("Fixable", format!("{number} with {flags}"));
    }
}

/// "3 skills and 1 command: 1 error, 2 warnings".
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

/// The answer of a `PostToolUse` hook, errors first. With no findings there is none.
pub fn print_for_hook(shell: &Shell, report: &CheckReport) {
    if report.findings.is_empty() {
        return;
    }
    let mut findings: Vec<&Diagnostic> = report.findings.iter().map(|it| &it.diagnostic).collect();
    findings.sort_by_key(|it| Reverse(it.severity));
    let mut text =
        format!("After this edit, `{} check` reports on {}.\n", program::name(), tally(report));
    for (shown, finding) in findings.iter().enumerate() {
        let styled = super::diagnostic::render(finding, true, usize::MAX, |path| shell.show(path));
        let plain = anstream::adapter::strip_str(&styled).to_string();
        if text.len() + plain.len() > HOOK_ROOM {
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

/// The whole of a finding as one text.
fn full_message(diagnostic: &Diagnostic) -> String {
    let lines = diagnostic
        .notes
        .iter()
        .map(|it| format!("\nnote: {it}"))
        .chain(diagnostic.helps.iter().map(|it| format!("\nhelp: {it}")));
    diagnostic.message.clone() + &lines.collect::<String>()
}

/// Code scanning and annotations want paths from the repository's root.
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
            .map(|it| format!(",line={},col={}", it.line, it.column))
            .unwrap_or_default();
        shell.print(&format!(
            "::{level} file={file}{place},title={}::{}",
            rule.name(),
            escape(&full_message(diagnostic))
        ));
    }
}
