//! A skill's body from text that exists: a file, or one section of it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::json;

use super::NewRequest;
use crate::agents::claude;
use crate::base::diagnostic::{Diagnostic, a_few};
use crate::base::error::{Error, Result};
use crate::base::{limits, paths, text};
use crate::files::TextFile;
use crate::plan::Plan;
use crate::relocate::sections::{self, SectionMove};
use crate::relocate::{self, SiteMove};
use crate::skill::editor;
use crate::skill::language::PageLanguage;
use crate::syntax::frontmatter::Frontmatter;
use crate::syntax::outline::Outline;
use crate::syntax::prose;
use crate::syntax::splice::Splices;
use crate::syntax::yaml::Field;
use crate::template::builtin;
use crate::view::needs::{FileRole, INSTRUCTION_FILES, Needs, PathNeed, Place, Site, Sites};
use crate::view::{Scope, Workspace};

/// The keys that are not taken from the file, since the new skill has its own.
const OWN_KEYS: [&str; 2] = ["name", "description"];

pub struct Extract {
    /// Where the text really is.
    pub source: PathBuf,
    pub body: String,
    /// For where the author gives none.
    pub description: Option<String>,
    /// The file's other frontmatter keys, each with its lines.
    settings: Vec<(String, String)>,
    /// Whether the section has left its file.
    pub has_moved: bool,
    pub mode: u32,
}

impl Extract {
    /// `typed` is `FILE` or `FILE#HEADING`. Plans the edit to that file; `skill` is where the text is to go.
    pub fn plan(workspace: &Workspace, plan: &mut Plan, typed: &str, skill: &Site, slash_name: &str) -> Result<Self> {
        let (tree, resolve) = (workspace.tree, |file: &str| paths::normalize(&workspace.start.join(file)));
        let splits = typed.match_indices('#').map(|(at, _)| (&typed[..at], Some(&typed[at + 1..])));
        let mut readings = [(typed, None)].into_iter().chain(splits);
        let first = (typed.split('#').next().unwrap_or_default(), None);
        let (file, heading) = readings.find(|(file, _)| tree.is_file(&resolve(file))).unwrap_or(first);
        let (is_always_read, source) =
            (INSTRUCTION_FILES.contains(&paths::file_name(&resolve(file))), tree.real(&resolve(file)));
        let mut file = tree.text(&source, limits::PAGE_BYTES).map_err(|cause| cause.refusal(&source))?;
        // The text of a command or a skill stays live, with its placeholders, injections and hooks.
        let prompt = Sites::new(workspace, []).of(&source).filter(|site| site.role == FileRole::Prompt);
        if let Some(site) = &prompt {
            file.text = with_needs_kept(workspace, &file.text, site, skill, |need| need.place != Place::Link);
        }
        let (frontmatter, page) = (Frontmatter::parse(&file.text), tree.real(&skill.file));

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
                let (heading_end, file_path) = (heading.span.end, page.clone());
                let section = SectionMove {
                    span,
                    heading_end,
                    file: file_path,
                    pointer,
                    pointer_at: 0,
                    stays: vec![],
                    gap_mark: String::new(),
                };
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
        let body = body.trim_start_matches(['\r', '\n']).trim_end();
        let body = if prompt.is_some() { body.to_owned() } else { prose::inert(body, would_attach) };
        let mut body = body.replace("\r\n", "\n") + "\n";
        if is_always_read {
            // There an `@path` starts from the file's own folder, and in a skill from the project's.
            let site = Site { file: source.clone(), role: FileRole::Instructions, skill: None, ..skill.clone() };
            body = with_needs_kept(workspace, &body, &site, skill, |need| need.place == Place::Include);
        }
        let mut settings = settings(&file.text);
        settings.retain(|(key, _)| prompt.is_some() || !key.starts_with("argument"));
        Ok(Self { settings, source, body, description, has_moved, mode: file.mode })
    }

    /// The text under the frontmatter of `page`, which also gets the settings that it lacks.
    pub fn under(&self, page: &str) -> String {
        let frontmatter = Frontmatter::parse(page);
        let (keys, fence) =
            page[..frontmatter.body_start].split_at(frontmatter.block.as_ref().map_or(0, |block| block.end));
        let lacking = self.settings.iter().filter(|(key, _)| frontmatter.get(key).is_none());
        format!("{keys}{}{fence}\n{}", String::from_iter(lacking.map(|(_, lines)| &**lines)), self.body)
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

/// `text`, with those of its needs that are wanted spelt for the site `to`.
fn with_needs_kept(
    workspace: &Workspace,
    text: &str,
    from: &Site,
    to: &Site,
    is_wanted: impl Fn(&PathNeed) -> bool,
) -> String {
    let (mut needs, mut splices) = (Needs::find(text, from.role).paths, Splices::default());
    needs.retain(is_wanted);
    SiteMove { tree: workspace.tree, from, to, destination: &|_| None }.rewrite(text, &needs, &mut splices);
    splices.apply(text)
}

/// Without them, a text that was manual-only or restricted would lose that.
fn settings(source: &str) -> Vec<(String, String)> {
    let strict = editor::strict(source).unwrap_or_default();
    let is_taken = |key: &str| (claude::KEYS.contains(&key) || key == "disallowedTools") && !OWN_KEYS.contains(&key);
    let fields = Frontmatter::parse(&strict).fields.into_iter().filter(|field| is_taken(&field.key));
    let unindented = |field: Field| {
        let lines = &strict[field.lines(&strict)];
        let indent = &lines[..text::run_end(lines, 0, |c| c == ' ')];
        (field.key, lines.lines().map(|line| format!("{}\n", line.strip_prefix(indent).unwrap_or(line))).collect())
    };
    fields.map(unindented).collect()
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
