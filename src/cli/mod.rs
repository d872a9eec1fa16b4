//! The command line: it parses the arguments, runs one command, and chooses the exit code.
//!
//! `args` lists the commands. Each has a module of its own, and prints through `output`.

mod approvals;
mod args;
mod audit;
mod backup;
mod config;
mod daemon;
mod demo;
#[cfg(debug_assertions)]
mod detector_features;
#[cfg(test)]
mod docs_tests;
mod doctor;
mod halt;
mod heartbeat;
mod init;
mod lasting;
mod memory;
mod output;
mod passphrase;
mod policy;
mod presence;
mod prompt;
mod prune;
mod sessions;
mod setup;
mod short_status;
mod soul;
mod status;
mod telegram;

use std::io::{Write as _, stdout};
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory as _, Parser as _};

use self::args::{Cli, CliCommand};
use self::output::Output;
use crate::app;
use crate::base::log;
use crate::base::os::home::Home;
use crate::daemon::notifier;
use crate::domain::context::Context;
use crate::domain::home::upkeep;
use crate::hosts::setup::lost_home;
use crate::hosts::setup::sandbox::hidden;
use crate::hosts::{hook, mcp};
use crate::owner::{self, NotOwner};
use crate::store::{self, Store};
use crate::tools::ToolRegistry;
use crate::ui::Painter;

// clap exits with 2 for wrong usage.
const EXIT_FAILED: u8 = 1;
const EXIT_OWNER_NEEDED: u8 = 3;

pub fn main() -> ExitCode {
    let cli = Cli::parse();
    start_log(&cli);
    store::listen_for_news(notifier::wake);
    // The hook replies and exits in the way that its host expects.
    if let CliCommand::Hook { host, remote } = cli.command {
        return hook::run(cli.home, host, remote || is_run_by_sshd());
    }
    let mut output = Output::new(cli.json);
    let Err(error) = run(cli, &mut output).and_then(|()| output.flush()) else {
        return ExitCode::SUCCESS;
    };
    if output::is_closed_pipe(&error) {
        return ExitCode::SUCCESS;
    }
    output.error(&error);
    if error.is::<NotOwner>() {
        ExitCode::from(EXIT_OWNER_NEEDED)
    } else {
        ExitCode::from(EXIT_FAILED)
    }
}

fn start_log(cli: &Cli) {
    // The demo works in a home of its own, and must leave the owner's alone.
    if matches!(cli.command, CliCommand::Demo { .. }) {
        return;
    }
    // If there is no home to be found, the command itself says so.
    if let Ok(home) = Home::locate(cli.home.clone()) {
        log::start(&home);
    }
}

fn run(cli: Cli, output: &mut Output) -> Result<()> {
    let home = || {
        let home = Home::locate(cli.home.clone())?;
        hidden::ensure_visible(&home)?;
        anyhow::Ok(home)
    };
    match cli.command {
        // These commands do not use the owner's home.
        CliCommand::Demo { seed_only: true } => demo::seed(Home::explicit_root(cli.home), output),
        CliCommand::Demo { seed_only: false } => demo::play(run_console),
        CliCommand::Completions { shell } => print_completions(shell),
        CliCommand::Man => Ok(clap_mangen::Man::new(Cli::command()).render(&mut stdout())?),
        #[cfg(debug_assertions)]
        CliCommand::DetectorFeatures => detector_features::run(),

        // These must work on a home that is missing or damaged, or must not finish pending work.
        CliCommand::Version => status::version(&Home::locate(cli.home)?, output),
        CliCommand::Init { presence } => init::run(&home()?, output, presence),
        CliCommand::Doctor(options) => doctor::run(&home()?, output, options),
        CliCommand::Restore { file, yes } => backup::restore(&home()?, output, &file, yes),
        CliCommand::Halt { reason } => halt::halt(&home()?, output, reason.as_deref()),
        CliCommand::Status { short: true } => short_status::run(&home()?, output),
        CliCommand::Daemon { notify: true, .. } => daemon::notify(&home()?),

        // A hook whose home is lost denies every call, so taking it out must not need that home.
        CliCommand::Setup(setup) if setup.is_removal() && is_lost(&home()?) => {
            let stand_in = tempfile::tempdir()?;
            setup.run(&open_home(&Home::at(stand_in.path())?, output)?, output)
        }

        // These keep the home open until they exit, and report problems themselves.
        CliCommand::Tui => run_console(open_home_for_long(&home()?, output)?),
        CliCommand::Mcp { project, remote } => {
            let context = open_home_for_long(&home()?, output)?;
            crate::daemon::compress_in_passing(context.store.file());
            mcp::serve(context, project, remote || is_run_by_sshd())
        }

        command => {
            let home = home()?;
            if let CliCommand::Audit(group) = &command
                && group.command.run_without_database(&home, output)?
            {
                return Ok(());
            }
            lost_home::ensure_not_lost(&home)?;
            let context = open_home(&home, output)?;
            let result = run_in_open_home(command, &context, output);
            if let Some(problem) = context.store.flush_problem() {
                output.warn(&problem);
            }
            result
        }
    }
}

fn run_in_open_home(command: CliCommand, context: &Context, output: &mut Output) -> Result<()> {
    match command {
        CliCommand::Approvals(group) => group.command.run(context, output),
        CliCommand::Audit(group) => group.command.run(context, output),
        CliCommand::Config(group) => group.command.run(context, output),
        CliCommand::Heartbeat(group) => group.command.run(context, output),
        CliCommand::Memory(group) => group.command.run(context, output),
        CliCommand::Policy(group) => group.command.run(context, output),
        CliCommand::Prune(command) => command.run(context, output),
        CliCommand::Sessions(group) => group.command.run(context, output),
        CliCommand::Setup(command) => command.run(context, output),
        CliCommand::Soul(group) => group.command.run(context, output),
        CliCommand::Telegram(group) => group.command.run(context, output),
        CliCommand::Backup { file, with_secrets } => {
            backup::backup(context, output, file, with_secrets)
        }
        CliCommand::Daemon { embed: true, .. } => daemon::embed_backlog(context),
        CliCommand::Daemon { detached, .. } => daemon::run(context, output, detached),
        CliCommand::Passphrase { remove: false } => passphrase::set(context, output),
        CliCommand::Passphrase { remove: true } => passphrase::remove(context, output),
        CliCommand::Resume => halt::resume(context, output),
        CliCommand::Status { .. } => status::status(context, output),

        // `main` and `run` have handled these. They are listed so that a new command does not
        // compile until it is handled somewhere.
        CliCommand::Completions { .. }
        | CliCommand::Demo { .. }
        | CliCommand::Doctor(_)
        | CliCommand::Halt { .. }
        | CliCommand::Hook { .. }
        | CliCommand::Init { .. }
        | CliCommand::Man
        | CliCommand::Mcp { .. }
        | CliCommand::Restore { .. }
        | CliCommand::Tui
        | CliCommand::Version => Ok(()),
        #[cfg(debug_assertions)]
        CliCommand::DetectorFeatures => Ok(()),
    }
}

/// Whether this is the command of an SSH connection, so that its caller is on another machine even
/// without `--remote`. The variable alone would also be true of an agent in an SSH login.
fn is_run_by_sshd() -> bool {
    if std::env::var_os("SSH_CONNECTION").is_none() {
        return false;
    }
    let parent = std::os::unix::process::parent_id();
    let name = std::fs::read_to_string(format!("/proc/{parent}/comm"));
    name.is_ok_and(|name| name.starts_with("sshd"))
}

fn run_console(context: Context) -> Result<()> {
    app::run(context, Box::new(Painter::from_environment()))
}

fn print_completions(shell: clap_complete::Shell) -> Result<()> {
    // `generate` panics if a write fails, as it does on a closed pipe, so it gets a buffer.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "mudpuppy", &mut script);
    Ok(stdout().write_all(&script)?)
}

fn is_lost(home: &Home) -> bool {
    Store::is_lost(home) || lost_home::ensure_not_lost(home).is_err()
}

fn open_home_for_long(home: &Home, output: &mut Output) -> Result<Context> {
    lost_home::ensure_not_lost(home)?;
    let context = open_home(home, output)?;
    context.store.file().watch_for_overwriting();
    Ok(context)
}

/// Opens the home, and finishes any approved work that a crash interrupted.
fn open_home(home: &Home, output: &mut Output) -> Result<Context> {
    let context = Context::open(home, &ToolRegistry)?;
    output.redactor = context.redactor()?;
    if let Err(error) = owner::recover_abandoned_work(&context) {
        output.warn(&format!(
            "an approved request is not carried out yet: {error:#}"
        ));
    }
    Ok(context)
}

/// Expires overdue requests and looks for drift, so that what a command shows is current.
fn catch_up(context: &Context, output: &mut Output) {
    for problem in upkeep::catch_up(context) {
        output.warn(&problem);
    }
}
