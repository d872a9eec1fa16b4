//! What is known about a command's output, so that `xargs` can be told a list of paths.

use std::rc::Rc;

use super::git;
use super::programs::{Invocation, Role};
use super::search::FileSearch;
use super::walker::PipeContent;
use crate::base::model::effect::Effect;
use crate::domain::gate::policy::segment::ParsedSegment;

/// Given no file and no option but these, these programs print some of their input lines unchanged.
const LINE_FILTERS: &[&str] = &["sort", "head", "tail", "uniq", "grep", "egrep", "fgrep"];
const LINE_FILTER_OPTIONS: &[&str] =
    &["-v", "-i", "-E", "-F", "-e", "-u", "-z", "-w", "-x", "-NUM"];
/// With grep, `-n` adds line numbers and `-r` searches files.
const COUNTING_OPTIONS: &[&str] = &["-n", "-r"];
const SEARCHING_PROGRAMS: &[&str] = &["grep", "egrep", "fgrep", "rg"];

/// `search` is the one that the command makes of its operands.
pub fn output_of(
    invocation: &Invocation,
    input: &PipeContent,
    search: Option<FileSearch>,
    segment: &ParsedSegment,
) -> PipeContent {
    if invocation.words_in_role(Role::Url).next().is_some() {
        return PipeContent::Download;
    }
    if segment.action.effect != Effect::Read {
        return PipeContent::Unknown;
    }
    if matches!(input, PipeContent::Paths(_)) && only_filters_lines(invocation) {
        return input.clone();
    }
    let search = search.filter(|_| prints_only_file_names(invocation));
    match search.or_else(|| git::listed_files(invocation, segment)) {
        Some(search) => PipeContent::Paths(Rc::new(search)),
        None => PipeContent::Unknown,
    }
}

/// As `grep -l` does. For standard input, grep prints a label, which could be any path.
fn prints_only_file_names(invocation: &Invocation) -> bool {
    SEARCHING_PROGRAMS.contains(&invocation.name.as_str())
        && invocation.has(&["-l", "--files-with-matches", "--files"])
        && !invocation.has(&["--label"])
        && !invocation.operands.iter().any(|path| path.word.text == "-")
}

/// Whether a list of paths on its input is still a list of those paths on its output.
fn only_filters_lines(invocation: &Invocation) -> bool {
    let options = if invocation.name.ends_with("grep") {
        LINE_FILTER_OPTIONS.to_vec()
    } else {
        [LINE_FILTER_OPTIONS, COUNTING_OPTIONS].concat()
    };
    LINE_FILTERS.contains(&invocation.name.as_str())
        && invocation.operands.iter().all(|it| it.role.is_text())
        && invocation.has_only(&options)
}
