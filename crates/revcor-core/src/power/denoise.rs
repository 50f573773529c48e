//! A noise-free image that could have given a noisy one: it has its signal's energy at every scale, in the same places.
//!
//! A posterior mean would not do. It leaves out what is uncertain, and so is weaker and simpler than any real template.

use rayon::prelude::*;

use super::image_model::{ImageModel, MapExtent};
use crate::math::algebra::dot;
use crate::math::{add_scaled, mean_and_sd, rescaled};
use crate::random::Key;
use crate::space::Blur;

const EXAMPLES: u32 = 16;
/// A place keeps none of its value unless its energy is this many times the noise's.
const LOCAL_CUT: f32 = 1.3;
/// The most that what is kept of a band is amplified.
const MOST_GAIN: f64 = 3.0;

/// An estimate pulled towards 0, which it reaches at one standard error.
pub(super) fn shrunk(estimate: f64, error: f64) -> f64 {
    if estimate > error { estimate - error * error / estimate } else { 0.0 }
}

/// `image` has unit noise.
pub(super) fn denoised(model: &ImageModel<'_>, image: &[f32], key: Key) -> Vec<f32> {
    let examples: Vec<Vec<f32>> =
        (0..EXAMPLES).into_par_iter().map(|number| model.noise(key.at(number))).collect();
    let planes = model.planes.par_iter().map(|plane| {
        let widest = if model.is_smooth { plane.shape.extent() / 8.0 } else { 0.0 };
        let widths: Vec<f64> =
            (0..).map(|k| f64::from(1 << k)).take_while(|&width| width <= widest).collect();
        let split = |image: &[f32]| bands(plane, &widths, &image[plane.range.clone()]);
        let noise: Vec<Vec<Vec<f32>>> = examples.par_iter().map(|example| split(example)).collect();
        let mut sum = vec![0.0; plane.shape.samples()];
        for (number, band) in split(image).into_iter().enumerate() {
            let around = Blur::new(widths.get(number).or(widths.last()).map_or(0.0, |width| 2.0 * width));
            let noise: Vec<&[f32]> = noise.iter().map(|bands| &bands[number][..]).collect();
            add_scaled(&mut sum, 1.0, &denoised_band(plane, band, &noise, &around));
        }
        plane.confined(&sum)
    });
    planes.collect::<Vec<_>>().concat()
}

/// Octaves that add up to the map.
fn bands(plane: &MapExtent, widths: &[f64], map: &[f32]) -> Vec<Vec<f32>> {
    let mut bands = vec![plane.confined(map)];
    for &width in widths {
        let last = bands.last_mut().expect("the map itself");
        let smooth = Blur::new(width).local_means(plane.shape, last);
        add_scaled(last, -1.0, &smooth);
        bands.push(smooth);
    }
    bands
}

fn denoised_band(plane: &MapExtent, band: Vec<f32>, noise: &[&[f32]], around: &Blur) -> Vec<f32> {
    let (usual, spread) = mean_and_sd(&noise.iter().map(|band| dot(band, band)).collect::<Vec<_>>());
    let signal = shrunk(dot(&band, &band) - usual, spread);
    let local = |bands: &[&[f32]]| {
        let square =
            |sample: usize| bands.iter().map(|band| band[sample].powi(2)).sum::<f32>() / bands.len() as f32;
        around.of(plane.shape, &(0..band.len()).map(square).collect::<Vec<_>>())
    };
    let gains = local(&[&band]).into_iter().zip(local(noise));
    let gains = gains.map(|(own, noise)| (1.0 - LOCAL_CUT * noise / own.max(f32::MIN_POSITIVE)).max(0.0));
    let kept: Vec<f32> = gains.zip(&band).map(|(gain, value)| gain * value).collect();
    let gain = (signal / dot(&kept, &kept).max(f64::MIN_POSITIVE)).sqrt().min(MOST_GAIN) as f32;
    rescaled(kept, gain)
}
