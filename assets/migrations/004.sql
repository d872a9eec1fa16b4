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
