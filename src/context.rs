//! An open home: what every feature and both doors work on.

use anyhow::Result;

use crate::config::{Config, Document, secrets};
use crate::home::Home;
use crate::store::Store;
use crate::text::redact::Redactor;

pub struct Context {
    pub home: Home,
    pub store: Store,
}

impl Context {
    pub fn config(&self) -> Result<Config> {
        Document::load(&self.home)?.settings()
    }

    pub fn redactor(&self) -> Result<Redactor> {
        secrets::redactor(&self.home)
    }
}
