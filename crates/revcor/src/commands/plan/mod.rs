//! `revcor plan`: the trials and participants that a study needs.

mod basis;
mod output;
mod words;

use basis::Basis;
use rayon::prelude::*;
use revcor_core::planning::{Curve, Measure, Planner, Probe};
use revcor_core::within;
use serde::{Deserialize, Serialize};

use crate::error::Blame;
use crate::simulation::jobs::{from_text, to_text};
use crate::{Cluster, Context, Error, Monitor, ObserverSpec, Planned, Result, Silent, Study};

/// Every job repeats a few seconds of preparation, so there are no more than this.
const MOST_JOBS: usize = 16;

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
    /// Multiplies the simulated studies. Four times as many halve the simulation's error [default: 1]
    #[arg(long, value_name = "FACTOR")]
    pub effort: Option<f64>,
    /// Another seed gives other simulations
    #[arg(long, value_name = "S", default_value_t = 0)]
    pub seed: u64,
}

impl Planning {
    fn power(&self) -> f64 {
        self.power.unwrap_or(0.8)
    }

    fn correlation(&self) -> f64 {
        self.correlation.unwrap_or(0.7)
    }

    fn difference(&self) -> f64 {
        self.difference.unwrap_or(0.5)
    }

    fn effort(&self) -> f64 {
        self.effort.unwrap_or(1.0)
    }

    fn target(&self, measure: Measure) -> f64 {
        if measure.is_accuracy() { self.correlation() } else { self.power() }
    }

    fn check(&self) -> Result<()> {
        let numbers = [
            ("power", self.power(), 0.1..=0.95),
            ("correlation", self.correlation(), 0.1..=0.99),
            ("difference", self.difference(), 0.01..=2.0),
            ("effort", self.effort(), 0.1..=1000.0),
            ("trials", self.trials.unwrap_or(20) as f64, 20.0..=100_000.0),
        ];
        for (name, value, range) in numbers {
            within(name, value, range).blame(format!("--{name}"), "Change it")?;
        }
        Ok(())
    }
}

/// Some of a plan's simulations, which any machine with a copy of the study can do.
#[derive(Deserialize, Serialize)]
pub(crate) struct Job {
    options: Planning,
    probes: Vec<Probe>,
}

/// A finished plan.
struct Plan<'a> {
    options: &'a Planning,
    basis: &'a Basis,
    curves: Vec<Curve>,
    likeness: Option<f64>,
    knows_truth: bool,
}

/// Writes a plan to the study's `plan/`. It is the same whether its simulations run here or on a cluster.
///
/// # Errors
/// Fails if an option or an observer is wrong, or if the pilot or the observer shows no signal. An earlier plan then stays.
pub fn plan(study: &Study, options: &Planning, context: &Context<'_>) -> Result<Planned> {
    let Context { monitor, cluster, .. } = *context;
    options.check()?;
    let basis = Basis::new(study, options, monitor)?;
    let plan = basis.with_planner(study, options, |planner| {
        let probes = planner.probes(options.effort());
        monitor.start("Planning", probes.len());
        let outcomes = match cluster {
            Some(cluster) => run_on(cluster, options, &probes, monitor)?,
            None => run(planner, &probes, monitor),
        };
        let curves = planner.curves(&probes.into_iter().zip(outcomes).collect::<Vec<_>>());
        Ok(Plan {
            options,
            basis: &basis,
            curves,
            likeness: planner.likeness(),
            knows_truth: planner.knows_truth(),
        })
    })?;
    let (report, mut summary) = (plan.write(study)?, vec![plan.source()]);
    summary.extend(plan.curves.iter().map(|curve| plan.answer(curve)).chain(plan.cautions(study)));
    summary.push(format!("Plan: {}", report.display()));
    let needed = plan.curves.iter().map(|curve| (curve.measure, curve.needed(options.target(curve.measure))));
    Ok(Planned { report, needed: needed.collect(), summary })
}

fn run(planner: &Planner<'_>, probes: &[Probe], monitor: &dyn Monitor) -> Vec<Vec<f32>> {
    let outcomes = probes.par_iter().with_max_len(1).map(|&probe| planner.run(probe));
    outcomes.inspect(|_| monitor.advance(1)).collect()
}

fn run_on(
    cluster: &dyn Cluster,
    options: &Planning,
    probes: &[Probe],
    monitor: &dyn Monitor,
) -> Result<Vec<Vec<f32>>> {
    let shares = || probes.chunks(probes.len().div_ceil(MOST_JOBS));
    let job = |probes: &[Probe]| Job { options: options.clone(), probes: probes.to_vec() };
    cluster.submit(shares().map(|probes| to_text(&job(probes))).collect())?;
    let mut outcomes = Vec::new();
    for share in shares() {
        let bits: Vec<Vec<u32>> = from_text(&cluster.take()?)?;
        if bits.len() != share.len() {
            return Err(Error::input("the cluster", "a job came back incomplete", "Run the plan again"));
        }
        outcomes.extend(bits.into_iter().map(|runs| runs.into_iter().map(f32::from_bits).collect()));
        monitor.advance(share.len());
    }
    Ok(outcomes)
}

/// Does one job on a worker. Outcomes travel as their bits, so that text carries them exactly.
pub(crate) fn work(study: &Study, Job { options, probes }: &Job, monitor: &dyn Monitor) -> Result<String> {
    let basis = Basis::new(study, options, &Silent)?;
    let outcomes = basis.with_planner(study, options, |planner| Ok(run(planner, probes, monitor)))?;
    let bits = |runs: Vec<f32>| runs.into_iter().map(f32::to_bits).collect::<Vec<_>>();
    Ok(to_text(&outcomes.into_iter().map(bits).collect::<Vec<_>>()))
}
