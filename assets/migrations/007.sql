-- What notify.command has been told about, so that it hears of nothing twice. Rows expire.
CREATE TABLE announced_items (
    key TEXT PRIMARY KEY,
    at  INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

-- A row here says that the open transaction may be worth a notice. It is deleted before the commit.
CREATE TABLE news (topic TEXT NOT NULL) STRICT;
CREATE TRIGGER news_of_request AFTER INSERT ON requests
    BEGIN INSERT INTO news VALUES ('request'); END;
CREATE TRIGGER news_of_new_memory AFTER INSERT ON memories WHEN new.status = 'held'
    BEGIN INSERT INTO news VALUES ('memory'); END;
CREATE TRIGGER news_of_memory AFTER UPDATE OF status ON memories WHEN new.status = 'held'
    BEGIN INSERT INTO news VALUES ('memory'); END;
CREATE TRIGGER news_of_new_call AFTER INSERT ON calls
    WHEN new.decision = 'ask' AND NOT new.left_to_host
    BEGIN INSERT INTO news VALUES ('call'); END;
CREATE TRIGGER news_of_call AFTER UPDATE OF decision ON calls
    WHEN new.decision = 'ask' AND NOT new.left_to_host
    BEGIN INSERT INTO news VALUES ('call'); END;
CREATE TRIGGER news_of_turn AFTER UPDATE OF turn_ended_at ON agent_sessions
    BEGIN INSERT INTO news VALUES ('turn'); END;
