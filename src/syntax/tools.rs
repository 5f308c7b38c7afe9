//! Parses lists of permission rules, such as the value of `allowed-tools`.

use super::yaml::Value;

/// Returns the permission rules in `value`, which is a YAML list or a string. A string is split at
/// commas and spaces outside parentheses: `Read, Bash(git *)` has two rules.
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

/// Returns the text inside the parentheses of a permission rule for `tool`: `Bash(git *)` gives
/// `git *`.
pub fn specifier<'a>(rule: &'a str, tool: &str) -> Option<&'a str> {
    rule.strip_prefix(tool)?.strip_prefix('(')?.strip_suffix(')')
}
