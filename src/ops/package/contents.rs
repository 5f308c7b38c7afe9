//! Decides which of a skill's files go into its zip package.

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
    /// The files to pack, except SKILL.md.
    pub files: Vec<PackedFile>,
    pub left_out: Vec<(PathBuf, &'static str)>,
    /// The most open file mode that the zip may have. Group and others get access only if they can
    /// enter the skill's folder.
    pub folder_mode: u32,
}

pub struct PackedFile {
    /// The file's path relative to the skill's folder.
    pub name: String,
    pub bytes: Vec<u8>,
    pub mode: u32,
}

const IGNORED: &str = "git ignores the file";
const LEADS_OUT: &str = "a symlink that is broken or points outside the skill";
const CONTAINS_A_SECRET: &str = "the file contains a secret";

impl Contents {
    /// Reads the skill's files, and sorts them into packed and left out. `folder` must be a real
    /// path, with symlinks resolved.
    pub fn read(
        workspace: &Workspace,
        folder: &Path,
        output: &Path,
        skill_md: &PromptFile,
    ) -> Result<Self> {
        let (tree, skill_md_path) = (workspace.tree, folder.join("SKILL.md"));
        let mut ignores = Ignores::new(tree, workspace.repository_of(&skill_md_path));
        if ignores.keeping_out(&skill_md_path).is_some() {
            ignores = ignores.as_if_shared(&skill_md_path);
        }

        let enters = if crate::base::platform::HAS_EXECUTABLE_BITS {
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
            .filter(|path| path != output && *path != skill_md_path)
        {
            if contents.left_out.last().is_some_and(|(above, _)| path.starts_with(above)) {
                continue;
            }
            let real = tree.real(&path);
            let by_name =
                [&path, &real].into_iter().find_map(|file| standard::why_left_out(&inside(file)));
            let reason = if !real.starts_with(folder) || !tree.exists(&real) {
                LEADS_OUT
            } else if paths::relative(&path, folder).to_str().is_none() {
                "the file's name is not UTF-8"
            } else if let Some(reason) = by_name {
                reason
            } else if tree.is_folder(&real) {
                if path == real { continue } else { "a symlink to a folder" }
            } else if [&path, &real].into_iter().any(|file| ignores.keeping_out(file).is_some()) {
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
                if skill_md.text().contains(&inside(&path)) {
                    let diagnostic = Diagnostic::error(
                        "cannot package the skill: SKILL.md refers to this file, which contains \
                         a secret",
                    )
                    .file(&path);
                    return Err(Error::refused(diagnostic.help(
                        "revoke the secret, and read the new one from an environment variable",
                    )));
                }
                CONTAINS_A_SECRET
            };
            contents.left_out.push((path, reason));
        }
        Ok(contents)
    }

    /// Refuses files that claude.ai would reject on upload, and a secret in SKILL.md. These checks
    /// apply even if the matching lint rules are turned off.
    pub fn check(&self, path: &Path, skill_md: &PromptFile) -> Result<()> {
        let secret = secrets::find(skill_md.text())
            .first()
            .map(|secret| format!("SKILL.md contains what looks like {}", secret.description));
        let sizes = self.files.iter().map(|file| (file.name.as_str(), file.bytes.len() as u64));
        let problem = secret.or_else(|| standard::upload_files_problem(sizes));
        problem.map_or(Ok(()), |problem| Err(Error::refused(Diagnostic::error(problem).file(path))))
    }

    /// Returns a warning for each file that SKILL.md links to or mentions, but that is not in the
    /// package.
    pub fn links_out(&self, folder: &Path, skill_md: &PromptFile, path: &Path) -> Vec<Diagnostic> {
        let warning = |name: &str, span| {
            let warning =
                Diagnostic::warning(format!("SKILL.md refers to a file that will be missing after upload: `{name}` is not in the package")).code("not-packed");
            warning.at(path, skill_md.text(), span)
        };
        let mut linked = HashSet::default();
        let warn = |link: links::Link| {
            let typed = link
                .path
                .strip_prefix(body::SKILL_DIR)
                .map_or(&*link.path, |rest| rest.trim_start_matches('/'));
            let target = paths::normalize(&folder.join(typed));
            let is_missing = !target.starts_with(folder)
                || self.left_out.iter().any(|(above, _)| target.starts_with(above));
            linked.insert(target);
            is_missing.then(|| {
                warning(&link.path, link.span)
                    .help("copy the file into the skill, if the skill needs it")
            })
        };
        let mut warnings: Vec<_> =
            links::links(skill_md.text()).into_iter().take(2000).filter_map(warn).collect();
        // Next, warn about left-out files that SKILL.md mentions without a link, but only if they
        // are git-ignored or are symlinks to outside the skill. Other files were left out for names
        // such as `.env` or `node_modules`, and a mention of such a name usually means the one in
        // the user's project.
        let own = self
            .left_out
            .iter()
            .filter(|(file, why)| [IGNORED, LEADS_OUT].contains(why) && !linked.contains(file));
        for (file, why) in own.take(2000) {
            let name = paths::slashed(&paths::relative(file, folder));
            let named =
                skill_md.text().find(&name).map(|start| warning(&name, start..start + name.len()));
            warnings.extend(
                named.map(|warning| warning.note(format!("left out of the package: {why}"))),
            );
        }
        warnings
    }
}
