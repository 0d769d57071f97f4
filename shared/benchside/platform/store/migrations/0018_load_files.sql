-- The keys of the uploads that a load reads, which are deleted with it.
ALTER TABLE loads ADD COLUMN file_keys text[] NOT NULL DEFAULT '{}';
