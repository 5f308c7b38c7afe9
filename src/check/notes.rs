//! Runs lint rules on behalf of subcommands other than `check`, such as `skill new` and
//! `skill list`, on the skills that those commands write or list.

use std::path::Path;
use std::sync::Arc;

use foldhash::HashMap;

use super::checked_file::{CheckContext, CheckedFile};
use super::targets::CheckTarget;
use super::{
    CheckOptions, Extent, Finding, check_file, granted_in_settings, redact_and_silence, rules,
};
use crate::agents::Agent;
use crate::base::diagnostic::{Diagnostic, Severity};
use crate::base::parallel;
use crate::files::Node;
use crate::plan::Plan;
use crate::view::needs::{FileRole, NameResolver, Site, Sites};
use crate::view::{Entry, Kind, Scope, Workspace};

/// Returns warnings about what `agents` will reject, ignore or read differently in the SKILL.md at
/// `path`, once `plan` is applied.
pub fn notes_for_agents(
    scope: &Scope,
    plan: &Plan,
    path: &Path,
    agents: &[Agent],
) -> Vec<Diagnostic> {
    let workspace = Workspace::new(plan.tree(), scope.base.clone(), None, None);
    let scope = Arc::new(scope.clone());
    let Ok(prompt_file) = workspace.prompt_file(path) else { return vec![] };
    let options = CheckOptions { agents: agents.to_vec(), ..CheckOptions::default() };
    let names = NameResolver::new(&workspace, &scope);
    let context = CheckContext::new(&scope, &options, &names);
    let target = CheckTarget::skill(&scope, path, Ok(&prompt_file));
    let mut findings = vec![];
    rules::check_for_agents(&CheckedFile::new(&context, &target, &prompt_file), &mut findings);
    // Report each finding as a warning, not a note. Notes may be folded into a summary, and the
    // user must see every restriction that an agent ignores.
    let severity = Severity::Warning;
    let warning = |finding: Finding| Diagnostic {
        severity,
        code: None,
        excerpt: None,
        path: None,
        ..finding.diagnostic
    };
    findings.into_iter().map(warning).collect()
}

/// Returns the reasons why `agent` does not load `entry`. The list is empty if the agent loads it.
pub fn rejections(workspace: &Workspace, entry: &Entry, agent: Agent) -> Vec<String> {
    let target = CheckTarget::of(workspace.tree, entry, false);
    let options = CheckOptions::default();
    let names = NameResolver::new(workspace, &entry.scope);
    let context = CheckContext::new(&entry.scope, &options, &names);
    match &entry.prompt_file {
        Ok(prompt_file) => {
            rules::rejections(&CheckedFile::new(&context, &target, prompt_file), agent)
        }
        Err(cause) => vec![cause.to_string()],
    }
}

/// Returns the findings in each SKILL.md that `plan` writes. A broken reference, such as a missing
/// script, is reported only if its lint rule has more findings after the plan than before. This
/// leaves out problems that the plan did not cause.
pub fn notes_on_plan(workspace: &Workspace, scope: &Scope, plan: &Plan) -> Vec<Diagnostic> {
    let planned = workspace.in_tree(plan.tree());
    let [old_sites, new_sites] = [workspace, &planned].map(|side| {
        Sites::new(side, plan.intent.surroundings.scopes.iter().chain([scope]).cloned())
    });
    let written = plan.changes.iter().filter(|(path, change)| {
        path.ends_with("SKILL.md") && matches!(change.after, Node::File { .. })
    });
    let sites = Vec::from_iter(
        written
            .filter_map(|(path, _)| new_sites.of(path))
            .filter(|site| site.role == FileRole::Prompt),
    );
    let mut linters = HashMap::default();
    for site in &sites {
        linters.entry(&site.scope.folder).or_insert_with(|| Linter::new(&planned, &site.scope));
    }
    parallel::flat_map(&sites, |site| {
        let mut findings = linters[&site.scope.folder].findings(site);
        if findings.iter().any(|finding| finding.rule.is_about_needs()) {
            let old_site = old_sites.of(plan.intent.origins.get(&site.file).unwrap_or(&site.file));
            let earlier = old_site
                .map(|site| Linter::new(workspace, &site.scope).findings(&site))
                .unwrap_or_default();
            let count =
                |list: &[Finding], rule| list.iter().filter(|finding| finding.rule == rule).count();
            let all = findings.clone();
            findings.retain(|Finding { rule, .. }| {
                !rule.is_about_needs() || count(&all, *rule) > count(&earlier, *rule)
            });
        }
        super::fold::fold(findings).into_iter().map(|Finding { rule, diagnostic, .. }| {
            let severity = if rule.is_about_needs() { Severity::Warning } else { Severity::Note };
            Diagnostic { severity, ..diagnostic }
        })
    })
}

/// Runs the lint rules on one file at a time, for the files of one scope.
struct Linter<'a> {
    names: NameResolver<'a>,
    granted: Vec<String>,
}

impl<'a> Linter<'a> {
    fn new(workspace: &'a Workspace<'a>, scope: &'a Scope) -> Self {
        Self {
            names: NameResolver::new(workspace, scope),
            granted: granted_in_settings(workspace, scope),
        }
    }

    fn findings(&self, site: &Site) -> Vec<Finding> {
        let Ok(prompt_file) = self.names.workspace.prompt_file(&site.file) else { return vec![] };
        let options = CheckOptions::default();
        let (kind, has_folder) =
            if site.skill.is_some() { (Kind::Skill, true) } else { (Kind::Command, false) };
        let target = CheckTarget {
            kind,
            has_folder,
            ..CheckTarget::skill(&site.scope, &site.file, Ok(&prompt_file))
        };
        let context = CheckContext {
            granted_in_settings: &self.granted,
            ..CheckContext::new(&site.scope, &options, &self.names)
        };
        let mut findings = redact_and_silence(
            Some(&prompt_file),
            check_file(&CheckedFile::new(&context, &target, &prompt_file), Extent::FileOnly),
        );
        findings.retain(|Finding { rule, diagnostic, .. }| {
            rule.is_worth_a_note()
                && (!rule.is_about_needs() || diagnostic.severity > Severity::Note)
        });
        findings
    }
}
