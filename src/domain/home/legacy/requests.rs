//! Old requests. A proposal had no base, and a heartbeat task got a new request at every beat.

use anyhow::Result;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Old, names};
use crate::base::config::Config;
use crate::base::model::telegram::TelegramPair;
use crate::base::model::{
    Actor, Amendment, HeartbeatAction, Outcome, Payload, Question, Recurrence, Request,
    RequestStatus, RequestType, Sha256Hash, SoulFile, SoulUpdate, TaskWork, Timestamp, ToolLine,
    short_id,
};
use crate::base::text::{one_line, plural};
use crate::domain::context::Context;
use crate::domain::heartbeat::Agenda;
use crate::domain::requests::queue;
use crate::store::Tx;

#[derive(Deserialize)]
struct Row {
    id: String,
    status: Option<RequestStatus>,
    created_at: Timestamp,
    expires_at: Option<Timestamp>,
    #[serde(default)]
    payload: String,
    user_id: Option<i64>,
    username: Option<String>,
    first_name: Option<String>,
}

#[derive(Deserialize)]
#[serde(untagged, rename_all_fields = "camelCase")]
enum OldPayload {
    Proposal {
        file: SoulFile,
        new_content: String,
        reason: String,
        #[serde(default)]
        diff: String,
    },
    Task {
        #[serde(flatten)]
        call: ToolLine,
        task_text: String,
        section: String,
    },
}

struct Translated {
    summary: String,
    payload: Payload,
    identity: Value,
    /// Why it cannot wait any longer.
    moot: Option<String>,
}

pub fn import(
    context: &Context,
    tx: &Tx,
    config: &Config,
    approvals: &Old,
    telegram: &Old,
) -> Result<String> {
    let (agenda, now) = (Agenda::load(context, config)?, Timestamp::now());
    let rows: Vec<Row> = approvals
        .rows("pending_approvals")?
        .into_iter()
        .chain(telegram.rows("pending_approvals")?)
        .collect();
    let (total, mut waiting, mut merged) = (rows.len(), 0, 0);
    for row in rows {
        let Translated {
            summary,
            payload,
            identity,
            mut moot,
        } = translate(tx, &agenda, &row)?;
        let (kind, old_status) = (payload.kind(), row.status.unwrap_or(RequestStatus::Pending));
        if let Some(first) = queue::earlier(tx, kind, identity.clone(), Default::default())?
            .filter(|first| first.is_pending() && old_status == RequestStatus::Pending)
        {
            tx.count_repeat(&first.id)?;
            moot = Some(format!("merged into {}", short_id(&first.id)));
            merged += 1;
        }
        let has_lapsed = moot.is_some() || row.expires_at.is_some_and(|time| time <= now);
        let status = if old_status == RequestStatus::Pending && has_lapsed {
            RequestStatus::Expired
        } else {
            old_status
        };
        waiting += usize::from(status == RequestStatus::Pending);
        let outcome = (status == RequestStatus::Approved).then_some(
            if kind == RequestType::HeartbeatAction {
                Outcome::Unknown
            } else {
                Outcome::Done
            },
        );
        let request = Request {
            id: row.id.to_lowercase(),
            status,
            outcome,
            summary: one_line(&tx.redactor.mask(&summary), 200),
            hash: Sha256Hash::of_json(&payload)?,
            count: 1,
            requester: Actor {
                session: None,
                ..Actor::agent("typescript", "")
            },
            created_at: row.created_at,
            // Nothing used to expire, so its time starts now.
            expires_at: row
                .expires_at
                .unwrap_or(now.plus(config.approvals.ttl.of(kind))),
            awaited_until: None,
            decided_at: (status != RequestStatus::Pending).then_some(row.created_at),
            decided_by: None,
            decided_via: None,
            reason: moot.filter(|_| status == RequestStatus::Expired),
            result: None,
            payload,
        };
        tx.insert_old_request(
            &tx.redactor.mask_record(request),
            &queue::fingerprint(
                kind,
                if status == RequestStatus::Pending {
                    identity
                } else {
                    json!(row.id)
                },
            )?,
        )?;
    }
    Ok(format!(
        "{} ({waiting} waiting, {merged} merged)",
        plural(total, "request")
    ))
}

fn translate(tx: &Tx, agenda: &Agenda, row: &Row) -> Result<Translated> {
    let masked = |text: &str| tx.redactor.mask(text).into_inner();
    if let Some(user_id) = row.user_id {
        let pair = TelegramPair {
            user_id,
            code: "none".to_owned(),
            names: names(tx, row.username.clone(), row.first_name.clone()),
        };
        let moot = tx
            .telegram_user(user_id)?
            .map(|_| "the user is paired already".to_owned());
        return Ok(Translated {
            summary: format!("{user_id} wants to pair"),
            payload: Payload::TelegramPair(pair),
            identity: json!(user_id),
            moot,
        });
    }
    Ok(match serde_json::from_str(&row.payload) {
        Ok(OldPayload::Proposal {
            file,
            new_content,
            reason,
            diff,
        }) => {
            // Against a base that shares no line with it, it conflicts with the whole file and has to be edited first.
            let base = base_of(&new_content, &diff);
            let reason = if base.is_some() {
                masked(&reason)
            } else {
                format!("[what it was based on is not known] {}", masked(&reason))
            };
            let base = base.unwrap_or_else(|| "(not known)\n".to_owned());
            let adds_credential = tx
                .redactor
                .find(&new_content)
                .iter()
                .any(|found| !base.contains(&new_content[found.range.clone()]));
            let new_content = if adds_credential {
                masked(&new_content)
            } else {
                new_content
            };
            let (base_hash, new_hash) = (
                tx.put_blob(base.as_bytes())?,
                tx.put_blob(new_content.as_bytes())?,
            );
            let identity = json!([file, base_hash, new_hash]);
            let update = SoulUpdate {
                file,
                reason: reason.clone(),
                base_hash,
                new_hash,
                rebased: false,
                conflicts_with: None,
                amendment: Amendment::default(),
            };
            Translated {
                summary: reason,
                payload: Payload::SoulUpdate(update),
                identity,
                moot: adds_credential.then(|| "it adds a credential".to_owned()),
            }
        }
        Ok(OldPayload::Task {
            call,
            task_text,
            section,
        }) => {
            let is_once = section == "one-time";
            let task = agenda
                .plan
                .tasks
                .iter()
                .filter(|task| task.call.as_ref() == Some(&call))
                .max_by_key(|task| task.is_once == is_once);
            let gone = || -> Result<HeartbeatAction> {
                let (mut work, id) = (json!(call), Sha256Hash::of(&row.id));
                tx.redactor.mask_json(&mut work);
                let (title, section) = (
                    format!("@{}", call.tool),
                    if is_once {
                        Recurrence::OneTime
                    } else {
                        Recurrence::Recurring
                    },
                );
                let work = TaskWork::Tool(serde_json::from_value(work)?);
                Ok(HeartbeatAction {
                    task_id: id.clone(),
                    seal: id,
                    title,
                    task_text: masked(&task_text),
                    section,
                    schedule: "every beat".to_owned(),
                    work,
                })
            };
            let action = task.map_or_else(gone, |task| Ok(agenda.plan.action(task)))?;
            let moot = task
                .is_none()
                .then(|| "the task is no longer in HEARTBEAT.md".to_owned());
            Translated {
                summary: action.title.clone(),
                identity: json!(action.seal),
                payload: Payload::HeartbeatAction(action),
                moot,
            }
        }
        Err(_) => {
            let summary = "An old request that cannot be read".to_owned();
            let payload = Payload::Question(Question {
                summary: summary.clone(),
                details: Some(masked(&row.payload)),
            });
            Translated {
                summary,
                payload,
                identity: json!(row.id),
                moot: Some("it cannot be read".to_owned()),
            }
        }
    })
}

/// The text before, by applying the diff backwards. Its lines were split on LF, so a final newline is one more, empty, line.
fn base_of(after: &str, diff: &str) -> Option<String> {
    let (after, mut before, mut next): (Vec<&str>, Vec<&str>, usize) =
        (after.split('\n').collect(), Vec::new(), 0);
    let mut lines = diff.split('\n').skip(2).peekable();
    lines.peek().filter(|first| first.starts_with("@@"))?;
    for line in lines {
        let (sign, text) = line.split_at_checked(1)?;
        if sign == "@" {
            let (start, count) = text.split_once('+')?.1.split_once(' ')?.0.split_once(',')?;
            let start = start
                .parse::<usize>()
                .ok()?
                .saturating_sub(usize::from(count != "0"));
            before.extend(after.get(next..start)?);
            next = start;
            continue;
        }
        if sign != "-" {
            after
                .get(next)
                .filter(|line| **line == text && "+ ".contains(sign))?;
            next += 1;
        }
        before.extend((sign != "+").then_some(text));
    }
    before.extend(after.get(next..)?);
    Some(before.join("\n"))
}
