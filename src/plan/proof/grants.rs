//! Checks that a skill's `allowed-tools` rules (its grants) still match its commands after a move.
//!
//! A move can rewrite the path in a shell injection (!`command`) or in a script call, so that the
//! old grant no longer matches. This check then adds a grant for exactly the new command. For
//! example:
//!
//! ```text
//! old injection   !`scripts/status.sh`
//! new injection   !`tools/status.sh`
//! added grant     Bash(tools/status.sh)
//! ```

use super::needs::Version;
use super::{Differences, Repair, Sides};
use crate::base::diagnostic::Diagnostic;
use crate::base::text;
use crate::plan::{Hold, HoldKind};
use crate::skill::editor;
use crate::syntax::frontmatter::Frontmatter;
use crate::syntax::{body, shell, tools};
use crate::view::needs::{Anchor, InjectionVerdict, Obstacle, PathNeed, Place};
use crate::view::settings::Effect;
use crate::view::{ScopeKind, Workspace};

/// Adds the `allowed-tools` rules that the skill needs because its paths were rewritten or its
/// scope changed. Each rule is as narrow as possible.
pub fn compare(sides: &Sides, old: &Version, new: &Version, found: &mut Differences) {
    let (earlier, later) = (verdicts(sides.before, old), verdicts(&sides.after, new));
    let mut rules = grants_for_calls(old, new);
    for (before, after) in
        earlier.iter().zip(&later).filter(|(before, _)| before.obstacle.is_none())
    {
        let Some(obstacle) = &after.obstacle else { continue };
        let is_rewritten = old.file.text[before.injection.command.clone()]
            != new.file.text[after.injection.command.clone()];
        let is_own = |need: &PathNeed| {
            after.injection.command.contains(&need.span.start) && need.anchor != Anchor::None
        };
        let rule = match obstacle {
            Obstacle::Ungranted(command) => rule_for(command),
            Obstacle::ReadsOutside(rule) => rule.clone(),
            Obstacle::Substitutes => "Bash".into(),
        };
        let diagnostic = Diagnostic::warning(
            "after the move, Claude Code would refuse to run this shell injection, and the whole \
             skill would then fail",
        )
        .at(&old.site.file, &old.file.text, before.injection.command.clone())
        .help(format!("add `{rule}` to `allowed-tools`, and run the command again"));
        found
            .unless_repaired
            .push((old.site.file.clone(), Hold::new(HoldKind::NeedBreaks, diagnostic)));
        // Add an `allowed-tools` rule automatically only if the move rewrote the command, or the
        // command's path starts from a fixed folder, as in `${CLAUDE_SKILL_DIR}/run.sh`. Any other
        // command was permitted only by the old scope's settings, and the user must decide whether
        // to permit it wherever the skill now runs.
        if *obstacle != Obstacle::Substitutes
            && (is_rewritten || new.needs.paths.iter().any(is_own))
        {
            rules.push(rule);
        }
    }
    let add = |source: String, rule: &String| {
        editor::grant(&new.site.file, &source, rule).unwrap_or(source)
    };
    let granted = rules.iter().fold(new.file.text.clone(), add);
    if granted != new.file.text && sides.may_edit(&new.site.file) {
        let edits = (rules.len(), "grant");
        found.repairs.push(Repair {
            path: new.site.file.clone(),
            node: new.file.node_with(&granted),
            edits,
        });
    }
}

/// Returns, for each shell injection (!`command`) in the file, whether Claude Code would allow the
/// command to run. For a personal skill or a plugin, the project's allow rules are ignored, because
/// the skill also runs in projects that lack those rules.
fn verdicts(side: &Workspace, Version { site, file, needs }: &Version) -> Vec<InjectionVerdict> {
    if !file.text.contains('!') {
        return vec![];
    }
    let mut settings = side.settings_from(site.project.as_ref().unwrap_or(&side.start));
    settings.retain(|settings| {
        settings.scope != ScopeKind::Project || site.scope.kind == ScopeKind::Project
    });
    let allowed = settings
        .iter()
        .flat_map(|settings| settings.rules_with(Effect::Allow))
        .map(|rule| rule.text.clone());
    site.injections(&file.text, &Frontmatter::parse(&file.text), needs, &Vec::from_iter(allowed))
}

/// Returns new `Bash(…)` rules for the scripts that the skill tells the model to run. A script gets
/// a rule if `allowed-tools` matched the old path but does not match the new path.
fn grants_for_calls(old: &Version, new: &Version) -> Vec<String> {
    let [earlier, later] = [old, new].map(|version| {
        let calls =
            version.needs.paths.iter().filter(|need| need.place == Place::Shell && need.is_run());
        Vec::from_iter(calls.filter_map(|need| Some(&version.file.text[need.call.clone()?])))
    });
    if earlier == later || earlier.len() != later.len() {
        return vec![];
    }
    let [old_grants, new_grants] = [old, new].map(|version| {
        Frontmatter::parse(&version.file.text)
            .get("allowed-tools")
            .map(tools::rules)
            .unwrap_or_default()
    });
    let covers = |grants: &[String], command: &str| {
        grants.iter().any(|rule| shell::is_granted(rule, command))
    };
    let mut rules = vec![];
    for (old_call, new_call) in earlier.into_iter().zip(later) {
        let arguments = [" *", ""]
            .into_iter()
            .find(|arguments| covers(&old_grants, &format!("{old_call}{arguments}")));
        let command = arguments.map(|arguments| format!("{new_call}{arguments}"));
        rules.extend(
            command
                .filter(|command| !covers(&new_grants, command))
                .map(|command| format!("Bash({command})")),
        );
    }
    rules.dedup();
    rules
}

/// Builds the narrowest `Bash(…)` rule that allows `command`. The first argument placeholder and
/// everything after it become `*`: `git log $1` gives `Bash(git log *)`.
fn rule_for(command: &str) -> String {
    match body::placeholders(command, 0, &[]).first() {
        Some(argument) => format!(
            "Bash({}*)",
            &command[..text::run_start(command, argument.span.start, |c| c != ' ')]
        ),
        None => format!("Bash({command})"),
    }
}
