//! `--since`: leaves out the findings that already existed at an earlier git revision.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};

use super::{CheckOptions, Finding};
use crate::base::diagnostic::Diagnostic;
use crate::base::error::{Error, Result};
use crate::base::{limits, paths};
use crate::files::{Changes, Tree};
use crate::view::{Scope, Workspace};

/// When moved files are matched by their lines, a line that appears in more files than this limit
/// is ignored. A common line such as `---` does not identify a file.
const COMMON_LINE_FILES: usize = 20;

/// Returns the changes that would turn the repository of `scope` back into its state at `revision`.
pub fn changes_back(workspace: &Workspace, scope: &Scope, revision: &str) -> Result<Changes> {
    let repository = workspace.repository_of(&scope.folder.join("skills"));
    if !repository.exists() {
        return Err(Error::usage("`--since` needs a git repository"));
    }
    repository.changes_back_to(revision).map_err(|cause| {
        let help = "in CI, fetch that revision first: a CI checkout often has only the last commit";
        Error::failed(
            Diagnostic::error(format!("git cannot read `{revision}`: {cause}")).help(help),
        )
    })
}

/// Keeps only the new findings. `changes` turns the current files into the earlier revision, and
/// findings that exist there too are removed.
pub fn retain_new(
    workspace: &Workspace,
    scope: &Scope,
    options: &CheckOptions,
    changes: &Changes,
    findings: &mut Vec<Finding>,
) {
    let earlier = workspace.in_tree(workspace.tree.with(changes));
    // Check the whole earlier revision, not only the given paths. A skill may have had another name
    // or location then. Only the rules that have a finding now can have a match there.
    let only = Some(findings.iter().map(|finding| finding.rule).collect());
    let options =
        CheckOptions { paths: vec![], since: None, only, keeps_lowered: true, ..options.clone() };
    let old = super::unfolded(&earlier, scope, &options).unwrap_or_default();
    let origins = origins([earlier.tree, workspace.tree], [&old, findings]);

    // Pair each current finding with an old one, by message and by the text of its line. An edit
    // can change the line and a rename can change the message, so it is enough if either one is
    // equal. Findings for which both are equal are paired first.
    let mut old: Vec<Option<&Finding>> = old.iter().map(Some).collect();
    for (by_message, by_line) in [(true, true), (true, false), (false, true)] {
        let key = |finding: &Finding, file: &Path| {
            let line =
                finding.diagnostic.excerpt.as_ref().map(|excerpt| excerpt.text.trim().to_owned());
            (
                finding.rule,
                file.to_owned(),
                by_message.then(|| finding.diagnostic.message.clone()),
                line.filter(|_| by_line),
            )
        };
        let mut unpaired: HashMap<_, Vec<usize>> = HashMap::default();
        for (position, finding) in
            old.iter().enumerate().filter_map(|(position, finding)| Some((position, (*finding)?)))
        {
            unpaired.entry(key(finding, file_of(finding))).or_default().push(position);
        }
        findings.retain(|finding| {
            let file = origins.get(file_of(finding)).map_or(file_of(finding), PathBuf::as_path);
            let partner = unpaired.get_mut(&key(finding, file)).and_then(Vec::pop);
            partner.inspect(|position| old[*position] = None).is_none()
        });
    }
}

fn file_of(finding: &Finding) -> &Path {
    finding.diagnostic.path.as_deref().unwrap_or(Path::new(""))
}

/// Detects moved files. Maps each new file that has findings to a deleted file with which it shares
/// at least half of the shorter file's lines.
fn origins(
    [old_tree, new_tree]: [Tree; 2],
    [old, new]: [&[Finding]; 2],
) -> HashMap<PathBuf, PathBuf> {
    let texts_only_in = |findings: &[Finding], own: Tree, other: Tree| {
        let mut files = Vec::from_iter(findings.iter().map(file_of));
        files.sort();
        files.dedup();
        files.retain(|file| !other.is_occupied(file));
        let text = |file: &Path| {
            own.text(file, limits::PROMPT_BYTES).map(|file| file.text).unwrap_or_default()
        };
        Vec::from_iter(files.into_iter().map(|file| (file.to_owned(), text(file))))
    };
    let (gone, arrived) =
        (texts_only_in(old, old_tree, new_tree), texts_only_in(new, new_tree, old_tree));
    let mut files_with: HashMap<&str, Vec<usize>> = HashMap::default();
    let old_lines = Vec::from_iter(gone.iter().map(|(_, text)| distinctive_lines(text)));
    for (position, lines) in old_lines.iter().enumerate() {
        lines.iter().for_each(|line| files_with.entry(line).or_default().push(position));
    }
    let (mut origins, mut taken) = (HashMap::default(), HashSet::default());
    for (file, text) in &arrived {
        let lines = distinctive_lines(text);
        let rarest =
            lines.iter().filter_map(|line| files_with.get(line)).min_by_key(|files| files.len());
        let rare = lines
            .iter()
            .filter_map(|line| files_with.get(line))
            .filter(|files| files.len() <= COMMON_LINE_FILES);
        // A file without text, such as an image, is matched by its file name instead.
        let same_name = (0..gone.len()).filter(|position| {
            old_lines[*position].is_empty()
                && paths::file_name(&gone[*position].0) == paths::file_name(file)
        });
        let candidates: HashSet<usize> = match lines.is_empty() {
            true => same_name.collect(),
            false => rare.chain(rarest).flatten().copied().collect(),
        };
        let scored = candidates.into_iter().filter(|position| !taken.contains(position));
        let scored = scored
            .map(|position| (old_lines[position].intersection(&lines).count(), Reverse(position)));
        let best = scored.max().filter(|(shared, Reverse(position))| {
            shared * 2 >= old_lines[*position].len().min(lines.len())
        });
        if let Some((_, Reverse(position))) = best {
            taken.insert(position);
            origins.insert(file.clone(), gone[position].0.clone());
        }
    }
    origins
}

fn distinctive_lines(text: &str) -> HashSet<&str> {
    text.lines()
        .map(str::trim)
        .filter(|line| line.contains(char::is_alphanumeric) && !line.starts_with("name:"))
        .collect()
}
