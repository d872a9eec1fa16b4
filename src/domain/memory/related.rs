//! Finds the facts that one memory may repeat or contradict.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use anyhow::Result;

use super::likeness::{self, FactText, Likeness};
use crate::base::model::Memory;
use crate::base::text::terms;
use crate::store::Store;

const MAX_WORDS: usize = 8;
/// Reading only a word's newest matches covers rare words fully, and keeps common words from
/// slowing down `memory_add`.
const MAX_MATCHES_PER_WORD: usize = 30;
/// Only the rarest words are searched for together, because a very common one makes that slow.
const MAX_COMBINED_WORDS: usize = 3;
const MAX_MATCHES_PER_COMBINATION: usize = 12;
/// How many of the facts that match the most words are read.
const MAX_BEST_MATCHES: usize = 16;
const MAX_RELATED: usize = 3;

pub struct NearMatch {
    pub memory: Memory,
    /// `None` if the two only have many words in common.
    pub likeness: Option<Likeness>,
}

impl<'a> From<&'a Memory> for FactText<'a> {
    fn from(memory: &'a Memory) -> Self {
        Self {
            id: memory.id,
            subject: memory.fields.subject.as_deref(),
            text: &memory.fields.content,
            project: memory.project.as_deref(),
        }
    }
}

/// Lists the current facts that conflict with `memory`, then its duplicates, and then those that
/// share half their words with it. With a `project`, it lists only those that an agent in that
/// project may see.
pub fn related(store: &Store, memory: &Memory, project: Option<&str>) -> Result<Vec<NearMatch>> {
    let words = terms::significant_phrases(&memory.fields.content);
    let search = CandidateSearch { store, project };
    let mut related = Vec::new();
    for (id, shared_stems) in search.candidates(memory, &words)? {
        let Some(other) = store.memory(id)? else {
            continue;
        };
        let likeness = likeness::compare(&memory.into(), &(&other).into());
        if likeness.is_some() || shares_enough_words(&words, &other, shared_stems) {
            related.push(NearMatch {
                memory: other,
                likeness,
            });
        }
    }
    related.sort_by_key(|near| match near.likeness {
        Some(Likeness::Conflict) => 0,
        Some(Likeness::Duplicate) => 1,
        None => 2,
    });
    related.truncate(MAX_RELATED);
    Ok(related)
}

struct CandidateSearch<'a> {
    store: &'a Store,
    project: Option<&'a str>,
}

/// A word, with the newest facts that have it.
struct WordMatches<'a> {
    word: &'a str,
    ids: Vec<i64>,
}

impl WordMatches<'_> {
    /// Whether there may be older facts with this word too.
    fn is_common(&self) -> bool {
        self.ids.len() == MAX_MATCHES_PER_WORD
    }
}

impl CandidateSearch<'_> {
    /// Lists the facts to compare with `memory`, best first, each with the number of `words` that
    /// it was found by in the stemmed index.
    fn candidates(&self, memory: &Memory, words: &[String]) -> Result<Vec<(i64, usize)>> {
        let mut matches = Vec::new();
        for word in words.iter().take(MAX_WORDS) {
            matches.push(self.matches_of(word)?);
        }
        let mut counts: BTreeMap<i64, usize> = BTreeMap::new();
        for &id in matches.iter().flat_map(|word| &word.ids) {
            *counts.entry(id).or_default() += 1;
        }
        counts.remove(&memory.id);
        let has_rare_word = |id| {
            let mut rare = matches.iter().filter(|word| !word.is_common());
            rare.any(|word| word.ids.contains(&id))
        };
        let mut candidates = Vec::from_iter(counts);
        candidates.sort_by_cached_key(|&(id, count)| Reverse((count, has_rare_word(id), id)));
        candidates.truncate(MAX_BEST_MATCHES);

        let subject = memory.fields.subject.as_deref().unwrap_or_default();
        let subject_words = terms::significant_phrases(subject);
        if let Some(word) = subject_words.last() {
            matches.push(self.matches_of(word)?);
        }
        // A word that no other fact has would make every search with it fail.
        matches.retain(|word| word.ids.iter().any(|&id| id != memory.id));
        // The further back a word's newest matches reach, the rarer it is.
        matches.sort_by_key(|word| (word.ids.len(), word.ids.last().copied()));
        matches.truncate(MAX_COMBINED_WORDS);
        let searches = combinations(&matches).chain(rival_searches(memory, &matches));
        for expression in searches {
            for id in self.newest(&expression, MAX_MATCHES_PER_COMBINATION)? {
                if id != memory.id && candidates.iter().all(|&(known, _)| known != id) {
                    candidates.push((id, 0));
                }
            }
        }
        Ok(candidates)
    }

    fn matches_of<'w>(&self, word: &'w str) -> Result<WordMatches<'w>> {
        let ids = self.newest(word, MAX_MATCHES_PER_WORD)?;
        Ok(WordMatches { word, ids })
    }

    fn newest(&self, expression: &str, limit: usize) -> Result<Vec<i64>> {
        self.store
            .newest_matching_facts(expression, self.project, limit)
    }
}

/// Builds searches for all the words, and for all but one. They find an old fact that shares
/// mostly common words. One that shares two rare words is among the best matches anyway.
fn combinations(matches: &[WordMatches]) -> impl Iterator<Item = String> {
    (0..=matches.len()).filter_map(|left_out| {
        let kept = || {
            let numbered = matches.iter().enumerate();
            numbered.filter_map(|(index, word)| (index != left_out).then_some(word))
        };
        let rare_count = kept().filter(|word| !word.is_common()).count();
        let words = Vec::from_iter(kept().map(|word| word.word));
        (words.len() >= 2 && rare_count < 2).then(|| words.join(" AND "))
    })
}

/// Builds searches for the tools that do the same job as one that `memory` names.
fn rival_searches(memory: &Memory, matches: &[WordMatches]) -> Vec<String> {
    let rivals = likeness::rival_words(&memory.fields.content);
    if rivals.is_empty() {
        return Vec::new();
    }
    let quoted = |word: &&str| format!("\"{}\"", terms::indexable(word));
    let any_rival = format!(
        "({})",
        Vec::from_iter(rivals.iter().map(quoted)).join(" OR ")
    );
    let narrowed = matches
        .iter()
        .map(|word| format!("{any_rival} AND {}", word.word));
    narrowed.chain([any_rival.clone()]).collect()
}

fn shares_enough_words(words: &[String], other: &Memory, shared_stems: usize) -> bool {
    let other_words = terms::significant_phrases(&other.fields.content);
    let shared_words = other_words.iter().filter(|word| words.contains(word));
    let shared = shared_stems.max(shared_words.count());
    let shorter = words.len().min(other_words.len());
    let longer = words.len().max(other_words.len());
    // A single shared word is enough only if both texts are very short.
    shared > 0 && shared * 2 >= shorter && (shared >= 2 || longer <= 2)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::model::{MemoryFields, MemoryKind, MemoryStatus, Sha256Hash, Timestamp};
    use crate::domain::testing::scratch_context;

    fn fact(text: &str) -> Memory {
        let fields = MemoryFields {
            content: text.to_owned(),
            ..MemoryFields::default()
        };
        Memory::new(fields, Sha256Hash::of(text), MemoryKind::Fact)
    }

    fn changed(text: &str, change: impl Fn(&mut Memory)) -> Memory {
        let mut memory = fact(text);
        change(&mut memory);
        memory
    }

    /// What an agent in the project `shop` is told about `new`, in a home that has `stored`.
    fn near(stored: Vec<Memory>, new: &Memory) -> Vec<(String, Option<Likeness>)> {
        let (_folder, context) = scratch_context();
        let insert_all = |tx: &crate::store::Tx| {
            for memory in stored {
                let hash = memory.content_hash.clone();
                tx.insert_memory(&tx.redactor.mask_record(memory), &hash)?;
            }
            Ok(())
        };
        context.store.write(insert_all).unwrap();
        let found = related(&context.store, new, Some("shop")).unwrap();
        let describe = |near: NearMatch| (near.memory.fields.statement().into(), near.likeness);
        found.into_iter().map(describe).collect()
    }

    fn conflict(text: &str) -> (String, Option<Likeness>) {
        (text.to_owned(), Some(Likeness::Conflict))
    }

    #[test]
    fn conflicts_come_before_duplicates_and_shared_words() {
        let texts = [
            "The package manager is npm",
            "The shop uses pnpm",
            "pnpm is slow",
            "Dana likes tea",
        ];
        let found = near(texts.map(fact).into(), &fact("Uses pnpm"));
        assert_eq!(found[0], conflict(texts[0]));
        assert!(found.iter().all(|(text, _)| text != texts[3]));

        let texts = ["The port is 80", "Port is 90 now", "Port 90 leaks memory"];
        let found = near(texts.map(fact).into(), &fact("The port is 90"));
        let kinds = Vec::from_iter(found.iter().map(|(_, likeness)| *likeness));
        assert_eq!(
            kinds,
            [Some(Likeness::Conflict), Some(Likeness::Duplicate), None]
        );
    }

    #[test]
    fn facts_that_the_agent_may_not_see_neither_appear_nor_crowd_others_out() {
        let hidden: [fn(&mut Memory); 6] = [
            |memory| memory.project = Some("blog".to_owned()),
            |memory| memory.trust.status = MemoryStatus::Held,
            |memory| memory.trust.status = MemoryStatus::Rejected,
            |memory| memory.trust.status = MemoryStatus::Superseded,
            |memory| memory.kind = MemoryKind::Journal,
            |memory| memory.fields.expires_at = Some(Timestamp::now()),
        ];
        let mut stored = vec![fact("The API port is 80")];
        for hide in hidden {
            stored.extend((0..40).map(|port| changed(&format!("The API port is {port}"), hide)));
        }
        let found = near(stored, &fact("The API port is 90"));
        assert_eq!(found, [conflict("The API port is 80")]);
    }

    #[test]
    fn an_old_fact_is_found_when_all_of_its_words_are_common() {
        let mut stored = vec![fact("Dana lives in Lisbon")];
        for number in 0..40 {
            for word in ["Dana", "lives", "Lisbon", "Porto"] {
                stored.push(fact(&format!("Chapter {number} mentions {word} twice")));
            }
        }
        let found = near(stored, &fact("Dana lives in Porto"));
        assert_eq!(found[0], conflict("Dana lives in Lisbon"));
    }

    #[test]
    fn a_subject_finds_its_own_fact_among_those_of_others() {
        let about = |subject: &str, text| {
            changed(text, |memory| {
                memory.fields.subject = Some(subject.to_owned())
            })
        };
        let mut stored = vec![about("Dana", "Lives in Lisbon")];
        stored.extend((0..40).map(|number| about(&format!("Guest{number}"), "Lives in Oslo")));
        for new in [about("Dana", "Lives in Porto"), fact("Dana lives in Porto")] {
            let found = near(stored.clone(), &new);
            assert_eq!(found[0], conflict("Dana: Lives in Lisbon"));
            assert!(found[1..].iter().all(|(_, likeness)| likeness.is_none()));
        }
    }
}
