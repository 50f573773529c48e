//! More trials for a participant who is already in the store.

use revcor_core::design::Record;
use rusqlite::TransactionBehavior;

use super::{Participant, Store, explain, insert_trials};
use crate::Result;

impl Store {
    /// Adds trials after the participant's last, all or none.
    pub fn append(&mut self, participant: &mut Participant, records: &[Record]) -> Result<()> {
        let mut append = || {
            let transaction = self.connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            insert_trials(&transaction, participant.id, participant.trials as i64 + 1, records, &[])?;
            transaction.commit()
        };
        append().map_err(|error| explain(&self.path, error))?;
        participant.trials += records.len();
        Ok(())
    }
}
