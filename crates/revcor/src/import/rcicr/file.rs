//! A study from the `.Rdata` file that any version of rcicr wrote.

use std::collections::HashMap;
use std::path::Path;

use revcor_core::{OLD_COLUMNS, OLD_PARAMETERS, Patches, RcicrParameters, Shape, patch_pixel};

use super::original::{self, Base, Original, USUAL_LABEL};
use crate::error::{Blame, OrRefuse, refuse_if};
use crate::files::rdata::{self, Keep, Value};
use crate::{Error, Monitor, Place, Result};

const MAX_SCALES: usize = 7;
const NAME_THE_FILE: &str =
    "Name the file that rcicr wrote with the stimuli, such as rcic_seed_1_time_….Rdata";
const USE_THE_SEED: &str = "Use the file as rcicr wrote it, or import from --seed";

type Objects = HashMap<String, Value>;

fn wanted(name: &str) -> Keep {
    match name {
        "stimuli_params" | "base_faces" | "seed" | "label" | "noise_type" | "sigma" => Keep::All,
        // These are nearly all of the file, and follow from the settings.
        "p" | "s" => Keep::Samples(probes),
        _ => Keep::Nothing,
    }
}

/// Places all over the array of patches, with the finest one's corner for any number of scales.
fn probes(length: u64) -> Vec<u64> {
    const SPREAD: u64 = 97;
    let corners = (1..=MAX_SCALES).map(|scales| corner(length, scales));
    let mut places: Vec<u64> = (0..SPREAD).map(|step| step * length / SPREAD).chain(corners).collect();
    places.retain(|&place| place < length);
    places.sort_unstable();
    places.dedup();
    places
}

/// The first pixel of the finest patch of orientation 0 and phase 1, whose value is the window's alone.
fn corner(length: u64, scales: usize) -> u64 {
    length - 11 * (length / (12 * scales as u64))
}

pub(super) fn read(path: &Path, monitor: &dyn Monitor) -> Result<Original> {
    let (objects, place) = (rdata::read(path, wanted)?, Place::from(path));
    let list = |name: &str| {
        let found = objects.get(name).filter(|list| list.entries().next().is_some());
        found.or_refuse(
            &place,
            format_args!("it has no list `{name}`, so it is not rcicr's study file"),
            NAME_THE_FILE,
        )
    };
    let (parameters, faces) = (list("stimuli_params")?, list("base_faces")?);
    original::check_names(&place, parameters.entries().map(|(name, _)| name), USE_THE_SEED)?;
    let (names, matrices): (Vec<_>, Vec<_>) = parameters.entries().unzip();
    let (size, bases) = bases(&place, faces, &names)?;

    let [stimuli, columns] = common_dimensions(&place, "stimuli_params", &matrices)?;
    let is_before_0_3 = columns == OLD_COLUMNS;
    let count = if is_before_0_3 { OLD_PARAMETERS } else { columns };
    let scales = (1..=MAX_SCALES).find(|scales| 4 * ((1 << (2 * scales)) - 1) == count).ok_or_else(|| {
        let cause =
            format!("a stimulus has {columns} parameters, which fits none of 1 to {MAX_SCALES} scales");
        Error::input(&place, cause, USE_THE_SEED)
    })?;
    let patches = patches(&place, &objects, [size, scales], is_before_0_3, monitor)?;

    // The file's own flag may be stale, so the numbers decide.
    let is_shared = matrices.iter().all(|matrix| matrix.numbers() == matrices[0].numbers());
    let distinct = if is_shared { &matrices[..1] } else { &matrices[..] };
    let rows = || {
        let row = move |numbers: &[f64], stimulus: usize| -> Vec<f64> {
            let stored = numbers[stimulus..].iter().step_by(stimuli).copied();
            is_before_0_3.then_some(0.0).into_iter().chain(stored).take(count).collect()
        };
        distinct
            .iter()
            .flat_map(move |matrix| (0..stimuli).map(move |stimulus| row(matrix.numbers(), stimulus)))
    };
    // R takes a seed that is text as its number, and cuts off a fraction.
    let number = |seed: &Value| seed.number().or_else(|| seed.text()?.trim().parse().ok());
    let seed = objects.get("seed").and_then(number).and_then(|seed| i32::try_from(seed as i64).ok());
    let is_from_seed = seed.is_some_and(|seed| {
        let (mut parameters, mut drawn) = (RcicrParameters::new(seed, is_before_0_3), vec![0.0; count]);
        rows().all(|row| {
            parameters.fill(&mut drawn);
            row == drawn
        })
    });
    let stored = (!is_from_seed).then(|| rows().flatten().collect());
    let label = objects.get("label").and_then(Value::text).unwrap_or(USUAL_LABEL).to_owned();
    Ok(Original { place, label, seed, patches, stimuli, is_shared, is_before_0_3, bases, stored })
}

/// The rows and columns that all these matrices have.
fn common_dimensions(place: &Place, list: &str, matrices: &[&Value]) -> Result<[usize; 2]> {
    let dimensions = <[usize; 2]>::try_from(matrices[0].dimensions()).unwrap_or_default();
    let fits = |matrix: &&Value| {
        matrix.dimensions() == dimensions
            && dimensions[0].checked_mul(dimensions[1]) == Some(matrix.numbers().len())
    };
    let cause = format_args!("`{list}` is not a list of matrices of one size");
    refuse_if(dimensions.contains(&0) || !matrices.iter().all(fits), place, cause, USE_THE_SEED)?;
    if !matrices.iter().all(|matrix| matrix.numbers().iter().all(|number| number.is_finite())) {
        return Err(Error::input(place, format!("`{list}` has missing values"), USE_THE_SEED));
    }
    Ok(dimensions)
}

fn bases(place: &Place, faces: &Value, names: &[&str]) -> Result<(usize, Vec<Base>)> {
    let face = |name: &&str| {
        faces.entry(name).or_refuse(place, format_args!("`base_faces` lacks the base `{name}`"), USE_THE_SEED)
    };
    let faces = names.iter().map(face).collect::<Result<Vec<_>>>()?;
    let [size, width] = common_dimensions(place, "base_faces", &faces)?;
    Shape::new(size, width).blame(place, USE_THE_SEED)?;
    let is_in_range = faces.iter().flat_map(|face| face.numbers()).all(|value| (0.0..=1.0).contains(value));
    let cause = "`base_faces` does not hold squares of values from 0 to 1";
    refuse_if(size != width || !is_in_range, place, cause, USE_THE_SEED)?;
    let base = |(name, face): (&&str, &Value)| Base {
        name: (*name).to_owned(),
        pixels: (0..size * size).map(|pixel| face.numbers()[pixel / size + size * (pixel % size)]).collect(),
        ..Base::default()
    };
    Ok((size, names.iter().zip(faces).map(base).collect()))
}

/// The stored patches are what rcicr draws with, so they overrule the settings beside them. Older files have
/// no `sigma`, and in a saved workspace another may have replaced it.
fn patches(
    place: &Place,
    objects: &Objects,
    [size, scales]: [usize; 2],
    is_before_0_3: bool,
    monitor: &dyn Monitor,
) -> Result<Patches> {
    let entry = |list: &str, name: &str| objects.get(list)?.entry(name);
    let array = entry("p", "patches").or(entry("s", "sinusoids"));
    let samples =
        array.filter(|array| array.dimensions() == [size, size, 12 * scales]).map_or(&[][..], Value::samples);
    let kind =
        entry("p", "noise_type").or(objects.get("noise_type")).and_then(Value::text).unwrap_or("sinusoid");

    let length = (size * size * 12 * scales) as u64;
    let window = samples.iter().find(|(place, _)| *place == corner(length, scales)).map(|&(_, value)| value);
    let tile = (size >> (scales - 1)) as f64;
    // Rounding gives back the number that the user typed.
    let measured =
        window.and_then(|value| format!("{:.8e}", tile / (2.0 * (-value.ln()).sqrt())).parse().ok());
    let sigmas = [objects.get("sigma").and_then(Value::number), measured];
    let windows: Vec<Option<f64>> = match kind {
        "sinusoid" => vec![None],
        "gabor" => sigmas.into_iter().flatten().filter(|sigma| sigma.is_finite()).map(Some).collect(),
        _ => {
            return Err(Error::input(
                place,
                format!("`noise_type` is `{kind}`, not `sinusoid` or `gabor`"),
                USE_THE_SEED,
            ));
        }
    };
    let cause = "the noise is Gabor, but nothing gives its `sigma`";
    let &stated = windows.first().or_refuse(place, cause, USE_THE_SEED)?;
    // Versions before 0.3.0 dropped the first patch, and left the last layer empty.
    let shift = if is_before_0_3 { (size * size) as u64 } else { 0 };
    let fits = |patches: &Patches| {
        let mut filled = samples.iter().filter(|(place, _)| place + shift < length);
        filled.all(|&(place, value)| (patch_pixel(patches, (place + shift) as usize) - value).abs() < 1e-7)
    };
    let candidates = windows.iter().filter_map(|&window| original::patches(place, size, scales, window).ok());
    candidates.into_iter().find(fits).map(Ok).unwrap_or_else(|| {
        original::patches(place, size, scales, stated).inspect(|_| {
            monitor.warn(&format!(
                "the patches in {place} are not rcicr's for its settings, so a changed copy of rcicr may have shown other noise. \
                 Import with --images FOLDER to find out."
            ));
        })
    })
}
