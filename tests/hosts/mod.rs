//! The hook, the MCP server and setup, as each host sees them.

mod captured;
mod mcp;
mod names;
mod plugin_calls;
mod plugins;
mod replies;
mod sandbox;
mod session_start;
mod sessions;
mod setup;
mod setup_import;
mod setup_profile;
mod setup_sandbox;
mod terminal;
mod timelines;
mod tools;
