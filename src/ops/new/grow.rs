//! What each level adds to a skill: its files, the pointers to them, and the grant for its script.

use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::json;

use crate::base::error::Result;
use crate::base::paths;
use crate::files::Node;
use crate::plan::Plan;
use crate::skill::editor;
use crate::skill::editor::{Moment, Pointer};
use crate::skill::language::PageLanguage;
use crate::skill::level::Level;
use crate::syntax::frontmatter::Frontmatter;
use crate::syntax::links;
use crate::template::builtin;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum ScriptLanguage {
    #[default]
    Bash,
    Python,
    Node,
}

/// A move from one level to another.
#[derive(Clone, Copy, Debug)]
pub struct Growth {
    pub from: Level,
    pub to: Level,
    pub lang: ScriptLanguage,
    pub language: PageLanguage,
}

pub struct Grown {
    /// The new text of SKILL.md, which the caller puts in the plan.
    pub page: String,
    pub files: Vec<PathBuf>,
    /// The new rules in `allowed-tools`.
    pub rules: Vec<String>,
}

/// The user's own files, which take the place of the samples. Paths are within the skill.
#[derive(Default)]
pub struct OwnFiles {
    pub examples: Vec<String>,
    /// Each with the program that runs it.
    pub scripts: Vec<(String, String)>,
}

impl ScriptLanguage {
    /// The script's path in the skill, and the program that runs it.
    ///
    /// The script is not named after its skill, since `json.py` would hide Python's own module. It is run through its
    /// interpreter, since archives and Windows lose the executable bit.
    fn script(self) -> (&'static str, &'static str) {
        match self {
            Self::Bash => ("scripts/run.sh", "bash"),
            Self::Python => ("scripts/run.py", "python3"),
            Self::Node => ("scripts/run.mjs", "node"),
        }
    }
}

impl Growth {
    fn reaches(self, level: Level) -> bool {
        self.from < level && level <= self.to
    }

    /// Adds the samples to `plan`, beside the SKILL.md at `path`, whose text is `page`. The caller plans `own`.
    pub fn plan(self, plan: &mut Plan, path: &Path, page: &str, own: &OwnFiles) -> Result<Grown> {
        let (mut files, mut pointers, mut rules) = (vec![], vec![], vec![]);
        let mut add = |file: &str, node: fn(String) -> Node| {
            let target = paths::join(paths::parent(path), file);
            files.push(target.clone());
            plan.create(&target, node(builtin::render(self.language, &format!("skill/{file}"), &json!({}))?))
        };
        let pointer = |name: &str, file: &str, moment| -> Result<Pointer> {
            let data = json!({ "path": file, "link": links::encode(file) });
            Ok(Pointer { text: builtin::line(self.language, &format!("pointers/{name}.md"), &data)?, moment })
        };
        let body = &page[Frontmatter::parse(page).body_start..];
        for (name, moment, is_replaced) in
            [("example", Moment::Start, !own.examples.is_empty()), ("style-guide", Moment::End, false)]
        {
            let file = format!("references/{name}.md");
            let is_added = self.reaches(Level::Two) && !is_replaced && !own.examples.contains(&file);
            let pointer = pointer(name, &file, moment)?;
            // A pointer that an earlier upgrade left shows the next one where to go.
            if is_added || body.contains(&pointer.text) {
                pointers.push(pointer);
            }
            if is_added {
                add(&file, Node::text)?;
            }
        }
        let linked = links::links(body);
        for file in
            own.examples.iter().filter(|file| !linked.iter().any(|it| it.path.trim_start_matches("./") == *file))
        {
            pointers.push(pointer("example", file, Moment::Start)?);
        }

        let mut scripts: Vec<_> = own.scripts.iter().map(|(file, runner)| (&**file, &**runner, "own-script")).collect();
        if self.reaches(Level::Three) && scripts.is_empty() {
            let (file, interpreter) = self.lang.script();
            add(file, Node::script)?;
            scripts.push((file, interpreter, "script"));
        }
        let mut page = page.to_owned();
        for (file, interpreter, wording) in scripts {
            let command =
                builtin::line(self.language, "pointers/command", &json!({ "path": file, "interpreter": interpreter }))?;
            let data = json!({ "command": command });
            if !body.contains(&command) {
                let text = builtin::line(self.language, &format!("pointers/{wording}.md"), &data)?;
                pointers.push(Pointer { text, moment: Moment::Start });
            }
            let rule = builtin::line(self.language, "pointers/grant", &data)?;
            let granted = editor::grant(path, &page, &rule)?;
            rules.extend((granted != page).then_some(rule));
            page = granted;
        }
        let heading = builtin::line(self.language, "pointers/heading.md", &json!({}))?;
        Ok(Grown { page: editor::add_pointers(&page, &pointers, &heading), files, rules })
    }
}
