//! Tool lists, as in `allowed-tools`.

use super::yaml::Value;

/// The rules of a YAML list, or of a string that is split at commas and spaces outside parentheses.
pub fn rules(value: &Value) -> Vec<String> {
    match value {
        Value::List(items) => items.iter().flat_map(rules).collect(),
        Value::Text(text) => {
            let mut inside = false;
            let is_separator = |c: char| {
                inside = c == '(' || inside && c != ')';
                !inside && (c == ',' || c.is_whitespace())
            };
            text.split(is_separator).filter(|rule| !rule.is_empty()).map(str::to_owned).collect()
        }
        _ => vec![],
    }
}

/// What stands between the parentheses of a rule for `tool`: `git *` for `Bash(git *)`.
pub fn specifier<'a>(rule: &'a str, tool: &str) -> Option<&'a str> {
    rule.strip_prefix(tool)?.strip_prefix('(')?.strip_suffix(')')
}
