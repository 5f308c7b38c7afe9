//! What the client makes of one name: the text that it sends, and all that decides whether it does.

mod needs;

pub use self::needs::{NeedStatus, ShownNeed};
use super::list::{self, Row};
use crate::agents::claude;
use crate::base::diagnostic::Diagnostic;
use crate::base::error::{Error, Result};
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
    /// Its line in the model's listing.
    pub line: Option<String>,
    /// Why the model does not get its description.
    pub why_undescribed: Option<String>,
    /// The keys that the client reads, with their values.
    pub settings: Vec<(String, String)>,
    /// The keys that it ignores.
    pub ignored: Vec<String>,
    /// Why it reads no key at all.
    pub why_unread: Option<&'static str>,
    pub injections: Vec<ShownInjection>,
    pub needs: Vec<ShownNeed>,
}

pub struct ShownInjection {
    pub command: String,
    pub is_allowed: bool,
    pub reason: &'static str,
}

/// `name` is a slash name, or else a path.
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

/// The position of the entry that `name` runs. A page that does not load from here is added to `view`.
pub fn find(view: &mut View, scope: &Scope, name: &str) -> Result<usize> {
    let bare = name.trim_start_matches('/');
    if let Some(index) =
        view.names().winner(bare).or_else(|| view.entries.iter().position(|it| it.is_called(name)))
    {
        return Ok(index);
    }
    if let Some(builtin) = claude::builtin(bare) {
        return Err(Error::refused(Diagnostic::error(format!(
            "`/{bare}` is {builtin}, which has no file here"
        ))));
    }
    let entry = view.find(scope, name)?;
    // A plugin that is not enabled here is shown as it loads once it is.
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

/// The entry at `index`, invoked with `typed` after its name.
pub fn describe(
    view: &View,
    settings: &[Settings],
    listing: &Listing,
    index: usize,
    typed: &str,
) -> Result<Shown> {
    let entry = &view.entries[index];
    let page = entry.page.as_ref().map_err(|cause| cause.clone().refusal(&entry.path))?;
    let claim = Claim::of_any(entry);
    let (row, invocation) = (
        list::row(view, view.names(), index, &claim, settings),
        Invocation::of(entry, &claim, settings),
    );
    let frontmatter = &page.frontmatter;

    let site = Site::of_prompt(
        view.workspace,
        &entry.scope,
        &entry.path,
        entry.has_folder.then(|| entry.folder()),
    );
    let needs = Needs::in_prompt(page.text(), frontmatter);
    let rules = |effect| {
        settings.iter().flat_map(move |file| file.rules_with(effect)).map(|rule| &rule.text)
    };
    let verdicts = site.injections(
        page.text(),
        frontmatter,
        &needs,
        &Vec::from_iter(rules(Effect::Allow).cloned()),
    );
    let injection = |InjectionVerdict { injection, obstacle, is_granted }| {
        let command = &page.text()[injection.command];
        let is_denied = |rule: &String| {
            shell::commands(command).iter().any(|part| shell::is_granted(rule, part))
        };
        let (is_allowed, reason) = match obstacle {
            _ if rules(Effect::Deny).any(is_denied) => (false, "the settings deny it"),
            None if is_granted => (true, "a grant covers it"),
            None => (true, "no grant covers it, and it seems to need none"),
            Some(Obstacle::Ungranted(_)) => (false, "no grant covers it"),
            Some(Obstacle::Substitutes) => (false, "no grant covers its substitution"),
            Some(Obstacle::ReadsOutside(_)) => (false, "no grant lets it read outside the project"),
        };
        ShownInjection { command: command.into(), is_allowed, reason }
    };
    let mut keys: Vec<&str> = vec![];
    frontmatter
        .fields
        .iter()
        .for_each(|it| keys.extend(Some(&*it.key).filter(|key| !keys.contains(key))));
    let (read, ignored): (Vec<&str>, Vec<&str>) =
        keys.into_iter().partition(|key| entry.reads(key));
    let line = listing.line(index);
    Ok(Shown {
        text: expansion::expand(view.workspace, settings, entry, page, typed),
        line: line.map(|it| it.text()),
        why_undescribed: match line {
            Some(line) if line.is_dropped => {
                Some(format!("the listing has no room for its description: {}", listing.remedy()))
            }
            Some(line) if line.is_described() => None,
            _ => Some(why_unlisted(entry, &row, &invocation).into()),
        },
        settings: read
            .into_iter()
            .filter_map(|key| Some((key.into(), frontmatter.get(key)?.to_string())))
            .collect(),
        ignored: ignored.into_iter().map(Into::into).collect(),
        why_unread: match frontmatter.reading {
            Reading::Invalid(_) => Some("its frontmatter is not valid YAML"),
            Reading::NotFirst(_) => Some("something stands above its opening `---`"),
            Reading::Unclosed => Some("its frontmatter has no closing `---`"),
            _ => None,
        },
        injections: verdicts.into_iter().map(injection).collect(),
        needs: needs::list(view, &site, page.text(), &needs),
        row,
        invocation,
    })
}

fn why_unlisted(entry: &Entry, row: &Row, invocation: &Invocation) -> &'static str {
    if !row.hidden_by.is_empty() {
        "something else has its name"
    } else if row.answers_to.is_empty() {
        "Claude Code does not load it from here"
    } else if entry.is_dormant() {
        "it waits until a file that matches its `paths` is touched"
    } else if entry.is_undescribed_in_plugin() {
        "a plugin lists only what has a description"
    } else if invocation.listing == Listed::ByName {
        "`skillOverrides` lists only its name"
    } else {
        "the model may not invoke it"
    }
}
