CREATE EXTENSION IF NOT EXISTS pg_trgm;

-- Every way to name an entity. `source` has no foreign key: sources are never deleted, and checking it row by row
-- would slow each load.
CREATE TABLE entity_terms (
    source uuid NOT NULL,
    id text NOT NULL,
    type text NOT NULL,
    name text NOT NULL,
    term text NOT NULL,
    kind text NOT NULL CHECK (kind IN ('id', 'name', 'exact', 'related', 'broad', 'subtype', 'identifier')),
    key text COLLATE "C" NOT NULL,
    loose text COLLATE "C"
);
CREATE INDEX ON entity_terms (key);
CREATE INDEX ON entity_terms (loose) WHERE loose IS NOT NULL;
CREATE INDEX entity_terms_trigrams ON entity_terms USING gin (loose gin_trgm_ops);

-- The words of those terms. Only a word that is not among them may be a typo.
CREATE TABLE entity_words (
    word text COLLATE "C" NOT NULL,
    source uuid NOT NULL,
    PRIMARY KEY (word, source)
);
CREATE INDEX entity_words_trigrams ON entity_words USING gin (word gin_trgm_ops);
