//! Feeds the audit log's parser and its summaries with mangled samples.

use crate::base::testing::fuzz;
use crate::base::text::escape;
use crate::store::audit::AuditEntry;

#[test]
fn a_mangled_audit_line_is_rejected_or_summarised_safely() {
    let line = |tool: &str, input: &str, output: &str| {
        format!(
            r#"{{"timestamp":1768478400000,"tool":"{tool}","input":{input},"output":{output},"source":"mcp","durationMs":3,"success":true}}"#
        )
    };
    let samples = [
        line(
            "request_approved",
            r#"{"id":"7c1e04b2-aaaa","summary":"Shorter","hash":"ab"}"#,
            r#"{"status":"approved"}"#,
        ),
        line(
            "tool_call",
            r#"{"call":"ls"}"#,
            r#"{"decision":"allow","by":"policy"}"#,
        ),
        line(
            "heartbeat_tick",
            "{}",
            r#"{"requestId":"7c1e04b2-aaaa","status":"pending","queued":3}"#,
        ),
    ];
    fuzz(&samples.each_ref().map(String::as_str), |text| {
        let Some(entry) = AuditEntry::parse(text.as_bytes()) else {
            return;
        };
        let summary = super::summarize_entry(&entry);
        assert!(!escape::line(&summary).contains('\x1b'));
        assert!(!entry.timestamp.date_and_time().is_empty());

        let written = serde_json::to_vec(&entry).unwrap();
        assert_eq!(AuditEntry::parse(&written).unwrap().tool, entry.tool);
    });
}
