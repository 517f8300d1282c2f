-- +goose Up
-- The column owner has the name that the master records. This one has the principal for whom saltgate sent the job.
-- Jobs that are already stored have only their user's name to go by.
ALTER TABLE job_shapes ADD COLUMN principal TEXT NOT NULL DEFAULT '';
UPDATE job_shapes SET principal = owner;

-- The job may hold results that must not outlive the master's copy. Those already stored have yet to be looked at.
ALTER TABLE jobs ADD COLUMN secret BOOLEAN NOT NULL DEFAULT TRUE;
CREATE INDEX jobs_secret ON jobs (seq) WHERE secret;

-- Only the event bus showed the return.
ALTER TABLE job_returns ADD COLUMN unconfirmed BOOLEAN NOT NULL DEFAULT FALSE;
CREATE INDEX job_returns_in_trouble ON job_returns (minion, status, seq) WHERE status NOT IN ('succeeded', 'pending');
