//! Keeping a Markdown page's links true.

use std::path::Path;

use crate::base::{paths, text};
use crate::files::Tree;
use crate::syntax::links;
use crate::syntax::splice::Splices;

/// Mends the links in `source`, whose file goes from `from` to `to`, and counts them. A link that was dead stays.
pub fn relink<'d>(
    splices: &mut Splices,
    source: &str,
    from: &Path,
    to: &Path,
    root: &Path,
    destination: impl Fn(&Path) -> Option<&'d Path>,
) -> usize {
    let mut mended = 0;
    let mut real_from = None;
    for link in links::links(source).into_iter().filter(|link| !link.path.is_empty()) {
        let rooted = link.path.strip_prefix('/');
        let resolve = |file: &Path| {
            paths::normalize(&rooted.map_or_else(|| paths::parent(file).join(&link.path), |it| root.join(it)))
        };
        let mut target = resolve(from);
        let new_target = match destination(&target) {
            Some(moved) => moved,
            None if from == to || rooted.is_some() => continue,
            None => {
                // Behind a link, the author wrote it from where the file really is.
                let seen_from_real = resolve(real_from.get_or_insert_with(|| Tree::DISK.real(from)));
                match [seen_from_real, target].into_iter().find(|it| Tree::DISK.exists(it)) {
                    Some(found) => target = found,
                    None => continue,
                }
                &target
            }
        };
        if resolve(to) == new_target {
            continue;
        }
        let way = paths::slashed(&paths::relative(new_target, if rooted.is_some() { root } else { paths::parent(to) }));
        let start = match link.path.starts_with("./") && !way.starts_with("..") || way.is_empty() {
            true => "./",
            false => &link.path[..usize::from(rooted.is_some())],
        };
        let end = if link.path.ends_with('/') && !way.is_empty() { "/" } else { "" };
        let is_bracketed = text::run_start(source, link.span.start, |c| c == '<') < link.span.start;
        let way = if is_bracketed { way } else { links::encode(&way) };
        mended += usize::from(splices.replace(link.span, format!("{start}{way}{end}")));
    }
    mended
}
