//! Troubles of a running server, on their way to the terminal and to the experimenter's page.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use tokio::sync::mpsc;

/// A trouble that goes on is told again after this long, and one that has stopped is forgotten.
const MEMORY: Duration = Duration::from_secs(60);

#[derive(Clone)]
pub(super) struct Warnings {
    recent: Arc<Mutex<Vec<(String, Instant)>>>,
    terminal: mpsc::UnboundedSender<String>,
}

impl Warnings {
    pub fn new() -> (Self, mpsc::UnboundedReceiver<String>) {
        let (terminal, lines) = mpsc::unbounded_channel();
        (Self { recent: Arc::default(), terminal }, lines)
    }

    pub fn raise(&self, warning: String) {
        let mut recent = self.recent.lock().unwrap_or_else(PoisonError::into_inner);
        recent.retain(|(_, raised)| raised.elapsed() < MEMORY);
        if recent.iter().all(|(known, _)| *known != warning) {
            drop(self.terminal.send(warning.clone()));
            recent.push((warning, Instant::now()));
        }
    }

    pub fn recent(&self) -> Vec<String> {
        let recent = self.recent.lock().unwrap_or_else(PoisonError::into_inner);
        recent
            .iter()
            .filter(|(_, raised)| raised.elapsed() < MEMORY)
            .map(|(warning, _)| warning.clone())
            .collect()
    }
}
