//! Edits the list of MCP servers in a host's TOML settings, leaving the rest of the file as it is.
//!
//! Other tools mark a block as theirs with a comment above it and one below, and later replace
//! all that is between the two. To `toml_edit` the lower comment belongs to whatever follows it,
//! so mudpuppy's table is added and removed as text, which moves no comment.

use std::ops::Range;

use anyhow::{Context as _, Result};
use toml_edit::{Array, Document, DocumentMut, Item, Table, TableLike};

use super::Installation;
use crate::base::text::merge_ranges;

const SERVER_HEADER: &str = "[mcp_servers.mudpuppy]\n";

/// Returns `text` with mudpuppy's server added or brought up to date.
pub fn with_server(text: &str, installation: &Installation) -> Result<String> {
    // The header cannot be added if the server is there already, or if the servers are inline.
    let mut document: DocumentMut = with_header(text).parse().or_else(|_| text.parse())?;
    let server = document["mcp_servers"]
        .as_table_like_mut()
        .context("`mcp_servers` is not a table")?
        .entry("mudpuppy")
        .or_insert(Table::new().into())
        .as_table_like_mut()
        .context("`mcp_servers.mudpuppy` is not a table")?;

    let program = installation.program.to_string_lossy();
    let arguments = installation.server_arguments();
    if runs_command(server, &program, &arguments) {
        return Ok(text.to_owned());
    }
    server.insert("command", toml_edit::value(&*program));
    server.insert("args", toml_edit::value(Array::from_iter(&arguments)));
    Ok(document.to_string())
}

fn with_header(text: &str) -> String {
    if text.is_empty() {
        return SERVER_HEADER.to_owned();
    }
    let text = text.strip_suffix('\n').unwrap_or(text);
    format!("{text}\n\n{SERVER_HEADER}")
}

fn runs_command(server: &dyn TableLike, program: &str, arguments: &[String]) -> bool {
    let Some(found_arguments) = server.get("args").and_then(Item::as_array) else {
        return false;
    };
    let found_arguments = found_arguments.iter().map(|word| word.as_str());
    let wanted_arguments = arguments.iter().map(|word| Some(word.as_str()));
    let found_program = server.get("command").and_then(Item::as_str);
    found_program == Some(program) && found_arguments.eq(wanted_arguments)
}

/// Returns `text` without mudpuppy's server.
pub fn without_server(text: &str) -> Result<String> {
    without_table(text, "mcp_servers", "mudpuppy")
}

/// Returns `text` without the table `[PARENT.NAME]` and all that is in it.
pub fn without_table(text: &str, parent: &str, name: &str) -> Result<String> {
    let document = Document::parse(text)?;
    let siblings = document.get(parent);
    let Some(table) = siblings.and_then(|siblings| siblings.get(name)) else {
        return Ok(text.to_owned());
    };
    if siblings.is_some_and(Item::is_inline_table) {
        let mut document = document.into_mut();
        if let Some(siblings) = document[parent].as_table_like_mut() {
            siblings.remove(name);
        }
        return Ok(document.to_string());
    }
    let mut edited = text.to_owned();
    for lines in merge_ranges(lines_of(table, text)).into_iter().rev() {
        let follows_blank_line = text[..lines.start].ends_with("\n\n");
        let start = lines.start - usize::from(follows_blank_line);
        edited.replace_range(start..lines.end, "");
    }
    Ok(edited)
}

/// The whole lines that define `item`: its header or its value, and all that is in it.
pub fn lines_of(item: &Item, text: &str) -> Vec<Range<usize>> {
    let mut lines = Vec::new();
    if let Some(span) = item.span() {
        let start = text[..span.start].rfind('\n').map_or(0, |index| index + 1);
        let rest_of_line = text[span.end..].split_inclusive('\n').next();
        lines.push(start..span.end + rest_of_line.map_or(0, str::len));
    }
    if let Some(table) = item.as_table() {
        for (_key, child) in table {
            lines.extend(lines_of(child, text));
        }
    }
    lines
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::hosts::host_named;

    const BLOCK: &str = "# >>> lister\n[mcp_servers.lister]\ncommand = \"l\"\n# <<< lister\n";
    const OURS: &str = "\n[mcp_servers.mudpuppy]\ncommand = \"/b/mudpuppy\"\n\
        args = [\"mcp\", \"--home\", \"/h\"]\n";

    fn install(text: &str) -> String {
        let installation = Installation {
            host: host_named("codex"),
            program: "/b/mudpuppy".into(),
            home: "/h".into(),
            gate_timeout: Duration::ZERO,
        };
        with_server(text, &installation).unwrap()
    }

    #[test]
    fn the_table_goes_after_all_else_and_leaves_no_trace() {
        let block_and_more = format!("{BLOCK}\n[tui]\nanimations = false\n");
        for text in [BLOCK, &block_and_more, "mcp_servers.a.command = \"a\"\n"] {
            let installed = install(text);
            assert_eq!(installed, format!("{text}{OURS}"));
            assert_eq!(install(&installed), installed);
            assert_eq!(without_server(&installed).unwrap(), text);
        }
        assert_eq!(install(BLOCK.trim_end()), format!("{BLOCK}{OURS}"));
    }

    #[test]
    fn removal_moves_no_comment_and_takes_all_of_the_server() {
        let later = "\n# Mine\n[tui]\nanimations = false\n";
        let text = format!("{BLOCK}{OURS}{later}\n[mcp_servers.mudpuppy.env]\nA = \"1\"");
        assert_eq!(without_server(&text).unwrap(), format!("{BLOCK}{later}"));

        let dotted = "[mcp_servers]\nmudpuppy.command = \"m\"\na = {}\nmudpuppy.args = [\n]\n";
        assert_eq!(without_server(dotted).unwrap(), "[mcp_servers]\na = {}\n");
    }

    #[test]
    fn servers_in_an_inline_table_stay_there() {
        let installed = install("mcp_servers = { a = { command = \"a\" } }\n");
        let document: DocumentMut = installed.parse().unwrap();
        let command = &document["mcp_servers"]["mudpuppy"]["command"];
        assert_eq!(command.as_str(), Some("/b/mudpuppy"));
        let removed = without_server(&installed).unwrap();
        assert!(removed.contains("command = \"a\"") && !removed.contains("mudpuppy"));
    }
}
