//! `revcor new`: a study that runs as it is.

mod images;
mod ready;

use std::path::{Path, PathBuf};

use revcor_core::{Shape, within};

use crate::error::Blame;
use crate::study::settings::quoted;
use crate::study::{MAX_TRIALS, Staging};
use crate::{Error, Monitor, Result, wording};

/// The kinds of study.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Kind {
    /// Signals in noise, sorted into categories. Yes/no is a case of it
    Categories,
    /// Images seen through random apertures
    Bubbles,
    /// A drawn shape whose size, aspect, curvature and other features carry the noise
    Features,
    /// The four-square experiment of Gold, Cohen & Shiffrin (2006)
    Gold2006Squares,
    /// Their Gabor experiment
    Gold2006Gabors,
    /// The experiment of Wang et al. (2011): classic and TD Bubbles for each person, in counterbalanced order
    Wang2011,
    /// Their classic Bubbles alone
    Wang2011Classic,
    /// Their TD Bubbles alone
    Wang2011Td,
}

/// What may be chosen for a new study.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct NewStudy {
    /// A folder with a sub-folder of images for each category [default: revcor's drawn faces]
    #[arg(long, value_name = "FOLDER")]
    pub images: Option<PathBuf>,
    /// An image shown under the noise on every trial. On its own, it makes a yes/no judgement
    #[arg(long, value_name = "IMAGE")]
    pub base: Option<PathBuf>,
    /// Trials for each participant [default: what suits the kind]
    #[arg(long, value_name = "N")]
    pub trials: Option<usize>,
    /// Scale all images to cover this size, and crop their centres
    #[arg(long, value_name = "WxH", value_parser = crate::import::parse_size)]
    pub size: Option<Shape>,
    /// A bubble's standard deviation in pixels [default: 16 for 240x375, and in proportion]
    #[arg(long, value_name = "PX")]
    pub sigma: Option<f64>,
    /// For multi-scale Bubbles, the number of octave bands. --sigma is then that of the finest
    #[arg(long, value_name = "N")]
    pub bands: Option<u8>,
    /// The seed of all noise [default: a random one]
    #[arg(long, value_name = "S", value_parser = clap::value_parser!(u64).range(..=i64::MAX as u64))]
    pub seed: Option<u64>,
}

/// The start of every new `study.toml`.
struct Heading {
    /// Quoted.
    title: String,
    seed: u64,
    trials: usize,
}

impl Kind {
    /// Its usual number of trials, and the options that it takes besides `--trials` and `--seed`.
    fn usual(self) -> (usize, &'static [&'static str]) {
        match self {
            Self::Categories => (1000, &["--images", "--base", "--size"]),
            Self::Bubbles => (1500, &["--images", "--size", "--sigma", "--bands"]),
            Self::Wang2011 | Self::Wang2011Classic => (4500, &["--images", "--size", "--sigma"]),
            Self::Wang2011Td => (images::TD_TRIALS, &["--images", "--size", "--sigma"]),
            Self::Features => (400, &[]),
            Self::Gold2006Squares => (4000, &[]),
            Self::Gold2006Gabors => (15_000, &[]),
        }
    }
}

/// Makes a study in `folder`.
///
/// # Errors
/// Fails if the folder already holds a study, or if the images cannot be read or differ in size.
pub fn create(kind: Kind, folder: &Path, options: &NewStudy, monitor: &dyn Monitor) -> Result<()> {
    let (usual_trials, taken) = kind.usual();
    let given = [
        ("--images", options.images.is_some()),
        ("--base", options.base.is_some()),
        ("--size", options.size.is_some()),
        ("--sigma", options.sigma.is_some()),
        ("--bands", options.bands.is_some()),
    ];
    if let Some((option, _)) = given.iter().find(|(option, given)| *given && !taken.contains(option)) {
        let takes = wording::list(taken.iter().chain(&["--trials", "--seed"]));
        return Err(Error::input(option, format!("this kind of study takes only {takes}"), "Leave it out"));
    }
    let trials = options.trials.unwrap_or(usual_trials);
    within("trials", trials, 1..=MAX_TRIALS).blame("--trials", "Choose another number")?;
    let staging = Staging::new(folder)?;
    let heading =
        Heading { title: quoted(&staging.title()), seed: options.seed.map_or_else(random_seed, Ok)?, trials };
    let settings = match kind {
        Kind::Features => ready::features(heading),
        Kind::Gold2006Squares => ready::squares(&staging, heading)?,
        Kind::Gold2006Gabors => ready::gabors(&staging, heading)?,
        _ => images::settings(kind, &staging, heading, options, monitor)?,
    };
    let study = staging.open(&settings)?;
    staging.commit()?;

    let stimuli = study.stimuli("describe")?;
    let described = (0..).zip(study.categories()).map(|(category, name)| {
        let members = stimuli.task.signals().iter().filter(|signal| {
            signal.category == category && signal.picture.values().iter().any(|&value| value != 0.0)
        });
        format!("{name} ({})", wording::count(members.count(), "member"))
    });
    monitor.say(&format!(
        "Made {}: {}{} of {}.",
        folder.display(),
        if stimuli.schedule.has_episodes() { "up to " } else { "" },
        wording::count(stimuli.most_trials()?, "trial"),
        study.design.size()
    ));
    monitor.say(&format!("Categories: {}.", wording::list(described)));
    Ok(())
}

/// Under 2⁵³, so that it survives JSON and spreadsheets.
fn random_seed() -> Result<u64> {
    getrandom::u64()
        .map(|bits| bits >> 11)
        .map_err(|error| Error::input("the system's randomness", error, "Give --seed"))
}
