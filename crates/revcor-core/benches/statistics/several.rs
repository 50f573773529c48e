//! The power, recovery and speed of the `several` module. TABLE is `all`, `power`, `rules`, `recovery`, `verdicts`
//! or `speed`.

use std::time::Instant;

use revcor_core::{
    Curvature, CurvatureForm, Generator, Key, Matching, ProjectedTrials, TemplateCount, TrialBasis,
    compare_rules, diagnostic_trials, recover_templates, several_templates,
};

use crate::models::matcher::{Habits, LINEAR, Observer, crowd, ratio_test};
use crate::models::patterns::Patterns;
use crate::{Outcome, argument, header};

type Table = fn(&Bench) -> Outcome;

const FORMS: [CurvatureForm; 2] = [CurvatureForm::Directed, CurvatureForm::Omnibus];

pub fn print() -> Outcome {
    let bench =
        Bench { seed: argument(3, "2027").parse()?, share: argument(4, "1").parse()?, only: argument(5, "") };
    let tables: [(&str, Table); 5] = [
        ("power", power),
        ("rules", rules),
        ("recovery", recovery),
        ("verdicts", verdicts),
        ("speed", speed),
    ];
    for (name, table) in tables {
        if [name, "all"].contains(&argument(2, "all").as_str()) {
            println!("\n### {name}\n");
            table(&bench)?;
        }
    }
    Ok(())
}

struct Bench {
    seed: u64,
    share: f64,
    only: String,
}

impl Bench {
    /// A generator for each run, different for each cell of each table.
    fn runs(&self, full: usize, cell: impl std::fmt::Debug) -> impl Iterator<Item = Generator> {
        let hash = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
        let seed = format!("{} {cell:?}", self.seed).bytes().fold(0, hash);
        (0..(full as f64 * self.share).ceil() as u64)
            .map(move |run| Key { seed, stream: run, number: 0 }.generator())
    }

    fn chosen(&self, cases: Vec<Case>) -> impl Iterator<Item = Case> {
        cases.into_iter().filter(|case| case.name.contains(&self.only))
    }
}

/// An observer in a task.
struct Case {
    name: String,
    signals: Patterns,
    templates: Patterns,
    habits: Habits,
}

impl Case {
    fn new(name: &str, signals: &Patterns, templates: &Patterns, habits: Habits) -> Self {
        Self { name: name.into(), signals: signals.clone(), templates: templates.clone(), habits }
    }

    fn span(&self) -> Outcome<TrialBasis> {
        Ok(TrialBasis::of_signals(&self.signals.pictures, &self.signals.categories)?)
    }

    fn wide_space(&self) -> Outcome<TrialBasis> {
        Ok(TrialBasis::for_recovery(self.signals.shape, &self.signals.pictures, &self.signals.categories)?)
    }

    fn observer<'a>(&self, space: &'a TrialBasis) -> Outcome<Observer<'a>> {
        Observer::new(space, &self.signals, &self.templates, self.habits)
    }
}

fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let (sum, count) = values.into_iter().fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    sum / count
}

/// The percentage of the runs that gave a p value in which it is below 5%.
fn rejected(p_values: impl IntoIterator<Item = Option<f64>>) -> f64 {
    100.0 * mean(p_values.into_iter().flatten().map(|p| f64::from(p < 0.05)))
}

fn p_values(trials: &ProjectedTrials) -> [Option<f64>; 2] {
    FORMS.map(|form| several_templates(trials, form).ok().map(Curvature::p))
}

fn both_forms(runs: &[[Option<f64>; 2]]) -> String {
    let [directed, omnibus] = [0, 1].map(|form| rejected(runs.iter().map(|run| run[form])));
    format!("{directed:.1} / {omnibus:.1}")
}

/// Percent rejected, directed / omnibus, for each case and number of trials.
fn rejection_table(bench: &Bench, cases: Vec<Case>, sizes: &[usize], runs: usize) -> Outcome {
    let titles: Vec<String> = sizes.iter().map(|size| format!("{size} trials")).collect();
    header(&["Observer"].into_iter().chain(titles.iter().map(String::as_str)).collect::<Vec<_>>());
    for case in bench.chosen(cases) {
        let space = if case.name.contains("wide basis") { case.wide_space()? } else { case.span()? };
        let observer = case.observer(&space)?;
        let cell = |&size: &usize| {
            let runs =
                bench.runs(runs, (&case.name, size)).map(|mut g| p_values(&observer.run(size, &mut g)));
            both_forms(&runs.collect::<Vec<_>>())
        };
        println!("| {} | {} |", case.name, sizes.iter().map(cell).collect::<Vec<_>>().join(" | "));
    }
    Ok(())
}

fn power(bench: &Bench) -> Outcome {
    // With a display, the test pays for its allowance for a curve, as it does in a study.
    let (squares, plain) =
        (Patterns::squares(), Habits { display: Some(LINEAR), ..Habits::plain(Matching::Multiple) });
    header(&["Internal noise", "Contrast", "ProjectedTrials", "Directed / omnibus", "The paper's ratio"]);
    for (internal_noise, sizes) in
        [(0.0, &[70, 110][..]), (1.0, &[70, 100, 110, 120, 200, 280]), (2.0, &[200, 280])]
    {
        let case = Case::new("", &squares, &squares, Habits { internal_noise, ..plain });
        let space = case.span()?;
        let observer = case.observer(&space)?;
        // A square of unit contrast has a norm of 4 / 0.2 noise SDs.
        let contrast = observer.threshold() / 20.0;
        for &size in sizes {
            let runs = bench
                .runs(if size == 110 { 20_000 } else { 4000 }, (internal_noise, size))
                .map(|mut g| observer.session(size, &mut g));
            let (ratio, ours): (Vec<_>, Vec<_>) =
                runs.map(|t| (Some(ratio_test(&space, &t)), p_values(&t.trials(&space).unwrap()))).unzip();
            println!(
                "| {internal_noise} | {contrast:.4} | {size} | {} | {:.1} |",
                both_forms(&ours),
                rejected(ratio)
            );
        }
    }
    println!();
    let own = |name, signals: Patterns, habits| Case::new(name, &signals, &signals, habits);
    let cases = vec![
        own(
            "Squares, staircase, 5% lapses",
            squares.clone(),
            Habits { staircase: true, lapses: 0.05, ..plain },
        ),
        own("Squares, wide basis", squares.clone(), plain),
        own("Gabors", Patterns::gabors(), plain),
        own("Letters", Patterns::letters(), plain),
        own("Sweeps", Patterns::sweeps(), plain),
        own("Yes/no", Patterns::detection(), plain),
        own("3 × 2 blobs", Patterns::blobs(3, 2, bench.seed), plain),
        own("5 × 10 blobs", Patterns::blobs(5, 10, bench.seed), plain),
    ];
    rejection_table(bench, cases, &[100, 300, 1000], 200)
}

fn rules(bench: &Bench) -> Outcome {
    header(&[
        "Task",
        "ProjectedTrials",
        "True rule",
        "Best: single / multiple / max",
        "A wrong rule leads it by 2 SE",
    ]);
    let (squares, three) = (Patterns::squares(), Patterns::blobs(3, 2, bench.seed));
    for (name, signals, size, staircase) in [
        ("Squares", &squares, 100, false),
        ("Squares", &squares, 2000, false),
        ("3 × 2 blobs, staircase", &three, 500, true),
    ] {
        let space = TrialBasis::of_signals(&signals.pictures, &signals.categories)?;
        for rule in Matching::ALL {
            let observer =
                Observer::new(&space, signals, signals, Habits { staircase, ..Habits::plain(rule) })?;
            let runs = bench.runs(300, (name, size, rule));
            let runs: Vec<_> = runs.flat_map(|mut g| compare_rules(&observer.run(size, &mut g))).collect();
            let [a, b, c] =
                Matching::ALL.map(|best| 100.0 * mean(runs.iter().map(|run| f64::from(run.best() == best))));
            let leads = runs.iter().map(|run| run.advantage(run.best(), rule));
            let misled =
                100.0 * mean(leads.map(|lead| f64::from(lead.log_ratio > 2.0 * lead.standard_error)));
            println!("| {name} | {size} | {rule:?} | {a:.0} / {b:.0} / {c:.0} | {misled:.1} |");
        }
    }
    let case = Case::new("", &squares, &squares, Habits::plain(Matching::Multiple));
    let space = case.span()?;
    let observer = case.observer(&space)?;
    let runs =
        bench.runs(100, "diagnostic").flat_map(|mut g| diagnostic_trials(&observer.run(16_000, &mut g), 135));
    println!("\nDiagnostic trials won, of 135: {:.1}", mean(runs.map(|run| run.follow_multiple as f64)));
    Ok(())
}

/// Percent several / one / cannot tell.
fn verdict_shares(verdicts: &[TemplateCount]) -> String {
    let share = |verdict| 100.0 * mean(verdicts.iter().map(|&given| f64::from(given == verdict)));
    let (one, unknown) = (share(TemplateCount::One), share(TemplateCount::CannotTell));
    format!("{:.1} / {one:.1} / {unknown:.1}", (100.0 - one - unknown).abs())
}

fn recovery(bench: &Bench) -> Outcome {
    let plain = Habits::plain(Matching::Multiple);
    let messy = Habits::messy(Matching::Multiple);
    let (squares, gabors, letters) = (Patterns::squares(), Patterns::gabors(), Patterns::letters());
    let sweeps = Patterns::sweeps();
    let (pairs, triples) = (Patterns::blobs(3, 2, bench.seed), Patterns::blobs(2, 3, bench.seed));
    let cases = vec![
        Case::new("Squares", &squares, &squares, plain),
        Case::new("Squares, max rule", &squares, &squares, Habits::plain(Matching::Max)),
        Case::new("Squares, messy", &squares, &squares, messy),
        Case::new("Squares, inner corners", &squares, &squares.windowed(0.0, 0.0, 0.18), plain),
        Case::new("Squares, quirks", &squares, &squares.with_quirks(bench.seed), plain),
        Case::new("Gabors", &gabors, &gabors, plain),
        Case::new("Gabors, shifted 2 px", &gabors, &gabors.shifted(2, 0), plain),
        Case::new("Letters", &letters, &letters, plain),
        Case::new("Letters, shifted 3 and 2 px", &letters, &letters.shifted(3, 2), plain),
        Case::new("Letters, blurred 4 px", &letters, &letters.blurred(4.0), plain),
        Case::new("Letters, left part", &letters, &letters.windowed(-0.2, 0.0, 0.2), plain),
        Case::new("Letters, quirks", &letters, &letters.with_quirks(bench.seed), plain),
        Case::new("Sweeps", &sweeps, &sweeps, plain),
        Case::new("Sweeps, shifted 3 px", &sweeps, &sweeps.shifted(0, 3), plain),
        Case::new("3 × 2 blobs", &pairs, &pairs, plain),
        Case::new("2 × 3 blobs", &triples, &triples, plain),
    ];
    header(&[
        "Observer",
        "r of the signals",
        "ProjectedTrials",
        "r (SD)",
        "Within 2 SD",
        "Several / one / cannot tell",
        "Number right",
    ]);
    for case in bench.chosen(cases) {
        let space = case.wide_space()?;
        let observer = case.observer(&space)?;
        let number = space.categories().members()[0].len();
        let baseline = case.templates.matched_to(&case.signals.as_templates()).ok_or("unmatched")?.1;
        for size in [1000, 2000] {
            let (mut correlations, mut covered, mut verdicts) = (Vec::new(), Vec::new(), Vec::new());
            for mut generator in bench.runs(20, (&case.name, size)) {
                let recovery = recover_templates(&[&observer.run(size, &mut generator)], bench.seed)?;
                let fitted = recovery.fits[number - 1].templates(&space);
                let (truths, r) = case.templates.matched_to(&fitted).ok_or("unmatched")?;
                let pixels = || {
                    let pairs = fitted.iter().zip(&truths);
                    pairs.flat_map(|(fit, truth)| fit.values.iter().zip(&fit.sd).zip(truth))
                };
                // The true templates have no scale in log odds, so they get the one that fits best.
                let scale =
                    mean(pixels().map(|((&v, _), t)| f64::from(v) * t)) / mean(pixels().map(|(_, t)| t * t));
                let inside =
                    pixels().map(|((v, sd), t)| f64::from((v - (scale * t) as f32).abs() <= 2.0 * sd));
                covered.push(100.0 * mean(inside));
                correlations.push(r);
                verdicts.push(recovery.count);
            }
            let r = mean(correlations.iter().copied());
            let sd = mean(correlations.iter().map(|each| (each - r).powi(2))).sqrt();
            let right = 100.0
                * mean(verdicts.iter().map(|&v| f64::from(v == TemplateCount::Several { at_least: number })));
            let (name, covered, shares) = (&case.name, mean(covered), verdict_shares(&verdicts));
            println!(
                "| {name} | {baseline:.2} | {size} | {r:.2} ({sd:.2}) | {covered:.0} | {shares} | {right:.0} |"
            );
        }
    }
    Ok(())
}

fn verdicts(bench: &Bench) -> Outcome {
    header(&["Observer", "ProjectedTrials", "Runs", "Several / one / cannot tell"]);
    let (squares, letters, detection) = (Patterns::squares(), Patterns::letters(), Patterns::detection());
    let (single, multiple) = (Habits::plain(Matching::Single), Habits::plain(Matching::Multiple));
    let messy = Habits::messy(Matching::Single);
    let three = Patterns::blobs(3, 2, bench.seed);
    let (quirky, blurred) = (letters.with_quirks(bench.seed), squares.blurred(2.5));
    let rows = [
        (
            Case::new("Single: squares", &squares, &squares, single),
            &[(100, 200), (500, 1000), (2000, 100)][..],
        ),
        (Case::new("Single: letters, quirks, messy", &letters, &quirky, messy), &[(1000, 200), (10_000, 20)]),
        (Case::new("Single: yes/no, messy", &detection, &detection, messy), &[(1000, 200)]),
        (Case::new("Single: 3 × 2 blobs", &three, &three, single), &[(1000, 100)]),
        (Case::new("Multiple: squares", &squares, &squares, multiple), &[(100, 200), (200, 200)]),
        (Case::new("Multiple: squares, blurred 2.5 cells", &squares, &blurred, multiple), &[(500, 100)]),
    ];
    let report = |name: &str, people: &[Observer], size: usize, runs: usize| {
        let runs = bench.runs(runs, (name, size)).flat_map(|mut generator| {
            let trials: Vec<_> = people.iter().map(|person| person.run(size, &mut generator)).collect();
            recover_templates(&trials.iter().collect::<Vec<_>>(), bench.seed).map(|recovery| recovery.count)
        });
        let verdicts: Vec<_> = runs.collect();
        println!("| {name} | {} | {} | {} |", size * people.len(), verdicts.len(), verdict_shares(&verdicts));
    };
    for (case, sizes) in rows.iter().filter(|row| row.0.name.contains(&bench.only)) {
        let space = case.wide_space()?;
        let people = [case.observer(&space)?];
        sizes.iter().for_each(|&(size, runs)| report(&case.name, &people, size, runs));
    }
    let space = rows[0].0.wide_space()?;
    for (rule, runs) in [(Matching::Single, 100), (Matching::Multiple, 20)] {
        let name = format!("{rule:?}: squares, pool of 12");
        if name.contains(&bench.only) {
            report(&name, &crowd(&space, &squares, Habits::plain(rule), bench.seed), 200, runs);
        }
    }
    Ok(())
}

/// The shorter of two runs, in seconds.
fn time<T>(job: impl Fn() -> T) -> String {
    let once = |_| {
        let start = Instant::now();
        std::hint::black_box(job());
        start.elapsed().as_secs_f64()
    };
    format!("{:.3}", (0..2).map(once).fold(f64::INFINITY, f64::min))
}

fn speed(bench: &Bench) -> Outcome {
    header(&["Task", "ProjectedTrials", "Basis", "Directed", "Omnibus", "Rules", "Recovery"]);
    let (letters, five) = (Patterns::letters(), Patterns::blobs(5, 10, bench.seed));
    let own = |name, signals| Case::new(name, signals, signals, Habits::plain(Matching::Multiple));
    for (case, sizes) in [
        (own("Letters", &letters), &[2000, 45_000][..]),
        (own("5 × 10 blobs", &five), &[2000, 45_000]),
        (own("Letters, span only", &letters), &[1_000_000]),
    ] {
        if !case.name.contains(&bench.only) {
            continue;
        }
        let build = || if case.name.contains("span only") { case.span() } else { case.wide_space() };
        let space = build()?;
        let observer = case.observer(&space)?;
        for &size in sizes {
            let trials = observer.run(size, &mut Key { seed: bench.seed, stream: 0, number: 0 }.generator());
            let [directed, omnibus] = FORMS.map(|form| time(|| several_templates(&trials, form)));
            let (rules, recovery) =
                (time(|| compare_rules(&trials)), time(|| recover_templates(&[&trials], 0)));
            println!(
                "| {} | {size} | {} | {directed} | {omnibus} | {rules} | {recovery} |",
                case.name,
                time(build)
            );
        }
    }
    Ok(())
}
