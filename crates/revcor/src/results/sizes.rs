//! How strong the images are and how alike, with intervals, and each person's mean in the named regions.

use rayon::prelude::*;
use revcor_core::{Analysis, ImageSizes, Interval, MeasuredImage, MemberImage, Pattern};

use super::comparison::{Comparison, Contrasted};
use super::entrant::Entrant;
use super::groups::Group;
use super::index::{Index, Scope};
use super::info::StudyInfo;
use super::maps::band_number;
use super::pooled::Pooled;
use crate::files::cell;
use crate::{Result, Study};

/// People are compared with each other while their pairs, times the maps, are no more than this.
const MOST_PAIRS: usize = 5000;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum SizeKind {
    Strength,
    /// Of the two images of a contrast, of two cells or of two people.
    Similarity,
    /// The similarity with a picture, which the scope's comparison names.
    Reference,
}

pub(crate) struct Size {
    pub kind: SizeKind,
    pub scope: Scope,
    /// `None` for a similarity of an image that is not shown to have a pattern.
    pub interval: Option<Interval>,
    /// Whether it speaks of people in general.
    pub is_general: bool,
}

#[derive(Default)]
pub(crate) struct Sizes {
    /// Of everyone, of groups and of contrasts.
    pub pooled: Vec<Size>,
    /// Of single people, and of pairs of them who both have a pattern.
    pub personal: Vec<Size>,
    pub pairs: Vec<Size>,
    has_pairs: bool,
    /// The rows of the table of named regions, from the header.
    pub(super) regions: Vec<Vec<String>>,
}

/// Measures one of the maps.
struct Measurer<'a> {
    sizes: &'a ImageSizes,
    references: Vec<(&'a str, MeasuredImage<'static>)>,
    category: Option<&'a str>,
    band: Option<u32>,
}

impl Measurer<'_> {
    fn size(&self, kind: SizeKind, scope: &Scope, interval: Option<Interval>, is_general: bool) -> Size {
        Size {
            kind,
            scope: Scope { band: self.band, ..scope.of_category(self.category) },
            interval,
            is_general,
        }
    }

    fn strength(&self, scope: &Scope, parts: &[(f64, &MeasuredImage<'_>)]) -> Size {
        self.size(
            SizeKind::Strength,
            scope,
            Some(self.sizes.strength(parts)),
            parts.iter().all(|part| part.1.is_general()),
        )
    }

    fn similarity(
        &self,
        kind: SizeKind,
        scope: &Scope,
        pair: [Option<&Pattern<'_, '_>>; 2],
        is_general: bool,
    ) -> Size {
        self.size(kind, scope, pair[0].zip(pair[1]).map(|(a, b)| self.sizes.similarity(a, b)), is_general)
    }

    /// An image's strength, and its similarity with each reference picture.
    fn own(&self, scope: &Scope, image: &MeasuredImage<'_>) -> Vec<Size> {
        let pattern = self.references.first().and_then(|_| self.sizes.pattern(image));
        let references = self.references.iter().map(|(name, picture)| {
            self.similarity(
                SizeKind::Reference,
                &scope.of_comparison(Some(name)),
                [pattern.as_ref(), self.sizes.pattern(picture).as_ref()],
                image.is_general(),
            )
        });
        [self.strength(scope, &[(1.0, image)])].into_iter().chain(references).collect()
    }

    fn pair(&self, scope: &Scope, [a, b]: [&MeasuredImage<'_>; 2]) -> Size {
        self.similarity(
            SizeKind::Similarity,
            scope,
            [self.sizes.pattern(a).as_ref(), self.sizes.pattern(b).as_ref()],
            a.is_general() && b.is_general(),
        )
    }

    /// The strength of each contrast, and the similarity of each pair of levels and of cells.
    fn compared(&self, comparison: &Comparison, everyone: &Pooled) -> Vec<Size> {
        let groups = Vec::from_iter(comparison.groups.iter().chain(&comparison.marginals));
        let images: Vec<_> = groups.par_iter().map(|group| self.sizes.image(&group.pooled.members)).collect();
        let with_images =
            || groups.iter().zip(&images).filter_map(|(group, image)| Some((*group, image.as_ref()?)));
        let mut found =
            Vec::from_iter(with_images().flat_map(|(group, image)| self.own(&group.pooled.scope, image)));
        let of_contrast = |Contrasted { factors, scope, .. }: &Contrasted| {
            let Some(weights) = comparison.factors().weights(factors) else {
                return self.halves(comparison, everyone, factors[0].0, scope).filter(|_| factors.len() == 1);
            };
            let parts = weights.into_iter().zip(&images).filter(|(weight, _)| *weight != 0.0);
            Some(self.strength(
                scope,
                &parts.map(|(weight, image)| Some((weight, image.as_ref()?))).collect::<Option<Vec<_>>>()?,
            ))
        };
        found.extend(comparison.contrasts().filter_map(of_contrast));
        let all = Vec::from_iter(with_images());
        let is_beside = |a: &Group, b: &Group| a.pooled.scope.factor == b.pooled.scope.factor;
        let pairs = all.iter().enumerate().flat_map(|(place, a)| {
            all[place + 1..].iter().filter(|b| is_beside(a.0, b.0)).map(move |b| (a, b))
        });
        found.par_extend(Vec::from_iter(pairs).into_par_iter().map(|(a, b)| {
            let name = match (&a.0.levels[..], &b.0.levels[..]) {
                (&[(own, first)], &[(_, second)]) => {
                    comparison.factors().contrast_name(&[(own, Some([first, second]))])
                }
                _ => format!("{} − {}", a.0.name, b.0.name),
            };
            self.pair(&everyone.scope.of_comparison(Some(&name)), [a.1, b.1])
        }));
        found
    }

    /// For a number between people: the difference between those above its mean and the others.
    fn halves(
        &self,
        comparison: &Comparison,
        everyone: &Pooled,
        predictor: usize,
        scope: &Scope,
    ) -> Option<Size> {
        let valued = everyone
            .members
            .iter()
            .filter_map(|member| Some((comparison.model.of_person(member.person, predictor)?, member)));
        let valued = Vec::from_iter(valued.filter(|_| comparison.factors().0[predictor].levels.is_empty()));
        let mean = valued.iter().map(|own| own.0).sum::<f64>() / valued.len() as f64;
        let half = |is_high: bool| {
            self.sizes.image(valued.iter().filter(|own| (own.0 > mean) == is_high).map(|own| own.1))
        };
        Some(self.strength(scope, &[(1.0, &half(true)?), (-1.0, &half(false)?)]))
    }

    /// The similarity of each two people whose images have a pattern.
    fn pairs(&self, scope: &Scope, people: &[(&Entrant<'_>, MeasuredImage<'_>)]) -> Vec<Size> {
        let patterns =
            Vec::from_iter(people.iter().filter_map(|(entrant, image)| {
                Some((&entrant.participant.name, self.sizes.pattern(image)?))
            }));
        let pairs = patterns
            .par_iter()
            .enumerate()
            .flat_map_iter(|(place, a)| patterns[place + 1..].iter().map(move |b| (a, b)));
        pairs
            .map(|(a, b)| {
                self.similarity(
                    SizeKind::Similarity,
                    &scope.of_comparison(Some(&format!("{} − {}", a.0, b.0))),
                    [Some(&a.1), Some(&b.1)],
                    false,
                )
            })
            .collect()
    }
}

impl Sizes {
    /// `apart` are the factors whose levels ask different questions. An image that mixes those has no size.
    pub(super) fn new(
        (study, info): (&Study, &StudyInfo),
        analysis: &Analysis<'_>,
        entrants: &[Entrant<'_>],
        everyone: &Pooled,
        comparison: Option<&Comparison>,
        apart: &[String],
    ) -> Result<Self> {
        let (all, maps) = (analysis.sizes()?, &everyone.findings.maps);
        let is_mixed = comparison
            .is_some_and(|own| own.factors().0.iter().any(|own| own.is_within && apart.contains(&own.name)));
        let mut found =
            Self { has_pairs: entrants.len().pow(2) / 2 * maps.len() <= MOST_PAIRS, ..Self::default() };
        for (number, (sizes, map)) in all.iter().zip(maps).enumerate() {
            let references = study.design.references.iter().filter_map(|(name, picture)| {
                Some((name.as_str(), analysis.reference(&all, number, picture)?))
            });
            let measurer = Measurer {
                sizes,
                references: references.collect(),
                category: info.category(map.category),
                band: band_number(map),
            };
            let image = sizes.image(&everyone.members).filter(|_| apart.is_empty());
            found.pooled.extend(image.iter().flat_map(|image| measurer.own(&everyone.scope, image)));
            found
                .pooled
                .extend(comparison.iter().flat_map(|comparison| measurer.compared(comparison, everyone)));
            let members = if is_mixed { &[] } else { &everyone.members[..] };
            // Each image is as large as its person's maps, so only a few are made at once unless they are compared.
            for members in members.chunks(if found.has_pairs { entrants.len() } else { 64 }) {
                let people: Vec<_> = members
                    .par_iter()
                    .filter_map(|member| Some((&entrants[member.person], sizes.image([member])?)))
                    .collect();
                found.personal.par_extend(
                    people.par_iter().flat_map_iter(|(entrant, image)| measurer.own(&entrant.scope(), image)),
                );
                found
                    .pairs
                    .extend(measurer.pairs(&everyone.scope, if found.has_pairs { &people } else { &[] }));
            }
        }
        Ok(Self { regions: named_regions(info, entrants, everyone, comparison), ..found })
    }

    /// The size of this kind of someone or something. Of several maps, it is that of all trials, or else the largest.
    pub fn find(&self, kind: SizeKind, scope: &Scope) -> Option<&Size> {
        let all = if scope.participant.is_some() { &self.personal } else { &self.pooled };
        let is_own = |size: &&Size| {
            let Scope { participant, group, factor, comparison, response, .. } = &size.scope;
            size.kind == kind
                && [participant, group, factor, comparison, response]
                    == [&scope.participant, &scope.group, &scope.factor, &scope.comparison, &scope.response]
        };
        let rank = |size: &Size| (size.scope.category.is_none(), size.interval.map(|own| own.value));
        all.iter()
            .filter(is_own)
            .max_by(|a, b| rank(a).partial_cmp(&rank(b)).unwrap_or(std::cmp::Ordering::Equal))
    }

    pub(super) fn write(&self, scope: &Scope, index: &mut Index) {
        for Size { kind, scope, interval, .. } in self.pooled.iter().chain(&self.personal).chain(&self.pairs)
        {
            let name = if *kind == SizeKind::Strength { "strength" } else { "similarity" };
            match interval {
                Some(interval) => index.interval(name, scope, *interval),
                None => index.note(name, scope, "an image is too weak to be told from noise"),
            }
        }
        if !self.has_pairs {
            index.note(
                "similarity",
                scope,
                format!(
                    "single people are not compared, since their pairs times the maps are over {MOST_PAIRS}"
                ),
            );
        }
    }
}

/// A row for each person, cell, map and region.
fn named_regions(
    info: &StudyInfo,
    entrants: &[Entrant<'_>],
    everyone: &Pooled,
    comparison: Option<&Comparison>,
) -> Vec<Vec<String>> {
    let predictors = comparison.map_or(&[][..], |own| &own.factors().0);
    let predictors =
        Vec::from_iter(predictors.iter().enumerate().filter(|(_, own)| own.makes_cells() || !own.is_within));
    let own = ["source", "participant", "category", "band", "region", "trials", "mean_r"];
    let distinct = |name: &String| {
        if own.contains(&name.to_lowercase().as_str()) { format!("by_{name}") } else { name.clone() }
    };
    let mut header = Vec::from_iter(own.map(str::to_owned));
    header.splice(2..2, predictors.iter().map(|(_, own)| distinct(&own.name)));
    let mut rows = vec![header];
    let mut add = |members: &[MemberImage], levels: &[(usize, usize)]| {
        for member in members {
            let values = predictors.iter().map(|&(number, own)| {
                let in_cell = levels.iter().find(|level| level.0 == number).map(|level| level.1 as f64);
                let value = in_cell.or_else(|| comparison?.model.of_person(member.person, number))?;
                Some(own.levels.get(value as usize).cloned().unwrap_or(value.to_string()))
            });
            let who =
                [everyone.scope.source.name().to_owned(), entrants[member.person].participant.name.clone()];
            let start = Vec::from_iter(who.into_iter().chain(values.map(cell)));
            for (map, means) in everyone.findings.maps.iter().zip(&member.regions) {
                rows.extend(info.region_names.iter().zip(means).map(|(region, mean)| {
                    let cells = [
                        cell(info.category(map.category)),
                        cell(band_number(map)),
                        region.clone(),
                        member.trials.to_string(),
                        cell(mean.is_finite().then_some(mean)),
                    ];
                    [&start[..], &cells].concat()
                }));
            }
        }
    };
    match comparison.map(|own| &own.groups[..]) {
        None | Some([]) => add(&everyone.members, &[]),
        Some(cells) => cells.iter().for_each(|cell| add(&cell.pooled.members, &cell.levels)),
    }
    rows
}
