-- +goose Up
-- What the date was at some moments of saltgate's running time, which adds up over all its runs.
CREATE TABLE clock_readings (
    -- Seconds of running time.
    running BIGINT NOT NULL,
    -- The date in seconds since 1970, less the running time. It changes only with a stop, or a step of the clock.
    origin BIGINT NOT NULL
);
