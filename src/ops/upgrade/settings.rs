//! The frontmatter keys that decide when a skill triggers, as `skill new` would have set them.

use std::path::Path;

use super::refusal;
use crate::base::error::Result;
use crate::ops::new::options::{self, Invoke};
use crate::skill::editor::{self, Editor};
use crate::skill::language::ProseLanguage;
use crate::syntax::frontmatter::Frontmatter;
use crate::syntax::repair;

#[derive(Clone, Default, clap::Args)]
#[group(skip)]
pub struct TriggerSettings {
    /// What the skill does, key words first
    #[arg(short, long, value_name = "TEXT", allow_hyphen_values = true)]
    pub description: Option<String>,

    /// When to use it, in the words that a user would type
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub when: Option<String>,

    /// A request that the skill should leave alone; repeat for more
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub not_for: Vec<String>,

    /// Who may invoke it
    #[arg(long, value_name = "WHO")]
    pub invoke: Option<Invoke>,
}

impl TriggerSettings {
    /// The flags that are given, without their values.
    pub fn flags(&self) -> impl Iterator<Item = &'static str> {
        let given = [
            ("--description", self.description.is_some()),
            ("--when", self.when.is_some()),
            ("--not-for", !self.not_for.is_empty()),
            ("--invoke", self.invoke.is_some()),
        ];
        given.into_iter().filter_map(|(flag, is_given)| is_given.then_some(flag))
    }

    pub fn check(&self) -> options::Checked {
        let texts = [
            ("description", self.description.as_slice()),
            ("when", self.when.as_slice()),
            ("not-for", &self.not_for),
        ];
        let empty =
            texts.into_iter().find(|(_, texts)| texts.iter().any(|text| text.trim().is_empty()));
        empty.map_or(Ok(()), |(flag, _)| Err(format!("`--{flag}` is empty")))
    }

    /// `page`, which is at `path`, with these keys set and no other changed.
    pub(super) fn apply(&self, path: &Path, page: &str, language: ProseLanguage) -> Result<String> {
        if self.flags().next().is_none() {
            return Ok(page.to_owned());
        }
        let uneditable = || {
            let help = crate::base::program::hint("`skill check` says what is wrong with it");
            refusal(path, "the frontmatter cannot be edited without changing its other keys", &help)
        };
        let is_whole = repair::damage(page, &Frontmatter::parse(page))
            .is_none_or(|damage| self.replaces(page, damage.span.start));
        let strict = editor::strict(page).filter(|_| is_whole).ok_or_else(uneditable)?;
        let mut editor = Editor::new(&strict);
        let description = self
            .description
            .clone()
            .or_else(|| editor.frontmatter.text("description"))
            .unwrap_or_default();
        let when = options::when_to_use(
            editor.frontmatter.text("when_to_use"),
            self.when.as_deref(),
            &self.not_for,
            language,
        )?;
        if self.description.is_some() || self.when.is_some() || !self.not_for.is_empty() {
            let new_description = self.description.as_deref().unwrap_or_default();
            options::check_listing(new_description, "")
                .and_then(|()| {
                    options::check_listed_length(&description, when.as_deref().unwrap_or_default())
                })
                .map_err(|cause| refusal(path, &cause, "shorten it, and run this again"))?;
        }
        if let Some(description) = &self.description {
            editor.set("description", description.trim());
        }
        if let Some(when) = when.filter(|_| self.when.is_some() || !self.not_for.is_empty()) {
            editor.set_last("when_to_use", &when);
        }
        self.invoke.inspect(|invoke| invoke.set_in(&mut editor));
        editor.finish().ok_or_else(uneditable)
    }

    /// Whether the flaw at `offset` is in a description that is about to go.
    fn replaces(&self, page: &str, offset: usize) -> bool {
        let frontmatter = Frontmatter::parse(page);
        self.description.is_some()
            && frontmatter
                .field("description")
                .is_some_and(|field| field.lines(page).contains(&offset))
    }
}
