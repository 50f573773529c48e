//! Passes over an object of any type. Items state no size, so each must be followed to its end.

use std::io::BufRead;

use super::MAX_DEPTH;
use super::parse::Parser;
use super::stream::{Fault, Flags, kind};

/// What is still to come of the objects that have been entered.
#[derive(Clone, Copy)]
enum Part {
    Item,
    /// The constants of compiled code, after their count.
    Constants,
    /// A constant, or the head or the rest of a call among them, after a word for its type.
    Constant,
}

/// Parts with their counts. The last one comes next.
struct Pending(Vec<(Part, u64)>);

impl Pending {
    /// These come before all that were added earlier.
    fn add(&mut self, part: Part, count: u64) -> Result<(), Fault> {
        if count > 0 {
            self.0.push((part, count));
        }
        if self.0.len() > MAX_DEPTH { Err(Fault::TooDeep) } else { Ok(()) }
    }

    fn take(&mut self) -> Option<Part> {
        let (part, count) = self.0.pop()?;
        self.0.extend((count > 1).then_some((part, count - 1)));
        Some(part)
    }
}

impl<R: BufRead> Parser<R> {
    pub fn skip_next(&mut self) -> Result<(), Fault> {
        let flags = self.stream.flags()?;
        self.skip(flags)
    }

    /// Skips the item that starts with `flags`.
    pub fn skip(&mut self, flags: Flags) -> Result<(), Fault> {
        let mut pending = Pending(Vec::new());
        self.enter_item(flags, &mut pending)?;
        while let Some(part) = pending.take() {
            match part {
                Part::Item => self.stream.flags().and_then(|flags| self.enter_item(flags, &mut pending))?,
                Part::Constants => pending.add(Part::Constant, self.count()?)?,
                Part::Constant => self.enter_constant(&mut pending)?,
            }
        }
        Ok(())
    }

    /// A number of items, each of which takes a word at least.
    fn count(&mut self) -> Result<u64, Fault> {
        let count = self.stream.length()?;
        self.stream.has_room(count, 4).map(|_| count)
    }

    fn skip_vector(&mut self, size: u64) -> Result<u64, Fault> {
        let length = self.stream.length()?;
        self.stream.skip(length, size).map(|()| 0)
    }

    fn enter_item(&mut self, flags: Flags, pending: &mut Pending) -> Result<(), Fault> {
        use kind::*;
        let attributes = u64::from(flags.has_attributes());
        let items = match flags.kind() {
            NULL | BASE_ENVIRONMENT | EMPTY_ENVIRONMENT | GLOBAL_ENVIRONMENT | BASE_NAMESPACE
            | MISSING_ARGUMENT | UNBOUND => 0,
            SYMBOL | REFERENCE => self.symbol(flags).map(|_| 0)?,
            PAIRLIST | CLOSURE | PROMISE | CALL | DOTS => attributes + u64::from(flags.has_tag()) + 2,
            ENVIRONMENT => {
                // Whether it is locked; then its parent, its variables as a pairlist or hashed, and attributes.
                self.stream.integer()?;
                self.remember(None).map(|()| 4)?
            }
            NAMESPACE | PACKAGE | PERSISTENT => {
                self.stream.integer()?;
                self.remember(None).and_then(|()| self.count())?
            }
            POINTER => self.remember(None).map(|()| 2 + attributes)?,
            WEAK_REFERENCE => self.remember(None).map(|()| attributes)?,
            STRING => {
                let length = self.stream.string_length()?.unwrap_or(0);
                self.stream.skip(length, 1).map(|()| attributes)?
            }
            RAW | SPECIAL | BUILTIN => self.skip_vector(1)? + attributes,
            LOGICALS | INTEGERS => self.skip_vector(4)? + attributes,
            REALS => self.skip_vector(8)? + attributes,
            COMPLEX => self.skip_vector(16)? + attributes,
            STRINGS | LIST | EXPRESSIONS => self.count()? + attributes,
            S4 => attributes,
            COMPACT => 3,
            BYTE_CODE => {
                // The number of calls that the code shares.
                self.stream.integer()?;
                pending.add(Part::Item, attributes)?;
                pending.add(Part::Constants, 1).map(|()| 1)?
            }
            _ => return Err(Fault::Damaged),
        };
        pending.add(Part::Item, items)
    }

    /// Compiled code writes its calls in a way of its own, so that they can share parts.
    fn enter_constant(&mut self, pending: &mut Pending) -> Result<(), Fault> {
        use kind::*;
        let mut word = self.stream.flags()?.kind();
        if word == SHARED_CALL {
            // Its place among the shared calls.
            self.stream.integer()?;
            word = self.stream.flags()?.kind();
        }
        let items = match word {
            SHARED_CALL_AGAIN => self.stream.integer().map(|_| 0)?,
            BYTE_CODE => pending.add(Part::Constants, 1).map(|()| 1)?,
            CALL | PAIRLIST => pending.add(Part::Constant, 2).map(|()| 1)?,
            CALL_WITH_ATTRIBUTES | PAIRLIST_WITH_ATTRIBUTES => pending.add(Part::Constant, 2).map(|()| 2)?,
            _ => 1,
        };
        pending.add(Part::Item, items)
    }
}
