-- Times are Unix milliseconds. Hashes are SHA-256 in lowercase hex.

CREATE TABLE requests (
    position      INTEGER PRIMARY KEY,
    id            TEXT NOT NULL UNIQUE,
    type          TEXT NOT NULL,
    status        TEXT NOT NULL CHECK (status IN ('pending', 'approved', 'denied', 'expired')),
    outcome       TEXT CHECK (outcome IN ('done', 'failed', 'unknown')),
    summary       TEXT NOT NULL,
    -- Of the current payload.
    hash          TEXT NOT NULL,
    -- Of what was first asked, before masking: equal for identical requests.
    fingerprint   TEXT NOT NULL,
    count         INTEGER NOT NULL,
    requester     TEXT NOT NULL,
    source        TEXT NOT NULL,
    session       TEXT,
    created_at    INTEGER NOT NULL,
    expires_at    INTEGER NOT NULL,
    awaited_until INTEGER,
    decided_at    INTEGER,
    decided_by    TEXT,
    decided_via   TEXT,
    -- The audit line that records the decision, or 0 if that is not in the present audit.log.
    decision_seq  INTEGER,
    -- Set with a decision that leaves work to do, and cleared with the outcome.
    claimed       INTEGER NOT NULL DEFAULT 0,
    reason        TEXT,
    result        TEXT,
    payload       TEXT NOT NULL,
    -- Rises with each change to any request, so that a console reads only what is new.
    tick          INTEGER NOT NULL DEFAULT 0
) STRICT;

CREATE TRIGGER requests_added AFTER INSERT ON requests BEGIN
    UPDATE requests SET tick = (SELECT max(tick) + 1 FROM requests) WHERE rowid = new.rowid;
END;
CREATE TRIGGER requests_changed AFTER UPDATE OF status, outcome, hash, count, awaited_until, payload ON requests BEGIN
    UPDATE requests SET tick = (SELECT max(tick) + 1 FROM requests) WHERE rowid = new.rowid;
END;

CREATE INDEX requests_by_tick ON requests (tick);
CREATE INDEX requests_pending ON requests (expires_at) WHERE status = 'pending';
CREATE INDEX requests_pending_by_type ON requests (type, session) WHERE status = 'pending';
CREATE INDEX requests_by_fingerprint ON requests (fingerprint);
CREATE INDEX requests_by_decision ON requests (decided_at) WHERE decided_at IS NOT NULL;
CREATE INDEX requests_claimed ON requests (claimed) WHERE claimed;

-- The exact bytes of guarded files, unmasked, so that an undo can restore them.
CREATE TABLE blobs (
    hash  TEXT PRIMARY KEY,
    bytes BLOB NOT NULL
) STRICT;

-- What the owner last saw of each guarded file. Anything else on disk is drift.
CREATE TABLE baselines (
    file      TEXT NOT NULL,
    -- From the home, unless it lies outside.
    workspace TEXT NOT NULL,
    hash      TEXT NOT NULL REFERENCES blobs,
    PRIMARY KEY (file, workspace)
) STRICT;

CREATE TABLE changes (
    position    INTEGER PRIMARY KEY,
    id          TEXT NOT NULL UNIQUE,
    file        TEXT NOT NULL,
    kind        TEXT NOT NULL,
    before_hash TEXT REFERENCES blobs,
    after_hash  TEXT NOT NULL REFERENCES blobs,
    changed_at  INTEGER NOT NULL,
    author      TEXT NOT NULL,
    decided_by  TEXT,
    reason      TEXT NOT NULL,
    undone_by   TEXT
) STRICT;

CREATE TABLE audit_head (
    only_row   INTEGER PRIMARY KEY CHECK (only_row = 1),
    seq        INTEGER NOT NULL,
    hash       TEXT NOT NULL,
    -- Where the present audit.log takes the chain up.
    start_seq  INTEGER NOT NULL,
    start_prev TEXT NOT NULL,
    -- The newest line known to be in the file, to mend it if it is torn later.
    appended   TEXT NOT NULL
) STRICT;

INSERT INTO audit_head VALUES (1, 0, lower(hex(zeroblob(32))), 1, lower(hex(zeroblob(32))), '');

-- Audit lines are committed here with the act that they record, then moved to the file.
CREATE TABLE audit_outbox (
    seq        INTEGER PRIMARY KEY,
    line       TEXT NOT NULL,
    -- The file is renamed to this before the line starts a new one.
    archive_as TEXT
) STRICT;

CREATE TABLE memories (
    id               INTEGER PRIMARY KEY AUTOINCREMENT,
    kind             TEXT NOT NULL CHECK (kind IN ('fact', 'journal', 'excerpt')),
    content          TEXT NOT NULL,
    -- Both hashes are of the text before masking; `sameness` ignores case, spacing and closing punctuation.
    content_hash     TEXT NOT NULL,
    sameness         TEXT NOT NULL,
    entry_type       TEXT NOT NULL,
    source           TEXT NOT NULL,
    context          TEXT,
    confidence       REAL NOT NULL,
    importance       INTEGER NOT NULL,
    -- A JSON array. For a journal entry, its files.
    tags             TEXT NOT NULL,
    project          TEXT,
    -- For an excerpt, its file, relative to the workspace.
    path             TEXT,
    created_at       INTEGER NOT NULL,
    updated_at       INTEGER NOT NULL,
    expires_at       INTEGER,
    access_count     INTEGER NOT NULL DEFAULT 0,
    last_accessed_at INTEGER,
    -- The fold of memory_events, kept here for queries.
    status           TEXT NOT NULL,
    pinned           INTEGER NOT NULL,
    seen             INTEGER NOT NULL,
    superseded_by    INTEGER,
    held_because     TEXT,
    -- The line that it has in a daily log, so that exactly this line can be taken out again.
    log_file         TEXT,
    log_line         TEXT,
    embedded         INTEGER NOT NULL DEFAULT 0
) STRICT;

CREATE INDEX memories_by_sameness ON memories (sameness);
CREATE INDEX memories_by_path ON memories (path) WHERE path IS NOT NULL;
CREATE INDEX memories_listed ON memories (id, status, superseded_by) WHERE kind != 'excerpt';
CREATE INDEX memories_held ON memories (id) WHERE status = 'held';
CREATE INDEX memories_trusted ON memories (pinned, status = 'confirmed', importance) WHERE status IN ('confirmed', 'active');
CREATE INDEX memories_journal ON memories (project, created_at) WHERE kind = 'journal';
CREATE INDEX memories_unembedded ON memories (id) WHERE NOT embedded;
-- Those that some search may have to leave out.
CREATE INDEX memories_restricted ON memories (status, project, expires_at, pinned)
    WHERE status IN ('held', 'rejected', 'forgotten') OR project IS NOT NULL OR expires_at IS NOT NULL;

-- Filled by `text::terms`, which has split the text already.
CREATE VIRTUAL TABLE memory_words USING fts5(
    words, extra, content = '', contentless_delete = 1, tokenize = "porter ascii tokenchars '+#%'"
);

-- The same without stemming, for search as you type: the stem of half a word is not the start of the word's stem.
CREATE VIRTUAL TABLE memory_spellings USING fts5(
    words, content = '', contentless_delete = 1, tokenize = "ascii tokenchars '+#%'"
);

-- What the owner did, for as long as it can be undone.
CREATE TABLE memory_acts (
    id     INTEGER PRIMARY KEY AUTOINCREMENT,
    label  TEXT NOT NULL,
    -- For an edit, the memory's id and fields before it, as JSON.
    edited TEXT
) STRICT;

CREATE TABLE memory_events (
    id        INTEGER PRIMARY KEY AUTOINCREMENT,
    memory_id INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
    at        INTEGER NOT NULL,
    actor     TEXT NOT NULL,
    -- JSON. `session` and `other` repeat the agent session and the memory that it names, for the indexes.
    what      TEXT NOT NULL,
    session   TEXT,
    other     INTEGER,
    act       INTEGER REFERENCES memory_acts ON DELETE SET NULL
) STRICT;

CREATE INDEX memory_events_by_memory ON memory_events (memory_id);
CREATE INDEX memory_events_by_session ON memory_events (session) WHERE session IS NOT NULL;
CREATE INDEX memory_events_by_other ON memory_events (other) WHERE other IS NOT NULL;
CREATE INDEX memory_events_by_act ON memory_events (act) WHERE act IS NOT NULL;

-- Which agent sessions were given a memory, and by which tool.
CREATE TABLE memory_access (
    memory_id INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
    session   TEXT NOT NULL,
    tool      TEXT NOT NULL,
    actor     TEXT NOT NULL,
    last_at   INTEGER NOT NULL,
    times     INTEGER NOT NULL,
    PRIMARY KEY (memory_id, session, tool)
) STRICT, WITHOUT ROWID;

-- Searchers keep these in memory and read on from their last position. An empty vector withdraws an earlier one.
CREATE TABLE memory_vectors (
    position  INTEGER PRIMARY KEY AUTOINCREMENT,
    memory_id INTEGER NOT NULL UNIQUE,
    vector    BLOB NOT NULL
) STRICT;

-- Changes to the daily logs wait here from their commit until they are made.
CREATE TABLE daily_log_outbox (
    position   INTEGER PRIMARY KEY,
    file       TEXT NOT NULL,
    line       TEXT NOT NULL,
    is_removal INTEGER NOT NULL
) STRICT;

CREATE TABLE indexed_files (
    path  TEXT PRIMARY KEY,
    -- Inode, size and time of change when it was read.
    stamp TEXT NOT NULL
) STRICT;

-- Counts changes to memories, and among them edits and deletions, so that what was read can be kept until then.
CREATE TABLE memory_clock (ticks INTEGER NOT NULL, rewrites INTEGER NOT NULL) STRICT;
INSERT INTO memory_clock VALUES (0, 0);

-- A job of the background task has a row for as long as it is failing, so that every console can show it.
CREATE TABLE failing_jobs (
    name     TEXT PRIMARY KEY,
    error    TEXT NOT NULL,
    failures INTEGER NOT NULL
) STRICT;

CREATE TABLE heartbeat (
    paused_by  TEXT,
    -- The last beat on the interval, and the last of any kind.
    last_beat  INTEGER,
    last_round INTEGER,
    is_wanted  INTEGER NOT NULL
) STRICT;
INSERT INTO heartbeat VALUES (NULL, NULL, NULL, 0);

-- A row lasts as long as its task stands unchanged in HEARTBEAT.md.
CREATE TABLE heartbeat_tasks (
    id         TEXT PRIMARY KEY,
    first_seen INTEGER NOT NULL,
    taken_at   INTEGER,
    turn       INTEGER NOT NULL,
    result     TEXT,
    result_at  INTEGER,
    note       TEXT,
    failures   INTEGER NOT NULL,
    tied_to    TEXT,
    allowed    TEXT
) STRICT;

CREATE TABLE heartbeat_replies (
    id   INTEGER PRIMARY KEY AUTOINCREMENT,
    at   INTEGER NOT NULL,
    task TEXT NOT NULL,
    text TEXT NOT NULL
) STRICT;

CREATE TABLE telegram_bot (
    bot_id        INTEGER NOT NULL,
    names         TEXT NOT NULL,
    pid           INTEGER NOT NULL,
    started_at    INTEGER,
    polled_at     INTEGER,
    trouble       TEXT,
    detail        TEXT,
    send_error    TEXT,
    next_offset   INTEGER,
    quiet_until   INTEGER NOT NULL,
    restarts      INTEGER NOT NULL,
    drops_webhook INTEGER NOT NULL
) STRICT;
INSERT INTO telegram_bot VALUES (0, '{}', 0, NULL, NULL, NULL, NULL, NULL, NULL, 0, 0, 0);

-- Updates that have been dealt with, for longer than Telegram can repeat them. Ids do not always rise.
CREATE TABLE telegram_updates (
    bot_id    INTEGER NOT NULL,
    update_id INTEGER NOT NULL,
    at        INTEGER NOT NULL,
    PRIMARY KEY (bot_id, update_id)
) STRICT, WITHOUT ROWID;
CREATE INDEX telegram_updates_by_age ON telegram_updates (at);

CREATE TABLE telegram_people (
    id            INTEGER PRIMARY KEY,
    names         TEXT NOT NULL,
    paired_at     INTEGER NOT NULL,
    message_count INTEGER NOT NULL,
    approver      INTEGER NOT NULL,
    blocked       INTEGER NOT NULL
) STRICT;

CREATE TABLE telegram_messages (
    position   INTEGER PRIMARY KEY,
    id         TEXT NOT NULL UNIQUE,
    user_id    INTEGER NOT NULL REFERENCES telegram_people ON DELETE CASCADE,
    chat_id    INTEGER NOT NULL,
    message_id INTEGER NOT NULL,
    text       TEXT NOT NULL,
    timestamp  INTEGER NOT NULL,
    read       INTEGER NOT NULL
) STRICT;
CREATE INDEX telegram_messages_unread ON telegram_messages (position) WHERE NOT read;

CREATE TABLE telegram_outbox (
    position   INTEGER PRIMARY KEY AUTOINCREMENT,
    letter     TEXT NOT NULL,
    chat_id    INTEGER NOT NULL,
    text       TEXT NOT NULL,
    manner     TEXT NOT NULL,
    queued_at  INTEGER NOT NULL,
    passage    TEXT NOT NULL CHECK (passage IN ('queued', 'sent', 'failed')),
    message_id INTEGER,
    error      TEXT
) STRICT;
CREATE INDEX telegram_outbox_by_letter ON telegram_outbox (letter);
CREATE INDEX telegram_outbox_unsent ON telegram_outbox (position) WHERE passage != 'sent';

-- Cards hold no text here: each is made from its request or memory at the moment that it is sent.
CREATE TABLE telegram_cards (
    chat_id       INTEGER NOT NULL REFERENCES telegram_people ON DELETE CASCADE,
    subject       TEXT NOT NULL,
    revision      TEXT,
    message_id    INTEGER,
    shows_running INTEGER NOT NULL,
    PRIMARY KEY (chat_id, subject)
) STRICT;

-- It has a row while everything is halted.
CREATE TABLE halt (
    by     TEXT NOT NULL,
    at     INTEGER NOT NULL,
    reason TEXT
) STRICT;

CREATE TABLE budgets (
    lane TEXT NOT NULL,
    day  TEXT NOT NULL,
    used INTEGER NOT NULL,
    PRIMARY KEY (lane, day)
) STRICT, WITHOUT ROWID;

-- rules.toml as last parsed. It is only a cache.
CREATE TABLE parsed_rules (
    hash  TEXT NOT NULL,
    rules TEXT NOT NULL
) STRICT;

CREATE TABLE rule_marks (
    id       TEXT PRIMARY KEY,
    hits     INTEGER NOT NULL,
    last_hit INTEGER,
    -- It was offered, and the owner said no.
    declined INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

-- The host calls that the owner has answered.
CREATE TABLE precedents (
    position INTEGER PRIMARY KEY AUTOINCREMENT,
    record   TEXT NOT NULL
) STRICT;

-- A call that has just been let through, for a host that asks about it again by another route.
CREATE TABLE passes (
    digest  TEXT NOT NULL,
    call_id TEXT,
    at      INTEGER NOT NULL,
    -- Those that have had it, as a JSON array.
    routes  TEXT NOT NULL
) STRICT;

-- config.json and rules.toml as the owner last saw them.
CREATE TABLE settings_baselines (
    file TEXT PRIMARY KEY,
    hash TEXT NOT NULL REFERENCES blobs
) STRICT;

CREATE TABLE passphrase (
    -- Argon2id, as a PHC string.
    hash      TEXT NOT NULL,
    failures  INTEGER NOT NULL,
    failed_at INTEGER NOT NULL
) STRICT;

-- What the classifier may be told about an agent session. The text is masked, and rows expire.
CREATE TABLE session_notes (
    position INTEGER PRIMARY KEY AUTOINCREMENT,
    session  TEXT NOT NULL,
    kind     TEXT NOT NULL,
    -- Among the session's notes of this kind, from 1.
    ordinal  INTEGER NOT NULL,
    text     TEXT NOT NULL,
    -- Why it cannot be sent, if it cannot.
    flaw     TEXT,
    at       INTEGER NOT NULL
) STRICT;
CREATE INDEX session_notes_by_session ON session_notes (session, kind);
CREATE INDEX session_notes_by_age ON session_notes (at);

-- It has a row once the databases of the TypeScript mudpuppy have been taken in.
CREATE TABLE legacy_import (
    at      INTEGER NOT NULL,
    summary TEXT NOT NULL
) STRICT;
