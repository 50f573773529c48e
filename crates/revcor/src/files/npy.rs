//! NumPy's `.npy` arrays, read and written in pieces, since a file of noise can be larger than memory.

mod doubles;

use std::fs::File;
use std::io::{self, BufWriter, Read, Seek, Write};
use std::path::{Path, PathBuf};

pub use doubles::write_doubles;
use half::f16;
use npyz::{AutoSerialize, DType, Endianness, NpyHeader, Order, TypeChar, WriteOptions, WriterBuilder};

use super::ZIP_SIGNATURE;
use crate::error::{AtPath, Error, Result};

/// The most values that are loaded at once: 1 GB as float32.
const MAX_LOADED_VALUES: usize = 1 << 28;
/// NumPy's own limit on a header is 10,000 bytes.
const MAX_HEADER_BYTES: u64 = 1 << 14;
/// Values converted at a time, few enough to stay in the processor's cache.
const BLOCK_VALUES: usize = 1 << 15;
/// Reading through this many unwanted values costs less than another call to the system.
const CHEAP_GAP_VALUES: usize = 1 << 10;

/// How every `.npy` file starts.
pub(super) const SIGNATURE: &[u8] = b"\x93NUMPY";

/// An array of numbers in a file.
pub struct Array {
    path: PathBuf,
    file: File,
    data_start: u64,
    dimensions: Vec<usize>,
    order: Order,
    encoding: Encoding,
}

impl Array {
    /// # Errors
    /// Fails unless the file holds one whole array of real numbers.
    pub fn open(path: &Path) -> Result<Self> {
        const SAVE_ONE: &str = "Save one array with numpy.save";
        let refuse = |cause: &str, fix: &str| Error::input(path.display(), cause, fix);
        let (mut reader, length) = super::open(path)?;
        if reader.buffer().starts_with(ZIP_SIGNATURE) {
            return Err(refuse("this is an archive of arrays (.npz)", SAVE_ONE));
        }
        if !reader.buffer().starts_with(SIGNATURE) {
            return Err(refuse("this is not a NumPy array (.npy)", SAVE_ONE));
        }
        let header = NpyHeader::from_reader(reader.by_ref().take(MAX_HEADER_BYTES))
            .map_err(|_| refuse("the array's header is cut off or damaged", "Save or copy it again"))?;
        let encoding = Encoding::of(&header.dtype()).map_err(|contents| {
            let fix = "Save an array of real numbers, such as numpy.float32, with rows of equal length";
            refuse(&format!("the array holds {contents}"), fix)
        })?;
        if header.shape().is_empty() || header.shape().contains(&0) {
            return Err(refuse("the array is empty or has no dimensions", "Save one with at least one row"));
        }

        let data_start = reader.stream_position().at(path)?;
        let data_bytes =
            header.shape().iter().fold(encoding.bytes as u64, |bytes, &n| bytes.saturating_mul(n));
        let expected = data_start.saturating_add(data_bytes);
        if length < expected {
            let cause = format!("the file is cut off: it has {length} of {expected} bytes");
            return Err(refuse(&cause, "Save or copy it again"));
        }
        if length > expected {
            return Err(refuse("the file goes on after its first array", SAVE_ONE));
        }
        let dimensions = header.shape().iter().map(|&n| n as usize).collect();
        let (path, file) = (path.to_owned(), reader.into_inner());
        Ok(Self { path, file, data_start, dimensions, order: header.order(), encoding })
    }

    /// NumPy's `shape`. There is at least one dimension, and none is zero.
    pub fn dimensions(&self) -> &[usize] {
        &self.dimensions
    }

    /// Reads as many whole entries along axis 0 as fit `out`, from entry `first` on, in C order.
    /// Many threads may do so at once.
    ///
    /// # Errors
    /// Fails if the array ends before them, or a value is not finite as a float32.
    pub fn read_rows(&self, first: usize, out: &mut [f32]) -> Result<()> {
        let row_length = self.row_length();
        let rows = out.len() / row_length;
        if first.saturating_add(rows) > self.dimensions[0] {
            let cause = format!("the array has only {} rows", self.dimensions[0]);
            return Err(Error::input(self.path.display(), cause, "Check that it has a row for every trial"));
        }
        let out = &mut out[..rows * row_length];
        match self.order {
            Order::Fortran if rows > 0 && row_length > 1 => self.read_transposed(first, out)?,
            _ => self.read_stored(first * row_length, out)?,
        }
        // Without an early exit this check is vectorised.
        if out.iter().fold(true, |finite, value| finite & value.is_finite()) {
            return Ok(());
        }
        let offset = out.iter().take_while(|value| value.is_finite()).count();
        Err(self.not_finite(first * row_length + offset, out[offset]))
    }

    /// All values, in C order.
    ///
    /// # Errors
    /// Fails if there are more than [`MAX_LOADED_VALUES`], or one is not finite as a float32.
    pub fn read_all(&self) -> Result<Vec<f32>> {
        let count = self.dimensions.iter().product();
        if count > MAX_LOADED_VALUES {
            let cause = format!("the array has {count} values, more than the limit of {MAX_LOADED_VALUES}");
            return Err(Error::input(self.path.display(), cause, "Check that this is the right file"));
        }
        let mut values = vec![0.0; count];
        self.read_rows(0, &mut values)?;
        Ok(values)
    }

    fn row_length(&self) -> usize {
        self.dimensions[1..].iter().product()
    }

    /// Reads values in the order of the file.
    fn read_stored(&self, first_value: usize, out: &mut [f32]) -> Result<()> {
        let size = self.encoding.bytes;
        let mut buffer = vec![0; out.len().min(BLOCK_VALUES) * size];
        let mut position = self.data_start + first_value as u64 * size as u64;
        for block in out.chunks_mut(BLOCK_VALUES) {
            let bytes = &mut buffer[..block.len() * size];
            read_exact_at(&self.file, bytes, position).at(&self.path)?;
            position += bytes.len() as u64;
            if self.encoding.is_big_endian {
                bytes.chunks_exact_mut(size).for_each(<[u8]>::reverse);
            }
            (self.encoding.decode)(bytes, block);
        }
        Ok(())
    }

    /// In Fortran order, the file holds one sample of every row, then the next sample of every row.
    fn read_transposed(&self, first: usize, out: &mut [f32]) -> Result<()> {
        let (all_rows, row_length) = (self.dimensions[0], self.row_length());
        let rows = out.len() / row_length;
        let samples_per_read =
            if all_rows - rows <= CHEAP_GAP_VALUES { BLOCK_VALUES.div_ceil(all_rows) } else { 1 };
        let mut stored = Vec::new();
        for first_sample in (0..row_length).step_by(samples_per_read) {
            let samples = samples_per_read.min(row_length - first_sample);
            stored.resize((samples - 1) * all_rows + rows, 0.0);
            self.read_stored(first_sample * all_rows + first, &mut stored)?;
            for (sample, values) in (first_sample..).zip(stored.chunks(all_rows)) {
                let targets = out[self.c_offset(sample)..].iter_mut().step_by(row_length);
                targets.zip(values).for_each(|(target, &value)| *target = value);
            }
        }
        Ok(())
    }

    /// Where a sample, counted in Fortran order, lies within a row in C order.
    fn c_offset(&self, mut sample: usize) -> usize {
        self.dimensions[1..].iter().fold(0, |offset, &length| {
            let index = sample % length;
            sample /= length;
            offset * length + index
        })
    }

    fn not_finite(&self, mut offset: usize, value: f32) -> Error {
        let mut index = Vec::new();
        for &length in self.dimensions.iter().rev() {
            index.insert(0, offset % length);
            offset /= length;
        }
        let fault = if value.is_nan() { "missing (NaN)" } else { "infinite or too large for float32" };
        let place = format!("{}, index {index:?}", self.path.display());
        Error::input(place, format!("the value is {fault}"), "Replace it with an ordinary number")
    }
}

/// How the file stores a number.
struct Encoding {
    bytes: usize,
    is_big_endian: bool,
    /// Converts little-endian values.
    decode: fn(&[u8], &mut [f32]),
}

impl Encoding {
    /// The error says what the array holds in place of real numbers.
    fn of(dtype: &DType) -> std::result::Result<Self, String> {
        macro_rules! cast {
            ($number:ty) => {
                |bytes, out| convert(bytes, out, |value| <$number>::from_le_bytes(value) as f32)
            };
        }
        let DType::Plain(kind) = dtype else { return Err("records with named fields".into()) };
        let bytes = kind.num_bytes().unwrap_or_default();
        let decode: fn(&[u8], &mut [f32]) = match (kind.type_char(), bytes) {
            (TypeChar::Float, 2) => {
                |bytes, out| convert(bytes, out, |value| f16::from_le_bytes(value).to_f32())
            }
            (TypeChar::Float, 4) => |bytes, out| convert(bytes, out, f32::from_le_bytes),
            (TypeChar::Float, 8) => cast!(f64),
            (TypeChar::Int, 1) => cast!(i8),
            (TypeChar::Int, 2) => cast!(i16),
            (TypeChar::Int, 4) => cast!(i32),
            (TypeChar::Int, 8) => cast!(i64),
            (TypeChar::Uint | TypeChar::Bool, 1) => cast!(u8),
            (TypeChar::Uint, 2) => cast!(u16),
            (TypeChar::Uint, 4) => cast!(u32),
            (TypeChar::Uint, 8) => cast!(u64),
            (TypeChar::Object, _) => return Err("pickled Python objects".into()),
            (TypeChar::Complex, _) => return Err("complex numbers".into()),
            (TypeChar::ByteStr | TypeChar::UnicodeStr, _) => return Err("text".into()),
            _ => return Err(format!("values of type `{kind}`")),
        };
        Ok(Self { bytes, is_big_endian: kind.endianness() == Endianness::Big, decode })
    }
}

fn convert<const N: usize>(bytes: &[u8], out: &mut [f32], number: impl Fn([u8; N]) -> f32) {
    out.iter_mut().zip(bytes.as_chunks().0).for_each(|(target, &value)| *target = number(value));
}

#[cfg(unix)]
fn read_exact_at(file: &File, bytes: &mut [u8], position: u64) -> io::Result<()> {
    std::os::unix::fs::FileExt::read_exact_at(file, bytes, position)
}

#[cfg(windows)]
fn read_exact_at(file: &File, bytes: &mut [u8], position: u64) -> io::Result<()> {
    let mut done = 0;
    while done < bytes.len() {
        match std::os::windows::fs::FileExt::seek_read(file, &mut bytes[done..], position + done as u64)? {
            0 => return Err(io::ErrorKind::UnexpectedEof.into()),
            length => done += length,
        }
    }
    Ok(())
}

/// Writes a float32 array in C order, piece by piece.
pub struct ArrayWriter {
    path: PathBuf,
    file: BufWriter<File>,
    unwritten: usize,
}

impl ArrayWriter {
    /// # Errors
    /// Fails if the file cannot be written.
    pub fn create(path: &Path, dimensions: &[usize]) -> Result<Self> {
        Self::start::<f32>(path, dimensions)
    }

    /// # Errors
    /// Fails if the file cannot be written.
    ///
    /// # Panics
    /// If there are more values than the dimensions hold.
    pub fn write(&mut self, values: &[f32]) -> Result<()> {
        self.append(values, f32::to_ne_bytes)
    }

    /// Returns once the array is on the disk.
    ///
    /// # Errors
    /// Fails if the file cannot be written.
    ///
    /// # Panics
    /// If the values did not fill the dimensions.
    pub fn finish(mut self) -> Result<()> {
        self.flush()?;
        self.file.get_ref().sync_all().at(&self.path)
    }

    /// The header declares this machine's byte order.
    fn start<T: AutoSerialize>(path: &Path, dimensions: &[usize]) -> Result<Self> {
        let shape: Vec<u64> = dimensions.iter().map(|&n| n as u64).collect();
        let file = BufWriter::new(File::create(path).at(path)?);
        let header = WriteOptions::new_header_only().dtype(T::default_dtype()).shape(&shape);
        let file = header.writer(file).write_header_only().at(path)?;
        Ok(Self { path: path.to_owned(), file, unwritten: dimensions.iter().product() })
    }

    fn append<T: Copy, const N: usize>(&mut self, values: &[T], encode: impl Fn(T) -> [u8; N]) -> Result<()> {
        self.unwritten = self.unwritten.checked_sub(values.len()).expect("the values fit the dimensions");
        for block in values.chunks(BLOCK_VALUES) {
            let bytes: Vec<[u8; N]> = block.iter().map(|&value| encode(value)).collect();
            self.file.write_all(bytes.as_flattened()).at(&self.path)?;
        }
        Ok(())
    }

    fn flush(&mut self) -> Result<()> {
        assert_eq!(self.unwritten, 0, "the values fill the dimensions");
        self.file.flush().at(&self.path)
    }
}

/// Writes a float32 array, without waiting for the disk.
///
/// # Errors
/// Fails if the file cannot be written.
pub fn write(path: &Path, dimensions: &[usize], values: &[f32]) -> Result<()> {
    let mut writer = ArrayWriter::create(path, dimensions)?;
    writer.write(values)?;
    writer.flush()
}

/// Writes an int8 array, without waiting for the disk.
///
/// # Errors
/// Fails if the file cannot be written.
pub fn write_i8(path: &Path, dimensions: &[usize], values: &[i8]) -> Result<()> {
    let mut writer = ArrayWriter::start::<i8>(path, dimensions)?;
    writer.append(values, i8::to_ne_bytes)?;
    writer.flush()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::files::testing::{assert_refused, file_with};

    fn npy(descr: &str, fortran_order: &str, shape: &str, data: &[u8]) -> Vec<u8> {
        let header = format!("{{'descr': {descr}, 'fortran_order': {fortran_order}, 'shape': {shape}, }}\n");
        [SIGNATURE, &[1, 0], &(header.len() as u16).to_le_bytes(), header.as_bytes(), data].concat()
    }

    fn read(bytes: &[u8]) -> Result<Vec<f32>> {
        Array::open(&file_with(bytes))?.read_all()
    }

    #[test]
    fn reads_each_kind_of_number_in_either_byte_order() {
        let cases: [(&str, &[u8], f32); 7] = [
            ("'<f2'", &[0x00, 0xc1], -2.5),
            ("'>f4'", &1.5f32.to_be_bytes(), 1.5),
            ("'<f8'", &0.25f64.to_le_bytes(), 0.25),
            ("'>i2'", &[0xff, 0xfe], -2.0),
            ("'<i8'", &(-7i64).to_le_bytes(), -7.0),
            ("'|u1'", &[200], 200.0),
            ("'|b1'", &[1], 1.0),
        ];
        for (descr, data, value) in cases {
            assert_eq!(read(&npy(descr, "False", "(1,)", data)).unwrap(), [value], "{descr}");
        }
    }

    #[test]
    fn fortran_order_gives_the_rows_of_c_order() {
        // Short arrays are read through their gaps, and long ones a sample at a time.
        for rows in [5, 2 * CHEAP_GAP_VALUES] {
            let stored = (0..rows * 6).map(|i| (i % rows * 6 + i / rows % 2 * 3 + i / rows / 2) as f32);
            let data: Vec<u8> = stored.flat_map(f32::to_le_bytes).collect();
            let file = file_with(npy("'<f4'", "True", &format!("({rows}, 2, 3)"), &data));
            let mut out = [0.0; 12];
            Array::open(&file).unwrap().read_rows(2, &mut out).unwrap();
            assert_eq!(out, std::array::from_fn(|i| (12 + i) as f32));
        }
    }

    #[test]
    fn threads_read_back_the_rows_that_were_written() {
        let length = BLOCK_VALUES + 3;
        let values: Vec<f32> = (0..4 * length).map(|i| i as f32).collect();
        let file = file_with("");
        let mut writer = ArrayWriter::create(&file, &[4, length]).unwrap();
        values.chunks(50_000).for_each(|piece| writer.write(piece).unwrap());
        writer.finish().unwrap();

        let array = &Array::open(&file).unwrap();
        let mut out = vec![0.0; values.len()];
        std::thread::scope(|scope| {
            for (row, out) in out.chunks_mut(length).enumerate() {
                scope.spawn(move || array.read_rows(row, out).unwrap());
            }
        });
        assert_eq!(out, values);
        assert_refused(array.read_rows(1, &mut out), "only 4 rows");
    }

    #[test]
    fn writes_signed_bytes() {
        let file = file_with("");
        write_i8(&file, &[3], &[-1, 0, 1]).unwrap();
        assert_eq!(Array::open(&file).unwrap().read_all().unwrap(), [-1.0, 0.0, 1.0]);
    }

    #[test]
    fn names_the_index_of_a_value_that_is_not_finite() {
        let file = file_with("");
        write(&file, &[2, 3], &[0.0, 0.0, 0.0, 0.0, 0.0, f32::NAN]).unwrap();
        assert_refused(Array::open(&file).unwrap().read_rows(1, &mut [0.0; 3]), "index [1, 2]");
        assert_refused(read(&npy("'<f8'", "False", "(1,)", &1e300f64.to_le_bytes())), "too large");
    }

    #[test]
    fn says_what_an_unusable_file_is() {
        for (descr, shape, words) in [
            ("'|O'", "(1,)", "pickled"),
            ("'<c8'", "(1,)", "complex"),
            ("[('a', '<f8')]", "(1,)", "named fields"),
            ("'<f8'", "(2,)", "cut off"),
            ("'<f4'", "(1,)", "goes on after"),
            ("'<f8'", "()", "no dimensions"),
            ("'<f8'", "(3, 0)", "empty"),
        ] {
            assert_refused(read(&npy(descr, "False", shape, &[0; 8])), words);
        }
        assert_refused(read(b"PK\x03\x04"), ".npz");
        assert_refused(read(b"1,2,3"), "not a NumPy array");
    }
}
