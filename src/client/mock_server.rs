//! A mock API server on the loopback interface. The server records each request and replies "ok",
//! or with a Skill tool call that the test has set up.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde_json::{Value, json};
use tiny_http::{Header, Request, Response, Server};

use crate::base::error::{Error, Result};

pub struct MockServer {
    server: Arc<Server>,
    script: Arc<Mutex<Script>>,
    pub url: String,
}

#[derive(Default)]
pub struct Script {
    /// If set, the server's next reply is a call of the Skill tool with this input.
    pub call: Option<Value>,
    pub requests: Vec<Value>,
}

impl MockServer {
    pub fn start() -> Result<Self> {
        let failure = |cause: String| {
            Error::usage(format!("could not start the mock API server on 127.0.0.1: {cause}"))
        };
        let server =
            Arc::new(Server::http("127.0.0.1:0").map_err(|error| failure(error.to_string()))?);
        // Serve under a random URL path, so that other users of the machine cannot send requests.
        let secret =
            format!("/{:x}", std::hash::BuildHasher::hash_one(&std::hash::RandomState::new(), 0));
        let mock_server = Self {
            url: format!("http://{}{secret}", server.server_addr()),
            server,
            script: Arc::default(),
        };
        let (server, script) = (mock_server.server.clone(), mock_server.script.clone());
        let serve = move || {
            server.incoming_requests().for_each(|request| answer(request, &secret, &script))
        };
        std::thread::Builder::new().spawn(serve).map_err(|error| failure(error.to_string()))?;
        Ok(mock_server)
    }

    pub fn script(&self) -> MutexGuard<'_, Script> {
        self.script.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for MockServer {
    fn drop(&mut self) {
        self.server.unblock();
    }
}

fn answer(mut request: Request, secret: &str, script: &Mutex<Script>) {
    let is_message = request.url().split('?').next() == Some(&format!("{secret}/v1/messages"));
    let mut bytes = vec![];
    if !is_message || request.as_reader().read_to_end(&mut bytes).is_err() {
        _ = request.respond(Response::empty(404));
        return;
    }
    let body: Value = serde_json::from_slice(&bytes).unwrap_or_default();
    let mut script = script.lock().unwrap_or_else(PoisonError::into_inner);
    let (block, delta, stop) = match script.call.take_if(|_| body["tools"][0].is_object()) {
        Some(input) => (
            json!({"type": "tool_use", "id": "toolu_1", "name": "Skill", "input": {}}),
            json!({"type": "input_json_delta", "partial_json": input.to_string()}),
            "tool_use",
        ),
        None => (
            json!({"type": "text", "text": ""}),
            json!({"type": "text_delta", "text": "ok"}),
            "end_turn",
        ),
    };
    let usage = json!({"input_tokens": 1, "output_tokens": 1});
    let id = format!("msg_{}", script.requests.len());
    let message = json!({"id": id, "type": "message", "role": "assistant", "model": body["model"], "content": [], "usage": usage});
    let events = [
        json!({"type": "message_start", "message": message}),
        json!({"type": "content_block_start", "index": 0, "content_block": block}),
        json!({"type": "content_block_delta", "index": 0, "delta": delta}),
        json!({"type": "content_block_stop", "index": 0}),
        json!({"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage}),
        json!({"type": "message_stop"}),
    ];
    script.requests.push(body);
    drop(script);
    let stream: String = events
        .iter()
        .map(|event| {
            format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap_or_default())
        })
        .collect();
    let response = Response::from_data(stream);
    // Close the connection after each response, because small writes are delayed on a connection
    // that stays open.
    let headers = [("content-type", "text/event-stream"), ("connection", "close")]
        .map(|(name, value)| Header::from_bytes(name, value));
    _ = request.respond(headers.into_iter().flatten().fold(response, Response::with_header));
}
