//! Which fields of each stored record can hold outside text, and so have to be masked.

use super::classifier::ClassifierAdvice;
use super::gate::{
    AnsweredCall, CallAction, Halt, HostCall, Rule, RuleTarget, SandboxEscape, Segment, ToolCall,
};
use super::preview::Preview;
use super::session::{HostPrompt, SessionRecord};
use super::telegram::{BotState, OutboxPart, ProfileNames, TelegramMessage, TelegramUser};
use super::telegram_context::{
    Attachment, MessageAuthor, MessageBody, MessageContext, MessageEdit, OutsideMessage,
    ReplacedMessage, RepliedMessage, TextDetails, TextLink, TextPassage, TextTime,
};
use super::timeline::{CallDetails, CallKey, Subagent};
use super::{FileChange, Memory, Payload, Request, TaskRecord};
use crate::base::text::redact::{Maskable, Redactor};

/// Implements [`Maskable`] for each struct by masking the listed fields.
macro_rules! mask_fields {
    ($($record:ty { $($($field:ident).+),+ })+) => {$(
        impl Maskable for $record {
            fn mask_text(&mut self, redactor: &Redactor) {
                $(self.$($field).+.mask_text(redactor);)+
            }
        }
    )+};
}

mask_fields! {
    AnsweredCall { tool, session, project, concerns, shape }
    BotState { names, detail, send_error }
    CallDetails { tool, summary, subagent, changed_files }
    CallKey { host_id }
    ClassifierAdvice { reason }
    FileChange { reason }
    Halt { reason }
    HostCall { session, call_id, cwd, tool, action, sandbox_escape, unknown_fields, claim, subagent }
    HostPrompt { session, call_id, advice }
    Memory { fields.content, fields.source, fields.context, fields.tags, path }
    OutboxPart { text, error }
    ProfileNames { username, first_name }
    // The payload is masked before it is hashed, and cannot change afterwards.
    Request { summary, reason, result }
    Rule { tool, command, path, domain, project, session, reason }
    SandboxEscape { reaches, justification }
    Segment { text, reason, uncovered, description }
    SessionRecord { id, folder, project, branch, halt }
    Subagent { id, kind }
    TaskRecord { note }
    TelegramMessage { names, text, context }
    TelegramUser { names }
    ToolCall { call, project, concerns, rules, advice, previews }
}

// The context of a Telegram message.
mask_fields! {
    Attachment { file_name }
    MessageAuthor { name, username, signature }
    MessageBody { text, details }
    MessageContext { details, forwarded, reply_to, edit }
    MessageEdit { replaces }
    OutsideMessage { from, via_bot, body }
    ReplacedMessage { text }
    RepliedMessage { message, quote }
    TextDetails { attachment, links, times, struck, quoted }
    TextLink { text, url }
    TextPassage { text, after }
    TextTime { text }
}

impl Maskable for Payload {
    /// Masks what the owner is only shown. What would be run or written is left alone, because it
    /// would do something else once masked. Such a request is refused if it holds a secret.
    fn mask_text(&mut self, redactor: &Redactor) {
        match self {
            Self::SoulUpdate(update) => update.reason.mask_text(redactor),
            Self::ConfigChange(change) => change.previous.mask_text(redactor),
            Self::Question(question) => {
                question.summary.mask_text(redactor);
                question.details.mask_text(redactor);
            }
            Self::TelegramPair(pairing) => pairing.names.mask_text(redactor),
            // The host runs its own copy of the call, so this one is only shown.
            Self::ToolCall(call) => call.mask_text(redactor),
            Self::SettingsDrift(drift) => drift.loosened.mask_text(redactor),
            Self::ToolRequest(_) | Self::HeartbeatAction(_) => {}
            // These hold only ids and hashes.
            Self::FileDrift(_) | Self::MemoryChange(_) => {}
        }
    }
}

impl Maskable for Preview {
    fn mask_text(&mut self, redactor: &Redactor) {
        self.summary.mask_text(redactor);
        self.caveats.mask_text(redactor);
        // The lines were masked together, before the first of them were picked.
        self.lines.mask_text(&redactor.ignoring_places());
    }
}

impl Maskable for CallAction {
    fn mask_text(&mut self, redactor: &Redactor) {
        match self {
            Self::Shell { command } => command.mask_text(redactor),
            Self::Read { paths } | Self::List { paths } => paths.mask_text(redactor),
            Self::Edit { files } => files.mask_text(redactor),
            Self::Fetch { urls, input } => {
                urls.mask_text(redactor);
                input.mask_text(redactor);
            }
            Self::Opaque { input } | Self::Other { input } => input.mask_text(redactor),
            Self::Question { questions } => questions.mask_text(redactor),
            Self::Plan { plan } => plan.mask_text(redactor),
            Self::Own | Self::Inert => {}
        }
    }
}

impl Maskable for RuleTarget {
    fn mask_text(&mut self, redactor: &Redactor) {
        match self {
            Self::Command(words) => _ = redactor.mask_words(words),
            Self::Read(text) | Self::Write(text) | Self::Domain(text) => text.mask_text(redactor),
            Self::Tool => {}
        }
    }
}
