-- +goose Up
-- The release that the master last told, for a start while the master is down. It has one row at most.
CREATE TABLE master_release (
    version TEXT NOT NULL
);
