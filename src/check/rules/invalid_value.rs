use super::prelude::*;

define_rules! {
    checks: [Settings(check)];

    /// Error. Unsafe fix, where it is plain what was meant.
    ///
    /// A value has the wrong type, or is none of those that its key takes. Claude Code ignores it, except that any such
    /// `user-invocable` counts as false. It is advice where that comes to what was meant, or where the key serves another tool.
    InvalidValue = "invalid-value", Error, Frontmatter;
}

fn check(page: &CheckedFile, findings: &mut Vec<Finding>) {
    findings.extend(
        claude::KEYS.iter().filter_map(|key| invalid_value(page, page.frontmatter.field(key)?)),
    );
}

fn invalid_value(page: &CheckedFile, field: &Field) -> Option<Finding> {
    let (key, value) = (field.key.as_str(), &field.value);
    let typed = value.scalar().unwrap_or_default();
    let choices: &[&str] = match key {
        "disable-model-invocation" | "user-invocable" | "background"
            if value.as_boolean().is_none() =>
        {
            &["true", "false"]
        }
        "effort"
            if typed.parse::<u32>().is_err()
                && !claude::EFFORTS.contains(&&*typed.to_lowercase()) =>
        {
            &claude::EFFORTS
        }
        "context" if !["fork", "inline"].contains(&&*typed) => &["fork"],
        "shell" if !["bash", "powershell"].contains(&&*typed.to_lowercase()) => {
            &["bash", "powershell"]
        }
        _ => &[],
    };
    let expected = match (key, value) {
        (_, Value::Null) if key != "user-invocable" => return None,
        _ if !choices.is_empty() => quoted_list(choices).replace(" and ", " or "),
        (
            "name" | "description" | "when_to_use" | "model" | "agent",
            Value::List(_) | Value::Map(_),
        ) => "text".into(),
        (
            "allowed-tools" | "disallowed-tools" | "arguments" | "paths",
            Value::Map(_) | Value::Bool(_),
        ) => "a list or text".into(),
        ("hooks", Value::List(_) | Value::Text(_) | Value::Bool(_)) => "a map of events".into(),
        _ => return None,
    };
    let effect = if key == "user-invocable" {
        "so Claude Code takes it for `false`"
    } else {
        "so Claude Code ignores it"
    };
    let finding = page.at(
        Rule::InvalidValue,
        field.value_span.clone(),
        format!("`{key}` must be {expected}, {effect}"),
    );
    let first_word = typed.split([' ', '#']).next().unwrap_or_default().to_lowercase();
    let meant = choices
        .iter()
        .find(|choice| **choice == first_word || name::is_slip_for(&first_word, choice));
    let is_harmless = match (key, meant.copied()) {
        ("disable-model-invocation" | "user-invocable" | "background", Some("false")) => true,
        ("shell", meant) => meant != Some("powershell") && first_word != "pwsh",
        ("context", None) => !typed.to_lowercase().contains("fork"),
        ("name" | "arguments", _) => true,
        ("agent", _) => page.frontmatter.get("context").is_none(),
        _ => false,
    };
    // These only tune a skill that runs all the same.
    let is_tuning = meant.is_none() && ["effort", "model", "allowed-tools"].contains(&key);
    let finding = finding.certain_if(!is_tuning).advice_if(is_harmless);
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
