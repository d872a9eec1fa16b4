//! Reads the data of the Heartbeat panel.

use std::convert::Infallible;

use crate::app::loader::{Loader, Refresh};
use crate::base::model::AgentReply;
use crate::domain::heartbeat::Agenda;

pub struct HeartbeatData {
    pub agenda: Agenda,
    /// Newest first.
    pub replies: Vec<AgentReply>,
}

#[derive(Default)]
pub struct HeartbeatLoader;

impl Loader for HeartbeatLoader {
    type Data = HeartbeatData;
    type Query = Infallible;

    fn load(&mut self, refresh: &mut Refresh) -> HeartbeatData {
        let context = refresh.context;
        let agenda = match refresh.config {
            Some(config) => refresh.or_report(Agenda::load_with_config(context, config)),
            None => Agenda::default(),
        };
        let replies = refresh.or_report(context.store.replies());
        HeartbeatData { agenda, replies }
    }
}
