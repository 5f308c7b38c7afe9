//! What each level adds to a skill: its files, the pointers to them, and the grant for its script.

use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::json;

use super::weave::{self, Moment, Pointer};
use super::{grant, template};
use crate::error::Result;
use crate::model::level::Level;
use crate::paths;
use crate::plan::{Node, Plan};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Language {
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
    pub language: Language,
}

pub struct Grown {
    /// The new text of SKILL.md, which the caller puts in the plan.
    pub page: String,
    pub files: Vec<PathBuf>,
    /// The rule for the script in `allowed-tools`.
    pub rule: Option<String>,
}

impl Language {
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

    /// Adds the files to `plan`, beside the SKILL.md at `path`, whose text is `page`.
    pub fn plan(self, plan: &mut Plan, path: &Path, page: &str) -> Result<Grown> {
        let (mut files, mut pointers, mut rule) = (vec![], vec![], None);
        let mut add = |file: &str, node: fn(String) -> Node| {
            let target = paths::parent(path).join(file);
            files.push(target.clone());
            plan.create(&target, node(template::render(&format!("skill/{file}"), &json!({}))?))
        };
        for (name, moment) in [("example", Moment::Start), ("style-guide", Moment::End)] {
            let file = format!("references/{name}.md");
            let text = template::line(&format!("pointers/{name}.md"), &json!({ "path": file }))?;
            // A pointer that an earlier upgrade left shows the next one where to go.
            if self.reaches(Level::Two) || page.contains(&text) {
                pointers.push(Pointer { text, moment });
            }
            if self.reaches(Level::Two) {
                add(&file, Node::text)?;
            }
        }
        let mut page = page.to_owned();
        if self.reaches(Level::Three) {
            let (file, interpreter) = self.language.script();
            add(file, Node::script)?;
            let command = template::line("pointers/command", &json!({ "path": file, "interpreter": interpreter }))?;
            let data = json!({ "command": command });
            pointers.push(Pointer { text: template::line("pointers/script.md", &data)?, moment: Moment::Start });
            page = grant::add(path, &page, rule.insert(template::line("pointers/grant", &data)?))?;
        }
        let heading = template::line("pointers/heading.md", &json!({}))?;
        Ok(Grown { page: weave::weave(&page, &pointers, &heading), files, rule })
    }
}
