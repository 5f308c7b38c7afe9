//! Decides whether Claude Code permits a shell injection (``!`command` ``) to run. If Claude Code
//! refuses one injection, the whole skill invocation fails.

use std::path::Path;

use super::{Anchor, Base, Needs, PathNeed, Place, Site, Usage, Variable};
use crate::base::paths;
use crate::syntax::body::{self, Injection};
use crate::syntax::frontmatter::Frontmatter;
use crate::syntax::shell::{self, Permission};
use crate::syntax::tools;
use crate::view::ScopeKind;

pub struct InjectionVerdict {
    pub injection: Injection,
    pub obstacle: Option<Obstacle>,
    /// Whether an allow rule matches the command. Some commands run without any rule.
    pub is_granted: bool,
}

#[derive(Debug, PartialEq)]
pub enum Obstacle {
    /// No permission rule allows the command in this field.
    Ungranted(String),
    /// The command contains `$(…)` or `${…}`, and a wildcard rule never allows such a command.
    Substitutes,
    /// The command reads a file outside the project. The field is the `Read(…)` rule that is
    /// needed.
    ReadsOutside(String),
}

impl Site {
    /// Decides for each shell injection (``!`command` ``) in `source` whether it may run.
    /// `allowed_in_settings` are the allow rules from settings files, which apply in addition to
    /// the file's `allowed-tools`.
    pub fn injections(
        &self,
        source: &str,
        frontmatter: &Frontmatter,
        needs: &Needs,
        allowed_in_settings: &[String],
    ) -> Vec<InjectionVerdict> {
        let injections = body::injections(source, frontmatter.body_start);
        let grants = frontmatter
            .get("allowed-tools")
            .filter(|_| !injections.is_empty())
            .map(tools::rules)
            .unwrap_or_default();
        let rules = || grants.iter().chain(allowed_in_settings);
        let allows_all = rules().any(|rule| rule == "Bash" || rule == "Bash(*)");
        let mut read = needs
            .paths
            .iter()
            .filter(|need| need.place == Place::Injection && need.usage == Usage::Read)
            .peekable();
        let judge = |injection: Injection| {
            let own = Vec::from_iter(std::iter::from_fn(|| {
                read.next_if(|need| need.span.start < injection.span.end)
            }));
            let permission = shell::permission(&source[injection.command.clone()], rules());
            let obstacle = match permission {
                Permission::Missing(command) => Some(Obstacle::Ungranted(command.to_owned())),
                Permission::Substitutes => Some(Obstacle::Substitutes),
                _ if allows_all => None,
                _ => own
                    .into_iter()
                    .find_map(|need| self.missing_read_rule(need, rules()))
                    .map(Obstacle::ReadsOutside),
            };
            InjectionVerdict { is_granted: permission == Permission::Granted, injection, obstacle }
        };
        injections.into_iter().map(judge).collect()
    }

    fn missing_read_rule<'r>(
        &self,
        need: &PathNeed,
        mut rules: impl Iterator<Item = &'r String>,
    ) -> Option<String> {
        let target = self.candidates(need)?.pop().filter(|_| need.anchor != Anchor::None)?;
        let folder = match target.base {
            Base::Skill | Base::Plugin if self.scope.kind == ScopeKind::Project => return None,
            Base::Skill => format!("/{}", body::SKILL_DIR),
            Base::Plugin => format!("/${{{}}}", Variable::PluginRoot.name()),
            Base::Home
                if self
                    .project
                    .as_ref()
                    .is_none_or(|project| !target.path.starts_with(project)) =>
            {
                let names = Vec::from_iter(need.path.split('/').take(3));
                // Suggest no `Read(…)` rule if the path has too few folders to build a narrow rule
                // from. Also suggest none inside `~/.claude` (except `skills`), because Claude Code
                // can read some folders there without a rule.
                if names.len() < 3 || names[0] == ".claude" && names[1] != "skills" {
                    return None;
                } else {
                    format!("~/{}", names.join("/").trim_end_matches('/'))
                }
            }
            _ => return None,
        };
        let covers = |rule: &String| {
            tools::specifier(rule, "Read").is_some_and(|pattern| self.covers(pattern, &target.path))
        };
        (!rules.any(covers)).then(|| format!("Read({folder}/**)"))
    }

    /// Whether the `pattern` of a `Read(…)` rule matches `path`. In such a rule, an absolute path
    /// starts with `//`, so a variable is written with a slash before it: `/${CLAUDE_SKILL_DIR}`.
    fn covers(&self, pattern: &str, path: &Path) -> bool {
        let starts = [
            ("/${CLAUDE_SKILL_DIR}", Base::Skill),
            ("/${CLAUDE_PLUGIN_ROOT}", Base::Plugin),
            ("~", Base::Home),
            ("/", Base::Root),
        ];
        starts.into_iter().any(|(start, base)| {
            let Some((rest, folder)) = pattern
                .strip_prefix(start)
                .filter(|rest| rest.starts_with('/'))
                .zip(self.folder(base))
            else {
                return false;
            };
            let pattern = paths::slashed(folder).trim_end_matches('/').to_owned() + rest;
            [paths::slashed(path), paths::slashed(path) + "/"]
                .iter()
                .any(|path| shell::matches(&pattern, path))
        })
    }
}
