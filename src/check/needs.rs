//! The paths that a checked file refers to. Each path is resolved once, and all lint rules share
//! the result.

use std::path::{Path, PathBuf};

use super::checked_file::CheckedFile;
use super::{Finding, Rule};
use crate::base::{paths, platform, text};
use crate::view::ScopeKind;
use crate::view::needs::{Anchor, Base, PathNeed, Place, Resolution, Target};

const SCRIPT_ENDINGS: [&str; 10] =
    ["sh", "bash", "py", "js", "mjs", "cjs", "ts", "rb", "pl", "ps1"];

/// A path that is written in a SKILL.md or command file, together with what the path resolves to.
#[derive(Clone, Copy)]
pub struct CheckedNeed<'a, 'p> {
    pub checked_file: &'a CheckedFile<'p>,
    pub need: &'a PathNeed,
    pub resolution: &'a Resolution,
}

impl<'a> CheckedNeed<'a, '_> {
    pub fn finding(self, rule: Rule, message: impl Into<String>) -> Finding {
        self.checked_file.at(rule, self.need.span.clone(), message)
    }

    /// Names the folder that `target` was looked up in, as in "the skill has no `a.md`". A plugin is
    /// given by name, because one skill may belong to several plugins.
    pub fn owner(self, target: &Target) -> String {
        match (target.base, &self.checked_file.target.scope.namespace) {
            (Base::Plugin, Some(plugin)) => format!("the plugin `{plugin}`"),
            (Base::Plugin, None) => "the plugin".into(),
            (Base::File | Base::Skill, _) => "the skill".into(),
            (Base::Project, _) => "the project".into(),
            (Base::Home, _) => "the home folder".into(),
            (Base::Root, _) => "this machine".into(),
        }
    }

    pub fn found(self) -> Option<&'a Target> {
        if let Resolution::Found(target) = self.resolution { Some(target) } else { None }
    }

    /// If the path's file is missing, returns where the file was expected. Returns `None` for a
    /// placeholder, for a file that the command itself writes, and for a file that does exist under
    /// different upper and lower case.
    pub fn missing(self) -> Option<&'a Target> {
        let Resolution::Missing(target) = self.resolution else { return None };
        (self.need.is_whole
            && !self.is_placeholder()
            && !self.need.is_written()
            && self.in_real_case().is_none())
        .then_some(target)
    }

    /// Whether the path is a placeholder, such as `path/to/a.md` or `scripts/NAME.py`. A name in
    /// capitals counts as a placeholder if the path is a script's. For other files it does not,
    /// because real documents often have names like `README.md`.
    fn is_placeholder(self) -> bool {
        let is_capitals =
            |name: &str| name.len() > 2 && name.chars().all(|c| c.is_ascii_uppercase() || c == '_');
        let path = self.path();
        let has_capitals = self.is_script()
            && path.split('/').any(|part| part.split('.').next().is_some_and(is_capitals));
        has_capitals
            || path.contains("...")
            || path.starts_with("path/")
            || paths::file_name(Path::new(path)).starts_with("filename.")
    }

    /// Returns the path as it is spelt on disk, if that differs from the written path in upper and
    /// lower case.
    pub fn in_real_case(self) -> Option<String> {
        let (site, path) = (self.checked_file.site(), &self.need.path);
        let may_differ =
            matches!(self.resolution, Resolution::Missing(_)) || platform::MAY_IGNORE_CASE;
        // Skip a bare word with no extension, which could mean a file in any project. Also skip
        // `skill.md`, which is a common way to write SKILL.md in prose.
        let is_file = (path.contains('.') || self.need.anchor != Anchor::None)
            && !path.eq_ignore_ascii_case("skill.md");
        let bases = site
            .bases(self.need)
            .filter(|_| may_differ && is_file && !self.is_placeholder())?
            .iter()
            .copied();
        let mut bases = bases
            .filter(|base| self.knows(*base) && (!self.need.is_vague() || *base == Base::Skill));
        bases
            .find_map(|base| {
                self.checked_file.context.workspace.real_case(site.folder(base)?, path)
            })
            .filter(|real| real != path)
    }

    /// Whether the path is only part of an example. Hooks always run, so they are never examples. A
    /// path in a shell injection (!`command`) counts as an example only inside a code block. The
    /// `example-injection` rule already reports such an injection.
    pub fn is_example(self) -> bool {
        let start = self.need.span.start;
        match self.need.place {
            Place::Hook | Place::HookArgument => false,
            Place::Injection => {
                self.checked_file.code().fence_at(start).is_some()
                    && self.checked_file.is_example(start)
            }
            _ => self.checked_file.is_example(start),
        }
    }

    /// Whether the path is a sample in a skill that teaches how to write plugins, skills or hooks.
    /// There, a path into the plugin means the reader's plugin, not this plugin. A path into the
    /// skill that is only mentioned means the reader's skill.
    pub fn is_sample(self, target: &Target) -> bool {
        (target.base == Base::Plugin || target.base == Base::Skill && !self.need.is_run())
            && !self.need.place.is_automatic()
            && self.checked_file.teaches_authoring()
    }

    pub fn line(self) -> &'a str {
        self.checked_file.line(self.need.span.start)
    }

    /// Returns the path without a leading `./`.
    pub fn path(self) -> &'a str {
        self.need.path.trim_start_matches("./")
    }

    pub fn is_script(self) -> bool {
        let name = paths::file_name(Path::new(self.path()));
        let is_program = self.need.is_run() && !self.path().ends_with('/');
        name.rsplit_once('.').map_or(is_program, |(_, ending)| SCRIPT_ENDINGS.contains(&ending))
    }

    /// If the path is relative and exists inside the skill's folder, returns that file.
    pub fn own_file(self) -> Option<PathBuf> {
        let file = self
            .checked_file
            .folder()
            .filter(|_| self.need.anchor == Anchor::None)?
            .join(self.path());
        self.checked_file.tree.is_file(&file).then_some(file)
    }

    /// Whether the check knows which folder `base` will be when the skill runs. The project folder
    /// is known only for a project's own skill, because any other skill can run in any project.
    pub fn knows(self, base: Base) -> bool {
        let own = self.checked_file.target;
        match base {
            Base::File | Base::Skill | Base::Plugin => true,
            Base::Project => own.scope.kind == ScopeKind::Project && !own.is_loose,
            Base::Home | Base::Root => false,
        }
    }

    /// Whether the path's line suggests that the file is optional, is an example or will be
    /// created.
    pub fn may_be_absent(self) -> bool {
        const WORDS: [&str; 18] = [
            "exist",
            "exists",
            "present",
            "available",
            "optional",
            "example",
            "examples",
            "create",
            "creates",
            "created",
            "write",
            "writes",
            "save",
            "generate",
            "generates",
            "generated",
            "add",
            "move",
        ];
        let line = self.line().to_lowercase();
        let mut words = line.split_whitespace();
        words.any(|word| WORDS.contains(&word.trim_matches(|c: char| !c.is_alphanumeric())))
            || ["存在", "创建", "生成"].iter().any(|word| line.contains(word))
    }

    /// Whether the file is yet to come: its line says "(planned)", or it is in a list under a label
    /// such as "Future:".
    pub fn is_planned(self) -> bool {
        const LABELS: [&str; 4] = ["future", "planned", "coming soon", "roadmap"];
        let above = &self.checked_file.text[..self.need.span.start];
        let is_item = |line: &&str| line.trim_start().starts_with("- ") || line.trim().is_empty();
        let lead_in = above.lines().rev().take(20).find(|line| !is_item(line)).unwrap_or_default();
        let (label, line) =
            (lead_in.trim_matches(['#', '*', ':', ' ']).to_lowercase(), self.line().to_lowercase());
        LABELS.iter().any(|word| label == *word || line.contains(&format!("({word})")))
    }

    /// Whether any line that mentions the file says that the skill writes it.
    pub fn is_said_to_be_written(self) -> bool {
        const VERBS: [&str; 7] = ["create", "write", "written", "save", "generate", "生成", "保存"];
        let mut lines = self
            .checked_file
            .find(paths::file_name(Path::new(self.path())))
            .take(20)
            .map(|at| self.checked_file.line(at));
        lines.any(|line| {
            line.split_whitespace()
                .any(|word| VERBS.iter().any(|verb| word.to_lowercase().starts_with(verb)))
        })
    }

    /// Whether the command handles a missing file, for example with `test -f` or `||`.
    pub fn has_fallback(self) -> bool {
        let host = self.need.host_text(self.checked_file.text);
        let command = if self.need.host.scalar.is_some() { host } else { self.code_around() };
        ["||", "[ -", "test -", "2>/dev/null"].iter().any(|mark| command.contains(mark))
    }

    /// Returns the code block that contains the path, or the path's line if it is not in a code
    /// block.
    pub fn code_around(self) -> &'a str {
        let (source, start) = (self.checked_file.text, self.need.span.start);
        &source[self
            .checked_file
            .code()
            .fence_at(start)
            .map_or_else(|| text::line_near(source, start), |fence| fence.span.clone())]
    }

    /// If the path is in a hook or a shell injection (!`command`), adds a note about what happens
    /// when that command fails.
    pub fn with_consequence(self, finding: Finding) -> Finding {
        match self.need.place {
            Place::Hook | Place::HookArgument => finding.note(
                "if a hook cannot run, Claude Code shows no error, and the hook blocks nothing",
            ),
            Place::Injection => {
                finding.note("if a !`command` injection fails, the whole skill does not run")
            }
            _ => finding,
        }
    }
}
