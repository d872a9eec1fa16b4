//! Host calls, rules and loosened settings, put into words.

use std::collections::BTreeSet;

use anyhow::Result;

use super::card::{CardBuilder, WARNING};
use super::{Card, Tone};
use crate::base::config::Config;
use crate::base::model::Timestamp;
use crate::base::model::gate::{
    CallAction, FileEdit, Rule, RuleTarget, Ruling, SettingsDrift, ToolCall,
};
use crate::base::text::diff::Diff;
use crate::base::text::{escape, one_line, plural};
use crate::domain::context::Context;
use crate::domain::gate::policy::suggestions::{self, Offer, Replay};
use crate::domain::requests::budget;

const MOST_CONCERNS: usize = 8;

/// A row of the rules panel.
#[derive(Clone, Debug, PartialEq)]
pub enum RuleRow {
    Offer(Offer),
    Rule {
        rule: Rule,
        id: String,
        line: usize,
        hits: Option<(u32, Timestamp)>,
    },
}

impl RuleRow {
    pub fn rule(&self) -> &Rule {
        match self {
            Self::Offer(Offer { rule, .. }) | Self::Rule { rule, .. } => rule,
        }
    }

    /// One word for a list.
    pub fn state(&self, now: Timestamp) -> (&'static str, Tone) {
        match (self, self.rule().decision) {
            (Self::Offer(_), _) => ("offer", Tone::Warning),
            _ if self.rule().has_expired(now) => ("expired", Tone::Quiet),
            (_, ruling @ Ruling::Allow) => (ruling.into(), Tone::Good),
            (_, ruling @ Ruling::Ask) => (ruling.into(), Tone::Plain),
            (_, ruling @ Ruling::Deny) => (ruling.into(), Tone::Bad),
        }
    }
}

/// A line for the halt, and one for each budget that is used up.
pub fn limits_in_force(context: &Context, config: &Config) -> Result<Vec<String>> {
    let halt = context
        .store
        .halt()?
        .map(|halt| format!("HALTED: {}", halt.explained()));
    Ok(halt
        .into_iter()
        .chain(budget::obstacles(&context.store, config)?)
        .collect())
}

impl Card {
    pub fn of_rule(context: &Context, row: &RuleRow) -> Result<Self> {
        let (mut writer, rule) = (CardBuilder::new(context)?, row.rule());
        writer.card.title = match row {
            RuleRow::Offer(_) => {
                writer.note(
                    Tone::Plain,
                    "Offer",
                    "you keep approving this. A rule would let it through unasked",
                );
                "A rule that you might want".to_owned()
            }
            RuleRow::Rule { line, hits, .. } => {
                let hits = hits.map(|(count, last)| {
                    format!(
                        "{}, last on {}",
                        plural(count as usize, "call"),
                        last.date_and_time()
                    )
                });
                writer.note(
                    Tone::Plain,
                    "Settled",
                    hits.as_deref().unwrap_or("no call yet"),
                );
                format!("rules.toml line {line}")
            }
        };
        writer.note(
            Tone::Quiet,
            "So far",
            &format!(
                "it {}",
                Replay::of(std::slice::from_ref(rule), &context.store.answered_calls()?)
            ),
        );
        writer.note(
            Tone::Plain,
            "Rule",
            rule.to_toml().trim_start_matches("[[rule]]").trim(),
        );
        Ok(writer.card)
    }
}

impl CardBuilder<'_> {
    pub(super) fn host_call(&mut self, card: &ToolCall) {
        let call = &card.call;
        self.card.title = one_line(&call.tool, 60);
        let mut reasons: Vec<_> = card
            .concerns
            .iter()
            .map(|concern| (concern.uncovered.is_none(), one_line(&concern.reason, 300)))
            .collect();
        reasons.sort_by_key(|(is_grave, _)| !is_grave);
        reasons.dedup();
        let more = reasons
            .len()
            .checked_sub(MOST_CONCERNS)
            .filter(|more| *more > 0)
            .map(|more| (false, format!("and {more} more")));
        let (grave, plain): (Vec<_>, Vec<_>) = reasons
            .into_iter()
            .take(MOST_CONCERNS)
            .chain(more)
            .partition(|(is_grave, _)| *is_grave);
        grave
            .iter()
            .for_each(|(_, reason)| self.note(Tone::Warning, WARNING, reason));
        let harms = card
            .concerns
            .iter()
            .filter_map(|concern| match &concern.uncovered {
                Some(RuleTarget::Command(words)) => suggestions::harm_of(words),
                _ => None,
            });
        harms
            .collect::<BTreeSet<_>>()
            .into_iter()
            .for_each(|harm| self.note(Tone::Warning, WARNING, harm));
        match &call.action {
            CallAction::Shell { command } => {
                self.note(Tone::Plain, "Runs", command);
                self.mark(card.concerns.iter().map(|concern| concern.text.as_str()));
            }
            CallAction::Read { paths } => self.note(Tone::Plain, "Reads", &paths.join("\n")),
            CallAction::List { paths } => self.note(Tone::Plain, "Lists", &paths.join("\n")),
            CallAction::Edit { files } => self.edits(files),
            CallAction::Fetch { input, .. }
            | CallAction::Opaque { input }
            | CallAction::Other { input } => self.note(Tone::Plain, "With", &format!("{input:#}")),
            CallAction::Own | CallAction::Inert => {}
        }
        card.advice
            .iter()
            .for_each(|advice| self.note(Tone::Plain, "Classifier", &advice.to_string()));
        let place = match &card.project {
            Some(project) if *project == call.cwd => project.clone(),
            Some(project) => format!("{project}, from {}", call.cwd),
            None => format!("none; from {}", call.cwd),
        };
        self.note(Tone::Quiet, "Project", &place);
        if !plain.is_empty() && !matches!(call.action, CallAction::Edit { .. }) {
            self.note(
                Tone::Quiet,
                "Asks because",
                &plain
                    .into_iter()
                    .map(|(_, reason)| reason)
                    .collect::<Vec<_>>()
                    .join("\n"),
            );
        }
    }

    /// Points out these parts of the last note. One that is not there as it stands is found by its first word.
    fn mark<'a>(&mut self, parts: impl Iterator<Item = &'a str>) {
        let Some(note) = self.card.notes.last_mut() else {
            return;
        };
        for part in parts.map(escape::block).filter(|part| !part.is_empty()) {
            let spellings = [
                part.clone(),
                part.replace("> ", ">"),
                part.split(' ').next().unwrap_or_default().to_owned(),
            ];
            let found = |words: &String| {
                Some(
                    note.text
                        .match_indices(words.as_str())
                        .map(|(at, _)| at..at + words.len())
                        .collect::<Vec<_>>(),
                )
                .filter(|all| !all.is_empty())
            };
            note.marks
                .extend(spellings.iter().find_map(found).into_iter().flatten());
        }
        note.marks.sort_by_key(|mark| mark.start);
        note.marks.dedup_by(|later, earlier| {
            let overlaps = later.start <= earlier.end;
            earlier.end = if overlaps {
                earlier.end.max(later.end)
            } else {
                earlier.end
            };
            overlaps
        });
    }

    fn edits(&mut self, files: &[FileEdit]) {
        let (mut old, mut new) = (String::new(), String::new());
        let ended = |text: &str| {
            if text.is_empty() || text.ends_with('\n') {
                text.to_owned()
            } else {
                format!("{text}\n")
            }
        };
        for file in files {
            self.note(
                Tone::Plain,
                if file.deletes { "Deletes" } else { "Writes" },
                &file.path,
            );
            if files.len() > 1 {
                new += &format!("═══ {} ═══\n", escape::line(&file.path));
            }
            for (before, after) in &file.changes {
                old += &ended(before.as_deref().unwrap_or_default());
                new += &ended(after);
            }
        }
        let diff = Diff::new(&old, &new).masked(&self.redactor);
        self.card.title += &format!(
            "  +{} -{}",
            diff.added()
                .saturating_sub(if files.len() > 1 { files.len() } else { 0 }),
            diff.removed()
        );
        self.card.diff = Some(diff);
    }

    pub(super) fn loosened_settings(&mut self, drift: &SettingsDrift) -> Result<()> {
        drift
            .loosened
            .iter()
            .for_each(|phrase| self.note(Tone::Warning, WARNING, phrase));
        self.note(
            Tone::Plain,
            "Drift",
            &format!(
                "{} was changed outside mudpuppy, by you or by something else. That is in effect now.",
                drift.file
            ),
        );
        let diff = self.stored_diff(Some(&drift.base_hash), &drift.new_hash)?;
        self.file_diff(drift.file.into(), diff, false);
        Ok(())
    }
}
