//! Syntax colours. Each line is parsed by itself, so only the visible lines are ever parsed.

use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;

use ratatui::style::Style;
use syntect::easy::ScopeRangeIterator;
use syntect::parsing::{ParseState, Scope, ScopeStack, SyntaxSet};

/// A longer line stays plain, because parsing it could hold up a frame.
const MAX_LINE_BYTES: usize = 2000;
const MAX_CACHED_LINES: usize = 4000;

/// Nothing is dimmed, because a comment reaches the agent like any other text.
const SCOPE_STYLES: &[(&str, Style)] = &[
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

/// Languages that have no grammar here, and a grammar that colours them well enough.
const STAND_INS: &[(&[&str], &str)] = &[
    (&["ts", "tsx", "typescript", "jsx", "mjs", "cjs"], "js"),
    (&["toml", "ini"], "properties"),
    (&["jsonl", "jsonc"], "json"),
    (&["kt", "kts"], "java"),
];

/// Bytes of a line, and their style.
pub type StyledRange = (Range<usize>, Style);

#[derive(Default)]
pub struct Highlighter {
    /// These are slow to load, so that waits for the first diff.
    grammars: Option<Grammars>,
    /// The key is the language and the line.
    cache: HashMap<(String, String), Rc<[StyledRange]>>,
}

impl Highlighter {
    /// `language` is a name or a file extension. If it is unknown or the line does not parse, the
    /// line stays plain.
    pub fn highlight(&mut self, language: &str, line: &str) -> Rc<[StyledRange]> {
        if line.len() > MAX_LINE_BYTES || line.is_empty() {
            return Rc::default();
        }
        if self.cache.len() > MAX_CACHED_LINES {
            self.cache.clear();
        }
        let grammars = self.grammars.get_or_insert_with(Grammars::load);
        let parse = || grammars.parse(language, line).unwrap_or_default().into();
        let key = (language.to_owned(), line.to_owned());
        Rc::clone(self.cache.entry(key).or_insert_with(parse))
    }
}

struct Grammars {
    syntaxes: SyntaxSet,
    scope_styles: Vec<(Scope, Style)>,
}

impl Grammars {
    fn load() -> Self {
        let parse_scope = |&(name, style)| Some((Scope::new(name).ok()?, style));
        Self {
            syntaxes: SyntaxSet::load_defaults_newlines(),
            scope_styles: SCOPE_STYLES.iter().filter_map(parse_scope).collect(),
        }
    }

    fn parse(&self, language: &str, line: &str) -> Option<Vec<StyledRange>> {
        // By itself, a nested list item would read as indented code.
        let indent = line.len() - line.trim_start().len();
        let text = format!("{}\n", &line[indent..]);
        let stand_in = STAND_INS
            .iter()
            .find(|(names, _)| names.contains(&language));
        let language = stand_in.map_or(language, |(_, grammar)| grammar);
        let mut parser = ParseState::new(self.syntaxes.find_syntax_by_token(language)?);
        let operations = parser.parse_line(&text, &self.syntaxes).ok()?;

        let mut scopes = ScopeStack::new();
        let mut ranges = Vec::new();
        for (range, operation) in ScopeRangeIterator::new(&operations, &text) {
            scopes.apply(operation).ok()?;
            let in_line = range.start + indent..range.end + indent;
            ranges.push((in_line, self.style_of(&scopes)));
        }
        Some(ranges)
    }

    /// An inner scope's style goes over an outer one's.
    fn style_of(&self, scopes: &ScopeStack) -> Style {
        let mut style = Style::new();
        for &scope in scopes.as_slice() {
            let mut known = self.scope_styles.iter();
            if let Some((_, scope_style)) = known.find(|(prefix, _)| prefix.is_prefix_of(scope)) {
                style = style.patch(*scope_style);
            }
        }
        style
    }
}
