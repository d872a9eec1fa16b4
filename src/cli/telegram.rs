//! `mudpuppy telegram`: runs the bot and manages its users.

use anyhow::Result;
use clap::Subcommand;
use serde_json::json;

use super::output::{BOLD, CYAN, DIM, Output, PLAIN, YELLOW};
use super::presence::require_owner;
use super::prompt;
use crate::base::model::telegram::TelegramUser;
use crate::base::text::plural;
use crate::daemon::detached;
use crate::domain::context::Context;
use crate::domain::review::{Card, TelegramRow};
use crate::domain::telegram::{BotToken, TelegramReport, pairing};

#[derive(Subcommand)]
pub enum TelegramCommand {
    /// Store the token from @BotFather and turn the bot on (owner only)
    SetToken {
        /// Leave it out to be prompted, which keeps it out of your shell's history
        token: Option<String>,
    },
    /// Turn the bot on, and start a daemon for it if no console or daemon runs (owner only)
    Start,
    /// Turn the bot off, and stop the daemon that `start` started (owner only)
    Stop,
    /// Start the bot with a new connection (owner only)
    Restart {
        /// First remove the bot's webhook; whatever set it then gets no more updates
        #[arg(long)]
        drop_webhook: bool,
    },
    /// Show whether the bot works, and what is waiting
    Status,
    /// List the paired users
    Users,
    /// Let a paired user decide requests from the phone (owner only)
    Approver {
        /// The user's id, as `users` shows it
        user_id: i64,
        /// Stop the user from deciding; they stay paired
        #[arg(long)]
        remove: bool,
    },
    /// Unpair a user and delete their messages (owner only)
    Revoke {
        /// The user's id, as `users` shows it
        user_id: i64,
    },
}

impl TelegramCommand {
    pub fn run(self, context: &Context, output: &mut Output) -> Result<()> {
        match self {
            Self::SetToken { token } => set_token(context, output, token),
            Self::Start => start(context, output),
            Self::Stop => stop(context, output),
            Self::Restart { drop_webhook } => restart(context, output, drop_webhook),
            Self::Status => status(context, output),
            Self::Users => list_users(context, output),
            Self::Approver { user_id, remove } => set_approver(context, output, user_id, !remove),
            Self::Revoke { user_id } => revoke(context, output, user_id),
        }
    }
}

fn set_token(context: &Context, output: &mut Output, token: Option<String>) -> Result<()> {
    let owner = require_owner(context, "telegram set-token")?;
    let token = match token {
        Some(token) => token,
        None => prompt::read_secret("Bot token: ")?,
    };
    owner.set_bot_token(context, &BotToken::parse(&token)?)?;
    let next_step = if context.home.runs_background_task() {
        "Send it /start"
    } else {
        "Open `mudpuppy tui` or run `mudpuppy telegram start`, then send it /start"
    };
    output.report(
        &json!({"enabled": true}),
        &format!("The token is stored and the bot is turned on. {next_step}."),
    )
}

fn start(context: &Context, output: &mut Output) -> Result<()> {
    require_owner(context, "telegram start")?.set_bot_enabled(context, true)?;
    launch_daemon_if_needed(context, output)
}

fn restart(context: &Context, output: &mut Output, drop_webhook: bool) -> Result<()> {
    let owner = require_owner(context, "telegram restart")?;
    owner.set_bot_enabled(context, true)?;
    owner.restart_bot(context, drop_webhook)?;
    launch_daemon_if_needed(context, output)
}

/// Makes sure that some process runs the bot, and says which.
fn launch_daemon_if_needed(context: &Context, output: &mut Output) -> Result<()> {
    let needs_daemon = !context.home.runs_background_task();
    let process = if needs_daemon {
        detached::launch(&context.home)?;
        "a new daemon"
    } else {
        "the console or daemon that is already running"
    };
    output.report(
        &json!({"enabled": true, "daemonStarted": needs_daemon}),
        &format!("The bot is on, in {process}. Check it with: mudpuppy telegram status"),
    )
}

fn stop(context: &Context, output: &mut Output) -> Result<()> {
    let owner = require_owner(context, "telegram stop")?;
    let had_daemon = detached::is_running(&context.home);
    owner.set_bot_enabled(context, false)?;
    detached::wait_for_exit(&context.home)?;
    let text = if !had_daemon {
        "The bot is off."
    } else if context.config()?.heartbeat.enabled {
        "The bot is off, and its daemon has ended. \
         To keep the heartbeat running, open the console or run: mudpuppy daemon"
    } else {
        "The bot is off, and its daemon has ended."
    };
    output.report(&json!({"enabled": false, "daemonEnded": had_daemon}), text)
}

fn status(context: &Context, output: &mut Output) -> Result<()> {
    let report = TelegramReport::of(context, &context.config()?)?;
    if output.wants_json {
        return output.json(&report);
    }
    let card = Card::of_telegram_row(context, &TelegramRow::Bot(report.into()))?;
    output.card(&card)
}

fn list_users(context: &Context, output: &mut Output) -> Result<()> {
    let users = context.store.telegram_users()?;
    if output.wants_json {
        return output.json(&users);
    }
    for user in &users {
        print_user(output, user)?;
    }
    let pending_count = pairing::pending_requests(&context.store)?.len();
    if pending_count > 0 {
        output.text(&format!(
            "{pending_count} waiting to be paired: mudpuppy approvals list --type telegram_pair"
        ))?;
    } else if users.is_empty() {
        output.text("Nobody is paired. Send /start to the bot.")?;
    }
    Ok(())
}

fn print_user(output: &mut Output, user: &TelegramUser) -> Result<()> {
    let role = if user.approver { "approver" } else { "paired" };
    let warning = if user.blocked {
        "  has blocked the bot"
    } else {
        ""
    };
    output.line(&[
        (CYAN, &format!("{:<12}", user.id)),
        (BOLD, &format!("{role:<8}")),
        (PLAIN, &format!("  {}  ", user.names)),
        (DIM, &plural(user.message_count as usize, "message")),
        (YELLOW, warning),
    ])
}

fn set_approver(
    context: &Context,
    output: &mut Output,
    user_id: i64,
    is_approver: bool,
) -> Result<()> {
    let owner = require_owner(context, "telegram approver")?;
    owner.set_approver(context, user_id, is_approver)?;
    let text = if is_approver {
        format!("User {user_id} can now decide requests from the phone.")
    } else {
        format!("User {user_id} can no longer decide requests from the phone.")
    };
    output.report(&json!({"userId": user_id, "approver": is_approver}), &text)
}

fn revoke(context: &Context, output: &mut Output, user_id: i64) -> Result<()> {
    require_owner(context, "telegram revoke")?.revoke_user(context, user_id)?;
    output.report(
        &json!({"userId": user_id, "revoked": true}),
        &format!("User {user_id} is no longer paired, and their messages are deleted."),
    )
}
