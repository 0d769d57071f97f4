-- Every request writes here, so it is unlogged: a crash of Postgres only refills the allowances.
CREATE UNLOGGED TABLE allowances (
    owner text,
    kind text,
    full_at timestamptz NOT NULL,
    PRIMARY KEY (owner, kind)
);
