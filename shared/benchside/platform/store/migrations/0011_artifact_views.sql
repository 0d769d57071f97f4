-- Sorted and filtered copies of tables. They are a cache: any of them may be deleted.
CREATE TABLE artifact_views (
    id uuid PRIMARY KEY,
    artifact uuid NOT NULL REFERENCES artifacts ON DELETE CASCADE,
    made_at timestamptz NOT NULL DEFAULT clock_timestamp()
);
CREATE INDEX ON artifact_views (artifact);

CREATE TABLE artifact_view_pages (
    view uuid REFERENCES artifact_views ON DELETE CASCADE,
    page integer,
    positions integer[] NOT NULL,
    rows json NOT NULL,
    PRIMARY KEY (view, page)
);
