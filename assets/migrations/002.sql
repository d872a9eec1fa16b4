-- One run of an agent, as its host names it.
CREATE TABLE agent_sessions (
    -- HOST:ID
    id           TEXT PRIMARY KEY,
    host         TEXT NOT NULL,
    -- Where it started, and the project around that. A home folder is no project.
    folder       TEXT NOT NULL,
    project      TEXT,
    started_at   INTEGER NOT NULL,
    last_seen_at INTEGER NOT NULL,
    ended_at     INTEGER
) STRICT, WITHOUT ROWID;

-- Recent calls of mudpuppy's own tools, as the hook saw them on their way to the MCP server.
CREATE TABLE announced_calls (
    hash    TEXT NOT NULL,
    session TEXT NOT NULL,
    at      INTEGER NOT NULL
) STRICT;

-- Calls about which a host is asking its user, until it says how that ended.
CREATE TABLE host_prompts (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    session    TEXT NOT NULL,
    digest     TEXT NOT NULL,
    call_id    TEXT,
    -- What the classifier said, as JSON, so that it is not asked again.
    advice     TEXT,
    -- The card that asks the same question, once there is one.
    request_id TEXT,
    at         INTEGER NOT NULL
) STRICT;
CREATE INDEX host_prompts_by_session ON host_prompts (session);

-- Messages that count as the user's only once the host's own record says that they were typed.
CREATE TABLE unconfirmed_messages (
    position  INTEGER PRIMARY KEY REFERENCES session_notes ON DELETE CASCADE,
    prompt_id TEXT,
    -- Of the text before masking.
    hash      TEXT NOT NULL
) STRICT;

-- Whether the owner gave the approval, and not the classifier.
ALTER TABLE passes ADD COLUMN is_from_owner INTEGER NOT NULL DEFAULT 0;
