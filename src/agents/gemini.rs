//! Facts about Gemini CLI, as of 0.72.0.

use super::{Arguments, Facts, Naming, Need, SHARED, Switch};

pub(super) const FACTS: Facts = Facts {
    title: "Gemini CLI",
    project: &[SHARED, ".gemini"],
    personal: &[SHARED, ".gemini"],
    loads_nested: false,
    signs: &[".gemini", "GEMINI.md"],
    naming: Naming::DeclaredWithoutColon,
    manual_only: Switch::None,
    arguments: Arguments::AsTyped,
    injects: false,
    needs: &[Need::Name, Need::Description],
};
