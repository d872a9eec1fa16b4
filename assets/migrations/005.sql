-- What a fact is about, when its text does not say: the headings above it in an imported file.
ALTER TABLE memories ADD COLUMN subject TEXT;

-- The import that a held memory came with. It is the id of that act, or 0 for the TypeScript home.
ALTER TABLE memories ADD COLUMN import_id INTEGER;
UPDATE memories
SET import_id = (SELECT max(act) FROM memory_events
                 WHERE memory_id = memories.id AND what ->> 'event' = 'imported')
WHERE status = 'held';

-- The pairs of which the owner has kept both.
CREATE INDEX memory_events_kept ON memory_events (memory_id) WHERE what ->> 'event' = 'kept';
