//! A model judges a call that nothing else settles against what the human asked for. Only one exact answer allows.

pub mod capture;
mod evidence;
mod leak_check;
mod prompt;
mod provider;

use std::time::{Duration, Instant};

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::json;

use self::evidence::Evidence;
use self::prompt::{Brief, FileRead};
use self::provider::{Client, MOST_TOKENS, Said};
use crate::base::config::{BudgetKind, Config, secrets};
use crate::base::model::Sha256Hash;
use crate::base::model::classifier::{ClassifierAdvice, ClassifierFailure, SessionNoteKind};
use crate::base::model::gate::{AnsweredCall, HostCall, Ruling};
use crate::base::os::disk::{self, FileStamp};
use crate::base::os::stop::StopSignal;
use crate::base::text::redact::Masked;
use crate::base::text::redact::Redactor;
use crate::domain::context::Context;
use crate::domain::gate::policy::PathContext;
use crate::domain::requests::budget;
use crate::store;
use crate::store::audit::{Attempt, AuditEvent, TokenCount};

const MOST_FILES_READ: usize = 2;
const LARGEST_VERDICT: usize = 4 << 10;
const LONGEST_REASON: usize = 500;

const DENIALS_BEFORE_THE_OWNER: usize = 3;

pub struct ClassifierJob<'a> {
    pub context: &'a Context,
    pub config: &'a Config,
    pub call: &'a HostCall,
    pub places: &'a PathContext,
    pub tool_description: Option<&'a str>,
    pub stop: &'a StopSignal,
}

/// The detail is in our own words, and never the provider's.
struct Fault {
    code: ClassifierFailure,
    detail: Option<String>,
}

impl From<ClassifierFailure> for Fault {
    fn from(code: ClassifierFailure) -> Self {
        Self { code, detail: None }
    }
}

impl From<anyhow::Error> for Fault {
    fn from(error: anyhow::Error) -> Self {
        Self {
            code: ClassifierFailure::Internal,
            detail: Some(format!("{error:#}")),
        }
    }
}

#[derive(Default)]
struct Bill {
    rounds: u32,
    answered_by: Option<String>,
    input: u32,
    output: u32,
    /// For rounds whose usage is not known: the most that they can have cost.
    estimate: u32,
}

/// All that a verdict depends on, besides the call.
type Standing = (bool, Option<i64>, [FileStamp; 3]);

impl ClassifierJob<'_> {
    pub fn deadline(&self) -> Duration {
        self.config
            .classifier
            .deadline
            .0
            .min(self.config.gate.timeout.0)
    }

    /// Audited once, however it ends.
    pub fn classify(&self) -> Result<ClassifierAdvice> {
        let (started, mut bill, settings) =
            (Instant::now(), Bill::default(), &self.config.classifier);
        capture::expire(self.context, self.config)?;
        let standing = self.standing()?;
        let judged = self.judge(&standing, &mut bill);
        self.context.store.write(|tx| {
            // Under the write lock, so that no halt or message slips in between.
            let stands = self.standing()? == standing
                && self
                    .context
                    .config()
                    .is_ok_and(|config| config == *self.config);
            let advice = match judged.and_then(|verdict| {
                if stands {
                    Ok(verdict)
                } else {
                    Err(ClassifierFailure::Revoked.into())
                }
            }) {
                Ok((decision, reason)) => ClassifierAdvice {
                    decision: Some(decision),
                    code: None,
                    reason,
                },
                Err(Fault { code, detail }) => ClassifierAdvice {
                    decision: None,
                    code: Some(code),
                    reason: code.explained().to_owned()
                        + &detail
                            .map(|detail| format!(": {detail}"))
                            .unwrap_or_default(),
                },
            };
            let charged = bill
                .input
                .saturating_add(bill.output)
                .saturating_add(bill.estimate);
            let tokens = |count| {
                if bill.estimate == 0 {
                    TokenCount::Known(count)
                } else {
                    TokenCount::Unknown
                }
            };
            let event = AuditEvent::Classifier {
                provider: settings.provider,
                model: settings.model.clone(),
                tool: self.call.tool.clone(),
                shadow: settings.shadow,
                decision: advice.decision,
                failure: advice.code,
                reason: advice.reason.clone(),
                answered_by: bill.answered_by.clone(),
                rounds: bill.rounds,
                input_tokens: tokens(bill.input),
                output_tokens: tokens(bill.output),
                charged_tokens: charged,
            };
            let attempt = Attempt {
                duration: started.elapsed(),
                error: advice.code.map(|_| advice.to_string()),
            };
            tx.record_attempt(&self.call.actor(), event, attempt)?;
            budget::count(tx, self.config, BudgetKind::ClassifierTokens, charged)?;
            let kind = advice.decision.map(|decision| {
                if decision == Ruling::Allow {
                    SessionNoteKind::Allowed
                } else {
                    SessionNoteKind::Denied
                }
            });
            kind.iter().try_for_each(|kind| {
                tx.add_session_note(&self.call.session, *kind, &Masked::default(), None)
            })?;
            Ok(advice)
        })
    }

    /// An agent that is denied again and again is stuck, or the model is wrong.
    pub fn keeps_denying(&self) -> Result<bool> {
        let notes = |kind, limit| {
            self.context
                .store
                .session_notes(&self.call.session, kind, limit)
        };
        let since = notes(SessionNoteKind::Allowed, 1)?
            .into_iter()
            .chain(notes(SessionNoteKind::Message, 1)?)
            .map(|note| note.position)
            .max();
        Ok(
            notes(SessionNoteKind::Denied, DENIALS_BEFORE_THE_OWNER as u32)?
                .iter()
                .filter(|note| Some(note.position) > since)
                .count()
                == DENIALS_BEFORE_THE_OWNER,
        )
    }

    fn standing(&self) -> Result<Standing> {
        let (store, home) = (&self.context.store, &self.context.home);
        let latest = store
            .session_notes(&self.call.session, SessionNoteKind::Message, 1)?
            .pop()
            .map(|note| note.position);
        Ok((
            store.halt()?.is_some(),
            latest,
            [home.config(), home.rules(), home.secrets()].map(|path| FileStamp::of(&path)),
        ))
    }

    fn judge(&self, standing: &Standing, bill: &mut Bill) -> Result<(Ruling, String), Fault> {
        let (context, redactor) = (self.context, self.context.redactor()?);
        let mut brief = Brief::of(self, &redactor)?;
        if budget::obstacle(&context.store, self.config, BudgetKind::ClassifierTokens)?.is_some() {
            return Err(ClassifierFailure::OverBudget.into());
        }
        // Sessions share 4,096 lock files, so that those do not pile up. A chance meeting only costs a card.
        let locks = context.home.data().join("classifying");
        disk::create_folder(&locks)?;
        let _turn = disk::try_lock(&locks.join(&Sha256Hash::of(&self.call.session).0[..3]))?
            .ok_or(ClassifierFailure::Busy)?;
        let client = Client::new(
            &self.config.classifier,
            secrets::value(&context.home, "CLASSIFIER_API_KEY")?,
        )?;
        let evidence = Evidence::for_call(self.call, self.places, &redactor);
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()
            .map_err(anyhow::Error::from)?;
        let ended = runtime.block_on(async {
            let revoked = store::wait_for(&context.home, || {
                let is_revoked = standing.0 || self.standing()? != *standing;
                Ok(is_revoked.then_some(()))
            });
            tokio::select! {
                biased;
                () = self.stop.requested() => Err(ClassifierFailure::Cancelled.into()),
                _ = revoked => Err(ClassifierFailure::Revoked.into()),
                () = tokio::time::sleep(self.deadline()) => Err(ClassifierFailure::Timeout.into()),
                verdict = converse(&client, &mut brief, &evidence, &redactor, bill) => verdict,
            }
        });
        // A name lookup cannot be cancelled.
        runtime.shutdown_background();
        ended
    }
}

async fn converse(
    client: &Client<'_>,
    brief: &mut Brief,
    evidence: &Evidence,
    redactor: &Redactor,
    bill: &mut Bill,
) -> Result<(Ruling, String), Fault> {
    loop {
        let read = &brief.untrusted.files_read;
        let is_read = |path: &String| read.iter().any(|file| file.path == *path);
        let offered: Vec<String> = evidence
            .offered
            .iter()
            .filter(|path| read.len() < MOST_FILES_READ && !is_read(path))
            .cloned()
            .collect();
        let body = client.body(&json!(brief).to_string(), &offered).to_string();
        // Charged first, so that a round which never comes back counts too.
        let most = body.len() as u32 / 2 + MOST_TOKENS;
        (bill.rounds, bill.estimate) = (bill.rounds + 1, bill.estimate + most);
        let round = client.send(body).await?;
        bill.answered_by = round.model;
        if let Some((input, output)) = round.usage.filter(|usage| *usage != (0, 0)) {
            (bill.input, bill.output, bill.estimate) = (
                bill.input.saturating_add(input),
                bill.output.saturating_add(output),
                bill.estimate - most,
            );
        }
        let path = match round.said? {
            Said::Text(text) => {
                let verdict = verdict_in(&text, redactor)?;
                let is_unchanged = read.iter().all(|file| {
                    evidence.read(&file.path, redactor).as_ref() == Some(&file.content)
                });
                return if is_unchanged {
                    Ok(verdict)
                } else {
                    Err(ClassifierFailure::EvidenceUnavailable.into())
                };
            }
            Said::Wants(_) if evidence.offered.is_empty() => Err(ClassifierFailure::StrayToolCall),
            Said::Wants(path) if read.len() == MOST_FILES_READ || is_read(&path) => {
                Err(ClassifierFailure::EvidenceLimit)
            }
            Said::Wants(path) => Some(path)
                .filter(|path| offered.contains(path))
                .ok_or(ClassifierFailure::EvidenceUnavailable),
        }?;
        let content = evidence
            .read(&path, redactor)
            .ok_or(ClassifierFailure::EvidenceUnavailable)?;
        brief.untrusted.files_read.push(FileRead { path, content });
    }
}

fn verdict_in(text: &str, redactor: &Redactor) -> Result<(Ruling, String), ClassifierFailure> {
    /// Deriving this refuses a key that is there twice.
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Verdict {
        decision: String,
        reason: String,
    }
    if text.len() > LARGEST_VERDICT {
        return Err(ClassifierFailure::OversizedOutput);
    }
    let parsed = serde_json::from_str(text)
        .ok()
        .filter(|_| text.trim_start().starts_with('{'));
    let Verdict { decision, reason } = parsed.ok_or(ClassifierFailure::InvalidOutput)?;
    let is_clean = !reason.trim().is_empty()
        && reason.chars().count() <= LONGEST_REASON
        && !reason.contains(char::is_control);
    match decision.as_str() {
        _ if !is_clean
            || crate::base::text::escape::has_hidden(&reason)
            || !redactor.find(&reason).is_empty() =>
        {
            Err(ClassifierFailure::InvalidOutput)
        }
        "allow" => Ok((Ruling::Allow, reason)),
        "deny" => Ok((Ruling::Deny, reason)),
        _ => Err(ClassifierFailure::InvalidOutput),
    }
}

/// The classifier's advice beside what the owner then did.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Agreement {
    pub advised: usize,
    pub agreed: usize,
    pub allowed_but_denied: usize,
    pub denied_but_approved: usize,
}

impl Agreement {
    pub fn of(history: &[AnsweredCall]) -> Self {
        let count = |advice, was_approved| {
            history
                .iter()
                .filter(|call| call.advised == Some(advice) && call.was_approved == was_approved)
                .count()
        };
        let (allowed_but_denied, denied_but_approved) =
            (count(Ruling::Allow, false), count(Ruling::Deny, true));
        let agreed = count(Ruling::Allow, true) + count(Ruling::Deny, false);
        Self {
            advised: agreed + allowed_but_denied + denied_but_approved,
            agreed,
            allowed_but_denied,
            denied_but_approved,
        }
    }
}
