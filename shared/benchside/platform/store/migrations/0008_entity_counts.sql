-- How many synonyms an entity has, on the row of its name: the better known, the more. And how common a word is.
ALTER TABLE entity_terms ADD aliases integer NOT NULL DEFAULT 0;
ALTER TABLE entity_words ADD uses integer NOT NULL DEFAULT 1;
