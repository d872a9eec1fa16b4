//! Running `heartbeat.agentCommand` on a prompt.

use std::ffi::OsString;
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context as _, Result, anyhow, ensure};
use rustix::process::{Pid, Signal, kill_process_group};
use tokio::io::{AsyncRead, AsyncReadExt as _, AsyncWriteExt as _};
use tokio::process::Command;

use super::QUIET_REPLY;
use crate::base::config::{Config, secrets};
use crate::base::os::home::Home;
use crate::base::os::stop::StopSignal;
use crate::base::text::{exact_duration, one_line};
use crate::domain::context::Context;
use crate::domain::requests::halt;

const ALWAYS_PASSED: [&str; 8] = [
    "HOME", "PATH", "USER", "LOGNAME", "LANG", "LC_ALL", "TZ", "TMPDIR",
];
const LOOK_FOR_HALT_EVERY: Duration = Duration::from_millis(200);
const OUTPUT_LIMIT: u64 = 64 << 10;
/// A process that has left the group can hold the pipes open for ever.
const LAST_OUTPUT_WITHIN: Duration = Duration::from_secs(1);

/// It was ended from outside, with some of its work perhaps done.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct CutShort(String);

/// What the agent has to tell the owner, if anything.
pub fn ask(
    context: &Context,
    config: &Config,
    argv: &[String],
    prompt: &str,
    stop: &StopSignal,
) -> Result<Option<String>> {
    let home = &context.home;
    let (program, arguments) = argv
        .split_first()
        .context("heartbeat.agentCommand is empty")?;
    let mut command = if program.starts_with("~/") {
        Command::new(home.resolve(program))
    } else {
        Command::new(program)
    };
    command
        .args(arguments)
        .current_dir(home.workspace(config.workspace.as_deref()))
        .process_group(0);
    command
        .env_clear()
        .envs(environment(home, config)?)
        .env("MUDPUPPY_HOME", home.root())
        .env("MUDPUPPY_AGENT", "1");
    command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?;
    let reply = runtime.block_on(converse(
        command,
        prompt,
        config.heartbeat.agent_timeout.0,
        interruption(context, stop),
    ));
    let reply = reply.with_context(|| format!("the agent command `{program}` failed"))?;
    let is_quiet = reply.is_empty() || reply.trim_matches(['`', '*', '"', '.']) == QUIET_REPLY;
    Ok((!is_quiet).then_some(reply))
}

async fn interruption(context: &Context, stop: &StopSignal) -> anyhow::Error {
    while tokio::time::timeout(LOOK_FOR_HALT_EVERY, stop.requested())
        .await
        .is_err()
    {
        if let Err(halt) = halt::refuse_if_halted(&context.store) {
            return halt.context("it was ended");
        }
    }
    anyhow!("it was ended because mudpuppy was told to stop")
}

fn environment<'a>(home: &Home, config: &'a Config) -> Result<Vec<(&'a str, OsString)>> {
    let mut passed = Vec::new();
    for name in ALWAYS_PASSED
        .into_iter()
        .chain(config.heartbeat.agent_env.iter().map(|name| name.trim()))
    {
        let stored = if ALWAYS_PASSED.contains(&name) {
            None
        } else {
            secrets::value(home, name)?
        };
        passed.extend(
            stored
                .map(OsString::from)
                .or_else(|| std::env::var_os(name))
                .map(|value| (name, value)),
        );
    }
    Ok(passed)
}

async fn converse(
    mut command: Command,
    prompt: &str,
    limit: Duration,
    interruption: impl Future<Output = anyhow::Error>,
) -> Result<String> {
    let mut interruption = std::pin::pin!(interruption);
    let mut child = command
        .spawn()
        .context("it cannot be started; heartbeat.agentCommand is a program, then each argument")?;
    let group = child.id().and_then(|id| Pid::from_raw(id.try_into().ok()?));
    let (stdin, stdout, stderr) = (child.stdin.take(), child.stdout.take(), child.stderr.take());
    let (mut said, mut complaints) = (Vec::new(), Vec::new());
    let ended = {
        // An agent that does not read all of its prompt is judged by its exit code.
        let write = async move { stdin?.write_all(prompt.as_bytes()).await.ok() };
        let mut pipes = std::pin::pin!(async {
            tokio::join!(
                write,
                read_bounded(stdout, &mut said),
                read_bounded(stderr, &mut complaints)
            )
        });
        let (mut deadline, mut pipes_are_open) = (std::pin::pin!(tokio::time::sleep(limit)), true);
        let ended = loop {
            tokio::select! {
                status = child.wait() => break status.map_err(anyhow::Error::from),
                _ = &mut pipes, if pipes_are_open => pipes_are_open = false,
                () = &mut deadline => break Err(CutShort(format!("it was ended at its time limit of {} (heartbeat.agentTimeout)", exact_duration(limit))).into()),
                why = &mut interruption => break Err(CutShort(format!("{why:#}")).into()),
            }
        };
        // That fails if nothing is left of the group, which is the aim.
        group
            .into_iter()
            .for_each(|group| _ = kill_process_group(group, Signal::KILL));
        child.kill().await?;
        if pipes_are_open {
            _ = tokio::time::timeout(LAST_OUTPUT_WITHIN, pipes).await;
        }
        ended?
    };
    let (said, complaints) = (text_of(said), text_of(complaints));
    ensure!(
        ended.success(),
        "it ended with {ended}. {}",
        one_line(
            if complaints.is_empty() {
                &said
            } else {
                &complaints
            },
            1000
        )
    );
    Ok(said)
}

/// Keeps one byte past the limit and drains the rest, so that the writer never blocks.
async fn read_bounded(pipe: Option<impl AsyncRead + Unpin>, kept: &mut Vec<u8>) -> Option<u64> {
    let mut start = pipe?.take(OUTPUT_LIMIT + 1);
    while start.read_buf(kept).await.ok()? > 0 {}
    tokio::io::copy(&mut start.into_inner(), &mut tokio::io::sink())
        .await
        .ok()
}

fn text_of(bytes: Vec<u8>) -> String {
    let text = String::from_utf8_lossy(&bytes).replace("\r\n", "\n");
    if bytes.len() as u64 <= OUTPUT_LIMIT {
        return text.trim().to_owned();
    }
    // Cut between words: half a credential would not be masked.
    let whole_words = text
        .rsplit_once(char::is_whitespace)
        .map_or("", |(start, _)| start);
    format!("{}\n[cut at 64 KiB]", whole_words.trim())
}
