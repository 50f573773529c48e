//! Quick forms of `benches/estimates.py`. A template of length 16 in z is what about 1,000 trials give.

use revcor_core::{BayesianEstimator, Distribution, Error, Key, Shape, correlation, dot};

fn noise(samples: usize, name: &str, number: usize) -> Vec<f32> {
    let mut values = vec![0.0; samples];
    Key::named(1, name).at(number as u32).fill_normal(1.0, &mut values);
    values
}

fn scaled_to(length: f32, values: &[f32]) -> Vec<f32> {
    let scale = length / dot(values, values).sqrt();
    values.iter().map(|value| scale * value).collect()
}

/// `pattern` takes x and y from 0 to 1.
fn template(shape: Shape, length: f32, pattern: impl Fn(f32, f32) -> f32) -> Vec<f32> {
    let place = |index: usize, size: usize| (index as f32 + 0.5) / size as f32;
    let at =
        |i: usize| pattern(place(i % shape.width(), shape.width()), place(i / shape.width(), shape.height()));
    scaled_to(length, &(0..shape.samples()).map(at).collect::<Vec<_>>())
}

fn spot(x: f32, y: f32, sd: f32) -> f32 {
    (-(x * x + y * y) / (2.0 * sd * sd)).exp()
}

fn sum(a: &[f32], b: &[f32]) -> Vec<f32> {
    a.iter().zip(b).map(|(a, b)| a + b).collect()
}

fn observed(truth: &[f32], run: usize) -> Vec<f32> {
    sum(truth, &noise(truth.len(), "z", run))
}

fn white(shape: Shape) -> Result<BayesianEstimator, Error> {
    BayesianEstimator::new(shape, &vec![true; shape.samples()], Distribution::White)
}

fn sampled(
    shape: Shape,
    count: usize,
    field: impl Fn(usize) -> Vec<f32> + Sync,
) -> Result<BayesianEstimator, Error> {
    let field = |index: usize, out: &mut [f32]| {
        out.copy_from_slice(&field(index));
        Ok(())
    };
    BayesianEstimator::new(
        shape,
        &vec![true; shape.samples()],
        Distribution::Sampled { count, field: &field },
    )
}

fn two_parts(x: f32, y: f32) -> f32 {
    spot(x - 0.25, y - 0.3, 0.06) - spot((x - 0.7) / 2.0, y - 0.75, 0.035)
}

#[test]
fn recovers_separate_parts_and_thin_lines_at_any_size() -> Result<(), Error> {
    let line = |x: f32, y: f32| f32::from((y - 0.2 - 0.6 * x).abs() < 0.02 && (x - 0.5).abs() < 0.3);
    for (width, height) in [(64, 64), (45, 71), (600, 520)] {
        let shape = Shape::new(width, height)?;
        let estimator = white(shape)?;
        for truth in [template(shape, 16.0, two_parts), template(shape, 16.0, line)] {
            let estimate = estimator.fit(&observed(&truth, 0));
            assert!(correlation(&estimate, &truth) > 0.87, "{shape}: {}", correlation(&estimate, &truth));
            assert!((0.7..1.2).contains(&(dot(&estimate, &truth) / 256.0)), "{shape}: the units are z's");
        }
    }
    Ok(())
}

#[test]
fn keeps_fine_stripes_in_a_large_image() -> Result<(), Error> {
    let shape = Shape::new(200, 200)?;
    let truth = template(shape, 25.0, |x, y| spot(x - 0.4, y - 0.5, 0.08) * (400.0 * x + 150.0 * y).cos());
    assert!(correlation(&white(shape)?.quick().fit(&observed(&truth, 0)), &truth) > 0.9);
    Ok(())
}

#[test]
fn shows_a_difference_between_left_and_right() -> Result<(), Error> {
    let shape = Shape::new(48, 48)?;
    let (estimator, eye) =
        (white(shape)?, |at: f32| template(shape, 1.0, |x, y| spot(x - at, y - 0.35, 0.05)));
    for right in [0.0, 0.5, 1.0] {
        let face = |x: f32, y: f32| {
            spot(x - 0.3, y - 0.35, 0.05)
                + right * spot(x - 0.7, y - 0.35, 0.05)
                + spot((x - 0.5) / 3.0, y - 0.75, 0.03)
        };
        let estimate = estimator.fit(&observed(&template(shape, 24.0, face), 1));
        // Each eye has a length of at least 13 and an error of 1, so the ratio's is at most 0.11.
        let ratio = dot(&estimate, &eye(0.7)) / dot(&estimate, &eye(0.3));
        assert!((ratio - right).abs() < 0.25, "{ratio} for {right}");
    }
    Ok(())
}

#[test]
fn is_repeatable_odd_and_confined_to_the_region() -> Result<(), Error> {
    for (width, height) in [(1, 1), (2, 1), (1, 9), (3, 2), (8, 8), (33, 20), (300, 1), (5000, 1), (400, 20)]
    {
        let shape = Shape::new(width, height)?;
        let region: Vec<bool> = (0..shape.samples()).map(|i| i % width <= 2 * width / 3).collect();
        let estimator = BayesianEstimator::new(shape, &region, Distribution::White)?.quick();
        let z = observed(&template(shape, 12.0, |x, y| spot(x - 0.3, y - 0.5, 0.15)), 0);
        let negated: Vec<f32> =
            z.iter().zip(&region).map(|(z, &inside)| if inside { -z } else { 1e6 }).collect();
        let (estimate, opposite) = (estimator.fit(&z), estimator.fit(&negated));
        assert!(sum(&estimate, &opposite).iter().all(|&value| value == 0.0), "{shape}");
        assert!(estimate.iter().zip(&region).all(|(&value, &inside)| inside || value == 0.0), "{shape}");
        assert!((60.0..260.0).contains(&dot(&estimate, &z)), "{shape}: {}", dot(&estimate, &z));
        assert!(estimator.fit(&vec![0.0; z.len()]).iter().all(|&value| value == 0.0));
    }
    Ok(())
}

#[test]
fn a_very_strong_image_is_left_nearly_as_it_is() -> Result<(), Error> {
    let shape = Shape::new(32, 32)?;
    let estimator = white(shape)?;
    for length in [100.0, 3000.0] {
        let truth = scaled_to(length, &noise(shape.samples(), "template", 0));
        let z = observed(&truth, 0);
        let r = correlation(&estimator.fit(&z), &truth);
        assert!(r > correlation(&z, &truth) - 0.01, "{length}: {r}");
    }
    Ok(())
}

#[test]
fn imported_white_noise_is_treated_as_white() -> Result<(), Error> {
    for shape in [Shape::new(32, 32)?, Shape::new(32, 1)?, Shape::new(7, 1)?] {
        let z = observed(&template(shape, 16.0, |x, y| spot(x - 0.3, y - 0.5, 0.1)), 0);
        let imported = sampled(shape, 300, |index| noise(shape.samples(), "field", index))?;
        assert!(correlation(&imported.fit(&z), &white(shape)?.fit(&z)) > 0.995, "{shape}");
    }
    Ok(())
}

#[test]
fn undoes_the_blur_of_filtered_noise() -> Result<(), Error> {
    let shape = Shape::new(40, 40)?;
    // A symmetric filter that streaks the noise along its rows.
    let streaked = |field: &[f32]| -> Vec<f32> {
        let tap = |i: usize, step: usize| {
            0.8f32.powi(step.min(40 - step) as i32) * field[i / 40 * 40 + (i + step) % 40]
        };
        (0..field.len()).map(|i| (0..40).map(|step| tap(i, step)).sum::<f32>() / 2.13).collect()
    };
    let truth = template(shape, 1.0, |x, y| spot(x - 0.4, y - 0.5, 0.05));
    let z = streaked(&observed(&scaled_to(25.0, &streaked(&truth)), 0));
    let estimate = sampled(shape, 400, |index| streaked(&noise(1600, "field", index)))?.fit(&z);
    let seen_through_noise = correlation(&streaked(&streaked(&truth)), &truth);
    assert!(seen_through_noise < 0.75 && correlation(&estimate, &truth) > 0.88);
    Ok(())
}

#[test]
fn noise_of_a_few_patterns_gives_the_template_within_their_span() -> Result<(), Error> {
    let shape = Shape::new(24, 24)?;
    let patterns: Vec<_> =
        (0..6).map(|k| scaled_to(4.0 + 3.0 * k as f32, &noise(576, "pattern", k))).collect();
    let mixed = |weights: &[f32]| -> Vec<f32> {
        (0..576)
            .map(|i| patterns.iter().zip(weights).map(|(pattern, weight)| pattern[i] * weight).sum())
            .collect()
    };
    let truth = mixed(&[4.0, -2.0, 0.0, 0.0, 0.0, 0.5]);
    let loadings: Vec<f32> = patterns.iter().map(|pattern| dot(pattern, &truth)).collect();
    let z = mixed(&observed(&scaled_to(40.0, &loadings), 0));
    let estimate = sampled(shape, 500, |index| mixed(&noise(6, "field", index)))?.fit(&z);
    assert!(correlation(&z, &truth) < 0.8 && correlation(&estimate, &truth) > 0.95);
    Ok(())
}

#[test]
fn smooths_a_kernel_but_not_unordered_features() -> Result<(), Error> {
    const RUNS: usize = 12;
    let shape = Shape::new(40, 1)?;
    let estimator = white(shape)?.quick();
    let gain = |truth: Vec<f32>, run: usize| {
        let z = observed(&truth, run);
        (correlation(&estimator.fit(&z), &truth) - correlation(&z, &truth)) / RUNS as f64
    };
    let smooth: f64 = (0..RUNS).map(|run| gain(template(shape, 8.0, |x, _| (7.0 * x).sin()), run)).sum();
    let unordered: f64 = (0..RUNS).map(|run| gain(scaled_to(8.0, &noise(40, "features", run)), run)).sum();
    assert!(smooth > 0.1 && unordered > -0.02, "{smooth}, {unordered}");
    Ok(())
}

#[test]
fn borrows_from_others_only_what_the_person_shares() -> Result<(), Error> {
    let shape = Shape::new(32, 32)?;
    let estimator = white(shape)?.quick();
    let theirs = noise(shape.samples(), "template", 0);
    let others = observed(&scaled_to(80.0, &theirs), 1);
    let alike = observed(&scaled_to(10.0, &theirs), 2);
    assert!(correlation(&estimator.fit(&alike), &theirs) < 0.4);
    assert!(correlation(&estimator.fit_with(&alike, &others), &theirs) > 0.8);
    let own = template(shape, 12.0, |x, y| spot(x - 0.6, y - 0.4, 0.08));
    let estimate = estimator.fit_with(&observed(&own, 3), &others);
    assert!(correlation(&estimate, &own) > 0.9 && correlation(&estimate, &theirs).abs() < 0.15);
    Ok(())
}

#[test]
fn a_part_that_the_person_ignores_is_not_borrowed() -> Result<(), Error> {
    let shape = Shape::new(32, 32)?;
    let theirs = noise(shape.samples(), "template", 0);
    let upper: Vec<f32> =
        theirs.iter().enumerate().map(|(i, &value)| if i < 512 { value } else { 0.0 }).collect();
    let (z, others) = (observed(&scaled_to(14.0, &upper), 1), observed(&scaled_to(80.0, &theirs), 2));
    let estimate = white(shape)?.quick().fit_with(&z, &others);
    // One gain for the whole template would make the halves equal.
    let ratio = dot(&estimate[512..], &theirs[512..]) / dot(&estimate[..512], &theirs[..512]);
    assert!(ratio < 0.4, "{ratio}");
    Ok(())
}
