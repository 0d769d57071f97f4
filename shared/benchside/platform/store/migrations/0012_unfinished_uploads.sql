CREATE INDEX uploads_unfinished ON uploads (created_at) WHERE NOT complete;
