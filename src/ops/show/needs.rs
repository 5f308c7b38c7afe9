//! Lists a skill's needs for `skill show`: the files, scripts and names that the skill refers to,
//! and what each resolves to.

use std::path::PathBuf;

use foldhash::HashSet;
use serde::Serialize;

use crate::base::text;
use crate::view::View;
use crate::view::needs::{
    Anchor, Base, NameKind, NameNeed, NameResolution, NameResolver, Needs, PathNeed, Place,
    Resolution, Site,
};

pub struct ShownNeed {
    pub kind: &'static str,
    /// The path or name, as written in the skill.
    pub text: String,
    pub line: usize,
    pub status: NeedStatus,
    /// For a path, the file that it leads to, even if that file is missing. For a name, the file
    /// that defines it.
    pub path: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum NeedStatus {
    Found,
    BuiltIn,
    Missing,
    NotExpanded,
    LacksPrefix,
    /// Whether the file or name exists depends on the project or machine where the skill runs.
    Unknown,
}

/// Lists each file, script or name that the skill refers to, once, in the order of the text. Text
/// that only resembles a path or a name is left out.
pub fn list(view: &View, site: &Site, source: &str, needs: &Needs) -> Vec<ShownNeed> {
    let names = NameResolver::new(view.workspace, &site.scope);
    let paths = needs.paths.iter().filter_map(|need| {
        Some((need.span.start, need.place.name(), need.typed(source), path(view, site, need)?))
    });
    let named = needs.names.iter().filter_map(|need| {
        Some((need.span.start, need.kind.name(), need.name.clone(), name(view, &names, need)?))
    });
    let (mut found, mut seen) = (Vec::from_iter(paths.chain(named)), HashSet::default());
    found.sort_by_key(|(start, ..)| *start);
    found.retain(|(_, kind, text, (_, path))| {
        path.as_ref() != Some(&site.file) && seen.insert((*kind, text.clone()))
    });
    let (mut line, mut counted_to) = (1, 0);
    let shown = |(start, kind, text, (status, path))| {
        line += text::line_number(&source[counted_to..], start - counted_to) - 1;
        counted_to = start;
        ShownNeed { kind, text, line, status, path }
    };
    found.into_iter().map(shown).collect()
}

fn path(view: &View, site: &Site, need: &PathNeed) -> Option<(NeedStatus, Option<PathBuf>)> {
    let is_file_include = need.place != Place::Include || need.path.ends_with(".md");
    let is_certain = need.is_run()
        || need.place == Place::Link
        || need.place.is_automatic() && is_file_include
        || matches!(need.anchor, Anchor::Variable(..));
    match site.resolve(view.workspace.tree, need) {
        _ if need.is_written() => None,
        Resolution::Found(target) if need.is_vague() && target.base != Base::Skill => None,
        Resolution::Found(target) => Some((NeedStatus::Found, Some(target.path))),
        _ if !is_certain || !need.is_whole => None,
        Resolution::Missing(target) if site.always_has(&target) => {
            Some((NeedStatus::Missing, Some(target.path)))
        }
        Resolution::Unexpanded => Some((NeedStatus::NotExpanded, None)),
        Resolution::Missing(_) | Resolution::Unknown => Some((NeedStatus::Unknown, None)),
    }
}

fn name(
    view: &View,
    names: &NameResolver,
    need: &NameNeed,
) -> Option<(NeedStatus, Option<PathBuf>)> {
    match names.resolve(need, Some(view)) {
        NameResolution::Found(file, _) => Some((NeedStatus::Found, Some(file))),
        NameResolution::BuiltIn => Some((NeedStatus::BuiltIn, None)),
        NameResolution::LacksPrefix(_) => Some((NeedStatus::LacksPrefix, None)),
        NameResolution::Unknown
            if matches!(need.kind, NameKind::SlashCommand | NameKind::SkillCall) =>
        {
            None
        }
        NameResolution::Unknown => Some((NeedStatus::Unknown, None)),
    }
}
