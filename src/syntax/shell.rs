//! Checks shell commands against `Bash(…)` permission rules, the way Claude Code does.

use super::tools;

/// Programs that Claude Code runs only if a permission rule allows them. (Read-only commands need
/// no rule.) A program is listed if Claude Code refused to run it without a rule when we tested it,
/// or if it obviously can write files.
const NEED_A_GRANT: &str = "awk bash bun bundle cargo chmod cp curl deno dotnet gh go gradle kubectl make mkdir mv mvn node \
                            npm npx pip pnpm pytest python python3 rm ruby sh tee terraform touch uv wget yarn";
const GIT_THAT_WRITES: &str = "add checkout clone commit fetch merge pull push rebase reset switch";

/// Splits a command line at `;`, `|`, `&&` and the like, and drops output redirections:
/// `a | b > out` gives `a` and `b`.
pub fn commands(line: &str) -> Vec<&str> {
    let (mut quote, mut previous) = (None, ' ');
    let is_separator = |c: char| {
        if c == '\r' {
            return false;
        }
        let before = std::mem::replace(&mut previous, c);
        match quote {
            _ if before == '\\' => previous = ' ',
            Some(open) if open == c => quote = None,
            None if c == '"' || c == '\'' => quote = Some(c),
            None => return ";|\n".contains(c) || c == '&' && before != '>',
            Some(_) => {}
        }
        false
    };
    let commands = line.split(is_separator).map(|command| {
        let redirection = [" 2>", " >", " &>"].iter().filter_map(|mark| command.rfind(mark)).min();
        command[..redirection
            .filter(|at| !command[*at..].contains(['"', '\'']))
            .unwrap_or(command.len())]
            .trim()
    });
    commands.filter(|command| !command.is_empty() && !command.starts_with('#')).collect()
}

/// Whether the permission `rule` allows `command`. Claude Code compares them as text, so quotes
/// must match too. Only double quotes around the program's name are ignored.
pub fn is_granted(rule: &str, command: &str) -> bool {
    let Some(pattern) = tools::specifier(rule, "Bash") else { return rule == "Bash" };
    let is_match =
        |command: &str| match pattern.strip_suffix(":*").or_else(|| pattern.strip_suffix(" *")) {
            // In a permission rule that contains `$HOME`, a wildcard never matches, because Claude
            // Code expands `$HOME` in the command but not in the rule. Such a rule allows only a
            // command with exactly the same text.
            prefix if pattern.contains("$HOME") => prefix.unwrap_or(pattern) == command,
            Some(prefix) => matches(prefix, command) || matches(&format!("{prefix} *"), command),
            None => matches(pattern, command),
        };
    is_match(command) || command.starts_with('"') && is_match(&command.replacen('"', "", 2))
}

/// Whether we are sure that Claude Code refuses `command` unless a permission rule allows it.
pub fn needs_grant(command: &str) -> bool {
    let is_in = |list: &str, word: &str| list.split(' ').any(|listed| listed == word);
    match command.split_whitespace().collect::<Vec<_>>()[..] {
        _ if command.contains("$(") && !command.contains('\'') => true,
        ["git", "branch", "-d" | "-D" | "-m", ..] => true,
        ["find", ref rest @ ..] => rest.iter().any(|word| ["-delete", "-exec"].contains(word)),
        ["git", verb, ..] => is_in(GIT_THAT_WRITES, verb),
        ["node" | "python" | "python3", "-v" | "--version"] => false,
        [program, ..] => {
            is_in(NEED_A_GRANT, program) || program.contains('/') && !program.contains('=')
        }
        [] => false,
    }
}

/// Whether `command` is a common read-only command, which Claude Code runs with no permission rule.
pub fn only_reads(command: &str) -> bool {
    let programs = [
        "cat",
        "echo",
        "find",
        "grep",
        "head",
        "ls",
        "tail",
        "wc",
        "git diff",
        "git log",
        "git show",
        "git status",
    ];
    programs.iter().any(|program| matches(&format!("{program} *"), command))
        && !needs_grant(command)
}

/// Whether the whole of `text` matches `pattern`, in which `*` matches any run of characters.
pub fn matches(pattern: &str, text: &str) -> bool {
    let Some((first, rest)) = pattern.split_once('*') else { return pattern == text };
    let (middle, last) = rest.rsplit_once('*').unwrap_or(("", rest));
    let inner = text.strip_prefix(first).and_then(|text| text.strip_suffix(last));
    inner
        .and_then(|inner| {
            middle.split('*').try_fold(inner, |inner, part| Some(inner.split_once(part)?.1))
        })
        .is_some()
}

/// Whether Claude Code permits a command line that a skill injects with ``!`command` ``.
#[derive(Debug, PartialEq)]
pub enum Permission<'a> {
    /// Each command in the line that needs a permission rule has one.
    Granted,
    /// As far as we know, no command in the line needs a permission rule.
    Unneeded,
    /// This command needs a permission rule, and no rule allows it.
    Missing(&'a str),
    /// The line contains `$(…)` or `${…}`. Claude Code does not let a rule such as `Bash(git *)`
    /// match such a line.
    Substitutes,
}

pub fn permission<'a, 'r>(
    line: &'a str,
    rules: impl Iterator<Item = &'r String> + Clone,
) -> Permission<'a> {
    if rules.clone().any(|rule| {
        rule == "Bash"
            || tools::specifier(rule, "Bash")
                .is_some_and(|pattern| pattern == "*" || pattern == line)
    }) {
        return Permission::Granted;
    }
    if substitutes(line) {
        return Permission::Substitutes;
    }
    let writes_file = !line.contains(['"', '\''])
        && line
            .split(" >")
            .skip(1)
            .any(|to| !to.trim_start_matches(['>', ' ']).starts_with(['/', '&']));
    let (granted, others): (Vec<_>, Vec<_>) = commands(line)
        .into_iter()
        .partition(|command| rules.clone().any(|rule| is_granted(rule, command)));
    match others.into_iter().find(|command| needs_grant(command) || writes_file) {
        Some(command) => Permission::Missing(command),
        None if granted.is_empty() => Permission::Unneeded,
        None => Permission::Granted,
    }
}

/// Whether the shell would expand a `$(…)` or `${…}` in `line`. `${CLAUDE_…}` does not count,
/// because Claude Code replaces those variables before it checks permissions.
pub fn substitutes(line: &str) -> bool {
    let mut quote = None;
    line.char_indices().any(|(at, c)| {
        match quote {
            Some(open) if open == c => quote = None,
            None if c == '"' || c == '\'' => quote = Some(c),
            _ => {}
        }
        let rest = &line[at..];
        let opens = rest.starts_with("$(") && !rest.starts_with("$((")
            || rest.starts_with("${") && !rest.starts_with("${CLAUDE_");
        opens && quote != Some('\'') && !line[..at].ends_with('\\')
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each expected result is what Claude Code 2.1.358 decided for that rule and command.
    #[test]
    fn rules_match_as_in_claude_code() {
        for (rule, command, expected) in [
            ("Bash", "touch x", true),
            ("Bash(touch:*)", "touch x", true),
            ("Bash(./s.sh:*)", "\"./s.sh\" a", true),
            ("Bash(touch*)", "touch x", true),
            ("Bash(touch)", "touch x", false),
            ("Bash(tou:*)", "touch x", false),
            ("Bash(sh $HOME/s.sh *)", "sh $HOME/s.sh a", false),
            ("bash(touch *)", "touch x", false),
            ("Bash(bash s.sh *)", "bash s.sh", true),
            ("Bash(bash s.sh *)", "bash \"s.sh\" a", false),
        ] {
            assert_eq!(is_granted(rule, command), expected, "{rule} {command}");
        }
    }

    #[test]
    fn a_line_splits_outside_quotes() {
        assert_eq!(commands("a 'b; c' 2>&1 | d && e \\; f\n# g"), ["a 'b; c'", "d", "e \\; f"]);
    }
}
