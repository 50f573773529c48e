//! A command runs on other threads, while Python's own thread waits without the GIL and serves its calls.
//! So Ctrl-C arrives, and a network runs on the thread, and in the context, that it was given in.

use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::time::Duration;

use pyo3::prelude::*;
use revcor::{Answers, Cluster, Context, Error, Event, Images, Monitor, Network, Result, in_pool};

use crate::convert::{self, from_python, to_python};

const POLL: Duration = Duration::from_millis(50);

type Call = Box<dyn FnOnce(&Bound<'_, PyAny>) -> PyResult<()> + Send>;

#[derive(Default)]
struct State {
    is_cancelled: AtomicBool,
    step: Mutex<(String, usize)>,
    done: AtomicUsize,
}

struct Bridge<'a> {
    calls: Sender<Call>,
    state: &'a State,
}

/// Runs `work` until it ends, or until Ctrl-C or an exception in one of `host`'s methods has stopped it.
pub fn with_host<T: Send>(
    host: &Bound<'_, PyAny>,
    work: impl FnOnce(&Context<'_>) -> Result<T> + Send,
) -> PyResult<T> {
    let (py, state, (calls, mut inbox)) = (host.py(), &State::default(), channel());
    let (has_network, has_cluster) =
        (!host.getattr("network")?.is_none(), !host.getattr("cluster")?.is_none());
    std::thread::scope(|scope| {
        let worker = scope.spawn(move || {
            let bridge = &Bridge { calls, state };
            let context = Context {
                monitor: bridge,
                network: has_network.then_some(bridge),
                cluster: has_cluster.then_some(bridge),
            };
            in_pool(|| work(&context))
        });
        let mut raised = None;
        loop {
            let inbox = &mut inbox;
            let served = match py.detach(move || inbox.recv_timeout(POLL)) {
                Ok(call) => call(host),
                Err(RecvTimeoutError::Timeout) => Ok(()),
                Err(RecvTimeoutError::Disconnected) => break,
            };
            let (step, total) = state.step.lock().expect("nothing panics under this lock").clone();
            let show = |()| host.call_method1("progress", (step, state.done.load(Relaxed), total));
            if let Err(error) = served.and_then(|()| py.check_signals()).and_then(show) {
                state.is_cancelled.store(true, Relaxed);
                raised.get_or_insert(error);
            }
        }
        match (py.detach(|| worker.join()).unwrap_or_else(|panic| std::panic::resume_unwind(panic)), raised) {
            (Err(error @ Error::Observer(_)), Some(raised)) => {
                let error = to_python(error);
                error.set_cause(py, raised.cause(py));
                Err(error)
            }
            (_, Some(raised)) => Err(raised),
            (outcome, None) => outcome.map_err(to_python),
        }
    })
}

impl Bridge<'_> {
    fn send(&self, call: impl FnOnce(&Bound<'_, PyAny>) -> PyResult<()> + Send + 'static) {
        drop(self.calls.send(Box::new(call)));
    }

    fn ask<T: Send + 'static>(
        &self,
        call: impl FnOnce(&Bound<'_, PyAny>) -> PyResult<T> + Send + 'static,
    ) -> Result<T> {
        if self.is_cancelled() {
            return Err(Error::Cancelled);
        }
        let (reply, replies) = channel();
        self.send(move |host| match call(host) {
            Ok(value) => {
                drop(reply.send(Ok(value)));
                Ok(())
            }
            Err(error) => {
                drop(reply.send(Err(from_python(host.py(), &error))));
                Err(error)
            }
        });
        replies.recv().unwrap_or(Err(Error::Cancelled))
    }

    fn tell(&self, method: &'static str, line: &str) {
        let line = convert::spelled(line);
        self.send(move |host| host.call_method1(method, (line,)).map(drop));
    }
}

impl Monitor for Bridge<'_> {
    fn receive(&self, event: Event<'_>) {
        match event {
            Event::Started { step, total } => {
                *self.state.step.lock().expect("nothing panics under this lock") = (step.to_owned(), total);
                self.state.done.store(0, Relaxed);
            }
            Event::Advanced(units) => _ = self.state.done.fetch_add(units, Relaxed),
            Event::Notice(line) => self.tell("say", line),
            Event::Warning(warning) => self.tell("warn", warning),
        }
    }

    fn is_cancelled(&self) -> bool {
        self.state.is_cancelled.load(Relaxed)
    }
}

impl Network for Bridge<'_> {
    fn answer(&self, images: Images) -> Result<Answers> {
        self.ask(move |host| {
            convert::answers(&host.call_method1("answer", (convert::images(host.py(), &images),))?)
        })
    }
}

impl Cluster for Bridge<'_> {
    fn submit(&self, jobs: Vec<String>) -> Result<()> {
        self.ask(move |host| host.getattr("cluster")?.call_method1("submit", (jobs,)).map(drop))
    }

    fn take(&self) -> Result<String> {
        self.ask(|host| host.getattr("cluster")?.call_method0("take")?.extract())
    }
}
