-- +goose Up
-- If not NULL, the body is an S2 block of this many bytes.
ALTER TABLE job_returns ADD COLUMN size BIGINT;
