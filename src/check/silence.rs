//! Which findings are shown: by profile, by level, and by what the user has silenced. Secrets never are.

use std::path::PathBuf;

use foldhash::HashSet;

use super::{CheckOptions, Finding, Group, Profile, Rule};
use crate::base::diagnostic::{Diagnostic, Severity};
use crate::base::error::{Error, Result};
use crate::view::configuration::Configuration;

pub struct Silenced {
    everywhere: Vec<Rule>,
    /// Rules, and the folder below which they are silenced.
    below: Vec<(PathBuf, Vec<Rule>)>,
}

impl Silenced {
    pub fn new(configuration: &Configuration, allow: &[Rule]) -> Result<Self> {
        let mut below = vec![];
        for file in &configuration.files {
            let invalid = |span, message| {
                Error::failed(Diagnostic::error(message).at(&file.path, &file.source, span))
            };
            let rules = file.allow.iter().map(|code| {
                Rule::named(&code.text).map_err(|message| invalid(code.span.clone(), message))
            });
            below.push((file.base.clone(), rules.collect::<Result<_>>()?));
        }
        Ok(Self { everywhere: allow.to_vec(), below })
    }

    pub fn apply(&self, options: &CheckOptions, mut findings: Vec<Finding>) -> Vec<Finding> {
        findings.retain_mut(|Finding { rule, diagnostic, .. }| {
            let is_below =
                |base| diagnostic.path.as_ref().is_some_and(|path| path.starts_with(base));
            let is_silenced = self.everywhere.contains(rule)
                || self.below.iter().any(|(base, it)| it.contains(rule) && is_below(base));

            // Under the standard, only what its validator rejects is an error.
            if options.profile != Profile::Claude
                && ![Group::Standard, Group::Agents, Group::Loading].contains(&rule.group())
            {
                diagnostic.severity = diagnostic.severity.min(Severity::Warning);
            }
            rule.applies(options)
                && !is_silenced
                && (options.advice || diagnostic.severity > Severity::Note)
        });
        findings
    }
}

/// Takes the lines that hold a secret out of the findings, whichever rule they come from.
pub fn redact(findings: &mut [Finding]) {
    let place =
        |it: &Finding| Some((it.diagnostic.path.clone(), it.diagnostic.excerpt.as_ref()?.line));
    let lines: HashSet<_> =
        findings.iter().filter(|it| it.rule == Rule::Secret).filter_map(place).collect();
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
