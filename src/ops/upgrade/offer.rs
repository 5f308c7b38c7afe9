//! The upgrades that would change a skill.

use super::Options;
use super::movable::SectionedPage;
use crate::base::error::Result;
use crate::base::limits;
use crate::files::Tree;
use crate::skill::level::Level;
use crate::skill::section::{
    Section, {self},
};
use crate::view::{Entry, Workspace};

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

pub fn offers(workspace: &Workspace, target: &Entry) -> Result<Vec<Offer>> {
    let file = Tree::DISK.text(&target.path, limits::PAGE_BYTES).map_err(|cause| cause.refusal(&target.path))?;
    let page = SectionedPage::parse(workspace.tree, &file.text, &workspace.root(&target.scope).folder);
    let (long, _) = page.long_references();
    let split = Offer::Split { sections: long.len(), lines: long.iter().map(|index| page.lines(*index)).sum() };
    let missing = section::missing(&page.outline);
    let restructures = [(!long.is_empty()).then_some(split), (!missing.is_empty()).then_some(Offer::Sections(missing))];
    let levels =
        [Level::Two, Level::Three].into_iter().filter(|level| *level > target.level(workspace.tree)).map(Offer::Level);
    Ok(restructures.into_iter().flatten().chain(levels).collect())
}
