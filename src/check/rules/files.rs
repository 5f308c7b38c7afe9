//! The files beside a page, and the links to them.

use std::path::{Path, PathBuf};

use super::safety;
use crate::base::{limits, paths, text};
use crate::check::page::{Inspection, MOST};
use crate::check::{Finding, Rule};
use crate::files::{TextFile, Tree};
use crate::syntax::body::SKILL_DIR;
use crate::syntax::code::Code;
use crate::syntax::links;

/// Folders whose files can only be meant as the skill's own.
const OWN_FOLDERS: [&str; 6] = ["references", "reference", "scripts", "assets", "examples", "templates"];

/// A skill's files other than its page, less dependencies and version control.
#[derive(Default)]
pub struct Files(pub Vec<SkillFile>);

pub struct SkillFile {
    pub path: PathBuf,
    /// From the skill's folder, with `/`.
    pub name: String,
    /// `None` unless it is text of a page's size.
    pub content: Option<TextFile>,
}

impl Files {
    pub fn read(folder: &Path) -> Self {
        let (mut files, mut folders) = (vec![], vec![(folder.to_owned(), 0)]);
        while let Some((next, depth)) = folders.pop().filter(|_| files.len() < limits::TREE_ENTRIES) {
            for child in next.read_dir().into_iter().flatten().flatten() {
                let name = child.file_name();
                if depth == 0 && name.eq_ignore_ascii_case("skill.md")
                    || [".git", "node_modules", ".venv", "venv", "__pycache__"].iter().any(|it| name == *it)
                {
                    continue;
                }
                let path = child.path();
                if child.file_type().is_ok_and(|kind| kind.is_dir()) {
                    folders.extend((depth < limits::FOLDER_DEPTH).then_some((path, depth + 1)));
                } else {
                    let (name, content) = (
                        paths::slashed(&paths::relative(&path, folder)),
                        Tree::DISK.text(&path, limits::PAGE_BYTES).ok(),
                    );
                    files.push(SkillFile { path, name, content });
                }
            }
        }
        files.sort_by(|a, b| a.name.cmp(&b.name));
        Self(files)
    }

    pub fn named(&self, name: &str) -> Option<&SkillFile> {
        self.0.binary_search_by(|file| file.name.as_str().cmp(name)).ok().map(|index| &self.0[index])
    }

    fn texts(&self) -> impl Iterator<Item = (&SkillFile, &str)> {
        self.0.iter().filter_map(|file| Some((file, file.content.as_ref()?.text.as_str())))
    }
}

pub fn check(page: &Inspection, files: &Files, findings: &mut Vec<Finding>) {
    let Some(folder) = page.folder() else { return };
    findings.extend(dead_links(page, page.subject.path, page.text, &page.code).take(MOST));
    for file in files.0.iter().filter(|file| file.content.is_none()) {
        let bytes = Tree::DISK.read(&file.path, limits::FILE_BYTES).unwrap_or_default().0;
        if !bytes.iter().take(4096).any(|byte| *byte == 0) {
            safety::check_text(&file.path, &String::from_utf8_lossy(&bytes), findings);
        }
    }
    for (file, source) in files.texts() {
        safety::check_text(&file.path, source, findings);
        if !file.name.starts_with("reference") || !file.name.ends_with(".md") {
            continue;
        }
        // A reference often shows what to write elsewhere, links and all.
        let code = Code::find(source, 0);
        findings.extend(dead_links(page, &file.path, source, &code).map(|it| it.certain_if(false)).take(MOST));
        let leads_somewhere = |at: &usize| {
            let start = at + SKILL_DIR.len();
            let path = &source[start..text::run_end(source, start, |c| c.is_alphanumeric() || "/._-".contains(c))];
            path.len() > 1 && Tree::DISK.exists(&folder.join(path.trim_matches(['/', '.'])))
        };
        if let Some(at) = source.match_indices(SKILL_DIR).map(|(at, _)| at).find(leads_somewhere) {
            let mut finding =
                Finding::new(Rule::InertVariable, format!("`{SKILL_DIR}` expands only in SKILL.md")).certain_if(false);
            finding.diagnostic = finding.diagnostic.at(&file.path, source, at..at + SKILL_DIR.len());
            findings.push(finding.note("other files are read as they are").help("give the command in SKILL.md"));
        }
    }
    for file in
        files.0.iter().filter(|file| Tree::DISK.is_link(&file.path) && !Tree::DISK.exists(&file.path)).take(MOST)
    {
        findings.push(Finding::new(Rule::DanglingLink, "this link leads nowhere").file(&file.path).certain_if(false));
    }
    findings.extend(files.0.iter().take(1000).filter(|file| is_unused(page, files, file)).take(MOST).map(|file| {
        let finding = Finding::new(Rule::UnusedReference, "nothing in the skill points to this file").file(&file.path);
        finding
            .note("the model opens a file only when it is sent there")
            .help("link it from SKILL.md, and say when to read it")
    }));
}

fn dead_links<'a>(
    page: &'a Inspection,
    path: &'a Path,
    source: &'a str,
    code: &'a Code,
) -> impl Iterator<Item = Finding> + 'a {
    links::links(source).into_iter().take(2000).filter_map(move |link| {
        let target = link.path.strip_prefix(SKILL_DIR).map_or(link.path.as_str(), |it| it.trim_start_matches('/'));
        let first = target.trim_start_matches("./").split('/').next().unwrap_or_default();
        let is_own = OWN_FOLDERS.contains(&first);
        let is_placeholder = target.contains(|c| "${}<>*[]".contains(c))
            || target.contains("...")
            || target.starts_with(['/', '~'])
            || target.starts_with("path/");
        if is_placeholder || !is_own && !target.ends_with(".md") || code.around(source, link.span.start).is_some() {
            return None;
        }
        // The model also finds what is given from the skill's folder, or from the project's.
        let bases = [paths::parent(path), paths::parent(page.subject.path), &page.subject.scope.base];
        if bases.iter().any(|base| Tree::DISK.exists(&base.join(target))) {
            return None;
        }
        let mut finding = Finding::new(Rule::DeadLink, format!("`{target}` does not exist"));
        finding.diagnostic = finding.diagnostic.at(path, source, link.span.clone());
        let is_certain = is_own
            && path == page.subject.path
            && !page.is_example(link.span.start)
            && !page.line(link.span.start).contains("![");
        Some(finding.note("the model is sent to read it, and goes on without it").certain_if(is_certain))
    })
}

fn is_unused(page: &Inspection, files: &Files, file: &SkillFile) -> bool {
    let name = paths::file_name(&file.path);
    let Some((folder, _)) =
        file.name.rsplit_once('/').filter(|_| file.name.starts_with("reference") && !name.starts_with(['.', '_']))
    else {
        return false;
    };
    let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
    let is_folder_named = |source: &str, folder: &str| {
        let ends_there =
            |(at, _): (usize, &str)| !source[at + folder.len() + 1..].starts_with(|c: char| c.is_alphanumeric());
        source.match_indices(&format!("{folder}/")).any(ends_there)
    };
    let points = |source: &str| {
        source.contains(name)
            || source.contains(&links::encode(name))
            || source.contains(&format!("`{stem}`"))
            || source.contains(&format!("{folder}/{stem}"))
            || Path::new(folder)
                .ancestors()
                .any(|it| !it.as_os_str().is_empty() && is_folder_named(source, &paths::slashed(it)))
    };
    !points(page.text) && !files.texts().any(|(other, source)| other.name != file.name && points(source))
}
