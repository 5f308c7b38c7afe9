//! Finds the link targets inside a Markdown file: anchors, reference definitions and footnotes.

use std::ops::Range;

use foldhash::HashMap;
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use crate::base::text;
use crate::syntax::outline;

#[derive(Default)]
pub struct Anchors {
    /// The headings and HTML `id` or `name` attributes that `#anchor` links can point to, in order.
    pub anchors: Vec<Anchor>,
    /// Each reference link (`[text][label]`) and footnote reference, as its offset and the span of
    /// its definition.
    pub uses: Vec<(usize, Range<usize>)>,
}

pub struct Anchor {
    pub offset: usize,
    /// The anchor's name, without the suffix (`-1`, `-2`) that [`numbered`] adds to repeated
    /// headings.
    name: String,
    is_heading: bool,
}

impl Anchors {
    /// Finds the anchors and references in `source[from..]`. The offsets are relative to `source`.
    pub fn parse(source: &str, from: usize) -> Self {
        let meant = outline::as_meant(&source[from..]);
        let mut events =
            Parser::new_ext(&meant, Options::ENABLE_TABLES | Options::ENABLE_FOOTNOTES)
                .into_offset_iter();
        let (mut found, mut is_in_heading) = (Self::default(), None);
        let (mut footnotes, mut footnote_uses) = (HashMap::default(), vec![]);
        let whole = |span: &Range<usize>| {
            from + span.start..text::run_start(source, from + span.end, char::is_whitespace)
        };
        while let Some((event, span)) = events.next() {
            let offset = from + span.start;
            match event {
                Event::Start(Tag::Heading { .. }) => {
                    is_in_heading = Some(found.anchors.len());
                    found.anchors.push(Anchor { offset, name: String::new(), is_heading: true });
                }
                Event::End(TagEnd::Heading(_)) => is_in_heading = None,
                Event::Text(part) | Event::Code(part) => {
                    is_in_heading
                        .into_iter()
                        .for_each(|index| found.anchors[index].name += &slug(&part));
                }
                Event::Html(html) | Event::InlineHtml(html) => {
                    found.anchors.extend(ids(&html).map(|id| Anchor {
                        offset,
                        name: id.into(),
                        is_heading: false,
                    }));
                }
                Event::Start(Tag::Link { id, .. } | Tag::Image { id, .. }) => {
                    found.uses.extend(
                        events
                            .reference_definitions()
                            .get(&id)
                            .map(|definition| (offset, whole(&definition.span))),
                    );
                }
                Event::FootnoteReference(label) => {
                    footnote_uses.push((offset, text::folded(&label)))
                }
                Event::Start(Tag::FootnoteDefinition(label)) => {
                    _ = footnotes.insert(text::folded(&label), whole(&span))
                }
                _ => {}
            }
        }
        found.uses.extend(
            footnote_uses
                .iter()
                .filter_map(|(at, label)| Some((*at, footnotes.get(label)?.clone()))),
        );
        found
    }
}

/// Pairs each of a file's `anchors` with the name that GitHub gives it. Repeated headings get a
/// number: the second `usage` becomes `usage-1`.
pub fn numbered<'a>(
    anchors: impl Iterator<Item = &'a Anchor>,
) -> impl Iterator<Item = (&'a Anchor, String)> {
    let mut seen: HashMap<&str, usize> = HashMap::default();
    anchors.map(move |anchor| {
        let earlier = seen.entry(&anchor.name).or_default();
        let is_repeat = anchor.is_heading && *earlier > 0;
        let name =
            if is_repeat { format!("{}-{earlier}", anchor.name) } else { anchor.name.clone() };
        *earlier += usize::from(anchor.is_heading);
        (anchor, name)
    })
}

fn slug(title: &str) -> String {
    title
        .to_lowercase()
        .replace(' ', "-")
        .replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "")
}

fn ids(html: &str) -> impl Iterator<Item = &str> {
    let values = [" id=", " name="].into_iter().flat_map(|attribute| html.split(attribute).skip(1));
    values.filter_map(|value| {
        value.trim_start_matches(['"', '\'']).split(['"', '\'', ' ', '>']).next()
    })
}
