-- +goose Up
-- Each person's groups at their latest login that told them. They go before those in api_tokens.
CREATE TABLE owner_groups (
    username TEXT NOT NULL,
    eauth TEXT NOT NULL,
    -- JSON.
    member_of TEXT NOT NULL,
    PRIMARY KEY (username, eauth)
);
