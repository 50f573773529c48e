//! Turns a table with a row for each participant into one with a line for each trial.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::catalogue::Catalogue;
use super::failure::Failure;
use super::options::Mapping;
use crate::files::parse_whole;
use crate::import::grid::{Field, Fields, GridCell, GridLine, check_size, typed};
use crate::import::mentions;
use crate::import::names::{POSITION, Role, Words, runs};
use crate::wording;

/// The fewest columns that are taken for a series.
const SHORTEST: usize = 4;

/// Columns whose names differ in one number.
struct Series<'a> {
    /// Their name, with `#` for the number.
    pattern: String,
    words: Words,
    /// By number, each with its name as far as the number's end.
    members: BTreeMap<u64, (&'a Field, &'a str)>,
}

fn series(fields: &Fields) -> Vec<Series<'_>> {
    let patterns = |name: &str| -> Vec<(String, u64, usize)> {
        let numbers = runs(name).filter_map(|(at, run)| Some((at, at + run.len(), run.parse().ok()?)));
        numbers
            .map(|(start, end, number)| (format!("{}#{}", &name[..start], &name[end..]), number, end))
            .collect()
    };
    let mut sizes: HashMap<String, usize> = HashMap::new();
    for (pattern, ..) in fields.all.iter().flat_map(|field| patterns(&field.name)) {
        *sizes.entry(pattern.to_lowercase()).or_default() += 1;
    }
    let (mut found, mut places) = (Vec::new(), HashMap::new());
    for field in &fields.all {
        let size = |pattern: &String| sizes[&pattern.to_lowercase()];
        let longest = patterns(&field.name).into_iter().max_by_key(|(pattern, ..)| size(pattern));
        if let Some((pattern, number, end)) = longest.filter(|(pattern, ..)| size(pattern) >= SHORTEST) {
            let place = *places.entry(pattern.to_lowercase()).or_insert_with(|| {
                found.push(Series { words: Words::new(&pattern), pattern, members: BTreeMap::new() });
                found.len() - 1
            });
            found[place].members.insert(number, (field, &field.name[..end]));
        }
    }
    found
}

/// Whether the responses are in columns such as `response_1` to `response_300`, which most rows fill together.
/// The columns of PsychoPy's blocks take turns.
pub(super) fn has_only_series(fields: &Fields, lines: &[GridLine<'_>]) -> bool {
    let responses = fields.ranked(Role::Response);
    if responses.len() < 2 * SHORTEST {
        return false;
    }
    let all = series(fields);
    let members: HashSet<&str> = all.iter().flat_map(Series::names).collect();
    let filled: usize = responses.iter().map(|(_, field)| field.values(lines).count()).sum();
    filled > SHORTEST * lines.len()
        && responses.iter().all(|(_, field)| members.contains(field.name.as_str()))
}

impl Series<'_> {
    fn names(&self) -> impl Iterator<Item = &str> {
        self.members.values().map(|(field, _)| field.name.as_str())
    }

    fn sample<'a>(&'a self, lines: &'a [GridLine<'a>]) -> impl Iterator<Item = &'a str> {
        self.members.values().flat_map(|(field, _)| field.values(lines)).take(2000)
    }

    fn has_images(&self, lines: &[GridLine<'_>]) -> bool {
        self.sample(lines).any(|cell| !mentions::images(cell).is_empty())
    }

    fn is_headed_by_images(&self) -> bool {
        self.members.values().all(|(field, _)| !mentions::images(&heading(field)).is_empty())
    }

    fn could_be_answers(&self, lines: &[GridLine<'_>]) -> bool {
        let is_aside =
            self.words.has("rt time latency click submit do left right") || self.words.has(POSITION);
        !is_aside && self.sample(lines).next().is_some()
    }
}

fn heading(field: &Field) -> String {
    format!("{} {}", field.name, field.label)
}

/// The series that hold answers.
fn answer_series<'s, 'a>(
    all: &'s [Series<'a>],
    fields: &Fields,
    lines: &[GridLine<'_>],
    catalogue: Option<&Catalogue<'_>>,
    mapping: &Mapping,
) -> Result<Vec<&'s Series<'a>>, Failure> {
    if !mapping.columns.is_empty() {
        let find = |pattern: &String| {
            all.iter().find(|series| series.pattern.eq_ignore_ascii_case(pattern)).ok_or_else(|| {
                let known = wording::list(all.iter().map(|series| typed(&series.pattern)));
                Failure::Lacks(fields.error(
                    format!("no columns are named like `{pattern}`"),
                    format!("Write # for the number. The table has: {known}"),
                ))
            })
        };
        return mapping.columns.iter().map(find).collect();
    }
    let mut fitting: Vec<&Series<'_>> = all.iter().filter(|series| series.could_be_answers(lines)).collect();
    let longest = fitting.iter().map(|series| series.members.len()).max().unwrap_or(0);
    fitting.retain(|series| 2 * series.members.len() > longest);
    let preferences: [&dyn Fn(&Series<'_>) -> bool; 3] = [
        &|series| Role::Response.rank(&series.words).is_some(),
        &|series| series.has_images(lines),
        &|series| series.sample(lines).collect::<HashSet<_>>().len() <= 12,
    ];
    for prefers in preferences {
        if fitting.iter().any(|series| prefers(series)) {
            fitting.retain(|series| prefers(series));
        }
    }
    let names_itself = |series: &&Series<'_>| {
        series.is_headed_by_images()
            || series.has_images(lines)
            || catalogue.is_some_and(|catalogue| catalogue.base_in(&series.pattern).is_some())
    };
    if fitting.len() > 1 && !fitting.iter().all(names_itself) {
        let options: Vec<String> =
            fitting.iter().map(|series| format!("--columns {}", typed(&series.pattern))).collect();
        return Err(Failure::Wrong(fields.error(
            "several series of columns could hold the responses",
            format!("Add one or more of {}", wording::list(options)),
        )));
    }
    Ok(fitting)
}

/// A wide table with a line for each trial, and the patterns of its series.
type Long<'a> = (Fields, Vec<GridLine<'a>>, Vec<String>);

/// The fields and lines of the long table, which start with the responses, and the patterns of their series. `None` if there is no series of answers.
/// For a survey that revcor wrote, `survey` names the images of each question.
pub(super) fn melt<'a>(
    fields: &Fields,
    lines: &[GridLine<'a>],
    catalogue: Option<&Catalogue<'_>>,
    survey: Option<&[String]>,
    mapping: &Mapping,
) -> Result<Option<Long<'a>>, Failure> {
    let all = series(fields);
    let answers = answer_series(&all, fields, lines, catalogue, mapping)?;
    let Some(&main) = answers.first() else { return Ok(None) };
    let slots: Vec<(&Series<'_>, u64)> = answers
        .iter()
        .flat_map(|&series| series.members.keys().map(move |&number| (series, number)))
        .collect();
    check_size(&fields.place, 0, lines.len().saturating_mul(slots.len()))?;
    let per_slot = |name: &str, words: &str, cell: &dyn Fn(&Series<'_>, u64) -> Vec<GridCell>| Field {
        words: Words::new(words),
        ..Field::new(name, slots.iter().map(|&(series, number)| cell(series, number)).collect())
    };
    let cells = |series: &Series<'_>, number| {
        series.members.get(&number).map(|(field, _)| field.slots[0].clone()).unwrap_or_default()
    };
    let from_heading = |name: &str, words: &str, text: &dyn Fn(&Series<'_>, &Field, &str) -> String| {
        per_slot(name, words, &|series, number| {
            let (field, start) = series.members[&number];
            Vec::from_iter(
                field.column(&lines[0]).map(|column| GridCell::Heading(column, text(series, field, start))),
            )
        })
    };

    let patterns = Vec::from_iter(answers.iter().map(|series| series.pattern.clone()));
    let mut long = vec![per_slot(&patterns.join(" + "), "response", &cells)];
    let mut taken: HashSet<&str> = answers.iter().flat_map(|series| series.names()).collect();
    // Qualtrics gives the order of a block's questions as `Block_DO_question`, or lists them in `Block_DO`.
    let mut places = HashMap::new();
    for field in fields.all.iter().filter(|field| field.words.has("do")) {
        let question = field.name.split_once("_DO_").map(|(_, question)| question);
        places.extend(question.filter(|question| taken.contains(question)).map(|question| (question, field)));
    }
    taken.extend(places.values().map(|field| field.name.as_str()));
    let is_order = |other: &Series<'_>| {
        other.pattern.contains("_DO_")
            && other.members.values().all(|(field, _)| places.values().any(|own| own.name == field.name))
    };
    for other in all
        .iter()
        .filter(|other| !is_order(other) && !answers.iter().any(|series| series.pattern == other.pattern))
    {
        let belongs_to = |series: &Series<'_>| {
            let shared = series.members.keys().filter(|number| other.members.contains_key(number)).count();
            let is_like = 10 * shared > 9 * series.members.len().max(other.members.len());
            is_like && (answers.len() == 1 || other.pattern.starts_with(&series.pattern))
        };
        let owners: Vec<&str> = answers
            .iter()
            .filter(|series| belongs_to(series))
            .map(|series| series.pattern.as_str())
            .collect();
        let Some(owner) = owners.first() else { continue };
        taken.extend(other.names());
        // `face_#_DO` goes with `face_#`, and says nothing of faces.
        let own_part = other.pattern.strip_prefix(owner).unwrap_or(&other.pattern);
        let field = per_slot(&other.pattern, own_part, &|series, number| {
            if owners.contains(&series.pattern.as_str()) { cells(other, number) } else { Vec::new() }
        });
        match long.iter_mut().find(|earlier| answers.len() > 1 && earlier.words.iter().eq(field.words.iter()))
        {
            Some(earlier) => *earlier = Field::joined(&[earlier, &field]),
            None => long.push(field),
        }
    }

    let lists = Vec::from_iter(
        fields.all.iter().filter(|field| field.words.ends_with("do") && !taken.contains(field.name.as_str())),
    );
    let mut long_lines: Vec<GridLine<'a>> = Vec::new();
    for (batch, line) in lines.iter().enumerate() {
        let listed: HashMap<&str, usize> = lists
            .iter()
            .filter_map(|field| field.value(line))
            .flat_map(|cell| cell.split('|').zip(1..))
            .collect();
        let place = |slot: &usize| {
            let name = slots[*slot].0.members[&slots[*slot].1].0.name.as_str();
            places
                .get(name)
                .and_then(|field| parse_whole(field.value(line)?))
                .or(listed.get(name).copied())
                .unwrap_or(usize::MAX)
        };
        let mut start = 0;
        for series in &answers {
            let mut own = Vec::from_iter(start..start + series.members.len());
            start += own.len();
            own.sort_by_cached_key(place);
            // A series without any answer was for other people.
            if answers.len() == 1 || series.members.values().any(|(field, _)| field.value(line).is_some()) {
                long_lines.extend(own.into_iter().map(|slot| line.with(slot, batch)));
            }
        }
    }
    let names_stimulus = |field: &Field| {
        let is_number = Role::Stimulus.rank(&field.words).is_some()
            && field.values(&long_lines).any(|cell| mentions::numbered(cell).is_some());
        is_number || field.values(&long_lines).any(|cell| !mentions::images(cell).is_empty())
    };
    if let Some(screens) = survey {
        let screen = |start: &str| {
            screens.get((mentions::numbered(start)?.number()? as usize).checked_sub(1)?).cloned()
        };
        long.push(from_heading("the exported survey", "", &|_, _, start| screen(start).unwrap_or_default()));
    } else if catalogue.is_none() || main.is_headed_by_images() {
        long.push(from_heading("the headings", "", &|_, field, _| heading(field)));
    } else if let Some(catalogue) = catalogue.filter(|_| !long.iter().any(names_stimulus)) {
        check_numbers(main, fields, catalogue, mapping)?;
        long.push(from_heading("the number in the heading", "stimulus", &|_, _, start| {
            start.replace(char::is_whitespace, "_")
        }));
    }
    if answers.len() > 1 && !main.is_headed_by_images() {
        long.push(from_heading("question", "question", &|series, _, _| {
            series.pattern.replace('#', "").trim_matches(['_', ' ', '.']).to_owned()
        }));
    }
    long.extend(fields.all.iter().filter(|field| !taken.contains(field.name.as_str())).cloned());
    let (place, headings) = (fields.place.clone(), fields.headings.clone());
    Ok(Some((Fields { place, headings, all: long, ..*fields }, long_lines, patterns)))
}

/// `Q17` and `trial_17` need not be stimulus 17.
fn check_numbers(
    series: &Series<'_>,
    fields: &Fields,
    catalogue: &Catalogue<'_>,
    mapping: &Mapping,
) -> Result<(), Failure> {
    let words = &series.words;
    let is_whole_set = series.members.keys().copied().eq(1..=u64::from(catalogue.lineups.stimuli));
    let is_clear = words.has("stimulus stim image img picture pic pair face noise rcic revcor")
        || catalogue.base_in(&series.pattern).is_some();
    if !mapping.columns.is_empty() || is_clear || is_whole_set && !words.has("trial t") {
        return Ok(());
    }
    let numbers = [series.members.keys().next(), series.members.keys().next_back()]
        .map(|number| number.copied().unwrap_or(0));
    Err(Failure::Wrong(fields.error(
        format!(
            "the columns `{}` are numbered {} to {}, which may count questions and not stimuli",
            series.pattern, numbers[0], numbers[1]
        ),
        format!(
            "If each has the number of its stimulus, add --columns {}. If not, rename them so",
            typed(&series.pattern)
        ),
    )))
}
