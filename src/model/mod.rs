//! What the product knows about skills and about the agents that load them.

pub mod agent;
pub mod claude;
pub mod level;
pub mod name;
pub mod section;
pub mod standard;
