//! The zip that claude.ai takes. The same files give the same bytes, on any machine and at any time.

use std::io::{Cursor, Write};
use std::path::{Path, PathBuf};

use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, DateTime, System, ZipArchive, ZipWriter};

use crate::agents::standard;
use crate::base::diagnostic::Diagnostic;
use crate::base::error::{Error, IoContext, Result};
use crate::base::{limits, paths};
use crate::files::{Node, Root, Tree};
use crate::plan::Plan;

pub struct Package {
    pub plan: Plan,
    /// The paths in the zip.
    pub files: Vec<String>,
    pub bytes: usize,
    /// What is not in it, and why.
    pub left_out: Vec<(PathBuf, &'static str)>,
}

/// Plans the zip of the skill in `folder`, at `output`. Only an earlier package of the same skill is replaced.
pub fn plan(root: Root, folder: &Path, output: &Path) -> Result<Package> {
    let (name, folder) = (paths::file_name(folder), Tree::DISK.real(folder));
    let (mut zip, mut files, mut left_out) =
        (ZipWriter::new(Cursor::new(vec![])), vec![], Vec::<(PathBuf, &str)>::new());
    let inside = |path: &Path| paths::slashed(&paths::relative(path, &folder));
    for path in Tree::DISK.descendants(&folder)? {
        let real = Tree::DISK.real(&path);
        let reason = match () {
            _ if path == output || left_out.last().is_some_and(|(above, _)| path.starts_with(above)) => continue,
            _ if !real.starts_with(&folder) || !Tree::DISK.exists(&real) => "a link that leads out of the skill",
            _ if [&path, &real].iter().any(|it| standard::is_left_out_of_package(&inside(it))) => "junk, or secret",
            _ if Tree::DISK.is_link(&path) && Tree::DISK.is_folder(&real) => "a link to a folder",
            _ if Tree::DISK.is_folder(&real) => continue,
            _ => {
                let (bytes, mode) = Tree::DISK.read(&real, limits::FILE_BYTES).map_err(|cause| cause.refusal(&path))?;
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
    if plan.root.forbids(&Tree::DISK.real(output)) {
        let diagnostic = Diagnostic::error("this is outside the project, and nothing is written there").file(output);
        return Err(Error::refused(diagnostic.help("give `--output` a path inside it")));
    }
    match Tree::DISK.node(output) {
        Ok(Node::File { bytes: earlier, mode }) if is_package_of(name, &earlier) => {
            plan.replace(output, Node::File { bytes: earlier, mode }, Node::File { bytes, mode })?;
        }
        _ => plan.create(output, Node::File { bytes, mode: crate::base::platform::default_mode(false) })?,
    }
    Ok(Package { plan, files, bytes: size, left_out })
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
