//! Facts about Codex, as of 0.177.4.

use super::{Arguments, Facts, Naming, Need, SHARED, Switch};

pub(super) const FACTS: Facts = Facts {
    title: "Codex",
    project: &[SHARED, ".codex"],
    personal: &[SHARED, ".codex"],
    loads_nested: true,
    signs: &[".codex"],
    naming: Naming::Declared,
    manual_only: Switch::PolicyFile,
    arguments: Arguments::AsTyped,
    injects: false,
    needs: &[Need::Description, Need::NoByteOrderMark, Need::RealPage],
};
