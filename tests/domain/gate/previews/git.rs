//! Pushes, and git commands that discard work.

use serde_json::json;

use super::{Shop, without_ids};
use crate::support::{assert_has, assert_has_all};

/// The remote's `fix-tax` has one commit that the local one lacks, and lacks two that it has.
fn diverged_shop() -> Shop {
    let shop = Shop::new();
    shop.commit("Work of a colleague");
    shop.sh("git push -q; git reset -q --hard HEAD~");
    shop.commit("Add a test");
    shop.commit("Round tax per line");
    shop
}

/// It has a changed, a staged, a merely touched, an untracked and an ignored file.
fn untidy_shop() -> Shop {
    let shop = Shop::new();
    shop.sh("
        echo '// more' >> src/main.rs
        echo new > src/tax.rs; git add src/tax.rs
        touch -t 202001010000 README.md
        echo idea > notes.txt; mkdir target; echo binary > target/shop");
    shop
}

#[test]
fn a_forced_push_shows_what_it_overwrites_and_then_what_it_sends() {
    let shop = diverged_shop();
    for command in [
        "git push --force origin fix-tax",
        "git push -f",
        "git push --force-with-lease origin HEAD",
        "cd src && timeout 60 git -C .. push origin +HEAD:refs/heads/fix-tax 2>&1 | tail -3",
        "bash -c 'git status && git push -f'",
    ] {
        assert_has(
            without_ids(&shop.card(command)),
            "Would lose: 1 commit on origin/fix-tax, as of the last fetch\n\
             │ Work of a colleague\n\
             Would push: 2 commits to origin/fix-tax\n│ Round tax per line\n│ Add a test\n",
        );
    }
}

#[test]
fn branches_that_go_together_do_not_keep_each_others_commits() {
    let shop = Shop::new();
    shop.commit("Only on these two");
    shop.sh("git push -q origin HEAD:one HEAD:two");
    shop.assert_cards(&[
        ("git push origin --delete one", "with 0 commits on no other"),
        (
            "git push origin --delete one two",
            "origin/one, with 1 commit on no other",
        ),
        (
            "git push origin :one +main:two",
            "origin/one, with 1 commit on no other",
        ),
        (
            "git push --force-with-lease=one origin main:one main:two",
            "No preview: its lease",
        ),
        (
            "git push -nf origin main:one",
            "No preview: it is a dry run",
        ),
    ]);
}

#[test]
fn other_pushes_say_what_git_will_do() {
    let shop = diverged_shop();
    shop.assert_cards(&[
        ("git push", "git will refuse, as that is 1 commit ahead"),
        (
            "git push origin HEAD:main",
            "2 commits to origin/main, as of",
        ),
        ("git push -f origin HEAD:main", "none there is lost"),
        (
            "git push origin HEAD:fresh",
            "2 commits to origin/fresh, a new branch",
        ),
        (
            "git push origin :fix-tax",
            "Would lose: origin/fix-tax, with 1 commit on no other",
        ),
        (
            "git push origin --delete main",
            "origin/main, with 0 commits on no other",
        ),
        ("git push --tags origin main", "but it pushes tags too"),
    ]);
    shop.sh("for n in 1 2 3 4 5; do git commit -q --allow-empty -m $n; done");
    assert_has_all(
        shop.card("git push origin HEAD:main"),
        &["7 commits to", "and 2 more, not shown"],
    );
}

#[test]
fn a_push_goes_where_gits_settings_send_it() {
    let shop = diverged_shop();
    shop.sh("git config branch.fix-tax.merge refs/heads/main; git config push.default upstream");
    shop.assert_cards(&[
        ("git push", "2 commits to origin/main"),
        (
            "git push origin fix-tax",
            "No preview: git's settings choose",
        ),
    ]);
    shop.sh("git config remote.origin.push refs/heads/main:refs/heads/live");
    assert_has(shop.card("git push"), "No preview: git's settings choose");
}

#[test]
fn what_cannot_be_known_has_no_preview_and_says_why() {
    let shop = diverged_shop();
    shop.sh("git tag v1");
    for (command, why) in [
        (
            "git push -f origin $BRANCH",
            "one of its words is not known",
        ),
        (
            "git push origin HEAD~$((1+1)):main",
            "one of its words is not known",
        ),
        (
            "git push --no-thin",
            "an option that mudpuppy does not know",
        ),
        (
            "git --git-dir=../other push",
            "an option that mudpuppy does not know",
        ),
        (
            "cd ../origin.git; git push",
            "folder in which it runs is not certain",
        ),
        ("cd \"${X:-.}\" && git push", "No preview"),
        ("GIT_DIR=../other git push", "it depends on what `GIT_DIR"),
        (
            "git switch main && git push -f",
            "it depends on what `git switch",
        ),
        (
            "git commit --amend -m x && git push -f",
            "it depends on what `git commit",
        ),
        (
            "git stash && git stash drop",
            "it depends on what `git stash",
        ),
        ("git push --mirror", "only the push of a named branch"),
        ("git push origin v1", "only the push of a named branch"),
        ("git push ../origin.git main", "is not a named remote"),
        ("git submodule foreach 'git push -f'", "Runs:"),
        ("chroot ../elsewhere git push -f", "Runs:"),
    ] {
        let card = shop.card(command);
        assert_has(&card, why);
        assert!(!card.contains("Would "), "{card}");
    }
}

#[test]
fn a_push_after_a_commit_says_that_it_is_incomplete() {
    assert_has(
        Shop::new().card("git add -A && git commit -m Tax && git push"),
        "0 commits to origin/fix-tax, as of the last fetch\nbut `git commit` runs first",
    );
}

#[test]
fn a_command_that_overwrites_files_names_the_changes_that_it_loses() {
    let shop = untidy_shop();
    let both = "changes to 2 files\n│ src/main.rs\n│ src/tax.rs (staged)\n";
    let unstaged = "changes to 1 file\n│ src/main.rs\n";
    shop.assert_cards(&[
        ("git reset --hard", both),
        ("git -C src reset --hard", both),
        ("git switch -f main", both),
        ("git checkout -f main", both),
        ("git restore -SW .", both),
        ("git checkout -- .", unstaged),
        ("git checkout HEAD src", unstaged),
        ("cd src && git restore '*.rs'", unstaged),
        ("git checkout README.md", "Would lose: nothing"),
    ]);
}

#[test]
fn a_hard_reset_names_the_commits_and_the_untracked_files_that_it_loses() {
    let shop = Shop::new();
    shop.sh("git rm -q README.md; git commit -qm 'Drop the README'; echo draft > README.md");
    assert_has(
        without_ids(&shop.card("git reset --hard origin/main")),
        "│ README.md (untracked, and in the way)\n\
         Would lose: 1 commit on no other branch or tag\n│ Drop the README\n",
    );
    shop.sh("git push -q; rm README.md");
    assert_has(shop.card("git reset --hard HEAD~"), "Would lose: nothing");
}

#[test]
fn a_clean_names_what_it_deletes_and_deletes_nothing_yet() {
    let shop = untidy_shop();
    shop.assert_cards(&[
        (
            "git clean -fd",
            "1 file that git cannot bring back\n│ notes.txt\n",
        ),
        ("git clean -ffdxq", "│ .env\n│ notes.txt\n│ target/\n"),
        ("git clean -f -e notes.txt", "Would delete: nothing"),
    ]);
    shop.sh("test -f notes.txt; test -f target/shop");
}

#[test]
fn dropping_a_stash_or_a_branch_names_what_was_only_there() {
    let shop = untidy_shop();
    shop.sh("git stash -qu -m First; echo x >> README.md; git stash -q -m Second");
    shop.commit("An experiment");
    shop.sh("git branch copy; git switch -q main");
    shop.assert_cards(&[
        (
            "git stash drop",
            "stash@{0}, with changes to 1 file (On fix-tax: Second)\n│ README.md",
        ),
        (
            "git stash drop stash@{1}",
            "│ src/main.rs\n│ src/tax.rs\n│ notes.txt\n",
        ),
        (
            "git stash clear",
            "2 in all\n│ stash@{0} On fix-tax: Second\n",
        ),
        ("git branch -D fix-tax", "Would lose: nothing"),
        (
            "git branch -D fix-tax copy",
            "Would lose: 1 commit on no other branch",
        ),
    ]);
}

#[test]
fn an_approval_of_a_push_holds_only_for_the_commits_that_were_shown() {
    let shop = diverged_shop();
    let push = "git push -f";
    assert!(shop.approval_survives(push, "echo x > notes.txt; git branch spare"));
    assert!(!shop.approval_survives(push, "git commit -q --allow-empty -m Late"));
    let fetch_more = "git update-ref refs/remotes/origin/fix-tax \
                      $(git commit-tree -p origin/fix-tax -m More HEAD^{tree})";
    assert!(!shop.approval_survives(push, fetch_more));
}

#[test]
fn an_approval_of_a_discard_survives_churn_but_not_new_work() {
    let shop = untidy_shop();
    let churn = "mktemp target/XXXXXX; mktemp XXXXXX | xargs -I{} mv {} {}.log";
    for command in ["git reset --hard", "git clean -fdx"] {
        assert!(shop.approval_survives(command, churn), "{command}");
    }
    assert!(!shop.approval_survives("git reset --hard", "echo more >> README.md"));
    assert!(!shop.approval_survives("git clean -fdx", "echo more > plan.txt"));
}

#[test]
fn the_json_of_a_request_has_its_previews() {
    let shop = untidy_shop();
    let waiting = shop.ask("git restore src");
    let expected = json!([{
        "kind": "loss", "summary": "uncommitted changes to 1 file", "losesWork": true,
        "caveats": [], "lines": ["src/main.rs"], "omittedLines": 0,
    }]);
    assert_eq!(
        shop.home.request(&waiting.id)["payload"]["previews"],
        expected
    );
    shop.answer(waiting, "deny");
}
