//! `skill upgrade --example` and `--script`, and the offer of what applies.

use snapbox::{IntoData, str};

use crate::support::Sandbox;

const PAGE: &str = ".claude/skills/demo/SKILL.md";
const STEPS: &str = "1. Look.\n2. Report.\n";

#[test]
fn own_files_take_the_place_of_the_samples_and_come_in_once() {
    let sandbox = Sandbox::with(&[
        (PAGE, STEPS),
        ("好 notes.md", "Good."),
        ("tools/count.py", "\u{feff}import sys\r\nprint(1)\r\n"),
        ("tools/lint", "#!/bin/sh -e\n"),
    ]);
    let words = [
        "upgrade",
        "-l3",
        "--example",
        "好 notes.md",
        "--script",
        "tools/count.py",
        "--script",
        "tools/lint",
    ];
    sandbox.run(&words).ok().stderr_is(str![[r#"
     Created .claude/skills/demo/references/好 notes.md
     Created .claude/skills/demo/scripts/count.py
     Created .claude/skills/demo/scripts/lint
     Updated .claude/skills/demo/SKILL.md (8 new lines)
     Allowed Bash(python3 "${CLAUDE_SKILL_DIR}/scripts/count.py" *)
     Allowed Bash(sh -e "${CLAUDE_SKILL_DIR}/scripts/lint" *)
note: this file has no `description`
 --> .claude/skills/demo/SKILL.md
  = note: Claude Code shows the body's first line instead, in the `/` menu and to the model
  = help: add `description:`, saying what the skill does and when to use it
    Finished /demo from level 1 to 3; `skill undo` reverts this
        Next fill in each TODO in SKILL.md

"#]]);
    snapbox::assert_data_eq!(sandbox.read(PAGE), str![[r#"
---
allowed-tools:
  - Bash(python3 "${CLAUDE_SKILL_DIR}/scripts/count.py" *)
  - Bash(sh -e "${CLAUDE_SKILL_DIR}/scripts/lint" *)
---
1. Look.
   - Before you start, read [references/好 notes.md](references/好%20notes.md): it shows a request and the ideal result.
   - Run `python3 "${CLAUDE_SKILL_DIR}/scripts/count.py"` where it is needed; if it fails, report its message. TODO: say when, and with which arguments.
   - Run `sh -e "${CLAUDE_SKILL_DIR}/scripts/lint"` where it is needed; if it fails, report its message. TODO: say when, and with which arguments.
2. Report.

"#]].raw());
    assert_eq!(sandbox.read(".claude/skills/demo/scripts/count.py"), "import sys\nprint(1)\n");
    assert_eq!(sandbox.read(".claude/skills/demo/references/好 notes.md"), "Good.");

    sandbox.write(
        PAGE,
        sandbox
            .read(PAGE)
            .replace("Before you start", "First")
            .replace("where it is needed", "once"),
    );
    let reworded = sandbox.snapshot();
    sandbox.run(&words).ok().stderr_is("    Finished /demo is already at level 3\n");
    assert_eq!(sandbox.snapshot(), reworded);
}

#[test]
fn files_add_to_a_skill_of_any_level_and_those_inside_it_stay_where_they_are() {
    for page in [STEPS, "No steps.\n"] {
        let sandbox = Sandbox::with(&[
            (PAGE, page),
            (".claude/skills/demo/scripts/old/a.rb", ""),
            ("b.txt", ""),
        ]);
        sandbox
            .skill("upgrade --script .claude/skills/demo/scripts/old/a.rb")
            .ok()
            .says("/demo upgraded");
        sandbox.skill("upgrade --example b.txt --example ./b.txt").ok();
        let text = sandbox.read(PAGE);
        assert_eq!(text.matches("ruby \"${CLAUDE_SKILL_DIR}/scripts/old/a.rb\"").count(), 2);
        assert_eq!(text.matches("- Before you start, read [references/b.txt]").count(), 1);
        assert_eq!(text.matches("## Supporting Files").count(), usize::from(page != STEPS));
        assert!(!sandbox.has(".claude/skills/demo/scripts/a.rb"));
    }
}

#[test]
fn a_file_that_cannot_come_in_is_refused_with_its_cause() {
    let sandbox = Sandbox::with(&[
        (PAGE, STEPS),
        (".claude/skills/demo/references/a.md", "Old."),
        ("a.md", "New."),
        ("one/b.md", "One."),
        ("two/b.md", "Two."),
        ("$(x).sh", ""),
        ("tool.ts", ""),
    ]);
    let before = sandbox.snapshot();
    let said = [
        "--example a.md",
        "--example one/b.md --example two/b.md",
        "--example gone.md",
        "--example one",
        "--script $(x).sh",
        "--script tool.ts",
    ]
    .map(|words| sandbox.skill(&format!("upgrade --sections {words}")).exits(1).stderr);
    snapbox::assert_data_eq!(
        said.concat(),
        str![[r#"
error: the skill already has a different file with this name, which will not be overwritten
 --> .claude/skills/demo/references/a.md
  = help: rename your file, or delete the skill's file, and run the command again
error: the skill already has a different file with this name, which will not be overwritten
 --> .claude/skills/demo/references/b.md
  = help: rename your file, or delete the skill's file, and run the command again
error: could not read a file: the file does not exist
 --> gone.md
error: could not read a file: the path is not a regular file
 --> one
error: SKILL.md cannot safely refer to a file with '$' in its path
 --> $(x).sh
  = help: rename the file, and run the command again
error: cannot tell which program runs this script
 --> tool.ts
  = help: give the script a first line such as `#!/usr/bin/env python3`

"#]]
        .raw()
    );
    assert_eq!(sandbox.snapshot(), before);
}

fn long_skill() -> Sandbox {
    Sandbox::with(&[(PAGE, &format!("# Demo\n\n{STEPS}\n## Reference\n\n{}", "row\n".repeat(60)))])
}

#[test]
fn with_no_terminal_what_applies_is_listed() {
    long_skill().skill("upgrade").exits(2).stderr_is(str![[r#"
error: say how to upgrade `/demo`
  = help: `--split` to move 1 long section (62 lines) to references/
  = help: `--sections` to add the 6 missing standard sections
  = help: `--level 2` to go to level 2: add an example
  = help: `--level 3` to go to level 3: add a script and permission to run it
  = help: `--list-runs`, `--example FILE`, `--reference FILE` or `--script FILE` to use your own material

"#]]);
}

#[cfg(unix)]
#[test]
fn a_terminal_offers_what_applies() {
    use crate::terminal::{CTRL_C, DOWN, Terminal};
    let (asked, told) = (long_skill(), long_skill());
    let (before, start) = (asked.snapshot(), || Terminal::start(&asked, &["upgrade"]));
    start().answer("go to level 3", CTRL_C).exits(130);
    assert!(
        start()
            .answer("leave it", &format!("{}\r", DOWN.repeat(4)))
            .exits(0)
            .contains("nothing was changed")
    );
    assert!(
        start()
            .answer("leave it", "\r")
            .answer("62 lines, read on", " \r")
            .exits(0)
            .contains("nothing to split")
    );
    assert_eq!(asked.snapshot(), before);

    start().answer("leave it", "\r").answer("62 lines, read on", "\r").exits(0);
    start().answer("leave it", "\r").exits(0);
    start().answer("leave it", "\r").answer("node", &format!("{DOWN}\r")).exits(0);
    told.skill("upgrade --split --sections --level 3 --lang python").ok();
    assert_eq!(asked.snapshot(), told.snapshot());
    assert!(start().exits(0).contains("the skill already has scripts"));
}
