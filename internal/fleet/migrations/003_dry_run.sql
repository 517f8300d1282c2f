-- +goose Up
-- The last dry run of a highstate. From here on, the columns of the highstate hold only one that was applied.
ALTER TABLE minion_activity ADD COLUMN dry_run_jid TEXT NOT NULL DEFAULT '';
ALTER TABLE minion_activity ADD COLUMN dry_run_at BIGINT NOT NULL DEFAULT 0;
ALTER TABLE minion_activity ADD COLUMN dry_run_status TEXT NOT NULL DEFAULT '';
UPDATE minion_activity
SET dry_run_jid = highstate_jid, dry_run_at = highstate_at, dry_run_status = compliance,
    highstate_jid = '', highstate_at = 0, compliance = ''
WHERE compliance = 'drifted';
