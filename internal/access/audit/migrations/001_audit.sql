-- +goose Up
-- Text that is not known is empty.
CREATE TABLE audit (
    -- Microseconds since 1970, raised where two records would share them.
    id BIGINT PRIMARY KEY,
    action TEXT NOT NULL,
    outcome TEXT NOT NULL,
    code TEXT NOT NULL,
    username TEXT NOT NULL,
    via TEXT NOT NULL,
    address TEXT NOT NULL,
    subject TEXT NOT NULL,
    jid TEXT NOT NULL,
    tgt TEXT NOT NULL,
    tgt_type TEXT NOT NULL,
    -- JSON.
    arg TEXT NOT NULL,
    minions TEXT NOT NULL
);
CREATE INDEX audit_by_user ON audit (username, id);
