//! An open home: what every feature and both doors work on.

use anyhow::Result;

use crate::base::config::{Config, Document, secrets};
use crate::base::os::home::Home;
use crate::base::text::redact::Redactor;
use crate::store::Store;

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
