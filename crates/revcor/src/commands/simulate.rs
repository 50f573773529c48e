//! `revcor simulate`: model observers and networks take part in a study.

use crate::simulation::{Models, NetworkObserver, NewParticipants, Simulation, SimulationJob, outcome};
use crate::{Context, Result, Simulated, Study};

/// Adds simulated participants to a study: model observers all or none, and a network's trials as they come.
///
/// # Errors
/// Fails if the study was imported, if the observer is wrong or cannot do the task, or past the limit of trials.
pub fn simulate(study: &Study, options: &Simulation, context: &Context<'_>) -> Result<Simulated> {
    let roster = NewParticipants::new(study, options)?;
    match NetworkObserver::new(roster, context.network)? {
        Some(network) => network.add(context),
        None => Models::new(roster)?.add(context),
    }
}

/// Does one job on a worker, and gives its outcome.
pub(crate) fn work(study: &Study, job: &SimulationJob, context: &Context<'_>) -> Result<String> {
    let records = match job {
        SimulationJob::Model(options, place) => {
            Models::new(NewParticipants::new(study, options)?)?.records(*place, context.monitor)
        }
        SimulationJob::Network(options, range) => {
            NetworkObserver::new(NewParticipants::new(study, options)?, context.network)?
                .expect("the job is a network's")
                .records(range)
        }
    };
    records.map(|records| outcome(&records))
}
