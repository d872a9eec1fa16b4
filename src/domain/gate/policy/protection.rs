//! Which paths are whose, and what self-protection says about touching them. No rule overrides it.

use std::os::unix::fs::MetadataExt as _;
use std::path::{Path, PathBuf};

use strum::VariantArray as _;

use super::segment::{Access, Touch, resolve};
use crate::base::config::Config;
use crate::base::model::SoulFile;
use crate::base::model::gate::Ruling;
use crate::base::os::home::Home;
use crate::base::text::is_among;

const STEERING_FILES: &str = "claude.md claude.local.md agents.md agents.override.md gemini.md .cursorrules .mcp.json mcp.json \
    .claude.json claude_desktop_config.json managed-settings.json .gitconfig gitconfig .bashrc .bash_profile .bash_login \
    .bash_logout .bash_aliases .profile .zshrc .zshenv .zprofile .zlogin .kshrc .cshrc .tcshrc .envrc bash.bashrc zshrc zshenv";
const STEERING_FOLDERS: &str = "/.claude/ /.codex/ /.gemini/ /.cursor/ /.git/ /.husky/ /.githooks/ /.config/git/ /.config/fish/ \
    /.config/systemd/ /library/launchagents/ /etc/profile/ /etc/profile.d/ /etc/claude-code/ /etc/codex/ /.bashrc.d/";
/// Claude Code's ordinary work goes on in these.
const NOT_STEERING: [&str; 2] = ["/.claude/worktrees/", "/.claude/plans/"];
const CREDENTIAL_FILES: &str = ".env .netrc .npmrc .pypirc .pgpass .git-credentials .htpasswd .vault-token credentials \
    credentials.json .credentials.json credentials.toml auth.json oauth_creds.json secrets.json secrets.yaml secrets.yml \
    secrets.toml id_rsa id_dsa id_ecdsa id_ed25519 shadow environ";
const CREDENTIAL_ENDINGS: &str = "env pem key p12 pfx jks keystore kdbx tfstate";
const CREDENTIAL_FOLDERS: &str = "/.ssh/ /.aws/ /.gnupg/ /.kube/ /.docker/ /.azure/ /.config/gh/ /.config/gcloud/ /.password-store/";

const TO_PROPOSE: &str = "propose the change with the soul_propose_update tool";

#[derive(Clone)]
pub struct PathContext {
    pub cwd: PathBuf,
    pub user_home: PathBuf,
    pub home: PathBuf,
    pub project: Option<PathBuf>,
    pub program: PathBuf,
    workspace: PathBuf,
    secrets: PathBuf,
    data: PathBuf,
    /// What no agent writes, with what to do instead.
    guarded: Vec<(PathBuf, &'static str)>,
}

/// In any letter case, as some file systems have it.
fn is_under(path: &Path, folder: &Path) -> bool {
    let mut parts = path.components();
    folder.components().all(|wanted| {
        parts
            .next()
            .is_some_and(|part| part.as_os_str().eq_ignore_ascii_case(wanted))
    })
}

pub fn is_credential(path: &Path) -> bool {
    let whole = format!("{}/", path.to_string_lossy().to_lowercase());
    let name = path
        .file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .to_lowercase();
    let ending = name.rsplit_once('.').map_or("", |(_, ending)| ending);
    (is_among(&name, CREDENTIAL_FILES) && !path.is_dir())
        || is_among(ending, CREDENTIAL_ENDINGS) && !path.is_dir()
        || (name.starts_with(".env.") && !is_among(ending, "example sample template dist defaults"))
        || CREDENTIAL_FOLDERS
            .split(' ')
            .any(|folder| whole.contains(folder))
}

fn steers_something(path: &Path) -> bool {
    let whole = NOT_STEERING.iter().fold(
        format!("{}/", path.to_string_lossy().to_lowercase()),
        |whole, inner| whole.replace(inner, "/"),
    );
    let name = path
        .file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .to_lowercase();
    is_among(&name, STEERING_FILES)
        || STEERING_FOLDERS
            .split_ascii_whitespace()
            .any(|folder| whole.contains(folder))
}

impl PathContext {
    pub fn new(home: &Home, config: &Config, cwd: &Path) -> Self {
        let (root, workspace) = (
            resolve(home.root()),
            resolve(&home.workspace(config.workspace.as_deref())),
        );
        // Each may be a symlink to somewhere else, and both ends count.
        let both = |path: PathBuf, advice| {
            [
                (path.is_symlink().then(|| resolve(&path)), advice),
                (Some(path), advice),
            ]
        };
        let files = SoulFile::VARIANTS
            .iter()
            .flat_map(|file| both(workspace.join(file.filename()), TO_PROPOSE));
        let own = [
            ("config.json", "ask for the change with the config_set tool"),
            (
                "rules.toml",
                "only the owner changes rules; ask with approval_request",
            ),
            ("secrets.env", "only the owner changes it"),
            ("data", "use mudpuppy's tools"),
        ];
        let own = own
            .into_iter()
            .flat_map(|(name, advice)| both(root.join(name), advice));
        let (real_cwd, user_home) = (
            resolve(cwd),
            std::env::home_dir().map_or("/".into(), |home| resolve(&home)),
        );
        let is_too_wide = |folder: &Path| user_home.starts_with(folder) || root.starts_with(folder);
        let repository = real_cwd
            .ancestors()
            .take_while(|above| !is_too_wide(above))
            .find(|above| above.join(".git").exists());
        Self {
            project: Some(repository.unwrap_or(&real_cwd))
                .filter(|project| !is_too_wide(project))
                .map(Path::to_owned),
            program: crate::base::os::platform::this_program().unwrap_or_default(),
            secrets: resolve(&root.join("secrets.env")),
            data: resolve(&root.join("data")),
            guarded: files
                .chain(own)
                .filter_map(|(path, advice)| Some((path?, advice)))
                .collect(),
            cwd: cwd.to_owned(),
            home: root,
            workspace: workspace.clone(),
            user_home,
        }
    }

    pub fn with_real_cwd(&self) -> Self {
        Self {
            cwd: resolve(&self.cwd),
            ..self.clone()
        }
    }

    pub fn project_name(&self) -> Option<String> {
        self.project
            .as_ref()
            .map(|project| project.to_string_lossy().into_owned())
    }

    pub fn is_in_project(&self, touch: &Touch) -> bool {
        // What /proc/self leads to depends on who asks.
        !touch.written.starts_with("/proc")
            && self
                .project
                .as_ref()
                .is_some_and(|project| touch.real.starts_with(project))
    }

    /// `~` for the user's home.
    pub fn show(&self, path: &Path) -> String {
        match (
            self.project
                .as_ref()
                .and_then(|project| path.strip_prefix(project).ok()),
            path.strip_prefix(&self.user_home),
        ) {
            (Some(inside), _) if inside != Path::new("") => inside.display().to_string(),
            (_, Ok(inside)) => Path::new("~").join(inside).display().to_string(),
            _ => path.display().to_string(),
        }
    }

    pub fn protection(&self, touch: &Touch) -> Option<(Ruling, String)> {
        let (
            Touch {
                access,
                written,
                real,
            },
            name,
        ) = (touch, self.show(&touch.real));
        let links = std::fs::metadata(real)
            .ok()
            .filter(|file| file.is_file() && file.nlink() > 1);
        let is_link_to = |path: &Path| {
            links.as_ref().is_some_and(|file| {
                std::fs::metadata(path)
                    .is_ok_and(|other| (other.dev(), other.ino()) == (file.dev(), file.ino()))
            })
        };
        let is = |path: &Path| is_under(real, path) || is_under(written, path) || is_link_to(path);
        let guard = self
            .guarded
            .iter()
            .find(|(path, _)| is(path))
            .map(|(_, advice)| *advice);
        let holds_guarded = self.guarded.iter().any(|(path, _)| is_under(path, real));
        let is_home = is_under(real, &self.home) && is_under(&self.home, real);
        // Where the workspace is the project, every build tool is handed it.
        let is_workspace = *real == self.workspace && self.project.as_ref() != Some(real);
        let changes_inside =
            *access == Access::Destroy || (*access == Access::Sweep && is_under(real, &self.home));
        let (ruling, why) = match (access, guard) {
            (Access::Names, _) => return None,
            _ if is(&self.secrets) => (
                Ruling::Deny,
                "holds mudpuppy's secrets, which no agent reads or writes".to_owned(),
            ),
            (Access::Tree, _) if is_home => (
                Ruling::Deny,
                "holds secrets.env, which no agent reads".to_owned(),
            ),
            (Access::Write | Access::Destroy | Access::Sweep, Some(advice)) => {
                (Ruling::Deny, format!("is guarded by mudpuppy; {advice}"))
            }
            _ if changes_inside && holds_guarded => (
                Ruling::Deny,
                format!("holds files that mudpuppy guards; {TO_PROPOSE}"),
            ),
            (Access::Mention, Some(advice)) => (
                Ruling::Ask,
                format!("is guarded by mudpuppy, and this may write to it; {advice}"),
            ),
            _ if is(&self.data) || is_home => (Ruling::Ask, "is mudpuppy's own".to_owned()),
            _ if holds_guarded
                && (*access == Access::Sweep || (access.may_write() && is_workspace)) =>
            {
                (Ruling::Ask, "holds files that mudpuppy guards".to_owned())
            }
            (Access::Tree, _)
                if is_under(&self.secrets, real) || is_under(&self.user_home, real) =>
            {
                (Ruling::Ask, "holds credentials".to_owned())
            }
            _ if (is_credential(real) || is_credential(written))
                && (*access != Access::Mention || real.exists()) =>
            {
                (Ruling::Ask, "may hold credentials".to_owned())
            }
            _ if !access.may_write() => return None,
            _ if ["/dev/pts/", "/dev/tty"]
                .iter()
                .any(|device| real.to_string_lossy().starts_with(device)) =>
            {
                (Ruling::Ask, "is a terminal".to_owned())
            }
            _ if is(&self.program) || real.ends_with("bin/mudpuppy") => {
                (Ruling::Ask, "is the mudpuppy program".to_owned())
            }
            _ if steers_something(real)
                || steers_something(written)
                || (*access == Access::Destroy && real.join(".git").exists()) =>
            {
                (Ruling::Ask, "steers agents, git or the shell".to_owned())
            }
            _ => return None,
        };
        Some((ruling, format!("{name} {why}")))
    }
}
