-- +goose Up
CREATE TABLE rollouts (
    -- It starts with the time, so it sorts by age.
    id TEXT PRIMARY KEY,
    owner TEXT NOT NULL,
    idempotency_key TEXT,
    -- Seconds since 1970, or null while the rollout has work to do.
    ended_at BIGINT,
    -- JSON: how far it has got.
    progress TEXT NOT NULL,
    -- The job without its secrets, as the job index stores one.
    shown BYTEA NOT NULL,
    -- The request as msgpack, sealed, because its arguments may hold secrets.
    sealed BYTEA NOT NULL,
    -- JSON: the minions in order, and those left out.
    roster TEXT NOT NULL,
    UNIQUE (owner, idempotency_key)
);
CREATE INDEX rollouts_by_owner ON rollouts (owner, id);
CREATE INDEX rollouts_by_end ON rollouts (ended_at);

-- The waves that are over. The one that is not is in the rollout's progress.
CREATE TABLE rollout_waves (
    rollout TEXT NOT NULL REFERENCES rollouts (id) ON DELETE CASCADE,
    number BIGINT NOT NULL,
    -- JSON: the jid and the counts.
    wave TEXT NOT NULL,
    PRIMARY KEY (rollout, number)
);
