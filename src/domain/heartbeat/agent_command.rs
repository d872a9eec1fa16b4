//! Runs `heartbeat.agentCommand` with a prompt on its standard input, and returns its reply.

use std::ffi::OsString;
use std::pin::pin;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use anyhow::{Context as _, Result, bail};
use rustix::process::{Pid, Signal, kill_process_group};
use tokio::io::{AsyncRead, AsyncReadExt as _, AsyncWriteExt as _};
use tokio::process::{Child, ChildStdin, Command};
use tokio::time::timeout;

use super::quiet;
use crate::base::config::{Config, secrets};
use crate::base::os::home::Home;
use crate::base::os::stop::StopSignal;
use crate::base::text::redact::Redactor;
use crate::base::text::{exact_duration, one_line};
use crate::domain::context::Context;
use crate::domain::requests::halt;

/// The agent gets these variables and those in `heartbeat.agentEnv`, and no others.
const INHERITED_VARIABLES: [&str; 8] = [
    "HOME", "PATH", "USER", "LOGNAME", "LANG", "LC_ALL", "TZ", "TMPDIR",
];
const HALT_POLL_INTERVAL: Duration = Duration::from_millis(200);
const MAX_OUTPUT_BYTES: u64 = 64 << 10;
const MAX_ERROR_LENGTH: usize = 1000;
/// How long the pipes may stay open after the agent has ended. A process that has left the agent's
/// process group could hold them open for ever.
const PIPE_CLOSE_TIMEOUT: Duration = Duration::from_secs(1);

/// The agent was killed before it finished, so it may have done a part of its work.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct AgentInterrupted(String);

/// Returns the agent's reply, or `None` if it says no more than the quiet word.
pub fn run(
    context: &Context,
    config: &Config,
    command_line: &[String],
    prompt: &str,
    stop: &StopSignal,
) -> Result<Option<String>> {
    let (program, arguments) = command_line
        .split_first()
        .context("heartbeat.agentCommand is empty")?;
    let command = build_command(&context.home, config, program, arguments)?;
    let interruption = await_interruption(context, stop, config.heartbeat.agent_timeout.0);
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?;
    let reply = runtime
        .block_on(run_to_end(
            command,
            prompt,
            interruption,
            &context.redactor()?,
        ))
        .with_context(|| format!("the agent command `{program}` failed"))?;
    Ok((!quiet::is_blank(&reply)).then_some(reply))
}

fn build_command(
    home: &Home,
    config: &Config,
    program: &str,
    arguments: &[String],
) -> Result<Command> {
    let mut command = if program.starts_with("~/") {
        Command::new(home.resolve(program))
    } else {
        Command::new(program)
    };
    command
        .args(arguments)
        .current_dir(home.workspace(config.workspace.as_deref()))
        // With a process group of its own, the agent's children can be killed along with it.
        .process_group(0)
        .env_clear()
        .envs(environment(home, config)?)
        .env("MUDPUPPY_HOME", home.root())
        .env("MUDPUPPY_AGENT", "1")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    Ok(command)
}

/// A variable in `heartbeat.agentEnv` is looked up in `secrets.env` first.
fn environment<'a>(home: &Home, config: &'a Config) -> Result<Vec<(&'a str, OsString)>> {
    let configured = config.heartbeat.agent_env.iter().map(|name| name.trim());
    let mut variables = Vec::new();
    for name in INHERITED_VARIABLES.into_iter().chain(configured) {
        if !INHERITED_VARIABLES.contains(&name)
            && let Some(secret) = secrets::value(home, name)?
        {
            variables.push((name, secret.into()));
        } else if let Some(value) = std::env::var_os(name) {
            variables.push((name, value));
        }
    }
    Ok(variables)
}

/// Resolves when the agent has to be killed: at its time limit, on a halt, or on a stop signal.
async fn await_interruption(
    context: &Context,
    stop: &StopSignal,
    time_limit: Duration,
) -> AgentInterrupted {
    let reason = tokio::select! {
        () = tokio::time::sleep(time_limit) => format!(
            "it was ended at its time limit of {} (heartbeat.agentTimeout)",
            exact_duration(time_limit)
        ),
        halt = await_halt(context) => format!("it was ended: {halt:#}"),
        _ = stop.requested() => "it was ended because mudpuppy was told to stop".to_owned(),
    };
    AgentInterrupted(reason)
}

async fn await_halt(context: &Context) -> anyhow::Error {
    loop {
        tokio::time::sleep(HALT_POLL_INTERVAL).await;
        if let Err(halt) = halt::refuse_if_halted(&context.store) {
            return halt;
        }
    }
}

/// Returns the standard output of a command that succeeds.
async fn run_to_end(
    mut command: Command,
    prompt: &str,
    interruption: impl Future<Output = AgentInterrupted>,
    redactor: &Redactor,
) -> Result<String> {
    let mut child = command.spawn().context(
        "it cannot be started; heartbeat.agentCommand must list a program, then each argument",
    )?;
    let mut stdout = Vec::new();
    let mut stderr = Vec::new();
    let write_stdin = write_prompt(child.stdin.take(), prompt);
    let read_stdout = read_bounded(child.stdout.take(), &mut stdout);
    let read_stderr = read_bounded(child.stderr.take(), &mut stderr);
    let serve_pipes = async {
        tokio::join!(write_stdin, read_stdout, read_stderr);
    };
    let status = supervise(child, serve_pipes, interruption).await?;

    let stdout = decode_output(&stdout);
    if status.success() {
        return Ok(stdout);
    }
    let stderr = decode_output(&stderr);
    let explanation = if stderr.is_empty() { stdout } else { stderr };
    bail!(
        "it ended with {status}. {}",
        one_line(&redactor.mask(&explanation), MAX_ERROR_LENGTH)
    )
}

/// Serves the pipes until the child exits or is interrupted, and then kills its process group.
async fn supervise(
    mut child: Child,
    serve_pipes: impl Future<Output = ()>,
    interruption: impl Future<Output = AgentInterrupted>,
) -> Result<ExitStatus> {
    let process_group = child.id().and_then(|id| Pid::from_raw(id.try_into().ok()?));
    let mut serve_pipes = pin!(serve_pipes);
    let mut interruption = pin!(interruption);
    let mut pipes_are_open = true;
    let status = loop {
        tokio::select! {
            status = child.wait() => break status.map_err(anyhow::Error::from),
            interrupted = &mut interruption => break Err(interrupted.into()),
            () = &mut serve_pipes, if pipes_are_open => pipes_are_open = false,
        }
    };
    if let Some(process_group) = process_group {
        // This fails if the group has no processes left, which is what we want anyway.
        _ = kill_process_group(process_group, Signal::KILL);
    }
    child.kill().await?;
    if pipes_are_open {
        // After a timeout, the output that has been read so far is used.
        _ = timeout(PIPE_CLOSE_TIMEOUT, serve_pipes).await;
    }
    status
}

/// A failed write is not an error. An agent need not read its whole prompt, and is judged by its
/// exit code.
async fn write_prompt(stdin: Option<ChildStdin>, prompt: &str) -> Option<()> {
    stdin?.write_all(prompt.as_bytes()).await.ok()
}

/// Keeps one byte more than the limit, which shows that there was more. The rest is read and
/// dropped, so that the agent never blocks on a full pipe. A failed read ends the output.
async fn read_bounded(pipe: Option<impl AsyncRead + Unpin>, output: &mut Vec<u8>) -> Option<()> {
    let mut limited = pipe?.take(MAX_OUTPUT_BYTES + 1);
    while limited.read_buf(output).await.ok()? > 0 {}
    let mut rest = limited.into_inner();
    tokio::io::copy(&mut rest, &mut tokio::io::sink())
        .await
        .ok()?;
    Some(())
}

fn decode_output(bytes: &[u8]) -> String {
    let text = String::from_utf8_lossy(bytes).replace("\r\n", "\n");
    if bytes.len() as u64 <= MAX_OUTPUT_BYTES {
        return text.trim().to_owned();
    }
    // The last word is dropped, because the redactor would not recognise half a credential.
    let (whole_words, _cut_word) = text.rsplit_once(char::is_whitespace).unwrap_or_default();
    format!("{}\n[cut at 64 KiB]", whole_words.trim())
}
