#![no_main]

use skill_scaffold::skill::section;
use skill_scaffold::syntax::outline::Outline;
use skill_scaffold::syntax::{body, links};

libfuzzer_sys::fuzz_target!(|source: &str| {
    for placeholder in body::placeholders(source, 0, &["name".into(), "名".into()]) {
        assert!(source[placeholder.span].starts_with('$'));
    }
    for injection in body::injections(source, 0) {
        assert!(source[injection.span].contains(&source[injection.command]));
    }
    let code = skill_scaffold::syntax::code::Code::find(source, 0);
    for (offset, _) in source.char_indices().take(64) {
        _ = code.around(source, offset).map(|span| &source[span]);
    }
    for link in links::links(source) {
        _ = (&source[link.span], link.anchor.map(|anchor| &source[anchor]));
    }
    let outline = Outline::parse(source, 0);
    for (index, heading) in outline.headings.iter().enumerate() {
        assert!(source[outline.section(source, index)].contains(&source[heading.span.clone()]));
    }
    for item in outline.lists.iter().flatten() {
        _ = (&source[item.span.clone()], item.indent(source));
    }
    for span in outline.blocks.iter().map(|block| &block.span).chain(&outline.code) {
        _ = &source[span.clone()];
    }
    _ = (outline.ends_open(source), section::missing(&outline));
});
