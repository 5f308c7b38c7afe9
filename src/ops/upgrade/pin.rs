//! The reasons why a section stays in SKILL.md, and how each is explained to the user.

use std::fmt;

use crate::skill::section::Section;

/// The reason why a section is "pinned", which means that the section stays in SKILL.md.
#[derive(Clone, Debug, PartialEq)]
pub enum Pin {
    Title,
    Essential(Section),
    Contains(Section),
    /// The section contains this text, such as `$ARGUMENTS`, which Claude Code acts on only in
    /// SKILL.md.
    BodyOnly(String),
    Unclosed,
    Generated,
    /// The user asked to keep the section, with `--keep`.
    Kept,
    /// The section states rules. The user can still move the section with `--section`.
    Rules,
    /// The section does not look like reference material. The user can still move the section with
    /// `--section`.
    NotReference,
    /// A reference file has the section's name, so the author has already divided the text between
    /// the two. The user can still move the section with `--section`.
    HasOwnFile,
    /// The section has examples, which the model may never read, and only examples mention one of the
    /// skill's scripts. The user can still move the section with `--section`.
    IntroducesScript,
    /// Too much of the section would have to stay behind, or the part that stays would make no sense
    /// alone. The user can still move the section with `--section`.
    Entangled,
}

impl Pin {
    /// Whether the user can move the section anyway, with `--section`.
    pub fn can_be_overruled(&self) -> bool {
        matches!(
            self,
            Self::Rules
                | Self::NotReference
                | Self::HasOwnFile
                | Self::IntroducesScript
                | Self::Entangled
        )
    }
}

impl fmt::Display for Pin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Title => f.write_str("the section is the skill's title"),
            Self::Essential(Section::Process) | Self::Contains(Section::Process) => {
                f.write_str("the section contains steps")
            }
            Self::Essential(section) => {
                write!(f, "the section is the skill's {} section", section.title())
            }
            Self::Contains(section) => {
                write!(f, "the section contains the skill's {} section", section.title())
            }
            Self::BodyOnly(text) if text.contains('`') => {
                f.write_str("an injection only works in SKILL.md")
            }
            Self::BodyOnly(text) => write!(f, "`{text}` only works in SKILL.md"),
            Self::Unclosed => {
                f.write_str("the section has only one end of a code fence, comment or tag pair")
            }
            Self::Generated => f.write_str("a program generates the section"),
            Self::Kept => f.write_str("the section was passed to `--keep`"),
            Self::Rules => f.write_str("the section states rules"),
            Self::HasOwnFile => f.write_str("a reference file already has a similar name"),
            Self::IntroducesScript => {
                f.write_str("only examples mention one of the skill's scripts")
            }
            Self::Entangled => f.write_str("parts of the section are needed in SKILL.md"),
            Self::NotReference => f.write_str("every use of the skill may need the section"),
        }
    }
}
