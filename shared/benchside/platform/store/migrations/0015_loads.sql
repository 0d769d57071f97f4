-- Jobs that were started over HTTP, and so belong to no thread.
ALTER TABLE atlas_imports RENAME TO loads;
ALTER TABLE loads ADD COLUMN kind text NOT NULL DEFAULT 'atlas';

-- The databases of an existing graph server that Benchside found empty and has written to.
CREATE TABLE graph_claims (
    id uuid PRIMARY KEY,
    uri text NOT NULL,
    database text NOT NULL,
    labels text[] NOT NULL,
    -- A sorted 64-bit hash of each node and edge that the load may have written. Nothing else is ever deleted.
    marks bytea NOT NULL,
    whole boolean NOT NULL DEFAULT false,
    UNIQUE (uri, database)
);
