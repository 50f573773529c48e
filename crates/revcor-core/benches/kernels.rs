//! Times the kernels, and prints each one's name and best time in seconds. `benches/speed.py` runs this
//! beside NumPy.

use std::hint::black_box;
use std::time::{Duration, Instant};

use revcor_core::noise::{Bubbles, Gaussian, Spectrum};
use revcor_core::random::Key;
use revcor_core::{Error, Shape};

fn time(name: &str, shape: Shape, calls: u32, mut fill: impl FnMut(Key, &mut [f32])) {
    let (mut field, mut best, start) = (vec![0.0; shape.samples()], Duration::MAX, Instant::now());
    while start.elapsed() < Duration::from_millis(500) {
        let round = Instant::now();
        (0..calls).for_each(|number| fill(Key { seed: 1, stream: 2, number }, black_box(&mut field)));
        best = best.min(round.elapsed());
    }
    println!("{name} {:e}", best.as_secs_f64() / f64::from(calls));
}

fn main() -> Result<(), Error> {
    let (small, face) = (Shape::new(64, 64)?, Shape::new(240, 375)?);
    time("normals", small, 500, |key, out| key.fill_normal(1.0, out));
    let pink = Spectrum { exponent: Some(1.0), ..Spectrum::default() };
    for (name, shape) in [("pink_small", small), ("pink_face", face)] {
        let noise = Gaussian::filtered(shape, 0.2, &pink)?;
        time(name, shape, 20, |key, out| noise.fill(key, out));
    }
    let bubbles = Bubbles::new(face, 16.0)?;
    time("mask", face, 100, |key, out| bubbles.fill(&bubbles.draw(key, 10), out));
    Ok(())
}
