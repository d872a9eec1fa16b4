//! A call taken apart: what each part runs, and which paths it comes near.

use std::path::{Component, Path, PathBuf};

use crate::base::model::gate::{RuleTarget, Ruling};

const MOST_LINKS: usize = 40;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Access {
    Names,
    Contents,
    /// The contents of all that lies under it.
    Tree,
    Write,
    /// Removes or moves it with all that lies under it.
    Destroy,
    /// Changes something under it.
    Sweep,
    /// It is handed to a program that might do anything with it.
    Mention,
}

impl Access {
    pub fn may_read(self) -> bool {
        matches!(self, Self::Contents | Self::Tree | Self::Mention)
    }

    pub fn may_write(self) -> bool {
        !matches!(self, Self::Names | Self::Contents | Self::Tree)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Touch {
    pub access: Access,
    /// Absolute, with `..` taken out as text.
    pub written: PathBuf,
    /// Where the system would end up.
    pub real: PathBuf,
}

impl Touch {
    pub fn new(access: Access, cwd: &Path, path: &str) -> Self {
        let path = cwd.join(path);
        let mut written = PathBuf::new();
        for component in path.components() {
            if component == Component::ParentDir {
                _ = written.pop()
            } else {
                written.push(component)
            }
        }
        Self {
            access,
            written,
            real: resolve(&path),
        }
    }

    pub fn target(&self) -> RuleTarget {
        let path = self.real.to_string_lossy().into_owned();
        if self.access.may_write() {
            RuleTarget::Write(path)
        } else {
            RuleTarget::Read(path)
        }
    }
}

/// This process's open files say nothing about those of the agent's shell.
fn is_descriptor(path: &Path) -> bool {
    path.starts_with("/proc") && path.starts_with(format!("/proc/{}/fd", std::process::id()))
}

/// Unlike `canonicalize`, it goes on past what does not exist yet.
pub fn resolve(path: &Path) -> PathBuf {
    let parts_of = |path: &Path| {
        path.components()
            .rev()
            .map(|part| PathBuf::from(part.as_os_str()))
            .collect::<Vec<_>>()
    };
    let (mut real, mut rest, mut links) = (PathBuf::new(), parts_of(path), 0);
    while let Some(part) = rest.pop() {
        if part == Path::new("..") {
            real.pop();
        } else if part != Path::new(".") {
            real.push(part);
            if let Some(target) = std::fs::read_link(&real)
                .ok()
                .filter(|_| links < MOST_LINKS && !is_descriptor(&real))
            {
                links += 1;
                real.pop();
                rest.extend(parts_of(&target));
            }
        }
    }
    real
}

#[derive(Clone, Debug, PartialEq)]
pub enum Nature {
    /// It does nothing but read what it touches.
    Reads,
    /// With why it needs leave.
    Acts(String),
    /// What it would do cannot be told, so no rule can allow it.
    Unclear(String),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Part {
    pub text: String,
    pub nature: Nature,
    /// None for a part that is only its paths, such as a redirection.
    pub target: Option<RuleTarget>,
    pub touches: Vec<Touch>,
    /// What self-protection makes of it, apart from its paths.
    pub alarm: Option<(Ruling, String)>,
}

impl Part {
    pub fn new(text: &str, nature: Nature) -> Self {
        Self {
            text: text.to_owned(),
            nature,
            target: None,
            touches: Vec::new(),
            alarm: None,
        }
    }

    pub fn unclear(text: &str, why: &str) -> Self {
        Self::new(text, Nature::Unclear(why.to_owned()))
    }

    pub fn raise(&mut self, alarm: Option<(Ruling, String)>) {
        self.alarm = self
            .alarm
            .take()
            .into_iter()
            .chain(alarm)
            .max_by_key(|(ruling, _)| *ruling);
    }
}
