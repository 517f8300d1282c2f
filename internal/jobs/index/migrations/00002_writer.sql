-- +goose Up
-- The one row numbers the processes that have taken over the writing of the job tables.
CREATE TABLE job_writer (
    id BIGINT PRIMARY KEY,
    epoch BIGINT NOT NULL
);
