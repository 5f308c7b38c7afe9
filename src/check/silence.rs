//! Which findings are shown: by profile, by level, and by what the user has silenced. Secrets never are.

use std::path::PathBuf;

use foldhash::HashSet;

use super::{CheckOptions, Finding, Group, Profile, Rule};
use crate::base::diagnostic::{Diagnostic, Severity};
use crate::base::error::{Error, Result};
use crate::base::limits;
use crate::files::{Tree, Unreadable};
use crate::syntax::json;
use crate::view::{Scope, ScopeKind, Workspace};

/// In a project's or a plugin's `.claude`, or in the personal scope.
const FILE: &str = "skill-check.json";
const VERSION: &str = "1";

pub struct Silenced {
    everywhere: Vec<Rule>,
    /// Rules, and the folder below which they are silenced.
    below: Vec<(PathBuf, Vec<Rule>)>,
}

impl Silenced {
    pub fn read(workspace: &Workspace, at_hand: &Scope, checked: &[Scope], allow: &[Rule]) -> Result<Self> {
        let projects =
            workspace.folder_scopes_from(&workspace.start).into_iter().filter(|scope| scope.kind == ScopeKind::Project);
        let scopes = projects.chain([at_hand.clone()]).chain(checked.iter().cloned());
        let read = |scope: Scope| {
            let folder = if scope.kind == ScopeKind::Personal { scope.folder } else { scope.base.join(".claude") };
            Ok((scope.base, read_file(workspace.tree, folder.join(FILE))?))
        };
        Ok(Self { everywhere: allow.to_vec(), below: scopes.map(read).collect::<Result<_>>()? })
    }

    pub fn apply(&self, options: &CheckOptions, mut findings: Vec<Finding>) -> Vec<Finding> {
        findings.retain_mut(|Finding { rule, diagnostic, .. }| {
            let is_below = |base| diagnostic.path.as_ref().is_some_and(|path| path.starts_with(base));
            let is_silenced = self.everywhere.contains(rule)
                || self.below.iter().any(|(base, it)| it.contains(rule) && is_below(base));

            // Under the standard, only what its validator rejects is an error.
            if options.profile != Profile::Claude
                && ![Group::Standard, Group::Agents, Group::Loading].contains(&rule.group())
            {
                diagnostic.severity = diagnostic.severity.min(Severity::Warning);
            }
            rule.applies(options) && !is_silenced && (options.advice || diagnostic.severity > Severity::Note)
        });
        findings
    }
}

/// Takes the lines that hold a secret out of the findings, whichever rule they come from.
pub fn redact(findings: &mut [Finding]) {
    let place = |it: &Finding| Some((it.diagnostic.path.clone(), it.diagnostic.excerpt.as_ref()?.line));
    let lines: HashSet<_> = findings.iter().filter(|it| it.rule == Rule::Secret).filter_map(place).collect();
    for finding in findings {
        // An excerpt may hold only the middle of a secret, so nothing of its line is shown.
        let is_on_secret_line = place(finding).is_some_and(|place| lines.contains(&place));
        finding
            .diagnostic
            .excerpt
            .iter_mut()
            .filter(|_| is_on_secret_line)
            .for_each(|it| (it.text, it.span) = (String::new(), 0..0));
    }
}

fn read_file(tree: Tree, path: PathBuf) -> Result<Vec<Rule>> {
    let source = match tree.text(&path, limits::PAGE_BYTES) {
        Ok(file) => file.text,
        Err(Unreadable::Missing) => return Ok(vec![]),
        Err(cause) => return Err(cause.refusal(&path)),
    };
    let invalid = |span, message: String| Error::failed(Diagnostic::error(message).at(&path, &source, span));
    let settings = json::parse(&source).map_err(|span| invalid(span, "this is not valid JSON".into()))?;
    if let Some(version) = json::property(&settings, "version").filter(|it| source[json::span(&it.value)] != *VERSION) {
        return Err(invalid(json::span(version), "this format version needs a newer `skill`".into()));
    }
    if let Some(other) = settings.properties.iter().find(|it| !["version", "allow"].contains(&it.name.as_str())) {
        return Err(invalid(json::span(other), "the only keys are `version` and `allow`".into()));
    }
    let names = json::strings(&settings, "allow").into_iter();
    names.map(|name| Rule::named(&name.value).map_err(|message| invalid(json::span(name), message))).collect()
}
