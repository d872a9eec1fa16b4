//! Records a release's folder from its binary.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::{env, fs};

use serde_json::json;

use super::fixture::{Manifest, Release};
use super::mask::Mask;
use super::recorder::Recorder;
use super::{scenarios, upgrade};
use crate::support::PROGRAM;

/// Without `RELEASE_NAME` this records the current build into a scratch folder, which shows that
/// the next release can be recorded.
#[test]
#[ignore = "slow; records a release if RELEASE_BINARY and RELEASE_NAME are set"]
fn record_a_release() {
    let scratch = tempfile::tempdir().unwrap();
    let mut release = Release::at(scratch.path().join("release"));
    let mut program = PathBuf::from(PROGRAM);
    if let Ok(name) = env::var("RELEASE_NAME") {
        release = Release::named(&name);
        let binary = env::var("RELEASE_BINARY").expect("RELEASE_BINARY has to be set too");
        program = fs::canonicalize(binary).unwrap();
    }
    fs::create_dir(release.path("")).expect("a release is recorded only once");

    record_contract(&program, &release);
    let typed = make_home(&program, &release);
    record_upgrades(&program, &release, &typed);

    // A second run finds any value that differs between runs and was not masked.
    for scenario in scenarios::ALL {
        let recorder = scenario.run_on_new_home(&program);
        recorder
            .transcript
            .assert_covers(&release.path(&scenario.transcript_path()));
    }
    for upgrade in upgrade::ALL {
        upgrade.check(&program, &release);
    }
}

fn record_contract(program: &Path, release: &Release) {
    for scenario in scenarios::ALL {
        let mut recorder = scenario.run_on_new_home(program);
        let mask = Mask {
            typed: &recorder.typed,
            stored: "",
        };
        mask.apply(&mut recorder.transcript);
        recorder
            .transcript
            .save(&release.path(&scenario.transcript_path()));
    }
}

/// Writes the home, its backup and its export. Returns the strings that were typed to fill it.
fn make_home(program: &Path, release: &Release) -> HashSet<String> {
    let mut recorder = Recorder::new(program);
    let _waiting_hook = scenarios::fill_home(&mut recorder);

    recorder.run("backup backup.tar");
    fs::copy(
        recorder.home.outside("backup.tar"),
        release.path("backup.tar"),
    )
    .unwrap();
    let export = recorder
        .home
        .command_of(program, &["memory", "export"])
        .output()
        .unwrap();
    fs::write(release.path("export.jsonl"), export.stdout).unwrap();
    release.pack_home(&recorder.home);

    let manifest = Manifest {
        now: recorder.home.now(),
        project: recorder.project(),
    };
    fs::write(
        release.path("manifest.json"),
        format!("{:#}\n", json!(manifest)),
    )
    .unwrap();
    recorder.typed
}

fn record_upgrades(program: &Path, release: &Release, typed: &HashSet<String>) {
    let home = fs::read(release.path("home.tar")).unwrap();
    let mask = Mask {
        typed,
        stored: &String::from_utf8_lossy(&home),
    };
    for upgrade in upgrade::ALL {
        let mut transcript = upgrade.run(program, release);
        mask.apply(&mut transcript);
        transcript.save(&release.path(upgrade.transcript_path));
    }
}
