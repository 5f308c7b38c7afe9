//! One skill for several agents: `--agent`, and `skill share`.

use snapbox::str;

use crate::check::findings;
use crate::support::{Run, Sandbox, page};
#[cfg(unix)]
use crate::terminal::{DOWN, Terminal};

const PAGE: &str = ".claude/skills/a/SKILL.md";

fn link(sandbox: &Sandbox, path: &str) -> Option<String> {
    Some(sandbox.path(path).read_link().ok()?.to_str()?.to_owned())
}

fn manual() -> Sandbox {
    Sandbox::with(&[(
        PAGE,
        &page("name: a\ndescription: D\ndisable-model-invocation: true", "Body"),
    )])
}

#[test]
#[cfg_attr(windows, ignore = "needs links")]
fn there_is_one_real_copy_and_the_fewest_links() {
    for (flags, real, links) in [
        ("--agent codex,gemini", ".agents/skills/a", &[][..]),
        ("--agent claude,copilot,opencode", ".claude/skills/a", &[]),
        (
            "--agent cursor --agent claude --agent codex",
            ".claude/skills/a",
            &[(".agents/skills/a", "../../.claude/skills/a")],
        ),
        (
            "--global --agent antigravity,codex",
            "~/.agents/skills/a",
            &[("~/.gemini/config/skills/a", "../../../.agents/skills/a")],
        ),
        (
            "--global --agent claude,copilot",
            "~/.claude/skills/a",
            &[("~/.agents/skills/a", "../../.claude/skills/a")],
        ),
    ] {
        let sandbox = Sandbox::new();
        let before = sandbox.snapshot();
        sandbox.skill(&format!("new a {flags}")).ok();
        assert!(
            link(&sandbox, real).is_none() && sandbox.has(&format!("{real}/SKILL.md")),
            "{flags}"
        );
        links
            .iter()
            .for_each(|(path, target)| assert_eq!(link(&sandbox, path).as_deref(), Some(*target)));
        assert_eq!(
            sandbox.snapshot().values().filter(|it| it.contains("-> ")).count(),
            links.len(),
            "{flags}"
        );

        let global = if flags.contains("--global") { "--global" } else { "" };
        sandbox.skill(&format!("rename a b {global}")).ok();
        sandbox.skill(&format!("upgrade b --level 3 {global}")).ok();
        for place in links.iter().map(|(path, _)| *path).chain([real]) {
            assert!(
                !sandbox.has(place)
                    && sandbox.has(&place.replace("skills/a", "skills/b/scripts/run.sh")),
                "{place}"
            );
        }
        (0..3).for_each(|_| _ = sandbox.skill(&format!("undo {global}")).ok());
        assert_eq!(sandbox.snapshot(), before, "{flags}");
    }
}

#[test]
#[cfg_attr(windows, ignore = "needs links")]
fn sharing_makes_the_page_fit_once_and_says_what_is_still_lost() {
    let yaml = "argument-hint: [a] [b]\nuser-invocable: yes\ndescription: Do it\nwhen_to_use: On request\ndisallowed-tools: Edit";
    let sandbox = Sandbox::with(&[(
        PAGE,
        &format!("\u{feff}{}", page(yaml, "!`date`: `sh ${CLAUDE_SKILL_DIR}/a.sh $0`")),
    )]);
    sandbox.skill("share a --agent codex,copilot").ok().stderr_is(str![[r#"
      Linked .agents/skills/a
     Updated .claude/skills/a/SKILL.md (adapted for other agents)
warning: Codex ignores `disallowed-tools`
warning: Copilot ignores `disallowed-tools`
    Finished /a is available to Codex and Copilot; `skill undo` reverts this

"#]]);
    snapbox::assert_data_eq!(
        sandbox.read(PAGE),
        str![[r#"
---
name: a
argument-hint: "[a] [b]"
user-invocable: true
description: Do it - On request
disallowed-tools: Edit
---
!`date`: `sh ${CLAUDE_SKILL_DIR}/a.sh $0`

Where a path here still starts with the variable CLAUDE_SKILL_DIR, put the folder of this SKILL.md in its place.

Where an argument here is still a placeholder that starts with a dollar sign, take its value from the user's request.

Where a command here still stands behind an exclamation mark, it has not been run: run it, and use its output.

"#]]
    );
    let shared = sandbox.snapshot();
    sandbox.skill("share a --agent codex,copilot").ok().says("already");
    assert_eq!(sandbox.snapshot(), shared);
    assert_eq!(findings(&sandbox, "check --agent codex,copilot"), ["warning agent-ignores"; 2]);
}

#[test]
#[cfg_attr(windows, ignore = "needs links")]
fn a_script_is_found_without_the_variable_however_it_comes() {
    let (at_once, later) = (Sandbox::new(), Sandbox::new());
    at_once.skill("new a --agent claude,gemini --level 3").ok();
    later.skill("new a --agent claude,gemini").ok();
    later.skill("upgrade a --level 3").ok();
    assert!(at_once.read(PAGE).ends_with("put the folder of this SKILL.md in its place.\n"));
    assert_eq!(later.snapshot(), at_once.snapshot());
}

#[test]
#[cfg_attr(windows, ignore = "needs links")]
fn manual_only_stays_so_through_each_agents_own_switch() {
    for (before, after) in [
        ("", "{\n  \"permission\": {\n    \"skill\": {\n      \"a\": \"deny\"\n    }\n  }\n}\n"),
        ("{}", r#"{ "permission": { "skill": { "a": "deny" } } }"#),
        (r#"{"permission": "ask"}"#, r#"{"permission": { "*": "ask", "skill": { "a": "deny" } }}"#),
        (
            r#"{"permission": {"skill": "allow"}}"#,
            r#"{"permission": {"skill": { "*": "allow", "a": "deny" }}}"#,
        ),
        (
            "{\"permission\": {\"skill\": {\n\t\"*\": \"allow\" // all\n}}}",
            "{\"permission\": {\"skill\": {\n\t\"*\": \"allow\",\n\t\"a\": \"deny\" // all\n}}}",
        ),
    ] {
        let sandbox = manual();
        sandbox.write("opencode.json", before);
        // OpenCode is not named, but is in use and reads the same folder.
        sandbox.skill("share a --agent codex").ok();
        assert_eq!(sandbox.read("opencode.json"), after);
        assert_eq!(
            sandbox.read(".agents/skills/a/agents/openai.yaml"),
            "policy:\n  allow_implicit_invocation: false\n"
        );
        assert_eq!(findings(&sandbox, "check --agent codex,opencode"), [""; 0]);
        sandbox.skill("rename a b").ok();
        assert_eq!(sandbox.read("opencode.json"), after.replace("\"a\"", "\"b\""));
    }
}

#[test]
#[cfg_attr(windows, ignore = "needs links")]
fn an_agent_with_no_switch_is_refused_named_or_not() {
    let sandbox = manual();
    sandbox.skill("share a --agent gemini").exits(1).says("Gemini CLI has no such setting");
    sandbox.write("GEMINI.md", "");
    let before = sandbox.snapshot();
    sandbox.skill("share a --agent codex").exits(1).stderr_is(str![[r#"
error: the skill has `disable-model-invocation: true`, but Gemini CLI has no such setting, so its model could start the skill
 --> .claude/skills/a/SKILL.md
  = note: Gemini CLI is in use here and reads the folder that the skill is shared in, so Gemini CLI would load the skill too
  = help: to let that agent's model start the skill by itself, add `--force`

"#]]);
    sandbox.skill("new b --invoke user --agent cursor").exits(1).says("Gemini CLI is in use here");
    assert_eq!(sandbox.snapshot(), before);
    sandbox.skill("share a --agent copilot").ok();
    sandbox.skill("share a --agent codex --force").ok();
}

#[test]
fn what_an_agent_would_reject_or_what_is_in_the_way_is_refused() {
    let sandbox = Sandbox::with(&[
        (PAGE, "Mine"),
        (".agents/skills/a/SKILL.md", "Theirs"),
        (".claude/commands/c.md", "C"),
    ]);
    let before = sandbox.snapshot();
    sandbox.skill("share a --agent codex").exits(1).says("will not be overwritten");
    sandbox.skill("share c --agent codex").exits(1).says("is a command");
    sandbox.skill("new 提交 --agent copilot").exits(1).says("only ASCII names");
    sandbox.skill("share a").exits(2);
    assert_eq!(sandbox.snapshot(), before);
}

#[cfg(debug_assertions)]
#[test]
fn where_links_cannot_be_made_a_copy_is_offered() {
    let sandbox = Sandbox::with(&[
        (PAGE, &page("name: a\ndescription: D", "")),
        (".claude/skills/a/references/x.md", "X"),
    ]);
    let mut failing = sandbox.command(&["share", "a", "--agent", "codex"]);
    failing.env("SKILL_FAULT", "fail:5");
    Run::of(failing)
        .exits(2)
        .says("could not make a symlink")
        .says("add `--copy` to give other agents a copy");
    sandbox.skill("share a --agent codex --copy").ok().says("Copied .agents/skills/a");
    assert!(
        link(&sandbox, ".agents/skills/a").is_none()
            && sandbox.read(".agents/skills/a/references/x.md") == "X"
    );
    sandbox.skill("share a --agent codex --copy").ok().says("already");
}

/// Whether links can be made there depends on Developer Mode.
#[cfg(windows)]
#[test]
fn share_links_or_says_why_not_and_its_copy_is_undone() {
    let sandbox = Sandbox::with(&[(PAGE, &page("name: a\ndescription: D", ""))]);
    let before = sandbox.snapshot();
    let run = sandbox.skill("share a --agent codex");
    if link(&sandbox, ".agents/skills/a").is_some() {
        sandbox.skill("undo").ok();
    } else {
        run.exits(2)
            .says("could not make a symlink")
            .says("add `--copy` to give other agents a copy");
    }
    assert_eq!(sandbox.snapshot(), before);
    sandbox.skill("share a --agent codex --copy").ok();
    assert_eq!(sandbox.read(".agents/skills/a/SKILL.md"), sandbox.read(PAGE));
    sandbox.skill("undo").ok();
    assert_eq!(sandbox.snapshot(), before);
}

#[test]
fn check_says_what_each_agent_rejects_ignores_or_reads_differently() {
    for (yaml, body, agent, expected) in [
        ("description: D", "", "gemini", "error agent-rejects"),
        ("name: a", "", "codex", "error agent-rejects"),
        ("name: 123\ndescription: D", "", "opencode", "error agent-rejects"),
        ("name: a\nargument-hint: [x]", "", "copilot", "error agent-rejects"),
        (
            &format!("name: a\ndescription: {}", "😀".repeat(513)),
            "",
            "copilot",
            "error agent-rejects",
        ),
        ("name: a\ndescription: D\ncontext: fork", "", "cursor", "warning agent-ignores"),
        (
            "name: a\ndescription: D\ndisable-model-invocation: true",
            "",
            "codex",
            "warning agent-ignores",
        ),
        ("name: a\ndescription: D", "$ARGUMENTS", "codex", "warning agent-differs"),
        ("name: a\ndescription: D", "$0", "opencode,claude", "warning agent-differs"),
        ("name: x:a\ndescription: D", "", "gemini", "warning agent-differs"),
    ] {
        let sandbox = Sandbox::with(&[(".agents/skills/a/SKILL.md", &page(yaml, body))]);
        assert_eq!(
            findings(&sandbox, &format!("check --agent {agent} --allow agent-cannot-see")),
            [expected],
            "{yaml}"
        );
    }
    assert_eq!(findings(&manual(), "check --agent pi"), ["warning agent-cannot-see"]);
}

#[test]
#[cfg_attr(windows, ignore = "needs links")]
fn list_shows_what_each_agent_loads() {
    let sandbox = manual();
    sandbox.write(".agents/skills/nameless/SKILL.md", page("description: D", "Body"));
    sandbox.skill("share a --agent codex").ok();
    sandbox.skill("list --agent claude,codex,gemini").ok().stdout_is(str![[r#"
AGENT   NAME       SCOPE    LEVEL  INVOKED BY  TOKENS
claude  /a         project  1      user        ~2
codex   /a         project  1      user        ~2
codex   /nameless  project  1      both        ~2
gemini  /a         project  1      both        ~2
gemini  /nameless  project  1      nobody      ~2      does not load: it has no `name`

"#]]);
}

#[cfg(unix)]
#[test]
fn the_wizard_offers_the_agents_that_the_repository_uses() {
    let sandbox = Sandbox::with(&[(".pi/prompts/a.md", "")]);
    let mut terminal = Terminal::start(&sandbox, &["new", "a", "--template", "research"]);
    let shown = terminal
        .answer("Pi", &format!("{DOWN} \r"))
        .answer("all my projects", "\r")
        .answer("Write this skill", "\r")
        .exits(0);
    assert!(
        shown.contains("--agent claude --agent pi") && link(&sandbox, ".agents/skills/a").is_some(),
        "{shown}"
    );
}

#[test]
fn a_switch_that_claude_code_misreads_is_not_made_false() {
    let text = page("argument-hint: [a] [b]\ndisable-model-invocation: true # manual", "Go");
    let sandbox = Sandbox::with(&[(".claude/skills/x/SKILL.md", &text)]);
    sandbox
        .skill("share x --agent gemini")
        .exits(1)
        .says("`true # manual`, which is neither true nor false");
}
