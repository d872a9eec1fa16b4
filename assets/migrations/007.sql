-- What a message quotes, where a forward came from, its links and whether it was edited, as JSON.
ALTER TABLE telegram_messages ADD COLUMN context TEXT NOT NULL DEFAULT '{}';
CREATE INDEX telegram_messages_by_origin ON telegram_messages (chat_id, message_id);

-- A reply may show an agent only those of the bot's messages that have no purpose.
UPDATE telegram_outbox SET purpose = '"report"'
WHERE purpose IS NULL AND text LIKE 'Your pairing code is %';
