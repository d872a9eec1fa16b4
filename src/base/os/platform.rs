//! All that differs between Linux and macOS.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};

const IS_MACOS: bool = cfg!(target_os = "macos");

pub fn user_home() -> Result<PathBuf> {
    std::env::home_dir().context("cannot find your home folder; set HOME")
}

/// A folder that an environment variable names.
pub fn folder_in(variable: &str) -> Option<PathBuf> {
    std::env::var_os(variable)
        .map(PathBuf::from)
        .filter(|folder| folder.is_absolute())
}

pub fn cache_folder() -> Result<PathBuf> {
    folder_in("XDG_CACHE_HOME").map_or_else(
        || Ok(user_home()?.join(if IS_MACOS { "Library/Caches" } else { ".cache" })),
        Ok,
    )
}

/// Also once an upgrade has replaced the file, when Linux marks the old name as deleted.
pub fn this_program() -> Result<PathBuf> {
    let path = std::env::current_exe().context("cannot find the mudpuppy binary")?;
    Ok(path
        .to_str()
        .and_then(|path| path.strip_suffix(" (deleted)"))
        .map_or(path.clone(), Into::into))
}

/// The file that has the system keep the daemon running.
pub struct Service {
    pub path: PathBuf,
    pub text: String,
    pub to_start: String,
    pub to_stop: String,
}

impl Service {
    /// PATH is passed on, since the agent command is looked for there.
    pub fn of(program: &Path, home: &Path) -> Result<Self> {
        let (program, home, search) = (
            program.to_string_lossy(),
            home.to_string_lossy(),
            std::env::var("PATH").unwrap_or_default(),
        );
        if IS_MACOS {
            let path = user_home()?.join("Library/LaunchAgents/dev.mudpuppy.daemon.plist");
            let [program, home, search] = [&*program, &*home, &search]
                .map(|text| text.replace('&', "&amp;").replace('<', "&lt;"));
            let text = format!(
                "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<plist version=\"1.0\"><dict>\n<key>Label</key><string>dev.mudpuppy.daemon</string>\n\
                 <key>ProgramArguments</key><array><string>{program}</string><string>daemon</string><string>--home</string><string>{home}</string></array>\n\
                 <key>EnvironmentVariables</key><dict><key>PATH</key><string>{search}</string></dict>\n\
                 <key>RunAtLoad</key><true/>\n<key>KeepAlive</key><true/>\n</dict></plist>\n"
            );
            let to_start = format!(
                "launchctl bootstrap gui/$UID {}",
                crate::base::text::shell_quoted(&path.to_string_lossy())
            );
            return Ok(Self {
                path,
                text,
                to_start,
                to_stop: "launchctl bootout gui/$UID/dev.mudpuppy.daemon".to_owned(),
            });
        }
        let quoted = |text: &str| {
            format!(
                "\"{}\"",
                text.replace('\\', r"\\")
                    .replace('"', "\\\"")
                    .replace('%', "%%")
            )
        };
        let text = format!(
            "[Unit]\nDescription=mudpuppy: heartbeat and Telegram bot\n\n[Service]\nExecStart={} daemon --home {}\nEnvironment={}\n\
             Restart=on-failure\nRestartSec=5\n\n[Install]\nWantedBy=default.target\n",
            quoted(&program),
            quoted(&home).replace('$', "$$"),
            quoted(&format!("PATH={search}"))
        );
        Ok(Self {
            path: folder_in("XDG_CONFIG_HOME")
                .unwrap_or(user_home()?.join(".config"))
                .join("systemd/user/mudpuppy.service"),
            text,
            to_start: "systemctl --user daemon-reload && systemctl --user enable --now mudpuppy"
                .to_owned(),
            to_stop: "systemctl --user disable --now mudpuppy".to_owned(),
        })
    }
}
