//! `revcor new`: a study that runs as it is.

mod images;
mod ready;
mod two_image;

use std::path::{Path, PathBuf};

use revcor_core::{Shape, within};
pub use two_image::NewNoise;

use crate::error::Blame;
use crate::study::settings::quoted;
use crate::study::{MAX_TRIALS, SETTINGS_FILE, Staging, TrialFormat};
use crate::{Context, Created, Error, Result, wording};

/// A choice among a dozen images says several times as much as one between two, and takes longer.
const BRIEF_TRIALS: usize = 100;

/// The kinds of study.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Kind {
    /// People choose between noisy copies of a base image, or rate them
    TwoImage,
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
    /// An image shown under the noise on every trial. On its own, it makes a yes/no judgement. Give it
    /// several times for a two-image study of several bases
    #[arg(long, value_name = "IMAGE")]
    pub base: Vec<PathBuf>,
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
    /// For two-image: the kind of noise [default: sinusoid]
    #[arg(long, value_name = "KIND")]
    pub noise: Option<NewNoise>,
    /// For two-image: what a trial shows [default: pairs]
    #[arg(long)]
    pub format: Option<TrialFormat>,
    /// For two-image: the pairs on one screen. Brief-RC has 6 or 10 [default: 1]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=12))]
    pub pairs: Option<u32>,
    /// For two-image ratings: the points on the scale [default: 7]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(2..=101))]
    pub scale: Option<u32>,
    /// For two-image: an image that is white where the noise goes, or `oval`
    #[arg(long, value_name = "IMAGE")]
    pub mask: Option<PathBuf>,
    /// For two-image: keep the bases' colour
    #[arg(long, alias = "color")]
    pub colour: bool,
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
            Self::TwoImage => (
                300,
                &["--base", "--size", "--noise", "--format", "--pairs", "--scale", "--mask", "--colour"],
            ),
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
pub fn create(kind: Kind, folder: &Path, options: &NewStudy, context: &Context<'_>) -> Result<Created> {
    let (usual_trials, taken) = kind.usual();
    let given = [
        ("--images", options.images.is_some()),
        ("--base", !options.base.is_empty()),
        ("--noise", options.noise.is_some()),
        ("--format", options.format.is_some()),
        ("--pairs", options.pairs.is_some()),
        ("--scale", options.scale.is_some()),
        ("--mask", options.mask.is_some()),
        ("--colour", options.colour),
        ("--size", options.size.is_some()),
        ("--sigma", options.sigma.is_some()),
        ("--bands", options.bands.is_some()),
    ];
    if let Some((option, _)) = given.iter().find(|(option, given)| *given && !taken.contains(option)) {
        let takes = wording::list(taken.iter().chain(&["--trials", "--seed"]));
        return Err(Error::input(*option, format!("this kind of study takes only {takes}"), "Leave it out"));
    }
    if options.base.len() > 1 && kind != Kind::TwoImage {
        return Err(Error::input("--base", "only two-image studies have several bases", "Give one"));
    }
    let trials = options.trials.unwrap_or(if options.pairs.is_some_and(|pairs| pairs > 1) {
        BRIEF_TRIALS
    } else {
        usual_trials
    });
    within("trials", trials, 1..=MAX_TRIALS).blame("--trials", "Choose another number")?;
    let staging = Staging::new(folder)?;
    let heading =
        Heading { title: quoted(&staging.title()), seed: options.seed.map_or_else(random_seed, Ok)?, trials };
    let mut summary = Vec::new();
    let settings = match kind {
        Kind::TwoImage => two_image::settings(&staging, heading, options, &mut summary)?,
        Kind::Features => ready::features(heading),
        Kind::Gold2006Squares => ready::squares(&staging, heading)?,
        Kind::Gold2006Gabors => ready::gabors(&staging, heading)?,
        _ => images::settings(kind, &staging, heading, options, context.monitor)?,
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
    summary.push(format!(
        "Made {}: {}{} of {}.",
        folder.display(),
        if stimuli.schedule.has_episodes() { "up to " } else { "" },
        wording::count(stimuli.most_trials()?, "trial"),
        study.design.size()
    ));
    if kind != Kind::TwoImage {
        summary.push(format!("Categories: {}.", wording::list(described)));
    }
    let (settings, folder) = (folder.join(SETTINGS_FILE), folder.display());
    let next = if stimuli.screen.size().is_line() {
        format!("check {folder}")
    } else {
        format!("serve {folder} --preview")
    };
    summary.push(format!("Next: edit {}, and try the study with: revcor {next}", settings.display()));
    let categories = study.categories().into_iter().map(str::to_owned).collect();
    Ok(Created { trials: stimuli.most_trials()?, categories, summary })
}

/// Under 2⁵³, so that it survives JSON and spreadsheets.
fn random_seed() -> Result<u64> {
    getrandom::u64()
        .map(|bits| bits >> 11)
        .map_err(|error| Error::input("the system's randomness", error, "Give --seed"))
}
