-- This release finds tasks in HEARTBEAT.md that earlier ones did not. In a home whose heartbeat has
-- been in use, each of those asks before its first run, even if heartbeat.requireApproval is off.
ALTER TABLE heartbeat ADD COLUMN has_new_reader INTEGER NOT NULL DEFAULT 0;
UPDATE heartbeat SET has_new_reader = last_round IS NOT NULL OR EXISTS (SELECT 1 FROM heartbeat_tasks);
ALTER TABLE heartbeat_tasks ADD COLUMN asks_first INTEGER NOT NULL DEFAULT 0;
