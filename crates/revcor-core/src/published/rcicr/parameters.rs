//! The weights of the patches in each of rcicr's stimuli, as its seed gives them.

use super::twister::Twister;

/// The numbers that rcicr drew for a stimulus before version 0.3.0, of which it used 4,091.
pub const OLD_COLUMNS: usize = 4096;
/// The parameters of a stimulus of five scales, which is all that those versions made.
pub const OLD_PARAMETERS: usize = 4092;

/// Draws one stimulus after another. Bases with separate parameters follow each other in the same stream.
pub struct RcicrParameters {
    twister: Twister,
    is_before_0_3: bool,
}

impl RcicrParameters {
    /// Starts at stimulus 1.
    pub fn new(seed: i32, is_before_0_3: bool) -> Self {
        Self { twister: Twister::new(seed), is_before_0_3 }
    }

    fn draws(&self, parameters: usize) -> usize {
        if self.is_before_0_3 { OLD_COLUMNS } else { parameters }
    }

    /// Passes over stimuli of this many parameters each.
    pub fn discard(&mut self, stimuli: usize, parameters: usize) {
        self.twister.discard(stimuli * self.draws(parameters));
    }

    /// The next stimuli, one after another.
    pub fn table(mut self, stimuli: usize, parameters: usize) -> Vec<f64> {
        let mut table = vec![0.0; stimuli * parameters];
        table.chunks_mut(parameters).for_each(|weights| self.fill(weights));
        table
    }

    /// The next stimulus: uniform weights from −1 to 1.
    pub fn fill(&mut self, weights: &mut [f64]) {
        let draws = self.draws(weights.len());
        // The old versions' indices were off by one, which left the first patch without a weight.
        let (unweighted, drawn) = weights.split_at_mut(usize::from(self.is_before_0_3));
        unweighted.fill(0.0);
        drawn.fill_with(|| 2.0 * self.twister.uniform() - 1.0);
        self.twister.discard(draws.saturating_sub(drawn.len()));
    }
}
