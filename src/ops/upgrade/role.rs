//! Guesses how often the model needs each section of a SKILL.md, from the section's heading, its
//! parent and its content.

use super::headings::{self, Topic};
use super::movable::SectionedSkill;
use crate::skill::section::{self, Section};

/// How often the model needs the text under a heading, which decides whether the text may move.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    EveryUse,
    /// The section that lists the steps.
    Process,
    Topic(Topic),
    /// Neither the heading's words nor its position say when the text is needed.
    Unknown,
}

/// The role of each section, by the index of its heading.
pub fn roles(skill: &SectionedSkill) -> Vec<Role> {
    let mut roles: Vec<Role> = vec![];
    for index in skill.indices() {
        let (title, essential) = (skill.title(index), skill.essential[index]);
        let parent = skill.parent_section(index);
        let (outer, own) = (parent.map_or(Role::Unknown, |parent| roles[parent]), Topic::of(title));
        let is_step = essential == Some(Section::Process) && headings::is_numbered_step(title);
        let is_in_output = skill.is_in_output(index);
        roles.push(match (outer, own) {
            _ if skill.is_title(index) => Role::EveryUse,
            _ if skill.leads_to_files(&skill.own_span(index)) && !skill.is_pointer(index) => {
                Role::EveryUse
            }
            _ if skill.is_lettered_step(index) && outer != Role::Topic(Topic::Trouble) => {
                Role::EveryUse
            }
            // The numbered parts of a document that the skill writes are not steps.
            _ if is_in_output && headings::is_numbered_step(title) => Role::EveryUse,
            (Role::Topic(Topic::Step), Some(topic @ (Topic::Examples | Topic::Trouble))) => {
                Role::Topic(topic)
            }
            (Role::Topic(Topic::Step), _) => outer,
            (Role::Topic(_), _) if is_step => outer,
            _ if is_step => Role::Topic(Topic::Step),
            (Role::Topic(_), _) if essential == Some(Section::Process) => outer,
            _ if essential == Some(Section::Process) => Role::Process,
            _ if essential.is_some() => Role::EveryUse,
            // As a numbered step, "Common Issues" are what the skill looks for in the user's work.
            (Role::Process, Some(topic))
                if !headings::is_numbered_step(title)
                    || topic == Topic::Trouble && !headings::mentions(title, "common") =>
            {
                Role::Topic(topic)
            }
            (Role::Process, _) if skill.handles_failed_steps(index) => Role::Topic(Topic::Trouble),
            (Role::Process, _) => Role::Topic(Topic::Step),
            (Role::Topic(topic), _) => Role::Topic(own.unwrap_or(topic)),
            (_, Some(Topic::Trouble)) if headings::is_central(title) => Role::EveryUse,
            (_, Some(topic @ (Topic::Examples | Topic::Trouble))) => Role::Topic(topic),
            _ if skill.is_part_of_one_list(index) => Role::EveryUse,
            _ if skill.handles_failed_steps(index) => Role::Topic(Topic::Trouble),
            (_, Some(Topic::Result)) if headings::announces_several_templates(title) => {
                Role::Topic(Topic::Result)
            }
            _ if headings::is_catalogue(title) => Role::Topic(Topic::Lookup),
            _ if headings::is_for_every_use(title) => Role::EveryUse,
            (_, Some(topic)) => Role::Topic(topic),
            (Role::EveryUse, _) => outer,
            // Outside the Process section, "4. Testing" is more often a chapter than a step.
            _ if section::is_step(title) => Role::Topic(Topic::Step),
            _ if headings::is_numbered_step(title) && skill.gives_orders(&skill.span(index)) => {
                Role::Topic(Topic::Step)
            }
            _ if headings::is_numbered_step(title) => Role::Topic(Topic::Lookup),
            _ if skill.gives_orders(&skill.own_span(index)) => Role::EveryUse,
            // The subsections of such a chapter take its role, whatever their own headings say.
            _ if skill.is_probably_reference(index) => Role::Topic(Topic::Lookup),
            _ => Role::Unknown,
        });
    }
    // A section that only groups numbered reference entries is reference material itself.
    for index in skill.indices() {
        let is_reference =
            |inner: usize| matches!(roles[inner], Role::Topic(topic) if topic != Topic::Step);
        let inner = skill.inner(index);
        if roles[index] == Role::Unknown && inner.len() > 1 && inner.clone().all(is_reference) {
            roles[index] = Role::Topic(Topic::Lookup);
        }
    }
    roles
}
