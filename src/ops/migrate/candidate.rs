//! One command on its way to being a skill, and the checks that need nothing but the command itself.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::inputs::MigrationInputs;
use super::{Item, MigrateOptions, Outcome};
use crate::agents;
use crate::agents::claude;
use crate::base::diagnostic::Diagnostic;
use crate::base::error::Error;
use crate::base::{limits, paths};
use crate::files::{TextFile, Unreadable};
use crate::plan::{Hold, HoldKind, Remedy};
use crate::relocate::Relocation;
use crate::skill::{PromptFile, name};
use crate::view::names::Claim;
use crate::view::{Entry, Kind, ScopeKind};

pub struct Candidate<'a> {
    pub entry: &'a Entry,
    /// Its position in the view.
    pub index: usize,
    /// Its slash name afterwards, without a plugin's prefix.
    pub name: String,
    /// What `name:` says afterwards, if there is one.
    pub declared: Option<String>,
    /// The skill's folder.
    pub skill: PathBuf,
    pub form: Form,
    pub relocation: Relocation,
    pub holds: Vec<Hold>,
    /// Its skill is there already: a copy by hand, or from a run that kept the source.
    pub is_already_done: bool,
    /// The skill that has its folder was made from an earlier version of it.
    pub has_own_skill: bool,
    /// The kinds of change that the user accepts.
    pub forced: BTreeSet<HoldKind>,
}

pub enum Form {
    /// `switched_on` is set if the frontmatter was repaired, and lists the keys that now count.
    PromptFile { text: String, dormant: Vec<&'static str>, switched_on: Option<Vec<String>> },
    /// A page written from another agent's file. Each remark is a code, and the end of a sentence about it.
    Imported { text: String, remarks: Vec<(&'static str, String)> },
    /// Its skill's SKILL.md, with its changes merged in.
    Merged(TextFile),
    /// A link to the same file as before.
    Link,
    /// It is held, so it has none.
    None,
}

/// The longest file name that common file systems take, in bytes.
const NAME_BYTES: usize = 255;

impl<'a> Candidate<'a> {
    pub fn new(inputs: &'a MigrationInputs, options: &MigrateOptions, index: usize) -> Self {
        let entry = &inputs.view.entries[index];
        let scope = &*entry.scope;
        let name = new_name(entry, options);
        let folder = folder_name(entry, &name);
        let skill = inputs.real_skills(scope).join(&folder);
        let declared_before = entry.frontmatter().and_then(|frontmatter| frontmatter.text("name"));
        // In a plugin `name:` was live, and in a folder of the same name it gives the same aliases.
        let is_live = |it: &String| {
            scope.kind == ScopeKind::Plugin && folder == entry.name && name::can_be_alias(it)
        };
        let declared = declared_before.clone().filter(is_live).or_else(|| match scope.kind {
            // There a `name:` with no colon adds a slash name without the plugin's prefix.
            ScopeKind::Plugin if inputs.import.is_none() && !name.contains(':') => {
                (folder != name).then(|| scope.slash_name(&name))
            }
            _ => Some(name.clone()),
        });

        let after = Claim::new(scope, Kind::Skill, &folder, declared.as_deref());
        // Claude Code's settings never spoke of another agent's command, so none must follow it.
        let before = match inputs.import {
            Some(_) => after.clone(),
            None => Claim::new(scope, Kind::Command, &entry.name, declared_before.as_deref()),
        };
        let keeps_source = options.keeps(entry) || inputs.import.is_some();
        let is_meant = inputs.view.is_meant_by(index, &before.name);
        let renames = (name != entry.name && !keeps_source && is_meant)
            .then(|| (before.name.clone(), scope.slash_name(&name)));
        let relocation = Relocation {
            entry: Some(index),
            scope: entry.scope.clone(),
            new_scope: None,
            source_folder: entry.command_folder().to_owned(),
            moves: vec![(entry.path.clone(), skill.join("SKILL.md"))],
            keeps_source,
            changes_kind: true,
            before,
            after,
            renames: renames.into_iter().collect(),
        };

        let mut candidate = Self {
            entry,
            index,
            name,
            declared,
            skill,
            form: Form::None,
            relocation,
            holds: vec![],
            is_already_done: false,
            has_own_skill: false,
            forced: options.forced(entry),
        };
        match &entry.page {
            Ok(page) => {
                match &inputs.import {
                    Some(import) => import.convert(&mut candidate, inputs, options, page),
                    None => candidate.convert(inputs, page, options.repairs(entry)),
                }
                if candidate.has_skill() {
                    return candidate;
                }
                candidate.check_links(inputs, page);
                candidate.check_name();
                candidate.take_folder(inputs);
            }
            Err(cause) => candidate.hold_unreadable(cause),
        }
        candidate
    }

    pub fn moves(&self) -> bool {
        self.holds.is_empty()
    }

    /// Whether an earlier run made its skill, so that no check is of any use.
    pub fn has_skill(&self) -> bool {
        self.is_already_done || self.is_held_for(HoldKind::MadeEarlier)
    }

    /// In a plugin, `commands/ce/plan.md` with `name: ce:plan` also answers to `ce:ce:plan`, which nobody meant.
    pub fn accidental_alias(&self) -> Option<String> {
        let (folder, _) = self.entry.name.rsplit_once(':')?;
        let alias = format!("{folder}:{}", self.entry.frontmatter()?.text("name")?);
        (self.entry.scope.kind == ScopeKind::Plugin
            && alias == format!("{folder}:{}", self.entry.name))
        .then_some(alias)
    }

    pub fn page(&self) -> PathBuf {
        self.skill.join("SKILL.md")
    }

    /// Adds `hold`, unless the user has accepted it or one of its kind is there.
    pub fn hold(&mut self, hold: Hold) {
        if !(self.forced.contains(&hold.kind) && hold.offers(Remedy::Force)
            || self.is_held_for(hold.kind))
        {
            // In a plugin a command overrides its skill, so keeping it would achieve nothing.
            let is_plugin =
                self.entry.scope.kind == ScopeKind::Plugin && self.entry.scope.is_for_claude;
            self.holds.push(if is_plugin && hold.offers(Remedy::Force) {
                hold.without(Remedy::Keep)
            } else {
                hold
            });
        }
    }

    pub fn is_held_for(&self, kind: HoldKind) -> bool {
        self.holds.iter().any(|hold| hold.kind == kind)
    }

    /// A hold that points at the command's file.
    pub fn because(&self, kind: HoldKind, cause: impl Into<String>) -> Hold {
        Hold::new(kind, Diagnostic::warning(cause).file(&self.entry.path))
    }

    pub fn hold_too_large(&mut self) {
        let cause = format!(
            "as a skill it would be larger than {} bytes, and not load",
            limits::PROMPT_BYTES
        );
        self.hold(
            self.because(HoldKind::PastLimit, cause)
                .by_hand("shorten it, and run the command again"),
        );
    }

    fn hold_unreadable(&mut self, cause: &Unreadable) {
        let (cause, help) = match cause {
            Unreadable::Missing => {
                ("it is a link that leads nowhere".into(), "fix or remove the link")
            }
            Unreadable::TooLarge { .. } => {
                (format!("{cause}, so Claude Code does not load it"), "shorten it")
            }
            Unreadable::UnknownEncoding => (cause.to_string(), "save it as UTF-8"),
            _ => (cause.to_string(), "fix or remove it"),
        };
        self.hold(
            self.because(HoldKind::Unreadable, cause)
                .by_hand(format!("{help}, and run the command again")),
        );
    }

    fn check_links(&mut self, inputs: &MigrationInputs, page: &PromptFile) {
        let (entry, show) = (self.entry, |path: &Path| inputs.workspace.show(path));
        if let Some(link) = inputs.link_to_skills(&entry.scope) {
            let diagnostic = Diagnostic::warning(format!(
                "`{}` is a link, and nothing is written through one",
                show(link)
            ));
            let real = paths::parent(&self.skill);
            let hold = Hold::new(HoldKind::LinkedSkills, diagnostic)
                .note(format!("other tools may load what is in `{}`", show(real)));
            let is_out_of_bounds = inputs.workspace.root(&entry.scope).forbids(real);
            self.hold(if is_out_of_bounds {
                hold.by_hand("it leads out of the project; replace it with a folder")
            } else {
                hold
            });
        }

        let Some(link) = entry.link.as_ref().filter(|_| !self.relocation.keeps_source) else {
            return;
        };
        if *link != entry.path {
            let cause = format!("`{}` is a link, which another tool may share", show(link));
            return self.hold(self.because(HoldKind::LinkedFolder, cause));
        }
        let needs_edit = match &self.form {
            Form::PromptFile { dormant, switched_on, .. } => {
                !dormant.is_empty() || switched_on.is_some()
            }
            _ => return,
        };
        let has_own_name =
            page.frontmatter.text("name").is_none_or(|declared| Some(declared) == self.declared);
        if !needs_edit && has_own_name && paths::file_name(&self.skill) == self.name {
            self.form = Form::Link;
        } else {
            self.hold(
                self.because(HoldKind::LinkedFile, "it is a link, and as a skill it needs an edit"),
            );
        }
    }

    fn check_name(&mut self) {
        let folder = paths::file_name(&self.skill);
        let problem = if claude::is_reserved_name(&self.name) {
            "its name is reserved by Claude Code"
        } else if folder.len() > NAME_BYTES {
            "its name is too long for a folder"
        } else if folder != self.name && !name::can_be_alias(&self.name) {
            "a skill cannot have its name"
        } else {
            return;
        };
        self.hold(self.because(HoldKind::UnusableName, problem));
    }

    /// `commands/pack/SKILL.md` is a skill already, so its folder moves whole.
    fn take_folder(&mut self, inputs: &MigrationInputs) {
        let (entry, folder) = (self.entry, self.entry.folder());
        if !entry.has_folder {
            return;
        }
        if folder == self.relocation.source_folder {
            let hold = self.because(
                HoldKind::UnusableName,
                "it makes one skill of the whole folder, and hides the commands beside it",
            );
            return self
                .hold(hold.by_hand("move it into a folder of its own, and run the command again"));
        }
        let page = self.page();
        match inputs.workspace.tree.folder_moves(folder, &self.skill) {
            Ok(moves) => self.relocation.moves = moves,
            Err(Error::Refused(it) | Error::Failed(it)) => {
                let kind =
                    if it.code.is_some() { HoldKind::Unreadable } else { HoldKind::PastLimit };
                return self.hold(Hold::new(kind, *it));
            }
            Err(_) => return,
        }
        // A command's page may be spelt `skill.md`, and a skill's may not.
        self.relocation
            .moves
            .iter_mut()
            .filter(|(from, _)| *from == entry.path)
            .for_each(|(_, to)| to.clone_from(&page));
        let is_inside = |it: &&Entry| it.path != entry.path && it.scope == entry.scope;
        if let Some(inner) =
            inputs.entries_below(folder).find(is_inside).filter(|_| !self.relocation.keeps_source)
        {
            let cause = format!(
                "`/{}` is in its folder, and would stop being a command",
                inner.slash_name()
            );
            self.hold(Hold::new(
                HoldKind::InnerCommand,
                Diagnostic::warning(cause).file(&inner.path),
            ));
        }
    }

    pub fn into_item(self) -> Item {
        let outcome = if self.is_already_done {
            Outcome::AlreadyDone { skill: self.skill }
        } else if self.moves() {
            let (name, keeps_source) =
                (self.entry.scope.slash_name(&self.name), self.relocation.keeps_source);
            Outcome::Migrated {
                skill: self.skill,
                name,
                keeps_source,
                is_merged: self.has_own_skill,
            }
        } else {
            Outcome::Held(self.holds)
        };
        Item {
            path: self.entry.path.clone(),
            name: Some(self.entry.slash_name()),
            entry: Some(self.index),
            free_name: None,
            outcome,
        }
    }
}

fn new_name(entry: &Entry, options: &MigrateOptions) -> String {
    // Other agents disagree on a name that is not standard, and nobody can type one with a space.
    let needs_standard = !agents::is_claude_alone(&options.agents)
        || options.from.is_some() && !name::can_be_alias(&entry.name);
    match options.new_name(entry) {
        Some(new) => new.to_owned(),
        None if (options.portable || needs_standard) && name::refusal(&entry.name).is_some() => {
            name::suggestion(&entry.name, "skill", |_| false)
        }
        None => entry.name.clone(),
    }
}

/// The name with `-` for `:`, unless the client or Windows would not take that, or it would newly hide a built-in.
fn folder_name(entry: &Entry, name: &str) -> String {
    let folder = name::folder_for(name);
    let is_plugin = entry.scope.kind == ScopeKind::Plugin;
    let is_unfit = !is_plugin
        && (claude::is_reserved_folder(&folder)
            || folder != name && claude::builtin(&folder).is_some());
    match folder.split_once('.') {
        Some((stem, rest)) if name::is_windows_device(&folder) => format!("{stem}-{rest}"),
        _ if is_unfit || name::is_windows_device(&folder) => folder + "-skill",
        _ => folder,
    }
}
