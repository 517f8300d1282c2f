-- +goose Up
-- It cost each login a page, and served only the removal of those that have expired.
DROP INDEX logins_by_expiry;
