//! Keeping a Markdown page's links true.

use std::path::Path;

use crate::base::{paths, text};
use crate::files::Tree;
use crate::syntax::links;
use crate::syntax::links::Link;
use crate::syntax::splice::Splices;

/// Text that goes from one file to another, or that stays while others move.
#[derive(Clone, Copy)]
pub struct TextMove<'a> {
    pub tree: Tree<'a>,
    pub from: &'a Path,
    pub to: &'a Path,
    /// Where a link that starts with `/` starts.
    pub root: &'a Path,
}

/// The edits to the links in `source`, when it goes from `from` to `to` and nothing else moves.
pub fn relinked(tree: Tree, source: &str, from: &Path, to: &Path, root: &Path) -> Splices {
    let mut splices = Splices::default();
    relink(tree, &mut splices, source, from, to, root, |_| None);
    splices
}

/// Fixes the links in `source` and counts them. `destination` says where a file that moves will be.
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
    /// What the path of `link` must become, if that changes. A link that was dead stays.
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
                &rooted.map_or_else(|| paths::parent(file).join(&link.path), |it| root.join(it)),
            )
        };
        let target = match destination(&resolve(from)) {
            _ if link.path.is_empty() => return None,
            Some(moved) => moved.to_owned(),
            None if from == to || rooted.is_some() => return None,
            // Behind a link, the author wrote it from where the file really is.
            None => {
                [resolve(&tree.real(from)), resolve(from)].into_iter().find(|it| tree.exists(it))?
            }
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
