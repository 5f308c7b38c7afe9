use std::path::Path;

use skill_scaffold::syntax::body;

#[cfg(unix)]
use crate::support::Run;
use crate::support::{Sandbox, page};

const PAGE: &str = ".claude/skills/demo/SKILL.md";
const MANIFEST: &str = r#"{"version": 1, "description": "Ours", "questions": [
{"key": "text", "prompt": "Text", "default": "a"},
{"key": "pick", "prompt": "Pick", "type": "choice", "choices": ["x", "y"], "default": "x"}]}"#;

/// Never edit this fixture: teams keep templates like it.
pub fn version_1() -> String {
    // A path from a build on Linux names no drive.
    let folder = std::path::absolute(
        Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cli/fixtures/template-v1"),
    );
    folder.unwrap().to_str().unwrap().to_owned()
}

fn with_template(manifest: &str, page: &str) -> Sandbox {
    Sandbox::with(&[("t/template.json", manifest), ("t/SKILL.md.hbs", page)])
}

#[track_caller]
fn assert_refused(sandbox: &Sandbox, place: &str, cause: &str) {
    let before = sandbox.snapshot();
    sandbox.skill("new demo --template ./t").exits(1).says(&format!("--> {place}")).says(cause);
    assert_eq!(sandbox.snapshot(), before);
}

#[test]
fn every_starter_is_complete() {
    let sandbox = Sandbox::new();
    let listing = sandbox.skill("templates --format json").ok().json();
    let mut seen = vec![];
    for starter in listing["templates"].as_array().unwrap() {
        let name = starter["name"].as_str().unwrap();
        let level = starter["level"].as_u64().unwrap();
        sandbox
            .skill(&format!("new {name} --template {name}"))
            .ok()
            .says(&format!("at level {level}"));
        let path = format!(".claude/skills/{name}/SKILL.md");
        let text = sandbox.read(&path);
        let headings: Vec<_> = text.lines().filter_map(|line| line.strip_prefix("## ")).collect();
        assert_eq!(
            headings,
            [
                "Overview",
                "When to Use",
                "Process",
                "Common Rationalizations",
                "Red Flags",
                "Verification"
            ]
        );
        assert!(
            text.lines().count() <= 50 && !text.contains("TODO") && !text.contains("{{"),
            "{text}"
        );
        assert!(
            sandbox.frontmatter(&path)["description"].as_str().unwrap().contains(". Use when "),
            "{name}"
        );
        seen.push(format!("{name} {level}"));
    }
    assert_eq!(
        seen.join(", "),
        "commit-message 1, conventions 1, fix-bug 1, paper-summary 2, pr-summary 1, repo-map 3, research 1, write-skill 1"
    );
}

#[test]
fn the_test_command_gets_one_narrow_grant() {
    let sandbox = Sandbox::new();
    sandbox
        .run(&["new", "demo", "-t", "fix-bug", "--set", "test_command=x), Bash(*"])
        .exits(2)
        .says("cannot contain `)`");
    sandbox
        .run(&["new", "demo", "-t", "fix-bug", "--set", "test_command=pytest -m \"not slow\""])
        .ok();
    let expected = serde_yaml::Value::from(vec!["Bash(pytest -m \"not slow\" *)"]);
    assert_eq!(sandbox.frontmatter(PAGE)["allowed-tools"], expected);
}

#[test]
fn a_version_1_template_still_opens() {
    let sandbox = Sandbox::new();
    sandbox.run(&["new", "demo", "--template", &version_1(), "--set", "service=pay api"]).ok();
    assert_eq!(
        sandbox.read(PAGE),
        "---\nname: demo\ndescription: \"Check -pay api- on test\"\nwhen_to_use: pay api\narguments: [who]\n---\n\
         Check pay api with `pay api`, not {{this}}.\nGo ahead.\nNo notes.\n"
    );
    assert_eq!(
        sandbox.read(".claude/skills/demo/scripts/show.sh"),
        "#!/bin/sh\nprintf %s 'pay api'\n"
    );
    assert_eq!(
        sandbox.read(".claude/skills/demo/data.json"),
        "{\"service\": \"pay api\", \"notes\": false}\n"
    );
    assert_eq!(sandbox.read(".claude/skills/demo/references/copied.md"), "Copied {{as it is}}.\n");
    assert!(
        !sandbox.has(".claude/skills/demo/references/notes.md")
            && !sandbox.has(".claude/skills/demo/template.json")
    );

    let settings = ["--set=service=a&b", "--set=stage=live", "--set=notes=yes"];
    sandbox.run(&[["new", "live", "--template", &version_1()].as_slice(), &settings].concat()).ok();
    assert!(sandbox.read(".claude/skills/live/SKILL.md").ends_with("{{this}}.\nTake care.\n"));
    assert_eq!(sandbox.read(".claude/skills/live/references/notes.md"), "a&b\n");
}

#[test]
fn answers_stay_text() {
    let answers = [
        "no",
        "a: b #c",
        "--",
        "a --- b",
        "\"it's\" \\",
        "{{name}}",
        "$(echo x) $0 $who",
        "!`ls`",
        "a !",
        "论文：",
    ];
    for answer in answers {
        let sandbox = Sandbox::new();
        sandbox
            .run(&[
                "new",
                "demo",
                "--template",
                &version_1(),
                "--set",
                &format!("service={answer}"),
            ])
            .ok();
        let (frontmatter, text) = (sandbox.frontmatter(PAGE), sandbox.read(PAGE));
        assert_eq!(frontmatter["description"], format!("Check -{answer}- on test"));
        assert_eq!(frontmatter["when_to_use"], answer);
        let body_start = text.find("\nCheck").unwrap();
        assert_eq!(body::injections(&text, body_start), []);
        assert_eq!(body::placeholders(&text, body_start, &["who".into()]), []);
        let data: serde_json::Value =
            serde_json::from_str(&sandbox.read(".claude/skills/demo/data.json")).unwrap();
        assert_eq!(data["service"], answer);
        #[cfg(unix)]
        assert_eq!(
            Run::of(sandbox.program(sandbox.path(".claude/skills/demo/scripts/show.sh")))
                .ok()
                .stdout,
            answer
        );
    }
}

#[test]
fn each_flag_is_applied_or_refused() {
    let sandbox = Sandbox::new();
    let refused = [
        "level=2",
        "lang=node",
        "arg=a",
        "step=a",
        "allow=Read",
        "disallow=Read",
        "fork",
        "paths=a",
    ];
    for flag in refused {
        sandbox
            .skill(&format!("new demo -t research --{flag}"))
            .exits(2)
            .says("cannot be used with");
    }
    sandbox.skill("new demo -t research --description no --when w --model haiku --effort low").ok();
    let frontmatter = sandbox.frontmatter(PAGE);
    let values = ["description", "when_to_use", "model", "effort", "agent"]
        .map(|key| frontmatter[key].as_str().unwrap());
    assert_eq!(values, ["no", "w", "haiku", "low", "Explore"]);
}

#[test]
fn wrong_and_missing_answers_are_explained() {
    let sandbox = with_template(MANIFEST, &page("name: other", "Hello"));
    for (flags, cause) in [
        ("--set text=a", "needs `--template`"),
        ("-t ./t --set txt=a", "the template asks for `text` and `pick`"),
        ("-t ./t --set pick=z", "`z` is not one of the choices: `x` and `y`"),
        ("-t ./t --set text=", "cannot be empty"),
        ("-t ./t --set text=a --set text=b", "given more than once"),
        (&format!("-t ./t --set text={}", "字".repeat(1025)), "over 1024 characters"),
    ] {
        sandbox.skill(&format!("new demo {flags}")).exits(2).says(cause);
    }
    sandbox.run(&["new", "demo", "-t", &version_1()]).exits(2).says("add `--set service=VALUE`");
    sandbox.skill("new demo -t t").exits(1).says("write `./t`");
    sandbox.skill("new demo -t fix-bugs").exits(1).says("did you mean `fix-bug`?");
    sandbox.skill("new demo -t ./t").ok();
    assert_eq!(sandbox.read(PAGE), page("name: demo", "Hello"));
}

#[test]
fn a_mistake_in_a_tag_has_its_line() {
    for (body, cause) in [
        ("{{txet}}", "there is no variable `txet`"),
        ("{{#if txet}}{{/if}}", "there is no variable `txet`"),
        ("{{#unless text}}{{#if txet}}{{/if}}{{/unless}}", "there is no variable `txet`"),
        ("{{#if (eq pick \"z\")}}{{/if}}", "`z` is not one of the choices"),
        ("{{#if text}}", "has no closing `{{/if}}`"),
        ("{{#if text}}{{/unless}}", "has no matching `#unless`"),
        ("{{else}}", "no matching `#if`"),
        ("{{text", "has no closing `}}`"),
        ("{{> SKILL.md}}", "a tag must be a variable"),
        ("{{#*inline \"a\"}}{{> a}}{{/inline}}", "a tag must be a variable"),
        ("{{#each text}}{{/each}}", "a tag must be a variable"),
        ("{{{text}}}", "a tag must be a variable"),
        ("{{../text}}", "a tag must be a variable"),
        ("!`echo {{shell text}}`", "would run as part of a shell command"),
        (&"{{#if text}}".repeat(17), "nested over 16"),
        (&"{{text}}".repeat(1001), "over 1000 tags"),
    ] {
        assert_refused(
            &with_template(MANIFEST, &page("description: d", body)),
            "t/SKILL.md.hbs:4:",
            cause,
        );
    }
    assert_refused(
        &with_template(MANIFEST, &page("description: A {{text}}", "")),
        "t/SKILL.md.hbs:2:",
        "double quotes",
    );
    let shifted = page("{{#unless text}}\nmodel: a\n{{/unless}}\ndescription: \"a\" b", "");
    assert_refused(
        &with_template(MANIFEST, &shifted),
        "t/SKILL.md.hbs:5:",
        "the frontmatter is not valid",
    );
}

#[test]
fn a_mistake_in_the_manifest_has_its_line() {
    for (rest, cause) in [
        (
            r#""version": 2, "hooks": []"#,
            "has format version 2, but this release of `skill` reads version 1",
        ),
        (r#""version": 1, "hooks": []"#, "unknown field `hooks`"),
        (r#""version": 1,"#, "trailing comma"),
        (
            r#""version": 1, "executable": ["../run"]"#,
            "lists `../run`, but the template creates no such file",
        ),
        (r#""version": 1, "questions": [{"key": "name", "prompt": "?"}]"#, "needs another key"),
        (
            r#""version": 1, "questions": [{"key": "a", "prompt": "?", "type": "choice"}]"#,
            "needs `choices`",
        ),
        (
            r#""version": 1, "questions": [{"key": "a", "prompt": "?", "default": true}]"#,
            "needs a string",
        ),
    ] {
        let sandbox = with_template(
            &format!("{{\"description\": \"论文\",\n{rest}}}"),
            &page("description: d", ""),
        );
        assert_refused(&sandbox, "t/template.json:2:", cause);
    }
}

#[test]
fn a_template_stays_within_its_folder_and_its_limits() {
    for (file, content, cause) in [
        ("t/{{name}}.md", "", "are not filled in"),
        ("t/SKILL.md", "", "could load this file as a skill"),
        ("t/a/skill.md.hbs", "", "could load this file as a skill"),
        ("t/...hbs", "a", "is not a valid file name"),
        ("t/run.sh.hbs", "echo {{text}}", "say how to quote `text`"),
        ("t/big.md.hbs", &"a".repeat(1_000_001), "1000000 bytes at most"),
    ] {
        let sandbox = with_template(MANIFEST, &page("description: d", ""));
        sandbox.write(file, content);
        assert_refused(&sandbox, file, cause);
    }
    let sandbox = with_template(MANIFEST, &page("description: d", &"{{raw text}}".repeat(1000)));
    sandbox
        .skill(&format!("new demo -t ./t --set text={}", "a".repeat(1024)))
        .exits(1)
        .says("would be over 1000000 bytes");
    #[cfg(unix)]
    for target in ["../secret", ".."] {
        let sandbox = with_template(MANIFEST, &page("description: d", ""));
        sandbox.write("secret", "secret");
        sandbox.link("t/link", target);
        assert_refused(&sandbox, "t/link", "cannot contain a symlink");
    }
}

#[test]
fn the_way_that_files_were_saved_makes_no_difference() {
    let source = page("description: {{text}}", "{{#if text}}\n论文\n{{/if}}");
    let sandbox = with_template(&format!("\u{feff}{}", MANIFEST.replace('\n', "\r\n")), "");
    let saved = format!("\u{feff}{}", source.replace('\n', "\r\n"));
    sandbox.write(
        "t/SKILL.md.hbs",
        saved.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>(),
    );
    sandbox.skill("new demo -t ./t").ok();
    assert_eq!(sandbox.read(PAGE), page("name: demo\ndescription: a", "论文"));
}

#[test]
fn the_project_beats_the_user_who_beats_the_starters() {
    let sandbox = Sandbox::new();
    for (folder, name) in [("~/.claude", "personal"), (".claude", "project")] {
        sandbox.write(&format!("{folder}/skill-templates/research/template.json"), MANIFEST);
        sandbox.write(
            &format!("{folder}/skill-templates/research/SKILL.md.hbs"),
            page("name: {{name}}", name),
        );
        sandbox.skill(&format!("new {name}-one -t research")).ok();
        assert_eq!(
            sandbox.read(&format!(".claude/skills/{name}-one/SKILL.md")),
            page(&format!("name: {name}-one"), name)
        );
    }
    let listing = sandbox.skill("templates --format json").ok().json();
    let rivals =
        listing["templates"].as_array().unwrap().iter().filter(|it| it["name"] == "research");
    let rivals: Vec<_> =
        rivals.map(|it| (it["from"].as_str().unwrap(), it["hidden"] == true)).collect();
    assert_eq!(rivals, [("project", false), ("personal", true), ("starter", true)]);

    sandbox.write(".claude/skill-templates/research/template.json", "{");
    sandbox.skill("new demo -t research").exits(1).says("template.json:1:");
    sandbox.skill("templates").exits(1).says("the template `research` is not listed");
}
