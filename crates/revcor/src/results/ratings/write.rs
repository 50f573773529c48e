//! The index and the tables of a rating phase.

use revcor_core::Interval;

use super::{RatedContrast, RatingResults, Scale};
use crate::Result;
use crate::files::{Sheet, cell};
use crate::results::folder::ResultsFolder;
use crate::results::index::{EffectEntry, Index, ParticipantEntry, Scope};
use crate::results::tables::{write_exclusions, write_table};
use crate::store::Source;

const METHOD: &str =
    "quasi-F over raters and generators, as t; Holm-adjusted over the term's contrasts and all scales";

fn list_test(index: &mut Index, name: &'static str, scope: &Scope, contrast: &RatedContrast) {
    match &contrast.effect {
        Ok(effect) => {
            let Interval { value: estimate, low, high } = effect.interval();
            let entry =
                EffectEntry { estimate, se: effect.se, df: effect.df, low, high, p_unadjusted: effect.p() };
            index.test(name, scope, contrast.p, effect.t() as f32, METHOD).effect = Some(entry);
        }
        Err(reason) => index.note(name, scope, reason),
    }
}

impl RatingResults {
    /// Writes the tables, and gives the index.
    pub fn write(&self, folder: &ResultsFolder) -> Result<Index> {
        let (mut index, cells) = (Index::new(&[]), self.factors.cells());
        let names = self.factors.0.iter().map(|own| own.name.as_str());
        let mut images = Sheet::create(
            &folder.path("tables/images.csv"),
            ["scale", "generator", "participants", "mean"].into_iter().chain(names),
        )?;
        let (mut tests, mut means) = (Vec::new(), Vec::new());
        for scale @ Scale { name, .. } in &self.scales {
            let scope = Scope { scale: Some(name.clone()), ..Scope::default() };
            for (levels, own) in cells.iter().zip(&scale.cells) {
                let group = Some(self.factors.cell_name(levels)).filter(|name| !name.is_empty());
                own.mean.inspect(|&mean| {
                    index.interval("mean_rating", &Scope { group: group.clone(), ..scope.clone() }, mean)
                });
                let interval = [
                    own.mean.map(|own| own.value),
                    own.mean.map(|own| own.low),
                    own.mean.map(|own| own.high),
                ]
                .map(cell);
                means.push([&[name.clone(), cell(group), own.images.len().to_string(), own.ratings.to_string()][..], &interval].concat());
                for &(generator, mean) in &own.images {
                    let cells = [
                        name.clone(),
                        (generator + 1).to_string(),
                        self.generators[generator].clone(),
                        mean.to_string(),
                    ];
                    images.row(
                        cells.into_iter().chain(levels.chunks(1).map(|level| self.factors.cell_name(level))),
                    )?;
                }
            }
            for term in &scale.terms {
                let term_name = self.factors.term_name(&term.factors);
                let clearest = term
                    .contrasts
                    .iter()
                    .min_by(|a, b| a.p.total_cmp(&b.p))
                    .filter(|_| !term.factors.is_empty());
                clearest.inspect(|contrast| {
                    list_test(&mut index, "term", &scope.of_comparison(Some(&term_name)), contrast)
                });
                for contrast in &term.contrasts {
                    let scope = scope.of_comparison(Some(&contrast.name));
                    list_test(
                        &mut index,
                        if term.factors.is_empty() { "simple_effect" } else { "contrast" },
                        &scope,
                        contrast,
                    );
                    let Ok(effect) = &contrast.effect else { continue };
                    let (points, d) = (effect.interval(), scale.d(effect));
                    index.interval("difference", &scope, points);
                    d.inspect(|&d| index.interval("d", &scope, d));
                    let numbers = [
                        points.value,
                        points.low,
                        points.high,
                        effect.se,
                        effect.t(),
                        effect.df,
                        effect.p(),
                        contrast.p,
                    ]
                    .map(Some);
                    let numbers = numbers
                        .into_iter()
                        .chain([d.map(|d| d.value), d.map(|d| d.low), d.map(|d| d.high)])
                        .map(cell);
                    tests.push(
                        [name.clone(), term_name.clone(), contrast.name.clone()]
                            .into_iter()
                            .chain(numbers)
                            .collect(),
                    );
                }
            }
            for (measure, value) in scale.reliability.iter().flat_map(|own| {
                [("reliability_single", own.single), ("reliability", own.mean), ("rating_sd", own.sd)]
            }) {
                index.measure(measure, &scope, value, None);
            }
        }
        images.finish()?;
        write_table(
            folder,
            "tests",
            "scale term comparison estimate low high se t df p_unadjusted p d d_low d_high",
            tests,
        )?;
        write_table(folder, "means", "scale group generators ratings mean low high", means)?;
        let raters = self.raters.iter().map(|(name, quality)| {
            let flags = Vec::from_iter(quality.flags.iter().map(|flag| flag.describe())).join("; ");
            vec![
                name.clone(),
                quality.trials.to_string(),
                cell(quality.top_answer_share),
                cell(quality.median_seconds),
                flags,
            ]
        });
        write_table(folder, "participants", "participant trials top_answer_share median_rt_s flags", raters)?;
        index.participants.extend(self.raters.iter().map(|(id, quality)| ParticipantEntry {
            id: id.clone(),
            source: Source::Human,
            group: None,
            observer: None,
            signal_p: None,
            infoval: None,
            quality: quality.clone(),
        }));
        index.exclusions = self.exclusions.clone();
        write_exclusions(&index, folder).map(|()| index)
    }
}
