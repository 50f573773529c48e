//! `[rcicr]`: what brings back the stimuli of a study that rcicr made.

use revcor_core::{OLD_PARAMETERS, RcicrParameters, Shape};
use xxhash_rust::xxh3::Xxh3;

use super::loader::{CHANGE_IT, Loader};
use super::noise::NoiseKind;
use super::settings::RcicrSettings;
use crate::error::Blame;
use crate::files::Array;
use crate::files::settings_text::given;
use crate::{Error, Place, Result, wording};

/// The most parameters in a study, which take 2 GB: 65,000 stimuli of five scales.
const MAX_PARAMETERS: usize = 1 << 28;
const RESTORE: &str = "Restore the file, or import the study again";

/// Refuses settings, given at `place`, for which rcicr's seed cannot give so many noise fields.
pub(crate) fn check_drawable(
    place: &Place,
    is_before_0_3: bool,
    weights: usize,
    is_gabor: bool,
    rows: usize,
) -> Result<()> {
    if is_before_0_3 && (weights != OLD_PARAMETERS || is_gabor) {
        return Err(Error::input(
            place,
            "before version 0.3.0, rcicr made only sinusoids of five scales",
            CHANGE_IT,
        ));
    }
    if rows.saturating_mul(weights) > MAX_PARAMETERS {
        let cause = format!(
            "the stimuli have more than the limit of {} parameters in all",
            wording::thousands(MAX_PARAMETERS)
        );
        return Err(Error::input(place, cause, "Check the numbers of stimuli and scales"));
    }
    Ok(())
}

impl RcicrSettings {
    /// Whether all bases have the same noise.
    pub fn is_shared(&self) -> bool {
        self.shared.unwrap_or(true)
    }

    /// The pixels of each `[[base]]`, from 0 to 1.
    pub(super) fn bases(&self, loader: &mut Loader<'_>) -> Result<Vec<Vec<f64>>> {
        let settings = loader.settings;
        let own = settings.two_image.as_ref().map(given).unwrap_or_default();
        let noise = given(&settings.noise);
        let tables = [
            ("two_image", &own, "base_contrast"),
            ("two_image", &own, "mask"),
            ("noise", &noise, "strength"),
        ];
        if let Some((table, _, name)) = tables.iter().find(|(_, values, name)| values.contains_key(*name)) {
            return Err(Error::input(
                loader.place(table),
                format!("`{name}` does not apply to rcicr's stimuli"),
                "Remove it",
            ));
        }
        if settings.bases.is_empty() {
            return Err(Error::input(
                loader.place("rcicr"),
                "there is no [[base]]",
                "Import the study again",
            ));
        }
        let read = |name: &str| {
            let path = loader.path(name)?;
            let array = Array::open(&path)?;
            let &[height, width] = array.dimensions() else {
                return Err(Error::input(path.display(), "the array is not an image", RESTORE));
            };
            loader.agree(name, Shape::new(width, height).blame(path.display(), RESTORE)?)?;
            let base = array.read_doubles()?;
            if !base.iter().all(|value| (0.0..=1.0).contains(value)) {
                return Err(Error::input(path.display(), "the base has values outside 0 to 1", RESTORE));
            }
            Ok(base)
        };
        settings.bases.iter().map(|base| base.file.as_str()).map(read).collect()
    }

    /// The weights of so many noise fields, one after another.
    pub(super) fn weights(&self, loader: &mut Loader<'_>, weights: usize, rows: usize) -> Result<Vec<f64>> {
        let place = loader.place("rcicr");
        let Some(name) = &self.parameters else {
            let seed = self.seed.ok_or_else(|| Error::input(&place, "`seed` is missing", "Add it"))?;
            let is_before_0_3 = self.before_0_3 == Some(true);
            check_drawable(
                &place,
                is_before_0_3,
                weights,
                loader.settings.noise.kind == NoiseKind::Gabor,
                rows,
            )?;
            return Ok(RcicrParameters::new(seed, is_before_0_3).table(rows, weights));
        };
        let path = loader.path(name)?;
        let array = Array::open(&path)?;
        if array.dimensions() != [rows, weights] {
            let cause = format!("the array is not {rows} × {}, as the study's settings ask", weights);
            return Err(Error::input(path.display(), cause, RESTORE));
        }
        let (table, mut digest) = (array.read_doubles()?, Xxh3::new());
        for row in table.chunks(weights) {
            digest.update(Vec::from_iter(row.iter().map(|weight| weight.to_le_bytes())).as_flattened());
        }
        loader.digests.insert("rcicr.parameters".to_owned(), format!("{:016x}", digest.digest()));
        Ok(table)
    }
}
