//! A row of the inbox.

use std::borrow::Cow;

use anyhow::Result;

use super::origin::RequestRow;
use crate::app::command::authenticate;
use crate::app::list::ListItem;
use crate::base::model::gate::CallAction;
use crate::base::model::{FileChange, Request};
use crate::domain::context::Context;
use crate::domain::review::Card;
use crate::tools;

#[derive(Clone, Debug, PartialEq)]
pub enum InboxItem {
    Request(RequestRow),
    Change(Box<FileChange>),
}

impl InboxItem {
    pub(super) fn row(&self) -> Option<&RequestRow> {
        match self {
            Self::Request(row) => Some(row),
            Self::Change(_) => None,
        }
    }
}

impl ListItem for InboxItem {
    fn id(&self) -> Cow<'_, str> {
        match self {
            Self::Request(row) => row.request.id.as_str().into(),
            Self::Change(change) => change.id.as_str().into(),
        }
    }

    fn search_text(&self) -> String {
        match self {
            Self::Request(row) => {
                let request = &row.request;
                let words = [
                    request.id.as_str(),
                    request.kind().into(),
                    request.shown_kind(),
                    request.label(),
                    request.payload.file().map_or("", |file| file.filename()),
                    request.state(),
                    &request.requester.name,
                    row.project_name().unwrap_or_default(),
                    row.branch().unwrap_or_default(),
                    row.session().unwrap_or_default(),
                    &request.summary,
                ];
                words.join(" ")
            }
            Self::Change(change) => {
                let file = change.file.filename();
                format!("{} {file} {} {}", change.id, change.author, change.reason)
            }
        }
    }

    fn load_card(&self, context: &Context) -> Result<Card> {
        match self {
            Self::Request(row) if authenticate(context).is_ok() => {
                Card::of_request(context, &row.request)?.with_rule_menu(context)
            }
            // An agent may have started this console, so it must not show what agents may not see.
            Self::Request(row) => Card::of_request(
                context,
                &tools::without_memory_text(Request::clone(&row.request)),
            ),
            Self::Change(change) => Card::of_change(context, change),
        }
    }

    fn text_to_copy(&self) -> String {
        let call = self.request().and_then(|request| request.payload.call());
        match call.map(|it| &it.call.action) {
            Some(CallAction::Shell { command }) => command.clone(),
            _ => self.id().into_owned(),
        }
    }

    fn request(&self) -> Option<&Request> {
        Some(&self.row()?.request)
    }
}
