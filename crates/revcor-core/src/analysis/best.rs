//! The best estimate of a template in additive noise, and the checks that it is not the prior's invention.

use rayon::prelude::*;

use super::testing::Test;
use super::{Analysis, Evidence, Findings, Options};
use crate::estimate::face::is_symmetric;
use crate::estimate::{DrawWeights, Sums, Weights, weighted_sums};
use crate::kernel::{add_scaled, confined, dot, inverse_sd, scale};
use crate::noise::Noise;
use crate::prior::{self, Estimator, FaceEstimator, FaceFit, units};
use crate::random::Key;
use crate::{Error, correlation};

const FOLDS: usize = 5;
const DECOYS: usize = 3;

/// What an estimate assumes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Prior {
    /// That of faces, which expects left and right to be alike.
    Face,
    /// The same without that, because the base is not symmetric.
    UnevenFace,
    /// A prior that is fitted to the data.
    Fitted,
    /// The same on standardised samples, because they are in different units.
    Standardised,
    /// Nothing, because neighbouring samples have nothing in common.
    None,
}

impl Prior {
    /// The one that a study's estimates get. Bubbles have a regression of their own.
    pub(crate) fn of(noise: &Noise, options: &Options) -> Option<Self> {
        // Gabor noise is strongest in the middle, and the texture of faces was not chosen for it.
        let is_sinusoid = noise.patches().is_some_and(|(_, patches)| patches.window().is_none());
        Some(match (noise, options.face.as_ref().filter(|_| is_sinusoid)) {
            (Noise::Bubbles(_), _) => return None,
            (_, Some(base)) if is_symmetric(noise.shape(), base) => Self::Face,
            (_, Some(_)) => Self::UnevenFace,
            _ if options.has_neighbours(noise.shape()) => Self::Fitted,
            _ => Self::None,
        })
    }

    /// The estimator, if this is a prior for faces.
    pub(crate) fn of_faces(self, noise: &Noise, options: &Options) -> Option<FaceEstimator> {
        let (_, patches) = noise.patches().filter(|_| matches!(self, Self::Face | Self::UnevenFace))?;
        let region = options.region.clone().unwrap_or_else(|| vec![true; noise.shape().samples()]);
        Some(FaceEstimator::new(patches, &region, self == Self::Face))
    }
}

/// How well one map's images predict responses to stimuli that they were not made from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct HeldOut {
    /// The correlation for the plain image.
    pub plain: f64,
    /// The same for the estimate.
    pub estimate: f64,
    /// How many stimuli were held out, over all folds.
    pub stimuli: usize,
}

enum Method {
    /// With everyone's fit.
    Face(Box<FaceEstimator>, Box<FaceFit>),
    Fitted(Box<Estimator>),
    Plain,
}

/// Makes the estimates of one study. Use it only on trials whose signal test has passed.
pub struct Best<'a> {
    analysis: &'a Analysis<'a>,
    prior: Prior,
    method: Method,
    everyone: Evidence,
    weights: DrawWeights<'a>,
    /// Whether a person's estimate may draw on the others. The fitted prior needs everyone's noise to be their own.
    may_borrow: bool,
    /// What each sample of imported noise is multiplied by, if estimates are of standardised samples.
    evenness: Vec<f32>,
}

impl<'a> Best<'a> {
    /// `everyone` is what [`Analysis::run`] found for all participants. Bubbles need none of this.
    ///
    /// # Errors
    /// Fails if a draw cannot be read.
    pub fn new(analysis: &'a Analysis<'a>, everyone: &Findings) -> Result<Option<Self>, Error> {
        let (noise, options) = (analysis.noise, analysis.options);
        let Some(prior) = Prior::of(noise, options) else { return Ok(None) };
        let each: Vec<Weights> = analysis.given.iter().map(|records| analysis.weights(records)).collect();
        let weights = analysis.merged(&analysis.given.iter().copied().zip(&each).collect::<Vec<_>>());
        let probes: usize =
            analysis.given.iter().copied().flatten().map(|record| record.probes().count()).sum();
        let may_borrow = analysis.given.len() > 1 && weights.draws.len() == probes;
        let mut best = Self {
            analysis,
            prior,
            method: Method::Plain,
            everyone: everyone.evidence.clone(),
            weights,
            may_borrow,
            evenness: Vec::new(),
        };
        if let Some(face) = prior.of_faces(noise, options) {
            let fit = Box::new(face.fit(&everyone.evidence.z(noise)[0], None));
            best.method = Method::Face(Box::new(face), fit);
            // A face borrows only where features lie, which shared noise does not spoil.
            best.may_borrow = analysis.given.len() > 1 && everyone.verdict.found_signal();
            return Ok(Some(best));
        }
        if let (Test::Fields(test, _), Noise::Recorded(_)) = (&analysis.test, noise) {
            best.evenness = test.evened(&vec![1.0; noise.shape().samples()]);
        }
        if prior == Prior::Fitted {
            if let Some(estimator) = best.estimator_of_unlike_units()? {
                return Ok(Some(Self {
                    prior: Prior::Standardised,
                    method: Method::Fitted(estimator.into()),
                    ..best
                }));
            }
            best.evenness.clear();
            best.method = Method::Fitted(Box::new(best.estimator()?));
        }
        Ok(Some(best))
    }

    /// The estimator of standardised samples, if they are in different units.
    fn estimator_of_unlike_units(&self) -> Result<Option<Estimator>, Error> {
        let noise = self.analysis.noise;
        if !units::has_faint(&self.evenness) {
            return Ok(None);
        }
        let estimator = self.estimator()?;
        let fit = |z: Vec<f32>| estimator.fit_quickly(&self.evened(z));
        let differ = units::has_step(noise.shape(), &self.evenness)
            || units::faint_ones_count(
                &self.evenness,
                &self.everyone.z(noise).into_par_iter().map(fit).collect::<Vec<_>>(),
            );
        Ok(differ.then_some(estimator))
    }

    /// Standardises the samples of a field, if estimates are of those. It also turns such an estimate into weights on the noise.
    fn evened<F: AsMut<[f32]>>(&self, mut field: F) -> F {
        field.as_mut().iter_mut().zip(&self.evenness).for_each(|(value, factor)| *value *= factor);
        field
    }

    fn estimator(&self) -> Result<Estimator, Error> {
        let Analysis { noise, test, options, region, .. } = self.analysis;
        let (shape, key) = (noise.shape(), Key::named(options.seed, "examples"));
        if self.analysis.is_white() {
            return Estimator::new(shape, region, prior::Law::White);
        }
        // Eight samples across the finest tile hold all that patches show.
        let most =
            noise.patches().map_or(usize::MAX, |(_, patches)| (4usize << patches.scales().max(5)).pow(2));
        let (draws, affordable) =
            (&self.weights.draws, ((1 << 24) / shape.samples().min(most)).clamp(200, 4000));
        let count = if let Noise::Recorded(_) = noise { affordable.min(draws.len()) } else { affordable };
        let field = |index: usize, out: &mut [f32]| {
            if let Noise::Recorded(_) = noise {
                test.centred(noise, &draws[index * draws.len() / count].0, out)?;
                scale(self.evened(out), inverse_sd(test.usual_variance()));
            } else {
                out.copy_from_slice(&self.analysis.null_map(key.at(index as u32)));
            }
            Ok(())
        };
        Estimator::on_at_most(most, shape, region, prior::Law::Sampled { count, field: &field })
    }

    /// What the estimates assume.
    pub fn prior(&self) -> Prior {
        self.prior
    }

    fn confined(&self, image: Vec<f32>) -> Vec<f32> {
        confined(image, &self.analysis.region)
    }

    /// Whether an estimate takes Markov chains, which cost ten times as much as any other.
    pub(crate) fn is_fitted(&self) -> bool {
        matches!(self.method, Method::Fitted(_))
    }

    pub(crate) fn fit(&self, z: Vec<f32>) -> Vec<f32> {
        match &self.method {
            Method::Face(face, _) => face.image(&face.fit(&z, None)),
            Method::Fitted(estimator) => estimator.fit(&self.evened(z)),
            Method::Plain => self.confined(self.evened(z)),
        }
    }

    /// For the checks. A fit is then a little worse, and so they are a little stricter.
    fn fit_quickly(&self, z: Vec<f32>) -> Vec<f32> {
        if let Method::Fitted(estimator) = &self.method {
            estimator.fit_quickly(&self.evened(z))
        } else {
            self.fit(z)
        }
    }

    /// The estimate of each map, from the evidence of everyone, of a group or of a difference.
    pub fn estimates(&self, evidence: &Evidence) -> Vec<Vec<f32>> {
        evidence.z(self.analysis.noise).into_par_iter().map(|z| self.fit(z)).collect()
    }

    /// Whether [`Self::personal_estimates`] draws on the other participants.
    pub fn borrows(&self) -> bool {
        self.may_borrow && !matches!(self.method, Method::Plain)
    }

    /// The same for one participant, who may share a template with the others.
    pub fn personal_estimates(&self, own: &Evidence) -> Vec<Vec<f32>> {
        if let (Method::Face(face, everyone), true) = (&self.method, self.may_borrow) {
            let fit = |z: &Vec<f32>| face.image(&face.fit(z, Some(everyone)));
            return own.z(self.analysis.noise).iter().map(fit).collect();
        }
        let (Method::Fitted(estimator), true) = (&self.method, self.may_borrow) else {
            return self.estimates(own);
        };
        let mut others = self.everyone.clone();
        let variance =
            |standardiser: f32| if standardiser > 0.0 { f64::from(standardiser).powi(-2) } else { 0.0 };
        for column in 0..own.sums.len() {
            add_scaled(&mut others.sums[column], -1.0, &own.sums[column]);
            let (all, own) = (variance(others.standardisers[column]), variance(own.standardisers[column]));
            // Where the others have next to no trials, what is left of the sum is rounding.
            others.standardisers[column] = if all - own > 1e-3 * all { inverse_sd(all - own) } else { 0.0 };
        }
        let noise = self.analysis.noise;
        own.z(noise)
            .into_par_iter()
            .zip(others.z(noise))
            .map(|(own, others)| estimator.fit_with(&self.evened(own), &self.evened(others)))
            .collect()
    }

    /// An even sample of the draws, of at most `most` and of bounded cost.
    fn sample(&self, most: usize) -> Vec<usize> {
        let most = most.min(((1 << 28) / self.analysis.noise.field_length()).max(500));
        let draws = self.weights.draws.len();
        (0..draws.min(most)).map(|index| index * draws / draws.min(most)).collect()
    }

    fn sums(
        &self,
        draws: &[usize],
        outputs: usize,
        terms: impl Fn(usize, &mut Vec<(usize, f32)>) + Sync,
    ) -> Result<Sums, Error> {
        let Analysis { noise, test, .. } = self.analysis;
        let field =
            |item: usize, out: &mut [f32]| test.centred(noise, &self.weights.draws[draws[item]].0, out);
        weighted_sums(Sums::new(outputs, noise.coefficient_count()), draws.len(), field, terms, &|_| ())
    }

    /// What the same method makes of everyone's responses when they are shuffled, on the estimates' scale.
    ///
    /// # Errors
    /// Fails if a draw cannot be read.
    pub fn decoys(&self) -> Result<Vec<Vec<f32>>, Error> {
        let (draws, key) = (
            self.sample(((1 << 24) / self.analysis.noise.coefficient_count()).clamp(200, 2000)),
            Key::named(self.analysis.options.seed, "decoys"),
        );
        let weights: Vec<f32> = draws.iter().map(|&draw| self.weights.of_draw(draw)[0]).collect();
        let shuffled = |decoy: u32| {
            let mut weights = weights.clone();
            key.at(decoy).generator().shuffle(&mut weights);
            weights
        };
        let shuffled: Vec<Vec<f32>> = (0..DECOYS as u32).map(shuffled).collect();
        let sums = self.sums(&draws, DECOYS, |item, terms| {
            terms.extend(shuffled.iter().map(|weights| weights[item]).enumerate())
        })?;
        let standardiser =
            inverse_sd(crate::algebra::dot(&weights, &weights) * self.analysis.test.usual_variance());
        let sums = (0..DECOYS).map(|decoy| sums.total([decoy])).collect();
        let z = Evidence { sums, standardisers: vec![standardiser; DECOYS] }.z(self.analysis.noise);
        let decoy = |z: Vec<f32>| match &self.method {
            Method::Face(face, everyone) => face.decoy(&z, everyone),
            _ => self.fit_quickly(z),
        };
        Ok(z.into_par_iter().map(decoy).collect())
    }

    /// Cross-validates everyone's images over five folds of the stimuli; over two of them where there are several maps.
    ///
    /// # Errors
    /// Fails if a draw cannot be read.
    pub fn held_out(&self) -> Result<Vec<HeldOut>, Error> {
        let (Analysis { noise, test, .. }, weights) = (self.analysis, &self.weights);
        let (columns, folds) = (weights.columns, if weights.columns == 1 { FOLDS } else { 2 });
        let fold = |draw: usize| weights.draws[draw].0.fold(FOLDS);
        let draws: Vec<usize> = self.sample(10_000).into_iter().filter(|&draw| fold(draw) < folds).collect();
        let terms =
            |item: usize| (fold(draws[item]) * columns..).zip(weights.of_draw(draws[item]).iter().copied());
        let left_out = self.sums(&draws, folds * columns, |item, list| list.extend(terms(item)))?;
        let mut squares = vec![0.0; folds * columns];
        (0..draws.len())
            .flat_map(terms)
            .for_each(|(output, weight)| squares[output] += f64::from(weight).powi(2));
        let images = (0..folds * columns).into_par_iter().with_max_len(1).map(|output| {
            let column = output % columns;
            let all: f64 =
                (0..weights.draws.len()).map(|draw| f64::from(weights.of_draw(draw)[column]).powi(2)).sum();
            let mut sum = self.everyone.sums[column].clone();
            add_scaled(&mut sum, -1.0, left_out.get(output));
            scale(&mut sum, self.everyone.standardisers[column] * inverse_sd(1.0 - squares[output] / all));
            let z = noise.render(sum);
            // At one length, the folds' predictions can be pooled.
            [self.confined(z.clone()), self.evened(self.fit_quickly(z))].map(|mut image| {
                let length = inverse_sd(crate::algebra::dot(&image, &image));
                scale(&mut image, length);
                noise.loadings(image)
            })
        });
        let images: Vec<[Vec<f32>; 2]> = images.collect();
        let predictions = draws.par_iter().map_init(
            || vec![0.0; noise.coefficient_count()],
            |coefficients, &draw| {
                test.centred(noise, &weights.draws[draw].0, coefficients)?;
                let own = images[fold(draw) * columns..][..columns].iter();
                Ok(own.map(|pair| pair.each_ref().map(|image| dot(image, coefficients))).collect())
            },
        );
        let predictions: Vec<Vec<[f32; 2]>> = predictions.collect::<Result<_, Error>>()?;
        let score = |column: usize| {
            let observed: Vec<f32> = draws.iter().map(|&draw| weights.of_draw(draw)[column]).collect();
            let [plain, estimate] = [0, 1].map(|image| {
                correlation(&predictions.iter().map(|row| row[column][image]).collect::<Vec<_>>(), &observed)
            });
            HeldOut { plain, estimate, stimuli: draws.len() }
        };
        Ok((0..columns).map(score).collect())
    }
}
