//! The output of `skill package`.

use super::{Shell, Tense};
use crate::base::diagnostic::count;
use crate::ops::package::Package;

pub fn show(shell: &Shell, package: &Package, tense: Tense) {
    shell.statuses(
        "Left out",
        package.left_out.iter().map(|(path, why)| format!("{} ({why})", shell.show(path))),
    );
    for change in &package.adaptations {
        shell.status(tense.verb("Adapted", "Adapt"), format!("in the zip's SKILL.md, {change}"));
    }
    shell.report_folded(&package.warnings);
    if shell.is_verbose() {
        shell.statuses(tense.verb("Packed", "Pack"), package.files.iter().cloned());
    }
}

pub fn outcome(shell: &Shell, package: &Package) -> String {
    let Package { plan, output, files, bytes, .. } = package;
    let ending = if plan.is_empty() { " is up to date" } else { "" };
    format!("{} ({}, {bytes} bytes){ending}", shell.show(output), count(files.len(), "file"))
}
