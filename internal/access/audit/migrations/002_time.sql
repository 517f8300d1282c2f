-- +goose Up
-- Microseconds since 1970. Ids never fall, so after the clock has stepped back they are later than this. NULL stands for the id.
ALTER TABLE audit ADD COLUMN recorded_at BIGINT;
CREATE INDEX audit_out_of_step ON audit (recorded_at, id) WHERE id - recorded_at > 1000000;

-- Anybody can fail to log in under a name that is too long for an entry of PostgreSQL's indexes.
-- postgres: DROP INDEX audit_by_user;
-- postgres: CREATE INDEX audit_by_user ON audit (SUBSTR(username, 1, 200), id);
