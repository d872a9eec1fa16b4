//! A notice and its words. Its JSON is what `notify.command` reads.

use serde::Serialize;
use strum::VariantArray;

use crate::base::model::Timestamp;
use crate::base::text::plural;

const MAX_NAMES_IN_TITLE: usize = 3;
const MAX_ITEMS_IN_TEXT: usize = 3;
const MAX_LISTED_ITEMS: usize = 50;

#[derive(Clone, Copy, Debug, PartialEq, VariantArray, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum NoticeKind {
    /// A request waits in the inbox.
    Request,
    /// An agent asks at its own terminal, and has no request in the inbox.
    Terminal,
    /// A memory is held for review.
    Memory,
    /// A session ended in the middle of a turn, without a word.
    Died,
    /// A long turn is over.
    Finished,
    /// A notice with items of several kinds.
    Mixed,
}

impl NoticeKind {
    /// Whether this reports an end, as opposed to something that waits for the owner.
    pub fn is_ending(self) -> bool {
        matches!(self, Self::Died | Self::Finished)
    }

    fn noun(self) -> &'static str {
        match self {
            Self::Request => "request",
            Self::Terminal => "terminal prompt",
            Self::Memory => "memory review",
            Self::Died => "dead session",
            Self::Finished => "finished task",
            Self::Mixed => "notice",
        }
    }
}

/// One thing to tell the owner. Its texts are masked, short and free of control characters.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct NoticeItem {
    /// Stays the same for as long as it is the same need, wherever that waits.
    #[serde(skip)]
    pub key: String,
    pub kind: NoticeKind,
    /// The id of the request or the memory.
    pub id: Option<String>,
    pub at: Timestamp,
    /// The name of the project's folder.
    pub project: Option<String>,
    pub host: Option<String>,
    pub session: Option<String>,
    pub summary: String,
}

impl NoticeItem {
    /// The project, or else whoever is known to be behind it.
    fn origin(&self) -> &str {
        let known = self.project.as_deref().or(self.host.as_deref());
        known.unwrap_or("mudpuppy")
    }

    /// Such as `shop (claude)`.
    fn who(&self) -> String {
        match (&self.project, &self.host) {
            (Some(project), Some(host)) => format!("{project} ({host})"),
            _ => self.origin().to_owned(),
        }
    }

    fn title(&self) -> String {
        let who = self.who();
        match self.kind {
            NoticeKind::Request => format!("Request from {who}"),
            NoticeKind::Terminal => format!("Waiting at its terminal: {who}"),
            NoticeKind::Memory => format!("Held memory from {who}"),
            NoticeKind::Died => format!("Session died in {who}"),
            NoticeKind::Finished => format!("Task finished in {who}"),
            NoticeKind::Mixed => format!("Notice from {who}"),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Notice {
    pub kind: NoticeKind,
    pub title: String,
    /// One line.
    pub text: String,
    /// How many items there are, including those that `items` has no room for.
    pub count: usize,
    pub items: Vec<NoticeItem>,
}

impl Notice {
    /// Returns `None` if there are no items.
    pub fn of(mut items: Vec<NoticeItem>) -> Option<Self> {
        let first = items.first()?;
        let is_mixed = items.iter().any(|item| item.kind != first.kind);
        let kind = if is_mixed {
            NoticeKind::Mixed
        } else {
            first.kind
        };
        let (title, text) = match items.as_slice() {
            [only] => (only.title(), only.summary.clone()),
            several => (burst_title(several), burst_text(several)),
        };
        let count = items.len();
        items.truncate(MAX_LISTED_ITEMS);
        Some(Self {
            kind,
            title,
            text,
            count,
            items,
        })
    }
}

/// Such as `3 requests and 1 finished task from shop and ledger`.
fn burst_title(items: &[NoticeItem]) -> String {
    let mut counts = Vec::new();
    for &kind in NoticeKind::VARIANTS {
        let count = items.iter().filter(|item| item.kind == kind).count();
        if count > 0 {
            counts.push(plural(count, kind.noun()));
        }
    }
    let mut origins = Vec::new();
    for item in items {
        let origin = item.origin().to_owned();
        if !origins.contains(&origin) {
            origins.push(origin);
        }
    }
    shorten(&mut origins, MAX_NAMES_IN_TITLE);
    format!(
        "{} from {}",
        join_with_and(&counts),
        join_with_and(&origins)
    )
}

fn burst_text(items: &[NoticeItem]) -> String {
    let describe = |item: &NoticeItem| format!("{}: {}", item.who(), item.summary);
    let mut lines = items.iter().map(describe).collect();
    shorten(&mut lines, MAX_ITEMS_IN_TEXT);
    lines.join(" · ")
}

/// Replaces the entries after the first `limit` with their number.
fn shorten(entries: &mut Vec<String>, limit: usize) {
    if entries.len() > limit {
        let rest = entries.split_off(limit);
        entries.push(format!("{} more", rest.len()));
    }
}

fn join_with_and(words: &[String]) -> String {
    match words {
        [others @ .., last] if !others.is_empty() => format!("{} and {last}", others.join(", ")),
        _ => words.concat(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn item(kind: NoticeKind, project: &str) -> NoticeItem {
        NoticeItem {
            key: String::new(),
            kind,
            id: None,
            at: Timestamp(0),
            project: Some(project.to_owned()),
            host: Some("pilot".to_owned()),
            session: None,
            summary: "git push".to_owned(),
        }
    }

    #[test]
    fn a_burst_is_counted_by_kind_and_names_each_project_once() {
        let request = |project| item(NoticeKind::Request, project);
        let mut items = vec![request("shop"), request("ledger"), request("shop")];
        let notice = Notice::of(items.clone()).unwrap();
        assert_eq!(notice.title, "3 requests from shop and ledger");
        assert_eq!(notice.kind, NoticeKind::Request);

        items.push(item(NoticeKind::Finished, "blog"));
        let notice = Notice::of(items).unwrap();
        assert_eq!(
            notice.title,
            "3 requests and 1 finished task from shop, ledger and blog"
        );
        assert_eq!(notice.kind, NoticeKind::Mixed);
        assert!(notice.text.ends_with("shop (pilot): git push · 1 more"));
    }

    #[test]
    fn a_flood_makes_a_small_notice_with_the_true_count() {
        let items = (0..500).map(|number| item(NoticeKind::Request, &format!("p{number}")));
        let notice = Notice::of(items.collect()).unwrap();
        assert_eq!(notice.title, "500 requests from p0, p1, p2 and 497 more");
        assert_eq!(notice.count, 500);
        assert_eq!(notice.items.len(), MAX_LISTED_ITEMS);
        assert_eq!(Notice::of(Vec::new()), None);
    }
}
