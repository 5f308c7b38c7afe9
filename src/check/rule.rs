//! The definition of a lint rule: its code, level, group, explanation and check functions.

use include_dir::{Dir, include_dir};

use super::checked_file::CheckedFile;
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

/// A function that looks for problems. The variant says what input the function needs.
#[derive(Clone, Copy)]
pub(super) enum Check {
    /// Looks at all the targets together, such as their locations and names. Runs once per
    /// `skill check`, not once per file.
    Targets(fn(&CheckTargets, &CheckOptions, &mut Vec<Finding>)),
    /// Looks at the text of one SKILL.md or command file.
    Text(fn(&CheckedFile, &mut Vec<Finding>)),
    /// Looks at the settings in one file's frontmatter. Skipped if the frontmatter cannot be
    /// parsed.
    Settings(fn(&CheckedFile, &mut Vec<Finding>)),
    /// Looks at a SKILL.md and the other files in its folder. Skipped for a command that has no
    /// folder, and when a subcommand such as `skill new` lints the files that it is about to write.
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
    /// The problem affects every coding agent, not just Claude Code, so the rule applies under
    /// every `--profile`.
    pub is_universal: bool,
    /// Only `skill check` reports the rule, and commands such as `skill new` do not. For example,
    /// the user already knows that a new skill has TODOs.
    pub is_only_for_check: bool,
    /// The rule reports a broken reference to something that the skill depends on, such as a file.
    /// A subcommand that changes a skill, such as `skill move`, shows these findings only if there
    /// are more of them after the change than before.
    pub is_about_needs: bool,
    /// The rule's findings in one file are merged into one, even if their messages differ.
    pub has_one_cause: bool,
}

/// Defines the lint rules of one file. Write each rule as `Variant = "code", Level, Group, flags;`.
/// A rule's doc comment becomes its text in `--explain` and in the book.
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
                Some(near) => format!("there is no lint rule `{name}`; did you mean `{near}`?"),
                None => format!("there is no lint rule `{name}`"),
            }
        })
    }

    fn info(self) -> &'static RuleInfo {
        &RULES[self as usize].1
    }

    pub fn name(self) -> &'static str {
        self.info().name
    }

    /// The rule's highest severity. A single finding may be lowered from this severity.
    pub fn severity(self) -> Severity {
        self.info().severity
    }

    pub fn group(self) -> Group {
        self.info().group
    }

    /// Returns the rule's explanation in Markdown. The first paragraph gives the level. The second
    /// paragraph starts with a one-sentence summary.
    pub fn explanation(self) -> String {
        let lines =
            self.info().explanation.iter().map(|line| line.strip_prefix(' ').unwrap_or(line));
        program::hint(&lines.collect::<Vec<_>>().join("\n"))
    }

    /// Returns a bad and a good example for the rule, in Markdown. A test runs the check on both
    /// examples.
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

    /// Whether the rule applies to the profile and the agents in `options`.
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

    /// Whether commands that write a SKILL.md, such as `skill new`, should report this rule's
    /// findings.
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
