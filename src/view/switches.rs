//! The settings with which other agents, such as Codex and OpenCode, stop the model from invoking a
//! skill.

use std::path::Path;

use crate::base::limits;
use crate::files::Tree;
use crate::syntax::{json, shell, yaml};

/// The file, in a skill's folder, that tells Codex whether the model may invoke the skill.
pub const POLICY: &str = "agents/openai.yaml";

pub fn has_policy(tree: Tree, folder: &Path) -> bool {
    tree.text(&folder.join(POLICY), limits::FRONTMATTER_BYTES as u64)
        .is_ok_and(|file| forbids(&file.text))
}

pub fn forbids(policy: &str) -> bool {
    let allows_implicit = |document: yaml::YamlDocument| {
        document.value.get("policy")?.get("allow_implicit_invocation")?.as_boolean()
    };
    yaml::parse(policy).ok().and_then(allows_implicit) == Some(false)
}

pub fn has_permission(tree: Tree, settings: &Path, name: &str) -> bool {
    tree.text(settings, limits::PROMPT_BYTES).is_ok_and(|file| denies(&file.text, name))
}

/// Whether OpenCode's `settings` deny the skill `name`. In OpenCode, the last matching rule wins.
pub fn denies(settings: &str, name: &str) -> bool {
    let denies = |settings| {
        let rules = &json::object(json::object(&settings, "permission")?, "skill")?.properties;
        let last = rules.iter().rfind(|rule| shell::matches(rule.name.as_str(), name))?;
        Some(last.value.as_string_lit()?.value == "deny")
    };
    json::parse(settings).ok().and_then(denies) == Some(true)
}

/// Whether the frontmatter in the SKILL.md text `skill_md` has `triggers: [user]`.
pub fn has_user_trigger(skill_md: &str) -> bool {
    let frontmatter = crate::syntax::frontmatter::Frontmatter::parse(skill_md);
    frontmatter.get("triggers") == Some(&yaml::Value::List(vec![yaml::Value::Text("user".into())]))
}
