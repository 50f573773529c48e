//! The inverse Fourier transform that filtered noise is made with.
//!
//! Stimuli must stay the same bit for bit, and no FFT library promises that between its versions or between
//! platforms. This is Stockham's algorithm with `libm` twiddles, run on many columns at once, so that vectors
//! lie across transforms and never along a sum.

use crate::math::vectorised;

const RADICES: [usize; 5] = [4, 2, 3, 5, 7];

/// The smallest length from `length` up that [`Transform`] can take.
pub(super) fn next_length(length: usize) -> usize {
    (length..).find(|&n| factors(n).iter().product::<usize>() == n).expect("a power of two follows")
}

fn factors(mut length: usize) -> Vec<usize> {
    let mut found = Vec::new();
    for radix in RADICES {
        while length.is_multiple_of(radix) {
            found.push(radix);
            length /= radix;
        }
    }
    found
}

/// Complex values, with the real and the imaginary parts apart.
#[derive(Default)]
pub(super) struct Split {
    pub re: Vec<f32>,
    pub im: Vec<f32>,
}

impl Split {
    pub fn resize(&mut self, length: usize) {
        self.re.resize(length, 0.0);
        self.im.resize(length, 0.0);
    }
}

/// `x[t] = Σ_k X[k] exp(2πi k t / n)`.
#[derive(Clone, Debug)]
pub(super) struct Transform {
    radices: Vec<usize>,
    /// `exp(2πi k / n)`.
    roots: Vec<(f32, f32)>,
}

impl Transform {
    pub fn new(length: usize) -> Self {
        let angle = |k: usize| std::f64::consts::TAU * k as f64 / length as f64;
        let roots = (0..length).map(|k| (libm::cos(angle(k)) as f32, libm::sin(angle(k)) as f32)).collect();
        Self { radices: factors(length), roots }
    }

    /// Transforms the `columns` columns at the start of `values`. `spare` is as long, and is overwritten.
    pub fn run(&self, columns: usize, values: &mut Split, spare: &mut Split) {
        run(self, columns, values, spare);
    }
}

vectorised! {
    fn run(transform: &Transform, columns: usize, values: &mut Split, spare: &mut Split) {
        let mut done = 1;
        for &radix in &transform.radices {
            let stage = Stage { roots: &transform.roots, done, run: done * columns };
            match radix {
                2 => stage.apply::<2>(values, spare),
                3 => stage.apply::<3>(values, spare),
                4 => stage.apply::<4>(values, spare),
                5 => stage.apply::<5>(values, spare),
                _ => stage.apply::<7>(values, spare),
            }
            std::mem::swap(values, spare);
            done *= radix;
        }
    }
}

struct Stage<'a> {
    roots: &'a [(f32, f32)],
    /// The product of the radices before this one.
    done: usize,
    /// Neighbouring values that go through the same butterfly.
    run: usize,
}

impl Stage<'_> {
    #[inline(always)]
    fn apply<const RADIX: usize>(&self, from: &Split, to: &mut Split) {
        const WIDE: usize = 8;
        for group in 0..self.roots.len() / (self.done * RADIX) {
            if self.run < WIDE {
                for at in 0..self.run {
                    self.butterfly::<RADIX, 1>(group, at, from, to);
                }
            } else {
                // The last vector overlaps the one before it, and writes the same values again.
                for at in (0..self.run).step_by(WIDE) {
                    self.butterfly::<RADIX, WIDE>(group, at.min(self.run - WIDE), from, to);
                }
            }
        }
    }

    #[inline(always)]
    fn butterfly<const RADIX: usize, const N: usize>(
        &self,
        group: usize,
        at: usize,
        from: &Split,
        to: &mut Split,
    ) {
        let turn = self.roots.len() / RADIX;
        let mut inputs = [Wide::<N>::ZERO; RADIX];
        for (j, input) in inputs.iter_mut().enumerate() {
            let start = (group + j * (turn / self.done)) * self.run + at;
            input.re.copy_from_slice(&from.re[start..][..N]);
            input.im.copy_from_slice(&from.im[start..][..N]);
        }
        let outputs = transform_few(&inputs, |steps| self.roots[steps % RADIX * turn]);
        for (k, output) in outputs.iter().enumerate() {
            let sum = if k == 0 { *output } else { output.times(self.roots[group * k * self.done]) };
            let start = (group * RADIX + k) * self.run + at;
            to.re[start..][..N].copy_from_slice(&sum.re);
            to.im[start..][..N].copy_from_slice(&sum.im);
        }
    }
}

/// The transform of `RADIX` values. `root` gives a turn by so many steps of `1 / RADIX`.
#[inline(always)]
fn transform_few<const RADIX: usize, const N: usize>(
    x: &[Wide<N>; RADIX],
    root: impl Fn(usize) -> (f32, f32),
) -> [Wide<N>; RADIX] {
    let mut out = *x;
    match RADIX {
        2 => (out[0], out[1]) = x[0].sum_and_difference(x[1]),
        4 => {
            let (even, odd) = (x[0].sum_and_difference(x[2]), x[1].sum_and_difference(x[3]));
            (out[0], out[2]) = even.0.sum_and_difference(odd.0);
            (out[1], out[3]) = even.1.sum_and_difference(odd.1.quarter_turned());
        }
        _ => {
            // Opposite inputs share their cosines and sines, and so do opposite outputs.
            let mut folded = *x;
            for j in 1..RADIX / 2 + 1 {
                (folded[j], folded[RADIX - j]) = x[j].sum_and_difference(x[RADIX - j]);
                out[0] = out[0].plus(1.0, folded[j]);
            }
            for k in 1..RADIX / 2 + 1 {
                let (mut cosines, mut sines) = (x[0], Wide::ZERO);
                for j in 1..RADIX / 2 + 1 {
                    let (cos, sin) = root(j * k);
                    (cosines, sines) = (cosines.plus(cos, folded[j]), sines.plus(sin, folded[RADIX - j]));
                }
                (out[k], out[RADIX - k]) = cosines.sum_and_difference(sines.quarter_turned());
            }
        }
    }
    out
}

#[derive(Clone, Copy)]
struct Wide<const N: usize> {
    re: [f32; N],
    im: [f32; N],
}

impl<const N: usize> Wide<N> {
    const ZERO: Self = Self { re: [0.0; N], im: [0.0; N] };

    #[inline(always)]
    fn map(mut self, change: impl Fn(usize, f32, f32) -> (f32, f32)) -> Self {
        for i in 0..N {
            (self.re[i], self.im[i]) = change(i, self.re[i], self.im[i]);
        }
        self
    }

    #[inline(always)]
    fn plus(self, weight: f32, other: Self) -> Self {
        self.map(|i, re, im| (re + weight * other.re[i], im + weight * other.im[i]))
    }

    #[inline(always)]
    fn sum_and_difference(self, other: Self) -> (Self, Self) {
        (self.plus(1.0, other), self.plus(-1.0, other))
    }

    #[inline(always)]
    fn times(self, (cos, sin): (f32, f32)) -> Self {
        self.map(|_, re, im| (re * cos - im * sin, re * sin + im * cos))
    }

    #[inline(always)]
    fn quarter_turned(self) -> Self {
        self.map(|_, re, im| (-im, re))
    }
}

#[cfg(test)]
mod tests {
    use rustfft::FftPlanner;
    use rustfft::num_complex::Complex32;

    use super::*;
    use crate::random::Key;

    #[test]
    fn agrees_with_a_library_and_with_its_own_baseline() {
        for (length, columns) in [(1, 3), (2, 1), (64, 33), (210, 1), (375, 9), (28, 8)] {
            let input = || {
                let mut values = Split::default();
                values.resize(length * columns);
                Key::named(1, "re").fill_normal(1.0, &mut values.re);
                Key::named(1, "im").fill_normal(1.0, &mut values.im);
                values
            };
            let (source, mut fast, mut plain, mut spare) = (input(), input(), input(), input());
            let transform = Transform::new(length);
            transform.run(columns, &mut fast, &mut spare);
            run::baseline(&transform, columns, &mut plain, &mut spare);
            assert!(fast.re == plain.re && fast.im == plain.im);

            let last_column = |values: &Split| -> Vec<Complex32> {
                (1..=length)
                    .map(|t| Complex32::new(values.re[t * columns - 1], values.im[t * columns - 1]))
                    .collect()
            };
            let mut expected = last_column(&source);
            FftPlanner::new().plan_fft_inverse(length).process(&mut expected);
            assert!(last_column(&fast).iter().zip(&expected).all(|(a, b)| (a - b).norm() < 1e-4), "{length}");
        }
    }
}
