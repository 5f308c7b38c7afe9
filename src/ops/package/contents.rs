//! Which of a skill's files go into its package.

use std::path::{Path, PathBuf};

use foldhash::HashSet;

use crate::agents::standard;
use crate::base::diagnostic::Diagnostic;
use crate::base::error::{Error, Result};
use crate::base::{limits, paths, secrets};
use crate::files::git::Ignores;
use crate::skill::PromptFile;
use crate::syntax::{body, links};
use crate::view::Workspace;

pub struct Contents {
    /// All but the page.
    pub files: Vec<PackedFile>,
    pub left_out: Vec<(PathBuf, &'static str)>,
    /// The read bits of those who may enter the skill's folder.
    pub folder_mode: u32,
}

pub struct PackedFile {
    /// Its path in the skill.
    pub name: String,
    pub bytes: Vec<u8>,
    pub mode: u32,
}

const IGNORED: &str = "git ignores it";
const LEADS_OUT: &str = "a link that leads out of the skill";
const HOLDS_A_SECRET: &str = "it contains a secret";

impl Contents {
    /// `folder` is a real path.
    pub fn read(
        workspace: &Workspace,
        folder: &Path,
        output: &Path,
        page: &PromptFile,
    ) -> Result<Self> {
        let (tree, page_path) = (workspace.tree, folder.join("SKILL.md"));
        let mut ignores = Ignores::new(tree, workspace.repository_of(&page_path));
        if ignores.keeping_out(&page_path).is_some() {
            ignores = ignores.as_if_shared(&page_path);
        }

        let enters = if crate::base::platform::HAS_RUN_BITS {
            tree.mode(folder).unwrap_or(0) & 0o011
        } else {
            0o011
        };
        let mut contents = Self {
            files: vec![],
            left_out: vec![],
            folder_mode: 0o600 | enters << 2 | enters << 1,
        };
        let inside = |path: &Path| paths::slashed(&paths::relative(path, folder));
        for path in tree
            .descendants(folder)?
            .into_iter()
            .filter(|path| path != output && *path != page_path)
        {
            if contents.left_out.last().is_some_and(|(above, _)| path.starts_with(above)) {
                continue;
            }
            let real = tree.real(&path);
            let by_name =
                [&path, &real].into_iter().find_map(|it| standard::why_left_out(&inside(it)));
            let reason = if !real.starts_with(folder) || !tree.exists(&real) {
                LEADS_OUT
            } else if paths::relative(&path, folder).to_str().is_none() {
                "its name is not UTF-8"
            } else if let Some(reason) = by_name {
                reason
            } else if tree.is_folder(&real) {
                if path == real { continue } else { "a link to a folder" }
            } else if [&path, &real].into_iter().any(|it| ignores.keeping_out(it).is_some()) {
                IGNORED
            } else {
                let (bytes, mode) =
                    tree.read(&real, limits::FILE_BYTES).map_err(|cause| cause.refusal(&path))?;
                if [&path, &real]
                    .into_iter()
                    .any(|file| secrets::is_credentials_file(&inside(file), &bytes))
                {
                    contents.left_out.push((path, "credentials"));
                    continue;
                }
                if !secrets::is_in_file(&inside(&path), &bytes) {
                    contents.files.push(PackedFile { name: inside(&path), bytes, mode });
                    continue;
                }
                if page.text().contains(&inside(&path)) {
                    let diagnostic =
                        Diagnostic::error("the skill needs a file that contains a secret")
                            .file(&path);
                    return Err(Error::refused(
                        diagnostic.help("revoke it, and read it from the environment"),
                    ));
                }
                HOLDS_A_SECRET
            };
            contents.left_out.push((path, reason));
        }
        Ok(contents)
    }

    /// Refuses what the upload would, and a secret in the page, whichever rules are silenced.
    pub fn check(&self, path: &Path, page: &PromptFile) -> Result<()> {
        let secret = secrets::find(page.text())
            .first()
            .map(|secret| format!("SKILL.md contains what looks like {}", secret.description));
        let sizes = self.files.iter().map(|file| (file.name.as_str(), file.bytes.len() as u64));
        let problem = secret.or_else(|| standard::upload_files_problem(sizes));
        problem.map_or(Ok(()), |problem| Err(Error::refused(Diagnostic::error(problem).file(path))))
    }

    /// A warning for each file that the page links to or names, and that is not in the package.
    pub fn links_out(&self, folder: &Path, page: &PromptFile, path: &Path) -> Vec<Diagnostic> {
        let warning = |name: &str, span| {
            let warning =
                Diagnostic::warning(format!("`{name}` is not in the package")).code("not-packed");
            warning.at(path, page.text(), span)
        };
        let mut linked = HashSet::default();
        let warn = |link: links::Link| {
            let typed = link
                .path
                .strip_prefix(body::SKILL_DIR)
                .map_or(&*link.path, |it| it.trim_start_matches('/'));
            let target = paths::normalize(&folder.join(typed));
            let is_missing = !target.starts_with(folder)
                || self.left_out.iter().any(|(above, _)| target.starts_with(above));
            linked.insert(target);
            is_missing.then(|| {
                warning(&link.path, link.span).help("copy it into the skill, if the skill needs it")
            })
        };
        let mut warnings: Vec<_> =
            links::links(page.text()).into_iter().take(2000).filter_map(warn).collect();
        // A page names junk and credentials as things of the user's project, not as its own files.
        let own = self
            .left_out
            .iter()
            .filter(|(file, why)| [IGNORED, LEADS_OUT].contains(why) && !linked.contains(file));
        for (file, why) in own.take(2000) {
            let name = paths::slashed(&paths::relative(file, folder));
            let named =
                page.text().find(&name).map(|start| warning(&name, start..start + name.len()));
            warnings.extend(named.map(|it| it.note(format!("it was left out: {why}"))));
        }
        warnings
    }
}
