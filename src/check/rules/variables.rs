//! Variables that stay as they are typed.

use crate::base::text;
use crate::check::page::{Inspection, MOST};
use crate::check::{Finding, Fix, Rule};
use crate::files::Tree;
use crate::skill::name;
use crate::syntax::body::SKILL_DIR;
use crate::view::ScopeKind;

const KNOWN: [&str; 7] = [
    "CLAUDE_SKILL_DIR",
    "CLAUDE_PROJECT_DIR",
    "CLAUDE_SESSION_ID",
    "CLAUDE_EFFORT",
    "CLAUDE_PLUGIN_ROOT",
    "CLAUDE_PLUGIN_DATA",
    "ARGUMENTS",
];
/// What people guess that `CLAUDE_SKILL_DIR` is called.
const GUESSES: [&str; 7] = [
    "SKILL_DIR",
    "SKILL_ROOT",
    "SKILL_PATH",
    "CLAUDE_SKILL_ROOT",
    "CLAUDE_SKILL_PATH",
    "CLAUDE_SKILLS_DIR",
    "CLAUDE_SKILL_DIRECTORY",
];

pub fn check(page: &Inspection, findings: &mut Vec<Finding>) {
    let grants = page.frontmatter.field("allowed-tools").map(|field| field.value_span.clone()).unwrap_or_default();
    let in_grants = page.text[grants.clone()].match_indices('$').map(|(offset, _)| grants.start + offset);
    findings.extend(in_grants.chain(page.find("$")).take(5000).filter_map(|at| variable(page, at)).take(MOST));

    let hooks = page.frontmatter.field("hooks").map(|field| field.value_span.clone()).unwrap_or_default();
    if let Some(at) = page.text[hooks.clone()].find(SKILL_DIR).map(|offset| hooks.start + offset) {
        let finding =
            page.at(Rule::InertVariable, at..at + SKILL_DIR.len(), format!("in `hooks:`, `{SKILL_DIR}` is empty"));
        let root =
            if page.subject.scope.kind == ScopeKind::Plugin { "CLAUDE_PLUGIN_ROOT" } else { "CLAUDE_PROJECT_DIR" };
        findings.push(finding.help(format!("start the path from `${{{root}}}`")));
    }
}

fn variable(page: &Inspection, at: usize) -> Option<Finding> {
    let source = page.text;
    let open = source[at + 1..].chars().next().filter(|c| "{<".contains(*c));
    let start = at + 1 + usize::from(open.is_some());
    let name_end = text::run_end(source, start, |c| c.is_ascii_alphabetic() || c == '_');
    let close = open.map_or("", |open| if open == '{' { "}" } else { ">" });
    let (typed, span) = (&source[start..name_end], at..name_end + close.len());
    if !(8..=24).contains(&typed.len()) || !source[name_end..].starts_with(close) || source[..at].ends_with('\\') {
        return None;
    }
    let upper = typed.to_ascii_uppercase();
    let is_guess = GUESSES.contains(&typed);
    let meant = if is_guess {
        KNOWN[0]
    } else {
        KNOWN.into_iter().find(|it| *it == upper || typed == upper && name::is_slip_for(typed, it))?
    };
    let right = if meant == "ARGUMENTS" { "$ARGUMENTS".to_owned() } else { format!("${{{meant}}}") };
    if source[span.clone()] == right {
        return unavailable(page, span, meant);
    }
    // Hooks and the shell have these others in their environment, and a page may set a variable of its own.
    let is_in_environment = open.is_none() && typed == meant && meant != KNOWN[0];
    let is_own = source.contains(&format!("{typed}="))
        || is_guess && source.contains(&format!("`{typed}`"))
        || page.frontmatter.arguments().iter().any(|name| name == typed);
    if is_in_environment
        || is_own
        || meant == "ARGUMENTS" && page.code.fence_at(at).is_some() && typed != upper
        || page.is_example(at)
    {
        return None;
    }
    // Followed by a path that is there, or injected, it is surely in use, and not merely spoken of.
    let path = &source[span.end..text::run_end(source, span.end, |c| c.is_alphanumeric() || "/._-".contains(c))];
    let is_used = path.len() > 1
        && page.folder().is_some_and(|it| Tree::DISK.exists(&it.join(path.trim_matches(['/', '.']))))
        || page.is_injected(at);
    let finding = page.at(
        Rule::MisspeltVariable,
        span.clone(),
        format!("Claude Code does not expand `{}`", &source[span.clone()]),
    );
    let fix = (page.subject.has_folder || meant != KNOWN[0])
        .then(|| Fix::edit(span, &right).changing(format!("`{right}` starts to expand")));
    Some(finding.help(format!("write `{right}`")).fix(fix).certain_if(is_used && (!is_guess || page.is_injected(at))))
}

/// A variable that is spelt right, but that this kind of page does not have.
fn unavailable(page: &Inspection, span: std::ops::Range<usize>, name: &str) -> Option<Finding> {
    let subject = page.subject;
    let (place, help) = match name {
        "CLAUDE_SKILL_DIR" if !subject.has_folder => ("a skill", "make it one, with `skill migrate`".to_owned()),
        "CLAUDE_PLUGIN_ROOT" | "CLAUDE_PLUGIN_DATA" if subject.scope.kind != ScopeKind::Plugin && !subject.is_loose => {
            ("a plugin", format!("start the path from `{SKILL_DIR}` or `${{CLAUDE_PROJECT_DIR}}`"))
        }
        _ => return None,
    };
    let is_used = page.text[span.end..].starts_with('/')
        && !page.is_example(span.start)
        && !page.line(span.start).contains(" plugin");
    let finding = page.at(Rule::InertVariable, span, format!("`${{{name}}}` expands only in {place}"));
    is_used.then(|| finding.help(help).certain_if(false))
}
