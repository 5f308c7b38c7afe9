//! The output of `skill show`. The text that the model receives goes to stdout, and facts about the
//! skill go to stderr.

use serde_json::json;

use super::{Shell, listing};
use crate::agents::claude::estimated_tokens;
use crate::base::diagnostic::{Diagnostic, count, quoted_list};
use crate::base::secrets;
use crate::ops::list::Rival;
use crate::ops::show::{NeedStatus, Shown, ShownNeed};

/// Values that are wider than this many columns are truncated, unless `-v` is given.
const VALUE_WIDTH: usize = 60;

pub fn print(shell: &Shell, shown: &Shown) {
    let Shown { row, invocation, .. } = shown;
    shell.print_exactly(&text(shell, shown));
    shell.status("File", format!("{}, a {} {}", shell.show(&row.path), row.scope, row.kind));
    let describe_rival = |rival: &Rival| {
        let path =
            rival.path.as_ref().map(|path| format!(" {}", shell.show(path))).unwrap_or_default();
        format!("the {}{path}, as /{}", rival.what, rival.name)
    };
    shell.statuses("Overrides", row.hides.iter().map(describe_rival));
    shell.statuses("Loses to", row.hidden_by.iter().map(describe_rival));
    shown.line.iter().for_each(|line| shell.status("Listed", line));
    shown.why_undescribed.iter().for_each(|why| shell.status("Undescribed", why));
    let who = match (invocation.by_user, invocation.by_model) {
        _ if row.answers_to.is_empty() => "by nobody",
        (true, true) => "by you and by the model",
        (true, false) => "by you alone",
        (false, true) => "by the model alone",
        (false, false) => "by nobody",
    };
    let limits = invocation
        .limits
        .iter()
        .map(|limit| format!("; `{}` in {}", limit.setting, shell.show(&limit.file)));
    let when = if row.is_dormant && listing::invoker(row) != "nobody" {
        ", once a file matches the skill's `paths`"
    } else {
        ""
    };
    shell.status("Invoked", who.to_owned() + when + &limits.collect::<String>());

    let width = if shell.is_verbose() { usize::MAX } else { VALUE_WIDTH };
    let cut = |value: &str| {
        dialoguer::console::truncate_str(&secrets::masked(value), width, "...").into_owned()
    };
    let is_worth_showing = |key: &str| {
        shown.why_undescribed.is_some() || !["name", "description", "when_to_use"].contains(&key)
    };
    let settings = shown.settings.iter().filter(|(key, _)| is_worth_showing(key));
    shell.statuses("Setting", settings.map(|(key, value)| format!("{key}: {}", cut(value))));
    shown.why_unread.iter().for_each(|why| {
        shell.status("Ignored", format!("every frontmatter setting, because {why}"))
    });
    if !shown.ignored.is_empty() {
        shell.status("Ignored", quoted_list(&shown.ignored));
    }
    let injections = shown.injections.iter().map(|injection| {
        format!(
            "`{}`: {}{}",
            cut(&injection.command),
            injection.reason,
            if injection.is_allowed { "" } else { ", so invoking the skill fails" }
        )
    });
    shell.statuses("Injection", injections);
    shell.statuses(
        "Needs",
        shown
            .needs
            .iter()
            .map(|need| format!("{} `{}`{}", need.kind, cut(&need.text), outcome(shell, need))),
    );
    let (always, each) = tokens(shown);
    shell.status(
        "Costs",
        format!("about {} in every session, and {each} for each use", count(always, "token")),
    );
}

fn outcome(shell: &Shell, need: &ShownNeed) -> String {
    let path = need.path.as_ref().map(|path| shell.show(path)).unwrap_or_default();
    match need.status {
        NeedStatus::Found if path == need.text => String::new(),
        NeedStatus::Found => format!(" -> {path}"),
        NeedStatus::Missing if path == need.text => ", which is missing".into(),
        NeedStatus::Missing => format!(" -> {path}, which is missing"),
        NeedStatus::BuiltIn => ", which is built in".into(),
        NeedStatus::NotExpanded => ", which fails: its variable or `~` is not expanded".into(),
        NeedStatus::LacksPrefix => {
            ", which needs the plugin's name as a prefix (`plugin:name`)".into()
        }
        NeedStatus::Unknown => ", which depends on where the skill runs".into(),
    }
}

fn tokens(shown: &Shown) -> (usize, usize) {
    (shown.line.as_deref().map_or(0, estimated_tokens), estimated_tokens(&shown.text))
}

/// Returns the text that the model receives. The text is unchanged unless it contains a secret, in
/// which case the secret is masked and a warning is printed.
fn text(shell: &Shell, shown: &Shown) -> String {
    if secrets::find(&shown.text).is_empty() {
        return shown.text.clone();
    }
    shell.report(&Diagnostic::warning(
        "this skill contains a secret: the secret is masked in this output, but the model receives \
         it unmasked",
    ));
    secrets::masked(&shown.text).into_owned()
}

pub fn print_json(shell: &Shell, shown: &Shown) {
    let (Shown { row, invocation, .. }, (always, each)) = (shown, tokens(shown));
    let limits = invocation
        .limits
        .iter()
        .map(|limit| json!({"setting": limit.setting, "path": shell.show(&limit.file)}));
    let injections = shown
        .injections
        .iter()
        .map(|injection| json!({"command": injection.command, "allowed": injection.is_allowed, "reason": injection.reason}));
    let needs = shown.needs.iter().map(|need| {
        let path = need.path.as_ref().map(|path| shell.show(path));
        json!({"kind": need.kind, "text": need.text, "line": need.line, "status": need.status, "path": path})
    });
    let mut facts = super::shell::masked_json(&json!({
        "name": row.name,
        "answers_to": row.answers_to,
        "kind": row.kind,
        "scope": row.scope,
        "path": shell.show(&row.path),
        "hides": listing::rivals(shell, &row.hides),
        "hidden_by": listing::rivals(shell, &row.hidden_by),
        "listing": shown.line,
        "description_listed": shown.why_undescribed.is_none(),
        "why_undescribed": shown.why_undescribed,
        "invoked_by": listing::invoker(row),
        "limited_by": limits.collect::<Vec<_>>(),
        "settings": serde_json::Map::from_iter(shown.settings.iter().map(|(key, value)| (key.clone(), json!(value)))),
        "ignored_keys": shown.ignored,
        "why_unread": shown.why_unread,
        "injections": injections.collect::<Vec<_>>(),
        "needs": needs.collect::<Vec<_>>(),
        "estimated_tokens": {"always": always, "each_use": each},
    }));
    facts["text"] = text(shell, shown).into();
    shell.print_masked_json(&facts);
}
