//! The big-endian words that an `.Rdata` file is made of.

use std::io::{self, BufRead};

use encoding_rs::{Encoding, UTF_8, WINDOWS_1252};

/// The most that a file may hold once it is unpacked. Patches of 2,048 × 2,048 pixels take 4 GB.
pub(super) const MAX_UNPACKED_BYTES: u64 = 16 << 30;

/// Why a file cannot be read.
pub(super) enum Fault {
    System(io::Error),
    CutOff,
    Damaged,
    Foreign,
    OneObject,
    OtherFormat,
    TooLong,
    TooMuchKept,
    TooDeep,
    LargeDictionary,
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            _ if error.raw_os_error().is_some() => Self::System(error),
            io::ErrorKind::OutOfMemory => Self::LargeDictionary,
            io::ErrorKind::UnexpectedEof => Self::CutOff,
            _ => Self::Damaged,
        }
    }
}

/// The types of items: R's `SEXPTYPE`s, and above them those that only files have.
pub(super) mod kind {
    pub const SYMBOL: u8 = 1;
    pub const PAIRLIST: u8 = 2;
    pub const CLOSURE: u8 = 3;
    pub const ENVIRONMENT: u8 = 4;
    pub const PROMISE: u8 = 5;
    pub const CALL: u8 = 6;
    pub const SPECIAL: u8 = 7;
    pub const BUILTIN: u8 = 8;
    pub const STRING: u8 = 9;
    pub const LOGICALS: u8 = 10;
    pub const INTEGERS: u8 = 13;
    pub const REALS: u8 = 14;
    pub const COMPLEX: u8 = 15;
    pub const STRINGS: u8 = 16;
    pub const DOTS: u8 = 17;
    pub const LIST: u8 = 19;
    pub const EXPRESSIONS: u8 = 20;
    pub const BYTE_CODE: u8 = 21;
    pub const POINTER: u8 = 22;
    pub const WEAK_REFERENCE: u8 = 23;
    pub const RAW: u8 = 24;
    pub const S4: u8 = 25;
    pub const COMPACT: u8 = 238;
    pub const PAIRLIST_WITH_ATTRIBUTES: u8 = 239;
    pub const CALL_WITH_ATTRIBUTES: u8 = 240;
    pub const BASE_ENVIRONMENT: u8 = 241;
    pub const EMPTY_ENVIRONMENT: u8 = 242;
    pub const SHARED_CALL_AGAIN: u8 = 243;
    pub const SHARED_CALL: u8 = 244;
    pub const PERSISTENT: u8 = 247;
    pub const PACKAGE: u8 = 248;
    pub const NAMESPACE: u8 = 249;
    pub const BASE_NAMESPACE: u8 = 250;
    pub const MISSING_ARGUMENT: u8 = 251;
    pub const UNBOUND: u8 = 252;
    pub const GLOBAL_ENVIRONMENT: u8 = 253;
    pub const NULL: u8 = 254;
    pub const REFERENCE: u8 = 255;
}

/// The word that starts an item.
#[derive(Clone, Copy)]
pub(super) struct Flags(u32);

impl Flags {
    pub fn kind(self) -> u8 {
        self.0 as u8
    }

    pub fn has_attributes(self) -> bool {
        self.0 & 1 << 9 != 0
    }

    pub fn has_tag(self) -> bool {
        self.0 & 1 << 10 != 0
    }

    /// What a string is marked with. R reads its `latin1` as Windows-1252.
    pub fn encoding(self) -> Option<&'static Encoding> {
        [(14, WINDOWS_1252), (15, UTF_8)]
            .into_iter()
            .find(|(bit, _)| self.0 & 1 << bit != 0)
            .map(|(_, encoding)| encoding)
    }
}

pub(super) struct Stream<R> {
    reader: R,
    position: u64,
}

impl<R: BufRead> Stream<R> {
    pub fn new(reader: R) -> Self {
        Self { reader, position: 0 }
    }

    /// Refuses `count` things of `size` bytes before any is read, if they would pass the limit.
    pub fn has_room(&self, count: u64, size: u64) -> Result<u64, Fault> {
        let end = count.saturating_mul(size).saturating_add(self.position);
        if end > MAX_UNPACKED_BYTES { Err(Fault::TooLong) } else { Ok(end) }
    }

    pub fn fill(&mut self, bytes: &mut [u8]) -> Result<(), Fault> {
        self.position = self.has_room(bytes.len() as u64, 1)?;
        Ok(self.reader.read_exact(bytes)?)
    }

    pub fn array<const N: usize>(&mut self) -> Result<[u8; N], Fault> {
        let mut bytes = [0; N];
        self.fill(&mut bytes).map(|()| bytes)
    }

    pub fn integer(&mut self) -> Result<i32, Fault> {
        self.array().map(i32::from_be_bytes)
    }

    pub fn flags(&mut self) -> Result<Flags, Fault> {
        self.array().map(u32::from_be_bytes).map(Flags)
    }

    /// The length of a vector. One of 2³¹ or more is written as −1 and two further words.
    pub fn length(&mut self) -> Result<u64, Fault> {
        match self.integer()? {
            -1 => self.array().map(u64::from_be_bytes),
            length => u64::try_from(length).map_err(|_| Fault::Damaged),
        }
    }

    /// The length of a string, or `None` for a missing one.
    pub fn string_length(&mut self) -> Result<Option<u64>, Fault> {
        match self.integer()? {
            -1 => Ok(None),
            length => u64::try_from(length).map(Some).map_err(|_| Fault::Damaged),
        }
    }

    /// The place, from 0, of an earlier symbol or environment. A small one is packed into the flags.
    pub fn reference(&mut self, flags: Flags) -> Result<usize, Fault> {
        let number = if flags.0 >> 8 == 0 { self.integer()? as u32 } else { flags.0 >> 8 };
        (number as usize).checked_sub(1).ok_or(Fault::Damaged)
    }

    pub fn skip(&mut self, count: u64, size: u64) -> Result<(), Fault> {
        let end = self.has_room(count, size)?;
        while self.position < end {
            let step = (self.reader.fill_buf()?.len() as u64).min(end - self.position);
            if step == 0 {
                return Err(Fault::CutOff);
            }
            self.reader.consume(step as usize);
            self.position += step;
        }
        Ok(())
    }

    /// Reaches the end of the file, which is where the checksum of its compression is compared.
    pub fn finish(&mut self) -> Result<(), Fault> {
        if self.reader.fill_buf()?.is_empty() { Ok(()) } else { Err(Fault::Damaged) }
    }
}
