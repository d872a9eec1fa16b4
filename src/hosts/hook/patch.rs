//! Reads the patch format of Codex's `apply_patch` tool:
//!
//! ```text
//! *** Begin Patch
//! *** Update File: src/main.rs
//! @@ fn main
//! -    open();
//! +    close();
//! *** End Patch
//! ```

use crate::base::model::edit::{FileEdit, HunkAnchor};

/// Parses the patch in `apply_patch <<'EOF' … EOF`, if that is the whole command.
///
/// The delimiter has to be quoted. Otherwise the shell would expand what the patch holds.
pub fn parse_shell_command(command: &str) -> Option<Vec<FileEdit>> {
    let (first_line, rest) = command.trim().split_once('\n')?;
    let redirection = first_line.strip_prefix("apply_patch")?.trim();
    let quoted_delimiter = redirection.strip_prefix("<<")?.trim();
    let delimiter = quoted_delimiter
        .strip_prefix(['\'', '"'])?
        .strip_suffix(['\'', '"'])?;
    if !delimiter.chars().all(char::is_alphanumeric) {
        return None;
    }

    let (patch, last_line) = rest.rsplit_once('\n')?;
    // If the here-document ended early, the shell would run the lines after it as commands.
    let ends_early = patch.lines().any(|line| line == delimiter);
    if ends_early || last_line != delimiter {
        return None;
    }
    parse(patch)
}

/// The files that a patch changes. Returns `None` if there are none, or a line is not understood.
pub fn parse(patch: &str) -> Option<Vec<FileEdit>> {
    let mut files = Vec::new();
    let mut line_counts = LineCounts::default();
    for line in patch.lines() {
        // Codex accepts an indented header too.
        if let Some(header) = line.trim().strip_prefix("*** ") {
            read_header(header, &mut files)?;
        } else if let Some(file) = files.last_mut() {
            read_hunk_line(line, file, &mut line_counts)?;
        } else if !line.trim().is_empty() {
            return None;
        }
    }
    if files.is_empty() { None } else { Some(files) }
}

/// Adds the file that a `***` line names, if any. Returns `None` if the line is not understood.
fn read_header(header: &str, files: &mut Vec<FileEdit>) -> Option<()> {
    let (operation, path) = header.split_once(':').unwrap_or((header, ""));
    let mut file = FileEdit {
        path: path.trim().to_owned(),
        ..FileEdit::default()
    };
    match operation {
        "Begin Patch" | "End Patch" => return Some(()),
        "End of File" => {
            if let Some(anchor) = files.last_mut().and_then(|file| file.anchors.last_mut()) {
                anchor.is_at_end = true;
            }
            return Some(());
        }
        "Add File" => file.changes.push((None, String::new())),
        "Update File" => {}
        "Delete File" => file.deletes = true,
        // A move deletes the file that the header before it named.
        "Move to" => {
            let source = files.last_mut()?;
            source.deletes = true;
            file.moved_from = Some(source.path.clone());
        }
        _ => return None,
    }
    if file.path.is_empty() {
        return None;
    }
    files.push(file);
    Some(())
}

/// How many lines the old and the new text of the current hunk have so far.
#[derive(Default)]
struct LineCounts {
    old: usize,
    new: usize,
}

/// Adds a line of a hunk to the file's changes. Returns `None` if the line is not understood.
fn read_hunk_line(line: &str, file: &mut FileEdit, counts: &mut LineCounts) -> Option<()> {
    let starts_hunk = line.starts_with("@@") || file.changes.is_empty();
    if starts_hunk {
        file.changes.push((Some(String::new()), String::new()));
        let after_line = line.strip_prefix("@@ ").filter(|text| !text.is_empty());
        file.anchors.push(HunkAnchor {
            after_line: after_line.map(str::to_owned),
            ..HunkAnchor::default()
        });
        *counts = LineCounts::default();
    }

    let mut chars = line.chars();
    let (is_in_old, is_in_new) = match chars.next() {
        Some('@') => (false, false),
        Some('-') => (true, false),
        Some('+') => (false, true),
        Some(' ') | None => (true, true),
        Some(_) => return None,
    };
    let text = chars.as_str();
    if is_in_old
        && is_in_new
        && let Some(anchor) = file.anchors.last_mut()
    {
        anchor.context_lines.push((counts.old, counts.new));
    }
    counts.old += usize::from(is_in_old);
    counts.new += usize::from(is_in_new);

    let (old, new) = file.changes.last_mut()?;
    // A file that is being added has no old text.
    if is_in_old && let Some(old) = old {
        old.push_str(text);
        old.push('\n');
    }
    if is_in_new {
        new.push_str(text);
        new.push('\n');
    }
    Some(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::testing::fuzz;

    const PATCH: &str = "*** Begin Patch\n\
        *** Add File: a\n+x\n\
        *** Update File: b\n*** Move to: c\n@@ fn\n y\n-z\n+é\n*** End of File\n\
        *** Delete File: d\n\
        *** End Patch";

    #[test]
    fn a_patch_gives_each_file_with_its_changes() {
        let file = |path: &str, changes, deletes| FileEdit {
            path: path.to_owned(),
            changes,
            deletes,
            ..FileEdit::default()
        };
        let hunk = (Some("y\nz\n".to_owned()), "y\né\n".to_owned());
        let anchor = HunkAnchor {
            after_line: Some("fn".to_owned()),
            is_at_end: true,
            context_lines: vec![(0, 0)],
        };
        let expected = vec![
            file("a", vec![(None, "x\n".to_owned())], false),
            file("b", vec![], true),
            FileEdit {
                anchors: vec![anchor],
                moved_from: Some("b".to_owned()),
                ..file("c", vec![hunk], false)
            },
            file("d", vec![], true),
        ];
        assert_eq!(parse(PATCH), Some(expected));
    }

    #[test]
    fn context_lines_are_counted_from_the_start_of_their_hunk() {
        let files = parse("*** Update File: a\n-a\n b\n@@\n+c\n+d\n e\n-f\n g").unwrap();
        assert_eq!(files[0].anchors[0].context_lines, [(1, 0)]);
        assert_eq!(files[0].anchors[1].context_lines, [(0, 2), (2, 3)]);
    }

    #[test]
    fn a_patch_that_is_empty_or_has_an_unknown_line_is_refused() {
        for patch in [
            "*** Begin Patch\n*** End Patch",
            "text\n*** Add File: a",
            "*** Copy File: a",
            "*** Add File:",
            "*** Move to: a",
            "*** Add File: a\nno sign",
        ] {
            assert_eq!(parse(patch), None, "{patch}");
        }
    }

    #[test]
    fn a_shell_command_counts_as_a_patch_only_if_it_does_nothing_else() {
        let whole = format!("apply_patch <<'EOF'\n{PATCH}\nEOF");
        assert_eq!(parse_shell_command(&whole), parse(PATCH));
        for command in [
            format!("apply_patch <<EOF\n{PATCH}\nEOF"),
            format!("apply_patch <<'EOF'\n{PATCH}\nEOF\nls"),
            format!("apply_patch <<'EOF'; ls ''\n{PATCH}\nEOF'; ls '"),
            format!("apply_patch <<''\n{PATCH}\n\n ls\n"),
            format!("cd /; {whole}"),
        ] {
            assert_eq!(parse_shell_command(&command), None, "{command}");
        }
    }

    #[test]
    fn fuzz_patches() {
        let command = format!("apply_patch <<'EOF'\n{PATCH}\nEOF");
        fuzz(&[PATCH, &command], |text| {
            let Some(files) = parse_shell_command(text).or_else(|| parse(text)) else {
                return;
            };
            let headers = text.matches("\n*** ").count();
            let markers = text.matches("*** Begin").count() + text.matches("*** End").count();
            assert!(files.len() >= headers.saturating_sub(markers));
        });
    }
}
