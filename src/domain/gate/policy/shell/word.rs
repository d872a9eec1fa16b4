//! Expands a word as the shell would. A word that depends on the running shell is *unknown*.

use std::rc::Rc;

use brush_parser::word::{self, TildeExpr, WordPiece, WordPieceWithSource};

use super::parser_options;
use super::patterns::{self, Quoting, WordChar, text_of};
use super::search::FileSearch;
use super::walker::ShellWalker;

pub const UNKNOWN_WORD: &str =
    "it uses a variable, a command's output or a pattern whose value mudpuppy cannot work out";

/// One word of a command, after expansion.
#[derive(Clone, Debug)]
pub struct ShellWord {
    /// For an unknown word this is the best guess, which can deny a call but never allow one.
    pub text: String,
    pub is_known: bool,
    /// Set if the word stands for each path that this search finds, like `{}` in `find -exec`.
    pub search: Option<Rc<FileSearch>>,
}

impl ShellWord {
    pub fn known(text: &str) -> Self {
        Self {
            text: text.to_owned(),
            is_known: true,
            search: None,
        }
    }

    pub fn unknown(guess: &str) -> Self {
        Self {
            is_known: false,
            ..Self::known(guess)
        }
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
    }

    /// Adds the known value of a substitution. The shell would split and glob an unquoted one,
    /// which is not followed here.
    fn push_substituted(&mut self, value: &str, quoting: Quoting) {
        let is_special = |c: char| c.is_whitespace() || "*?[".contains(c);
        if quoting == Quoting::Unquoted && value.contains(is_special) {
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
        let mut partial = PartialWord::default();
        match word::parse(source, &parser_options()) {
            Ok(pieces) => self.expand_pieces(source, &pieces, Quoting::Unquoted, &mut partial),
            Err(_) => partial.push_guess(source),
        }
        let Some(alternatives) = patterns::expand_braces(&partial.chars) else {
            return vec![ShellWord::unknown(&text_of(&partial.chars))];
        };

        let mut words = Vec::new();
        for chars in alternatives {
            match patterns::expand_glob(&chars, &self.possible_cwds, self.paths.disk) {
                None => words.push(ShellWord::unknown(&text_of(&chars))),
                Some(paths) if paths.is_empty() => words.push(ShellWord::known(&text_of(&chars))),
                Some(paths) => words.extend(paths.iter().map(|path| ShellWord::known(path))),
            }
        }
        if partial.has_guess || partial.is_zsh_program_path() {
            for word in &mut words {
                word.is_known = false;
            }
        }
        words
    }

    /// Expands a word that is no command's argument. If it is unknown, it adds an unclear segment.
    pub fn expand_to_text(&mut self, source: &str) -> String {
        let words = self.expand_word(source);
        if words.iter().any(|word| !word.is_known) {
            self.add_unclear(source, UNKNOWN_WORD);
        }
        join_words(&words)
    }

    /// Expands text in which only substitutions are special, as in an unquoted here-document.
    pub fn expand_here_document(&mut self, source: &str) -> ShellWord {
        let mut partial = PartialWord::default();
        match word::parse_heredoc(source, &parser_options()) {
            Ok(pieces) => self.expand_pieces(source, &pieces, Quoting::Quoted, &mut partial),
            Err(_) => partial.push_guess(source),
        }
        ShellWord {
            text: text_of(&partial.chars),
            is_known: !partial.has_guess,
            search: None,
        }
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
            match &piece.piece {
                WordPiece::Text(text) if may_hide_substitution(text) => word.push_guess(text),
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
                WordPiece::ParameterExpansion(_) => self.expand_parameter(as_typed, quoting, word),
                WordPiece::CommandSubstitution(script)
                | WordPiece::BackquotedCommandSubstitution(script) => {
                    self.walk_script(script);
                    match constant_output(script) {
                        Some(output) => word.push_substituted(output, quoting),
                        None => word.push_guess(guess_output(script, as_typed)),
                    }
                }
                // One number is as harmless as another, so the sum is not worked out.
                WordPiece::ArithmeticExpression(sum) if is_constant_arithmetic(&sum.value) => {
                    word.push_literal("0");
                }
                WordPiece::ArithmeticExpression(sum) => {
                    // This walks any commands that the expression substitutes.
                    self.expand_here_document(&sum.value);
                    word.push_guess(as_typed);
                }
            }
        }
    }

    fn expand_tilde(&self, tilde: &TildeExpr, as_typed: &str, word: &mut PartialWord) {
        let user_home = self.paths.user_home.to_string_lossy();
        match tilde {
            TildeExpr::Home => word.push_literal(&user_home),
            // `~name` may name this user.
            TildeExpr::UserHome(_) => word.push_guess(&user_home),
            _ => word.push_guess(as_typed),
        }
    }

    fn expand_parameter(&mut self, as_typed: &str, quoting: Quoting, word: &mut PartialWord) {
        let name = as_typed.trim_start_matches('$');
        let name = name
            .strip_prefix('{')
            .and_then(|inside| inside.strip_suffix('}'))
            .unwrap_or(name);
        match name {
            "HOME" => word.push_substituted(&self.paths.user_home.to_string_lossy(), quoting),
            "PWD" => word.push_literal("."),
            "MUDPUPPY_HOME" => word.push_guess(&self.paths.mudpuppy_home.to_string_lossy()),
            "?" => word.push_literal("0"),
            _ => {
                // The braces may hold a command, as in `${x:-$(…)}`.
                let expanded = self.expand_here_document(name).text;
                let default = expanded.split_once(":-").map(|(_, default)| default);
                let assigned = self.variables.get(name).map(String::as_str);
                word.push_guess(assigned.or(default).unwrap_or(as_typed));
            }
        }
    }
}

/// The parser leaves some malformed substitutions as plain text, which a shell may still expand.
fn may_hide_substitution(text: &str) -> bool {
    let openings = ["`", "$(", "${", "$["];
    openings.iter().any(|opening| text.contains(opening))
}

fn is_constant_arithmetic(expression: &str) -> bool {
    let is_constant = |c: char| c.is_ascii_digit() || " +-*/%()".contains(c);
    expression.chars().all(is_constant)
}

/// The output of `$(pwd)`, or of `$(cat <<'EOF' … EOF)`, which is how agents pass a commit message.
fn constant_output(script: &str) -> Option<&str> {
    let script = script.trim();
    if script == "pwd" {
        return Some(".");
    }
    let (first_line, rest) = script.split_once('\n')?;
    let redirection = first_line.strip_prefix("cat")?.trim();
    let quoted_delimiter = redirection.strip_prefix("<<")?.trim();
    let delimiter = quoted_delimiter.strip_prefix('\'')?.strip_suffix('\'')?;
    let (body, last_line) = rest.rsplit_once('\n')?;
    let ends_at_last_line = last_line == delimiter && body.lines().all(|line| line != delimiter);
    (ends_at_last_line && delimiter.chars().all(char::is_alphanumeric)).then_some(body)
}

/// A script such as `which mudpuppy` probably prints the path of this program.
fn guess_output<'a>(script: &str, as_typed: &'a str) -> &'a str {
    if script.contains("mudpuppy") && !script.contains('/') {
        "mudpuppy"
    } else {
        as_typed
    }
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
                word.has_guess = true;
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
