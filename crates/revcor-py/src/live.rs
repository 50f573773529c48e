//! One person's session, for a script that shows the stimuli itself.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use pyo3::prelude::*;
use revcor::api;

use crate::convert::{self, Array};
use crate::{Study, detached};

type Borrowing<'a> = revcor::Live<'a>;

self_cell::self_cell!(
    struct Owning {
        owner: Arc<revcor::Study>,
        #[not_covariant]
        dependent: Borrowing,
    }
);

#[pyclass(frozen, module = "revcor._native")]
pub struct Live(Mutex<Owning>);

impl Live {
    fn with<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&revcor::Study, &mut Borrowing<'_>) -> revcor::Result<T> + Send,
    ) -> PyResult<T> {
        detached(py, || {
            self.0
                .lock()
                .expect("no earlier call panicked")
                .with_dependent_mut(|study, live| work(study, live))
        })
    }
}

#[pymethods]
impl Live {
    #[new]
    fn new(py: Python<'_>, study: &Study, participant: &str) -> PyResult<Self> {
        let open = || Owning::try_new(Arc::clone(&study.0), |study| revcor::Live::open(study, participant));
        detached(py, open).map(|live| Self(Mutex::new(live)))
    }

    fn next<'py>(&self, py: Python<'py>) -> PyResult<Option<(String, Array<'py>)>> {
        let next = self.with(py, |study, live| api::next_trial(study, live))?;
        Ok(next.map(|(description, images)| (description, convert::images(py, &images))))
    }

    fn record(
        &self,
        py: Python<'_>,
        trial: u32,
        given: (Option<String>, Option<i64>, Option<f32>),
        seconds: Option<f32>,
        extra: BTreeMap<String, String>,
    ) -> PyResult<Option<bool>> {
        let (name, index, value) = given;
        let answer = revcor::Answer { trial, response: None, value, seconds, extra };
        self.with(py, |study, live| api::record(study, live, (name.as_deref(), index), answer))
    }

    fn state(&self, py: Python<'_>) -> PyResult<(usize, usize, Option<String>)> {
        self.with(py, |_, live| {
            Ok((live.answered(), live.most_trials(), live.condition().map(str::to_owned)))
        })
    }
}
