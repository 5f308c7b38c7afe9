//! Holds. A hold is a reason to leave part of a change undone until the user decides, together with
//! the remedies that the user can choose from.

use self::Remedy::{Force, Keep, Merge, Rename, Repair};
use crate::base::diagnostic::{Diagnostic, Severity};
use crate::base::error::Error;
use crate::base::program;

#[derive(Clone, Debug)]
pub struct Hold {
    pub kind: HoldKind,
    /// The warning to show. The message is printed after "held `/name`: ".
    pub diagnostic: Diagnostic,
    /// The user's options, with the recommended remedy first. `--accept` picks the first remedy.
    pub remedies: Vec<OfferedRemedy>,
}

/// A way to resolve a hold. Each remedy has a flag of the same name, such as `--merge`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Remedy {
    Merge,
    Rename,
    Repair,
    Keep,
    /// Make the change anyway, and accept the consequence that the hold reported.
    Force,
}

impl Remedy {
    /// Describes what the remedy does when it is applied to several commands at once. Returns
    /// `None` for `Force`, whose effect depends on the kind of hold.
    pub fn for_many(self) -> Option<&'static str> {
        match self {
            Merge => Some("merge the commands' changes into their skills"),
            Rename => Some("give each skill an unused name"),
            Repair => Some("fix the commands' frontmatter, so that the settings in it take effect"),
            Keep => Some("make the skills and keep the commands"),
            Force => None,
        }
    }
}

/// A remedy, with a phrase that says what the remedy does. The phrase is printed in a hint: "keep
/// both" becomes "to keep both, run …".
pub type OfferedRemedy = (Remedy, &'static str);

const RENAME: OfferedRemedy = (Rename, "keep both");
const MERGE: OfferedRemedy = (Merge, "merge the command's changes into the skill");
const KEEP: OfferedRemedy = (Keep, "make the skill and keep the command");
const ACCEPT: OfferedRemedy = (Force, "go ahead anyway");
const MOVE_ANYWAY: OfferedRemedy =
    (Force, "move the command anyway and fix the reference yourself");

macro_rules! holds {
    ($($(#[doc = $line:literal])+ $kind:ident = $code:literal [$($remedy:expr),*], $cause:literal;)*) => {
        /// The reasons for a hold. Each variant's doc comment is also shown to users, by
        /// `--explain` and in the book.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum HoldKind { $($kind,)* }

        impl HoldKind {
            pub const ALL: &[Self] = &[$(Self::$kind),*];

            pub fn code(self) -> &'static str {
                match self { $(Self::$kind => $code,)* }
            }

            /// The reason as a phrase for several commands. The phrase is printed after "held 12
            /// commands ".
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
    /// A skill with the same name overrides the command, so the command never runs. If the command
    /// is obsolete, delete it. If the skill was made from an earlier version of the command,
    /// `--merge` merges the command's later changes into the skill.
    HiddenBySkill = "hidden-by-skill" [RENAME],
        "that a skill of the same name overrides";
    /// A file or folder already exists at the path where the skill's folder would be created.
    FolderTaken = "folder-taken" [RENAME],
        "whose skill folders already exist";
    /// With `--merge`: the same lines were edited in different ways in the command and in the skill
    /// that was made from it. Edit those lines to be the same in both files. Conflict markers are
    /// never written into a skill, because the model would read the markers as instructions.
    MergeConflict = "merge-conflict" [],
        "whose changes conflict with changes in their skills";
    /// Two commands would get the same skill folder. For example, `git/commit.md` and
    /// `git-commit.md` would both become `skills/git-commit`.
    FolderWanted = "folder-wanted" [(Rename, "migrate both")],
        "that would get the same skill folder as another command";
    /// An existing skill already uses the new name in the `name:` field of its frontmatter.
    NameDeclared = "name-declared" [RENAME, ACCEPT],
        "whose names are already used in a skill's `name:` field";
    /// After the change, typing a slash name such as `/deploy` would run a different file, or
    /// nothing. This can happen when another scope uses the same name, because Claude Code's
    /// precedence rules for skills differ from those for commands.
    WinnerChanges = "winner-changes" [RENAME, ACCEPT],
        "whose migration would change what a slash name runs";
    /// With `--from`: the skill would override one of Claude Code's built-in commands.
    HidesBuiltIn = "hides-built-in" [RENAME, ACCEPT],
        "that would override built-in commands";
    /// A skill cannot have the command's name, because the name is reserved, too long, or not valid
    /// in the `name:` field.
    UnusableName = "unusable-name" [(Rename, "use another name")],
        "whose names are not allowed for a skill";
    /// Claude Code cannot parse the command's frontmatter, so Claude Code ignores every setting in
    /// the frontmatter. Fixing the frontmatter makes those settings take effect.
    BrokenFrontmatter = "broken-frontmatter" [(Repair, "fix the frontmatter")],
        "whose frontmatter Claude Code cannot read";
    /// The migration must edit the frontmatter, but the frontmatter is laid out so that adding one
    /// key would change another. Rewrite the frontmatter with one `key: value` on each line.
    UnusualFrontmatter = "unusual-frontmatter" [],
        "whose frontmatter cannot be edited";
    /// The command contains `${CLAUDE_SKILL_DIR}`. Claude Code leaves that text unchanged in a
    /// command, but replaces it with a folder path in a skill.
    SkillDir = "skill-dir" [ACCEPT],
        "in which `${CLAUDE_SKILL_DIR}` would change from plain text to a path";
    /// A command can be a folder with a `SKILL.md`, such as `commands/pack/SKILL.md`. The migration
    /// moves that whole folder to `skills/`. This command's folder also contains another command,
    /// which would stop loading after the move.
    InnerCommand = "inner-command" [ACCEPT, KEEP],
        "that are folders with other commands inside";
    /// A script, a build file or a hook refers to the command's file, or reads the folder that
    /// contains the file. `skill migrate` cannot tell what that program does with the path, so it
    /// does not rewrite the path.
    NamedByProgram = "named-by-program" [KEEP, MOVE_ANYWAY],
        "whose files are used by a script or another program";
    /// After the move, a hook, a shell injection (!`command`) or an `@path` include would no longer
    /// find a file that it needs. There is no way to rewrite the path so that it works from the new
    /// location.
    NeedBreaks = "need-breaks" [KEEP, MOVE_ANYWAY],
        "whose move would break a hook, a shell injection or an `@path` include";
    /// The skill listing that the model sees has a size limit, and the new skills would push some
    /// descriptions out of the listing. `--accept listing-shrinks` raises `skillListingBudgetFraction`
    /// just enough to keep every description. A plugin cannot change that setting. If you accept
    /// this hold in a plugin, the descriptions that do not fit are left out of the listing. A
    /// migrated command such as `/git:commit` is listed under two names, `git:commit` and
    /// `git-commit`. `--portable` keeps only `git-commit`, which often saves enough room to avoid
    /// this hold.
    ListingShrinks = "listing-shrinks" [ACCEPT],
        "whose skills would push descriptions out of the skill listing";
    /// A file refers to the command's path, but `skill` cannot update that file because the file is
    /// not UTF-8.
    NamedInUnknownEncoding = "named-in-unknown-encoding" [KEEP, MOVE_ANYWAY],
        "that a file in an unknown encoding refers to";
    /// A file refers to the command's path, but `skill` is not allowed to edit that file. There are
    /// two possible reasons. The file is outside git's sparse checkout. Or you passed `--global`,
    /// which edits only your personal files, and the file is in the current project.
    NamedOutside = "named-outside" [KEEP, MOVE_ANYWAY],
        "whose paths appear in a file that a migration may not edit";
    /// The move would have a side effect: a skill or a command would stop loading, start loading,
    /// or get different settings. For example, a git worktree stops loading the main checkout's
    /// skills once the worktree has its own `skills` folder.
    LoadingChanges = "loading-changes" [ACCEPT],
        "whose move would change which skills or commands load";
    /// After the move, git would commit a git-ignored file, ignore a committed file, or apply a
    /// different filter such as git-crypt. Adding lines to `.gitignore` or `.gitattributes` cannot
    /// prevent the difference. You cannot accept this hold if git would then commit a git-ignored
    /// file, or commit a file without its filter.
    GitStatus = "git-status" [ACCEPT],
        "whose move would change what git ignores, commits or filters";
    /// The change would bring a file with a secret into a repository, where git would commit the
    /// file. Remove the secret, or add the file to `.gitignore`.
    Credentials = "credentials" [(Force, "let git commit the credentials")],
        "with credentials that git would commit";
    /// Git is not installed or has failed, so `skill` cannot tell which files git would commit.
    /// Make sure that `git status` works in the project.
    GitUnknown = "git-unknown" [ACCEPT],
        "whose git status could not be read";
    /// The file is marked skip-worktree or assume-unchanged, so git does not commit local edits to
    /// the file. After a move, the new file has no such mark and git would commit the edits. Run
    /// the `git update-index` command that the message shows.
    GitOverlooks = "git-overlooks" [KEEP],
        "that are marked skip-worktree or assume-unchanged in git";
    /// The command belongs to a git submodule. Run the migration inside that submodule.
    OtherRepository = "other-repository" [KEEP],
        "that belong to another repository";
    /// With `--verify`: your installed Claude Code treats the new skill differently from the
    /// original command. Please report this as a bug in `skill`.
    ClientDiffers = "client-differs" [],
        "that would behave differently as skills in your Claude Code";
    /// A symlink points to the command or to the command's folder. Moving the command would break
    /// the symlink.
    LinkedTo = "linked-to" [KEEP, MOVE_ANYWAY],
        "that a symlink points to";
    /// The folder that contains the command is a symlink, so another tool may be reading the same
    /// files.
    LinkedFolder = "linked-folder" [KEEP],
        "in a symlinked folder, which another tool may share";
    /// The command file is a symlink, and the migration would have to edit the file that the
    /// symlink points to. With `--from`, this hold means that the symlink points outside the
    /// project.
    LinkedFile = "linked-file" [KEEP, (Force,
        "make the skill from an edited copy of the symlink's target")],
        "that are symlinks";
    /// The `skills` folder is a symlink, so other tools may also load any skill that is written to
    /// that folder.
    LinkedSkills = "linked-skills" [(Force, "write through the symlink anyway")],
        "whose skills would be written through a symlink";
    /// `skill` edits or moves a file by replacing it with a new file. This file has other hard
    /// links, which would keep the old text. Or the file belongs to a Unix group that you are not
    /// allowed to give to the new file.
    Irreplaceable = "irreplaceable" [KEEP, ACCEPT],
        "whose files have other hard links, or belong to a Unix group that you are not in";
    /// Because of a symlink, the command is the same file as another command or skill. Claude Code
    /// loads only one of the two, but would load both after the migration. Remove the symlink.
    SameFile = "same-file" [],
        "that are the same file as another command or skill";
    /// A setting, such as a permission rule, would stop applying after the change. `skill` cannot
    /// update the settings file, because the file cannot be edited or is outside the scope (project
    /// or personal) that you are changing. The hold's message shows the line to add to the settings
    /// file. If the setting is a deny rule, you must add the line: no flag resolves the hold.
    OutsideSetting = "outside-setting" [ACCEPT],
        "that would lose a setting, because the settings file cannot be updated";
    /// An existing setting, such as a permission rule, matches the skill's new name and would start
    /// to apply to the skill. Change that setting, or choose another name.
    SettingWouldApply = "setting-would-apply" [ACCEPT],
        "whose new names would match an existing setting";
    /// A settings file cannot be read, or the file mentions the command but is not valid JSON. Fix
    /// the settings file.
    InvalidSettings = "invalid-settings" [],
        "that depend on a settings file that cannot be read";
    /// The command's file cannot be read as text. The hold's message says how to fix the file.
    Unreadable = "unreadable" [],
        "that cannot be read";
    /// The command's file is too large or is nested in too many folders. The hold's message gives
    /// the limit.
    PastLimit = "past-limit" [],
        "that exceed a limit on size or folder depth";
    /// With `--from`: an earlier `skill migrate` already made a skill from this file. Either the
    /// file has changed since then, or an agent that you asked for cannot load the existing skill.
    /// For that agent, run `skill share`.
    MadeEarlier = "made-earlier" [],
        "that an earlier migration already made into skills";
    /// With `--from`: one of the agents that you named would refuse to load the skill,
    /// because of the skill's name or the length of its description.
    RefusedByAgent = "refused-by-agent" [],
        "that an agent would not load";
    /// With `--from`: the original prompt ran only when the user invoked it. One of the agents
    /// that you named with `--agent` has no setting for manual-only skills. That agent's model
    /// could therefore start the new skill by itself.
    NoManualSetting = "no-manual-switch" [(Force, "let the model start the skill")],
        "that an agent's model could start without being asked";
    /// With `--from`: the file uses a placeholder that skills do not support, or uses a placeholder
    /// where a skill would not expand it, such as in the path of an included file.
    LostPlaceholder = "lost-placeholder" [ACCEPT],
        "with a placeholder that skills do not support";
    /// With `--from`: the file limits which tools the model may use, and one of the agents that the
    /// skill is for has no way to set that limit in a skill.
    LostRestriction = "lost-restriction" [ACCEPT],
        "with a tool restriction that a skill cannot express";
    /// With `--from`: Gemini CLI escapes `{{args}}` inside a shell command, but a skill passes the
    /// user's arguments to the shell without escaping them.
    UnescapedArguments = "unescaped-arguments" [ACCEPT],
        "whose arguments would reach a shell unescaped";
    /// With `--from`: a shell injection (!`command`) runs only if an `allowed-tools` rule permits
    /// its command. The migration adds such a rule for each injection. Here, either the rule would
    /// also allow other commands, or no rule can match the injection's command.
    InexactGrant = "inexact-grant" [ACCEPT],
        "with a shell injection that no `allowed-tools` rule matches exactly";
    /// With `--from`: the file contains literal text such as `$1` that a skill would treat as a
    /// placeholder. No way of escaping the text works for every agent.
    TextExpands = "text-expands" [ACCEPT],
        "with literal text that a skill would treat as a placeholder";
}

impl HoldKind {
    /// Returns Markdown that explains why a command is held and lists the flags that resolve the
    /// hold.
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
                format!(
                    " `--accept {}` does that for every command held for this reason.",
                    self.code()
                )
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

    /// Removes all remedies, for a hold that no flag can resolve. `help` tells the user what to fix
    /// manually.
    pub fn by_hand(self, help: impl Into<String>) -> Self {
        Self { diagnostic: self.diagnostic.help(help), remedies: vec![], ..self }
    }

    pub fn offering_merge(mut self) -> Self {
        self.remedies.insert(0, MERGE);
        self
    }

    /// Whether the first remedy on offer is to move the command anyway, which breaks a reference to
    /// the command. The user must pass `--force` for that; `--accept` is not enough.
    pub fn needs_force(&self) -> bool {
        self.remedies.first() == Some(&MOVE_ANYWAY)
    }

    pub fn without(mut self, remedy: Remedy) -> Self {
        self.remedies.retain(|(offered, _)| *offered != remedy);
        self
    }

    /// Turns the hold into an error that stops the whole command. The message reads "cannot {what}:
    /// {the hold's message}", where `what` is a phrase such as "rename `deploy`".
    pub fn refusal(self, what: &str, has_force_flag: bool) -> Error {
        let help =
            (has_force_flag && self.offers(Force)).then_some("to go ahead anyway, add `--force`");
        let message = format!("cannot {what}: {}", self.diagnostic.message);
        let diagnostic = Diagnostic { message, severity: Severity::Error, ..self.diagnostic };
        Error::refused(help.into_iter().fold(diagnostic, Diagnostic::help))
    }

    pub fn offers(&self, remedy: Remedy) -> bool {
        self.remedies.iter().any(|(offered, _)| *offered == remedy)
    }
}
