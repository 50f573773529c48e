//! `revcor plan`: the trials and participants that a study needs.

mod inputs;
mod options;
mod output;
mod raters;
mod words;

use rayon::prelude::*;
use revcor_core::{Planner, SimulationBatch};
use serde::{Deserialize, Serialize};

use crate::error::refuse_if;
use crate::simulation::{from_text, to_text};
use crate::{Cluster, Context, Monitor, Planned, Result, Silent, Study};
use inputs::PlanInputs;
use words::Plan;

pub use options::Planning;

/// Every job repeats a few seconds of preparation, so there are no more than this.
const MOST_JOBS: usize = 16;

/// Some of a plan's simulations, which any machine with a copy of the study can do.
#[derive(Deserialize, Serialize)]
pub(crate) struct PlanJob {
    options: Planning,
    batches: Vec<SimulationBatch>,
}

/// Writes a plan to the study's `plan/`. It is the same whether its simulations run here or on a cluster.
///
/// # Errors
/// Fails if an option or an observer is wrong, or if the pilot or the observer shows no signal. An earlier plan then stays.
pub fn plan(study: &Study, options: &Planning, context: &Context<'_>) -> Result<Planned> {
    let Context { monitor, cluster, .. } = *context;
    options.check()?;
    if study.rated().is_some() {
        return raters::plan(study, options, monitor);
    }
    refuse_if(options.d.is_some(), "--d", "it is for a rating phase", "Leave it out, or give --difference")?;
    let inputs = PlanInputs::new(study, options, monitor)?;
    let plan = inputs.with_planner(study, options, |planner| {
        let batches = planner.batches(options.effort());
        monitor.start("Planning", batches.len());
        let outcomes = match cluster {
            Some(cluster) => run_on(cluster, options, &batches, monitor)?,
            None => run(planner, &batches, monitor),
        };
        let mut curves = planner.curves(&batches.into_iter().zip(outcomes).collect::<Vec<_>>());
        curves.retain(|curve| options.factorial || !curve.measure.is_factorial());
        Ok(Plan {
            options,
            inputs: &inputs,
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

fn run(planner: &Planner<'_>, batches: &[SimulationBatch], monitor: &dyn Monitor) -> Vec<Vec<f32>> {
    let outcomes = batches.par_iter().with_max_len(1).map(|&probe| planner.run(probe));
    outcomes.inspect(|_| monitor.advance(1)).collect()
}

fn run_on(
    cluster: &dyn Cluster,
    options: &Planning,
    batches: &[SimulationBatch],
    monitor: &dyn Monitor,
) -> Result<Vec<Vec<f32>>> {
    let shares = || batches.chunks(batches.len().div_ceil(MOST_JOBS));
    let job = |batches: &[SimulationBatch]| PlanJob { options: options.clone(), batches: batches.to_vec() };
    cluster.submit(shares().map(|batches| to_text(&job(batches))).collect())?;
    let mut outcomes = Vec::new();
    for share in shares() {
        let bits: Vec<Vec<u32>> = from_text(&cluster.take()?)?;
        let cause = "a job came back incomplete";
        refuse_if(bits.len() != share.len(), "the cluster", cause, "Run the plan again")?;
        outcomes.extend(bits.into_iter().map(|runs| runs.into_iter().map(f32::from_bits).collect()));
        monitor.advance(share.len());
    }
    Ok(outcomes)
}

/// Does one job on a worker. Outcomes travel as their bits, so that text carries them exactly.
pub(crate) fn work(
    study: &Study,
    PlanJob { options, batches }: &PlanJob,
    monitor: &dyn Monitor,
) -> Result<String> {
    let inputs = PlanInputs::new(study, options, &Silent)?;
    let outcomes = inputs.with_planner(study, options, |planner| Ok(run(planner, batches, monitor)))?;
    let bits = |runs: Vec<f32>| runs.into_iter().map(f32::to_bits).collect::<Vec<_>>();
    Ok(to_text(&outcomes.into_iter().map(bits).collect::<Vec<_>>()))
}
