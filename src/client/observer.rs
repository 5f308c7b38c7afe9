//! What the client really sends the model, for one tree.

use serde_json::{Value, json};

use super::copy::ScratchCopy;
use super::guard::{self, Endpoint};
use super::mock_server::MockServer;
use super::process::{Client, Process};
use crate::base::error::Result;
use crate::base::progress::{self, Work};
use crate::view::settings::Settings;
use crate::view::{View, model};

/// What every name is invoked with.
pub const ARGUMENTS: &str = "alpha \"beta gamma\" delta";
const LISTING_HEADING: &str = "The following skills are available for use with the Skill tool:\n\n";
/// What a program needs to start at all on Windows.
const SYSTEM_VARIABLES: [&str; 4] =
    ["SystemRoot", "ComSpec", "PATHEXT", "CLAUDE_CODE_GIT_BASH_PATH"];

/// The client ends before its copy is deleted, since fields are dropped in order.
pub struct Observer {
    process: Process,
    mock_server: MockServer,
    copy: ScratchCopy,
    listing: String,
    conversation: Conversation,
}

/// What has been said since the last `/clear`. Clearing costs Claude Code as much as a test does, so tests share a conversation.
#[derive(Default)]
struct Conversation {
    turns: usize,
    /// The size of the skills so far.
    bytes: usize,
    /// The last prompt was a skill that ran in this conversation, and the model answered it.
    is_open: bool,
}

impl Conversation {
    /// Each request repeats the conversation, so a long one is slower than clearing it.
    const MOST_TURNS: usize = 12;
    const MOST_BYTES: usize = 100_000;

    fn has_room(&self) -> bool {
        self.is_open && self.turns < Self::MOST_TURNS && self.bytes < Self::MOST_BYTES
    }
}

/// One invocation.
#[derive(PartialEq)]
pub struct Sent {
    pub text: String,
    pub model: String,
}

impl Observer {
    pub fn start(client: &Client, view: &View, settings: &[Settings]) -> Result<Self> {
        guard::check(view.workspace, &view.workspace.start, Endpoint::Mock)?;
        let (copy, mock_server) =
            (ScratchCopy::of(view, settings, |_| true)?, MockServer::start()?);
        let mut command = client.command("Skill");
        let inherited = model::VARIABLES
            .iter()
            .chain(&SYSTEM_VARIABLES)
            .filter_map(|name| Some((name, std::env::var_os(name)?)));
        command.env_clear().envs(inherited).env("PATH", &client.path);
        command.envs(["HOME", "USERPROFILE", "TMPDIR", "TEMP"].map(|name| (name, copy.home())));
        // With a folder of its own, the client does not look for an account in the system's keychain.
        command.env("CLAUDE_CONFIG_DIR", copy.home().join(".claude"));
        command
            .env("ANTHROPIC_BASE_URL", &mock_server.address)
            .env("ANTHROPIC_API_KEY", "placeholder");
        command
            .env("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1")
            .env("DISABLE_AUTOUPDATER", "1");
        copy.enter(&mut command, json!({"allow": ["Skill"]}))?;
        let mut observer = Self {
            process: Process::start(client, command, view)?,
            mock_server,
            copy,
            listing: String::new(),
            conversation: Conversation::default(),
        };
        let (texts, _) = observer.exchange("hello")?;
        if texts.is_empty() {
            return Err(observer
                .process
                .failure("sent nothing to the stand-in")
                .note("managed settings may send it elsewhere"));
        }
        let listing =
            texts.iter().find_map(|it| it.split_once(LISTING_HEADING)?.1.split("\n\n").next());
        observer.listing = listing.unwrap_or_default().to_owned();
        Ok(observer)
    }

    pub fn version(&self) -> &str {
        &self.process.version
    }

    /// The line that the model's listing has for `name`, or for the skill whose alias that is.
    pub fn listed(&self, name: &str) -> Option<&str> {
        self.listing.lines().find(|line| {
            let head =
                line.strip_prefix("- ").unwrap_or_default().split(": ").next().unwrap_or_default();
            head == name
                || head
                    .strip_suffix(')')
                    .and_then(|it| it.rsplit_once(" ("))
                    .is_some_and(|(own, alias)| own == name || alias == name)
        })
    }

    /// What is sent when a user types `/name`, or else when the model calls it. `None` if it does not run.
    pub fn invoke(&mut self, name: &str, is_typed: bool) -> Result<Option<Sent>> {
        self.conversation.is_open = false;
        self.invoke_next(name, is_typed)
    }

    /// Like [`Self::invoke`], but quicker, since it may share a conversation with earlier skills. Those may change what is
    /// sent, so only an expected answer can be trusted.
    pub fn invoke_next(&mut self, name: &str, is_typed: bool) -> Result<Option<Sent>> {
        progress::add(Work::Ask);
        self.mock_server.script().call =
            (!is_typed).then(|| json!({"skill": name, "args": ARGUMENTS}));
        let prompt = if is_typed { format!("/{name} {ARGUMENTS}") } else { "go".into() };
        let (mut texts, model) = self.exchange(&prompt)?;
        let is_ours = |text: &String| {
            text.starts_with("<system-reminder>")
                || text.starts_with("<command-message>")
                || *text == prompt
        };
        let announced = texts.iter().position(|text| text.starts_with("<command-message>"));
        // A fork's text comes with no announcement.
        let position = announced
            .map(|at| at + 1)
            .filter(|at| *at < texts.len())
            .or_else(|| texts.iter().position(|it| !is_ours(it)));
        let sent = position
            .filter(|at| !texts[*at].contains(LISTING_HEADING))
            .map(|at| Sent { text: texts.swap_remove(at), model });
        self.conversation.is_open = announced.is_some() && sent.is_some();
        self.conversation.turns += 1;
        self.conversation.bytes += sent.as_ref().map_or(0, |sent| sent.text.len());
        Ok(sent)
    }

    /// The texts of the first request that follows from `prompt` alone, and its model.
    fn exchange(&mut self, prompt: &str) -> Result<(Vec<String>, String)> {
        let skipped = usize::from(self.mock_server.script().call.is_some());
        let events = if self.conversation.has_room() {
            self.process.go_on(prompt)?
        } else {
            self.conversation = Conversation::default();
            self.process.say(prompt)?
        };
        let request = std::mem::take(&mut self.mock_server.script().requests)
            .into_iter()
            .nth(skipped)
            .unwrap_or_default();
        let session =
            events.last().and_then(|it| it["session_id"].as_str()).filter(|it| !it.is_empty());
        let restored = |text: &str| {
            let text = self.copy.restored(text);
            session.map(|id| text.replace(id, "${CLAUDE_SESSION_ID}")).unwrap_or(text)
        };
        // Only what follows the model's last answer or call is news.
        let messages = request["messages"].as_array().map_or(&[][..], Vec::as_slice);
        let news =
            messages.rsplit(|message| message["role"] == "assistant").next().unwrap_or_default();
        let texts = news.iter().flat_map(|message| match &message["content"] {
            Value::Array(blocks) => blocks.iter().filter_map(|it| it["text"].as_str()).collect(),
            other => Vec::from_iter(other.as_str()),
        });
        Ok((texts.map(restored).collect(), request["model"].as_str().unwrap_or_default().into()))
    }
}
