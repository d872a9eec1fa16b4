//! The files that `rm` matches, and the text of scripts and tasks.

use serde_json::json;

use super::Shop;
use crate::support::{assert_has, assert_has_all};

#[test]
fn a_deletion_says_of_each_file_whether_git_can_bring_it_back() {
    let shop = Shop::new();
    shop.sh("
        echo a > src/a.rs; echo b > src/b.rs; git add src; git commit -qm More
        echo more >> src/a.rs; touch -t 202001010000 src/b.rs
        echo c > src/c.rs; echo log > src/run.log; ln -s src link");
    shop.assert_cards(&[
        (
            "rm -rf src",
            "Would delete: 5 files; git cannot bring back 3 of them\n\
             │ src/a.rs (has uncommitted changes)\n│ src/c.rs (untracked)\n\
             │ src/run.log (ignored by git)\n│ src/b.rs (in git)\n│ src/main.rs (in git)\n",
        ),
        (
            "cd src && rm *.rs",
            "4 files; git cannot bring back 2 of them",
        ),
        ("sudo rm README.md", "1 file, which git can bring back"),
        (
            "rm -r link",
            "1 file, which git cannot bring back\n│ link (untracked)",
        ),
        ("rm -r link/", "5 files"),
        ("rm -r src src/c.rs", "5 files"),
        ("rm src src/c.rs", "Would delete: 1 file,"),
        ("rm -rf .git; rm README.md", "can bring back\nbut `rm"),
        ("rm missing.txt", "Would delete: no file"),
        (
            "echo x > README.md; rm README.md src/c.rs",
            "but `> README.md` runs first",
        ),
        ("rm -r $FOLDER", "No preview: the value of one of its words"),
        ("rm src/[a-c].rs", "No preview: what a range in brackets"),
    ]);
}

#[test]
fn git_brings_nothing_back_if_its_history_goes_too() {
    let shop = Shop::new();
    shop.sh("git clone -q -b main ../origin.git copy");
    for command in ["rm -rf copy", "rm -rf copy/.git copy/src"] {
        assert_has_all(
            shop.card(command),
            &["which git cannot bring back\n│ copy/.git (a repository's history)"],
        );
    }
    assert_has(shop.card("sudo rm -r copy/src"), "which git can bring back");
}

#[test]
fn a_huge_folder_is_counted_only_in_part_and_says_so() {
    let shop = Shop::new();
    shop.sh("mkdir data; cd data; seq 5001 | xargs touch");
    assert_has_all(
        shop.card("rm -r data"),
        &[
            "Would delete: at least ",
            "but not every file was looked at",
        ],
    );
}

#[test]
fn an_approval_of_a_deletion_survives_churn_but_not_new_work() {
    let shop = Shop::new();
    shop.sh("echo c > src/c.rs");
    let command = "rm -r src";
    assert!(shop.approval_survives(command, "echo x > src/main.o; echo x > src/run.log"));
    assert!(shop.approval_survives(command, "mv src/c.rs ."));
    assert!(!shop.approval_survives(command, "echo d > src/d.rs"));
    assert!(!shop.approval_survives(command, "echo more >> src/main.rs"));
}

#[test]
fn a_script_is_quoted_however_it_is_started() {
    let shop = Shop::new();
    shop.put_script("shop/src/ship.sh", "#!/bin/sh\n\nscp shop live:\n");
    shop.put_script("shop/fill.py", "print('filled')\n");
    let script = "Script: src/ship.sh, 3 lines\n│ #!/bin/sh\n│ scp shop live:\n";
    shop.assert_cards(&[
        ("src/ship.sh", script),
        (
            "cd src && chmod +x ship.sh && MODE=live ./ship.sh > ship.log",
            script,
        ),
        ("bash src/ship.sh", script),
        ("python3 fill.py", "│ print('filled')"),
        ("uv run python fill.py", "│ print('filled')"),
        (
            "echo ls > src/ship.sh; sh src/ship.sh",
            "No preview: it depends on what `> src/ship.sh`",
        ),
    ]);
}

#[test]
fn a_long_script_goes_on_below_and_its_unseen_end_is_approved_too() {
    let shop = Shop::new();
    shop.sh("seq -f 'step%g' 100 > ship.sh");
    assert_has_all(
        shop.card("sh ship.sh"),
        &[
            "│ step6\nand 94 more, continued below\n",
            "Continued: ship.sh, 100 lines\n│ step7\n",
            "│ step60\nand 40 more, not shown",
        ],
    );
    assert!(shop.approval_survives("sh ship.sh", "touch ship.sh"));
    assert!(!shop.approval_survives("sh ship.sh", "echo step101 >> ship.sh"));
}

#[test]
fn a_task_is_quoted_with_what_it_runs() {
    let shop = Shop::new();
    let scripts = r#"{"scripts": {"test": "jest", "predeploy": "tsc", "deploy": "./ship.sh"}}"#;
    shop.home.put_outside("shop/package.json", scripts);
    shop.put_script("shop/ship.sh", "scp shop live:\n");
    shop.home.put_outside(
        "shop/Makefile",
        "deploy: build\n\tscp shop $(TO)\nbuild:\n\tcc shop.c\n",
    );
    shop.home
        .put_outside("shop/justfile", "deploy:\n  scp shop live:\n");
    shop.assert_cards(&[
        (
            "npm run deploy",
            "Task: as written in package.json\n│ predeploy: tsc\n│ deploy: ./ship.sh\n\
             Script: ship.sh, 1 line\n│ scp shop live:\n",
        ),
        (
            "make deploy",
            "│ deploy: build\n│   scp shop $(TO)\n│ build:\n│   cc shop.c\n",
        ),
        (
            "just deploy",
            "not worked out\n│ deploy:\n│   scp shop live:\n",
        ),
    ]);
    assert!(!shop.approval_survives("npm run deploy", "echo reboot >> ship.sh"));
}

#[test]
fn neither_an_allowed_task_nor_a_script_that_is_yet_to_be_built_is_quoted() {
    let shop = Shop::new();
    shop.home.set("gate.profile", json!("balanced"));
    let scripts = r#"{"scripts": {"test": "jest", "deploy": "tsc && node dist/ship.js"}}"#;
    shop.home.put_outside("shop/package.json", scripts);
    shop.home.put_outside("shop/dist/ship.js", "stale()");
    let card = shop.card("npm test && npm run deploy");
    assert_has(&card, "│ deploy: tsc");
    assert!(!card.contains("jest") && !card.contains("stale"), "{card}");
}
