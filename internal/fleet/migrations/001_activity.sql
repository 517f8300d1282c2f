-- +goose Up
-- Times are microseconds since 1970, and 0 when unknown.
CREATE TABLE minion_activity (
    minion        TEXT PRIMARY KEY,
    last_seen     BIGINT NOT NULL,
    highstate_jid TEXT NOT NULL,
    highstate_at  BIGINT NOT NULL,
    compliance    TEXT NOT NULL
);
