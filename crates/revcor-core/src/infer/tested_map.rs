//! A z map with its significant places.

/// The z map that marks in additive noise are cut from: smoothed, and scaled back to unit variance. A marked place
/// has the z that it passed with.
#[derive(Clone, Debug, PartialEq)]
pub struct Smoothed {
    /// The Gaussian's standard deviation in pixels; 0 for none.
    pub sigma: f64,
    /// The other widths at which places were marked, from the finest.
    pub other_sigmas: Vec<f64>,
    /// Whether the echoes of the marked places were taken out, because the noise is correlated.
    pub lacks_echoes: bool,
    /// What other sources add to the unsmoothed image near each source. Empty unless there are several.
    pub(crate) echoes: Vec<f32>,
    /// What was found in imported noise and allowed for.
    pub allowances: Allowances,
    /// The map.
    pub z: Vec<f32>,
}

/// Ways in which the trials of imported noise differ from independent draws of one law.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Allowances {
    /// All samples rise and fall together, as with the count of bubbles. That level was taken out.
    pub level: bool,
    /// Successive trials have correlated noise. Whole stretches of trials were permuted.
    pub order: bool,
    /// People saw the same noise on pedestals of their own. Each such stimulus counted once.
    pub sharing: bool,
}

/// One map of a family that is tested together.
#[derive(Clone, Debug, PartialEq)]
pub struct TestedMap {
    /// Standard normal at each sample if the answers ignore the noise. It is 0 outside the region.
    pub z: Vec<f32>,
    /// For additive noise, the smoothed map that `significant` is cut from.
    pub smoothed: Option<Smoothed>,
    /// +1 or −1 by direction where the family-wise error is within [`ALPHA`](crate::ALPHA), else 0.
    pub significant: Vec<i8>,
    /// The highest tested z.
    pub peak: f32,
    /// The family-wise p of that peak. It is never below the signal test's.
    pub p: f64,
}

impl TestedMap {
    /// Whether any place is significant.
    pub fn any_significant(&self) -> bool {
        self.significant.iter().any(|&mark| mark != 0)
    }

    /// The z at the strongest marked place, or else the highest that was tested.
    pub fn peak_z(&self) -> f32 {
        let marked = self.tested_z().iter().zip(&self.significant).filter(|(_, mark)| **mark != 0);
        marked.map(|(&z, _)| z).max_by(|a, b| a.abs().total_cmp(&b.abs())).unwrap_or(self.peak)
    }

    /// The z map that the marks refer to.
    pub fn tested_z(&self) -> &[f32] {
        self.smoothed.as_ref().map_or(&self.z, |smoothed| &smoothed.z)
    }
}
