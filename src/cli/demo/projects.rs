//! Makes the demo's projects: a few files, and a git history that previews can show.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context as _, Result, ensure};

use super::script::DemoProject;
use crate::base::os::disk;

pub fn create(parent: &Path, project: &DemoProject) -> Result<()> {
    let root = parent.join(&project.name);
    for (name, text) in &project.files {
        let path = root.join(name);
        fs::create_dir_all(path.parent().unwrap_or(&root))
            .and_then(|()| fs::write(&path, text))
            .with_context(|| disk::failure_message("write", &path))?;
    }
    for arguments in &project.git {
        // Without git the projects have no history, and the rest of the demo is the same.
        let Some(ran) = disk::unless_missing(git(&root).args(arguments).output())? else {
            return Ok(());
        };
        let complaint = String::from_utf8_lossy(&ran.stderr);
        ensure!(
            ran.status.success(),
            "git cannot make the demo's projects: {complaint}"
        );
    }
    Ok(())
}

/// The owner's own settings, such as hooks or signing, must not apply here.
fn git(folder: &Path) -> Command {
    let mut git = Command::new("git");
    git.current_dir(folder)
        .stdin(Stdio::null())
        .env_clear()
        .envs(std::env::var_os("PATH").map(|path| ("PATH", path)))
        .env("GIT_CONFIG_NOSYSTEM", "1")
        .args(["-c", "user.name=Demo", "-c", "user.email=demo@example.com"]);
    git
}
