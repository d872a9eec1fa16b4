//! Edits the list of MCP servers in a host's TOML settings, leaving the rest of the file as it is.

use anyhow::{Context as _, Result};
use toml_edit::{Array, DocumentMut, Item, Table, TableLike};

use super::Installation;

/// Returns `text` with mudpuppy's server added or brought up to date.
pub fn with_server(text: &str, installation: &Installation) -> Result<String> {
    let mut document: DocumentMut = text.parse()?;
    // An implicit table gets no `[mcp_servers]` header of its own.
    let mut no_servers = Table::new();
    no_servers.set_implicit(true);
    let servers = document
        .entry("mcp_servers")
        .or_insert(no_servers.into())
        .as_table_like_mut()
        .context("`mcp_servers` is not a table")?;
    let server = servers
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
    let mut document: DocumentMut = text.parse()?;
    let removed = document
        .get_mut("mcp_servers")
        .and_then(Item::as_table_like_mut)
        .and_then(|servers| servers.remove("mudpuppy"));
    let Some(removed) = removed else {
        return Ok(text.to_owned());
    };
    let mut edited = document.to_string();
    // Comments above the table may be about anything, so they are kept, at the end of the file.
    if let Some(comments) = comments_above(&removed) {
        edited.push_str(comments);
    }
    Ok(edited)
}

fn comments_above(table: &Item) -> Option<&str> {
    let text_above = table.as_table()?.decor().prefix()?.as_str()?;
    text_above.contains('#').then_some(text_above)
}
