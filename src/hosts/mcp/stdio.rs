//! The MCP transport: one JSON-RPC message on each line of standard input and output.
//!
//! rmcp's own transport drops a request that is nested too deep without a reply, and refuses one
//! that is too long without saying why. This one tells the client which limit it hit.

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

use crate::base::text::json;

const MAX_MESSAGE_BYTES: u64 = 16 * 1024 * 1024;
const READ_BUFFER_BYTES: usize = 64 * 1024;

// JSON-RPC's error codes.
const PARSE_ERROR: i32 = -32700;
const INVALID_REQUEST: i32 = -32600;

type ClientMessage = RxJsonRpcMessage<RoleServer>;

pub struct StdioTransport {
    incoming: UnboundedReceiver<ClientMessage>,
    /// Set at the end of input, so that waiting calls can stop.
    pub input_closed: Arc<AtomicBool>,
}

/// The fields that a refusal needs. They can be read from a message of any length or depth, since
/// the rest is skipped without being stored.
#[derive(Deserialize)]
struct RpcEnvelope {
    id: Option<Value>,
    method: Option<IgnoredAny>,
}

impl StdioTransport {
    /// Starts a thread that reads standard input.
    pub fn start() -> Self {
        // With a bounded channel, a client that writes all its requests first could deadlock.
        let (sender, incoming) = mpsc::unbounded_channel();
        let transport = Self {
            incoming,
            input_closed: Arc::default(),
        };
        let input_closed = Arc::clone(&transport.input_closed);
        std::thread::spawn(move || {
            if let Err(error) = read_messages(&sender) {
                // Standard error may have been closed along with the connection.
                _ = writeln!(io::stderr(), "mudpuppy: the MCP connection broke: {error}");
            }
            input_closed.store(true, Ordering::Relaxed);
        });
        transport
    }
}

impl Transport<RoleServer> for StdioTransport {
    type Error = io::Error;

    fn send(
        &mut self,
        message: TxJsonRpcMessage<RoleServer>,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        std::future::ready(write_message(&message))
    }

    async fn receive(&mut self) -> Option<ClientMessage> {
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
    stdout.write_all(&line)?;
    stdout.flush()
}

/// Passes on each message until the input ends. One that cannot be read is refused and skipped.
fn read_messages(sender: &UnboundedSender<ClientMessage>) -> io::Result<()> {
    let mut input = BufReader::with_capacity(READ_BUFFER_BYTES, io::stdin().lock());
    loop {
        let mut line = Vec::new();
        let mut limited_input = input.by_ref().take(MAX_MESSAGE_BYTES + 1);
        if limited_input.read_until(b'\n', &mut line)? == 0 {
            return Ok(());
        }
        if line.len() as u64 > MAX_MESSAGE_BYTES && !line.ends_with(b"\n") {
            refuse_oversized(&line, &mut input)?;
            continue;
        }
        let text = json::repair(&line);
        let text = text.trim_ascii();
        if text.is_empty() {
            continue;
        }
        match serde_json::from_str(text) {
            Ok(message) => sender.send(message).map_err(io::Error::other)?,
            Err(error) => refuse(serde_json::from_str(text), explain_parse_error(&error))?,
        }
    }
}

fn explain_parse_error(error: &serde_json::Error) -> &'static str {
    // serde_json reports its depth limit only in the message.
    if error.to_string().starts_with("recursion limit") {
        "the message is nested more than 64 deep, which is the limit"
    } else {
        "this is not a JSON-RPC 2.0 request that MCP knows"
    }
}

/// Refuses a message of which only `start` has been read, and skips the rest of its line.
fn refuse_oversized(start: &[u8], input: &mut impl BufRead) -> io::Result<()> {
    let mut rest = RestOfLine {
        input,
        has_ended: false,
    };
    // The id may come at the very end, so the whole message is streamed through the parser.
    let envelope = serde_json::from_reader(BufReader::new(start.chain(&mut rest)));
    io::copy(&mut rest, &mut io::sink())?;
    refuse(envelope, "the message is over the limit of 16 MiB")
}

/// Sends the error response for a message that cannot be handled.
fn refuse(envelope: serde_json::Result<RpcEnvelope>, reason: &str) -> io::Result<()> {
    let (id, code) = match envelope {
        Ok(RpcEnvelope {
            id: Some(id),
            method: Some(_),
        }) => (id, INVALID_REQUEST),
        // Notifications and responses are never answered.
        Ok(_) => return Ok(()),
        Err(error) if error.is_data() => (Value::Null, INVALID_REQUEST),
        Err(_) => (Value::Null, PARSE_ERROR),
    };
    let error = json!({"code": code, "message": reason});
    write_message(&json!({"jsonrpc": "2.0", "id": id, "error": error}))
}

/// A reader that ends after the next newline of `input`.
struct RestOfLine<R> {
    input: R,
    has_ended: bool,
}

impl<R: BufRead> Read for RestOfLine<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.has_ended {
            return Ok(0);
        }
        let available = self.input.fill_buf()?;
        let mut line = match memchr::memchr(b'\n', available) {
            Some(newline) => &available[..=newline],
            None => available,
        };
        let length = line.read(buffer)?;
        self.input.consume(length);
        self.has_ended = buffer[..length].ends_with(b"\n");
        Ok(length)
    }
}
