//! Where a request comes from: its project, its host and its agent session.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::base::model::session::{folder_name, id_in_host};
use crate::base::model::{Payload, Request, short_id};

/// A tag is this long, unless that makes two sessions look alike.
const TAG_CHARS: usize = 4;

/// Where an agent session that a hook has reported works.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct SessionPlace {
    /// The path of its project, or of its folder if it is in no project.
    pub project: String,
    pub branch: Option<String>,
}

/// A request, and what is known about its session.
#[derive(Clone, Debug, PartialEq)]
pub struct RequestRow {
    pub request: Arc<Request>,
    pub place: Option<Arc<SessionPlace>>,
}

impl RequestRow {
    pub fn project_path(&self) -> Option<&str> {
        let of_session = self.place.as_ref().map(|place| place.project.as_str());
        match &self.request.payload {
            Payload::ToolCall(it) => it.project.as_deref().or(of_session).or(Some(&it.call.cwd)),
            Payload::ToolRequest(it) => of_session.or(Some(&it.project)),
            _ => of_session,
        }
    }

    pub fn project_name(&self) -> Option<&str> {
        self.project_path().map(folder_name)
    }

    pub fn branch(&self) -> Option<&str> {
        self.place.as_ref()?.branch.as_deref()
    }

    /// The name of the agent's host. There is none if no agent asked.
    pub fn host(&self) -> Option<&str> {
        self.request.requester.name.strip_prefix("agent:")
    }

    pub fn session(&self) -> Option<&str> {
        self.request.requester.session.as_deref()
    }

    /// The host and the start of the session's id, such as `claude 7c1e04b2`.
    pub fn session_label(&self) -> Option<String> {
        let id = short_id(id_in_host(self.session()?));
        Some(format!("{} {id}", self.host()?))
    }
}

/// A few characters for each session in a list, by which the owner tells it from the others.
#[derive(Default)]
pub struct SessionTags {
    /// The tags of the sessions that have the same host and project name as another one.
    of_lookalikes: FxHashMap<String, String>,
}

impl SessionTags {
    pub(super) fn of<'a>(rows: impl Iterator<Item = &'a RequestRow>) -> Self {
        let mut seen = FxHashSet::default();
        let mut alike: FxHashMap<_, Vec<&str>> = FxHashMap::default();
        for row in rows {
            if let Some(session) = row.session()
                && seen.insert(session)
            {
                let looks = (row.project_name(), row.host());
                alike.entry(looks).or_default().push(session);
            }
        }
        let mut of_lookalikes = FxHashMap::default();
        for sessions in alike.values().filter(|sessions| sessions.len() > 1) {
            let ids = sessions.iter().map(|&session| session.to_owned());
            of_lookalikes.extend(ids.zip(distinct_tags(sessions)));
        }
        Self { of_lookalikes }
    }

    /// Whether the row's host and project do not say which session it is from.
    pub fn is_needed(&self, row: &RequestRow) -> bool {
        row.session()
            .is_some_and(|session| self.of_lookalikes.contains_key(session))
    }

    /// An id that the MCP server made up is known nowhere else, so it is shown only where needed.
    pub fn tag(&self, row: &RequestRow) -> Option<String> {
        let session = row.session()?;
        match self.of_lookalikes.get(session) {
            Some(tag) => Some(tag.clone()),
            None if row.place.is_some() => Some(start_of(id_in_host(session))),
            None => None,
        }
    }
}

/// Some hosts start their ids with the time, so that only the ends differ.
fn distinct_tags(sessions: &[&str]) -> Vec<String> {
    let shorteners: [fn(&str) -> String; 3] = [start_of, |id| short_id(id).to_owned(), end_of];
    let ids = || sessions.iter().map(|session| id_in_host(session));
    for shorten in shorteners {
        let mut taken = FxHashSet::default();
        if ids().all(|id| taken.insert(shorten(id))) {
            return ids().map(shorten).collect();
        }
    }
    ids().map(str::to_owned).collect()
}

fn start_of(id: &str) -> String {
    id.chars().take(TAG_CHARS).collect()
}

fn end_of(id: &str) -> String {
    let skipped = id.chars().count().saturating_sub(TAG_CHARS);
    format!("…{}", id.chars().skip(skipped).collect::<String>())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tags_are_as_short_as_telling_the_sessions_apart_allows() {
        let cases = [
            (["a:7c1e04b2-1", "a:90aa04b2-1"], ["7c1e", "90aa"]),
            (["a:ses_41xy-1", "a:ses_77xy-1"], ["ses_41xy", "ses_77xy"]),
            (["a:019a7c1e-31f0", "a:019a7c1e-9b2é"], ["…31f0", "…9b2é"]),
            (
                ["a:same-start-1-end", "a:same-start-2-end"],
                ["same-start-1-end", "same-start-2-end"],
            ),
        ];
        for (sessions, expected) in cases {
            assert_eq!(distinct_tags(&sessions), expected);
        }
    }
}
