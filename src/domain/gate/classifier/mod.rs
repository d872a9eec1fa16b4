//! The classifier: a model that judges a call by what the human asked the agent to do.
//!
//! It sees only calls that the policy has left open. Only one exact form of answer allows a call,
//! and every failure leaves the call to the owner.

mod agreement;
mod answer;
pub mod capture;
mod conversation;
mod evidence;
mod leak_check;
mod prompt;
mod provider;

use std::fs::File;
use std::time::{Duration, Instant};

use anyhow::Result;

pub use agreement::ClassifierAgreement;

use self::answer::ModelAnswer;
use self::conversation::{Conversation, UsageTotals};
use self::evidence::Evidence;
use self::prompt::ClassifierPrompt;
use self::provider::ProviderClient;
use crate::base::config::{BudgetKind, Config, secrets};
use crate::base::model::Sha256Hash;
use crate::base::model::classifier::{
    ClassifierAdvice, ClassifierFailure, SessionNote, SessionNoteKind,
};
use crate::base::model::gate::{HostCall, Verdict};
use crate::base::os::disk::{self, FileStamp};
use crate::base::os::stop::StopSignal;
use crate::base::text::redact::Masked;
use crate::domain::context::Context;
use crate::domain::gate::policy::PathContext;
use crate::domain::requests::budget;
use crate::store::audit::{Attempt, AuditEvent};
use crate::store::{self, Tx};

/// When the model denies this many calls in a row, the owner is asked about the last one.
const MAX_DENIALS_IN_A_ROW: u32 = 3;

/// One call to classify, and what is needed to classify it.
pub struct Classification<'a> {
    pub context: &'a Context,
    pub config: &'a Config,
    pub call: &'a HostCall,
    pub paths: &'a PathContext,
    pub tool_description: Option<&'a str>,
    pub stop: &'a StopSignal,
}

/// Why there is no verdict.
#[derive(Debug)]
struct ClassifierError {
    code: ClassifierFailure,
    /// This reaches the agent and the owner, so it never quotes the provider.
    detail: Option<String>,
}

impl From<ClassifierFailure> for ClassifierError {
    fn from(code: ClassifierFailure) -> Self {
        Self { code, detail: None }
    }
}

impl From<anyhow::Error> for ClassifierError {
    fn from(error: anyhow::Error) -> Self {
        Self {
            code: ClassifierFailure::Internal,
            detail: Some(format!("{error:#}")),
        }
    }
}

/// What a verdict depends on besides the call. A change to any of it revokes the verdict.
#[derive(PartialEq)]
struct Preconditions {
    is_halted: bool,
    /// The position of the human's latest message among the session notes.
    latest_message: Option<i64>,
    /// The stamps of the settings, the rules and the secrets.
    file_stamps: [FileStamp; 3],
}

impl Classification<'_> {
    pub fn deadline(&self) -> Duration {
        let deadline = self.config.classifier.deadline.0;
        deadline.min(self.config.gate.timeout.0)
    }

    /// Asks the model. However that ends, it is audited once and charged to the budget.
    pub fn classify(&self) -> Result<ClassifierAdvice> {
        let started = Instant::now();
        capture::expire(self.context, self.config)?;
        let preconditions = self.preconditions()?;
        let mut usage = UsageTotals::default();
        let mut result = self.ask_model(&preconditions, &mut usage);

        let advice = self.context.store.write(|tx| {
            // Under the write lock, no halt or message can come between this check and the record.
            if result.is_ok() && !self.still_holds(&preconditions) {
                result = Err(ClassifierFailure::Revoked.into());
            }
            let advice = to_advice(result);
            self.audit(tx, &advice, &usage, started.elapsed())?;
            let tokens = usage.charged_tokens();
            budget::add_usage(tx, self.config, BudgetKind::ClassifierTokens, tokens)?;
            self.note_verdict(tx, &advice)?;
            Ok(advice)
        })?;
        if advice.decision.is_none() {
            tracing::warn!("the classifier gave {advice}");
        }
        Ok(advice)
    }

    /// Whether the model has denied several calls in a row since the human last wrote. Then either
    /// the agent is stuck or the model is wrong, and the owner should see it.
    pub fn keeps_denying(&self) -> Result<bool> {
        let last_allowed = self.latest_position(SessionNoteKind::Allowed)?;
        let last_message = self.latest_position(SessionNoteKind::Message)?;
        let streak_start = last_allowed.max(last_message);
        let mut denials = self.notes(SessionNoteKind::Denied, MAX_DENIALS_IN_A_ROW)?;
        denials.retain(|note| Some(note.position) > streak_start);
        Ok(denials.len() == MAX_DENIALS_IN_A_ROW as usize)
    }

    /// Lists the session's last `limit` notes of one kind, oldest first.
    fn notes(&self, kind: SessionNoteKind, limit: u32) -> Result<Vec<SessionNote>> {
        let store = &self.context.store;
        store.session_notes(&self.call.session, kind, limit)
    }

    fn latest_position(&self, kind: SessionNoteKind) -> Result<Option<i64>> {
        Ok(self.notes(kind, 1)?.pop().map(|note| note.position))
    }

    fn preconditions(&self) -> Result<Preconditions> {
        let home = &self.context.home;
        let files = [home.config(), home.rules(), home.secrets()];
        Ok(Preconditions {
            latest_message: self.latest_position(SessionNoteKind::Message)?,
            is_halted: self.context.store.halt()?.is_some(),
            file_stamps: files.map(|path| FileStamp::of(&path)),
        })
    }

    fn still_holds(&self, preconditions: &Preconditions) -> bool {
        // The settings were read before their stamp was taken, so they are compared as well.
        let config = self.context.config();
        let is_same_config = config.is_ok_and(|config| config == *self.config);
        match self.preconditions() {
            Ok(current) => is_same_config && current == *preconditions,
            // The verdict is dropped, but the tokens that it cost must still be recorded.
            Err(error) => {
                tracing::warn!("the classifier cannot check its verdict: {error:#}");
                false
            }
        }
    }

    fn ask_model(
        &self,
        preconditions: &Preconditions,
        usage: &mut UsageTotals,
    ) -> Result<ModelAnswer, ClassifierError> {
        let context = self.context;
        let redactor = context.redactor()?;
        let prompt = ClassifierPrompt::build(self, &redactor)?;
        if budget::used_up_message(&context.store, self.config, BudgetKind::ClassifierTokens)?
            .is_some()
        {
            return Err(ClassifierFailure::OverBudget.into());
        }
        let _lock = self.lock_session()?.ok_or(ClassifierFailure::Busy)?;
        let api_key = secrets::value(&context.home, "CLASSIFIER_API_KEY")?;
        let conversation = Conversation {
            client: ProviderClient::new(&self.config.classifier, api_key)?,
            prompt,
            evidence: Evidence::for_call(self.call, self.paths, &redactor),
            redactor: &redactor,
        };

        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()
            .map_err(anyhow::Error::from)?;
        let result = runtime.block_on(async {
            tokio::select! {
                biased;
                () = self.stop.requested() => Err(ClassifierFailure::Cancelled.into()),
                () = self.wait_until_revoked(preconditions) => {
                    Err(ClassifierFailure::Revoked.into())
                }
                () = tokio::time::sleep(self.deadline()) => Err(ClassifierFailure::Timeout.into()),
                result = conversation.run(usage) => result,
            }
        });
        // Dropping the runtime would wait for a DNS lookup, which cannot be cancelled.
        runtime.shutdown_background();
        result
    }

    /// Returns `None` if another call of this session is being classified.
    ///
    /// Sessions share 4,096 lock files, so that the files do not pile up. When two sessions happen
    /// to share one, the worst result is that the owner is asked.
    fn lock_session(&self) -> Result<Option<File>> {
        let folder = self.context.home.data().join("classifying");
        disk::create_folder(&folder)?;
        let session_hash = Sha256Hash::of(&self.call.session);
        disk::try_lock(&folder.join(&session_hash.0[..3]))
    }

    /// Also returns if the preconditions cannot be read, since a verdict cannot be trusted then.
    async fn wait_until_revoked(&self, preconditions: &Preconditions) {
        let revoked = store::wait_for(&self.context.home, || {
            let is_revoked = preconditions.is_halted || self.preconditions()? != *preconditions;
            Ok(is_revoked.then_some(()))
        });
        if let Err(error) = revoked.await {
            tracing::warn!("the classifier cannot watch the store: {error:#}");
        }
    }

    fn audit(
        &self,
        tx: &Tx,
        advice: &ClassifierAdvice,
        usage: &UsageTotals,
        duration: Duration,
    ) -> Result<()> {
        let settings = &self.config.classifier;
        let event = AuditEvent::Classifier {
            provider: settings.provider,
            model: settings.model.clone(),
            tool: self.call.tool.clone(),
            shadow: settings.shadow,
            decision: advice.decision,
            failure: advice.code,
            reason: advice.reason.clone(),
            answered_by: usage.answered_by.clone(),
            rounds: usage.rounds,
            input_tokens: usage.input_tokens(),
            output_tokens: usage.output_tokens(),
            charged_tokens: usage.charged_tokens(),
        };
        let attempt = Attempt {
            duration,
            error: advice.code.map(|_| advice.to_string()),
        };
        tx.record_attempt(&self.call.actor(), event, attempt)?;
        Ok(())
    }

    /// Leaves the note that [`Self::keeps_denying`] counts.
    fn note_verdict(&self, tx: &Tx, advice: &ClassifierAdvice) -> Result<()> {
        let kind = match advice.decision {
            None => return Ok(()),
            Some(Verdict::Allow) => SessionNoteKind::Allowed,
            Some(_) => SessionNoteKind::Denied,
        };
        tx.add_session_note(&self.call.session, kind, &Masked::default(), None)
    }
}

fn to_advice(result: Result<ModelAnswer, ClassifierError>) -> ClassifierAdvice {
    match result {
        Ok(answer) => ClassifierAdvice {
            decision: Some(answer.verdict),
            code: None,
            reason: answer.reason,
        },
        Err(ClassifierError { code, detail }) => ClassifierAdvice {
            decision: None,
            code: Some(code),
            reason: match detail {
                Some(detail) => format!("{}: {detail}", code.explanation()),
                None => code.explanation().to_owned(),
            },
        },
    }
}
