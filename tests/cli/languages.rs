use crate::support::{Sandbox, page};

const PAGE: &str = ".claude/skills/demo/SKILL.md";
const SECTIONS: [&str; 8] = [
    "--description",
    "--when",
    "--step",
    "--not-for",
    "--red-flag",
    "--verify",
    "--verify",
    "--excuse",
];

fn answered(answer: &str, more: &[&str]) -> Sandbox {
    let (sandbox, excuse) = (Sandbox::new(), format!("{answer}={answer}"));
    let answers = SECTIONS
        .iter()
        .flat_map(|flag| [*flag, if *flag == "--excuse" { &excuse } else { answer }]);
    sandbox
        .run(
            &["new", "demo"]
                .into_iter()
                .chain(answers)
                .chain(more.iter().copied())
                .collect::<Vec<_>>(),
        )
        .ok();
    sandbox
}

#[test]
fn a_skill_with_every_answer_is_finished_and_in_their_language() {
    for (answer, more, heading) in [
        ("Write the weekly report", &[][..], "## Common Rationalizations"),
        ("整理本周的提交记录", &[], "## 常见借口"),
        ("整理本週的提交紀錄", &[], "## 常見藉口"),
        ("今週のコミットをまとめる", &[], "## よくある言い訳"),
        ("整理本周的提交记录", &["--language", "en"], "## Common Rationalizations"),
        ("Write the weekly report", &["--language", "zh-hant"], "## 常見藉口"),
    ] {
        let sandbox = answered(answer, more);
        let text = sandbox.read(PAGE);
        assert!(
            text.contains(heading) && !text.contains("TODO") && text.matches(answer).count() == 12,
            "{text}"
        );
        sandbox.skill("check --strict").ok();
        sandbox.skill("upgrade demo --sections").ok();
        assert_eq!(sandbox.read(PAGE), text);
    }
}

#[test]
fn answers_stay_text_and_keep_to_their_cells() {
    let text = answered("a | b $0 !`ls`", &[]).read(PAGE);
    assert!(text.contains(r#"| "a \| b \$0 \!`ls`" | a \| b \$0 \!`ls` |"#), "{text}");
    assert!(
        text.contains(r"- [ ] a | b \$0 \!`ls`") && text.contains(r"- Not for: a | b \$0 \!`ls`"),
        "{text}"
    );
    Sandbox::new().skill("new demo --excuse quick").exits(2).says("write `EXCUSE=ANSWER`");
}

#[test]
fn an_upgrade_speaks_the_pages_language_unless_told_otherwise() {
    for (flags, heading, guide) in
        [("", "## 警訊", "# 風格指南"), (" --language en", "## Red Flags", "# Style guide")]
    {
        let sandbox = Sandbox::with(&[(
            PAGE,
            &page("description: 整理論文。", "## 步驟\n\n1. 閱讀摘要。\n"),
        )]);
        sandbox.skill(&format!("upgrade demo --level 2 --sections{flags}")).ok();
        assert!(sandbox.read(PAGE).contains(heading));
        assert_eq!(sandbox.read(PAGE).contains("開始之前"), flags.is_empty());
        assert!(sandbox.read(".claude/skills/demo/references/style-guide.md").starts_with(guide));
    }
}

#[test]
fn a_translated_starter_has_the_same_files_and_settings() {
    let listing = Sandbox::new().skill("templates --format json").ok().json();
    for name in
        listing["templates"].as_array().unwrap().iter().map(|it| it["name"].as_str().unwrap())
    {
        let made = [
            ("en", "## Verification"),
            ("zh-Hans", "## 验证"),
            ("zh-Hant", "## 驗證"),
            ("ja", "## 検証"),
        ]
        .map(|(tag, heading)| {
            let sandbox = Sandbox::new();
            sandbox.skill(&format!("new demo --template {name} --language {tag}")).ok();
            sandbox.skill("check --strict").ok();
            assert!(sandbox.read(PAGE).contains(heading), "{name} in {tag}");
            let mut settings = sandbox.frontmatter(PAGE);
            settings.retain(|key, _| key != "description" && key != "argument-hint");
            (settings, sandbox.snapshot().into_keys().collect::<Vec<_>>())
        });
        assert!(made.iter().all(|it| *it == made[0]), "{name}");
    }
}

#[test]
fn a_minimal_skill_is_frontmatter_and_steps() {
    let sandbox = Sandbox::new();
    sandbox
        .skill("new demo --template minimal --description Tidies. --step Sort. --step Sweep.")
        .ok();
    assert_eq!(
        sandbox.read(PAGE),
        "---\nname: demo\ndescription: Tidies.\n---\n\n1. Sort.\n2. Sweep.\n"
    );
    sandbox.skill("new other --template minimal --verify Clean.").exits(2).says("`--verify`");
}

#[test]
fn a_split_leaves_a_pointer_in_the_pages_language() {
    let body = format!("## 步驟\n\n1. 寫摘要。\n\n## 範例\n\n{}", "這是範例的一行。\n".repeat(80));
    let sandbox = Sandbox::with(&[(PAGE, &page("description: 整理論文。", &body))]);
    sandbox.skill("upgrade demo --section 範例").ok();
    assert!(sandbox.read(PAGE).contains("，請閱讀 [references/範例.md]"));
}
