//! What must follow a move: paths, settings, git, links and plugin manifests.

use snapbox::str;

use crate::support::{Run, Sandbox, page};

const COMMIT: (&str, &str) = (".claude/commands/git/commit.md", "Commit.");

#[test]
fn exact_paths_follow_and_look_alikes_do_not() {
    let (old, new) = ("commands/git/commit.md", "skills/git-commit/SKILL.md");
    let follow = [
        "`.claude/%`",
        "@.claude/%.",
        "./.claude/%:12",
        "见.claude/%文件",
        "[a](../.claude/%#top) [b](/.claude/%)",
        "${CLAUDE_PROJECT_DIR}/.claude/% \"$CLAUDE_PROJECT_DIR\"/.claude/%",
        "[ref]: <../.claude/%>",
    ];
    let stay = [
        "~/.claude/% $HOME/.claude/% \"${HOME}\"/.claude/%",
        "https://example.com/x/.claude/% [a](https://example.com/.claude/%)",
        "other/.claude/% my.claude/% % .claude/sub%",
        ".claude/%x .claude/%.bak",
    ];
    let text = |path: &str| {
        follow.join("\r\n").replace('%', path) + "\r\n" + &stay.join("\r\n").replace('%', old)
    };
    let sandbox = Sandbox::with(&[
        COMMIT,
        ("docs/a.md", &format!("\u{feff}{}", text(old))),
        ("CHANGELOG.md", &text(old)),
    ]);
    sandbox.skill("migrate").ok();
    assert_eq!(sandbox.read("docs/a.md"), format!("\u{feff}{}", text(new)));
    assert_eq!(sandbox.read("CHANGELOG.md"), text(old));
}

#[test]
fn configuration_follows_even_where_git_ignores_it_but_another_tree_keeps_its_own() {
    let path = "Read(.claude/commands/git/commit.md)";
    let sandbox = Sandbox::with(&[
        COMMIT,
        (".gitignore", "*.local.*\n"),
        ("CLAUDE.local.md", path),
        (".claude/settings.local.json", &format!(r#"{{"permissions": {{"allow": ["{path}"]}}}}"#)),
        ("starter/.claude/commands/git/commit.md", "Theirs."),
        ("starter/README.md", path),
    ]);
    sandbox.skill("migrate").ok();
    for file in ["CLAUDE.local.md", ".claude/settings.local.json"] {
        assert!(sandbox.read(file).contains("Read(.claude/skills/git-commit/SKILL.md)"), "{file}");
    }
    assert_eq!(sandbox.read("starter/README.md"), path);
}

#[test]
fn the_folder_as_a_whole_is_listed_and_a_link_to_it_is_fixed() {
    let sandbox = Sandbox::with(&[
        (".claude/commands/my notes.md", "N"),
        ("README.md", "[all](.claude/commands/) [one](.claude/commands/my%20notes.md)\n"),
        ("lint.md", "All are in .claude/commands/*.md for now.\n"),
    ]);
    sandbox.skill("migrate").ok().stderr_is(str![[r#"
    Migrated /my notes -> .claude/skills/my notes
     Updated README.md (2 paths)
note: this line mentions the folder `.claude/commands`, and files are being moved out of that folder
 --> lint.md:1:20
1 | All are in .claude/commands/*.md for now.
  |                    ^^^^^^^^
  = help: check whether the line should refer to the skills folder instead
    Finished 1 migrated; `skill undo` reverts this
        Next the description of 1 skill is only a title or a first line; run `skill upgrade --describe`

"#]]);
    assert_eq!(
        sandbox.read("README.md"),
        "[all](.claude/skills/) [one](.claude/skills/my%20notes/SKILL.md)\n"
    );
}

#[test]
fn settings_mean_the_same_and_keep_their_formatting() {
    let before = "\u{feff}{\r\n\t\"permissions\": {\r\n\t\t\"allow\": [\"Skill(git:co:*)\", \"Read\"],\r\n\t\t\"ask\": [\"Skill(git:*)\"],\r\n\
        \t\t\"deny\": [\r\n\t\t\t\"Skill(/git:commit *)\"\r\n\t\t]\r\n\t},\r\n\t\"skillOverrides\": { \"git:commit\" : \"off\" },\r\n\
        \t\"hooks\": {\"UserPromptExpansion\": [{\"matcher\": \"git:.*\"}, {\"matcher\": \"other\"}]}\r\n}";
    let sandbox = Sandbox::with(&[COMMIT, (".claude/settings.local.json", before)]);
    sandbox.skill("migrate").ok();
    let after = (before.replace("co:*)\",", "co:*)\", \"Skill(git-commit)\","))
        .replace(" *)\"", " *)\",\r\n\t\t\t\"Skill(git-commit)\"")
        .replace("\"git:commit\" :", "\"git-commit\" :")
        .replace("git:.*", "git:.*|^git-commit$");
    assert_eq!(sandbox.read(".claude/settings.local.json"), after);
}

#[test]
fn a_setting_outside_the_scope_holds_the_command_and_force_switches_nothing_on() {
    let sandbox = Sandbox::with(&[
        COMMIT,
        ("~/.claude/settings.json", r#"{"skillOverrides": {"git:commit": "off"}}"#),
    ]);
    let before = sandbox.snapshot();
    sandbox.skill("migrate git:commit --force").exits(1).stderr_is(str![[r#"
warning[outside-setting]: held `/git:commit`: this setting would stop applying after the move, and it is not updated, because this command may not edit the settings file
 --> ~/.claude/settings.json:1:21
1 | {"skillOverrides": {"git:commit": "off"}}
  |                     ^^^^^^^^^^^^^^^^^^^
  = help: add `"git-commit": "off"` to that settings file, and run the command again
    Finished 1 held, 1 decision left

"#]]);
    assert_eq!(sandbox.snapshot(), before);
    sandbox.write(
        "~/.claude/settings.json",
        r#"{"skillOverrides": {"git:commit": "off", "git-commit": "off"}}"#,
    );
    sandbox.skill("migrate").ok();
}

#[test]
fn a_setting_that_would_start_to_apply_holds_the_command() {
    for settings in [
        r#"{"permissions": {"allow": ["Skill(git-commit)"]}}"#,
        r#"{"permissions": {"deny": ["Skill(git-:*)"]}}"#,
        r#"{"skillOverrides": {"git-commit": "off"}}"#,
    ] {
        let sandbox = Sandbox::with(&[COMMIT, (".claude/settings.json", settings)]);
        sandbox.skill("migrate").exits(1).says("an existing setting would start to apply");
    }
}

fn git(sandbox: &Sandbox, line: &str) -> String {
    let mut git = sandbox.program("git");
    git.args(line.split(' '));
    Run::of(git).ok().stdout
}

/// The files that git can track after migrating under these rules, and what each ignore file has gained.
fn trackable(rules: &[(&str, &str)], force_added: &str) -> (String, String) {
    let sandbox = Sandbox::new();
    git(&sandbox, "init -q");
    for file in ["commands/build.md", "commands/mine.md", "skills/private/SKILL.md", "notes.txt"] {
        sandbox.write(&format!(".claude/{file}"), "Text");
    }
    rules.iter().for_each(|(file, text)| sandbox.write(file, text));
    git(&sandbox, format!("add -f -- {force_added}").trim_end());
    let index = std::fs::read(sandbox.path(".git/index")).ok();
    sandbox.skill("migrate").ok();
    assert_eq!(std::fs::read(sandbox.path(".git/index")).ok(), index);
    let listed = git(&sandbox, "ls-files --others --exclude-standard .claude")
        .replace(".claude/", "")
        .replace("/SKILL.md", "");
    let added = rules.iter().map(|(file, text)| sandbox.read(file).replacen(text, "", 1));
    (listed.trim_end().replace('\n', " "), added.collect())
}

#[test]
#[cfg_attr(windows, ignore = "needs git")]
fn git_tracks_and_ignores_what_it_did() {
    let check = |rules: &[(&str, &str)], force_added, listed: &str, added: &str| {
        assert_eq!(trackable(rules, force_added), (listed.into(), added.into()), "{rules:?}");
    };
    check(
        &[(".gitignore", "build/\r\n.claude/commands/mine.md")],
        "",
        "notes.txt skills/build skills/private",
        "\r\n!/.claude/skills/build/\r\n/.claude/skills/mine/\r\n",
    );
    check(
        &[(".gitignore", ".claude/*\n!.claude/commands/\n")],
        "",
        "skills/build skills/mine",
        "!/.claude/skills/\n/.claude/skills/*\n!/.claude/skills/build/\n!/.claude/skills/mine/\n",
    );
    check(&[(".gitignore", ".claude/\n")], "", "", "");
    check(
        &[(".gitignore", ".claude/\n")],
        ".claude/commands/build.md",
        "skills/build",
        "!/.claude/\n/.claude/*\n!/.claude/skills/\n/.claude/skills/*\n!/.claude/skills/build/\n/.claude/skills/build/*\n!/.claude/skills/build/SKILL.md\n",
    );
    let without_mine = "notes.txt skills/build skills/private";
    check(&[(".git/info/exclude", "mine.md\n")], "", without_mine, "");
    check(&[("~/.config/git/ignore", "mine.md\n")], "", without_mine, "");
    check(
        &[(".claude/commands/.gitignore", "mine.md\n")],
        "",
        &format!("commands/.gitignore {without_mine}"),
        "",
    );
}

#[cfg(unix)]
#[test]
fn a_linked_command_becomes_a_link_unless_it_needs_an_edit() {
    let sandbox = Sandbox::with(&[("prompts/a.md", "A"), ("prompts/b.md", "B")]);
    sandbox.link(".claude/commands/a.md", "../../prompts/a.md");
    sandbox.link(".claude/commands/ns/b.md", "../../../prompts/b.md");
    sandbox.skill("migrate").exits(1).says("would require editing the symlink's target");
    assert_eq!(
        sandbox.path(".claude/skills/a/SKILL.md").read_link().unwrap().to_str(),
        Some("../../../prompts/a.md")
    );
    sandbox.skill("migrate ns:b --force").ok();
    assert!(!sandbox.path(".claude/skills/ns-b/SKILL.md").is_symlink());
    assert_eq!([sandbox.read("prompts/a.md"), sandbox.read("prompts/b.md")], ["A", "B"]);
}

#[cfg(unix)]
#[test]
fn a_shared_folder_is_held_and_keep_leaves_its_sources() {
    for (real, link, target) in [
        (".agents/commands", ".claude/commands", "../.agents/commands"),
        (".claude/commands", ".cursor/commands", "../.claude/commands"),
    ] {
        let sandbox = Sandbox::with(&[
            (&format!("{real}/ns/a.md"), &page("description: A", "[r](../../../README.md)")),
            ("README.md", ""),
        ]);
        sandbox.link(link, target);
        let before = sandbox.snapshot();
        sandbox.skill("migrate").exits(1).says("--keep`");
        assert_eq!(sandbox.snapshot(), before);
        sandbox.skill("migrate --keep").ok();
        assert!(
            sandbox.has(&format!("{real}/ns/a.md")) && sandbox.has(".claude/skills/ns-a/SKILL.md")
        );
        let after = sandbox.snapshot();
        for again in ["migrate --keep", "migrate", "migrate --check"] {
            sandbox.skill(again).ok().says("1 migrated earlier");
        }
        assert_eq!(sandbox.snapshot(), after);
    }
}

#[cfg(unix)]
#[test]
fn nothing_is_written_through_a_linked_skills_folder() {
    let sandbox = Sandbox::with(&[COMMIT, ("~/elsewhere/x", "")]);
    sandbox.link(".claude/skills", "../../home/elsewhere");
    let before = sandbox.snapshot();
    sandbox
        .skill("migrate git:commit --force")
        .exits(1)
        .says("the symlink points outside the project");
    assert_eq!(sandbox.snapshot(), before);
}

#[test]
fn a_plugins_manifest_stays_true() {
    for (command, other, before, after) in [
        (
            ".claude/commands/a.md",
            "x",
            r#"{"name": "p", "commands": ["./.claude/commands/a.md"]}"#,
            r#"{"name": "p", "skills": ["./.claude/skills/a"]}"#,
        ),
        ("commands/a.md", "x", r#"{"name": "p"}"#, r#"{"name": "p"}"#),
        (
            "commands/a.md",
            "x",
            "{\n  \"name\": \"p\",\n  \"commands\": \"./commands\"\n}",
            "{\n  \"name\": \"p\"\n}",
        ),
        (
            "x/a.md",
            "commands/off.md",
            r#"{"commands": ["./x/a.md"], "name": "p"}"#,
            r#"{"commands": [], "name": "p"}"#,
        ),
        (
            ".claude/commands/a.md",
            "x",
            r#"{"name": "p", "commands": "./.claude/commands"}"#,
            r#"{"name": "p", "skills": ["./.claude/skills"]}"#,
        ),
        (
            ".claude/commands/a.md",
            ".claude/skills/private/SKILL.md",
            r#"{"name": "p", "skills": ["./more"], "commands": ["./.claude/commands"]}"#,
            r#"{"name": "p", "skills": ["./more", "./.claude/skills/a"]}"#,
        ),
    ] {
        let sandbox = Sandbox::with(&[
            (command, &page("description: A", "A")),
            (other, "Other"),
            (".claude-plugin/plugin.json", before),
        ]);
        sandbox.skill("migrate").ok().says("1 migrated");
        assert_eq!(sandbox.read(".claude-plugin/plugin.json"), after);
    }
}

#[test]
fn in_a_plugin_a_declared_name_stays_live() {
    let sandbox = Sandbox::with(&[
        ("p/.claude-plugin/plugin.json", r#"{"name": "p"}"#),
        (
            "p/commands/a.md",
            &page("name: z\ndescription: A", "See ${CLAUDE_PLUGIN_ROOT}/commands/a.md"),
        ),
        ("p/commands/ns/b.md", &page("name: y\ndescription: B", "B")),
    ]);
    sandbox
        .skill("migrate -C p")
        .exits(1)
        .says("held `/p:ns:b`: the new skill would no longer run as `/p:ns:y`");
    assert_eq!(
        sandbox.read("p/skills/a/SKILL.md"),
        page("name: z\ndescription: A", "See ${CLAUDE_PLUGIN_ROOT}/skills/a/SKILL.md")
    );
}

#[test]
fn a_guard_on_the_commands_folder_guards_the_skill() {
    let settings = |rules: &str| format!(r#"{{"permissions": {{"deny": [{rules}]}}}}"#);
    let sandbox = Sandbox::with(&[
        COMMIT,
        (".claude/settings.json", &settings(r#""Edit(./.claude/commands/**)""#)),
    ]);
    sandbox.skill("migrate").ok();
    let after = r#""Edit(./.claude/commands/**)", "Edit(./.claude/skills/git-commit/SKILL.md)""#;
    assert_eq!(sandbox.read(".claude/settings.json"), settings(after));
}

#[test]
fn a_grant_in_another_skill_gains_the_folders_name() {
    let sandbox = Sandbox::with(&[
        COMMIT,
        (".claude/skills/k/SKILL.md", &page("allowed-tools: [Skill(git:commit)]", "")),
    ]);
    sandbox.skill("migrate").ok();
    assert_eq!(
        sandbox.read(".claude/skills/k/SKILL.md"),
        page("allowed-tools: [Skill(git:commit), Skill(git-commit)]", "")
    );
}

/// The files among `programs` that hold a project's command, or a plugin's, each tried alone.
fn holding<'a>(programs: &[(&'a str, &'a str)]) -> Vec<(&'a str, &'a str)> {
    let plugin = [
        ("plugins/p/.claude-plugin/plugin.json", r#"{"name": "p"}"#),
        ("plugins/p/commands/a.md", "---\ndescription: A.\n---\nA."),
    ];
    let holds = |program: &(&str, &str)| {
        let sandbox =
            Sandbox::with(&[COMMIT, plugin[0], plugin[1], ("src/commands/index.ts", ""), *program]);
        let run = sandbox.skill("migrate --workspace");
        run.code != 0 && run.exits(1).says(program.0).code == 1
    };
    programs.iter().copied().filter(holds).collect()
}

#[test]
fn a_program_that_reads_the_folder_holds_its_commands() {
    let programs = [
        ("install.sh", "cp -r \"$ROOT\"/.claude/commands/* ~/.claude/commands/\r\n"),
        ("lint.sh", "for f in .claude/commands/git/*.md; do :; done"),
        ("count.sh", "n=$(find \"$plugin_dir/commands\" -name '*.md')"),
        ("Makefile", "dist:\n\t@rsync -a $(CURDIR)/.claude/commands/ dist/"),
        ("Dockerfile", "COPY .claude/commands /app/commands"),
        ("package.json", r#"{"scripts": {"build": "cp -r .claude/commands dist"}}"#),
        (".github/workflows/ci.yml", "steps:\n  - run: ls plugins/*/commands\n"),
        ("install.ps1", r#"Copy-Item "$PSScriptRoot\.claude\commands\*" $to"#),
        ("install.bat", r"xcopy .claude\commands out"),
        ("src/a.ts", "readdirSync(join(root, '.claude', 'commands'))"),
        (
            "src/b.js",
            "const from = path.join(\n  __dirname,\n  '..',\n  '.claude',\n  'commands'\n);",
        ),
        ("src/c.js", "const dir = '.claude/commands';\nfs.readdirSync(dir);"),
        (
            "tools/a.py",
            "CLAUDE = Path(__file__).parent.parent / \".claude\"\npages = CLAUDE / \"commands\"",
        ),
        ("tools/b.py", "pages = plugin_dir / \"commands\""),
        ("embed.go", "//go:embed .claude/commands/*\nvar pages embed.FS"),
        (
            "src/lib.rs",
            r#"static ALL: Dir = include_dir!("$CARGO_MANIFEST_DIR/.claude/commands");"#,
        ),
        ("setup.py", r#"setup(package_data={"kit": [".claude/commands/*.md"]})"#),
    ];
    let held = holding(&programs);
    assert_eq!(programs.iter().find(|it| !held.contains(it)), None);
}

#[test]
fn what_only_tells_of_a_path_or_means_another_folder_holds_nothing() {
    let others = [
        (
            "install.sh",
            "cp a.md ~/.claude/commands/\nls \"$HOME/.claude/commands\" $TARGET/.claude/commands",
        ),
        ("setup.sh", "mkdir -p .claude/commands\ncp extra/*.md .claude/commands/"),
        ("say.sh", "echo \"See .claude/commands/git/commit.md\" # cp .claude/commands/* x"),
        ("src/a.ts", "import './commands/index.js';\nreaddirSync(join(__dirname, 'commands'));"),
        (
            "src/b.ts",
            "const commandsDir = '.claude/commands';\nmkdirSync(join(project, commandsDir));",
        ),
        (
            "src/c.js",
            "const base = join(os.homedir(), '.claude');\nreaddirSync(join(base, 'commands'));",
        ),
        ("src/d.js", "/* readdirSync('.claude/commands')\n .claude/commands/git/commit.md */"),
        ("a.py", "def f():\n    \"\"\"Like\n    .claude/commands/git/commit.md\n    \"\"\""),
        (
            "tests/test_a.py",
            "page = tmp_path / \".claude/commands/git/commit.md\"\npage.read_text()",
        ),
        (
            "src/e.js",
            "const here = process.cwd();\nreaddirSync(join(here, '.claude', 'commands'));",
        ),
        (
            "f.js",
            "this.claudeDir = join(this.homeDir, '.claude');\nreaddirSync(join(this.claudeDir, 'commands'));",
        ),
        ("usage.csv", ".claude/commands/git/commit.md,3"),
        ("run.log", "cp .claude/commands/git/commit.md x"),
        ("docs/catalog.json", r#"[{"path": ".claude/commands/git/commit.md"}]"#),
    ];
    assert_eq!(holding(&others), []);
}

#[test]
fn lists_of_paths_follow() {
    let lists = [
        (".github/CODEOWNERS", "/.claude/%/ @security\r\n* @all\r\n"),
        (".vscodeignore", ".claude/**\n!.claude/%/**\n"),
        ("MANIFEST.in", "recursive-include .claude/% *.md\n"),
        ("package.json", r#"{"files": ["dist", ".claude/%"]}"#),
        (".github/workflows/ci.yml", "on:\n  push:\n    paths:\n      - '.claude/%/**'\n"),
        (".github/labeler.yml", "ai:\n  - any-glob-to-any-file: .claude/x\n  - .claude/%/**\n"),
        ("Cargo.toml", "[package]\nexclude = [\n  \".claude/%\",\n]\n"),
    ];
    let sandbox = Sandbox::with(&[COMMIT]);
    lists.iter().for_each(|(path, text)| sandbox.write(path, text.replace('%', "commands")));
    sandbox.skill("migrate").ok();
    for (path, text) in lists {
        assert_eq!(sandbox.read(path), text.replace('%', "skills"));
    }
}

#[test]
fn a_list_keeps_its_entry_while_files_stay_and_covers_no_older_skill() {
    let sandbox = Sandbox::with(&[
        COMMIT,
        (".claude/commands/README.md", "Stays."),
        (".claude/skills/old/SKILL.md", &page("description: Old.", "Old.")),
        (".npmignore", ".claude/commands/\n"),
        (".prettierignore", ".claude/commands\n.claude/skills\n"),
        ("package.json", r#"{"files": [".claude/commands/**"]}"#),
    ]);
    sandbox.skill("migrate").ok();
    assert_eq!(sandbox.read(".npmignore"), ".claude/commands/\n.claude/skills/git-commit/\n");
    assert_eq!(sandbox.read(".prettierignore"), ".claude/commands\n.claude/skills\n");
    assert_eq!(
        sandbox.read("package.json"),
        r#"{"files": [".claude/commands/**", ".claude/skills/git-commit/**"]}"#
    );
}

#[test]
fn shell_lines_and_checksums_are_left_whole_with_one_note_a_file() {
    let lines = "```sh\ncurl -o % \\\n  URL\ncat > % <<EOF\nsudo cp \\\n  % x\n```\nOr `mv % x`.\n"
        .replace('%', COMMIT.0);
    let sums = format!("{}  {}\n", "ab".repeat(32), COMMIT.0);
    let readme = |path: &str| format!("{lines}Read {path}, or `cat {path}`.\n");
    let sandbox = Sandbox::with(&[
        COMMIT,
        ("README.md", &readme(COMMIT.0)),
        ("SUMS.txt", &sums),
        ("SHA256SUMS", &sums),
    ]);
    let run = sandbox.skill("migrate -v").ok().says("SUMS.txt").says("SHA256SUMS");
    assert_eq!(run.stderr.matches("this shell line").count(), 1);
    assert_eq!(sandbox.read("README.md"), readme(".claude/skills/git-commit/SKILL.md"));
    assert_eq!(sandbox.read("SUMS.txt"), sums);
}

#[test]
fn a_route_keeps_its_name_when_a_command_is_renamed() {
    let routes = "# API\n\nThe probe polls `/health` often.\n\n- `/health`: liveness\n";
    let uses = "\nRun `/%` first.\n\n请运行 `/%`。\n\n# Commands\n\n- `/%`: a check\n";
    let text = |name| format!("{routes}{}", uses.replace('%', name));
    let sandbox =
        Sandbox::with(&[(".claude/commands/health.md", "Check."), ("docs/a.md", &text("health"))]);
    sandbox
        .skill("rename health vitals")
        .ok()
        .says("may not refer to the renamed command or skill");
    assert_eq!(sandbox.read("docs/a.md"), text("vitals"));
}

#[test]
fn more_languages_and_build_files_use_the_folder() {
    for program in [
        ("i.ex", r#"File.ls!(".claude/commands")"#),
        ("i.lua", r#"for f in lfs.dir(".claude/commands") do end"#),
        ("i.swift", r#"try fm.contentsOfDirectory(atPath: ".claude/commands")"#),
        ("i.dart", r#"Directory(".claude/commands").listSync();"#),
        ("i.cpp", r#"fs::directory_iterator(".claude/commands");"#),
        ("i.R", r#"list.files(".claude/commands")"#),
        ("compose.yml", "volumes:\n  - ./.claude/commands:/app/c\n"),
        ("a.csproj", r#"<Content Include=".claude\commands\**" />"#),
        ("pom.xml", "<resource><directory>.claude/commands</directory></resource>"),
    ] {
        Sandbox::with(&[COMMIT, program])
            .skill("migrate")
            .exits(1)
            .says("named-by-program")
            .says(program.0);
    }
}

#[test]
fn an_installer_holds_the_templates_that_it_reads_and_no_others() {
    let scan = "const all = path.join(__dirname, '../templates');\n";
    for program in [
        "const files = [{ source: 'go/.claude/commands', destination: '.claude/commands' }];"
            .to_owned(),
        format!(
            "{scan}const one = path.join(all, language);\nconst it = path.join(one, '.claude', 'commands');"
        ),
        format!("{scan}const it = path.join(all, language, '.claude', 'commands');"),
    ] {
        let template = ("cli/templates/go/.claude/commands/vet.md", "Vet.");
        let sandbox = Sandbox::with(&[COMMIT, template, ("cli/src/install.js", &program)]);
        sandbox.skill("migrate --dry-run").ok();
        sandbox
            .skill("migrate --workspace")
            .exits(1)
            .says("cli/src/install.js")
            .says("1 migrated, 1 held");
        assert!(sandbox.has(template.0));
    }
}

#[test]
fn attributes_assets_and_a_link_that_shows_its_path_follow_and_a_minified_index_does_not() {
    let index = format!(r#"[{}{{"files":["{}"]}}]"#, r#"{"a":1},"#.repeat(300), COMMIT.0);
    let link = |path: &str| format!("[{path}](../../{path})");
    let sandbox = Sandbox::with(&[
        COMMIT,
        (".gitattributes", ".claude/commands/** export-ignore\n"),
        ("pubspec.yaml", "assets:\n  - .claude/commands/**\n"),
        ("docs/a.md", &link(COMMIT.0)),
        ("site/all.json", &index),
    ]);
    sandbox.skill("migrate").ok();
    assert_eq!(sandbox.read(".gitattributes"), ".claude/skills/** export-ignore\n");
    assert_eq!(sandbox.read("pubspec.yaml"), "assets:\n  - .claude/skills/**\n");
    assert_eq!(sandbox.read("docs/a.md"), link(".claude/skills/git-commit/SKILL.md"));
    assert_eq!(sandbox.read("site/all.json"), index);
}

#[test]
fn a_permission_rule_that_follows_needs_no_note() {
    let settings =
        (".claude/settings.json", r#"{"permissions": {"deny": ["Edit(.claude/commands/**)"]}}"#);
    let sandbox = Sandbox::with(&[COMMIT, settings]);
    assert!(!sandbox.skill("migrate").ok().stderr.contains("mentions the folder"));
    assert!(sandbox.read(settings.0).contains("Edit(.claude/skills/git-commit/SKILL.md)"));
}
