//! The options of `revcor analyze` that ask for more of rcicr's results.

use revcor_core::{PatchSet, Scaling, within};

use crate::error::Blame;
use crate::{Error, Result, Study};

/// rcicr's `scaling`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum RcicrScaling {
    /// One constant for all people, the smallest that fits them
    Autoscale,
    /// Each image's own largest magnitude
    Independent,
    /// The constant of --scaling-constant
    Constant,
    /// The range of the base
    Matched,
    /// The raw image
    None,
}

/// rcicr's `zmapmethod`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum RcicrZmap {
    /// The blurred image, in units of its own spread
    Quick,
    /// A t test at each pixel
    TTest,
}

/// What to write besides rcicr's pictures under autoscale.
#[derive(Clone, Debug, Default, PartialEq, clap::Args)]
pub struct RcicrResults {
    /// The scalings of rcicr's pictures [default: autoscale]
    #[arg(long, value_delimiter = ',')]
    pub scaling: Vec<RcicrScaling>,
    /// The value that `constant` scaling takes to white [default: 0.1]
    #[arg(long, value_name = "K")]
    pub scaling_constant: Option<f64>,
    /// Also write rcicr's raw, scaled and combined images and its reference norms as arrays
    #[arg(long)]
    pub rcicr_arrays: bool,
    /// Also write rcicr's z maps, which are uncorrected and mark pure noise too
    #[arg(long, value_name = "METHOD", value_delimiter = ',')]
    pub zmap: Vec<RcicrZmap>,
    /// The blur of the quick z map [default: 3]
    #[arg(long, value_name = "PX", requires = "zmap")]
    pub zmap_sigma: Option<f64>,
    /// The pictures of z maps show values from this size on [default: 3]
    #[arg(long, value_name = "Z", requires = "zmap")]
    pub zmap_threshold: Option<f64>,
}

impl RcicrResults {
    /// Refuses values that cannot work.
    pub(crate) fn check(&self, study: &Study) -> Result<()> {
        if *self != Self::default() && PatchSet::new(study.design.noise()).is_none() {
            let cause = "rcicr's scalings, arrays and z maps are for sinusoid or Gabor noise, which this study does not have";
            return Err(Error::input(study.folder.display(), cause, "Leave those options out"));
        }
        let numbers = [
            ("--scaling-constant", self.constant(), 1e-6..=1e6),
            ("--zmap-sigma", self.sigma(), 0.1..=100.0),
            ("--zmap-threshold", self.threshold(), 0.0..=100.0),
        ];
        for (name, value, range) in numbers {
            within(name, value, range).blame("the options", "Change it")?;
        }
        if self.scaling_constant.is_some() && !self.scaling.contains(&RcicrScaling::Constant) {
            return Err(Error::input(
                "--scaling-constant",
                "it applies to constant scaling",
                "Add --scaling constant",
            ));
        }
        Ok(())
    }

    fn constant(&self) -> f64 {
        self.scaling_constant.unwrap_or(0.1)
    }

    pub(super) fn sigma(&self) -> f64 {
        self.zmap_sigma.unwrap_or(3.0)
    }

    pub(super) fn threshold(&self) -> f64 {
        self.zmap_threshold.unwrap_or(3.0)
    }

    /// Each scaling that is asked for, with its name, for a batch whose largest magnitude is `largest`.
    pub(super) fn scalings(&self, largest: f64) -> impl Iterator<Item = (&'static str, Scaling)> {
        let all = [
            (RcicrScaling::Autoscale, "autoscale", Scaling::Constant(largest)),
            (RcicrScaling::Independent, "independent", Scaling::Independent),
            (RcicrScaling::Constant, "constant", Scaling::Constant(self.constant())),
            (RcicrScaling::Matched, "matched", Scaling::Matched),
            (RcicrScaling::None, "none", Scaling::None),
        ];
        let asked = if self.scaling.is_empty() { &[RcicrScaling::Autoscale] } else { &self.scaling[..] };
        all.into_iter().filter(|(kind, ..)| asked.contains(kind)).map(|(_, name, scaling)| (name, scaling))
    }
}
