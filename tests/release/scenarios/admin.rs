//! Setting up and looking after a home: hosts, backups, the audit log and the passphrase.

use serde_json::json;

use crate::release::recorder::Recorder;

const PASSPHRASE_LINE: &str = "newts at dawn\n";

pub fn run(recorder: &mut Recorder) {
    recorder.run("version");
    recorder.run("--home new-home init --presence off");
    recorder.run_for_shape("--home demo-home demo --seed-only");
    leave_history(recorder);
    for host in ["claude", "codex", "gemini", "cursor"] {
        recorder.run_for_shape(&format!("setup {host} --print"));
    }
    recorder.run("doctor");

    recorder.run("audit tail -n 1");
    recorder.run("audit search drill --tool halt --source cli");
    recorder.run_for_shape("audit stats");
    recorder.run_for_shape("audit verify");
    recorder.run("backup whole.tar --with-secrets");
    recorder.run("--home new-home restore whole.tar --yes");

    let log = recorder.home.read("data/audit.log");
    recorder
        .home
        .write("data/audit.log", log.replace("a drill", "a trick"));
    recorder.run_for_shape("audit verify");
    recorder.home.write("data/audit.log", log);
    require_stored_passphrase(recorder);
    recorder.run_on_terminal("passphrase --remove", PASSPHRASE_LINE);
}

/// Leaves a rotated audit log, a stored passphrase, and the audit lines of rare events.
pub fn leave_history(recorder: &mut Recorder) {
    recorder.run("backup first.tar");
    recorder.run_for_shape("audit rotate");
    recorder.run("backup second.tar");
    recorder.run("restore second.tar --yes");
    recorder.run_for_shape("setup claude --yes --no-rules");
    recorder.run_for_shape("setup claude --yes --remove");

    let torn_log = recorder.home.read("data/audit.log") + r#"{"unfinished": "#;
    recorder.home.write("data/audit.log", torn_log);
    recorder.run("halt --reason 'a drill'");
    recorder.run("status");
    let mut agent = recorder.agent();
    recorder.call(
        &mut agent,
        "memory_add",
        json!({"content": "Said during a halt"}),
    );
    recorder.run("resume");

    recorder.run("config set budget.requests 1");
    let id = recorder.queue(
        &mut agent,
        "approval_request",
        json!({"summary": "One more?"}),
    );
    recorder.call(
        &mut agent,
        "approval_request",
        json!({"summary": "One too many?"}),
    );
    recorder.run("status");
    recorder.run(&format!("approvals deny {id}"));
    recorder.run("config set budget.requests null");

    recorder.run_on_terminal("passphrase", &PASSPHRASE_LINE.repeat(2));
    recorder.run_on_terminal("resume", "a wrong guess\n");
    recorder.run_on_terminal("config set security.presence off", PASSPHRASE_LINE);
}

/// Turns the passphrase on again, and uses the one that [`leave_history`] stored.
pub fn require_stored_passphrase(recorder: &mut Recorder) {
    recorder.run("config set security.presence passphrase");
    recorder.run("resume");
    recorder.run_on_terminal("resume", PASSPHRASE_LINE);
}
