//! Every layout that the client loads is known, and no name in it is lost. The names are those that the client gave.

use serde_json::{Value, json};

use crate::check::findings;
use crate::support::{Run, Sandbox};

const MANIFEST: &str = ".claude-plugin/plugin.json";
const MARKETPLACE: &str = ".claude-plugin/marketplace.json";
const PAGE: &str =
    "---\ndescription: Tidies a folder. Use when the user asks to tidy up.\n---\n1. Do it.\n";

/// Each path that does not end in `.md` is a skill's folder.
fn with_pages(paths: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new();
    for path in paths {
        sandbox.write(
            &if path.ends_with(".md") { path.to_string() } else { format!("{path}/SKILL.md") },
            PAGE,
        );
    }
    sandbox
}

fn put(sandbox: &Sandbox, path: &str, value: Value) {
    sandbox.write(path, format!("{value:#}"));
}

fn get(sandbox: &Sandbox, path: &str) -> Value {
    serde_json::from_str(&sandbox.read(path)).unwrap()
}

fn column(run: Run, key: &str) -> Vec<String> {
    run.ok().json()["entries"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it[key].as_str().unwrap().to_owned())
        .collect()
}

fn names(sandbox: &Sandbox, folder: &str) -> Vec<String> {
    column(sandbox.skill_in(folder, "list --format json"), "name")
}

#[test]
fn an_entrys_lists_follow_a_migration_a_rename_and_a_new_skill() {
    let sandbox = with_pages(&["skills/pdf", "skills/unlisted", "more/go.md"]);
    let file = |lists: &str| {
        format!(
            "{{\"plugins\": [{{\r\n\t\"name\": \"docs\",\r\n\t\"source\": \"./\",\r\n\t{lists}\r\n}}]}}"
        )
    };
    sandbox.write(
        MARKETPLACE,
        file("\"commands\": [\"./more/go.md\"],\r\n\t\"skills\": [\r\n\t\t\"./skills/pdf\"\r\n\t]"),
    );
    for line in ["migrate", "rename pdf paper", "new fresh --description Tidies"] {
        sandbox.skill(line).ok();
    }
    let skills = "\"skills\": [\r\n\t\t\"./skills/paper\",\r\n\t\t\"./skills/go\",\r\n\t\t\"./skills/fresh\"\r\n\t]";
    assert_eq!(sandbox.read(MARKETPLACE), file(skills));
    assert_eq!(names(&sandbox, "."), ["docs:fresh", "docs:go", "docs:paper"]);
}

#[test]
fn entries_that_share_a_source_each_keep_their_names_and_a_file_counts_once() {
    let sandbox = with_pages(&["skills/office/pdf", "skills/b", "commands/go.md"]);
    let entry =
        |name, skill| json!({"name": name, "source": "./", "strict": false, "skills": [skill]});
    put(
        &sandbox,
        MARKETPLACE,
        json!({"plugins": [entry("x", "./skills/office/pdf"), entry("y", "./skills/b")]}),
    );
    assert_eq!(names(&sandbox, "."), ["x:go", "x:pdf", "y:b"]);
    assert!(findings(&sandbox, "check").is_empty());
    sandbox.skill("migrate").ok();
    let entries = &get(&sandbox, MARKETPLACE)["plugins"];
    assert_eq!(entries[0]["skills"], json!(["./skills/office/pdf", "./skills/go"]));
    assert_eq!(entries[1]["skills"], json!(["./skills/b", "./skills/go"]));
}

#[test]
fn below_the_marketplace_an_entrys_skills_add_to_the_scan() {
    let sandbox = with_pages(&["all/x/skills/a", "all/x/extra/b", "extra/b"]);
    let entries = json!([{"name": "d", "source": "x", "skills": ["./extra/b"]}]);
    put(&sandbox, MARKETPLACE, json!({"metadata": {"pluginRoot": "./all"}, "plugins": entries}));
    assert_eq!(names(&sandbox, "all/x"), ["d:a", "d:b"]);
    sandbox.skill_in("all/x", "rename b c").ok();
    assert_eq!(get(&sandbox, MARKETPLACE)["plugins"][0]["skills"], json!(["./extra/c"]));
}

#[test]
fn a_page_at_a_plugins_root_keeps_loading_and_is_renamed_in_place() {
    let sandbox = with_pages(&["commands/go.md"]);
    sandbox.write("SKILL.md", PAGE.replacen("---\n", "---\nname: solo\n", 1));
    put(&sandbox, MANIFEST, json!({"name": "p"}));
    sandbox.skill("check").ok();
    sandbox.skill("migrate").ok();
    assert_eq!(get(&sandbox, MANIFEST)["skills"], json!(["./"]));
    sandbox.skill("rename solo duo").ok();
    assert_eq!(names(&sandbox, "."), ["p:duo", "p:go"]);
    assert_eq!(sandbox.frontmatter("SKILL.md")["name"], "duo");
}

#[test]
fn commands_as_an_object() {
    let sandbox = with_pages(&["more/a.md", "more/b.md"]);
    let (tuned, inline) =
        (json!({"source": "./more/b.md", "model": "haiku"}), json!({"content": "Hi"}));
    put(
        &sandbox,
        MANIFEST,
        json!({"name": "p", "commands": {"x": {"source": "./more/a.md"}, "y": tuned, "z": inline}}),
    );
    assert_eq!(names(&sandbox, "."), ["p:x", "p:y", "p:z"]);
    sandbox.skill("rename x w").ok();
    assert_eq!(get(&sandbox, MANIFEST)["commands"]["w"], json!({"source": "./more/w.md"}));
    sandbox.skill("migrate").exits(1).says("a manifest cannot give settings to a skill");
    assert_eq!(get(&sandbox, MANIFEST)["commands"], json!({"y": tuned, "z": inline}));
    assert!(sandbox.has("skills/w/SKILL.md"));
}

#[test]
fn a_plugin_inside_the_skills_folder() {
    let sandbox = with_pages(&[".claude/skills/kit/skills/lint", "sub/a.md"]);
    put(&sandbox, &format!(".claude/skills/kit/{MANIFEST}"), json!({"name": "kit"}));
    assert_eq!(names(&sandbox, "."), ["kit:lint"]);
    assert!(findings(&sandbox, "check").is_empty() && names(&sandbox, "sub").is_empty());
    put(&sandbox, ".claude/settings.json", json!({"enabledPlugins": {"kit@skills-dir": false}}));
    assert!(names(&sandbox, ".").is_empty());
}

#[test]
fn a_skill_that_is_listed_and_scanned_loads_once() {
    let sandbox = with_pages(&["skills/a"]);
    put(&sandbox, MANIFEST, json!({"name": "p", "skills": ["./skills/a"]}));
    put(&sandbox, MARKETPLACE, json!({"plugins": [{"name": "other", "source": "./"}]}));
    assert_eq!(names(&sandbox, "."), ["p:a"]);
    assert!(findings(&sandbox, "check").is_empty());
}

#[test]
fn a_manifest_that_stops_the_plugin_loading() {
    let sandbox = with_pages(&["skills/a"]);
    for rest in [
        r#""skills": "../skills/""#,
        r#""skills": "skills""#,
        r#""skills": 5"#,
        r#""agents": ["./agents"]"#,
        "",
    ] {
        sandbox.write(MANIFEST, format!(r#"{{"name": "p", {rest}}}"#));
        assert!(names(&sandbox, ".").is_empty(), "{rest}");
        assert_eq!(findings(&sandbox, "check"), ["error broken-plugin"], "{rest}");
    }
}

#[test]
fn an_installed_plugin_is_listed_while_enabled_and_never_edited() {
    let sandbox = with_pages(&[
        "~/.claude/plugins/cache/1/skills/pdf",
        "~/.claude/plugins/cache/1/commands/go.md",
    ]);
    let record =
        json!([{"scope": "user", "installPath": sandbox.path("~/.claude/plugins/cache/1")}]);
    put(
        &sandbox,
        "~/.claude/plugins/installed_plugins.json",
        json!({"version": 2, "plugins": {"docs@shop": record}}),
    );
    assert!(names(&sandbox, ".").is_empty());
    put(&sandbox, "~/.claude/settings.json", json!({"enabledPlugins": {"docs@shop": true}}));
    assert_eq!(names(&sandbox, "."), ["docs:go", "docs:pdf"]);
    let before = sandbox.snapshot();
    sandbox.skill("rename docs:pdf x").exits(1).says("comes from an installed plugin");
    sandbox.skill("migrate --global --workspace");
    assert_eq!(sandbox.snapshot(), before);
    put(&sandbox, ".claude/settings.local.json", json!({"enabledPlugins": {"docs@shop": false}}));
    assert!(names(&sandbox, ".").is_empty());
}

#[test]
#[cfg_attr(windows, ignore = "needs git")]
fn a_worktree_borrows_the_main_checkouts_skills() {
    let sandbox = with_pages(&[".claude/commands/deploy.md"]);
    for line in [
        "init -q",
        "add -A",
        "-c user.name=t -c user.email=t@example.org commit -qm a",
        "worktree add -q ../second",
    ] {
        assert!(sandbox.program("git").args(line.split(' ')).status().unwrap().success());
    }
    sandbox.write(".claude/skills/mine/SKILL.md", PAGE);
    sandbox.skill_in("../second", "migrate").exits(1).says("`/mine` would no longer load");
    assert_eq!(names(&sandbox, "../second"), ["deploy", "mine"]);
    std::fs::create_dir(sandbox.path("../second/.claude/skills")).unwrap();
    assert_eq!(names(&sandbox, "../second"), ["deploy"]);
}

#[test]
fn settings_decide_who_invokes() {
    let sandbox = with_pages(&[
        ".claude/skills/a",
        ".claude/skills/b",
        ".claude/skills/c",
        ".claude/skills/d",
    ]);
    let overrides = json!({"a": "off", "b": "user-invocable-only", "c": "name-only"});
    put(
        &sandbox,
        ".claude/settings.json",
        json!({"skillOverrides": overrides, "permissions": {"deny": ["Skill(d *)"]}}),
    );
    assert_eq!(
        column(sandbox.skill("list --format json"), "invoked_by"),
        ["nobody", "user", "both", "user"]
    );
}

#[test]
fn a_codex_skill_is_no_rival_in_claude_code() {
    let sandbox = with_pages(&[".claude/commands/a.md"]);
    sandbox.write(".codex/skills/a/SKILL.md", PAGE.replacen("---\n", "---\nname: a\n", 1));
    sandbox.skill("migrate").ok();
    assert!(sandbox.has(".claude/skills/a/SKILL.md"));
}

#[test]
fn other_agents_folders() {
    let moved = ["~/c/skills/home", "~/.codex/skills/left", "~/x/opencode/skills/config"];
    let sandbox = with_pages(
        &[&[".agents/skills/group/deep", ".opencode/skill/single"], &moved[..]].concat(),
    );
    let list = |agent| {
        let mut command = sandbox.command(&["list", "--format", "json", "--agent", agent]);
        command.env("CODEX_HOME", sandbox.path("~/c")).env("XDG_CONFIG_HOME", sandbox.path("~/x"));
        column(Run::of(command), "name")
    };
    assert_eq!(list("opencode"), ["config", "deep", "single"]);
    assert_eq!(list("codex"), ["deep", "home"]);
    assert!(list("gemini").is_empty());
}
