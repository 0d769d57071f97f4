-- A batch is a job with no task, whose state follows from those of its members.
ALTER TABLE jobs ADD COLUMN batch uuid REFERENCES jobs ON DELETE CASCADE;
CREATE INDEX ON jobs (batch) WHERE batch IS NOT NULL;

-- Kept apart from the runs, so that the name of a deleted run is never given to another.
CREATE TABLE run_numbers (
    owner text PRIMARY KEY,
    last integer NOT NULL
);

-- The jobs that are runs of a pipeline.
CREATE TABLE runs (
    id uuid PRIMARY KEY REFERENCES jobs ON DELETE CASCADE,
    owner text NOT NULL,
    number integer NOT NULL,
    pipeline text NOT NULL,
    tags text[] NOT NULL,
    priority integer NOT NULL,
    details json NOT NULL,
    arrival bigint GENERATED ALWAYS AS IDENTITY,
    -- Null until the run is admitted. Then it is when to try to launch it, until the run has ended and stopped.
    launch_due timestamptz,
    launch_attempts integer NOT NULL DEFAULT 0,
    launched boolean NOT NULL DEFAULT false,
    -- Null once the webhook has been told of the run's end, or will not be.
    notice_due timestamptz DEFAULT now(),
    notice_attempts integer NOT NULL DEFAULT 0,
    outputs_deleted_at timestamptz,
    UNIQUE (owner, number)
);
CREATE INDEX runs_admitted ON runs (launch_due) WHERE launch_due IS NOT NULL;
CREATE INDEX runs_to_notify ON runs (notice_due) WHERE notice_due IS NOT NULL;
