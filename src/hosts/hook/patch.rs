//! Codex's patch format.

use crate::base::model::gate::FileEdit;

/// The patch, if the whole command is `apply_patch` with a here-document that the shell leaves alone.
pub fn inside(command: &str) -> Option<Vec<FileEdit>> {
    let (head, rest) = command.trim().split_once('\n')?;
    let mark = head
        .strip_prefix("apply_patch")?
        .trim()
        .strip_prefix("<<")?
        .trim()
        .strip_prefix(['\'', '"'])?
        .strip_suffix(['\'', '"'])?;
    let (patch, last) = rest.rsplit_once('\n')?;
    let is_whole = last == mark
        && mark.chars().all(char::is_alphanumeric)
        && patch.lines().all(|line| line != mark);
    is_whole.then(|| parse(patch))?
}

/// None if it has a line that is not understood, or changes nothing.
pub fn parse(patch: &str) -> Option<Vec<FileEdit>> {
    let mut files = Vec::<FileEdit>::new();
    for line in patch.lines() {
        // Codex takes a header that is indented too.
        if let Some(header) = line.trim().strip_prefix("*** ") {
            let (verb, path) = header
                .split_once(':')
                .map_or((header, ""), |(verb, path)| (verb, path.trim()));
            let changes = match verb {
                "Begin Patch" | "End Patch" | "End of File" => continue,
                "Add File" => vec![(None, String::new())],
                "Update File" | "Delete File" => Vec::new(),
                "Move to" => {
                    files.last_mut()?.deletes = true;
                    Vec::new()
                }
                _ => return None,
            };
            files.push(FileEdit {
                path: Some(path).filter(|path| !path.is_empty())?.to_owned(),
                changes,
                deletes: verb == "Delete File",
            });
            continue;
        }
        let Some(file) = files.last_mut() else {
            if line.trim().is_empty() {
                continue;
            } else {
                return None;
            }
        };
        if line.starts_with("@@") || file.changes.is_empty() {
            file.changes.push((Some(String::new()), String::new()));
        }
        let ((old, new), (sign, text)) = (
            file.changes.last_mut()?,
            line.split_at_checked(line.len().min(1))?,
        );
        let sides = match sign {
            "@" => [None, None],
            "+" => [None, Some(new)],
            "-" => [old.as_mut(), None],
            " " | "" => [old.as_mut(), Some(new)],
            _ => return None,
        };
        sides
            .into_iter()
            .flatten()
            .for_each(|side| side.extend([text, "\n"]));
    }
    (!files.is_empty()).then_some(files)
}
