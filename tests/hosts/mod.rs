//! The hook, the MCP server and setup, as each host sees them.

mod mcp;
mod names;
mod replies;
mod sandbox;
mod session_start;
mod sessions;
mod setup;
mod terminal;
mod tools;
