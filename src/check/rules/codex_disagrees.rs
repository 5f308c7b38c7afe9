use super::prelude::*;
use crate::agents::Agent;
use crate::view::switches::{POLICY, forbids};

define_rules! {
    checks: [Folder(check)];

    /// Warning.
    ///
    /// The skill's settings for Codex, in `agents/openai.yaml`, disagree with its SKILL.md. The
    /// skill then behaves differently in Codex and in Claude Code. There are two cases. In the
    /// first, only one of the two files lets the model trigger the skill. In the second,
    /// `default_prompt` in `agents/openai.yaml` calls the skill by the wrong name.
    CodexDisagrees = "codex-disagrees", Warning, Files, is_universal, is_about_needs;
}

fn check(checked_file: &CheckedFile, findings: &mut Vec<Finding>) {
    let Some(file) = checked_file.file_named(POLICY).filter(|_| checked_file.damage.is_none())
    else {
        return;
    };
    let Some(source) = file.content.as_ref().map(|content| &content.text) else { return };
    let at = |word: &str, message: String| {
        let start = source.find(word).unwrap_or_default();
        Finding::new(Rule::CodexDisagrees, message).at(
            &file.path,
            source,
            start..start + word.len(),
        )
    };
    const KEY: &str = "allow_implicit_invocation";
    match (checked_file.frontmatter.model_can_invoke(), forbids(source)) {
        // With `--agent codex`, the `agent-ignores` rule already reports this case.
        (false, false) if !checked_file.options.agents.contains(&Agent::CODEX) => findings.push(
            at(
                KEY,
                "SKILL.md makes the skill manual-only, but Codex's model may trigger the skill"
                    .into(),
            )
            .help(format!("set `policy.{KEY}: false`")),
        ),
        (true, true) if checked_file.target.scope.is_for_claude => findings.push(
            at(
                KEY,
                "the skill is manual-only in Codex, but Claude Code's model may trigger it".into(),
            )
            .help("add `disable-model-invocation: true` to SKILL.md")
            .advice_if(checked_file.target.is_loose),
        ),
        _ => {}
    }
    let own = checked_file
        .frontmatter
        .text("name")
        .unwrap_or_else(|| checked_file.target.name.to_owned());
    let prompt = source
        .lines()
        .find(|line| line.trim_start().starts_with("default_prompt:"))
        .unwrap_or_default();
    let called = prompt.split('$').skip(1).map(|rest| {
        &rest[..text::run_end(rest, 0, |c| c.is_ascii_alphanumeric() || "-_:".contains(c))]
    });
    let called =
        Vec::from_iter(called.filter(|name| name.starts_with(|c: char| c.is_ascii_lowercase())));
    if let [only] = called[..]
        && only.trim_end_matches(':').rsplit(':').next() != own.rsplit(':').next()
    {
        let finding = at(
            &format!("${only}"),
            format!("`default_prompt` calls `${only}`, but the skill's name is `{own}`"),
        );
        findings.push(finding.help(format!("write `${own}`")));
    }
}
