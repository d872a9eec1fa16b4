//! Looks for statements that change a database. Finding none proves nothing, so it lowers no effect.

use super::programs::{Invocation, Role};
use crate::base::model::effect::Effect;
use crate::domain::gate::policy::segment::ParsedSegment;

const DELETING_WORDS: &[&str] = &["DROP", "TRUNCATE", "DELETE"];
#[rustfmt::skip]
const CHANGING_WORDS: &[&str] = &[
    "INSERT", "UPDATE", "UPSERT", "MERGE", "ALTER", "CREATE", "RENAME", "GRANT", "REVOKE", "CALL",
    "COPY", "LOAD", "VACUUM", "REINDEX",
];

pub fn check_statements(invocation: &Invocation, input: Option<&str>, segment: &mut ParsedSegment) {
    let mut texts: Vec<&str> = invocation
        .words_in_role(Role::Sql)
        .map(|it| it.text.as_str())
        .collect();
    if let Some(text) = input
        && invocation.entry.takes(&Role::Sql)
    {
        texts.push(text);
    }
    let is_file = invocation.operands.iter().any(|it| it.role == Role::Write);
    check_sql(&texts.join(";"), is_file || invocation.is_local(), segment);
}

/// `is_local` says whether the database is sure to be on this machine.
pub fn check_sql(text: &str, is_local: bool, segment: &mut ParsedSegment) {
    let statements = text.to_uppercase();
    // Every second piece between single quotes is a string.
    let code = statements.split('\'').step_by(2);
    let words: Vec<&str> = code
        .flat_map(|it| it.split(|c: char| !c.is_alphanumeric() && c != '_'))
        .collect();
    let has_any = |wanted: &[&str]| words.iter().any(|word| wanted.contains(word));

    if has_any(DELETING_WORDS) {
        segment.raise(Effect::Destructive, "deletes data from a database");
    } else if has_any(CHANGING_WORDS) && !is_local {
        segment.raise(
            Effect::Outward,
            "changes a database that may be on another machine",
        );
    }
}
