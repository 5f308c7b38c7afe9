//! `skill upgrade --describe`: helps the user write descriptions for skills whose current
//! description is only a title or the first line of the body.

use crate::base::diagnostic::count;
use crate::base::error::{Error, Result};
use crate::base::secrets;
use crate::cli::session::Session;
use crate::ops::new::options::{self, Invoke};
use crate::ops::upgrade::{TriggerSettings, UpgradeOptions};
use crate::skill::description;
use crate::ui::prompt;
use crate::view::Entry;

const OPENING_LINES: usize = 6;

pub fn is_weak(skill: &Entry) -> bool {
    skill
        .prompt_file
        .as_ref()
        .is_ok_and(|file| description::is_weak(file.text(), &file.frontmatter))
}

/// Prints each skill's path, followed by a `skill upgrade` command that sets its description. This
/// is used when the user cannot be asked: a coding agent can read each file, fill in the command,
/// and run it.
pub fn list(session: &Session, skills: &[Entry]) {
    let Session { workspace, shell, .. } = session;
    for skill in skills {
        let mut words = vec!["upgrade".to_owned(), skill.known_name()];
        words.extend(["--description", "WHAT", "--when", "WHEN"].map(String::from));
        let command =
            workspace.command(&skill.scope, &Vec::from_iter(words.iter().map(String::as_str)));
        let effect = side_effect(skill).map(|effect| {
            format!(
                "\n  # The skill mentions `{effect}`. To stop the model from invoking the skill, \
                 add `--invoke user`."
            )
        });
        shell.print(&format!(
            "{}: {}\n  {command}{}",
            shell.show(&skill.path),
            current(skill),
            effect.unwrap_or_default()
        ));
    }
    shell.status(
        "Finished",
        format!(
            "{} to describe: read each SKILL.md, then fill in and run the command below its path",
            count(skills.len(), "skill")
        ),
    );
}

/// Asks for a description of each skill. Returns the skills that the user described, each with the
/// answers as upgrade options. On Ctrl-C, offers to save the answers given so far.
pub fn ask_all(
    session: &Session,
    skills: Vec<Entry>,
    options: &UpgradeOptions,
) -> Result<Vec<(Entry, UpgradeOptions)>> {
    let (total, mut described) = (skills.len(), vec![]);
    for (position, skill) in (1..).zip(skills) {
        match ask(session, &skill, position, total) {
            Ok(settings) => described.extend(
                settings.map(|settings| (skill, UpgradeOptions { settings, ..options.clone() })),
            ),
            Err(Error::Interrupted)
                if !described.is_empty() && prompt::confirm("Save the answers so far?", true)? =>
            {
                break;
            }
            Err(error) => return Err(error),
        }
    }
    Ok(described)
}

/// Asks for one skill's description. Returns `None` if the user skips the skill. `position` counts
/// from 1, and is shown as in "2 of 5".
fn ask(
    session: &Session,
    skill: &Entry,
    position: usize,
    total: usize,
) -> Result<Option<TriggerSettings>> {
    let shell = &session.shell;
    shell.status(
        "Describing",
        format!(
            "/{} ({position} of {total}), currently described as \"{}\"",
            skill.known_name(),
            current(skill)
        ),
    );
    let body = skill.prompt_file.as_ref().map_or("", |file| file.body());
    for line in
        secrets::masked(body).lines().filter(|line| !line.trim().is_empty()).take(OPENING_LINES)
    {
        shell.print(&format!("  | {}", dialoguer::console::truncate_str(line, 74, "...")));
    }
    let what = prompt::text("What it does (Enter skips)", "", |answer| {
        options::check_listing(answer, "")
    })?;
    if what.is_empty() {
        return Ok(None);
    }
    let when = prompt::text("When to use it", "", |answer| options::check_listing(&what, answer))?;
    let question = side_effect(skill).map(|effect| {
        format!(
            "The skill mentions `{effect}`. Make the skill manual-only, so that only you can start \
             it?"
        )
    });
    let is_manual =
        question.map(|question| prompt::confirm(&question, true)).transpose()? == Some(true);
    let when = Some(when).filter(|when| !when.is_empty());
    Ok(Some(TriggerSettings {
        description: Some(what),
        when,
        not_for: vec![],
        invoke: is_manual.then_some(Invoke::User),
    }))
}

fn current(skill: &Entry) -> String {
    let description =
        skill.prompt_file.as_ref().ok().and_then(|file| file.frontmatter.description(file.text()));
    secrets::masked(&description.unwrap_or_default()).into_owned()
}

fn side_effect(skill: &Entry) -> Option<&'static str> {
    description::side_effect(skill.prompt_file.as_ref().ok()?.body())
}
