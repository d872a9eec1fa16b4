//! The rounds with the model. In each it either answers, or asks to read one file.

use serde_json::json;

use super::ClassifierError;
use super::answer::ModelAnswer;
use super::evidence::Evidence;
use super::prompt::{ClassifierPrompt, FileRead};
use super::provider::{MAX_OUTPUT_TOKENS, ModelMessage, ProviderClient, TokenUsage};
use crate::base::model::classifier::ClassifierFailure;
use crate::base::text::redact::Redactor;
use crate::store::audit::TokenCount;

const MAX_FILES_READ: usize = 2;
/// This is on the low side, so that an estimate of the tokens is on the high side.
const BYTES_PER_TOKEN: u32 = 2;

/// What one classification has cost so far.
#[derive(Default)]
pub struct UsageTotals {
    pub rounds: u32,
    /// The model's name, as the provider reports it.
    pub answered_by: Option<String>,
    reported: TokenUsage,
    /// The most that the rounds without a usage report can have cost.
    estimated_tokens: u32,
}

impl UsageTotals {
    pub fn input_tokens(&self) -> TokenCount {
        self.known_if_complete(self.reported.input)
    }

    pub fn output_tokens(&self) -> TokenCount {
        self.known_if_complete(self.reported.output)
    }

    /// What counts against the budget.
    pub fn charged_tokens(&self) -> u32 {
        let reported = self.reported.input.saturating_add(self.reported.output);
        reported.saturating_add(self.estimated_tokens)
    }

    fn known_if_complete(&self, count: u32) -> TokenCount {
        match self.estimated_tokens {
            0 => TokenCount::Known(count),
            _ => TokenCount::Unknown,
        }
    }

    fn replace_estimate(&mut self, estimate: u32, reported: TokenUsage) {
        self.estimated_tokens -= estimate;
        self.reported.input = self.reported.input.saturating_add(reported.input);
        self.reported.output = self.reported.output.saturating_add(reported.output);
    }
}

pub struct Conversation<'a> {
    pub client: ProviderClient<'a>,
    pub prompt: ClassifierPrompt,
    pub evidence: Evidence,
    pub redactor: &'a Redactor,
}

impl Conversation<'_> {
    /// `usage` is up to date at every point, so the caller may cancel this.
    pub async fn run(mut self, usage: &mut UsageTotals) -> Result<ModelAnswer, ClassifierError> {
        loop {
            match self.run_round(usage).await? {
                ModelMessage::ReadFile(path) => self.add_file(path)?,
                ModelMessage::Text(text) => {
                    let answer = ModelAnswer::parse(&text, self.redactor)?;
                    if !self.are_files_unchanged() {
                        return Err(ClassifierFailure::EvidenceUnavailable.into());
                    }
                    return Ok(answer);
                }
            }
        }
    }

    async fn run_round(&self, usage: &mut UsageTotals) -> Result<ModelMessage, ClassifierError> {
        let prompt = json!(self.prompt).to_string();
        let body = self.client.request_body(&prompt, &self.readable_files());
        // The round is charged before it is sent, so that one which never returns counts too.
        let estimate = body.len() as u32 / BYTES_PER_TOKEN + MAX_OUTPUT_TOKENS;
        usage.rounds += 1;
        usage.estimated_tokens += estimate;

        let reply = self.client.send(body).await?;
        usage.answered_by = reply.model;
        // A report of zero tokens means that the server does not count them.
        if let Some(reported) = reply.usage
            && reported != TokenUsage::default()
        {
            usage.replace_estimate(estimate, reported);
        }
        Ok(reply.message?)
    }

    fn files_read(&self) -> &[FileRead] {
        &self.prompt.untrusted.files_read
    }

    fn is_over_read_limit(&self, path: &str) -> bool {
        let files_read = self.files_read();
        files_read.len() >= MAX_FILES_READ || files_read.iter().any(|file| file.path == path)
    }

    /// Lists the files that the model may ask for in the next round.
    fn readable_files(&self) -> Vec<String> {
        let mut paths = self.evidence.offered.clone();
        paths.retain(|path| !self.is_over_read_limit(path));
        paths
    }

    fn add_file(&mut self, path: String) -> Result<(), ClassifierFailure> {
        if self.evidence.offered.is_empty() {
            return Err(ClassifierFailure::StrayToolCall);
        }
        if self.is_over_read_limit(&path) {
            return Err(ClassifierFailure::EvidenceLimit);
        }
        if !self.evidence.offered.contains(&path) {
            return Err(ClassifierFailure::EvidenceUnavailable);
        }
        let content = self.evidence.read(&path, self.redactor);
        let content = content.ok_or(ClassifierFailure::EvidenceUnavailable)?;
        let files_read = &mut self.prompt.untrusted.files_read;
        files_read.push(FileRead { path, content });
        Ok(())
    }

    /// A verdict about a script that has changed since the model read it is worthless.
    fn are_files_unchanged(&self) -> bool {
        self.files_read().iter().all(|file| {
            self.evidence.read(&file.path, self.redactor).as_ref() == Some(&file.content)
        })
    }
}
