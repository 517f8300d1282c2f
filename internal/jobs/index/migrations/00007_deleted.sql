-- +goose Up
-- The jobs that have been deleted, and whose returns and terms have not been swept up yet.
CREATE TABLE job_deleted (
    seq INTEGER PRIMARY KEY
);
