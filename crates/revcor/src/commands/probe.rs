//! `revcor probe`: what a network looks at in one image.

use std::path::{Path, PathBuf};

use askama::Template;
use revcor_core::{Bubbles, Shape, within};

use crate::commands::{analyze, simulate};
use crate::error::{Blame, OrRefuse};
use crate::files::{pictures, quoted};
use crate::simulation::{NetworkObserver, NewParticipants, PLACE, Simulation};
use crate::study::{MAX_TRIALS, Staging};
use crate::{Analyzed, Context, ObserverSpec, Result, Study};

/// A bubble's standard deviation, as a share of the image's extent.
const SIGMA: f64 = 1.0 / 16.0;
/// The bubbles' volume, as a share of the image. They overlap, so they show less.
const VOLUME: f64 = 0.8;

/// The image, the network, and how finely to look.
#[derive(Clone, Debug, clap::Args)]
pub struct Probing {
    /// The image
    #[arg(long, value_name = "IMAGE")]
    pub image: PathBuf,
    /// The network, as for `simulate`: onnx:file=FILE,... Without `class`, its best class for the image is probed
    #[arg(long, value_name = "SPEC")]
    pub observer: ObserverSpec,
    /// How many masked images the network is shown
    #[arg(long, value_name = "N", default_value_t = 1000)]
    pub trials: usize,
    /// Scale the image to cover this size, and crop its centre
    #[arg(long, value_name = "WxH", value_parser = crate::files::parse_size)]
    pub size: Option<Shape>,
    /// A bubble's standard deviation in pixels [default: a sixteenth of the image]
    #[arg(long, value_name = "PX")]
    pub sigma: Option<f64>,
    /// Another seed gives other masks
    #[arg(long, value_name = "S", default_value_t = 1, value_parser = clap::value_parser!(u64).range(..=i64::MAX as u64))]
    pub seed: u64,
}

#[derive(Template)]
#[template(path = "probe.toml", escape = "none")]
struct SettingsText<'a> {
    title: String,
    options: &'a Probing,
    image: &'a str,
    sigma: f64,
    count: f64,
}

/// Makes a Bubbles study of one image, has a network score it, and analyses it.
///
/// # Errors
/// Fails if the folder already holds a study, if the image is wrong, or if the network fails.
pub fn probe(folder: &Path, options: &Probing, context: &Context<'_>) -> Result<Analyzed> {
    within("trials", options.trials, 1..=MAX_TRIALS).blame("--trials", "Choose another number")?;
    let staging = Staging::new(folder)?;
    let picture = pictures::read_new(&options.image, options.size)?;
    let shape = picture.shape();
    let sigma = options.sigma.unwrap_or(((10.0 * SIGMA * shape.extent()).round() / 10.0).max(0.5));
    Bubbles::new(shape, sigma).blame("--sigma", "Choose another width")?;
    let volume = (sigma * std::f64::consts::TAU.sqrt()).powi(if shape.is_line() { 1 } else { 2 });
    let (image, count) = ("images/image.png", (VOLUME * shape.samples() as f64 / volume).round().max(1.0));
    staging.add_picture(image, &picture)?;
    let study = staging
        .open(&SettingsText { title: quoted(&staging.title()), options, image, sigma, count }.to_string())?;
    // A network that cannot even answer the whole image leaves no study behind.
    let given = Simulation { observer: Some(options.observer.clone()), ..Simulation::default() };
    let network = NetworkObserver::new(NewParticipants::new(&study, &given)?, context.network)?;
    let cause = format_args!("`{}` is not a network", options.observer);
    let network = network.or_refuse(PLACE, cause, "Write onnx:file=FILE")?;
    let observer = Some(network.spec_for_probing(context.monitor)?);
    drop(network);
    drop(study);
    staging.commit()?;

    let study = Study::open(folder)?;
    let simulated = simulate(&study, &Simulation { observer, ..given }, context)?;
    let Analyzed { report, summary } = analyze(&study, &crate::results::Analyze::default(), context)?;
    Ok(Analyzed { report, summary: [simulated.summary, summary].concat() })
}
