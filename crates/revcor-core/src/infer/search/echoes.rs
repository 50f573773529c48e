//! Marks in correlated noise: the places that an image comes from, without their echoes.
//!
//! With the covariance `Σ`, a template `t` gives the image `Σ t`, which shows each feature again wherever the noise
//! is correlated with it. So a sparse template is fitted, out of the bright and dark spots that the views test, by
//! the lasso in the metric of `Σ`. It is refitted with less of a penalty near the spots that it has (Candès, Wakin &
//! Boyd 2008), so that these take up all of their echoes. Spots of one sign that overlap are a source. A source is
//! marked if the fit needs it, where its own image passes once those of the others are taken away.

use std::collections::HashSet;

use super::lasso::Lasso;
use super::views::{Mark, View, grow, mark_in_white};
use crate::math::{add_scaled, algebra, dot, rescaled};
use crate::space::Shape;

/// The z that a spot must have left to be used, as a share of the threshold. Under 1, a source that another
/// partly hides can still enter.
const PENALTY: f32 = 0.8;
/// The least that it falls to beside a strong spot.
const LEAST_PENALTY: f32 = 0.5;
const REWEIGHTINGS: usize = 3;
/// What a fit leaves is rougher than the noise, and its peaks are a little higher. So further sources need this
/// much more z than the threshold.
const MARGIN: f64 = 0.2;
/// Features too faint to be fitted cast echoes too, where the fitted ones do. So a source that lies on an echo of its own
/// sign needs this share of that echo's z more, up to a limit.
const ON_ECHO: f64 = 0.4;
const MOST_ON_ECHO: f64 = 0.8;
/// A source that passes only once others are taken away rests on each of their fits. So it needs this share of the
/// threshold more for each of them, up to a limit.
const HIDDEN: f64 = 0.1;
const MOST_HIDDEN: f64 = 0.6;
/// A source's image is wider than the source. Past its own spots, it is marked down to this share of its peak.
const CORE: f32 = 0.75;

/// `Σ t` for each of some templates, one after another. Without signal, an image is one field of that covariance.
pub(crate) type Covariance<'a, E> = &'a dyn Fn(&[f32]) -> Result<Vec<f32>, E>;

pub(crate) struct Echoes<'a, E> {
    pub shape: Shape,
    pub views: &'a [&'a dyn View],
    pub covariance: Covariance<'a, E>,
    /// How many templates the covariance takes for about the cost of one.
    pub at_once: usize,
    /// Whether samples that touch have something in common. Otherwise they are a list of features.
    pub has_neighbours: bool,
    pub cut: f32,
}

/// An image's marks. In white noise, the other parts are empty.
#[derive(Default)]
pub(crate) struct Sources {
    pub marks: Vec<Mark>,
    /// What their sources leave of the image.
    pub rest: Vec<f32>,
    /// At each sample, what all sources but the nearest add to the image. Empty unless there are several.
    pub echoes: Vec<f32>,
}

/// A cell of a view, and a sign.
#[derive(Clone, Copy)]
struct Spot {
    view: usize,
    cell: usize,
    sample: usize,
    sign: f32,
    sigma: f32,
}

impl Spot {
    fn width(&self) -> f32 {
        self.sigma.max(1.0)
    }
}

/// The spots that have been tried, and the weights of those in use. A weight is the z that it gives its own spot.
#[derive(Default)]
struct Fit {
    spots: Vec<Spot>,
    /// Each one's image at a weight of 1, and its z in the image that is fitted.
    images: Vec<Vec<f32>>,
    z: Vec<f64>,
    lasso: Lasso,
}

impl Fit {
    /// Adds the image of some of the spots in use, so many times.
    fn add(&self, image: &mut [f32], factor: f32, is_among: impl Fn(usize) -> bool) {
        for (spot, weight) in self.lasso.weights().filter(|&(spot, _)| is_among(spot)) {
            add_scaled(image, factor * weight as f32, &self.images[spot]);
        }
    }

    fn rest(&self, image: &[f32]) -> Vec<f32> {
        let mut rest = image.to_vec();
        self.add(&mut rest, -1.0, |_| true);
        rest
    }

    /// Forgets the spots that are not in use.
    fn compact(&mut self) {
        let used = Vec::from_iter(self.lasso.weights().map(|(spot, _)| spot));
        self.spots = used.iter().map(|&spot| self.spots[spot]).collect();
        self.images = used.iter().map(|&spot| std::mem::take(&mut self.images[spot])).collect();
        self.z = used.iter().map(|&spot| self.z[spot]).collect();
        self.lasso.compact();
    }
}

/// For dark spots and for bright ones, the penalty at each sample.
type Penalties = [Vec<f32>; 2];

impl<E> Echoes<'_, E> {
    pub fn marks(&self, image: &[f32]) -> Result<Sources, E> {
        let most = ((1 << 26) / image.len()).clamp(16, 512);
        let (mut fit, mut is_full) = (Fit::default(), false);
        for _ in 0..=REWEIGHTINGS {
            let (penalties, mut tried) = (self.penalties(&fit), HashSet::new());
            while !is_full {
                let penalty = |spot: &Spot| f64::from(penalties[usize::from(spot.sign > 0.0)][spot.sample]);
                fit.lasso
                    .solve(&Vec::from_iter(fit.z.iter().zip(&fit.spots).map(|(z, spot)| z - penalty(spot))));
                if fit.spots.len() >= most {
                    fit.compact();
                    is_full = 4 * fit.spots.len() > 3 * most;
                }
                tried.extend(fit.spots.iter().map(|spot| (spot.view, spot.cell, spot.sign > 0.0)));
                let wanted = self.at_once.max(1 + fit.lasso.weights().count() / 4);
                let spots = self.wanting(&fit.rest(image), &penalties, &tried, wanted);
                if spots.is_empty() || is_full {
                    break;
                }
                self.offer(&mut fit, spots, image)?;
            }
        }
        let grain = self.grain(&fit)?;
        let sources = self.sources(&mut fit, grain);
        let (mut marks, rest) = (vec![Mark::default(); image.len()], fit.rest(image));
        let mut nearest = vec![(f32::INFINITY, 0.0); if sources.len() > 1 { image.len() } else { 0 }];
        for source in sources {
            let mut own = rest.clone();
            fit.add(&mut own, 1.0, |spot| source.contains(&spot));
            for (sample, nearest) in nearest.iter_mut().enumerate() {
                let distances = source.iter().map(|&spot| self.distance(fit.spots[spot].sample, sample));
                let distance = distances.fold(f32::INFINITY, f32::min);
                if distance < nearest.0 {
                    *nearest = (distance, image[sample] - own[sample]);
                }
            }
            let weights = fit.lasso.weights().filter(|(spot, _)| source.contains(spot));
            let spots = Vec::from_iter(weights.map(|(spot, weight)| (fit.spots[spot], weight)));
            self.mark(&mut marks, &own, grain, &spots);
        }
        // A template of more spots than the fit has room for has lost its strongest echoes. The rest is taken as it is.
        if is_full {
            mark_in_white(self.shape, self.views, &rest, self.cut, &mut marks);
        }
        Ok(Sources { marks, rest, echoes: nearest.into_iter().map(|(_, echo)| echo).collect() })
    }

    /// Visits the samples within `radius` of one, with their squared distance.
    fn around(&self, sample: usize, radius: f32, mut visit: impl FnMut(usize, f32)) {
        self.shape.around(sample, if self.has_neighbours { radius as usize } else { 0 }, |other| {
            let square = self.distance(sample, other).powi(2);
            if square <= radius * radius {
                visit(other, square);
            }
        });
    }

    fn distance(&self, a: usize, b: usize) -> f32 {
        (self.shape.squared_distance(a, b) as f32).sqrt()
    }

    fn penalties(&self, fit: &Fit) -> Penalties {
        let mut near = [0, 1].map(|_| vec![0.0; self.shape.samples()]);
        for (spot, weight) in fit.lasso.weights().map(|(spot, weight)| (fit.spots[spot], weight as f32)) {
            self.around(spot.sample, 4.0 * spot.width(), |sample, square| {
                near[usize::from(spot.sign > 0.0)][sample] +=
                    weight * libm::expf(-0.5 * square / spot.width().powi(2));
            });
        }
        let penalty = |near: f32| (PENALTY * self.cut / (1.0 + near / self.cut)).max(LEAST_PENALTY);
        near.map(|near| near.into_iter().map(penalty).collect())
    }

    /// Up to so many new spots whose z in the rest is furthest over their penalty, none on top of another.
    fn wanting(
        &self,
        rest: &[f32],
        penalties: &Penalties,
        tried: &HashSet<(usize, usize, bool)>,
        wanted: usize,
    ) -> Vec<Spot> {
        /// A spot that gains less is not worth its cost.
        const WORTH: f32 = 0.4;
        let mut spots = Vec::new();
        for (number, view) in self.views.iter().enumerate() {
            let sigma = view.sigma() as f32;
            for (cell, (z, &sample)) in view.cells(rest).into_iter().zip(view.samples()).enumerate() {
                let excess = z.abs() - penalties[usize::from(z > 0.0)][sample];
                if excess > WORTH {
                    spots.push((excess, Spot { view: number, cell, sample, sign: z.signum(), sigma }));
                }
            }
        }
        let (mut chosen, looked_at) = (Vec::<Spot>::new(), 64 * wanted + tried.len());
        if spots.len() > looked_at {
            spots.select_nth_unstable_by(looked_at, |a, b| b.0.total_cmp(&a.0));
            spots.truncate(looked_at);
        }
        spots.sort_by(|a, b| b.0.total_cmp(&a.0));
        for (_, spot) in spots {
            let covers = |other: &Spot| {
                other.view == spot.view && self.distance(other.sample, spot.sample) < spot.sigma
            };
            let is_new = || !tried.contains(&(spot.view, spot.cell, spot.sign > 0.0));
            if chosen.len() < wanted && is_new() && !chosen.iter().any(covers) {
                chosen.push(spot);
            }
        }
        chosen
    }

    fn offer(&self, fit: &mut Fit, spots: Vec<Spot>, image: &[f32]) -> Result<(), E> {
        let template = |spot: &Spot| rescaled(self.views[spot.view].template(spot.cell), spot.sign);
        let templates = Vec::from_iter(spots.iter().map(template)).concat();
        let images = (self.covariance)(&templates)?;
        for ((spot, template), own) in
            spots.into_iter().zip(templates.chunks(image.len())).zip(images.chunks(image.len()))
        {
            fit.spots.push(spot);
            fit.images.push(own.to_vec());
            fit.z.push(dot(template, image).into());
            let first = template.iter().position(|&weight| weight != 0.0).unwrap_or(0);
            let span = first..template.iter().rposition(|&weight| weight != 0.0).map_or(0, |last| last + 1);
            let product = |other: &Vec<f32>| algebra::dot(&template[span.clone()], &other[span.clone()]);
            fit.lasso.offer(fit.images.iter().map(product).collect());
        }
        Ok(())
    }

    /// The width below which the noise has no detail, at the strongest spot, up to that of the widest view. In
    /// smooth noise, a line is fitted by a row of fine spots that are about twice as far apart.
    fn grain(&self, fit: &Fit) -> Result<f32, E> {
        let strongest = fit.lasso.weights().max_by(|a, b| a.1.total_cmp(&b.1));
        let Some((spot, _)) = strongest else { return Ok(0.0) };
        let (at, mut template) = (fit.spots[spot].sample, vec![0.0; self.shape.samples()]);
        template[at] = 1.0;
        let image = (self.covariance)(&template)?;
        let mut grain = self.views.iter().map(|view| view.sigma() as f32).fold(0.0, f32::max);
        // A Gaussian falls to 0.6 at one standard deviation.
        self.around(at, grain, |sample, square| {
            if image[sample] < 0.6 * image[at] {
                grain = grain.min(square.sqrt());
            }
        });
        Ok(grain)
    }

    /// The spots in use, in sets of one sign that overlap.
    fn clusters(&self, fit: &Fit, grain: f32) -> Vec<Vec<usize>> {
        let mut clusters = Vec::<Vec<usize>>::new();
        for (number, _) in fit.lasso.weights() {
            let spot = &fit.spots[number];
            let overlaps = |&other: &usize| {
                let other = &fit.spots[other];
                let widest = spot.width().max(other.width()).max(grain);
                let reach = if self.has_neighbours { 2.0 * widest } else { 0.0 };
                spot.sign == other.sign && self.distance(spot.sample, other.sample) <= reach
            };
            let touching = clusters.extract_if(.., |cluster| cluster.iter().any(overlaps));
            let joined = touching.flatten().chain([number]).collect();
            clusters.push(joined);
        }
        clusters
    }

    /// Refits the spots in use without a penalty, and drops the sources that the fit can do without, from the weakest.
    fn sources(&self, fit: &mut Fit, grain: f32) -> Vec<Vec<usize>> {
        let cut = f64::from(self.cut);
        fit.compact();
        loop {
            fit.lasso.solve(&fit.z);
            let sources = self.clusters(fit, grain);
            let doubt = (HIDDEN * sources.len().saturating_sub(1) as f64).min(MOST_HIDDEN) * cut;
            let spare = |source: &Vec<usize>| {
                let (shown, need) =
                    (source.iter().map(|&spot| fit.z[spot]).fold(0.0, f64::max), fit.lasso.need(source));
                let on_echo = (ON_ECHO * (shown - need)).clamp(0.0, MOST_ON_ECHO);
                need - cut - if shown > cut { MARGIN + on_echo } else { doubt }
            };
            match sources.iter().map(|source| (spare(source), source)).min_by(|a, b| a.0.total_cmp(&b.0)) {
                Some((spare, source)) if sources.len() > 1 && spare <= 0.0 => {
                    source.iter().for_each(|&spot| fit.z[spot] = f64::NEG_INFINITY);
                }
                _ => return sources,
            }
        }
    }

    /// Marks one source from its own image: around the highest peak that lies on its spots, and on those spots.
    fn mark(&self, marks: &mut [Mark], own: &[f32], grain: f32, spots: &[(Spot, f64)]) {
        /// A Gaussian's half width at half its height, in standard deviations.
        const HALF: f32 = 1.18;
        let (sign, mut is_near) = (spots[0].0.sign, vec![false; own.len()]);
        for (spot, _) in spots {
            self.around(spot.sample, 1.5 * spot.width(), |sample, _| is_near[sample] = true);
        }
        let cells = Vec::from_iter(self.views.iter().map(|view| view.cells(own)));
        let points =
            |view: usize| self.views[view].samples().iter().copied().zip(cells[view].iter().copied());
        let peak = |view: usize| {
            points(view).filter(|point| is_near[point.0]).map(|point| sign * point.1).fold(0.0, f32::max)
        };
        let peaks = (0..cells.len()).map(|view| (view, peak(view)));
        let Some((best, peak)) =
            peaks.max_by(|a, b| a.1.total_cmp(&b.1)).filter(|(_, peak)| *peak > self.cut)
        else {
            return;
        };
        let floor = if self.has_neighbours { self.cut.max(CORE * peak) } else { f32::INFINITY };
        // Places that always have the same noise, as in a mirror, cannot be told apart, so all are marked.
        let tops = Vec::from_iter(points(best).filter(|point| (point.1.abs() / peak - 1.0).abs() < 1e-4));
        // Further out, as along the stripes of oriented noise, a high z is the source's own echo.
        let reach = grain.max(1.5 * self.views[best].sigma() as f32);
        tops.iter().for_each(|top| self.around(top.0, reach, |sample, _| is_near[sample] = true));
        let mut z = self.views[best].z(own);
        z.iter_mut().zip(is_near).filter(|(_, is_near)| !is_near).for_each(|(z, _)| *z = 0.0);
        tops.into_iter().for_each(|top| grow(self.shape, marks, best, &z, top, floor));
        for (number, view) in self.views.iter().enumerate() {
            // Spots with little weight only take up noise.
            let mut firm =
                spots.iter().filter(|(spot, weight)| spot.view == number && *weight > 2.0).peekable();
            let Some(z) = firm.peek().map(|_| view.z(own)) else { continue };
            for (spot, _) in firm {
                self.around(spot.sample, HALF * spot.width(), |sample, _| {
                    if marks[sample].z == 0.0 && sign * z[sample] > self.cut {
                        marks[sample] = Mark { z: z[sample], view: number as u8 };
                    }
                });
            }
        }
    }
}
