//! A stand-in for the model, on loopback. It records what it is sent, and answers "ok".

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde_json::{Value, json};
use tiny_http::{Header, Request, Response, Server};

use crate::base::error::{Error, Result};

pub struct MockServer {
    server: Arc<Server>,
    script: Arc<Mutex<Script>>,
    pub address: String,
}

#[derive(Default)]
pub struct Script {
    /// The input of a call of the Skill tool, with which to answer next.
    pub call: Option<Value>,
    pub requests: Vec<Value>,
}

impl MockServer {
    pub fn start() -> Result<Self> {
        let failure =
            |cause: String| Error::usage(format!("could not listen on loopback: {cause}"));
        let server = Arc::new(Server::http("127.0.0.1:0").map_err(|it| failure(it.to_string()))?);
        // Other users of the machine cannot guess the path.
        let secret =
            format!("/{:x}", std::hash::BuildHasher::hash_one(&std::hash::RandomState::new(), 0));
        let mock_server = Self {
            address: format!("http://{}{secret}", server.server_addr()),
            server,
            script: Arc::default(),
        };
        let (server, script) = (mock_server.server.clone(), mock_server.script.clone());
        let serve = move || {
            server.incoming_requests().for_each(|request| answer(request, &secret, &script))
        };
        std::thread::Builder::new().spawn(serve).map_err(|it| failure(it.to_string()))?;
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
    let (is_message, mut bytes) =
        (request.url().split('?').next() == Some(&format!("{secret}/v1/messages")), vec![]);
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
    let (usage, id) =
        (json!({"input_tokens": 1, "output_tokens": 1}), format!("msg_{}", script.requests.len()));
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
        .map(|it| format!("event: {}\ndata: {it}\n\n", it["type"].as_str().unwrap_or_default()))
        .collect();
    let response = Response::from_data(stream);
    // A connection that stays open waits on each small write.
    let headers = [("content-type", "text/event-stream"), ("connection", "close")]
        .map(|(name, value)| Header::from_bytes(name, value));
    _ = request.respond(headers.into_iter().flatten().fold(response, Response::with_header));
}
