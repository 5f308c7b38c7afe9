//! Observes what Claude Code really sends to the model for one set of skills, by running Claude
//! Code against the mock API server.

use serde_json::{Value, json};

use super::copy::ScratchCopy;
use super::guard::{self, Endpoint};
use super::mock_server::MockServer;
use super::process::{Client, Process};
use crate::base::error::Result;
use crate::base::progress::{self, Work};
use crate::view::invocation::Invocation;
use crate::view::settings::Settings;
use crate::view::{View, model};

/// The arguments that every tested skill or command is invoked with.
pub const ARGUMENTS: &str = "alpha \"beta gamma\" delta";
const LISTING_HEADING: &str = "The following skills are available for use with the Skill tool:\n\n";
/// The environment variables that Claude Code needs in order to start on Windows.
const SYSTEM_VARIABLES: [&str; 4] =
    ["SystemRoot", "ComSpec", "PATHEXT", "CLAUDE_CODE_GIT_BASH_PATH"];

/// A running Claude Code, with its mock API server and its temporary copy of the skills. Fields are
/// dropped in order, so `process` must come before `copy`: Claude Code must end before its files
/// are deleted.
pub struct Observer {
    process: Process,
    mock_server: MockServer,
    copy: ScratchCopy,
    listing: String,
    conversation: Conversation,
}

/// The state of the conversation since the last `/clear`. A `/clear` takes as long as a test does,
/// so several tests share one conversation.
#[derive(Default)]
struct Conversation {
    turns: usize,
    /// The total size of the skill texts sent in this conversation.
    bytes: usize,
    /// Whether the next test may reuse this conversation. True if the last prompt ran a skill in
    /// the main conversation, and not in a fork.
    is_open: bool,
}

impl Conversation {
    /// The conversation is cleared once it reaches one of these limits. Each request resends the
    /// whole conversation, so a long conversation is slower than a `/clear`.
    const MOST_TURNS: usize = 12;
    const MOST_BYTES: usize = 100_000;

    fn has_room(&self) -> bool {
        self.is_open && self.turns < Self::MOST_TURNS && self.bytes < Self::MOST_BYTES
    }
}

/// Who invokes a skill in a test.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Invoker {
    /// The model calls the Skill tool.
    Model,
    /// The user types `/name`.
    User,
}

impl Invoker {
    /// The user if `name` can be typed as a slash command, and otherwise the model.
    pub fn for_name(name: &str) -> Self {
        if name.contains(' ') { Self::Model } else { Self::User }
    }

    /// Who can invoke `name`, preferring the user. `None` if neither the user nor the model can.
    pub fn permitted(name: &str, invocation: &Invocation) -> Option<Self> {
        if invocation.by_user && Self::for_name(name) == Self::User {
            Some(Self::User)
        } else {
            invocation.by_model.then_some(Self::Model)
        }
    }
}

/// What Claude Code sent to the API for one invocation of a skill or command.
#[derive(PartialEq)]
pub struct Sent {
    pub text: String,
    pub model: String,
}

impl Observer {
    pub fn start(client: &Client, view: &View, settings: &[Settings]) -> Result<Self> {
        guard::check(view.workspace, &view.workspace.start, Endpoint::Mock)?;
        let copy = ScratchCopy::of(view, settings, |_| true)?;
        let mock_server = MockServer::start()?;
        let mut command = client.command("Skill");
        let inherited = model::VARIABLES
            .iter()
            .chain(&SYSTEM_VARIABLES)
            .filter_map(|name| Some((name, std::env::var_os(name)?)));
        command.env_clear().envs(inherited).env("PATH", &client.path);
        command.envs(["HOME", "USERPROFILE", "TMPDIR", "TEMP"].map(|name| (name, copy.home())));
        // When `CLAUDE_CONFIG_DIR` is set, Claude Code does not look up the user's account in the
        // system keychain.
        command.env("CLAUDE_CONFIG_DIR", copy.home().join(".claude"));
        command.env("ANTHROPIC_BASE_URL", &mock_server.url).env("ANTHROPIC_API_KEY", "placeholder");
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
                .failure("sent no request to the mock API server")
                .note("managed settings may redirect Claude Code's requests to another server"));
        }
        let listing =
            texts.iter().find_map(|text| text.split_once(LISTING_HEADING)?.1.split("\n\n").next());
        observer.listing = listing.unwrap_or_default().to_owned();
        Ok(observer)
    }

    pub fn version(&self) -> &str {
        &self.process.version
    }

    /// The line in the observed skill listing for the skill that has `name` as its name or alias.
    pub fn listed(&self, name: &str) -> Option<&str> {
        self.listing.lines().find(|line| {
            let head =
                line.strip_prefix("- ").unwrap_or_default().split(": ").next().unwrap_or_default();
            head == name
                || head
                    .strip_suffix(')')
                    .and_then(|head| head.rsplit_once(" ("))
                    .is_some_and(|(own, alias)| own == name || alias == name)
        })
    }

    /// Invokes the skill `name` in a fresh conversation, and returns what Claude Code sent to the
    /// model. `None` if the skill did not run.
    pub fn invoke(&mut self, name: &str, invoker: Invoker) -> Result<Option<Sent>> {
        self.conversation.is_open = false;
        self.invoke_next(name, invoker)
    }

    /// Like [`Self::invoke`], but faster, because it may reuse the conversation of earlier skills.
    /// Earlier skills can change what is sent, so confirm any unexpected result with
    /// [`Self::invoke`].
    pub fn invoke_next(&mut self, name: &str, invoker: Invoker) -> Result<Option<Sent>> {
        progress::add(Work::Ask);
        let is_typed = invoker == Invoker::User;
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
        // The skill's text normally follows a `<command-message>`. A forked skill has no such
        // message, so fall back to the first text that is not our prompt or a reminder.
        let position = announced
            .map(|at| at + 1)
            .filter(|at| *at < texts.len())
            .or_else(|| texts.iter().position(|text| !is_ours(text)));
        let sent = position
            .filter(|at| !texts[*at].contains(LISTING_HEADING))
            .map(|at| Sent { text: texts.swap_remove(at), model });
        self.conversation.is_open = announced.is_some() && sent.is_some();
        self.conversation.turns += 1;
        self.conversation.bytes += sent.as_ref().map_or(0, |sent| sent.text.len());
        Ok(sent)
    }

    /// Sends `prompt`, and returns the new texts and the model name in the resulting API request.
    /// If the mock API server was told to reply with a Skill tool call, the request that follows
    /// that call is used.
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
        let session = events
            .last()
            .and_then(|event| event["session_id"].as_str())
            .filter(|id| !id.is_empty());
        let restored = |text: &str| {
            let text = self.copy.restored(text);
            session.map(|id| text.replace(id, "${CLAUDE_SESSION_ID}")).unwrap_or(text)
        };
        // Each request repeats the whole conversation. Keep only the messages after the last
        // assistant message.
        let messages = request["messages"].as_array().map_or(&[][..], Vec::as_slice);
        let new_messages =
            messages.rsplit(|message| message["role"] == "assistant").next().unwrap_or_default();
        let texts = new_messages.iter().flat_map(|message| match &message["content"] {
            Value::Array(blocks) => {
                blocks.iter().filter_map(|block| block["text"].as_str()).collect()
            }
            other => Vec::from_iter(other.as_str()),
        });
        Ok((texts.map(restored).collect(), request["model"].as_str().unwrap_or_default().into()))
    }
}
