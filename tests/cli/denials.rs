//! What settings refused before a change, they refuse after: the rule follows, or the change is held.

use serde_json::{Value, json};

use crate::support::{Sandbox, page};

const SETTINGS: &str = ".claude/settings.json";
const LOCAL: &str = ".claude/settings.local.json";
const PERSONAL: &str = "~/.claude/settings.json";
const VAULT: &str = ".claude/skills/vault/SKILL.md";
const DESCRIPTION: &str = "description: Tidies a folder. Use when the user asks to tidy up.";

impl Sandbox {
    fn with_commands(names: &[&str]) -> Self {
        let sandbox = Self::new();
        names.iter().for_each(|it| {
            sandbox.write(&format!(".claude/commands/{it}.md"), page(DESCRIPTION, "1. Do it."))
        });
        sandbox
    }

    /// The skill `vault`, with two sections that are long enough to be split off.
    fn with_vault() -> Self {
        let entries: String = (0..60).map(|number| format!("- entry {number}\n")).collect();
        let body = format!("1. Do it.\n\n## Reference\n\n{entries}\n## Examples\n\n{entries}");
        Self::with(&[(VAULT, &page(&format!("name: vault\n{DESCRIPTION}"), &body))])
    }

    fn deny(&self, file: &str, rules: &[&str]) {
        self.write(file, json!({"permissions": {"deny": rules}}).to_string());
    }

    #[track_caller]
    fn denies(&self, file: &str, rules: &[&str]) {
        assert_eq!(
            serde_json::from_str::<Value>(&self.read(file)).unwrap()["permissions"]["deny"],
            json!(rules)
        );
    }

    /// `line` is refused over a setting, with `--force` too, and changes nothing.
    #[track_caller]
    fn is_held(&self, line: &str, advice: &str) {
        let before = self.snapshot();
        for flag in ["", "--force"] {
            self.skill(&format!("{line} {flag}")).exits(1).says(advice);
        }
        assert_eq!(self.snapshot(), before);
    }
}

#[test]
fn a_file_rule_follows_a_migration_and_undo_restores_every_byte() {
    for (rule, name, line, added) in [
        (
            "Read(**/private/**)",
            "private/keys",
            "migrate",
            "Read(.claude/skills/private-keys/SKILL.md)",
        ),
        ("Read(secret.md)", "secret", "migrate", "Read(.claude/skills/secret/SKILL.md)"),
        ("Edit(commands/**)", "secret", "migrate", "Edit(.claude/skills/secret/SKILL.md)"),
        ("Read(commands/**)", "secret", "migrate", "Read(.claude/skills/secret/SKILL.md)"),
        (
            "Read(./.claude/commands/secret.md)",
            "secret",
            "migrate --keep",
            "Read(./.claude/skills/secret/SKILL.md)",
        ),
    ] {
        let sandbox = Sandbox::with_commands(&[name]);
        sandbox.deny(SETTINGS, &[rule]);
        let before = sandbox.snapshot();
        sandbox.skill(line).ok();
        sandbox.denies(SETTINGS, &[rule, added]);
        sandbox.skill("undo").ok();
        assert_eq!(sandbox.snapshot(), before, "{rule}");
    }
}

#[test]
fn a_rule_follows_text_that_is_split_off() {
    let (sandbox, rule) = (Sandbox::with_vault(), format!("Read({VAULT})"));
    sandbox.deny(SETTINGS, &[&rule]);
    sandbox.skill("upgrade vault --split").ok();
    let added = ["examples", "reference"]
        .map(|it| format!("Read(.claude/skills/vault/references/{it}.md)"));
    sandbox.denies(SETTINGS, &[&rule, &added[0], &added[1]]);
}

#[test]
fn a_wildcard_on_the_tools_parameter_follows_a_rename() {
    let sandbox = Sandbox::with_commands(&["git/commit"]);
    sandbox.deny(SETTINGS, &["Skill(skill:git:c*)"]);
    sandbox.skill("rename git:commit save").ok();
    sandbox.denies(SETTINGS, &["Skill(skill:git:c*)", "Skill(save)"]);
}

#[test]
fn one_folder_rule_stays_one_rule() {
    let sandbox = Sandbox::with_vault();
    (0..30)
        .for_each(|number| sandbox.write(&format!(".claude/skills/vault/data/{number}.txt"), ""));
    sandbox.deny(SETTINGS, &["Read(.claude/skills/vault/**)"]);
    sandbox.skill("rename vault safe").ok();
    sandbox.denies(SETTINGS, &["Read(.claude/skills/safe/**)"]);
}

#[test]
fn an_exact_path_in_personal_settings_holds_a_rename() {
    let sandbox = Sandbox::with_vault();
    sandbox.write(".claude/skills/vault/.env", "DB=x\n");
    sandbox.deny(PERSONAL, &["Read(./.claude/skills/vault/.env)"]);
    sandbox.is_held(
        "rename vault safe",
        r#"add `"Read(./.claude/skills/safe/.env)"` to that settings file"#,
    );
}

#[test]
fn settings_that_are_not_utf8_count_and_are_edited_in_place() {
    let settings = |name: &str| {
        [
            b"{\"env\": {\"PLACE\": \"Caf\xe9\"}, \"permissions\": {\"deny\": [\"Skill(",
            name.as_bytes(),
            b")\"]}}",
        ]
        .concat()
    };
    let sandbox = Sandbox::with_commands(&["deploy"]);
    sandbox.write(SETTINGS, settings("deploy"));
    sandbox.skill("rename deploy ship").ok();
    assert_eq!(std::fs::read(sandbox.path(SETTINGS)).unwrap(), settings("ship"));

    sandbox.write(PERSONAL, settings("ship"));
    sandbox.is_held("rename ship send", r#"add `"Skill(send)"` to that settings file"#);
}

#[test]
#[cfg_attr(windows, ignore = "needs git")]
fn the_main_checkouts_local_settings_hold_a_rename_in_a_worktree() {
    let mut sandbox = Sandbox::with_commands(&["deploy"]);
    for line in [
        "init",
        "add -A",
        "-c user.name=t -c user.email=t@example.org commit -m Start",
        "worktree add ../second",
    ] {
        assert!(
            sandbox.program("git").args(line.split(' ')).output().unwrap().status.success(),
            "{line}"
        );
    }
    sandbox.deny(LOCAL, &["Skill(deploy)"]);
    sandbox.project.set_file_name("second");
    sandbox.is_held("rename deploy ship", r#"add `"Skill(ship)"` to that settings file"#);
}

#[test]
fn an_override_of_the_new_name_in_stronger_settings_holds_a_rename() {
    for value in ["on", "name-only"] {
        let sandbox = Sandbox::with_commands(&["deploy"]);
        sandbox.write(SETTINGS, json!({"skillOverrides": {"deploy": "off"}}).to_string());
        sandbox.write(LOCAL, json!({"skillOverrides": {"ship": value}}).to_string());
        sandbox.is_held("rename deploy ship", "an existing setting would start to apply");
    }
}

#[test]
fn undo_keeps_a_denial_that_was_added_since() {
    // That the same rule was known as a permission does not make the denial an old one.
    for (earlier, file) in
        [("Bash", LOCAL), ("Skill(deploy)", LOCAL), ("Bash", "app/.claude/settings.json")]
    {
        let sandbox = Sandbox::with_commands(&["deploy"]);
        sandbox.write(SETTINGS, json!({"permissions": {"allow": [earlier]}}).to_string());
        sandbox.skill("rename deploy ship").ok();
        sandbox.deny(file, &["Skill(ship)"]);
        sandbox.skill("undo").ok();
        sandbox.denies(file, &["Skill(deploy)"]);
    }
}

#[test]
fn undo_keeps_a_denial_of_any_text_that_goes_back_into_the_page() {
    for name in ["examples", "reference"] {
        let (sandbox, rule) =
            (Sandbox::with_vault(), format!("Read(.claude/skills/vault/references/{name}.md)"));
        sandbox.skill("upgrade vault --split").ok();
        sandbox.deny(SETTINGS, &[&rule]);
        sandbox.skill("undo").ok();
        sandbox.denies(SETTINGS, &[&rule, &format!("Read({VAULT})")]);
    }
}

#[test]
fn a_denial_stays_for_the_command_that_a_rename_uncovers() {
    let sandbox = Sandbox::with(&[
        (".claude/commands/push.md", "Above"),
        ("app/.claude/commands/push.md", "Near"),
        ("app/.claude/settings.json", r#"{"permissions": {"deny": ["Skill(skill:push)"]}}"#),
    ]);
    sandbox.skill_in("app", "migrate --rename push=ship").ok();
    let settings = sandbox.read("app/.claude/settings.json");
    assert!(
        settings.contains("Skill(skill:push)") && settings.contains("Skill(ship)"),
        "{settings}"
    );
}
