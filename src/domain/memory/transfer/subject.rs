//! Works out what a note is about, from the headings and the lead-in above it.

use std::sync::LazyLock;

use pulldown_cmark::{Event, HeadingLevel, Parser};

use super::blanks;
use super::word_list::{WordList, words};
use crate::base::text::one_line;
use crate::base::text::redact::Redactor;

static TITLE_WORDS: LazyLock<WordList> =
    LazyLock::new(|| WordList::new(include_str!("../../../../assets/import/titles.txt")));

const SEPARATOR: &str = " › ";
const TITLE_SEPARATORS: [&str; 5] = [" — ", " – ", " - ", " | ", ": "];
const USER_WORDS: [&str; 3] = ["user", "human", "owner"];
const MAX_NAME_CHARS: usize = 60;

/// The headings above the current place in a file.
#[derive(Default)]
pub struct HeadingPath {
    /// Each level with its name, which is empty if the heading says nothing.
    names: Vec<(HeadingLevel, String)>,
}

impl HeadingPath {
    /// `name` comes from [`plain_name`].
    pub fn enter(&mut self, level: HeadingLevel, name: &str) {
        let is_title = self.names.is_empty();
        let name = if is_title || (level == HeadingLevel::H1 && words(name).any(|it| it == "md")) {
            telling_part_of_title(name)
        } else {
            name.to_owned()
        };
        self.names.retain(|(outer, _)| *outer < level);
        self.names.push((level, name));
    }

    /// Joins the headings and the names that come after them.
    pub fn subject<'a>(&'a self, inner: impl IntoIterator<Item = &'a str>) -> Option<String> {
        let headings = self.names.iter().map(|(_, name)| name.as_str());
        let mut names: Vec<_> = headings
            .chain(inner)
            .map(|name| one_line(name, MAX_NAME_CHARS))
            .filter(|name| !name.is_empty() && !blanks::is_placeholder_alone(name))
            .collect();
        names.dedup();
        (!names.is_empty()).then(|| names.join(SEPARATOR))
    }
}

/// Makes a heading or a lead-in plain text. It masks first, because a secret that has been cut or
/// has lost its asterisks is no longer recognised.
pub fn plain_name(markdown: &str, redactor: &Redactor) -> String {
    let mut name = String::new();
    // As a heading, a text such as "1. Setup" is not taken for a list.
    let masked = redactor.mask(markdown).replace('\n', " ");
    for event in Parser::new(&format!("# {masked}")) {
        match event {
            Event::Text(text) | Event::Code(text) => name.push_str(&text),
            // `<T>` in `Vec<T>` is a part of the name, and an anchor or a comment is not.
            Event::InlineHtml(tag) if !tag.contains([' ', '/', '!']) => name.push_str(&tag),
            _ => {}
        }
    }
    // Markdown leaves the asterisks in `**名前：**` and in `**Name: **`.
    let name = name.replace("**", "");
    let is_decoration = |c: char| {
        let is_emoji = matches!(c, '\u{2300}'..='\u{2BFF}' | '\u{1F000}'..='\u{1FAFF}');
        is_emoji || c.is_whitespace() || ":：\u{FE0F}\u{200D}".contains(c)
    };
    name.trim_matches(is_decoration).to_owned()
}

/// Whether a subject can hold all of this name.
pub fn fits(name: &str) -> bool {
    name.chars().count() <= MAX_NAME_CHARS
}

/// Whether `line` introduces what follows it: it ends with a colon, or is a phrase in bold.
pub fn is_lead_in(line: &str) -> bool {
    let line = line.trim();
    let bold_text = ["**", "__"].iter().find_map(|marker| {
        let inside = line.strip_prefix(marker)?.strip_suffix(marker)?;
        (!inside.contains(marker)).then_some(inside)
    });
    let is_bold_phrase = bold_text.is_some_and(|text| {
        !text.ends_with(['.', '!', '。']) && blanks::split_field(text).is_none()
    });
    ends_with_colon(line) || is_bold_phrase
}

pub fn ends_with_colon(line: &str) -> bool {
    line.trim_end_matches(['*', '_', ' '])
        .ends_with([':', '：'])
}

/// "MEMORY.md - Garden shop" becomes "Garden shop", and "Long-term memory" becomes empty.
fn telling_part_of_title(title: &str) -> String {
    if is_about_the_user(title) {
        return "User".to_owned();
    }
    let split = TITLE_SEPARATORS.iter().find_map(|it| title.split_once(it));
    match split {
        Some((first, second)) if says_nothing(first) && says_nothing(second) => "",
        Some((first, second)) if says_nothing(first) => second,
        Some((first, second)) if says_nothing(second) => first,
        None if says_nothing(title) => "",
        _ => title,
    }
    .to_owned()
}

/// Such a title says whose name follows. But it often speaks to the agent ("About your human"), and
/// every fact under it would then be held.
fn is_about_the_user(title: &str) -> bool {
    let title = title.to_lowercase();
    let is_user = |word: &str| USER_WORDS.contains(&word);
    words(&title).any(is_user)
        && words(&title).all(|word| is_user(word) || TITLE_WORDS.contains(word))
}

fn says_nothing(title: &str) -> bool {
    let title = title.to_lowercase();
    let is_filename = |token: &str| token.trim_end_matches(')').ends_with(".md");
    title
        .split_whitespace()
        .filter(|token| !is_filename(token) && !token.starts_with("{{"))
        .flat_map(words)
        .all(|word| TITLE_WORDS.contains(word))
}
