-- +goose Up
-- The first job that was sent to the minion since it was last seen.
ALTER TABLE minion_activity ADD COLUMN asked_at BIGINT NOT NULL DEFAULT 0;
