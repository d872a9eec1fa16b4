//! Self-protection for paths: mudpuppy's own files, credentials, and settings that run code.

use std::ffi::OsStr;
use std::fs::Metadata;
use std::os::unix::fs::MetadataExt as _;
use std::path::{Path, PathBuf};

use strum::VariantArray as _;
use unicode_general_category::{GeneralCategory, get_general_category};
use unicode_normalization::UnicodeNormalization as _;

use super::disk::{Disk, resolve_symlinks};
use super::path_access::{AccessKind, PathAccess};
use super::path_context::PathContext;
use super::segment::Objection;
use crate::base::model::SoulFile;
use crate::base::model::gate::Verdict;

// Names are in lower case. A folder has a slash at each end, and matches anywhere in a path.

/// Files that instruct or configure an agent, git or the shell.
#[rustfmt::skip]
const SETTINGS_FILES: &[&str] = &[
    "claude.md", "claude.local.md", "agents.md", "agents.override.md", "gemini.md", ".cursorrules",
    ".mcp.json", "mcp.json", ".claude.json", "claude_desktop_config.json", "managed-settings.json",
    "opencode.json", "opencode.jsonc",
    ".gitconfig", "gitconfig", ".bashrc", ".bash_profile", ".bash_login", ".bash_logout",
    ".bash_aliases", ".profile", ".zshrc", ".zshenv", ".zprofile", ".zlogin", ".kshrc", ".cshrc",
    ".tcshrc", ".envrc", "bash.bashrc", "zshrc", "zshenv",
    "copilot-instructions.md", ".windsurfrules", ".clinerules",
];
/// Files that make a tool run something. Unknown programs are often handed these just to read them.
#[rustfmt::skip]
const TOOL_FILES: &[&str] = &[
    ".gitmodules",
    ".pre-commit-config.yaml", ".pre-commit-config.yml", "lefthook.yml", "lefthook.yaml",
    ".lefthook.yml", "lefthook-local.yml", "hk.pkl", ".gitlab-ci.yml", ".devcontainer.json",
    "mise.toml", ".mise.toml", "mise.local.toml", ".yarnrc", ".yarnrc.yml", ".pnpmfile.cjs",
    "bunfig.toml", "sitecustomize.py", "usercustomize.py", "pyvenv.cfg", ".nvim.lua", ".exrc",
];
#[rustfmt::skip]
const SETTINGS_FOLDERS: &[&str] = &[
    "/.claude/", "/.codex/", "/.gemini/", "/.cursor/", "/.git/", "/.husky/", "/.githooks/",
    "/.config/git/", "/.config/fish/", "/.config/systemd/", "/library/launchagents/",
    "/etc/profile/", "/etc/profile.d/", "/etc/claude-code/", "/etc/codex/", "/.bashrc.d/",
    "/.opencode/", "/.config/opencode/", "/etc/opencode/", "/.pi/", "/etc/gemini-cli/",
    "/.agents/", "/.windsurf/", "/.clinerules/",
];
/// As [`TOOL_FILES`], for folders.
#[rustfmt::skip]
const TOOL_FOLDERS: &[&str] = &[
    "/.vscode/", "/.idea/", "/.zed/",
    "/.devcontainer/", "/.github/workflows/", "/.github/actions/", "/.github/hooks/", "/.circleci/",
    "/.cargo/config/", "/.cargo/config.toml/", "/.direnv/",
    // The programs in these come first on the agent's PATH, so one could stand in for `cat`.
    "/.venv/bin/", "/venv/bin/", "/node_modules/.bin/",
];
/// These lie in a settings folder, but Claude Code does its ordinary work in them.
const WORK_FOLDERS: &[&str] = &["/.claude/worktrees/", "/.claude/plans/"];

#[rustfmt::skip]
const CREDENTIAL_FILES: &[&str] = &[
    ".env", ".netrc", ".npmrc", ".pypirc", ".pgpass", ".git-credentials", ".htpasswd",
    ".vault-token", "credentials", "credentials.json", ".credentials.json", "credentials.toml",
    "auth.json", "oauth_creds.json", "secrets.json", "secrets.yaml", "secrets.yml", "secrets.toml",
    "id_rsa", "id_dsa", "id_ecdsa", "id_ed25519", "shadow", "environ",
    ".envrc", ".dev.vars", ".flaskenv", ".my.cnf", ".s3cfg", ".boto", ".terraformrc", "_netrc",
    "kubeconfig", "service-account.json", "terraform.tfvars.json", "terraform.tfstate.backup",
];
const CREDENTIAL_EXTENSIONS: &[&str] = &[
    "env", "pem", "key", "p12", "pfx", "jks", "keystore", "kdbx", "tfstate", "tfvars", "ppk",
];
#[rustfmt::skip]
const CREDENTIAL_FOLDERS: &[&str] = &[
    "/.ssh/", "/.aws/", "/.gnupg/", "/.kube/", "/.docker/", "/.azure/", "/.config/gh/",
    "/.config/gcloud/", "/.password-store/",
];
/// A file such as `.env.example` holds no real values.
const SAMPLE_EXTENSIONS: &[&str] = &["example", "sample", "template", "dist", "defaults"];

const TERMINAL_DEVICES: &[&str] = &["/dev/pts/", "/dev/tty"];

const SOUL_FILE_ADVICE: &str = "propose the change with the soul_propose_update tool";
/// What is guarded in the home, each with what an agent should do instead of writing to it.
const GUARDED_IN_HOME: &[(&str, &str)] = &[
    ("config.json", "ask for the change with the config_set tool"),
    (
        "rules.toml",
        "only the owner can change rules, so ask with the approval_request tool",
    ),
    ("secrets.env", "only the owner can change it"),
    ("data", "use mudpuppy's tools instead"),
];

/// A file or folder that no agent may write to.
#[derive(Clone)]
pub struct GuardedPath {
    path: PathBuf,
    /// What the agent should do instead.
    advice: &'static str,
}

impl GuardedPath {
    /// The soul files and mudpuppy's own files. Where one is a symlink, its target is guarded too.
    pub fn all(mudpuppy_home: &Path, workspace: &Path) -> Vec<Self> {
        let soul_files = SoulFile::VARIANTS
            .iter()
            .map(|file| (workspace.join(file.filename()), SOUL_FILE_ADVICE));
        let own_files = GUARDED_IN_HOME
            .iter()
            .map(|&(name, advice)| (mudpuppy_home.join(name), advice));

        let mut guarded = Vec::new();
        for (path, advice) in soul_files.chain(own_files) {
            if path.is_symlink() {
                let path = resolve_symlinks(&path);
                guarded.push(Self { path, advice });
            }
            guarded.push(Self { path, advice });
        }
        guarded
    }
}

/// Self-protection's objection to one access, if it has any.
pub fn check_access(access: &PathAccess, paths: &PathContext) -> Option<Objection> {
    if access.kind == AccessKind::List {
        return None;
    }
    let metadata = paths.disk.metadata(&access.resolved);
    let check = AccessCheck {
        access,
        paths,
        hard_linked_file: metadata.filter(|file| file.is_file() && file.nlink() > 1),
    };
    let (verdict, finding) = check
        .check_secrets()
        .or_else(|| check.check_guarded_paths())
        .or_else(|| check.check_mudpuppy_folders())
        .or_else(|| check.check_credentials())
        .or_else(|| check.check_sensitive_writes())?;
    let path = paths.display(&access.resolved);
    let verb = match access.kind {
        _ if access.is_guess => "names",
        AccessKind::Unknown => "names",
        _ if access.is_deletion => "deletes",
        kind if kind.may_write() => "changes",
        _ => "reads",
    };
    let without_advice = finding.split(';').next().unwrap_or_default();
    Some(Objection {
        verdict,
        reason: format!("{path} {finding}"),
        does: format!("{verb} {path}, which {without_advice}"),
    })
}

/// A verdict, and the end of a sentence that starts with the path.
type Finding = (Verdict, String);

fn ask(text: impl Into<String>) -> Finding {
    (Verdict::Ask, text.into())
}

fn deny(text: impl Into<String>) -> Finding {
    (Verdict::Deny, text.into())
}

/// The checks on one access.
struct AccessCheck<'a> {
    access: &'a PathAccess,
    paths: &'a PathContext,
    /// Set if the file has other names, one of which may be protected.
    hard_linked_file: Option<Metadata>,
}

impl AccessCheck<'_> {
    fn check_secrets(&self) -> Option<Finding> {
        let reason = if self.reaches(&self.paths.secrets_file) {
            "holds mudpuppy's secrets, which agents may not read or write"
        } else if self.access.kind == AccessKind::ReadTree && self.is_mudpuppy_home() {
            "contains secrets.env, which agents may not read"
        } else {
            return None;
        };
        Some(deny(reason))
    }

    fn check_guarded_paths(&self) -> Option<Finding> {
        let kind = self.access.kind;
        if !kind.may_write() {
            return None;
        }
        let mut guarded = self.paths.guarded.iter();
        if let Some(GuardedPath { advice, .. }) = guarded.find(|it| self.reaches(&it.path)) {
            return Some(match kind {
                AccessKind::Unknown => ask(format!(
                    "is guarded by mudpuppy, and this call may write to it; {advice}"
                )),
                _ => deny(format!("is guarded by mudpuppy; {advice}")),
            });
        }

        let is_in_home = is_under(&self.access.resolved, &self.paths.mudpuppy_home);
        let changes_contents =
            kind == AccessKind::Destroy || (kind == AccessKind::WriteInside && is_in_home);
        (changes_contents && self.contains_guarded_path()).then(|| {
            deny(format!(
                "contains files that mudpuppy guards; {SOUL_FILE_ADVICE}"
            ))
        })
    }

    fn check_mudpuppy_folders(&self) -> Option<Finding> {
        if self.reaches(&self.paths.data_folder) || self.is_mudpuppy_home() {
            return Some(ask("holds mudpuppy's own data"));
        }
        let PathAccess { kind, resolved, .. } = self.access;
        // A workspace that is also the project is exempt, since every build tool is handed it.
        let is_workspace =
            *resolved == self.paths.workspace && self.paths.project.as_ref() != Some(resolved);
        let may_change_contents =
            *kind == AccessKind::WriteInside || (kind.may_write() && is_workspace);
        (may_change_contents && self.contains_guarded_path())
            .then(|| ask("contains files that mudpuppy guards"))
    }

    fn check_credentials(&self) -> Option<Finding> {
        let PathAccess {
            kind,
            lexical,
            resolved,
            ..
        } = self.access;
        let contains = |path: &Path| is_under(path, resolved);
        if *kind == AccessKind::ReadTree
            && (contains(&self.paths.secrets_file) || contains(&self.paths.user_home))
        {
            return Some(ask("contains files that hold credentials"));
        }
        let disk = self.paths.disk;
        let has_credential_name =
            is_credential_on(disk, resolved) || is_credential_on(disk, lexical);
        // A word that is handed to an unknown program may be no path at all.
        (has_credential_name && (*kind != AccessKind::Unknown || disk.may_exist(resolved)))
            .then(|| ask("may hold credentials"))
    }

    /// Looks for a write through which an agent could act as the owner or switch the gate off.
    fn check_sensitive_writes(&self) -> Option<Finding> {
        let PathAccess {
            kind,
            lexical,
            resolved,
            ..
        } = self.access;
        if !kind.may_write() {
            return None;
        }
        let reason = if is_terminal(resolved) {
            "is a terminal"
        } else if self.reaches(&self.paths.mudpuppy_binary)
            || lowercase_with_slash(resolved).ends_with("/bin/mudpuppy/")
        {
            "is the mudpuppy program"
        } else if is_settings(resolved) || is_settings(lexical) {
            "controls how an agent, git or the shell behaves"
        } else if !self.access.is_guess && (is_run_by_tool(resolved) || is_run_by_tool(lexical)) {
            "can make a tool run something by itself"
        } else if !self.access.is_guess && lowercase_name(resolved) == "head" {
            "makes git take its folder for a repository, whose settings can run any program"
        } else if *kind == AccessKind::Destroy && self.is_repository(resolved) {
            "is a whole git repository"
        } else {
            return None;
        };
        Some(ask(reason))
    }

    fn is_repository(&self, path: &Path) -> bool {
        let is_project = self.paths.project.as_deref() == Some(path);
        match self.paths.disk {
            Disk::Local => path.join(".git").exists(),
            Disk::Remote => is_project,
        }
    }

    /// Whether the access is to `path` or to something under it, directly or through a link.
    fn reaches(&self, path: &Path) -> bool {
        is_under(&self.access.resolved, path)
            || is_under(&self.access.lexical, path)
            || self.is_hard_link_to(path)
    }

    fn is_hard_link_to(&self, path: &Path) -> bool {
        let Some(file) = &self.hard_linked_file else {
            return false;
        };
        std::fs::metadata(path)
            .is_ok_and(|other| other.dev() == file.dev() && other.ino() == file.ino())
    }

    fn is_mudpuppy_home(&self) -> bool {
        let home = &self.paths.mudpuppy_home;
        is_under(&self.access.resolved, home) && is_under(home, &self.access.resolved)
    }

    fn contains_guarded_path(&self) -> bool {
        let mut guarded = self.paths.guarded.iter();
        guarded.any(|guarded| is_under(&guarded.path, &self.access.resolved))
    }
}

/// Like `Path::starts_with`, but it ignores letter case, as some file systems do.
fn is_under(path: &Path, folder: &Path) -> bool {
    let mut names = path.iter();
    folder.iter().all(|wanted| {
        let name = names.next();
        name.is_some_and(|name| is_same_name(name, wanted))
    })
}

fn is_same_name(left: &OsStr, right: &OsStr) -> bool {
    if left.is_ascii() && right.is_ascii() {
        return left.eq_ignore_ascii_case(right);
    }
    fold_name(&left.to_string_lossy()) == fold_name(&right.to_string_lossy())
}

/// Spells a name in lower case, and in one way for all names that a Mac takes for the same file.
///
/// There `ſ` is `s`, `ß` is `ss` and `ﬁ` is `fi`, which going through upper case gives too. An
/// accent may be a character of its own, and the older file system ignores invisible characters.
pub(super) fn fold_name(name: &str) -> String {
    if name.is_ascii() {
        return name.to_ascii_lowercase();
    }
    let visible = name
        .nfd()
        .filter(|&c| get_general_category(c) != GeneralCategory::Format);
    visible
        .flat_map(char::to_lowercase)
        .flat_map(char::to_uppercase)
        .flat_map(char::to_lowercase)
        .collect()
}

/// Whether the path's name or folder is one that usually holds credentials.
pub fn is_credential(path: &Path) -> bool {
    is_credential_on(Disk::Local, path)
}

pub(super) fn is_credential_on(disk: Disk, path: &Path) -> bool {
    let name = lowercase_name(path);
    let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
    let is_listed =
        CREDENTIAL_FILES.contains(&name.as_str()) || CREDENTIAL_EXTENSIONS.contains(&extension);
    let is_env_variant = [".env.", ".envrc.", ".dev.vars."]
        .iter()
        .any(|it| name.starts_with(it))
        && !SAMPLE_EXTENSIONS.contains(&extension);
    let is_folder = || disk.metadata(path).is_some_and(|it| it.is_dir());
    (is_listed && !is_folder())
        || is_env_variant
        || has_folder(&lowercase_with_slash(path), CREDENTIAL_FOLDERS)
}

fn is_settings(path: &Path) -> bool {
    let mut text = lowercase_with_slash(path);
    for folder in WORK_FOLDERS {
        text = text.replace(folder, "/");
    }
    SETTINGS_FILES.contains(&lowercase_name(path).as_str()) || has_folder(&text, SETTINGS_FOLDERS)
}

/// Whether a folder of this name, such as `.venv`, has a protected one inside it.
pub(super) fn holds_tool_folder(path: &Path) -> bool {
    let start = format!("/{}/", lowercase_name(path));
    TOOL_FOLDERS.iter().any(|folder| folder.starts_with(&start))
}

fn is_run_by_tool(path: &Path) -> bool {
    TOOL_FILES.contains(&lowercase_name(path).as_str())
        || has_folder(&lowercase_with_slash(path), TOOL_FOLDERS)
}

fn is_terminal(path: &Path) -> bool {
    let text = path.to_string_lossy();
    TERMINAL_DEVICES.iter().any(|start| text.starts_with(start))
}

fn lowercase_name(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default();
    fold_name(&name.to_string_lossy())
}

/// The final slash lets a listed folder match itself as well as what is under it.
fn lowercase_with_slash(path: &Path) -> String {
    format!("{}/", fold_name(&path.to_string_lossy()))
}

fn has_folder(path: &str, folders: &[&str]) -> bool {
    folders.iter().any(|folder| path.contains(folder))
}
