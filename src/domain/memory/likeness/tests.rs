use proptest::prelude::*;

use super::*;

/// Model-labelled pairs: a label and two facts, with tabs between them. `Dana::` gives a subject.
const TUNING: &str = include_str!("../../../../tests/fixtures/likeness/tuning.tsv");
/// Written together with the first file and split off at random. The rules were not fitted to it.
const HELD_OUT: &str = include_str!("../../../../tests/fixtures/likeness/held-out.tsv");
/// Pairs that each depend on one rule.
const RULES: &str = include_str!("../../../../tests/fixtures/likeness/rules.tsv");

fn fact(id: i64, line: &str) -> FactText<'_> {
    let parts = line.split_once("::");
    FactText {
        id,
        subject: parts.map(|(subject, _)| subject),
        text: parts.map_or(line, |(_, text)| text),
        project: None,
    }
}

fn facts(lines: &[impl AsRef<str>]) -> Vec<FactText<'_>> {
    let numbered = (1..).zip(lines);
    numbered.map(|(id, line)| fact(id, line.as_ref())).collect()
}

fn labelled(file: &str) -> impl Iterator<Item = (Option<Likeness>, [FactText<'_>; 2])> {
    file.lines().map(|line| {
        let columns = Vec::from_iter(line.split('\t'));
        let label = match columns[0] {
            "duplicate" => Some(Likeness::Duplicate),
            "conflict" => Some(Likeness::Conflict),
            _ => None,
        };
        (label, [fact(1, columns[1]), fact(2, columns[2])])
    })
}

fn offered(facts: &[FactText], is_settled: impl Fn(i64, i64) -> bool) -> Vec<(i64, i64)> {
    let pairs = likely_pairs(facts, is_settled);
    pairs.iter().map(|pair| (pair.older, pair.newer)).collect()
}

#[test]
fn each_rule_holds_in_both_directions_and_through_the_index() {
    for (label, pair) in labelled(RULES) {
        let [one, other] = &pair;
        let texts = (one.text, other.text);
        assert_eq!(compare(one, other), label, "{texts:?}");
        assert_eq!(compare(other, one), label, "{texts:?}");
        let first = likely_pairs(&pair, |_, _| false).pop();
        assert_eq!(first.map(|pair| pair.likeness), label, "{texts:?}");
    }
}

#[test]
fn the_labelled_pairs_keep_their_figures() {
    for (file, least_found, most_wrong) in [(TUNING, 57, 0), (HELD_OUT, 50, 3)] {
        let mut found = 0;
        let mut wrong = 0;
        for (label, pair) in labelled(file) {
            let first = likely_pairs(&pair, |_, _| false).pop();
            match first.map(|pair| pair.likeness) {
                None => {}
                likeness if likeness == label => found += 1,
                _ => wrong += 1,
            }
        }
        println!("{found} found, {wrong} wrong");
        assert!(found >= least_found && wrong <= most_wrong);
    }
}

#[test]
fn a_restatement_may_be_loose_but_not_a_conflict_or_another_fact() {
    for (label, [one, other]) in labelled(TUNING).filter(|(label, _)| label.is_some()) {
        let is_duplicate = label == Some(Likeness::Duplicate);
        assert_eq!(may_restate(&one, &other), is_duplicate, "{}", one.text);
    }
    for (one, other, expected) in [
        ("Deploying needs the VPN", "Be on the VPN to deploy", true),
        ("Dana lives in Lisbon", "Dana's home is in Lisbon", true),
        ("Dana likes tea", "Staging runs Postgres", false),
        ("Dana likes tea", "Dana runs", false),
        ("Dana likes tea", "Dana likes hiking", false),
        ("Dana likes tea", "Dana's sister likes tea", false),
        ("Dana::Likes tea", "Sam::Likes tea", false),
        (
            "Dana drinks coffee",
            "Dana drinks no coffee at night",
            false,
        ),
        ("Ran 5 km in the park", "Ran 8 km in the park", false),
        ("🙂", "🎉", false),
    ] {
        let is_restated = may_restate(&fact(1, one), &fact(2, other));
        assert_eq!(is_restated, expected, "{other}");
    }
}

#[test]
fn a_project_pairs_with_itself_and_with_global_facts() {
    let mut facts = facts(&["Uses npm", "Uses yarn", "Uses pnpm"]);
    facts[0].project = Some("shop");
    facts[1].project = Some("blog");
    assert_eq!(compare(&facts[0], &facts[1]), None);
    assert_eq!(offered(&facts, |_, _| false), [(2, 3), (1, 3)]);
    facts[2].project = Some("shop");
    assert_eq!(offered(&facts, |_, _| false), [(1, 3)]);
}

#[test]
fn conflicts_come_first_and_then_the_newest() {
    let lines = [
        "Uses npm",
        "Uses pnpm",
        "The port is 80",
        "The port is 90",
        "Dana likes tea",
        "Dana loves tea",
    ];
    assert_eq!(
        offered(&facts(&lines), |_, _| false),
        [(3, 4), (1, 2), (5, 6)]
    );
}

#[test]
fn a_fact_is_in_few_pairs_and_a_settled_pair_makes_room() {
    let lines = Vec::from_iter((1..=8).map(|port| format!("The port is {port}")));
    let facts = facts(&lines);
    let pairs = offered(&facts, |_, _| false);
    for id in 1..=8 {
        let count = pairs
            .iter()
            .filter(|pair| pair.0 == id || pair.1 == id)
            .count();
        assert!(count <= MAX_PAIRS_PER_FACT);
    }
    assert!(!pairs.contains(&(1, 8)));
    assert_eq!(
        offered(&facts, |older, newer| (older, newer) != (1, 8)),
        [(1, 8)]
    );
}

#[test]
fn a_pair_is_found_far_apart_among_facts_with_the_same_words() {
    let mut lines = vec!["Dana lives in Lisbon".to_owned(), "Uses npm".to_owned()];
    for number in 0..100 {
        for word in ["Dana", "lives", "Lisbon", "Porto", "npm"] {
            lines.push(format!("Chapter {number} mentions {word}"));
        }
    }
    lines.push("Dana lives in Porto".to_owned());
    lines.push("The package manager is pnpm".to_owned());
    let pairs = offered(&facts(&lines), |older, _| older > 2);
    assert_eq!(pairs, [(2, 504), (1, 503)]);
}

#[test]
fn long_facts_are_judged_by_the_sentences_in_which_they_differ() {
    let padding = "The garden has a long wall. ".repeat(500);
    let long = |middle: &str, end: &str| format!("{padding}{middle}. {padding}{end}");
    let original = long("The port is 80", "");
    for (other, expected) in [
        (original.clone(), Some(Likeness::Duplicate)),
        (long("The port is now 80", ""), Some(Likeness::Duplicate)),
        (long("The port is 90", ""), Some(Likeness::Conflict)),
        (long("Dana likes tea", ""), None),
        (long("The port is now 80", "Nothing here is true."), None),
    ] {
        let lines = [&original, &other];
        let first = likely_pairs(&facts(&lines), |_, _| false).pop();
        assert_eq!(first.map(|pair| pair.likeness), expected);
        let is_restated = may_restate(&fact(1, &original), &fact(2, &other));
        assert_eq!(is_restated, expected == Some(Likeness::Duplicate));
    }
}

#[test]
fn the_words_that_one_side_lacks_are_marked() {
    for (one, other, expected) in [
        ("Uses npm.", "uses pnpm", ["npm", "pnpm"]),
        ("Café in São Paulo", "café in Porto", ["São Paulo", "Porto"]),
        ("Runs v1.2 on a", "Runs v1.3 on b", ["v1.2|a", "v1.3|b"]),
        ("用户住在北京", "用户住在上海", ["北京", "上海"]),
        ("tea, coffee", "Coffee, tea", ["", ""]),
    ] {
        let [ours, theirs] = differing_words(one, other);
        let marked = [(one, ours), (other, theirs)].map(|(text, ranges)| {
            Vec::from_iter(ranges.into_iter().map(|range| &text[range])).join("|")
        });
        assert_eq!(marked, expected);
    }
}

const PIECES: &str = "(npm |pnpm |not |is |the |lives in |Dana |on |v|-|`|\\. |7|猫|ポ|。|é|\\PC)";

proptest! {
    #![proptest_config(crate::base::testing::seeded())]

    #[test]
    fn any_text_is_judged_the_same_in_both_directions(
        pieces in prop::array::uniform4(prop::collection::vec(PIECES, 0..8)),
        repeats in 0..40usize,
    ) {
        let [start, ours, theirs, end] = pieces.map(|pieces| pieces.concat());
        let lines = [ours, theirs].map(|middle| start.repeat(repeats) + &middle + &end);
        let facts = facts(&lines);
        prop_assert_eq!(compare(&facts[0], &facts[1]), compare(&facts[1], &facts[0]));
        if compare(&facts[0], &facts[1]) == Some(Likeness::Conflict) {
            prop_assert!(!may_restate(&facts[0], &facts[1]));
        }
        for (line, ranges) in lines.iter().zip(differing_words(&lines[0], &lines[1])) {
            prop_assert!(ranges.into_iter().all(|range| line.get(range).is_some()));
        }
    }
}
