//! Redirections. Each one that opens a file is a segment of its own.

use std::rc::Rc;

use brush_parser::ast::{
    IoFd, IoFileRedirectKind, IoFileRedirectTarget, IoHereDocument, IoRedirect, Word,
};

use super::walker::{PipeContent, ShellWalker};
use super::word::{UNKNOWN_WORD, WRITES_TO_UNKNOWN_PATH};
use crate::base::model::effect::Effect;
use crate::domain::gate::policy::path_access::{AccessKind, PathAccess};
use crate::domain::gate::policy::segment::{Decider, ParsedSegment};

/// Bash opens a network connection for a path under these.
const SOCKET_FOLDERS: &[&str] = &["/dev/tcp", "/dev/udp"];

pub const UNSURE_END_OF_DOCUMENT: &str = "has a here-document whose end depends on the shell";

impl ShellWalker {
    /// Returns the command's new input, or `None` if the redirection leaves its input as it was.
    pub fn walk_redirection(&mut self, redirection: &IoRedirect) -> Option<PipeContent> {
        match redirection {
            IoRedirect::HereString(Some(1..), _) | IoRedirect::HereDocument(Some(1..), _) => {
                let reason = "sends text to a descriptor other than standard input";
                self.give_up(&Rc::clone(&self.source), reason);
                Some(PipeContent::Unknown)
            }
            IoRedirect::HereString(_, word) => {
                Some(PipeContent::Text(self.expand_to_text(&word.value)))
            }
            IoRedirect::HereDocument(_, document) => {
                Some(PipeContent::Text(self.here_document_text(document)))
            }
            IoRedirect::File(descriptor, kind, target) => {
                self.walk_file_redirection(*descriptor, kind, target)
            }
            IoRedirect::OutputAndError(word, _) => {
                self.add_file_segments("&>", AccessKind::Write, word);
                None
            }
        }
    }

    fn here_document_text(&mut self, document: &IoHereDocument) -> String {
        if may_end_elsewhere(document) {
            self.give_up(&Rc::clone(&self.source), UNSURE_END_OF_DOCUMENT);
        }
        if !document.requires_expansion {
            return document.doc.value.clone();
        }
        let body = self.expand_here_document(&document.doc.value);
        self.check_value(&format!("<<{}", document.here_end.value), &body);
        body.text
    }

    fn walk_file_redirection(
        &mut self,
        descriptor: Option<IoFd>,
        kind: &IoFileRedirectKind,
        target: &IoFileRedirectTarget,
    ) -> Option<PipeContent> {
        if may_reopen_input_for_writing(descriptor, kind, target) {
            let does = "makes an input into an output, through which it could write to a file";
            self.add_unclear(&format!("{kind}{target}"), Decider::Owner, does);
        }
        let replaces_input = match target {
            // This is how the parser spells the `2>&1` in `|&`.
            IoFileRedirectTarget::Fd(_) => descriptor != Some(2),
            IoFileRedirectTarget::ProcessSubstitution(_, subshell) => {
                self.walk_subshell(|walker| walker.walk_list(&subshell.list));
                true
            }
            // `2>&1` at worst mixes errors into a list of paths, but `<&3` replaces the list.
            IoFileRedirectTarget::Duplicate(word) if is_descriptor(&word.value) => {
                descriptor == Some(0) || matches!(kind, IoFileRedirectKind::DuplicateInput)
            }
            IoFileRedirectTarget::Filename(word) | IoFileRedirectTarget::Duplicate(word) => {
                let access = match kind {
                    IoFileRedirectKind::Read => AccessKind::Read,
                    _ => AccessKind::Write,
                };
                self.add_file_segments(&kind.to_string(), access, word);
                access == AccessKind::Read
            }
        };
        replaces_input.then_some(PipeContent::Unknown)
    }

    /// Adds a segment for each file that `word` expands to.
    fn add_file_segments(&mut self, operator: &str, kind: AccessKind, word: &Word) {
        let text = format!("{operator} {}", word.value);
        for file in self.expand_word(&word.value) {
            let accesses = self.accesses(kind, &file);
            let mut segment = match accesses.first() {
                _ if !file.is_known && kind.may_write() => {
                    ParsedSegment::unclear(&text, Decider::Owner, WRITES_TO_UNKNOWN_PATH)
                }
                _ if !file.is_known => ParsedSegment::unclear(&text, Decider::Host, UNKNOWN_WORD),
                Some(access) => self.segment_for_opening(&text, access),
                // It is a device such as /dev/null.
                None => continue,
            };
            if file.is_followed {
                segment.has_followed_word = true;
                segment.raise(Effect::Inspect, format!("opens {}", file.text));
            }
            segment.accesses = accesses;
            self.segments.push(segment);
        }
    }

    fn segment_for_opening(&self, text: &str, access: &PathAccess) -> ParsedSegment {
        let path = self.paths.display(&access.resolved);
        let mut socket_folders = SOCKET_FOLDERS.iter();
        if socket_folders.any(|folder| access.lexical.starts_with(folder)) {
            ParsedSegment::unclear(text, Decider::Owner, "opens a network connection")
        } else if access.kind.may_write() {
            ParsedSegment::new(text, Effect::Routine, format!("writes to {path}"))
        } else {
            ParsedSegment::new(text, Effect::Read, format!("reads {path}"))
        }
    }
}

/// Whether a shell may end the document at another line than the parser did, and so run what the
/// parser took for text.
fn may_end_elsewhere(document: &IoHereDocument) -> bool {
    let as_typed = &document.here_end.value;
    let delimiter = as_typed.replace(['\'', '"', '\\'], "");
    let mut text = document.doc.value.clone();
    if document.requires_expansion {
        // A backslash joins two lines before the end is looked for.
        if text.ends_with("\\\n") {
            return true;
        }
        text = text.replace("\\\n", "");
    }
    let mut lines = text.lines().map(|line| line.trim_start_matches('\t'));
    // Inside `$(…)`, bash also ends it at `EOF)`.
    let is_end = |rest: &str| rest.is_empty() || rest.contains(')');
    let has_quoted_backslash = as_typed.contains('\\') && as_typed.contains(['\'', '"']);
    as_typed.contains(['$', '\n'])
        || has_quoted_backslash
        || lines.any(|line| line.strip_prefix(&delimiter).is_some_and(is_end))
}

/// On Linux, `/dev/stdout` opens afresh whatever descriptor 1 leads to, even if that is a file that
/// was opened for reading. So an input must never become an output.
fn may_reopen_input_for_writing(
    descriptor: Option<IoFd>,
    kind: &IoFileRedirectKind,
    target: &IoFileRedirectTarget,
) -> bool {
    let is_output = |descriptor: &str| ["1", "2", "-"].contains(&descriptor);
    match (kind, target) {
        (IoFileRedirectKind::Read | IoFileRedirectKind::DuplicateInput, _) => {
            matches!(descriptor, Some(1 | 2))
        }
        (_, IoFileRedirectTarget::Fd(source)) => !is_output(&source.to_string()),
        (_, IoFileRedirectTarget::Duplicate(word)) => {
            is_descriptor(&word.value) && !is_output(&word.value)
        }
        _ => false,
    }
}

/// Whether the word after `>&` or `<&` is a descriptor's number, or the `-` that closes one.
fn is_descriptor(word: &str) -> bool {
    word.chars().all(|c| c.is_ascii_digit() || c == '-')
}
