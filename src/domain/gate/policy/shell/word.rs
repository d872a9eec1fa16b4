//! Expands a word as the shell would. A word that depends on the running shell is *unknown*.

use std::rc::Rc;

use brush_parser::word::{self, TildeExpr, WordPiece, WordPieceWithSource};

use super::parser_options;
use super::patterns::{self, Quoting, WordChar, text_of};
use super::redirection::UNSURE_END_OF_DOCUMENT;
use super::search::FileSearch;
use super::walker::ShellWalker;
use crate::base::model::effect::Effect;
use crate::domain::gate::policy::segment::{Decider, ParsedSegment};

pub const UNKNOWN_WORD: &str =
    "uses a variable, a command's output or a pattern whose value mudpuppy cannot work out";
pub const WRITES_TO_UNKNOWN_PATH: &str = "writes to a path that mudpuppy cannot work out";

/// One word of a command, after expansion.
#[derive(Clone, Debug, Default)]
pub struct ShellWord {
    /// For an unknown word this is the best guess, which can deny a call but never allow one.
    pub text: String,
    pub is_known: bool,
    /// Whether it is known only by following a variable. That is more than reading, so the strict
    /// profile asks about it.
    pub is_followed: bool,
    /// For an unknown word: whether all that is unknown comes from commands that are judged too.
    /// It is then no secret, though it could be any text.
    pub is_output: bool,
    /// For an unknown word: whether the shell may split it into several.
    pub may_split: bool,
    /// Set if the word stands for each path that this search finds, like `{}` in `find -exec`.
    pub search: Option<Rc<FileSearch>>,
}

impl ShellWord {
    pub fn known(text: &str) -> Self {
        Self {
            text: text.to_owned(),
            is_known: true,
            ..Self::default()
        }
    }

    pub fn unknown(guess: &str) -> Self {
        Self {
            text: guess.to_owned(),
            may_split: true,
            ..Self::default()
        }
    }

    pub fn found_by(search: &Rc<FileSearch>) -> Self {
        Self {
            search: Some(Rc::clone(search)),
            ..Self::known("{}")
        }
    }

    /// A part of this word, or a word that is made from it, and is as well known as it is.
    pub fn with_text(&self, text: &str) -> Self {
        Self {
            text: text.to_owned(),
            ..self.clone()
        }
    }

    /// Whether it is one word that holds no secret, whatever its text.
    pub fn is_plain_data(&self) -> bool {
        self.is_known || (self.is_output && !self.may_split)
    }

    pub fn is_one_of(&self, list: &[&str]) -> bool {
        list.contains(&self.text.as_str())
    }

    pub fn starts_with_dash(&self) -> bool {
        self.text.starts_with('-')
    }
}

/// The texts of the words, with a space between each two.
pub fn join_words(words: &[ShellWord]) -> String {
    let texts: Vec<&str> = words.iter().map(|word| word.text.as_str()).collect();
    texts.join(" ")
}

/// A word after its quotes and substitutions are resolved, and before its braces and globs are.
#[derive(Default)]
struct PartialWord {
    chars: Vec<WordChar>,
    has_guess: bool,
    /// Whether a guess is for something other than a command's output.
    has_foreign_guess: bool,
    has_unquoted_guess: bool,
    is_followed: bool,
}

impl PartialWord {
    fn push(&mut self, text: &str, quoting: Quoting) {
        let chars = text.chars().map(|value| WordChar { value, quoting });
        self.chars.extend(chars);
    }

    fn push_literal(&mut self, text: &str) {
        self.push(text, Quoting::Quoted);
    }

    fn push_guess(&mut self, text: &str) {
        self.push_literal(text);
        self.has_guess = true;
        self.has_foreign_guess = true;
        self.has_unquoted_guess = true;
    }

    fn push_output(&mut self, guess: &str, quoting: Quoting) {
        self.push_literal(guess);
        self.has_guess = true;
        self.has_unquoted_guess |= quoting == Quoting::Unquoted;
    }

    /// Adds the value of a variable or of a substitution, as well as that is known.
    fn push_value(&mut self, value: &ShellWord, quoting: Quoting) {
        self.is_followed |= value.is_followed;
        if value.is_known {
            self.push_substituted(&value.text, quoting);
        } else if value.is_output {
            self.push_output(&value.text, quoting);
        } else {
            self.push_guess(&value.text);
        }
    }

    fn into_word(self) -> ShellWord {
        ShellWord {
            text: text_of(&self.chars),
            is_known: !self.has_guess,
            is_followed: self.is_followed,
            is_output: self.has_guess && !self.has_foreign_guess,
            may_split: self.has_unquoted_guess,
            search: None,
        }
    }

    /// Adds the known value of a substitution. The shell would split and glob an unquoted one,
    /// which is not followed here.
    fn push_substituted(&mut self, value: &str, quoting: Quoting) {
        let is_special = |c: char| c.is_whitespace() || "*?[\\".contains(c);
        if quoting == Quoting::Unquoted && (value.contains(is_special) || value.is_empty()) {
            self.push_guess(value);
        } else {
            self.push_literal(value);
        }
    }

    /// In zsh, `=ls` expands to the path of `ls`.
    fn is_zsh_program_path(&self) -> bool {
        matches!(&self.chars[..], [first, second, ..]
            if first.unquoted() == Some('=') && second.value.is_alphabetic())
    }
}

impl ShellWalker {
    /// Returns the words that `source` expands to, and walks the commands that it substitutes.
    pub fn expand_word(&mut self, source: &str) -> Vec<ShellWord> {
        let mut partial = self.expand_to_partial(source, Quoting::Unquoted);
        if partial.is_zsh_program_path() {
            partial.push_guess("");
        }
        let chars = std::mem::take(&mut partial.chars);
        let whole = partial.into_word();
        let Some(alternatives) = patterns::expand_braces(&chars) else {
            let guess = ShellWord::unknown(&text_of(&chars));
            return vec![ShellWord {
                is_output: whole.is_known,
                ..guess
            }];
        };

        let mut words = Vec::new();
        for chars in alternatives {
            // The parser does not see the tilde that shells expand in `{~,a}`, and zsh in `""~`.
            let first = chars.first().and_then(|it| it.unquoted());
            if first == Some('~') {
                let guess = format!("{}{}", self.paths.user_home.display(), text_of(&chars[1..]));
                words.push(ShellWord::unknown(&guess));
                continue;
            }
            match patterns::expand_glob(&chars, &self.possible_cwds, self.paths.disk) {
                None => words.push(ShellWord::unknown(&text_of(&chars))),
                Some(paths) if paths.is_empty() => words.push(whole.with_text(&text_of(&chars))),
                Some(paths) => words.extend(paths.iter().map(|path| whole.with_text(path))),
            }
        }
        words
    }

    /// Expands the value of an assignment, which the shell neither splits nor globs.
    pub fn expand_value(&mut self, source: &str) -> ShellWord {
        let mut partial = self.expand_to_partial(source, Quoting::Quoted);
        // A value in parentheses is an array, and zsh and bash expand what follows a colon.
        let has_special_part = [":~", ":="].iter().any(|it| source.contains(it));
        if source.starts_with(['(', '=']) || has_special_part {
            partial.push_guess("");
        }
        partial.into_word()
    }

    fn expand_to_partial(&mut self, source: &str, quoting: Quoting) -> PartialWord {
        let mut partial = PartialWord::default();
        match word::parse(source, &parser_options()) {
            Ok(pieces) if source.contains("<<") && pieces.iter().any(is_more_than_a_word) => {
                self.give_up(source, UNSURE_END_OF_DOCUMENT);
                partial.push_guess(source);
            }
            Ok(pieces) => self.expand_pieces(source, &pieces, quoting, &mut partial),
            Err(_) => partial.push_guess(source),
        }
        partial
    }

    /// Expands a word that is no command's argument.
    pub fn expand_to_text(&mut self, source: &str) -> String {
        let words = self.expand_word(source);
        for word in &words {
            self.check_value(source, word);
        }
        join_words(&words)
    }

    /// Adds a segment for a value that is no command's argument, unless it is written out.
    pub fn check_value(&mut self, text: &str, value: &ShellWord) {
        if !value.is_known {
            self.add_unclear(text, Decider::Host, UNKNOWN_WORD);
        } else if value.is_followed {
            self.segments
                .push(ParsedSegment::new(text, Effect::Inspect, "uses a variable"));
        }
    }

    /// Expands text in which only substitutions are special, as in an unquoted here-document.
    pub fn expand_here_document(&mut self, source: &str) -> ShellWord {
        let mut partial = PartialWord::default();
        self.depth += 1;
        match word::parse_heredoc(source, &parser_options()) {
            Ok(pieces) => self.expand_pieces(source, &pieces, Quoting::Quoted, &mut partial),
            Err(_) => partial.push_guess(source),
        }
        self.depth -= 1;
        partial.into_word()
    }

    fn expand_pieces(
        &mut self,
        source: &str,
        pieces: &[WordPieceWithSource],
        quoting: Quoting,
        word: &mut PartialWord,
    ) {
        for piece in pieces {
            // If the parser's offsets are off, `$_` stands in as a value that is never known.
            let as_typed = source.get(piece.start_index..piece.end_index);
            let as_typed = as_typed.unwrap_or("$_");
            let following = source.get(piece.end_index..).unwrap_or_default();
            match &piece.piece {
                WordPiece::Text(text) if may_hide_substitution(text, following) => {
                    word.push_guess(text)
                }
                WordPiece::Text(text) => word.push(text, quoting),
                WordPiece::SingleQuotedText(text) => word.push_literal(text),
                WordPiece::AnsiCQuotedText(text) => expand_ansi_c_quotes(text, word),
                WordPiece::DoubleQuotedSequence(inner)
                | WordPiece::GettextDoubleQuotedSequence(inner) => {
                    self.expand_pieces(source, inner, Quoting::Quoted, word);
                }
                WordPiece::EscapeSequence(text) => match text.strip_prefix('\\') {
                    Some("\n") | None => {}
                    Some(escaped) => word.push_literal(escaped),
                },
                WordPiece::TildeExpansion(tilde) => self.expand_tilde(tilde, as_typed, word),
                WordPiece::ParameterExpansion(_) => {
                    word.push_value(&self.parameter_value(as_typed, following), quoting);
                }
                WordPiece::CommandSubstitution(script) => {
                    word.push_value(&self.substitution_value(script, as_typed), quoting);
                }
                WordPiece::BackquotedCommandSubstitution(script) => {
                    self.depth += 1;
                    word.push_value(&self.substitution_value(script, as_typed), quoting);
                    self.depth -= 1;
                }
                // One number is as harmless as another, so the sum is not worked out.
                WordPiece::ArithmeticExpression(sum) if is_constant_arithmetic(&sum.value) => {
                    word.push_literal("0");
                }
                WordPiece::ArithmeticExpression(sum) => {
                    // This walks any commands that the expression substitutes.
                    self.expand_here_document(&sum.value);
                    self.variables.forget_all();
                    word.push_guess(as_typed);
                }
            }
        }
    }

    fn expand_tilde(&self, tilde: &TildeExpr, as_typed: &str, word: &mut PartialWord) {
        let user_home = self.paths.user_home.to_string_lossy();
        match tilde {
            TildeExpr::Home if let Some(home) = self.variables.get("HOME") => {
                word.push_guess(&home.text)
            }
            TildeExpr::Home => word.push_literal(&user_home),
            // `~name` may name this user.
            TildeExpr::UserHome(_) => word.push_guess(&user_home),
            _ => word.push_guess(as_typed),
        }
    }
}

/// After `EOF)` the parser reads on in the document, and so takes further commands for part of one
/// word. Bash does not.
fn is_more_than_a_word(piece: &WordPieceWithSource) -> bool {
    let separators = [' ', '\t', '\n', ';', '&', '|', '<', '>'];
    matches!(&piece.piece, WordPiece::Text(text) if text.contains(separators))
}

/// The parser leaves some malformed substitutions as plain text, which a shell may still expand.
/// So it does with those that only zsh has, such as `${(e)x}` and `$=x`. The text may end at the `$`.
fn may_hide_substitution(text: &str, following: &str) -> bool {
    let openings = ["`", "$(", "${", "$[", "$=", "$~", "$^", "$+", "$\\\n"];
    let next = following.chars().take(2).filter(|_| text.ends_with('$'));
    let text: String = text.chars().chain(next).collect();
    openings.iter().any(|opening| text.contains(opening))
}

fn is_constant_arithmetic(expression: &str) -> bool {
    let is_constant = |c: char| c.is_ascii_digit() || " +-*/%()".contains(c);
    expression.chars().all(is_constant)
}

/// Decodes the inside of `$'…'`. Any but the most common escapes make the word a guess.
fn expand_ansi_c_quotes(source: &str, word: &mut PartialWord) {
    let mut rest = source;
    while let Some((before, escape)) = rest.split_once('\\') {
        word.push_literal(before);
        let (decoded, length) = match escape.chars().next().unwrap_or('\\') {
            'n' => ('\n', 1),
            't' => ('\t', 1),
            'r' => ('\r', 1),
            quoted @ ('\\' | '\'' | '"') => (quoted, 1),
            other => {
                word.push_guess("");
                match decode_character_code(escape) {
                    Some(decoded) => (decoded, 3),
                    None => (other, other.len_utf8()),
                }
            }
        };
        word.push_literal(&decoded.to_string());
        rest = escape.get(length..).unwrap_or_default();
    }
    word.push_literal(rest);
}

/// Decodes the three characters at the start of `escape`, if they are like `x41` or `101`.
fn decode_character_code(escape: &str) -> Option<char> {
    let code = escape.get(..3)?;
    let byte = match code.strip_prefix('x') {
        Some(digits) => u8::from_str_radix(digits, 16),
        None => u8::from_str_radix(code, 8),
    };
    byte.ok().map(char::from)
}
