-- +goose Up
CREATE TABLE jobs (
    -- The job's place in the history: its start in nanoseconds since 1970, raised until it is unique.
    seq INTEGER PRIMARY KEY,
    jid TEXT NOT NULL UNIQUE,
    shape BIGINT NOT NULL,
    hidden BOOLEAN NOT NULL,
    -- The master's job cache has listed the job.
    cached BOOLEAN NOT NULL,
    -- The job cache may know more about the job than this row does.
    partial BOOLEAN NOT NULL,
    body BYTEA NOT NULL
);
CREATE INDEX jobs_by_shape ON jobs (shape, seq);
CREATE INDEX jobs_shown ON jobs (seq) WHERE NOT hidden;

-- Each combination of these columns that some job has. The id is their hash.
CREATE TABLE job_shapes (
    id INTEGER PRIMARY KEY,
    kind TEXT NOT NULL,
    fun TEXT NOT NULL,
    owner TEXT NOT NULL,
    status TEXT NOT NULL,
    hidden BOOLEAN NOT NULL
);

-- The hash of each minion, metadata entry and parent of a job, and of pairs of those.
CREATE TABLE job_terms (
    seq BIGINT NOT NULL,
    term BIGINT NOT NULL,
    shape BIGINT NOT NULL,
    PRIMARY KEY (seq, term)
) WITHOUT ROWID;
CREATE INDEX job_terms_by_term ON job_terms (term, shape, seq);

CREATE TABLE job_returns (
    seq BIGINT NOT NULL,
    minion TEXT NOT NULL,
    status TEXT NOT NULL,
    -- The master expected the minion to answer.
    predicted BOOLEAN NOT NULL,
    truncated BOOLEAN NOT NULL,
    -- NULL until the minion answers.
    body BYTEA,
    PRIMARY KEY (seq, minion)
);

-- How many jobs of a shape started in an hour, counted from 1970.
CREATE TABLE job_counts (
    hour BIGINT NOT NULL,
    shape BIGINT NOT NULL,
    jobs BIGINT NOT NULL,
    PRIMARY KEY (hour, shape)
) WITHOUT ROWID;

-- A job that must run at most once, recorded before it is sent.
CREATE TABLE job_intents (
    -- A hash of the owner and their key.
    id TEXT PRIMARY KEY,
    -- Random, and sent in the job's metadata.
    mark TEXT NOT NULL,
    -- A keyed hash of the request.
    fingerprint TEXT NOT NULL,
    -- Seconds since 1970.
    created_at BIGINT NOT NULL,
    -- Empty until the master is known to have accepted the job.
    jid TEXT NOT NULL
);
CREATE INDEX job_intents_by_age ON job_intents (created_at);
