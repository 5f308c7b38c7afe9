use super::prelude::*;

define_rules! {
    checks: [Settings(check)];

    /// Error. Unsafe fix: corrects the value, if it is clear what you meant.
    ///
    /// A frontmatter value has the wrong type, or is not one of the values that its key accepts.
    /// Claude Code ignores the value, so the setting has no effect. The exception is
    /// `user-invocable`, where an invalid value counts as `false`.
    ///
    /// A skill still runs without `effort`, `model` or `allowed-tools`. For those three keys the
    /// finding is therefore only a warning, unless the value is an obvious typo.
    ///
    /// The finding is only advice if ignoring the value gives the result that you meant, as with a
    /// misspelt `false` for `disable-model-invocation`. It is also only advice if the key is
    /// probably meant for another tool.
    InvalidValue = "invalid-value", Error, Frontmatter;
}

fn check(file: &CheckedFile, findings: &mut Vec<Finding>) {
    findings.extend(
        claude::KEYS.iter().filter_map(|key| invalid_value(file, file.frontmatter.field(key)?)),
    );
}

fn invalid_value(file: &CheckedFile, field: &Field) -> Option<Finding> {
    let (key, value) = (field.key.as_str(), &field.value);
    let typed = value.scalar().unwrap_or_default();
    let choices = unmet_choices(key, value);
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
        "so Claude Code treats this value as `false`"
    } else {
        "so Claude Code ignores this value"
    };
    let finding = file.at(
        Rule::InvalidValue,
        field.value_span.clone(),
        format!("`{key}` must be {expected}, {effect}"),
    );
    let first_word = typed.split([' ', '#']).next().unwrap_or_default().to_lowercase();
    let meant = choices
        .iter()
        .find(|choice| **choice == first_word || name::is_typo_for(&first_word, choice));
    let is_harmless = match (key, meant.copied()) {
        ("disable-model-invocation" | "user-invocable" | "background", Some("false")) => true,
        ("shell", meant) => meant != Some("powershell") && first_word != "pwsh",
        ("context", None) => !typed.to_lowercase().contains("fork"),
        ("name" | "arguments", _) => true,
        ("agent", _) => file.frontmatter.get("context").is_none(),
        _ => false,
    };
    // The skill still runs when Claude Code ignores one of these keys, so report a wrong value as a
    // warning, not an error.
    let is_tuning = meant.is_none() && ["effort", "model", "allowed-tools"].contains(&key);
    let finding = finding.certain_if(!is_tuning).advice_if(is_harmless);
    let comment = typed.find(" #").map_or("", |at| &typed[at..]);
    // Keep a trailing `# comment` only if the frontmatter is valid YAML. In invalid YAML, Claude
    // Code quotes the values and retries, which would make the comment part of the value.
    let comment = if file.frontmatter.reading == Reading::Strict { comment } else { "" };
    Some(match (meant, expected.as_str()) {
        (Some(meant), _) => {
            let fix = Fix::edit(field.value_span.clone(), format!("{meant}{comment}"))
                .changing(format!("`{key}` becomes `{meant}`"));
            finding.help(format!("write `{meant}`")).fix(fix)
        }
        (None, "text") => finding.help("quote the value"),
        _ => finding,
    })
}

/// If `key` accepts only certain values and `value` is not among them, returns the accepted values.
/// Otherwise returns an empty list.
fn unmet_choices(key: &str, value: &Value) -> &'static [&'static str] {
    let typed = value.scalar().unwrap_or_default();
    match key {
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
    }
}
