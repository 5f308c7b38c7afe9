//! A module uses only those above it in `src/lib.rs`, so modules never form a cycle.

use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

/// Comments, strings and characters are matched whole, so that a path inside one is not taken for code.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let skipped =
        r###"//[^\n]*|/\*.*?\*/|r##".*?"##|r#".*?"#|r"[^"]*"|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])'"###;
    Regex::new(&format!(r"(?s){skipped}|(?<code>\w+|::|[{{}},;])")).unwrap()
});

/// The first name of each path that starts at `crate`, with its line.
fn used_modules(source: &str) -> Vec<(usize, &str)> {
    let tokens: Vec<_> = TOKEN.captures_iter(source).filter_map(|it| it.name("code")).collect();
    let line_starts: Vec<_> = source.match_indices('\n').map(|(at, _)| at + 1).collect();
    let mut used = Vec::new();
    for start in 2..tokens.len() {
        if [tokens[start - 2].as_str(), tokens[start - 1].as_str()] != ["crate", "::"] {
            continue;
        }
        let mut depth = 0;
        for pair in tokens[start - 1..].windows(2) {
            match (pair[0].as_str(), pair[1].as_str(), depth) {
                (_, "{", _) => depth += 1,
                (_, "}", _) => depth -= 1,
                (_, name, 0) | ("{" | ",", name, 1) => {
                    used.push((line_starts.partition_point(|at| *at <= pair[1].start()) + 1, name));
                }
                _ => {}
            }
            if depth == 0 {
                break;
            }
        }
    }
    used
}

#[test]
fn a_module_uses_only_those_above_it() {
    let src = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let lib = fs::read_to_string(src.join("lib.rs")).unwrap();
    let declaration = Regex::new(r"(?m)^(?:pub\S* )?mod (\w+);").unwrap();
    let order: Vec<_> = declaration.captures_iter(&lib).map(|it| it.extract::<1>().1[0]).collect();
    let mut faults = Vec::new();
    for path in skill_scaffold::files::Tree::DISK.descendants(&src).unwrap() {
        if path.extension().is_none_or(|it| it != "rs") {
            continue;
        }
        let file = path.strip_prefix(&src).unwrap();
        let module = file.iter().next().unwrap().to_str().unwrap().trim_end_matches(".rs");
        let Some(position) = order.iter().position(|it| *it == module) else {
            assert!(
                ["lib", "main", "bin"].contains(&module),
                "src/lib.rs does not list `{module}`"
            );
            continue;
        };
        for (line, used) in used_modules(&fs::read_to_string(&path).unwrap()) {
            if order[position + 1..].contains(&used) {
                faults.push(format!(
                    "src/{}:{line}: `{module}` uses `{used}`, which is below it",
                    file.display()
                ));
            }
        }
    }
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}

#[test]
fn uses_are_found_in_groups_and_not_in_comments_or_strings() {
    let source = r##"use crate::a::{inner, other};
use crate::{
    b::{inner, deep::{x, y}},
    c as renamed, d,
};
// crate::comment
fn f() { g('"', "\" crate::string", r#"" crate::raw"#, crate::e::h()) }"##;
    assert_eq!(used_modules(source), [(1, "a"), (3, "b"), (4, "c"), (4, "d"), (7, "e")]);
}
