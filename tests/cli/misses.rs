//! Rules about what a page names and the client does not find, and fixes that must keep what text means.

use crate::check::findings;
use crate::support::{Sandbox, page};

const PAGE: &str = ".claude/skills/x/SKILL.md";

/// The skill `x`, beside a manual skill and a subagent.
fn project(keys: &str, body: &str) -> Sandbox {
    Sandbox::with(&[
        (PAGE, &page(format!("description: Use when testing\n{keys}").trim_end(), body)),
        (".claude/skills/x/scripts/a.py", ""),
        (
            ".claude/skills/mop/SKILL.md",
            &page("description: Mops\ndisable-model-invocation: true", "Mop."),
        ),
        (".claude/agents/team/r.md", &page("name: reader\ndescription: Reads", "Read.")),
        ("docs/a.md", ""),
    ])
}

#[test]
fn a_page_names_what_is_not_there() {
    for (keys, body, expected) in [
        ("context: fork\nagent: raeder", "Go.", "error missing-agent"),
        ("context: fork\nagent: auditor", "Go.", "warning missing-agent"),
        ("context: fork\nagent: reader", "Go.", ""),
        ("context: fork\nagent: kit:auditor", "Go.", ""),
        ("agent: reader", "Go.", "warning agent-without-fork"),
        ("agent: build", "Go.", ""),
        ("paths: '*.rs'\ndisable-model-invocation: true", "Go.", "warning hidden-by-paths"),
        ("paths: '*.rs'", "Go.", ""),
        ("", "Call the Skill tool with `mop`.", "warning manual-call"),
        ("", "Never call the Skill tool with `mop`.", ""),
        ("", "`python3 ~/.claude/skills/x/scripts/a.py`", "warning assumed-install"),
        ("", "`python3 {baseDir}/scripts/a.py`", "warning foreign-placeholder"),
        ("", "Read `{baseDir}/scripts/a.py`, or [this]({baseDir}/scripts/a.py).", ""),
        ("", "Fix {{args}}.", "warning foreign-placeholder"),
        ("", "Follow @docs/b.md.", "warning missing-include"),
        (
            "",
            "Follow @docs/a.md, @types/node, me@docs.md and `@docs/b.md`. Read @local.md if it exists.",
            "",
        ),
        (
            "",
            "`python3 \"${CLAUDE_SKILL_DIR}/scripts/a.py\"`, then `python3 scripts/b.py`",
            "warning missing-script",
        ),
        ("", "It costs $20/month.", ""),
        ("argument-hint: file", "Where `$1` is the file.", "warning one-based-argument"),
    ] {
        assert_eq!(findings(&project(keys, body), "check").join(", "), expected, "{keys} {body}");
    }
}

#[test]
fn a_reference_in_backticks_is_followed_unless_it_is_a_placeholder() {
    for (name, expected) in [("b", "warning dead-link"), ("dev-<type>", "")] {
        let sandbox = project("", &format!("Read `references/a.md` and `references/{name}.md`."));
        sandbox.write(".claude/skills/x/references/a.md", "A");
        assert_eq!(findings(&sandbox, "check").join(", "), expected);
    }
}

#[test]
fn files_beside_the_skills() {
    let agent = |skills: &str| page(&format!("name: a\ndescription: A\nskills: {skills}"), "Go.");
    let market = |source: &str| {
        format!(r#"{{"name": "m", "plugins": [{{"name": "kit", "source": "{source}"}}]}}"#)
    };
    for (path, text, expected) in [
        (".claude/agents/a.md", agent("[x, mop]"), "error dead-preload"),
        (".claude/agents/a.md", agent("x, gone"), "warning dead-preload"),
        (".claude/agents/a.md", agent("[x, 'kit:other']"), ""),
        (
            ".claude/skills/y/SKILL.md",
            page("description: Use when testing", "Other."),
            "warning same-description",
        ),
        (".claude/skills/y", "../../docs".into(), "error link-as-text"),
        (".claude-plugin/marketplace.json", market("./gone"), "error broken-marketplace"),
        (".claude-plugin/marketplace.json", market("./docs") + ",", "error broken-marketplace"),
        (".claude-plugin/marketplace.json", market("./docs"), ""),
        (
            ".claude/commands/x.md",
            page("description: D\ndisallowed-tools: Bash", "Go."),
            "error duplicate-name",
        ),
        #[cfg(unix)]
        (
            ".claude/skills/a:b/SKILL.md",
            page("description: Use for b", "Go."),
            "warning windows-name",
        ),
    ] {
        let sandbox = project("", "Go.");
        sandbox.write(path, &text);
        assert_eq!(findings(&sandbox, "check").join(", "), expected, "{path} {text}");
    }
}

#[test]
fn a_fix_never_renumbers_what_is_no_argument() {
    for body in [
        "```\nCAC: $1,200\n```",
        "From $1-$2 a seat.",
        "```python\ndb.execute(\"SELECT * FROM t WHERE id = $1\", 7)\n```",
        "Use `WHERE id = $1`.",
        "Replace it with `$1` back-references",
        "```bash\nfile=\"$1\"\ncat \"$file\"\n```",
        "```bash\ncat \"$1\"\nshift\n```",
    ] {
        for keys in ["", "argument-hint: file"] {
            let sandbox = project(keys, body);
            sandbox.skill("check --fix --unsafe").ok();
            assert!(
                sandbox.read(PAGE).replace("\\$", "$").contains(body),
                "{}",
                sandbox.read(PAGE)
            );
        }
    }
}

#[test]
fn only_a_dollar_that_is_lost_is_a_warning() {
    for (body, expected) in [
        ("Take $0.\n```sh\ndiff <(sed -n '1p' old/$1/a) new/$1/a\n```", ""),
        ("Take $0.\n```sh\n# where the regex is\nperl check.pl old/$1/a\n```", ""),
        ("Take $0, for $1,200 or $1.50.", ""),
        ("`ls | awk '{print $1, $2}'`", ""),
        ("!`ls | awk '{print $1}'`", ""),
        ("Prices: small $1/$5, large $5/$25.", "warning replaced-dollar"),
        ("Open `$1/$2` and compare $1/$2.", "warning one-based-argument"),
        ("It costs $1 per seat.", "warning replaced-dollar"),
        ("| Display | $1 | $10 |", "warning replaced-dollar"),
        ("About ~$1/doc.", "warning replaced-dollar"),
        ("It costs $1 per seat. `awk '$2 > 3'`", "warning replaced-dollar"),
        ("`perl -pe 's/(a)b/$1/'`", "warning replaced-dollar"),
        ("`name.replace(pattern, '$1')`", "warning replaced-dollar"),
    ] {
        let sandbox = project("allowed-tools: Bash(ls *), Bash(awk *)", body);
        assert_eq!(findings(&sandbox, "check").join(", "), expected, "{body}");
    }
}

#[test]
fn the_listing_counts_only_what_loads_together() {
    let sandbox = project("", "Go.");
    let long = |n: usize| page(&format!("description: {n} {}", "x".repeat(1500)), "Go.");
    for n in 0..24 {
        sandbox.write(
            &format!("plugins/p{n}/.claude-plugin/plugin.json"),
            format!(r#"{{"name": "p{n}"}}"#),
        );
        sandbox.write(&format!("plugins/p{n}/commands/c.md"), long(n));
    }
    assert_eq!(findings(&sandbox, "check").join(", "), "");
    for n in 0..24 {
        sandbox.write(&format!(".claude/commands/c{n}.md"), long(n + 24));
    }
    assert_eq!(findings(&sandbox, "check"), ["warning listing-over-budget"]);
}

#[test]
fn a_manual_skill_does_not_keep_the_model_from_a_command_of_its_name() {
    let sandbox = Sandbox::with(&[
        (
            ".claude/skills/ship/SKILL.md",
            &page("description: Use to ship\ndisable-model-invocation: true", "Ship."),
        ),
        (".claude/commands/ship.md", &page("description: Use to ship", "Ship.")),
    ]);
    sandbox.skill("check").exits(1).says("the model still runs this command");
}

#[test]
fn a_caller_or_a_folder_is_not_taken_for_a_called_skill() {
    for (body, is_call) in [
        ("This is invoked through the Skill tool by `start`.", false),
        ("Read `../start/notes`, then use the Skill tool.", false),
        ("Call `start` with the Skill tool.", true),
    ] {
        let sandbox = project("", body);
        let manual =
            page("description: Starts it. Use when asked.\ndisable-model-invocation: true", "Go.");
        sandbox.write(".claude/skills/start/SKILL.md", manual);
        assert_eq!(
            findings(&sandbox, "check").join(" ").contains("manual-call"),
            is_call,
            "{body}"
        );
    }
}

#[test]
fn text_that_is_only_read_or_only_a_fallback_gets_no_warning() {
    for (body, expected) in [
        ("```sql\nid = $1\n```", ""),
        ("```sh\n# awk '$2 > 1' would be wrong\n```", ""),
        ("```sh\nawk '$2 > 1' a\n```", "warning replaced-dollar"),
        ("It costs $1/page.", "warning replaced-dollar"),
        ("```sh\ncd \"$TOP\" || cd /Users/kqz/app\n```", ""),
        ("```sh\ncd /Users/kqz/app\n```", "warning home-path"),
        ("Read `docs/references/b.md`.\n\nLater, follow `references/b.md`.", ""),
        ("Read `/srv/lib/references/b.md`.\n\nLater, follow `references/b.md`.", ""),
        ("Later, follow `references/b.md`.", "warning dead-link"),
        ("## Example session\n\n```sh\nplay /Users/kqz/a.mov\n```", ""),
        ("See:\n\n- @scripts/a.md", ""),
    ] {
        let sandbox = project("", body);
        sandbox.write("docs/references/b.md", "");
        sandbox.write(".claude/skills/x/scripts/a.md", "");
        assert_eq!(findings(&sandbox, "check").join(", "), expected, "{body}");
    }
}

#[test]
fn the_help_for_an_injection_gives_a_permission_rule_that_works() {
    for (command, help) in [
        ("ls | awk '{print NF}'", "add `Bash(awk *)`"),
        ("ls ~/.claude/skills/", "add `Read(~/.claude/skills/**)`"),
        ("bash \"$DIR/scripts/a.sh\"", "start the script's path with `${CLAUDE_SKILL_DIR}`"),
    ] {
        project("", &format!("!`{command}`")).skill("check").says(help);
    }
}

#[test]
fn a_command_that_repeats_a_skill_is_no_wrapper_for_mentioning_it() {
    let steps = "1. Build it.\n2. Test it.\n3. Ship it.\n";
    for (rest, expected) in [("", ""), (steps, "error duplicate-name")] {
        let sandbox = project("", steps);
        let body = format!("See `.claude/skills/x/SKILL.md`.\n{rest}");
        sandbox.write(".claude/commands/x.md", page("description: Use when testing", &body));
        assert_eq!(findings(&sandbox, "check").join(", "), expected);
    }
}

#[test]
fn a_documented_name_overrides_a_built_in_on_purpose() {
    let sandbox =
        Sandbox::with(&[(".claude/commands/plan.md", &page("description: Plans", "Go."))]);
    assert_eq!(findings(&sandbox, "check"), ["warning hides-built-in"]);
    sandbox.write("README.md", "Start with `/plan`.\n");
    assert_eq!(findings(&sandbox, "check").join(", "), "");
}

#[test]
fn a_dead_link_is_pointed_to_the_skill_that_has_the_file() {
    let sandbox = project("", "Read [this](references/a.md).");
    sandbox.write(".claude/skills/mop/references/a.md", "");
    sandbox.skill("check").exits(1).says("write `../mop/references/a.md`");
}

#[test]
fn loose_yaml_is_a_warning_where_a_setting_is_at_risk() {
    for (keys, expected) in
        [("", ""), ("\nmodel: haiku", ""), ("\nmodel: haiku # cheap", "warning loose-yaml")]
    {
        let text = page(&format!("description: Use when: testing{keys}"), "Go.");
        assert_eq!(findings(&Sandbox::with(&[(PAGE, &text)]), "check").join(", "), expected);
    }
}

#[test]
fn a_dollar_beyond_the_flags_of_the_hint_is_never_replaced() {
    for (hint, expected) in [("'[--dry-run]'", ""), ("<text>", "warning replaced-dollar")] {
        let sandbox = project(&format!("argument-hint: {hint}"), "```sh\nawk '$1 > 2' a\n```");
        assert_eq!(findings(&sandbox, "check").join(", "), expected, "{hint}");
    }
}

#[test]
fn a_needed_home_path_is_found_before_many_harmless_ones() {
    let samples = "/Users/dave/a.png\n".repeat(30);
    let body = format!("```sh\ncd /home/kqz/app\n```\n\n```text\n{samples}```");
    assert_eq!(findings(&project("", &body), "check"), ["warning home-path"]);
}
