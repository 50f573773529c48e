//! A network in an ONNX file, run on the processor.

use std::path::Path;
use std::sync::{Mutex, OnceLock};

use image::imageops::{FilterType, resize};
use image::{ImageBuffer, Luma};
use rayon::prelude::*;
use revcor_core::Shape;
use rten::{DataType, Dimension, Model, NodeId, Value, ValueType, ValueView};

use crate::context::locked;
use crate::error::{AtPath, Blame, OrRefuse, suggest};
use crate::files::parse_size;
use crate::simulation::settings::{PLACE, SpecSettings, wrong_value};
use crate::{Answers, Error, Images, Network, Result, Values};

/// Each name's mean and standard deviation for red, green and blue, of levels from 0 to 1.
const NORMALISATIONS: [(&str, [f32; 3], [f32; 3]); 4] = [
    ("unit", [0.0; 3], [1.0; 3]),
    ("imagenet", [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]),
    ("signed", [0.5; 3], [0.5; 3]),
    ("bytes", [0.0; 3], [1.0 / 255.0; 3]),
];

/// A batch of a fixed size is filled up with blank images.
const MAX_FIXED_BATCH: usize = 4096;

#[derive(Clone, Copy, PartialEq)]
enum Layout {
    ChannelsFirst,
    ChannelsLast,
    Grey,
    Flat,
}

pub(super) struct Onnx {
    model: Model,
    output: NodeId,
    layout: Layout,
    /// What the file or the user fixes. The rest follows the stimuli.
    batch: Option<usize>,
    /// Where the file leaves it open, it is the first number that works.
    channels: OnceLock<usize>,
    size: Option<Shape>,
    /// Whether it takes levels from 0 to 255, as uint8.
    takes_bytes: bool,
    mean: [f32; 3],
    sd: [f32; 3],
    /// Fresh memory for each batch would cost more than filling it.
    inputs: Mutex<Vec<Vec<f32>>>,
}

impl Onnx {
    pub fn new(settings: &mut SpecSettings<'_>) -> Result<Self> {
        let file = settings.take("file").or_refuse(PLACE, "`file` is missing", "Write onnx:file=FILE")?;
        std::fs::metadata(file).at(Path::new(file))?;
        let fix = "Export the network as an .onnx file again, or give it to revcor in Python";
        let model = Model::load_file(file).blame(file, fix)?;
        let refuse =
            |cause: String| Error::input(file, cause, "Export a network that takes one batch of images");
        let (&[_], Some(dimensions)) = (model.input_ids(), model.input_shape(0)) else {
            return Err(refuse(format!(
                "it has {} inputs, or one of no known shape",
                model.input_ids().len()
            )));
        };
        let fixed = |dimension: &Dimension| {
            if let Dimension::Fixed(length @ 1..) = dimension { Some(*length) } else { None }
        };
        let lengths: Vec<Option<usize>> = dimensions.iter().map(fixed).collect();
        let (layout, channels, height, width) = match lengths[..] {
            [_, channels @ Some(1 | 3), height, width] => (Layout::ChannelsFirst, channels, height, width),
            [_, height, width, channels @ Some(1 | 3)] => (Layout::ChannelsLast, channels, height, width),
            [_, None, height, width] => (Layout::ChannelsFirst, None, height, width),
            [_, height, width, None] => (Layout::ChannelsLast, None, height, width),
            [_, height, width] => (Layout::Grey, Some(1), height, width),
            [_, _] => (Layout::Flat, None, None, None),
            _ => return Err(refuse(format!("its input has the shape {dimensions:?}"))),
        };
        if let Some(batch) = lengths[0].filter(|&batch| batch > MAX_FIXED_BATCH) {
            return Err(refuse(format!(
                "it takes {batch} images at a time, and the limit is {MAX_FIXED_BATCH}"
            )));
        }
        let given = settings.take("size").map(parse_size).transpose();
        let given =
            given.map_err(|fix| Error::input(PLACE, format!("`size` is wrong: {fix}"), "Change it"))?;
        let size = given.or(width.zip(height).and_then(|(width, height)| Shape::new(width, height).ok()));
        let output = match settings.take("output") {
            Some(name) => model.find_node(name).ok_or_else(|| {
                let known = model.output_ids().iter().filter_map(|&id| model.node_info(id)?.name());
                Error::input(file, format!("nothing in it is called `{name}`"), suggest(name, known))
            })?,
            None => *model.output_ids().first().ok_or_else(|| refuse("it has no output".to_owned()))?,
        };
        let takes_bytes = match model.node_info(model.input_ids()[0]).and_then(|input| input.dtype()) {
            None | Some(ValueType::Tensor(DataType::Float)) => false,
            Some(ValueType::Tensor(DataType::UInt8)) => true,
            Some(other) => {
                let fix = "Export it with an input of float32 or uint8";
                return Err(Error::input(file, format!("its input is of the type {other}"), fix));
            }
        };
        let (mean, sd) = normalisation(settings, if takes_bytes { "bytes" } else { "unit" })?;
        if takes_bytes && (mean, sd) != ([0.0; 3], [1.0 / 255.0; 3]) {
            let cause = "its input is uint8, so it takes levels from 0 to 255 as they are";
            return Err(Error::input(file, cause, "Leave out `normalise`, `mean` and `sd`"));
        }
        Ok(Self {
            model,
            output,
            layout,
            batch: lengths[0],
            channels: channels.map_or_else(OnceLock::new, OnceLock::from),
            size,
            takes_bytes,
            mean,
            sd,
            inputs: Mutex::default(),
        })
    }

    pub fn describe(&self) -> String {
        let ends = |level: f32| format!("{:.2}", (level - self.mean[0]) / self.sd[0]);
        let size = self.size.map_or("their own size".to_owned(), |size| size.to_string());
        format!(
            "The network gets images of {size}, with black as {} and white as {} (`normalise` changes that).",
            ends(0.0),
            ends(1.0)
        )
    }

    /// Writes one image in the network's size, channels, units and order.
    fn prepare(&self, levels: &[u8], from: Shape, size: Shape, channels: usize, out: &mut [f32]) {
        let given: Vec<&[u8]> = levels.chunks(from.samples()).collect();
        let plane = |channel: usize, out: &mut [f32]| {
            let sources = if channels == 1 { &given[..] } else { &given[channel % given.len()..][..1] };
            if size == from {
                mean_levels(sources, out);
            } else {
                let mut image =
                    ImageBuffer::<Luma<f32>, Vec<f32>>::new(from.width() as u32, from.height() as u32);
                mean_levels(sources, &mut image);
                out.copy_from_slice(&resize(
                    &image,
                    size.width() as u32,
                    size.height() as u32,
                    FilterType::Triangle,
                ));
            }
            let (mean, gain) = (self.mean[channel], self.sd[channel].recip());
            if (mean, gain) != (0.0, 1.0) {
                out.iter_mut().for_each(|value| *value = (*value - mean) * gain);
            }
        };
        if self.layout != Layout::ChannelsLast {
            return out.chunks_mut(size.samples()).enumerate().for_each(|(channel, out)| plane(channel, out));
        }
        let mut values = vec![0.0; size.samples()];
        for channel in 0..channels {
            plane(channel, &mut values);
            out.chunks_exact_mut(channels).zip(&values).for_each(|(pixel, &value)| pixel[channel] = value);
        }
    }
}

/// The mean of one plane or three, from 0 to 1.
fn mean_levels(planes: &[&[u8]], out: &mut [f32]) {
    let white = 255.0 * planes.len() as f32;
    if let [red, green, blue] = planes {
        let sums = red
            .iter()
            .zip(*green)
            .zip(*blue)
            .map(|((&r, &g), &b)| u16::from(r) + u16::from(g) + u16::from(b));
        out.iter_mut().zip(sums).for_each(|(value, sum)| *value = f32::from(sum) / white);
    } else {
        out.iter_mut().zip(planes[0]).for_each(|(value, &level)| *value = f32::from(level) / white);
    }
}

impl Network for Onnx {
    fn answer(&self, images: Images) -> Result<Answers> {
        let with = |channels: usize| self.run(&images, channels).inspect(|_| _ = self.channels.set(channels));
        match self.channels.get() {
            Some(&channels) => self.run(&images, channels),
            None if self.layout == Layout::Flat => self.run(&images, images.channels),
            // Most networks are made for colour.
            None => with(3).or_else(|error| with(1).or(Err(error))),
        }
    }
}

impl Onnx {
    fn run(&self, images: &Images, channels: usize) -> Result<Answers> {
        let size = self.size.unwrap_or(images.shape);
        let (count, batch) = (images.count(), self.batch.unwrap_or(images.count()));
        let dimensions = match self.layout {
            Layout::ChannelsFirst => vec![batch, channels, size.height(), size.width()],
            Layout::ChannelsLast => vec![batch, size.height(), size.width(), channels],
            Layout::Grey => vec![batch, size.height(), size.width()],
            Layout::Flat => vec![batch, channels * size.samples()],
        };
        let (length, mut all, mut are_integers) = (images.levels.len() / count, Vec::new(), false);
        let mut input = locked(&self.inputs).pop().unwrap_or_default();
        input.resize(dimensions.iter().product(), 0.0);
        for levels in images.levels.chunks(batch * length) {
            let each = channels * size.samples();
            // A file may fix the size of a batch.
            let (used, unused) = input.split_at_mut(levels.len() / length * each);
            unused.fill(0.0);
            let pairs = levels.par_chunks(length).zip(used.par_chunks_mut(each));
            pairs.for_each(|(image, out)| self.prepare(image, images.shape, size, channels, out));
            let bytes: Vec<u8>;
            let input = if self.takes_bytes {
                bytes = input.iter().map(|level| level.round() as u8).collect();
                ValueView::from_shape(&dimensions, &bytes[..]).ok()
            } else {
                ValueView::from_shape(&dimensions, &input[..]).ok()
            };
            let input = input.expect("values that fill the shape");
            let [output] = self
                .model
                .run_n(vec![(self.model.input_ids()[0], input.into())], [self.output], None)
                .map_err(|error| {
                    Error::Observer(format!(
                        "the network failed on an input of the shape {dimensions:?}: {error}. Check `size`"
                    ))
                })?;
            let values;
            (values, are_integers) = numbers(output)
                .filter(|(values, _)| values.len().is_multiple_of(batch))
                .ok_or_else(|| {
                    Error::Observer(
                        "its output is not a row of numbers for each image. Name another with `output`"
                            .to_owned(),
                    )
                })?;
            all.extend(&values[..values.len() / batch * (levels.len() / length)]);
        }
        locked(&self.inputs).push(input);
        let dimensions = vec![count, all.len() / count];
        Ok(Answers {
            dimensions,
            values: if are_integers { Values::Integers(all) } else { Values::Reals(all) },
        })
    }
}

/// An output's values in order, and whether they are integers.
fn numbers(output: Value) -> Option<(Vec<f64>, bool)> {
    match output {
        Value::FloatTensor(tensor) => Some((tensor.into_data().into_iter().map(f64::from).collect(), false)),
        Value::Int32Tensor(tensor) => Some((tensor.into_data().into_iter().map(f64::from).collect(), true)),
        _ => None,
    }
}

fn normalisation(settings: &mut SpecSettings<'_>, usual: &'static str) -> Result<([f32; 3], [f32; 3])> {
    let name = settings.take("normalise").or_else(|| settings.take("normalize")).unwrap_or(usual);
    let Some((_, mean, sd)) = NORMALISATIONS.into_iter().find(|(known, ..)| *known == name) else {
        return Err(wrong_value("normalise", name, suggest(name, NORMALISATIONS.map(|(known, ..)| known))));
    };
    let mut three = |name, usual: [f32; 3], least: f32| {
        let Some(text) = settings.take(name) else { return Ok(usual) };
        let number = |part: &str| part.trim().parse().ok().filter(|value| (least..1e6).contains(value));
        match text.split('+').map(number).collect::<Option<Vec<f32>>>().as_deref() {
            Some(&[all]) => Ok([all; 3]),
            Some(&[red, green, blue]) => Ok([red, green, blue]),
            _ => Err(wrong_value(name, text, "Give one number or three, like 0.49+0.48+0.45")),
        }
    };
    Ok((three("mean", mean, -1e6)?, three("sd", sd, 1e-6)?))
}
