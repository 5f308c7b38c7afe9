//! Decides which findings are shown, by profile, by level and by the rules that the user silenced.
//! Also removes secrets from the findings.

use std::path::PathBuf;

use foldhash::HashSet;

use super::{CheckOptions, Finding, Group, Profile, Rule};
use crate::base::diagnostic::{Diagnostic, Severity};
use crate::base::error::{Error, Result};
use crate::view::configuration::Configuration;

pub struct Silenced {
    everywhere: Vec<Rule>,
    /// For each configuration file: its folder, and the lint rules that it silences in that folder.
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
                || self.below.iter().any(|(base, rules)| rules.contains(rule) && is_below(base));

            // Under the `standard` and `upload` profiles, only rules in the three groups below may
            // report errors. Errors from other rules become warnings, because the standard's
            // validator does not reject a skill for those problems.
            if options.profile != Profile::Claude
                && ![Group::Standard, Group::Agents, Group::Loading].contains(&rule.group())
            {
                diagnostic.severity = diagnostic.severity.min(Severity::Warning);
            }
            rule.applies(options)
                && !is_silenced
                && (options.advice || options.keeps_lowered || diagnostic.severity > Severity::Note)
        });
        findings
    }
}

/// Blanks the source excerpt of every finding on a line that contains a secret, whichever rule the
/// finding comes from.
pub fn redact(findings: &mut [Finding]) {
    let place = |finding: &Finding| {
        Some((finding.diagnostic.path.clone(), finding.diagnostic.excerpt.as_ref()?.line))
    };
    let lines: HashSet<_> =
        findings.iter().filter(|finding| finding.rule == Rule::Secret).filter_map(place).collect();
    for finding in findings {
        // Blank the whole excerpt. A shortened excerpt may contain only part of a secret, which
        // could not be recognised and masked.
        let is_on_secret_line = place(finding).is_some_and(|place| lines.contains(&place));
        finding
            .diagnostic
            .excerpt
            .iter_mut()
            .filter(|_| is_on_secret_line)
            .for_each(|excerpt| (excerpt.text, excerpt.span) = (String::new(), 0..0));
    }
}
