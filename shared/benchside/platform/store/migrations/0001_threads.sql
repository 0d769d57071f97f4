-- Threads, and everything that hangs from one, are private to the thread's owner.
-- Columns that reach users are json, not jsonb, which would reorder keys and respell numbers.
CREATE TABLE threads (
    id uuid PRIMARY KEY,
    owner text NOT NULL,
    title text NOT NULL,
    -- False while the title is only the first words, which may be a greeting.
    titled boolean NOT NULL DEFAULT false,
    seq bigint NOT NULL DEFAULT 0,
    artifacts integer NOT NULL DEFAULT 0,
    show_plans boolean NOT NULL DEFAULT false,
    lease uuid,
    lease_until timestamptz,
    created_at timestamptz NOT NULL DEFAULT now(),
    updated_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX ON threads (owner, updated_at DESC);

CREATE TABLE events (
    thread uuid REFERENCES threads ON DELETE CASCADE,
    seq bigint,
    turn uuid,
    event json NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (thread, seq)
);

-- The durable queue: a turn is open until it has an ending.
CREATE TABLE turns (
    id uuid PRIMARY KEY,
    thread uuid NOT NULL REFERENCES threads ON DELETE CASCADE,
    seq bigint NOT NULL,
    request json NOT NULL,
    said text NOT NULL,
    reading json,
    plan uuid,
    attempts integer NOT NULL DEFAULT 0,
    -- Attempts that were cut short by an orderly stop of the server, and so say nothing about the turn.
    excused integer NOT NULL DEFAULT 0,
    cancelled boolean NOT NULL DEFAULT false,
    ending json,
    digest text NOT NULL DEFAULT '',
    words tsvector GENERATED ALWAYS AS (to_tsvector('english', left(said, 20000) || ' ' || digest)) STORED,
    created_at timestamptz NOT NULL DEFAULT now(),
    UNIQUE (thread, seq)
);
CREATE INDEX turns_open ON turns (thread, seq) WHERE ending IS NULL;
CREATE INDEX ON turns USING gin (words);

CREATE TABLE plans (
    id uuid PRIMARY KEY,
    thread uuid NOT NULL REFERENCES threads ON DELETE CASCADE,
    body json NOT NULL,
    ended boolean NOT NULL DEFAULT false,
    pruned boolean NOT NULL DEFAULT false
);
CREATE INDEX ON plans (thread);
CREATE INDEX plans_to_prune ON plans (id) WHERE ended AND NOT pruned;

CREATE TABLE steps (
    plan uuid REFERENCES plans ON DELETE CASCADE,
    name text,
    position integer NOT NULL,
    body json NOT NULL,
    PRIMARY KEY (plan, name)
);

-- Approvals and questions: cards that wait for the user, with what each answer would do.
CREATE TABLE prompts (
    id uuid PRIMARY KEY,
    thread uuid NOT NULL REFERENCES threads ON DELETE CASCADE,
    kind text NOT NULL CHECK (kind IN ('approval', 'question')),
    seq bigint NOT NULL,
    turn uuid NOT NULL,
    body json NOT NULL,
    answered_by uuid
);
CREATE INDEX ON prompts (thread, seq);

CREATE TABLE artifacts (
    id uuid PRIMARY KEY,
    thread uuid NOT NULL REFERENCES threads ON DELETE CASCADE,
    number integer NOT NULL,
    turn uuid NOT NULL,
    name text,
    entity_types text[] NOT NULL,
    card json NOT NULL,
    file_key text,
    words tsvector NOT NULL,
    UNIQUE (thread, number),
    UNIQUE (thread, name)
);
CREATE INDEX ON artifacts (turn);

CREATE TABLE artifact_pages (
    artifact uuid REFERENCES artifacts ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED,
    page integer,
    rows json NOT NULL,
    PRIMARY KEY (artifact, page)
);

CREATE TABLE jobs (
    id uuid PRIMARY KEY,
    thread uuid NOT NULL REFERENCES threads ON DELETE CASCADE,
    plan uuid NOT NULL,
    step text NOT NULL,
    agent text NOT NULL,
    title text NOT NULL,
    task text,
    payload json,
    -- Lets an outside system report on this job alone. Kept as it is, since a redelivered step must give the same one.
    secret text NOT NULL DEFAULT replace(gen_random_uuid()::text || gen_random_uuid()::text, '-', ''),
    event json NOT NULL,
    ended boolean NOT NULL DEFAULT false,
    created_at timestamptz NOT NULL DEFAULT now(),
    updated_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX ON jobs (thread);
CREATE INDEX jobs_open ON jobs (updated_at) WHERE NOT ended;

CREATE TABLE connections (
    id text PRIMARY KEY,
    owner text NOT NULL,
    watching boolean NOT NULL DEFAULT false,
    expires_at timestamptz NOT NULL
);
CREATE INDEX ON connections (owner) WHERE watching;

CREATE TABLE subscriptions (
    thread uuid REFERENCES threads ON DELETE CASCADE,
    connection text REFERENCES connections ON DELETE CASCADE,
    PRIMARY KEY (thread, connection)
);
CREATE INDEX ON subscriptions (connection);

CREATE TABLE chunks (
    connection text REFERENCES connections ON DELETE CASCADE,
    id text,
    index integer,
    data text NOT NULL,
    PRIMARY KEY (connection, id, index)
);

CREATE TABLE uploads (
    id uuid PRIMARY KEY,
    owner text NOT NULL,
    name text NOT NULL,
    size bigint NOT NULL,
    file_key text NOT NULL,
    complete boolean NOT NULL DEFAULT false,
    created_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX ON uploads (owner, created_at DESC);

-- Graphs, atlases and data sets. Each is private to its owner or visible to the whole workspace.
CREATE TABLE sources (
    id uuid PRIMARY KEY,
    kind text NOT NULL,
    name text NOT NULL,
    owner text NOT NULL,
    visibility text NOT NULL CHECK (visibility IN ('private', 'workspace')),
    version text NOT NULL,
    title text NOT NULL,
    credit text NOT NULL,
    licence text NOT NULL,
    layout json NOT NULL,
    current boolean NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now()
);
CREATE UNIQUE INDEX ON sources (kind, owner, lower(name)) WHERE current;

CREATE TABLE embeddings (
    key bytea PRIMARY KEY,
    vector real[] NOT NULL
);
