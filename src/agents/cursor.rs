//! Facts about Cursor, from its documentation.

use super::{Arguments, Facts, Naming, SHARED, Switch};

pub(super) const FACTS: Facts = Facts {
    title: "Cursor",
    project: &[SHARED, ".cursor"],
    personal: &[SHARED, ".cursor"],
    loads_nested: false,
    signs: &[".cursor", ".cursorrules"],
    naming: Naming::Folder,
    manual_only: Switch::Key,
    arguments: Arguments::AsTyped,
    injects: false,
    needs: &[],
};
