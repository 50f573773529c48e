//! Arrays of float64, for the few that must come back bit for bit.

use super::write::BLOCK_VALUES;
use super::{Array, MAX_LOADED_VALUES, read_exact_at};
use crate::error::{AtPath, Error, Result};

impl Array {
    /// All values of an array that [`super::write_doubles`] wrote.
    ///
    /// # Errors
    /// Fails if it is another kind of array, is too large, or has a value that is not finite.
    pub fn read_doubles(&self) -> Result<Vec<f64>> {
        let count: usize = self.dimensions.iter().product();
        let changed = || Error::input(&self.path, "the array is not as revcor wrote it", "Restore the file");
        if self.encoding.bytes != size_of::<f64>() || self.is_fortran || count > MAX_LOADED_VALUES {
            return Err(changed());
        }
        let decode = if self.encoding.is_big_endian { f64::from_be_bytes } else { f64::from_le_bytes };
        let (mut values, mut block) = (Vec::with_capacity(count), vec![[0; 8]; BLOCK_VALUES]);
        while values.len() < count {
            block.truncate(count - values.len());
            let position = self.data_start + size_of_val(&values[..]) as u64;
            read_exact_at(&self.file, block.as_flattened_mut(), position).at(&self.path)?;
            values.extend(block.iter().copied().map(decode));
        }
        if values.iter().all(|value| value.is_finite()) { Ok(values) } else { Err(changed()) }
    }
}
