use super::prelude::*;

define_rules! {
    checks: [Settings(check)];

    /// Error. Unsafe fix: corrects the key, so that its setting takes effect.
    ///
    /// A frontmatter key is misspelt, such as `allowed_tools` for `allowed-tools`, or
    /// `disableModelInvocation` for `disable-model-invocation`. Claude Code silently ignores the
    /// key, so the setting has no effect.
    ///
    /// Unrelated keys such as `version` are not reported. Nor is `disallowedTools`, because Claude
    /// Code accepts that spelling. If a short key looks like a typo, the finding is only a warning,
    /// because you may have meant a different word. The finding is only advice if the ignored value
    /// equals the setting's default, or if other tools use the key (such as `agents`, which
    /// resembles `agent`).
    MisspeltKey = "misspelt-key", Error, Frontmatter;
}

fn check(file: &CheckedFile, findings: &mut Vec<Finding>) {
    findings.extend(file.frontmatter.fields.iter().filter_map(|field| misspelt_key(file, field)));
}

fn misspelt_key(file: &CheckedFile, field: &Field) -> Option<Finding> {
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
        .or_else(|| claude::KEYS.into_iter().find(|key| name::is_typo_for(&typed, &bare(key))))?;
    // If the correct key is present too, the other spelling is probably there for another tool.
    if file.frontmatter.field(meant).is_some() {
        return None;
    }
    let finding = file.at(
        Rule::MisspeltKey,
        field.key_span.clone(),
        format!("Claude Code silently ignores the key `{}`", field.key),
    );
    let fix = Fix::edit(field.key_span.clone(), meant)
        .changing(format!("Claude Code starts to apply `{meant}`"));
    let is_default = match meant {
        "user-invocable" => field.value.as_boolean() == Some(true),
        "disable-model-invocation" => field.value.as_boolean() == Some(false),
        _ => matches!(field.value, Value::Null),
    };
    // Keys such as `agents` and `path` differ from a known key only by an `s`. Other tools use
    // those keys, so they may not be typos. Report them at the lowest severity, advice.
    let is_other_word = same.is_none()
        && meant.len() < 10
        && typed.trim_end_matches('s') == meant.trim_end_matches('s');
    Some(
        finding
            .advice_if(is_default || is_other_word)
            .help(format!("the correct key is `{meant}`"))
            .fix(fix)
            .certain_if(
                (same.is_some() || meant.len() >= 10)
                    && !["license", "metadata", "compatibility"].contains(&meant),
            ),
    )
}
