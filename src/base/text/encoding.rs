//! Files as people save them: read as clean text, written back in their own style.

use anyhow::{Result, anyhow, ensure};

use super::diff::Diff;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Encoding {
    #[default]
    Utf8,
    Utf8WithBom,
    Utf16Le,
    Utf16Be,
}

/// A file's text with LF line ends and no byte-order mark, and what it takes to put those back.
#[derive(Clone, Debug, Default)]
pub struct DecodedText {
    pub text: String,
    encoding: Encoding,
    /// For each LF in `text`, what stood there. Empty when all were LF.
    line_ends: Vec<&'static str>,
}

impl DecodedText {
    pub fn new(bytes: &[u8]) -> Result<Self> {
        let (encoding, text) = match bytes {
            [0xFF, 0xFE, rest @ ..] => (Encoding::Utf16Le, utf16(rest, u16::from_le_bytes)?),
            [0xFE, 0xFF, rest @ ..] => (Encoding::Utf16Be, utf16(rest, u16::from_be_bytes)?),
            [0xEF, 0xBB, 0xBF, rest @ ..] => (Encoding::Utf8WithBom, utf8(rest)?),
            _ => (Encoding::Utf8, utf8(bytes)?),
        };
        Ok(Self::with_encoding(text, encoding))
    }

    /// For display only: bytes that are not text become U+FFFD.
    pub fn lossy(bytes: &[u8]) -> Self {
        Self::new(bytes).unwrap_or_else(|_| {
            Self::with_encoding(String::from_utf8_lossy(bytes).into(), Encoding::Utf8)
        })
    }

    fn with_encoding(text: String, encoding: Encoding) -> Self {
        if !text.contains('\r') {
            return Self {
                text,
                encoding,
                line_ends: Vec::new(),
            };
        }
        // Beside LFs a lone CR is a hidden character, to be shown as one. Without any it ends lines.
        if !text.contains('\n') {
            let line_ends = vec!["\r"; text.matches('\r').count()];
            return Self {
                text: text.replace('\r', "\n"),
                encoding,
                line_ends,
            };
        }
        let ends = text.match_indices('\n').map(|(at, _)| {
            if text[..at].ends_with('\r') {
                "\r\n"
            } else {
                "\n"
            }
        });
        Self {
            line_ends: ends.collect(),
            text: text.replace("\r\n", "\n"),
            encoding,
        }
    }

    /// `text` in this file's encoding. Unchanged lines keep their ends; new ones take the commonest.
    pub fn encode(&self, text: &str) -> Vec<u8> {
        let text = self.with_line_ends(text);
        let units = || "\u{FEFF}".encode_utf16().chain(text.encode_utf16());
        match self.encoding {
            Encoding::Utf8 => text.into_bytes(),
            Encoding::Utf8WithBom => format!("\u{FEFF}{text}").into_bytes(),
            Encoding::Utf16Le => units().flat_map(u16::to_le_bytes).collect(),
            Encoding::Utf16Be => units().flat_map(u16::to_be_bytes).collect(),
        }
    }

    fn with_line_ends(&self, text: &str) -> String {
        let mut unusual = self.line_ends.iter().filter(|end| **end != "\n");
        let Some(&other) = unusual.next() else {
            return text.to_owned();
        };
        let others = 1 + unusual.count();
        if others == self.line_ends.len() {
            return text.replace('\n', other);
        }
        let commonest = if 2 * others > self.line_ends.len() {
            other
        } else {
            "\n"
        };
        let diff = Diff::new(&self.text, text);
        let restyled = diff.origins().zip(&diff.new).flat_map(|(origin, line)| {
            match line.strip_suffix('\n') {
                Some(body) => [
                    body,
                    origin
                        .and_then(|at| self.line_ends.get(at).copied())
                        .unwrap_or(commonest),
                ],
                None => [line, ""],
            }
        });
        restyled.collect()
    }
}

/// Text from an agent, as `Decoded::text` would have it.
pub fn normalised(text: &str) -> String {
    text.trim_start_matches('\u{FEFF}').replace("\r\n", "\n")
}

fn utf8(bytes: &[u8]) -> Result<String> {
    std::str::from_utf8(bytes)
        .map(str::to_owned)
        .map_err(|error| {
            let line = 1 + memchr::memchr_iter(b'\n', &bytes[..error.valid_up_to()]).count();
            anyhow!("line {line} is not UTF-8 text; save the file as UTF-8")
        })
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<String> {
    const BROKEN: &str = "it starts as UTF-16 but is not valid UTF-16; save the file as UTF-8";
    let (pairs, odd) = bytes.as_chunks::<2>();
    ensure!(odd.is_empty(), BROKEN);
    char::decode_utf16(pairs.iter().copied().map(unit))
        .collect::<Result<_, _>>()
        .map_err(|_| anyhow!(BROKEN))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_style_reads_alike_and_is_kept() {
        let utf16 = |text: &str| {
            format!("\u{FEFF}{text}")
                .encode_utf16()
                .flat_map(u16::to_le_bytes)
                .collect::<Vec<_>>()
        };
        let styles: [(Vec<u8>, Vec<u8>); 5] = [
            (b"a\r\nb\r\nc\r\n".into(), b"a\r\nnew\r\nb\r\nc\r\n".into()),
            (b"a\rb\rc\r".into(), b"a\rnew\rb\rc\r".into()),
            (b"a\nb\r\nc\r\n".into(), b"a\nnew\r\nb\r\nc\r\n".into()),
            ("\u{FEFF}a\nb\nc\n".into(), "\u{FEFF}a\nnew\nb\nc\n".into()),
            (utf16("a\r\nb\r\nc\r\n"), utf16("a\r\nnew\r\nb\r\nc\r\n")),
        ];
        for (saved, rewritten) in styles {
            let file = DecodedText::new(&saved).unwrap();
            assert_eq!(file.text, "a\nb\nc\n");
            assert_eq!(file.encode(&file.text), saved);
            assert_eq!(file.encode("a\nnew\nb\nc\n"), rewritten);
        }
    }

    #[test]
    fn another_encoding_is_refused_with_its_line() {
        assert!(
            DecodedText::new(b"fine\ncaf\xe9\n")
                .unwrap_err()
                .to_string()
                .starts_with("line 2 is not UTF-8")
        );
    }
}
