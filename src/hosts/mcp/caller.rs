//! Works out which agent session a call comes from, so that the hook and the server name it alike.

use anyhow::Result;
use serde_json::{Map, Value};

use super::own_session::{OwnSession, ServedCall};
use crate::base::model::{Actor, new_id};
use crate::domain::sessions::{self, StartingPlace};
use crate::hosts::{HOSTS, Host};
use crate::store::Store;

/// The agent session that the server's last call came from.
pub struct Caller {
    /// Where the server runs. It has no project if its host started it in the user's home folder.
    server_place: StartingPlace,
    is_remote: bool,
    session_id: String,
    /// Whether a hook knows `session_id`. If not, the server made it up.
    is_on_record: bool,
    /// The id that the server made up, once a session is listed under it.
    own_session: Option<String>,
    /// The project whose memories the agent sees.
    pub memory_scope: String,
}

impl Caller {
    pub fn unknown(server_place: StartingPlace, is_remote: bool) -> Self {
        Self {
            memory_scope: server_place.memory_scope(is_remote),
            server_place,
            is_remote,
            session_id: new_id(),
            is_on_record: false,
            own_session: None,
        }
    }

    /// Finds the author of a call. If no hook saw it, the author of the last one stays.
    pub fn identify(
        &mut self,
        store: &Store,
        client_name: &str,
        tool: &str,
        arguments: &Map<String, Value>,
    ) -> Result<Actor> {
        let Some(host) = host_of_client(client_name) else {
            return Ok(Actor::agent(client_name, &self.session_id));
        };

        let hash = sessions::own_call_hash(tool, &Value::Object(arguments.clone()))?;
        let project = self.server_place.project.as_deref();
        let mut session = sessions::find_caller(store, host.name(), project, Some(&hash))?;
        // The variable names the session in which the server started, which may be over.
        if session.is_none()
            && !self.is_on_record
            && let Some(Ok(id)) = host.session_variable().map(std::env::var)
        {
            session = store.agent_session(&format!("{}:{id}", host.name()))?;
        }
        // A host may alter the arguments after the hook. One agent must still not count as two
        // sessions, since two sessions can make a fact active.
        if session.is_none() && !self.is_on_record && project.is_some() {
            session = sessions::find_caller(store, host.name(), project, None)?;
        }
        if let Some(session) = session {
            if project.is_none() {
                self.memory_scope = StartingPlace::from(&session).memory_scope(self.is_remote);
            }
            self.end_own_session(store)?;
            self.session_id = session.id;
            self.is_on_record = true;
        }
        Ok(Actor::agent(host.name(), &self.session_id))
    }

    /// Whether the hooks keep a session for this client, or have at least seen this call of it.
    pub fn has_hooks(
        &self,
        store: &Store,
        client_name: &str,
        tool: &str,
        arguments: &Map<String, Value>,
    ) -> Result<bool> {
        if self.is_on_record || self.own_session.is_some() {
            return Ok(self.is_on_record);
        }
        let project = self.server_place.project.as_deref();
        if let Some(host) = host_of_client(client_name) {
            return Ok(sessions::find_caller(store, host.name(), project, None)?.is_some());
        }
        // A program may run a known host's hooks under a name of its own.
        let hash = sessions::own_call_hash(tool, &Value::Object(arguments.clone()))?;
        sessions::is_announced(store, project, &hash)
    }

    /// Lists the client as a session of its own. `client` is its name as the audit log has it.
    pub fn record_own_session(
        &mut self,
        store: &Store,
        client: &str,
        call: Option<ServedCall>,
    ) -> Result<()> {
        let session = OwnSession {
            id: &self.session_id,
            client,
            place: &self.server_place,
            is_remote: self.is_remote,
        };
        store.write_unsynced(|tx| session.record(tx, call))?;
        self.own_session = Some(self.session_id.clone());
        Ok(())
    }

    pub fn end_own_session(&mut self, store: &Store) -> Result<()> {
        match self.own_session.take() {
            Some(id) => store.write_unsynced(|tx| tx.end_agent_session(&id)),
            None => Ok(()),
        }
    }
}

fn host_of_client(name: &str) -> Option<&'static dyn Host> {
    let is_client = |host: &&dyn Host| host.mcp_client_names().contains(&name);
    HOSTS.iter().copied().find(is_client)
}
