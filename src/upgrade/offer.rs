//! The upgrades that would change a skill.

use super::movable::Page;
use super::{Options, Target};
use crate::error::Result;
use crate::limits;
use crate::model::level::Level;
use crate::model::section::{self, Section};
use crate::workspace::Workspace;
use crate::workspace::file::TextFile;

pub enum Offer {
    Split { sections: usize, lines: usize },
    Sections(Vec<Section>),
    Level(Level),
}

impl Offer {
    pub fn accept(&self, options: &mut Options) {
        match self {
            Self::Split { .. } => options.split = true,
            Self::Sections(_) => options.sections = true,
            Self::Level(level) => options.level = options.level.max(Some(*level)),
        }
    }
}

pub fn offers(workspace: &Workspace, target: &Target) -> Result<Vec<Offer>> {
    let file = TextFile::read(&target.path, limits::PAGE_BYTES).map_err(|cause| cause.refusal(&target.path))?;
    let page = Page::parse(&file.text, &workspace.root(&target.scope).folder);
    let (long, _) = page.long_references();
    let split = Offer::Split { sections: long.len(), lines: long.iter().map(|index| page.lines(*index)).sum() };
    let missing = section::missing(&page.outline);
    let restructures = [(!long.is_empty()).then_some(split), (!missing.is_empty()).then_some(Offer::Sections(missing))];
    let levels = [Level::Two, Level::Three].into_iter().filter(|level| *level > target.level).map(Offer::Level);
    Ok(restructures.into_iter().flatten().chain(levels).collect())
}
