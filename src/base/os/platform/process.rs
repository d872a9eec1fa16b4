//! Finds the process that started this one, and tells later whether it still runs.

use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;

use rustix::io::Errno;
use rustix::process::{Pid, getppid, test_kill_process};

use super::IS_MACOS;
use crate::base::model::session::HostProcess;

const SHELLS: &[&str] = &["sh", "ash", "bash", "dash", "fish", "ksh", "zsh"];
/// These are named after the script that they run.
const INTERPRETERS: &[&str] = &["node", "bun"];
/// A host starts its hook through a shell, and the hook's command may be a script.
const MAX_SHELLS: usize = 3;

/// The kernel's run and the pid namespace in which this process's ids are valid. Only Linux says.
static PROCESS_TABLE: LazyLock<Option<ProcessTable>> = LazyLock::new(ProcessTable::read);

struct ProcessTable {
    boot: String,
    namespace: String,
}

impl ProcessTable {
    fn read() -> Option<Self> {
        // A sandbox may have its own ids, and still show the `/proc` of the system around it.
        let own_id = std::fs::read_link("/proc/self").ok()?;
        if own_id != Path::new(&std::process::id().to_string()) {
            return None;
        }
        let boot = std::fs::read_to_string("/proc/sys/kernel/random/boot_id").ok()?;
        let namespace = std::fs::read_link("/proc/self/ns/pid").ok()?;
        Some(Self {
            boot: boot.trim().to_owned(),
            namespace: namespace.to_string_lossy().into_owned(),
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Liveness {
    Running,
    Gone,
    /// It cannot be told from here, as for a process in a container.
    Unknown,
}

pub fn liveness(process: &HostProcess) -> Liveness {
    let is_id_unused =
        || Pid::from_raw(process.id).map(test_kill_process) == Some(Err(Errno::SRCH));
    let Some(table) = &*PROCESS_TABLE else {
        // Without a start time, an id that is in use may be another process's by now.
        let is_gone = IS_MACOS && is_id_unused();
        return if is_gone {
            Liveness::Gone
        } else {
            Liveness::Unknown
        };
    };
    if process.boot != table.boot {
        return Liveness::Gone;
    }
    if process.namespace != table.namespace {
        return Liveness::Unknown;
    }
    match ProcStat::read(process.id) {
        Some(stat) if stat.started == process.started && !stat.has_exited => Liveness::Running,
        Some(_) => Liveness::Gone,
        None if is_id_unused() => Liveness::Gone,
        None => Liveness::Unknown,
    }
}

/// This process.
pub fn current() -> Option<HostProcess> {
    identify(std::process::id().try_into().ok()?)
}

/// The process that started this one, directly or through shells, if its program has this name.
///
/// On macOS this runs `ps`, so it is not for a hook that a call waits for.
pub fn starter_named(name: &str) -> Option<HostProcess> {
    let mut id = getppid()?.as_raw_pid();
    for _ in 0..=MAX_SHELLS {
        let (parent, arguments) = parent_and_arguments(id)?;
        let program = program_name(&arguments)?;
        if program == name {
            return identify(id);
        }
        if !SHELLS.contains(&program) {
            break;
        }
        id = parent;
    }
    None
}

fn identify(id: i32) -> Option<HostProcess> {
    if IS_MACOS {
        return Some(HostProcess {
            id,
            ..HostProcess::default()
        });
    }
    let table = PROCESS_TABLE.as_ref()?;
    Some(HostProcess {
        id,
        started: ProcStat::read(id)?.started,
        boot: table.boot.clone(),
        namespace: table.namespace.clone(),
    })
}

fn parent_and_arguments(id: i32) -> Option<(i32, Vec<String>)> {
    if IS_MACOS {
        let options = ["-ww", "-o", "ppid=", "-o", "args=", "-p", &id.to_string()];
        let output = Command::new("/bin/ps").args(options).output().ok()?;
        let line = String::from_utf8_lossy(&output.stdout);
        let mut words = line.split_whitespace().map(str::to_owned);
        return Some((words.next()?.parse().ok()?, words.collect()));
    }
    let bytes = std::fs::read(format!("/proc/{id}/cmdline")).ok()?;
    let line = String::from_utf8_lossy(&bytes);
    let arguments = line.split('\0').map(str::to_owned).collect();
    Some((ProcStat::read(id)?.parent, arguments))
}

fn program_name(arguments: &[String]) -> Option<&str> {
    let (program, rest) = arguments.split_first()?;
    let name = plain_name(program)?;
    if !INTERPRETERS.contains(&name) {
        return Some(name);
    }
    plain_name(rest.iter().find(|word| !word.starts_with('-'))?)
}

/// A file's name without its extension. Launchers often hide the real program behind a dot.
fn plain_name(path: &str) -> Option<&str> {
    let stem = Path::new(path).file_stem()?.to_str()?;
    Some(stem.trim_start_matches('.').trim_end())
}

/// The fields of `/proc/ID/stat` that are used here.
#[derive(Debug, PartialEq)]
struct ProcStat {
    /// Whether it only waits for its parent to notice.
    has_exited: bool,
    parent: i32,
    started: u64,
}

impl ProcStat {
    fn read(id: i32) -> Option<Self> {
        let bytes = std::fs::read(format!("/proc/{id}/stat")).ok()?;
        Self::parse(&String::from_utf8_lossy(&bytes))
    }

    fn parse(line: &str) -> Option<Self> {
        // The program's name comes first, in brackets, and may hold any character.
        let fields: Vec<_> = line.rsplit_once(") ")?.1.split(' ').collect();
        Some(Self {
            has_exited: matches!(*fields.first()?, "Z" | "X"),
            parent: fields.get(1)?.parse().ok()?,
            started: fields.get(19)?.parse().ok()?,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_program_is_named_after_its_file_or_its_script() {
        for (line, expected) in [
            ("/opt/bin/agent --resume", Some("agent")),
            ("/opt/bin/.agent", Some("agent")),
            ("node --no-warnings /opt/bundle/agent.js", Some("agent")),
            ("python3 agent.py", Some("python3")),
            ("node", None),
        ] {
            let arguments: Vec<_> = line.split(' ').map(str::to_owned).collect();
            assert_eq!(program_name(&arguments), expected, "{line}");
        }
    }

    #[test]
    fn a_name_cannot_pose_as_the_fields_after_it() {
        let line = "7 (a) Z 1 (b) S 42 7 7 0 -1 0 0 0 0 0 0 0 0 0 20 0 1 0 5150 0";
        let expected = ProcStat {
            has_exited: false,
            parent: 42,
            started: 5150,
        };
        assert_eq!(ProcStat::parse(line), Some(expected));
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn an_id_counts_only_with_its_start_time_boot_and_namespace() {
        type Change = fn(&mut HostProcess);
        let cases: [(Change, Liveness); 5] = [
            (|_| {}, Liveness::Running),
            (|it| it.started += 1, Liveness::Gone),
            (|it| it.id = i32::MAX, Liveness::Gone),
            (|it| it.boot.clear(), Liveness::Gone),
            (|it| it.namespace.clear(), Liveness::Unknown),
        ];
        for (change, expected) in cases {
            let mut process = current().unwrap();
            change(&mut process);
            assert_eq!(liveness(&process), expected, "{process:?}");
        }
    }
}
