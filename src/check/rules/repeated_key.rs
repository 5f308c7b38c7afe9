use foldhash::HashMap;

use super::prelude::*;
use crate::skill::editor::Editor;

define_rules! {
    checks: [Settings(check)];

    /// Warning. Safe fix: comments out every occurrence of the key but the last.
    ///
    /// A key appears more than once in the frontmatter. Claude Code uses only the last value, and
    /// agents with a strict YAML parser reject the file.
    RepeatedKey = "repeated-key", Warning, Frontmatter;
}

fn check(file: &CheckedFile, findings: &mut Vec<Finding>) {
    let last: HashMap<&str, &Field> =
        file.frontmatter.fields.iter().map(|field| (&*field.key, field)).collect();
    for field in file
        .frontmatter
        .fields
        .iter()
        .filter(|field| last[&*field.key].key_span != field.key_span)
        .take(MAX_FINDINGS)
    {
        let mut editor = Editor::new(file.text);
        editor.comment_out_repeats();
        let finding = file.at(
            Rule::RepeatedKey,
            field.key_span.clone(),
            format!("the key `{}` is repeated, and only its last value counts", field.key),
        );
        findings.push(
            finding
                .help("keep only one of the repeated keys")
                .fix(editor.finish().map(|fixed| Fix::rewrite(file.text, &fixed))),
        );
    }
}
