//! What bindings to other languages are built on.
//!
//! They pass options as a command line, so every option of every command is theirs too, with the same defaults
//! and checks. Only what a command line cannot carry has functions of its own.

mod contents;
mod sitting;

use std::ffi::OsString;
use std::sync::{Mutex, PoisonError};

use clap::Parser;
pub use contents::{Fields, copy_trials, describe, files, noise, stimuli};
use rayon::{ThreadPool, ThreadPoolBuilder};
pub use sitting::{next_trial, record};

use crate::cli::{self, Command};
use crate::monitor::cancellable;
pub use crate::simulation::Helpers;
pub use crate::simulation::jobs::Cluster;
use crate::simulation::jobs::from_text;
use crate::simulation::network::probe_with;
pub use crate::simulation::network::{Answers, Images, Network, Values};
use crate::simulation::simulate_with;
use crate::{Error, Monitor, Result, Study};

/// Runs a command, given without the program's name. It stops soon after the monitor is cancelled.
///
/// # Errors
/// Fails if the options are wrong, or as the command does.
pub fn run(arguments: Vec<OsString>, helpers: Helpers<'_>, monitor: &dyn Monitor) -> Result<()> {
    let command = Command::try_parse_from(["revcor".into()].into_iter().chain(arguments)).map_err(refusal)?;
    in_pool(|| {
        cancellable(monitor, |monitor| match command {
            Command::Simulate { dir, options } => {
                simulate_with(&Study::open(&dir)?, &options, helpers, monitor)
            }
            Command::Plan { dir, options } => {
                crate::plan::plan_with(&Study::open(&dir)?, &options, helpers.cluster, monitor).map(drop)
            }
            Command::Probe { dir, options } => probe_with(&dir, &options, helpers, monitor),
            other => cli::run(other, monitor),
        })
    })
}

#[derive(serde::Deserialize)]
#[serde(untagged)]
enum Job {
    Simulation(crate::simulation::jobs::Job),
    Plan(crate::plan::Job),
}

/// Does one job of a [`Cluster`] on a copy of the study, and gives its outcome.
///
/// # Errors
/// Fails if the observer does, or if the job is from another version.
pub fn work(
    study: &Study,
    job: &str,
    network: Option<&dyn Network>,
    monitor: &dyn Monitor,
) -> Result<String> {
    in_pool(|| {
        cancellable(monitor, |monitor| match from_text(job)? {
            Job::Simulation(job) => crate::simulation::work(study, &job, network, monitor),
            Job::Plan(job) => crate::plan::work(study, &job, monitor),
        })
    })
}

/// Runs `work` on this process's threads. Those of the global pool would be gone after a fork, which Python's
/// `multiprocessing` makes, and the child would wait for them for ever.
pub fn in_pool<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    static IDLE: Mutex<Vec<(u32, ThreadPool)>> = Mutex::new(Vec::new());
    let (idle, process) = (|| IDLE.lock().unwrap_or_else(PoisonError::into_inner), std::process::id());
    // A command may wait for a network that itself calls revcor, so no two calls share a pool.
    let own = idle().pop_if(|(owner, _)| *owner == process);
    let pool = own.map_or_else(|| ThreadPoolBuilder::new().build().expect("threads can start"), |own| own.1);
    let outcome = pool.install(work);
    idle().push((process, pool));
    outcome
}

/// The parser's message, without its advice on how to type a command.
fn refusal(error: clap::Error) -> Error {
    let text = error.to_string();
    let lines = text
        .lines()
        .map(str::trim)
        .take_while(|line| !line.starts_with("Usage:") && !line.starts_with("For more"));
    let cause: Vec<&str> =
        lines.filter(|line| !line.is_empty() && !line.starts_with("tip: to pass")).collect();
    let cause = cause.join(" ").replace(" tip:", ";");
    Error::input(
        "the options",
        cause.trim_start_matches("error: "),
        "The command line lists them, under `revcor help`",
    )
}
