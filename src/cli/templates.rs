use serde_json::json;

use super::session::Session;
use super::{Format, Outcome};
use crate::base::diagnostic::{Diagnostic, Severity};
use crate::base::error::{Error, Result};
use crate::template::{
    Found, Kind, Origin, Question, Template, {self},
};

/// Show the templates that `skill new` can start from
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  skill templates                 The starters, and your team's own
  skill templates --verbose       Also what each one asks
  skill templates --format json   The same, for a script")]
pub struct Args {
    /// How to report
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub fn run(session: &Session, args: Args) -> Result<Outcome> {
    let (templates, is_complete) = open_all(session);
    match args.format {
        Format::Human => {
            let heading = ["NAME", "LEVEL", "FROM", "DESCRIPTION"].map(String::from).to_vec();
            let rows = templates.iter().flat_map(|(found, template)| rows(found, template, session.shell.is_verbose()));
            session.shell.print_table(&[heading].into_iter().chain(rows).collect::<Vec<_>>());
        }
        Format::Json => {
            let describe = |(found, template): &(Found, Template)| {
                json!({
                    "name": found.name,
                    "level": template.level() as u8,
                    "from": found.origin,
                    "path": (found.origin != Origin::Starter).then(|| session.workspace.show(&found.folder)),
                    "hidden": found.is_hidden,
                    "description": template.manifest.description,
                    "questions": template.manifest.questions,
                })
            };
            session.shell.print_json(&json!({ "templates": templates.iter().map(describe).collect::<Vec<_>>() }));
        }
    }
    Ok(if is_complete { Outcome::Done } else { Outcome::NeedsUser })
}

/// The templates that can be used, and whether that is all of them. Each of the others gets a warning.
pub fn open_all(session: &Session) -> (Vec<(Found, Template)>, bool) {
    let (mut templates, mut is_complete) = (vec![], true);
    for found in template::all(session.workspace) {
        match found.open() {
            Ok(template) => templates.push((found, template)),
            Err(error) => {
                is_complete = false;
                if let Error::Refused(mistake) | Error::Failed(mistake) = error {
                    let warning = Diagnostic { severity: Severity::Warning, ..Diagnostic::clone(&mistake) };
                    session.shell.report(&warning.note(format!("the template `{}` is left out", found.name)));
                }
            }
        }
    }
    (templates, is_complete)
}

fn rows(found: &Found, template: &Template, with_questions: bool) -> Vec<Vec<String>> {
    let from = match found.origin {
        Origin::Project => "project",
        Origin::Personal => "personal",
        Origin::Starter => "starter",
    };
    let description = if found.is_hidden { "(hidden by the one above)" } else { &template.manifest.description };
    let mut rows = vec![vec![found.name.clone(), template.level().to_string(), from.into(), description.into()]];
    if with_questions && !found.is_hidden {
        let row = |question| vec![String::new(), String::new(), String::new(), usage(question)];
        rows.extend(template.manifest.questions.iter().map(row));
    }
    rows
}

fn usage(question: &Question) -> String {
    let value = match question.kind {
        Kind::Text => "TEXT".into(),
        Kind::Choice => question.choices.join("|"),
        Kind::YesNo => "yes|no".into(),
    };
    format!("  --set {}={value}", question.key)
}
