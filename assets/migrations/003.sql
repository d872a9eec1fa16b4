-- Whether the host was told to ask. Otherwise it may let the call run without asking anyone.
ALTER TABLE host_prompts ADD COLUMN is_certain INTEGER NOT NULL DEFAULT 1;
