//! One skill: its page, name, sections and level, and the editor of its page.

pub mod content;
pub mod description;
pub mod directives;
pub mod editor;
pub mod language;
pub mod level;
pub mod merge;
pub mod name;
pub mod section;

mod page;

pub use self::page::PromptFile;
