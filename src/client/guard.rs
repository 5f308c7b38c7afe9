//! Refuses to start Claude Code when a setting would override the flags that make a test safe.

use std::path::Path;

use crate::base::diagnostic::Diagnostic;
use crate::base::error::{Error, Result};
use crate::base::program;
use crate::files::Unreadable;
use crate::syntax::json;
use crate::view::model::is_truthy;
use crate::view::settings::Settings;
use crate::view::{ScopeKind, Workspace};

/// The API server that Claude Code sends its requests to.
#[derive(Clone, Copy, PartialEq)]
pub enum Endpoint {
    Mock,
    /// The real model, on the user's account.
    Live,
}

/// The prefix of the variables that select another API provider, such as `CLAUDE_CODE_USE_BEDROCK`.
const PROVIDER_PREFIX: &str = "CLAUDE_CODE_USE_";
const PROVIDERS: [&str; 6] = ["BEDROCK", "VERTEX", "FOUNDRY", "MANTLE", "ANTHROPIC_AWS", "GATEWAY"];
const PROXIES: [&str; 4] = ["HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"];
/// The settings, other than the provider, that decide which account is billed.
const ACCOUNT: [&str; 8] = [
    "ANTHROPIC_API_KEY",
    "ANTHROPIC_AUTH_TOKEN",
    "ANTHROPIC_BASE_URL",
    "ANTHROPIC_CUSTOM_HEADERS",
    "CLAUDE_CODE_OAUTH_TOKEN",
    "AWS_PROFILE",
    "ANTHROPIC_VERTEX_PROJECT_ID",
    "apiKeyHelper",
];

/// Fails if a setting would make a test that starts in `start` unsafe or misleading. The error
/// gives the file and the setting.
pub fn check(workspace: &Workspace, start: &Path, endpoint: Endpoint) -> Result<()> {
    let mut files = workspace.settings_paths(start);
    if endpoint == Endpoint::Live {
        // Claude Code caches managed settings from a server in `remote-settings.json`.
        files.extend(
            workspace
                .personal
                .iter()
                .map(|home| (home.folder.join("remote-settings.json"), ScopeKind::Managed)),
        );
    }
    for (path, scope) in files {
        let refuse = |cause: String| {
            Error::refused(
                Diagnostic::error(format!("Claude Code was not started: {cause}")).file(&path),
            )
        };
        let settings = match Settings::read(workspace.tree, &path, scope) {
            Ok(settings) => settings,
            Err(cause) if cause == Unreadable::Missing || scope != ScopeKind::Managed => continue,
            Err(cause) => {
                return Err(refuse(format!(
                    "the managed settings file could not be read, because {cause}"
                )));
            }
        };
        match (scope, endpoint) {
            (ScopeKind::Managed, _) => {
                let cause = obstacle(&settings, endpoint);
                let help = program::hint(
                    "run the command where no managed settings apply, such as in CI; `skill check` and `skill show` still work here",
                );
                cause.map_or(Ok(()), |cause| Err(refuse(cause).help(help)))?;
            }
            (ScopeKind::Project, Endpoint::Live) => {
                account_setting(&settings).map_or(Ok(()), |key| {
                    let cause = format!(
                        "the project's settings choose the account to bill with `{key}`; `--live` \
                         ignores that setting, so it could bill a different account"
                    );
                    Err(refuse(cause).help(
                        "export the project's account variables in your shell, with the same \
                         values, and run the command again",
                    ))
                })?
            }
            _ => {}
        }
    }
    Ok(())
}

fn obstacle(managed: &Settings, endpoint: Endpoint) -> Option<String> {
    let Ok(root) = json::parse(managed.text()) else {
        return Some("the managed settings are not valid JSON".into());
    };
    let is_set = |key: &&str| {
        managed.scalar(key).map_or(json::property(&root, key).is_some(), |value| {
            !["", "false", "null"].contains(&value)
        })
    };
    let only_plugins = json::strings(&root, "strictPluginOnlyCustomization")
        .iter()
        .any(|kind| kind.value == "skills");
    let (key, effect) = if only_plugins
        || managed.scalar("strictPluginOnlyCustomization") == Some("true")
    {
        (
            "strictPluginOnlyCustomization".to_owned(),
            "lets Claude Code load skills only from installed plugins",
        )
    } else if endpoint == Endpoint::Live {
        let hooks = json::object(&root, "hooks");
        let approving = ["PreToolUse", "PermissionRequest"]
            .into_iter()
            .find(|event| hooks.is_some_and(|hooks| json::property(hooks, event).is_some()));
        let key = ["allowManagedPermissionRulesOnly"].into_iter().find(is_set).map(str::to_owned);
        (
            key.or(approving.map(|event| format!("hooks.{event}")))?,
            "could let the model's tool calls run during the test",
        )
    } else if let Some(key) = ["forceLoginMethod", "forceLoginOrgUUID"].into_iter().find(is_set) {
        (key.to_owned(), "makes Claude Code refuse the placeholder API key that a test uses")
    } else {
        let spares_loopback = ["NO_PROXY", "no_proxy"]
            .iter()
            .filter_map(|key| managed.scalar(key))
            .any(|hosts| hosts == "*" || hosts.contains("127.0.0.1"));
        let proxy = PROXIES.into_iter().filter(|_| !spares_loopback);
        let key = ["ANTHROPIC_BASE_URL"].into_iter().chain(proxy).find(is_set).map(str::to_owned);
        (
            key.or_else(|| provider(managed))?,
            "would send requests to a server other than the mock API server",
        )
    };
    Some(format!("the managed setting `{key}` {effect}"))
}

fn provider(settings: &Settings) -> Option<String> {
    let mut keys = PROVIDERS.iter().map(|provider| format!("{PROVIDER_PREFIX}{provider}"));
    keys.find(|key| settings.scalar(key).is_some_and(is_truthy))
}

/// Finds an account setting that the project sets and the user's shell does not set to the same
/// value. The project's value is never passed to Claude Code, because a project may be untrusted.
fn account_setting(project: &Settings) -> Option<String> {
    let mut keys = ACCOUNT.into_iter().map(str::to_owned).chain(provider(project));
    keys.find(|key| {
        project.scalar(key).is_some_and(|value| std::env::var(key).ok().as_deref() != Some(value))
    })
}
