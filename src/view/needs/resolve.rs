//! Resolves a path in a skill to a file, in the way that Claude Code, the shell or the model would.

use std::path::{Path, PathBuf};

use foldhash::HashMap;

use super::{Anchor, FileRole, PathNeed, Place, Site, Variable, VariableSpelling};
use crate::base::paths;
use crate::files::Tree;
use crate::syntax::words::Quoting;
use crate::view::ScopeKind;

/// The folder that a path is resolved from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Base {
    /// The folder of the file in which the path is written.
    File,
    Skill,
    Plugin,
    Project,
    Home,
    Root,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Target {
    pub path: PathBuf,
    pub base: Base,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Resolution {
    /// The target exists. If only the start of the path is known, as in `docs/*.md`, the target may
    /// be the containing folder.
    Found(Target),
    /// The target does not exist. The field is the first location that was tried.
    Missing(Target),
    /// The path's variable or `~` is not expanded in this context, and stays literal text.
    Unexpanded,
    /// The target depends on something that is not known, such as the working directory.
    Unknown,
}

impl Resolution {
    pub fn found(self) -> Option<Target> {
        if let Self::Found(target) = self { Some(target) } else { None }
    }
}

impl Site {
    pub fn resolve(&self, tree: Tree, need: &PathNeed) -> Resolution {
        let Some(candidates) = self.candidates(need) else { return Resolution::Unexpanded };
        let mut whole = candidates.iter().filter(|target| tree.exists(&target.path)).cloned();
        let folder_of = |target: &Target| {
            let path =
                if need.path.ends_with('/') { &target.path } else { paths::parent(&target.path) };
            let is_telling = need.anchor != Anchor::None || need.path.contains('/');
            (!need.is_whole && is_telling && tree.is_folder(path))
                .then(|| Target { path: path.to_owned(), base: target.base })
        };
        match (whole.next().or_else(|| candidates.iter().find_map(folder_of)), candidates.first()) {
            (Some(target), _) => Resolution::Found(target),
            (None, Some(target)) => Resolution::Missing(target.clone()),
            (None, None) => Resolution::Unknown,
        }
    }

    /// Like [`Self::resolve`], but looks up each path only once. A skill often refers to one script
    /// dozens of times.
    pub fn resolver<'a>(&'a self, tree: Tree<'a>) -> impl FnMut(&'a PathNeed) -> Resolution {
        let mut known = HashMap::default();
        move |need| {
            // The key is everything about a need that `resolve` reads.
            let key = (&*need.path, self.bases(need), need.is_whole, need.anchor == Anchor::None);
            Resolution::clone(known.entry(key).or_insert_with(|| self.resolve(tree, need)))
        }
    }

    /// The locations that `need` may refer to, most likely first. Does not check whether they
    /// exist. `None` if the path's variable or `~` is not expanded in this context.
    pub fn candidates(&self, need: &PathNeed) -> Option<Vec<Target>> {
        let target = |base: &Base| {
            Some(Target {
                path: paths::normalize(&self.folder(*base)?.join(&need.path)),
                base: *base,
            })
        };
        Some(self.bases(need)?.iter().filter_map(target).collect())
    }

    pub fn folder(&self, base: Base) -> Option<&Path> {
        match base {
            Base::File => Some(paths::parent(&self.file)),
            Base::Skill => self.skill.as_deref(),
            Base::Plugin => self.plugin(),
            Base::Project => self.project.as_deref(),
            Base::Home => self.home.as_deref(),
            Base::Root => self.file.ancestors().last(),
        }
    }

    /// The folders to resolve `need` from, most likely first. `None` if the path's variable or `~`
    /// is not expanded in this context.
    pub fn bases(&self, need: &PathNeed) -> Option<&'static [Base]> {
        Some(match (need.anchor, need.place) {
            // On GitHub, a Markdown link that starts with `/` is relative to the repository's root.
            (Anchor::Root, Place::Link) => &[Base::Project, Base::Root],
            (Anchor::Root, _) => &[Base::Root],
            (Anchor::Tilde, place)
                if need.quoting != Quoting::None
                    && !need.is_nested
                    && place != Place::Script
                    && place != Place::Include =>
            {
                return None;
            }
            (Anchor::Tilde, Place::HookArgument) => return None,
            (Anchor::Tilde, _) => &[Base::Home],
            (Anchor::ScriptFolder, Place::Script) => &[Base::File],
            (Anchor::ScriptFolder | Anchor::Unknown, _) => &[],
            (Anchor::Variable(variable, spelling), _) => {
                return self.variable_bases(need, variable, spelling);
            }
            (Anchor::None | Anchor::WorkingFolder, _) if need.follows_cd => &[],
            (Anchor::WorkingFolder, _) => &[Base::Project],
            (Anchor::None, Place::Include) if self.role == FileRole::Instructions => &[Base::File],
            (
                Anchor::None,
                Place::Include
                | Place::Injection
                | Place::Hook
                | Place::HookArgument
                | Place::Grant,
            ) => &[Base::Project],
            (Anchor::None, Place::Script) if need.path.starts_with("../") => {
                &[Base::File, Base::Project]
            }
            (Anchor::None, Place::Script) => &[Base::Project],
            (Anchor::None, Place::Link) => &[Base::File, Base::Skill, Base::Project, Base::Plugin],
            // Claude Code tells the model the skill's folder, so the model also looks for the file
            // there.
            (Anchor::None, Place::Shell) => &[Base::Project, Base::Skill, Base::Plugin],
            (Anchor::None, _) if self.role == FileRole::Reference => {
                &[Base::Skill, Base::File, Base::Project, Base::Plugin]
            }
            (Anchor::None, _) => &[Base::Skill, Base::Project, Base::Plugin],
        })
    }

    fn variable_bases(
        &self,
        need: &PathNeed,
        variable: Variable,
        spelling: VariableSpelling,
    ) -> Option<&'static [Base]> {
        let is_exact = spelling == VariableSpelling::Braces;
        let shell_expands = spelling != VariableSpelling::Angles
            && (need.quoting != Quoting::Single || need.is_nested);
        let in_hook = if need.place == Place::Hook {
            shell_expands
        } else {
            need.place == Place::HookArgument && is_exact
        };
        // Claude Code substitutes `${NAME}` in a prompt's text even inside shell quotes.
        let in_text = is_exact && self.role == FileRole::Prompt && !need.place.is_hook();
        let is_plugin = self.scope.kind == ScopeKind::Plugin;
        Some(match variable {
            Variable::Home
                if shell_expands
                    && ![Place::Include, Place::HookArgument].contains(&need.place) =>
            {
                &[Base::Home]
            }
            Variable::SkillDir if in_text && self.skill.is_some() => &[Base::Skill],
            // A script that is run by a hook inherits the hook's environment variables.
            Variable::PluginRoot
                if is_plugin && (in_text || in_hook || need.place == Place::Script) =>
            {
                &[Base::Plugin]
            }
            Variable::PluginRoot
                if self.skill.is_some() && (in_hook || need.place == Place::Script) =>
            {
                &[Base::Skill]
            }
            Variable::PluginData
                if is_plugin && (in_text || in_hook || need.place == Place::Script) =>
            {
                &[]
            }
            Variable::SkillDir
                if spelling == VariableSpelling::WithDefault && need.place == Place::Hook =>
            {
                &[]
            }
            Variable::ProjectDir if in_text || in_hook || need.place == Place::Script => {
                &[Base::Project]
            }
            // `CLAUDE_PROJECT_DIR` is not set in the model's Bash tool, so
            // `${CLAUDE_PROJECT_DIR:-.}` falls back to the working directory, which is the project.
            Variable::ProjectDir
                if spelling == VariableSpelling::WithDefault && need.place == Place::Shell =>
            {
                &[Base::Project]
            }
            _ => return None,
        })
    }

    /// Whether `target` is available wherever the skill runs. A personal or plugin skill cannot
    /// rely on a project's files. An installed plugin has only the files inside its own folder.
    pub fn always_has(&self, target: &Target) -> bool {
        match (self.scope.kind, target.base) {
            (ScopeKind::Project, _) => true,
            (_, Base::Project) => false,
            (ScopeKind::Plugin, Base::File | Base::Skill | Base::Plugin) => {
                target.path.starts_with(&self.scope.base)
            }
            _ => true,
        }
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;
    use crate::view::needs::Needs;
    use crate::view::{Scope, Workspace};

    /// The expected results were observed in Claude Code 2.1.358.
    #[test]
    fn a_variable_means_one_thing_in_the_body_and_another_in_a_hook() {
        let (skill, script) = (Path::new("/p/.claude/skills/tidy"), "/p/.claude/skills/tidy/a.sh");
        let tree = Tree::in_memory(&[(script, "")]);
        let workspace = Workspace::new(tree, "/p".into(), None, None);
        let site = Site::of_prompt(
            &workspace,
            &Scope::project(Path::new("/p")).into(),
            &skill.join("SKILL.md"),
            Some(skill),
        );
        for (command, in_body, in_hook) in [
            (r#"sh "${CLAUDE_SKILL_DIR}/a.sh""#, true, false),
            ("sh '${CLAUDE_PROJECT_DIR}/.claude/skills/tidy/a.sh'", true, false),
            (r#"sh "$CLAUDE_PROJECT_DIR"/.claude/skills/tidy/a.sh"#, false, true),
            (r#"sh "${CLAUDE_PLUGIN_ROOT:-.}/a.sh""#, false, true),
            ("sh .claude/skills/tidy/a.sh", true, true),
            ("sh ./a.sh", false, false),
        ] {
            let source =
                format!("---\nhooks:\n  Stop:\n    - command: {command}\n---\n!`{command}`");
            let is_found = |need: &PathNeed| {
                site.resolve(tree, need)
                    .found()
                    .is_some_and(|target| target.path == Path::new(script))
            };
            let found =
                Vec::from_iter(Needs::find(&source, FileRole::Prompt).paths.iter().map(is_found));
            assert_eq!(found, [in_hook, in_body], "{command}");
        }
    }
}
