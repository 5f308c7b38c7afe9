//! A skill's body from text that exists: a file, or one section of it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::json;

use super::NewRequest;
use crate::base::diagnostic::{Diagnostic, a_few};
use crate::base::error::{Error, Result};
use crate::base::{limits, paths, text};
use crate::files::TextFile;
use crate::plan::Plan;
use crate::relocate::sections::{self, SectionMove};
use crate::relocate::{self};
use crate::skill::language::PageLanguage;
use crate::syntax::frontmatter::Frontmatter;
use crate::syntax::outline::Outline;
use crate::syntax::prose;
use crate::template::builtin;
use crate::view::{Scope, Workspace};

/// What an agent reads in every session. A section leaves these, since that is the point of making it a skill.
const ALWAYS_READ: [&str; 3] = ["CLAUDE.md", "CLAUDE.local.md", "AGENTS.md"];

pub struct Extract {
    /// Where the text really is.
    pub source: PathBuf,
    pub body: String,
    /// For where the author gives none.
    pub description: Option<String>,
    /// Whether the section has left its file.
    pub has_moved: bool,
    pub mode: u32,
}

impl Extract {
    /// `typed` is `FILE` or `FILE#HEADING`. Plans the edit to that file; `page` is where the text is to go.
    pub fn plan(workspace: &Workspace, plan: &mut Plan, typed: &str, page: &Path, slash_name: &str) -> Result<Self> {
        let (tree, resolve) = (workspace.tree, |file: &str| paths::normalize(&workspace.start.join(file)));
        let splits = typed.match_indices('#').map(|(at, _)| (&typed[..at], Some(&typed[at + 1..])));
        let mut readings = [(typed, None)].into_iter().chain(splits);
        let first = (typed.split('#').next().unwrap_or_default(), None);
        let (file, heading) = readings.find(|(file, _)| tree.is_file(&resolve(file))).unwrap_or(first);
        let (is_always_read, source) =
            (ALWAYS_READ.contains(&paths::file_name(&resolve(file))), tree.real(&resolve(file)));
        let file = tree.text(&source, limits::PAGE_BYTES).map_err(|cause| cause.refusal(&source))?;
        let (frontmatter, page) = (Frontmatter::parse(&file.text), tree.real(page));

        let (body, description, has_moved) = match heading {
            None => {
                let body = &file.text[frontmatter.body_start..];
                let relinked = relocate::relinked(tree, body, &source, &page, &plan.root.folder).apply(body);
                (relinked, frontmatter.description(&file.text), false)
            }
            Some(heading) => {
                let outline = Outline::parse(&file.text, frontmatter.body_start);
                let index = find(&outline, heading).map_err(|it| Error::refused(it.file(&source)))?;
                let pointer = builtin::line(
                    PageLanguage::of_text(&file.text),
                    "pointers/extracted.md",
                    &json!({"name": slash_name}),
                )?;
                let (span, heading) = (outline.section(&file.text, index), &outline.headings[index]);
                let section =
                    SectionMove { span, heading_end: heading.span.end, file: page.clone(), pointer, stays: vec![] };
                let mut trial = plan.clone();
                let (remainder, _) =
                    sections::plan(&mut trial, &source, &file, &outline, &[section], &BTreeMap::new())?;
                let TextFile { text: body, .. } =
                    trial.tree().text(&page, limits::PAGE_BYTES).map_err(|it| it.refusal(&source))?;
                let has_moved = is_always_read && source.starts_with(&plan.root.folder);
                if has_moved {
                    plan.replace(&source, file.node(), file.node_with(&remainder))?;
                }
                (body, Some(heading.title.clone()), has_moved)
            }
        };
        // There an `@` was meant to bring a file in, and it still does.
        let would_attach = |path: &str| {
            let exists = |path: &str| !path.is_empty() && tree.exists(&plan.root.folder.join(path));
            !is_always_read
                && (path.starts_with("~/")
                    || exists(path)
                    || exists(path.trim_end_matches(|c: char| !c.is_alphanumeric())))
        };
        let body =
            prose::inert(body.trim_start_matches(['\r', '\n']).trim_end(), would_attach).replace("\r\n", "\n") + "\n";
        Ok(Self { source, body, description, has_moved, mode: file.mode })
    }

    /// Who may miss a section that was read in every session, now that it is in `page`.
    pub fn notes(&self, workspace: &Workspace, scope: &Scope, request: &NewRequest, page: &Path) -> Vec<Diagnostic> {
        let mut notes = vec![];
        if !self.has_moved {
            return notes;
        }
        if request.options.description.is_none() && request.options.when.is_none() {
            let note = Diagnostic::info("the description is only the heading, and the model picks skills by it");
            notes.push(note.file(page).help("add to it when the skill is to be used"));
        }
        let is_agents_md = |folder: &Path| workspace.tree.real(&folder.join("AGENTS.md")) == self.source;
        if crate::agents::is_claude_alone(&request.agents)
            && (is_agents_md(paths::parent(&self.source)) || is_agents_md(&scope.base))
        {
            let share = workspace.command(scope, &["share", request.name, "--agent", "codex"]);
            let warning = Diagnostic::warning("other agents read this section too, and not all of them load the skill");
            notes.push(warning.file(&self.source).help(format!("to give it to them, run `{share}`")));
        }
        notes
    }
}

fn find(outline: &Outline, typed: &str) -> Result<usize, Box<Diagnostic>> {
    let key =
        |title: &str| text::folded(&title.replace('`', "")).split(|c: char| !c.is_alphanumeric()).collect::<String>();
    let all = || outline.headings.iter().enumerate();
    match Vec::from_iter(all().filter(|(_, it)| key(&it.title) == key(typed)))[..] {
        [(index, _)] => Ok(index),
        [] => {
            let titles = a_few(all().map(|(_, it)| format!("`{}`", it.title)));
            let helps = Vec::from_iter((!titles.is_empty()).then(|| format!("there is {titles}")));
            Err(Box::new(Diagnostic { helps, ..Diagnostic::error(format!("there is no section called `{typed}`")) }))
        }
        _ => Err(Box::new(
            Diagnostic::error(format!("several sections are called `{typed}`")).help("give one another heading first"),
        )),
    }
}
