//! One JSON-RPC message on each line. rmcp's own transport drops a request that is nested too deep without
//! a reply, and refuses one that is too long without saying so; a client deserves to hear which limit it hit.

use std::io::{self, BufRead, BufReader, Read, Write as _};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use rmcp::RoleServer;
use rmcp::service::{RxJsonRpcMessage, TxJsonRpcMessage};
use rmcp::transport::Transport;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::sync::mpsc::{self, UnboundedReceiver, UnboundedSender};

const MESSAGE_LIMIT: u64 = 16 << 20;
const PARSE_ERROR: i32 = -32700;
const INVALID_REQUEST: i32 = -32600;

type Incoming = RxJsonRpcMessage<RoleServer>;

pub struct Stdio {
    incoming: UnboundedReceiver<Incoming>,
    /// Set at the end of input, so that waiting calls can stop.
    pub hung_up: Arc<AtomicBool>,
}

/// What can be read of any message in flat memory, however long or deep the rest is.
#[derive(Deserialize)]
struct Envelope {
    id: Option<Value>,
    method: Option<IgnoredAny>,
}

impl Stdio {
    pub fn start() -> Self {
        // Unbounded, or a client that writes all its requests before it reads would deadlock with us.
        let (sender, incoming) = mpsc::unbounded_channel();
        let hung_up = Arc::new(AtomicBool::new(false));
        let ended = Arc::clone(&hung_up);
        std::thread::spawn(move || {
            if let Err(error) = read_messages(&sender) {
                let _ = writeln!(io::stderr(), "mudpuppy: the MCP connection broke: {error}");
            }
            ended.store(true, Ordering::Relaxed);
        });
        Self { incoming, hung_up }
    }
}

impl Transport<RoleServer> for Stdio {
    type Error = io::Error;

    fn send(
        &mut self,
        message: TxJsonRpcMessage<RoleServer>,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        std::future::ready(write_message(&message))
    }

    async fn receive(&mut self) -> Option<Incoming> {
        self.incoming.recv().await
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn write_message(message: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    let mut stdout = io::stdout().lock();
    stdout.write_all(&line).and_then(|()| stdout.flush())
}

fn read_messages(sender: &UnboundedSender<Incoming>) -> io::Result<()> {
    let mut input = BufReader::with_capacity(1 << 16, io::stdin().lock());
    loop {
        let mut line = Vec::new();
        if input
            .by_ref()
            .take(MESSAGE_LIMIT + 1)
            .read_until(b'\n', &mut line)?
            == 0
        {
            return Ok(());
        }
        if line.len() as u64 > MESSAGE_LIMIT && !line.ends_with(b"\n") {
            let mut rest = RestOfLine {
                input: &mut input,
                ended: false,
            };
            let envelope = serde_json::from_reader(BufReader::new(line.chain(&mut rest)));
            io::copy(&mut rest, &mut io::sink())?;
            refuse(envelope, "the message is over the limit of 16 MiB")?;
            continue;
        }
        let text = line
            .strip_prefix("\u{FEFF}".as_bytes())
            .unwrap_or(&line)
            .trim_ascii();
        match serde_json::from_slice(text) {
            Ok(message) => sender.send(message).map_err(io::Error::other)?,
            Err(_) if text.is_empty() => {}
            Err(error) if error.to_string().starts_with("recursion limit") => {
                refuse(
                    serde_json::from_slice(text),
                    "the message is nested more than 64 deep, which is the limit",
                )?;
            }
            Err(_) => refuse(
                serde_json::from_slice(text),
                "this is not a JSON-RPC 2.0 request that MCP knows",
            )?,
        }
    }
}

fn refuse(envelope: serde_json::Result<Envelope>, why: &str) -> io::Result<()> {
    let (id, code) = match envelope {
        Ok(Envelope {
            id: Some(id),
            method: Some(_),
        }) => (id, INVALID_REQUEST),
        // Notifications and responses are never answered.
        Ok(_) => return Ok(()),
        Err(error) => (
            Value::Null,
            if error.is_data() {
                INVALID_REQUEST
            } else {
                PARSE_ERROR
            },
        ),
    };
    write_message(&json!({"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": why}}))
}

struct RestOfLine<R> {
    input: R,
    ended: bool,
}

impl<R: BufRead> Read for RestOfLine<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.ended {
            return Ok(0);
        }
        let available = self.input.fill_buf()?;
        let line_end =
            memchr::memchr(b'\n', available).map_or(available.len(), |newline| newline + 1);
        let length = (&available[..line_end]).read(buffer)?;
        self.input.consume(length);
        self.ended = buffer[..length].ends_with(b"\n");
        Ok(length)
    }
}
