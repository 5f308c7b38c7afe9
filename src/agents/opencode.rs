//! Facts about OpenCode, as of 1.19.5.

use super::{Arguments, Facts, Naming, Need, SHARED, Switch};

pub(super) const FACTS: Facts = Facts {
    title: "OpenCode",
    project: &[SHARED, ".opencode", ".claude"],
    personal: &[SHARED, ".config/opencode", ".claude"],
    loads_nested: true,
    signs: &[".opencode", "opencode.json", "opencode.jsonc"],
    naming: Naming::Declared,
    manual_only: Switch::Permission,
    arguments: Arguments::OneBased,
    injects: true,
    needs: &[Need::Name, Need::NameAsText],
};
