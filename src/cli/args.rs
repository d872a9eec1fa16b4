//! The top-level commands and flags. The doc comments here are the text of `--help`.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};

use super::approvals::ApprovalsCommand;
use super::audit::AuditCommand;
use super::config::ConfigCommand;
use super::doctor::Doctor;
use super::heartbeat::HeartbeatCommand;
use super::memory::MemoryCommand;
use super::policy::PolicyCommand;
use super::prune::PruneArgs;
use super::sessions::SessionsCommand;
use super::setup::Setup;
use super::soul::SoulCommand;
use super::telegram::TelegramCommand;
use crate::base::config::PresenceMode;
use crate::hosts::Host;

const AFTER_HELP: &str = "Start with `mudpuppy demo`.\n\
    Exit codes: 0 done, 1 failed, 2 wrong usage, 3 only the owner may do this.";

/// Supervise an AI agent: it asks, you decide, and everything is logged.
#[derive(Parser)]
#[command(
    version,
    arg_required_else_help = true,
    disable_version_flag = true,
    after_help = AFTER_HELP
)]
pub struct Cli {
    /// The home folder [default: $MUDPUPPY_HOME, else ~/.mudpuppy]
    #[arg(
        long,
        global = true,
        value_name = "DIR",
        help_heading = "Global options"
    )]
    pub home: Option<PathBuf>,
    /// Print JSON instead of text
    #[arg(long, global = true, help_heading = "Global options")]
    pub json: bool,
    /// Print the version
    #[arg(short = 'V', short_alias = 'v', long, action = clap::ArgAction::Version)]
    version: (),
    #[command(subcommand)]
    pub command: CliCommand,
}

// `defer` builds a command's arguments only if it is the one being run, which keeps the hook fast.
#[derive(Subcommand)]
#[command(defer = true)]
pub enum CliCommand {
    /// Open the console
    Tui,
    /// Try the console on a temporary home, with scripted agents
    Demo {
        /// Only fill the empty folder given by --home with the demo's data
        #[arg(long)]
        seed_only: bool,
    },
    /// Serve the agent's tools over MCP, on standard input and output
    Mcp {
        /// The folder that the agent works in, if its host starts the server somewhere else
        #[arg(long, value_name = "DIR")]
        project: Option<String>,
        /// The agent runs on another machine
        #[arg(long)]
        remote: bool,
    },
    /// Run the background task without a console, until stopped
    Daemon {
        /// Exit when the bot is turned off; `telegram start` uses this
        #[arg(long, hide = true)]
        detached: bool,
        /// Embed new memories and exit; the background task uses this
        #[arg(long, hide = true)]
        embed: bool,
        /// Run notify.command for what is new, and exit; any process may start this
        #[arg(long, hide = true)]
        notify: bool,
    },
    /// Create the home, or any files that it lacks; nothing is overwritten
    Init {
        /// How a new home recognises the owner: terminal, or off for scripts
        #[arg(long, value_name = "terminal|off")]
        presence: Option<PresenceMode>,
    },
    /// Add mudpuppy's MCP server, hooks and skill to an agent's host (owner only)
    Setup(Setup),
    /// Check the home and the hosts, and say how to fix each problem; exits 1 on an error
    Doctor(Doctor),
    /// Show what is waiting, what is wrong and what takes space
    Status {
        /// Print one line of numbers, for a status bar or a prompt
        #[arg(long)]
        short: bool,
    },
    /// List, read and decide requests
    Approvals(CommandGroup<ApprovalsCommand>),
    /// See what each agent is doing, and halt or trust one
    Sessions(CommandGroup<SessionsCommand>),
    /// Review proposals for the soul files, see their history, and undo changes
    Soul(CommandGroup<SoulCommand>),
    /// Search, review, export and import what agents remember
    Memory(CommandGroup<MemoryCommand>),
    /// See, explain, run and pause the tasks of HEARTBEAT.md
    Heartbeat(CommandGroup<HeartbeatCommand>),
    /// Run the Telegram bot, and choose who may use it
    Telegram(CommandGroup<TelegramCommand>),
    /// Check an agent's tool call; its host runs this, with the call on standard input
    Hook {
        /// The host that sent the call
        #[arg(long)]
        host: Option<&'static dyn Host>,
        /// The agent runs on another machine, so no path is looked up on this one
        #[arg(long)]
        remote: bool,
    },
    /// Explain, list, add and try out the rules for an agent's tool calls
    Policy(CommandGroup<PolicyCommand>),
    /// Emergency stop: refuse gated calls, tools that change anything, and beats until resumed
    Halt {
        /// Why; agents see it if it is the owner who halts
        #[arg(long)]
        reason: Option<String>,
    },
    /// End a halt (owner only)
    Resume,
    /// Set a passphrase, which every owner-only action then requires (owner only)
    Passphrase {
        /// Remove the passphrase, so that a terminal is enough again
        #[arg(long)]
        remove: bool,
    },
    /// Read and verify the audit log
    Audit(CommandGroup<AuditCommand>),
    /// Read and change settings
    Config(CommandGroup<ConfigCommand>),
    /// Write the whole home to one file, even while it is in use (owner only)
    Backup {
        /// The file to write [default: mudpuppy-DATE-TIME.tar]
        file: Option<PathBuf>,
        /// Include secrets.env
        #[arg(long)]
        with_secrets: bool,
    },
    /// Replace the home with a backup; the old home is moved aside (owner only)
    Restore {
        /// A file that `mudpuppy backup` wrote
        file: PathBuf,
        /// Do not ask for confirmation
        #[arg(long, short)]
        yes: bool,
    },
    /// Remove old calls, sessions, cards, messages and audit lines, after showing them (owner only)
    Prune(PruneArgs),
    /// Print the completions for a shell
    Completions { shell: clap_complete::Shell },
    /// Print the man page
    Man,
    /// Show the version and the home
    Version,
    /// Print what the detector's network is told about each example on standard input
    #[cfg(debug_assertions)]
    #[command(hide = true)]
    DetectorFeatures,
}

// The commands under a word such as `memory`. clap does not defer a variant that is marked as a
// subcommand itself, and building every group would take a fifth of a short command's time.
#[derive(Args)]
pub struct CommandGroup<C: Subcommand> {
    #[command(subcommand)]
    pub command: C,
}
