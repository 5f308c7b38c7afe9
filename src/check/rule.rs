//! The rules: their names and levels here, and their explanations in `rules.md`, which is also the book's page.

use crate::base::diagnostic::Severity;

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

macro_rules! rules {
    ($($group:ident { $($rule:ident = $name:literal, $severity:ident;)* })*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Rule { $($($rule,)*)* }

        const TABLE: &[(Rule, &str, Severity, Group)] = &[$($((Rule::$rule, $name, Severity::$severity, Group::$group),)*)*];
    };
}

rules! {
    Loading {
        FlatFile = "flat-file", Error;
        PageName = "page-name", Error;
        NestedSkill = "nested-skill", Error;
        ReservedName = "reserved-name", Error;
        TooLarge = "too-large", Error;
        DanglingLink = "dangling-link", Error;
        Encoding = "encoding", Error;
        Unreadable = "unreadable", Error;
        GitIgnored = "git-ignored", Warning;
    }
    Frontmatter {
        BrokenFrontmatter = "broken-frontmatter", Error;
        LooseYaml = "loose-yaml", Warning;
        CutValue = "cut-value", Error;
        RepeatedKey = "repeated-key", Warning;
        MisspeltKey = "misspelt-key", Error;
        InvalidValue = "invalid-value", Error;
        Uninvocable = "uninvocable", Error;
        AgentWithoutFork = "agent-without-fork", Warning;
        UnknownRule = "unknown-rule", Warning;
    }
    Names {
        HidesBuiltin = "hides-built-in", Warning;
        Hidden = "hidden", Warning;
        DuplicateName = "duplicate-name", Error;
        IneffectiveName = "ineffective-name", Warning;
    }
    Description {
        MissingDescription = "missing-description", Warning;
        TodoDescription = "todo-description", Warning;
        VagueDescription = "vague-description", Note;
        LongDescription = "long-description", Warning;
        ListingOverBudget = "listing-over-budget", Warning;
    }
    Body {
        OneBasedArgument = "one-based-argument", Warning;
        ReplacedDollar = "replaced-dollar", Warning;
        ExampleInjection = "example-injection", Warning;
        UngrantedInjection = "ungranted-injection", Warning;
        MisspeltVariable = "misspelt-variable", Error;
        LongBody = "long-body", Note;
        MissingSection = "missing-section", Note;
        Todo = "todo", Warning;
    }
    Files {
        DeadLink = "dead-link", Error;
        MissingScript = "missing-script", Error;
        RelativeScript = "relative-script", Error;
        NotExecutable = "not-executable", Error;
        CrlfShebang = "crlf-shebang", Error;
        GrantMismatch = "grant-mismatch", Warning;
        UnusedReference = "unused-reference", Warning;
        InertVariable = "inert-variable", Error;
    }
    Safety {
        UnrestrictedBash = "unrestricted-bash", Warning;
        Secret = "secret", Warning;
        HomePath = "home-path", Warning;
        InvisibleCharacter = "invisible-character", Warning;
        SideEffects = "side-effects", Warning;
    }
    Agents {
        AgentRejects = "agent-rejects", Error;
        AgentCannotSee = "agent-cannot-see", Warning;
        AgentIgnores = "agent-ignores", Warning;
        AgentDiffers = "agent-differs", Warning;
    }
    Standard {
        StandardFrontmatter = "standard-frontmatter", Error;
        StandardKey = "standard-key", Error;
        StandardName = "standard-name", Error;
        StandardDescription = "standard-description", Error;
        Upload = "upload", Error;
    }
}

const EXPLANATIONS: &str = include_str!("rules.md");

impl Rule {
    pub fn all() -> impl Iterator<Item = Self> {
        TABLE.iter().map(|(rule, ..)| *rule)
    }

    pub fn named(name: &str) -> Result<Self, String> {
        Self::all().find(|rule| rule.name() == name).ok_or_else(|| {
            match crate::skill::name::similar(name, Self::all().map(Self::name)).first() {
                Some(near) => format!("there is no rule `{name}`; did you mean `{near}`?"),
                None => format!("there is no rule `{name}`"),
            }
        })
    }

    pub fn name(self) -> &'static str {
        TABLE[self as usize].1
    }

    /// The most that a finding can be.
    pub fn severity(self) -> Severity {
        TABLE[self as usize].2
    }

    pub fn group(self) -> Group {
        TABLE[self as usize].3
    }

    /// Its section of `rules.md`, in Markdown. The first paragraph gives its level, and the second sums it up.
    pub fn explanation(self) -> &'static str {
        let (_, section) = EXPLANATIONS.split_once(&format!("\n### {}\n", self.name())).unwrap_or_default();
        section.split("\n##").next().unwrap_or_default().trim()
    }

    pub fn summary(self) -> String {
        let paragraph = self.explanation().split("\n\n").nth(1).unwrap_or_default().replace('\n', " ");
        paragraph.split_inclusive(". ").next().unwrap_or_default().trim_end().to_owned()
    }

    /// Whether it holds for any agent, and so under every profile.
    pub(super) fn is_universal(self) -> bool {
        use Rule::*;
        [TooLarge, DanglingLink, Encoding, Unreadable, TodoDescription, Todo, DeadLink, CrlfShebang, UnusedReference]
            .contains(&self)
            || [UnknownRule, VagueDescription, LongBody, MissingSection, Secret, HomePath, InvisibleCharacter]
                .contains(&self)
    }

    /// Whether a command that writes a page should mention it. A fresh page's TODOs are no news, nor is a grant that
    /// its author has just chosen; and whether settings allow an injection is not known from the page.
    pub(super) fn is_worth_a_note(self) -> bool {
        self.severity() > Severity::Note
            && ![Self::Todo, Self::TodoDescription, Self::UnrestrictedBash, Self::UngrantedInjection].contains(&self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_explanations_and_the_table_agree() {
        let explained: Vec<_> = EXPLANATIONS.lines().filter_map(|line| line.strip_prefix("### ")).collect();
        assert_eq!(explained, Rule::all().map(Rule::name).collect::<Vec<_>>());
        for rule in Rule::all() {
            let level = ["Advice", "Warning", "Error"][rule.severity() as usize];
            assert!(rule.explanation().starts_with(level) && rule.summary().ends_with('.'), "{}", rule.name());
        }
    }
}
