//! Finds the references to files that will move, and holds a move (leaves it for the user to
//! decide) if it would break a reference that cannot be updated.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use foldhash::{HashMap, HashSet};

use super::document::{Document, Role};
use super::mentions::{Mentioned, Mentions, Search};
use super::path_lists::PathList;
use super::programs::{CommandFolders, Program};
use super::rewriter::Rewriter;
use super::uses::Uses;
use super::{Relocation, lists, parts, permission_rules};
use crate::base::diagnostic::Diagnostic;
use crate::base::error::Result;
use crate::base::{parallel, paths, text};
use crate::files::{TextFile, Unreadable};
use crate::plan::{Hold, HoldKind, Remedy};
use crate::syntax::splice::Splices;
use crate::view::configuration::Configuration;
use crate::view::needs::Sites;
use crate::view::owners;
use crate::view::permissions::SkillRule;
use crate::view::settings::{Effect, Setting};
use crate::view::{Inventory, Scope, ScopeKind, View, Workspace};

/// Plans a set of [`Relocation`]s. See the [module documentation](super) for the steps.
pub struct Mover<'a> {
    pub(super) workspace: &'a Workspace<'a>,
    pub(super) inventory: &'a Inventory,
    pub(super) view: &'a View<'a>,
    pub(super) relocations: &'a [Relocation],
    pub(super) root: PathBuf,
    pub(super) mentions: Mentions<'a>,
    pub(super) uses: Uses<'a>,
    pub(super) sites: Sites<'a>,
    pub(super) documents: Vec<Document<'a>>,
    /// Files that could not be searched for references, each with the reason.
    pub(super) unsearched: Vec<(PathBuf, Unreadable)>,
    /// The Claude Code settings files. Their permission rules are left alone here, because
    /// `plan::proof` updates them later.
    pub(super) settings: BTreeSet<PathBuf>,
    /// Files that git tracks, but that are missing from disk because of a sparse checkout.
    absent: HashSet<PathBuf>,
    configuration: Option<&'a Configuration>,
}

impl<'a> Mover<'a> {
    /// Reads every file that could refer to a moved command or skill. `scope` can be any of the
    /// scopes that are being changed; it only determines the top folder, such as the repository's
    /// root, under which files may be edited.
    pub fn new(
        view: &'a View<'a>,
        scope: &Scope,
        inventory: &'a Inventory,
        relocations: &'a [Relocation],
    ) -> Self {
        let workspace = view.workspace;
        let root = workspace.root_folder(scope).to_owned();
        let mentions = Mentions::new(workspace, &root, relocations);
        let uses = Uses::new(view, relocations);
        let entries = view.entries.iter().filter(|entry| entry.link.is_none());
        let known: HashMap<&Path, &TextFile> = entries
            .filter_map(|entry| {
                Some((entry.path.as_path(), &entry.prompt_file.as_ref().ok()?.file))
            })
            .collect();

        let read = |path: &'a PathBuf| {
            let role = Role::of(workspace, path)?;
            let is_relevant = |text: &str| {
                role == Role::Manifest
                    || mentions.could_be_in(path, text)
                    || text.contains("Bash(")
                    || uses.could_be_in(text)
            };
            match known.get(path.as_path()) {
                Some(file) => is_relevant(&file.text).then_some(Ok(Document {
                    path: path.into(),
                    role,
                    file: Cow::Borrowed(*file),
                })),
                None => Document::read(workspace.tree, path, role, is_relevant),
            }
        };
        let found: Vec<_> = if relocations.is_empty() {
            vec![]
        } else {
            parallel::flat_map(&inventory.files, read)
        };
        let (mut documents, mut unsearched) = (vec![], vec![]);
        for result in found {
            match result {
                Ok(document) => documents.push(document),
                Err(path) => unsearched.push(path),
            }
        }
        let absent = read_absent_files(workspace, &mentions, &mut documents, &mut unsearched);
        let settings = documents
            .iter()
            .filter(|document| document.path.starts_with(&root) && document.is_settings())
            .map(|document| document.path.to_path_buf())
            .collect();
        let sites = Sites::new(workspace, inventory.scopes.iter().cloned());
        Self {
            workspace,
            view,
            inventory,
            relocations,
            root,
            mentions,
            uses,
            sites,
            documents,
            unsearched,
            settings,
            absent,
            configuration: None,
        }
    }

    /// Tells the mover not to edit the files that `configuration` excludes.
    pub fn excluding(self, configuration: &'a Configuration) -> Self {
        Self { configuration: Some(configuration), ..self }
    }

    /// Returns the reason why the file at `path` must not be edited, or `None` if it may be edited.
    /// The reason is a phrase that follows "this file", such as "is excluded …".
    pub(super) fn why_uneditable(&self, path: &Path) -> Option<String> {
        let is_excluded =
            self.configuration.is_some_and(|configuration| configuration.excludes(path));
        is_excluded
            .then(|| "is excluded in `skill-check.json`".into())
            .or_else(|| crate::view::why_uneditable(self.workspace, path))
    }

    /// Returns the files that do not move but may refer to a moved file. `Plan::prove` later checks
    /// that the paths in these files still work.
    pub(super) fn referrers(&self) -> HashSet<PathBuf> {
        let kept = self
            .relocations
            .iter()
            .filter(|relocation| relocation.keeps_source && relocation.changes_kind);
        let kept = kept.flat_map(|relocation| &relocation.moves).map(|(from, _)| from.clone());
        let staying = self
            .documents
            .iter()
            .filter(|document| self.mentions.destination(&document.path).is_none());
        staying.map(|document| document.path.to_path_buf()).chain(kept).collect()
    }

    /// Whether the mover may edit the file at `path`. The file must be present on disk under
    /// `self.root`, which is normally the repository's root. Files in the personal scope, or in the
    /// `skills` folder that a skill moves out of, also qualify when that is what is being changed.
    pub(super) fn may_edit(&self, path: &Path) -> bool {
        let is_personal = |relocation: &Relocation| {
            relocation.scope.kind == ScopeKind::Personal
                && path.starts_with(&relocation.scope.folder)
        };
        path.starts_with(&self.root) && !self.absent.contains(path)
            || self.relocations.first().is_some_and(is_personal)
            || self.relocations.first().is_some_and(|relocation| {
                !relocation.changes_kind && path.starts_with(&relocation.source_folder)
            })
    }

    /// Fails with the error "cannot {what}: …" if any relocation is held. Use this for a command
    /// that must make all of its moves or none.
    pub fn refuse_holds(&self, what: &str, force: bool) -> Result<()> {
        let first = self
            .holds()
            .into_iter()
            .map(|(_, hold)| hold)
            .find(|hold| !(force && hold.offers(Remedy::Force)));
        first.map_or(Ok(()), |hold| Err(hold.refusal(what, true)))
    }

    /// Returns the holds for references that the mover cannot update. Each hold is paired with the
    /// index of the relocation that it blocks.
    pub fn holds(&self) -> Vec<(usize, Hold)> {
        let all = vec![true; self.relocations.len()];
        let rewriter = LazyLock::new(|| Rewriter::new(self, &all, HashMap::default()));
        let mut holds =
            parallel::flat_map(&self.documents, |document| self.holds_in(document, &|| &rewriter));
        let out_of_reach = self.documents.iter().filter(|document| !self.may_edit(&document.path));
        holds.extend(
            out_of_reach.flat_map(|document| self.holds_for_deny_rules(document, &rewriter)),
        );
        holds.extend(
            self.documents
                .iter()
                .filter(|document| document.role == Role::Manifest)
                .flat_map(|document| self.holds_for_settings(document)),
        );
        holds.extend(self.holds_for_folders());
        if !self.inventory.links.is_empty() {
            let leaving = self
                .relocations
                .iter()
                .enumerate()
                .filter(|(_, relocation)| !relocation.keeps_source);
            let moves = leaving.flat_map(|(index, relocation)| {
                relocation.moves.iter().map(move |(from, to)| (&**from, (index, &**to)))
            });
            let moves: BTreeMap<&Path, (usize, &Path)> = moves.collect();
            holds.extend(parallel::flat_map(&self.inventory.links, |symlink| {
                self.holds_for_symlink(symlink, &moves)
            }));
        }
        holds
    }

    fn is_record(&self, document: &Document) -> bool {
        document.role == Role::Program && self.is_data(&document.path, &document.file.text)
    }

    /// Whether a file that was classified as a program is really just generated data, such as a
    /// lock file.
    pub(super) fn is_data(&self, path: &Path, source: &str) -> bool {
        parts::is_record(Path::new(&*self.workspace.inner_path(path).to_string_lossy()), source)
    }

    /// Holds the migration of every command whose folder a program reads, because the program would
    /// no longer find the command there. If several programs read the folder, the hold mentions
    /// only the first.
    fn holds_for_folders(&self) -> Vec<(usize, Hold)> {
        let folders = CommandFolders::new(self);
        let programs = self
            .documents
            .iter()
            .filter(|document| document.role == Role::Program && !folders.all.is_empty());
        let found = parallel::map(
            programs.filter(|document| {
                !self.is_record(document)
                    && !owners::is_a_tools_file(self.workspace, &document.path)
            }),
            |document| {
                let lists = PathList::new(&document.path, &document.file.text);
                (document, Program::new(self, document).used_folders(&folders, &lists))
            },
        );
        let mut users = HashMap::default();
        for (document, used) in found {
            for (folder, span) in used {
                users.entry(folder).or_insert_with(|| {
                    let diagnostic = Diagnostic::warning(
                        "a program reads the folder that contains the command, and would not \
                         find the command there after the move",
                    );
                    Hold::new(
                        HoldKind::NamedByProgram,
                        diagnostic.at(&*document.path, &document.file.text, span),
                    )
                });
            }
        }
        let leaving = self
            .relocations
            .iter()
            .enumerate()
            .filter(|(_, relocation)| relocation.changes_kind && !relocation.keeps_source);
        let user = |relocation: &Relocation| {
            paths::folders_above(&relocation.moves.first()?.0)
                .filter_map(|folder| users.get(folder))
                .last()
        };
        leaving.filter_map(|(index, relocation)| Some((index, user(relocation)?.clone()))).collect()
    }

    /// `document` is a file that may not be edited. If one of its deny rules would stop applying
    /// unless it is updated, returns a hold for each move that the rule covers.
    fn holds_for_deny_rules(&self, document: &Document, rewriter: &Rewriter) -> Vec<(usize, Hold)> {
        let (source, mut renamed) = (&document.file.text, Splices::default());
        if self.settings.contains(&*document.path) || document.is_settings() {
            return vec![];
        }
        let (_, additions) = rewriter.rules.update(source, document.role, &mut renamed);
        let lists = permission_rules::lists_in(source, document.role);
        let mut deny_rules = lists
            .iter()
            .filter(|list| list.effect == Some(Effect::Deny))
            .flat_map(|list| &list.rules);
        let needs_edit = |rule: &&Setting| {
            renamed.overlaps(&rule.span)
                || additions.iter().any(|addition| addition.after == rule.span)
        };
        let Some(rule) = deny_rules.find(needs_edit) else { return vec![] };
        let diagnostic = Diagnostic::warning(
            "this deny rule would stop applying after the move, and its file is outside the \
             scope being changed",
        );
        let hold = Hold::new(
            HoldKind::OutsideSetting,
            diagnostic.at(&*document.path, source, rule.span.clone()),
        );
        let hold =
            hold.by_hand("add a rule for the new name to that file, and run the command again");
        let is_denied = |relocation: &Relocation| {
            SkillRule::parse(&rule.text)
                .is_none_or(|rule| rule.covers(&relocation.before, Effect::Deny))
        };
        let denied =
            self.relocations.iter().enumerate().filter(|(_, relocation)| is_denied(relocation));
        denied.map(|(index, _)| (index, hold.clone())).collect()
    }

    /// Returns a hold for each moved file whose path is in `document` and cannot be updated there.
    ///
    /// A move is held if a program contains the file's path, because we cannot tell what the
    /// program does with the path. The exception is a skill's own script, whose paths the mover can
    /// often rewrite.
    fn holds_in<'r>(
        &self,
        document: &Document,
        rewriter: &dyn Fn() -> &'r Rewriter<'r>,
    ) -> Vec<(usize, Hold)> {
        let (path, source) = (&*document.path, &document.file.text);
        let is_outside = !self.may_edit(path);
        if matches!(document.role, Role::Markdown | Role::Prose) && !is_outside {
            return vec![];
        }
        let mut mentions = self.mentions.find(path, source, Search::Loose);
        let lists = if document.role == Role::Manifest && !is_outside {
            lists::spans(path, source)
        } else {
            vec![]
        };
        mentions.retain(|mention| !lists.iter().any(|list| list.contains(&mention.span.start)));
        if document.role == Role::Program && !mentions.is_empty() {
            if self.is_record(document) {
                return vec![];
            }
            let (program, lists) = (Program::new(self, document), PathList::new(path, source));
            mentions.retain(|mention| {
                if lists.contains(mention.span.start) {
                    is_outside
                } else {
                    program.uses_file(mention.span.start)
                }
            });
            let mut rewritten = Splices::default();
            rewriter().rewrite_needs(
                source,
                path,
                self.mentions.destination(path).map_or(path, |(_, to)| to),
                &mut rewritten,
            );
            mentions.retain(|mention| is_outside || !rewritten.overlaps(&mention.span));
        }
        let (mut holds, mut seen) = (vec![], HashSet::default());
        for mention in mentions {
            let Mentioned::Moved { relocation, .. } = mention.target else { continue };
            let is_run = || match document.role {
                // A path in a hook is safe to rewrite when a skill is only renamed. The hook may
                // break if a command becomes a skill or a skill changes scope.
                Role::Configuration | Role::Manifest => {
                    let Relocation { changes_kind, new_scope, .. } = &self.relocations[relocation];
                    (*changes_kind || new_scope.is_some())
                        && is_hook_command(source, mention.span.start)
                }
                role => role == Role::Program,
            };
            let (kind, cause) = match document.role {
                _ if self.absent.contains(path) => (
                    HoldKind::NamedOutside,
                    "a file outside the sparse checkout refers to the old path",
                ),
                _ if is_outside => (
                    HoldKind::NamedOutside,
                    "this file refers to the old path, but will not be edited: it is outside the \
                     scope being changed (project or personal)",
                ),
                Role::Undecodable => (
                    HoldKind::NamedInUnknownEncoding,
                    "a file that is not UTF-8 refers to the old path, and cannot be edited",
                ),
                Role::Configuration | Role::Manifest if is_run() => {
                    (HoldKind::NamedByProgram, "a hook refers to the old path")
                }
                _ if is_run() => (HoldKind::NamedByProgram, "a program refers to the old path"),
                _ => continue,
            };
            if seen.insert(relocation) {
                let diagnostic = Diagnostic::warning(cause).at(path, source, mention.span);
                holds.push((relocation, Hold::new(kind, diagnostic)));
            }
        }
        holds
    }

    /// Holds the migration of commands that get settings from the plugin's manifest, such as a
    /// model or allowed tools. A manifest cannot give those settings to a skill.
    fn holds_for_settings(&self, manifest: &Document) -> Vec<(usize, Hold)> {
        let hold = |(command, span): (PathBuf, _)| {
            let (index, _) = self
                .mentions
                .destination(&command)
                .filter(|(index, _)| self.relocations[*index].changes_kind)?;
            let diagnostic = Diagnostic::warning(
                "the plugin's manifest has settings for this command, and a manifest cannot give \
                 settings to a skill",
            )
            .at(&*manifest.path, &manifest.file.text, span);
            Some((
                index,
                Hold::new(HoldKind::LoadingChanges, diagnostic)
                    .note("you can move those settings into the command's frontmatter"),
            ))
        };
        lists::commands_with_settings(&manifest.path, &manifest.file.text)
            .into_iter()
            .filter_map(hold)
            .collect()
    }

    /// Holds each move that would break `symlink`, because another tool may read the moved file
    /// through the symlink.
    fn holds_for_symlink(
        &self,
        symlink: &Path,
        moves: &BTreeMap<&Path, (usize, &Path)>,
    ) -> Vec<(usize, Hold)> {
        let (Some(target), None) =
            (self.workspace.tree.symlink_target(symlink), self.mentions.destination(symlink))
        else {
            return vec![];
        };
        let target =
            self.workspace.tree.real_place(&paths::normalize(&paths::parent(symlink).join(target)));
        // Ignore a symlink that points to one of its own parent folders. Such a symlink is a loop,
        // and no tool relies on it to reach a command.
        let inside = moves
            .range::<&Path, _>(&*target..)
            .take_while(|(from, _)| from.starts_with(&target) && !symlink.starts_with(&target));
        let is_cut_off = |(index, to): &&(usize, &Path)| {
            target.starts_with(&self.relocations[*index].source_folder) && !to.starts_with(&target)
        };
        let cut_off: BTreeSet<usize> =
            inside.map(|(_, moved)| moved).filter(is_cut_off).map(|(index, _)| *index).collect();
        let diagnostic =
            Diagnostic::warning("the move would break a symlink that another tool may use");
        cut_off
            .into_iter()
            .map(|index| (index, Hold::new(HoldKind::LinkedTo, diagnostic.clone().file(symlink))))
            .collect()
    }
}

/// Adds to `documents` the tracked files that a sparse checkout leaves off the disk and that may
/// refer to a moved file. Returns the paths of those files.
fn read_absent_files(
    workspace: &Workspace,
    mentions: &Mentions,
    documents: &mut Vec<Document>,
    unsearched: &mut Vec<(PathBuf, Unreadable)>,
) -> HashSet<PathBuf> {
    let mut absent = HashSet::default();
    let Some(top) = &workspace.repository else { return absent };
    match workspace.git(top).search_absent(&mentions.words()) {
        Ok(files) => {
            for (path, bytes) in files {
                let Some((role, file)) =
                    Role::of(workspace, &path).zip(TextFile::decode(&bytes, 0).ok())
                else {
                    continue;
                };
                absent.insert(path.clone());
                documents.push(Document { path: path.into(), role, file: Cow::Owned(file) });
            }
        }
        Err(cause) => unsearched.push((top.clone(), Unreadable::Io(cause))),
    }
    absent
}

/// Whether `offset` is inside the string value of a JSON `"command"` key, as in a hook.
pub(super) fn is_hook_command(source: &str, offset: usize) -> bool {
    let before = &source[text::floor_boundary(source, offset.saturating_sub(2000))..offset];
    let value = before
        .rsplit_once("\"command\"")
        .and_then(|(_, after)| after.trim_start_matches([':', ' ']).strip_prefix('"'));
    value.is_some_and(|value| !value.replace("\\\"", "").contains('"'))
}
