//! R's saved workspaces (`.Rdata`), read as a stream, since most of such a file is seldom wanted.
//!
//! The format is that of `save()`, versions 2 and 3 (R Internals, "Serialization Formats").

mod parse;
mod skip;
mod stream;
mod value;

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use encoding_rs::{Encoding, UTF_8};
pub use parse::Keep;
use parse::{MAX_KEPT_BYTES, Parser};
use stream::{Fault, MAX_UNPACKED_BYTES, Stream};
pub use value::Value;

use crate::{Error, Result};

/// How deeply objects may lie within each other.
const MAX_DEPTH: usize = 100_000;
/// R's own `xz` compression needs 65 MB to unpack.
const MAX_XZ_KILOBYTES: u32 = 1 << 18;
const BUFFER_BYTES: usize = 1 << 18;

/// Reads the objects that `wanted` asks for by name, and checks the rest of the file on the way.
///
/// # Errors
/// Fails unless the file is a whole workspace in R's binary format, within the limits above.
pub fn read(path: &Path, wanted: impl Fn(&str) -> Keep) -> Result<HashMap<String, Value>> {
    let (file, _) = super::open(path)?;
    let mut stream = Stream::new(unpacked(file));
    let objects = read_header(&mut stream).and_then(|native| Parser::new(stream, native).workspace(wanted));
    objects.map_err(|fault| explain(fault, path))
}

fn unpacked(file: BufReader<std::fs::File>) -> impl BufRead {
    let reader: Box<dyn Read> = match file.buffer() {
        [0x1f, 0x8b, ..] => Box::new(flate2::bufread::MultiGzDecoder::new(file)),
        [b'B', b'Z', b'h', ..] => Box::new(bzip2::bufread::MultiBzDecoder::new(file)),
        [0xfd, b'7', b'z', b'X', b'Z', ..] => {
            Box::new(lzma_rust2::XzReader::new_mem_limit(file, true, MAX_XZ_KILOBYTES))
        }
        _ => Box::new(file),
    };
    BufReader::with_capacity(BUFFER_BYTES, reader)
}

/// Gives the encoding of the strings that are not marked with one.
fn read_header(stream: &mut Stream<impl BufRead>) -> std::result::Result<&'static Encoding, Fault> {
    const LONGEST_NAME: u64 = 63;
    match &stream.array::<7>()? {
        b"RDX2\nX\n" | b"RDX3\nX\n" => {}
        [b'R', b'D', b'A' | b'B' | b'X', b'1'..=b'9', ..] | [0x28, 0xb5, 0x2f, 0xfd, ..] => {
            return Err(Fault::OtherFormat);
        }
        [b'X', b'\n', 0, 0, 0, ..] | [b'A', b'\n', b'2' | b'3', b'\n', ..] => return Err(Fault::OneObject),
        _ => return Err(Fault::Foreign),
    }
    // The two others are the versions of R that wrote the file and that can read it.
    let [format, _, _] = [stream.integer()?, stream.integer()?, stream.integer()?];
    match format {
        2 => Ok(UTF_8),
        3 => {
            let length = Some(stream.length()?).filter(|&length| length <= LONGEST_NAME);
            let mut name = vec![0; length.ok_or(Fault::Damaged)? as usize];
            stream.fill(&mut name)?;
            // R calls an ASCII locale `ANSI_X3.4-1968`, and its file names are UTF-8 all the same.
            Ok(Encoding::for_label(&name).filter(|_| !name.starts_with(b"ANSI")).unwrap_or(UTF_8))
        }
        _ => Err(Fault::Damaged),
    }
}

fn explain(fault: Fault, path: &Path) -> Error {
    const SAVE_FEWER: &str = "If it is not damaged, load it in R and save only the study's objects";
    let (cause, fix) = match fault {
        Fault::System(source) => return Error::Io { path: path.to_owned(), source },
        Fault::CutOff => ("the file is cut off".to_owned(), "Copy or download it again"),
        Fault::Damaged => ("the file is damaged".to_owned(), "Copy or download it again"),
        Fault::Foreign => (
            "this is not an .Rdata file".to_owned(),
            "Name the file that R wrote, and unpack any archive first",
        ),
        Fault::OneObject => {
            ("this is one object from saveRDS(), not an .Rdata file".to_owned(), "Name a file from save()")
        }
        Fault::OtherFormat => (
            "the file was saved as text, in native byte order, with zstd, or in a format other than 2 or 3"
                .to_owned(),
            "Load it in R and save it again with save()'s defaults",
        ),
        Fault::TooLong => (
            format!("the file unpacks to more than the limit of {} GB", MAX_UNPACKED_BYTES >> 30),
            SAVE_FEWER,
        ),
        Fault::TooMuchKept => (
            format!("its objects need more than the limit of {} GB of memory", MAX_KEPT_BYTES >> 30),
            SAVE_FEWER,
        ),
        Fault::LargeDictionary => (
            format!(
                "its xz compression needs more than the limit of {} MB of memory",
                MAX_XZ_KILOBYTES >> 10
            ),
            "Unpack it with xz, or load it in R and save it again with save()'s defaults",
        ),
        Fault::TooDeep => (
            format!("its objects are nested more than {} deep", crate::wording::thousands(MAX_DEPTH)),
            SAVE_FEWER,
        ),
    };
    Error::input(path, cause, fix)
}
