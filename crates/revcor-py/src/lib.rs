//! `revcor._native`: converts between Python and [`revcor::api`], and does nothing else.
#![cfg(feature = "extension")]

mod bridge;
mod convert;
mod live;

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;

use bridge::with_host;
use convert::{Array, to_python};
use pyo3::prelude::*;
use revcor::api::{self, Helpers};

/// Runs the `revcor` command, and gives its exit status.
#[pyfunction]
fn main(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
    py.detach(|| revcor::cli::main(arguments))
}

/// Runs a command. The host is told what it says, and stands in for the network and the cluster.
#[pyfunction]
fn run(arguments: Vec<OsString>, host: &Bound<'_, PyAny>) -> PyResult<()> {
    let (has_network, has_cluster) =
        (!host.getattr("network")?.is_none(), !host.getattr("cluster")?.is_none());
    with_host(host, |bridge| {
        let helpers =
            Helpers { network: has_network.then_some(bridge), cluster: has_cluster.then_some(bridge) };
        api::run(arguments, helpers, bridge)
    })
}

/// A study whose settings and images have been read.
#[pyclass(frozen, module = "revcor._native")]
struct Study(Arc<revcor::Study>);

#[pymethods]
impl Study {
    #[new]
    #[pyo3(signature = (folder, as_shown = false))]
    fn new(py: Python<'_>, folder: PathBuf, as_shown: bool) -> PyResult<Self> {
        let open = if as_shown { revcor::Study::open_as_shown } else { revcor::Study::open };
        detached(py, || open(&folder)).map(|study| Self(Arc::new(study)))
    }

    fn describe<'py>(&self, py: Python<'py>) -> PyResult<(String, Option<Array<'py>>)> {
        let (description, backdrop) = detached(py, || api::describe(&self.0))?;
        Ok((description, backdrop.map(|images| convert::images(py, &images))))
    }

    fn files(&self) -> Vec<PathBuf> {
        api::files(&self.0)
    }

    fn copy_trials(&self, py: Python<'_>, to: PathBuf) -> PyResult<()> {
        detached(py, || api::copy_trials(&self.0, &to))
    }

    fn stimuli<'py>(
        &self,
        py: Python<'py>,
        participant: Option<&str>,
        trials: Option<Vec<i64>>,
    ) -> PyResult<Array<'py>> {
        detached(py, || api::stimuli(&self.0, participant, trials.as_deref()))
            .map(|images| convert::images(py, &images))
    }

    fn noise<'py>(
        &self,
        py: Python<'py>,
        participant: Option<&str>,
        trials: Option<Vec<i64>>,
    ) -> PyResult<Array<'py>> {
        convert::fields(py, &detached(py, || api::noise(&self.0, participant, trials.as_deref()))?)
    }

    fn work(&self, job: &str, host: &Bound<'_, PyAny>) -> PyResult<String> {
        with_host(host, |bridge| api::work(&self.0, job, Some(bridge), bridge))
    }
}

/// Does short work without the GIL.
fn detached<T: Send>(py: Python<'_>, work: impl FnOnce() -> revcor::Result<T> + Send) -> PyResult<T> {
    py.detach(|| api::in_pool(work)).map_err(to_python)
}

#[pymodule]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("VERSION", env!("CARGO_PKG_VERSION"))?;
    module.add_function(wrap_pyfunction!(main, module)?)?;
    module.add_function(wrap_pyfunction!(run, module)?)?;
    module.add_class::<Study>()?;
    module.add_class::<live::Live>()
}
