//! A skill's scripts, and how its page calls them.

use super::prelude::*;
use crate::base::{limits, platform};
use crate::syntax::json;
use crate::view::needs::{FileRole, Needs, Variable, VariableSpelling};

define_rules! {
    checks: [Text(check), Folder(check_line_ends)];

    /// Error.
    ///
    /// A script does not exist. It is an error where the path starts from `${CLAUDE_SKILL_DIR}` or `${CLAUDE_PLUGIN_ROOT}`,
    /// and in a hook or an injection. It is a warning for `scripts/x.py`, where the skill has other scripts but not that one.
    MissingScript = "missing-script", Error, Files, is_about_needs;

    /// Error. Unsafe fix: starts the path from `${CLAUDE_SKILL_DIR}`.
    ///
    /// A file of the skill is given as `scripts/x.py`, which the shell looks up in the working folder. An injection or a hook
    /// then fails. Elsewhere it is advice, since the model is told the skill's folder.
    RelativeScript = "relative-script", Error, Files, is_about_needs;

    /// Error. Safe fix: sets the executable bit.
    ///
    /// A script is run directly, but lacks the executable bit, on the disk or in git's index. With `core.fileMode` off, as on
    /// Windows, git does not see `chmod`, and every clone gets a script that cannot run.
    NotExecutable = "not-executable", Error, Files, is_about_needs;

    /// Error.
    ///
    /// A `.js` script uses `require`, and a `package.json` above it says `"type": "module"`. Node then refuses to run it.
    CommonjsScript = "commonjs-script", Error, Files, is_about_needs;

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
    GrantMismatch = "grant-mismatch", Warning, Files, is_about_needs;
}

fn check(page: &CheckedFile, findings: &mut Vec<Finding>) {
    let (mut found, mut seen) = (vec![], HashSet::default());
    for path in page
        .paths()
        .filter(|path| path.need.place != Place::Grant && path.need.place != Place::Link)
    {
        found.extend(relative(path).or_else(|| missing(path)));
        let Some(script) = path.found().filter(|_| path.need.is_run() && path.need.is_whole) else {
            continue;
        };
        // How a project runs its own scripts is not the skill's matter, unless Claude Code runs them for it.
        let is_own = page.folder().is_some_and(|folder| script.path.starts_with(folder))
            || script.base == Base::Plugin;
        if (is_own || path.need.place.is_automatic() && path.knows(script.base))
            && seen.insert((&script.path, path.need.usage))
        {
            found.extend(
                not_executable(path, &script.path).or_else(|| commonjs(path, &script.path)),
            );
            found.extend(inside_shell_script(page, &script.path));
        }
        found.extend(grant_mismatch(path).filter(|_| is_own));
    }
    findings.extend(found.into_iter().take(MAX_FINDINGS * 2));
}

fn missing(path: CheckedNeed) -> Option<Finding> {
    let (target, need) =
        (path.missing().filter(|_| path.is_script() && !path.is_example())?, path.need);
    let is_optional = ["exists", "optional", "存在"].iter().any(|word| path.line().contains(word));
    let finding = |owner: &str| {
        let finding =
            path.finding(Rule::MissingScript, format!("{owner} has no `{}`", path.path()));
        Some(path.with_consequence(finding).help("add it, or fix the path"))
    };
    match target.base {
        _ if is_optional
            || path.is_sample(target)
            || need.place.is_automatic() && path.has_fallback() =>
        {
            None
        }
        Base::Skill | Base::Plugin if need.anchor != Anchor::None => {
            Some(finding(target.base.owner())?.certain_if(need.is_run()))
        }
        // A tool may have to install or build it first.
        _ if paths::is_cache(Path::new(&need.path))
            || ["dist/", "build/", "target/"].iter().any(|made| need.path.contains(made)) =>
        {
            None
        }
        _ if need.place.is_automatic() => {
            finding("the project").filter(|_| need.is_run() && path.knows(target.base))
        }
        _ if need.is_run() && is_meant_as_own(path, target) => {
            Some(finding("the skill")?.certain_if(false))
        }
        _ => None,
    }
}

/// Whether a relative path can only mean the skill's own script.
fn is_meant_as_own(path: CheckedNeed, target: &Target) -> bool {
    let (page, name) = (path.page, path.path());
    if target.base == Base::Project
        && page.folder().is_some_and(|folder| target.path.starts_with(folder))
    {
        return !path.may_be_absent();
    }
    // Among a project's own tools, it is the script of the user's project.
    let is_projects = ["pytest", "docker ", "kubectl ", "npm ", "make "]
        .iter()
        .any(|tool| path.code_around().contains(tool));
    let is_placeholder =
        ["_name.", "-name.", "/my", "/your"].iter().any(|word| name.contains(word));
    let is_in_repository = page
        .context
        .workspace
        .repository
        .as_ref()
        .is_some_and(|top| page.tree.exists(&top.join(name)));
    let calls_own_scripts = || {
        page.paths().any(|other| {
            other.path().starts_with("scripts/")
                && other.found().is_some_and(|found| found.base == Base::Skill)
        })
    };
    name.starts_with("scripts/")
        && !(is_projects || is_placeholder || is_in_repository || path.may_be_absent())
        && calls_own_scripts()
}

fn relative(path: CheckedNeed) -> Option<Finding> {
    let (page, need) = (path.page, path.need);
    let is_relative = match need.place {
        Place::Shell => {
            need.is_run()
                && path.is_script()
                && path.found().is_some_and(|script| script.base == Base::Skill)
        }
        Place::Injection | Place::Hook | Place::HookArgument => {
            (need.is_run() || need.usage == Usage::Read) && path.missing().is_some()
        }
        _ => false,
    };
    if !is_relative || path.own_file().is_none() || path.is_example() {
        return None;
    }
    let quote = if page.text[..need.span.start].ends_with(['"', '\'']) { "" } else { "\"" };
    let anchored = match page.site().plugin().zip(page.folder()) {
        _ if !need.place.is_hook() => format!("{quote}{SKILL_DIR}/{}{quote}", path.path()),
        Some((plugin, skill)) => format!(
            "\"${{CLAUDE_PLUGIN_ROOT}}/{}\"",
            paths::slashed(&paths::relative(&skill.join(path.path()), plugin))
        ),
        None => format!("\"${{CLAUDE_PLUGIN_ROOT}}/{}\"", path.path()),
    };
    // A grant for the old path would stop matching, so that is left to the author.
    let is_fixable =
        !need.place.is_hook() && !page.grants.iter().any(|rule| rule.contains(path.path()));
    let fix = is_fixable.then(|| {
        Fix::edit(need.span.clone(), &anchored).changing("the script is found from any folder")
    });
    let finding = path.finding(
        Rule::RelativeScript,
        "this path is looked up in the working folder, not in the skill's",
    );
    Some(
        path.with_consequence(finding)
            .help(format!("write `{anchored}`"))
            .fix(fix)
            .advice_if(!need.place.is_automatic()),
    )
}

fn not_executable(path: CheckedNeed, script: &Path) -> Option<Finding> {
    let (page, name) = (path.page, path.path());
    let is_for_windows = [".ps1", ".bat", ".cmd"].iter().any(|ending| name.ends_with(ending));
    // `scripts/a.sh` at the start of a line may be a listing of files.
    let is_direct = path.need.usage == Usage::Executed
        && (path.need.anchor != Anchor::None
            || path.need.path.starts_with('.')
            || path.need.place.is_automatic());
    if !is_direct
        || is_for_windows
        || !path.is_script()
        || !page.tree.is_file(script)
        || page.find("chmod ").next().is_some()
    {
        return None;
    }
    let (workspace, real) = (page.context.workspace, page.tree.real(script));
    let finding = |lack: &str| {
        path.with_consequence(
            path.finding(Rule::NotExecutable, format!("`{name}` is run directly, but {lack}")),
        )
    };
    let shown = crate::syntax::quote::shell(&workspace.show(&real)).into_owned();
    if platform::HAS_RUN_BITS && page.tree.mode(script)? & 0o111 == 0 {
        let fix = (!page.tree.is_symlink(script)).then(|| Fix::make_executable(script));
        return Some(
            finding("is not executable")
                .help(format!("run `chmod +x {shown}`, or call it through its interpreter"))
                .fix(fix),
        );
    }
    let help = format!("run `git add --chmod=+x {shown}`");
    workspace
        .repository_of(&real)
        .drops_executable_bit(&real)
        .then(|| finding("git does not record it as executable").help(help))
}

fn commonjs(path: CheckedNeed, script: &Path) -> Option<Finding> {
    let (tree, site) = (path.page.tree, path.page.site());
    let call =
        path.need.call.clone().map_or("node", |call| &path.need.host_text(path.page.text)[call]);
    let source = tree
        .text(Some(script).filter(|_| path.path().ends_with(".js"))?, limits::PROMPT_BYTES)
        .ok()?
        .text;
    let is_node = call.starts_with("node")
        || path.need.usage == Usage::Executed && source.lines().next()?.ends_with("node");
    let is_module = source.contains("createRequire")
        || source.lines().any(|line| line.starts_with("import ") || line.starts_with("export "));
    let is_commonjs = |line: &str| {
        let code = line
            .split("//")
            .next()
            .filter(|code| !code.trim_start().starts_with(['*', '/']))
            .unwrap_or_default();
        ["require(", "module.exports", "__dirname"].iter().any(|name| code.contains(name))
    };
    // Only what is installed with the skill counts.
    let top = if path.page.target.is_loose { path.page.folder()? } else { &site.scope.base };
    let folders = paths::folders_above(script).take_while(|folder| folder.starts_with(top));
    let manifest =
        folders.map(|folder| folder.join("package.json")).find(|file| tree.is_file(file))?;
    let settings = tree.text(&manifest, limits::FILE_BYTES).ok()?.text;
    let says_module =
        json::parse(&settings).is_ok_and(|root| json::string(&root, "type") == Some("module"));
    (is_node && says_module && !is_module && source.lines().any(is_commonjs)).then(|| {
        let message = format!("`{}` is a CommonJS script, which Node refuses here", path.path());
        let note = format!(
            "`{}` says `\"type\": \"module\"`",
            path.page.context.workspace.show(&manifest)
        );
        path.with_consequence(path.finding(Rule::CommonjsScript, message).note(note))
            .help("give the script the ending `.cjs`")
    })
}

/// The first script that a shell script cannot find.
fn inside_shell_script(page: &CheckedFile, script: &Path) -> Option<Finding> {
    let source = page
        .tree
        .text(
            Some(script).filter(|file| file.extension().is_some_and(|ending| ending == "sh"))?,
            limits::PROMPT_BYTES,
        )
        .ok()?
        .text;
    let site = page.site().of_file(script);
    let is_sure = |need: &&PathNeed| {
        need.is_run()
            && need.is_whole
            && source.matches(paths::file_name(Path::new(&need.path))).count() == 1
    };
    Needs::find(&source, FileRole::Script)
        .paths
        .iter()
        .filter(|need| need.anchor != Anchor::None)
        .take(MAX_FINDINGS)
        .filter(is_sure)
        .find_map(|need| {
            let finding = match (need.anchor, site.resolve(page.tree, need)) {
                (Anchor::ScriptFolder, Resolution::Missing(_)) => Finding::new(
                    Rule::MissingScript,
                    format!("there is no `{}` beside this script", need.path),
                ),
                (
                    Anchor::Variable(
                        Variable::SkillDir,
                        VariableSpelling::Braces | VariableSpelling::Bare,
                    ),
                    _,
                ) if !source.contains("CLAUDE_SKILL_DIR=")
                    && !page.text.contains("CLAUDE_SKILL_DIR=") =>
                {
                    Finding::new(
                        Rule::InertVariable,
                        format!("in a script, `{SKILL_DIR}` is empty"),
                    )
                    .help("write `$(dirname \"$0\")`")
                }
                _ => return None,
            };
            Some(finding.at(script, &source, need.span.clone()).certain_if(false))
        })
}

fn grant_mismatch(path: CheckedNeed) -> Option<Finding> {
    let (page, need) = (path.page, path.need);
    let is_anchored =
        need.anchor != Anchor::None && matches!(need.place, Place::Shell | Place::Injection);
    let call = need.call.clone().filter(|_| is_anchored)?;
    let rule =
        page.grants.iter().find(|rule| rule.contains(paths::file_name(Path::new(&need.path))))?;
    let rest_of_line =
        page.text[call.start..text::line_near(page.text, call.end).end].split('`').next()?;
    let (command, call) = (shell::commands(rest_of_line).into_iter().next()?, &page.text[call]);
    let is_granted = |rule: &String| {
        shell::is_granted(rule, command) || shell::is_granted(rule, &format!("{command} x"))
    };
    // Alone in a sentence, the path may only tell which script is meant.
    let is_only_named = need.usage == Usage::Executed
        && command == call
        && page.code().fence_at(need.span.start).is_none();
    (!is_only_named && !page.grants.iter().any(is_granted)).then(|| {
        path.finding(
            Rule::GrantMismatch,
            format!("`{rule}` does not match this call, so it prompts"),
        )
        .note("a rule and a command are compared as text, quotes included")
        .help(format!("make the rule `Bash({call} *)`"))
    })
}

fn check_line_ends(page: &CheckedFile, findings: &mut Vec<Finding>) {
    for (file, source) in page.text_files() {
        let first_line = source.split_inclusive('\n').next().unwrap_or_default();
        if !first_line.starts_with("#!") || !first_line.ends_with("\r\n") {
            continue;
        }
        let is_this =
            |path: CheckedNeed| path.found().is_some_and(|script| script.path == file.path);
        let is_executed =
            page.paths().any(|path| path.need.usage == Usage::Executed && is_this(path));
        if is_executed || file.name.ends_with(".sh") || first_line.trim_end().ends_with("sh") {
            let finding = Finding::new(Rule::CrlfShebang, "this script has Windows line ends")
                .file(&file.path);
            let finding =
                finding.note("outside Windows the carriage return counts as a part of each line, the first included");
            let fix = (!page.tree.is_symlink(&file.path)).then(|| Fix::use_line_feeds(&file.path));
            findings.push(finding.help("save it with LF").fix(fix).certain_if(is_executed));
        }
    }
}
