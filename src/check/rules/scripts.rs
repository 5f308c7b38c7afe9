//! A skill's scripts, and how its page calls them.

use std::ops::Range;

use super::dead_link::{is_elsewhere, may_be_absent};
use super::prelude::*;
use crate::check::page::SkillFile;

define_rules! {
    checks: [Folder(check)];

    /// Error.
    ///
    /// A script behind `${CLAUDE_SKILL_DIR}` does not exist. It is a warning where the page runs `scripts/x.py`, and the skill
    /// has other scripts but not that one.
    MissingScript = "missing-script", Error, Files;

    /// Error. Unsafe fix: starts the path from `${CLAUDE_SKILL_DIR}`.
    ///
    /// A script is called as `scripts/x.py`, which the shell looks up in the working folder. An injection then fails. Elsewhere
    /// the model may work it out, so that is a warning. It is advice in a skill that other agents may load, since the standard
    /// asks for such paths.
    RelativeScript = "relative-script", Error, Files;

    /// Error. Safe fix: sets the run bit.
    ///
    /// A script is run directly, but lacks its run bit.
    NotExecutable = "not-executable", Error, Files;

    /// Error. Safe fix: saves it with LF.
    ///
    /// A script's `#!` line ends in CRLF, so outside Windows its interpreter is not found. It is an error where the script is
    /// run directly.
    CrlfShebang = "crlf-shebang", Error, Files, is_universal;

    /// Warning.
    ///
    /// `allowed-tools` names a script, but in other words than the call, so the call prompts. They are compared as text, and
    /// quotes count.
    ///
    /// ```yaml
    /// allowed-tools:
    ///   - Bash(python3 "${CLAUDE_SKILL_DIR}/scripts/run.py" *)
    /// ```
    GrantMismatch = "grant-mismatch", Warning, Files;
}

const ENDINGS: [&str; 10] = ["sh", "bash", "py", "js", "mjs", "cjs", "ts", "rb", "pl", "ps1"];
const INTERPRETERS: [&str; 13] =
    ["bash", "sh", "zsh", "python", "python3", "node", "ruby", "perl", "bun", "deno", "tsx", "run", "source"];

/// A path in the body that is meant as one of the skill's files.
struct Call<'a> {
    /// With the variable or the `./` before it.
    span: Range<usize>,
    /// From the skill's folder.
    name: &'a str,
    is_anchored: bool,
    /// The simple command that it is a part of, if it stands in code.
    command: Option<&'a str>,
    /// What comes before it in that command.
    program: Option<&'a str>,
}

fn check(page: &CheckedPage, findings: &mut Vec<Finding>) {
    let Some(folder) = page.folder() else { return };
    let (mut found, mut run_directly, mut run_by_shell) = (vec![], HashSet::default(), HashSet::default());
    for call in calls(page).take(1000) {
        let is_direct =
            call.program == Some("") && (call.is_anchored || page.text[call.span.clone()].starts_with("./"));
        let is_script =
            call.name.rsplit_once('.').map_or(call.name.starts_with("scripts/"), |(_, it)| ENDINGS.contains(&it));
        let has_interpreter =
            call.program.and_then(|it| it.split(' ').next_back()).is_some_and(|it| INTERPRETERS.contains(&it));
        let is_run =
            is_script && (has_interpreter || call.program.is_none_or(str::is_empty) && is_started(page, &call));
        let Some(file) = page.file_named(call.name) else {
            if call.is_anchored && !page.tree.exists(&folder.join(call.name)) && !page.is_example(call.span.start) {
                found.extend(missing(page, &call, is_script).map(|finding| finding.certain_if(is_run || !is_script)));
            } else if !call.is_anchored && is_script && has_interpreter && is_missing_beside_others(page, &call) {
                found.extend(missing(page, &call, true).map(|finding| finding.certain_if(false)));
            }
            continue;
        };
        if !is_run || !has_interpreter && !is_direct {
            continue;
        }
        if is_direct && run_directly.insert(call.name) && page.find("chmod ").next().is_none() {
            found.extend(not_executable(page, &call, file));
        }
        run_by_shell.extend(matches!(call.program, Some("bash" | "sh" | "zsh")).then_some(call.name));
        found.extend(if call.is_anchored { grant_mismatch(page, &call) } else { relative(page, &call) });
    }
    findings.extend(found.into_iter().take(MAX_FINDINGS * 2));
    for file in page.files() {
        let first_line = file.content.as_ref().and_then(|it| it.text.split_inclusive('\n').next()).unwrap_or_default();
        let is_shell = file.name.ends_with(".sh") || first_line.trim_end().ends_with("sh");
        let is_run = run_directly.contains(&*file.name) || run_by_shell.contains(&*file.name);
        if first_line.starts_with("#!") && first_line.ends_with("\r\n") && (is_run || is_shell) {
            let finding = Finding::new(Rule::CrlfShebang, "this script has Windows line ends").file(&file.path);
            let finding =
                finding.note("outside Windows the carriage return counts as a part of each line, the first included");
            let fix = (!page.tree.is_link(&file.path)).then(|| Fix::use_line_feeds(&file.path));
            findings.push(finding.help("save it with LF").fix(fix).certain_if(run_directly.contains(&*file.name)));
        }
    }
}

/// Whether a path at the start of a command is meant to be run. Alone in backticks, it may only name the file.
fn is_started(page: &CheckedPage, call: &Call) -> bool {
    let at = call.span.start;
    let lead =
        page.text[text::line_near(page.text, at).start..at].trim_end_matches(['`', '"', ' ', ':', '：']).to_lowercase();
    call.command.is_some_and(|command| command.trim_end_matches('"').len() > call.span.len() + 1)
        || page.is_injected(at)
        || page.code().fence_at(at).is_some()
        || ["run", "execute", "call", "python", "python3", "bash", "node", "运行", "执行"]
            .iter()
            .any(|verb| lead.ends_with(verb))
}

fn calls<'a>(page: &'a CheckedPage) -> impl Iterator<Item = Call<'a>> {
    let source = page.text;
    let is_path = |c: char| c.is_alphanumeric() || "/._-".contains(c);
    let anchored = page
        .find("${CLAUDE_SKILL_DIR}")
        .map(|at| (at, at + SKILL_DIR.len() + usize::from(source[at + SKILL_DIR.len()..].starts_with('"')), true));
    let relative = page.find("scripts/").map(|at| (if source[..at].ends_with("./") { at - 2 } else { at }, at, false));
    let relative = relative.filter(move |(start, ..)| !source[..*start].ends_with(|c| is_path(c) || c == '}'));
    anchored.chain(relative).filter_map(move |(start, from, is_anchored)| {
        let typed = &source[from..text::run_end(source, from, is_path)];
        // Chinese goes on without a space, right after the file's ending.
        let ending = typed.rfind('.').map_or(typed.len(), |dot| text::run_end(typed, dot, |c| c.is_ascii()));
        let typed = typed[..ending].trim_end_matches('.');
        let span = start..from + typed.len();
        let name = if is_anchored { typed.strip_prefix('/')? } else { typed };
        // The rest of the name is a placeholder, or has a space in it.
        let is_whole = !source[span.end..].starts_with(['$', '<', '{', '*', '['])
            && (name.contains('.') || !source[..start].ends_with('"') || source[span.end..].starts_with('"'));
        let injected = page.injections.iter().find(|it| it.command.contains(&start)).map(|it| it.command.clone());
        let code = injected.or_else(|| page.code().around(source, start)).map(|code| &source[code]);
        let offset = |part: &str| part.as_ptr() as usize - source.as_ptr() as usize;
        let command = code.and_then(|code| {
            shell::commands(code).into_iter().find(|it| (offset(it)..offset(it) + it.len()).contains(&start))
        });
        let program = command
            .map(|command| source[offset(command)..start].trim_start_matches("$ ").trim_end_matches(['"', '\'', ' ']));
        (is_whole && !name.is_empty()).then_some(Call { span, name, is_anchored, command, program })
    })
}

fn missing(page: &CheckedPage, call: &Call, is_script: bool) -> Option<Finding> {
    let (line, lead) = (page.line(call.span.start), page.text[..call.span.start].trim_end_matches([' ', '"']));
    if lead.ends_with('>') || ["exists", "optional", "存在"].iter().any(|word| line.contains(word)) {
        return None;
    }
    // Any other file may be one that the skill writes.
    let is_read = call.name.starts_with("reference") || call.name.starts_with("assets/");
    let rule = if is_script { Rule::MissingScript } else { is_read.then_some(Rule::DeadLink)? };
    let finding = page.at(rule, call.span.clone(), format!("the skill has no `{}`", call.name));
    Some(finding.help("add it, or fix the path"))
}

fn not_executable(page: &CheckedPage, call: &Call, file: &SkillFile) -> Option<Finding> {
    let mode = page.tree.mode(&file.path)?;
    let finding = page.at(
        Rule::NotExecutable,
        call.span.clone(),
        format!("`{}` is run directly, but is not executable", call.name),
    );
    let fix = (!page.tree.is_link(&file.path)).then(|| Fix::make_executable(&file.path));
    (crate::base::platform::HAS_RUN_BITS && mode & 0o111 == 0)
        .then(|| finding.help("set its run bit, or call it through its interpreter").fix(fix))
}

fn relative(page: &CheckedPage, call: &Call) -> Option<Finding> {
    let at = call.span.start;
    let above = page.code().fence_at(at).map_or(page.line(at), |fence| &page.text[fence.span.start..at]);
    if above.contains("cd ") || page.tree.exists(&page.target.scope.base.join(call.name)) || page.is_example(at) {
        return None;
    }
    let quote = if page.text[..at].ends_with(['"', '\'']) { "" } else { "\"" };
    let anchored = format!("{quote}{SKILL_DIR}/{}{quote}", call.name);
    let finding = page.at(
        Rule::RelativeScript,
        call.span.clone(),
        "this path is looked up in the working folder, not in the skill's",
    );
    // A grant for the old path would stop matching, so that is left to the author.
    let is_granted = page.grants.iter().any(|rule| rule.contains(call.name));
    let fix =
        (!is_granted).then(|| Fix::edit(call.span.clone(), &anchored).changing("the script is found from any folder"));
    // The model is told the skill's folder, and often works it out. The shell does not.
    let finding = finding.help(format!("write `{anchored}`")).fix(fix).certain_if(page.is_injected(at));
    let is_portable = page.target.is_loose || page.target.is_linked || !page.target.scope.is_for_claude;
    Some(finding.advice_if(is_portable && !page.is_injected(at)))
}

fn grant_mismatch(page: &CheckedPage, call: &Call) -> Option<Finding> {
    let (command, file) = (call.command?, call.name.rsplit('/').next()?);
    let rule = page.grants.iter().find(|rule| rule.contains(file))?;
    let with_arguments = format!("{command} x");
    if page.grants.iter().any(|rule| shell::is_granted(rule, command) || shell::is_granted(rule, &with_arguments))
        || call.command?.trim_matches('"').len() == call.span.len() && page.code().fence_at(call.span.start).is_none()
    {
        return None;
    }
    let path_end = command.find(file)? + file.len();
    let call_text = &command[..path_end + usize::from(command[path_end..].starts_with(['"', '\'']))];
    let finding =
        page.at(Rule::GrantMismatch, call.span.clone(), format!("`{rule}` does not match this call, so it prompts"));
    Some(
        finding
            .note("a rule and a command are compared as text, quotes included")
            .help(format!("make the rule `Bash({call_text} *)`")),
    )
}

/// Whether a relative path is meant as the skill's own: the page names other scripts that are, and it is nowhere else.
fn is_missing_beside_others(page: &CheckedPage, call: &Call) -> bool {
    let at = call.span.start;
    let above = page.code().fence_at(at).map_or(page.line(at), |fence| &page.text[fence.span.start..at]);
    let is_named = |file: &SkillFile| file.name.starts_with("scripts/") && page.find(&file.name).next().is_some();
    // Among a project's own tools, it is the script of the user's project.
    let is_projects = ["pytest", "docker ", "kubectl ", "npm ", "make "].iter().any(|tool| above.contains(tool));
    let is_placeholder = ["_name.", "-name.", "/my", "/your"].iter().any(|word| call.name.contains(word));
    if is_projects || is_placeholder || above.contains("cd ") || page.is_example(at) || may_be_absent(page, at) {
        return false;
    }
    page.files().iter().take(200).any(is_named) && !is_elsewhere(page, call.name)
}
