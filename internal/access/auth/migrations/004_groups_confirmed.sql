-- +goose Up
-- When a login last told the groups, in seconds since 1970. For older rows the next start asks the audit trail.
ALTER TABLE owner_groups ADD COLUMN confirmed_at BIGINT;
