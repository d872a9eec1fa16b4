//! Classifies the punctuation between two words.

/// What separates two words, from the weakest separator to the strongest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Gap {
    Space,
    /// A space at which an aside in brackets was taken out.
    Aside,
    OpeningQuote,
    Comma,
    /// A colon, dash, bracket, bullet or symbol.
    Break,
    /// The end of a sentence or a line, or the start of the text.
    Sentence,
}

/// Classifies the characters between two words by the strongest separator among them.
pub fn strongest_gap(between: &str) -> Gap {
    between
        .char_indices()
        .map(|(offset, character)| gap_of_char(between, offset, character))
        .max()
        .unwrap_or(Gap::Space)
}

/// Classifies `character`, which is at `offset` in the text between two words.
fn gap_of_char(between: &str, offset: usize, character: char) -> Gap {
    let rest = &between[offset..];
    let touches_previous_word = offset == 0;
    let touches_next_word = rest.len() == character.len_utf8();
    match character {
        // These start a dotfile, a relative path or a flag, so they are not punctuation.
        '.' if !touches_previous_word && (touches_next_word || rest.starts_with("./")) => {
            Gap::Space
        }
        '-' if !touches_previous_word && (touches_next_word || rest == "--") => Gap::Space,
        '\n' | '\r' | '.' | '!' | '?' | ';' | '。' | '।' | '؟' | '¡' | '¿' => Gap::Sentence,
        ',' | '、' | '،' => Gap::Comma,
        '"' | '\'' | '“' | '«' | '„' | '「' if touches_next_word => Gap::OpeningQuote,
        '"' | '\'' | '“' | '”' | '«' | '»' | '」' | '`' | '_' | '~' | '/' | '\\' => {
            Gap::Space
        }
        '$' | '€' | '£' | '%' | '&' | '@' | '#' | '+' | '°' => Gap::Space,
        _ if character.is_whitespace() => Gap::Space,
        _ => Gap::Break,
    }
}
