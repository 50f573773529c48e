//! The frozen generator: every draw is a pure function of (study seed, stream, stimulus number).
//!
//! Stored studies keep only these keys, so no change here may alter one bit of output.

use super::philox;

/// Names one endless sequence of random numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Key {
    /// The study's seed.
    pub seed: u64,
    /// Whose numbers these are, and what they are for.
    pub stream: u64,
    /// The stimulus, trial or replicate within the stream.
    pub number: u32,
}

impl Key {
    /// The first key of the stream called `name`.
    pub fn named(seed: u64, name: &str) -> Self {
        Self { seed, stream: 0, number: 0 }.branch(name)
    }

    /// The first key of an unrelated stream, which this key and `name` determine.
    pub fn branch(self, name: &str) -> Self {
        // The seed is left out, so that a stream's identity can be stored without it.
        let start = Self { seed: name.len() as u64, ..self };
        let stream = name.bytes().fold(start.stirred(u32::MAX), |stream, byte| {
            Self { seed: stream, stream, number: 0 }.stirred(u32::from(byte))
        });
        Self { seed: self.seed, stream, number: 0 }
    }

    /// Another key of the same stream.
    pub fn at(self, number: u32) -> Self {
        Self { number, ..self }
    }

    fn stirred(self, block: u32) -> u64 {
        let [low, high, ..] = self.block(block);
        u64::from(high) << 32 | u64::from(low)
    }

    #[inline(always)]
    pub(super) fn block(self, index: u32) -> [u32; 4] {
        let counter = [index, self.number, self.stream as u32, (self.stream >> 32) as u32];
        philox::block(counter, [self.seed as u32, (self.seed >> 32) as u32])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_that_look_alike_get_different_streams() {
        let names = ["", "7", "007", "p1", "p10", "1p", "P1", "\0", "\0\0"];
        let mut streams: Vec<u64> = names.iter().map(|name| Key::named(1, name).stream).collect();
        streams.push(Key::named(1, "p").branch("1").stream);
        streams.push(Key::named(1, "p").at(1).branch("1").stream);
        let distinct: std::collections::HashSet<_> = streams.iter().collect();
        assert_eq!(distinct.len(), streams.len());
    }
}
