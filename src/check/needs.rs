//! The needs of a checked file, resolved once for all the lint rules that read them.

use std::path::{Path, PathBuf};

use super::page::CheckedFile;
use super::{Finding, Rule};
use crate::base::{paths, platform, text};
use crate::view::ScopeKind;
use crate::view::needs::{Anchor, Base, PathNeed, Place, Resolution, Target};

const SCRIPT_ENDINGS: [&str; 10] =
    ["sh", "bash", "py", "js", "mjs", "cjs", "ts", "rb", "pl", "ps1"];

/// A path of a SKILL.md or a command, with what it leads to.
#[derive(Clone, Copy)]
pub struct CheckedNeed<'a, 'p> {
    pub page: &'a CheckedFile<'p>,
    pub need: &'a PathNeed,
    pub resolution: &'a Resolution,
}

impl<'a> CheckedNeed<'a, '_> {
    pub fn finding(self, rule: Rule, message: impl Into<String>) -> Finding {
        self.page.at(rule, self.need.span.clone(), message)
    }

    pub fn found(self) -> Option<&'a Target> {
        if let Resolution::Found(target) = self.resolution { Some(target) } else { None }
    }

    /// Where the file should be, if it is not there. A file that the command writes need not be.
    pub fn missing(self) -> Option<&'a Target> {
        let Resolution::Missing(target) = self.resolution else { return None };
        (self.need.is_whole
            && !self.is_placeholder()
            && !self.need.is_written()
            && self.in_real_case().is_none())
        .then_some(target)
    }

    /// As in `path/to/a.md`, `SCRIPTS/a.py` and `scripts/NAME.py`. Documents, unlike scripts, are often named in capitals.
    fn is_placeholder(self) -> bool {
        let is_capitals =
            |name: &str| name.len() > 2 && name.chars().all(|c| c.is_ascii_uppercase() || c == '_');
        let path = self.path();
        let has_capitals = self.is_script()
            && path.split('/').any(|part| part.split('.').next().is_some_and(is_capitals));
        has_capitals || path.contains("...") || path.starts_with("path/")
    }

    /// The path as the disk has it, if that differs in letter case.
    pub fn in_real_case(self) -> Option<String> {
        let (site, path) = (self.page.site(), &self.need.path);
        let may_differ =
            matches!(self.resolution, Resolution::Missing(_)) || platform::MAY_IGNORE_CASE;
        // A bare name may be that of any project's file, and `skill.md` is how people write of SKILL.md.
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
            .find_map(|base| self.page.context.workspace.real_case(site.folder(base)?, path))
            .filter(|real| real != path)
    }

    /// An injection in an example runs all the same, and `example-injection` reports that.
    pub fn is_example(self) -> bool {
        let start = self.need.span.start;
        match self.need.place {
            Place::Hook | Place::HookArgument => false,
            Place::Injection => {
                self.page.code().fence_at(start).is_some() && self.page.is_example(start)
            }
            _ => self.page.is_example(start),
        }
    }

    /// In a skill about writing skills, a path into the plugin is a sample for the reader's own.
    pub fn is_sample(self, target: &Target) -> bool {
        let is_topic = |word: &str| {
            ["plugin", "skill", "hook", "command", "agent"].contains(&word.trim_end_matches('s'))
        };
        target.base == Base::Plugin
            && !self.need.place.is_automatic()
            && self.page.target.name.split('-').any(is_topic)
    }

    pub fn line(self) -> &'a str {
        self.page.line(self.need.span.start)
    }

    /// The relative path without its `./`.
    pub fn path(self) -> &'a str {
        self.need.path.trim_start_matches("./")
    }

    pub fn is_script(self) -> bool {
        let name = paths::file_name(Path::new(self.path()));
        let is_program = self.need.is_run() && !self.path().ends_with('/');
        name.rsplit_once('.').map_or(is_program, |(_, ending)| SCRIPT_ENDINGS.contains(&ending))
    }

    /// The file of this relative path in the skill's own folder, if there is one.
    pub fn own_file(self) -> Option<PathBuf> {
        let file =
            self.page.folder().filter(|_| self.need.anchor == Anchor::None)?.join(self.path());
        self.page.tree.is_file(&file).then_some(file)
    }

    /// Whether what the path starts from is known. A personal skill, a plugin and a loose skill run in any project.
    pub fn knows(self, base: Base) -> bool {
        let own = self.page.target;
        match base {
            Base::File | Base::Skill | Base::Plugin => true,
            Base::Project => own.scope.kind == ScopeKind::Project && !own.is_loose,
            Base::Home | Base::Root => false,
        }
    }

    /// Whether its line says that the file is optional, an example, or yet to be written.
    pub fn may_be_absent(self) -> bool {
        const WORDS: &str = "exist exists present available optional example examples create creates created write writes \
                             save generate generates generated add move";
        let line = self.line().to_lowercase();
        let is_among = |word: &str| {
            WORDS.split(' ').any(|known| known == word.trim_matches(|c: char| !c.is_alphanumeric()))
        };
        line.split_whitespace().any(is_among)
            || ["存在", "创建", "生成"].iter().any(|word| line.contains(word))
    }

    /// Whether any line that mentions the file says that the skill writes it.
    pub fn is_said_to_be_written(self) -> bool {
        const VERBS: [&str; 7] = ["create", "write", "written", "save", "generate", "生成", "保存"];
        let mut lines = self
            .page
            .find(paths::file_name(Path::new(self.path())))
            .take(20)
            .map(|at| self.page.line(at));
        lines.any(|line| {
            line.split_whitespace()
                .any(|word| VERBS.iter().any(|verb| word.to_lowercase().starts_with(verb)))
        })
    }

    /// Whether the command tests for the file, or goes on without it.
    pub fn has_fallback(self) -> bool {
        let host = self.need.host_text(self.page.text);
        let command = if self.need.host.scalar.is_some() { host } else { self.code_around() };
        ["||", "[ -", "test -", "2>/dev/null"].iter().any(|mark| command.contains(mark))
    }

    /// Its fence, or else its line.
    pub fn code_around(self) -> &'a str {
        let (source, start) = (self.page.text, self.need.span.start);
        &source[self
            .page
            .code()
            .fence_at(start)
            .map_or_else(|| text::line_near(source, start), |fence| fence.span.clone())]
    }

    /// What follows from the fault, where that is worse than a failed step.
    pub fn with_consequence(self, finding: Finding) -> Finding {
        match self.need.place {
            Place::Hook | Place::HookArgument => {
                finding.note("a hook that fails lets everything through, without a word")
            }
            Place::Injection => finding.note("an injection that fails stops the whole invocation"),
            _ => finding,
        }
    }
}
