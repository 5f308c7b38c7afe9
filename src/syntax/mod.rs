//! Parsers for YAML, Markdown, JSON and shell code. They take text, and return values with their
//! byte spans. No parser reads the disk or aborts the command on bad input.

pub mod anchors;
pub mod body;
pub mod code;
pub mod frontmatter;
pub mod json;
pub mod links;
pub mod outline;
pub mod prose;
pub mod quote;
pub mod repair;
pub mod scalars;
pub mod shell;
pub mod splice;
pub mod tables;
pub mod tools;
pub mod words;
pub mod yaml;
