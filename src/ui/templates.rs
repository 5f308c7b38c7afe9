//! The output of `skill templates`.

use serde_json::json;

use super::Shell;
use crate::template::{ListedTemplate, Question, QuestionKind, Template, TemplateSource};

pub fn print_table(shell: &Shell, templates: &[(ListedTemplate, Template)]) {
    let heading = ["NAME", "LEVEL", "FROM", "DESCRIPTION"].map(String::from).to_vec();
    let rows = templates.iter().flat_map(|(found, template)| rows(shell, found, template));
    shell.print_table(&[heading].into_iter().chain(rows).collect::<Vec<_>>());
}

pub fn print_json(shell: &Shell, templates: &[(ListedTemplate, Template)]) {
    let describe = |(found, template): &(ListedTemplate, Template)| {
        json!({
            "name": found.name,
            "level": template.level() as u8,
            "from": found.origin,
            "path": (found.origin != TemplateSource::Starter).then(|| shell.show(&found.folder)),
            "hidden": found.is_hidden,
            "description": template.manifest.description,
            "questions": template.manifest.questions,
        })
    };
    shell.print_json(&json!({ "templates": templates.iter().map(describe).collect::<Vec<_>>() }));
}

fn rows(shell: &Shell, found: &ListedTemplate, template: &Template) -> Vec<Vec<String>> {
    let from = match found.origin {
        TemplateSource::Project => "project",
        TemplateSource::Personal => "personal",
        TemplateSource::Starter => "starter",
    };
    let description = if found.is_hidden {
        "(overridden by the template above)"
    } else {
        &template.manifest.description
    };
    let mut rows = vec![vec![
        found.name.clone(),
        template.level().to_string(),
        from.into(),
        description.into(),
    ]];
    if shell.is_verbose() && !found.is_hidden {
        let row = |question| vec![String::new(), String::new(), String::new(), usage(question)];
        rows.extend(template.manifest.questions.iter().map(row));
    }
    rows
}

fn usage(question: &Question) -> String {
    let value = match question.kind {
        QuestionKind::Text => "TEXT".into(),
        QuestionKind::Choice => question.choices.join("|"),
        QuestionKind::YesNo => "yes|no".into(),
    };
    format!("  --set {}={value}", question.key)
}
