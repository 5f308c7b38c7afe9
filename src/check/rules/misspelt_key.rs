use super::prelude::*;

define_rules! {
    checks: [Settings(check)];

    /// Error. Unsafe fix: corrects it, which switches it on.
    ///
    /// A key is nearly one that Claude Code knows, and so is ignored. `allowed_tools` and `disableModelInvocation` are common.
    /// Keys that resemble none, such as `version`, are left alone, as is `disallowedTools`, which works. It is advice
    /// where the value is the default anyway.
    MisspeltKey = "misspelt-key", Error, Frontmatter;
}

fn check(page: &CheckedFile, findings: &mut Vec<Finding>) {
    findings.extend(page.frontmatter.fields.iter().filter_map(|field| misspelt_key(page, field)));
}

fn misspelt_key(page: &CheckedFile, field: &Field) -> Option<Finding> {
    if claude::KEYS.contains(&field.key.as_str())
        || field.key == "disallowedTools"
        || field.key.len() > 40
    {
        return None;
    }
    let bare = |key: &str| key.to_lowercase().replace(['-', '_', ' '], "");
    let typed = bare(&field.key);
    let same = claude::KEYS.into_iter().find(|key| bare(key) == typed);
    let meant = same
        .or_else(|| claude::KEYS.into_iter().find(|key| name::is_slip_for(&typed, &bare(key))))?;
    // Beside the right key, it is there for some other tool.
    if page.frontmatter.field(meant).is_some() {
        return None;
    }
    let finding = page.at(
        Rule::MisspeltKey,
        field.key_span.clone(),
        format!("Claude Code ignores `{}` without a word", field.key),
    );
    let fix =
        Fix::edit(field.key_span.clone(), meant).changing(format!("it switches on `{meant}`"));
    let is_default = match meant {
        "user-invocable" => field.value.as_boolean() == Some(true),
        "disable-model-invocation" => field.value.as_boolean() == Some(false),
        _ => matches!(field.value, Value::Null),
    };
    // `agents`, `path` and their like are words of their own, which other tools read.
    let is_other_word = same.is_none()
        && meant.len() < 10
        && typed.trim_end_matches('s') == meant.trim_end_matches('s');
    Some(
        finding
            .advice_if(is_default || is_other_word)
            .help(format!("the key is `{meant}`"))
            .fix(fix)
            .certain_if(
                (same.is_some() || meant.len() >= 10)
                    && !["license", "metadata", "compatibility"].contains(&meant),
            ),
    )
}
