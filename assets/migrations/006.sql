-- A version of a file may be stored as its difference from the version `base`. Then `bytes` has
-- only what is new, `pieces` says as JSON how to put the two together, and `depth` counts the
-- versions that have to be read first.
ALTER TABLE blobs ADD COLUMN base TEXT;
ALTER TABLE blobs ADD COLUMN pieces TEXT;
ALTER TABLE blobs ADD COLUMN depth INTEGER NOT NULL DEFAULT 0;
CREATE INDEX blobs_by_base ON blobs (base) WHERE base IS NOT NULL;

-- audit.log is closed once it has this many bytes. From here on, `start_seq` and `start_prev` say
-- where the chain is verified from, which may be in a closed file.
ALTER TABLE audit_head ADD COLUMN file_limit INTEGER NOT NULL DEFAULT 33554432;

-- The audit files that were closed and not pruned, each by its name without `.gz`.
CREATE TABLE audit_files (
    position   INTEGER PRIMARY KEY,
    name       TEXT NOT NULL,
    -- Whether it lies before the start of the chain.
    is_rotated INTEGER NOT NULL
) STRICT;

CREATE TABLE pruning (
    -- Set while a prune of what is older than this has begun and not ended.
    unfinished_before INTEGER,
    -- Calls and ticks are numbered on from these, so that no number is used twice.
    last_call         INTEGER NOT NULL,
    last_tick         INTEGER NOT NULL
) STRICT;
INSERT INTO pruning VALUES (NULL, 0, 0);

CREATE VIEW requests_version AS
    SELECT max(last_tick, coalesce((SELECT max(tick) FROM requests), 0)) AS tick FROM pruning;
DROP TRIGGER requests_added;
DROP TRIGGER requests_changed;
CREATE TRIGGER requests_added AFTER INSERT ON requests BEGIN
    UPDATE requests SET tick = (SELECT tick + 1 FROM requests_version) WHERE rowid = new.rowid;
END;
CREATE TRIGGER requests_changed
AFTER UPDATE OF status, outcome, hash, count, awaited_until, payload ON requests BEGIN
    UPDATE requests SET tick = (SELECT tick + 1 FROM requests_version) WHERE rowid = new.rowid;
END;

-- With this, the list of memories reads only the id of all the others.
CREATE INDEX memories_superseded ON memories (superseded_by) WHERE superseded_by IS NOT NULL;
