//! What the shell would make of a word: quotes, tildes, braces and globs. What depends on the running shell is unknown.

use std::path::Path;
use std::rc::Rc;

use brush_parser::word::{self, TildeExpr, WordPiece, WordPieceWithSource};
use glob::{MatchOptions, Pattern};

use super::find::Search;
use super::{Walker, options};

const MOST_WORDS: usize = 10_000;
const MOST_BRACES: usize = 256;

#[derive(Clone, Debug)]
pub struct Arg {
    /// If it is not known, this is the best guess, which is good enough to deny on.
    pub text: String,
    pub is_known: bool,
    /// It stands for the paths that this search finds.
    pub found: Option<Rc<Search>>,
}

impl Arg {
    pub fn known(text: &str) -> Self {
        Self {
            text: text.to_owned(),
            is_known: true,
            found: None,
        }
    }

    pub fn unknown(text: &str) -> Self {
        Self {
            is_known: false,
            ..Self::known(text)
        }
    }
}

/// Each character, with whether it is unquoted.
type Letters = Vec<(char, bool)>;

#[derive(Default)]
struct Spelling {
    letters: Letters,
    is_unknown: bool,
}

impl Spelling {
    fn quoted(&mut self, text: &str) {
        self.letters.extend(text.chars().map(|c| (c, false)));
    }

    fn guess(&mut self, text: &str) {
        self.quoted(text);
        self.is_unknown = true;
    }

    /// Unquoted, a value is split and globbed.
    fn value(&mut self, text: &str, is_quoted: bool) {
        if !is_quoted && text.contains(|c: char| c.is_whitespace() || "*?[".contains(c)) {
            self.guess(text)
        } else {
            self.quoted(text)
        }
    }
}

fn text_of(letters: &[(char, bool)]) -> String {
    letters.iter().map(|(c, _)| c).collect()
}

impl Walker {
    /// Walks the commands inside it too.
    pub fn expand(&mut self, source: &str) -> Vec<Arg> {
        let mut spelling = Spelling::default();
        match word::parse(source, &options()) {
            Ok(pieces) => self.spell(source, &pieces, false, &mut spelling),
            Err(_) => spelling.guess(source),
        }
        let whole = text_of(&spelling.letters);
        // In zsh, =ls is the path of ls.
        let is_zsh_path = spelling.letters.first() == Some(&('=', true))
            && whole[1..].starts_with(char::is_alphabetic);
        let Some(words) = braces(spelling.letters, 0) else {
            return vec![Arg::unknown(&whole)];
        };
        let mut args = Vec::new();
        for letters in words {
            match self.globbed(&letters) {
                Some(matches) if !matches.is_empty() => {
                    args.extend(matches.iter().map(|path| Arg::known(path)))
                }
                matches => args.push(Arg {
                    is_known: matches.is_some(),
                    ..Arg::known(&text_of(&letters))
                }),
            }
        }
        args.iter_mut()
            .for_each(|arg| arg.is_known &= !spelling.is_unknown && !is_zsh_path);
        args
    }

    /// The body of a here-document whose end mark is not quoted.
    pub fn expand_document(&mut self, source: &str) -> Arg {
        let mut spelling = Spelling::default();
        match word::parse_heredoc(source, &options()) {
            Ok(pieces) => self.spell(source, &pieces, true, &mut spelling),
            Err(_) => spelling.guess(source),
        }
        Arg {
            is_known: !spelling.is_unknown,
            ..Arg::known(&text_of(&spelling.letters))
        }
    }

    fn spell(
        &mut self,
        source: &str,
        pieces: &[WordPieceWithSource],
        is_quoted: bool,
        spelling: &mut Spelling,
    ) {
        for WordPieceWithSource {
            piece,
            start_index,
            end_index,
        } in pieces
        {
            let written = source.get(*start_index..*end_index).unwrap_or("$_");
            match piece {
                // The parser leaves as text what it takes for no expansion, and a shell may see one there.
                WordPiece::Text(text)
                    if text.contains('`')
                        || ["$(", "${", "$["].iter().any(|start| text.contains(start)) =>
                {
                    spelling.guess(text)
                }
                WordPiece::Text(text) => spelling
                    .letters
                    .extend(text.chars().map(|c| (c, !is_quoted))),
                WordPiece::SingleQuotedText(text) => spelling.quoted(text),
                WordPiece::AnsiCQuotedText(text) => {
                    let (text, is_plain) = ansi_c(text);
                    if is_plain {
                        spelling.quoted(&text)
                    } else {
                        spelling.guess(&text)
                    }
                }
                WordPiece::DoubleQuotedSequence(inner)
                | WordPiece::GettextDoubleQuotedSequence(inner) => {
                    self.spell(source, inner, true, spelling)
                }
                WordPiece::EscapeSequence(text) => spelling.quoted(
                    text.strip_prefix('\\')
                        .filter(|rest| *rest != "\n")
                        .unwrap_or_default(),
                ),
                WordPiece::TildeExpansion(TildeExpr::Home) => {
                    spelling.quoted(&self.places.user_home.to_string_lossy())
                }
                WordPiece::TildeExpansion(TildeExpr::UserHome(_)) => {
                    spelling.guess(&self.places.user_home.to_string_lossy())
                }
                WordPiece::TildeExpansion(_) => spelling.guess(written),
                WordPiece::ParameterExpansion(_) => self.parameter(written, is_quoted, spelling),
                WordPiece::CommandSubstitution(script)
                | WordPiece::BackquotedCommandSubstitution(script) => {
                    self.script(script);
                    match constant_output(script) {
                        Some(output) => spelling.value(output, is_quoted),
                        None => spelling.guess(
                            if script.contains("mudpuppy") && !script.contains('/') {
                                "mudpuppy"
                            } else {
                                written
                            },
                        ),
                    }
                }
                WordPiece::ArithmeticExpression(sum)
                    if sum
                        .value
                        .chars()
                        .all(|c| c.is_ascii_digit() || " +-*/%()".contains(c)) =>
                {
                    spelling.quoted("0")
                }
                WordPiece::ArithmeticExpression(sum) => {
                    self.expand_document(&sum.value);
                    spelling.guess(written);
                }
            }
        }
    }

    fn parameter(&mut self, written: &str, is_quoted: bool, spelling: &mut Spelling) {
        let name = written.trim_start_matches('$');
        let name = name
            .strip_prefix('{')
            .and_then(|inside| inside.strip_suffix('}'))
            .unwrap_or(name);
        match name {
            "HOME" => spelling.value(&self.places.user_home.to_string_lossy(), is_quoted),
            "PWD" => spelling.quoted("."),
            "MUDPUPPY_HOME" => spelling.guess(&self.places.home.to_string_lossy()),
            "?" => spelling.quoted("0"),
            _ => {
                // ${x:-$(…)} runs a command.
                let inside = self.expand_document(name).text;
                let guess = self.variables.get(name).cloned().or(inside
                    .split_once(":-")
                    .map(|(_, default)| default.to_owned()));
                spelling.guess(&guess.unwrap_or(written.to_owned()));
            }
        }
    }

    /// The matches in every folder that the shell may be in. None if they cannot be told.
    fn globbed(&self, letters: &[(char, bool)]) -> Option<Vec<String>> {
        let is_pattern = |letters: &[(char, bool)]| {
            let opens = |at: usize| {
                letters[at].0 == '[' && letters[at + 1..].iter().any(|(c, _)| *c == ']')
            };
            (0..letters.len())
                .any(|at| letters[at].1 && ("*?".contains(letters[at].0) || opens(at)))
        };
        let mut all = Vec::new();
        for cwd in self.folders.iter().filter(|_| is_pattern(letters)) {
            let mut paths = vec![String::new()];
            for (index, step) in letters.split(|(c, _)| *c == '/').enumerate() {
                paths
                    .iter_mut()
                    .filter(|_| index > 0)
                    .for_each(|path| path.push('/'));
                if !is_pattern(step) {
                    paths
                        .iter_mut()
                        .for_each(|path| path.push_str(&text_of(step)));
                    continue;
                }
                let pattern = pattern_of(step)?;
                paths = paths
                    .iter()
                    .flat_map(|path| {
                        names_matching(&cwd.join(path), &pattern)
                            .into_iter()
                            .map(move |name| format!("{path}{name}"))
                    })
                    .take(MOST_WORDS + 1)
                    .collect();
                if paths.len() > MOST_WORDS {
                    return None;
                }
            }
            all.extend(
                paths
                    .into_iter()
                    .filter(|path| cwd.join(path).symlink_metadata().is_ok()),
            );
        }
        all.sort();
        all.dedup();
        Some(all)
    }
}

/// None for what shells read differently: `**`, and classes such as `[[:alpha:]]`.
fn pattern_of(step: &[(char, bool)]) -> Option<Pattern> {
    let escaped = |&(c, is_active): &(char, bool)| {
        if is_active {
            c.to_string()
        } else {
            Pattern::escape(&c.to_string())
        }
    };
    let pattern = step
        .iter()
        .map(escaped)
        .collect::<String>()
        .replace("[^", "[!");
    Pattern::new(&pattern).ok().filter(|_| {
        !["**", "[:", "[=", "[[.", "[[]]"]
            .iter()
            .any(|odd| pattern.contains(odd))
    })
}

fn names_matching(folder: &Path, pattern: &Pattern) -> Vec<String> {
    // A range can take in the other letter case, depending on the locale.
    let options = MatchOptions {
        require_literal_leading_dot: true,
        case_sensitive: !pattern.as_str().contains('['),
        ..MatchOptions::new()
    };
    let names = std::fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.file_name().to_string_lossy().into_owned());
    names
        .chain(["..".to_owned()])
        .filter(|name| pattern.matches_with(name, options))
        .collect()
}

/// `a{b,c}` as `ab` and `ac`. None for a range, or for too many.
fn braces(letters: Letters, depth: usize) -> Option<Vec<Letters>> {
    let mut open = Vec::<Vec<usize>>::new();
    for (at, letter) in letters
        .iter()
        .enumerate()
        .filter(|(_, (_, is_active))| *is_active)
    {
        match letter.0 {
            '{' => open.push(vec![at]),
            ',' => open.last_mut().into_iter().for_each(|marks| marks.push(at)),
            '}' => {
                let Some(mut marks) = open.pop() else {
                    continue;
                };
                if marks.len() == 1 {
                    if text_of(&letters[marks[0]..at]).contains("..") {
                        return None;
                    } else {
                        continue;
                    }
                }
                marks.push(at);
                let mut words = Vec::new();
                for pair in marks.windows(2) {
                    let choice = [
                        &letters[..marks[0]],
                        &letters[pair[0] + 1..pair[1]],
                        &letters[at + 1..],
                    ]
                    .concat();
                    words.extend(braces(
                        choice,
                        Some(depth + 1).filter(|depth| *depth <= 8)?,
                    )?);
                    if words.len() > MOST_BRACES {
                        return None;
                    }
                }
                return Some(words);
            }
            _ => {}
        }
    }
    Some(vec![letters])
}

/// `$(pwd)`, and `$(cat <<'EOF' … EOF)`, which is how agents pass a commit message.
fn constant_output(script: &str) -> Option<&str> {
    if script.trim() == "pwd" {
        return Some(".");
    }
    let (head, body) = script.trim().split_once('\n')?;
    let mark = head
        .strip_prefix("cat")?
        .trim()
        .strip_prefix("<<")?
        .trim()
        .strip_prefix('\'')?
        .strip_suffix('\'')?;
    let (text, last) = body.rsplit_once('\n')?;
    (last == mark
        && mark.chars().all(char::is_alphanumeric)
        && text.lines().all(|line| line != mark))
    .then_some(text)
}

/// The text of `$'…'`, and whether it had only the plainest escapes.
fn ansi_c(source: &str) -> (String, bool) {
    let (mut text, mut is_plain, mut rest) = (String::new(), true, source);
    while let Some((before, after)) = rest.split_once('\\') {
        text.push_str(before);
        let coded =
            |digits: Option<&str>, radix| u8::from_str_radix(digits?, radix).ok().map(char::from);
        let (c, length) = match after.chars().next().unwrap_or('\\') {
            'n' => ('\n', 1),
            't' => ('\t', 1),
            'r' => ('\r', 1),
            c @ ('\\' | '\'' | '"') => (c, 1),
            c => {
                is_plain = false;
                let code = if c == 'x' {
                    coded(after.get(1..3), 16)
                } else {
                    coded(after.get(..3), 8)
                };
                code.map_or((c, c.len_utf8()), |c| (c, 3))
            }
        };
        text.push(c);
        rest = after.get(length..).unwrap_or_default();
    }
    (text + rest, is_plain)
}
