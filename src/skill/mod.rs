//! Code about a single skill: parsing and editing its SKILL.md, and its name, sections and level.

pub mod content;
pub mod description;
pub mod directives;
pub mod dollars;
pub mod editor;
pub mod language;
pub mod level;
pub mod merge;
pub mod name;
pub mod section;

mod prompt_file;

pub use self::prompt_file::PromptFile;
