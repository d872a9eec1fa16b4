//! Runs one binary in a scratch home, and writes down its answers.
//!
//! It asserts next to nothing itself. An answer is right if the release gave the same one.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::io::{Read as _, Write as _};
use std::os::unix::fs::DirBuilderExt as _;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

use super::mask::{has_id_or_hash, shape_of};
use super::transcript::Transcript;
use crate::support::{Agent, Home, eventually, text};

pub struct Recorder {
    pub home: Home,
    pub transcript: Transcript,
    /// Every string that was passed to the program, to tell the user's text from its own.
    pub typed: HashSet<String>,
    /// Set for a stored home, whose ids are the same in every run and so can name a step.
    pub has_stable_ids: bool,
    program: PathBuf,
}

/// A process that is killed when it is dropped, so that a failed test leaves none behind.
pub struct Running(pub Child);

impl Recorder {
    /// The home is an empty folder, with a repository called `shop` beside it.
    pub fn new(program: &Path) -> Self {
        let home = Home::uninitialised();
        fs::DirBuilder::new()
            .mode(0o700)
            .create(home.path(""))
            .unwrap();
        fs::create_dir_all(home.outside("shop/.git")).unwrap();
        Self {
            home,
            transcript: Transcript::default(),
            typed: HashSet::new(),
            has_stable_ids: false,
            program: program.to_owned(),
        }
    }

    pub fn project(&self) -> String {
        self.home.outside("shop").display().to_string()
    }

    /// Records an answer, with the paths that differ between runs replaced.
    pub fn record(&mut self, step: &str, answer: Value) {
        let mut step = self.without_paths(step);
        if !self.has_stable_ids {
            let words: Vec<_> = step
                .split(' ')
                .map(|word| if has_id_or_hash(word) { "ID" } else { word })
                .collect();
            step = words.join(" ");
        }
        let answer = serde_json::from_str(&self.without_paths(&answer.to_string())).unwrap();
        self.transcript.add(&step, answer);
    }

    /// Runs a command with `--json`, records its exit code and output, and returns the output.
    pub fn run(&mut self, line: &str) -> Value {
        let answer = self.execute(line);
        self.record(line, answer.clone());
        answer["stdout"].clone()
    }

    /// Like [`Self::run`], but records only the fields and types of the output.
    pub fn run_for_shape(&mut self, line: &str) {
        let mut answer = self.execute(line);
        answer["stdout"] = shape_of(&answer["stdout"]);
        self.record(line, answer);
    }

    /// For a command that prints text for people.
    pub fn run_for_exit_code(&mut self, line: &str) {
        let output = self.command(line).output().unwrap();
        self.record(line, json!({"exit": output.status.code()}));
    }

    /// Returns a command's JSON output without recording it.
    pub fn query(&mut self, line: &str) -> Value {
        self.execute(line)["stdout"].take()
    }

    /// Runs a command on a terminal at which `input` is typed, and records its exit code.
    pub fn run_on_terminal(&mut self, line: &str, input: &str) {
        let (mut terminal, device) = pty_process::blocking::open().unwrap();
        let child = pty_process::blocking::Command::new(&self.program)
            .args(shlex::split(line).unwrap())
            .env_clear()
            .envs(self.home.environment())
            .spawn(device)
            .unwrap();
        let mut running = Running(child);
        terminal.write_all(input.as_bytes()).unwrap();
        let code = running.exit_code();
        self.record(&format!("on a terminal: {line}"), json!({"exit": code}));
    }

    pub fn start(&mut self, line: &str) -> Running {
        Running(self.command(line).stdin(Stdio::piped()).spawn().unwrap())
    }

    /// Starts a hook. If it has to ask the owner, it keeps running until there is an answer.
    pub fn start_hook(&mut self, host: &str, payload: &str) -> Running {
        let mut hook = self.start(&format!("hook --host {host}"));
        hook.0
            .stdin
            .take()
            .unwrap()
            .write_all(payload.as_bytes())
            .unwrap();
        hook
    }

    /// Waits for a hook to end, records its reply, and returns that as text.
    pub fn finish_hook(&mut self, step: &str, mut hook: Running) -> String {
        let code = hook.exit_code();
        let stdout = std::io::read_to_string(hook.0.stdout.take().unwrap()).unwrap();
        let mut answer = json!({"exit": code, "stdout": parse(&stdout)});
        if code != Some(0) {
            // Hosts treat a failed hook as a denial only if it also writes to standard error.
            let first_byte = hook.0.stderr.take().unwrap().read(&mut [0]).unwrap();
            answer["hasStderr"] = json!(first_byte == 1);
        }
        self.record(&format!("hook: {step}"), answer);
        stdout
    }

    pub fn hook(&mut self, host: &str, step: &str, payload: &Value) -> String {
        let hook = self.start_hook(host, &payload.to_string());
        self.finish_hook(&format!("{host} {step}"), hook)
    }

    /// Starts an MCP server in the project, without the handshake.
    pub fn mcp_server(&mut self) -> Agent {
        let mut command = self.command("mcp");
        command.current_dir(self.project());
        Agent::spawn(command)
    }

    /// Starts a new agent session.
    pub fn agent(&mut self) -> Agent {
        let mut agent = self.mcp_server();
        agent.initialize();
        agent
    }

    /// Calls an MCP tool, records the reply, and returns its structured content.
    pub fn call(&mut self, agent: &mut Agent, tool: &str, arguments: Value) -> Value {
        self.note_typed(&arguments);
        let mut reply = agent.rpc("tools/call", json!({"name": tool, "arguments": arguments}));
        let step = format!("tool: {tool}");
        let Some(result) = reply.get_mut("result") else {
            self.record(&step, json!({"error": reply["error"]}));
            return Value::Null;
        };
        let content = result["structuredContent"].clone();
        let as_text = parse(&text(&result["content"][0]["text"]));
        result["content"] = json!({"repeatsStructuredContent": as_text == content});
        self.record(&step, result.take());
        content
    }

    /// Calls a tool that queues a request, and returns the request's id.
    pub fn queue(&mut self, agent: &mut Agent, tool: &str, arguments: Value) -> String {
        text(&self.call(agent, tool, arguments)["requestId"])
    }

    /// Waits until a request of this type is pending, and returns the id of the last one listed.
    pub fn await_request(&mut self, kind: &str) -> String {
        eventually(
            || format!("a {kind} request"),
            || {
                let pending = self.query(&format!("approvals list --type {kind}"));
                Some(text(&pending.as_array()?.last()?["id"]))
            },
        )
    }

    /// Records a file of the home, or null if there is none.
    pub fn record_file(&mut self, relative: &str) {
        let content = fs::read_to_string(self.home.path(relative)).ok();
        self.record(&format!("file: {relative}"), json!(content));
    }

    /// Records the audit log as it is on disk, with one step for each kind of line.
    pub fn record_audit_log(&mut self) {
        let mut by_kind = BTreeMap::<String, Vec<Value>>::new();
        for entry in self.home.audit() {
            by_kind.entry(text(&entry["tool"])).or_default().push(entry);
        }
        for (kind, entries) in by_kind {
            self.record(&format!("audit line: {kind}"), entries.into());
        }
    }

    fn command(&mut self, line: &str) -> Command {
        let words = shlex::split(line).unwrap();
        let mut command = self.home.command_of(&self.program, &[]);
        command.args(&words);
        self.typed.extend(words);
        command
    }

    fn execute(&mut self, line: &str) -> Value {
        let output = self.command(&format!("--json {line}")).output().unwrap();
        let stdout = String::from_utf8(output.stdout).unwrap();
        let prints_json_lines = ["audit tail", "audit search", "memory export"]
            .iter()
            .any(|name| line.starts_with(name));
        let stdout = if prints_json_lines {
            stdout.lines().map(parse).collect()
        } else {
            parse(&stdout)
        };
        json!({"exit": output.status.code(), "stdout": stdout})
    }

    fn note_typed(&mut self, value: &Value) {
        match value {
            Value::String(typed) => {
                self.typed.insert(typed.clone());
            }
            Value::Object(fields) => {
                for inner in fields.values() {
                    self.note_typed(inner);
                }
            }
            _ => {}
        }
    }

    fn without_paths(&self, text: &str) -> String {
        let user_folder = self.home.outside("").display().to_string();
        text.replace(self.program.to_str().unwrap(), "$PROGRAM")
            .replace(user_folder.trim_end_matches('/'), "$HOME")
    }
}

/// Output that is not JSON, empty output included, is kept as a string.
fn parse(output: &str) -> Value {
    serde_json::from_str(output).unwrap_or_else(|_| output.into())
}

impl Running {
    fn exit_code(&mut self) -> Option<i32> {
        eventually(
            || "the program to exit".to_owned(),
            || self.0.try_wait().unwrap(),
        )
        .code()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}
