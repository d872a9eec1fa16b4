//! The command line: arguments in, text or JSON out, and an exit code.

mod approvals;
mod audit;
mod backup;
mod config;
mod daemon;
mod demo;
mod doctor;

#[cfg(test)]
mod docs_tests;
mod heartbeat;
mod memory;
mod output;
mod policy;
mod presence;
mod prompt;
mod setup;
mod soul;
mod status;
mod telegram;

use std::io::Write as _;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory as _, Parser, Subcommand};
use serde_json::json;

use self::output::Output;
use self::presence::{as_owner, owner_is_present};
use crate::app;
use crate::base::config::Presence;
use crate::base::log;
use crate::base::model::Source;
use crate::base::os::home::Home;
use crate::domain::context::Context;
use crate::domain::memory::Searcher;
use crate::hosts::Host;
use crate::hosts::hook;
use crate::hosts::mcp;
use crate::owner::{self, NotOwner, Owner};
use crate::tools::Registry;
use crate::ui::Painter;

const EXIT_FAILED: u8 = 1;
const EXIT_OWNER_NEEDED: u8 = 3;

/// The owner's seat beside an AI agent: it asks, you decide, and all of it is on record.
#[derive(Parser)]
#[command(
    version,
    arg_required_else_help = true,
    disable_version_flag = true,
    after_help = "Start with `mudpuppy demo`.\nExit codes: 0 done, 1 failed, 2 usage, 3 the owner is needed."
)]
struct Cli {
    /// The home folder [default: $MUDPUPPY_HOME, else ~/.mudpuppy]
    #[arg(
        long,
        global = true,
        value_name = "DIR",
        help_heading = "Global options"
    )]
    home: Option<PathBuf>,
    /// Print JSON instead of text
    #[arg(long, global = true, help_heading = "Global options")]
    json: bool,
    /// Print the version
    #[arg(short = 'V', short_alias = 'v', long, action = clap::ArgAction::Version)]
    version: (),
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// Open the console
    Tui,
    /// Try the console on a throwaway home, with a scripted agent
    Demo {
        /// Fill the empty folder given by --home, and exit
        #[arg(long)]
        seed_only: bool,
    },
    /// Serve an agent over MCP on standard input and output
    Mcp,
    /// Run the background task without a console, until stopped
    Daemon {
        /// As `telegram start` launches it: it ends when the bot is turned off
        #[arg(long, hide = true)]
        detached: bool,
        /// As the background task launches it: it embeds what is new, and ends
        #[arg(long, hide = true)]
        embed: bool,
    },
    /// Create whatever the home lacks; nothing is overwritten
    Init {
        /// How the owner is recognised: terminal, or off for scripts. Counts only while the home is new
        #[arg(long, value_name = "terminal|off")]
        presence: Option<Presence>,
    },
    /// Put mudpuppy's server, hooks and skill into an agent's host (owner only)
    Setup(setup::Setup),
    /// Check the home and the hosts, with a remedy for each finding; exits 1 on an error
    Doctor {
        /// Make the home's files private where they are not
        #[arg(long)]
        fix: bool,
    },
    /// Show what is waiting and what is wrong
    Status,
    /// List, read and answer requests
    #[command(subcommand)]
    Approvals(approvals::Command),
    /// Review proposals for the guarded files, see their history, undo
    #[command(subcommand)]
    Soul(soul::Command),
    /// Search, review, export and import what agents remember
    #[command(subcommand)]
    Memory(memory::Command),
    /// See, explain, run and pause the tasks of HEARTBEAT.md
    #[command(subcommand)]
    Heartbeat(heartbeat::Command),
    /// Run the Telegram bot, and say who may use it
    #[command(subcommand)]
    Telegram(telegram::Command),
    /// Check an agent's tool call; its host runs this, with the call on standard input
    Hook {
        #[arg(long)]
        host: Option<&'static dyn Host>,
    },
    /// Explain, list, add and try the rules for an agent's tool calls
    #[command(subcommand)]
    Policy(policy::Command),
    /// Stop every gated call, acting tool and beat, until the owner resumes
    Halt {
        /// Why; agents are told if the owner halts
        #[arg(long)]
        reason: Option<String>,
    },
    /// End a halt (owner only)
    Resume,
    /// Set the passphrase that deciding takes from then on (owner only)
    Passphrase {
        /// Go back to the terminal check
        #[arg(long)]
        remove: bool,
    },
    /// Read and verify the audit log
    #[command(subcommand)]
    Audit(audit::Command),
    /// Read and change settings
    #[command(subcommand)]
    Config(config::Command),
    /// Write the whole home to one file, also while it is in use (owner only)
    Backup {
        /// [default: mudpuppy-DATE-TIME.tar]
        file: Option<PathBuf>,
        /// Include secrets.env
        #[arg(long)]
        with_secrets: bool,
    },
    /// Put a backup in the home's place; what was there is moved aside (owner only)
    Restore {
        file: PathBuf,
        /// Do not ask
        #[arg(long, short)]
        yes: bool,
    },
    /// Print the completions for a shell
    Completions { shell: clap_complete::Shell },
    /// Print the man page
    Man,
    /// Show the version and the home
    Version,
}

pub fn main() -> ExitCode {
    let cli = Cli::parse();
    start_log(&cli);
    if let Command::Hook { host } = cli.command {
        return hook::run(cli.home, host);
    }
    let mut output = Output::new(cli.json);
    match run(cli, &mut output).and_then(|()| output.flush()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) if output::is_closed_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            output.error(&error);
            ExitCode::from(if error.is::<NotOwner>() {
                EXIT_OWNER_NEEDED
            } else {
                EXIT_FAILED
            })
        }
    }
}

fn start_log(cli: &Cli) {
    // The demo works in a home of its own, and must leave the owner's alone.
    if matches!(cli.command, Command::Demo { .. }) {
        return;
    }
    // If there is no home to be found, the command itself says so.
    if let Ok(home) = Home::locate(cli.home.clone()) {
        log::start(&home);
    }
}

fn run(cli: Cli, output: &mut Output) -> Result<()> {
    let home = || Home::locate(cli.home.clone());
    match cli.command {
        Command::Demo { seed_only: true } => {
            status::seeded(&demo::seed_only(Home::chosen(cli.home))?, output)
        }
        Command::Demo { seed_only: false } => demo::play(run_console),
        Command::Tui => run_console(open(&home()?, output)?),
        Command::Mcp => mcp::serve(open(&home()?, output)?),
        Command::Version => status::version(&home()?, output),
        Command::Init { presence } => status::init(&home()?, presence, output),
        Command::Status => within(&home()?, output, status::status),
        Command::Approvals(command) => within(&home()?, output, |context, output| {
            command.run(context, output)
        }),
        Command::Soul(command) => within(&home()?, output, |context, output| {
            command.run(context, output)
        }),
        Command::Memory(command) => within(&home()?, output, |context, output| {
            command.run(context, output)
        }),
        Command::Heartbeat(command) => within(&home()?, output, |context, output| {
            command.run(context, output)
        }),
        Command::Telegram(command) => within(&home()?, output, |context, output| {
            command.run(context, output)
        }),
        Command::Daemon { embed: true, .. } => within(&home()?, output, |context, _| {
            Searcher::default().embed_backlog(context, &context.config()?, |_| true)
        }),
        Command::Daemon { detached, .. } => within(&home()?, output, |context, output| {
            daemon::run(context, output, detached)
        }),
        Command::Policy(command) => within(&home()?, output, |context, output| {
            command.run(context, output)
        }),
        Command::Passphrase { remove } => within(&home()?, output, |context, output| {
            presence::passphrase(context, output, remove)
        }),
        // Nothing is recovered first, so that nothing more happens.
        Command::Halt { reason } => {
            let context = Context::open(&home()?, &Registry)?;
            let was_halted = owner::halt(
                &context,
                Owner::authenticate(&context, Source::Cli).ok(),
                reason.as_deref(),
            )?;
            output.report(
                &json!({"halted": true, "wasHalted": was_halted}),
                "Halted. Only the owner can go on, with: mudpuppy resume",
            )
        }
        Command::Resume => within(&home()?, output, |context, output| {
            let was_halted = as_owner(context, "resume")?.resume(context)?;
            output.report(
                &json!({"halted": false, "wasHalted": was_halted}),
                if was_halted {
                    "Resumed."
                } else {
                    "Nothing was halted."
                },
            )
        }),
        // It has ways of its own to report and to exit.
        Command::Hook { .. } => Ok(()),
        Command::Setup(setup) => within(&home()?, output, |context, output| {
            setup.run(context, output)
        }),
        Command::Doctor { fix } => doctor::run(&home()?, output, fix),
        Command::Backup { file, with_secrets } => within(&home()?, output, |context, output| {
            backup::backup(context, output, file, with_secrets)
        }),
        Command::Restore { file, yes } => backup::restore(&home()?, output, &file, yes),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "mudpuppy", &mut script);
            Ok(std::io::stdout().write_all(&script)?)
        }
        Command::Man => Ok(clap_mangen::Man::new(Cli::command()).render(&mut std::io::stdout())?),
        Command::Audit(command) => within(&home()?, output, |context, output| {
            command.run(context, output)
        }),
        Command::Config(command) => within(&home()?, output, |context, output| {
            command.run(context, output)
        }),
    }
}

fn run_console(context: Context) -> Result<()> {
    app::run(context, Box::new(Painter::from_environment()))
}

fn open(home: &Home, output: &mut Output) -> Result<Context> {
    let context = Context::open(home, &Registry)?;
    output.redactor = context.redactor()?;
    if let Err(error) = owner::recover(&context) {
        output.warn(&format!(
            "an approved request is not carried out yet: {error:#}"
        ));
    }
    Ok(context)
}

fn within(
    home: &Home,
    output: &mut Output,
    command: impl FnOnce(&Context, &mut Output) -> Result<()>,
) -> Result<()> {
    let context = open(home, output)?;
    let result = command(&context, output);
    context
        .store
        .flush_problem()
        .iter()
        .for_each(|problem| output.warn(problem));
    result
}
