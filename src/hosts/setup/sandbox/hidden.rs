//! The paths that a sandbox has to hide, and what a command that runs inside one finds of them.

use std::io::ErrorKind;
use std::os::unix::fs::MetadataExt as _;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use crate::base::os::home::Home;
use crate::base::os::platform;
use crate::hosts::HOSTS;

/// These are relative to the user's home folder. `.npmrc` is left out, because it also names the
/// registry that a build uses.
#[rustfmt::skip]
const CREDENTIALS: &[&str] = &[
    ".ssh", ".gnupg", ".aws", ".azure", ".kube", ".docker", ".config/gh", ".config/gcloud",
    ".password-store", ".netrc", ".git-credentials", ".pypirc", ".pgpass", ".vault-token",
];

/// The hosts read a path with one of these as a pattern, which might not match the path itself.
pub const PATTERN_CHARACTERS: [char; 4] = ['*', '?', '[', '{'];

/// The sandbox that leaves an empty folder in the place of a hidden one sets this variable.
const SANDBOX_VARIABLE: &str = "SANDBOX_RUNTIME";

/// All that setup hides: mudpuppy's own files, and then the credentials.
pub fn all_paths(home: &Home) -> Result<Vec<PathBuf>> {
    let user_home = real_path(&platform::user_home()?);
    let logins = HOSTS.iter().filter_map(|host| host.login_file());
    let credentials = CREDENTIALS.iter().copied().chain(logins);

    let mut paths = own_paths(home);
    for name in credentials {
        add_unless_covered(&mut paths, &user_home.join(name));
    }
    for path in &paths {
        let name = path.display();
        ensure!(
            !user_home.starts_with(path),
            "a sandbox cannot hide {name}, because your home folder is in it; \
             give mudpuppy a folder of its own"
        );
        ensure!(
            path.to_str()
                .is_some_and(|it| !it.contains(PATTERN_CHARACTERS)),
            "a sandbox cannot hide {name}, because the host would not take that name as it is \
             written; rename the folder"
        );
    }
    Ok(paths)
}

/// The home, and whatever a symlink in it makes mudpuppy keep elsewhere.
pub fn own_paths(home: &Home) -> Vec<PathBuf> {
    let mut paths = vec![real_path(home.root())];
    for path in [home.secrets(), home.rules(), home.config(), home.data()] {
        add_unless_covered(&mut paths, &path);
    }
    paths
}

fn add_unless_covered(paths: &mut Vec<PathBuf>, path: &Path) {
    let path = real_path(path);
    if !paths.iter().any(|known| path.starts_with(known)) {
        paths.push(path);
    }
}

/// Follows symlinks as far as the path exists. A sandbox cannot be mounted on a symlink.
pub fn real_path(path: &Path) -> PathBuf {
    let resolve = |ancestor: &Path| {
        let mut real = ancestor.canonicalize().ok()?;
        real.extend(path.strip_prefix(ancestor).ok()?);
        Some(real)
    };
    let real = path.ancestors().find_map(resolve);
    real.unwrap_or_else(|| path.to_owned())
}

/// Fails if a sandbox hides the home from this process. It would otherwise pass for a new home.
pub fn ensure_visible(home: &Home) -> Result<()> {
    const ADVICE: &str = "an agent has mudpuppy's MCP tools, and the owner a terminal of their own";

    let root = home.root().display();
    let config = home.config().symlink_metadata();
    ensure!(
        !config.is_err_and(|error| error.kind() == ErrorKind::PermissionDenied),
        "permission to open the home {root} is denied, so nothing was done; check its mode and \
         owner. A sandbox hides it on purpose: {ADVICE}"
    );
    let is_in_sandbox = std::env::var_os(SANDBOX_VARIABLE).is_some();
    ensure!(
        !(is_in_sandbox && home.is_new() && is_mount_point(home.root())),
        "this command runs in a sandbox that hides the home {root}, so nothing was done; {ADVICE}"
    );
    Ok(())
}

fn is_mount_point(folder: &Path) -> bool {
    match (folder.metadata(), folder.join("..").metadata()) {
        (Ok(folder), Ok(parent)) => folder.dev() != parent.dev(),
        _ => false,
    }
}
