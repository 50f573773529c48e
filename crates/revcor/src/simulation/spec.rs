//! `--observer KIND[:setting=value,...]`.

use std::path::Path;

use revcor_core::design::Task;
use revcor_core::noise::Noise;
use revcor_core::observer::{
    Blind, Habits, MaskedMatcher, Matching, Observer, RegionObserver, TemplateObserver, spots, telling_spots,
};
use revcor_core::{Shape, within};

use crate::error::{Blame, suggest};
use crate::files::pictures;
use crate::study::Stimuli;
use crate::{Error, Result};

const PLACE: &str = "--observer";
const KINDS: [&str; 4] = ["template", "region", "count", "blind"];

/// A model observer, ready to run.
pub(super) struct Model {
    pub spec: String,
    pub observer: Box<dyn Observer>,
    pub habits: Habits,
}

impl Model {
    pub fn new(spec: Option<&str>, stimuli: &Stimuli, categories: &[&str]) -> Result<Self> {
        let is_bubbles = matches!(stimuli.task.noise(), Noise::Bubbles(_));
        let spec = spec.unwrap_or(if is_bubbles { "region" } else { "template" }).trim();
        let (kind, settings) = spec.split_once(':').unwrap_or((spec, ""));
        if !KINDS.contains(&kind) {
            return Err(Error::input(PLACE, format!("there is no observer `{kind}`"), suggest(kind, KINDS)));
        }
        let mut settings = SpecSettings::parse(settings, categories)?;
        let usual = Habits::default();
        let habits = Habits {
            internal_noise: settings.number("internal_noise", usual.internal_noise)?,
            bias: settings.number("bias", usual.bias)?,
            drift: settings.number("drift", usual.drift)?,
            learning: settings.number("learning", usual.learning)?,
            lapse: settings.number("lapse", usual.lapse)?,
            repeat: settings.number("repeat", usual.repeat)?,
        };
        habits.check().blame(PLACE, "Change it")?;
        let observer = observer(kind, &mut settings, stimuli)?;
        settings.finish(kind)?;
        Ok(Self { spec: spec.to_owned(), observer, habits })
    }
}

fn observer(kind: &str, settings: &mut SpecSettings<'_>, stimuli: &Stimuli) -> Result<Box<dyn Observer>> {
    let (task, level) = (&stimuli.task, stimuli.staircase.level());
    let fix = "Choose another observer, or other images";
    Ok(match (kind, task.noise()) {
        ("blind", _) => Box::new(Blind { gain: 0.0 }),
        ("count", _) => Box::new(Blind { gain: if level > 0.0 { level.recip() } else { 0.0 } }),
        ("region", Noise::Bubbles(bubbles)) => {
            Box::new(RegionObserver::new(bubbles, regions(settings, task)?, level.round() as usize))
        }
        (_, Noise::Bubbles(bubbles)) => {
            Box::new(MaskedMatcher::new(task, bubbles, level.round() as usize).blame(PLACE, fix)?)
        }
        (_, Noise::Gaussian(noise)) => {
            let files = if kind == "template" { settings.for_categories("file")? } else { Vec::new() };
            let observer = if !files.is_empty() {
                let templates = files.iter().map(|file| {
                    read_map(file, task.shape(), |path| pictures::read(path).map(|p| (p.shape(), p.grey())))
                });
                TemplateObserver::of_templates(task, noise, templates.collect::<Result<_>>()?)
            } else if task.signals().is_empty() {
                TemplateObserver::of_templates(task, noise, regions(settings, task)?)
            } else {
                let regions = (kind == "region").then(|| regions(settings, task)).transpose()?;
                TemplateObserver::of_signals(task, noise, matching(settings)?, regions.as_deref())
            };
            Box::new(observer.blame(PLACE, fix)?)
        }
        (_, Noise::Recorded(_)) => return Err(revcor_core::Error::ForeignDraw.into()),
    })
}

fn matching(settings: &mut SpecSettings<'_>) -> Result<Matching> {
    match settings.take("rule").unwrap_or("multiple") {
        "single" => Ok(Matching::Single),
        "multiple" => Ok(Matching::Multiple),
        "max" => Ok(Matching::Max),
        other => Err(Error::input(
            PLACE,
            format!("there is no rule `{other}`"),
            suggest(other, ["single", "multiple", "max"]),
        )),
    }
}

fn read_map(file: &str, shape: Shape, read: impl Fn(&Path) -> Result<(Shape, Vec<f32>)>) -> Result<Vec<f32>> {
    let (found, values) = read(Path::new(file))?;
    if found == shape {
        return Ok(values);
    }
    Err(Error::input(file, format!("it has {found}, but the stimuli have {shape}"), "Make it the same size"))
}

/// The regions that `file` or `at` gives, or else those where the categories differ most.
fn regions(settings: &mut SpecSettings<'_>, task: &Task) -> Result<Vec<Vec<f32>>> {
    let shape = task.shape();
    let radius = settings.number("radius", (shape.extent() / 25.0).max(1.0))?;
    within("radius", radius, 0.25..=shape.width().max(shape.height()) as f64).blame(PLACE, "Change it")?;
    let (files, places) = (settings.for_categories("file")?, settings.for_categories("at")?);
    let drawn = files.iter().map(|file| read_map(file, shape, pictures::read_mask));
    let placed = places.iter().map(|places| Ok(spots(shape, &parse_places(places, shape)?, radius)));
    let mut regions = drawn.chain(placed).collect::<Result<Vec<_>>>()?;
    if !files.is_empty() && !places.is_empty() {
        return Err(Error::input(PLACE, "both `file` and `at` give the regions", "Keep one of them"));
    }
    if regions.len() == 1 && !task.signals().is_empty() {
        regions = vec![regions.remove(0); task.categories()];
    }
    Ok(if regions.is_empty() { telling_spots(task, radius) } else { regions })
}

/// `72x157+168x157`, or `12+20` along a line.
fn parse_places(text: &str, shape: Shape) -> Result<Vec<[f64; 2]>> {
    let place = |place: &str| {
        let (x, y) = place.split_once('x').or(shape.is_line().then_some((place, "0")))?;
        let (x, y): (f64, f64) = (x.trim().parse().ok()?, y.trim().parse().ok()?);
        ((0.0..shape.width() as f64).contains(&x) && (0.0..shape.height() as f64).contains(&y))
            .then_some([x, y])
    };
    text.split('+').map(place).collect::<Option<_>>().ok_or_else(|| {
        Error::input(
            PLACE,
            format!("`{text}` is not a list of places within {shape}"),
            "Write it like at=72x157+168x157",
        )
    })
}

/// The settings that have not been taken yet, and the names that have been asked for.
struct SpecSettings<'a> {
    left: Vec<(&'a str, &'a str)>,
    known: Vec<&'static str>,
    categories: &'a [&'a str],
}

impl<'a> SpecSettings<'a> {
    fn parse(text: &'a str, categories: &'a [&'a str]) -> Result<Self> {
        let mut left = Vec::new();
        for setting in text.split(',').filter(|setting| !setting.trim().is_empty()) {
            let fix = "Write each setting once, like template:bias=0.5,lapse=0.02";
            match setting.split_once('=').map(|(name, value)| (name.trim(), value.trim())) {
                Some((name, value)) if left.iter().all(|&(seen, _)| seen != name) => left.push((name, value)),
                _ => {
                    return Err(Error::input(
                        PLACE,
                        format!("`{setting}` has no value or is there twice"),
                        fix,
                    ));
                }
            }
        }
        Ok(Self { left, known: Vec::new(), categories })
    }

    fn remove(&mut self, name: &str) -> Option<&'a str> {
        let index = self.left.iter().position(|&(given, _)| given == name)?;
        Some(self.left.remove(index).1)
    }

    fn take(&mut self, name: &'static str) -> Option<&'a str> {
        self.known.push(name);
        self.remove(name)
    }

    fn number(&mut self, name: &'static str, default: f64) -> Result<f64> {
        let parse = |text: &str| {
            text.parse().map_err(|_| Error::input(PLACE, format!("`{name}` is `{text}`"), "Give a number"))
        };
        self.take(name).map_or(Ok(default), parse)
    }

    /// The one value of `name`, or one from `name.CATEGORY` for every category, or none.
    fn for_categories(&mut self, name: &'static str) -> Result<Vec<&'a str>> {
        if let Some(shared) = self.take(name) {
            return Ok(vec![shared]);
        }
        let own: Vec<_> =
            self.categories.iter().map(|category| self.remove(&format!("{name}.{category}"))).collect();
        match own.iter().position(Option::is_none) {
            Some(missing) if own.iter().any(Option::is_some) => {
                let cause = format!("`{name}.{}` is missing", self.categories[missing]);
                Err(Error::input(
                    PLACE,
                    cause,
                    format!("Give one for every category, or one `{name}` for all"),
                ))
            }
            _ => Ok(own.into_iter().flatten().collect()),
        }
    }

    fn finish(self, kind: &str) -> Result<()> {
        let Some((name, _)) = self.left.first() else { return Ok(()) };
        Err(Error::input(
            PLACE,
            format!("`{name}` is not a setting of this `{kind}` observer"),
            suggest(name, self.known),
        ))
    }
}
