use super::prelude::*;
use crate::view::needs::VariableSpelling;

define_rules! {
    checks: [Text(check)];

    /// Error. Unsafe fix: corrects the spelling.
    ///
    /// A variable is spelt in a way that Claude Code does not expand. The model or the shell then
    /// gets the literal text instead of the value. Write exactly `${CLAUDE_SKILL_DIR}`, and not
    /// `$CLAUDE_SKILL_DIR`, `${CLAUDE_SKILL_DIR:-.}`, `$<CLAUDE_SKILL_DIR>` or `${SKILL_DIR}`.
    /// Write `$ARGUMENTS`, and not `${ARGUMENTS}`.
    ///
    /// The finding is an error if the variable is in a shell injection (!`command`), or if a
    /// misspelt `CLAUDE_SKILL_DIR` starts the path of one of the skill's files. Every other case is
    /// a warning. Outside an injection, a made-up name such as `${SKILL_DIR}` is always only a
    /// warning, even at the start of a path.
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
/// Wrong names that authors often write instead of `CLAUDE_SKILL_DIR`.
const GUESSES: [&str; 7] = [
    "SKILL_DIR",
    "SKILL_ROOT",
    "SKILL_PATH",
    "CLAUDE_SKILL_ROOT",
    "CLAUDE_SKILL_PATH",
    "CLAUDE_SKILLS_DIR",
    "CLAUDE_SKILL_DIRECTORY",
];

fn check(file: &CheckedFile, findings: &mut Vec<Finding>) {
    let paths = &file.needs().paths;
    let is_path = |start: &usize| {
        let position = paths.binary_search_by_key(start, |need| need.span.start);
        position.is_ok_and(|position| paths[position].anchor != Anchor::Unknown)
    };
    let in_names =
        file.dollars().filter_map(|start| variable(file, start).filter(|_| !is_path(&start)));
    findings.extend(file.paths().filter_map(in_path).chain(in_names).take(MAX_FINDINGS));
}

/// Reports a path whose variable has the right name but the wrong form, such as
/// `$CLAUDE_SKILL_DIR/x`. Claude Code replaces only `${NAME}`. The shell cannot expand the variable
/// either, because it is set only for hooks.
fn in_path(path: CheckedNeed) -> Option<Finding> {
    let (file, need) = (path.checked_file, path.need);
    let Anchor::Variable(variable, spelling) = need.anchor else { return None };
    let right =
        PathNeed { anchor: Anchor::Variable(variable, VariableSpelling::Braces), ..need.clone() };
    if *path.resolution != Resolution::Unexpanded
        || need.place.is_hook()
        || file.site().bases(&right).is_none()
    {
        return None;
    }
    let typed = file
        .text
        .get(need.span.start..need.span.end - need.path.len())?
        .trim_end_matches(['/', '"']);
    // `${CLAUDE_SKILL_DIR:-some/path}` falls back to a real path, so it may work.
    let has_real_default = spelling == VariableSpelling::WithDefault && typed.contains('/');
    let is_used = need.place == Place::Injection
        || !need.path.is_empty() && file.site().resolve(file.tree, &right).found().is_some();
    let is_set = file.text.contains(&format!("{}=", variable.name()));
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
    let finding = file.at(
        Rule::MisspeltVariable,
        span.clone(),
        format!("Claude Code does not expand `{typed}`"),
    );
    let fix = Fix::edit(span, &right).changing(format!("Claude Code starts to expand `{right}`"));
    // In a shell injection (!`command`), any unexpanded variable breaks the command, so it is an
    // error. Elsewhere the model reads the path, and can often guess the project's or the plugin's
    // folder. There, only a misspelt `CLAUDE_SKILL_DIR` is an error.
    let is_certain = need.place == Place::Injection || is_used && variable.name() == KNOWN[0];
    Some(
        path.with_consequence(finding)
            .help(format!("write `{right}`"))
            .fix(fix)
            .certain_if(is_certain),
    )
}

fn variable(file: &CheckedFile, at: usize) -> Option<Finding> {
    let source = file.text;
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
            .find(|known| *known == upper || typed == upper && name::is_typo_for(typed, known))?
    };
    let right =
        if meant == "ARGUMENTS" { "$ARGUMENTS".to_owned() } else { format!("${{{meant}}}") };
    if source[span.clone()] == right {
        return None;
    }
    // Skip a `$NAME` without braces, because the shell may expand it from the environment. The
    // exception is `$CLAUDE_SKILL_DIR`, which is never in the environment. Also skip a variable
    // that the file defines itself, and `$ARGUMENTS_…`, whose start Claude Code does replace.
    let is_in_environment = open.is_none() && typed == meant && meant != KNOWN[0];
    let is_own = source.contains(&format!("{typed}="))
        || typed.starts_with("ARGUMENTS_")
        || is_guess && source.contains("Base directory for this skill")
        || is_guess && ["", "$"].iter().any(|sign| source.contains(&format!("`{sign}{typed}`")))
        || file.frontmatter.arguments().iter().any(|name| name == typed);
    if is_in_environment
        || is_own
        || meant == "ARGUMENTS" && file.code().fence_at(at).is_some() && typed != upper
        || file.is_example(at)
    {
        return None;
    }
    // The variable is really used, and not just mentioned, if it starts the path of an existing
    // file or is in a shell injection (!`command`).
    let path = &source
        [span.end..text::run_end(source, span.end, |c| c.is_alphanumeric() || "/._-".contains(c))];
    let is_used = path.len() > 1
        && file
            .folder()
            .is_some_and(|folder| file.tree.exists(&folder.join(path.trim_matches(['/', '.']))))
        || file.is_injected(at);
    let finding = file.at(
        Rule::MisspeltVariable,
        span.clone(),
        format!("Claude Code does not expand `{}`", &source[span.clone()]),
    );
    let fix = (file.target.has_folder || meant != KNOWN[0]).then(|| {
        Fix::edit(span, &right).changing(format!("Claude Code starts to expand `{right}`"))
    });
    Some(
        finding
            .help(format!("write `{right}`"))
            .fix(fix)
            .certain_if(is_used && (!is_guess || file.is_injected(at))),
    )
}
