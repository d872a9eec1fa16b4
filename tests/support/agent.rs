//! An MCP client over the server's standard input and output.

use std::io::{BufRead as _, BufReader, Write as _};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use super::{Home, eventually, text};

pub struct Agent {
    server: Child,
    replies: BufReader<ChildStdout>,
    last_id: u64,
}

impl Home {
    pub fn agent(&self) -> Agent {
        let mut agent = self.agent_without_handshake();
        agent.initialize();
        agent
    }

    /// An agent that works in a folder outside the home. The folder is created if it is missing.
    pub fn agent_in(&self, folder: &str) -> Agent {
        std::fs::create_dir_all(self.outside(folder)).unwrap();
        let mut command = self.command(&["mcp"]);
        command.current_dir(self.outside(folder));
        let mut agent = Agent::spawn(command);
        agent.initialize();
        agent
    }

    pub fn agent_without_handshake(&self) -> Agent {
        Agent::spawn(self.command(&["mcp"]))
    }
}

impl Agent {
    pub fn spawn(mut command: std::process::Command) -> Self {
        let mut server = command
            .stdin(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        Self {
            replies: BufReader::new(server.stdout.take().unwrap()),
            server,
            last_id: 0,
        }
    }

    pub fn initialize(&mut self) -> Value {
        let client = json!({"name": "test-client", "version": "1"});
        let reply = self.rpc(
            "initialize",
            json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}),
        );
        self.send_line(
            &json!({"jsonrpc": "2.0", "method": "notifications/initialized"}).to_string(),
        );
        reply
    }

    pub fn send_line(&mut self, line: &str) {
        self.server
            .stdin
            .as_mut()
            .unwrap()
            .write_all(format!("{line}\n").as_bytes())
            .unwrap();
    }

    pub fn send(&mut self, method: &str, params: Value) -> u64 {
        self.last_id += 1;
        self.send_line(
            &json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params})
                .to_string(),
        );
        self.last_id
    }

    pub fn receive(&mut self) -> Value {
        let mut line = String::new();
        self.replies.read_line(&mut line).unwrap();
        serde_json::from_str(&line).unwrap_or_else(|_| panic!("not a JSON-RPC message: {line:?}"))
    }

    pub fn rpc(&mut self, method: &str, params: Value) -> Value {
        let id = self.send(method, params);
        let reply = self.receive();
        assert_eq!(reply["id"], id, "{reply}");
        reply
    }

    #[track_caller]
    pub fn call(&mut self, tool: &str, arguments: Value) -> Value {
        self.call_expecting(false, tool, arguments)
    }

    /// Expects `isError`, and returns the message.
    #[track_caller]
    pub fn refused(&mut self, tool: &str, arguments: Value) -> String {
        text(&self.call_expecting(true, tool, arguments)["error"])
    }

    /// Calls a tool that queues a request, and returns the request's id.
    #[track_caller]
    pub fn queue(&mut self, tool: &str, arguments: Value) -> String {
        let reply = self.call(tool, arguments);
        assert_eq!(reply["status"], "pending", "{reply}");
        text(&reply["requestId"])
    }

    pub fn ask(&mut self, summary: &str) -> String {
        self.queue("approval_request", json!({"summary": summary}))
    }

    /// Proposes replacements in SOUL.md.
    pub fn propose(&mut self, reason: &str, edits: &[(&str, &str)]) -> String {
        let edits: Vec<_> = edits
            .iter()
            .map(|(old, new)| json!({"old": old, "new": new}))
            .collect();
        self.queue(
            "soul_propose_update",
            json!({"file": "soul", "reason": reason, "edits": edits}),
        )
    }

    pub fn status(&mut self, id: &str) -> Value {
        self.call("approval_status", json!({"id": id}))
    }

    /// Closes the server's input, and returns its exit code.
    pub fn hang_up(&mut self) -> Option<i32> {
        self.server.stdin.take();
        eventually(
            || "the server to exit".to_owned(),
            || self.server.try_wait().unwrap(),
        )
        .code()
    }

    #[track_caller]
    fn call_expecting(&mut self, is_error: bool, tool: &str, arguments: Value) -> Value {
        let reply = self.rpc("tools/call", json!({"name": tool, "arguments": arguments}));
        let result = &reply["result"];
        assert_eq!(result["isError"], is_error, "{tool}: {reply}");
        let as_text: Value = serde_json::from_str(&text(&result["content"][0]["text"])).unwrap();
        assert_eq!(as_text, result["structuredContent"]);
        as_text
    }
}

impl Drop for Agent {
    fn drop(&mut self) {
        let _ = self.server.kill();
        let _ = self.server.wait();
    }
}
