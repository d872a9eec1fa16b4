//! The rounds with the model. In each it either answers, or asks to read one file.

use serde_json::json;

use super::ClassifierError;
use super::answer::ModelAnswer;
use super::evidence::Evidence;
use super::prompt::{ClassifierPrompt, FileRead, SYSTEM_PROMPT};
use super::provider::{MAX_OUTPUT_TOKENS, ModelMessage, ProviderClient, TokenUsage};
use crate::base::model::classifier::ClassifierFailure;
use crate::base::text::redact::Redactor;
use crate::store::audit::TokenCount;

const MAX_FILES_READ: usize = 2;
/// This is on the low side, so that an estimate of the tokens is on the high side.
const BYTES_PER_TOKEN: u32 = 2;
/// This is on the high side, so that a count of the fewest possible tokens is on the low side.
const LETTERS_PER_TOKEN: usize = 10;
/// A prompt that may be shorter than this is taken to fit the context of any model.
const SMALLEST_CONTEXT_TOKENS: usize = 1024;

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
            if was_cut_off(&prompt, reported.input) {
                return Err(ClassifierFailure::TruncatedInput.into());
            }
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

/// Whether the provider counted fewer input tokens than it was sent, with any tokenizer.
///
/// Ollama silently drops the start of a prompt that does not fit the model's context, and the
/// policy is at the start. Its count of tokens is the only sign of that.
fn was_cut_off(prompt: &str, reported_tokens: u32) -> bool {
    let fewest = fewest_tokens(SYSTEM_PROMPT) + fewest_tokens(prompt);
    let is_counted = reported_tokens > 0;
    is_counted && fewest > SMALLEST_CONTEXT_TOKENS && (reported_tokens as usize) < fewest
}

/// Each word takes at least one token. Spaces and punctuation are not counted, because a long run
/// of them can be a single token.
fn fewest_tokens(text: &str) -> usize {
    text.split(|character: char| !character.is_alphanumeric())
        .map(|word| word.chars().count().div_ceil(LETTERS_PER_TOKEN))
        .sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_prompt_was_cut_off_only_if_no_tokenizer_could_give_the_count() {
        let prose = "Please move the billing code into its own module. ".repeat(500);
        let indented = format!("{}x\n", " ".repeat(100)).repeat(250);
        for (prompt, reported_tokens, expected) in [
            (prose.as_str(), 2048, true),
            (&prose, 4096, true),
            (&prose, 5400, false),
            (&prose, 0, false),
            (&"請求のコードを移動して".repeat(1000), 1024, true),
            (&indented, 1100, false),
            ("Run the tests.", 12, false),
        ] {
            let was_cut_off = was_cut_off(prompt, reported_tokens);
            assert_eq!(was_cut_off, expected, "{reported_tokens}");
        }
    }
}
