//! Risky commands are found in the scripts and the tasks that a call names.

use super::{PolicyFixture, assert_ruling};
use crate::base::model::effect::Effect::{Destructive, Outward, Routine, Sensitive, Unknown};
use crate::base::model::gate::Verdict::{Allow, Ask, Deny};

const PACKAGE: &str = r#"{"scripts": {
    "build": "rm -rf dist out.log && tsc && frobnicate $X",
    "test": "npm run lint && vitest",
    "postlint": "git push",
    "check": "npm run check",
    "eslint": "npm publish"
}}"#;

#[test]
fn a_task_is_routine_by_its_name_unless_its_definition_is_risky() {
    let fixture = PolicyFixture::balanced();
    fixture.write("package.json", PACKAGE);
    fixture.write(
        "web/Makefile",
        "all: tidy\n\tcc x.c\ntidy:\n\tgit clean -fd\nlint:\n\tcc -c x.c\n",
    );
    fixture.write("justfile", "test:\n  kubectl apply -f x\n");
    fixture.write("mise-tasks/test/unit", "#!/usr/bin/env bash\ngit push\n");
    fixture.write(
        "packages/api/package.json",
        r#"{"scripts": {"build": "git push"}}"#,
    );
    fixture.write("tools/Makefile", "include mk/*.mk\n");
    fixture.write("tools/mk/tests.mk", "test-%:\n\tgit push\n");
    fixture.assert_effects(&[
        ("pnpm --filter api build", Outward),
        ("make -C tools test-unit", Outward),
        ("npm run build", Routine),
        ("npm run check", Routine),
        ("npm test", Outward),
        ("cd src && pnpm test", Outward),
        ("pnpm eslint", Outward),
        ("make -C web lint", Routine),
        ("make -C web", Destructive),
        ("just test", Outward),
        ("mise run test:unit", Outward),
        ("echo 'lint: ; x' > Makefile; make lint", Unknown),
    ]);
    let description = fixture.judge_command("npm test").description;
    assert_eq!(
        description,
        "Pushes to the remote (`git push` in package.json)"
    );
}

#[test]
fn a_file_of_tasks_reads_the_same_however_it_is_saved() {
    let fixture = PolicyFixture::balanced();
    for (file, text, command) in [
        (
            "package.json",
            "{\n\"scripts\": {\"test\": \"git push\"}\n}\n",
            "npm test",
        ),
        ("Makefile", "test: \n\tgit \\\n\t push\n", "make test"),
        ("justfile", "test: \n  git push\n", "just test"),
        ("mise.toml", "[tasks]\ntest = 'git push'\n", "mise run test"),
        (
            "Taskfile.yml",
            "tasks: \n  test: \n    - git push\n",
            "task test",
        ),
        ("x.sh", "#!/bin/sh\ngit push\n", "./x.sh"),
    ] {
        fixture.write(file, &format!("\u{FEFF}{}", text.replace('\n', "\r\n")));
        fixture.assert_effects(&[(command, Outward)]);
    }
}

#[test]
fn a_script_is_unknown_unless_it_holds_a_risky_command() {
    let fixture = PolicyFixture::balanced();
    fixture.write("quiet.sh", "#!/bin/sh\nset -e\ncargo test\nrm -rf \"$1\"\n");
    fixture.write("outer.sh", "#!/bin/bash\nif true; then\n  . ./inner\nfi\n");
    fixture.write("inner", "git push --force\n");
    fixture.write("tool.py", "#!/usr/bin/env python3\ngit push\n");
    fixture.assert_effects(&[
        ("./quiet.sh", Unknown),
        ("./tool.py", Unknown),
        ("python3 scripts/deploy_site.py", Outward),
        ("./outer.sh", Destructive),
        ("bash -e outer.sh now", Destructive),
        ("uv run ./outer.sh", Destructive),
        ("cat > new.sh <<'EOF'\ngit push\nEOF\nsh new.sh", Outward),
        ("echo 'git push' > new.sh && sh new.sh", Outward),
    ]);
}

#[test]
fn deny_rules_and_self_protection_see_into_definitions() {
    let mut fixture = PolicyFixture::balanced();
    fixture.write("package.json", PACKAGE);
    fixture.write("approve.sh", "mudpuppy approvals approve 1\n");
    fixture.write("outer.sh", "./approve.sh\n");
    fixture.set_rules(&[
        "decision = 'allow'; tool = '*'",
        "decision = 'deny'; command = 'git push'",
    ]);
    fixture.assert_verdicts(&[("npm run build", Allow), ("npm test", Deny)]);
    let ruling = fixture.judge_command("./outer.sh");
    assert_ruling(&ruling, Ask, "for the owner alone");
    assert_eq!(ruling.effect, Sensitive);
}
