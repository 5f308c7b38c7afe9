//! Which findings are shown: by profile, by level, and by what the user has silenced.

use std::path::PathBuf;

use super::page::Inspection;
use super::{Finding, Group, Options, Profile, Rule, Subject};
use crate::base::diagnostic::{Diagnostic, Severity};
use crate::base::error::{Error, Result};
use crate::base::{limits, text};
use crate::files::{Tree, Unreadable};
use crate::syntax::json;
use crate::view::{Scope, ScopeKind, Workspace};

/// In a project's or a plugin's `.claude`, or in the personal scope.
const FILE: &str = "skill-check.json";
const VERSION: &str = "1";
/// A comment in frontmatter, which the model never sees.
const COMMENT: &str = "# skill-check: allow ";

pub struct Silenced {
    everywhere: Vec<Rule>,
    /// Rules, and the folder below which they are silenced.
    below: Vec<(PathBuf, Vec<Rule>)>,
}

impl Silenced {
    pub fn read(workspace: &Workspace, at_hand: &Scope, checked: &[&Scope], allow: &[Rule]) -> Result<Self> {
        let projects = workspace.loaded_scopes().into_iter().filter(|scope| scope.kind == ScopeKind::Project);
        let scopes = projects.chain([at_hand.clone()]).chain(checked.iter().map(|scope| (*scope).clone()));
        let read = |scope: Scope| {
            let folder = if scope.kind == ScopeKind::Personal { scope.folder } else { scope.base.join(".claude") };
            Ok((scope.base, read_file(folder.join(FILE))?))
        };
        Ok(Self { everywhere: allow.to_vec(), below: scopes.map(read).collect::<Result<_>>()? })
    }

    pub fn apply(
        &self,
        subject: &Subject,
        page: Option<&Inspection>,
        options: &Options,
        mut findings: Vec<Finding>,
    ) -> Vec<Finding> {
        let (allowed, slips) = page.map(allowed_in_page).unwrap_or_default();
        findings.extend(slips);
        findings.retain(|finding| !allowed.contains(&finding.rule));
        findings.iter_mut().for_each(|finding| _ = finding.diagnostic.path.get_or_insert_with(|| subject.path.into()));
        self.apply_to_scope(options, findings)
    }

    pub fn apply_to_scope(&self, options: &Options, mut findings: Vec<Finding>) -> Vec<Finding> {
        findings.retain_mut(|Finding { rule, diagnostic, .. }| {
            let is_below = |base| diagnostic.path.as_ref().is_some_and(|path| path.starts_with(base));
            let is_silenced = self.everywhere.contains(rule)
                || self.below.iter().any(|(base, it)| it.contains(rule) && is_below(base));
            let applies = options.is_for_claude()
                || [Group::Standard, Group::Agents].contains(&rule.group())
                || rule.is_universal();
            // Under the standard, only what its validator rejects is an error.
            if options.profile != Profile::Claude
                && ![Group::Standard, Group::Agents, Group::Loading].contains(&rule.group())
            {
                diagnostic.severity = diagnostic.severity.min(Severity::Warning);
            }
            applies && !is_silenced && (options.advice || diagnostic.severity > Severity::Note)
        });
        findings
    }
}

/// The rules that the page's own comments silence, and a finding for each name there that is no rule.
pub fn allowed_in_page(page: &Inspection) -> (Vec<Rule>, Vec<Finding>) {
    let (mut rules, mut slips) = (vec![], vec![]);
    let block = page.frontmatter.block.clone().unwrap_or_default();
    for (offset, line) in text::lines(&page.text[block.clone()]) {
        for name in
            line.trim_start().strip_prefix(COMMENT).unwrap_or_default().split([',', ' ']).filter(|it| !it.is_empty())
        {
            let start = block.start + offset + line.find(name).unwrap_or(0);
            match Rule::named(name) {
                Ok(rule) => rules.push(rule),
                Err(message) => slips.push(page.at(Rule::UnknownRule, start..start + name.len(), message)),
            }
        }
    }
    (rules, slips)
}

fn read_file(path: PathBuf) -> Result<Vec<Rule>> {
    let source = match Tree::DISK.text(&path, limits::PAGE_BYTES) {
        Ok(file) => file.text,
        Err(Unreadable::Missing) => return Ok(vec![]),
        Err(cause) => return Err(cause.refusal(&path)),
    };
    let slip = |span, message: String| Error::failed(Diagnostic::error(message).at(&path, &source, span));
    let settings = json::parse(&source).map_err(|span| slip(span, "this is not valid JSON".into()))?;
    if let Some(version) = json::property(&settings, "version").filter(|it| source[json::span(&it.value)] != *VERSION) {
        return Err(slip(json::span(version), "this format version needs a newer `skill`".into()));
    }
    if let Some(other) = settings.properties.iter().find(|it| !["version", "allow"].contains(&it.name.as_str())) {
        return Err(slip(json::span(other), "the only keys are `version` and `allow`".into()));
    }
    let names = json::strings(&settings, "allow").into_iter();
    names.map(|name| Rule::named(&name.value).map_err(|message| slip(json::span(name), message))).collect()
}
