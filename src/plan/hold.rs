//! Why a part of a change does not go ahead, and the ways forward.

use self::Remedy::{Force, Keep, Rename, Repair};
use crate::base::diagnostic::{Diagnostic, Severity};
use crate::base::error::Error;

#[derive(Clone, Debug)]
pub struct Hold {
    pub kind: HoldKind,
    /// Its message completes "left `/name` where it is: ".
    pub diagnostic: Diagnostic,
    /// The most sensible first, which is the one that `--accept` takes.
    pub remedies: Vec<OfferedRemedy>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Remedy {
    Rename,
    Repair,
    Keep,
    /// Accept the change that was reported.
    Force,
}

impl Remedy {
    /// Its purpose where it is taken for many commands, unless that depends on the hold.
    pub fn for_many(self) -> Option<&'static str> {
        match self {
            Rename => Some("give each a free name"),
            Repair => Some("fix them, which switches their settings on"),
            Keep => Some("make the skills and keep the commands"),
            Force => None,
        }
    }
}

/// A remedy, and its purpose, which completes "to …, run".
pub type OfferedRemedy = (Remedy, &'static str);

const RENAME: OfferedRemedy = (Rename, "keep both");
const KEEP: OfferedRemedy = (Keep, "make the skill and keep the command");
const ACCEPT: OfferedRemedy = (Force, "accept that");
const MOVE_ANYWAY: OfferedRemedy = (Force, "move it and fix that yourself");

macro_rules! holds {
    ($($kind:ident = $code:literal [$($remedy:expr),*], $cause:literal;)*) => {
        /// The book's page on held commands explains each.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum HoldKind { $($kind,)* }

        impl HoldKind {
            pub const ALL: &[Self] = &[$(Self::$kind),*];

            pub fn code(self) -> &'static str {
                match self { $(Self::$kind => $code,)* }
            }

            /// Completes "left 12 commands ".
            pub fn cause(self) -> &'static str {
                match self { $(Self::$kind => $cause,)* }
            }

            fn remedies(self) -> Vec<OfferedRemedy> {
                match self { $(Self::$kind => vec![$($remedy),*],)* }
            }
        }
    };
}

holds! {
    HiddenBySkill = "hidden-by-skill" [RENAME],
        "that a skill of the same name hides";
    FolderTaken = "folder-taken" [RENAME],
        "whose folders are taken";
    FolderWanted = "folder-wanted" [(Rename, "migrate both")],
        "whose folders other commands want";
    NameDeclared = "name-declared" [RENAME, ACCEPT],
        "whose names a skill claims with its `name:`";
    WinnerChanges = "winner-changes" [RENAME, ACCEPT],
        "whose names would run something else";
    HidesBuiltIn = "hides-built-in" [RENAME, ACCEPT],
        "that would hide built-ins";
    UnusableName = "unusable-name" [(Rename, "use another name")],
        "whose names a skill cannot have";
    BrokenFrontmatter = "broken-frontmatter" [(Repair, "fix it")],
        "whose frontmatter Claude Code cannot read";
    UnusualFrontmatter = "unusual-frontmatter" [],
        "whose frontmatter cannot be edited";
    SkillDir = "skill-dir" [ACCEPT],
        "whose `${CLAUDE_SKILL_DIR}` would start to expand";
    InnerCommand = "inner-command" [ACCEPT, KEEP],
        "that have other commands in their folders";
    NamedByProgram = "named-by-program" [KEEP, MOVE_ANYWAY],
        "that a program uses";
    NeedBreaks = "need-breaks" [KEEP, MOVE_ANYWAY],
        "whose move would break a hook, an injection or an include";
    ListingShrinks = "listing-shrinks" [ACCEPT],
        "whose skills would push descriptions out of the skill listing";
    NamedInUnknownEncoding = "named-in-unknown-encoding" [KEEP, MOVE_ANYWAY],
        "that a file in an unknown encoding names";
    NamedOutside = "named-outside" [KEEP, MOVE_ANYWAY],
        "that a file out of reach names";
    LoadingChanges = "loading-changes" [ACCEPT],
        "whose move would change what loads";
    GitStatus = "git-status" [ACCEPT],
        "that git would treat differently";
    Credentials = "credentials" [(Force, "let git commit them")],
        "with credentials that git would commit";
    GitUnknown = "git-unknown" [ACCEPT],
        "on which git gave no answer";
    GitOverlooks = "git-overlooks" [KEEP],
        "whose local edits git overlooks";
    OtherRepository = "other-repository" [KEEP],
        "that belong to another repository";
    ClientDiffers = "client-differs" [],
        "that the client would treat differently";
    LinkedTo = "linked-to" [KEEP, MOVE_ANYWAY],
        "that a link leads to";
    LinkedFolder = "linked-folder" [KEEP],
        "in a linked folder, which another tool may share";
    LinkedFile = "linked-file" [KEEP, (Force, "take an edited copy of its text")],
        "that are links";
    LinkedSkills = "linked-skills" [(Force, "write there anyway")],
        "whose skills would be written through a link";
    Irreplaceable = "irreplaceable" [KEEP, ACCEPT],
        "with other hard links, or a group that is not yours";
    SameFile = "same-file" [],
        "that share a file with another";
    OutsideSetting = "outside-setting" [ACCEPT],
        "for which a setting out of reach would stop applying";
    SettingWouldApply = "setting-would-apply" [ACCEPT],
        "for which a setting would start to apply";
    InvalidSettings = "invalid-settings" [],
        "whose settings cannot be read";
    Unreadable = "unreadable" [],
        "that cannot be read";
    PastLimit = "past-limit" [],
        "that are past a limit";
    MadeEarlier = "made-earlier" [],
        "whose skills an earlier run made";
    RefusedByAgent = "refused-by-agent" [],
        "that an agent would not load";
    NoManualSwitch = "no-manual-switch" [(Force, "let the model decide")],
        "that an agent's model could start unasked";
    LostPlaceholder = "lost-placeholder" [ACCEPT],
        "with a placeholder that a skill lacks";
    LostRestriction = "lost-restriction" [ACCEPT],
        "with a restriction that a skill lacks";
    UnescapedArguments = "unescaped-arguments" [ACCEPT],
        "whose arguments would reach a shell unescaped";
    InexactGrant = "inexact-grant" [ACCEPT],
        "whose injections no grant covers exactly";
    TextExpands = "text-expands" [ACCEPT],
        "with text that a skill would expand";
}

impl Hold {
    pub fn new(kind: HoldKind, diagnostic: Diagnostic) -> Self {
        let diagnostic = Diagnostic { severity: Severity::Warning, ..diagnostic.code(kind.code()) };
        Self { kind, diagnostic, remedies: kind.remedies() }
    }

    pub fn note(self, note: impl Into<String>) -> Self {
        Self { diagnostic: self.diagnostic.note(note), ..self }
    }

    /// No flag settles this case of its kind. `help` says what the user can do.
    pub fn by_hand(self, help: impl Into<String>) -> Self {
        Self { diagnostic: self.diagnostic.help(help), remedies: vec![], ..self }
    }

    pub fn without(mut self, remedy: Remedy) -> Self {
        self.remedies.retain(|(offered, _)| *offered != remedy);
        self
    }

    /// The error of a command that this stops. `what` completes "cannot".
    pub fn refusal(self, what: &str, has_force_flag: bool) -> Error {
        let help = (has_force_flag && self.offers(Force)).then_some("to accept that, add `--force`");
        let message = format!("cannot {what}: {}", self.diagnostic.message);
        let diagnostic = Diagnostic { message, severity: Severity::Error, ..self.diagnostic };
        Error::refused(help.into_iter().fold(diagnostic, Diagnostic::help))
    }

    pub fn offers(&self, remedy: Remedy) -> bool {
        self.remedies.iter().any(|(offered, _)| *offered == remedy)
    }
}
