//! How the model's types are stored in columns.

use rusqlite::ToSql;
use rusqlite::types::{FromSql, FromSqlError, FromSqlResult, ToSqlOutput, ValueRef};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::base::model::classifier::{ClassifierFailure, SessionNoteKind};
use crate::base::model::effect::Effect;
use crate::base::model::gate::{SettingsFile, SettledBy, Verdict};
use crate::base::model::telegram::{BotProblem, DeliveryStatus};
use crate::base::model::timeline::CallOutcome;
use crate::base::model::{
    ChangeKind, EntryType, MemoryKind, MemoryStatus, Outcome, RequestStatus, RequestType,
    RunResult, Sha256Hash, SoulFile, Source, Timestamp,
};
use crate::base::text::redact::Masked;

/// Stores each enum as the word that `strum` gives its variant.
macro_rules! stored_as_word {
    ($($name:ty),*) => {$(
        impl ToSql for $name {
            fn to_sql(&self) -> rusqlite::Result<ToSqlOutput<'_>> {
                Ok(<&str>::from(self).into())
            }
        }

        impl FromSql for $name {
            fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
                value.as_str()?.parse().map_err(FromSqlError::other)
            }
        }
    )*};
}

/// Stores each newtype as the value inside it.
macro_rules! stored_as_inner {
    ($($name:ty),*) => {$(
        impl ToSql for $name {
            fn to_sql(&self) -> rusqlite::Result<ToSqlOutput<'_>> {
                self.0.to_sql()
            }
        }

        impl FromSql for $name {
            fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
                FromSql::column_result(value).map(Self)
            }
        }
    )*};
}

stored_as_word!(
    ChangeKind,
    EntryType,
    SoulFile,
    MemoryKind,
    MemoryStatus,
    Outcome,
    RequestType,
    RunResult,
    Source,
    RequestStatus
);
stored_as_word!(
    ClassifierFailure,
    SessionNoteKind,
    DeliveryStatus,
    SettingsFile,
    BotProblem
);
stored_as_word!(CallOutcome, Effect, SettledBy, Verdict);
stored_as_inner!(Sha256Hash, Timestamp);

impl ToSql for Masked {
    fn to_sql(&self) -> rusqlite::Result<ToSqlOutput<'_>> {
        Ok(self.as_str().into())
    }
}

/// Stores a value as JSON text.
pub struct Json<T>(pub T);

impl<T: Serialize> ToSql for Json<T> {
    fn to_sql(&self) -> rusqlite::Result<ToSqlOutput<'_>> {
        let text = serde_json::to_string(&self.0)
            .map_err(|error| rusqlite::Error::ToSqlConversionFailure(error.into()))?;
        Ok(text.into())
    }
}

impl<T: DeserializeOwned> FromSql for Json<T> {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        serde_json::from_str(value.as_str()?)
            .map(Self)
            .map_err(FromSqlError::other)
    }
}
