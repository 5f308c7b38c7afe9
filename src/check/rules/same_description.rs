use foldhash::HashMap;

use super::prelude::*;
use crate::view::Kind;

define_rules! {
    checks: [Targets(check)];

    /// Warning.
    ///
    /// Two skills of one scope do different things under one description, so the model has only their names to choose by.
    SameDescription = "same-description", Warning, Description;
}

fn check(targets: &CheckTargets, _: &CheckOptions, findings: &mut Vec<Finding>) {
    let mut first_with = HashMap::default();
    for entry in targets.view.entries.iter().filter(|it| it.kind == Kind::Skill && it.loads()) {
        let Some(page) = entry.page.as_ref().ok().filter(|it| it.frontmatter.model_can_invoke())
        else {
            continue;
        };
        let frontmatter = &page.frontmatter;
        let Some(description) =
            frontmatter.text("description").filter(|it| !it.is_empty() && !it.contains("TODO"))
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
        let (first, body) = *first_with.entry(key).or_insert((entry, page.body()));
        if body.trim() != page.body().trim()
            && first.name != entry.name
            && targets.is_checked(entry)
            && let Some(field) = frontmatter.field("description")
        {
            let finding = Finding::new(
                Rule::SameDescription,
                format!("`{}` has the same description", first.slash_name()),
            );
            findings.push(
                finding
                    .at(&entry.path, page.text(), field.value_span.clone())
                    .help("say when to use which"),
            );
        }
    }
}
