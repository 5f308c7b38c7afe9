use super::prelude::*;
use crate::view::needs::VariableSpelling;

define_rules! {
    checks: [Text(check)];

    /// Error. Unsafe fix: corrects it.
    ///
    /// A variable is written in a way that does not expand. Only `${CLAUDE_SKILL_DIR}` does: not `$CLAUDE_SKILL_DIR`,
    /// `${CLAUDE_SKILL_DIR:-.}`, `$<CLAUDE_SKILL_DIR>` or `${SKILL_DIR}`. Likewise `$ARGUMENTS`, and not `${ARGUMENTS}`. It is an error where it is
    /// injected or leads to one of the skill's files.
    MisspeltVariable = "misspelt-variable", Error, Body;
}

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

fn check(page: &CheckedFile, findings: &mut Vec<Finding>) {
    let paths = &page.needs().paths;
    let is_path = |start: &usize| {
        let position = paths.binary_search_by_key(start, |need| need.span.start);
        position.is_ok_and(|position| paths[position].anchor != Anchor::Unknown)
    };
    let in_names =
        page.dollars().filter_map(|start| variable(page, start).filter(|_| !is_path(&start)));
    findings.extend(page.paths().filter_map(in_path).chain(in_names).take(MAX_FINDINGS));
}

/// The name is right, but Claude Code replaces only `${NAME}`, and no shell but a hook's has the variable.
fn in_path(path: CheckedNeed) -> Option<Finding> {
    let (page, need) = (path.page, path.need);
    let Anchor::Variable(variable, spelling) = need.anchor else { return None };
    let right =
        PathNeed { anchor: Anchor::Variable(variable, VariableSpelling::Braces), ..need.clone() };
    if *path.resolution != Resolution::Unexpanded
        || need.place.is_hook()
        || page.site().bases(&right).is_none()
    {
        return None;
    }
    let typed = page
        .text
        .get(need.span.start..need.span.end - need.path.len())?
        .trim_end_matches(['/', '"']);
    // A default that is a real path may well work.
    let has_real_default = spelling == VariableSpelling::WithDefault && typed.contains('/');
    let is_used = need.place == Place::Injection
        || !need.path.is_empty() && page.site().resolve(page.tree, &right).found().is_some();
    let is_set = page.text.contains(&format!("{}=", variable.name()));
    if has_real_default
        || is_set
        || path.is_example()
        || !typed.starts_with('$')
        || !(is_used || need.is_run())
    {
        return None;
    }
    let (span, right) =
        (need.span.start..need.span.start + typed.len(), format!("${{{}}}", variable.name()));
    let finding = page.at(
        Rule::MisspeltVariable,
        span.clone(),
        format!("Claude Code does not expand `{typed}`"),
    );
    let fix = Fix::edit(span, &right).changing(format!("`{right}` starts to expand"));
    // The model can often work out the project's or the plugin's folder.
    let is_certain = need.place == Place::Injection || is_used && variable.name() == KNOWN[0];
    Some(
        path.with_consequence(finding)
            .help(format!("write `{right}`"))
            .fix(fix)
            .certain_if(is_certain),
    )
}

fn variable(page: &CheckedFile, at: usize) -> Option<Finding> {
    let source = page.text;
    let open = source[at + 1..].chars().next().filter(|c| "{<".contains(*c));
    let start = at + 1 + usize::from(open.is_some());
    let name_end = text::run_end(source, start, |c| c.is_ascii_alphabetic() || c == '_');
    let close = open.map_or("", |open| if open == '{' { "}" } else { ">" });
    let (typed, span) = (&source[start..name_end], at..name_end + close.len());
    if !(8..=24).contains(&typed.len())
        || !source[name_end..].starts_with(close)
        || source[..at].ends_with('\\')
    {
        return None;
    }
    let upper = typed.to_ascii_uppercase();
    let is_guess = GUESSES.contains(&typed);
    let meant = if is_guess {
        KNOWN[0]
    } else {
        KNOWN
            .into_iter()
            .find(|it| *it == upper || typed == upper && name::is_slip_for(typed, it))?
    };
    let right =
        if meant == "ARGUMENTS" { "$ARGUMENTS".to_owned() } else { format!("${{{meant}}}") };
    if source[span.clone()] == right {
        return None;
    }
    // Hooks and the shell have these others in their environment, and a page may set a variable of its own.
    let is_in_environment = open.is_none() && typed == meant && meant != KNOWN[0];
    let is_own = source.contains(&format!("{typed}="))
        || is_guess && ["", "$"].iter().any(|sign| source.contains(&format!("`{sign}{typed}`")))
        || page.frontmatter.arguments().iter().any(|name| name == typed);
    if is_in_environment
        || is_own
        || meant == "ARGUMENTS" && page.code().fence_at(at).is_some() && typed != upper
        || page.is_example(at)
    {
        return None;
    }
    // Followed by a path that is there, or injected, it is surely in use, and not merely spoken of.
    let path = &source
        [span.end..text::run_end(source, span.end, |c| c.is_alphanumeric() || "/._-".contains(c))];
    let is_used = path.len() > 1
        && page
            .folder()
            .is_some_and(|it| page.tree.exists(&it.join(path.trim_matches(['/', '.']))))
        || page.is_injected(at);
    let finding = page.at(
        Rule::MisspeltVariable,
        span.clone(),
        format!("Claude Code does not expand `{}`", &source[span.clone()]),
    );
    let fix = (page.target.has_folder || meant != KNOWN[0])
        .then(|| Fix::edit(span, &right).changing(format!("`{right}` starts to expand")));
    Some(
        finding
            .help(format!("write `{right}`"))
            .fix(fix)
            .certain_if(is_used && (!is_guess || page.is_injected(at))),
    )
}
