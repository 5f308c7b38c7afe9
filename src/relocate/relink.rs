//! Updates the Markdown links in a file when the file, or the target of a link, moves.

use std::path::Path;

use crate::base::{paths, text};
use crate::files::Tree;
use crate::syntax::links;
use crate::syntax::links::Link;
use crate::syntax::splice::Splices;

/// The old and new path of a Markdown file. `from` and `to` are the same if the file stays in place
/// while other files move.
#[derive(Clone, Copy)]
pub struct TextMove<'a> {
    pub tree: Tree<'a>,
    pub from: &'a Path,
    pub to: &'a Path,
    /// The folder that a link starting with `/` is relative to.
    pub root: &'a Path,
}

/// Returns the edits that keep the links in `source` working when the text moves from the file
/// `from` to the file `to`. Assumes that no other file moves.
pub fn relinked(tree: Tree, source: &str, from: &Path, to: &Path, root: &Path) -> Splices {
    let mut splices = Splices::default();
    relink(tree, &mut splices, source, from, to, root, |_| None);
    splices
}

/// Adds to `splices` the edits that keep the links in `source` working, and returns the number of
/// edits. `destination` returns the new path of a file that moves.
pub fn relink<'d>(
    tree: Tree,
    splices: &mut Splices,
    source: &str,
    from: &Path,
    to: &Path,
    root: &Path,
    destination: impl Fn(&Path) -> Option<&'d Path>,
) -> usize {
    let text_move = TextMove { tree, from, to, root };
    let fixed = links::links(source)
        .into_iter()
        .filter_map(|link| Some((text_move.target(source, &link, &destination)?, link)));
    fixed.filter(|(target, link)| splices.replace(link.span.clone(), target)).count()
}

impl TextMove<'_> {
    /// Returns the new path for `link`, or `None` if the link needs no change. A link that was
    /// already broken is left unchanged.
    pub fn target<'d>(
        self,
        source: &str,
        link: &Link,
        destination: impl Fn(&Path) -> Option<&'d Path>,
    ) -> Option<String> {
        let Self { tree, from, to, root } = self;
        let rooted = link.path.strip_prefix('/');
        let resolve = |file: &Path| {
            paths::normalize(
                &rooted
                    .map_or_else(|| paths::parent(file).join(&link.path), |path| root.join(path)),
            )
        };
        let target = match destination(&resolve(from)) {
            _ if link.path.is_empty() => return None,
            Some(moved) => moved.to_owned(),
            None if from == to || rooted.is_some() => return None,
            // If `from` is a symlink, the author probably wrote the link relative to the real file,
            // so try that location first.
            None => [resolve(&tree.real(from)), resolve(from)]
                .into_iter()
                .find(|path| tree.exists(path))?,
        };
        if resolve(to) == target {
            return None;
        }
        let way = paths::slashed(&paths::relative(
            &target,
            if rooted.is_some() { root } else { paths::parent(to) },
        ));
        let start = match link.path.starts_with("./") && !way.starts_with("..") || way.is_empty() {
            true => "./",
            false => &link.path[..usize::from(rooted.is_some())],
        };
        let end = if link.path.ends_with('/') && !way.is_empty() { "/" } else { "" };
        let is_bracketed = text::run_start(source, link.span.start, |c| c == '<') < link.span.start;
        Some(format!("{start}{}{end}", if is_bracketed { way } else { links::encode(&way) }))
    }
}
