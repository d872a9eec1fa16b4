//! A preview runs nothing of the agent's, writes nothing, and shows no secret.

use serde_json::json;

use super::Shop;
use crate::support::{assert_has, token};

#[rustfmt::skip]
const TRAPS: &[&str] = &[
    "alias", "clean", "environment", "external-diff", "fake-git", "fsmonitor", "gpg", "hook",
    "lazy-fetch", "process", "smudge", "submodule", "textconv",
];

/// Makes a repository in which each program that git can be told to run leaves a file in `fired`.
fn trapped_shop() -> Shop {
    let mut shop = Shop::new();
    let fired = shop.home.outside("fired").display().to_string();
    for name in TRAPS.iter().chain(&["pager"]) {
        let script = format!("#!/bin/sh\n: > '{fired}/{name}'\nexit 1\n");
        shop.put_script(&format!("traps/{name}"), &script);
    }
    shop.sh(r#"
        traps=$(cd ../traps; pwd); mkdir ../fired
        git init -q module; (cd module; echo a > a; git add a; git commit -qm A)
        echo data > data.bin; git add . 2>/dev/null; git commit -qm 'Add a module'
        echo stashed >> README.md; git stash -q
        printf 'tree %s\nparent %s\nauthor A <a@b> 1 +0000\ncommitter A <a@b> 1 +0000\n%b\n\nSigned\n' \
            $(git rev-parse HEAD^{tree} HEAD) \
            'gpgsig -----BEGIN PGP SIGNATURE-----\n x\n -----END PGP SIGNATURE-----' > ../signed
        git update-ref HEAD $(git hash-object -w -t commit ../signed)
        git update-ref --create-reflog refs/stash HEAD; git branch spare
        echo more >> src/main.rs; touch -t 202001010000 README.md data.bin module/a
        mkdir bin; cp ../traps/fake-git bin/git; cp ../traps/fake-git git
        printf '*.md filter=plain\n*.rs diff=rust\n*.bin filter=long\n' > .gitattributes
        for hook in post-index-change reference-transaction pre-push; do
            cp ../traps/hook .git/hooks/$hook
        done
        git -C module config core.fsmonitor $traps/submodule
        while read key value; do git config $key "$value"; done <<END
            filter.plain.clean $traps/clean
            filter.plain.smudge $traps/smudge
            filter.long.process $traps/process
            diff.rust.textconv $traps/textconv
            diff.external $traps/external-diff
            core.pager $traps/pager
            pager.rev-list true
            alias.ship !$traps/alias
            gpg.program $traps/gpg
            log.showSignature true
            remote.origin.promisor true
            remote.origin.uploadpack $traps/lazy-fetch
            core.fsmonitor $traps/fsmonitor
END"#);
    let path = |relative: &str| shop.home.outside(relative).display().to_string();
    shop.variables = vec![
        ("PATH", format!("{}:.::/usr/bin:/bin", path("shop/bin"))),
        ("GIT_TRACE", path("fired/environment")),
    ];
    shop
}

const MISSING_COMMIT: &str = "1234567890123456789012345678901234567890";

#[test]
fn a_preview_runs_nothing_that_the_repository_or_the_environment_names() {
    let shop = trapped_shop();
    let list_files = "find . -type f -exec cksum {} + | sort; ls -lR .git";
    let before = shop.sh(list_files);
    shop.assert_cards(&[
        ("git push -f", "Would push: 2 commits"),
        ("git reset --hard main", "│ src/main.rs"),
        ("git checkout HEAD -- .", "changes to 1 file"),
        ("git restore .", "changes to 1 file"),
        ("git switch -f main", "Would lose"),
        ("git clean -ffdx", "│ bin/"),
        ("git stash clear", "2 in all"),
        ("git stash drop 1", "│ README.md"),
        ("git branch -D spare", "Would lose: nothing"),
        ("rm -rf src module data.bin README.md", "Would delete"),
        (
            &format!("git reset --hard {MISSING_COMMIT}"),
            "git knows no commit",
        ),
        ("git ship", "Runs:"),
    ]);
    assert_eq!(shop.sh("ls ../fired"), "");
    assert_eq!(shop.sh(list_files), before);

    // The traps are real: each goes off under plain git. Only a pager needs a terminal for that.
    shop.sh(&format!(
        "set +e
         git diff src; git diff --no-ext-diff src; git log -1; git ship
         git hash-object README.md; git hash-object data.bin; git cat-file --filters HEAD:README.md
         git cat-file -t {MISSING_COMMIT}; git branch other; git status module
         GIT_TRACE=$PWD/../fired/environment git version; PATH=$PWD/bin git version; true"
    ));
    assert_eq!(shop.sh("ls ../fired").lines().collect::<Vec<_>>(), TRAPS);
}

#[test]
fn a_repository_that_makes_git_hang_still_gets_its_card() {
    let shop = Shop::new();
    shop.sh("mkfifo ../pipe; git config include.path ../../pipe");
    let waiting = shop.start(&[], &shop.home.shell_payload("claude", "git push"));
    assert_has(&waiting.card, "No preview: it would take too long");
    assert!(shop.answer(waiting, "approve").runs());

    // Opening a pipe for writing without waiting fails unless someone still has it open to read.
    let flags = rustix::fs::OFlags::WRONLY | rustix::fs::OFlags::NONBLOCK;
    let opened = rustix::fs::open(shop.home.outside("pipe"), flags, rustix::fs::Mode::empty());
    assert_eq!(opened.err(), Some(rustix::io::Errno::NXIO));
}

#[test]
fn no_credential_is_shown_or_stored() {
    let shop = Shop::new();
    shop.sh(
        "echo PASSWORD_OF_THE_SHOP > .env; ln -s .env soft.sh; ln .env hard.sh; mkfifo pipe.sh",
    );
    shop.put_script("shop/ship.sh", &format!("upload {}\n", token()));
    shop.assert_cards(&[
        ("bash .env", "No preview: .env may hold credentials"),
        ("bash soft.sh", "No preview: .env may hold credentials"),
        ("bash hard.sh", "No preview: hard.sh is a hard link"),
        ("bash pipe.sh", "Runs: bash pipe.sh"),
        ("bash ship.sh", "│ upload "),
    ]);
    for secret in ["PASSWORD_OF_THE_SHOP", &token()] {
        assert_eq!(shop.home.files_holding(secret), Vec::<String>::new());
    }
}

#[test]
fn a_files_name_or_text_cannot_pose_as_a_line_of_the_preview() {
    let shop = Shop::new();
    shop.home.put_outside("shop/old/a\nbut it is safe", "");
    shop.put_script("shop/ship.sh", "scp a b:\nbut it is safe\n\x1b[2J");
    for command in ["rm -r old", "sh ship.sh"] {
        let card = shop.card(command);
        assert_has(&card, "but it is safe");
        assert!(
            !card.contains("\nbut it") && !card.contains('\x1b'),
            "{card}"
        );
    }
}

#[test]
fn nothing_is_looked_up_for_an_agent_that_may_be_somewhere_else() {
    let mut shop = Shop::new();
    let payload = shop.home.shell_payload("claude", "git push");
    let input = json!({"command": "git push", "runIn": "../other"});
    let with_unknown_argument = shop.home.tool_payload("claude", "Bash", input);
    let assert_no_preview = |shop: &Shop, flags: &[&str], payload| {
        let waiting = shop.start(flags, payload);
        assert!(!waiting.card.contains("Would push"), "{}", waiting.card);
        shop.answer(waiting, "deny");
    };
    assert_no_preview(&shop, &["--remote"], &payload);
    assert_no_preview(&shop, &[], &with_unknown_argument);
    shop.variables.push(("GIT_DIR", "../other".to_owned()));
    assert_no_preview(&shop, &[], &payload);
}
