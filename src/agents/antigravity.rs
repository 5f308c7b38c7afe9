//! Facts about Antigravity, from other people's reports.

use super::{Arguments, Facts, Naming, SHARED, Switch};

pub(super) const FACTS: Facts = Facts {
    title: "Antigravity",
    project: &[SHARED],
    personal: &[".gemini/config"],
    loads_nested: false,
    signs: &[".agent", ".agents/workflows"],
    naming: Naming::Declared,
    manual_only: Switch::None,
    arguments: Arguments::AsTyped,
    injects: false,
    needs: &[],
};
