//! Each rule of `skill check`: what it finds, what its fix gives, and what it must leave alone.

use crate::check::findings;
use crate::support::{Sandbox, page};

const PAGE: &str = ".claude/skills/x/SKILL.md";

/// A page with a description, these further keys, and this body.
fn described(keys: &str, body: &str) -> String {
    page(format!("description: Use when testing\n{keys}").trim_end(), body)
}

/// The skill `x`, which has a script that is not executable.
fn skill(text: &str) -> Sandbox {
    Sandbox::with(&[(PAGE, text), (".claude/skills/x/scripts/a.sh", "#!/bin/sh\n")])
}

/// Just `expected` is found. With `fixed`, the fixes give that page and leave nothing to find.
#[track_caller]
fn assert_rule(text: &str, expected: &str, fixed: Option<String>) {
    let sandbox = skill(text);
    assert_eq!(findings(&sandbox, "check"), [expected], "{text}");
    sandbox.skill("check --fix --unsafe");
    assert_eq!(sandbox.read(PAGE), fixed.as_deref().unwrap_or(text));
    assert_eq!(findings(&sandbox, "check").is_empty(), fixed.is_some(), "{text}");
}

#[test]
fn frontmatter() {
    for (keys, expected, fixed) in [
        ("model: 'it's'", "error broken-frontmatter", Some("model: \"it's\"")),
        ("when_to_use: [a] [b]", "warning loose-yaml", Some("when_to_use: \"[a] [b]\"")),
        ("when_to_use: On #12", "error cut-value", Some("when_to_use: \"On #12\"")),
        ("when_to_use: On C # code", "warning cut-value", Some("when_to_use: \"On C # code\"")),
        ("when_to_use: On\n  issue #12", "error cut-value", Some("when_to_use: \"On issue #12\"")),
        ("License: MIT", "warning misspelt-key", Some("license: MIT")),
        ("when_to_use: a --- b", "error cut-value", Some("when_to_use: \"a --\\x2D b\"")),
        ("model: a\nmodel: b", "warning repeated-key", Some("# model: a\nmodel: b")),
        ("allowedTools: Read", "error misspelt-key", Some("allowed-tools: Read")),
        (
            "disable-model-invocaton: true",
            "error misspelt-key",
            Some("disable-model-invocation: true"),
        ),
        ("modle: haiku", "warning misspelt-key", Some("model: haiku")),
        (
            "disable-model-invocation: ture",
            "error invalid-value",
            Some("disable-model-invocation: true"),
        ),
        ("context: Fork", "error invalid-value", Some("context: fork")),
        ("effort: huge", "warning invalid-value", None),
        ("hooks: lint", "error invalid-value", None),
        ("user-invocable: false\ndisable-model-invocation: true", "error uninvocable", None),
        ("agent: Explore", "warning agent-without-fork", None),
        ("name: clear", "warning ineffective-name", None),
        (&format!("when_to_use: {}", "字".repeat(1730)), "warning long-description", None),
        ("allowed-tools: Bash(npm publish:*)", "warning side-effects", None),
        (
            "hooks:\n  Stop:\n    - hooks:\n      - type: command\n        command: ${CLAUDE_SKILL_DIR}/scripts/a.sh",
            "error inert-variable",
            None,
        ),
    ] {
        assert_rule(
            &described(keys, "Body"),
            expected,
            fixed.map(|fixed| described(fixed, "Body")),
        );
    }
    assert_rule(
        &format!("\n{}", described("", "Body")),
        "error broken-frontmatter",
        Some(described("", "Body")),
    );
    assert_rule("Body", "warning missing-description", None);
    assert_rule(&page("description: 'TODO: say it'", "Body"), "warning todo-description", None);
}

#[test]
fn body() {
    let call = "`sh \"${CLAUDE_SKILL_DIR}/scripts/a.sh\"`";
    for (body, expected, fixed) in [
        (
            "Move $1 to $ARGUMENTS[2].",
            "warning one-based-argument",
            Some("Move $0 to $ARGUMENTS[1]."),
        ),
        ("`awk '$1 > $2'`", "warning replaced-dollar", Some("`awk '\\$1 > \\$2'`")),
        (
            "$ARGUMENTS\n```sql\nid = $1\n```",
            "warning replaced-dollar",
            Some("$ARGUMENTS\n```sql\nid = \\$1\n```"),
        ),
        (
            "$ARGUMENTS costs $1 per seat.",
            "warning replaced-dollar",
            Some("$ARGUMENTS costs \\$1 per seat."),
        ),
        ("Fix $1, keep $5.", "warning one-based-argument", None),
        ("Never write this:\n```\n!`pwd`\n```", "warning example-injection", None),
        ("!`echo $(date)`", "warning ungranted-injection", None),
        ("!`echo a > b.txt`", "warning ungranted-injection", None),
        ("Run ${CLAUDE_SKILL_DIR}/scripts/b.py first.", "error missing-script", None),
        ("See `${CLAUDE_SKILL_DIR}/scripts/b.py`.", "warning missing-script", None),
        ("<!-- !`ls` -->", "warning example-injection", None),
        ("```markdown\n!`ls`\n```", "warning example-injection", None),
        ("!`ls && npm test`", "warning ungranted-injection", None),
        ("`sh \"$CLAUDE_SKILL_DIR/scripts/a.sh\"`", "error misspelt-variable", Some(call)),
        ("`sh \"$<CLAUDE_SKILL_DIR>/scripts/a.sh\"`", "error misspelt-variable", Some(call)),
        ("`sh \"${CLAUDE_SKIL_DIR}/scripts/a.sh\"`", "error misspelt-variable", Some(call)),
        ("`sh \"${SKILL_DIR}/scripts/a.sh\"`", "warning misspelt-variable", Some(call)),
        ("Do ${ARGUMENTS}.", "warning misspelt-variable", Some("Do $ARGUMENTS.")),
        ("`sh ${CLAUDE_PLUGIN_ROOT}/a.sh`", "warning inert-variable", None),
        ("TODO: write this.", "warning todo", None),
        ("[a](references/a.md)", "error dead-link", None),
        ("[a](notes.md)", "warning dead-link", None),
        ("`python3 ${CLAUDE_SKILL_DIR}/scripts/b.py`", "error missing-script", None),
        #[cfg(unix)]
        (
            "`${CLAUDE_SKILL_DIR}/scripts/a.sh now`",
            "error not-executable",
            Some("`${CLAUDE_SKILL_DIR}/scripts/a.sh now`"),
        ),
        ("```sh\nls /Users/kqz/notes\n```", "warning home-path", None),
        ("a\u{200b}b\u{e0041}", "warning invisible-character", Some("ab")),
    ] {
        assert_rule(&described("", body), expected, fixed.map(|fixed| described("", fixed)));
    }
    let unquoted_grant = "allowed-tools: Bash(sh ${CLAUDE_SKILL_DIR}/scripts/a.sh *)";
    assert_rule(&described(unquoted_grant, call), "warning grant-mismatch", None);
    assert_rule(
        &described("allowed-tools: Bash(sh *)", "!`sh scripts/a.sh`"),
        "error relative-script",
        Some(described("allowed-tools: Bash(sh *)", &format!("!{call}"))),
    );
}

#[test]
fn what_works_raises_nothing() {
    for (keys, body) in [
        (
            "",
            "用 sh ${CLAUDE_SKILL_DIR}/scripts/a.sh生成报告。Find every TODO: comment, and GET /Users/123/groups.",
        ),
        (
            "",
            "`cat > ${CLAUDE_SKILL_DIR}/scripts/gen.py` to `${CLAUDE_SKILL_DIR}/scripts/cache.json`",
        ),
        (
            "",
            "If `${CLAUDE_SKILL_DIR}/scripts/local.sh` exists, source it.\n`${CLAUDE_SKILL_DIR}/scripts/a.sh` is a library.",
        ),
        ("", "Never write `$CLAUDE_SKILL_DIR`.\nUse `${CLAUDE_PLUGIN_ROOT}/x.sh` in plugin hooks."),
        ("version: 1\nauthor: a\ntools: b\nmode: c\nname: X", "Body"),
        (
            "argument-hint: [a]\neffort: High\ndisable-model-invocation: yes\nmodel: haiku # cheap",
            "$0 and $1 cost $1.00",
        ),
        (&format!("when_to_use: {}", "字".repeat(1500)), "Body"),
        (
            "allowed-tools: Bash(npm test:*)",
            "!`git status` !`npm test 2>&1 | tail -3` and `a !` or `b`",
        ),
        (
            "disallowed-tools: Bash(git push *)",
            "Never `git push`. List each `TODO:` and TODO comment.",
        ),
        (
            "",
            "[a](https://x.test/a.md) [b](#b) [c](references/<name>.md) `[d](references/d.md)` [e](url)",
        ),
        (
            "",
            "Write ${CLAUDE_SKILL_DIR}/cache.json, in $CLAUDE_PROJECT_DIR. See `scripts/a.sh`, /home/user/x and 👩‍💻.",
        ),
        (
            "",
            "```sh\nSKILL_DIR=x\ncd $SKILL_DIR && sh scripts/a.sh\nexport KEY=ghp_xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx\n```",
        ),
    ] {
        for text in [
            described(keys, body),
            format!("\u{feff}{}", described(keys, body).replace('\n', "\r\n")),
        ] {
            assert_eq!(findings(&skill(&text), "check"), [""; 0], "{text}");
        }
    }
}

#[test]
fn advice_judges_only_the_languages_that_it_knows() {
    for (description, is_vague) in [
        ("Formats the tables of a report", true),
        ("Formats the tables. Use when asked to", false),
        ("整理报告里的表格", true),
        ("当用户要整理表格时使用", false),
        ("Formatiert die Tabellen eines Berichts", false),
        ("レポートの表を整形する", false),
    ] {
        let found = findings(
            &skill(&page(&format!("description: {description}"), &"x\n".repeat(501))),
            "check --advice",
        );
        assert_eq!(found[..2], ["advice long-body", "advice missing-section"]);
        assert_eq!(found.len() == 3, is_vague, "{description}");
    }
}

#[test]
fn places() {
    let good = described("", "Body");
    let utf16: Vec<u8> =
        format!("\u{feff}{good}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (path, content, expected, is_fixable) in [
        (".claude/skills/x.md", good.as_bytes(), "error flat-file", true),
        (
            ".claude/skills/x/skill.md",
            good.as_bytes(),
            "error page-name",
            cfg!(target_os = "linux"),
        ),
        (".claude/skills/x/SKILL.md.txt", good.as_bytes(), "error page-name", true),
        (".claude/skills/group/x/SKILL.md", good.as_bytes(), "error nested-skill", true),
        (PAGE, &utf16, "error encoding", true),
        (PAGE, b"\xcc\xe1\xbd\xbb", "error encoding", false),
        (PAGE, &[b'x'; 1_000_001], "error too-large", false),
        (".claude/skills/x/SKILL.md/a", b"", "error unreadable", false),
        (".claude/skills/synced/SKILL.md", good.as_bytes(), "error reserved-name", false),
        (".claude/commands/plan.md", good.as_bytes(), "warning hides-built-in", false),
    ] {
        let sandbox = Sandbox::with(&[(".claude/skills/README.md", "Ours.")]);
        sandbox.write(path, content);
        assert_eq!(findings(&sandbox, "check"), [expected], "{path}");
        if is_fixable {
            sandbox.skill("check --fix --unsafe").ok();
            assert_eq!(sandbox.read(PAGE), good);
            assert!(findings(&sandbox, "check").is_empty() && !sandbox.has(".claude/skills/group"));
        }
    }
}

#[test]
#[cfg_attr(windows, ignore = "needs links")]
fn neighbours() {
    let good = described("", "Body");
    for (path, text, expected) in [
        (".claude/commands/x.md", "Other", &["error duplicate-name"][..]),
        (".claude/commands/x.md", "Body", &[]),
        ("~/.claude/skills/x/SKILL.md", &good, &["warning hidden"]),
        (".claude/skills/y/SKILL.md", &described("name: x", "Body"), &["warning ineffective-name"]),
        (".claude/skills/x/scripts/a.sh", "#!/bin/sh\r\n", &["warning crlf-shebang"]),
        (".gitignore", "x/", &["warning git-ignored"]),
        (".gitignore", ".claude/skills/x/", &[]),
    ] {
        let sandbox =
            Sandbox::with(&[(PAGE, &good), (".claude/skills/z/SKILL.md", &good), (path, text)]);
        assert_eq!(findings(&sandbox, "check"), expected, "{path}");
    }
    let sandbox = skill(&good);
    sandbox.link(".claude/skills/gone", "../../gone");
    (0..16).for_each(|n| {
        sandbox.write(
            &format!(".claude/commands/c{n}.md"),
            page(&format!("description: {}", "x".repeat(1500)), ""),
        )
    });
    assert_eq!(findings(&sandbox, "check"), ["warning listing-over-budget", "error dangling-link"]);
}

#[test]
#[cfg_attr(windows, ignore = "needs sh")]
fn a_script_gets_two_safe_fixes() {
    let sandbox = skill(&described("", "```sh\n${CLAUDE_SKILL_DIR}/scripts/a.sh\n```"));
    sandbox.write(".claude/skills/x/scripts/a.sh", "#!/bin/sh\r\nexit 7\r\n");
    assert_eq!(findings(&sandbox, "check"), ["error not-executable", "error crlf-shebang"]);
    sandbox.skill("check --fix").ok();
    assert_eq!(
        sandbox.program(sandbox.path(".claude/skills/x/scripts/a.sh")).status().unwrap().code(),
        Some(7)
    );
}

#[test]
fn the_standard_and_uploads() {
    for (yaml, profile, expected) in [
        ("name: x\ndescription: 404\nmetadata:\n  a: b", "upload", &[][..]),
        ("name: x\ndescription: a: b", "standard", &["error standard-frontmatter"]),
        (
            "name: x\ndescription: D\nallowed-tools: [Read]",
            "standard",
            &["error standard-frontmatter"],
        ),
        ("name: x\ndescription: D\nmodel: haiku", "standard", &["error standard-key"]),
        ("name: y\ndescription: D", "standard", &["error standard-name"]),
        ("name: x", "standard", &["error standard-description"]),
        (&format!("name: x\ndescription: {}", "字".repeat(1024)), "standard", &[]),
        (
            &format!("name: x\ndescription: {}", "字".repeat(1025)),
            "standard",
            &["error standard-description"],
        ),
        ("name: x\ndescription: a <b>", "standard", &[]),
        ("name: x\ndescription: a <b>", "upload", &["error upload"]),
    ] {
        assert_eq!(
            findings(&skill(&page(yaml, "$1")), &format!("check --profile {profile}")),
            expected,
            "{yaml}"
        );
    }
}
