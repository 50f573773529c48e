CREATE TABLE arrays (
    id INTEGER PRIMARY KEY,
    participant INTEGER NOT NULL REFERENCES participants ON DELETE CASCADE,
    name TEXT NOT NULL,
    axes TEXT NOT NULL,
    trials TEXT NOT NULL,
    UNIQUE (participant, name)
) STRICT;
CREATE TABLE array_tiles (
    array INTEGER NOT NULL REFERENCES arrays ON DELETE CASCADE,
    strip INTEGER NOT NULL,
    first INTEGER NOT NULL,
    samples BLOB NOT NULL,
    PRIMARY KEY (array, strip, first)
) STRICT;
