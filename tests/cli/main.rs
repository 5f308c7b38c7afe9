//! End-to-end tests: each runs the built binary in a scratch project with a scratch home.
#![allow(clippy::disallowed_methods)]

#[cfg(unix)]
mod adoption;
mod agent_data;
mod agents;
mod agreement;
mod book;
mod causes;
mod check;
mod copies;
mod denials;
#[cfg(unix)]
mod disk;
mod extract;
mod formats;
#[cfg(unix)]
mod generated_git;
#[cfg(unix)]
mod git;
mod hints;
mod holds;
mod hook;
mod journal;
mod languages;
mod layers;
mod layouts;
mod leaks;
mod life;
mod limits;
mod list;
#[cfg(unix)]
mod merge;
mod migrate;
mod misses;
mod need_rules;
mod needs;
mod new;
mod noise;
#[cfg(unix)]
mod owners;
#[cfg(unix)]
mod privacy;
mod properties;
mod reference;
#[cfg(unix)]
mod released;
mod rename;
#[cfg(unix)]
mod rule_examples;
mod rules;
mod show;
mod support;
mod surroundings;
mod templates;
#[cfg(unix)]
mod terminal;
mod testing;
mod undo;
mod upgrade;
mod upgrade_files;
mod upgrade_fit;
mod upgrade_material;
mod upgrade_need;
mod upgrade_order;
mod upgrade_pointer;
mod upgrade_runs;
mod upgrade_split;
#[cfg(unix)]
mod upkeep;
#[cfg(unix)]
mod wizard;
