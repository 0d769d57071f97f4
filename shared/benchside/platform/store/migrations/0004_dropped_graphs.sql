-- A graph's version whose data and index are gone. Its row stays, since old answers name it.
ALTER TABLE sources ADD COLUMN dropped boolean NOT NULL DEFAULT false;
