CREATE TABLE graph_queries (
    id uuid PRIMARY KEY,
    number bigint GENERATED ALWAYS AS IDENTITY,
    thread uuid NOT NULL REFERENCES threads ON DELETE CASCADE,
    graph text NOT NULL,
    title text NOT NULL,
    -- Where there is a job, its state is the query's.
    job uuid,
    state text NOT NULL,
    rows bigint,
    seconds double precision NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX ON graph_queries (thread, number);
