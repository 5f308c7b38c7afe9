//! No command makes a file less protected than it was, or than its destination says it should be.

use snapbox::str;

use crate::git::described;
use crate::support::{Run, Sandbox};
use crate::terminal::Terminal;

const PERSONAL: &str = "~/.claude/skills/api/SKILL.md";
const PROJECT: &str = ".claude/skills/api/SKILL.md";
const TOKEN: &str = concat!("9fK2mQ7xLp4Zr8Tn", "1Vb6Yc3Wd5Hs0JgAe2Ru");

fn with_skill(skill: &str, files: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::repository(files);
    sandbox.write(skill, described("SHARED").replacen("\n", "\nname: api\n", 1));
    sandbox
}

#[test]
fn a_move_keeps_the_destinations_rules() {
    let sandbox = with_skill(
        PERSONAL,
        &[
            (".gitignore", ".env\n*.local.json\n"),
            (".gitattributes", "*.secret filter=crypt\n"),
            ("~/.claude/skills/api/city.local.json", "HUSH"),
            ("~/.claude/skills/api/prod.secret", "HUSH"),
        ],
    );
    sandbox.git("config filter.crypt.clean base64");
    let before = sandbox.snapshot();
    sandbox.skill("move api --to project").ok().stderr_is(str![[r#"
       Moved /api -> .claude/skills/api
note: git ignores this file of the skill, because of the rule `*.local.json`
 --> .claude/skills/api/city.local.json
    Finished 1 moved; `skill undo` reverts this

"#]]);
    assert!(!sandbox.has(".claude/skills/api/.gitignore"));
    sandbox.write("later/.env", "HUSH");
    assert_eq!(
        (sandbox.staged("SHARED"), sandbox.staged("HUSH")),
        (vec![PROJECT.to_owned()], vec![])
    );
    std::fs::remove_dir_all(sandbox.path("later")).unwrap();
    sandbox.skill("undo").ok();
    assert_eq!(sandbox.snapshot(), before);
}

#[test]
fn an_exception_in_the_skill_does_not_cancel_the_destinations_rule() {
    let sandbox = with_skill(
        PERSONAL,
        &[(".gitignore", ".env\n"), ("~/.claude/skills/api/.gitignore", "!/**/.env\n")],
    );
    sandbox.skill("check --global").ok().says("warning[reincluded-credentials]");
    sandbox.skill("move api --to project").ok();
    sandbox.write(".claude/skills/api/.env", "HUSH");
    sandbox.assert_private("HUSH");
}

#[test]
fn an_ignored_file_stays_ignored_on_its_way_through_the_personal_scope() {
    let sandbox = with_skill(
        PROJECT,
        &[
            (".gitignore", ".claude/skills/api/mine.md\n.claude/skills/api/data/\n"),
            (".claude/skills/api/mine.md", "HUSH"),
        ],
    );
    for line in ["move api --to personal", "rename api web --global", "move web --to project"] {
        sandbox.skill(line).ok();
    }
    sandbox.write(".claude/skills/web/data/later.csv", "HUSH");
    assert_eq!(sandbox.staged("SHARED"), [".claude/skills/web/SKILL.md"]);
    sandbox.assert_private("HUSH");
}

#[test]
fn opening_a_skills_folder_never_opens_its_credentials() {
    let sandbox =
        with_skill(PROJECT, &[(".gitignore", "build/\n"), (".claude/skills/api/.env", "HUSH")]);
    sandbox.skill("rename api build").ok().says("git ignores this file of the skill");
    assert_eq!(sandbox.staged("SHARED"), [".claude/skills/build/SKILL.md"]);
    sandbox.assert_private("HUSH");
}

#[test]
fn two_different_filters_hold_the_change() {
    let sandbox =
        with_skill(PROJECT, &[(".gitattributes", "**/api/* filter=crypt\n**/web/* filter=lfs\n")]);
    sandbox
        .skill("rename api web --force")
        .exits(1)
        .says("filter `crypt`, but its new path uses the filter `lfs`");
}

#[test]
fn a_filter_that_another_repository_lacks_holds_the_move() {
    let sandbox = with_skill(
        PROJECT,
        &[(".gitattributes", "*.csv filter=crypt\n"), (".claude/skills/api/a.csv", "1")],
    );
    sandbox.git("config filter.crypt.clean base64");
    sandbox.git("-C ../home init -q");
    sandbox
        .skill("move api --to personal --force")
        .exits(1)
        .says("the git filter `crypt` is not set up");
}

#[test]
fn every_way_into_a_repository_stops_at_credentials() {
    for line in ["move api --to project", "share ../home/.claude/skills/api --agent codex --copy"] {
        let sandbox =
            with_skill(PERSONAL, &[("~/.claude/skills/api/login.yaml", "password: plum7tree\n")]);
        sandbox.skill(line).exits(1).says("contains credentials, and git would commit them");
        sandbox.write(".gitignore", "login.yaml\n");
        sandbox.skill(line).ok();
        sandbox.assert_private("plum7tree");
    }
}

#[test]
fn a_git_file_that_leads_nowhere_holds_the_move() {
    let sandbox = Sandbox::with(&[(".claude/commands/a.md", "A")]);
    std::fs::remove_dir(sandbox.path(".git")).unwrap();
    sandbox.write(".git", "gitdir: /nowhere/.git/worktrees/a\n");
    sandbox
        .skill("migrate")
        .exits(1)
        .says("warning[git-unknown]")
        .says("points to a repository that is missing");
}

#[test]
fn each_command_in_the_hint_for_an_overlooked_file_frees_it() {
    for flags in
        [&["skip-worktree"][..], &["assume-unchanged"], &["skip-worktree", "assume-unchanged"]]
    {
        for hint in 0..2 {
            let sandbox =
                Sandbox::repository(&[(".claude/commands/it's.md", "A"), ("docs/a.md", "")]);
            sandbox.commit();
            flags.iter().for_each(|flag| {
                _ = sandbox.git(&format!("update-index --{flag} .claude/commands/it's.md"))
            });
            let said = sandbox.skill_in("docs", "migrate").exits(1).stderr;
            let command = said.split("run `").nth(hint + 1).unwrap().split('`').next().unwrap();
            let mut shell = sandbox.program("sh");
            shell.current_dir(sandbox.path("docs")).args(["-c", command]);
            Run::of(shell).ok();
            sandbox.skill("migrate").ok();
            assert!(sandbox.has(".claude/skills/it's/SKILL.md"), "{command}");
        }
    }
}

#[test]
fn all_commands_agree_on_what_a_secret_is() {
    for (line, secret) in [
        (format!("API_TOKEN={TOKEN}"), Some(TOKEN)),
        ("psql postgres://app:Xq7vLm2pRw9z@db.internal/app".into(), Some("Xq7vLm2pRw9z")),
        ("psql postgres://app:password123@localhost/app".into(), None),
        ("API_TOKEN=<your-token>".into(), None),
    ] {
        let sandbox = Sandbox::with(&[(PERSONAL, &described(&format!("Run `{line}`.")))]);
        let status = i32::from(secret.is_some());
        assert_eq!(
            sandbox.skill("show api").stdout.contains(secret.unwrap_or(&line)),
            secret.is_none(),
            "{line}"
        );
        for command in
            ["check --global --strict", "package api --global -n", "move api --to project -n"]
        {
            sandbox.skill(command).exits(status);
        }
    }
}

#[test]
fn check_reports_a_credentials_file_until_git_ignores_it() {
    let sandbox =
        with_skill(PROJECT, &[(".claude/skills/api/.env", &format!("API_TOKEN={TOKEN}"))]);
    sandbox.skill("check --strict").exits(1).says("git would commit this credentials file");
    sandbox.write(".gitignore", ".env\n");
    sandbox.write(".claude/skills/api/.gitignore", "!.env.example\n!*.md\n");
    sandbox.skill("check --strict").ok();
}

#[test]
fn a_diff_names_private_files_and_shows_none_of_their_content() {
    let files = [
        (".gitignore", "mine.md\n"),
        (".claude/skills/api/mine.md", "HUSH"),
        (".claude/skills/api/.netrc", "HUSH"),
    ];
    let sandbox = with_skill(PROJECT, &files);
    let assert_hidden = |line: &str| {
        let diff = sandbox.skill(line).ok().says("cannot be used with `git apply`").stdout;
        assert!(
            ["mine.md", ".netrc", "SHARED"].iter().all(|part| diff.contains(part))
                && !diff.contains("HUSH"),
            "{diff}"
        );
    };
    assert_hidden("share api --agent codex --copy --diff");
    assert_hidden("remove api --diff");
    sandbox.skill("remove api --force").ok();
    assert_hidden("undo --diff");
}

#[test]
fn package_obeys_a_files_own_rule_inside_an_ignored_skill() {
    for whole in [".claude/", ".claude/**", "*"] {
        let rules = format!("*.local.md\n{whole}\n");
        let files = [
            (".gitignore", &*rules),
            (".claude/skills/api/a.local.md", "HUSH"),
            (".claude/skills/api/b.md", "B"),
        ];
        with_skill(PROJECT, &files)
            .skill("package api")
            .ok()
            .says("a.local.md (git ignores the file)")
            .says("2 files");
    }
}

#[test]
fn remove_asks_before_it_deletes_git_ignored_files() {
    let files =
        [(".gitignore", "data/\n__pycache__/\n"), (".claude/skills/api/__pycache__/a.pyc", "")];
    let sandbox = with_skill(PROJECT, &files);
    sandbox.skill("remove api").ok();
    sandbox.skill("undo").ok();
    sandbox.write(".claude/skills/api/data/notes.txt", "The only copy.");
    sandbox.skill("remove api --yes").exits(1).stderr_is(str![[r#"
error: removing `/api` deletes 1 git-ignored file, which git cannot restore
  = note: .claude/skills/api/data/notes.txt
  = help: move any files that you need elsewhere, then run `skill remove api --force`

"#]]);
    Terminal::start(&sandbox, &["remove", "api"]).answer("git-ignored files too?", "\n").exits(1);
    assert!(sandbox.has(PROJECT));
    Terminal::start(&sandbox, &["remove", "api"]).answer("git-ignored files too?", "y\n").exits(0);
    sandbox.skill("undo").ok();
    sandbox.skill("remove api --force").ok().says("data/notes.txt");
}

#[test]
fn a_personal_change_is_held_for_the_users_other_projects() {
    let deny = |rule: &str| format!(r#"{{"permissions": {{"deny": ["{rule}"]}}}}"#);
    for (file, text, line, cause) in [
        (
            "settings.json",
            deny("Skill(api)"),
            "rename api web --global --force",
            "would stop applying",
        ),
        (
            "settings.local.json",
            deny("Read(~/.claude/commands/**)"),
            "migrate --global",
            "would stop applying",
        ),
        (
            "skills/web/SKILL.md",
            "Theirs.".into(),
            "rename api web --global",
            "`/web` would run this skill instead of",
        ),
        (
            "skills/api/SKILL.md",
            "Theirs.".into(),
            "rename api web --global",
            "api/SKILL.md` instead of this skill",
        ),
        (
            "skills/ship/SKILL.md",
            "Theirs.".into(),
            "migrate --global",
            "`/ship` would run the new skill instead of",
        ),
    ] {
        let sandbox = with_skill(
            PERSONAL,
            &[("~/.claude/commands/ship.md", "Ship."), (&format!("~/other/.claude/{file}"), &text)],
        );
        sandbox.skill(&format!("{line} --dry-run")).ok();
        let projects = [sandbox.path("~/other"), sandbox.path("~/gone"), sandbox.path("~/")];
        let projects =
            serde_json::Map::from_iter(projects.map(|path| (path.display().to_string(), 0.into())));
        sandbox.write("~/.claude.json", serde_json::json!({"projects": projects}).to_string());
        let before = sandbox.snapshot();
        sandbox.skill(line).exits(1).says(cause).says(&format!("~/other/.claude/{file}"));
        assert_eq!(sandbox.snapshot(), before);
    }
}

#[test]
fn an_allow_list_in_the_home_neither_ignores_the_skill_nor_cancels_a_later_rule() {
    for rules in ["*\n!skills/\n!skills/**\n", "*\n!*/\n!*.md\n"] {
        let sandbox =
            with_skill(PERSONAL, &[("~/.claude/.gitignore", rules), (".gitignore", ".DS_Store\n")]);
        sandbox.git("-C ../home/.claude init -q");
        sandbox.skill("move api --to project").ok();
        sandbox.write(".gitignore", "*.local.md\n");
        sandbox.write(".claude/skills/api/a.local.md", "HUSH");
        assert_eq!(
            (sandbox.staged("SHARED"), sandbox.staged("HUSH")),
            (vec![PROJECT.to_owned()], vec![]),
            "{rules}"
        );
    }
}

#[test]
fn a_rule_that_was_not_committed_does_not_become_so() {
    let sandbox = with_skill(
        PROJECT,
        &[
            (".git/info/exclude", ".claude/skills/api/merger.md\n"),
            (".claude/skills/api/.gitignore", "*.log\n"),
            (".claude/skills/api/merger.md", "HUSH"),
        ],
    );
    sandbox.skill("rename api web").ok();
    sandbox.assert_private("HUSH");
    sandbox.assert_private("merger");
}

#[test]
fn a_zip_is_encrypted_if_one_of_its_files_is() {
    let sandbox = with_skill(
        PROJECT,
        &[(".gitattributes", "*.csv filter=crypt\n"), (".claude/skills/api/a.csv", "1")],
    );
    sandbox.skill("package api").ok();
    assert_eq!(sandbox.git("check-attr filter api.zip"), "api.zip: filter: crypt\n");
}
