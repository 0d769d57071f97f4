-- Apart from `sources`, whose layouts are shown to users and models.
CREATE TABLE atlas_readers (
    source uuid PRIMARY KEY REFERENCES sources ON DELETE CASCADE,
    role text NOT NULL,
    password text NOT NULL
);
