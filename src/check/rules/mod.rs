//! The lint rules. To add a rule, write its file with `define_rules!` and add a line to the
//! `register!` list below.

pub(super) use self::agents::{check_file as check_for_agents, rejections};
use super::rule::{Check, RuleInfo};

/// Imports that most rule files need.
mod prelude {
    pub(super) use std::path::Path;

    pub(super) use foldhash::HashSet;

    pub(super) use crate::agents::claude;
    pub(super) use crate::base::diagnostic::quoted_list;
    pub(super) use crate::base::{paths, text};
    pub(super) use crate::check::checked_file::{CheckedFile, MAX_FINDINGS};
    pub(super) use crate::check::needs::CheckedNeed;
    pub(super) use crate::check::rule::define_rules;
    pub(super) use crate::check::targets::CheckTargets;
    pub(super) use crate::check::{CheckOptions, Finding, Fix, Rule};
    pub(super) use crate::skill::name;
    pub(super) use crate::syntax::body::SKILL_DIR;
    pub(super) use crate::syntax::frontmatter::Reading;
    pub(super) use crate::syntax::yaml::{Field, Value};
    pub(super) use crate::syntax::{links, shell};
    pub(super) use crate::view::ScopeKind;
    pub(super) use crate::view::needs::{Anchor, Base, PathNeed, Place, Resolution, Target, Usage};
}

macro_rules! register {
    ($($file:ident: $($rule:ident),+ $(=> $other:ident)?;)*) => {
        $(mod $file;)*
        #[cfg(test)]
        const SOURCES: &[&str] = &[$(include_str!(concat!(stringify!($file), ".rs"))),*];

        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Rule { $($($rule,)+)* }

        pub(super) const RULES: &[(Rule, RuleInfo)] = &[$($((Rule::$rule, $file::$rule),)+)*];
        /// For each rule file: the rules that it reports, and the functions that check them.
        pub(super) const CHECKS: &[(&[Rule], &[Check])] = &[$((&[$(Rule::$rule,)+ $(Rule::$other)?], $file::CHECKS),)*];
    };
}

// Findings at the same position are shown in the order of this list. `cargo fmt` does not find
// modules that a macro declares, so to format the rule files, run `rustfmt` on them directly.
// After `=>` stands another file's rule that this file reports too.
register! {
    misplaced: FlatFile, PageName, NestedSkill;
    reserved_name: ReservedName;
    broken_plugin: BrokenPlugin;
    broken_marketplace: BrokenMarketplace;
    not_in_plugin: NotInPlugin;
    link_as_text: LinkAsText;
    unreadable: TooLarge, DanglingLink, Encoding, Unreadable;
    git_ignored: GitIgnored;
    broken_frontmatter: BrokenFrontmatter => CutValue;
    loose_yaml: LooseYaml;
    cut_value: CutValue;
    repeated_key: RepeatedKey;
    misspelt_key: MisspeltKey;
    invalid_value: InvalidValue;
    uninvocable: Uninvocable;
    hidden_by_paths: HiddenByPaths;
    agent_without_fork: AgentWithoutFork;
    dead_hook: DeadHook;
    unknown_rule: UnknownRule;
    hides_builtin: HidesBuiltin;
    rivals: Hidden, DuplicateName => IneffectiveName;
    ineffective_name: IneffectiveName;
    windows_name: WindowsName;
    dead_preload: DeadPreload;
    missing_description: MissingDescription;
    description: TodoDescription, VagueDescription, LongDescription;
    same_description: SameDescription;
    listing_over_budget: ListingOverBudget;
    arguments: OneBasedArgument, ReplacedDollar;
    injections: ExampleInjection, UngrantedInjection, InjectedArgument;
    misspelt_variable: MisspeltVariable;
    foreign_placeholder: ForeignPlaceholder;
    named: MissingAgent, MissingPrefix, ManualCall, ForkAsksUser;
    long_body: LongBody;
    missing_section: MissingSection;
    todo: Todo;
    dead_link: DeadLink, MissingInclude, WrongCase;
    assumed_install: AssumedInstall;
    scripts: MissingScript, RelativeScript, NotExecutable, CommonjsScript, CrlfShebang, GrantMismatch => InertVariable;
    unused_reference: UnusedReference;
    copies: StaleCopy, EditedCopy;
    inert_variable: InertVariable, UnquotedPath;
    codex_disagrees: CodexDisagrees;
    unrestricted_bash: UnrestrictedBash;
    secret: Secret;
    reincluded_credentials: ReincludedCredentials;
    home_path: HomePath;
    invisible_character: InvisibleCharacter;
    side_effects: SideEffects;
    agents: AgentRejects, AgentCannotSee, AgentIgnores, AgentDiffers;
    standard: StandardFrontmatter, StandardKey, StandardName, StandardDescription, Upload;
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `--since` skips a file's checks by the rules that are listed for it.
    #[test]
    fn each_file_reports_only_the_rules_that_are_listed_for_it() {
        let reported = regex::Regex::new(r"\bRule::([A-Z]\w+)").unwrap();
        for (source, (rules, _)) in SOURCES.iter().zip(CHECKS) {
            for found in reported.captures_iter(source) {
                let is_listed = rules.iter().any(|rule| format!("{rule:?}") == found[1]);
                assert!(is_listed, "the file of {rules:?} reports {}", &found[1]);
            }
        }
    }
}
