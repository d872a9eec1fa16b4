//! The text that an agent is given when its session starts: its soul, its identity and the digest.
//!
//! These are read through mudpuppy's own tools, so the reads are gated and audited like any other.

use anyhow::Result;
use serde_json::{Map, json};
use strum::VariantArray as _;

use crate::base::model::SoulFile;
use crate::domain::context::Context;
use crate::domain::memory::DIGEST_CLOSING;
use crate::domain::requests::halt;
use crate::domain::soul::Workspace;
use crate::tools::{self, AgentSession};

/// A longer file is left for the agent to read by itself.
const MAX_INCLUDED_FILE_BYTES: usize = 32 * 1024;

/// However long the other sections are, each may have one part in this many of the room.
const GUARANTEED_SHARE: usize = 5;
const PARAGRAPH_BREAK: &str = "\n\n";

const PREAMBLE: &str = "Your owner keeps the files that say who you are in mudpuppy. \
    Change them only with its soul_propose_update tool.";

/// Builds the text to add to the new session's context, in at most `limit` bytes.
///
/// A host cuts a longer text where it likes, and the agent would not know what it is missing.
pub fn introduction(
    context: &Context,
    session: &AgentSession,
    limit: Option<usize>,
) -> Result<String> {
    let mut paragraphs = vec![PREAMBLE.to_owned()];
    let session_id = session.actor.session.as_deref().unwrap_or_default();
    if let Some(halt) = halt::affecting(&context.store, session_id)? {
        paragraphs.push(format!("Note: {halt}."));
    }
    paragraphs.extend(drift_warnings(context)?);

    let mut soul = soul_file_section(context, session, SoulFile::Soul);
    let mut identity = soul_file_section(context, session, SoulFile::Identity);
    let mut digest = digest_section(context, session);
    if let Some(limit) = limit {
        let room = limit.saturating_sub(paragraphs.join(PARAGRAPH_BREAK).len());
        fit(&mut [&mut identity, &mut digest, &mut soul], room);
    }
    paragraphs.extend([soul.text, identity.text, digest.text]);
    Ok(paragraphs.join(PARAGRAPH_BREAK))
}

/// A part of the introduction that the agent can also fetch with a tool.
struct Section {
    text: String,
    /// What follows the text if it has to be cut. It says how to get the rest.
    ending_if_cut: String,
}

impl Section {
    /// The bytes that it takes, with the break before it.
    fn size(&self) -> usize {
        PARAGRAPH_BREAK.len() + self.text.len()
    }

    /// Only whole lines are kept, because half of a sentence can say the opposite of the whole.
    fn shorten_to(&mut self, size: usize) {
        if self.size() <= size {
            return;
        }
        let room = size.saturating_sub(PARAGRAPH_BREAK.len() + self.ending_if_cut.len());
        let last_newline = memchr::memrchr(b'\n', &self.text.as_bytes()[..room]);
        self.text
            .truncate(last_newline.map_or(0, |index| index + 1));
        self.text.push_str(&self.ending_if_cut);
    }
}

/// Shortens the sections until they take at most `room` bytes. An earlier one is served first.
fn fit(sections: &mut [&mut Section], mut room: usize) {
    let guaranteed = room / GUARANTEED_SHARE;
    for index in 0..sections.len() {
        let later = sections[index + 1..].iter();
        let reserved: usize = later.map(|section| section.size().min(guaranteed)).sum();
        sections[index].shorten_to(room.saturating_sub(reserved));
        room = room.saturating_sub(sections[index].size());
    }
}

fn drift_warnings(context: &Context) -> Result<Vec<String>> {
    let workspace = Workspace::open(context)?;
    let mut warnings = Vec::new();
    for &file in SoulFile::VARIANTS {
        // One file that cannot be checked must not cost the session its whole introduction.
        if let Ok(Some(_)) = workspace.check_for_drift(file) {
            warnings.push(format!(
                "Warning: {} is unreviewed. It was changed outside mudpuppy, and the owner has \
                 not looked at the change. Say so before you rely on it.",
                file.filename()
            ));
        }
    }
    Ok(warnings)
}

fn soul_file_section(context: &Context, session: &AgentSession, file: SoulFile) -> Section {
    let name = file.filename();
    let arguments = json!({"file": file});
    Section {
        text: soul_file_text(context, session, file),
        ending_if_cut: format!(
            "[The rest of {name} did not fit. Before you start, read all of it with \
             soul_read {arguments}.]"
        ),
    }
}

fn soul_file_text(context: &Context, session: &AgentSession, file: SoulFile) -> String {
    let name = file.filename();
    let arguments = Map::from_iter([("file".to_owned(), json!(file))]);
    let output = match tools::call(context, session, "soul_read", arguments) {
        Ok(output) => output,
        Err(error) => return format!("{name} could not be read: {error}"),
    };
    // There is no content if the owner requires approval for `soul_read`.
    match output["content"].as_str() {
        Some(content) if content.len() <= MAX_INCLUDED_FILE_BYTES => {
            format!("--- {name} ---\n{}", content.trim_end())
        }
        _ => format!("Read {name} with soul_read."),
    }
}

fn digest_section(context: &Context, session: &AgentSession) -> Section {
    Section {
        text: digest_text(context, session),
        ending_if_cut: format!(
            "{DIGEST_CLOSING}\n[The rest of the digest did not fit. \
             Call memory_digest for all of it.]"
        ),
    }
}

fn digest_text(context: &Context, session: &AgentSession) -> String {
    match tools::call(context, session, "memory_digest", Map::new()) {
        Ok(output) => output["digest"]
            .as_str()
            .unwrap_or("Call memory_digest for what is remembered.")
            .to_owned(),
        Err(error) => format!("There is no memory digest: {error}"),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::base::testing;

    const LINE: &str = "Grüße aus 東京 🍵\n";

    proptest! {
        #![proptest_config(testing::seeded())]

        #[test]
        fn sections_fit_in_whole_lines_and_each_that_is_cut_says_so(
            line_counts in prop::array::uniform3(0..150_usize),
            room in 1000..6000_usize,
        ) {
            let mut sections = line_counts.map(|count| Section {
                text: LINE.repeat(count),
                ending_if_cut: "[more]".to_owned(),
            });
            let has_room_for_all = sections.iter().map(Section::size).sum::<usize>() <= room;
            fit(&mut sections.each_mut(), room);

            prop_assert!(sections.iter().map(Section::size).sum::<usize>() <= room);
            for (section, count) in sections.iter().zip(line_counts) {
                let kept = section.text.matches(LINE).count();
                let ending = if kept < count { "[more]" } else { "" };
                prop_assert_eq!(&section.text, &(LINE.repeat(kept) + ending));
                prop_assert!(kept == count || (kept > 0 && !has_room_for_all));
            }
        }
    }
}
