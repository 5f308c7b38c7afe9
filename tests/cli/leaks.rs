//! No secret is printed, and a package holds what its author meant to publish, in a form that is accepted.

use std::collections::BTreeMap;
use std::io::Read;

use crate::support::{Sandbox, page};

const KEY: &str = concat!("AKIA", "9FK2MQ7XLP4ZR8TN");

fn with_skill(keys: &str, body: &str) -> Sandbox {
    Sandbox::with(&[(
        ".claude/skills/api/SKILL.md",
        &page(&format!("name: api\ndescription: Calls it.{keys}"), body),
    )])
}

fn zipped(sandbox: &Sandbox, name: &str) -> BTreeMap<String, String> {
    let mut zip = zip::ZipArchive::new(std::fs::File::open(sandbox.path(name)).unwrap()).unwrap();
    let read = |index| {
        let (mut entry, mut text) = (zip.by_index(index).unwrap(), String::new());
        entry.read_to_string(&mut text).unwrap();
        (entry.name().unwrap().to_string(), text)
    };
    (0..zip::ZipArchive::new(std::fs::File::open(sandbox.path(name)).unwrap()).unwrap().len())
        .map(read)
        .collect()
}

#[test]
fn diffs_excerpts_and_json_mask_secrets() {
    let settings = format!(
        "{{\"env\": {{\"A\": \"{KEY}\", \"B\": \"plain words\"}},\n\"permissions\": {{\"deny\": [\"Skill(git:commit)\"]}}}}\n"
    );
    let sandbox = Sandbox::with(&[
        (".claude/commands/git/commit.md", "Commit."),
        (".claude/commands/deploy.md", "Deploy."),
        (".claude/commands/named.md", &page(&format!("name: {KEY}"), "N")),
        (".claude/settings.local.json", &settings),
        ("run.sh", "DB_PASSWORD=hunter2hunter cat .claude/commands/deploy.md\n"),
    ]);
    for line in [
        "migrate --diff",
        "migrate --check",
        "migrate -n --format json",
        "check --format json",
        "check --format sarif",
    ] {
        let run = sandbox.skill(line);
        let said = run.stdout + &run.stderr;
        assert!(
            [KEY, "plain words", "hunter2"].iter().all(|secret| !said.contains(secret)),
            "{line}: {said}"
        );
    }
    sandbox.skill("migrate --diff").says("cannot be used with `git apply`").says("run.sh");
}

#[test]
fn credentials_ignored_files_and_evaluations_are_left_out_and_listed() {
    let sandbox = with_skill("", "Call it.");
    let pgp = format!(
        "-----BEGIN PGP PRIVATE KEY BLOCK-----\nVersion: 1\n\n{}\n-----END",
        "9fK2mQ7xLp4Zr8Tn".repeat(4)
    );
    let files = [
        ("token.json", "{}"),
        (".netrc", "a"),
        (".env-prod", "A=b"),
        ("key.asc", &pgp),
        ("notes.txt", KEY),
        ("evals/evals.json", "{}"),
    ];
    files
        .iter()
        .for_each(|(name, text)| sandbox.write(&format!(".claude/skills/api/{name}"), text));
    sandbox.write(".claude/skills/api/.gitignore", "token.json\n");
    sandbox.write(".claude/skills/api/.env.example", "A=");
    for rules in ["", ".claude/\n"] {
        sandbox.write(".gitignore", rules);
        let run = sandbox.skill("package api").ok();
        assert!(
            files.iter().all(|(name, _)| run.stderr.contains(name.split('/').next().unwrap())),
            "{}",
            run.stderr
        );
        assert_eq!(
            Vec::from_iter(zipped(&sandbox, "api.zip").into_keys()),
            ["api/.env.example", "api/SKILL.md"]
        );
        assert_eq!(
            sandbox.read(".gitignore"),
            if rules.is_empty() { "" } else { ".claude/\n/api.zip\n" }
        );
        sandbox.skill("undo").ok();
    }
}

#[test]
fn what_the_upload_refuses_or_would_make_unsafe_is_refused() {
    let many: Vec<String> = (0..200).map(|number| format!("data/{number}.txt")).collect();
    for (keys, files, text, cause) in [
        ("", &["examples/inner/SKILL.md".to_owned()][..], "", "only one SKILL.md"),
        ("", &many, "", "201 files"),
        ("", &["call.py".to_owned()], KEY, "refers to this file, which contains a secret"),
        ("\ndisable-model-invocation: true", &[], "", "would lose that restriction"),
        ("\ndisallowed-tools: Bash", &[], "", "would lose that restriction"),
    ] {
        let sandbox = with_skill(keys, "Run call.py.");
        files.iter().for_each(|name| sandbox.write(&format!(".claude/skills/api/{name}"), text));
        sandbox.skill("package api").exits(1).says(cause);
        assert!(!sandbox.has("api.zip"));
    }
}

#[test]
fn the_packed_page_is_adapted_and_the_authors_is_not() {
    let sandbox = with_skill(
        "\nwhen_to_use: When asked.\nallowed-tools: [Read, Bash(ls *)]\nmodel: haiku",
        "See [it](../../../list.md).",
    );
    sandbox.write("list.md", "");
    let before = sandbox.read(".claude/skills/api/SKILL.md");
    sandbox
        .skill("package api")
        .ok()
        .says("`when_to_use` is added")
        .says("`../../../list.md` is not in the package");
    let keys = "name: api\ndescription: Calls it. - When asked.\nallowed-tools: Read Bash(ls *)\n# model: haiku";
    assert_eq!(
        zipped(&sandbox, "api.zip")["api/SKILL.md"],
        page(keys, "See [it](../../../list.md).")
    );
    assert_eq!(sandbox.read(".claude/skills/api/SKILL.md"), before);
    sandbox.skill("package api").ok().says("is up to date");
}

#[test]
fn a_random_value_that_is_called_a_secret_is_not_packed() {
    let random = "9fK2mQ7xLp4Zr8Tn1Vb6Yc3Wd5Hs0JgAe2Ru";
    let sandbox = with_skill("", "Call it.");
    for (name, text) in [
        ("config.ini", "API_TOKEN=%"),
        ("aws.cfg", "aws_secret_access_key = %"),
        ("oauth.json", "{\"refresh_token\": \"1//0%\"}"),
        ("session.txt", "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiJib2IifQ.%"),
        ("putty.txt", "Private-Lines: 1\n%%"),
        ("CLAUDE.local.md", "Mine."),
        (
            "guide.md",
            "Set API_TOKEN=changeme123 and cache_key: %. See a.png?token=% and eyJhbGciOiJub25l.eyJ1c2VyIjoiYWRtaW4ifQ9fK2mQ7x.",
        ),
    ] {
        sandbox.write(&format!(".claude/skills/api/{name}"), text.replace('%', random));
    }
    sandbox.skill("package api").ok();
    assert_eq!(
        Vec::from_iter(zipped(&sandbox, "api.zip").into_keys()),
        ["api/SKILL.md", "api/guide.md"]
    );
    with_skill("", &format!("Use API_TOKEN={random}."))
        .skill("package api")
        .exits(1)
        .says("warning[secret]");
}

#[test]
fn an_ignored_file_that_the_page_names_gets_a_warning() {
    let sandbox = with_skill("", "Read data/prices.csv first.");
    sandbox.write(".claude/skills/api/data/prices.csv", "1");
    sandbox.write(".gitignore", "*.csv\n");
    sandbox
        .skill("package api")
        .ok()
        .says("`data/prices.csv` is not in the package")
        .says("git ignores the file");
}

#[test]
#[cfg(target_os = "linux")]
fn a_name_that_is_not_utf8_is_left_out_and_not_changed() {
    use std::os::unix::ffi::OsStrExt;
    let sandbox = with_skill("", "Call it.");
    for name in [b"\xfe.txt", b"\xff.txt"] {
        std::fs::write(
            sandbox.path(".claude/skills/api").join(std::ffi::OsStr::from_bytes(name)),
            "A",
        )
        .unwrap();
    }
    sandbox.skill("package api").ok().says("the file's name is not UTF-8");
    assert_eq!(Vec::from_iter(zipped(&sandbox, "api.zip").into_keys()), ["api/SKILL.md"]);
}
