//! The paths, processes and service files that differ between Linux and macOS.

pub mod process;

use std::os::unix::fs::PermissionsExt as _;
use std::path::{Component, Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context as _, Result, ensure};

pub const IS_MACOS: bool = cfg!(target_os = "macos");
const PROGRAM_NAME: &str = "mudpuppy";
const LAUNCHD_LABEL: &str = "dev.mudpuppy.daemon";

/// The user's home folder, `~`. This is not mudpuppy's home.
pub fn user_home() -> Result<PathBuf> {
    std::env::home_dir().context("cannot find your home folder; set HOME")
}

/// The folder that an environment variable names. A relative path counts as not set.
pub fn folder_from_env(variable: &str) -> Option<PathBuf> {
    std::env::var_os(variable)
        .map(PathBuf::from)
        .filter(|folder| folder.is_absolute())
}

/// The folder in which the user's programs keep their caches.
pub fn cache_folder() -> Result<PathBuf> {
    if let Some(folder) = folder_from_env("XDG_CACHE_HOME") {
        return Ok(folder);
    }
    let relative = if IS_MACOS { "Library/Caches" } else { ".cache" };
    Ok(user_home()?.join(relative))
}

/// The folder in which an administrator keeps a program's settings, given its name on each system.
pub fn system_settings_folder(linux_name: &str, macos_name: &str) -> PathBuf {
    if IS_MACOS {
        Path::new("/Library/Application Support").join(macos_name)
    } else {
        Path::new("/etc").join(linux_name)
    }
}

/// The program that a shell would find by this name, in a folder of `PATH` that has a full path.
pub fn find_program(name: &str) -> Option<PathBuf> {
    let is_program = |path: &PathBuf| {
        let metadata = path.metadata();
        metadata.is_ok_and(|it| it.is_file() && it.permissions().mode() & 0o111 != 0)
    };
    std::env::split_paths(&std::env::var_os("PATH")?)
        .filter(|folder| folder.is_absolute())
        .map(|folder| folder.join(name))
        .find(is_program)
}

/// The arguments of a running process with spaces in between, or `None` if they cannot be seen.
pub fn command_line_of(process_id: u32) -> Option<String> {
    let bytes = if IS_MACOS {
        let arguments = ["-ww", "-o", "args=", "-p", &process_id.to_string()];
        Command::new("/bin/ps")
            .args(arguments)
            .output()
            .ok()?
            .stdout
    } else {
        std::fs::read(format!("/proc/{process_id}/cmdline")).ok()?
    };
    (!bytes.is_empty()).then(|| String::from_utf8_lossy(&bytes).replace('\0', " "))
}

/// The path of the mudpuppy binary.
pub fn this_program() -> Result<PathBuf> {
    let path = std::env::current_exe().context("cannot find the mudpuppy binary")?;
    // Linux adds this suffix once an upgrade has replaced the file of the running program.
    match path
        .to_str()
        .and_then(|path| path.strip_suffix(" (deleted)"))
    {
        Some(original) => Ok(PathBuf::from(original)),
        None => Ok(path),
    }
}

/// Whether `path` is a full path that leads to the running binary.
pub fn is_this_program(path: &Path) -> bool {
    let leads_here = || Some(path.canonicalize().ok()? == real_program().ok()?);
    path.is_absolute() && leads_here() == Some(true)
}

fn real_program() -> Result<PathBuf> {
    let path = this_program()?;
    path.canonicalize()
        .with_context(|| format!("cannot find the mudpuppy binary at {}", path.display()))
}

/// The path of this binary to write into other programs' settings.
///
/// A package manager keeps each version in a folder of its own, and points a symlink at the current
/// one. Only the link outlives an upgrade, so it is preferred: the one that a shell finds in
/// `PATH`, or else the one by which this process was started.
pub fn stable_program() -> Result<PathBuf> {
    let real = real_program()?;
    let link = [program_in_search_path(), program_as_started()]
        .into_iter()
        .flatten()
        .find(|path| *path != real && path.ends_with(PROGRAM_NAME) && is_this_program(path));
    Ok(link.unwrap_or(real))
}

fn program_in_search_path() -> Option<PathBuf> {
    std::env::split_paths(&std::env::var_os("PATH")?)
        .map(|folder| folder.join(PROGRAM_NAME))
        .find(|path| is_this_program(path))
}

fn program_as_started() -> Option<PathBuf> {
    let path = std::path::absolute(std::env::args_os().next()?).ok()?;
    if !path.components().any(|part| part == Component::ParentDir) {
        return Some(path);
    }
    // A path with `..` works only for as long as the working folder exists.
    Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?))
}

/// The file that tells systemd or launchd to keep the daemon running.
pub struct ServiceFile {
    /// Where the file has to be installed.
    pub path: PathBuf,
    pub text: String,
    /// The shell command with which the owner starts the service.
    pub start_command: String,
    /// When the service runs, and how to change that.
    pub lifetime_note: &'static str,
    /// The program that stops the service for good.
    stop_program: &'static str,
    stop_arguments: Vec<String>,
}

impl ServiceFile {
    /// Builds the service that runs `program daemon` for `home`. It gets the current `PATH`,
    /// because the daemon looks for the heartbeat's agent command there.
    pub fn new(program: &Path, home: &Path) -> Result<Self> {
        let program = program.to_string_lossy();
        let home = home.to_string_lossy();
        let search_path = std::env::var("PATH").unwrap_or_default();
        if IS_MACOS {
            Self::for_launchd(&program, &home, &search_path)
        } else {
            Self::for_systemd(&program, &home, &search_path)
        }
    }

    /// Stops the service. systemd can disable it only while the file is still there.
    pub fn stop(&self) -> Result<()> {
        let command = format!("{} {}", self.stop_program, self.stop_arguments.join(" "));
        let output = Command::new(self.stop_program)
            .args(&self.stop_arguments)
            .stdin(Stdio::null())
            .output()
            .with_context(|| format!("cannot run `{command}`"))?;
        ensure!(
            output.status.success(),
            "`{command}` failed: {}",
            String::from_utf8_lossy(&output.stderr).trim()
        );
        Ok(())
    }

    fn for_launchd(program: &str, home: &str, search_path: &str) -> Result<Self> {
        let program = escape_xml(program);
        let home = escape_xml(home);
        let search_path = escape_xml(search_path);
        let text = format!(
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n\
             <plist version=\"1.0\"><dict>\n\
             <key>Label</key><string>{LAUNCHD_LABEL}</string>\n\
             <key>ProgramArguments</key><array>\
                 <string>{program}</string><string>daemon</string>\
                 <string>--home</string><string>{home}</string>\
             </array>\n\
             <key>EnvironmentVariables</key><dict>\
                 <key>PATH</key><string>{search_path}</string>\
             </dict>\n\
             <key>RunAtLoad</key><true/>\n\
             <key>KeepAlive</key><true/>\n\
             </dict></plist>\n"
        );
        let path = user_home()?.join(format!("Library/LaunchAgents/{LAUNCHD_LABEL}.plist"));
        let user_id = rustix::process::getuid().as_raw();
        let quoted_path = shlex::try_quote(&path.to_string_lossy())?.into_owned();
        Ok(Self {
            path,
            text,
            start_command: format!("launchctl bootstrap gui/$UID {quoted_path}"),
            lifetime_note: "The daemon runs only while you are logged in.",
            stop_program: "launchctl",
            stop_arguments: vec![
                "bootout".to_owned(),
                format!("gui/{user_id}/{LAUNCHD_LABEL}"),
            ],
        })
    }

    fn for_systemd(program: &str, home: &str, search_path: &str) -> Result<Self> {
        let program = quote_for_systemd(program);
        // systemd expands `$NAME` in a command's arguments, but not in the other two values.
        let home = quote_for_systemd(home).replace('$', "$$");
        let environment = quote_for_systemd(&format!("PATH={search_path}"));
        let text = format!(
            "[Unit]\n\
             Description=mudpuppy: heartbeat and Telegram bot\n\
             \n\
             [Service]\n\
             ExecStart={program} daemon --home {home}\n\
             Environment={environment}\n\
             Restart=on-failure\n\
             RestartSec=5\n\
             \n\
             [Install]\n\
             WantedBy=default.target\n"
        );
        let config_folder =
            folder_from_env("XDG_CONFIG_HOME").unwrap_or(user_home()?.join(".config"));
        Ok(Self {
            path: config_folder.join("systemd/user/mudpuppy.service"),
            text,
            start_command:
                "systemctl --user daemon-reload && systemctl --user enable --now mudpuppy"
                    .to_owned(),
            lifetime_note: "The daemon stops when you log out. To keep it running, \
                and to start it at boot, turn lingering on: loginctl enable-linger",
            stop_program: "systemctl",
            stop_arguments: ["--user", "disable", "--now", "mudpuppy"]
                .map(String::from)
                .into(),
        })
    }
}

fn escape_xml(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;")
}

/// Quotes one value of a unit file, in which `%` would start a specifier.
fn quote_for_systemd(text: &str) -> String {
    let escaped = text
        .replace('\\', r"\\")
        .replace('"', "\\\"")
        .replace('%', "%%");
    format!("\"{escaped}\"")
}
