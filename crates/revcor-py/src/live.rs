//! One person's session, for a script that shows the stimuli itself.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use pyo3::prelude::*;
use revcor::Choice;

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
        work: impl FnOnce(&mut Borrowing<'_>) -> revcor::Result<T> + Send,
    ) -> PyResult<T> {
        detached(py, || {
            self.0.lock().expect("no earlier call panicked").with_dependent_mut(|_, live| work(live))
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
        let next = self.with(py, |live| live.show())?;
        Ok(next.map(|(description, images)| (description, convert::images(py, &images))))
    }

    fn record(
        &self,
        py: Python<'_>,
        trial: u32,
        response: Option<Bound<'_, PyAny>>,
        value: Option<f32>,
        seconds: Option<f32>,
        extra: BTreeMap<String, String>,
    ) -> PyResult<Option<bool>> {
        let read = |given: Bound<'_, PyAny>| {
            given.extract().map(Choice::Name).or_else(|_| given.extract().map(Choice::Number))
        };
        let choice = response.map(read).transpose()?;
        let answer = revcor::Answer { trial, response: None, value, seconds, extra };
        self.with(py, |live| live.respond(choice, answer))
    }

    fn state(&self, py: Python<'_>) -> PyResult<(usize, usize, Option<String>)> {
        self.with(py, |live| Ok((live.answered(), live.most_trials(), live.condition().map(str::to_owned))))
    }
}
