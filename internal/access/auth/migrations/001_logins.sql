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

-- Times are seconds since 1970.
CREATE TABLE api_tokens (
    -- It starts with the time, so it sorts by age.
    id TEXT PRIMARY KEY,
    -- The SHA-256 of the token, which is not stored.
    digest TEXT NOT NULL UNIQUE,
    name TEXT NOT NULL,
    username TEXT NOT NULL,
    eauth TEXT NOT NULL,
    -- JSON: the owner's groups when the token was made.
    member_of TEXT NOT NULL,
    writes BOOLEAN NOT NULL,
    created_at BIGINT NOT NULL,
    expires_at BIGINT NOT NULL,
    used_at BIGINT,
    UNIQUE (username, eauth, name)
);
