//! Reads the objects that are kept. Memory grows with the bytes that have come, never with a stated length.

use std::collections::HashMap;
use std::io::BufRead;
use std::rc::Rc;

use encoding_rs::Encoding;

use super::stream::{Fault, Flags, Stream, kind};
use super::value::{Data, Value};

/// The most memory for the objects that are kept: 65,000 stimuli of five scales.
pub(super) const MAX_KEPT_BYTES: u64 = 2 << 30;

/// Whatever lies deeper in a kept object is skipped, which needs no recursion.
const KEPT_DEPTH: usize = 12;
const BLOCK_BYTES: usize = 1 << 16;

pub(super) struct Parser<R> {
    pub stream: Stream<R>,
    /// All that a later item may refer back to: symbols by their names, and `None` for the rest.
    references: Vec<Option<Rc<str>>>,
    kept_bytes: u64,
    native: &'static Encoding,
}

impl<R: BufRead> Parser<R> {
    pub fn new(stream: Stream<R>, native: &'static Encoding) -> Self {
        Self { stream, references: Vec::new(), kept_bytes: 0, native }
    }

    /// The file's only item, which is a pairlist of named objects.
    pub fn workspace(mut self, wanted: impl Fn(&str) -> Keep) -> Result<HashMap<String, Value>, Fault> {
        let mut objects = HashMap::new();
        loop {
            let flags = self.stream.flags()?;
            match flags.kind() {
                kind::NULL => return self.stream.finish().map(|()| objects),
                kind::PAIRLIST => {}
                _ => return Err(Fault::Damaged),
            }
            let name = self.tag(flags)?;
            match wanted(&name) {
                Keep::Nothing => self.skip_next()?,
                keep => drop(objects.insert(name, self.next(keep, 0)?)),
            }
        }
    }

    fn charge(&mut self, count: u64, size: usize) -> Result<(), Fault> {
        self.kept_bytes = self.kept_bytes.saturating_add(count.saturating_mul(size as u64));
        if self.kept_bytes > MAX_KEPT_BYTES { Err(Fault::TooMuchKept) } else { Ok(()) }
    }

    pub fn remember(&mut self, name: Option<Rc<str>>) -> Result<(), Fault> {
        self.references.push(name);
        self.charge(1, size_of::<Value>())
    }

    /// The name of a symbol, or of the one that a reference stands for.
    pub fn symbol(&mut self, flags: Flags) -> Result<Option<Rc<str>>, Fault> {
        if flags.kind() == kind::REFERENCE {
            return self.references.get(self.stream.reference(flags)?).cloned().ok_or(Fault::Damaged);
        }
        let name: Rc<str> = self.string()?.into();
        self.remember(Some(name.clone())).map(|()| Some(name))
    }

    /// Reads a pairlist's cell up to its value, and gives its name.
    fn tag(&mut self, cell: Flags) -> Result<String, Fault> {
        if cell.has_attributes() {
            self.skip_next()?;
        }
        let tag = if cell.has_tag() { self.next(Keep::All, KEPT_DEPTH)? } else { Value::default() };
        Ok(tag.text().unwrap_or_default().to_owned())
    }

    /// A missing string is empty.
    fn string(&mut self) -> Result<String, Fault> {
        let flags = self.stream.flags()?;
        if flags.kind() != kind::STRING || flags.has_attributes() {
            return Err(Fault::Damaged);
        }
        let length = self.stream.string_length()?.unwrap_or(0);
        let bytes = self.values(length, |[byte]| byte)?;
        Ok(flags.encoding().unwrap_or(self.native).decode_without_bom_handling(&bytes).0.into_owned())
    }

    fn values<T, const N: usize>(
        &mut self,
        length: u64,
        decode: impl Fn([u8; N]) -> T,
    ) -> Result<Vec<T>, Fault> {
        self.charge(length, size_of::<T>())?;
        let (length, mut values) = (length as usize, Vec::new());
        let mut block = vec![[0; N]; length.min(BLOCK_BYTES / N)];
        while values.len() < length {
            block.truncate(length - values.len());
            self.stream.fill(block.as_flattened_mut())?;
            values.extend(block.iter().map(|&bytes| decode(bytes)));
        }
        Ok(values)
    }

    fn numbers<const N: usize>(
        &mut self,
        keep: Keep,
        decode: impl Fn([u8; N]) -> f64,
    ) -> Result<Data, Fault> {
        let length = self.stream.length()?;
        self.stream.has_room(length, N as u64)?;
        let Keep::Samples(places) = keep else {
            return Ok(Data::Numbers(Rc::new(self.values(length, decode)?)));
        };
        let (mut samples, mut passed) = (Vec::new(), 0);
        for place in places(length) {
            self.charge(1, size_of::<(u64, f64)>())?;
            self.stream.skip(place - passed, N as u64)?;
            samples.push((place, decode(self.stream.array()?)));
            passed = place + 1;
        }
        self.stream.skip(length - passed, N as u64).map(|()| Data::Samples(samples))
    }

    fn next(&mut self, keep: Keep, depth: usize) -> Result<Value, Fault> {
        let flags = self.stream.flags()?;
        self.item(flags, keep, depth)
    }

    fn item(&mut self, flags: Flags, keep: Keep, depth: usize) -> Result<Value, Fault> {
        self.charge(1, size_of::<Value>())?;
        let data = match flags.kind() {
            kind::NULL => return Ok(Value::default()),
            kind::SYMBOL | kind::REFERENCE => {
                let Some(name) = self.symbol(flags)? else { return Ok(Data::Other.into()) };
                return self
                    .charge(name.len() as u64, 1)
                    .map(|()| Data::Strings(vec![name.to_string()]).into());
            }
            _ if depth >= KEPT_DEPTH => return self.skip(flags).map(|()| Data::Other.into()),
            kind::PAIRLIST => return self.pairlist(flags, keep, depth),
            kind::COMPACT => return self.compact(keep, depth),
            kind::LIST => self.list(keep, depth)?,
            kind::REALS => self.numbers(keep, f64::from_be_bytes)?,
            kind::LOGICALS | kind::INTEGERS => {
                self.numbers(keep, |bytes| match i32::from_be_bytes(bytes) {
                    i32::MIN => f64::NAN,
                    integer => integer.into(),
                })?
            }
            kind::STRINGS => {
                let length = self.stream.length()?;
                self.charge(length, size_of::<String>())?;
                Data::Strings((0..length).map(|_| self.string()).collect::<Result<_, _>>()?)
            }
            _ => return self.skip(flags).map(|()| Data::Other.into()),
        };
        if flags.has_attributes() { self.with_attributes(data, depth) } else { Ok(data.into()) }
    }

    fn with_attributes(&mut self, data: Data, depth: usize) -> Result<Value, Fault> {
        let (attributes, mut value) = (self.next(Keep::All, depth + 1)?, Value::from(data));
        if let Some(Data::Strings(names)) = attributes.entry("names").map(|names| &names.data) {
            value.names.clone_from(names);
        }
        if let Some(dimensions) = attributes.entry("dim") {
            value.dimensions = dimensions.numbers().iter().map(|&length| length as usize).collect();
        }
        Ok(value)
    }

    /// An entry that repeats the one before it shares its memory.
    fn list(&mut self, keep: Keep, depth: usize) -> Result<Data, Fault> {
        let (mut values, length) = (Vec::<Value>::new(), self.stream.length()?);
        // Twice over, with the charge for each item, since a growing list has room to spare.
        self.charge(length, size_of::<Value>())?;
        for _ in 0..length {
            let mut value = self.next(keep, depth + 1)?;
            if let (Data::Numbers(new), Some(Data::Numbers(last))) =
                (&mut value.data, values.last().map(|last| &last.data))
                && new == last
            {
                self.kept_bytes -= size_of_val(&new[..]) as u64;
                *new = last.clone();
            }
            values.push(value);
        }
        Ok(Data::List(values))
    }

    fn pairlist(&mut self, mut cell: Flags, keep: Keep, depth: usize) -> Result<Value, Fault> {
        let (mut names, mut values) = (Vec::new(), Vec::new());
        while cell.kind() == kind::PAIRLIST {
            names.push(self.tag(cell)?);
            values.push(self.next(keep, depth + 1)?);
            cell = self.stream.flags()?;
        }
        self.skip(cell).map(|()| Value { names, ..Data::List(values).into() })
    }

    /// One of R's own alternative forms of a vector (ALTREP): its class, its state and its attributes.
    fn compact(&mut self, keep: Keep, depth: usize) -> Result<Value, Fault> {
        let first = |pairlist: Value| match pairlist.data {
            Data::List(values) => values.into_iter().next().unwrap_or_default(),
            _ => Value::default(),
        };
        let class = first(self.next(Keep::All, depth + 1)?);
        let state = self.next(keep, depth + 1)?;
        let data = match (class.text().unwrap_or_default(), state.numbers()) {
            ("compact_intseq" | "compact_realseq", &[length, start, step])
                if length <= BLOCK_BYTES as f64 =>
            {
                self.charge(length as u64, size_of::<f64>())?;
                Data::Numbers(Rc::new((0..length as u32).map(|i| start + step * f64::from(i)).collect()))
            }
            ("deferred_string", _) => {
                let strings: Vec<String> =
                    first(state).numbers().iter().take(BLOCK_BYTES).map(f64::to_string).collect();
                self.charge(strings.len() as u64, size_of::<Value>())?;
                Data::Strings(strings)
            }
            (class, _) if class.starts_with("wrap_") => first(state).data,
            _ => Data::Other,
        };
        self.with_attributes(data, depth)
    }
}

/// How much of an object to keep.
#[derive(Clone, Copy)]
pub enum Keep {
    Nothing,
    All,
    /// Of each vector of numbers, only the places that this gives for its length, which must ascend.
    Samples(fn(u64) -> Vec<u64>),
}
