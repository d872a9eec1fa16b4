//! Every command, flag and choice of value, and the exit codes.

use crate::release::recorder::Recorder;

pub fn run(recorder: &mut Recorder) {
    // The parser reads up to `--help` and rejects what it does not know, so nothing is carried out.
    for line in include_str!("command_lines.txt").lines() {
        if !line.is_empty() && !line.starts_with('#') {
            recorder.run_for_exit_code(&format!("{line} --help"));
        }
    }
    for line in [
        "",
        "-h",
        "-V",
        "-v",
        "--version",
        "help",
        "help memory",
        "man",
        "completions bash",
    ] {
        recorder.run_for_exit_code(line);
    }
    recorder.run_for_exit_code("approvals show");
    recorder.run("approvals show 0000");
    recorder.run("config set security.presence terminal");
    recorder.run("resume");
}
