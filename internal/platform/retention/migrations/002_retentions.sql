-- +goose Up
-- The retention that is in force for each kind of record.
CREATE TABLE retentions (
    -- The key of its setting, such as job_retention.
    setting TEXT PRIMARY KEY,
    nanoseconds BIGINT NOT NULL,
    -- Seconds since 1970. Older records were written under a retention that is not known, and stay. 0 stands for none.
    unknown_before BIGINT NOT NULL,
    -- Rises while a running replica has this very retention among its settings.
    confirmations BIGINT NOT NULL
);
