//! Why a part of a change does not go ahead, and the ways forward.

use self::Remedy::{Force, Keep, Merge, Rename, Repair};
use crate::base::diagnostic::{Diagnostic, Severity};
use crate::base::error::Error;
use crate::base::program;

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
    Merge,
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
            Merge => Some("take their changes into their skills"),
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
const MERGE: OfferedRemedy = (Merge, "take its changes into the skill");
const KEEP: OfferedRemedy = (Keep, "make the skill and keep the command");
const ACCEPT: OfferedRemedy = (Force, "accept that");
const MOVE_ANYWAY: OfferedRemedy = (Force, "move it and fix that yourself");

macro_rules! holds {
    ($($(#[doc = $line:literal])+ $kind:ident = $code:literal [$($remedy:expr),*], $cause:literal;)*) => {
        /// Each one's doc comment is its explanation, in `--explain` and in the book.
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

            fn doc_lines(self) -> &'static [&'static str] {
                match self { $(Self::$kind => &[$($line),+],)* }
            }

            fn remedies(self) -> Vec<OfferedRemedy> {
                match self { $(Self::$kind => vec![$($remedy),*],)* }
            }
        }
    };
}

holds! {
    /// A skill has the same name and overrides the command, so the command never runs. If it is obsolete, delete it. If the
    /// skill was made from an earlier version of it, `--merge` takes its changes into the skill.
    HiddenBySkill = "hidden-by-skill" [RENAME],
        "that a skill of the same name hides";
    /// Something else is where the skill's folder would be.
    FolderTaken = "folder-taken" [RENAME],
        "whose folders are taken";
    /// With `--merge`: the command and its skill have different changes in the same lines. Make those lines the same in both
    /// files. Conflict markers are never written into a skill, since the model would read them.
    MergeConflict = "merge-conflict" [],
        "whose changes conflict with their skills'";
    /// Another command would get the same folder, as `git/commit.md` and `git-commit.md` would.
    FolderWanted = "folder-wanted" [(Rename, "migrate both")],
        "whose folders other commands want";
    /// A skill already answers to the new name, through its `name:`.
    NameDeclared = "name-declared" [RENAME, ACCEPT],
        "whose names a skill claims with its `name:`";
    /// Afterwards a slash name would run something else, or nothing. A skill and a command rank differently against
    /// other scopes.
    WinnerChanges = "winner-changes" [RENAME, ACCEPT],
        "whose names would run something else";
    /// With `--from`: the skill would override one of Claude Code's own commands.
    HidesBuiltIn = "hides-built-in" [RENAME, ACCEPT],
        "that would hide built-ins";
    /// A skill cannot have the command's name, since it is reserved, too long, or no valid `name:`.
    UnusableName = "unusable-name" [(Rename, "use another name")],
        "whose names a skill cannot have";
    /// Claude Code cannot read the frontmatter, so all its settings are off. Fixing it switches them on.
    BrokenFrontmatter = "broken-frontmatter" [(Repair, "fix it")],
        "whose frontmatter Claude Code cannot read";
    /// No key can be added to the frontmatter without changing another. Write one `key: value` on each line.
    UnusualFrontmatter = "unusual-frontmatter" [],
        "whose frontmatter cannot be edited";
    /// The command contains `${CLAUDE_SKILL_DIR}`, which stays as typed in a command and expands in a skill.
    SkillDir = "skill-dir" [ACCEPT],
        "whose `${CLAUDE_SKILL_DIR}` would start to expand";
    /// The command's folder moves as a whole, and another command inside it would stop loading.
    InnerCommand = "inner-command" [ACCEPT, KEEP],
        "that have other commands in their folders";
    /// A script, a build file or a hook refers to the command's file or reads its folder. `skill` cannot know what that
    /// program does with the path.
    NamedByProgram = "named-by-program" [KEEP, MOVE_ANYWAY],
        "that a program uses";
    /// A hook, an injection or an include would no longer find what it needs, and no other spelling of its path works.
    NeedBreaks = "need-breaks" [KEEP, MOVE_ANYWAY],
        "whose move would break a hook, an injection or an include";
    /// The skills would push descriptions out of the skill listing. Accepting raises `skillListingBudgetFraction` just enough
    /// to keep them; in a plugin it accepts the loss. `--portable` often avoids the hold.
    ListingShrinks = "listing-shrinks" [ACCEPT],
        "whose skills would push descriptions out of the skill listing";
    /// A file that is not UTF-8 refers to the command's path, and cannot be edited.
    NamedInUnknownEncoding = "named-in-unknown-encoding" [KEEP, MOVE_ANYWAY],
        "that a file in an unknown encoding names";
    /// A file that may not be edited refers to the command's path. It is outside the sparse checkout or, with `--global`,
    /// in the current project.
    NamedOutside = "named-outside" [KEEP, MOVE_ANYWAY],
        "that a file out of reach names";
    /// A skill or a command would stop loading, start to load, or get another setting. For example, a worktree stops
    /// loading the main checkout's skills once it has a `skills` folder of its own.
    LoadingChanges = "loading-changes" [ACCEPT],
        "whose move would change what loads";
    /// Git would commit git-ignored text, stop committing text, or use another filter, and no rule can be added to prevent
    /// that. You can accept it only where nothing is exposed.
    GitStatus = "git-status" [ACCEPT],
        "that git would treat differently";
    /// The change brings a secret into a repository, where git would commit it. Remove the secret, or have git ignore its file.
    Credentials = "credentials" [(Force, "let git commit them")],
        "with credentials that git would commit";
    /// Git is missing or gives no answer, so what it would commit is unknown. Get `git status` to work.
    GitUnknown = "git-unknown" [ACCEPT],
        "on which git gave no answer";
    /// The file is marked skip-worktree or assume-unchanged, so git does not commit its local edits. It would commit them in a
    /// new file. Run the `git update-index` command that the message shows.
    GitOverlooks = "git-overlooks" [KEEP],
        "whose local edits git overlooks";
    /// The command belongs to a submodule. Migrate it there.
    OtherRepository = "other-repository" [KEEP],
        "that belong to another repository";
    /// With `--verify`: your Claude Code treats the skill differently from the command. Please report that.
    ClientDiffers = "client-differs" [],
        "that the client would treat differently";
    /// A symlink points to the command or to its folder, and would dangle.
    LinkedTo = "linked-to" [KEEP, MOVE_ANYWAY],
        "that a link leads to";
    /// The command's folder is a symlink, so another tool may share it.
    LinkedFolder = "linked-folder" [KEEP],
        "in a linked folder, which another tool may share";
    /// The command is a symlink, and its text needs an edit. With `--from`: the symlink leads out of the project.
    LinkedFile = "linked-file" [KEEP, (Force, "take an edited copy of its text")],
        "that are links";
    /// The `skills` folder is a symlink, so other tools may load what is written there.
    LinkedSkills = "linked-skills" [(Force, "write there anyway")],
        "whose skills would be written through a link";
    /// The file has other hard links, or a group that you cannot give to a new file.
    Irreplaceable = "irreplaceable" [KEEP, ACCEPT],
        "with other hard links, or a group that is not yours";
    /// Two names lead to one file, and Claude Code loads only one of them. Remove the symlink.
    SameFile = "same-file" [],
        "that share a file with another";
    /// A setting would stop applying, and its file is outside the scope or cannot be edited. Add the line that the message
    /// shows. The loss of a deny rule cannot be accepted.
    OutsideSetting = "outside-setting" [ACCEPT],
        "for which a setting out of reach would stop applying";
    /// A setting for the new name would start to apply. Change that setting, or choose another name.
    SettingWouldApply = "setting-would-apply" [ACCEPT],
        "for which a setting would start to apply";
    /// A settings file cannot be read, or refers to the command and is not valid JSON. Fix that file.
    InvalidSettings = "invalid-settings" [],
        "whose settings cannot be read";
    /// The command is not a readable text file. The message says what to do.
    Unreadable = "unreadable" [],
        "that cannot be read";
    /// The command is past a limit on size or depth. The message gives the limit.
    PastLimit = "past-limit" [],
        "that are past a limit";
    /// With `--from`: the file has a skill already, but has changed since. Or that skill needs `skill share` to reach an agent.
    MadeEarlier = "made-earlier" [],
        "whose skills an earlier run made";
    /// With `--from`: an agent would not load the skill, because of its name or the length of its description.
    RefusedByAgent = "refused-by-agent" [],
        "that an agent would not load";
    /// With `--from`: only the user could start the prompt, and one of the agents has no setting that keeps a skill from its
    /// model.
    NoManualSetting = "no-manual-switch" [(Force, "let the model decide")],
        "that an agent's model could start unasked";
    /// With `--from`: the file has a placeholder that skills lack, or that would not expand where it stands.
    LostPlaceholder = "lost-placeholder" [ACCEPT],
        "with a placeholder that a skill lacks";
    /// With `--from`: the file restricts the model's tools, and one of the agents cannot express that in a skill.
    LostRestriction = "lost-restriction" [ACCEPT],
        "with a restriction that a skill lacks";
    /// With `--from`: Gemini CLI escapes `{{args}}` inside a shell command. A skill hands the shell what was typed.
    UnescapedArguments = "unescaped-arguments" [ACCEPT],
        "whose arguments would reach a shell unescaped";
    /// With `--from`: the grant for an injection would allow other commands too, or no rule can cover it.
    InexactGrant = "inexact-grant" [ACCEPT],
        "whose injections no grant covers exactly";
    /// With `--from`: the file has text such as `$1`, which cannot be kept as it is for every agent.
    TextExpands = "text-expands" [ACCEPT],
        "with text that a skill would expand";
}

impl HoldKind {
    /// In Markdown: why a command is held, and the flags that resolve that.
    pub fn explanation(self) -> String {
        let why = Vec::from_iter(self.doc_lines().iter().map(|line| line.trim_start())).join("\n");
        let mut remedies = String::new();
        for (position, (remedy, purpose)) in self.remedies().into_iter().enumerate() {
            let flag = match remedy {
                Merge => "--merge",
                Rename => "--rename NAME=NEW",
                Repair => "--repair",
                Keep => "--keep",
                Force => "--force",
            };
            let for_all = if position == 0 {
                format!(" `--accept {}` does that for every such command.", self.code())
            } else {
                String::new()
            };
            let command = program::hint("`skill migrate NAME");
            remedies += &format!("\n- To {purpose}, run {command} {flag}`.{for_all}");
        }
        program::hint(&if remedies.is_empty() { why } else { format!("{why}\n{remedies}") })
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

    pub fn offering_merge(mut self) -> Self {
        self.remedies.insert(0, MERGE);
        self
    }

    /// Whether all that is left is to go ahead and break something. Only `--force` does that.
    pub fn needs_force(&self) -> bool {
        self.remedies.first() == Some(&MOVE_ANYWAY)
    }

    pub fn without(mut self, remedy: Remedy) -> Self {
        self.remedies.retain(|(offered, _)| *offered != remedy);
        self
    }

    /// The error of a command that this stops. `what` completes "cannot".
    pub fn refusal(self, what: &str, has_force_flag: bool) -> Error {
        let help =
            (has_force_flag && self.offers(Force)).then_some("to accept that, add `--force`");
        let message = format!("cannot {what}: {}", self.diagnostic.message);
        let diagnostic = Diagnostic { message, severity: Severity::Error, ..self.diagnostic };
        Error::refused(help.into_iter().fold(diagnostic, Diagnostic::help))
    }

    pub fn offers(&self, remedy: Remedy) -> bool {
        self.remedies.iter().any(|(offered, _)| *offered == remedy)
    }
}
