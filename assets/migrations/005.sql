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

-- This release finds tasks in HEARTBEAT.md that earlier ones did not. In a home whose heartbeat has
-- been in use, each of those asks before its first run, even if heartbeat.requireApproval is off.
ALTER TABLE heartbeat ADD COLUMN has_new_reader INTEGER NOT NULL DEFAULT 0;
UPDATE heartbeat SET has_new_reader = last_round IS NOT NULL OR EXISTS (SELECT 1 FROM heartbeat_tasks);
ALTER TABLE heartbeat_tasks ADD COLUMN asks_first INTEGER NOT NULL DEFAULT 0;

-- What a message quotes, where a forward came from, its links and whether it was edited, as JSON.
ALTER TABLE telegram_messages ADD COLUMN context TEXT NOT NULL DEFAULT '{}';
CREATE INDEX telegram_messages_by_origin ON telegram_messages (chat_id, message_id);

-- A reply may show an agent only those of the bot's messages that have no purpose.
UPDATE telegram_outbox SET purpose = '"report"'
WHERE purpose IS NULL AND text LIKE 'Your pairing code is %';

-- A poll has returned the message and left it unread, so a program may know what it says.
ALTER TABLE telegram_messages ADD COLUMN was_previewed INTEGER NOT NULL DEFAULT 0;

-- The text as Telegram showed it, without markup and outer space. A forward is known only by this.
ALTER TABLE telegram_outbox ADD COLUMN shown_text TEXT;
