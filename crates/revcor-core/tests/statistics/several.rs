//! One template or several: seeded checks against known answers.

use revcor_core::algebra::project;
use revcor_core::{
    Curvature, CurvatureForm, Generator, Key, KnownCategories, Matching, ProjectedTrials, Recovery, Shape,
    TemplateCount, TrialBasis, Unanswerable, compare_rules, diagnostic_trials, recover_templates,
    several_templates,
};

use crate::models::matcher::{CLIPPED, GAMMA, Habits, LINEAR, Observer, Session};
use crate::models::patterns::Patterns;

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

const FORMS: [CurvatureForm; 2] = [CurvatureForm::Directed, CurvatureForm::Omnibus];

fn span(signals: &Patterns) -> Outcome<TrialBasis> {
    Ok(TrialBasis::of_signals(&signals.pictures, &signals.categories)?)
}

fn wide(signals: &Patterns) -> Outcome<TrialBasis> {
    Ok(TrialBasis::for_recovery(signals.shape, &signals.pictures, &signals.categories)?)
}

fn session(space: &TrialBasis, signals: &Patterns, habits: Habits, count: usize) -> Outcome<Session> {
    Ok(Observer::new(space, signals, signals, habits)?
        .session(count, &mut Key { seed: 1, stream: 0, number: 0 }.generator()))
}

fn run<'a>(
    space: &'a TrialBasis,
    signals: &Patterns,
    habits: Habits,
    count: usize,
) -> Outcome<ProjectedTrials<'a>> {
    Ok(session(space, signals, habits, count)?.trials(space)?)
}

/// Four standard errors of a proportion, which correct code misses for one seed in 16,000.
fn margin(rate: f64, runs: u64) -> f64 {
    4.0 * (rate * (1.0 - rate) / runs as f64).sqrt()
}

fn rejected(runs: u64, test: impl Fn(&mut Generator) -> Option<Curvature>) -> f64 {
    let p_values: Vec<f64> = (0..runs)
        .filter_map(|run| test(&mut Key { seed: 2, stream: run, number: 0 }.generator()))
        .map(Curvature::p)
        .collect();
    assert!(p_values.len() as u64 * 10 > runs * 9, "too many runs gave no result");
    p_values.iter().filter(|&&p| p < 0.05).count() as f64 / p_values.len() as f64
}

#[test]
fn rules_follow_the_papers_equations() -> Outcome {
    let categories = KnownCategories::new(&[vec![2.0, 0.0], vec![0.0, 2.0], vec![0.0, 0.0]], &[0, 0, 1])?;
    // At contrast ½ the two signals have a = 1 and 0; their mean has a = (2 − ½·2/2) / 2.
    let expected = [
        (Matching::Single, 0.75),
        (Matching::Multiple, ((1.0 + 1.0_f64.exp()) / 2.0).ln()),
        (Matching::Max, 1.0),
    ];
    for (rule, expected) in expected {
        let mut evidence = [f64::NAN; 2];
        rule.evidence(&[3.0, 1.0, 0.0], 0.5, &categories, &mut evidence);
        assert!((evidence[0] - expected).abs() < 1e-12 && evidence[1] == 0.0, "{rule:?} gave {evidence:?}");
    }
    Ok(())
}

#[test]
fn the_basis_is_orthonormal_and_holds_dependent_and_blank_signals() -> Outcome {
    let mut signals = Patterns::letters();
    let sum = signals.pictures[0].iter().zip(&signals.pictures[2]).map(|(a, b)| a + 0.3 * b).collect();
    signals.pictures.extend([sum, vec![0.0; signals.shape.samples()]]);
    signals.categories.extend([0, 2]);
    let space = wide(&signals)?;
    assert_eq!((space.span(), space.basis().len()), (4, 128));
    assert_eq!(space.basis()[..4], *span(&signals)?.basis());
    // Rounding to f32 is worth 10⁻⁷, and normalising a short remainder magnifies it at most 32 times.
    for (i, vector) in space.basis().iter().enumerate() {
        let products = project(space.basis(), vector);
        assert!(products.iter().enumerate().all(|(j, product)| (product - f64::from(i == j)).abs() < 1e-4));
    }
    assert!((space.captured() - 1.0).abs() < 1e-6);
    Ok(())
}

#[test]
fn a_large_span_is_reduced_and_says_so() -> Outcome {
    let space = span(&Patterns::blobs(2, 100, 1))?;
    // The strongest 64 of 200 axes hold more than their share.
    assert!(space.span() == 64 && (0.32..1.0).contains(&space.captured()));
    Ok(())
}

#[test]
fn one_template_is_rejected_at_the_nominal_rate() -> Outcome {
    const RUNS: u64 = 500;
    for signals in [Patterns::squares(), Patterns::detection(), Patterns::blobs(3, 2, 1)] {
        let space = span(&signals)?;
        // Some quirks leave the observer unable to do the task.
        let quirky = |seed| {
            Observer::new(
                &space,
                &signals,
                &signals.lopsided().with_quirks(seed),
                Habits::messy(Matching::Single),
            )
        };
        let observer = (1..10).find_map(|seed| quirky(seed).ok()).ok_or("no observer")?;
        for form in FORMS {
            let rate =
                rejected(RUNS, |generator| several_templates(&observer.run(400, generator), form).ok());
            assert!(rate > 0.0 && rate < 0.05 + margin(0.05, RUNS), "{form:?} rejected {rate}");
        }
    }
    Ok(())
}

#[test]
fn a_pool_of_different_single_templates_is_not_rejected() -> Outcome {
    const RUNS: u64 = 300;
    let signals = Patterns::squares();
    let space = span(&signals)?;
    let person =
        |seed| Observer::new(&space, &signals, &signals.with_quirks(seed), Habits::messy(Matching::Single));
    let people = (0..4).map(person).collect::<Result<Vec<_>, _>>()?;
    for form in FORMS {
        let rate = rejected(RUNS, |generator| {
            let each = people.iter().flat_map(|person| several_templates(&person.run(200, generator), form));
            Curvature::pool(&each.collect::<Vec<_>>())
        });
        assert!(rate < 0.05 + margin(0.05, RUNS), "{form:?} rejected {rate}");
    }
    Ok(())
}

#[test]
fn the_directed_test_finds_the_ideal_observer_in_110_trials() -> Outcome {
    const RUNS: u64 = 2000;
    let signals = Patterns::squares();
    let space = span(&signals)?;
    let observer = Observer::new(
        &space,
        &signals,
        &signals,
        Habits { display: Some(LINEAR), ..Habits::plain(Matching::Multiple) },
    )?;
    let power = rejected(RUNS, |generator| {
        several_templates(&observer.run(110, generator), CurvatureForm::Directed).ok()
    });
    assert!(power > 0.8 - margin(0.8, RUNS), "power {power}");
    Ok(())
}

#[test]
fn a_curve_on_each_sample_is_not_taken_for_several_templates() -> Outcome {
    let signals = Patterns::squares();
    let space = span(&signals)?;
    for display in [GAMMA, CLIPPED] {
        let z = |session: Session| -> Outcome<f64> {
            Ok(several_templates(&session.trials(&space)?, CurvatureForm::Directed)?
                .z()
                .ok_or("no direction")?
                .abs())
        };
        let [one, several] = [Matching::Single, Matching::Multiple].map(|rule| {
            session(&space, &signals, Habits { display: Some(display), ..Habits::plain(rule) }, 60_000)
        });
        let (one, several) = (one?, z(several?)?);
        let [unaware, aware] = [z(Session { powers: Vec::new(), ..one.clone() })?, z(one)?];
        // A standard normal z passes 3 for one seed in 370.
        assert!(aware < 3.0 && unaware > 4.0 && several > 10.0, "{aware}, {unaware} and {several}");
    }
    Ok(())
}

#[test]
fn swapping_the_responses_reverses_the_bend() -> Outcome {
    let signals = Patterns::squares();
    let space = span(&signals)?;
    let mut trials = session(&space, &signals, Habits::plain(Matching::Multiple), 1000)?;
    let z = several_templates(&trials.clone().trials(&space)?, CurvatureForm::Directed)?
        .z()
        .ok_or("no direction")?;
    trials.responses.iter_mut().for_each(|response| *response = 1 - *response);
    let swapped =
        several_templates(&trials.trials(&space)?, CurvatureForm::Directed)?.z().ok_or("no direction")?;
    // 80% power at 110 trials is a z of 2.8, hence about 8 at 1,000.
    assert!(z > 4.0 && (z + swapped).abs() < 0.05, "{z} became {swapped}");
    Ok(())
}

#[test]
fn the_true_rule_wins_the_comparison() -> Outcome {
    let signals = Patterns::blobs(3, 2, 1);
    let space = span(&signals)?;
    for (rule, other) in [(Matching::Single, Matching::Multiple), (Matching::Multiple, Matching::Single)] {
        let comparison = compare_rules(&run(&space, &signals, Habits::messy(rule), 4000)?)?;
        let (lead, doubled) =
            (comparison.advantage(rule, other), (comparison + comparison).advantage(rule, other));
        assert!(lead.log_ratio > 2.0 * lead.standard_error, "{rule:?} leads by {lead:?}");
        assert!((doubled.standard_error / lead.standard_error - 2.0_f64.sqrt()).abs() < 1e-12);
    }
    Ok(())
}

#[test]
fn noise_free_observers_win_all_diagnostic_trials_or_none() -> Outcome {
    let signals = Patterns::squares();
    let space = span(&signals)?;
    for (rule, wins) in [(Matching::Multiple, 135), (Matching::Single, 0)] {
        let trials = run(&space, &signals, Habits { internal_noise: 0.0, ..Habits::plain(rule) }, 16_000)?;
        let diagnostic = diagnostic_trials(&trials, 135)?;
        assert_eq!((diagnostic.kept, diagnostic.follow_multiple), (135, wins));
    }
    Ok(())
}

#[test]
fn recovery_follows_the_observer_and_not_the_signals() -> Outcome {
    let signals = Patterns::letters();
    let (space, templates) = (wide(&signals)?, signals.shifted(3, 2));
    let observer = Observer::new(&space, &signals, &templates, Habits::plain(Matching::Multiple))?;
    let recovery =
        recover_templates(&[&observer.run(4000, &mut Key { seed: 1, stream: 0, number: 0 }.generator())], 1)?;
    assert!(matches!(recovery.count, TemplateCount::Several { .. }));
    let fitted = recovery.fits[1].templates(&space);
    let likeness = |patterns: &Patterns| patterns.matched_to(&fitted).map_or(0.0, |matched| matched.1);
    // Handing back the signals would score 0.58 against the templates, and 1 against the signals.
    assert!(likeness(&templates) > 0.8 && likeness(&templates) > likeness(&signals));
    assert!(fitted.iter().flat_map(|template| &template.sd).all(|&sd| sd > 0.0 && sd.is_finite()));
    Ok(())
}

#[test]
fn one_template_is_a_finding_only_with_enough_trials() -> Outcome {
    let signals = Patterns::squares();
    let space = wide(&signals)?;
    let observer = Observer::new(&space, &signals, &signals, Habits::plain(Matching::Single))?;
    let ones = |count| {
        let recover = |run| {
            recover_templates(
                &[&observer.run(count, &mut Key { seed: 3, stream: run, number: 0 }.generator())],
                1,
            )
        };
        (0..10).flat_map(recover).filter(|recovery| recovery.count == TemplateCount::One).count()
    };
    // The expected z is below 2.8 at 100 trials and above 10 at 2,000. There, about one run in ten ends
    // otherwise by chance, and more than five of ten do so for one seed in 7,000.
    assert_eq!(ones(100), 0);
    assert!(ones(2000) >= 5);
    Ok(())
}

#[test]
fn recovery_does_not_depend_on_the_thread_count() -> Outcome {
    let signals = Patterns::squares();
    let space = wide(&signals)?;
    let people = [
        run(&space, &signals, Habits::messy(Matching::Max), 300)?,
        run(&space, &signals, Habits::messy(Matching::Multiple), 200)?,
    ];
    let with = |threads| -> Outcome<Recovery> {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build()?;
        Ok(pool.install(|| recover_templates(&people.each_ref(), 1))?)
    };
    assert_eq!(with(1)?, with(3)?);
    Ok(())
}

#[test]
fn trials_that_can_answer_nothing_are_explained() -> Outcome {
    let signals = Patterns::blobs(3, 2, 1);
    let space = span(&signals)?;
    let session = session(&space, &signals, Habits::plain(Matching::Multiple), 200)?;
    let trials = session.clone().trials(&space)?;
    let answering = |response: fn(usize) -> usize| {
        Session { responses: (0..200).map(response).collect(), ..session.clone() }.trials(&space)
    };
    let cases = [
        (answering(|_| 1)?, Unanswerable::OneResponse),
        (answering(|trial| trial % 2)?, Unanswerable::RareResponse { category: 2, answers: 0 }),
    ];
    for (trials, reason) in cases {
        assert_eq!(FORMS.map(|form| several_templates(&trials, form)), [Err(reason); 2]);
        assert_eq!(compare_rules(&trials), Err(reason));
        assert_eq!(recover_templates(&[&trials], 1), Err(reason));
    }
    let none = ProjectedTrials::new(&space, vec![], vec![], vec![], vec![])?;
    assert_eq!(compare_rules(&none), Err(Unanswerable::TooFewTrials { trials: 0, needed: 30 }));
    assert_eq!(recover_templates(&[&none], 1), Err(Unanswerable::TooFewTrials { trials: 0, needed: 100 }));
    assert_eq!(recover_templates(&[&none, &trials], 1)?.participants, 1);
    assert_eq!(diagnostic_trials(&trials, 10), Err(Unanswerable::NotTwoCategories));
    Ok(())
}

/// ProjectedTrials with responses that follow the sign of the first coordinate's noise.
fn by_hand(space: &TrialBasis, contrast: f64) -> Session {
    let (dimensions, mut generator) =
        (space.basis().len(), Key { seed: 4, stream: 0, number: 0 }.generator());
    let noise: Vec<f32> = (0..200 * dimensions).map(|_| generator.normal() as f32).collect();
    let responses = noise.chunks(dimensions).map(|trial| usize::from(trial[0] > 0.0)).collect();
    let shown = (0..200).map(|trial| trial % space.coordinates().len()).collect();
    Session { noise, powers: Vec::new(), shown, contrasts: vec![contrast; 200], responses }
}

#[test]
fn signals_that_predict_no_bend_are_explained() -> Outcome {
    let blanks = TrialBasis::for_recovery(Shape::new(8, 8)?, &[vec![0.0; 64], vec![0.0; 64]], &[0, 1])?;
    let parallel = [vec![1.0, 1.0], vec![1.0, -1.0], vec![-1.0, 1.0], vec![-1.0, -1.0]];
    for space in [blanks, TrialBasis::of_signals(&parallel, &[0, 0, 1, 1])?] {
        let trials = by_hand(&space, 1.0).trials(&space)?;
        assert_eq!(several_templates(&trials, CurvatureForm::Directed), Err(Unanswerable::NoCandidates));
        assert!(several_templates(&trials, CurvatureForm::Omnibus)?.p() > 0.0);
        assert_ne!(recover_templates(&[&trials], 1)?.count, TemplateCount::One);
    }
    let line = TrialBasis::of_signals(&[vec![1.0], vec![2.0], vec![0.0]], &[0, 0, 1])?;
    let trials = by_hand(&line, 1.0).trials(&line)?;
    assert_eq!(FORMS.map(|form| several_templates(&trials, form)), [Err(Unanswerable::TooFewDimensions); 2]);
    assert_eq!(recover_templates(&[&trials], 1)?.count, TemplateCount::CannotTell);
    Ok(())
}

#[test]
fn extreme_contrasts_give_finite_results() -> Outcome {
    let space = wide(&Patterns::squares())?;
    for contrast in [0.0, -1.0, 1e-12, 50.0, 9e4] {
        let trials = by_hand(&space, contrast).trials(&space)?;
        let recovery = recover_templates(&[&trials], 1)?;
        let templates: Vec<_> = recovery.fits.iter().map(|fit| fit.templates(&space)).collect();
        let tests = FORMS.map(|form| several_templates(&trials, form).map(Curvature::p));
        let all = format!("{tests:?} {:?} {recovery:?} {templates:?}", compare_rules(&trials)?);
        assert!(!all.contains("NaN") && !all.contains("inf"), "at contrast {contrast}");
    }
    Ok(())
}

#[test]
fn malformed_input_is_refused() -> Outcome {
    let signals = Patterns::squares();
    for categories in [&[0, 0, 0, 0][..], &[0, 0, 2, 2], &[0, 1]] {
        assert!(TrialBasis::of_signals(&signals.pictures, categories).is_err());
    }
    assert!(TrialBasis::of_signals(&[], &[]).is_err());
    assert!(TrialBasis::for_recovery(Shape::new(3, 3)?, &signals.pictures, &signals.categories).is_err());
    let space = span(&signals)?;
    let good = by_hand(&space, 1.0);
    let faults: [fn(&mut Session); 6] = [
        |trials| trials.noise.truncate(10),
        |trials| trials.noise[3] = f32::NAN,
        |trials| trials.noise.iter_mut().for_each(|value| *value *= 0.2),
        |trials| trials.shown[0] = 4,
        |trials| trials.contrasts[0] = f64::INFINITY,
        |trials| trials.responses[0] = 2,
    ];
    for fault in faults {
        let mut bad = good.clone();
        fault(&mut bad);
        assert!(bad.trials(&space).is_err());
    }
    Ok(())
}
