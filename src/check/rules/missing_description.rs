use super::prelude::*;

define_rules! {
    checks: [Text(check)];

    /// Warning.
    ///
    /// The frontmatter has no `description`. Claude Code uses the body's first line instead, which
    /// rarely tells the model when to use the skill. If the skill is in a plugin, Claude Code does
    /// not tell the model about the skill at all.
    ///
    /// For a command, or a skill that only users can invoke, the finding is lowered to advice.
    /// Users usually run those by typing the name, so the description matters less.
    MissingDescription = "missing-description", Warning, Description;
}

fn check(file: &CheckedFile, findings: &mut Vec<Finding>) {
    let frontmatter = file.frontmatter;
    let is_described =
        frontmatter.get("description").is_some() || frontmatter.text("when_to_use").is_some();
    if is_described || file.damage.is_some() || file.is_skill() && !file.target.has_folder {
        return;
    }
    let note = match file.target.scope.kind {
        ScopeKind::Plugin => "the model is not told about a plugin's skill that has no description",
        _ => "Claude Code shows the body's first line instead, in the `/` menu and to the model",
    };
    let is_outside = file.text[frontmatter.body_start..]
        .lines()
        .take(10)
        .any(|line| line.starts_with("description:"));
    let (message, help) = match is_outside {
        true => (
            "this file's `description:` is not in its frontmatter",
            "start the file with the settings, between two lines of `---`",
        ),
        false => (
            "this file has no `description`",
            "add `description:`, saying what the skill does and when to use it",
        ),
    };
    let finding = file.finding(Rule::MissingDescription, message).note(note);
    // Commands and manual-only skills are usually typed by the user, so the body's first line,
    // which Claude Code shows in place of a description, is often enough.
    let finding = finding.advice_if(!file.is_skill() || !frontmatter.model_can_invoke());
    findings.push(finding.help(help));
}
