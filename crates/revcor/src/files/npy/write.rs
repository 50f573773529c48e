//! Writes arrays.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use npyz::{AutoSerialize, WriteOptions, WriterBuilder};

use crate::error::{AtPath, Result};

/// Values converted at a time, few enough to stay in the processor's cache.
pub(super) const BLOCK_VALUES: usize = 1 << 15;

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

/// Writes a float64 array, and returns once it is on the disk.
///
/// # Errors
/// Fails if the file cannot be written.
pub fn write_doubles(path: &Path, dimensions: &[usize], values: &[f64]) -> Result<()> {
    let mut writer = ArrayWriter::start::<f64>(path, dimensions)?;
    writer.append(values, f64::to_ne_bytes)?;
    writer.finish()
}
