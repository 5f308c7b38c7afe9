//! The rules, one file for each group. Each function takes what it inspects and adds to a list of findings.

pub mod agents;
mod arguments;
mod description;
mod files;
mod frontmatter;
mod injections;
mod loading;
mod names;
mod prose;
mod safety;
mod scripts;
mod standard;
mod variables;

use std::collections::HashMap;
use std::path::PathBuf;

pub use self::injections::granted_in_settings;
pub use self::safety::redact;
use super::page::Inspection;
use super::subjects::{Subject, Subjects};
use super::{Finding, Options, Profile};
use crate::view::Workspace;

/// The findings that come from where pages lie and what lies beside them, by the path that each is about.
pub fn around(
    workspace: &Workspace,
    found: &Subjects,
    subjects: &[Subject],
    options: &Options,
) -> HashMap<PathBuf, Vec<Finding>> {
    let mut findings = vec![];
    loading::check(workspace, found, subjects, options, &mut findings);
    if options.is_for_claude() {
        names::check_rivals(workspace, found, &mut findings);
        description::check_listing(workspace, found, &mut findings);
    }
    let mut by_path: HashMap<PathBuf, Vec<Finding>> = HashMap::new();
    findings
        .into_iter()
        .for_each(|it| by_path.entry(it.diagnostic.path.clone().unwrap_or_default()).or_default().push(it));
    by_path
}

/// The findings that need nothing but the page's text.
pub fn of_text(workspace: &Workspace, page: &Inspection) -> Vec<Finding> {
    let mut findings = vec![];
    names::check(workspace, page, &mut findings);
    let checks = [frontmatter::check, description::check, arguments::check, injections::check];
    for check in checks.into_iter().chain([variables::check, prose::check, safety::check]) {
        check(page, &mut findings);
    }
    findings
}

pub fn of_page(workspace: &Workspace, page: &Inspection) -> Vec<Finding> {
    let mut findings = of_text(workspace, page);
    let files = page.folder().map(files::Files::read).unwrap_or_default();
    files::check(page, &files, &mut findings);
    scripts::check(page, &files, &mut findings);
    agents::check(page, &mut findings);
    if page.options.profile != Profile::Claude {
        standard::check(page, &files, &mut findings);
    }
    findings
}
