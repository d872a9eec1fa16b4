//! One call is answered at the agent's terminal, in the console and on the phone at the same time.

use std::time::Duration;

use rustix::process::{Pid, Signal, WaitOptions, kill_process, waitpid};
use serde_json::{Value, json};

use super::number_from_env;
use crate::bot::fake::Fake;
use crate::bot::{ADA, bot_with_project};
use crate::support::hook::{Hook, Reading};
use crate::support::{Home, Pty, assert_has, eventually, text};

/// A call that Claude Code's prompt and a card both ask about.
struct OpenCall<'a> {
    home: &'a Home,
    command: String,
    payload: Value,
    hook: Hook,
    id: String,
}

impl<'a> OpenCall<'a> {
    fn start(home: &'a Home, number: u64) -> Self {
        let command = format!("make job-{number}-of-many");
        let mut payload = home.shell_payload("claude", &command);
        payload["tool_use_id"] = json!(command);
        assert_eq!(
            home.terminal_event(&payload, "PreToolUse").reading(),
            Reading::Asks
        );
        Self {
            hook: home.terminal_event(&payload, "PermissionRequest"),
            id: home.call_card(),
            home,
            command,
            payload,
        }
    }

    /// Claude Code runs the call, and then reports its end.
    fn say_yes_at_terminal(&self) -> Hook {
        self.home.terminal_event(&self.payload, "PostToolUse")
    }

    fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.hook.child), signal).unwrap();
    }

    /// Stops the waiting hook at a moment when it does not hold the write lock.
    fn freeze(&self) {
        let database = rusqlite::Connection::open(self.home.path("data/mudpuppy.db")).unwrap();
        database.execute_batch("BEGIN IMMEDIATE").unwrap();
        self.signal(Signal::STOP);
        waitpid(
            Some(Pid::from_child(&self.hook.child)),
            WaitOptions::UNTRACED,
        )
        .unwrap();
    }

    /// Waits for the hook. Checks that the card has one decision, and that the timeline and the last
    /// verdict in the audit log agree with what happened. Returns the card's decision.
    fn check_record(self, has_terminal_said_yes: bool) -> String {
        let Self {
            home,
            command,
            hook,
            id,
            ..
        } = self;
        let has_run = hook.reading() == Reading::Allowed || has_terminal_said_yes;
        let verdict = if has_run { "allow" } else { "deny" };

        let mut decisions = home.audit_entries_of("request_approved");
        decisions.extend(home.audit_entries_of("request_denied"));
        decisions.retain(|entry| entry["input"]["id"] == id.as_str());
        assert_eq!(decisions.len(), 1, "{decisions:#?}");
        assert_eq!(
            decisions[0]["output"]["status"],
            home.request(&id)["status"]
        );

        let mut verdicts = home.audit_entries_of("tool_call");
        verdicts.retain(|entry| entry["input"]["call"] == command.as_str());
        assert_eq!(
            verdicts.last().unwrap()["output"]["decision"],
            verdict,
            "{verdicts:#?}"
        );

        let rows = format!("calls WHERE summary = '{command}'");
        let outcome = if has_terminal_said_yes {
            "= 'ok'"
        } else {
            "IS NULL"
        };
        let true_rows = format!("{rows} AND decision = '{verdict}' AND outcome {outcome}");
        assert_eq!(
            [home.count(&rows), home.count(&true_rows)],
            [1, 1],
            "{verdicts:#?}"
        );
        home.status_and_place(&id)
    }
}

#[test]
fn a_call_that_ran_is_on_record_whichever_hook_hears_first_of_the_owners_denial() {
    for is_report_first in [true, false] {
        let home = Home::gated();
        let mut call = OpenCall::start(&home, 1);
        call.freeze();
        home.ok(&["approvals", "deny", &call.id]);
        if is_report_first {
            call.say_yes_at_terminal().reply();
            call.signal(Signal::CONT);
        } else {
            call.signal(Signal::CONT);
            eventually(
                || "the hook to end".to_owned(),
                || call.hook.child.try_wait().unwrap(),
            );
            call.say_yes_at_terminal().reply();
        }
        assert_eq!(call.check_record(true), "denied via cli");
        assert_has(home.read("data/audit.log"), "too late");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn an_approval_does_not_count_once_the_terminal_has_said_no() {
    let home = Home::gated();
    let call = OpenCall::start(&home, 1);
    // The approval is stored by hand under the lock, so that the hook finds it only after the signal.
    let database = rusqlite::Connection::open(home.path("data/mudpuppy.db")).unwrap();
    database.execute_batch("BEGIN IMMEDIATE").unwrap();
    call.signal(Signal::TERM);
    database
        .execute_batch("UPDATE requests SET status = 'approved', decided_at = 0, decided_by = 'owner', decided_via = 'cli'")
        .unwrap();
    // The thread that listens for signals ends once it has passed one on.
    let threads = format!("/proc/{}/task", call.hook.child.id());
    let has_seen_signal = || {
        let threads = std::fs::read_dir(&threads).unwrap().flatten();
        let mut names = threads.flat_map(|it| std::fs::read_to_string(it.path().join("comm")));
        names.all(|name| name != "signals\n").then_some(())
    };
    eventually(|| "the hook to see the signal".to_owned(), has_seen_signal);
    database.execute_batch("COMMIT").unwrap();

    assert_has(call.hook.reading().reason(), "too late");
    assert_eq!(home.audited_verdicts(), ["ask by host", "deny by host"]);
}

#[derive(Clone, Copy, PartialEq)]
enum Place {
    Terminal,
    Console,
    Phone,
}

#[test]
fn of_the_terminal_the_console_and_the_phone_one_answer_wins() {
    let (home, fake, _daemon) = bot_with_project();
    let console = home.console(120, 40);
    for round in 0..number_from_env("RACES", 6) {
        race(&home, &fake, &console, round);
    }
    home.assert_consistent();
}

/// The number of the round picks the order of the places, their answers, and the time between them.
fn race(home: &Home, fake: &Fake, console: &Pty, round: u64) {
    let call = OpenCall::start(home, round);
    let card = fake.wait_for(ADA, &call.command);
    console.wait_for(&call.command);
    console.settle(Duration::from_millis(700));

    let mut places = [Place::Terminal, Place::Console, Place::Phone];
    places.rotate_left(round as usize % 3);
    let says_yes = |place| (place == Place::Terminal) == round.is_multiple_of(2);
    let button = if says_yes(Place::Phone) {
        "Approve"
    } else {
        "Deny"
    };
    let labels = card.button_labels();
    let label = labels.iter().find(|it| it.starts_with(button)).unwrap();
    if !says_yes(Place::Console) {
        console.press("d");
        console.wait_for("reason (optional)");
    }
    let earlier_taps = fake.state().tap_answers.len();
    let gap = Duration::from_millis([0, 200, 5, 20, 60][round as usize % 5]);
    let mut report = None;
    for place in places {
        match place {
            Place::Terminal if says_yes(place) => report = Some(call.say_yes_at_terminal()),
            Place::Terminal => call.signal(Signal::TERM),
            Place::Console => console.send(if says_yes(place) { "a" } else { "\r" }),
            Place::Phone => fake.tap_without_waiting(ADA, ADA, &card, &card.button_data(label)),
        }
        // This sleep spreads the answers out. It does not wait for a condition.
        std::thread::sleep(gap);
    }
    let has_terminal_said_yes = report.map(Hook::reply).is_some();
    let tap_answer = eventually(
        || "the answer to the tap".to_owned(),
        || fake.state().tap_answers.get(earlier_taps).cloned(),
    );

    let decision = call.check_record(has_terminal_said_yes);
    let (status, via) = decision.split_once(" via ").unwrap();
    let (winner, shown) = match via {
        "terminal" => (Place::Terminal, "at the agent's own terminal"),
        "telegram" => (Place::Phone, "by you"),
        _ => (Place::Console, "in the console"),
    };
    println!("round {round}: {decision}");
    assert_eq!(status == "approved", says_yes(winner), "{decision}");
    assert_eq!(
        text(&tap_answer["text"]).contains("already"),
        winner != Place::Phone,
        "{tap_answer}"
    );
    let find_closed = || {
        let mut sent = fake.sent_to(ADA).into_iter();
        sent.find(|it| it.id == card.id && it.button_labels().is_empty())
    };
    let closed = eventually(|| "the card to close".to_owned(), find_closed);
    assert_has(&closed.text, shown);
    assert_eq!(
        closed.text.starts_with('✓'),
        says_yes(winner),
        "{}",
        closed.text
    );
    console.wait_for("Nothing is waiting");
}
