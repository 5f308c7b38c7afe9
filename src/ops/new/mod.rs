//! Plans a new skill, and holds what `upgrade` shares with that: the templates, and what each level adds.
//!
//! A new skill is rendered at Level 1 and then grown, so it is the same as one that was upgraded.

mod grow;

pub mod options;

use std::path::PathBuf;

pub use grow::{Growth, Language, OwnFiles};
pub use options::Options;

use crate::agents::Agent;
use crate::base::error::{Error, Result};
use crate::base::paths;
use crate::files::Node;
use crate::ops::share::{
    Shared, {self},
};
use crate::plan::Plan;
use crate::skill::level::Level;
use crate::template::builtin;
use crate::view::{Scope, Workspace};

pub struct NewSkill {
    pub plan: Plan,
    /// The text of SKILL.md.
    pub page: String,
    /// Every file, SKILL.md first.
    pub files: Vec<PathBuf>,
    pub level: Level,
}

impl NewSkill {
    /// Makes the page fit for `agents`, and plans all that they need to load it.
    pub fn share(
        &mut self,
        workspace: &Workspace,
        scope: &Scope,
        agents: &[Agent],
        copy: bool,
        force: bool,
    ) -> Result<Shared> {
        if crate::agents::is_claude_alone(agents) {
            return Ok(Shared::default());
        }
        let (path, folder) = (&self.files[0], paths::parent(&self.files[0]));
        self.page = crate::template::portable::portable(&self.page, paths::file_name(folder), agents)
            .map_err(Error::Refused)?;
        if let Some(refusal) = share::refusal(workspace, scope, folder, &self.page, agents).filter(|_| !force) {
            return Err(Error::refused(refusal.help("to let its model start the skill, add `--force`")));
        }
        self.plan.replace(path, Node::Absent, Node::text(&self.page))?;
        share::reach(&mut self.plan, workspace, scope, folder, &self.page, agents, copy)
    }
}

/// `name` has passed [`Naming::check`], and `options` have passed [`Options::check`].
pub fn plan(workspace: &Workspace, scope: &Scope, name: &str, options: &Options) -> Result<NewSkill> {
    let path = scope.skills().join(name).join("SKILL.md");
    let mut plan = Plan::new(workspace.root(scope), format!("new {name}"));
    let mut data = serde_json::json!(options.with_single_rules());
    data["name"] = name.into();
    let growth = Growth { from: Level::One, to: options.level(), language: options.lang.unwrap_or_default() };
    let grown = growth.plan(&mut plan, &path, &builtin::render("skill/SKILL.md", &data)?)?;
    plan.create(&path, Node::text(&grown.page))?;
    Ok(NewSkill { plan, page: grown.page, files: [vec![path], grown.files].concat(), level: options.level() })
}
