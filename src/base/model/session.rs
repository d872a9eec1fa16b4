//! An agent session, and the questions that its host puts to its user.

use super::classifier::ClassifierAdvice;
use super::gate::HostName;
use super::{Sha256Hash, Timestamp};

/// One run of an agent, as its host names it.
#[derive(Clone, Debug, PartialEq)]
pub struct SessionRecord {
    /// The host's name, a colon, and the host's own id for the session.
    pub id: String,
    pub host: HostName,
    /// The folder in which the session started.
    pub folder: String,
    /// The project around that folder. It stays the same wherever the agent goes afterwards.
    pub project: Option<String>,
    pub started_at: Timestamp,
    pub last_seen_at: Timestamp,
    pub ended_at: Option<Timestamp>,
}

/// A call about which a host is asking its user.
///
/// The host reports such a call through several events, and only some of them have the call's id.
/// This record joins them.
#[derive(Clone, Debug, PartialEq)]
pub struct HostPrompt {
    pub session: String,
    pub digest: Sha256Hash,
    pub call_id: Option<String>,
    /// What the classifier said when the call first came through the gate.
    pub advice: Option<ClassifierAdvice>,
    /// The request that puts the same question in the inbox, if there is one.
    pub request_id: Option<String>,
    /// False if the call was left to the host, which may let it run without asking.
    pub is_certain: bool,
}

/// A prompt whose author only the host's own record can tell, and which that record did not hold
/// yet when the hook saw the prompt.
#[derive(Clone, Debug, PartialEq)]
pub struct UnconfirmedMessage {
    /// The position of the session note that holds its text.
    pub position: i64,
    /// The host's id for the turn in which the prompt arrived.
    pub prompt_id: Option<String>,
    /// The hash of the text before masking.
    pub hash: Sha256Hash,
}

impl UnconfirmedMessage {
    pub fn hash_of(text: &str) -> Sha256Hash {
        Sha256Hash::of(text.trim())
    }

    pub fn has_text(&self, text: &str) -> bool {
        Self::hash_of(text) == self.hash
    }
}
