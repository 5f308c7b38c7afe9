//! The zip that claude.ai takes. The same files give the same bytes, on any machine and at any time.

mod contents;
mod page;

use std::io::{Cursor, Write};
use std::path::{Path, PathBuf};

use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, DateTime, System, ZipArchive, ZipWriter};

use self::contents::Contents;
use crate::base::diagnostic::{Diagnostic, Severity};
use crate::base::error::{Error, IoContext, Result};
use crate::base::{paths, platform};
use crate::check::{self, CheckOptions, Finding, Group, Profile, Rule};
use crate::files::Node;
use crate::files::git::{Filters, LFS};
use crate::plan::{Plan, Proved};
use crate::view::{Entry, GitIgnored, Scope, Workspace};

pub struct Package {
    pub plan: Proved,
    pub output: PathBuf,
    /// The paths in the zip.
    pub files: Vec<String>,
    pub bytes: usize,
    /// What is not in it, and why.
    pub left_out: Vec<(PathBuf, &'static str)>,
    /// How the packed page differs from the author's.
    pub adaptations: Vec<String>,
    pub warnings: Vec<Diagnostic>,
}

/// What `skill check` says of the files that are packed, and the package unless that forbids the upload.
pub fn plan(
    workspace: &Workspace,
    scope: &Scope,
    skill: &Entry,
    output: Option<PathBuf>,
) -> Result<(Vec<Finding>, Option<Package>)> {
    let (tree, root) = (workspace.tree, workspace.root(scope));
    let output = output.unwrap_or_else(|| format!("{}.zip", skill.name).into());
    let output = paths::normalize(&workspace.start.join(output));
    let (folder, path) = (tree.real(skill.folder()), skill.real_path());
    if !path.starts_with(&folder) {
        return Err(Error::refused(
            Diagnostic::error("SKILL.md is a link that leads out of the skill").file(&skill.path),
        ));
    }
    let source = skill.page.as_ref().map_err(|cause| cause.refusal(&skill.path))?;
    let contents = Contents::read(workspace, &folder, &output, source)?;

    // The standard's own rules are met by adapting the page.
    let options = CheckOptions {
        paths: vec![skill.folder().to_owned()],
        profile: Profile::Upload,
        ..Default::default()
    };
    let mut findings = check::run(workspace, scope, &options)?.findings;
    let is_left_out = |path: &PathBuf| {
        contents.left_out.iter().any(|(above, _)| tree.real_place(path).starts_with(above))
    };
    findings.retain(|it| {
        it.rule.group() != Group::Standard && !it.diagnostic.path.as_ref().is_some_and(is_left_out)
    });
    if findings
        .iter()
        .any(|it| it.diagnostic.severity == Severity::Error || it.rule == Rule::Secret)
    {
        return Ok((findings, None));
    }
    let page =
        page::adapt(source, &skill.name).map_err(|it| Error::refused(it.file(&skill.path)))?;
    contents.check(&skill.path, source)?;

    let (mut zip, mut files) = (ZipWriter::new(Cursor::new(vec![])), vec![]);
    let others =
        contents.files.iter().map(|file| (file.name.as_str(), file.bytes.as_slice(), file.mode));
    let mut mode = platform::default_mode(false) & contents.folder_mode;
    for (name, bytes, own_mode) in
        [("SKILL.md", page.text.as_bytes(), source.file.mode)].into_iter().chain(others)
    {
        let entry = format!("{}/{name}", page.name);
        add(&mut zip, &entry, bytes, own_mode).could_not("pack", &folder.join(name))?;
        files.push(entry);
        // Whoever may not read one of its files may not read the zip.
        mode &= own_mode | 0o600;
    }
    let bytes = zip.finish().map_err(std::io::Error::from).could_not("pack", &folder)?.into_inner();
    let (mut plan, size) = (Plan::new(root, format!("package {}", skill.name)), bytes.len());
    if plan.root.forbids(&tree.real(&output)) {
        let diagnostic =
            Diagnostic::error("this is outside the project, and nothing is written there")
                .file(output);
        return Err(Error::refused(diagnostic.help("give `--output` a path inside it")));
    }
    if let Ok(earlier @ Node::File { .. }) = tree.node(&output)
        && matches!(&earlier, Node::File { bytes, .. } if is_package_of(&page.name, bytes))
    {
        plan.remove(&output, earlier)?;
    }
    plan.create_mirror(
        &most_protected(workspace, path, &contents),
        &output,
        Node::File { bytes: bytes.into(), mode },
    )?;
    let (plan, warnings) = (
        plan.prove_whole(workspace, "pack it", None)?,
        contents.links_out(&folder, source, &skill.path),
    );
    Ok((
        findings,
        Some(Package {
            plan,
            output,
            files,
            bytes: size,
            left_out: contents.left_out,
            adaptations: page.changes,
            warnings,
        }),
    ))
}

/// The packed file whose protection from git the zip gets: one that git encrypts, or else SKILL.md, which is at `path`.
fn most_protected(workspace: &Workspace, path: &Path, contents: &Contents) -> PathBuf {
    let mut filters = Filters::new(workspace.tree, workspace.repository_of(path));
    let is_filtered = |file: &PathBuf| {
        filters.of(file).and_then(|filter| filter.name).is_some_and(|name| name != LFS)
    };
    let mut files = contents.files.iter().map(|file| paths::join(paths::parent(path), &file.name));
    files
        .find(is_filtered)
        .filter(|_| !GitIgnored::new(workspace).contains(path))
        .unwrap_or_else(|| path.to_owned())
}

fn add(
    zip: &mut ZipWriter<Cursor<Vec<u8>>>,
    entry: &str,
    bytes: &[u8],
    mode: u32,
) -> std::io::Result<()> {
    let options = SimpleFileOptions::default()
        .compression_method(CompressionMethod::Deflated)
        .system(System::Unix);
    // Where files have no run bit, a script still needs one on the machine that unpacks it.
    let runs = if platform::HAS_RUN_BITS { mode & 0o100 != 0 } else { bytes.starts_with(b"#!") };
    let options = options.last_modified_time(DateTime::default()).unix_permissions(if runs {
        0o755
    } else {
        0o644
    });
    zip.start_file(entry, options)?;
    zip.write_all(bytes)
}

fn is_package_of(name: &str, bytes: &[u8]) -> bool {
    ZipArchive::new(Cursor::new(bytes))
        .is_ok_and(|zip| zip.index_for_name(&format!("{name}/SKILL.md")).is_some())
}
