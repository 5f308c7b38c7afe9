//! Plans `skill package`, which builds the zip that claude.ai accepts for upload. The same files
//! always give the same zip bytes, on any machine.

mod contents;
mod skill_md;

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
    /// The files that are left out of the zip, each with the reason.
    pub left_out: Vec<(PathBuf, &'static str)>,
    /// The ways in which the packed SKILL.md differs from the author's.
    pub adaptations: Vec<String>,
    pub warnings: Vec<Diagnostic>,
}

/// Checks the skill's files and builds the package. Returns the findings of `skill check`, and the
/// package unless a finding is an error or a secret.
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
            Diagnostic::error("SKILL.md is a symlink that points outside the skill")
                .file(&skill.path),
        ));
    }
    let source = skill.prompt_file.as_ref().map_err(|cause| cause.refusal(&skill.path))?;
    let contents = Contents::read(workspace, &folder, &output, source)?;

    let findings = check_packed_files(workspace, scope, skill, &contents)?;
    if findings.iter().any(|finding| {
        finding.diagnostic.severity == Severity::Error || finding.rule == Rule::Secret
    }) {
        return Ok((findings, None));
    }
    let skill_md = skill_md::adapt(source, &skill.name)
        .map_err(|refusal| Error::refused(refusal.file(&skill.path)))?;
    contents.check(&skill.path, source)?;

    let (mut zip, mut files) = (ZipWriter::new(Cursor::new(vec![])), vec![]);
    let others =
        contents.files.iter().map(|file| (file.name.as_str(), file.bytes.as_slice(), file.mode));
    let mut mode = platform::default_mode(false) & contents.folder_mode;
    for (name, bytes, own_mode) in
        [("SKILL.md", skill_md.text.as_bytes(), source.file.mode)].into_iter().chain(others)
    {
        let entry = format!("{}/{name}", skill_md.name);
        add(&mut zip, &entry, bytes, own_mode).could_not("pack", &folder.join(name))?;
        files.push(entry);
        // The zip's permissions are as strict as those of the strictest file inside.
        mode &= own_mode | 0o600;
    }
    let bytes = zip.finish().map_err(std::io::Error::from).could_not("pack", &folder)?.into_inner();
    let (mut plan, size) = (Plan::new(root, format!("package {}", skill.name)), bytes.len());
    if plan.root.forbids(&tree.real(&output)) {
        let diagnostic = Diagnostic::error(
            "the output path is outside the project, and this tool writes only inside \
             the project",
        )
        .file(output);
        return Err(Error::refused(diagnostic.help("give `--output` a path inside the project")));
    }
    if let Ok(earlier @ Node::File { .. }) = tree.node(&output)
        && matches!(&earlier, Node::File { bytes, .. } if is_package_of(&skill_md.name, bytes))
    {
        plan.remove(&output, earlier)?;
    }
    plan.create_mirror(
        &most_protected(workspace, path, &contents),
        &output,
        Node::File { bytes: bytes.into(), mode },
    )?;
    let plan = plan.prove_whole(workspace, "pack the skill", None)?;
    let warnings = contents.links_out(&folder, source, &skill.path);
    Ok((
        findings,
        Some(Package {
            plan,
            output,
            files,
            bytes: size,
            left_out: contents.left_out,
            adaptations: skill_md.changes,
            warnings,
        }),
    ))
}

/// Runs `skill check` with the lint rules for uploading to claude.ai, and keeps the findings about
/// files that are packed.
fn check_packed_files(
    workspace: &Workspace,
    scope: &Scope,
    skill: &Entry,
    contents: &Contents,
) -> Result<Vec<Finding>> {
    let tree = workspace.tree;
    // Findings about the Agent Skills standard are dropped below, because the packed SKILL.md is
    // adapted to meet the standard.
    let options = CheckOptions {
        paths: vec![skill.folder().to_owned()],
        profile: Profile::Upload,
        ..Default::default()
    };
    let mut findings = check::run(workspace, scope, &options)?.findings;
    let is_left_out = |path: &PathBuf| {
        contents.left_out.iter().any(|(above, _)| tree.real_place(path).starts_with(above))
    };
    findings.retain(|finding| {
        finding.rule.group() != Group::Standard
            && !finding.diagnostic.path.as_ref().is_some_and(is_left_out)
    });
    Ok(findings)
}

/// The zip must not expose to git what its files hide, so it inherits the ignore rules and git
/// filters of one packed file. Picks that file: one that a filter such as git-crypt encrypts, if
/// there is one, or else the SKILL.md at `path`.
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
    // Windows has no executable bit. There, mark a file that starts with `#!` as executable, for
    // the machine that unpacks the zip.
    let runs =
        if platform::HAS_EXECUTABLE_BITS { mode & 0o100 != 0 } else { bytes.starts_with(b"#!") };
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
