//! The real binary under kills, crowds, a hostile machine and oversized input. docs/reliability.md says how to run it long.

mod crowd;
mod kills;
mod limits;
mod machine;

use std::process::Command;

use crate::support::{Home, PROGRAM};

fn setting(variable: &str, default: u64) -> u64 {
    std::env::var(variable).map_or(default, |value| value.parse().unwrap())
}

impl Home {
    /// Started by a shell that has run `limits` first.
    fn limited(&self, limits: &str, arguments: &[&str]) -> Command {
        self.command_of(
            "/bin/sh".as_ref(),
            &[
                &["-c", &format!("{limits}; exec \"$0\" \"$@\""), PROGRAM],
                arguments,
            ]
            .concat(),
        )
    }

    fn count(&self, query: &str) -> u64 {
        let database = rusqlite::Connection::open(self.path("data/mudpuppy.db")).unwrap();
        database
            .query_row(&format!("SELECT count(*) FROM {query}"), [], |row| {
                row.get::<_, u32>(0)
            })
            .unwrap()
            .into()
    }

    #[track_caller]
    fn assert_sound(&self) {
        self.ok(&["audit", "verify"]);
        assert_eq!(
            self.count("pragma_integrity_check WHERE integrity_check = 'ok'"),
            1
        );
        assert_eq!(self.count("requests WHERE claimed"), 0);
    }
}
