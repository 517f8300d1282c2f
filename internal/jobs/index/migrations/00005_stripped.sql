-- +goose Up
-- The values of the job's returns have been dropped since it last changed.
ALTER TABLE jobs ADD COLUMN stripped BOOLEAN NOT NULL DEFAULT FALSE;
