CREATE TABLE seats (
    participant INTEGER PRIMARY KEY REFERENCES participants ON DELETE CASCADE,
    condition TEXT,
    ordinal INTEGER NOT NULL,
    terms TEXT NOT NULL,
    passed INTEGER,
    joined INTEGER NOT NULL,
    seen INTEGER NOT NULL
) STRICT;
CREATE TABLE keys (
    id INTEGER PRIMARY KEY,
    participant INTEGER NOT NULL REFERENCES seats ON DELETE CASCADE,
    hash BLOB NOT NULL UNIQUE
) STRICT;
CREATE INDEX keys_by_participant ON keys (participant);
CREATE TABLE answers_apart (
    participant INTEGER NOT NULL REFERENCES seats ON DELETE CASCADE,
    content TEXT NOT NULL,
    PRIMARY KEY (participant, content)
) STRICT, WITHOUT ROWID;
