-- Attempts that were cut short by an orderly stop of the server, and so say nothing about the turn.
ALTER TABLE turns ADD COLUMN excused integer NOT NULL DEFAULT 0;
