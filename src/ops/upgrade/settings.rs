//! Sets the frontmatter keys that decide when a skill triggers, in the same way as `skill new`.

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
    /// What the skill does, with the key words first
    #[arg(short, long, value_name = "TEXT", allow_hyphen_values = true)]
    pub description: Option<String>,

    /// When to use the skill, in the words that a user would type
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub when: Option<String>,

    /// A request that the skill should not be used for; repeat for more
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub not_for: Vec<String>,

    /// Who may invoke the skill
    #[arg(long, value_name = "WHO")]
    pub invoke: Option<Invoke>,
}

impl TriggerSettings {
    /// The flags that the user passed, without their values.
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

    /// Returns `skill_md` with these keys set, and every other key unchanged. `path` is used in
    /// errors.
    pub(super) fn apply(
        &self,
        path: &Path,
        skill_md: &str,
        language: ProseLanguage,
    ) -> Result<String> {
        if self.flags().next().is_none() {
            return Ok(skill_md.to_owned());
        }
        let uneditable = || {
            let help =
                crate::base::program::hint("`skill check` says what is wrong with the frontmatter");
            refusal(path, "the frontmatter cannot be edited without changing its other keys", &help)
        };
        let is_whole = repair::damage(skill_md, &Frontmatter::parse(skill_md))
            .is_none_or(|damage| self.replaces(skill_md, damage.span.start));
        let strict = editor::strict(skill_md).filter(|_| is_whole).ok_or_else(uneditable)?;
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
                .map_err(|cause| {
                    refusal(path, &cause, "shorten the text, and run the command again")
                })?;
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

    /// Whether the frontmatter error at byte `offset` is inside a description that `--description`
    /// is about to replace.
    fn replaces(&self, skill_md: &str, offset: usize) -> bool {
        let frontmatter = Frontmatter::parse(skill_md);
        self.description.is_some()
            && frontmatter
                .field("description")
                .is_some_and(|field| field.lines(skill_md).contains(&offset))
    }
}
