CREATE TABLE cohorts (
    owner text NOT NULL,
    name text NOT NULL,
    -- No foreign key: a cohort outlives the version of the atlas that it was taken from.
    source uuid NOT NULL,
    body json NOT NULL,
    members text[] NOT NULL,
    made_by text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now()
);
CREATE UNIQUE INDEX ON cohorts (owner, lower(name));

-- Whom each thread's latest atlas answer was about.
CREATE TABLE atlas_focus (
    thread uuid PRIMARY KEY REFERENCES threads ON DELETE CASCADE,
    selection json NOT NULL,
    -- Set if only the rows of that answer's table are meant: the thread's last artifact before it.
    listed_after integer
);
