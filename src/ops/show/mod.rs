//! Gathers the data for `skill show`: the text that Claude Code sends for one slash name, and
//! everything that decides whether the skill can run.

mod needs;

pub use self::needs::{NeedStatus, ShownNeed};
use super::list::{self, Row};
use crate::agents::claude;
use crate::base::diagnostic::Diagnostic;
use crate::base::error::{Error, Result};
use crate::skill::PromptFile;
use crate::syntax::code::Code;
use crate::syntax::frontmatter::Reading;
use crate::syntax::shell;
use crate::view::invocation::{Invocation, Listed};
use crate::view::listing::Listing;
use crate::view::names::Claim;
use crate::view::needs::{InjectionVerdict, Needs, Obstacle, Site};
use crate::view::settings::{Effect, Settings};
use crate::view::{Entry, Scope, ScopeKind, View, Workspace, expansion};

pub struct Shown {
    pub row: Row,
    pub text: String,
    pub invocation: Invocation,
    /// The skill's line in the skill listing that the model sees.
    pub line: Option<String>,
    /// The reason why the skill listing omits the skill's description, if it does.
    pub why_undescribed: Option<String>,
    /// The frontmatter keys that Claude Code reads, with their values.
    pub settings: Vec<(String, String)>,
    /// The frontmatter keys that Claude Code ignores.
    pub ignored: Vec<String>,
    /// The reason why Claude Code cannot read the frontmatter at all, if it cannot.
    pub why_unread: Option<&'static str>,
    pub injections: Vec<ShownInjection>,
    pub needs: Vec<ShownNeed>,
}

pub struct ShownInjection {
    pub command: String,
    pub is_allowed: bool,
    pub reason: &'static str,
}

/// Describes the skill or command `name`, which is a slash name or a path.
pub fn run(
    workspace: &Workspace,
    scope: &Scope,
    name: &str,
    arguments: &[String],
    model: Option<&str>,
) -> Result<Shown> {
    let mut view = View::loaded(workspace);
    let index = find(&mut view, scope, name)?;
    let settings = workspace.settings_from(&workspace.start);
    describe(
        &view,
        &settings,
        &Listing::of(&view, &settings, model),
        index,
        &expansion::typed(arguments),
    )
}

/// The index in `view` of the skill or command that `name` runs. If that file is not loaded in the
/// current folder, it is added to `view`.
pub fn find(view: &mut View, scope: &Scope, name: &str) -> Result<usize> {
    let bare = name.trim_start_matches('/');
    if let Some(index) = view
        .names()
        .winner(bare)
        .or_else(|| view.entries.iter().position(|entry| entry.is_called(name)))
    {
        return Ok(index);
    }
    if let Some(builtin) = claude::builtin(bare) {
        return Err(Error::refused(Diagnostic::error(format!(
            "`/{bare}` is {builtin}, so there is no file to show"
        ))));
    }
    let entry = view.find(scope, name)?;
    // If the skill's plugin is not enabled, rebuild the view as if the plugin were enabled.
    if entry.scope.kind == ScopeKind::Plugin && view.position(&entry).is_none() {
        let mut scopes = view.workspace.scopes_from(&view.workspace.start);
        scopes.push(Scope::clone(&entry.scope));
        *view = View::loading(view.workspace, &scopes);
    }
    Ok(view.position(&entry).unwrap_or_else(|| {
        view.entries.push(entry);
        view.entries.len() - 1
    }))
}

/// Describes the view's entry at `index`, as if the user invoked it with the arguments `typed`.
pub fn describe(
    view: &View,
    settings: &[Settings],
    listing: &Listing,
    index: usize,
    typed: &str,
) -> Result<Shown> {
    let entry = &view.entries[index];
    let file = entry.prompt_file.as_ref().map_err(|cause| cause.clone().refusal(&entry.path))?;
    let claim = Claim::of_any(entry);
    let row = list::row(view, view.names(), index, &claim, settings);
    let invocation = Invocation::of(entry, &claim, settings);
    let frontmatter = &file.frontmatter;

    let site = Site::of_prompt(
        view.workspace,
        &entry.scope,
        &entry.path,
        entry.has_folder.then(|| entry.folder()),
    );
    let code = Code::find(file.text(), frontmatter.body_start);
    let needs = Needs::in_prompt(file.text(), frontmatter, &code);
    let injections = shown_injections(&site, file, &needs, settings);
    let mut keys: Vec<&str> = vec![];
    frontmatter
        .fields
        .iter()
        .for_each(|field| keys.extend(Some(&*field.key).filter(|key| !keys.contains(key))));
    let (read, ignored): (Vec<&str>, Vec<&str>) =
        keys.into_iter().partition(|key| entry.reads(key));
    let line = listing.line(index);
    Ok(Shown {
        text: expansion::expand(view.workspace, settings, entry, file, typed),
        line: line.map(|line| line.text()),
        why_undescribed: match line {
            Some(line) if line.is_dropped => Some(format!(
                "the skill listing has no room for the description: {}",
                listing.remedy()
            )),
            Some(line) if line.is_described() => None,
            _ => Some(why_unlisted(entry, &row, &invocation).into()),
        },
        settings: read
            .into_iter()
            .filter_map(|key| Some((key.into(), frontmatter.get(key)?.to_string())))
            .collect(),
        ignored: ignored.into_iter().map(Into::into).collect(),
        why_unread: match frontmatter.reading {
            Reading::Invalid(_) => Some("the frontmatter is not valid YAML"),
            Reading::NotFirst(_) => Some("there is text above the frontmatter's opening `---`"),
            Reading::Unclosed => Some("the frontmatter has no closing `---`"),
            _ => None,
        },
        injections,
        needs: needs::list(view, &site, file.text(), &needs),
        row,
        invocation,
    })
}

/// Each shell injection (!`command`) in `file`, with whether Claude Code would let its command run,
/// and why.
fn shown_injections(
    site: &Site,
    file: &PromptFile,
    needs: &Needs,
    settings: &[Settings],
) -> Vec<ShownInjection> {
    let rules = |effect| {
        settings.iter().flat_map(move |file| file.rules_with(effect)).map(|rule| &rule.text)
    };
    let verdicts = site.injections(
        file.text(),
        &file.frontmatter,
        needs,
        &Vec::from_iter(rules(Effect::Allow).cloned()),
    );
    let injection = |InjectionVerdict { injection, obstacle, is_granted }| {
        let command = &file.text()[injection.command];
        let is_denied = |rule: &String| {
            shell::commands(command).iter().any(|part| shell::is_granted(rule, part))
        };
        let (is_allowed, reason) = match obstacle {
            _ if rules(Effect::Deny).any(is_denied) => {
                (false, "a deny rule in the settings blocks the command")
            }
            None if is_granted => (true, "a permission rule allows the command"),
            None => {
                (true, "no permission rule allows the command, but it does not seem to need one")
            }
            Some(Obstacle::Ungranted(_)) => (false, "no permission rule allows the command"),
            Some(Obstacle::Substitutes) => {
                (false, "no permission rule allows the command substitution, `$(...)`")
            }
            Some(Obstacle::ReadsOutside(_)) => {
                (false, "no permission rule lets the command read outside the project")
            }
        };
        ShownInjection { command: command.into(), is_allowed, reason }
    };
    verdicts.into_iter().map(injection).collect()
}

fn why_unlisted(entry: &Entry, row: &Row, invocation: &Invocation) -> &'static str {
    if !row.hidden_by.is_empty() {
        "another skill or command with the same name overrides this skill"
    } else if row.answers_to.is_empty() {
        "Claude Code does not load the skill in the current folder"
    } else if entry.is_dormant() {
        "the skill is inactive until Claude works on a file that matches the skill's `paths`"
    } else if entry.is_undescribed_in_plugin() {
        "a plugin's skill or command is listed only if it has a description"
    } else if invocation.listing == Listed::ByName {
        "the `skillOverrides` setting shows the model this skill's name without its description"
    } else {
        "the model may not invoke the skill"
    }
}
