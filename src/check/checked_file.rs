//! The SKILL.md or command file that is being checked. The file is parsed once, and all lint rules
//! share the result.

use std::cell::OnceCell;
use std::ops::Range;
use std::path::{Path, PathBuf};

use super::needs::CheckedNeed;
use super::{CheckOptions, CheckTarget, Finding, Rule};
use crate::base::{limits, paths, text};
use crate::files::{FileKind, TextFile, Tree};
use crate::skill::PromptFile;
use crate::syntax::body::Injection;
use crate::syntax::code::Code;
use crate::syntax::frontmatter::Frontmatter;
use crate::syntax::repair::Damage;
use crate::syntax::{body, repair, tools};
use crate::view::needs::{Anchor, Base, NameResolver, Needs, PathNeed, Resolution, Site};
use crate::view::{Kind, Scope, View, Workspace};

/// The inputs that the checked files of one scope share.
pub struct CheckContext<'a> {
    pub workspace: &'a Workspace<'a>,
    /// The scope (project, personal or plugin) that the `skill` subcommand was asked to work on.
    pub scope: &'a Scope,
    pub options: &'a CheckOptions,
    /// All loaded skills and commands. `None` when a subcommand other than `check` lints just the
    /// files that it writes, because loading every skill is rarely needed for that.
    pub view: Option<&'a View<'a>>,
    /// The permission rules in the `allow` lists of the settings files.
    pub granted_in_settings: &'a [String],
    /// Looks up skill, subagent and MCP tool names from the checked file's scope.
    pub names: &'a NameResolver<'a>,
}

pub struct CheckedFile<'a> {
    pub context: &'a CheckContext<'a>,
    pub target: &'a CheckTarget<'a>,
    pub tree: Tree<'a>,
    pub options: &'a CheckOptions,
    pub file: &'a TextFile,
    pub text: &'a str,
    pub frontmatter: &'a Frontmatter,
    /// Why Claude Code cannot parse the frontmatter, or `None` if it can.
    pub damage: Option<Damage>,
    code: OnceCell<Code<'a>>,
    pub injections: Vec<Injection>,
    /// The permission rules in this file's `allowed-tools`.
    pub grants: Vec<String>,
    files: OnceCell<Vec<SkillFile>>,
    site: OnceCell<Site>,
    needs: OnceCell<Needs>,
    /// The index of each path in `needs` that may mean a file, and what the path resolves to.
    resolutions: OnceCell<Vec<(usize, Resolution)>>,
}

pub struct SkillFile {
    pub path: PathBuf,
    /// The path relative to the skill's folder, with `/` as the separator.
    pub name: String,
    /// The file's text. `None` if the file cannot be read as text, or is larger than a SKILL.md may
    /// be.
    pub content: Option<TextFile>,
}

/// The maximum number of findings that one rule reports in one file. More would only repeat the
/// same problem.
pub const MAX_FINDINGS: usize = 20;
/// The maximum number of paths that are resolved in one file, so that a huge file stays fast to
/// check.
const MAX_PATHS: usize = 1000;
/// The start of a comment that silences lint rules for one file. The comment goes in the
/// frontmatter, so the model never sees it.
const ALLOW_COMMENT: &str = "# skill-check: allow ";

impl<'a> CheckContext<'a> {
    pub fn new(scope: &'a Scope, options: &'a CheckOptions, names: &'a NameResolver<'a>) -> Self {
        Self {
            workspace: names.workspace,
            scope,
            options,
            view: None,
            granted_in_settings: &[],
            names,
        }
    }

    pub fn free_name(&self, scope: &Scope, wanted: &str, suffix: &str) -> String {
        let ask = |view: &View| view.free_name(scope, wanted, suffix);
        self.view.map_or_else(|| ask(&View::here(self.workspace, scope)), ask)
    }
}

impl<'a> CheckedFile<'a> {
    pub fn new(
        context: &'a CheckContext,
        target: &'a CheckTarget,
        prompt_file: &'a PromptFile,
    ) -> Self {
        let (text, frontmatter) = (prompt_file.text(), &prompt_file.frontmatter);
        Self {
            context,
            target,
            tree: context.workspace.tree,
            options: context.options,
            file: &prompt_file.file,
            text,
            frontmatter,
            damage: repair::damage(text, frontmatter),
            code: OnceCell::new(),
            injections: body::injections(text, frontmatter.body_start),
            grants: frontmatter.get("allowed-tools").map(tools::rules).unwrap_or_default(),
            files: OnceCell::new(),
            site: OnceCell::new(),
            needs: OnceCell::new(),
            resolutions: OnceCell::new(),
        }
    }

    pub fn site(&self) -> &Site {
        self.site.get_or_init(|| {
            Site::of_prompt(
                self.context.workspace,
                self.target.scope,
                self.target.path,
                self.folder(),
            )
        })
    }

    pub fn needs(&self) -> &Needs {
        self.needs.get_or_init(|| Needs::in_prompt(self.text, self.frontmatter, self.code()))
    }

    /// Returns the paths that the file refers to, each with what it resolves to. Stops after
    /// [`MAX_PATHS`] paths.
    pub fn paths(&self) -> impl Iterator<Item = CheckedNeed<'_, 'a>> {
        let needs = &self.needs().paths[..self.needs().paths.len().min(MAX_PATHS)];
        let resolutions = self.resolutions.get_or_init(|| {
            let paths = needs.iter().enumerate().filter(|(_, need)| self.may_be_a_file(need));
            let mut resolve = self.site().resolver(self.tree);
            paths.map(|(index, need)| (index, resolve(need))).collect()
        });
        resolutions.iter().map(|(index, resolution)| CheckedNeed {
            checked_file: self,
            need: &needs[*index],
            resolution,
        })
    }

    /// Whether `need` may mean a file. Most words that look like paths, such as `user.name` and
    /// `and/or`, do not. A mention counts only if its first name exists in some letter case, or if
    /// it is in a folder where a skill's files are expected.
    fn may_be_a_file(&self, need: &PathNeed) -> bool {
        // A path such as `/tmp/out.json` or `/api/users` is not the skill's to provide.
        if need.anchor == Anchor::Root && !need.is_acted_on() {
            return false;
        }
        let first_name = need.path.split('/').next().unwrap_or_default();
        let has_first_name = |base: &Base| {
            let children = self
                .site()
                .folder(*base)
                .and_then(|folder| self.context.workspace.children(folder));
            children.is_some_and(|children| {
                children.iter().any(|(child, _)| paths::is_named_like(child, first_name))
            })
        };
        !need.is_mention()
            || ["", ".", "..", "reference", "references", "scripts", "commands", ".claude"]
                .contains(&first_name)
            || self.site().bases(need).is_none_or(|bases| bases.iter().any(has_first_name))
    }

    pub fn code(&self) -> &Code<'a> {
        self.code.get_or_init(|| Code::find(self.text, self.frontmatter.body_start))
    }

    /// Returns the skill's files other than SKILL.md, sorted by name. Folders such as `.git` and
    /// `node_modules` are skipped.
    pub fn files(&self) -> &[SkillFile] {
        self.files.get_or_init(|| {
            self.folder()
                .map(|folder| read_files(self.context.workspace, folder))
                .unwrap_or_default()
        })
    }

    pub fn file_named(&self, name: &str) -> Option<&SkillFile> {
        self.files()
            .binary_search_by(|file| file.name.as_str().cmp(name))
            .ok()
            .map(|index| &self.files()[index])
    }

    pub fn text_files(&self) -> impl Iterator<Item = (&SkillFile, &str)> {
        self.files().iter().filter_map(|file| Some((file, file.content.as_ref()?.text.as_str())))
    }

    /// Returns the path and text of each Markdown reference file, such as `references/api.md`.
    pub fn references(&self) -> impl Iterator<Item = (&Path, &str)> {
        let is_reference = |name: &str| name.starts_with("reference") && name.ends_with(".md");
        self.text_files()
            .filter(move |(file, _)| is_reference(&file.name))
            .map(|(file, text)| (&*file.path, text))
    }

    /// Returns the offset of each `$` in `allowed-tools` and in the body, the two places where
    /// Claude Code expands variables.
    pub fn dollars(&self) -> impl Iterator<Item = usize> {
        let grants = self
            .frontmatter
            .field("allowed-tools")
            .map(|field| field.value_span.clone())
            .unwrap_or_default();
        let in_grants = self.text[grants.clone()]
            .match_indices('$')
            .map(move |(offset, _)| grants.start + offset);
        in_grants.chain(self.find("$")).take(5000)
    }

    pub fn is_skill(&self) -> bool {
        self.target.kind == Kind::Skill
    }

    /// The skill's folder, which `${CLAUDE_SKILL_DIR}` expands to. `None` for a command without a
    /// folder.
    pub fn folder(&self) -> Option<&'a Path> {
        self.target.has_folder.then(|| paths::parent(self.target.path))
    }

    /// Creates a finding about the whole file, with no line number.
    pub fn finding(&self, rule: Rule, message: impl Into<String>) -> Finding {
        Finding::new(rule, message).file(self.target.path)
    }

    pub fn at(&self, rule: Rule, span: Range<usize>, message: impl Into<String>) -> Finding {
        Finding::new(rule, message).at(self.target.path, self.text, span)
    }

    /// Creates a finding that points at the value of `key`. If the frontmatter has no line for
    /// `key`, the finding is about the whole file.
    pub fn at_value(&self, rule: Rule, key: &str, message: impl Into<String>) -> Finding {
        match self.frontmatter.field(key) {
            Some(field) => self.at(rule, field.value_span.clone(), message),
            None => self.finding(rule, message),
        }
    }

    /// Returns the file offset of each occurrence of `needle` in the body.
    pub fn find<'s>(&'s self, needle: &'s str) -> impl Iterator<Item = usize> + 's {
        let start = self.frontmatter.body_start;
        memchr::memmem::find_iter(&self.text.as_bytes()[start..], needle)
            .map(move |offset| start + offset)
    }

    pub fn line(&self, offset: usize) -> &'a str {
        &self.text[text::line_near(self.text, offset)]
    }

    /// Whether the skill's name says that it teaches how to write plugins, skills or hooks. Paths
    /// in such a skill are often made-up examples.
    pub fn teaches_authoring(&self) -> bool {
        const TOPICS: [&str; 5] = ["plugin", "skill", "hook", "command", "agent"];
        self.target.name.split('-').any(|word| TOPICS.contains(&word.trim_end_matches('s')))
    }

    pub fn is_injected(&self, offset: usize) -> bool {
        let next = self.injections.partition_point(|injection| injection.span.end <= offset);
        self.injections.get(next).is_some_and(|injection| injection.span.start <= offset)
    }

    /// Whether the text at `offset` is only an example. That is so in a code block that quotes a
    /// file, such as YAML or JSON, and near words such as "for example".
    pub fn is_example(&self, offset: usize) -> bool {
        let quotes_a_file = |language: &str| {
            ["markdown", "md", "yaml", "yml", "json", "jsonc", "toml", "diff"].contains(&language)
        };
        let fence = self.code().fence_at(offset);
        let above = fence.map_or("", |fence| {
            self.line(text::run_start(self.text, fence.span.start, char::is_whitespace))
        });
        let line = format!("{above}\n{}", self.line(offset)).to_lowercase();
        fence.is_some_and(|fence| quotes_a_file(fence.language))
            || [
                "example:",
                "for example",
                "e.g.",
                "such as",
                "例如",
                "❌",
                "wrong",
                "bad:",
                "never write",
                "your own",
            ]
            .iter()
            .any(|word| line.contains(word))
    }
}

fn read_files(workspace: &Workspace, folder: &Path) -> Vec<SkillFile> {
    let tree = workspace.tree;
    let (mut files, mut folders) = (vec![], vec![(folder.to_owned(), 0)]);
    while let Some((next, depth)) = folders.pop().filter(|_| files.len() < limits::TREE_ENTRIES) {
        for (path, kind) in
            workspace.children(&next).iter().flat_map(|children| children.iter().cloned())
        {
            let name = paths::file_name(&path);
            if depth == 0 && name.eq_ignore_ascii_case("skill.md")
                || [".git", "node_modules", ".venv", "venv", "__pycache__"].contains(&name)
            {
                continue;
            }
            if kind == FileKind::Folder {
                folders.extend((depth < limits::FOLDER_DEPTH).then_some((path, depth + 1)));
            } else {
                let name = paths::slashed(&paths::relative(&path, folder));
                let content = tree.text(&path, limits::PROMPT_BYTES).ok();
                files.push(SkillFile { path, name, content });
            }
        }
    }
    files.sort_by(|a, b| a.name.cmp(&b.name));
    files
}

/// Returns the byte range of each rule name in the frontmatter's `# skill-check: allow` comments.
pub fn allowed_names(text: &str, frontmatter: &Frontmatter) -> impl Iterator<Item = Range<usize>> {
    let lines = text[frontmatter.block.clone().unwrap_or_default()].lines();
    let names = lines
        .filter_map(|line| line.trim_start().strip_prefix(ALLOW_COMMENT))
        .flat_map(|list| list.split([',', ' ']));
    let start = |name: &str| name.as_ptr() as usize - text.as_ptr() as usize;
    names.filter(|name| !name.is_empty()).map(move |name| start(name)..start(name) + name.len())
}
