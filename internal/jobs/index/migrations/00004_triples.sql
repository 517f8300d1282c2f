-- +goose Up
-- The jobs so far are not filed under triples of terms, so those that may have two labels get the term 1.
INSERT INTO job_terms (seq, term, shape) SELECT seq, 1, MAX(shape) FROM job_terms GROUP BY seq HAVING COUNT(*) > 2;
