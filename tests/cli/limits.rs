//! Bad input gets a message that names the file, and the other commands still migrate.
#![cfg(unix)]

use crate::support::{Run, Sandbox, page};

/// Every run is capped at 500 MB of data.
fn capped(sandbox: &Sandbox, line: &str) -> Run {
    let mut shell = sandbox.program("sh");
    shell.args([
        "-c",
        &format!("ulimit -d 500000; exec \"$0\" {line}"),
        env!("CARGO_BIN_EXE_skill"),
    ]);
    Run::of(shell)
}

#[track_caller]
fn assert_refused(name: &str, cause: &str, make: impl FnOnce(&Sandbox, &str)) {
    let sandbox = Sandbox::with(&[(".claude/commands/fine.md", "Fine.")]);
    make(&sandbox, &format!(".claude/commands/{name}"));
    capped(&sandbox, "list").ok();
    capped(&sandbox, "migrate")
        .exits(1)
        .says(cause)
        .says(&format!("--> .claude/commands/{name}"))
        .says("1 migrated");
}

#[test]
fn files_that_are_no_pages() {
    assert_refused("big.md", "larger than 1000000 bytes", |sandbox, path| {
        std::fs::File::create(sandbox.path(path)).unwrap().set_len(4_000_000_000).unwrap();
    });
    assert_refused("edge.md", "the SKILL.md would be larger", |sandbox, path| {
        sandbox.write(path, "x\n".repeat(499_999))
    });
    assert_refused("image.md", "binary", |sandbox, path| sandbox.write(path, b"\x89PNG\0\0"));
    assert_refused("gbk.md", "not UTF-8", |sandbox, path| sandbox.write(path, b"\xcc\xe1\xbd\xbb"));
    assert_refused("pipe.md", "not a regular file", |sandbox, path| {
        assert!(sandbox.program("mkfifo").arg(path).status().unwrap().success());
    });
    assert_refused("zero.md", "not a regular file", |sandbox, path| {
        sandbox.link(path, "/dev/zero")
    });
}

#[test]
fn links_and_folders_without_end() {
    assert_refused("self.md", "cannot be read", |sandbox, path| sandbox.link(path, "self.md"));
    assert_refused("gone.md", "broken symlink", |sandbox, path| sandbox.link(path, "missing.md"));
    assert_refused("here", "points to one of its own parent folders", |sandbox, path| {
        sandbox.link(path, ".")
    });
    assert_refused("up", "points to one of its own parent folders", |sandbox, path| {
        sandbox.link(path, "..")
    });
    assert_refused("d", "more than 32 folders deep", |sandbox, path| {
        sandbox.write(&format!("{path}{}/x.md", "/d".repeat(200)), "")
    });
}

#[cfg(target_os = "linux")]
#[test]
fn a_name_that_is_not_utf8() {
    use std::os::unix::ffi::OsStrExt;
    assert_refused("caf", "the file's name is not UTF-8", |sandbox, _| {
        let name = std::ffi::OsStr::from_bytes(b"caf\xe9.md");
        std::fs::write(sandbox.path(".claude/commands").join(name), "Latin-1").unwrap();
    });
}

#[test]
fn yaml_without_end() {
    let level = |n: usize| format!("a{n}: &a{n} [{}]\n", vec![format!("*a{}", n - 1); 9].join(","));
    let bomb = format!("a0: &a0 x\n{}", (1..30).map(level).collect::<String>());
    let wide = format!("a: &a {}\nb: [{}]", "x".repeat(30_000), ["*a"; 9000].join(","));
    for (yaml, cause) in [
        (bomb, "more than 20000 values"),
        (wide, "more than 1000000 bytes"),
        (format!("a:\n {}x", "- ".repeat(20_000)), "nested more than 32 levels deep"),
        (format!("a: {}{}", "[".repeat(100), "]".repeat(100)), "nested more than 32 levels deep"),
        ("a: b\n".repeat(20_000), "longer than 64000 bytes"),
    ] {
        assert_refused("yaml.md", cause, |sandbox, path| sandbox.write(path, page(&yaml, "Body")));
    }
}

#[test]
fn what_surrounds_the_commands_cannot_stall_a_migration() {
    let sandbox = Sandbox::with(&[
        (".claude/commands/a.md", "A"),
        (".claude/settings.json", &"[".repeat(500_000)),
    ]);
    sandbox.write("dump.sql", "x".repeat(32_000_001));
    sandbox.write("links.md", "](commands/".repeat(20_000));
    assert!(sandbox.program("mkfifo").args(["pipe.md", ".gitignore"]).status().unwrap().success());
    capped(&sandbox, "migrate").ok().says("was not searched").says("dump.sql");
}

#[test]
fn control_characters_never_reach_the_terminal() {
    let colour = regex::Regex::new("\u{1b}\\[[0-9;]*m").unwrap();
    let nasty = "\u{1b}]0;x\u{7}\u{9b}2J\u{202e}\r";
    let sandbox = Sandbox::with(&[
        (&format!(".claude/commands/a{nasty}.md"), nasty),
        (".claude/commands/b.md", &format!("{nasty} $1 {nasty} and more\n")),
        (".claude/commands/c.md", &page(&format!("description: \"{nasty}\" x"), "")),
    ]);
    for line in [
        "list -v",
        "list --format json",
        "migrate --diff",
        "migrate -n --format json",
        "migrate",
        "undo --list",
        "undo",
    ] {
        let run = sandbox.skill(&format!("{line} --color always"));
        let shown = colour.replace_all(&(run.stdout + &run.stderr), "").into_owned();
        assert!(
            !shown.contains(['\u{1b}', '\u{7}', '\u{9b}', '\u{202e}', '\r']),
            "{line}: {shown:?}"
        );
    }
}

#[test]
fn a_closed_pipe_is_no_panic() {
    let sandbox = Sandbox::with(&[(".claude/commands/a.md", "A")]);
    for args in [&["list"][..], &["migrate", "--diff"], &["--help"], &["migrate"]] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = sandbox.command(args);
        let status = command
            .stdin(std::process::Stdio::null())
            .stdout(writer.try_clone().unwrap())
            .stderr(writer)
            .status();
        assert_eq!(status.unwrap().code(), Some(0), "{args:?}");
    }
    assert!(sandbox.has(".claude/skills/a/SKILL.md"));
}

#[cfg(target_os = "linux")]
#[test]
fn data_that_cannot_be_written_is_a_failure() {
    capped(&Sandbox::with(&[(".claude/commands/a.md", "A")]), "list > /dev/full")
        .exits(2)
        .says("could not write to stdout");
}

#[test]
fn no_page_within_the_limit_stalls_a_check() {
    for piece in [
        "!`a` ",
        "AKIA",
        "$1 ",
        "[a](",
        "${CLAUDE_SKILL_DIR}/scripts/a.sh ",
        "TODO: ",
        "```\n",
        "://a:",
    ] {
        let sandbox =
            Sandbox::with(&[(".claude/skills/a/SKILL.md", &piece.repeat(900_000 / piece.len()))]);
        assert!(matches!(capped(&sandbox, "check").code, 0 | 1), "{piece}");
    }
}

#[test]
fn a_long_file_is_searched_unless_it_is_binary() {
    let text = format!("{}See .claude/commands/a.md\n", "Some words.\n".repeat(2000));
    let utf16 = |text: &str| {
        Vec::from_iter(format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes))
    };
    let sandbox = Sandbox::with(&[
        (".claude/commands/a.md", "A"),
        ("plain.md", &text),
        ("data.md", &format!("\0{text}")),
    ]);
    sandbox.write("wide.md", utf16(&text));
    sandbox.skill("migrate").ok();
    let updated = text.replace("commands/a.md", "skills/a/SKILL.md");
    assert_eq!(
        [sandbox.read("plain.md"), sandbox.read("data.md")],
        [updated.clone(), format!("\0{text}")]
    );
    assert_eq!(std::fs::read(sandbox.path("wide.md")).unwrap(), utf16(&updated));
}
