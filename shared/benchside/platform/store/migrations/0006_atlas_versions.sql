-- A version of an atlas is a schema of views on these tables, so versions share the tables that did not change.
CREATE SCHEMA atlas_rows;

ALTER TABLE atlas_readers
    ADD COLUMN storage text[] NOT NULL DEFAULT '{}',
    ADD COLUMN retired_at timestamptz;

-- Imports that were started over HTTP, and so belong to no thread.
CREATE TABLE atlas_imports (
    id uuid PRIMARY KEY,
    owner text NOT NULL,
    ending json,
    created_at timestamptz NOT NULL DEFAULT now()
);
