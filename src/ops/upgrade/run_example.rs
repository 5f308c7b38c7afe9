//! Turns a past run of a skill into an example file. Secrets are masked, paths are made relative,
//! and the size is limited.

use std::path::Path;

use serde_json::json;

use crate::base::error::Result;
use crate::base::{limits, paths, secrets, text};
use crate::skill::language::ProseLanguage;
use crate::syntax::quote;
use crate::template::builtin;
use crate::view::runs::{self, Run};
use crate::view::{GitIgnored, Workspace};

/// The most bytes of an example that the user's request and the model's answer may take. Both count
/// towards [`limits::EXAMPLE_BYTES`].
const REQUEST_BYTES: usize = 2_000;
const ANSWER_BYTES: usize = 12_000;
/// If the example's size limit leaves fewer bytes than this for a file, leave the file out instead
/// of truncating it.
const LEAST_FILE_BYTES: usize = 500;

#[derive(Clone)]
pub struct RunExample {
    pub text: String,
    /// The files that the skill's past run wrote but that the example leaves out, each with the
    /// reason.
    pub left_out: Vec<(String, &'static str)>,
}

impl RunExample {
    pub fn new(workspace: &Workspace, run: &Run, language: ProseLanguage) -> Result<Self> {
        let cut_mark = builtin::line(language, "pointers/cut.md", &json!({}))?;
        let request = shortened(&shareable(workspace, &run.request), REQUEST_BYTES, &cut_mark);
        let answer = shortened(&shareable(workspace, &run.outcome.answer), ANSWER_BYTES, &cut_mark);
        let mut room = limits::EXAMPLE_BYTES.saturating_sub(request.len() + answer.len());
        let (mut files, mut left_out, mut ignored) = (vec![], vec![], GitIgnored::new(workspace));
        for (path, content) in &run.outcome.files {
            let path = paths::normalize(&runs::project_folder(workspace).join(path));
            let name = shareable(workspace, &path.to_string_lossy()).replace(char::is_control, " ");
            let why_not = if !path.starts_with(runs::project_folder(workspace)) {
                Some("the file is outside the project")
            } else if secrets::is_credentials_file(&paths::slashed(&path), content.as_bytes()) {
                Some("the file contains credentials")
            } else if ignored.may_contain(&path) {
                Some("the file is git-ignored")
            } else if text::is_binary(content.as_bytes()) {
                Some("the file is not text")
            } else {
                (room < content.len().min(LEAST_FILE_BYTES))
                    .then_some("the example has no room for the file")
            };
            if let Some(why) = why_not {
                left_out.push((name, why));
                continue;
            }
            let content = shortened(
                &secrets::masked_in_file(&name, &shareable(workspace, content)),
                room,
                &cut_mark,
            );
            room = room.saturating_sub(content.len());
            files.push(
                json!({"name": quote::code_span(&name), "text": quote::code_block(&content, language_of(&path))}),
            );
        }
        let data = json!({
            "is_skeleton": false,
            "request": quote::code_block(&request, "text"),
            "answer": quote::code_block(&answer, "markdown"),
            "files": files,
        });
        Ok(Self {
            text: builtin::render(language, "skill/references/example.md", &data)?,
            left_out,
        })
    }
}

/// Makes `source` safe to share: masks secrets, and replaces the project's path with `.` and the
/// home folder with `~`.
pub fn shareable(workspace: &Workspace, source: &str) -> String {
    let mut shared = source.replace("\r\n", "\n");
    let places = [(Some(runs::project_folder(workspace)), "."), (workspace.home.as_deref(), "~")];
    for (folder, short) in places.into_iter().filter_map(|(folder, short)| Some((folder?, short))) {
        for spelling in [folder.to_string_lossy().into_owned(), paths::slashed(folder)] {
            shared = with_folder_as(&shared, &spelling, short);
        }
    }
    secrets::masked(&shared).into_owned()
}

/// Replaces the path `folder` with `short` wherever it is a whole path or starts a path. A leading
/// `./` is dropped, so `/repo/src` becomes `src`.
fn with_folder_as(source: &str, folder: &str, short: &str) -> String {
    let is_in_name = |c: char| c.is_ascii_alphanumeric() || "-_".contains(c);
    let (mut replaced, mut from) = (String::new(), 0);
    for (start, _) in source.match_indices(folder).filter(|_| folder.len() > 1) {
        let end = start + folder.len();
        if start < from
            || source[..start].ends_with(is_in_name)
            || source[end..].starts_with(is_in_name)
        {
            continue;
        }
        let inner = source[end..].strip_prefix(['/', '\\']).filter(|_| short == ".");
        let goes_on = inner.is_some_and(|inner| {
            inner.starts_with(|c: char| c.is_alphanumeric() || "._".contains(c))
        });
        replaced.extend([&source[from..start], if goes_on { "" } else { short }]);
        from = end + usize::from(goes_on);
    }
    replaced + &source[from..]
}

/// Truncates `source` at the end of a line so that it fits in `most` bytes, and appends `mark`.
/// Text that already fits is returned unchanged.
fn shortened(source: &str, most: usize, mark: &str) -> String {
    if source.len() <= most {
        return source.to_owned();
    }
    let start = &source[..text::floor_boundary(source, most.saturating_sub(mark.len() + 1))];
    format!("{}\n{mark}", start.rsplit_once('\n').map_or(start, |(lines, _)| lines))
}

fn language_of(path: &Path) -> &str {
    let ending = path.extension().and_then(|ending| ending.to_str()).unwrap_or_default();
    if ending.chars().all(|c| c.is_ascii_alphanumeric()) { ending } else { "" }
}
