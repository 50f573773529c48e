//! Gold, Cohen & Shiffrin (2006): the two experiments' model observers, beside what the paper prints.

use rayon::prelude::*;
use revcor_core::{
    Key, Matching, ProjectedSimulation, Sampler, SimulatedRun, SummaryEstimate, SummaryMeasure, Trial,
};

use super::common::{Setup, exact, mean, note};
use crate::figure::{Chart, Series, Style, picture_figure};
use crate::report::{Block, Cell, GOLD_2006, Gallery, Page, measure_label, with_sd};
use crate::results::{Index, StudyInfo, measure_name};
use crate::wording::{count, percent, rounded};
use crate::{Result, Study, StudyKind};

const RUNS: u32 = 20;
const DIAGNOSTIC_TRIALS: usize = 135;
const PAPERS_RATIO: f64 = 2.5;

/// A model observer, and what the paper prints for it.
struct Model {
    /// Its part of the findings' names.
    name: &'static str,
    matching: Matching,
    internal_noise: f64,
    accuracy: f64,
    papers_ratio: Option<f64>,
    papers_diagnostic: Option<f64>,
}

const fn model(name: &'static str, matching: Matching, internal_noise: f64, accuracy: f64) -> Model {
    Model { name, matching, internal_noise, accuracy, papers_ratio: None, papers_diagnostic: None }
}

const PROTOTYPE: Model = Model { papers_ratio: Some(1.0), ..model("prototype", Matching::Single, 0.0, 0.71) };
const MULTIPLE: Model = model("multiple", Matching::Multiple, 0.0, 0.71);

/// The third and fourth are the settings that give the printed ratio. The paper's people had 2.5 and 113.
const SQUARE_MODELS: [Model; 9] = [
    PROTOTYPE,
    Model { papers_ratio: Some(PAPERS_RATIO), ..MULTIPLE },
    model("multiple_at_77.7", Matching::Multiple, 0.0, 0.777),
    Model {
        papers_ratio: Some(PAPERS_RATIO),
        papers_diagnostic: Some(113.0),
        ..model("multiple_noise_0.79", Matching::Multiple, 0.79, 0.71)
    },
    model("multiple_noise_1", Matching::Multiple, 1.0, 0.71),
    model("max", Matching::Max, 0.0, 0.71),
    model("multiple_at_62", Matching::Multiple, 0.0, 0.62),
    model("multiple_at_82", Matching::Multiple, 0.0, 0.82),
    model("multiple_noise_0.5", Matching::Multiple, 0.5, 0.71),
];

/// All runs of one model.
struct Outcome<'a> {
    model: &'a Model,
    contrast: f64,
    runs: Vec<SimulatedRun>,
}

impl Outcome<'_> {
    fn measure(&self, group: usize, measure: SummaryMeasure) -> Option<SummaryEstimate> {
        SummaryEstimate::of_runs(
            self.runs
                .iter()
                .filter_map(|run| Some(run.portrait.summaries[group].as_ref()?.measure(measure)?.value)),
        )
    }

    fn diagnostic(&self) -> Option<SummaryEstimate> {
        SummaryEstimate::of_runs(
            self.runs.iter().filter_map(|run| Some(run.diagnostic?.follow_multiple as f64)),
        )
    }

    fn label(&self) -> String {
        let Model { matching, internal_noise, accuracy, .. } = self.model;
        let noise =
            if *internal_noise > 0.0 { format!(", internal noise {internal_noise}") } else { String::new() };
        format!("{} rule, {} correct{noise}", matching.name(), percent(*accuracy))
    }

    /// Its label, its contrast, and the accuracy that it reached.
    fn cells(&self) -> impl Iterator<Item = Cell> {
        let accuracy = mean(self.runs.iter().map(|run| run.accuracy));
        [Cell::Text(self.label()), Cell::Number(rounded(self.contrast)), Cell::Number(percent(accuracy))]
            .into_iter()
    }
}

struct Experiment<'a> {
    name: &'static str,
    study: Study,
    trials: usize,
    outcomes: Vec<Outcome<'a>>,
}

impl<'a> Experiment<'a> {
    fn run(
        setup: &Setup<'_>,
        name: &'static str,
        kind: StudyKind,
        trials: usize,
        models: &'a [Model],
    ) -> Result<Self> {
        let Setup { options, monitor, .. } = *setup;
        let (study, runs) = (setup.study(kind, name)?, options.runs.unwrap_or(RUNS));
        let shortcut = ProjectedSimulation::new(&study.stimuli("simulate")?.task)?;
        monitor.start(&format!("Simulating the {name}"), models.len() * runs as usize);
        let outcomes = models.par_iter().with_max_len(1).map(|model| {
            let setting = shortcut.setting(model.matching, model.internal_noise, model.accuracy)?;
            let key = Key::named(options.seed, name).branch(model.name);
            let run = |number| {
                shortcut
                    .run(&setting, trials, DIAGNOSTIC_TRIALS, key.at(number).branch("run"))
                    .inspect(|_| monitor.advance(1))
            };
            let runs = (0..runs).into_par_iter().map(run).collect::<std::result::Result<_, _>>()?;
            Ok(Outcome { model, contrast: setting.contrast, runs })
        });
        Ok(Self { name, outcomes: outcomes.collect::<Result<_>>()?, study, trials })
    }

    /// The stimuli, and the images of the first run of the paper's two models.
    fn figures(&self, page: &mut Page<'_>) -> Result<()> {
        let stimuli = self.study.stimuli("show")?;
        let member_names: Vec<String> = StudyInfo::new(&self.study, &[]).signal_names;
        let mut sampler = stimuli.uniform(Key::named(self.study.settings.seed, "samples"))?;
        for (signal, name) in (0..).zip(&member_names) {
            let svg =
                picture_figure(name, &stimuli.on_screen(stimuli.task.signals()[signal].picture.clone()));
            page.figure(
                &format!("{}-signal{signal}", self.name),
                &svg,
                "A signal at full contrast, as it lies on the screen.",
            )?;
        }
        for (signal, name) in (0..).zip(&member_names) {
            let trial = Trial { signal: Some(signal), level: 0.3, ..sampler.next_trial() };
            page.figure(
                &format!("{}-stimulus{signal}", self.name),
                &picture_figure(name, &stimuli.picture(&trial)?),
                "A stimulus at a contrast of 0.3, far above threshold.",
            )?;
        }
        page.add(Block::Subheading(format!("One run of {}", count(self.trials, "trial"))));
        let portraits = self.outcomes[..2]
            .iter()
            .map(|outcome| (format!("The {} rule", outcome.model.matching.name()), &outcome.runs[0].portrait))
            .collect();
        let gallery = Gallery {
            stem: self.name,
            shape: self.study.design.shape(),
            member_names: &member_names,
            portraits,
        };
        gallery.bins(page)?;
        gallery.summaries(page, true)?;
        page.add(Block::Subheading("All runs".to_owned()));
        Ok(())
    }
}

fn printed(number: Option<f64>) -> Cell {
    Cell::Number(number.map_or_else(String::new, |number| number.to_string()))
}

/// Points with bars of two standard deviations.
fn series(label: &str, estimates: impl Iterator<Item = (f64, Option<SummaryEstimate>)>) -> Series {
    let mut known: Vec<_> = estimates.filter_map(|(x, estimate)| Some((x, estimate?))).collect();
    known.sort_by(|a, b| a.0.total_cmp(&b.0));
    let points = known.into_iter().map(|(x, estimate)| (x, estimate.value, estimate.sd.unwrap_or(0.0)));
    Series::with_error_bars(label, Style::Points, points)
}

fn describe_squares(page: &mut Page<'_>, index: &mut Index, squares: &Experiment<'_>) -> Result<()> {
    page.heading("Four squares");
    page.text("One of four squares is brighter, and the observer says whether it is at the top or the bottom. The ratio is the summary's mean over the square shown, divided by that over its neighbour in the same category.");
    squares.figures(page)?;
    let mut rows = Vec::new();
    for outcome in &squares.outcomes {
        let (model, ratio, diagnostic) =
            (outcome.model, outcome.measure(0, SummaryMeasure::Ratio), outcome.diagnostic());
        note(index, format!("squares.ratio.{}", model.name), model.papers_ratio, ratio);
        note(index, format!("squares.diagnostic.{}", model.name), model.papers_diagnostic, diagnostic);
        note(index, format!("squares.contrast.{}", model.name), None, Some(exact(outcome.contrast)));
        let numbers = [
            Cell::Number(with_sd(ratio)),
            printed(model.papers_ratio),
            Cell::Number(with_sd(diagnostic)),
            printed(model.papers_diagnostic),
        ];
        rows.push(outcome.cells().chain(numbers).collect());
    }
    page.table(
        &[
            "Observer",
            "Contrast",
            "Correct",
            "Ratio (SD)",
            "Paper",
            "Diagnostic trials won, of 135 (SD)",
            "Paper",
        ],
        rows,
    );
    page.text("The paper's figures in the row with internal noise 0.79 are those of its people; its models have no internal noise. Diagnostic trials are those on which the two rules conflict most, and are won if the answer follows the multiple rule.");

    let of_multiple = |label, keep: fn(&Model) -> bool| {
        let chosen = squares
            .outcomes
            .iter()
            .filter(|outcome| outcome.model.matching == Matching::Multiple && keep(outcome.model));
        series(label, chosen.map(|outcome| (outcome.contrast, outcome.measure(0, SummaryMeasure::Ratio))))
    };
    let series = vec![
        of_multiple("higher accuracy", |model| model.internal_noise == 0.0),
        of_multiple("internal noise, 71% correct", |model| model.internal_noise > 0.0),
    ];
    let chart = Chart {
        title: "The multiple rule",
        x_label: "contrast",
        y_label: "ratio",
        series,
        reference: Some(PAPERS_RATIO),
        ..Chart::default()
    };
    page.figure("squares-ratio", &chart.svg(), "The ratio grows with contrast, whatever raises it. Dotted: the paper's 2.5. Bars are two standard deviations between runs.")
}

fn describe_gabors(page: &mut Page<'_>, index: &mut Index, gabors: &Experiment<'_>) -> Result<()> {
    const GROUPS: [&str; 2] = ["high", "low"];
    page.heading("Gabors");
    page.text("A Gabor of high or low frequency is tilted left or right, and the observer names the frequency. The paper finds no effect of orientation for the single rule and a large one for the multiple rule, whose size it only plots.");
    gabors.figures(page)?;
    let mut rows = Vec::new();
    for outcome @ Outcome { model, .. } in &gabors.outcomes {
        note(index, format!("gabors.contrast.{}", model.name), None, Some(exact(outcome.contrast)));
        for (group, frequency) in GROUPS.iter().enumerate() {
            for measure in SummaryMeasure::ALL {
                // The paper's ratio for Gabors is the Fourier one.
                let (name, paper) = match measure {
                    SummaryMeasure::FourierRatio => ("ratio", model.papers_ratio),
                    SummaryMeasure::Ratio => ("linear_ratio", None),
                    _ => (measure_name(measure), None),
                };
                note(
                    index,
                    format!("gabors.{name}.{frequency}.{}", model.name),
                    paper,
                    outcome.measure(group, measure),
                );
            }
            let numbers =
                SummaryMeasure::ALL.map(|measure| Cell::Number(with_sd(outcome.measure(group, measure))));
            let paper = Cell::Text(
                if model.papers_ratio.is_some() { "no effect" } else { "a large effect" }.to_owned(),
            );
            let frequency = Cell::Text((*frequency).to_owned());
            rows.push(outcome.cells().chain([frequency]).chain(numbers).chain([paper]).collect());
        }
    }
    page.table(
        &[
            &["Observer", "Contrast", "Correct", "Frequency"],
            &SummaryMeasure::ALL.map(measure_label)[..],
            &["Paper"],
        ]
        .concat(),
        rows,
    );
    page.text("The Fourier ratio is the paper's measure. Amplitudes have a noise floor, which pulls it towards 1, so the ratio of regression weights stands beside it. Bandwidths are full widths at half height.");
    let of_model = |outcome: &Outcome<'_>| {
        series(
            outcome.model.matching.name(),
            (0..2).map(|group| (group as f64, outcome.measure(group, SummaryMeasure::FourierRatio))),
        )
    };
    let (series, x_names) =
        (gabors.outcomes.iter().map(of_model).collect(), GROUPS.map(str::to_owned).to_vec());
    let chart = Chart {
        x_label: "frequency",
        y_label: "Fourier ratio",
        series,
        reference: Some(1.0),
        x_names,
        ..Chart::default()
    };
    page.figure(
        "gabors-ratio",
        &chart.svg(),
        "The orientation shown over the other one. Bars are two standard deviations between runs.",
    )
}

/// Makes both studies in `folder`, writes the report, and gives its headline.
pub(super) fn reproduce(setup: &Setup<'_>, index: &mut Index) -> Result<String> {
    let Setup { options, results, .. } = *setup;
    let squares = Experiment::run(setup, "squares", StudyKind::Gold2006Squares, 16_000, &SQUARE_MODELS)?;
    let gabors = Experiment::run(setup, "gabors", StudyKind::Gold2006Gabors, 45_000, &[PROTOTYPE, MULTIPLE])?;
    let ratio = |model: usize| {
        squares.outcomes[model]
            .measure(0, SummaryMeasure::Ratio)
            .map_or("–".to_owned(), |ratio| format!("{:.2}", ratio.value))
    };
    let headline = format!(
        "In the four-square task at 71% correct, the single rule gives a ratio of {} and the multiple rule (the paper's Eq. 1) {}, where the paper prints 1 and about {PAPERS_RATIO}. The multiple rule gives {} at 77.7% correct, and {} at 71% with an internal noise of 0.79.",
        ratio(0),
        ratio(1),
        ratio(2),
        ratio(3),
    );
    let mut page = Page::new("Gold, Cohen & Shiffrin (2006), reproduced", results);
    page.add(Block::Verdict(headline.clone(), true));
    page.text("The paper's claim is that a classification image leans to the member shown only if the observer has several templates for a category. Its printed ratio needs a higher contrast than its model's own threshold, such as a noisy observer needs. That suggests, though the paper does not say so, that its model ran at its people's contrast.");
    describe_squares(&mut page, index, &squares)?;
    describe_gabors(&mut page, index, &gabors)?;
    page.heading("Methods");
    page.add(Block::Quote(format!(
        "Each model observer was run {} times with revcor {} (seed {}), at the fixed contrast that gives its accuracy. Observers see a stimulus only through its projection on the four signals, so trials were run in that span and each bin then received the noise outside it; this is exact. Stimuli were not clipped. Internal noise is Gaussian, in units of the decision variable's standard deviation within a signal.",
        options.runs.unwrap_or(RUNS), env!("CARGO_PKG_VERSION"), options.seed,
    )));
    page.text("Where the paper is silent, these are our choices. The prototype is the mean of a category's signals. The eight bins have equal weights in a summary. Gabors have cosine phase and a standard deviation of a sixth of the image. The Fourier ratio uses plain dot products of amplitudes up to 8 cycles per image. Diagnostic trials are ranked by the difference between the two rules' decision variables.");
    page.text("The folders squares/ and gabors/ beside results/ are the two experiments as studies.");
    page.add(Block::References(vec![GOLD_2006]));
    page.finish().map(|()| headline)
}
