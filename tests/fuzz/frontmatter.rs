#![no_main]

use skill_scaffold::base::diagnostic::Excerpt;
use skill_scaffold::skill::editor;
use skill_scaffold::syntax::frontmatter::Frontmatter;
use skill_scaffold::syntax::repair;

libfuzzer_sys::fuzz_target!(|input: &str| {
    for source in [input.to_owned(), format!("---\n{input}\n---\nBody")] {
        let frontmatter = Frontmatter::parse(&source);
        frontmatter.description(&source);
        for field in &frontmatter.fields {
            _ = (
                &source[field.key_span.clone()],
                &source[field.value_span.clone()],
                &source[field.lines(&source)],
            );
        }
        if let Some(damage) = repair::damage(&source, &frontmatter) {
            Excerpt::new(&source, damage.span);
            repair::repair(&source);
        }
        if let Some(page) = editor::strict(&source) {
            let mut editor = strict::Editor::new(&page);
            editor.comment_out("name");
            editor.set("name", "a: b");
            editor.set("description", "c");
            editor.finish();
        }
    }
});
