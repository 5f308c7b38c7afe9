//! `skill rename`, `--rename` and `--portable`, which share one engine.

use snapbox::str;

use crate::support::{Sandbox, page};

/// `%` stands for the name.
const USES: [(&str, &str); 6] = [
    (
        "README.md",
        "/% first. Run `/% now`, (/%), **/%**, _/%_ or 运行/%命令。\nCall Skill(%) or Skill(skill: \"%\").\n```\n/% now\n```\n",
    ),
    (
        ".claude/agents/helper.md",
        "---\nskills:\n  - %\n  - deployment\ndisallowedTools: Skill(% *)\n---\n",
    ),
    (".claude/agents/other.md", "---\nskills: lint, %\n---\n"),
    (".github/workflows/ci.yml", "prompt: /% main\nrun: claude -p \"/%\"\n"),
    ("ci.sh", "claude -p '/% now'\n"),
    (
        ".claude/settings.json",
        r#"{"permissions": {"allow": ["Skill(%)"], "deny": ["Skill(/%)"]}, "skillOverrides": {"%": "off"},
 "hooks": {"UserPromptExpansion": [{"matcher": "lint|%"}, {"matcher": "^%$"}]}}"#,
    ),
];

const LOOK_ALIKES: &str = "/deploy-prod /deploy:all /deployment /deploy_x /deploy.sh /deploy/x src/deploy ./deploy ~/deploy \
    **/deploy https://x.test/deploy [a](/deploy) <a href=\"/deploy\"> </deploy> ${X}/deploy Skill(deploy-prod) deploy\n";

#[test]
fn whole_name_uses_follow_and_look_alikes_do_not() {
    for (source, line) in [
        (".claude/skills/deploy/SKILL.md", "rename deploy ship"),
        (".claude/commands/deploy.md", "rename deploy ship"),
        (".claude/commands/deploy.md", "migrate --rename deploy=ship"),
    ] {
        let sandbox = Sandbox::with(&[
            (source, &page("name: deploy", "Use /deploy.")),
            ("docs/alike.md", LOOK_ALIKES),
        ]);
        USES.iter().for_each(|(path, text)| sandbox.write(path, text.replace('%', "deploy")));
        sandbox.skill(line).ok();
        for (path, text) in USES {
            assert_eq!(sandbox.read(path), text.replace('%', "ship"), "{line}");
        }
        assert_eq!(sandbox.read("docs/alike.md"), LOOK_ALIKES, "{line}");
        let moved = if line.starts_with("migrate") {
            ".claude/skills/ship/SKILL.md".into()
        } else {
            source.replace("deploy", "ship")
        };
        assert_eq!(sandbox.frontmatter(&moved)["name"], "ship");
        assert!(sandbox.read(&moved).ends_with("Use /ship.\n") && !sandbox.has(source));
    }
}

#[test]
fn what_is_ambiguous_is_listed_and_left() {
    let files = [("api.md", "POST /deploy\n"), ("app.js", "app.get('/deploy')\n")];
    let sandbox = Sandbox::with(&[(".claude/skills/deploy/SKILL.md", "D"), files[0], files[1]]);
    sandbox.skill("rename deploy ship").ok().stderr_is(str![[r#"
     Renamed /deploy -> /ship (.claude/skills/ship)
warning: left `/deploy` unchanged here, because it may not refer to the renamed command or skill
 --> api.md:1:6
1 | POST /deploy
  |      ^^^^^^^
  = help: if `/deploy` here does mean the renamed command or skill, change it to `/ship`
warning: left `/deploy` unchanged here, because it may not refer to the renamed command or skill
 --> app.js:1:10
1 | app.get('/deploy')
  |          ^^^^^^^
  = help: if `/deploy` here does mean the renamed command or skill, change it to `/ship`
    Finished 1 renamed; `skill undo` reverts this

"#]]);
    files.iter().for_each(|(path, text)| assert_eq!(sandbox.read(path), *text));
}

#[test]
fn a_skill_moves_with_its_files_and_the_paths_to_them() {
    let sandbox = Sandbox::with(&[
        (".claude/skills/a/SKILL.md", &page("name: a", "[x](references/x.md)")),
        (".claude/skills/a/references/x.md", "X"),
        (".claude/skills/ab/SKILL.md", "[a](../a/SKILL.md)"),
        ("README.md", ".claude/skills/a/references/x.md, .claude/skills/a/ and .claude/skills/ab"),
    ]);
    sandbox.skill("rename a b").ok();
    assert_eq!(sandbox.read(".claude/skills/b/SKILL.md"), page("name: b", "[x](references/x.md)"));
    assert_eq!(sandbox.read(".claude/skills/ab/SKILL.md"), "[a](../b/SKILL.md)");
    assert_eq!(
        sandbox.read("README.md"),
        ".claude/skills/b/references/x.md, .claude/skills/b/ and .claude/skills/ab"
    );
    assert!(!sandbox.has(".claude/skills/a"));
}

#[test]
fn a_denial_always_covers_the_new_name() {
    for (rule, after) in [
        ("Skill(git:push)", r#""Skill(publish)""#),
        ("Skill(git:push *)", r#""Skill(publish *)""#),
        ("Skill(git:*)", r#""Skill(git:*)", "Skill(publish)""#),
    ] {
        let settings = |rules: &str| format!(r#"{{"permissions": {{"deny": [{rules}]}}}}"#);
        let sandbox = Sandbox::with(&[
            (".claude/commands/git/push.md", "P"),
            (".claude/settings.json", &settings(&format!("\"{rule}\""))),
        ]);
        sandbox.skill("migrate --rename git:push=publish").ok();
        assert_eq!(sandbox.read(".claude/settings.json"), settings(after));
    }
}

#[test]
fn a_denial_that_cannot_follow_stops_the_rename_even_with_force() {
    let settings = ("~/.claude/settings.json", r#"{"permissions": {"deny": ["Skill(git:push)"]}}"#);
    let sandbox = Sandbox::with(&[(".claude/commands/git/push.md", "P"), settings]);
    let before = sandbox.snapshot();
    sandbox.skill("rename git:push publish --force").exits(1).says("Skill(publish)");
    sandbox
        .skill("migrate git:push --rename git:push=publish --force")
        .exits(1)
        .says("Skill(publish)");
    assert_eq!(sandbox.snapshot(), before);
}

#[test]
fn rules_follow_wherever_they_stand_and_keep_covering_others() {
    for (path, before, after) in [
        (
            ".claude/skills/k/SKILL.md",
            "---\ndisallowed-tools: Skill(deploy:*)\n---\n",
            "---\ndisallowed-tools: Skill(deploy:*), Skill(ship)\n---\n",
        ),
        (
            ".claude/agents/changelog-writer.md",
            "---\ndisallowedTools: Skill(deploy)\n---\n",
            "---\ndisallowedTools: Skill(ship)\n---\n",
        ),
        (
            "ci.yml",
            "args: --disallowedTools \"Skill(dep *)\"",
            "args: --disallowedTools \"Skill(dep *),Skill(ship)\"",
        ),
        (
            "ci/claude.json",
            r#"{"skillOverrides": {"deploy": "off"}}"#,
            r#"{"skillOverrides": {"ship": "off"}}"#,
        ),
        (
            "ci/settings.json",
            r#"{"permissions": {"deny": ["Skill(deploy)"]}}"#,
            r#"{"permissions": {"deny": ["Skill(ship)"]}}"#,
        ),
    ] {
        let sandbox = Sandbox::with(&[
            (".claude/commands/deploy.md", "D"),
            (".claude/commands/deploy-prod.md", "P"),
            (path, before),
        ]);
        sandbox.skill("rename deploy ship").ok();
        assert_eq!(sandbox.read(path), after);
    }
}

#[test]
fn ignore_rules_for_a_skills_files_follow_and_its_own_are_enough() {
    let sandbox = Sandbox::with(&[
        (".gitignore", ".claude/skills/s/.env\n.claude/skills/sx/\n"),
        (".claude/skills/s/SKILL.md", "S"),
        (".claude/skills/s/.gitignore", "cache/\n"),
        (".claude/skills/s/cache/x", ""),
    ]);
    sandbox.skill("rename s t").ok();
    assert_eq!(
        sandbox.read(".gitignore"),
        ".claude/skills/s/.env\n/.claude/skills/t/.env\n.claude/skills/sx/\n"
    );
    assert_eq!(sandbox.read(".claude/skills/t/.gitignore"), "cache/\n");
    assert!(!sandbox.has(".claude/skills/t/cache/.gitignore"));
}

#[test]
fn a_skill_that_a_manifest_lists_is_known_by_its_name_key() {
    let manifest = r#"{"name": "p", "skills": ["./extra/a"]}"#;
    for old in ["a", "alias", "p:alias"] {
        let sandbox = Sandbox::with(&[
            (".claude-plugin/plugin.json", manifest),
            ("extra/a/SKILL.md", &page("name: alias", "A")),
        ]);
        sandbox.skill(&format!("rename {old} zed")).ok().says("/p:alias -> /p:zed");
        assert_eq!(sandbox.read(".claude-plugin/plugin.json"), manifest.replace("/a", "/zed"));
        assert_eq!(sandbox.frontmatter("extra/zed/SKILL.md")["name"], "zed");
    }
}

#[test]
fn paths_routes_and_source_code_are_never_rewritten() {
    let files = [
        ("x.py", "skill = \"deploy\"\nopen(\"/home/claude/x\", \"/deploy\")\n"),
        ("robots.txt", "Disallow: /deploy\n"),
        (".github/workflows/a.yml", "run: |\n  ls \\\n  /deploy\n"),
        (
            "a.md",
            "It lives in `/deploy`.\n\n| `/deploy` | POST |\n\n```js\nfetch(`/deploy`)\n```\n```\nCOPY . /deploy\n```\n",
        ),
        (".claude/agents/a.md", "---\nskills: [pre.deploy, 部署deploy]\n---\n"),
    ];
    let sandbox = Sandbox::with(&files);
    sandbox.write(".claude/commands/deploy.md", "D");
    sandbox.skill("rename deploy ship").ok().says("may not refer to the renamed command or skill");
    files.iter().for_each(|(path, text)| assert_eq!(sandbox.read(path), *text));
}

#[test]
fn a_hidden_command_leaves_the_winners_uses_and_rules_alone() {
    let sandbox = Sandbox::with(&[
        (".claude/commands/audit.md", "Old"),
        (".claude/skills/audit/SKILL.md", "New"),
        ("README.md", "Run /audit."),
        (".claude/settings.json", r#"{"permissions": {"deny": ["Skill(audit)"]}}"#),
    ]);
    sandbox.skill("migrate --rename audit=audit-old").ok();
    assert_eq!(sandbox.read("README.md"), "Run /audit.");
    assert_eq!(
        sandbox.read(".claude/settings.json"),
        r#"{"permissions": {"deny": ["Skill(audit)", "Skill(audit-old)"]}}"#
    );
}

#[test]
fn portable_names_equal_their_folders_and_rename_gets_there_later() {
    let files = [
        (".claude/commands/git/commit.md", "Then /Create_Plan."),
        (".claude/commands/Create_Plan.md", "Plan."),
        ("README.md", "/git:commit"),
        (".claude/settings.json", r#"{"permissions": {"deny": ["Skill(git:commit)"]}}"#),
    ];
    let (at_once, later) = (Sandbox::with(&files), Sandbox::with(&files));
    at_once.skill("migrate --portable").ok().stderr_is(str![[r#"
    Migrated /Create_Plan -> .claude/skills/create-plan, as /create-plan
    Migrated /git:commit -> .claude/skills/git-commit, as /git-commit
     Updated .claude/settings.json (1 setting)
     Updated README.md (1 name)
    Finished 2 migrated; `skill undo` reverts this
        Next the description of 2 skills is only a title or a first line; run `skill upgrade --describe`

"#]]);
    assert_eq!(at_once.read("README.md"), "/git-commit");
    for line in ["migrate", "rename git:commit git-commit", "rename Create_Plan create-plan"] {
        later.skill(line).ok();
    }
    assert_eq!(later.snapshot(), at_once.snapshot());
}

#[test]
fn a_name_that_is_not_free_is_refused() {
    let sandbox =
        Sandbox::with(&[(".claude/skills/a/SKILL.md", "A"), (".claude/skills/b/SKILL.md", "B")]);
    let before = sandbox.snapshot();
    sandbox.skill("rename a plan").exits(1).stderr_is(str![[r#"
error: `/plan` is a built-in command in Claude Code
  = help: the name `plan-skill` is available
  = help: to use the name anyway, run `skill rename a plan --force`; where two skills or commands share a name, one overrides the other

"#]]);
    sandbox.skill("rename a b").exits(1).stderr_is(str![[r#"
error: `b` already exists, and will not be overwritten
 --> .claude/skills/b
  = help: the name `b-skill` is available

"#]]);
    for line in ["rename a b --force", "rename a ../x --force", "rename nothing c"] {
        sandbox.skill(line).exits(1);
    }
    sandbox.skill("rename a a").ok().says("has that name already");
    assert_eq!(sandbox.snapshot(), before);
}

#[cfg(unix)]
#[test]
fn links_to_a_skill_take_the_new_name_too() {
    let sandbox = Sandbox::with(&[(".agents/skills/a/SKILL.md", &page("name: a", "A"))]);
    sandbox.link(".claude/skills/a", "../../.agents/skills/a");
    let before = sandbox.snapshot();
    sandbox.skill("rename a b").ok();
    assert_eq!(
        sandbox.path(".claude/skills/b").read_link().unwrap().to_str(),
        Some("../../.agents/skills/b")
    );
    assert_eq!(sandbox.read(".claude/skills/b/SKILL.md"), page("name: b", "A"));
    sandbox.skill("undo").ok();
    assert_eq!(sandbox.snapshot(), before);
}
