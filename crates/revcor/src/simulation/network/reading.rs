//! From the array that a network returns to the answer of each trial.

use revcor_core::{Task, Trial, TwoImageFormat};

use crate::error::suggest;
use crate::simulation::jobs::ObserverAnswer;
use crate::simulation::settings::{PLACE, SpecSettings, wrong_value};
use crate::{Answers, Error, Result, Values, wording};

pub(super) struct OutputReader<'a> {
    task: &'a Task,
    categories: Vec<&'a str>,
    /// The one output that is the score, or the output of each category. By default, all outputs in order.
    classes: Vec<usize>,
    grade: Option<Grade>,
}

/// What is kept of class scores.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Grade {
    /// One class's output as it is, or the choice and its margin.
    Score,
    /// One class's logit less the log-sum-exp of all others, which is what its probability depends on.
    Odds,
    /// The best class alone.
    Choice,
}

fn refuse<T>(cause: impl Into<String>, fix: impl std::fmt::Display) -> Result<T> {
    Err(Error::Observer(format!("{}. {fix}", cause.into())))
}

/// The index of the first of the highest.
pub(super) fn highest(scores: &[f64]) -> usize {
    (0..scores.len()).fold(0, |best, index| if scores[index] > scores[best] { index } else { best })
}

fn log_odds(logits: &[f64], class: usize) -> f64 {
    let others = || logits[..class].iter().chain(&logits[class + 1..]);
    let most = others().copied().fold(f64::MIN, f64::max);
    logits[class] - most - others().map(|logit| (logit - most).exp()).sum::<f64>().ln()
}

impl<'a> OutputReader<'a> {
    pub fn new(task: &'a Task, categories: Vec<&'a str>, settings: &mut SpecSettings<'_>) -> Result<Self> {
        let given = settings.for_categories("class")?;
        let classes: Option<Vec<usize>> =
            given.iter().flat_map(|list| list.split('+')).map(|class| class.trim().parse().ok()).collect();
        let Some(classes) = classes.filter(|classes| [0, 1, categories.len()].contains(&classes.len()))
        else {
            let fix = format!(
                "Give one output's index from 0, or one for each of {} like class=3+8",
                wording::list(&categories)
            );
            return Err(wrong_value("class", &given.join("+"), fix));
        };
        let grade = match settings.take("answer") {
            None => None,
            Some("score") => Some(Grade::Score),
            Some("odds") if categories.len() == 1 || classes.len() == 1 => Some(Grade::Odds),
            Some("odds") => {
                return Err(Error::input(PLACE, "the odds are of one class", "Name it with `class`"));
            }
            Some("choice") => Some(Grade::Choice),
            Some(other) => {
                return Err(wrong_value("answer", other, suggest(other, ["score", "odds", "choice"])));
            }
        };
        Ok(Self { task, categories, classes, grade })
    }

    pub fn images_per_trial(&self) -> usize {
        self.task.two_image().map_or(1, |lineups| lineups.format.images())
    }

    pub fn has_classes(&self) -> bool {
        !self.classes.is_empty()
    }

    pub fn only_class(&self) -> Option<usize> {
        self.classes.first().copied().filter(|_| self.classes.len() == 1)
    }

    pub fn grade(&self) -> Option<Grade> {
        self.grade
    }

    /// Whether an answer may be one of the categories.
    pub fn may_choose(&self) -> bool {
        self.categories.len() > 1 && self.classes.len() != 1 && self.task.two_image().is_none()
    }

    pub fn answers(&self, trials: &[Trial], answers: Answers) -> Result<Vec<ObserverAnswer>> {
        let images = trials.len() * self.images_per_trial();
        let width = answers.width(images)?;
        if width == 1
            && self.may_choose()
            && let Some(choices) = self.choices(&answers.values)?
        {
            return Ok(choices
                .into_iter()
                .map(|choice| ObserverAnswer::new(Some(choice as u32), None))
                .collect());
        }
        let rows = self.chosen_outputs(&answers.scores()?, width)?;
        let Some(lineups) = self.task.two_image() else {
            return Ok(trials.iter().zip(&rows).map(|(trial, row)| self.answer(trial, row)).collect());
        };
        let appeals: Vec<f64> = rows.iter().map(|row| row[0] - row.get(1).unwrap_or(&0.0)).collect();
        let answer = |appeals: &[f64]| match lineups.format {
            TwoImageFormat::Rating(_) => ObserverAnswer::new(None, Some(appeals[0] as f32)),
            _ => ObserverAnswer::new(Some(highest(appeals) as u32), None),
        };
        Ok(appeals.chunks(self.images_per_trial()).map(answer).collect())
    }

    /// The categories that values stand for, unless they are scores.
    fn choices(&self, values: &Values) -> Result<Option<Vec<usize>>> {
        let names = wording::names(&self.categories);
        let choices: Result<Vec<usize>> = match values {
            Values::Reals(_) => return Ok(None),
            _ if self.has_classes() => {
                refuse("it gave choices, but `class` picks among class scores", "Leave `class` out")
            }
            Values::Integers(indices) => {
                match indices.iter().find(|index| !(0.0..self.categories.len() as f64).contains(index)) {
                    Some(odd) => refuse(
                        format!(
                            "it chose category {odd}, but the study has 0 to {} ({names})",
                            self.categories.len() - 1
                        ),
                        "Count from 0, or return floating-point numbers if these are scores",
                    ),
                    None => Ok(indices.iter().map(|&index| index as usize).collect()),
                }
            }
            Values::Flags(flags)
                if self.categories.len() == 2 && ["yes", "present"].contains(&self.categories[0]) =>
            {
                Ok(flags.iter().map(|&flag| usize::from(!flag)).collect())
            }
            Values::Flags(_) => refuse(
                format!("it gave true and false, which could mean any of {names}"),
                "Return the categories' names, or their indices from 0",
            ),
            Values::Names(given) => {
                let find = |name: &String| match self.categories.iter().position(|known| known == name) {
                    Some(index) => Ok(index),
                    None => refuse(
                        format!("it chose `{name}`, which is not a category"),
                        suggest(name, self.categories.clone()),
                    ),
                };
                given.iter().map(find).collect()
            }
        };
        choices.map(Some)
    }

    /// For each image, one score or one for each category.
    fn chosen_outputs(&self, scores: &[f64], width: usize) -> Result<Vec<Vec<f64>>> {
        if let Some(class) = self.classes.iter().find(|&&class| class >= width) {
            return refuse(
                format!("it gave {} an image, so there is no class {class}", wording::count(width, "score")),
                "Count from 0",
            );
        }
        if !self.has_classes() && ![1, self.categories.len()].contains(&width) {
            let cause = format!(
                "it gave {width} scores an image, but the study has {}",
                wording::list(&self.categories)
            );
            return refuse(
                cause,
                "Name the one score, or one for each category: class=3+8, or in Python classes=[3, 8]",
            );
        }
        let chosen = |row: &[f64]| match self.classes[..] {
            [] => row.to_vec(),
            [class] if self.grade == Some(Grade::Odds) && width > 1 => vec![log_odds(row, class)],
            _ => self.classes.iter().map(|&class| row[class]).collect(),
        };
        Ok(scores.chunks(width).map(chosen).collect())
    }

    /// By how much a choice is made says far more than the choice alone.
    fn answer(&self, trial: &Trial, scores: &[f64]) -> ObserverAnswer {
        let margin = match (scores, self.task.noise().is_mask(), trial.category) {
            (&[only], ..) => return ObserverAnswer::new(None, Some(only as f32)),
            (_, true, Some(right)) => {
                let others =
                    (0..).zip(scores).filter(|&(category, _)| category != right).map(|(_, &score)| score);
                Some(scores[right as usize] - others.fold(f64::MIN, f64::max))
            }
            (&[first, second], ..) => Some(first - second),
            _ => None,
        };
        ObserverAnswer::new(
            Some(highest(scores) as u32),
            margin.filter(|_| self.grade != Some(Grade::Choice)).map(|margin| margin as f32),
        )
    }
}

impl Answers {
    /// How many values each of so many images has.
    pub(super) fn width(&self, images: usize) -> Result<usize> {
        let mut dimensions = self.dimensions.as_slice();
        while let [rest @ .., 1] = dimensions
            && !rest.is_empty()
        {
            dimensions = rest;
        }
        match *dimensions {
            // `squeeze` makes this of a batch of one.
            [] if images == 1 => Ok(1),
            [rows] if rows == images => Ok(1),
            [rows, classes] if rows == images && classes > 0 => Ok(classes),
            _ => refuse(
                format!(
                    "it gave an array of the shape {:?} for {}",
                    self.dimensions,
                    wording::count(images, "image")
                ),
                format!(
                    "Return a choice or a score for each image, [{images}], or class scores, [{images}, classes]"
                ),
            ),
        }
    }

    pub(super) fn scores(self) -> Result<Vec<f64>> {
        /// The difference of two scores must fit a 32-bit number.
        const LARGEST: f64 = 1e37;
        let scores = match self.values {
            Values::Reals(scores) | Values::Integers(scores) => scores,
            Values::Flags(flags) => flags.into_iter().map(f64::from).collect(),
            Values::Names(_) => {
                return refuse("it gave text, but this study needs a score for each image", "Return numbers");
            }
        };
        match scores.iter().find(|score| !(-LARGEST..=LARGEST).contains(*score)) {
            Some(odd) => refuse(
                format!("it gave a score of {odd:e}"),
                "Make it return finite numbers, also for an image that is all grey",
            ),
            None => Ok(scores),
        }
    }
}
