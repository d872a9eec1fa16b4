//! `mudpuppy telegram`.

use anyhow::Result;
use clap::Subcommand;
use serde_json::json;

use super::output::{BOLD, CYAN, DIM, Output, PLAIN, YELLOW};
use super::{as_owner, prompt};
use crate::base::text::plural;
use crate::daemon::detached;
use crate::domain::context::Context;
use crate::domain::review::{self, Card};
use crate::domain::telegram::{TelegramReport, Token, pairing};

#[derive(Subcommand)]
pub enum Command {
    /// Store the token from @BotFather and turn the bot on (owner only)
    SetToken {
        /// Leave it out to be asked, which keeps it out of your shell's history
        token: Option<String>,
    },
    /// Turn the bot on, with a daemon of its own if no console or daemon runs (owner only)
    Start,
    /// Turn the bot off, and end the daemon that `start` launched (owner only)
    Stop,
    /// Start the bot, connecting afresh (owner only)
    Restart {
        /// First remove the bot's webhook, which takes its updates away from whatever set it
        #[arg(long)]
        drop_webhook: bool,
    },
    /// Show whether the bot works, and what is waiting
    Status,
    /// List the paired users
    Users,
    /// Let a paired user decide requests from the phone (owner only)
    Approver {
        user_id: i64,
        /// Take that away; the user stays paired
        #[arg(long)]
        remove: bool,
    },
    /// Unpair a user and delete their messages (owner only)
    Revoke { user_id: i64 },
}

impl Command {
    pub fn run(self, context: &Context, output: &mut Output) -> Result<()> {
        let owner = |command: &str| as_owner(context, &format!("telegram {command}"));
        match self {
            Self::SetToken { token } => {
                let owner = owner("set-token")?;
                owner.set_token(
                    context,
                    &Token::parse(&token.map_or_else(|| prompt::ask("Bot token: "), Ok)?)?,
                )?;
                let next = if context.home.runs_background_task() {
                    "Send it /start"
                } else {
                    "Open `mudpuppy tui` or run `mudpuppy telegram start`, then send it /start"
                };
                output.report(
                    &json!({"enabled": true}),
                    &format!("The token is stored and the bot is turned on. {next}."),
                )
            }
            Self::Start => owner("start")?
                .switch_bot(context, true)
                .and_then(|()| start(context, output)),
            Self::Restart { drop_webhook } => {
                let owner = owner("restart")?;
                owner.switch_bot(context, true)?;
                owner.restart_bot(context, drop_webhook)?;
                start(context, output)
            }
            Self::Stop => {
                let (owner, had_daemon) = (owner("stop")?, detached::is_running(&context.home));
                owner.switch_bot(context, false)?;
                detached::wait_for_end(&context.home)?;
                let ending = match (had_daemon, context.config()?.heartbeat.enabled) {
                    (true, true) => {
                        ", and its daemon has ended. The heartbeat needs a console or `mudpuppy daemon`"
                    }
                    (true, false) => ", and its daemon has ended",
                    (false, _) => "",
                };
                output.report(
                    &json!({"enabled": false, "daemonEnded": had_daemon}),
                    &format!("The bot is off{ending}."),
                )
            }
            Self::Status => {
                let report = TelegramReport::of(context, &context.config()?)?;
                if output.wants_json {
                    output.json(&report)
                } else {
                    output.card(&Card::of_contact(
                        context,
                        &review::TelegramRow::Bot(report.into()),
                    )?)
                }
            }
            Self::Users => users(context, output),
            Self::Approver { user_id, remove } => {
                owner("approver")?.set_approver(context, user_id, !remove)?;
                let text = format!(
                    "User {user_id} {} decide requests from the phone.",
                    if remove { "can no longer" } else { "can now" }
                );
                output.report(&json!({"userId": user_id, "approver": !remove}), &text)
            }
            Self::Revoke { user_id } => {
                owner("revoke")?.revoke_user(context, user_id)?;
                output.report(
                    &json!({"userId": user_id, "revoked": true}),
                    &format!("User {user_id} is no longer paired, and their messages are deleted."),
                )
            }
        }
    }
}

fn start(context: &Context, output: &mut Output) -> Result<()> {
    let launches = !context.home.runs_background_task();
    if launches {
        detached::launch(&context.home)?;
    }
    let place = if launches {
        "a daemon of its own"
    } else {
        "the console or daemon that is running"
    };
    output.report(
        &json!({"enabled": true, "daemonStarted": launches}),
        &format!("The bot is on, in {place}. `mudpuppy telegram status` says how it is doing."),
    )
}

fn users(context: &Context, output: &mut Output) -> Result<()> {
    let people = context.store.telegram_users()?;
    if output.wants_json {
        return output.json(&people);
    }
    for person in &people {
        let role = if person.approver {
            "approver"
        } else {
            "paired  "
        };
        output.line(&[
            (CYAN, &format!("{:<12}", person.id)),
            (BOLD, role),
            (PLAIN, &format!("  {}  ", person.names)),
            (DIM, &plural(person.message_count as usize, "message")),
            (
                YELLOW,
                if person.blocked {
                    "  has blocked the bot"
                } else {
                    ""
                },
            ),
        ])?;
    }
    match pairing::waiting(&context.store)?.len() {
        0 if people.is_empty() => output.say("Nobody is paired. Send /start to the bot."),
        0 => Ok(()),
        count => output.say(&format!(
            "{count} waiting: mudpuppy approvals list --type telegram_pair"
        )),
    }
}
