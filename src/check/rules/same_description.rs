use foldhash::HashMap;

use super::prelude::*;
use crate::view::Kind;

define_rules! {
    checks: [Targets(check)];

    /// Warning.
    ///
    /// Two skills in the same scope have the same description but different bodies. The model
    /// chooses skills by their descriptions, so it can tell these two apart only by name.
    SameDescription = "same-description", Warning, Description;
}

fn check(targets: &CheckTargets, _: &CheckOptions, findings: &mut Vec<Finding>) {
    let mut first_with = HashMap::default();
    for entry in
        targets.view.entries.iter().filter(|entry| entry.kind == Kind::Skill && entry.loads())
    {
        let Some(prompt_file) =
            entry.prompt_file.as_ref().ok().filter(|file| file.frontmatter.model_can_invoke())
        else {
            continue;
        };
        let frontmatter = &prompt_file.frontmatter;
        let Some(description) = frontmatter
            .text("description")
            .filter(|text| !text.is_empty() && !text.contains("TODO"))
        else {
            continue;
        };
        let key = (
            entry.scope.folder.as_os_str(),
            &entry.scope.namespace,
            description,
            frontmatter.text("when_to_use"),
            frontmatter.text("paths"),
        );
        let (first, body) = *first_with.entry(key).or_insert((entry, prompt_file.body()));
        if body.trim() != prompt_file.body().trim()
            && first.name != entry.name
            && targets.is_checked(entry)
            && let Some(field) = frontmatter.field("description")
        {
            let finding = Finding::new(
                Rule::SameDescription,
                format!(
                    "the skill `{}` has the same description as this skill",
                    first.slash_name()
                ),
            );
            findings.push(
                finding
                    .at(&entry.path, prompt_file.text(), field.value_span.clone())
                    .help("give each skill its own description, which says when to use it"),
            );
        }
    }
}
