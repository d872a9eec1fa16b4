-- Sessions get a number, because half a million calls would otherwise each repeat a long id twice.
ALTER TABLE agent_sessions RENAME TO old_agent_sessions;
CREATE TABLE agent_sessions (
    number          INTEGER PRIMARY KEY,
    -- HOST:ID, or an id of the MCP server's making for a client that has no hooks.
    id              TEXT NOT NULL UNIQUE,
    host            TEXT NOT NULL,
    -- Where it started, and the project around that. A home folder is no project.
    folder          TEXT NOT NULL,
    project         TEXT,
    started_at      INTEGER NOT NULL,
    last_seen_at    INTEGER NOT NULL,
    ended_at        INTEGER,
    branch          TEXT,
    -- Set while a turn is under way.
    working_since   INTEGER,
    -- When the last finished turn began and ended.
    turn_started_at INTEGER,
    turn_ended_at   INTEGER,
    -- The host's process, its tmux pane and a halt of this session alone, each as JSON.
    process         TEXT,
    pane            TEXT,
    halt            TEXT,
    trusted_until   INTEGER
) STRICT;
INSERT INTO agent_sessions (id, host, folder, project, started_at, last_seen_at, ended_at)
    SELECT * FROM old_agent_sessions ORDER BY started_at;
DROP TABLE old_agent_sessions;

-- The timeline of each session: one row for a call, however many events the host sends about it.
CREATE TABLE calls (
    number        INTEGER PRIMARY KEY,
    session       INTEGER NOT NULL REFERENCES agent_sessions,
    at            INTEGER NOT NULL,
    tool          TEXT NOT NULL,
    summary       TEXT NOT NULL,
    effect        TEXT,
    -- Both are JSON.
    subagent      TEXT,
    changed_files TEXT,
    -- These two join later events to the call, and are cleared when it has ended.
    host_id       TEXT,
    digest        TEXT,
    decision      TEXT NOT NULL,
    decided_by    TEXT,
    decided_at    INTEGER NOT NULL,
    left_to_host  INTEGER NOT NULL,
    rule          TEXT,
    request_id    TEXT,
    outcome       TEXT,
    exit_code     INTEGER,
    duration_ms   INTEGER,
    -- Where a host that sends no event for a refusal will note one, as JSON.
    refusal_sign  TEXT
) STRICT;
CREATE INDEX calls_by_session ON calls (session);
CREATE INDEX open_calls_by_session ON calls (session) WHERE digest IS NOT NULL;

-- What each agent was asked to do. The text is masked, and rows expire.
CREATE TABLE session_prompts (
    position  INTEGER PRIMARY KEY,
    session   INTEGER NOT NULL REFERENCES agent_sessions,
    at        INTEGER NOT NULL,
    text      TEXT NOT NULL,
    is_typed  INTEGER NOT NULL,
    -- These two find it in its host's own record, and are cleared once its author is known.
    prompt_id TEXT,
    hash      TEXT
) STRICT;
CREATE INDEX session_prompts_by_session ON session_prompts (session);
CREATE INDEX session_prompts_by_time ON session_prompts (at);

-- The rule that an approver is looking at before they add it, as JSON.
ALTER TABLE telegram_drafts ADD COLUMN rule_step TEXT;

-- What a message of the bot's own is for, as JSON. An ordinary message has none.
ALTER TABLE telegram_outbox ADD COLUMN purpose TEXT;

-- What notify.command has been told about, so that it hears of nothing twice. Rows expire.
CREATE TABLE announced_items (
    key TEXT PRIMARY KEY,
    at  INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

-- A row here says that the open transaction may be worth a notice. It is deleted before the commit.
CREATE TABLE news (topic TEXT NOT NULL) STRICT;
CREATE TRIGGER news_of_request AFTER INSERT ON requests
    BEGIN INSERT INTO news VALUES ('request'); END;
CREATE TRIGGER news_of_new_memory AFTER INSERT ON memories WHEN new.status = 'held'
    BEGIN INSERT INTO news VALUES ('memory'); END;
CREATE TRIGGER news_of_memory AFTER UPDATE OF status ON memories WHEN new.status = 'held'
    BEGIN INSERT INTO news VALUES ('memory'); END;
CREATE TRIGGER news_of_new_call AFTER INSERT ON calls
    WHEN new.decision = 'ask' AND NOT new.left_to_host
    BEGIN INSERT INTO news VALUES ('call'); END;
CREATE TRIGGER news_of_call AFTER UPDATE OF decision ON calls
    WHEN new.decision = 'ask' AND NOT new.left_to_host
    BEGIN INSERT INTO news VALUES ('call'); END;
CREATE TRIGGER news_of_turn AFTER UPDATE OF turn_ended_at ON agent_sessions
    BEGIN INSERT INTO news VALUES ('turn'); END;

-- Notices look for newly held memories after every commit.
CREATE INDEX memories_held_by_age ON memories (updated_at) WHERE status = 'held';
