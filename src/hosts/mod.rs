//! What an agent's host runs: the hook and the MCP server. Setup installs both.

pub mod hook;
pub mod mcp;
pub mod setup;
