//! The `notify` section: how the owner is called back.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct NotifyConfig {
    /// A program and its arguments. It gets each notice as JSON on its standard input.
    pub command: Vec<String>,
}
