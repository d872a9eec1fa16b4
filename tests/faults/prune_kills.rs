//! `kill -9` at random moments of a prune. The home must verify afterwards, and the next prune must
//! end where an undisturbed one does.

use std::os::unix::process::ExitStatusExt as _;
use std::process::Command;
use std::time::Instant;

use proptest::prelude::*;
use proptest::strategy::ValueTree as _;
use proptest::test_runner::{RngSeed, TestRunner};

use super::number_from_env;
use crate::support::{Home, START};

const PRUNE: [&str; 4] = ["prune", "--before", "30d", "--yes"];

fn copy_of(template: &Home) -> Home {
    let copy = Home::uninitialised();
    let mut cp = Command::new("cp");
    cp.arg("-Rp")
        .arg(template.path(""))
        .arg(copy.outside(".mudpuppy"));
    assert!(cp.status().unwrap().success());
    copy.advance(template.now() - START);
    copy
}

/// The numbers of the first line and the last, which must have all the others between them.
fn audit_range(home: &Home) -> [u64; 2] {
    let numbers = home.audit_numbers(&["search", "--all"]);
    let (first, last) = (numbers[0], numbers[numbers.len() - 1]);
    assert!(numbers.into_iter().eq(first..=last));
    [first, last]
}

#[test]
fn a_killed_prune_leaves_a_home_that_verifies_and_the_next_one_finishes_it() {
    let template = Home::with_old_and_new_records();
    template.add_old_calls(5000);
    let [_, last_line] = audit_range(&template);
    let undisturbed = copy_of(&template);
    let started = Instant::now();
    undisturbed.ok(&PRUNE);
    let duration = started.elapsed();
    let [first_kept_line, _] = audit_range(&undisturbed);

    let mut random = TestRunner::new(ProptestConfig {
        rng_seed: RngSeed::Fixed(number_from_env("TEST_SEED", 7)),
        ..ProptestConfig::default()
    });
    let mut kills = 0;
    let mut kills_midway = 0;
    while kills_midway < number_from_env("KILLS", 40) / 4 {
        assert!(kills < 100 * (kills_midway + 1), "no kill hits the prune");
        let home = copy_of(&template);
        let mut prune = home.command(&PRUNE).spawn().unwrap();
        // This sleep picks the moment of the kill. It does not wait for a condition.
        let share = (0.0..1.0f64).new_tree(&mut random).unwrap().current();
        std::thread::sleep(duration.mul_f64(share));
        prune.kill().unwrap();
        kills += 1;
        if prune.wait().unwrap().signal().is_none() {
            continue;
        }
        home.assert_consistent();

        let is_midway = home.ok(&["status"]).contains("a prune is not finished");
        kills_midway += u64::from(is_midway);
        // A prune that was begun is finished even by one that would remove nothing itself.
        let before = if is_midway { "10y" } else { "30d" };
        home.ok(&["prune", "--before", before, "--yes"]);
        home.assert_consistent();
        assert_eq!(home.record_counts(), undisturbed.record_counts());
        let [first, last] = audit_range(&home);
        assert!(first == first_kept_line && last > last_line);
        assert_eq!(
            home.count("pragma_freelist_count WHERE freelist_count > 9"),
            0
        );
        assert!(!home.ok(&["status"]).contains("prune is not finished"));
        let files = home.closed_audit_files();
        assert!(files.iter().all(|name| name.ends_with(".gz")), "{files:?}");
    }
    println!("{kills} kills, {kills_midway} of them between the record of the prune and its end");
}
