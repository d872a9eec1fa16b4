//! Syntax colour, a line at a time. No line depends on the one above, so only visible lines are ever parsed.

use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;

use ratatui::style::Style;
use syntect::easy::ScopeRangeIterator;
use syntect::parsing::{ParseState, Scope, ScopeStack, SyntaxSet};

const LONGEST_LINE: usize = 2000;
const CACHED_LINES: usize = 4000;

/// Outer scopes are applied first. Nothing is dimmed: a comment reaches the agent like any other text.
const STYLES: &[(&str, Style)] = &[
    ("markup.heading", Style::new().blue().bold()),
    ("markup.bold", Style::new().bold()),
    ("markup.italic", Style::new().italic()),
    ("markup.quote", Style::new().italic()),
    ("markup.raw", Style::new().yellow()),
    ("markup.underline.link", Style::new().cyan().underlined()),
    ("punctuation.definition.list_item", Style::new().magenta()),
    ("comment", Style::new().cyan().italic()),
    ("string", Style::new().yellow()),
    ("constant", Style::new().magenta()),
    ("keyword", Style::new().magenta()),
    ("storage", Style::new().magenta()),
    ("entity.name", Style::new().blue()),
    ("variable.function", Style::new().blue()),
    ("support.function", Style::new().blue()),
];

pub type Styled = Rc<[(Range<usize>, Style)]>;

#[derive(Default)]
pub struct Highlighter {
    /// Loaded with the first diff.
    grammars: Option<(SyntaxSet, Vec<(Scope, Style)>)>,
    cache: HashMap<(String, String), Styled>,
}

impl Highlighter {
    /// `language` is a name or a file extension. An unknown one, or a line that will not parse, stays plain.
    pub fn line(&mut self, language: &str, line: &str) -> Styled {
        if line.len() > LONGEST_LINE || line.is_empty() {
            return Rc::default();
        }
        if self.cache.len() > CACHED_LINES {
            self.cache.clear();
        }
        let (syntaxes, styles) = self.grammars.get_or_insert_with(|| {
            let styles = STYLES
                .iter()
                .filter_map(|(name, style)| Some((Scope::new(name).ok()?, *style)));
            (SyntaxSet::load_defaults_newlines(), styles.collect())
        });
        let entry = self.cache.entry((language.to_owned(), line.to_owned()));
        Rc::clone(
            entry.or_insert_with(|| parse(syntaxes, styles, language, line).unwrap_or_default()),
        )
    }
}

fn parse(
    syntaxes: &SyntaxSet,
    styles: &[(Scope, Style)],
    language: &str,
    line: &str,
) -> Option<Styled> {
    // Alone, a nested list item would read as indented code.
    let indent = line.len() - line.trim_start().len();
    let text = format!("{}\n", &line[indent..]);
    let operations = ParseState::new(syntaxes.find_syntax_by_token(language)?)
        .parse_line(&text, syntaxes)
        .ok()?;
    let (mut stack, mut styled) = (ScopeStack::new(), Vec::new());
    for (range, operation) in ScopeRangeIterator::new(&operations, &text) {
        stack.apply(operation).ok()?;
        let matching = stack.as_slice().iter().filter_map(|scope| {
            styles
                .iter()
                .find(|(prefix, _)| prefix.is_prefix_of(*scope))
        });
        styled.push((
            range.start + indent..range.end + indent,
            matching.fold(Style::new(), |all, (_, style)| all.patch(*style)),
        ));
    }
    Some(styled.into())
}
