//! A command that is being considered for migration, and the checks that look at that command
//! alone.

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
    /// The index of `entry` in the view's entries.
    pub index: usize,
    /// The slash name after the migration, without a plugin's prefix.
    pub name: String,
    /// The value of `name:` in the new SKILL.md. `None` if the SKILL.md gets no `name:`.
    pub declared: Option<String>,
    /// The skill's folder.
    pub skill: PathBuf,
    pub form: Form,
    pub relocation: Relocation,
    pub holds: Vec<Hold>,
    /// Whether the command's skill already exists, because someone copied the command by hand or an
    /// earlier migration kept the command file.
    pub is_already_done: bool,
    /// Whether the skill in the destination folder was made from an earlier version of this
    /// command.
    pub has_own_skill: bool,
    /// The kinds of hold (reasons not to migrate) that the user has overridden, for example with
    /// `--force`.
    pub forced: BTreeSet<HoldKind>,
}

/// What the new SKILL.md is made from.
pub enum Form {
    /// The command's own text, converted. `dormant` lists the frontmatter keys that were commented
    /// out, because they do nothing in a command but would take effect in a skill. `switched_on` is
    /// `Some` if the frontmatter was repaired, and lists the keys that the repair brings into
    /// effect.
    PromptFile { text: String, dormant: Vec<&'static str>, switched_on: Option<Vec<String>> },
    /// A SKILL.md converted from another agent's file. `remarks` lists harmless ways in which the
    /// skill behaves differently from that file. Each is a diagnostic code, and a phrase to print
    /// after the skill's name.
    Imported { text: String, remarks: Vec<(&'static str, String)> },
    /// The existing SKILL.md, with the command's later changes merged in.
    Merged(TextFile),
    /// The command is a symlink, and the SKILL.md will be a symlink to the same file.
    Symlink,
    /// No SKILL.md was made, because the command is held (left unmigrated until the user decides).
    None,
}

/// The longest file name that common file systems accept, in bytes.
const NAME_BYTES: usize = 255;

impl<'a> Candidate<'a> {
    pub fn new(inputs: &'a MigrationInputs, options: &MigrateOptions, index: usize) -> Self {
        let entry = &inputs.view.entries[index];
        let scope = &*entry.scope;
        let name = new_name(entry, options);
        let folder = folder_name(entry, &name);
        let skill = inputs.real_skills(scope).join(&folder);
        let declared_before = entry.frontmatter().and_then(|frontmatter| frontmatter.text("name"));
        // In a plugin, a command's `name:` gives the command extra slash names. Copy that `name:`
        // to the skill if the skill's folder has the command's name, because the skill then gets
        // exactly the same slash names.
        let is_live = |declared: &String| {
            scope.kind == ScopeKind::Plugin && folder == entry.name && name::can_be_alias(declared)
        };
        let declared = declared_before.clone().filter(is_live).or_else(|| match scope.kind {
            // In a plugin, a `name:` with no colon would add a slash name that lacks the plugin's
            // prefix. So write `name:` only when needed, and with the prefix.
            ScopeKind::Plugin if inputs.import.is_none() && !name.contains(':') => {
                (folder != name).then(|| scope.slash_name(&name))
            }
            _ => Some(name.clone()),
        });

        let after = Claim::new(scope, Kind::Skill, &folder, declared.as_deref());
        // Settings are updated wherever the names `before` and `after` differ. A command imported
        // from another agent is not in Claude Code's settings, so make the two equal, and nothing
        // is updated.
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
        match &entry.prompt_file {
            Ok(file) => {
                match &inputs.import {
                    Some(import) => import.convert(&mut candidate, inputs, options, file),
                    None => candidate.convert(inputs, file, options.repairs(entry)),
                }
                if candidate.has_skill() {
                    return candidate;
                }
                candidate.check_symlinks(inputs, file);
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

    /// Whether a skill was already made from this command. If so, the other checks are skipped.
    pub fn has_skill(&self) -> bool {
        self.is_already_done || self.is_held_for(HoldKind::MadeEarlier)
    }

    /// Returns an extra slash name that the command's author probably did not intend. In a plugin,
    /// `commands/ce/plan.md` with `name: ce:plan` can also be run as `ce:ce:plan`.
    pub fn accidental_alias(&self) -> Option<String> {
        let (folder, _) = self.entry.name.rsplit_once(':')?;
        let alias = format!("{folder}:{}", self.entry.frontmatter()?.text("name")?);
        (self.entry.scope.kind == ScopeKind::Plugin
            && alias == format!("{folder}:{}", self.entry.name))
        .then_some(alias)
    }

    pub fn skill_md(&self) -> PathBuf {
        self.skill.join("SKILL.md")
    }

    /// Records `hold` as a reason not to migrate this command. Does nothing if the user has
    /// overridden that kind of hold, or if the command already has one of that kind.
    pub fn hold(&mut self, hold: Hold) {
        if !(self.forced.contains(&hold.kind) && hold.offers(Remedy::Force)
            || self.is_held_for(hold.kind))
        {
            // In a plugin, a command overrides the skill of the same name. Keeping the command file
            // would leave the new skill unused, so do not suggest `--keep`.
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

    /// Builds a hold (a reason not to migrate this command) whose warning gives `cause` and the
    /// path of the command's file.
    pub fn because(&self, kind: HoldKind, cause: impl Into<String>) -> Hold {
        Hold::new(kind, Diagnostic::warning(cause).file(&self.entry.path))
    }

    pub fn hold_too_large(&mut self) {
        let cause = format!(
            "the SKILL.md would be larger than {} bytes, so Claude Code would not load it",
            limits::PROMPT_BYTES
        );
        self.hold(
            self.because(HoldKind::PastLimit, cause).by_hand("shorten the file, and migrate again"),
        );
    }

    fn hold_unreadable(&mut self, cause: &Unreadable) {
        let (cause, help) = match cause {
            Unreadable::Missing => {
                ("the command file is a broken symlink".into(), "fix or remove the symlink")
            }
            Unreadable::TooLarge { .. } => {
                (format!("{cause}, so Claude Code does not load the file"), "shorten the file")
            }
            Unreadable::UnknownEncoding => (cause.to_string(), "save the file as UTF-8"),
            _ => (cause.to_string(), "fix or remove the file"),
        };
        self.hold(
            self.because(HoldKind::Unreadable, cause).by_hand(format!("{help}, and migrate again")),
        );
    }

    fn check_symlinks(&mut self, inputs: &MigrationInputs, file: &PromptFile) {
        let (entry, show) = (self.entry, |path: &Path| inputs.workspace.show(path));
        if let Some(link) = inputs.link_to_skills(&entry.scope) {
            let diagnostic = Diagnostic::warning(format!(
                "`{}` is a symlink, and by default a migration does not write through a \
                 symlink",
                show(link)
            ));
            let real = paths::parent(&self.skill);
            let hold = Hold::new(HoldKind::LinkedSkills, diagnostic).note(format!(
                "the new skill would be written to `{}`, where other tools may load it too",
                show(real)
            ));
            let is_out_of_bounds = inputs.workspace.root(&entry.scope).forbids(real);
            self.hold(if is_out_of_bounds {
                hold.by_hand(
                    "the symlink points outside the project; replace the symlink with a folder",
                )
            } else {
                hold
            });
        }

        let Some(link) = entry.link.as_ref().filter(|_| !self.relocation.keeps_source) else {
            return;
        };
        if *link != entry.path {
            let cause = format!(
                "`{}` is a symlink to a folder that another tool may also read",
                show(link)
            );
            return self.hold(self.because(HoldKind::LinkedFolder, cause));
        }
        let needs_edit = match &self.form {
            Form::PromptFile { dormant, switched_on, .. } => {
                !dormant.is_empty() || switched_on.is_some()
            }
            _ => return,
        };
        let has_own_name =
            file.frontmatter.text("name").is_none_or(|declared| Some(declared) == self.declared);
        if !needs_edit && has_own_name && paths::file_name(&self.skill) == self.name {
            self.form = Form::Symlink;
        } else {
            self.hold(self.because(
                HoldKind::LinkedFile,
                "the command file is a symlink, and making a skill from it would require \
                 editing the symlink's target",
            ));
        }
    }

    fn check_name(&mut self) {
        let folder = paths::file_name(&self.skill);
        let problem = if claude::is_reserved_name(&self.name) {
            "the command's name is reserved by Claude Code"
        } else if folder.len() > NAME_BYTES {
            "the command's name is too long for a folder name"
        } else if folder != self.name && !name::can_be_alias(&self.name) {
            "the command's name is not a valid name for a skill"
        } else {
            return;
        };
        self.hold(self.because(HoldKind::UnusableName, problem));
    }

    /// Handles a command such as `commands/pack/SKILL.md`, which is already laid out as a skill.
    /// The whole `pack` folder moves, not only the one file.
    fn take_folder(&mut self, inputs: &MigrationInputs) {
        let (entry, folder) = (self.entry, self.entry.folder());
        if !entry.has_folder {
            return;
        }
        if folder == self.relocation.source_folder {
            let hold = self.because(
                HoldKind::UnusableName,
                "this SKILL.md is directly in the commands folder, so Claude Code treats that whole folder as one skill and does not load the other commands in it",
            );
            return self.hold(
                hold.by_hand("move the SKILL.md into a folder of its own, and migrate again"),
            );
        }
        let skill_md = self.skill_md();
        match inputs.workspace.tree.folder_moves(folder, &self.skill) {
            Ok(moves) => self.relocation.moves = moves,
            Err(Error::Refused(diagnostic) | Error::Failed(diagnostic)) => {
                let kind = if diagnostic.code.is_some() {
                    HoldKind::Unreadable
                } else {
                    HoldKind::PastLimit
                };
                return self.hold(Hold::new(kind, *diagnostic));
            }
            Err(_) => return,
        }
        // In a command folder the main file may be spelt `skill.md`. A skill needs exactly
        // `SKILL.md`.
        self.relocation
            .moves
            .iter_mut()
            .filter(|(from, _)| *from == entry.path)
            .for_each(|(_, to)| to.clone_from(&skill_md));
        let is_inside = |other: &&Entry| other.path != entry.path && other.scope == entry.scope;
        if let Some(inner) =
            inputs.entries_below(folder).find(is_inside).filter(|_| !self.relocation.keeps_source)
        {
            let cause = format!(
                "the command is a folder that also contains the command `/{}`, which would stop \
                 loading if the folder moved to `skills/`",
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
    // If other agents will load the skill, convert its name to the Agent Skills standard (lowercase
    // letters, digits and hyphens), because agents treat non-standard names differently. Also
    // convert it if an imported name cannot be typed, such as a name with a space.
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

/// The skill's folder name, which is `name` with each `:` replaced by `-`. The folder name is
/// altered, usually by adding `-skill`, if Claude Code or Windows reserves it, or if it would newly
/// override a built-in command.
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
