//! Facts about Copilot, as of its CLI 1.0.102.

use super::{Arguments, Facts, Naming, Need, SHARED, Switch};

pub(super) const FACTS: Facts = Facts {
    title: "Copilot",
    project: &[SHARED, ".github", ".claude"],
    personal: &[SHARED, ".copilot"],
    loads_nested: false,
    signs: &[".github/copilot-instructions.md", ".github/prompts", ".github/skills", ".github/instructions"],
    naming: Naming::Declared,
    manual_only: Switch::Key,
    arguments: Arguments::ZeroBased,
    injects: false,
    needs: &[Need::NameAsText, Need::AsciiName, Need::ShortDescription, Need::StrictYaml],
};
