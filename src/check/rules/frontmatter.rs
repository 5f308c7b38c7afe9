//! Settings that the client does not read as they were meant.

use std::collections::HashMap;

use crate::agents::claude;
use crate::base::diagnostic::quoted_list;
use crate::base::text;
use crate::check::page::{Inspection, MOST};
use crate::check::{Finding, Fix, Rule};
use crate::skill::editor::{
    Editor, {self},
};
use crate::syntax::frontmatter::Reading;
use crate::syntax::yaml::{Field, Value};
use crate::syntax::{quote, repair};

pub fn check(page: &Inspection, findings: &mut Vec<Finding>) {
    let Inspection { text, frontmatter, .. } = page;
    if let Some(damage) = repair::damage(text, frontmatter) {
        let fix = repair::repair(text).map(|mended| {
            let keys = repair::switched_on(frontmatter, &mended, &[]);
            Fix::rewrite(text, &mended).changing(format!(
                "it switches on {}",
                if keys.is_empty() { "nothing".into() } else { quoted_list(keys) }
            ))
        });
        let finding = match (frontmatter.cut(text), damage.past_limit) {
            (_, true) => page
                .at(Rule::BrokenFrontmatter, damage.span, "this frontmatter is past a limit, and was not read")
                .certain_if(false),
            (Some(_), _) => {
                page.at(Rule::CutValue, damage.span, "the frontmatter ends here, and the rest becomes body")
            }
            (None, _) => page.at(
                Rule::BrokenFrontmatter,
                damage.span,
                "Claude Code cannot read this frontmatter, so every setting is off",
            ),
        };
        return findings.push(finding.note(damage.cause).fix(fix));
    }
    if let Reading::SecondTry(_) = &frontmatter.reading {
        let span = frontmatter.to_strict.iter().map(|(span, _)| span).find(|span| !is_yaml(page, span.start));
        let finding = page.at(
            Rule::LooseYaml,
            span.unwrap_or_default(),
            "this is not valid YAML; Claude Code reads it only on a second try",
        );
        let finding =
            finding.note("other agents reject it, and one more slip drops every setting").help("quote the value");
        findings.push(finding.fix(editor::strict(text).map(|strict| Fix::rewrite(text, &strict))));
    }
    repeated_keys(page, findings);
    for field in &frontmatter.fields {
        findings.extend(cut_value(page, field));
        findings.extend(misspelt_key(page, field));
    }
    findings.extend(claude::KEYS.iter().filter_map(|key| invalid_value(page, frontmatter.field(key)?)));
    if !frontmatter.user_can_invoke() && !frontmatter.model_can_invoke() {
        let finding =
            page.at_value(Rule::Uninvocable, "user-invocable", "neither a user nor the model can invoke this");
        findings.push(finding.help("remove `user-invocable`, or `disable-model-invocation`"));
    }
    if frontmatter.get("agent").is_some() && frontmatter.text("context").as_deref() != Some("fork") {
        let finding = page.at_value(Rule::AgentWithoutFork, "agent", "`agent` does nothing without `context: fork`");
        findings.push(finding.help("add `context: fork`, or remove `agent`"));
    }
}

/// Whether the line at `offset` is valid by itself.
fn is_yaml(page: &Inspection, offset: usize) -> bool {
    crate::syntax::yaml::parse(page.line(offset)).is_ok() && !page.line(offset).starts_with('\t')
}

fn repeated_keys(page: &Inspection, findings: &mut Vec<Finding>) {
    let last: HashMap<&str, &Field> = page.frontmatter.fields.iter().map(|field| (&*field.key, field)).collect();
    for field in page.frontmatter.fields.iter().filter(|field| last[&*field.key].key_span != field.key_span).take(MOST)
    {
        let mut editor = Editor::new(page.text);
        editor.comment_out_repeats();
        let finding = page.at(
            Rule::RepeatedKey,
            field.key_span.clone(),
            format!("`{}` comes again, and only the last counts", field.key),
        );
        findings.push(finding.help("keep one").fix(editor.finish().map(|fixed| Fix::rewrite(page.text, &fixed))));
    }
}

fn cut_value(page: &Inspection, field: &Field) -> Option<Finding> {
    let (text, span) = (page.text, field.value_span.clone());
    let line_end = text::line_at(text, span.end).end.max(span.end);
    let rest = text[span.end..line_end].trim_end();
    let comment = rest.trim_start().strip_prefix('#')?;
    let is_plain = !text[span.clone()].starts_with(['"', '\'', '[', '{', '|', '>'])
        && !matches!(field.value, Value::List(_) | Value::Map(_));
    if !["description", "when_to_use", "argument-hint"].contains(&field.key.as_str()) || !is_plain {
        return None;
    }
    let whole = text::run_end(text, span.start, |c| c == ' ')..span.end + rest.len();
    let fix = Fix::edit(
        whole.clone(),
        quote::yaml_quoted(&text[whole.clone()].lines().map(str::trim).collect::<Vec<_>>().join(" ")),
    )
    .changing(format!("all of `{}` is read", field.key));
    let finding = page.at(
        Rule::CutValue,
        whole.end - comment.len() - 1..whole.end,
        format!("` #` starts a comment, so `{}` ends here", field.key),
    );
    // `# like this` may be a comment on purpose; `#12` is not.
    Some(finding.help("quote the value").fix(fix).certain_if(!comment.is_empty() && !comment.starts_with([' ', '#'])))
}

fn misspelt_key(page: &Inspection, field: &Field) -> Option<Finding> {
    if claude::KEYS.contains(&field.key.as_str()) || field.key.len() > 40 {
        return None;
    }
    let bare = |key: &str| key.to_lowercase().replace(['-', '_', ' '], "");
    let typed = bare(&field.key);
    let same = claude::KEYS.into_iter().find(|key| bare(key) == typed);
    let meant =
        same.or_else(|| claude::KEYS.into_iter().find(|key| crate::skill::name::is_slip_for(&typed, &bare(key))))?;
    // Beside the right key, it is there for some other tool.
    if page.frontmatter.field(meant).is_some() {
        return None;
    }
    let finding = page.at(
        Rule::MisspeltKey,
        field.key_span.clone(),
        format!("Claude Code ignores `{}` without a word", field.key),
    );
    let fix = Fix::edit(field.key_span.clone(), meant).changing(format!("it switches on `{meant}`"));
    Some(finding.help(format!("the key is `{meant}`")).fix(fix).certain_if(
        (same.is_some() || meant.len() >= 10) && !["license", "metadata", "compatibility"].contains(&meant),
    ))
}

fn invalid_value(page: &Inspection, field: &Field) -> Option<Finding> {
    let (key, value) = (field.key.as_str(), &field.value);
    let typed = value.scalar().unwrap_or_default();
    let choices: &[&str] = match key {
        "disable-model-invocation" | "user-invocable" | "background" if value.as_switch().is_none() => {
            &["true", "false"]
        }
        "effort" if typed.parse::<u32>().is_err() && !claude::EFFORTS.contains(&&*typed.to_lowercase()) => {
            &claude::EFFORTS
        }
        "context" if !["fork", "inline"].contains(&&*typed) => &["fork"],
        "shell" if !["bash", "powershell"].contains(&&*typed.to_lowercase()) => &["bash", "powershell"],
        _ => &[],
    };
    let expected = match (key, value) {
        (_, Value::Null) if key != "user-invocable" => return None,
        _ if !choices.is_empty() => quoted_list(choices).replace(" and ", " or "),
        ("name" | "description" | "when_to_use" | "model" | "agent", Value::List(_) | Value::Map(_)) => "text".into(),
        ("allowed-tools" | "disallowed-tools" | "arguments" | "paths", Value::Map(_) | Value::Bool(_)) => {
            "a list or text".into()
        }
        ("hooks", Value::List(_) | Value::Text(_) | Value::Bool(_)) => "a map of events".into(),
        _ => return None,
    };
    let effect =
        if key == "user-invocable" { "so Claude Code takes it for `false`" } else { "so Claude Code ignores it" };
    let finding =
        page.at(Rule::InvalidValue, field.value_span.clone(), format!("`{key}` must be {expected}, {effect}"));
    let first_word = typed.split([' ', '#']).next().unwrap_or_default().to_lowercase();
    let meant =
        choices.iter().find(|choice| **choice == first_word || crate::skill::name::is_slip_for(&first_word, choice));
    let comment = typed.find(" #").map_or("", |at| &typed[at..]);
    // Under a second try, a comment after the value becomes a part of it.
    let comment = if page.frontmatter.reading == Reading::Strict { comment } else { "" };
    Some(match (meant, expected.as_str()) {
        (Some(meant), _) => {
            let fix = Fix::edit(field.value_span.clone(), format!("{meant}{comment}"))
                .changing(format!("`{key}` becomes `{meant}`"));
            finding.help(format!("write `{meant}`")).fix(fix)
        }
        (None, "text") => finding.help("quote it"),
        _ => finding,
    })
}
