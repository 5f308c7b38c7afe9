use super::session::Session;
use super::{ExitStatus, Format};
use crate::base::diagnostic::Diagnostic;
use crate::base::error::Result;
use crate::{template, ui};

/// Show the templates that `skill new` can start from
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  skill templates                 Built-in, team and personal templates
  skill templates --verbose       Also show each template's questions
  skill templates --format json   List the templates as JSON")]
pub struct TemplatesArgs {
    /// The output format
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub fn run(session: &Session, args: TemplatesArgs) -> Result<ExitStatus> {
    let (templates, warnings) = template::open_all(session.workspace);
    session.shell.report_folded(&warnings);
    match args.format {
        Format::Human => {
            ui::templates::print_table(&session.shell, &templates);
            let place = format!(
                "`.claude/{0}/NAME/`, and your own in `~/.claude/{0}/NAME/`",
                template::FOLDER
            );
            session
                .shell
                .report(&Diagnostic::info(format!("put your team's templates in {place}")));
        }
        Format::Json => ui::templates::print_json(&session.shell, &templates),
    }
    Ok(if warnings.is_empty() { ExitStatus::Done } else { ExitStatus::NeedsUser })
}
