use super::prelude::*;

define_rules! {
    checks: [Text(check)];

    /// Warning.
    ///
    /// There is no description, so the first line of the body stands in. In a plugin the model is not told of the skill at all.
    /// For a command, or a skill that only users invoke, this is advice.
    MissingDescription = "missing-description", Warning, Description;
}

fn check(page: &CheckedFile, findings: &mut Vec<Finding>) {
    let frontmatter = page.frontmatter;
    let is_described =
        frontmatter.get("description").is_some() || frontmatter.text("when_to_use").is_some();
    if is_described || page.damage.is_some() || page.is_skill() && !page.target.has_folder {
        return;
    }
    let note = match page.target.scope.kind {
        ScopeKind::Plugin => "a plugin does not offer it to the model at all",
        _ => "the menu and the model get the body's first line",
    };
    let finding = page.finding(Rule::MissingDescription, "there is no description").note(note);
    // A command is mostly typed, and its first line often serves.
    let finding = finding.advice_if(!page.is_skill() || !frontmatter.model_can_invoke());
    findings.push(finding.help("add `description:`, with what it does and when to use it"));
}
