//! A limit on how often something may happen.

use std::time::Instant;

/// `most` at once, and `per_second` in the long run.
#[derive(Clone, Copy)]
pub(super) struct Rate {
    pub most: f64,
    pub per_second: f64,
}

pub(super) struct RateLimit {
    rate: Rate,
    left: f64,
    since: Instant,
}

impl RateLimit {
    pub fn new(rate: Rate) -> Self {
        Self { rate, left: rate.most, since: Instant::now() }
    }

    /// Uses one, if there is one.
    pub fn take(&mut self) -> bool {
        let now = Instant::now();
        let earned = self.rate.per_second * (now - std::mem::replace(&mut self.since, now)).as_secs_f64();
        self.left = self.rate.most.min(self.left + earned);
        let has_one = self.left >= 1.0;
        self.left -= f64::from(has_one);
        has_one
    }

    pub fn idle_seconds(&self) -> u64 {
        self.since.elapsed().as_secs()
    }
}
