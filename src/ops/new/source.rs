//! Makes a skill's body from existing text: a whole file, or sections of a file. Used by both
//! `skill extract` and `skill new --from`.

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

/// Frontmatter keys that are not copied from the source file, because the new skill has its own
/// values.
const OWN_KEYS: [&str; 2] = ["name", "description"];
/// The longest description to generate from a section, in characters.
const SUMMARY_LENGTH: usize = 220;

/// A file whose text is copied or moved into a skill.
pub struct SourceFile {
    /// The file's real path, with symlinks resolved.
    pub path: PathBuf,
    pub file: TextFile,
    pub outline: Outline,
    /// [`FileRole::Instructions`] for a file such as `CLAUDE.md`, [`FileRole::Prompt`] for a skill
    /// or command, and [`FileRole::Reference`] for any other file.
    pub role: FileRole,
}

/// A section to move, and the skill that the section moves into.
pub struct Transfer<'a> {
    /// The index of the section's heading in the file's outline.
    pub heading: usize,
    pub skill: &'a Site,
    pub slash_name: &'a str,
    pub invoke: Invoke,
}

/// Text taken from a source file, ready to be a skill's body.
pub struct Excerpt {
    pub source: PathBuf,
    pub body: String,
    /// A generated description, used if the author gives none.
    pub description: Option<String>,
    /// The frontmatter keys to copy from the source file, each with its original lines of text.
    settings: Vec<(String, String)>,
    pub mode: u32,
    /// The number of prohibitions, such as "Never push to main", that also stay in the source file.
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

    /// Rewrites the paths in a command's or skill's shell injections (!`command`) and hooks, so
    /// that they still work when the text moves from the location `from` to the location `to`.
    pub fn respelt(self, workspace: &Workspace, from: &Site, to: &Site) -> Self {
        let text =
            with_needs_kept(workspace, &self.file.text, from, to, |need| need.place != Place::Link);
        Self::new(self.path, TextFile { text, ..self.file }, FileRole::Prompt)
    }

    pub fn section(&self, heading: usize) -> Range<usize> {
        self.outline.section(&self.file.text, heading)
    }

    /// Whether the section at `heading` was already moved to a skill. Such a section contains the
    /// generated line that tells the model to use that skill.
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

    /// Takes the file's whole body as an excerpt for the skill at the location `skill`.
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

    /// Cuts the sections out of the file. Returns the remaining text, and one excerpt for each
    /// section. `transfers` must be in file order and must not overlap.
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
            let mut stays = vec![];
            let prohibitions = self.prohibitions(workspace, transfer);
            for (spans, in_file) in
                [(self.markers(&span), InFile::Omitted), (prohibitions, InFile::Repeated)]
            {
                sections::add_stays(
                    &mut stays,
                    spans.into_iter().map(|span| Stay { span, in_file }),
                );
            }
            moves.push(SectionMove {
                heading_end: self.outline.headings[transfer.heading].span.end,
                file: workspace.tree.real(&transfer.skill.file),
                title: None,
                pointer: pointer(language, transfer.slash_name, transfer.invoke)?,
                pointer_at: span.start,
                stays,
                gap_mark: String::new(),
                span,
            });
        }
        let (remainder, pieces) =
            sections::split(plan, &self.path, &self.file.text, &self.outline, &moves);
        let excerpt = |((transfer, moved), piece): ((&Transfer, &SectionMove), &String)| Excerpt {
            description: Some(self.description(transfer.heading)),
            prohibitions: moved
                .stays
                .iter()
                .filter(|stay| stay.in_file == InFile::Repeated)
                .count(),
            ..self.excerpt(workspace, plan, piece, transfer.skill)
        };
        Ok((remainder, transfers.iter().zip(&moves).zip(&pieces).map(excerpt).collect()))
    }

    /// Finds the lines of `section` that belong to the instruction file and not to the skill:
    ///
    /// - HTML comments. Claude Code removes them from `CLAUDE.md`, but sends them with a skill.
    /// - A tag such as `</important>`, if the other half of its pair is outside the section.
    fn markers(&self, section: &Range<usize>) -> Vec<Range<usize>> {
        let (source, mut markers) = (&self.file.text, vec![]);
        let section_text = &source[section.clone()];
        let mut start = section.start;
        while start < section.end && self.role == FileRole::Instructions {
            let mut end = text::next_line(source, start);
            let line = source[start..end].trim();
            let is_prose = !self.outline.is_code(start + source[start..end].find('<').unwrap_or(0));
            let tag = line
                .strip_prefix('<')
                .and_then(|rest| rest.strip_suffix('>'))
                .filter(|tag| !tag.contains('<'));
            let name = tag.and_then(|tag| tag.trim_start_matches('/').split(' ').next());
            let is_half = name.is_some_and(|name| {
                let (opening, closing) = (format!("<{name}"), format!("</{name}>"));
                source.contains(&closing)
                    && section_text.contains(&opening) != section_text.contains(&closing)
            });
            let comment_end =
                line.starts_with("<!--").then(|| source[start..section.end].find("-->")).flatten();
            if let Some(length) = comment_end.filter(|_| is_prose) {
                end = text::next_line(source, start + length);
                markers.push(start..end);
            } else if is_half && is_prose {
                markers.push(start..end);
            }
            start = end;
        }
        markers
    }

    /// Finds the prohibitions in a section, such as "Never push to main". These lines stay in the
    /// instruction file, because the model must see them even when the skill is not loaded. A line
    /// that imports a file with prohibitions counts too.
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

    /// Generates a skill description from a section: its heading, then its opening sentence and
    /// first step titles, up to the length limit.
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

        let is_chinese_or_japanese =
            ProseLanguage::of_text(&source[self.section(heading)]) != ProseLanguage::default();
        let stop = if is_chinese_or_japanese { "。" } else { ". " };
        let mut description = title.trim_end_matches([':', '.']).to_owned();
        let first_sentence = |text: &str| {
            let sentence =
                text.split(". ").next().unwrap_or_default().split('。').next().unwrap_or_default();
            sentence.trim_end_matches(['.', ':', '：', ' ']).to_owned()
        };
        for sentence in candidates.map(|candidate| first_sentence(&candidate)) {
            // Skip a sentence with a placeholder or a secret, because a description is sent to the
            // model in every conversation, exactly as written.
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

    /// Builds an excerpt from `body`, a part of this file whose Markdown links are already
    /// rewritten for the skill's location.
    fn excerpt(&self, workspace: &Workspace, plan: &Plan, body: &str, skill: &Site) -> Excerpt {
        // In a skill, `@path` attaches a file. If the text comes from an ordinary document, where
        // `@path` did nothing, escape it. If it comes from a file such as CLAUDE.md, `@path`
        // already imported the file, so leave it.
        let would_attach = |path: &str| {
            let exists = |path: &str| {
                !path.is_empty() && workspace.tree.exists(&plan.root.folder.join(path))
            };
            let without_punctuation = path.trim_end_matches(|c: char| !c.is_alphanumeric());
            self.role != FileRole::Instructions
                && (path.starts_with("~/") || exists(path) || exists(without_punctuation))
        };
        let body = body.trim_start_matches(['\r', '\n']).trim_end();
        // Text from a command or skill keeps its working placeholders and shell injections
        // (!`command`). Other text is escaped, so that nothing in it starts to run or expand.
        let body = if self.role == FileRole::Prompt {
            body.to_owned()
        } else {
            prose::inert(body, would_attach)
        };
        let mut body = body.replace("\r\n", "\n") + "\n";
        if self.role == FileRole::Instructions {
            // Rewrite each `@path`. In an instruction file the path is relative to that file's
            // folder, but in a skill it is relative to the project.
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
    /// Appends another section that goes into the same skill.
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

    /// Builds a SKILL.md from the frontmatter of `skill_md` and this excerpt's body. The source
    /// file's frontmatter keys are added unless `skill_md` already sets them.
    pub fn under(&self, skill_md: &str) -> String {
        let frontmatter = Frontmatter::parse(skill_md);
        let (keys, fence) = skill_md[..frontmatter.body_start]
            .split_at(frontmatter.block.as_ref().map_or(0, |block| block.end));
        let lacking = self.settings.iter().filter(|(key, _)| frontmatter.get(key).is_none());
        format!(
            "{keys}{}{fence}\n{}",
            String::from_iter(lacking.map(|(_, lines)| &**lines)),
            self.body
        )
    }
}

/// The line that replaces a moved section and points to the new skill. For a manual-only skill, the
/// line tells the model to ask the user to run the skill.
fn pointer(language: ProseLanguage, slash_name: &str, invoke: Invoke) -> Result<String> {
    builtin::line(language, "pointers/extracted.md", &json!({"name": slash_name, "invoke": invoke}))
}

/// Rewrites the paths in `text` that pass `is_wanted`, so that they lead to the same files when the
/// text moves from the location `from` to the location `to`.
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

/// The frontmatter keys of `source` to copy into the new skill, each with its lines. Without these
/// keys, a manual-only or restricted command would lose its restriction.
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
