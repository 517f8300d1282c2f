-- +goose Up
CREATE TABLE logins (
    -- The SHA-256 of the login's hexadecimal token, which is not stored.
    id TEXT PRIMARY KEY,
    -- Seconds since 1970.
    expires_at BIGINT NOT NULL,
    -- The Salt token and its owner, as msgpack sealed with the data folder's secret.
    sealed BYTEA NOT NULL
);
CREATE INDEX logins_by_expiry ON logins (expires_at);
