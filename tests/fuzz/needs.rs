#![no_main]

use skill_scaffold::skill::content::ContentKind;
use skill_scaffold::syntax::outline::Outline;
use skill_scaffold::view::needs::{FileRole, Needs};

libfuzzer_sys::fuzz_target!(|source: &str| {
    for role in [FileRole::Prompt, FileRole::Reference, FileRole::Script, FileRole::Instructions] {
        for need in Needs::find(source, role).paths {
            _ = (&source[need.span.clone()], need.typed(source));
        }
    }
    _ = ContentKind::of_sections(source, &Outline::parse(source, 0));
});
