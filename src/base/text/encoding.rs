//! Decodes the files that people edit, and writes them back in the style they were saved in.
//!
//! The rest of the program sees only UTF-8 text with LF line ends and no byte-order mark (BOM).

use anyhow::{Result, bail};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

use super::diff::Diff;

const BOM: &str = "\u{FEFF}";
const LF: &str = "\n";
const CR: &str = "\r";
const CRLF: &str = "\r\n";

/// A file's text, together with what is needed to write it back in the same style.
#[derive(Clone, Debug, Default)]
pub struct DecodedText {
    /// The text, with LF line ends and no BOM.
    pub text: String,
    /// The encoding that the file's BOM named. A file without a BOM is UTF-8.
    bom: Option<&'static Encoding>,
    /// The original line end for each LF in `text`. This is empty if the file has no CR.
    line_ends: Vec<&'static str>,
}

impl DecodedText {
    /// Decodes UTF-8, or UTF-16 that starts with a BOM. Anything else is an error.
    pub fn new(bytes: &[u8]) -> Result<Self> {
        let (text, encoding, had_errors) = UTF_8.decode(bytes);
        if !had_errors {
            return Ok(Self::remember_style(&text, bytes));
        }
        if encoding != UTF_8 {
            bail!("it starts as UTF-16 but is not valid UTF-16; save the file as UTF-8");
        }
        let valid = &bytes[..Encoding::utf8_valid_up_to(bytes)];
        let line = 1 + memchr::memchr_iter(b'\n', valid).count();
        bail!("line {line} is not UTF-8 text; save the file as UTF-8")
    }

    /// Decodes for display: invalid bytes become U+FFFD instead of an error.
    pub fn lossy(bytes: &[u8]) -> Self {
        let (text, _encoding, _had_errors) = UTF_8.decode(bytes);
        Self::remember_style(&text, bytes)
    }

    /// Converts the line ends of `decoded` to LF, and records them and the BOM of `bytes`.
    fn remember_style(decoded: &str, bytes: &[u8]) -> Self {
        let bom = Encoding::for_bom(bytes).map(|(encoding, _length)| encoding);
        let (text, line_ends) = if !decoded.contains('\r') {
            (decoded.to_owned(), Vec::new())
        } else if decoded.contains('\n') {
            // In a file with LFs, a lone CR stays in the text and is shown as a hidden character.
            let line_ends = decoded.split_inclusive('\n').filter_map(line_end).collect();
            (decoded.replace(CRLF, LF), line_ends)
        } else {
            (
                decoded.replace(CR, LF),
                vec![CR; decoded.matches(CR).count()],
            )
        };
        Self {
            text,
            bom,
            line_ends,
        }
    }

    /// Encodes `text`, a new version of this file, with the file's encoding, BOM and line ends.
    pub fn encode(&self, text: &str) -> Vec<u8> {
        let mut text = self.restore_line_ends(text);
        if self.bom.is_some() {
            text.insert_str(0, BOM);
        }
        // encoding_rs decodes UTF-16 but has no encoder for it.
        if self.bom == Some(UTF_16LE) {
            text.encode_utf16().flat_map(u16::to_le_bytes).collect()
        } else if self.bom == Some(UTF_16BE) {
            text.encode_utf16().flat_map(u16::to_be_bytes).collect()
        } else {
            text.into_bytes()
        }
    }

    fn restore_line_ends(&self, text: &str) -> String {
        let Some(&first) = self.line_ends.first() else {
            return text.to_owned();
        };
        if self.line_ends.iter().all(|&end| end == first) {
            text.replace(LF, first)
        } else {
            self.restore_mixed_line_ends(text)
        }
    }

    /// For a file that mixes LF and CRLF: an unchanged line keeps its own end, and a new line
    /// gets the more common one.
    fn restore_mixed_line_ends(&self, text: &str) -> String {
        let crlf_count = self.line_ends.iter().filter(|&&end| end == CRLF).count();
        let is_mostly_crlf = 2 * crlf_count > self.line_ends.len();
        let usual_end = if is_mostly_crlf { CRLF } else { LF };

        let diff = Diff::new(&self.text, text);
        let mut restored = String::with_capacity(text.len());
        for (old_index, line) in diff.origins().zip(&diff.new) {
            match line.strip_suffix(LF) {
                Some(content) => {
                    let old_end = old_index.and_then(|index| self.line_ends.get(index));
                    restored.push_str(content);
                    restored.push_str(old_end.unwrap_or(&usual_end));
                }
                None => restored.push_str(line),
            }
        }
        restored
    }
}

/// Removes leading BOMs from an agent's text and turns its CRLFs into LFs, so that it compares
/// equal to a file's.
pub fn normalised(text: &str) -> String {
    text.trim_start_matches(BOM).replace(CRLF, LF)
}

/// Skips the UTF-8 BOM that some programs write before JSON, and that serde_json rejects.
pub fn strip_bom(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix(BOM.as_bytes()).unwrap_or(bytes)
}

fn line_end(line: &str) -> Option<&'static str> {
    [CRLF, LF].into_iter().find(|end| line.ends_with(end))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn utf16(text: &str, to_bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
        format!("{BOM}{text}")
            .encode_utf16()
            .flat_map(to_bytes)
            .collect()
    }

    fn error_for(bytes: &[u8]) -> String {
        DecodedText::new(bytes).unwrap_err().to_string()
    }

    #[test]
    fn every_style_decodes_to_the_same_text_and_is_kept_on_write() {
        let little_endian = |text| utf16(text, u16::to_le_bytes);
        let big_endian = |text| utf16(text, u16::to_be_bytes);
        let styles: [(Vec<u8>, Vec<u8>); 6] = [
            (b"a\r\nb\r\nc\r\n".into(), b"a\r\nnew\r\nb\r\nc\r\n".into()),
            (b"a\rb\rc\r".into(), b"a\rnew\rb\rc\r".into()),
            (b"a\nb\r\nc\r\n".into(), b"a\nnew\r\nb\r\nc\r\n".into()),
            ("\u{FEFF}a\nb\nc\n".into(), "\u{FEFF}a\nnew\nb\nc\n".into()),
            (
                little_endian("a\r\nb\r\nc\r\n"),
                little_endian("a\r\nnew\r\nb\r\nc\r\n"),
            ),
            (big_endian("a\nb\nc\n"), big_endian("a\nnew\nb\nc\n")),
        ];
        for (saved, rewritten) in styles {
            let file = DecodedText::new(&saved).unwrap();
            assert_eq!(file.text, "a\nb\nc\n");
            assert_eq!(file.encode(&file.text), saved);
            assert_eq!(file.encode("a\nnew\nb\nc\n"), rewritten);
        }
    }

    #[test]
    fn invalid_utf8_is_refused_with_its_line_number() {
        assert!(error_for(b"fine\ncaf\xe9\n").starts_with("line 2 is not UTF-8"));
    }

    #[test]
    fn truncated_utf16_is_refused_but_can_be_displayed() {
        let mut bytes = utf16("ab", u16::to_le_bytes);
        bytes.pop();
        assert!(error_for(&bytes).contains("not valid UTF-16"));
        assert_eq!(DecodedText::lossy(&bytes).text, "a\u{FFFD}");
    }

    #[test]
    fn a_bom_before_json_is_skipped() {
        assert_eq!(strip_bom("\u{FEFF}{}".as_bytes()), b"{}");
        assert_eq!(strip_bom(b"{}"), b"{}");
    }
}
