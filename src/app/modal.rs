//! What takes the keyboard for a while: a prompt, a confirmation, or something to read.

use unicode_segmentation::UnicodeSegmentation as _;

use super::event::{Effect, Seen};
use crate::base::text::wrap::wrapped;
use crate::domain::review::TextFilter;

const LONGEST_INPUT: usize = 4000;

pub struct Prompt {
    pub purpose: Purpose,
    pub text: String,
}

#[derive(Clone, PartialEq)]
pub enum Purpose {
    /// Tied to the request that was on the screen when the prompt opened.
    Denial(Seen),
    Reply(Seen),
    Filter,
    Passphrase,
}

impl Prompt {
    pub fn label(&self) -> String {
        match &self.purpose {
            Purpose::Denial(seen) => format!(
                "Deny {}, reason (optional): ",
                crate::base::model::short_id(&seen.id)
            ),
            Purpose::Reply(seen) => {
                format!(
                    "Approve {}, and say: ",
                    crate::base::model::short_id(&seen.id)
                )
            }
            Purpose::Filter => "/".to_owned(),
            Purpose::Passphrase => "Passphrase: ".to_owned(),
        }
    }

    pub fn shown_text(&self) -> &str {
        if self.purpose == Purpose::Passphrase {
            ""
        } else {
            &self.text
        }
    }

    /// A pasted line break is a space: it never sends.
    pub fn insert(&mut self, text: &str) {
        let room = LONGEST_INPUT.saturating_sub(self.text.chars().count());
        self.text.extend(
            text.chars()
                .take(room)
                .map(|c| if c.is_control() { ' ' } else { c }),
        );
    }

    pub fn delete_character(&mut self) {
        self.text.truncate(
            self.text
                .grapheme_indices(true)
                .next_back()
                .map_or(0, |(at, _)| at),
        );
    }

    pub fn delete_word(&mut self) {
        self.text
            .truncate(self.text.trim_end().rfind(' ').map_or(0, |space| space + 1));
    }
}

pub struct Confirmation {
    pub question: String,
    pub(super) effect: Effect,
}

pub struct Pager {
    pub title: String,
    /// Escaped.
    lines: Vec<String>,
    pub query: String,
    pub scroll: usize,
}

impl Pager {
    pub fn new(title: &str, lines: Vec<String>) -> Self {
        Self {
            title: title.to_owned(),
            lines,
            query: String::new(),
            scroll: 0,
        }
    }

    pub fn rows(&self, columns: usize) -> Vec<&str> {
        let filter = TextFilter::new(&self.query);
        let matching = self
            .lines
            .iter()
            .filter(|line| filter.passes(|| (*line).clone()));
        matching
            .flat_map(|line| wrapped(line, columns.saturating_sub(2).max(2)))
            .collect()
    }
}
