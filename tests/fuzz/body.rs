#![no_main]

use skill_scaffold::syntax::{body, links};

libfuzzer_sys::fuzz_target!(|source: &str| {
    for placeholder in body::placeholders(source, 0, &["name".into(), "名".into()]) {
        assert!(source[placeholder.span].starts_with('$'));
    }
    for injection in body::injections(source, 0) {
        assert!(source[injection.span].contains(&source[injection.command]));
    }
    for link in links::links(source) {
        _ = (&source[link.span], link.anchor.map(|anchor| &source[anchor]));
    }
});
