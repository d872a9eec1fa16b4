//! Copies, moves and links: which operands are sources, and which one is the destination.

use super::command::basename;
use super::programs::{Analysis, Argument, Invocation};
use super::walker::ShellWalker;
use super::word::ShellWord;
use crate::base::model::effect::Effect;
use crate::domain::gate::policy::path_access::AccessKind;
use crate::domain::gate::policy::protection;
use crate::domain::gate::policy::segment::ParsedSegment;

const TARGET_FOLDER_OPTIONS: &[&str] = &["-t", "--target-directory"];
const LINKING_OPTIONS: &[&str] = &["-l", "-s", "--link", "--symbolic-link"];
/// With these, the files of a source go straight into the destination.
const FILLING_OPTIONS: &[&str] = &["-T", "--no-target-directory", "--delete"];

impl ShellWalker {
    pub fn analyse_copy(&self, invocation: &Invocation, segment: &mut ParsedSegment) {
        let (sources, destinations) = split_operands(invocation);
        let moves = invocation.entry.analysis == Some(Analysis::Move);
        let links = invocation.entry.analysis == Some(Analysis::Link)
            || (invocation.name == "cp" && invocation.has(LINKING_OPTIONS));

        for source in sources.iter().map(|it| &it.word) {
            if moves && destinations.iter().any(|it| self.is_scratch(it)) {
                self.add_deletion(source, segment);
                if segment.action.effect == Effect::Destructive {
                    segment.action.does = format!(
                        "moves {}, which git cannot bring back, to where files are thrown away",
                        source.text
                    );
                }
            } else if moves {
                self.add_change(AccessKind::Destroy, source, segment);
            } else if links {
                // A link is a second way to write to its source.
                self.add_change(AccessKind::Write, source, segment);
            } else {
                self.add_access(AccessKind::ReadTree, source, segment);
            }

            let fills_destination = source.text.ends_with(['/', '.'])
                || source.search.is_some()
                || invocation.has(FILLING_OPTIONS);
            let kind = if fills_destination {
                AccessKind::WriteInside
            } else {
                AccessKind::Write
            };
            let source_name = basename(source.text.trim_end_matches('/'));
            for destination in &destinations {
                // `/tmp` itself is no scratch file, but what is put in it is.
                if fills_destination || !self.is_folder(destination) {
                    self.add_change(kind, destination, segment);
                }
                if fills_destination && source.search.is_none() {
                    self.check_arriving_folder(destination, segment);
                }
                let copy = destination.with_text(&format!("{}/{source_name}", destination.text));
                if self.is_folder(destination) {
                    self.add_change(AccessKind::WriteInside, &copy, segment);
                    self.check_overwrite(&copy, segment);
                    self.check_arriving_folder(&copy, segment);
                } else {
                    self.check_overwrite(destination, segment);
                    self.check_arriving_folder(destination, segment);
                    // An earlier part of the call may make it a folder.
                    self.add_access(AccessKind::WriteInside, &copy, segment);
                }
            }
        }
    }

    /// A folder brings files that the command does not name, and some of those may be protected.
    fn check_arriving_folder(&self, destination: &ShellWord, segment: &mut ParsedSegment) {
        for access in self.accesses(AccessKind::Write, destination) {
            let path = &access.resolved;
            if protection::holds_tool_folder(path) || self.paths.project.as_ref() == Some(path) {
                let shown = self.paths.display(path);
                let does = format!("fills {shown} with files that a tool may run by itself");
                segment.raise(Effect::Sensitive, does);
            }
        }
    }

    fn is_folder(&self, word: &ShellWord) -> bool {
        let accesses = self.accesses(AccessKind::List, word);
        let is_folder = |path| self.paths.disk.metadata(path).is_some_and(|it| it.is_dir());
        word.search.is_none()
            && !accesses.is_empty()
            && accesses.iter().all(|it| is_folder(&it.resolved))
    }

    /// What is moved there could then be deleted unasked.
    fn is_scratch(&self, destination: &ShellWord) -> bool {
        let accesses = self.accesses(AccessKind::Write, destination);
        accesses.is_empty()
            || accesses
                .iter()
                .any(|it| self.paths.is_scratch(&it.resolved))
    }
}

/// Returns the sources, and every word that may be the destination.
fn split_operands(invocation: &Invocation) -> (&[Argument], Vec<&ShellWord>) {
    let operands = &invocation.operands[..];
    let named: Vec<_> = invocation
        .values_of(TARGET_FOLDER_OPTIONS)
        .map(|it| &it.word)
        .collect();
    match operands.split_last() {
        _ if !named.is_empty() => (operands, named),
        // The last operand may be the value of an unlisted option.
        Some(_) if invocation.unlisted.is_some() && operands.len() > 2 => {
            let is_before_option =
                |[operand, next]: &[Argument; 2]| next.position > operand.position + 1;
            let earlier = operands
                .array_windows()
                .skip(1)
                .filter(|it| is_before_option(it));
            let candidates = earlier.map(|[operand, _]| operand).chain(operands.last());
            (
                &operands[..operands.len() - 1],
                candidates.map(|it| &it.word).collect(),
            )
        }
        Some((last, sources)) if !sources.is_empty() => (sources, vec![&last.word]),
        _ => (operands, Vec::new()),
    }
}
