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

-- The bot's messages that show a question or a plan. A reply to one is never a message for the
-- agent, so the row outlives the card.
CREATE TABLE telegram_reply_targets (
    chat_id    INTEGER NOT NULL REFERENCES telegram_people ON DELETE CASCADE,
    message_id INTEGER NOT NULL,
    request_id TEXT NOT NULL,
    PRIMARY KEY (chat_id, message_id)
) STRICT, WITHOUT ROWID;

-- What an approver has answered so far, as JSON, and which version of that their card shows.
CREATE TABLE telegram_drafts (
    chat_id       INTEGER NOT NULL REFERENCES telegram_people ON DELETE CASCADE,
    request_id    TEXT NOT NULL,
    draft         TEXT NOT NULL,
    version       INTEGER NOT NULL,
    shown_version INTEGER NOT NULL,
    PRIMARY KEY (chat_id, request_id)
) STRICT, WITHOUT ROWID;
