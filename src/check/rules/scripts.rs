//! Lint rules for a skill's scripts, and for how the SKILL.md calls them.

use super::prelude::*;
use crate::base::{limits, platform};
use crate::syntax::json;
use crate::view::GitIgnored;
use crate::view::needs::{FileRole, Needs, Variable, VariableSpelling};

define_rules! {
    checks: [Text(check), Folder(check_line_ends)];

    /// Error.
    ///
    /// The skill refers to a script that does not exist, so the step that runs the script fails.
    ///
    /// The finding is an error if a hook or a shell injection (!`command`) runs the script, or if
    /// the skill runs it by a path that starts with `${CLAUDE_SKILL_DIR}` or
    /// `${CLAUDE_PLUGIN_ROOT}`. The finding is a warning if the skill mentions such a path without
    /// running the script, or if the script is in a build folder such as `dist/`. A path that is
    /// only mentioned is advice if git ignores it, because each user then fetches the file.
    ///
    /// A relative path such as `scripts/x.py` may refer to a script in the user's project. Outside
    /// hooks and injections, such a path gets a warning if the skill also refers to scripts that do
    /// exist in its own `scripts/` folder.
    MissingScript = "missing-script", Error, Files, is_about_needs;

    /// Error. Unsafe fix: puts `${CLAUDE_SKILL_DIR}/` in front of the path.
    ///
    /// The skill refers to one of its own files by a relative path, such as `scripts/x.py`. The
    /// shell looks for that path in the working folder, not in the skill's folder.
    ///
    /// The finding is an error if the path is in a shell injection (!`command`) or a hook, because
    /// the command fails. Elsewhere it is only advice, because Claude Code tells the model where
    /// the skill's folder is.
    RelativeScript = "relative-script", Error, Files, is_about_needs;

    /// Error. Safe fix: sets the executable bit.
    ///
    /// The skill runs a script directly (`./run.sh`, not `sh run.sh`), but the script lacks the
    /// executable bit on disk or in git's index. Running the script then fails with "permission
    /// denied".
    ///
    /// When `core.fileMode` is off, as on Windows, git does not notice `chmod`. Every clone then
    /// gets a script that cannot run, until you run `git add --chmod=+x` on the script.
    NotExecutable = "not-executable", Error, Files, is_about_needs;

    /// Error.
    ///
    /// A `.js` script uses CommonJS features such as `require`, but the nearest `package.json` has
    /// `"type": "module"`. Node then treats the script as an ES module, and the script fails.
    CommonjsScript = "commonjs-script", Error, Files, is_about_needs;

    /// Error. Safe fix: saves the script with LF line endings.
    ///
    /// A script's `#!` line ends in CRLF, the Windows line ending. Other systems take the carriage
    /// return as part of the interpreter's name, and cannot start the script.
    ///
    /// The finding is an error if the skill runs the script directly, as in `./run.sh`. For a shell
    /// script that the skill does not run directly, the finding is a warning.
    CrlfShebang = "crlf-shebang", Error, Files, is_universal;

    /// Warning.
    ///
    /// `allowed-tools` has a permission rule for a script, but that permission rule does not match
    /// the command that runs the script. Claude Code then still asks the user for permission. The
    /// permission rule and the command are compared as text, so even their quotes must match:
    ///
    /// ```yaml
    /// allowed-tools:
    ///   - Bash(python3 "${CLAUDE_SKILL_DIR}/scripts/run.py" *)
    /// ```
    GrantMismatch = "grant-mismatch", Warning, Files, is_about_needs;
}

fn check(checked_file: &CheckedFile, findings: &mut Vec<Finding>) {
    let (mut found, mut seen) = (vec![], HashSet::default());
    for path in checked_file
        .paths()
        .filter(|path| path.need.place != Place::Grant && path.need.place != Place::Link)
    {
        found.extend(relative(path).or_else(|| missing(path)));
        let Some(script) = path.found().filter(|_| path.need.is_run() && path.need.is_whole) else {
            continue;
        };
        // Check the skill's and the plugin's own scripts. Check a project's script only if Claude
        // Code runs it directly, in a hook or a shell injection (!`command`).
        let is_own = checked_file.folder().is_some_and(|folder| script.path.starts_with(folder))
            || script.base == Base::Plugin;
        if (is_own || path.need.place.is_automatic() && path.knows(script.base))
            && seen.insert((&script.path, path.need.usage))
        {
            found.extend(
                not_executable(path, &script.path).or_else(|| commonjs(path, &script.path)),
            );
            found.extend(inside_shell_script(checked_file, &script.path));
        }
        found.extend(grant_mismatch(path).filter(|_| is_own));
    }
    findings.extend(found.into_iter().take(MAX_FINDINGS * 2));
}

fn missing(path: CheckedNeed) -> Option<Finding> {
    let (target, need) =
        (path.missing().filter(|_| path.is_script() && !path.is_example())?, path.need);
    let is_optional = ["exists", "optional", "存在"].iter().any(|word| path.line().contains(word));
    // A script in a cache or build folder may not exist until the project is installed or built.
    let is_built = paths::is_cache(Path::new(&need.path))
        || need.path.split('/').any(|folder| ["dist", "build", "target"].contains(&folder));
    let finding = |owner: &str| {
        let finding =
            path.finding(Rule::MissingScript, format!("{owner} has no `{}`", path.path()));
        Some(path.with_consequence(finding).help("add the script, or fix the path"))
    };
    match target.base {
        _ if is_optional
            || path.is_sample(target)
            || need.place.is_automatic() && path.has_fallback() =>
        {
            None
        }
        Base::Skill | Base::Plugin if need.anchor != Anchor::None => {
            let is_ignored =
                || GitIgnored::new(path.checked_file.context.workspace).contains(&target.path);
            let finding = finding(&path.owner(target))?.certain_if(need.is_run() && !is_built);
            Some(finding.advice_if(!need.is_run() && is_ignored()))
        }
        _ if is_built => None,
        _ if need.place.is_automatic() => {
            finding("the project").filter(|_| need.is_run() && path.knows(target.base))
        }
        _ if need.is_run() && is_meant_as_own(path, target) => {
            Some(finding("the skill")?.certain_if(false))
        }
        _ => None,
    }
}

/// Whether a relative path clearly means a script of the skill, rather than a script of the user's
/// project.
fn is_meant_as_own(path: CheckedNeed, target: &Target) -> bool {
    let (checked_file, name) = (path.checked_file, path.path());
    if target.base == Base::Project
        && checked_file.folder().is_some_and(|folder| target.path.starts_with(folder))
    {
        return !path.may_be_absent();
    }
    // Next to commands such as `npm` or `pytest`, the path probably means a script of the user's
    // project.
    let is_projects = ["pytest", "docker ", "kubectl ", "npm ", "make "]
        .iter()
        .any(|tool| path.code_around().contains(tool));
    let is_placeholder =
        ["_name.", "-name.", "/my", "/your"].iter().any(|word| name.contains(word));
    let is_in_repository = checked_file
        .context
        .workspace
        .repository
        .as_ref()
        .is_some_and(|top| checked_file.tree.exists(&top.join(name)));
    let calls_own_scripts = || {
        checked_file.paths().any(|other| {
            other.path().starts_with("scripts/")
                && other.found().is_some_and(|found| found.base == Base::Skill)
        })
    };
    // The skill may have the script as a template, which it copies into the user's project.
    let is_template = || checked_file.files().iter().any(|file| file.name.ends_with(name));
    name.starts_with("scripts/")
        && !is_template()
        && !(is_projects || is_placeholder || is_in_repository || path.may_be_absent())
        && calls_own_scripts()
}

fn relative(path: CheckedNeed) -> Option<Finding> {
    let (checked_file, need) = (path.checked_file, path.need);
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
    let quote = if checked_file.text[..need.span.start].ends_with(['"', '\'']) { "" } else { "\"" };
    let anchored = match checked_file.site().plugin().zip(checked_file.folder()) {
        _ if !need.place.is_hook() => format!("{quote}{SKILL_DIR}/{}{quote}", path.path()),
        Some((plugin, skill)) => format!(
            "\"${{CLAUDE_PLUGIN_ROOT}}/{}\"",
            paths::slashed(&paths::relative(&skill.join(path.path()), plugin))
        ),
        None => format!("\"${{CLAUDE_PLUGIN_ROOT}}/{}\"", path.path()),
    };
    // The fix rewrites the path in the body only, so a path in a hook gets no fix. Offer none
    // either if a rule in `allowed-tools` contains the old path, because that rule would no longer
    // match the rewritten command.
    let is_fixable =
        !need.place.is_hook() && !checked_file.grants.iter().any(|rule| rule.contains(path.path()));
    let fix = is_fixable.then(|| {
        Fix::edit(need.span.clone(), &anchored)
            .changing("the shell finds the file from any working folder")
    });
    let finding = path.finding(
        Rule::RelativeScript,
        "this path is looked up in the working folder, not in the skill's folder",
    );
    Some(
        path.with_consequence(finding)
            .help(format!("write `{anchored}`"))
            .fix(fix)
            .advice_if(!need.place.is_automatic()),
    )
}

fn not_executable(path: CheckedNeed, script: &Path) -> Option<Finding> {
    let (checked_file, name) = (path.checked_file, path.path());
    let is_for_windows = [".ps1", ".bat", ".cmd"].iter().any(|ending| name.ends_with(ending));
    // A bare `scripts/a.sh` at the start of a line may be an entry in a list of files, not a
    // command.
    let is_direct = path.need.usage == Usage::Executed
        && (path.need.anchor != Anchor::None
            || path.need.path.starts_with('.')
            || path.need.place.is_automatic());
    if !is_direct
        || is_for_windows
        || !path.is_script()
        || !checked_file.tree.is_file(script)
        || checked_file.find("chmod ").next().is_some()
    {
        return None;
    }
    let (workspace, real) = (checked_file.context.workspace, checked_file.tree.real(script));
    let finding = |lack: &str| {
        path.with_consequence(
            path.finding(Rule::NotExecutable, format!("`{name}` is run directly, but {lack}")),
        )
    };
    let shown = crate::syntax::quote::shell(&workspace.show(&real)).into_owned();
    if platform::HAS_EXECUTABLE_BITS && checked_file.tree.mode(script)? & 0o111 == 0 {
        let fix = (!checked_file.tree.is_symlink(script)).then(|| Fix::make_executable(script));
        return Some(
            finding("is not executable")
                .help(format!("run `chmod +x {shown}`, or call the script through its interpreter"))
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
    let (tree, site) = (path.checked_file.tree, path.checked_file.site());
    let call = path
        .need
        .call
        .clone()
        .map_or("node", |call| &path.need.host_text(path.checked_file.text)[call]);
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
    // Look for `package.json` only in the folders that are installed together with the skill.
    let top = if path.checked_file.target.is_loose {
        path.checked_file.folder()?
    } else {
        &site.scope.base
    };
    let folders = paths::folders_above(script).take_while(|folder| folder.starts_with(top));
    let manifest =
        folders.map(|folder| folder.join("package.json")).find(|file| tree.is_file(file))?;
    let settings = tree.text(&manifest, limits::FILE_BYTES).ok()?.text;
    let says_module =
        json::parse(&settings).is_ok_and(|root| json::string(&root, "type") == Some("module"));
    (is_node && says_module && !is_module && source.lines().any(is_commonjs)).then(|| {
        let message =
            format!("`{}` is a CommonJS script, but Node runs it as an ES module", path.path());
        let note = format!(
            "`{}` says `\"type\": \"module\"`",
            path.checked_file.context.workspace.show(&manifest)
        );
        path.with_consequence(path.finding(Rule::CommonjsScript, message).note(note))
            .help("change the script's extension to `.cjs`")
    })
}

/// Looks inside a `.sh` script for the first call to another script that will not be found.
fn inside_shell_script(checked_file: &CheckedFile, script: &Path) -> Option<Finding> {
    let source = checked_file
        .tree
        .text(
            Some(script).filter(|file| file.extension().is_some_and(|ending| ending == "sh"))?,
            limits::PROMPT_BYTES,
        )
        .ok()?
        .text;
    let site = checked_file.site().of_file(script);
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
            let finding = match (need.anchor, site.resolve(checked_file.tree, need)) {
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
                    && !checked_file.text.contains("CLAUDE_SKILL_DIR=") =>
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
    let (checked_file, need) = (path.checked_file, path.need);
    let is_anchored =
        need.anchor != Anchor::None && matches!(need.place, Place::Shell | Place::Injection);
    let call = need.call.clone().filter(|_| is_anchored)?;
    let rule = checked_file
        .grants
        .iter()
        .find(|rule| rule.contains(paths::file_name(Path::new(&need.path))))?;
    let rest_of_line = checked_file.text
        [call.start..text::line_near(checked_file.text, call.end).end]
        .split('`')
        .next()?;
    let (command, call) =
        (shell::commands(rest_of_line).into_iter().next()?, &checked_file.text[call]);
    let is_granted = |rule: &String| {
        shell::is_granted(rule, command) || shell::is_granted(rule, &format!("{command} x"))
    };
    // A path with no arguments, outside a code block, may only mention the script rather than run
    // it.
    let is_only_mentioned = need.usage == Usage::Executed
        && command == call
        && checked_file.code().fence_at(need.span.start).is_none();
    (!is_only_mentioned && !checked_file.grants.iter().any(is_granted)).then(|| {
        path.finding(
            Rule::GrantMismatch,
            format!("`{rule}` does not match this command, so Claude Code asks for permission"),
        )
        .note("a permission rule and a command are compared as text, quotes included")
        .help(format!("change the permission rule to `Bash({call} *)`"))
    })
}

fn check_line_ends(checked_file: &CheckedFile, findings: &mut Vec<Finding>) {
    for (file, source) in checked_file.text_files() {
        let first_line = source.split_inclusive('\n').next().unwrap_or_default();
        if !first_line.starts_with("#!") || !first_line.ends_with("\r\n") {
            continue;
        }
        let is_this =
            |path: CheckedNeed| path.found().is_some_and(|script| script.path == file.path);
        let is_executed =
            checked_file.paths().any(|path| path.need.usage == Usage::Executed && is_this(path));
        if is_executed || file.name.ends_with(".sh") || first_line.trim_end().ends_with("sh") {
            let finding =
                Finding::new(Rule::CrlfShebang, "this script has Windows line endings (CRLF)")
                    .file(&file.path);
            let finding = finding.note(
                "other systems read the carriage return as part of each line, even the `#!` line",
            );
            let fix = (!checked_file.tree.is_symlink(&file.path))
                .then(|| Fix::use_line_feeds(&file.path));
            findings.push(
                finding
                    .help("save the script with LF line endings")
                    .fix(fix)
                    .certain_if(is_executed),
            );
        }
    }
}
