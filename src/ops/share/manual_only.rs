//! Writes the settings with which other agents, such as Codex and OpenCode, stop their model from
//! triggering a manual-only skill.

use std::path::{Path, PathBuf};

use jsonc_parser::ast::Value;

use crate::base::diagnostic::Diagnostic;
use crate::base::error::{Error, Result};
use crate::base::{limits, paths, text};
use crate::files::{Node, Unreadable};
use crate::plan::Plan;
use crate::skill::language::ProseLanguage;
use crate::syntax::frontmatter::Frontmatter;
use crate::syntax::splice::Splices;
use crate::syntax::{json, quote, yaml};
use crate::view::switches::{POLICY, denies, forbids, has_user_trigger};

/// Turns off implicit invocation in the skill's Codex policy file. Returns the file's path if the
/// file changed.
pub fn set_policy(plan: &mut Plan, folder: &Path) -> Result<Option<PathBuf>> {
    let policy = crate::template::builtin::render(
        ProseLanguage::default(),
        "portable/openai.yaml",
        &serde_json::Value::Null,
    )?;
    edit(
        plan,
        &paths::join(folder, POLICY),
        "`policy.allow_implicit_invocation: false`",
        forbids,
        |source| {
            let has_policy = yaml::parse(source).ok()?.value.get("policy").is_some();
            let gap = if source.is_empty() || source.ends_with('\n') { "" } else { "\n" };
            (!has_policy).then(|| {
                source.to_owned() + &format!("{gap}{policy}").replace('\n', text::newline(source))
            })
        },
    )
}

/// Adds `triggers: [user]` to the skill's frontmatter. Returns the path of SKILL.md if the file
/// changed.
pub fn set_user_trigger(plan: &mut Plan, folder: &Path) -> Result<Option<PathBuf>> {
    edit(plan, &folder.join("SKILL.md"), "`triggers: [user]`", has_user_trigger, |skill_md| {
        let frontmatter = Frontmatter::parse(skill_md);
        let (keys, rest) = skill_md.split_at(frontmatter.block.as_ref()?.end);
        frontmatter
            .get("triggers")
            .is_none()
            .then(|| format!("{keys}triggers: [user]{}{rest}", text::newline(skill_md)))
    })
}

/// Adds a deny rule for the skill `name` to OpenCode's `settings` file. The rule goes last, because
/// the last matching rule wins. Returns the file's path if the file changed.
pub fn set_permission(plan: &mut Plan, settings: &Path, name: &str) -> Result<Option<PathBuf>> {
    edit(
        plan,
        settings,
        &format!("`permission.skill.{name}` to \"deny\", as the last rule"),
        |source| denies(source, name),
        |source| {
            if source.trim().is_empty() {
                let settings = serde_json::json!({"permission": {"skill": {name: "deny"}}});
                return Some(serde_json::to_string_pretty(&settings).ok()? + "\n");
            }
            let (root, mut splices) = (json::parse(source).ok()?, Splices::default());
            let keys = ["permission", "skill", name];
            let nested = |keys: &[&str]| {
                keys.iter().rev().fold("\"deny\"".to_owned(), |inner, key| {
                    format!("{{ {}: {inner} }}", quote::json(key))
                })
            };
            let mut object = &root;
            for (depth, key) in keys.iter().enumerate() {
                let property = format!("{}: {}", quote::json(key), nested(&keys[depth + 1..]));
                let value = json::property(object, key).map(|existing| &existing.value);
                match (value, object.properties.last()) {
                    (Some(Value::Object(inner)), _) if depth < 2 => {
                        object = inner;
                        continue;
                    }
                    (Some(value), _) if depth == 2 => {
                        _ = splices.replace(json::span(value), "\"deny\"")
                    }
                    // The existing value is a single string such as `"allow"`, which applies to
                    // every tool or skill. Keep that meaning by turning the string into
                    // `{ "*": "allow", ... }`.
                    (Some(value), _) => {
                        let all = format!("{{ \"*\": {},", &source[json::span(value)]);
                        splices.replace(
                            json::span(value),
                            nested(&keys[depth + 1..]).replacen('{', &all, 1),
                        );
                    }
                    (None, Some(last)) => {
                        json::add_after(&mut splices, source, json::span(last), &property)
                    }
                    (None, None) => {
                        _ = splices.insert(json::span(object).start + 1, format!(" {property} "))
                    }
                }
                break;
            }
            Some(splices.apply(source))
        },
    )
}

/// Plans applying `change` to the file at `path`, unless `is_set` says that the file already has
/// the setting. Refuses if `is_set` is still false after the change.
fn edit(
    plan: &mut Plan,
    path: &Path,
    what: &str,
    is_set: impl Fn(&str) -> bool,
    change: impl Fn(&str) -> Option<String>,
) -> Result<Option<PathBuf>> {
    let file = match plan.tree().text(path, limits::PROMPT_BYTES) {
        Err(Unreadable::Missing) => None,
        other => Some(other.map_err(|cause| cause.refusal(path))?),
    };
    let source = file.as_ref().map_or("", |file| &file.text);
    if is_set(source) {
        return Ok(None);
    }
    let changed = change(source)
        .filter(|changed| is_set(changed) && !plan.tree().is_symlink(path))
        .ok_or_else(|| {
            let diagnostic = Diagnostic::error(
                "cannot safely edit this file to add the setting that stops another agent's \
                 model from starting the skill by itself",
            );
            Error::refused(
                diagnostic
                    .file(path)
                    .help(format!("set {what} in that file, and run the command again")),
            )
        })?;
    match &file {
        Some(file) => plan.replace(path, file.node(), file.node_with(&changed))?,
        None => plan.create(path, Node::text(changed))?,
    }
    Ok(Some(path.to_owned()))
}
