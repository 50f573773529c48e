//! Times the kernels, and prints each one's name and best time in seconds. `benches/speed.py` runs this
//! beside NumPy.

use std::hint::black_box;
use std::time::{Duration, Instant};

use revcor_core::analysis::{Dataset, Options, analyse};
use revcor_core::bubbles::Regression;
use revcor_core::design::{Order, Signal, Staircase, Task, UniformSampler};
use revcor_core::estimate::bins;
use revcor_core::noise::{Bubbles, Gaussian, Noise, Spectrum};
use revcor_core::observer::{Correlator, Habits, Matching, TemplateObserver, simulate};
use revcor_core::random::Key;
use revcor_core::{Error, Picture, Shape, faces};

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
    let seconds =
        (0..5).map(|_| rayon::scope(|_| simulate_and_average(small))).collect::<Result<Vec<_>, _>>()?;
    println!("simulate_and_average {:e}", seconds.into_iter().fold(f64::MAX, f64::min));
    bubbles_study(&bubbles)
}

fn bubbles_study(bubbles: &Bubbles) -> Result<(), Error> {
    let (shape, key) = (bubbles.shape(), Key::named(1, "benchmark"));
    let signals = (0..).zip(faces::Expression::ALL).flat_map(|(category, expression)| {
        faces::Identity::ALL
            .map(move |identity| Signal { category, picture: faces::draw(identity, expression, shape) })
    });
    let task = Task::new(Noise::Bubbles(bubbles.clone()), 5, signals.collect(), None)?;
    let (observer, start) = (Correlator::new(&task, 3.7)?, Instant::now());
    let mut sampler = UniformSampler::new(&task, Staircase::fixed(10.0)?, Order::Balanced, key)?;
    let records = simulate(&task, &mut sampler, (&observer, &Habits::default()), 3000, key, &|_| ())?;
    println!("correlator {:e}", start.elapsed().as_secs_f64());
    let everywhere = vec![true; shape.samples()];
    time("fit", shape, 1, |_, _| {
        drop(black_box(Regression::new(bubbles, 0, &everywhere).maps(&[&records], 5)))
    });
    let dataset = Dataset { noise: task.noise(), categories: 5, participants: &[&records] };
    time("bubbles_analysis", shape, 1, |_, _| {
        black_box(analyse(&dataset, &Options::default(), &|_| (), |_, _| Ok::<(), Error>(())))
            .expect("valid");
    });
    Ok(())
}

/// The seconds for 45,000 yes/no trials. Noise is made twice, as it is in a study: to show it and to sum it.
fn simulate_and_average(shape: Shape) -> Result<f64, Error> {
    let (noise, key) = (Gaussian::white(shape, 0.2)?, Key::named(1, "benchmark"));
    let signal =
        |category, value| Signal { category, picture: Picture::new(shape, vec![value; shape.samples()]) };
    let task = Task::new(Noise::Gaussian(noise.clone()), 2, vec![signal(0, 1.0), signal(1, 0.0)], None)?;
    let observer = TemplateObserver::of_signals(&task, &noise, Matching::Single, None)?;
    let start = Instant::now();
    let mut sampler = UniformSampler::new(&task, Staircase::fixed(0.006)?, Order::Random, key)?;
    let records = simulate(&task, &mut sampler, (&observer, &Habits::default()), 45_000, key, &|_| ())?;
    black_box(bins(task.noise(), 2, &records)?);
    Ok(start.elapsed().as_secs_f64())
}
