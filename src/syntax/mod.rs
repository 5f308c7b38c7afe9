//! Text in, values with byte spans out. Nothing here touches the disk, and nothing fails outright.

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
