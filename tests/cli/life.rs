//! A skill's whole life: moving it between scopes, removing it, and leaving an installer's alone.

use snapbox::str;

use crate::support::{Sandbox, page};

const LINT: &str = ".claude/skills/lint/SKILL.md";
const SETTINGS: &str = ".claude/settings.json";

/// Runs `line`, has `check` look at the result, and then undoes it.
fn assert_undone(sandbox: &Sandbox, line: &str, check: impl FnOnce(crate::support::Run)) {
    let before = sandbox.snapshot();
    check(sandbox.skill(line).ok());
    sandbox.skill("undo").ok();
    assert_eq!(sandbox.snapshot(), before);
}

#[test]
#[cfg_attr(windows, ignore = "needs links")]
fn a_personal_skill_goes_to_the_project_with_its_links() {
    let sandbox = Sandbox::with(&[
        ("~/.claude/skills/lint/SKILL.md", "Read ~/.claude/skills/lint/rules.md."),
        ("~/.claude/skills/lint/rules.md", "Rules"),
    ]);
    sandbox.link("~/.agents/skills/lint", "../../.claude/skills/lint");
    assert_undone(&sandbox, "move lint --to project", |_| {
        assert_eq!(
            sandbox.read(".agents/skills/lint/SKILL.md"),
            "Read ${CLAUDE_SKILL_DIR}/rules.md."
        );
        assert!(
            !sandbox.has("~/.claude/skills/lint")
                && !sandbox.path("~/.agents/skills/lint").is_symlink()
        );
    });
}

#[test]
fn a_project_skill_goes_home_and_paths_follow() {
    let sandbox = Sandbox::with(&[
        (LINT, "Lint."),
        ("CLAUDE.md", "See @.claude/skills/lint/SKILL.md, and run /lint."),
    ]);
    assert_undone(&sandbox, "move lint --to personal", |_| {
        assert_eq!(
            sandbox.read("CLAUDE.md"),
            "See @~/.claude/skills/lint/SKILL.md, and run /lint."
        );
        assert_eq!(sandbox.read("~/.claude/skills/lint/SKILL.md"), "Lint.");
    });
}

#[test]
fn skills_become_a_plugin_and_their_uses_and_denials_follow() {
    let sandbox = Sandbox::with(&[
        (LINT, &page("name: lint\ndescription: Lints.", "Lint.")),
        (".claude/skills/ship/SKILL.md", &page("description: Ships.", "Run /lint first.")),
        (SETTINGS, r#"{"permissions": {"deny": ["Skill(ship)"]}}"#),
        ("README.md", "It is in `.claude/skills/lint/SKILL.md`."),
    ]);
    assert_undone(&sandbox, "move lint ship --to plugins/team", |mut run| {
        run.stderr = regex::Regex::new("@project-[0-9a-f]{6}")
            .unwrap()
            .replace(&run.stderr, "@project-HASH")
            .into();
        run.stderr_is(str![[r#"
       Moved /lint -> plugins/team/skills/lint, as /team:lint
       Moved /ship -> plugins/team/skills/ship, as /team:ship
     Updated .claude/settings.json (1 setting)
     Updated .claude-plugin/marketplace.json (new)
     Updated README.md (1 path)
     Updated plugins/team/.claude-plugin/plugin.json (new)
    Finished 2 moved; `skill undo` reverts this
        Next install the plugin to load its skills: `claude plugin marketplace add ./`, then `claude plugin install team@project-HASH`

"#]]);
        assert!(
            sandbox.read("plugins/team/skills/ship/SKILL.md").contains("Run /team:lint first.")
        );
        assert!(sandbox.read(SETTINGS).contains("Skill(team:ship)"));
        assert_eq!(sandbox.read("README.md"), "It is in `plugins/team/skills/lint/SKILL.md`.");
    });
    sandbox.skill("move lint ship --to plugins/team").ok();
    sandbox.skill("move team:ship --to plugins/other").ok();
    assert!(sandbox.read(".claude-plugin/marketplace.json").contains("./plugins/other"));
    sandbox.skill("move other:ship team:lint --to project").ok();
    assert!(sandbox.read(".claude/skills/ship/SKILL.md").contains("Run /lint first."));
    assert!(sandbox.read(SETTINGS).contains("Skill(ship)"));
}

#[test]
fn a_move_lifts_no_denial_overwrites_nothing_and_commits_no_key() {
    for (path, text, line, cause) in [
        (
            SETTINGS,
            r#"{"skillOverrides": {"lint": "off"}}"#,
            "move lint --to kit --force",
            "does not apply in a plugin",
        ),
        (
            SETTINGS,
            r#"{"permissions": {"deny": ["Read(./.claude/skills/**)"]}}"#,
            "move lint --to personal --force",
            "would stop applying",
        ),
        (
            "~/.claude/skills/lint/SKILL.md",
            "Mine",
            "move lint --to personal --force",
            "already exists",
        ),
        ("~/.claude/skills/mine/.env", "KEY=1", "move mine --to project", "contains credentials"),
        ("unrelated", "", "move lint --to ../elsewhere", "must be in this repository"),
    ] {
        let sandbox = Sandbox::with(&[
            (LINT, "Lint."),
            ("~/.claude/skills/mine/SKILL.md", "Mine"),
            (path, text),
        ]);
        let before = sandbox.snapshot();
        sandbox.skill(line).exits(1).says(cause);
        assert_eq!(sandbox.snapshot(), before);
    }
}

#[test]
#[cfg_attr(windows, ignore = "needs links")]
fn remove_takes_links_and_switches_and_lists_the_uses() {
    let sandbox = Sandbox::with(&[
        (LINT, "Lint."),
        (SETTINGS, r#"{"skillOverrides": {"lint": "off", "other": "off"}}"#),
        ("opencode.json", r#"{"permission": {"skill": {"lint": "deny"}}}"#),
        ("CLAUDE.md", "Run /lint before a commit."),
    ]);
    sandbox.link(".agents/skills/lint", "../../.claude/skills/lint");
    assert_undone(&sandbox, "remove lint", |run| {
        run.stderr_is(str![[r#"
     Removed .claude/skills/lint
     Removed .agents/skills/lint
     Updated .claude/settings.json (1 setting)
     Updated opencode.json (1 setting)
warning: this file still refers to the removed command or skill
 --> CLAUDE.md:1:6
1 | Run /lint before a commit.
  |      ^^^^
    Finished /lint was removed; `skill undo` reverts this

"#]]);
        assert_eq!(sandbox.read(SETTINGS), r#"{"skillOverrides": {"other": "off"}}"#);
    });
}

#[test]
#[cfg_attr(windows, ignore = "needs links")]
fn remove_keeps_what_is_not_its_own() {
    let sandbox = Sandbox::with(&[
        ("vendor/lint/SKILL.md", "Kept elsewhere"),
        ("~/.claude/commands/lint.md", "Personal"),
        (SETTINGS, r#"{"skillOverrides": {"lint": "off"}}"#),
    ]);
    sandbox.link(".claude/skills/lint", "../../vendor/lint");
    sandbox.skill("remove lint").ok().says("another personal command has the same name");
    assert!(
        sandbox.has("vendor/lint/SKILL.md")
            && sandbox.read(SETTINGS).contains("off")
            && !sandbox.has(LINT)
    );
}

#[test]
fn a_manifest_drops_a_removed_skill() {
    let manifest = ".claude-plugin/plugin.json";
    let sandbox = Sandbox::with(&[
        (manifest, r#"{"name": "p", "skills": ["./x/a", "./x/b"]}"#),
        ("x/a/SKILL.md", "A"),
        ("x/b/SKILL.md", "B"),
    ]);
    assert_undone(&sandbox, "remove a", |_| {
        assert_eq!(sandbox.read(manifest), r#"{"name": "p", "skills": ["./x/b"]}"#)
    });
}

#[test]
fn an_installed_skill_is_changed_only_by_force() {
    let marked = page("metadata:\n  github-repo: team/skills", "Run /other.");
    for (path, text) in [
        ("skills-lock.json", r#"{"version": 1, "skills": {"lint": {"source": "team/skills"}}}"#),
        (
            "apm.lock.yaml",
            "dependencies:\n- repo_url: team/skills\n  deployed_files:\n  - .claude/skills/lint\n",
        ),
        (LINT, &marked),
    ] {
        let sandbox = Sandbox::with(&[
            (LINT, "Run /other."),
            (".claude/commands/other.md", "Other"),
            (path, text),
        ]);
        for line in [
            "upgrade lint --level 2",
            "rename lint check-it",
            "move lint --to personal",
            "remove lint",
        ] {
            sandbox.skill(line).exits(1).says("installed from `team/skills`");
        }
        sandbox.skill("rename other another").ok().says("was not updated");
        sandbox.skill("upgrade lint --level 2 --force").ok();
    }
}

#[test]
#[cfg_attr(windows, ignore = "needs links")]
fn other_agents_keep_their_way_in_and_unused_ones_get_none() {
    for link in [".agents/skills/lint", ".cursor/skills/lint"] {
        let sandbox = Sandbox::with(&[(LINT, "Lint.")]);
        sandbox.link(link, "../../.claude/skills/lint");
        assert_undone(&sandbox, "move lint --to personal", |_| {
            // Cursor reads Claude Code's folder, and needs no symlink.
            assert_eq!(sandbox.has("~/.agents/skills/lint/SKILL.md"), link.starts_with(".agents"));
            assert!(!sandbox.has("~/.gemini"));
        });
    }
    let sandbox = Sandbox::with(&[(LINT, "Lint."), (".agents/skills/lint/SKILL.md", "Lint.")]);
    sandbox.skill("move lint --to plugins/team").ok().says("does not change that agent's skill");
}

#[test]
fn a_plugin_that_picks_its_skills_lists_the_new_one() {
    const MARKETPLACE: &str = ".claude-plugin/marketplace.json";
    let entry = r#"{"name": "m", "owner": {"name": "o"},
        "plugins": [{"name": "one", "source": "./", "strict": false, "skills": ["./skills/k"]}]}"#;
    let sandbox =
        Sandbox::with(&[(LINT, "Lint."), ("skills/k/SKILL.md", "K."), (MARKETPLACE, entry)]);
    assert_undone(&sandbox, "move lint --to .", |_| {
        assert!(sandbox.read(MARKETPLACE).contains(r#"["./skills/k", "./skills/lint"]"#));
    });
}

#[test]
fn a_skill_that_leaves_a_plugin_still_reaches_its_own_files() {
    let sandbox = Sandbox::with(&[
        ("team/.claude-plugin/plugin.json", r#"{"name": "team"}"#),
        ("team/skills/lint/SKILL.md", "Run ${CLAUDE_PLUGIN_ROOT}/skills/lint/run.sh now."),
        ("team/skills/lint/run.sh", "true"),
    ]);
    assert_undone(&sandbox, "move team/skills/lint --to project", |_| {
        assert_eq!(sandbox.read(LINT), "Run ${CLAUDE_SKILL_DIR}/run.sh now.");
    });
}

#[test]
fn ties_to_the_old_place_are_reported() {
    let sandbox = Sandbox::with(&[
        (LINT, "See [rules](../../../docs/rules.md)."),
        (
            ".claude/skills/lint/bin/run.sh",
            "cat \"$(dirname $0)/../SKILL.md\" \"$(dirname $0)/../../../../docs/rules.md\"",
        ),
        ("docs/rules.md", "Rules"),
        ("CLAUDE.md", "See .claude/skills/lint/SKILL.md."),
    ]);
    sandbox
        .skill("move lint --to personal")
        .exits(1)
        .says("a script would no longer find `docs/rules.md`");
    assert_undone(&sandbox, "move lint --to personal --force", |run| {
        _ = run.says("now points to a personal skill")
    });
    sandbox
        .skill("move lint --to plugins/team --force")
        .ok()
        .says("which an installed copy of the plugin does not have");
}

#[test]
fn undo_takes_a_skill_out_of_a_plugin_that_is_the_whole_repository() {
    let sandbox =
        Sandbox::with(&[(LINT, "Lint."), (".claude-plugin/plugin.json", r#"{"name": "team"}"#)]);
    assert_undone(&sandbox, "move lint --to .", |_| assert!(sandbox.has("skills/lint/SKILL.md")));
}

#[test]
fn a_rename_names_the_copy_that_stays() {
    let sandbox = Sandbox::with(&[(LINT, "Lint."), (".agents/skills/lint/SKILL.md", "Lint.")]);
    sandbox
        .skill("rename lint tidy")
        .ok()
        .says("does not change that agent's skill")
        .says(".agents/skills/lint/SKILL.md");
}
