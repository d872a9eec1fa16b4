//! Finds each `$(cat <<'EOF' … EOF)`, which is how agents pass a commit message.
//!
//! The parser trips over a quote or a parenthesis in such a text, so the text is taken out first
//! and a marker is left in its place. The result counts only if the parser then finds each marker
//! as a substitution in the command itself, and not inside quotes, a comment or another document.

const MARKER: &str = "mudpuppy-document-";
/// The walker's depth in the command itself.
const TOP_LEVEL: usize = 1;

#[derive(Default)]
pub struct QuotedDocuments {
    documents: Vec<Document>,
}

struct Document {
    text: String,
    was_substituted: bool,
}

impl QuotedDocuments {
    /// Returns the command with markers, and the texts. It is `None` if there are none.
    pub fn take_from(command: &str) -> Option<(String, Self)> {
        if command.contains(MARKER) {
            return None;
        }
        let mut script = String::new();
        let mut documents = Vec::new();
        let mut rest = command;
        while let Some((before, inside)) = rest.split_once("$(") {
            script.push_str(before);
            script.push_str("$(");
            rest = inside;
            if let Some((text, after)) = split_document(inside) {
                script.push_str(&format!("{MARKER}{})", documents.len()));
                documents.push(Document {
                    text: text.trim_end_matches('\n').to_owned(),
                    was_substituted: false,
                });
                rest = after;
            }
        }
        script.push_str(rest);
        (!documents.is_empty()).then_some((script, Self { documents }))
    }

    /// The text that this substitution prints, if its script is a marker.
    pub fn substitute(&mut self, script: &str, depth: usize) -> Option<String> {
        let number: usize = script.strip_prefix(MARKER)?.parse().ok()?;
        let document = self
            .documents
            .get_mut(number)
            .filter(|_| depth == TOP_LEVEL)?;
        document.was_substituted = true;
        Some(document.text.clone())
    }

    pub fn were_all_substituted(&self) -> bool {
        self.documents.iter().all(|it| it.was_substituted)
    }

    /// Replaces the markers in text that the owner is shown.
    pub fn shorten(&self, text: &str) -> String {
        let markers = (0..self.documents.len()).map(|number| format!("{MARKER}{number})"));
        markers.fold(text.to_owned(), |text, marker| {
            text.replace(&marker, "cat <<…)")
        })
    }
}

/// `inside` starts after `$(`. Returns the document's text, and what follows the closing `)`.
fn split_document(inside: &str) -> Option<(&str, &str)> {
    let blanks = [' ', '\t'];
    let (first_line, rest) = inside
        .trim_start_matches([' ', '\t', '\n'])
        .split_once('\n')?;
    let redirection = first_line.strip_prefix("cat")?.trim_matches(blanks);
    let opening = redirection.strip_prefix("<<")?.trim_matches(blanks);
    let unquote = |quote| opening.strip_prefix(quote)?.strip_suffix(quote);
    let quoted = unquote('\'').or_else(|| unquote('"'));
    let delimiter = quoted.unwrap_or(opening);
    if delimiter.is_empty()
        || !delimiter
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || c == '_')
    {
        return None;
    }

    // Bash also ends the text at `EOF)`, so the first line that starts like the end has to be it.
    let lines = rest.split_inclusive('\n');
    let length = lines
        .take_while(|it| !it.starts_with(delimiter))
        .map(str::len)
        .sum();
    let (text, end) = rest.split_at(length);
    let after_delimiter = end.strip_prefix(delimiter)?.strip_prefix('\n')?;
    let after = after_delimiter
        .trim_start_matches([' ', '\t', '\n'])
        .strip_prefix(')')?;

    let is_expanded = quoted.is_none() && text.contains(['$', '`', '\\']);
    (!is_expanded && !confuses_old_bash(text)).then_some((text, after))
}

/// The bash of macOS ends the substitution at a `)` in the text that nothing has opened. What
/// follows is then no longer a document, and can run if it has quotes or substitutions.
fn confuses_old_bash(text: &str) -> bool {
    let mut open_count = 0_usize;
    let stray = text.char_indices().find(|(_, character)| match character {
        '(' => {
            open_count += 1;
            false
        }
        ')' => open_count
            .checked_sub(1)
            .map(|count| open_count = count)
            .is_none(),
        _ => false,
    });
    cfg!(target_os = "macos") && stray.is_some_and(|(at, _)| text[at..].contains(['$', '`', '"']))
}
