//! Text in, values with byte spans out. Nothing here touches the disk, and nothing fails outright.

pub mod body;
pub mod code;
pub mod frontmatter;
pub mod json;
pub mod links;
pub mod outline;
pub mod quote;
pub mod repair;
pub mod secrets;
pub mod shell;
pub mod splice;
pub mod strict;
pub mod text;
pub mod tools;
pub mod yaml;
