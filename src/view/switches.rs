//! Codex's and OpenCode's own ways of keeping a skill from the model.

use std::path::Path;

use crate::base::limits;
use crate::files::Tree;
use crate::syntax::{json, shell, yaml};

pub const POLICY: &str = "agents/openai.yaml";

pub fn has_policy(tree: Tree, folder: &Path) -> bool {
    tree.text(&folder.join(POLICY), limits::FRONTMATTER_BYTES as u64)
        .is_ok_and(|file| forbids(&file.text))
}

pub fn forbids(policy: &str) -> bool {
    let switch = |it: yaml::YamlDocument| {
        it.value.get("policy")?.get("allow_implicit_invocation")?.as_boolean()
    };
    yaml::parse(policy).ok().and_then(switch) == Some(false)
}

pub fn has_permission(tree: Tree, settings: &Path, name: &str) -> bool {
    tree.text(settings, limits::PROMPT_BYTES).is_ok_and(|file| denies(&file.text, name))
}

/// Of OpenCode's rules the last that matches counts.
pub fn denies(settings: &str, name: &str) -> bool {
    let denies = |settings| {
        let rules = &json::object(json::object(&settings, "permission")?, "skill")?.properties;
        let last = rules.iter().rfind(|rule| shell::matches(rule.name.as_str(), name))?;
        Some(last.value.as_string_lit()?.value == "deny")
    };
    json::parse(settings).ok().and_then(denies) == Some(true)
}

/// Whether the frontmatter of `page` has `triggers: [user]`.
pub fn has_user_trigger(page: &str) -> bool {
    let frontmatter = crate::syntax::frontmatter::Frontmatter::parse(page);
    frontmatter.get("triggers") == Some(&yaml::Value::List(vec![yaml::Value::Text("user".into())]))
}
