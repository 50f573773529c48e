//! The tables of `trials.db`, and the way from each format to the next.

use rusqlite::{Connection, TransactionBehavior};

/// `RVCR`, which tells our files from other SQLite databases.
const APPLICATION_ID: i32 = 0x5256_4352;

/// Step `n` turns format `n` into format `n + 1`, and format 0 is an empty file. Released steps never change.
pub(super) const MIGRATIONS: &[&str] = &[FORMAT_1, FORMAT_2];

const FORMAT_1: &str = "
    CREATE TABLE designs (id INTEGER PRIMARY KEY, fingerprint TEXT NOT NULL UNIQUE) STRICT;
    CREATE TABLE observers (id INTEGER PRIMARY KEY, spec TEXT NOT NULL, truth BLOB NOT NULL) STRICT;
    CREATE TABLE participants (
        id INTEGER PRIMARY KEY,
        name TEXT NOT NULL,
        source TEXT NOT NULL CHECK (source IN ('human', 'simulated')),
        design INTEGER NOT NULL REFERENCES designs,
        observer INTEGER REFERENCES observers,
        UNIQUE (design, source, name)
    ) STRICT;
    CREATE TABLE trials (
        participant INTEGER NOT NULL REFERENCES participants ON DELETE CASCADE,
        number INTEGER NOT NULL,
        signal INTEGER,
        category INTEGER,
        level REAL NOT NULL,
        draw BLOB NOT NULL,
        plan TEXT,
        response INTEGER,
        correct INTEGER,
        seconds REAL,
        extra TEXT,
        PRIMARY KEY (participant, number)
    ) STRICT, WITHOUT ROWID;
";

const FORMAT_2: &str = "
    ALTER TABLE trials ADD COLUMN value REAL;
    ALTER TABLE participants ADD COLUMN attributes TEXT NOT NULL DEFAULT '{}';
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
";

/// Why a database cannot be brought up to date.
#[derive(Debug, PartialEq)]
pub(super) enum MigrationError {
    Foreign,
    Newer(usize),
}

/// Runs the steps that the database lacks, all or none.
pub(super) fn migrate(
    connection: &mut Connection,
    steps: &[&str],
) -> rusqlite::Result<Result<(), MigrationError>> {
    let read =
        |connection: &Connection, name| connection.pragma_query_value(None, name, |row| row.get::<_, i32>(0));
    let format = read(connection, "user_version")? as usize;
    // In this order, since another command may be making the tables just now.
    if read(connection, "schema_version")? != 0 && read(connection, "application_id")? != APPLICATION_ID {
        return Ok(Err(MigrationError::Foreign));
    }
    if format >= steps.len() {
        return Ok(if format == steps.len() { Ok(()) } else { Err(MigrationError::Newer(format)) });
    }
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    // Another process may have migrated while this one waited for the lock.
    for step in steps.iter().skip(read(&transaction, "user_version")? as usize) {
        transaction.execute_batch(step)?;
    }
    transaction.pragma_update(None, "application_id", APPLICATION_ID)?;
    transaction.pragma_update(None, "user_version", steps.len() as i32)?;
    transaction.commit().map(Ok)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_migration_keeps_the_data_and_a_failed_one_changes_nothing() -> rusqlite::Result<()> {
        let mut connection = Connection::open_in_memory()?;
        assert_eq!(migrate(&mut connection, MIGRATIONS)?, Ok(()));
        connection.execute("INSERT INTO designs VALUES (1, 'kept')", [])?;
        let next = [MIGRATIONS, &["ALTER TABLE designs ADD COLUMN note TEXT DEFAULT 'new'"]].concat();

        assert!(migrate(&mut connection, &[&next[..], &["NOT SQL"]].concat()).is_err());
        assert!(connection.prepare("SELECT note FROM designs").is_err());

        assert_eq!(migrate(&mut connection, &next)?, Ok(()));
        let row: String =
            connection.query_row("SELECT fingerprint || note FROM designs", [], |row| row.get(0))?;
        assert_eq!(row, "keptnew");
        assert_eq!(migrate(&mut connection, MIGRATIONS)?, Err(MigrationError::Newer(next.len())));
        Ok(())
    }

    #[test]
    fn another_programs_database_is_left_alone() -> rusqlite::Result<()> {
        let mut connection = Connection::open_in_memory()?;
        connection.execute("CREATE TABLE theirs (x)", [])?;
        assert_eq!(migrate(&mut connection, MIGRATIONS)?, Err(MigrationError::Foreign));
        Ok(())
    }
}
