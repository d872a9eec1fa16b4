//! Looks into the scripts that a command runs. What is found there can only make a verdict stricter.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::command::basename;
use super::shells::SHELLS;
use super::tasks;
use super::walker::ShellWalker;
use super::word::ShellWord;
use crate::base::model::effect::Effect;
use crate::base::os::disk;
use crate::base::text::encoding::DecodedText;
use crate::domain::gate::policy::path_access::AccessKind;
use crate::domain::gate::policy::protection;
use crate::domain::gate::policy::segment::{Decider, Definition, ParsedSegment};
use crate::domain::gate::policy::{Disk, PathContext};

pub const MAX_FILE_BYTES: usize = 1 << 20;
const MAX_DEPTH: usize = 6;
/// How many scripts and lines of recipes are analysed for one call.
const MAX_DEFINITIONS: usize = 300;

/// Keeps tasks that run each other from being followed without end.
#[derive(Clone, Default)]
pub struct DefinitionBudget {
    depth: usize,
    spent: Arc<AtomicUsize>,
}

impl DefinitionBudget {
    pub fn is_in_definition(&self) -> bool {
        self.depth > 0
    }

    /// The budget for one more definition, if any is left.
    fn spend(&self) -> Option<Self> {
        let spent = self.spent.fetch_add(1, Ordering::Relaxed);
        (self.depth < MAX_DEPTH && spent < MAX_DEFINITIONS).then(|| Self {
            depth: self.depth + 1,
            spent: Arc::clone(&self.spent),
        })
    }
}

impl PathContext {
    /// The text of a file that defines what is run. It is `None` if the file cannot be read, or if
    /// it is protected, since a card quotes from it.
    pub fn read_unprotected_text(&self, file: &Path) -> Option<String> {
        let access = self.access(AccessKind::Read, &self.cwd, file);
        if self.disk == Disk::Remote || protection::check_access(&access, self).is_some() {
            return None;
        }
        // Most of what is run by its path is a compiled program, which is not worth reading.
        if self.disk.metadata(file)?.len() > MAX_FILE_BYTES as u64 {
            return None;
        }
        let bytes = disk::read(file, MAX_FILE_BYTES).ok()??;
        DecodedText::new(&bytes).ok().map(|decoded| decoded.text)
    }
}

impl ShellWalker {
    /// Looks into a file that is run, if it is a shell script.
    pub fn add_script(&self, file: &ShellWord, segment: &mut ParsedSegment) {
        self.add_script_if(file, segment, is_shell_script);
    }

    /// Looks into a file that a shell is told to run.
    pub fn add_shell_script(&self, file: &ShellWord, segment: &mut ParsedSegment) {
        self.add_script_if(file, segment, |_| true);
    }

    fn add_script_if(&self, file: &ShellWord, segment: &mut ParsedSegment, test: fn(&str) -> bool) {
        self.note_script(file, segment);
        let name = basename(&file.text);
        if tasks::says_it_ships(name) {
            let does = format!("runs {name}, {}", tasks::warning(Effect::Outward));
            segment.raise(Effect::Outward, does);
        }
        for access in self.accesses(AccessKind::Read, file) {
            let mut texts = Vec::from_iter(self.paths.read_unprotected_text(&access.resolved));
            if self.is_written_earlier(&access.resolved) {
                texts.extend_from_slice(&self.texts);
            }
            for text in texts.iter().filter(|it| test(it)) {
                for cwd in &self.possible_cwds {
                    self.add_definition(&access.resolved, text, cwd, segment);
                }
            }
        }
    }

    /// Whether an earlier part of the call writes the file, so that the disk does not show it yet.
    pub fn is_written_earlier(&self, file: &Path) -> bool {
        let mut accesses = self.segments.iter().flat_map(|it| &it.accesses);
        accesses.any(|it| !it.is_guess && it.kind.may_write() && it.resolved == file)
    }

    /// Adds the commands of `script`, which `file` holds and which runs in `cwd`.
    pub fn add_definition(
        &self,
        file: &Path,
        script: &str,
        cwd: &Path,
        segment: &mut ParsedSegment,
    ) {
        let Some(budget) = self.budget.spend() else {
            return segment.add_doubt(Decider::Host, "runs more scripts than mudpuppy can follow");
        };
        let mut paths = self.paths.clone();
        paths.cwd = cwd.to_owned();
        if let Ok(segments) = super::analyse_within_limits(script, &paths, &budget) {
            let file = self.paths.display(file);
            segment.definitions.push(Definition { file, segments });
        }
    }
}

/// A file that does not name its interpreter is run by the shell.
pub fn is_shell_script(text: &str) -> bool {
    let Some(interpreter) = text.lines().next().and_then(|line| line.strip_prefix("#!")) else {
        return !text.contains('\0');
    };
    interpreter
        .split(' ')
        .any(|word| SHELLS.contains(&basename(word)))
}
