//! What one operation would do, and how that is cut down to fit on a card.

use std::collections::BTreeSet;

use crate::base::model::preview::{Preview, PreviewKind};
use crate::base::text::one_line;
use crate::base::text::redact::Redactor;

/// How many commits or files are named.
pub const MAX_LIST_LINES: usize = 5;
const MAX_TEXT_LINES: usize = 60;
const MAX_LINE_CHARS: usize = 200;
const MAX_PREVIEWS: usize = 8;
/// For the lines of all previews of a call.
const MAX_BYTES: usize = 4000;

#[derive(Default)]
pub struct Finding {
    /// Not yet masked or cut. A text is one line here, so that it is masked as a whole.
    previews: Vec<Preview>,
    /// A name for each thing that the owner's yes is about, such as a commit or a script's hash.
    /// What changes by itself, such as build output, has none.
    stakes: BTreeSet<String>,
}

impl Preview {
    pub(super) fn new(kind: PreviewKind, summary: impl Into<String>) -> Self {
        Self {
            kind,
            summary: summary.into(),
            loses_work: false,
            caveats: Vec::new(),
            lines: Vec::new(),
            omitted_lines: 0,
        }
    }

    /// A preview of these things being lost.
    pub(super) fn losing(kind: PreviewKind, summary: String, lines: Vec<String>) -> Self {
        Self {
            loses_work: !lines.is_empty(),
            lines,
            ..Self::new(kind, summary)
        }
    }
}

impl Finding {
    pub fn unavailable(why: String) -> Self {
        let mut finding = Self::default();
        finding.show(Preview::new(PreviewKind::Unavailable, why));
        finding
    }

    pub fn show(&mut self, preview: Preview) {
        self.previews.push(preview);
    }

    pub fn put_at_stake(&mut self, name: impl Into<String>) {
        self.stakes.insert(name.into());
    }

    /// Says that nothing is lost, unless something else is shown.
    pub fn or_no_loss(mut self, summary: &str) -> Self {
        if self.previews.is_empty() {
            self.show(Preview::new(PreviewKind::Loss, summary));
        }
        self
    }

    /// Adds a caveat to the first preview. It is said once, and holds for the others too.
    pub fn add_caveat(&mut self, caveat: impl Into<String>) {
        if let Some(first) = self.previews.first_mut() {
            first.caveats.push(caveat.into());
        }
    }

    /// Warns that `earlier`, which is a part of the same command, runs first.
    pub fn after(mut self, earlier: Option<&str>) -> Self {
        if let Some(earlier) = earlier {
            self.add_caveat(format!("`{earlier}` runs first and may change this"));
        }
        self
    }

    /// Whether it tells the owner anything that they could rely on.
    pub fn was_made(&self) -> bool {
        let mut previews = self.previews.iter();
        previews.any(|it| it.kind != PreviewKind::Unavailable)
    }

    /// Whether a yes to this is also a yes to `later`, which is a new look at the same operation.
    pub fn covers(&self, later: Option<&Self>) -> bool {
        let is_covered = |later: &Self| later.was_made() && later.stakes.is_subset(&self.stakes);
        !self.was_made() || later.is_some_and(is_covered)
    }
}

/// Masks the previews, and only then cuts them, since half of a secret would not be recognised.
pub fn fit_to_card(findings: &[Finding], redactor: &Redactor) -> Vec<Preview> {
    let shorten = |text: &String| one_line(&redactor.mask(text), MAX_LINE_CHARS);
    let mut bytes_left = MAX_BYTES;
    let mut fitted = Vec::new();
    for preview in findings.iter().flat_map(|it| &it.previews) {
        if fitted.len() == MAX_PREVIEWS {
            let why = "the command does more than a card can show";
            fitted.push(Preview::new(PreviewKind::Unavailable, why));
            break;
        }
        let (candidates, total) = masked_lines(preview, redactor);
        let mut lines = Vec::new();
        for line in candidates {
            let Some(rest) = bytes_left.checked_sub(line.len()) else {
                break;
            };
            bytes_left = rest;
            lines.push(line);
        }
        fitted.push(Preview {
            summary: shorten(&preview.summary),
            caveats: preview.caveats.iter().map(shorten).collect(),
            omitted_lines: total - lines.len(),
            lines,
            ..*preview
        });
    }
    fitted
}

/// Returns the first lines of a preview, and how many it has in all.
fn masked_lines(preview: &Preview, redactor: &Redactor) -> (Vec<String>, usize) {
    if !preview.kind.quotes_a_file() {
        let first = preview.lines.iter().take(MAX_LIST_LINES);
        let lines = first.map(|line| cut(&redactor.mask(line)));
        return (lines.collect(), preview.lines.len() + preview.omitted_lines);
    }
    let text = redactor.mask(&preview.lines.join("\n"));
    // Blank lines would only push the others out of sight.
    let lines = text.lines().filter(|line| !line.trim().is_empty());
    let first = lines.clone().take(MAX_TEXT_LINES).map(cut);
    (first.collect(), lines.count())
}

/// Shortens a line, and says by how much. Unlike `one_line`, it keeps the indentation.
fn cut(line: &str) -> String {
    let line = line.replace('\t', "  ");
    match line.char_indices().nth(MAX_LINE_CHARS) {
        Some((end, _)) => {
            let rest = line[end..].chars().count();
            format!("{}… ({rest} more characters)", &line[..end])
        }
        None => line,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn script(text: &str) -> Finding {
        let mut finding = Finding::default();
        finding.show(Preview {
            lines: vec![text.to_owned()],
            ..Preview::new(PreviewKind::Script, "x.sh")
        });
        finding
    }

    fn staking(names: &[&str]) -> Finding {
        let mut finding = script("");
        for name in names {
            finding.put_at_stake(*name);
        }
        finding
    }

    #[test]
    fn a_secret_is_masked_before_its_line_is_cut() {
        let secret = "correct-horse-battery-staple";
        let line = format!("{} {secret}", "x".repeat(MAX_LINE_CHARS - 10));
        let previews = fit_to_card(&[script(&line)], &Redactor::new([secret.to_owned()]));
        assert!(!previews[0].lines[0].contains("correct"), "{previews:?}");
    }

    #[test]
    fn long_texts_share_one_budget_and_say_what_is_left_out() {
        let text = format!("{}\n\n", "y".repeat(1000)).repeat(100);
        let previews = fit_to_card(&[script(&text), script(&text)], &Redactor::new([]));
        let lines = previews.iter().flat_map(|it| &it.lines);
        assert!(lines.map(String::len).sum::<usize>() <= MAX_BYTES);
        assert!(previews[0].lines[0].ends_with("… (800 more characters)"));
        for preview in previews {
            assert_eq!(preview.lines.len() + preview.omitted_lines, 100);
        }
    }

    #[test]
    fn a_yes_covers_less_but_neither_more_nor_what_can_no_longer_be_seen() {
        let shown = staking(&["a", "b"]);
        let unavailable = Finding::unavailable("too slow".to_owned());
        assert!(shown.covers(Some(&staking(&["a"]))));
        assert!(!shown.covers(Some(&staking(&["a", "c"]))));
        assert!(!shown.covers(Some(&unavailable)));
        assert!(!shown.covers(None));
        assert!(unavailable.covers(Some(&shown)));
    }
}
