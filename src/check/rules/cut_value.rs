use super::prelude::*;
use crate::syntax::quote;

define_rules! {
    checks: [Settings(check)];

    /// Error. Unsafe fix: quotes the whole value.
    ///
    /// A frontmatter value is cut short by ` #` or `---`, so Claude Code reads only the start of
    /// the value. A `#` after a space starts a YAML comment: `description: Fix issue #12` is read
    /// as `Fix issue`. Three dashes end the whole frontmatter, even inside quotes. To put three
    /// dashes in a value, use double quotes and escape the last dash: `"--\x2D"`.
    ///
    /// A `#` with a space after it may be an intended comment, so that case is reported as a
    /// warning, not an error. If the model cannot invoke the skill, only the `/` menu shows the
    /// description. The finding is then only advice if a whole sentence is left.
    CutValue = "cut-value", Error, Frontmatter;
}

fn check(file: &CheckedFile, findings: &mut Vec<Finding>) {
    findings.extend(file.frontmatter.fields.iter().filter_map(|field| cut_value(file, field)));
}

fn cut_value(file: &CheckedFile, field: &Field) -> Option<Finding> {
    let (text, span) = (file.text, field.value_span.clone());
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
        quote::yaml_quoted(
            &text[whole.clone()].lines().map(str::trim).collect::<Vec<_>>().join(" "),
        ),
    )
    .changing(format!("Claude Code reads the whole value of `{}`", field.key));
    let finding = file.at(
        Rule::CutValue,
        whole.end - comment.len() - 1..whole.end,
        format!("` #` starts a comment, so `{}` ends here", field.key),
    );
    let is_enough = !file.frontmatter.model_can_invoke()
        && [". ", "。"].iter().any(|stop| text[span.clone()].contains(stop));
    // `# like this` may be an intended comment, so report it as a warning. `#12` was surely meant
    // as part of the value, so report it as an error.
    Some(
        finding
            .help("quote the value")
            .fix(fix)
            .certain_if(!comment.is_empty() && !comment.starts_with([' ', '#']))
            .advice_if(is_enough),
    )
}
