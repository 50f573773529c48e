//! The options of a plan, with their defaults and limits.

use revcor_core::{PlanMeasure, within};
use serde::{Deserialize, Serialize};

use crate::error::Blame;
use crate::{ObserverSpec, Result};

/// What may be chosen for a plan.
#[derive(Clone, Debug, Default, clap::Args, Deserialize, Serialize)]
pub struct Planning {
    /// Plan for this model observer, as in `simulate` [default: the study's people, or else people like those of published studies]
    #[arg(long, value_name = "SPEC")]
    pub observer: Option<ObserverSpec>,
    /// Run the observer at the fixed contrast that gives it this share correct, in place of the staircase
    #[arg(long, value_name = "SHARE")]
    pub accuracy: Option<f64>,
    /// Plan from the study's trials: its people's or, if it has none, its simulated ones
    #[arg(long, conflicts_with_all = ["observer", "accuracy", "versus"])]
    pub pilot: bool,
    /// The power that is wanted of each test [default: 0.8]
    #[arg(long, value_name = "SHARE")]
    pub power: Option<f64>,
    /// The correlation with the truth that is wanted of the estimate [default: 0.7]
    #[arg(long, value_name = "R")]
    pub correlation: Option<f64>,
    /// Trials for each member of a group [default: the study's]
    #[arg(long, value_name = "N")]
    pub trials: Option<usize>,
    /// For a difference between groups: the second group's model observer
    #[arg(long, value_name = "SPEC")]
    pub versus: Option<ObserverSpec>,
    /// Or else: the share by which the second group's image is weaker [default: 0.5]
    #[arg(long, value_name = "SHARE", conflicts_with = "versus")]
    pub difference: Option<f64>,
    /// Also plan a 2 x 2 between people: the people in each cell for a main effect of that size, and for an interaction
    #[arg(long)]
    pub factorial: bool,
    /// For a rating phase: the difference to find, in standard deviations of single ratings [default: 0.4]
    #[arg(long, value_name = "D", conflicts_with_all = ["observer", "accuracy", "correlation", "trials", "versus", "difference", "factorial"])]
    pub d: Option<f64>,
    /// Multiplies the simulated studies. Four times as many halve the simulation's error [default: 1]
    #[arg(long, value_name = "FACTOR")]
    pub effort: Option<f64>,
    /// Another seed gives other simulations
    #[arg(long, value_name = "S", default_value_t = 0)]
    pub seed: u64,
}

impl Planning {
    pub(super) fn power(&self) -> f64 {
        self.power.unwrap_or(0.8)
    }

    pub(super) fn correlation(&self) -> f64 {
        self.correlation.unwrap_or(0.7)
    }

    pub(super) fn difference(&self) -> f64 {
        self.difference.unwrap_or(0.5)
    }

    pub(super) fn effort(&self) -> f64 {
        self.effort.unwrap_or(1.0)
    }

    pub(super) fn target(&self, measure: PlanMeasure) -> f64 {
        if measure.is_accuracy() { self.correlation() } else { self.power() }
    }

    pub(super) fn check(&self) -> Result<()> {
        let numbers = [
            ("power", self.power(), 0.1..=0.95),
            ("correlation", self.correlation(), 0.1..=0.99),
            ("difference", self.difference(), 0.01..=2.0),
            ("d", self.d.unwrap_or(1.0), 0.01..=10.0),
            ("effort", self.effort(), 0.1..=1000.0),
            ("trials", self.trials.unwrap_or(20) as f64, 20.0..=100_000.0),
        ];
        for (name, value, range) in numbers {
            within(name, value, range).blame(format!("--{name}"), "Change it")?;
        }
        Ok(())
    }
}
