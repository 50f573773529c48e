//! `revcor simulate`: model observers take part in a study.

mod settings;
mod spec;

use rayon::prelude::*;
use revcor_core::design::Mode;
use revcor_core::design::{Record, Staircase};
use revcor_core::random::Key;
use spec::Model;

use crate::store::{Access, ObserverEntry, Session, Source};
use crate::study::{MAX_TRIALS, Stimuli};
use crate::{Error, Monitor, Result, Study, wording};

/// What may be chosen for a simulation.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct Simulation {
    /// The model observer, as `KIND` or `KIND:setting=value,...`
    ///
    /// Kinds: `template` matches the stimulus with templates (the default in noise); `region` uses some parts
    /// of it (the default for Bubbles); `exemplar` stores the stimuli that it got feedback on; `count` is
    /// helped by the level alone; `blind` guesses.
    ///
    /// Settings of all: internal_noise (1), bias, drift, learning, lapse, repeat (0).
    /// Of `template`: rule=single|multiple|max, or file=IMAGE.
    /// For Bubbles, `correlator` is the observer of Wang et al. (2011), with noise (3.7 at 240x375).
    /// Of `exemplar`: width (1), memory.
    /// Of `region`: at=72x157+168x157 and radius=PX, or file=MASK. Write at.happy=... for one category,
    /// and band=N for one band of multi-scale Bubbles.
    #[arg(long, value_name = "SPEC")]
    pub observer: Option<String>,
    /// Run at the fixed contrast that gives this observer this share correct, in place of the staircase
    #[arg(long, value_name = "SHARE")]
    pub accuracy: Option<f64>,
    /// How many participants to add [default: 1]
    #[arg(long, value_name = "N")]
    pub participants: Option<usize>,
    /// Trials for each, and for each method [default: the study's]
    #[arg(long, value_name = "N")]
    pub trials: Option<usize>,
    /// Another seed gives the same participants other noise and other luck
    #[arg(long, value_name = "S", default_value_t = 0)]
    pub seed: u64,
    /// Put these participants in a group, for `analyze --by group`
    #[arg(long, value_name = "NAME")]
    pub group: Option<String>,
    /// First remove the simulated participants that the study has
    #[arg(long)]
    pub replace: bool,
}

/// Adds simulated participants to a study, all or none.
///
/// # Errors
/// Fails if the study was imported, if the observer is wrong or cannot do the task, or past the limit of trials.
pub fn simulate(study: &Study, options: &Simulation, monitor: &dyn Monitor) -> Result<()> {
    let stimuli = study.stimuli("simulate")?;
    let model = Model::new(options.observer.as_deref(), options.accuracy, stimuli, &study.categories())?;
    let staircase = model.threshold.map_or(Ok(stimuli.staircase.clone()), Staircase::fixed)?;
    let session = |key, ordinal| {
        stimuli.session(key, ordinal, &staircase, options.trials.map(|trials| trials.min(MAX_TRIALS + 1)))
    };
    let (participants, trials) =
        (options.participants.unwrap_or(1), session(Key::named(0, ""), 0)?.most_trials());
    let mut earlier = study.store(Access::Read)?.participants(&study.fingerprint)?;
    earlier.retain(|participant| {
        participant.source == Source::Simulated && participant.is_current && !options.replace
    });
    let (added, kept) =
        (participants.saturating_mul(trials), earlier.iter().map(|participant| participant.trials).sum());
    if added == 0 || added.saturating_add(kept) > MAX_TRIALS {
        let cause = format!("a study holds 1 to {} simulated trials", wording::thousands(MAX_TRIALS));
        return Err(Error::input("--participants and --trials", cause, "Choose other numbers"));
    }

    monitor.start("Simulating", added);
    let sessions =
        (earlier.len()..earlier.len() + participants).into_par_iter().with_max_len(1).map(|index| {
            let name = format!("sim{}", index + 1);
            let key =
                Key::named(study.settings.seed, "simulated").branch(&options.seed.to_string()).branch(&name);
            let (mut sampler, observer) = (session(key, index)?, (model.observer.as_ref(), &model.habits));
            let progress = |trials| monitor.advance(trials);
            let records = revcor_core::observer::simulate(
                &stimuli.task,
                &mut sampler,
                observer,
                trials,
                key.branch("observer"),
                &progress,
            )?;
            let attributes = options.group.iter().map(|group| ("group".to_owned(), group.clone())).collect();
            Ok(Session { name, records, attributes, ..Session::default() })
        });
    let sessions = sessions.collect::<Result<Vec<_>>>()?;
    let fixed = model.threshold.map_or_else(String::new, |contrast| {
        format!(" at its threshold, contrast {}", wording::rounded(contrast))
    });
    let entry = ObserverEntry { spec: format!("{}{fixed}", model.spec), truth: model.truth(stimuli) };
    study.store(Access::Write)?.add(&study.fingerprint, Some(&entry), &sessions, options.replace)?;

    let added: usize = sessions.iter().map(|session| session.records.len()).sum();
    let correct = sessions
        .iter()
        .flat_map(|session| &session.records)
        .filter(|record| record.correct == Some(true))
        .count();
    let accuracy = if stimuli.task.signals().is_empty() {
        String::new()
    } else {
        format!(": {} correct", wording::percent(correct as f64 / added as f64))
    };
    let size = format!(
        "{} of {}",
        wording::count(participants, "participant"),
        wording::count(added / participants, "trial")
    );
    monitor.say(&format!("Simulated {size} with the observer `{}`{fixed}{accuracy}.", model.spec));
    let failed = sessions.iter().filter(|session| {
        session.records.last().is_some_and(|record| record.trial.mode() == Some(Mode::Practice))
    });
    if let failed @ 1.. = failed.count() {
        monitor.warn(&format!("{failed} of them failed the practice, and went no further."));
    }
    if !earlier.is_empty() && options.group.is_none() {
        let earlier = wording::count(earlier.len(), "earlier simulated participant");
        monitor
            .warn(&format!("`analyze` will pool these with the study's {earlier}. --replace starts afresh."));
    }
    Ok(())
}

/// One session of the usual observer, which is not stored.
pub(crate) fn rehearse(study: &Study, stimuli: &Stimuli) -> Result<Vec<Record>> {
    const TRIALS: usize = 3000;
    let (model, key) =
        (Model::new(None, None, stimuli, &study.categories())?, Key::named(study.settings.seed, "rehearsal"));
    let mut session = stimuli.session(key, 0, &stimuli.staircase, Some(TRIALS))?;
    let (observer, trials) = ((model.observer.as_ref(), &model.habits), session.most_trials());
    Ok(revcor_core::observer::simulate(
        &stimuli.task,
        &mut session,
        observer,
        trials,
        key.branch("observer"),
        &|_| (),
    )?)
}
