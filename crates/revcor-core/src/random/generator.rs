//! A key's random numbers, one at a time.

use super::key::Key;

/// Reads the words of a key's blocks in order.
#[derive(Clone, Debug)]
pub struct Generator {
    key: Key,
    next_block: u32,
    words: std::array::IntoIter<u32, 4>,
}

impl Generator {
    #[inline]
    fn word(&mut self) -> u32 {
        loop {
            if let Some(word) = self.words.next() {
                return word;
            }
            self.words = self.key.block(self.next_block).into_iter();
            self.next_block = self.next_block.wrapping_add(1);
        }
    }

    /// A whole number from 0 to `count − 1`, each exactly as likely (Lemire 2019).
    #[inline]
    pub fn below(&mut self, count: usize) -> usize {
        let count = count as u32;
        loop {
            let product = u64::from(self.word()) * u64::from(count);
            if product as u32 >= count || product as u32 >= count.wrapping_neg() % count {
                return (product >> 32) as usize;
            }
        }
    }

    /// A uniform number strictly between 0 and 1.
    pub fn uniform(&mut self) -> f64 {
        (f64::from(self.word()) + 0.5) / 4_294_967_296.0
    }

    /// A standard normal deviate.
    pub fn normal(&mut self) -> f64 {
        libm::sqrt(-2.0 * libm::log(self.uniform())) * libm::cos(std::f64::consts::TAU * self.uniform())
    }

    /// Puts `items` in a uniformly random order.
    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in (1..items.len()).rev() {
            items.swap(last, self.below(last + 1));
        }
    }
}

impl Key {
    /// This key's numbers, one at a time.
    pub fn generator(self) -> Generator {
        Generator { key: self, next_block: 1, words: self.block(0).into_iter() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_order_is_equally_likely() {
        const RUNS: f64 = 60_000.0;
        let mut generator = Key::named(5, "test").generator();
        let mut counts = std::collections::HashMap::new();
        for _ in 0..RUNS as usize {
            let mut items = [0, 1, 2];
            generator.shuffle(&mut items);
            *counts.entry(items).or_insert(0.0) += 1.0;
        }
        // Swapping with any place, the usual slip, misses by 1,100.
        let tolerance = 4.5 * (RUNS * 5.0 / 36.0).sqrt();
        assert_eq!(counts.len(), 6);
        assert!(counts.values().all(|count: &f64| (count - RUNS / 6.0).abs() < tolerance));
    }
}
