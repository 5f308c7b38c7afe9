//! A skill's body from text that exists: a file, or sections of it. `skill extract` and `skill new --from` both come here.

use std::ops::Range;
use std::path::{Path, PathBuf};

use serde_json::json;

use super::options::Invoke;
use crate::agents::claude;
use crate::base::error::Result;
use crate::base::{limits, secrets, text};
use crate::files::TextFile;
use crate::plan::Plan;
use crate::relocate::sections::{self, InFile, SectionMove, Stay};
use crate::relocate::{self, SiteMove};
use crate::skill::directives::{self, Directives};
use crate::skill::language::ProseLanguage;
use crate::skill::{content, editor};
use crate::syntax::frontmatter::Frontmatter;
use crate::syntax::outline::{BlockKind, Outline};
use crate::syntax::prose;
use crate::syntax::splice::Splices;
use crate::syntax::yaml::Field;
use crate::template::builtin;
use crate::view::Workspace;
use crate::view::needs::{FileRole, Needs, PathNeed, Place, Site};

/// The keys that are not taken from the file, since the new skill has its own.
const OWN_KEYS: [&str; 2] = ["name", "description"];
/// A description that is drawn from a section stays under this many characters.
const SUMMARY_LENGTH: usize = 220;

/// A file that text is taken from.
pub struct SourceFile {
    /// Its real path.
    pub path: PathBuf,
    pub file: TextFile,
    pub outline: Outline,
    /// [`FileRole::Instructions`], [`FileRole::Prompt`], or [`FileRole::Reference`] for any other file.
    pub role: FileRole,
}

/// A section, and the skill that gets it.
pub struct Transfer<'a> {
    /// The position of the section's heading.
    pub heading: usize,
    pub skill: &'a Site,
    pub slash_name: &'a str,
    pub invoke: Invoke,
}

/// Text for a skill's body.
pub struct Excerpt {
    pub source: PathBuf,
    pub body: String,
    /// For where the author gives none.
    pub description: Option<String>,
    /// The file's other frontmatter keys, each with its lines.
    settings: Vec<(String, String)>,
    pub mode: u32,
    /// How many passages also stay in the file, because they forbid something.
    pub prohibitions: usize,
}

impl SourceFile {
    pub fn read(workspace: &Workspace, path: &Path, role: FileRole) -> Result<Self> {
        let path = workspace.tree.real(path);
        let file = workspace
            .tree
            .text(&path, limits::PROMPT_BYTES)
            .map_err(|cause| cause.refusal(&path))?;
        Ok(Self::new(path, file, role))
    }

    fn new(path: PathBuf, file: TextFile, role: FileRole) -> Self {
        let outline = Outline::parse(&file.text, Frontmatter::parse(&file.text).body_start);
        Self { path, file, outline, role }
    }

    /// A command or a skill at the site `from`, with the paths of its injections and hooks spelt for the site `to`.
    pub fn respelt(self, workspace: &Workspace, from: &Site, to: &Site) -> Self {
        let text =
            with_needs_kept(workspace, &self.file.text, from, to, |need| need.place != Place::Link);
        Self::new(self.path, TextFile { text, ..self.file }, FileRole::Prompt)
    }

    pub fn section(&self, heading: usize) -> Range<usize> {
        self.outline.section(&self.file.text, heading)
    }

    /// Whether the section at `heading` has moved already, and left a line that refers to its skill.
    pub fn has_pointer(&self, heading: usize) -> bool {
        let section = self.section(heading);
        let end =
            self.outline.headings.get(heading + 1).map_or(section.end, |next| next.span.start);
        self.file.text[section.start..end].lines().any(|line| {
            let Some((name, _)) = line.split_once("`/").and_then(|(_, rest)| rest.split_once('`'))
            else {
                return false;
            };
            let spellings = ProseLanguage::all().flat_map(|language| {
                [Invoke::Both, Invoke::User, Invoke::Model]
                    .map(|invoke| pointer(language, name, invoke))
            });
            spellings.flatten().any(|pointer| pointer == line.trim())
        })
    }

    /// The whole body, for the skill at the site `skill`.
    pub fn whole(&self, workspace: &Workspace, plan: &Plan, skill: &Site) -> Excerpt {
        let (tree, frontmatter) = (workspace.tree, Frontmatter::parse(&self.file.text));
        let body = &self.file.text[frontmatter.body_start..];
        let body =
            relocate::relinked(tree, body, &self.path, &tree.real(&skill.file), &plan.root.folder)
                .apply(body);
        Excerpt {
            description: frontmatter.description(&self.file.text),
            ..self.excerpt(workspace, plan, &body, skill)
        }
    }

    /// The file's text once the sections have left, and an excerpt for each. `transfers` are in order, and apart.
    pub fn split(
        &self,
        workspace: &Workspace,
        plan: &Plan,
        transfers: &[Transfer],
    ) -> Result<(String, Vec<Excerpt>)> {
        let language = ProseLanguage::of_text(&self.file.text);
        let mut moves = vec![];
        for transfer in transfers {
            let span = self.section(transfer.heading);
            let stays = self.prohibitions(workspace, transfer).into_iter();
            moves.push(SectionMove {
                heading_end: self.outline.headings[transfer.heading].span.end,
                file: workspace.tree.real(&transfer.skill.file),
                pointer: pointer(language, transfer.slash_name, transfer.invoke)?,
                pointer_at: span.start,
                stays: stays.map(|span| Stay { span, in_file: InFile::Repeated }).collect(),
                gap_mark: String::new(),
                span,
            });
        }
        let (remainder, pieces) =
            sections::split(plan, &self.path, &self.file.text, &self.outline, &moves);
        let excerpt = |((transfer, moved), piece): ((&Transfer, &SectionMove), &String)| Excerpt {
            description: Some(self.description(transfer.heading)),
            prohibitions: moved.stays.len(),
            ..self.excerpt(workspace, plan, piece, transfer.skill)
        };
        Ok((remainder, transfers.iter().zip(&moves).zip(&pieces).map(excerpt).collect()))
    }

    /// The lines of a section that the model must see even when it does not load the skill. An import of a file that
    /// forbids something is such a line too.
    fn prohibitions(&self, workspace: &Workspace, transfer: &Transfer) -> Vec<Range<usize>> {
        let (source, scope) = (&self.file.text, &transfer.skill.scope);
        let heading = &self.outline.headings[transfer.heading];
        let body = text::next_line(source, heading.span.end)..self.section(transfer.heading).end;
        let mut passages = directives::prohibitions_alone(source, &self.outline, &body);
        for index in
            transfer.heading..=transfer.heading + self.outline.subheadings(transfer.heading).len()
        {
            if directives::heads_prohibitions(&self.outline.headings[index].title) {
                passages.push(self.section(index).start.max(body.start)..self.section(index).end);
            }
        }
        for (offset, target) in workspace.imports(scope, &self.path, &source[body.clone()]) {
            let forbids = |file: &PathBuf| {
                let read = workspace.tree.text(file, limits::PROMPT_BYTES);
                read.is_ok_and(|read| {
                    read.text.lines().any(|line| Directives::Prohibitions.are_in(line))
                })
            };
            if workspace.with_imports(scope, &[target]).iter().any(forbids) {
                let line = text::line_at(source, body.start + offset);
                passages.push(line.start..text::next_line(source, line.start));
            }
        }
        directives::joined(source, passages)
    }

    /// The heading, and then the section's opening sentence or else its first steps.
    pub fn description(&self, heading: usize) -> String {
        let (source, title) =
            (&self.file.text, content::plain(&self.outline.headings[heading].title));
        let title =
            if title.is_empty() { self.outline.headings[heading].title.clone() } else { title };
        let opening = self.outline.blocks_in(&self.section(heading)).get(1);
        let opening = opening
            .filter(|block| block.kind == BlockKind::Paragraph)
            .map(|block| &source[block.span.clone()]);
        let opening = opening.map(|paragraph| {
            content::plain(&Vec::from_iter(paragraph.split_whitespace()).join(" "))
        });
        let candidates =
            opening.into_iter().chain(content::step_titles(source, &self.outline, heading));

        let is_chinese =
            ProseLanguage::of_text(&source[self.section(heading)]) != ProseLanguage::default();
        let (stop, mut description) =
            (if is_chinese { "。" } else { ". " }, title.trim_end_matches([':', '.']).to_owned());
        let first_sentence = |text: &str| {
            let sentence =
                text.split(". ").next().unwrap_or_default().split('。').next().unwrap_or_default();
            sentence.trim_end_matches(['.', ':', '：', ' ']).to_owned()
        };
        for sentence in candidates.map(|candidate| first_sentence(&candidate)) {
            // The listing is not expanded, and is no place for a secret.
            let is_unfit = sentence.is_empty()
                || sentence.contains(['$', '<'])
                || secrets::masked(&sentence) != sentence;
            if is_unfit || Directives::Prohibitions.are_in(&sentence) {
                continue;
            }
            if description.chars().count() + sentence.chars().count() > SUMMARY_LENGTH {
                break;
            }
            description.extend([stop, &sentence]);
        }
        description + stop.trim_end()
    }

    /// `body` is text of this file, with its links already spelt for the skill.
    fn excerpt(&self, workspace: &Workspace, plan: &Plan, body: &str, skill: &Site) -> Excerpt {
        // In an instruction file an `@` was meant to bring a file in, and it still does.
        let would_attach = |path: &str| {
            let exists = |path: &str| {
                !path.is_empty() && workspace.tree.exists(&plan.root.folder.join(path))
            };
            let without_punctuation = path.trim_end_matches(|c: char| !c.is_alphanumeric());
            self.role != FileRole::Instructions
                && (path.starts_with("~/") || exists(path) || exists(without_punctuation))
        };
        let body = body.trim_start_matches(['\r', '\n']).trim_end();
        // The text of a command or a skill stays live, with its placeholders, injections and hooks.
        let body = if self.role == FileRole::Prompt {
            body.to_owned()
        } else {
            prose::inert(body, would_attach)
        };
        let mut body = body.replace("\r\n", "\n") + "\n";
        if self.role == FileRole::Instructions {
            // There an `@path` starts from the file's own folder, and in a skill from the project's.
            let site =
                Site { file: self.path.clone(), role: self.role, skill: None, ..skill.clone() };
            body = with_needs_kept(workspace, &body, &site, skill, |need| {
                need.place == Place::Include
            });
        }
        let mut settings = settings(&self.file.text);
        settings.retain(|(key, _)| self.role == FileRole::Prompt || !key.starts_with("argument"));
        Excerpt {
            source: self.path.clone(),
            body,
            description: None,
            settings,
            mode: self.file.mode,
            prohibitions: 0,
        }
    }
}

impl Excerpt {
    /// Adds a further section of the same skill.
    pub fn append(&mut self, other: Self) {
        self.body.extend(["\n", &other.body]);
        self.mode &= other.mode;
        self.prohibitions += other.prohibitions;
        if let (Some(description), Some(more)) = (&mut self.description, other.description)
            && description.chars().count() < 3 * SUMMARY_LENGTH
        {
            description.extend([" ", &more]);
        }
    }

    /// The text under the frontmatter of `page`, which also gets the settings that it lacks.
    pub fn under(&self, page: &str) -> String {
        let frontmatter = Frontmatter::parse(page);
        let (keys, fence) = page[..frontmatter.body_start]
            .split_at(frontmatter.block.as_ref().map_or(0, |block| block.end));
        let lacking = self.settings.iter().filter(|(key, _)| frontmatter.get(key).is_none());
        format!(
            "{keys}{}{fence}\n{}",
            String::from_iter(lacking.map(|(_, lines)| &**lines)),
            self.body
        )
    }
}

/// The line that a section leaves behind. The model cannot start a manual-only skill, so it is told to ask.
fn pointer(language: ProseLanguage, slash_name: &str, invoke: Invoke) -> Result<String> {
    builtin::line(language, "pointers/extracted.md", &json!({"name": slash_name, "invoke": invoke}))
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
    SiteMove { tree: workspace.tree, from, to, destination: &|_| None }.rewrite(
        text,
        &needs,
        &mut splices,
    );
    splices.apply(text)
}

/// Without them, a text that was manual-only or restricted would lose that.
fn settings(source: &str) -> Vec<(String, String)> {
    let strict = editor::strict(source).unwrap_or_default();
    let is_taken = |key: &str| {
        (claude::KEYS.contains(&key) || key == "disallowedTools") && !OWN_KEYS.contains(&key)
    };
    let fields =
        Frontmatter::parse(&strict).fields.into_iter().filter(|field| is_taken(&field.key));
    let unindented = |field: Field| {
        let lines = &strict[field.lines(&strict)];
        let indent = &lines[..text::run_end(lines, 0, |c| c == ' ')];
        (
            field.key,
            lines
                .lines()
                .map(|line| format!("{}\n", line.strip_prefix(indent).unwrap_or(line)))
                .collect(),
        )
    };
    fields.map(unindented).collect()
}
