-- +goose Up
CREATE TABLE file_hashes (
    source  TEXT PRIMARY KEY, -- a device and an inode, or a git object
    version TEXT NOT NULL,    -- differs whenever the source's content may
    etag    TEXT NOT NULL,
    size    BIGINT NOT NULL,
    used_on BIGINT NOT NULL   -- days since 1970
);
