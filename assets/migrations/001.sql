-- Times are Unix milliseconds. Hashes are SHA-256 in lowercase hex.

CREATE TABLE requests (
    id            TEXT PRIMARY KEY,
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
    -- The audit line that records the decision.
    decision_seq  INTEGER,
    -- Set with a decision that leaves work to do, and cleared with the outcome.
    claimed       INTEGER NOT NULL DEFAULT 0,
    reason        TEXT,
    result        TEXT,
    payload       TEXT NOT NULL
) STRICT;

CREATE INDEX requests_pending ON requests (expires_at) WHERE status = 'pending';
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
    file      TEXT PRIMARY KEY,
    -- The `workspace` setting at the time; another workspace holds another file.
    workspace TEXT NOT NULL,
    hash      TEXT NOT NULL REFERENCES blobs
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
