//! Why a part of a change does not go ahead, and the ways forward.

use self::Remedy::{Force, Keep, Rename, Repair};
use crate::base::diagnostic::{Diagnostic, Severity};

#[derive(Clone, Debug)]
pub struct Hold {
    pub kind: HoldKind,
    /// Its message completes "left `/name` where it is: ".
    pub diagnostic: Diagnostic,
    /// The most sensible first.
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

/// A remedy, and its purpose, which completes "to …, run".
pub type OfferedRemedy = (Remedy, &'static str);

const RENAME: OfferedRemedy = (Rename, "keep both");
const KEEP: OfferedRemedy = (Keep, "make the skill and keep the command");
const ACCEPT: OfferedRemedy = (Force, "accept that");
const MOVE_ANYWAY: OfferedRemedy = (Force, "move it and fix that yourself");

macro_rules! holds {
    ($($kind:ident = $code:literal [$($remedy:expr),*];)*) => {
        /// The book's page on held commands explains each.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum HoldKind { $($kind,)* }

        impl HoldKind {
            pub const ALL: &[Self] = &[$(Self::$kind),*];

            pub fn code(self) -> &'static str {
                match self { $(Self::$kind => $code,)* }
            }

            fn remedies(self) -> Vec<OfferedRemedy> {
                match self { $(Self::$kind => vec![$($remedy),*],)* }
            }
        }
    };
}

holds! {
    HiddenBySkill = "hidden-by-skill" [RENAME];
    FolderTaken = "folder-taken" [RENAME];
    FolderWanted = "folder-wanted" [(Rename, "migrate both")];
    NameDeclared = "name-declared" [RENAME, ACCEPT];
    WinnerChanges = "winner-changes" [RENAME, ACCEPT];
    HidesBuiltIn = "hides-built-in" [RENAME, ACCEPT];
    UnusableName = "unusable-name" [(Rename, "give it another name")];
    BrokenFrontmatter = "broken-frontmatter" [(Repair, "fix it")];
    UnusualFrontmatter = "unusual-frontmatter" [];
    SkillDir = "skill-dir" [ACCEPT];
    Unlisted = "unlisted" [ACCEPT];
    InnerCommand = "inner-command" [ACCEPT, KEEP];
    NamedByProgram = "named-by-program" [KEEP, MOVE_ANYWAY];
    NamedInUnknownEncoding = "named-in-unknown-encoding" [KEEP, MOVE_ANYWAY];
    NamedOutside = "named-outside" [KEEP, MOVE_ANYWAY];
    LoadingChanges = "loading-changes" [ACCEPT];
    GitStatus = "git-status" [ACCEPT];
    GitUnknown = "git-unknown" [ACCEPT];
    GitOverlooks = "git-overlooks" [KEEP];
    OtherRepository = "other-repository" [KEEP];
    LinkedTo = "linked-to" [KEEP, MOVE_ANYWAY];
    LinkedFolder = "linked-folder" [KEEP];
    LinkedFile = "linked-file" [KEEP, (Force, "take an edited copy of its text")];
    LinkedSkills = "linked-skills" [(Force, "write the skill there")];
    Irreplaceable = "irreplaceable" [KEEP, ACCEPT];
    SameFile = "same-file" [];
    OutsideSetting = "outside-setting" [ACCEPT];
    SettingWouldApply = "setting-would-apply" [ACCEPT];
    InvalidSettings = "invalid-settings" [];
    Unreadable = "unreadable" [];
    PastLimit = "past-limit" [];
    MadeEarlier = "made-earlier" [];
    RefusedByAgent = "refused-by-agent" [];
    NoManualSwitch = "no-manual-switch" [(Force, "let its model start it")];
    LostPlaceholder = "lost-placeholder" [ACCEPT];
    LostRestriction = "lost-restriction" [ACCEPT];
    UnescapedArguments = "unescaped-arguments" [ACCEPT];
    InexactGrant = "inexact-grant" [ACCEPT];
    TextExpands = "text-expands" [ACCEPT];
}

impl HoldKind {
    /// Whether it comes from the surroundings, and so holds many commands for one reason.
    pub fn is_shared(self) -> bool {
        matches!(self, Self::LinkedFolder | Self::LinkedSkills | Self::LinkedTo | Self::NoManualSwitch)
    }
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

    pub fn offers(&self, remedy: Remedy) -> bool {
        self.remedies.iter().any(|(offered, _)| *offered == remedy)
    }
}
