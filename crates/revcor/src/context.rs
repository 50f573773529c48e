//! What a front end lends to a command.

use std::sync::{Mutex, MutexGuard, PoisonError};

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::{Monitor, Network, Result, Silent};

/// What a command gets besides its options. By default it is silent, and works alone.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    /// Gets the events, and may cancel.
    pub monitor: &'a dyn Monitor,
    /// The observer that the kind `function` stands for.
    pub network: Option<&'a dyn Network>,
    /// Where simulations are done, if not here.
    pub cluster: Option<&'a dyn Cluster>,
}

impl Default for Context<'_> {
    fn default() -> Self {
        Self { monitor: &Silent, network: None, cluster: None }
    }
}

/// Workers that each have a copy of the study, and do jobs with [`crate::commands::work`].
pub trait Cluster: Sync {
    /// Starts some jobs.
    ///
    /// # Errors
    /// Fails if the workers cannot be reached.
    fn submit(&self, jobs: Vec<String>) -> Result<()>;

    /// Waits for the outcome of the oldest job that has not been taken.
    ///
    /// # Errors
    /// Fails if that job did.
    fn take(&self) -> Result<String>;
}

/// Runs `work` on this process's threads. Those of the global pool would be gone after a fork, which Python's
/// `multiprocessing` makes, and the child would wait for them for ever.
pub fn in_pool<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    static IDLE: Mutex<Vec<(u32, ThreadPool)>> = Mutex::new(Vec::new());
    let (idle, process) = (|| locked(&IDLE), std::process::id());
    // A command may wait for a network that itself calls revcor, so no two calls share a pool.
    let own = idle().pop_if(|(owner, _)| *owner == process);
    let pool = own.map_or_else(|| ThreadPoolBuilder::new().build().expect("threads can start"), |own| own.1);
    let outcome = pool.install(work);
    idle().push((process, pool));
    outcome
}

/// Locks a mutex whose content stays sound if a holder panics.
pub(crate) fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
