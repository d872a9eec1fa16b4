-- The rule that an approver is looking at before they add it, as JSON.
ALTER TABLE telegram_drafts ADD COLUMN rule_step TEXT;

-- What a message of the bot's own is for, as JSON. An ordinary message has none.
ALTER TABLE telegram_outbox ADD COLUMN purpose TEXT;
