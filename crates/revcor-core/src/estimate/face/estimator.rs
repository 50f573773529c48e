//! The estimate for a face in sinusoid noise: `template = features + texture`, on about 64 cells across.
//!
//! The texture is what predicted real people's choices best: central detail, much the same on both sides. Weak data
//! get little else. A feature is a spot or a line that stands out from the noise and from that texture. It may lie
//! anywhere, and on one side alone, so a smirk or a jaw is drawn where it is and as strong as it is.

use std::f32::consts::FRAC_1_SQRT_2;

use super::cells::FaceGrid;
use super::features::{Features, Found};
use super::texture::{FaceTexture, Style};
use crate::math::{correlation, plus_scaled, rescaled};
use crate::noise::Patches;
use crate::random::Key;

/// Features are first sought in the noise alone, and then beside the texture that they leave.
const SWEEPS: usize = 2;

/// Estimates templates from the z images of one face study.
pub struct FaceEstimator {
    cells: FaceGrid,
    features: Features,
    texture: FaceTexture,
}

/// What one z image shows.
pub struct FaceFit {
    /// The template, on the cells.
    template: Vec<f32>,
    found: Found,
    style: Style,
}

impl FaceEstimator {
    /// `region` is false where the noise was not shown. Only a base that `is_symmetric` lets one side speak for the other.
    pub fn new(patches: &Patches, region: &[bool], is_symmetric: bool) -> Self {
        let (cells, key) = (FaceGrid::new(patches, region), Key::named(0, "face prior"));
        let texture = FaceTexture::new(&cells, is_symmetric, key.branch("texture"));
        let parts = [cells.parts(key.branch("noise")), texture.parts(&cells, key.branch("usual"))];
        Self { features: Features::new(&cells, parts, is_symmetric), texture, cells }
    }

    /// `others` is a fit to people who may be like this one. It says where features are likely, but not how strong they are.
    pub fn fit(&self, z: &[f32], others: Option<&FaceFit>) -> FaceFit {
        self.fit_cells(self.cells.reduced(z), others)
    }

    fn fit_cells(&self, mut rest: Vec<f32>, others: Option<&FaceFit>) -> FaceFit {
        let mut search = self.features.search(&rest, others.map(|fit| &fit.found));
        let mut style = Style::default();
        for _ in 0..SWEEPS {
            search.sweep(&self.cells, &mut rest, style.strength);
            style = self.texture.style(&rest, others.map(|fit| &fit.style));
        }
        let found = search.finish();
        let template = plus_scaled(self.texture.fit(&self.cells, &style, rest), 1.0, &found.sum);
        FaceFit { template, found, style }
    }

    /// The template at full size, and 0 outside the region.
    pub fn image(&self, fit: &FaceFit) -> Vec<f32> {
        self.cells.enlarged(&fit.template)
    }

    /// The image that pure noise gives under the texture of a real fit, and so as much noise as that fit lets through.
    /// A texture that was fitted to the noise itself would be next to nothing.
    pub(crate) fn decoy(&self, z: &[f32], real: &FaceFit) -> Vec<f32> {
        let mut rest = self.cells.reduced(z);
        let mut search = self.features.search(&rest, None);
        search.sweep(&self.cells, &mut rest, real.style.strength);
        let texture = self.texture.fit(&self.cells, &real.style, rest);
        self.cells.enlarged(&plus_scaled(texture, 1.0, &search.finish().sum))
    }

    /// The noise with these weights, on the cells. Weights that are uniform from −1 to 1 give it the scale of z.
    pub(crate) fn field(&self, weights: &[f32]) -> Vec<f32> {
        self.cells.field(weights)
    }

    /// A z image on the cells under the linear filter that weak data get. It is far quicker than a fit.
    pub(crate) fn filtered(&self, z: &[f32]) -> Vec<f32> {
        self.texture.usual(&self.cells, z)
    }

    /// Whether the fit to a z image on the cells is likely to correlate this well with that of endless trials.
    ///
    /// Adding fresh noise and subtracting it gives two images like those of two halves of the trials. The root of their
    /// fits' correlation is the precision of a half. The whole has no more to show, because the halves share the prior's
    /// errors, and because a session ends on a lucky look.
    pub(crate) fn reaches(&self, z: &[f32], precision: f64) -> bool {
        const SPLITS: u32 = 3;
        let mut total = 0.0;
        (1..=SPLITS).all(|split| {
            let noise = self.cells.noise(Key::named(0, "face precision").at(split));
            let halves = [1.0, -1.0].map(|sign| rescaled(plus_scaled(z, sign, &noise), FRAC_1_SQRT_2));
            let [first, second] = halves.map(|half| self.fit_cells(half, None).template);
            total += correlation(&first, &second);
            total >= f64::from(split) * precision * precision
        })
    }
}
