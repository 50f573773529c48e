//! Simulated observers are recovered, at the amplitude and in the place that theory predicts.

use std::f64::consts::PI;

use revcor_core::{
    Bubbles, Dataset, DecisionRule, Error, Gaussian, Key, MaskedMatcher, Matching, Noise, Observer, Options,
    Order, Overall, Picture, Record, RegionObserver, Shape, Signal, Spectrum, Staircase, Task,
    TemplateObserver, UniformSampler, analyse, correlation, simulate, spots,
};

fn run(task: &Task, observer: &dyn Observer, habits: DecisionRule, level: f64, trials: usize) -> Vec<Record> {
    let key = Key::named(11, "recovery");
    let mut sampler =
        UniformSampler::new(task, Staircase::fixed(level).unwrap(), Order::Balanced, key).unwrap();
    simulate(task, &mut sampler, observer, &habits, trials, key.branch("observer"), &|_| ()).unwrap()
}

fn analysed(task: &Task, records: &[Record], options: &Options) -> Overall {
    let dataset = Dataset { noise: task.noise(), categories: task.categories(), participants: &[records] };
    analyse(&dataset, options, &|_| (), |_, _| Ok::<(), Error>(())).unwrap().1
}

fn task_of(noise: Noise, signals: &[Vec<f32>]) -> Task {
    let (shape, categories) = (noise.shape(), signals.len());
    let signals = (0..)
        .zip(signals)
        .map(|(category, values)| Signal { category, picture: Picture::new(shape, values.clone()) });
    Task::new(noise, categories, signals.collect(), None).unwrap()
}

fn dot(a: &[f32], b: &[f32]) -> f64 {
    a.iter().zip(b).map(|(a, b)| f64::from(a * b)).sum()
}

#[test]
fn a_linear_observer_comes_back_at_the_predicted_amplitude() -> Result<(), Error> {
    const TRIALS: usize = 10_000;
    let shape = Shape::new(20, 12)?;
    let (noise, template) = (Gaussian::white(shape, 0.2)?, spots(shape, &[[5.0, 4.0]], 2.0));
    let task = Task::new(Noise::from(noise.clone()), 2, Vec::new(), None)?;
    let observer = TemplateObserver::of_templates(&task, &noise, vec![template.clone()])?;
    let mut records = run(&task, &observer, DecisionRule::default(), 1.0, TRIALS);
    let map = analysed(&task, &records, &Options::default()).findings.maps.remove(0);

    // With s = template·noise and internal noise e, both N(0, 1), s has the mean ±1/√π given the sign of
    // s + e, and the variance 1 − 1/π. Misaligned trials give 0, and no internal noise gives 1.60.
    let amplitude = dot(&map.average, &template) / dot(&template, &template).sqrt() / 0.2;
    let tolerance = 4.0 * 2.0 * ((1.0 - 1.0 / PI) / TRIALS as f64).sqrt();
    assert!((amplitude - 2.0 / PI.sqrt()).abs() < tolerance, "{amplitude}");

    // A long session counts for less in a group under a stopping rule, which must not change the units.
    let stopped = Options { shortest_session: Some(TRIALS / 10), ..Options::default() };
    let average = analysed(&task, &records, &stopped).findings.maps.remove(0).average;
    assert!(average.iter().zip(&map.average).all(|(stopped, fixed)| (stopped - fixed).abs() < 1e-5));

    let away: Vec<f32> =
        map.tested.z.iter().zip(&template).filter(|(_, weight)| **weight < 1e-3).map(|(z, _)| *z).collect();
    assert!((dot(&away, &away) / away.len() as f64 - 1.0).abs() < 4.0 * (2.0 / away.len() as f64).sqrt());
    assert_eq!([map.tested.significant[4 * 20 + 5], map.tested.significant[10 * 20 + 18]], [1, 0]);

    records.iter_mut().for_each(|record| record.response = record.response.map(|response| 1 - response));
    let opposite = analysed(&task, &records, &Options::default()).findings.maps.remove(0);
    assert!(correlation(&map.average, &opposite.average) < -0.999_99);
    assert_eq!(opposite.tested.significant[4 * 20 + 5], -1);
    Ok(())
}

#[test]
fn accuracy_follows_signal_detection_theory_with_bias_and_lapses() -> Result<(), Error> {
    const TRIALS: usize = 20_000;
    let shape = Shape::new(48, 1)?;
    let noise = Gaussian::filtered(shape, 0.1, &Spectrum { exponent: Some(0.5), ..Spectrum::default() })?;
    let signal = spots(shape, &[[20.0, 0.0]], 3.0);
    let task = task_of(Noise::from(noise.clone()), &[signal.clone(), vec![0.0; 48]]);
    let observer = TemplateObserver::of_signals(&task, &noise, Matching::Multiple, None)?;
    let records = run(
        &task,
        &observer,
        DecisionRule { internal_noise: 0.5, bias: 0.4, lapse: 0.2, ..DecisionRule::default() },
        0.2,
        TRIALS,
    );

    let half_distance = 0.2 * dot(&signal, &signal) / noise.variance_along(&signal).sqrt() / 2.0;
    for (category, mean) in [(0, half_distance), (1, -half_distance)] {
        let expected = 0.1 + 0.8 * 0.5 * libm::erfc(-(mean + 0.4) / (2.0 * 1.25f64).sqrt());
        let says_yes =
            |record: &&Record| record.trial.category == Some(category) && record.response == Some(0);
        let share = records.iter().filter(says_yes).count() as f64 / (TRIALS / 2) as f64;
        assert!((share - expected).abs() < 4.0 * (0.5 / TRIALS as f64).sqrt(), "{share} against {expected}");
    }
    Ok(())
}

#[test]
fn each_of_three_categories_is_set_against_the_rest_within_the_mask() -> Result<(), Error> {
    let (shape, places) = (Shape::new(36, 12)?, [6, 18, 30]);
    let noise = Gaussian::white(shape, 0.2)?;
    let task = task_of(Noise::from(noise.clone()), &places.map(|x| spots(shape, &[[x as f64, 6.0]], 1.5)));
    let observer = TemplateObserver::of_signals(&task, &noise, Matching::Single, None)?;
    let records = run(&task, &observer, DecisionRule::default(), 0.1, 9000);
    let options =
        Options { region: Some((0..shape.samples()).map(|i| i % 36 < 24).collect()), ..Options::default() };
    let maps = analysed(&task, &records, &options).findings.maps;
    let marks: Vec<_> = maps.iter().map(|map| places.map(|x| map.tested.significant[6 * 36 + x])).collect();
    assert_eq!(marks, [[1, -1, 0], [-1, 1, 0], [-1, -1, 0]]);
    Ok(())
}

#[test]
fn bubbles_mark_each_categorys_own_region() -> Result<(), Error> {
    let (shape, places) = (Shape::new(90, 50)?, [[20.0, 12.0], [70.0, 37.0]]);
    let (bubbles, regions) = (Bubbles::new(shape, 5.0)?, places.map(|place| spots(shape, &[place], 3.0)));
    let task = task_of(Noise::from(bubbles.clone()), &regions);
    let marks = |observer: &dyn Observer| -> Vec<[i8; 3]> {
        let maps =
            analysed(&task, &run(&task, observer, DecisionRule::default(), 6.0, 6000), &Options::default())
                .findings
                .maps;
        maps.iter()
            .map(|map| [12 * 90 + 20, 37 * 90 + 70, 45 * 90 + 5].map(|pixel| map.tested.significant[pixel]))
            .collect()
    };
    assert_eq!(marks(&RegionObserver::new(&bubbles, regions.to_vec(), 6)), [[1, 0, 0], [0, 1, 0], [1, 1, 0]]);
    // A matcher learns as much from seeing that the other category's spot is missing.
    assert_eq!(marks(&MaskedMatcher::new(&task, &bubbles, 6)?), [[1, 1, 0]; 3]);
    Ok(())
}

#[test]
fn bubbles_find_a_region_that_harms_only_when_asked() -> Result<(), Error> {
    let shape = Shape::new(200, 1)?;
    let (bubbles, region) = (Bubbles::new(shape, 4.0)?, spots(shape, &[[50.0, 0.0]], 3.0));
    let task = task_of(Noise::from(bubbles.clone()), &[region.clone(), vec![0.0; 200]]);
    let mut records =
        run(&task, &RegionObserver::new(&bubbles, vec![region; 2], 4), DecisionRule::default(), 4.0, 3000);
    records.iter_mut().for_each(|record| record.correct = record.correct.map(|correct| !correct));
    let mark = |two_sided| {
        analysed(&task, &records, &Options { two_sided, ..Options::default() }).findings.maps[2]
            .tested
            .significant[50]
    };
    assert_eq!([mark(false), mark(true)], [0, -1]);
    Ok(())
}
