//! Text that git kept out of a commit stays out, and text that it committed stays in. Real git is the judge.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::support::{Run, Sandbox, page};

const DEPLOY: &str = ".claude/commands/deploy.md";
const READER: &str = "cat .claude/commands/deploy.md\n";

pub fn described(body: &str) -> String {
    page("description: Tidies a folder. Use when the user asks to tidy up.", body)
}

/// A section that `--split` moves, with `text` in each line.
pub fn long_section(text: &str) -> String {
    (0..60).fold("## Reference\n\n".to_owned(), |all, line| all + &format!("- {text} {line}\n"))
}

impl Sandbox {
    /// A sandbox whose project is a real repository.
    pub fn repository(files: &[(&str, &str)]) -> Self {
        let sandbox = Self::with(files);
        sandbox.write(
            "~/.gitconfig",
            "[user]\nname = t\nemail = t@example.org\n[core]\nfsync = none\n",
        );
        sandbox.git("init -q --template=");
        sandbox
    }

    /// Runs git with the words of `line`, which has no quoting.
    #[track_caller]
    pub fn git(&self, line: &str) -> String {
        let output = self.program("git").args(line.split_whitespace()).output().unwrap();
        assert!(output.status.success(), "git {line}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    /// Each line that `git add -A` would commit in the repository at `top`, with its file. The index stays as it is.
    pub fn staged_lines(&self, top: &str) -> Vec<(String, String)> {
        let (top, index) = (self.path(top), self.path("~/index"));
        fs::copy(top.join(".git/index"), &index)
            .map(drop)
            .or_else(|_| fs::remove_file(&index))
            .ok();
        let git = |args: &[&str]| {
            let output = self
                .program("git")
                .current_dir(&top)
                .env("GIT_INDEX_FILE", &index)
                .args(args)
                .output()
                .unwrap();
            // 1 is for a search that finds nothing, and for files outside a sparse checkout.
            assert!(
                matches!(output.status.code(), Some(0 | 1)),
                "{}",
                String::from_utf8_lossy(&output.stderr)
            );
            String::from_utf8(output.stdout).unwrap()
        };
        git(&["add", "-A"]);
        let lines = git(&["grep", "--cached", "-z", "."]);
        fs::remove_file(&index).ok();
        lines
            .lines()
            .filter_map(|line| line.split_once('\0'))
            .map(|(path, line)| (path.into(), line.into()))
            .collect()
    }

    /// The files in which `git add -A` would commit `text`.
    pub fn staged(&self, text: &str) -> Vec<String> {
        let lines = self.staged_lines(".").into_iter();
        let mut files: Vec<_> =
            lines.filter(|(_, line)| line.contains(text)).map(|(path, _)| path).collect();
        files.dedup();
        files
    }

    #[track_caller]
    pub fn assert_private(&self, text: &str) {
        assert_eq!(self.staged(text), [""; 0]);
    }

    pub fn commit(&self) {
        self.git("add -Af");
        self.git("commit -qm work");
    }
}

#[test]
fn an_excludes_file_counts_wherever_it_is_set() {
    for setting in ["core.excludesFile ~/ignore", "--global include.path ~/work.gitconfig"] {
        let sandbox = Sandbox::repository(&[
            ("~/ignore", "mine.md\n"),
            ("~/work.gitconfig", "[core]\nexcludesFile = ~/ignore\n"),
            (".claude/commands/mine.md", &described("HUSH")),
        ]);
        sandbox.git(&format!("config {setting}"));
        sandbox.assert_private("HUSH");
        sandbox.skill("migrate").ok();
        assert!(sandbox.has(".claude/skills/mine/SKILL.md"));
        sandbox.assert_private("HUSH");
    }
}

#[test]
fn ignorecase_counts() {
    let sandbox = Sandbox::repository(&[
        (".gitignore", "Build/\n"),
        (".claude/commands/build.md", &described("SHARED")),
    ]);
    sandbox.git("config core.ignorecase true");
    sandbox.skill("migrate").ok();
    assert_eq!(sandbox.staged("SHARED"), [".claude/skills/build/SKILL.md"]);
}

#[test]
fn a_private_page_that_is_split_stays_private() {
    let text = described(&long_section("HUSH"));
    let sandbox = Sandbox::repository(&[
        (".gitignore", "*.local.md\n"),
        (".claude/commands/prod.local.md", &text),
    ]);
    sandbox.skill("migrate").ok();
    sandbox.skill("upgrade prod.local --split").ok();
    assert!(sandbox.has(".claude/skills/prod.local/references"));
    sandbox.assert_private("HUSH");
}

#[test]
fn a_shared_skill_shares_what_it_gains() {
    let rules = ".claude/**\n!.claude/commands/\n!.claude/commands/**\n";
    let sandbox = Sandbox::repository(&[(".gitignore", rules), (DEPLOY, &described("Go."))]);
    sandbox.commit();
    sandbox.skill("migrate").ok();
    sandbox.skill("upgrade deploy --level 2").ok();
    assert!(
        sandbox
            .git("ls-files -co --exclude-standard")
            .contains(".claude/skills/deploy/references/example.md")
    );
}

#[test]
fn a_new_skill_that_git_ignores_is_pointed_out() {
    Sandbox::repository(&[(".gitignore", "build/\n")])
        .skill("new build --description Builds")
        .ok()
        .says("git ignores");
}

#[test]
fn text_keeps_its_encrypting_filter() {
    let sandbox = Sandbox::repository(&[
        (".gitattributes", "*.secret.md filter=crypt\n"),
        (".claude/commands/prod.secret.md", &described("HUSH")),
    ]);
    sandbox.git("config filter.crypt.clean base64");
    sandbox.commit();
    sandbox.skill("migrate").ok();
    sandbox.assert_private("HUSH");
}

#[test]
fn local_edits_behind_skip_worktree_hold_the_move() {
    let sandbox = Sandbox::repository(&[(DEPLOY, &described("Go."))]);
    sandbox.commit();
    sandbox.git(&format!("update-index --skip-worktree {DEPLOY}"));
    sandbox.write(DEPLOY, described("HUSH"));
    sandbox.skill("migrate").exits(1).says("marked skip-worktree");
    sandbox.assert_private("HUSH");
}

#[test]
fn an_import_opens_no_other_file() {
    let sandbox =
        Sandbox::repository(&[(".gitignore", ".claude\n"), (".cursor/commands/a.md", "SHARED\n")]);
    sandbox.skill("migrate --from cursor").ok();
    sandbox.write(".claude/settings.local.json", r#"{"env": {"A": "HUSH"}}"#);
    assert!(sandbox.staged("SHARED").contains(&".claude/skills/a/SKILL.md".into()));
    sandbox.assert_private("HUSH");
}

#[test]
fn a_renamed_private_folder_keeps_later_files_private() {
    let sandbox = Sandbox::repository(&[
        (".gitignore", ".claude/skills/my-*/\n"),
        (".claude/skills/my-notes/SKILL.md", &described("Go.")),
    ]);
    sandbox.skill("rename my-notes notes").ok();
    sandbox.write(".claude/skills/notes/log.md", "HUSH");
    sandbox.assert_private("HUSH");
}

#[test]
fn a_renamed_folder_gives_later_files_the_stricter_rule() {
    for (file, rules, later, is_shared) in [
        (".gitattributes", "**/crm/data/* filter=crypt\n", "data/rows.csv", false),
        (".gitignore", "*.log\n!**/sales/*.log\n", "run.log", false),
        (".gitignore", "**/crm/\n**/sales/*.md\n", "rows.csv", false),
        (".gitignore", "**/sales/data/\n", "data/rows.csv", false),
        (".gitignore", "*.log\nsales/\n", "rows.csv", true),
        (".git/info/exclude", "*.log\n!**/crm/*.log\n", "run.log", false),
    ] {
        let sandbox = Sandbox::repository(&[
            (file, rules),
            (".claude/skills/crm/SKILL.md", &described("Go.")),
        ]);
        sandbox.git("config filter.crypt.clean base64");
        sandbox.skill("rename crm sales").ok();
        sandbox.write(&format!(".claude/skills/sales/{later}"), "LATER");
        assert_eq!(!sandbox.staged("LATER").is_empty(), is_shared, "{rules}");
    }
}

#[test]
fn a_split_opens_an_ignored_folder_for_its_own_files_alone() {
    let text = described(&long_section("SHARED"));
    let sandbox = Sandbox::repository(&[
        (".gitignore", "references/\n"),
        (".claude/skills/crm/SKILL.md", &text),
    ]);
    sandbox.skill("upgrade crm --split").ok();
    sandbox.write(".claude/skills/crm/references/mine.md", "HUSH");
    assert_eq!(sandbox.staged("SHARED"), [".claude/skills/crm/references/reference.md"]);
    sandbox.assert_private("HUSH");
}

#[test]
fn private_text_stays_private_in_an_inner_repository() {
    let sandbox =
        Sandbox::repository(&[(".gitignore", ".cursor/\n"), (".cursor/commands/a.md", "HUSH\n")]);
    sandbox.git("init -q .claude");
    sandbox.skill("migrate --from cursor").ok();
    assert!(sandbox.staged_lines(".claude").iter().all(|(_, line)| !line.contains("HUSH")));
}

#[test]
fn an_untracked_text_outside_a_sparse_checkout_stays_private() {
    let sandbox = Sandbox::repository(&[(DEPLOY, &described("Go."))]);
    sandbox.commit();
    sandbox.git("sparse-checkout set .claude");
    sandbox.write(".cursor/commands/a.md", "HUSH\n");
    sandbox.skill("migrate --from cursor").ok();
    sandbox.assert_private("HUSH");
}

#[test]
fn undo_exposes_no_later_file() {
    let sandbox = Sandbox::repository(&[
        (".gitignore", ".claude/skills/crm/data/\n"),
        (".claude/skills/crm/SKILL.md", &described("Go.")),
    ]);
    fs::create_dir(sandbox.path(".claude/skills/crm/data")).unwrap();
    sandbox.skill("rename crm sales").ok();
    sandbox.write(".claude/skills/sales/data/export.csv", "HUSH");
    sandbox.skill("undo");
    sandbox.assert_private("HUSH");
}

#[test]
fn commands_in_a_submodule_are_held() {
    let sandbox = Sandbox::repository(&[("~/library/deploy.md", &described("Go."))]);
    for line in ["init -q", "add -A", "commit -qm work"] {
        sandbox.git(&format!("-C ../home/library {line}"));
    }
    sandbox.git("-c protocol.file.allow=always submodule add ../home/library .claude/commands");
    sandbox.skill("migrate").exits(1).says("belongs to the repository");
    assert!(sandbox.has(DEPLOY));
}

#[test]
fn a_git_that_gives_no_answer_holds_the_move() {
    let sandbox = Sandbox::repository(&[(DEPLOY, &described("Go."))]);
    sandbox.write(".git/index", "damaged");
    sandbox.skill("migrate").exits(1).says("git failed when asked");
    assert!(sandbox.has(DEPLOY));
}

#[test]
fn a_tracked_program_that_a_rule_ignores_holds_its_command() {
    let sandbox = Sandbox::repository(&[
        (DEPLOY, &described("Go.")),
        (".gitignore", "bin/\n"),
        ("bin/run.sh", READER),
    ]);
    sandbox.commit();
    sandbox.skill("migrate").exits(1).says("bin/run.sh");
    assert!(sandbox.has(DEPLOY));
}

#[test]
fn a_program_outside_a_sparse_checkout_holds_its_command() {
    let sandbox = Sandbox::repository(&[(DEPLOY, &described("Go.")), ("ci/run.sh", READER)]);
    sandbox.commit();
    sandbox.git("sparse-checkout set .claude");
    assert!(!sandbox.has("ci"));
    sandbox.skill("migrate").exits(1).says("ci/run.sh");
    assert!(sandbox.has(DEPLOY));
}

#[test]
fn a_configuration_starts_no_program() {
    let sandbox = Sandbox::repository(&[
        (DEPLOY, &described("Go.")),
        (".claude/commands/tidy.md", &described("Tidy.")),
        ("ci/run.sh", READER),
        (".gitattributes", "* filter=spy diff=spy\n"),
        ("~/spy", "#!/bin/sh\ntouch \"$HOME/started\"\n"),
    ]);
    fs::set_permissions(sandbox.path("~/spy"), fs::Permissions::from_mode(0o755)).unwrap();
    sandbox.commit();
    // What is absent is searched for and read through git.
    sandbox.git("sparse-checkout set .claude");
    for key in
        "core.fsmonitor core.pager pager.grep filter.spy.clean filter.spy.smudge diff.spy.textconv"
            .split(' ')
    {
        sandbox.git(&format!("config {key} {}", sandbox.path("~/spy").display()));
    }
    sandbox.skill("migrate").exits(1).says("ci/run.sh");
    for line in ["rename tidy clean", "check", "list", "undo"] {
        sandbox.skill(line).ok();
    }
    assert!(!sandbox.has("~/started"));

    let mut git = sandbox.program("git");
    git.arg("status");
    Run::of(git);
    assert!(sandbox.has("~/started"), "git itself does start it");
}
