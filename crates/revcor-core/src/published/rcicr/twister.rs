//! R's default generator: the Mersenne Twister MT19937 (Matsumoto & Nishimura 1998), seeded as `set.seed` does.

const WORDS: usize = 624;
/// A word is twisted with the one this far ahead.
const REACH: usize = 397;

/// The numbers of `runif` after `set.seed(seed)`, without end.
///
/// ```
/// assert_eq!(revcor_core::Twister::new(1).uniform(), 0.265_508_663_142_1);
/// ```
#[derive(Clone)]
pub struct Twister {
    state: [u32; WORDS],
    words: [u32; WORDS],
    next: usize,
}

impl Twister {
    /// The generator as `set.seed(seed)` leaves it.
    pub fn new(seed: i32) -> Self {
        // R stirs the seed 50 times, and spends one more word on a position that it then overwrites.
        const DROPPED: usize = 51;
        let mut word = seed as u32;
        let mut stir = || {
            word = word.wrapping_mul(69_069).wrapping_add(1);
            word
        };
        (0..DROPPED).for_each(|_| _ = stir());
        Self { state: std::array::from_fn(|_| stir()), words: [0; WORDS], next: WORDS }
    }

    fn twist(&mut self) {
        let mixed = |word: u32, following: u32, far: u32| {
            let joined = word & 0x8000_0000 | following & 0x7fff_ffff;
            far ^ joined >> 1 ^ (joined & 1).wrapping_neg() & 0x9908_b0df
        };
        let state = &mut self.state;
        // In runs that do not wrap around, so that they are vectorised.
        for i in 0..WORDS - REACH {
            state[i] = mixed(state[i], state[i + 1], state[i + REACH]);
        }
        for i in WORDS - REACH..WORDS - 1 {
            state[i] = mixed(state[i], state[i + 1], state[i + REACH - WORDS]);
        }
        state[WORDS - 1] = mixed(state[WORDS - 1], state[0], state[REACH - 1]);
    }

    /// Twists the state, and tempers all its words at once.
    fn refill(&mut self) {
        self.twist();
        for (out, mut word) in self.words.iter_mut().zip(self.state) {
            word ^= word >> 11;
            word ^= word << 7 & 0x9d2c_5680;
            word ^= word << 15 & 0xefc6_0000;
            *out = word ^ word >> 18;
        }
    }

    #[inline]
    fn word(&mut self) -> u32 {
        if self.next >= WORDS {
            self.refill();
            self.next = 0;
        }
        self.next += 1;
        self.words[self.next - 1]
    }

    /// The next words, of which [`Self::uniform`] would make a number each.
    pub(super) fn fill(&mut self, out: &mut [u32]) {
        match self.words.get(self.next..self.next + out.len()) {
            Some(words) => {
                out.copy_from_slice(words);
                self.next += out.len();
            }
            None => out.fill_with(|| self.word()),
        }
    }

    /// The next number, strictly between 0 and 1.
    #[inline]
    pub fn uniform(&mut self) -> f64 {
        let word = self.word();
        if word == 0 { 0.5 / f64::from(u32::MAX) } else { f64::from(word) / 4_294_967_296.0 }
    }

    /// Passes over `count` numbers.
    pub fn discard(&mut self, count: usize) {
        self.next += count;
        while self.next > WORDS {
            if self.next > 2 * WORDS {
                self.twist()
            } else {
                self.refill()
            }
            self.next -= WORDS;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn discarding_is_drawing() {
        for count in [0, 1, 623, 624, 625, 5_000] {
            let (mut drawn, mut discarded) = (Twister::new(-77), Twister::new(-77));
            (0..count).for_each(|_| _ = drawn.uniform());
            discarded.discard(count);
            assert_eq!(drawn.uniform(), discarded.uniform());
        }
    }
}
