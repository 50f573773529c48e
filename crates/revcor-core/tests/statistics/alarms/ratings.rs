//! Rating phases in which the cells' images are rated alike on average.

use revcor_core::{
    Generator, Key, RatedImages, Rating, RatingPlan, RatingVariation, Ratings, StimulusScores, algebra,
};

use super::{Row, Section};

const USUAL: RatingVariation = RatingVariation::ASSUMED;

#[derive(Clone, Copy)]
struct Phase {
    /// The generators of each group, with their images' SD.
    groups: &'static [(usize, f64)],
    /// The images of each generator.
    within: usize,
    raters: usize,
    each: usize,
    variation: RatingVariation,
    /// Whether ratings are whole points from 1 to 7, pile up at the top, and are cut short by a fifth of the raters.
    is_coarse: bool,
    /// If the images come from one set of stimuli: the correlation of the groups' templates.
    templates: Option<f64>,
    /// The true contrast, in points.
    effect: f64,
}

const TWO: Phase = Phase {
    groups: &[(20, 0.4); 2],
    within: 1,
    raters: 30,
    each: 5,
    variation: USUAL,
    is_coarse: false,
    templates: None,
    effect: 0.0,
};

impl Phase {
    /// The scores of people who choose by their group's template among 300 shared stimuli, and each image's luck in a
    /// trait that no template has.
    fn generated(self, likeness: f64, chance: &mut Generator) -> (StimulusScores, Vec<f64>) {
        const STIMULI: usize = 300;
        let [first, other, rated] = [(); 3].map(|()| Vec::from_iter((0..STIMULI).map(|_| chance.normal())));
        let (mut scores, mut images) = (StimulusScores::new(), Vec::new());
        for (cell, &(people, sd)) in self.groups.iter().enumerate() {
            let own = [1.0, likeness][cell];
            for _ in 0..people {
                let choice = |stimulus: usize| {
                    (own * first[stimulus] + (1.0 - own * own).sqrt() * other[stimulus] + chance.normal())
                        .signum() as f32
                };
                let choices = Vec::from_iter((0..STIMULI).map(choice));
                images.push(sd * 1.5 * algebra::dot(&choices, &rated) / (STIMULI as f64).sqrt());
                scores.insert((images.len() - 1, cell), choices);
            }
        }
        (scores, images)
    }

    /// Whether the contrast passes, and whether its interval of d misses the truth.
    fn outcome(self, key: Key) -> Vec<Option<bool>> {
        let (mut chance, mut cells, mut images) = (key.branch("images").generator(), Vec::new(), Vec::new());
        let weights: &[f64] =
            if self.groups.len() * self.within == 2 { &[1.0, -1.0] } else { &[1.0, -1.0, -1.0, 1.0] };
        let mut group = |(number, &(people, sd)): (usize, &(usize, f64))| {
            let generator = |_| {
                let own = if self.within > 1 { 0.3 * chance.normal() } else { 0.0 };
                Vec::from_iter((0..self.within).map(|level| {
                    let cell = *cells.push_mut(number * self.within + level);
                    // An interaction is tested beside large main effects.
                    let others = if weights.len() == 4 { [0.0, 1.0, 2.0, 3.0][cell] } else { 0.0 };
                    images.push(
                        own + sd * chance.normal()
                            + others
                            + self.effect * weights[cell] / weights.len() as f64,
                    );
                    images.len() as u32 - 1
                }))
            };
            (0..people).map(generator).collect()
        };
        let dealt =
            RatedImages { groups: self.groups.iter().enumerate().map(&mut group).collect(), each: self.each };
        let (scores, images) = self
            .templates
            .map_or((StimulusScores::new(), images), |likeness| self.generated(likeness, &mut chance));
        let plan = RatingPlan { images: &dealt, cells: &cells, scores: &scores, variation: self.variation };
        let mut ratings = plan.simulate(self.raters, &images, key);
        if self.is_coarse {
            ratings.retain(|rating| rating.rater % 5 != 0 || chance.uniform() < 0.5);
            ratings
                .iter_mut()
                .for_each(|Rating { value, .. }| *value = (5.5 + *value).round().clamp(1.0, 7.0));
        }
        let ratings = Ratings::new(weights.len(), ratings);
        let effect = ratings.test(weights, &scores).unwrap();
        let images =
            self.groups.iter().map(|group| group.1 * group.1).sum::<f64>() / self.groups.len() as f64;
        let truth = self.effect
            / RatingVariation {
                images: (images + if self.within > 1 { 0.09 } else { 0.0 }).sqrt(),
                ..self.variation
            }
            .total();
        let d = effect.interval().map(|points| points / ratings.reliability().unwrap().sd);
        vec![Some(effect.p() <= 0.05), (self.effect != 0.0).then(|| !(d.low..=d.high).contains(&truth))]
    }

    fn row(self, name: &str) -> Row {
        Row::new(name, move |key| self.outcome(key)[..1].to_vec())
    }
}

fn phases() -> Vec<(Phase, &'static str)> {
    let shared = |groups, likeness| Phase { groups, raters: 60, each: 10, templates: Some(likeness), ..TWO };
    vec![
        (Phase { groups: &[(5, 0.4); 2], raters: 10, ..TWO }, "5 and 5 generators; 10 raters of 10 images"),
        (Phase { groups: &[(5, 0.4); 2], raters: 200, ..TWO }, "5 and 5; 200 raters of 10"),
        (TWO, "20 and 20; 30 raters of 10"),
        (
            Phase { groups: &[(20, 0.1); 2], variation: RatingVariation { slopes: 0.0, ..USUAL }, ..TWO },
            "The same, with images that hardly differ, and no slopes",
        ),
        (
            Phase {
                groups: &[(100, 0.4); 2],
                raters: 10,
                each: 20,
                variation: RatingVariation { slopes: 0.4, ..USUAL },
                ..TWO
            },
            "100 and 100; 10 raters of 40, with large slopes",
        ),
        (Phase { groups: &[(100, 0.4); 2], raters: 200, each: 10, ..TWO }, "100 and 100; 200 raters of 20"),
        (
            Phase { groups: &[(6, 1.2), (24, 0.4)], ..TWO },
            "6 and 24, the six with three times the SD; 30 raters of 10",
        ),
        (
            Phase { groups: &[(10, 0.4), (20, 0.4)], is_coarse: true, ..TWO },
            "10 and 20; seven points, skewed, with dropouts",
        ),
        (
            Phase { groups: &[(4, 0.6), (6, 0.4), (8, 0.3), (12, 0.4)], each: 3, ..TWO },
            "Interaction: 4, 6, 8 and 12 with unequal SDs; 30 raters of 12",
        ),
        (
            Phase { groups: &[(8, 0.4), (16, 0.4)], within: 2, each: 4, ..TWO },
            "Interaction: 8 and 16 with two images each; 30 raters of 16",
        ),
        (shared(&[(50, 0.4); 2], 1.0), "Shared stimuli: 50 and 50 with one template"),
        (shared(&[(50, 0.4); 2], 0.8), "Shared stimuli: 50 and 50 whose templates correlate .8"),
        (shared(&[(10, 0.4); 2], 0.0), "Shared stimuli: 10 and 10 with unrelated templates"),
        (shared(&[(50, 0.4); 2], 0.0), "Shared stimuli: 50 and 50 with unrelated templates"),
    ]
}

pub fn section() -> Section {
    Section::new(
        "Ratings of images",
        &["Term"],
        phases().into_iter().map(|(phase, name)| phase.row(name)).collect(),
    )
}

/// With a true difference of 0.6 points.
pub fn intervals() -> Section {
    let known = phases().into_iter().filter(|(phase, _)| !phase.is_coarse && phase.templates.is_none());
    let rows = known.map(|(phase, name)| {
        Row::new(name, move |key| Phase { effect: 0.6, ..phase }.outcome(key)[1..].to_vec())
    });
    Section {
        has_limit: false,
        ..Section::new("Intervals of ratings", &["Misses the true d"], rows.collect())
    }
}

/// These are true findings, and the rates are power.
pub fn power() -> Section {
    let row = |phase: Phase, name: &str| Phase { effect: 0.5, ..phase }.row(name);
    let rows = vec![
        row(TWO, "Half a point: 20 and 20; 30 raters of 10"),
        row(Phase { groups: &[(5, 0.4); 2], raters: 200, ..TWO }, "Half a point: 5 and 5; 200 raters of 10"),
    ];
    Section {
        has_limit: false,
        ..Section::new("True differences in ratings that are found", &["Term"], rows)
    }
}
