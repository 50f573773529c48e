//! The one way in for a front end: from a request to its command.

use super::request::{Import, Request};
use super::{analyze, check, create, demo, export, plan, probe, remove, reproduce, restore, serve, simulate};
use crate::export::Format;
use crate::monitor::cancellable;
use crate::simulation::{SimulationJob, from_text};
use crate::{Context, Reply, Result, Study, import};

/// Runs any command. It stops soon after the context's monitor is cancelled, except for a server, which runs until
/// the process is interrupted.
///
/// # Errors
/// Fails as the command does, or with [`Error::Cancelled`](crate::Error::Cancelled).
pub fn run(request: Request, context: &Context<'_>) -> Result<Reply> {
    cancellable(context.monitor, |monitor| dispatch(request, &Context { monitor, ..*context }))
}

fn dispatch(request: Request, context: &Context<'_>) -> Result<Reply> {
    let open = Study::open;
    match request {
        Request::Demo { dir } => demo(dir.as_deref(), context).map(Reply::Analyzed),
        Request::New { kind, dir, options } => create(kind, &dir, &options, context).map(Reply::Created),
        Request::Check { dir } => check(&open(&dir)?, context).map(Reply::Checked),
        Request::Simulate { dir, options } => simulate(&open(&dir)?, &options, context).map(Reply::Simulated),
        Request::Probe { dir, options } => probe(&dir, &options, context).map(Reply::Analyzed),
        Request::Plan { dir, options } => plan(&open(&dir)?, &options, context).map(Reply::Planned),
        Request::Serve { dir, options } => serve(&dir, &options, context).map(|()| Reply::Stopped),
        Request::Remove { dir, options } => remove(&dir, &options, context).map(Reply::Removed),
        Request::Restore { dir } => restore(&dir).map(Reply::Restored),
        Request::Import(kind) => Ok(Reply::Imported(match kind {
            Import::Rcicr { dir, options } => import::rcicr(&dir, &options, context)?,
            Import::Responses { dir, options } => import::responses(&open(&dir)?, &options, context)?,
            Import::Ratings { dir, options } => import::ratings(&dir, &options, context)?,
            Import::Intervals { dir, options } => import::intervals(&dir, &options, context)?,
            Import::Matrix { dir, options } => import::matrix(&dir, &options, context)?,
            Import::Bubbles { dir, options } => import::bubbles(&dir, &options, context)?,
            Import::Arrays { dir, options } => import::arrays(&open(&dir)?, &options, context)?,
        })),
        Request::Export { dir, options } => {
            let open = if options.to == Format::Csv { Study::open_as_shown } else { open };
            export(&open(&dir)?, &options, context).map(Reply::Exported)
        }
        Request::Analyze { dir, options } => analyze(&open(&dir)?, &options, context).map(Reply::Analyzed),
        Request::Reproduce { paper, dir, options } => {
            reproduce(paper, &dir, &options, context).map(Reply::Analyzed)
        }
    }
}

#[derive(serde::Deserialize)]
#[serde(untagged)]
enum AnyJob {
    Simulation(SimulationJob),
    Plan(plan::PlanJob),
}

/// Does one job of a [`Cluster`](crate::Cluster) on a copy of the study, and gives its outcome.
///
/// # Errors
/// Fails if the observer does, or if the job is from another version.
pub fn work(study: &Study, job: &str, context: &Context<'_>) -> Result<String> {
    cancellable(context.monitor, |monitor| match from_text(job)? {
        AnyJob::Simulation(job) => simulate::work(study, &job, &Context { monitor, ..*context }),
        AnyJob::Plan(job) => plan::work(study, &job, monitor),
    })
}
