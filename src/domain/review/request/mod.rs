//! The card of a request.

mod json;

pub use json::RequestJson;
