//! Lists the sections of the instruction files, with each section's size and kind of content.

use std::path::Path;

use crate::agents::claude;
use crate::base::diagnostic::Diagnostic;
use crate::base::error::{Error, Result};
use crate::base::{parallel, paths, program};
use crate::ops::new::from::SectionId;
use crate::ops::new::source::SourceFile;
use crate::skill::content::ContentKind;
use crate::view::needs::{FileRole, Sites};
use crate::view::{Scope, Workspace};

pub struct Survey {
    pub files: Vec<SourceFile>,
    /// Warnings about instruction files that could not be read.
    pub warnings: Vec<Diagnostic>,
}

pub struct SurveyedSection<'a> {
    pub id: SectionId,
    pub heading: &'a str,
    /// The number of listed sections that contain this section, which is 0 at the top level.
    pub nesting: usize,
    pub kind: ContentKind,
    /// The estimated tokens in the section, including its subsections.
    pub tokens: usize,
}

impl Survey {
    /// Reads `file` and the files that `file` imports. With no `file`, reads every instruction file
    /// that `scope` loads in each conversation.
    pub fn read(workspace: &Workspace, scope: &Scope, file: Option<&Path>) -> Result<Self> {
        let read = |path: &Path| SourceFile::read(workspace, path, FileRole::Instructions);
        if let Some(file) = file {
            let real = read(file)?.path;
            if Sites::new(workspace, []).of(&real).is_some_and(|site| site.role == FileRole::Prompt)
            {
                let diagnostic = Diagnostic::error(
                    "there is nothing to extract: the file is a skill or command, which Claude Code already loads only when it is used",
                )
                .file(real);
                return Err(Error::refused(
                    diagnostic.help(program::hint("to shorten a skill, run `skill upgrade`")),
                ));
            }
        }
        let paths = file.map_or_else(
            || workspace.always_loaded(scope),
            |file| workspace.with_imports(scope, &[file.into()]),
        );
        let mut survey = Self { files: vec![], warnings: vec![] };
        for path in paths {
            match read(&path) {
                Ok(file) => survey.files.push(file),
                Err(Error::Refused(cause) | Error::Failed(cause)) => {
                    survey.warnings.push(
                        Diagnostic::warning(format!("skipped the file: {}", cause.message))
                            .file(path),
                    );
                }
                Err(other) => return Err(other),
            }
        }
        Ok(survey)
    }

    pub fn tokens(&self) -> usize {
        self.files.iter().map(|source| claude::estimated_tokens(&source.file.text)).sum()
    }

    /// Lists the sections in file order. Two kinds of heading are left out: the steps inside a
    /// how-to section, and a title that covers the whole file.
    pub fn sections(&self) -> Vec<SurveyedSection<'_>> {
        parallel::map(0..self.files.len(), |file| self.sections_of(file))
            .into_iter()
            .flatten()
            .collect()
    }

    fn sections_of(&self, file: usize) -> Vec<SurveyedSection<'_>> {
        let source = &self.files[file];
        let (text, outline) = (&source.file.text, &source.outline);
        // Look for sections only in prose files. CLAUDE.md can also import source code, where a
        // `# comment` would be mistaken for a heading.
        let is_prose = source.path.extension().is_none() || paths::is_prose(&source.path);
        let kinds = if is_prose { ContentKind::of_sections(text, outline) } else { vec![] };
        let (mut sections, mut open_depths, mut heading) = (vec![], vec![], 0);
        while let Some(&kind) = kinds.get(heading) {
            let kind = if source.has_pointer(heading) && kind == ContentKind::Procedure {
                ContentKind::Rules
            } else {
                kind
            };
            let (depth, below) =
                (outline.headings[heading].depth, outline.subheadings(heading).len());
            let is_title = heading == 0 && depth == 1 && below > 0 && below + 1 == kinds.len();
            if kind == ContentKind::Procedure || !is_title {
                open_depths.retain(|open| *open < depth);
                sections.push(SurveyedSection {
                    id: SectionId { file, heading },
                    heading: &outline.headings[heading].title,
                    nesting: open_depths.len(),
                    kind,
                    tokens: claude::estimated_tokens(&text[source.section(heading)]),
                });
                open_depths.push(depth);
            }
            heading += 1 + if kind == ContentKind::Procedure { below } else { 0 };
        }
        sections
    }
}
