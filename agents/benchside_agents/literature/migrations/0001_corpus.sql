-- Without pgvector, or the right to add it, all else still works, and a search says what is missing.
DO $$ BEGIN CREATE EXTENSION IF NOT EXISTS vector; EXCEPTION WHEN OTHERS THEN NULL; END $$;

CREATE TABLE literature_papers (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    -- A user, or '' for the workspace.
    owner text NOT NULL,
    doi text,
    pmid text,
    -- What names the paper in a result.
    key text GENERATED ALWAYS AS (coalesce(doi, 'pmid:' || pmid, 'paper:' || id::text)) STORED,
    title text NOT NULL,
    abstract text NOT NULL,
    year integer,
    venue text NOT NULL,
    -- In order, with '; ' between.
    authors text NOT NULL,
    -- From anywhere, as the imported file gave it.
    citation_count integer,
    -- All that the imports said of it. Every other column, and its rows in the other tables, derive from this.
    record jsonb NOT NULL,
    words tsvector NOT NULL,
    length integer NOT NULL
);
CREATE INDEX ON literature_papers (owner);
CREATE INDEX ON literature_papers (key);
CREATE INDEX ON literature_papers USING gin (words);

-- 'doi:…', 'pmid:…', and 'title:…', which several papers may share.
CREATE TABLE literature_identifiers (
    paper bigint NOT NULL REFERENCES literature_papers ON DELETE CASCADE,
    identifier text NOT NULL,
    PRIMARY KEY (paper, identifier)
);
CREATE INDEX ON literature_identifiers (identifier);

-- By identifier, so that a reference becomes a citation whenever the cited paper arrives.
CREATE TABLE literature_references (
    paper bigint NOT NULL REFERENCES literature_papers ON DELETE CASCADE,
    identifier text NOT NULL,
    PRIMARY KEY (paper, identifier)
);
CREATE INDEX ON literature_references (identifier);

-- An author or a concept is its `key`: its name without case, accents or punctuation.
CREATE TABLE literature_authors (
    paper bigint NOT NULL REFERENCES literature_papers ON DELETE CASCADE,
    position integer NOT NULL,
    key text NOT NULL,
    name text NOT NULL,
    affiliation text NOT NULL,
    PRIMARY KEY (paper, position)
);
CREATE INDEX ON literature_authors (key);

CREATE TABLE literature_concepts (
    paper bigint NOT NULL REFERENCES literature_papers ON DELETE CASCADE,
    key text NOT NULL,
    name text NOT NULL,
    -- A topic is an indexer's term, such as a MeSH heading. A keyword is the authors' own.
    kind text NOT NULL CHECK (kind IN ('topic', 'keyword')),
    PRIMARY KEY (paper, key)
);
CREATE INDEX ON literature_concepts (key);

-- An embedding model is known by its vector for one fixed sentence, since a name or a folder may come to hold another.
CREATE TABLE literature_models (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name text NOT NULL,
    probe real[] NOT NULL
);

-- An array, cast in each search, has any width and needs no extension to be stored.
CREATE TABLE literature_vectors (
    paper bigint PRIMARY KEY REFERENCES literature_papers ON DELETE CASCADE,
    model integer NOT NULL REFERENCES literature_models,
    vector real[] NOT NULL
);

-- The papers that a user sees: the workspace's, and those of their own that the workspace lacks.
CREATE FUNCTION literature_visible(reader text) RETURNS SETOF literature_papers LANGUAGE sql STABLE AS $$
    SELECT * FROM literature_papers
    WHERE owner IN ('', reader) AND id NOT IN (
        SELECT own.paper
        FROM literature_papers shared
        JOIN literature_identifiers theirs ON theirs.paper = shared.id
        JOIN literature_identifiers own ON own.identifier = theirs.identifier AND own.paper <> theirs.paper
        JOIN literature_papers private ON private.id = own.paper
        WHERE shared.owner = '' AND private.owner = reader AND reader <> ''
          AND (own.identifier NOT LIKE 'title:%' OR private.key LIKE 'paper:%'))
$$;

CREATE FUNCTION literature_citations(reader text) RETURNS TABLE (citing bigint, cited bigint) LANGUAGE sql STABLE AS $$
    SELECT DISTINCT citing.id, cited.id
    FROM literature_visible(reader) citing
    JOIN literature_references reference ON reference.paper = citing.id
    JOIN literature_identifiers named ON named.identifier = reference.identifier
    JOIN literature_visible(reader) cited ON cited.id = named.paper
    WHERE citing.id <> cited.id
$$;

-- What an import did with each record. It commits with the papers, so a repeated job goes on where it stopped.
CREATE TABLE literature_outcomes (
    import text NOT NULL,
    number integer NOT NULL,
    file text NOT NULL,
    record integer NOT NULL,
    outcome text NOT NULL,
    title text NOT NULL,
    doi text,
    note text NOT NULL,
    at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (import, number)
);
