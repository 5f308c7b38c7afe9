//! An agent is one data file, and the book's tables are made from those files.

use std::path::Path;

use skill_scaffold::agents::{Agent, Arguments, Facts, ManualSetting, Requirement};

use crate::support::{Run, Sandbox, assert_current};

#[test]
#[cfg_attr(not(debug_assertions), ignore = "a release build reads no further data file")]
fn a_made_up_agent_needs_only_its_data_file() {
    let facts = "title = 'Madeup'\nevidence = 'made up'\nproject = ['.madeup']\npersonal = ['.madeup']\nsigns = ['.madeup']\n\
                 follows_symlinks = false\nmanual_only = 'key'\nneeds = ['name']\n\
                 [[formats]]\nproject = ['.madeup/macros']\nending = '.txt'\nplaceholders = ['$@']\nevidence = 'made up'\n";
    let sandbox = Sandbox::with(&[
        ("madeup.toml", facts),
        (".madeup/macros/ship.txt", "Ship $@ for $1.\n"),
        (".madeup/skills/nameless/SKILL.md", "---\ndescription: Has no name.\n---\n"),
    ]);
    let skill = |line: &str| {
        let mut command = sandbox.command(&Vec::from_iter(line.split(' ')));
        command.env("SKILL_AGENT_FILE", sandbox.path("madeup.toml"));
        Run::of(command)
    };
    skill("migrate --from madeup").ok();
    assert!(sandbox.read(".claude/skills/ship/SKILL.md").ends_with("Ship $ARGUMENTS for \\$1.\n"));
    skill("share ship --agent madeup").ok().says("Copied .madeup/skills/ship");
    assert!(skill("list --agent madeup").ok().stdout.contains("ship"));
    skill("check --agent madeup")
        .exits(1)
        .says("Madeup does not load this skill: it has no `name`");
}

#[test]
fn copilots_list_of_tools_becomes_a_restriction_only_where_it_is_one() {
    for (keys, disallowed) in [
        ("tools: ['edit/editFiles', 'runCommands']", None),
        (
            "tools: ['edit', 'runCommands/terminalSelection', 'web/fetch', 'agent']",
            Some("Bash, PowerShell, Monitor"),
        ),
        ("agent: ask", Some("Edit, Write, NotebookEdit, Bash, PowerShell, Monitor, Agent")),
    ] {
        let prompt = format!(
            "---\n{keys}\n---\nUse #tool:web/fetch on ${{selection}}, and write ${{fileDirname}}/a.\n"
        );
        let sandbox = Sandbox::with(&[
            ("docs/prompts/look.prompt.md", &prompt),
            (".vscode/settings.json", r#"{"chat.promptFilesLocations": {"docs/prompts": true}}"#),
        ]);
        sandbox
            .skill("migrate --from copilot --agent copilot -n")
            .exits(i32::from(disallowed.is_some()));
        sandbox.skill("migrate --from copilot").ok();
        let file = ".claude/skills/look/SKILL.md";
        assert_eq!(
            sandbox.frontmatter(file).get("disallowed-tools").and_then(|tools| tools.as_str()),
            disallowed
        );
        let words = "Use the fetch tool on the text that the user selected or pasted, and write <folder of the user's";
        assert!(sandbox.read(file).contains(words), "{}", sandbox.read(file));
    }
}

#[test]
fn a_workflow_stays_manual_only_in_windsurf() {
    let sandbox = Sandbox::with(&[(".windsurf/workflows/ship.md", "Ship it.\n")]);
    sandbox.skill("migrate --from devin --agent windsurf").ok();
    assert!(sandbox.read(".agents/skills/ship/SKILL.md").contains("triggers: [user]"));
    sandbox.skill("check --agent windsurf --strict").ok();
}

fn quoted(items: impl IntoIterator<Item: AsRef<str>>) -> String {
    let span =
        |item: &str| if item.contains('`') { format!("`` {item} ``") } else { format!("`{item}`") };
    Vec::from_iter(items.into_iter().map(|item| span(item.as_ref()))).join(", ")
}

fn agent_row(facts: &Facts) -> String {
    let setting = match facts.manual_only {
        ManualSetting::Key => "`disable-model-invocation`",
        ManualSetting::Triggers => "`triggers`",
        ManualSetting::PolicyFile => "`agents/openai.yaml`",
        ManualSetting::Permission => &format!("`{}.json`", facts.settings.as_ref().unwrap().stem),
        ManualSetting::None => "none known",
    };
    let argument = match facts.arguments {
        Arguments::ZeroBased => "second",
        Arguments::OneBased => "first",
        Arguments::AsTyped => "text",
    };
    let requirement = |need: &Requirement| match need {
        Requirement::Name => "a name",
        Requirement::NameAsText => "a name that is text",
        Requirement::AsciiName => "an ASCII name",
        Requirement::Description => "a description",
        Requirement::ShortDescription => "a description of up to 1,024 characters",
        Requirement::StrictYaml => "strict YAML",
        Requirement::PlainValues => "a quoted hint",
        Requirement::NoByteOrderMark => "no byte-order mark",
        Requirement::RealFile => "a SKILL.md that is no symlink",
    };
    let mut needs = Vec::from_iter(facts.needs.iter().map(requirement));
    needs.extend((!facts.follows_symlinks).then_some("a copy, not a symlink"));
    let names = quoted([&facts.id].into_iter().chain(&facts.aliases));
    let (project, personal, injects) = (
        quoted(&facts.project),
        quoted(&facts.personal),
        ["no", "yes"][usize::from(facts.injects)],
    );
    format!(
        "| {names} | {project} | {personal} | {setting} | {argument} | {injects} | {} | {} |\n",
        needs.join(", "),
        facts.evidence
    )
}

fn format_rows(facts: &Facts) -> String {
    let row = |format: &skill_scaffold::agents::Format| {
        let files = |places: &[String]| {
            let pattern = if format.ending.is_empty() {
                ""
            } else if format.nests {
                "/**/*"
            } else {
                "/*"
            };
            quoted(places.iter().map(|place| format!("{place}{pattern}{}", format.ending)))
        };
        let placeholders: Vec<String> =
            serde_json::from_value(serde_json::json!(format.placeholders)).unwrap();
        let carries = format.carries.clone().unwrap_or_else(|| quoted(placeholders));
        format!(
            "| `{}` | {} | {} | {carries} | {} |\n",
            facts.id,
            files(&format.project),
            files(&format.personal),
            format.evidence
        )
    };
    facts.formats.iter().map(row).collect()
}

#[test]
fn the_books_tables_are_the_data() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("book/src/generated");
    let rows =
        |row: fn(&Facts) -> String| String::from_iter(Agent::all().map(|agent| row(agent.facts())));
    let header = "| `--agent` | Project | Personal, in `~` | Manual-only setting | `$1` is | Injections run | Requires | Evidence |\n\
                  |---|---|---|---|---|---|---|---|\n";
    assert_current(&folder.join("agents.md"), header.to_owned() + &rows(agent_row));
    let header = "| `--from` | Files | With `--global`, in `~` | Carried over, beside the text | Evidence |\n|---|---|---|---|---|\n";
    assert_current(&folder.join("formats.md"), header.to_owned() + &rows(format_rows));
}
