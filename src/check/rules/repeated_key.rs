use foldhash::HashMap;

use super::prelude::*;
use crate::skill::editor::Editor;

define_rules! {
    checks: [Settings(check)];

    /// Warning. Safe fix: turns the earlier ones into comments.
    ///
    /// A key is given twice. Claude Code takes the last, and strict readers reject the page.
    RepeatedKey = "repeated-key", Warning, Frontmatter;
}

fn check(page: &CheckedFile, findings: &mut Vec<Finding>) {
    let last: HashMap<&str, &Field> =
        page.frontmatter.fields.iter().map(|field| (&*field.key, field)).collect();
    for field in page
        .frontmatter
        .fields
        .iter()
        .filter(|field| last[&*field.key].key_span != field.key_span)
        .take(MAX_FINDINGS)
    {
        let mut editor = Editor::new(page.text);
        editor.comment_out_repeats();
        let finding = page.at(
            Rule::RepeatedKey,
            field.key_span.clone(),
            format!("`{}` comes again, and only the last counts", field.key),
        );
        findings.push(
            finding
                .help("keep one")
                .fix(editor.finish().map(|fixed| Fix::rewrite(page.text, &fixed))),
        );
    }
}
