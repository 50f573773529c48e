//! The header of an `.npy` file, versions 1 to 3 (`numpy.lib.format`).
//!
//! It is a Python dictionary with three fixed keys. A general parser of Python's literals takes time that doubles
//! with each level of brackets, so only what an array of numbers can have is read.

use std::io::Read;

/// How every `.npy` file starts.
pub(crate) const SIGNATURE: &[u8] = b"\x93NUMPY";

/// NumPy's own limit is 10,000 bytes.
const MAX_BYTES: u32 = 1 << 14;

pub(super) struct NpyHeader {
    /// A type such as `<f4`. `None` for records, whose type is a list.
    pub descr: Option<String>,
    pub is_fortran: bool,
    pub shape: Vec<u64>,
}

impl NpyHeader {
    /// `None` if it is cut off or damaged.
    pub fn read(reader: &mut impl Read) -> Option<Self> {
        let (mut start, mut length) = ([0; SIGNATURE.len() + 2], [0; 4]);
        reader.read_exact(&mut start).ok()?;
        match start[SIGNATURE.len()..] {
            [1, 0] => reader.read_exact(&mut length[..2]).ok()?,
            [2 | 3, 0] => reader.read_exact(&mut length).ok()?,
            _ => return None,
        }
        let mut bytes =
            vec![0; Some(u32::from_le_bytes(length)).filter(|&length| length <= MAX_BYTES)? as usize];
        reader.read_exact(&mut bytes).ok()?;
        Self::parse(&String::from_utf8_lossy(&bytes).replace('"', "'").replace(char::is_whitespace, ""))
    }

    fn parse(text: &str) -> Option<Self> {
        let entries = text.strip_prefix('{')?.strip_suffix('}')?;
        let after = |key: &str| Some(entries.split_once(&format!("'{key}':"))?.1);
        let descr = match after("descr")? {
            records if records.starts_with('[') => None,
            plain => Some(plain.strip_prefix('\'')?.split_once('\'')?.0.to_owned()),
        };
        let order = after("fortran_order")?.split(',').next()?;
        let lengths = after("shape")?.strip_prefix('(')?.split_once(')')?.0.split_terminator(',');
        // Python 2 wrote `30L`.
        let shape = lengths.map(|length| length.trim_end_matches('L').parse().ok()).collect::<Option<_>>()?;
        ["True", "False"].contains(&order).then_some(Self { descr, is_fortran: order == "True", shape })
    }
}
