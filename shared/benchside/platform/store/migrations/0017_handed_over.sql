-- The time and tokens that a turn used in the workers that handed it over.
ALTER TABLE turns ADD COLUMN spent json;
