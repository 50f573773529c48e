//! `revcor simulate`: model observers and networks take part in a study.

use crate::simulation::jobs::{self, Job};
use crate::simulation::network::Respondent;
use crate::simulation::{Models, Roster, Simulation};
use crate::{Context, Result, Simulated, Study};

/// Adds simulated participants to a study: model observers all or none, and a network's trials as they come.
///
/// # Errors
/// Fails if the study was imported, if the observer is wrong or cannot do the task, or past the limit of trials.
pub fn simulate(study: &Study, options: &Simulation, context: &Context<'_>) -> Result<Simulated> {
    let roster = Roster::new(study, options)?;
    match Respondent::new(roster, context.network)? {
        Some(network) => network.add(context),
        None => Models::new(roster)?.add(context),
    }
}

/// Does one job on a worker, and gives its outcome.
pub(crate) fn work(study: &Study, job: &Job, context: &Context<'_>) -> Result<String> {
    let records = match job {
        Job::Model(options, place) => {
            Models::new(Roster::new(study, options)?)?.records(*place, context.monitor)
        }
        Job::Network(options, stretch) => Respondent::new(Roster::new(study, options)?, context.network)?
            .expect("the job is a network's")
            .records(stretch),
    };
    records.map(|records| jobs::outcome(&records))
}
