//! Studies that need no images from the user: the experiments of Gold, Cohen & Shiffrin (2006), and features.

use std::f64::consts::{SQRT_2, TAU};

use askama::Template;
use revcor_core::{Feature, Picture, Shape, Variation};

use super::options::Heading;
use crate::Result;
use crate::study::Staging;

#[derive(Template)]
#[template(path = "gold2006.toml", escape = "none")]
struct GoldText {
    heading: Heading,
    categories: [(&'static str, [&'static str; 2]); 2],
    is_squares: bool,
}

#[derive(Template)]
#[template(path = "features.toml", escape = "none")]
struct FeaturesText {
    heading: Heading,
    variations: [Variation; 7],
}

/// `signal` gives member `j`'s contrast at a column and a row, both measured from the middle.
fn gold(
    staging: &Staging,
    text: GoldText,
    side: usize,
    signal: impl Fn(usize, f64, f64) -> f64,
) -> Result<String> {
    let (shape, from_middle) =
        (Shape::new(side, side)?, |index: usize| index as f64 - (side - 1) as f64 / 2.0);
    for (j, name) in text.categories.iter().flat_map(|(_, members)| members).enumerate() {
        let values =
            (0..shape.samples()).map(|i| signal(j, from_middle(i % side), from_middle(i / side)) as f32);
        staging.add_picture(&format!("images/{name}.npy"), &Picture::new(shape, values.collect()))?;
    }
    Ok(text.to_string())
}

pub(super) fn squares(staging: &Staging, heading: Heading) -> Result<String> {
    let categories = [("top", ["top_left", "top_right"]), ("bottom", ["bottom_left", "bottom_right"])];
    let square = |j, x: f64, y: f64| f64::from(j == 2 * usize::from(y > 0.0) + usize::from(x > 0.0));
    gold(staging, GoldText { heading, categories, is_squares: true }, 8, square)
}

/// Cosine phase makes the two members of a category exact mirror images.
pub(super) fn gabors(staging: &Staging, heading: Heading) -> Result<String> {
    const SIDE: f64 = 64.0;
    let categories = [("high", ["high_right", "high_left"]), ("low", ["low_right", "low_left"])];
    let gabor = |j: usize, x: f64, y: f64| {
        let (cycles, tilt) = ([5.25, 2.1][j / 2], [1.0, -1.0][j % 2]);
        (-(x * x + y * y) / (2.0 * (SIDE / 6.0).powi(2))).exp()
            * (TAU * cycles * (x + tilt * y) / (SIDE * SQRT_2)).cos()
    };
    gold(staging, GoldText { heading, categories, is_squares: false }, SIDE as usize, gabor)
}

pub(super) fn features(heading: Heading) -> String {
    FeaturesText { heading, variations: Feature::ALL.map(Feature::usual) }.to_string()
}
