//! Keeps outside text from acting when it is written into a Markdown file and viewed.

use pulldown_cmark::{Event, Parser, Tag};

const SCRIPT_SCHEMES: [&str; 3] = ["javascript:", "vbscript:", "data:"];

/// Turns the HTML, the images and the links to scripts in one line of Markdown into text.
/// Emphasis, ordinary links and code spans stay as they are.
pub fn inert(line: &str) -> String {
    if !line.contains(['<', '[']) {
        return line.to_owned();
    }
    // An escape can change where a code span starts, so the result is checked.
    let readable = escape_outside_code(line).filter(|escaped| !is_live(escaped));
    readable.unwrap_or_else(|| escape_tags_and_images(line).replace("](", "]\\("))
}

/// Whether `line` has an image, or HTML that could fetch or run something. A comment cannot, and
/// neither can a bare tag such as `<name>`.
pub fn loads_by_itself(line: &str) -> bool {
    Parser::new(line.trim_start()).any(|event| match event {
        Event::Start(Tag::Image { .. }) => true,
        Event::Html(html) | Event::InlineHtml(html) => {
            let html = html.trim().to_lowercase();
            let is_comment = html.starts_with("<!--") && html.find('>') == Some(html.len() - 1);
            !is_comment
                && (html.contains('=') || html.contains("<script") || html.contains("<style"))
        }
        _ => false,
    })
}

/// Returns `None` if viewers would disagree about what is code.
fn escape_outside_code(line: &str) -> Option<String> {
    let mut escaped = String::with_capacity(line.len());
    let mut position = 0;
    for (event, range) in Parser::new(line).into_offset_iter() {
        if let Event::Code(_) = event {
            let before = line.get(position..range.start)?;
            // A viewer that links bare addresses takes the backtick as a part of the address.
            let last_word = before.rsplit(' ').next()?;
            if last_word.contains("://") || last_word.contains("www.") {
                return None;
            }
            escaped.push_str(&escape_tags_and_images(before));
            position = range.end;
            escaped.push_str(&line[range]);
        }
    }
    escaped.push_str(&escape_tags_and_images(&line[position..]));
    Some(escaped)
}

fn escape_tags_and_images(text: &str) -> String {
    let mut pieces = text.split('<');
    let mut escaped = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        // `<U+200B>` is how `escape` writes a hidden character, and no tag has a plus in its name.
        let opens_tag = piece.starts_with(|c: char| c.is_ascii_alphabetic() || "/!?".contains(c))
            && !piece.starts_with("U+");
        escaped.push_str(if opens_tag { "&lt;" } else { "<" });
        escaped.push_str(piece);
    }
    escaped.replace("![", "!\\[")
}

fn is_live(line: &str) -> bool {
    Parser::new(line).any(|event| match event {
        Event::Html(_) | Event::InlineHtml(_) | Event::Start(Tag::Image { .. }) => true,
        Event::Start(Tag::Link { dest_url, .. }) => {
            // A browser ignores white space in an address.
            let address = dest_url.to_lowercase().replace(char::is_whitespace, "");
            SCRIPT_SCHEMES
                .iter()
                .any(|scheme| address.starts_with(scheme))
        }
        _ => false,
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::base::testing::seeded;

    #[test]
    fn html_images_and_script_links_become_text() {
        for (line, expected) in [
            ("<img src=x onerror=f()>", "&lt;img src=x onerror=f()>"),
            ("a ![b](//c/d) `<e>`", "a !\\[b](//c/d) `<e>`"),
            ("[a](JavaScript:f())", "[a]\\(JavaScript:f())"),
            ("an open ` <b>", "an open ` &lt;b>"),
            ("http://a/`<b>`", "http://a/`&lt;b>`"),
        ] {
            assert_eq!(inert(line), expected);
        }
    }

    #[test]
    fn ordinary_text_and_code_stay_as_they_are() {
        for line in [
            "a < b, 1<2 && c -> d <3",
            "`Vec<T>` and ``<a href=`x`>`` and `![a](b)`",
            "**Docs** are [here](https://example.org/a_b)!",
            "a<U+200B>b",
        ] {
            assert_eq!(inert(line), line);
        }
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn nothing_live_survives(
            line in r#"(<img src=x>|<a b="|">|<!--|-->|!|\[a\]|\(b\)|\(data:|[`\\<>\[\]() ]){0,14}"#,
        ) {
            prop_assert!(!is_live(&inert(&line)), "{}", inert(&line));
        }
    }
}
