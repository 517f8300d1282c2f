-- +goose Up
-- Equal for returns with the same result. NULL until it has been worked out.
ALTER TABLE job_returns ADD COLUMN result BIGINT;
-- What a list shows in the place of a large body.
ALTER TABLE job_returns ADD COLUMN outline BYTEA;
CREATE INDEX job_returns_by_result ON job_returns (seq, status, result, minion);
