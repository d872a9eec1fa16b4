//! Reads the hook's standard input, within the limits on size and depth.

use std::fmt;
use std::io::{self, Read as _};

use anyhow::{Context as _, Result, ensure};
use serde::Deserializer as _;
use serde::de::{IgnoredAny, MapAccess, Visitor};
use serde_json::Value;

use crate::base::text::json;
use crate::tools::{self, NESTING_LIMIT};

const MAX_PAYLOAD_BYTES: usize = 16 * 1024 * 1024;

/// The payload as it was sent, or the start of one that is too long.
pub struct RawPayload(Vec<u8>);

impl RawPayload {
    pub fn read() -> Result<Self> {
        let mut bytes = Vec::new();
        io::stdin()
            .take(MAX_PAYLOAD_BYTES as u64 + 1)
            .read_to_end(&mut bytes)
            .context("cannot read the payload")?;
        Ok(Self(bytes))
    }

    pub fn parse(&self) -> Result<Value> {
        ensure!(
            self.0.len() <= MAX_PAYLOAD_BYTES,
            "the payload is over the limit of 16 MiB"
        );
        let json: Value = serde_json::from_str(&json::repair(&self.0))
            .context("the payload has to be JSON that is nested at most 64 deep")?;
        ensure!(
            json.is_object() && tools::nesting_depth(&json) <= NESTING_LIMIT,
            "the payload has to be an object that is nested at most 64 deep"
        );
        Ok(json)
    }

    /// The name of the event, from a payload that cannot be used as a whole.
    ///
    /// Only the outermost object counts, so that nothing in a call's arguments can name an event.
    pub fn event_name(&self) -> Option<String> {
        let mut name = None;
        let mut parser = serde_json::Deserializer::from_slice(&self.0);
        // The payload is known to be faulty. What matters is the part before the fault.
        _ = parser.deserialize_map(EventNameFinder(&mut name));
        name
    }

    /// Reads what is left of a payload that is too long, so that the host's write does not fail.
    pub fn discard_rest(self) -> Result<()> {
        io::copy(&mut io::stdin(), &mut io::sink()).context("cannot read the payload")?;
        Ok(())
    }
}

struct EventNameFinder<'a>(&'a mut Option<String>);

impl<'de> Visitor<'de> for EventNameFinder<'_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<(), A::Error> {
        while let Some(key) = fields.next_key::<String>()? {
            if key == "hook_event_name" {
                *self.0 = Some(fields.next_value()?);
            } else {
                fields.next_value::<IgnoredAny>()?;
            }
        }
        Ok(())
    }
}
