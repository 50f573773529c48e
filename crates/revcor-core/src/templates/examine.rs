//! The question of one template or several, put to a whole dataset.

use rayon::prelude::*;

use super::basis::{TrialBasis, Unanswerable};
use super::compare::{DiagnosticTrials, RuleComparison, compare_rules, diagnostic_trials, model_responses};
use super::curvature::{Curvature, CurvatureForm, several_templates};
use super::members::{Members, contrasts};
use super::omnibus::{Presentations, omnibus_without_candidates, pool};
use super::pointwise::is_same_as_a_curve;
use super::recover::{RecoveredTemplate, Recovery, recover_templates};
use super::summary::{NoiseTally, Summariser, SummaryImage};
use super::trials::ProjectedTrials;
use super::whitening::{Reduction, Whitening};
use crate::analysis::Dataset;
use crate::observer::Matching;
use crate::random::Key;
use crate::trial::Record;
use crate::{Error, Progress};

/// The models that are run on the same stimuli as the participants.
pub const MODELS: [Matching; 2] = [Matching::Single, Matching::Multiple];

/// What to examine.
#[derive(Clone, Copy, Debug)]
pub struct TemplateQuestion<'a> {
    /// The signals in grey, by the trials' numbers for them; empty if they are not known.
    pub signals: &'a [Vec<f32>],
    /// Whether to use the omnibus form even if the signals are known.
    pub omnibus: bool,
    /// Whether each participant gets templates and summaries too, not just everyone.
    pub in_detail: bool,
    /// Seeds the fits and the bootstrap.
    pub seed: u64,
}

/// Templates that were fitted, with what the trials say of their number.
#[derive(Clone, Debug, PartialEq)]
pub struct Recovered {
    /// The verdict and the fits.
    pub recovery: Recovery,
    /// The supported fit's templates, as weights on the stimulus; none if the trials cannot tell.
    pub templates: Vec<RecoveredTemplate>,
}

/// The paper's images for one responder.
#[derive(Clone, Debug, PartialEq)]
pub struct SummaryImages {
    /// The mean noise of each member's correct trials and of its errors, where it had any.
    pub bins: Vec<[Option<Vec<f32>>; 2]>,
    /// The summaries by symmetry.
    pub summaries: Vec<Option<SummaryImage>>,
}

impl SummaryImages {
    pub(super) fn new(summariser: &Summariser, tally: &NoiseTally, members: usize, key: Key) -> Self {
        let bins =
            (0..members).map(|member| [true, false].map(|correct| tally.mean(member, correct))).collect();
        Self { bins, summaries: summariser.summarise(tally, key) }
    }
}

/// What one participant's trials, or everyone's, say.
#[derive(Clone, Debug, PartialEq)]
pub struct TemplateFindings {
    /// The test of one template for each category.
    pub test: Result<Curvature, Unanswerable>,
    /// The named rules, if the signals are known.
    pub comparison: Option<RuleComparison>,
    /// The trials on which the two [`MODELS`] conflict most, for two categories.
    pub diagnostic: Option<DiagnosticTrials>,
    /// The templates, if they were asked for and the signals are known.
    pub recovered: Option<Result<Recovered, Unanswerable>>,
    /// For a few signals: the images of the answers given, and then of each of the [`MODELS`].
    pub portraits: Vec<SummaryImages>,
}

impl TemplateFindings {
    fn of_test(test: Result<Curvature, Unanswerable>) -> Self {
        Self { test, comparison: None, diagnostic: None, recovered: None, portraits: Vec::new() }
    }
}

/// The answers for a dataset.
pub struct Examination {
    /// What the members of the categories are.
    pub members: Members,
    /// How they are summarised, if they are few.
    pub summariser: Option<Summariser>,
    /// Whether the tests allow for a curve on each sample. They cannot where that is the same as several templates.
    pub allows_for_curves: bool,
    /// Each participant's answer.
    pub each: Vec<TemplateFindings>,
    /// Everyone's. Its test allows each participant templates of their own.
    pub everyone: TemplateFindings,
}

/// Examines a dataset of additive noise. `progress` hears of each participant, and then of everyone.
///
/// # Errors
/// Fails if the noise cannot be read. Data that cannot answer give an [`Unanswerable`] in the result.
pub fn examine(
    dataset: &Dataset<'_>,
    question: &TemplateQuestion<'_>,
    progress: Progress<'_>,
) -> Result<Examination, Error> {
    let members = Members::new(dataset.participants.iter().copied().flatten());
    let pictures = members.pictures(question.signals, dataset.categories);
    let presentations = Presentations::new(dataset.participants, |record| {
        record.response.is_some() && (pictures.is_err() || record.trial.category.is_some())
    });
    let only_tests = |members, each: Vec<_>, everyone| {
        let each = each.into_iter().map(TemplateFindings::of_test).collect();
        let everyone = TemplateFindings::of_test(everyone);
        Ok(Examination { members, summariser: None, allows_for_curves: true, each, everyone })
    };
    let Ok(pictures) = pictures else {
        let (each, everyone) = omnibus_without_candidates(dataset, &members, &presentations)?;
        return only_tests(members, each, everyone);
    };

    let (shape, categories) = (dataset.noise.shape(), members.categories());
    let draws = presentations.distinct_draws();
    let reduction = Reduction::new(dataset.noise, &pictures, &draws)?;
    let reduced: Vec<_> = pictures.iter().map(|picture| reduction.of_signal(picture)).collect();
    let space = TrialBasis::for_recovery(reduction.shape(), &reduced, &categories)?;
    let mut whitening = match Whitening::new(dataset.noise, reduction, &space, &reduced, &draws)? {
        Ok(whitening) => whitening,
        Err(reason) => return only_tests(members, vec![Err(reason); presentations.own.len()], Err(reason)),
    };
    let summariser = Summariser::new(shape, &pictures, &categories);
    let allows_for_curves = !is_same_as_a_curve(shape, &reduced, space.categories());
    whitening.set_signals(pictures, allows_for_curves);
    let examiner = Examiner {
        dataset,
        question,
        members: &members,
        presentations: &presentations,
        whitening: &whitening,
        summariser: summariser.as_ref(),
    };
    let (each, everyone) = examiner.answers(progress)?;
    Ok(Examination { members, summariser, allows_for_curves, each, everyone })
}

struct Examiner<'a> {
    dataset: &'a Dataset<'a>,
    question: &'a TemplateQuestion<'a>,
    members: &'a Members,
    presentations: &'a Presentations<'a>,
    whitening: &'a Whitening<'a>,
    summariser: Option<&'a Summariser>,
}

/// What a participant adds to the answer for everyone.
struct Share<'a> {
    answer: TemplateFindings,
    for_recovery: Option<ProjectedTrials<'a>>,
    tallies: Vec<NoiseTally>,
}

impl<'a> Examiner<'a> {
    fn answers(&self, progress: Progress<'_>) -> Result<(Vec<TemplateFindings>, TemplateFindings), Error> {
        let people = self.presentations.own.len();
        let (mut each, mut shares, mut tallies) = (Vec::new(), Vec::new(), Vec::<NoiseTally>::new());
        for first in (0..people).step_by(2 * rayon::current_num_threads()) {
            let round =
                (first..people.min(first + 2 * rayon::current_num_threads())).into_par_iter().with_max_len(1);
            for (answer, mut share) in
                round.map(|participant| self.participant(participant)).collect::<Result<Vec<_>, Error>>()?
            {
                if tallies.is_empty() {
                    tallies = std::mem::take(&mut share.tallies);
                }
                tallies.iter_mut().zip(share.tallies.drain(..)).for_each(|(sum, tally)| sum.merge(&tally));
                each.push(answer);
                shares.push(share);
                progress(1);
            }
        }
        if people == 1 && self.question.in_detail {
            return Ok((each.clone(), each.remove(0)));
        }
        let answers = || shares.iter().map(|share| &share.answer);
        let for_recovery: Vec<&ProjectedTrials<'_>> =
            shares.iter().filter_map(|share| share.for_recovery.as_ref()).collect();
        let everyone = TemplateFindings {
            test: pool(&answers().map(|answer| answer.test).collect::<Vec<_>>()),
            comparison: answers().filter_map(|answer| answer.comparison).reduce(|sum, other| sum + other),
            diagnostic: answers().filter_map(|answer| answer.diagnostic).reduce(|sum, other| sum + other),
            recovered: (!for_recovery.is_empty()).then(|| self.recover(&for_recovery)),
            portraits: self.summary_images(&tallies),
        };
        progress(1);
        Ok((each, everyone))
    }

    /// Every `stride`th of the records, in the leading `dimensions`.
    fn trials(
        &self,
        records: &[&Record],
        stride: usize,
        dimensions: usize,
    ) -> Result<Option<ProjectedTrials<'a>>, Error> {
        let chosen = Vec::from_iter(records.iter().copied().step_by(stride));
        let shown = chosen.iter().filter_map(|record| self.members.of(&record.trial)).collect();
        let contrasts = contrasts(records).into_iter().step_by(stride).collect();
        self.whitening.trials(&chosen, dimensions, shown, contrasts)
    }

    fn participant(&self, participant: usize) -> Result<(TemplateFindings, Share<'a>), Error> {
        const OMNIBUS_DIMENSIONS: usize = 12;
        let (records, space, people) =
            (&self.presentations.own[participant], &self.whitening.space, self.presentations.own.len());
        let most = if self.question.in_detail {
            (240_000 / people).min(48_000 / self.dataset.categories)
        } else {
            48_000 / people
        };
        let stride = records.len().div_ceil(most.max(160)).max(1);
        let dimensions = if stride == 1 { usize::MAX } else { space.span().max(OMNIBUS_DIMENSIONS) }
            .min(space.basis().len());
        let Some(trials) = self.trials(records, 1, dimensions)? else {
            let refused = TemplateFindings::of_test(Err(Unanswerable::NotGaussian));
            return Ok((refused.clone(), Share { answer: refused, for_recovery: None, tallies: Vec::new() }));
        };
        let thinned = if stride == 1 {
            Some(trials.clone())
        } else {
            self.trials(records, stride, space.basis().len())?
        };

        let mut answer = self.quick_answer(&trials);
        let pooled = self.presentations.pooled_part(participant, &trials, 1);
        let share = Share {
            answer: if pooled.count() == trials.count() {
                answer.clone()
            } else {
                self.quick_answer(&pooled)
            },
            for_recovery: thinned
                .as_ref()
                .map(|thinned| self.presentations.pooled_part(participant, thinned, stride)),
            tallies: self.tallies(records, &trials)?,
        };
        if self.question.in_detail {
            answer.recovered = thinned.map(|thinned| self.recover(&[&thinned]));
            answer.portraits = self.summary_images(&share.tallies);
        }
        Ok((answer, share))
    }

    fn quick_answer(&self, trials: &ProjectedTrials<'_>) -> TemplateFindings {
        let directed = (!self.question.omnibus).then(|| several_templates(trials, CurvatureForm::Directed));
        let directed = directed.filter(|test| *test != Err(Unanswerable::NoCandidates));
        let test = directed.unwrap_or_else(|| several_templates(trials, CurvatureForm::Omnibus));
        // The paper keeps 135 of 16,000 trials.
        let diagnostic = diagnostic_trials(trials, (trials.count() * 135).div_ceil(16_000)).ok();
        TemplateFindings {
            comparison: compare_rules(trials).ok(),
            diagnostic: diagnostic.filter(|_| test.is_ok()),
            ..TemplateFindings::of_test(test)
        }
    }

    fn recover(&self, trials: &[&ProjectedTrials<'_>]) -> Result<Recovered, Unanswerable> {
        let recovery = recover_templates(trials, self.question.seed)?;
        let on_stimulus = |RecoveredTemplate { category, values, sd }| RecoveredTemplate {
            category,
            values: self.whitening.reduction.back(&values),
            sd: self.whitening.reduction.back(&sd),
        };
        let fitted = recovery.supported().map_or_else(Vec::new, |fit| fit.templates(&self.whitening.space));
        let templates = fitted.into_iter().map(on_stimulus).collect();
        Ok(Recovered { recovery, templates })
    }

    fn tallies(&self, records: &[&Record], trials: &ProjectedTrials<'_>) -> Result<Vec<NoiseTally>, Error> {
        if self.summariser.is_none() || records.is_empty() {
            return Ok(Vec::new());
        }
        let categories = self.members.categories();
        let is_right = |(response, &member): (usize, &usize)| response == categories[member];
        let responders =
            [trials.responses.clone()].into_iter().chain(MODELS.map(|model| model_responses(trials, model)));
        let correct: Vec<Vec<bool>> = responders
            .map(|responses| responses.into_iter().zip(&trials.shown).map(is_right).collect())
            .collect();
        let noise = self.dataset.noise;
        let field = |trial: usize, out: &mut [f32]| noise.field(&records[trial].trial.draw, out);
        NoiseTally::of_trials(noise.shape(), categories.len(), &trials.shown, &correct, field)
    }

    fn summary_images(&self, tallies: &[NoiseTally]) -> Vec<SummaryImages> {
        let Some(summariser) = self.summariser else { return Vec::new() };
        let (key, members) = (Key::named(self.question.seed, "bootstrap"), self.members.categories().len());
        tallies.par_iter().map(|tally| SummaryImages::new(summariser, tally, members, key)).collect()
    }
}
