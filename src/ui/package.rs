//! What `skill package` reports.

use super::Shell;
use crate::base::diagnostic::count;
use crate::ops::package::Package;

pub fn show(shell: &Shell, package: &Package, is_written: bool) {
    shell.statuses(
        "Left out",
        package.left_out.iter().map(|(path, why)| format!("{} ({why})", shell.show(path))),
    );
    package.adaptations.iter().for_each(|change| {
        shell.status(
            if is_written { "Adapted" } else { "Adapt" },
            format!("in the packed page, {change}"),
        )
    });
    shell.report_folded(&package.warnings);
    if shell.is_verbose() {
        shell.statuses(if is_written { "Packed" } else { "Pack" }, package.files.iter().cloned());
    }
}

pub fn outcome(shell: &Shell, package: &Package) -> String {
    let Package { plan, output, files, bytes, .. } = package;
    let ending = if plan.is_empty() { " is up to date" } else { "" };
    format!("{} ({}, {bytes} bytes){ending}", shell.show(output), count(files.len(), "file"))
}
