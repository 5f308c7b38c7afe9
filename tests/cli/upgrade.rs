use snapbox::{IntoData, str};

use crate::support::{Sandbox, page};

const PAGE: &str = ".claude/skills/demo/SKILL.md";
const AUTHORED: &str = "\
---
description: Ship it # short
allowed-tools: Read, Bash(git push *)
---
# 发布

```markdown
## Process
1. Not this one.
```

## 步骤

1. Build:
   ```sh
   make
   ```
2. Push $ARGUMENTS.

## Red Flags
1. A dirty tree.";

#[test]
fn pointers_and_the_grant_join_what_the_author_wrote() {
    let sandbox = Sandbox::with(&[(PAGE, AUTHORED)]);
    sandbox.skill("upgrade demo --level 3 --lang node").ok().stdout_is("").stderr_is(str![[r#"
     Created .claude/skills/demo/references/example.md
     Created .claude/skills/demo/references/style-guide.md
     Created .claude/skills/demo/scripts/run.mjs
     Updated .claude/skills/demo/SKILL.md (4 new lines)
     Allowed Bash(node "${CLAUDE_SKILL_DIR}/scripts/run.mjs" *)
note: ` #` starts a comment, so `description` ends here
 --> .claude/skills/demo/SKILL.md:2:22
2 | description: Ship it # short
  |                      ^^^^^^^
  = help: quote the value
note: the model can trigger this skill by itself, and the skill runs `git push`
 --> .claude/skills/demo/SKILL.md:3:27
3 | ...ools: Read, Bash(git push *), Bash(node "${CLAUDE_SKILL_DIR}/scrip...
  |                     ^^^^^^^^
  = help: add `disable-model-invocation: true`
    Finished /demo from level 1 to 3; `skill undo` reverts this
        Next fill in each TODO, or take the example from a past use of the skill: `skill upgrade demo --list-runs`

"#]]);
    snapbox::assert_data_eq!(sandbox.read(PAGE), str![[r#"
---
description: Ship it # short
allowed-tools: Read, Bash(git push *), Bash(node "${CLAUDE_SKILL_DIR}/scripts/run.mjs" *)
---
# 发布

```markdown
## Process
1. Not this one.
```

## 步骤

1. Build:
   ```sh
   make
   ```

   Before you start, read [references/example.md](references/example.md): it shows a request and the ideal result.
   TODO: write the script, then say at which step to run `node "${CLAUDE_SKILL_DIR}/scripts/run.mjs" [ARGUMENT...]`; if it fails, report its message.
2. Push $ARGUMENTS.
   - Before you hand over the result, check it against [references/style-guide.md](references/style-guide.md).

## Red Flags
1. A dirty tree.
"#]].raw());
    let upgraded = sandbox.snapshot();
    for level in [2, 3] {
        sandbox
            .skill(&format!("upgrade --level {level}"))
            .ok()
            .stderr_is("    Finished /demo is already at level 3\n");
    }
    assert_eq!(sandbox.snapshot(), upgraded);
}

#[test]
fn every_road_to_level_3_ends_at_the_same_files() {
    let roads = [
        &["new demo -l 3"][..],
        &["new demo", "upgrade -l 3"],
        &["new demo", "upgrade -l 2", "upgrade -l 3"],
    ];
    let [direct, one_step, two_steps] = roads.map(|lines| {
        let sandbox = Sandbox::new();
        lines.iter().for_each(|line| _ = sandbox.skill(line).ok());
        sandbox.snapshot()
    });
    assert_eq!(one_step, direct);
    assert_eq!(two_steps, direct);
}

#[test]
fn crlf_and_a_byte_order_mark_are_kept() {
    let windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    for text in [AUTHORED, "No frontmatter,\nand no steps.\n"] {
        let (clean, saved) =
            (Sandbox::with(&[(PAGE, text)]), Sandbox::with(&[(PAGE, &windows(text))]));
        clean.skill("upgrade --level 3").ok();
        saved.skill("upgrade --level 3").ok();
        assert_eq!(saved.read(PAGE), windows(&clean.read(PAGE)));
    }
}

#[test]
fn the_level_is_read_from_the_files() {
    let sandbox = Sandbox::with(&[(PAGE, "1. Go."), (".claude/skills/demo/forms.md", "Mine.")]);
    sandbox.skill("upgrade --level 2").ok().stderr_is("    Finished /demo is already at level 2\n");
    sandbox.skill("upgrade --level 3").ok().stderr_is(str![[r#"
     Created .claude/skills/demo/scripts/run.sh
     Updated .claude/skills/demo/SKILL.md (5 new lines)
     Allowed Bash(bash "${CLAUDE_SKILL_DIR}/scripts/run.sh" *)
note: this file has no `description`
 --> .claude/skills/demo/SKILL.md
  = note: Claude Code shows the body's first line instead, in the `/` menu and to the model
  = help: add `description:`, saying what the skill does and when to use it
    Finished /demo from level 2 to 3; `skill undo` reverts this
        Next fill in each TODO, in the script and in SKILL.md

"#]]);
    assert!(
        !sandbox.has(".claude/skills/demo/references")
            && !sandbox.read(PAGE).contains("references")
    );
}

#[test]
fn a_skill_is_found_by_name_alias_path_or_place() {
    let sandbox = Sandbox::with(&[
        (".claude/skills/git-commit/SKILL.md", &page("name: git:commit", "Go.")),
        (".claude/skills/git-commit/assets/logo.txt", ""),
        (PAGE, "Go."),
        ("drafts/loose/SKILL.md", "Go."),
        ("plugin/.claude-plugin/plugin.json", r#"{"name": "p"}"#),
        ("plugin/skills/inner/SKILL.md", "Go."),
        ("~/.claude/skills/mine/SKILL.md", "Go."),
    ]);
    for (folder, words, name) in [
        (".", "git-commit", "git:commit"),
        (".", "/git:commit", "git:commit"),
        (".", ".claude/skills/demo/", "demo"),
        (".", "drafts/loose", "loose"),
        (".", "--global", "mine"),
        (".claude/skills/git-commit/assets", "", "git:commit"),
        ("drafts/loose", "", "loose"),
        ("plugin", "inner", "p:inner"),
        ("~/.claude/skills/mine", "", "mine"),
    ] {
        sandbox
            .skill_in(folder, &format!("upgrade {words} -l 2 -n"))
            .ok()
            .says(&format!("Finished /{name} from"));
    }
    let said = [
        ("", 2),
        ("demo --lang node", 2),
        ("mine", 1),
        ("demo --global", 1),
        ("dem", 1),
        ("Other", 1),
    ]
    .map(|(words, code)| sandbox.skill(&format!("upgrade -l 2 {words}")).exits(code).stderr);
    snapbox::assert_data_eq!(
        said.concat(),
        str![[r#"
error: no skill name was given, and there are 2 skills here
  = help: name one of the skills: `demo` and `git:commit`
error: `--lang` needs `--level 3`: a skill at level 2 has no script
error: there is no project skill or command named `mine`
  = help: for the personal skill or command of that name, add `--global`
error: there is no personal skill or command named `demo`
  = help: for the project's skill or command of that name, leave out `--global`
error: there is no project skill or command named `dem`
  = help: a similar name exists: `demo`
error: there is no project skill or command named `Other`
  = help: to create the skill, run `skill new other`

"#]]
        .raw()
    );
    Sandbox::new().skill("upgrade -l 2").exits(1).says("there is no skill here");
}

#[test]
fn the_path_of_a_personal_skill_needs_global() {
    let sandbox = Sandbox::with(&[("~/.claude/skills/mine/SKILL.md", "Go.\n")]);
    let path = sandbox.path("~/.claude/skills/mine");
    let path = path.to_str().unwrap();
    for words in [&["upgrade", path, "-l2"][..], &["rename", path, "ours"], &["remove", path]] {
        sandbox.run(words).exits(1).says("help: add `--global`");
        sandbox.run(&[words, &["--global", "--dry-run"]].concat()).ok();
    }
}

#[test]
fn what_cannot_be_done_safely_is_refused_with_its_cause() {
    let utf16: Vec<u8> = "\u{feff}Go.".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let pages = [
        b"---\ndescription: \"Quoted\" then more\n---\nGo.".to_vec(),
        b"\n---\ndescription: Late\n---\nGo.".to_vec(),
        b"---\ndescription: a --- b\nmodel: haiku\n---\nGo.".to_vec(),
        b"---\nallowed-tools: {Read: yes}\n---\nGo.".to_vec(),
        b"\xb2\xbd\xd6\xe8".to_vec(),
        utf16,
        vec![b'a'; 999_900],
    ];
    let said = pages.map(|bytes| {
        let sandbox = Sandbox::new();
        sandbox.write(PAGE, bytes);
        let before = sandbox.snapshot();
        let run = sandbox.skill("upgrade --level 3").exits(1);
        assert!(sandbox.snapshot() == before);
        run.stderr
    });
    snapbox::assert_data_eq!(said.concat(), str![[r#"
error: cannot add the script to `allowed-tools`: Claude Code cannot read the frontmatter, because the YAML is invalid: invalid trailing content after double-quoted scalar
 --> .claude/skills/demo/SKILL.md:2:23
2 | description: "Quoted" then more
  |                       ^
  = help: fix the frontmatter, and run the command again; Claude Code ignores every setting in broken frontmatter
error: cannot add the script to `allowed-tools`: Claude Code cannot read the frontmatter, because there is text above the opening `---`
 --> .claude/skills/demo/SKILL.md:2:1
2 | ---
  | ^
  = help: fix the frontmatter, and run the command again; Claude Code ignores every setting in broken frontmatter
error: cannot add the script to `allowed-tools`: Claude Code cannot read the frontmatter, because a `---` in the middle of a line ends the frontmatter early
 --> .claude/skills/demo/SKILL.md:2:16
2 | description: a --- b
  |                ^
  = help: fix the frontmatter, and run the command again; Claude Code ignores every setting in broken frontmatter
error: cannot add the script to `allowed-tools`: adding a permission rule here would change how the rest of the frontmatter is read
 --> .claude/skills/demo/SKILL.md:2:16
2 | allowed-tools: {Read: yes}
  |                ^^^^^^^^^^^
  = help: write `allowed-tools` as a YAML list, one permission rule per line, and run the command again
error: could not read a file: the file is not UTF-8, and its encoding is unknown
 --> .claude/skills/demo/SKILL.md
error: SKILL.md is UTF-16, which Claude Code cannot read
 --> .claude/skills/demo/SKILL.md
  = help: save SKILL.md as UTF-8, and run the command again
error: SKILL.md would be larger than 1000000 bytes, so Claude Code would not load it
 --> .claude/skills/demo/SKILL.md
  = help: shorten SKILL.md, and run the command again

"#]].raw());
}

#[cfg(unix)]
#[test]
fn a_linked_folder_is_upgraded_where_it_lives_and_a_linked_page_is_not() {
    let sandbox = Sandbox::with(&[("shared/demo/SKILL.md", "Go."), ("shared/page.md", "Go.")]);
    sandbox.link(".claude/skills/demo", "../../shared/demo");
    sandbox.link(".claude/skills/page/SKILL.md", "../../../shared/page.md");
    sandbox.skill("upgrade demo --level 2").ok();
    assert!(
        sandbox.has("shared/demo/references/example.md")
            && sandbox.path(".claude/skills/demo").is_symlink()
    );
    sandbox.skill("upgrade page --level 2").exits(1).says("SKILL.md is a symlink");
    assert_eq!(sandbox.read("shared/page.md"), "Go.");
}

#[test]
fn a_command_is_migrated_first_in_one_operation() {
    let sandbox = Sandbox::with(&[
        (
            ".claude/commands/git/commit.md",
            "Commit.\n\n1. Read [the rules](../../../RULES.md).\n2. Commit.\n",
        ),
        (".claude/commands/other.md", "Other."),
        ("RULES.md", "See .claude/commands/git/commit.md"),
    ]);
    let before = sandbox.snapshot();
    sandbox.skill("upgrade git:commit --level 3 --dry-run").ok().stderr_is(str![[r#"
     Migrate /git:commit -> .claude/skills/git-commit
      Update RULES.md (1 path)
      Create .claude/skills/git-commit/references/example.md
      Create .claude/skills/git-commit/references/style-guide.md
      Create .claude/skills/git-commit/scripts/run.sh
      Update .claude/skills/git-commit/SKILL.md (5 new lines)
       Allow Bash(bash "${CLAUDE_SKILL_DIR}/scripts/run.sh" *)
    Finished /git:commit from level 1 to 3; nothing was written

"#]]);
    assert_eq!(sandbox.snapshot(), before);
    sandbox.skill("upgrade git:commit --level 3").ok();
    snapbox::assert_data_eq!(sandbox.read(".claude/skills/git-commit/SKILL.md"), str![[r#"
---
name: git:commit
description: Commit.
allowed-tools:
  - Bash(bash "${CLAUDE_SKILL_DIR}/scripts/run.sh" *)
---

Commit.

1. Read [the rules](../../../RULES.md).
   - Before you start, read [references/example.md](references/example.md): it shows a request and the ideal result.
   - TODO: write the script, then say at which step to run `bash "${CLAUDE_SKILL_DIR}/scripts/run.sh" [ARGUMENT...]`; if it fails, report its message.
2. Commit.
   - Before you hand over the result, check it against [references/style-guide.md](references/style-guide.md).

"#]].raw());
    assert!(sandbox.has(".claude/commands/other.md") && !sandbox.has(".claude/commands/git"));
    sandbox.skill("undo").ok();
    assert_eq!(sandbox.snapshot(), before);
}

#[test]
fn a_command_with_a_folder_keeps_its_level() {
    let sandbox = Sandbox::with(&[
        (".claude/commands/demo/SKILL.md", "Go."),
        (".claude/commands/demo/references/a.txt", ""),
    ]);
    sandbox.skill("upgrade demo --level 3").ok().says("/demo from level 2 to 3");
    assert!(
        sandbox.has(".claude/skills/demo/references/a.txt")
            && sandbox.has(".claude/skills/demo/scripts/run.sh")
    );
}

#[test]
fn a_held_command_is_left_as_it_is() {
    let sandbox = Sandbox::with(&[(
        ".claude/commands/demo.md",
        &page("description: \"Quoted\" then more", "Go."),
    )]);
    let before = sandbox.snapshot();
    let run = sandbox.skill("upgrade demo --level 2").exits(1);
    run.says("skill migrate demo --repair")
        .says("Finished /demo must be migrated before it is upgraded\n");
    assert_eq!(sandbox.snapshot(), before);
}

#[cfg(unix)]
#[test]
fn in_a_terminal_the_skill_and_the_language_are_picked() {
    use crate::terminal::{CTRL_C, DOWN, Terminal};
    let sandbox = Sandbox::with(&[(PAGE, "Go."), (".claude/skills/发布/SKILL.md", "Go.")]);
    let (before, down) = (sandbox.snapshot(), format!("{DOWN}\r"));
    let start = || Terminal::start(&sandbox, &["upgrade", "--level", "3"]);
    start().answer("/发布 (level 1)", CTRL_C).exits(130);
    assert_eq!(sandbox.snapshot(), before);
    start().answer("/发布 (level 1)", &down).answer("node", &down).exits(0);
    assert!(sandbox.has(".claude/skills/发布/scripts/run.py"));
}
