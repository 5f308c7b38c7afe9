//! The zip that claude.ai takes. The same files give the same bytes, on any machine and at any time.

use std::io::{Cursor, Write};
use std::path::{Path, PathBuf};

use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, DateTime, System, ZipArchive, ZipWriter};

use crate::agents::standard;
use crate::base::diagnostic::{Diagnostic, Severity};
use crate::base::error::{Error, IoContext, Result};
use crate::base::{limits, paths};
use crate::check;
use crate::check::{Profile, Rule};
use crate::files::Node;
use crate::plan::{Plan, Proved};
use crate::view::{Scope, Workspace};

pub struct Package {
    pub plan: Proved,
    pub output: PathBuf,
    /// The paths in the zip.
    pub files: Vec<String>,
    pub bytes: usize,
    /// What is not in it, and why.
    pub left_out: Vec<(PathBuf, &'static str)>,
}

/// What the rules for an upload say of the files that would be packed, and whether that forbids the upload.
pub fn findings(workspace: &Workspace, scope: &Scope, folder: &Path) -> Result<(check::CheckReport, bool)> {
    let options =
        check::CheckOptions { paths: vec![folder.to_owned()], profile: Profile::Upload, ..Default::default() };
    let mut report = check::run(workspace, scope, &options)?;
    let is_packed = |path: &PathBuf| !standard::is_left_out_of_package(&paths::slashed(&paths::relative(path, folder)));
    report.findings.retain(|finding| finding.diagnostic.path.as_ref().is_none_or(is_packed));
    // A secret is only ever probable, but an upload cannot be taken back.
    let is_forbidden = report.count(Severity::Error) > 0 || report.findings.iter().any(|it| it.rule == Rule::Secret);
    Ok((report, is_forbidden))
}

/// Plans the zip of the skill in `folder`, at `output`. Only an earlier package of the same skill is replaced.
pub fn plan(workspace: &Workspace, scope: &Scope, folder: &Path, output: Option<PathBuf>) -> Result<Package> {
    let (tree, root) = (workspace.tree, workspace.root(scope));
    let output = output.unwrap_or_else(|| format!("{}.zip", paths::file_name(folder)).into());
    let output = &*paths::normalize(&workspace.start.join(output));
    let (name, folder) = (paths::file_name(folder), tree.real(folder));
    let (mut zip, mut files, mut left_out) =
        (ZipWriter::new(Cursor::new(vec![])), vec![], Vec::<(PathBuf, &str)>::new());
    let inside = |path: &Path| paths::slashed(&paths::relative(path, &folder));
    for path in tree.descendants(&folder)? {
        let real = tree.real(&path);
        let reason = match () {
            _ if path == output || left_out.last().is_some_and(|(above, _)| path.starts_with(above)) => continue,
            _ if !real.starts_with(&folder) || !tree.exists(&real) => "a link that leads out of the skill",
            _ if [&path, &real].iter().any(|it| standard::is_left_out_of_package(&inside(it))) => "junk, or secret",
            _ if tree.is_link(&path) && tree.is_folder(&real) => "a link to a folder",
            _ if tree.is_folder(&real) => continue,
            _ => {
                let (bytes, mode) = tree.read(&real, limits::FILE_BYTES).map_err(|cause| cause.refusal(&path))?;
                let entry = format!("{name}/{}", inside(&path));
                add(&mut zip, &entry, &bytes, mode).could_not("pack", &path)?;
                files.push(entry);
                continue;
            }
        };
        left_out.push((path, reason));
    }
    if !files.contains(&format!("{name}/SKILL.md")) {
        return Err(Error::refused(
            Diagnostic::error("SKILL.md is a link that leads out of the skill").file(folder.join("SKILL.md")),
        ));
    }
    let bytes = zip.finish().map_err(std::io::Error::from).could_not("pack", &folder)?.into_inner();
    let (mut plan, size) = (Plan::new(root, format!("package {name}")), bytes.len());
    if plan.root.forbids(&tree.real(output)) {
        let diagnostic = Diagnostic::error("this is outside the project, and nothing is written there").file(output);
        return Err(Error::refused(diagnostic.help("give `--output` a path inside it")));
    }
    match tree.node(output) {
        Ok(Node::File { bytes: earlier, mode }) if is_package_of(name, &earlier) => {
            plan.replace(output, Node::File { bytes: earlier, mode }, Node::File { bytes, mode })?;
        }
        _ => plan.create(output, Node::File { bytes, mode: crate::base::platform::default_mode(false) })?,
    }
    Ok(Package {
        plan: plan.prove_whole(workspace, "pack it", None)?,
        output: output.into(),
        files,
        bytes: size,
        left_out,
    })
}

fn add(zip: &mut ZipWriter<Cursor<Vec<u8>>>, entry: &str, bytes: &[u8], mode: u32) -> std::io::Result<()> {
    let options = SimpleFileOptions::default().compression_method(CompressionMethod::Deflated).system(System::Unix);
    let options =
        options.last_modified_time(DateTime::default()).unix_permissions(if mode & 0o100 == 0 { 0o644 } else { 0o755 });
    zip.start_file(entry, options)?;
    zip.write_all(bytes)
}

fn is_package_of(name: &str, bytes: &[u8]) -> bool {
    ZipArchive::new(Cursor::new(bytes)).is_ok_and(|zip| zip.index_for_name(&format!("{name}/SKILL.md")).is_some())
}
