-- What the agents offer each user, which the API cannot ask them: only workers hold the agents.
CREATE TABLE catalogues (
    owner text PRIMARY KEY,
    -- A digest of the sources that the user could see when it was made.
    sources text,
    body json,
    made_at timestamptz,
    asked_at timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE feedback (
    turn uuid PRIMARY KEY REFERENCES turns ON DELETE CASCADE,
    rating text CHECK (rating IN ('good', 'bad')),
    comment text NOT NULL,
    updated_at timestamptz NOT NULL DEFAULT now(),
    -- The `updated_at` that LangSmith has, and when a worker last tried to give it a newer one.
    sent timestamptz,
    tried_at timestamptz
);
CREATE INDEX feedback_unsent ON feedback (updated_at) WHERE sent IS DISTINCT FROM updated_at;

-- The root of the turn's latest LangSmith trace.
ALTER TABLE turns ADD COLUMN trace uuid;
