//! Checks the home's files: they are private, they parse, and only `secrets.env` holds credentials.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt as _;
use std::path::{Path, PathBuf};

use anyhow::Result;
use walkdir::{DirEntry, WalkDir};

use super::{Examination, Severity};
use crate::base::config::{Config, ConfigFile, secrets};
use crate::base::model::SoulFile;
use crate::base::model::Timestamp;
use crate::base::model::gate::Rule;
use crate::base::os::disk;
use crate::base::os::home::Home;
use crate::base::text::encoding::DecodedText;
use crate::domain::context::Context;
use crate::domain::gate::policy::{self, rules::RulesFile};

/// The workspace can be any folder, so the search for credentials needs a limit.
const MAX_WORKSPACE_FILES: usize = 5000;

impl Examination {
    pub fn check_permissions(&mut self, home: &Home, should_fix: bool) {
        let private_paths = [
            home.root().to_owned(),
            home.data(),
            home.config(),
            home.rules(),
            home.secrets(),
            home.database(),
            home.audit_log(),
        ];
        for path in private_paths {
            if disk::is_readable_by_others(&path) {
                self.report_public_path(&path, should_fix);
            }
        }
    }

    fn report_public_path(&mut self, path: &Path, should_fix: bool) {
        let mode = if path.is_dir() { 0o700 } else { 0o600 };
        let name = path.to_string_lossy();
        let message = format!("other users can read {name}");
        if should_fix && fs::set_permissions(path, Permissions::from_mode(mode)).is_ok() {
            let remedy = format!("its mode is now {mode:o}");
            self.report("modes", Severity::Fixed, &message, &remedy);
        } else {
            // Quoting fails only for a NUL, which the path of an existing file cannot hold.
            let quoted = shlex::try_quote(&name).unwrap_or_default();
            let remedy = format!("run: mudpuppy doctor --fix, or: chmod {mode:o} {quoted}");
            self.fail("modes", &message, &remedy);
        }
    }

    /// Checks the files that the owner edits by hand. Returns the settings if they load.
    pub fn check_settings_files(&mut self, home: &Home) -> Option<Config> {
        let config = ConfigFile::load(home).and_then(|file| file.settings());
        let config = self.fail_on_error("config", config, "fix config.json");
        if let Some(file) = self.fail_on_error("rules", RulesFile::load(home), "fix rules.toml") {
            self.check_for_wide_rules(&file.into_rules());
        }
        let redactor = secrets::redactor(home);
        self.fail_on_error("secrets", redactor, "save secrets.env as UTF-8 text");
        config
    }

    fn check_for_wide_rules(&mut self, rules: &[Rule]) {
        let now = Timestamp::now();
        let in_force = rules.iter().filter(|rule| !rule.has_expired(now));
        for rule in in_force.filter(|rule| policy::is_wider_than_it_looks(rule)) {
            self.warn(
                "rules",
                &format!(
                    "rule {} allows `{}`, risky uses included",
                    rule.id(),
                    rule.subject()
                ),
                "add effect = \"unknown\" to it in rules.toml, or a graver effect if you mean that",
            );
        }
    }

    /// Reports the first credential in each file that an agent may read.
    pub fn check_for_credentials(&mut self, context: &Context, config: &Config) -> Result<()> {
        let redactor = context.redactor()?;
        for path in files_to_scan(&context.home, config) {
            // A file that is unreadable or too large is not given to agents either.
            let Ok(Some(bytes)) = disk::read(&path, SoulFile::SIZE_LIMIT) else {
                continue;
            };
            let text = DecodedText::lossy(&bytes).text;
            if let Some(secret) = redactor.find(&text).first() {
                let line = 1 + text[..secret.range.start].matches('\n').count();
                let file = path.display();
                self.fail(
                    "credentials",
                    &format!("{file} line {line} holds a credential ({})", secret.kind),
                    "revoke it, and keep the new one in secrets.env",
                );
            }
        }
        Ok(())
    }
}

fn files_to_scan(home: &Home, config: &Config) -> Vec<PathBuf> {
    WalkDir::new(home.workspace(config.workspace.as_deref()))
        .into_iter()
        .filter_entry(|entry| entry.file_name() != ".git" && entry.file_name() != "node_modules")
        .flatten()
        .map(DirEntry::into_path)
        .filter(|path| path.is_file() && *path != home.secrets())
        .take(MAX_WORKSPACE_FILES)
        .chain([home.config(), home.rules()])
        .collect()
}
