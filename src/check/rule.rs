//! What a rule is: its code, level, group, explanation and checks.

use include_dir::{Dir, include_dir};

use super::page::CheckedFile;
use super::rules::RULES;
use super::targets::CheckTargets;
use super::{CheckOptions, Finding, Rule};
use crate::base::diagnostic::Severity;
use crate::base::program;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Group {
    Loading,
    Frontmatter,
    Names,
    Description,
    Body,
    Files,
    Safety,
    Agents,
    Standard,
}

/// A function that finds faults, by what it needs.
#[derive(Clone, Copy)]
pub(super) enum Check {
    /// Where pages lie, and what lies beside them. It runs once.
    Targets(fn(&CheckTargets, &CheckOptions, &mut Vec<Finding>)),
    /// A page's text.
    Text(fn(&CheckedFile, &mut Vec<Finding>)),
    /// A page's settings. It is skipped where the frontmatter cannot be read.
    Settings(fn(&CheckedFile, &mut Vec<Finding>)),
    /// A page and the other files in its folder. It is skipped for commands without one, and for notes.
    Folder(fn(&CheckedFile, &mut Vec<Finding>)),
}

pub(super) struct RuleInfo {
    pub name: &'static str,
    pub severity: Severity,
    pub group: Group,
    pub explanation: &'static [&'static str],
    pub flags: RuleFlags,
}

pub(super) struct RuleFlags {
    /// It holds for any agent, and so under every profile.
    pub is_universal: bool,
    /// Commands that write a page do not mention it. A fresh page's TODOs are no news, nor is a grant just chosen.
    pub is_only_for_check: bool,
    /// A command that changes a skill mentions only those of its findings that the change creates.
    pub is_about_needs: bool,
    /// All its findings in one file have one cause, even where their messages differ.
    pub has_one_cause: bool,
}

/// Defines a file's rules as `Variant = "code", Level, Group, flags;`. A rule's doc comment is its explanation.
macro_rules! define_rules {
    (checks: [$($kind:ident($check:ident)),+];
     $($(#[doc = $line:literal])+ $rule:ident = $name:literal, $severity:ident, $group:ident $(, $flag:ident)*;)+) => {
        use crate::check::rule::{Check, Group, RuleFlags, RuleInfo};

        pub(super) const CHECKS: &[Check] = &[$(Check::$kind($check)),+];
        $(#[allow(non_upper_case_globals, clippy::needless_update)]
        pub(super) const $rule: RuleInfo = RuleInfo {
            name: $name,
            severity: crate::base::diagnostic::Severity::$severity,
            group: Group::$group,
            explanation: &[$($line),+],
            flags: RuleFlags { $($flag: true,)* ..RuleFlags { is_universal: false, is_only_for_check: false, is_about_needs: false, has_one_cause: false } },
        };)+
    };
}
pub(super) use define_rules;

impl Rule {
    pub fn all() -> impl Iterator<Item = Self> {
        RULES.iter().map(|(rule, ..)| *rule)
    }

    pub fn named(name: &str) -> Result<Self, String> {
        Self::all().find(|rule| rule.name() == name).ok_or_else(|| {
            match crate::skill::name::similar(name, Self::all().map(Self::name)).first() {
                Some(near) => format!("there is no rule `{name}`; did you mean `{near}`?"),
                None => format!("there is no rule `{name}`"),
            }
        })
    }

    fn info(self) -> &'static RuleInfo {
        &RULES[self as usize].1
    }

    pub fn name(self) -> &'static str {
        self.info().name
    }

    /// The most that a finding can be.
    pub fn severity(self) -> Severity {
        self.info().severity
    }

    pub fn group(self) -> Group {
        self.info().group
    }

    /// In Markdown. The first paragraph gives its level, and the second sums it up.
    pub fn explanation(self) -> String {
        let lines =
            self.info().explanation.iter().map(|line| line.strip_prefix(' ').unwrap_or(line));
        program::hint(&lines.collect::<Vec<_>>().join("\n"))
    }

    /// In Markdown: files that the rule reports, and the same files put right. A test runs both.
    pub fn example(self) -> &'static str {
        static EXAMPLES: Dir = include_dir!("$CARGO_MANIFEST_DIR/src/check/examples");
        EXAMPLES
            .get_file(format!("{}.md", self.name()))
            .and_then(|file| file.contents_utf8())
            .unwrap_or_default()
    }

    pub fn summary(self) -> String {
        let paragraph =
            self.explanation().split("\n\n").nth(1).unwrap_or_default().replace('\n', " ");
        paragraph.split_inclusive(". ").next().unwrap_or_default().trim_end().to_owned()
    }

    /// Whether it is reported under these options' profile and agents.
    pub(super) fn applies(self, options: &CheckOptions) -> bool {
        if options.is_for_other_agents {
            return self.info().flags.is_universal
                || [Self::AgentRejects, Self::PageName, Self::DanglingLink].contains(&self);
        }
        options.is_for_claude()
            || self.info().flags.is_universal
            || [Group::Standard, Group::Agents].contains(&self.group())
    }

    pub(super) fn has_one_cause(self) -> bool {
        self.info().flags.has_one_cause
    }

    pub(super) fn is_about_needs(self) -> bool {
        self.info().flags.is_about_needs
    }

    /// Whether a command that writes a page should mention it.
    pub(super) fn is_worth_a_note(self) -> bool {
        self.severity() > Severity::Note && !self.info().flags.is_only_for_check
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_rule_has_its_own_code_and_an_explanation_that_starts_with_its_level() {
        for rule in Rule::all() {
            assert_eq!(Rule::named(rule.name()), Ok(rule));
            let level = ["Advice", "Warning", "Error"][rule.severity() as usize];
            assert!(
                rule.explanation().starts_with(level) && rule.summary().ends_with('.'),
                "{}",
                rule.name()
            );
        }
    }
}
