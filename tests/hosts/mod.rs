//! The hook, the MCP server and setup, as each host sees them.

mod mcp;
mod names;
mod replies;
mod session_start;
mod setup;
