//! People who share a set of stimuli, with a template in common and others of their own.

use std::sync::{Arc, LazyLock};

use revcor_core::{
    Bubbles, Draw, Expression, Gaussian, Generator, Identity, Key, Lineup, Morph, MorphBasis, Noise,
    NoiseModel, Options, Patches, Record, Shape, Spectrum, Subject, Supply, dot, draw_face, find_eyes, spots,
};

use super::{Rows, bare, square};

static MORPH: LazyLock<Arc<Morph>> = LazyLock::new(|| {
    let face = draw_face(Identity::ALL[0], Expression::Neutral, Shape::new(64, 100).unwrap());
    let basis = MorphBasis::new(&face, &Subject::Face(find_eyes(&face).unwrap()), 0.05).unwrap();
    Morph::new(basis, face.shape(), 1, 1.0).unwrap().into()
});

pub const STIMULI: u32 = 120;
/// On 32 pixels: the shared template, which is symmetric, and those in which individuals differ.
const TEMPLATES: [[f64; 2]; 5] = [[15.5, 22.0], [11.0, 13.0], [21.0, 13.0], [16.0, 7.0], [5.0, 26.0]];

/// The noise, with the side of the image.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Sinusoid(usize),
    Gabor(usize),
    White(usize),
    Pink(usize),
    /// Seven unrelated numbers.
    Features,
    Bubbles(usize),
    /// Changes of a drawn face.
    Morph,
    /// A line of so many samples of uniform noise, with yes or no as the answer.
    Imported(usize),
}

/// How one person answers.
#[derive(Clone, Copy)]
pub struct Person {
    /// The weight of the shared template.
    pub shared: f64,
    /// The standard deviation of the others' weights, and how many of them are used.
    pub own: f64,
    pub quirks: usize,
    /// The mean weight of the first of them.
    pub second: f64,
    /// With imported noise, this is the criterion.
    pub key_bias: f64,
    pub repeat: f64,
    /// The share of the trials on which they guess.
    pub lapse: f64,
    /// The shares of the stimuli at which they begin and end.
    pub begins: f64,
    pub done: f64,
    /// Whether sides are random and logged. Otherwise they alternate along the order, and are not.
    pub logs_sides: bool,
    pub bubbles: usize,
    /// Whether a stimulus has the same bubbles for everyone.
    pub shares_masks: bool,
}

pub const BLIND: Person = Person {
    shared: 0.0,
    own: 0.0,
    quirks: 4,
    second: 0.0,
    key_bias: 0.8,
    repeat: 0.0,
    lapse: 0.0,
    begins: 0.0,
    done: 1.0,
    logs_sides: true,
    bubbles: 4,
    shares_masks: false,
};
pub const UNLOGGED: Person = Person { logs_sides: false, ..BLIND };
pub const SEEING: Person = Person { shared: 1.0, own: 0.5, key_bias: 0.3, ..BLIND };

#[derive(Clone)]
pub struct World {
    pub noise: Arc<Noise>,
    /// The stimuli, in the order that everyone sees them.
    pub order: Vec<u32>,
    /// For Bubbles, the templates. Otherwise each stimulus's match with each of them, as a z.
    templates: Arc<Vec<Vec<f32>>>,
}

impl World {
    pub fn new(kind: Kind, key: Key) -> Self {
        let shape = match kind {
            Kind::Features => Shape::new(7, 1).unwrap(),
            Kind::Morph => MORPH.shape(),
            Kind::Imported(samples) => Shape::new(samples, 1).unwrap(),
            Kind::Sinusoid(side)
            | Kind::Gabor(side)
            | Kind::White(side)
            | Kind::Pink(side)
            | Kind::Bubbles(side) => square(side),
        };
        let (zoom, order) = (shape.width() as f64 / 32.0, (0..STIMULI).collect());
        let template = |(number, place): (usize, [f64; 2])| match kind {
            Kind::Features => (0..7).map(|feature| f32::from(feature == number)).collect(),
            Kind::Morph => spots(shape, &[[place[0], place[1], (number % 3) as f64]], 2.0),
            Kind::Imported(samples) => {
                (0..samples).map(|sample| f32::from(sample == (2 * number + 1) * samples / 10)).collect()
            }
            _ => spots(shape, &[place.map(|pixel| (pixel + 0.5) * zoom - 0.5)], 2.0 * zoom),
        };
        let templates: Vec<Vec<f32>> = TEMPLATES.into_iter().enumerate().map(template).collect();
        let patches = |window| {
            let scales = shape.width().ilog2() as usize - 1;
            Noise::new(NoiseModel::Patches(Patches::new(shape, scales, window).unwrap()))
        };
        let set = |noise: Noise| noise.supplied(Supply::Seeded(key, STIMULI as usize)).unwrap();
        let noise = match kind {
            Kind::Bubbles(_) => {
                let noise = Noise::from(Bubbles::new(shape, 4.0 * zoom).unwrap()).into();
                return Self { noise, order, templates: templates.into() };
            }
            Kind::Imported(samples) => {
                let mut chance = key.generator();
                let mut row = |_| (0..samples).map(|_| chance.uniform() as f32 - 0.5).collect();
                Noise::new(NoiseModel::Imported(Box::new(Rows(shape, (0..STIMULI).map(&mut row).collect()))))
            }
            Kind::White(_) | Kind::Features => set(Gaussian::white(shape, 0.2).unwrap().into()),
            Kind::Pink(_) => {
                let pink = Spectrum { exponent: Some(1.0), ..Spectrum::default() };
                set(Gaussian::filtered(shape, 0.2, &pink).unwrap().into())
            }
            Kind::Morph => set(Noise::new(NoiseModel::Morph(MORPH.clone()))),
            Kind::Sinusoid(_) => set(patches(None)),
            Kind::Gabor(_) => set(patches(Some(3.0 * zoom))),
        };
        let mut field = vec![0.0; shape.samples()];
        let matches = templates.iter().map(|template| {
            let matches = (0..STIMULI).map(|row| {
                noise.field(&Draw::Row { index: row, negated: false }, &mut field).unwrap();
                dot(&field, template)
            });
            let matches: Vec<f32> = matches.collect();
            let sd = (dot(&matches, &matches) / STIMULI as f32).sqrt();
            matches.iter().map(|value| value / sd).collect()
        });
        Self { templates: Arc::new(matches.collect()), noise: noise.into(), order }
    }

    pub fn shuffled(&self, chance: &mut Generator) -> Self {
        let mut world = self.clone();
        chance.shuffle(&mut world.order);
        world
    }

    pub fn categories(&self) -> usize {
        if self.noise.is_mask() { 0 } else { 2 }
    }

    /// Those of a study with a face as its base.
    pub fn options(&self, seed: u64) -> Options {
        let (shape, side) = (self.noise.shape(), self.noise.shape().width() as f64);
        if shape.is_line() || self.noise.morph().is_some() {
            return Options {
                seed,
                smoothing: Some(vec![0.0]),
                region: self.noise.morph().map(|morph| morph.region()),
                ..Options::default()
            };
        }
        let eyes = [0.34, 0.66].map(|x| [x * side - 0.5, 0.4 * side]);
        Options { seed, face: Some(spots(shape, &eyes, side / 16.0)), two_sided: true, ..Options::default() }
    }

    /// The sample at which one of the templates is highest. Number 0 is the shared one.
    pub fn middle(&self, template: usize) -> usize {
        let shape = self.noise.shape();
        let [x, y] = TEMPLATES[template].map(|pixel| ((pixel + 0.5) * shape.width() as f64 / 32.0) as usize);
        match *self.noise {
            _ if self.noise.is_imported() => (2 * template + 1) * shape.samples() / 10,
            _ if shape.is_line() => template,
            _ => y * shape.width() + x,
        }
    }

    /// What one template adds to the appeals.
    pub fn template(&self, number: usize) -> &[f32] {
        &self.templates[number]
    }

    /// How much one person likes each stimulus, or with Bubbles is helped at each pixel.
    pub fn appeals(&self, person: Person, chance: &mut Generator) -> Vec<f64> {
        let mut appeals = vec![0.0; self.templates[0].len()];
        for (number, template) in self.templates.iter().enumerate().take(1 + person.quirks) {
            let own = if number == 0 { person.shared } else { person.own * chance.normal() };
            let weight = own + if number == 1 { person.second } else { 0.0 };
            revcor_core::algebra::add_scaled(&mut appeals, weight, template);
        }
        appeals
    }

    /// Choices between each image and its inverse, or trials of Bubbles.
    pub fn session(&self, person: Person, chance: &mut Generator) -> Vec<Record> {
        self.answers(person, &self.appeals(person, chance), chance)
    }

    /// The session of a person with these appeals.
    pub fn answers(&self, person: Person, appeals: &[f64], chance: &mut Generator) -> Vec<Record> {
        let [first, end] = [person.begins, person.done].map(|share| (share * f64::from(STIMULI)) as usize);
        if let NoiseModel::Bubbles(bubbles) = self.noise.model() {
            // The order differs from run to run, and so do masks that it seeds.
            let shared = self.order[..4].iter().fold(0, |seed, &row| seed << 8 | u64::from(row));
            let seed = if person.shares_masks { shared } else { chance.below(1 << 30) as u64 };
            let masks = (first as u32..end as u32).map(|number| Key::named(seed, "masks").at(number));
            return through_bubbles(bubbles, masks, appeals, person, chance);
        }
        let mut last = 0;
        let record = |(number, &row): (usize, &u32)| {
            let appeal = if is_lapse(person, chance) { 0.0 } else { appeals[row as usize] };
            if self.noise.is_imported() {
                let says_no = appeal + person.key_bias + chance.normal() < 0.0;
                return Record::new(bare(Draw::Row { index: row, negated: false }), says_no.into());
            }
            let is_left = if person.logs_sides { chance.uniform() < 0.5 } else { number.is_multiple_of(2) };
            if chance.uniform() >= person.repeat {
                let appeal = if is_left { 1.0 } else { -1.0 } * appeal;
                last = u32::from(appeal + person.key_bias + chance.normal() < 0.0);
            }
            let place = if person.logs_sides || is_left { last } else { 1 - last };
            Record::new(bare(Draw::Lineup(Lineup::pair(row, person.logs_sides.then_some(is_left)))), place)
        };
        self.order.iter().enumerate().take(end).skip(first).map(record).collect()
    }

    /// So many people of each kind.
    pub fn sessions(&self, kinds: &[(usize, Person)], chance: &mut Generator) -> Vec<Vec<Record>> {
        let people = kinds.iter().flat_map(|&(count, person)| std::iter::repeat_n(person, count));
        people.map(|person| self.session(person, chance)).collect()
    }
}

fn is_lapse(person: Person, chance: &mut Generator) -> bool {
    person.lapse > 0.0 && chance.uniform() < person.lapse
}

fn through_bubbles(
    bubbles: &Bubbles,
    masks: impl Iterator<Item = Key>,
    appeals: &[f64],
    person: Person,
    chance: &mut Generator,
) -> Vec<Record> {
    // Those who get more bubbles make less of each, as a staircase would have it.
    let gain = 4.0 * (4.0 / person.bubbles as f64).sqrt();
    let record = |key: Key| {
        let centres = bubbles.draw(key, person.bubbles);
        let seen: f64 = centres.iter().map(|centre| appeals[centre.pixel(bubbles.shape())]).sum();
        let seen = if is_lapse(person, chance) { 0.0 } else { seen };
        let correct = Some(gain * seen + chance.normal() > 0.0);
        Record { trial: bare(Draw::Centres(centres)), response: None, value: None, correct, seconds: None }
    };
    masks.map(record).collect()
}
