//! Just enough of the shell to compare a command with a `Bash(…)` rule.

use super::tools;

/// The client runs what it takes for read-only without a grant. These it refused, or they plainly are not read-only.
const NEED_A_GRANT: &str = "awk bash bun bundle cargo chmod cp curl deno dotnet gh go gradle kubectl make mkdir mv mvn node \
                            npm npx pip pnpm pytest python python3 rm ruby sh tee terraform touch uv wget yarn";
const GIT_THAT_WRITES: &str = "add checkout clone commit fetch merge pull push rebase reset switch";

/// The simple commands of a command line, without their redirections.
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

/// Whether `rule` lets `command` run. The client compares text, so quotes count, except around the program.
pub fn is_granted(rule: &str, command: &str) -> bool {
    let Some(pattern) = tools::specifier(rule, "Bash") else { return rule == "Bash" };
    let is_match =
        |command: &str| match pattern.strip_suffix(":*").or_else(|| pattern.strip_suffix(" *")) {
            // With a wildcard, a rule is compared with the expanded command.
            prefix if pattern.contains("$HOME") => prefix.unwrap_or(pattern) == command,
            Some(prefix) => matches(prefix, command) || matches(&format!("{prefix} *"), command),
            None => matches(pattern, command),
        };
    is_match(command) || command.starts_with('"') && is_match(&command.replacen('"', "", 2))
}

/// Whether the client surely refuses `command` unless a rule allows it.
pub fn needs_grant(command: &str) -> bool {
    let is_in = |list: &str, word: &str| list.split(' ').any(|it| it == word);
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

/// Whether it is one of the usual commands that the client runs with no rule.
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
    programs.iter().any(|it| matches(&format!("{it} *"), command)) && !needs_grant(command)
}

/// `*` stands for any text.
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

/// What the client makes of an injected command line.
#[derive(Debug, PartialEq)]
pub enum Permission<'a> {
    /// A rule allows each command that needs one.
    Granted,
    /// As far as is known, no command in it needs a rule.
    Unneeded,
    /// No rule allows this command.
    Missing(&'a str),
    /// It has a `$(…)` or a `${…}`, which no rule with a wildcard covers.
    Substitutes,
}

pub fn permission<'a, 'r>(
    line: &'a str,
    rules: impl Iterator<Item = &'r String> + Clone,
) -> Permission<'a> {
    if rules.clone().any(|rule| {
        rule == "Bash" || tools::specifier(rule, "Bash").is_some_and(|it| it == "*" || it == line)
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

/// The client has replaced its own variables by then.
fn substitutes(line: &str) -> bool {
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

    /// Each verdict is that of Claude Code 2.1.358.
    #[test]
    fn rules_match_as_in_the_client() {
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
