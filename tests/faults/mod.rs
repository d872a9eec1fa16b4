//! The built program under kills, many processes at once, a failing machine and oversized input.
//! `docs/reliability.md` says how to run these tests for longer.

mod crowd;
mod full_disk;
mod kills;
mod limits;
mod lost_home;
mod machine;
mod old_binary;
mod prune_kills;
mod races;
mod sessions;
mod stopped;

use std::process::Command;

use crate::release::fixture::Release;
use crate::support::{Home, PROGRAM};

fn number_from_env(variable: &str, default: u64) -> u64 {
    std::env::var(variable).map_or(default, |value| value.parse().unwrap())
}

impl Home {
    /// The home that the first release left, which no later version has opened yet.
    fn released() -> Self {
        let home = Self::uninitialised();
        let release = Release::named("v1");
        home.advance(release.manifest().now - home.now());
        release.unpack_home(&home);
        std::fs::create_dir_all(home.outside("shop/.git")).unwrap();
        home
    }

    /// A command that runs under `limits`, which are shell commands such as `ulimit`.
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

    /// Counts the rows of a table. `query` is what follows `FROM`.
    fn count(&self, query: &str) -> u64 {
        let database = rusqlite::Connection::open(self.path("data/mudpuppy.db")).unwrap();
        database
            .query_row(&format!("SELECT count(*) FROM {query}"), [], |row| {
                row.get::<_, u32>(0)
            })
            .unwrap()
            .into()
    }

    /// Asserts that the audit log verifies, the database is intact and no work is left half done.
    #[track_caller]
    fn assert_consistent(&self) {
        self.ok(&["audit", "verify"]);
        assert_eq!(
            self.count("pragma_integrity_check WHERE integrity_check = 'ok'"),
            1
        );
        assert_eq!(self.count("requests WHERE claimed"), 0);
    }
}
