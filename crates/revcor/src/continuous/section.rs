//! The report on one kind of array: when and on which channels it follows the noise, and where in the stimulus.

use revcor_core::analysis::FEWEST_PEOPLE;
use revcor_core::continuous::{Agreement, FLIPS, PERMUTATIONS, Relation};
use revcor_core::infer::ALPHA;

use super::analysis::{Kind, Outcome, Place};
use crate::figure::{ChannelFigure, Chart, MapFigure, Scene, Series, Style, letter};
use crate::report::{Block, Cell, Page, Plate, publish};
use crate::results::Backdrops;
use crate::store::Source;
use crate::{Result, wording};

const MOST_EFFECTS: usize = 4;
/// The overview and two effects fill a page.
const MOST_PANELS: usize = 6;

/// Its name, the figure and its caption.
type Figure = (&'static str, Scene, String);

/// The tests of one kind of array.
pub(super) struct Found<'a> {
    pub everyone: &'a Outcome,
    /// That of the pooled maps.
    pub threshold: f32,
    /// Whether those have any mark.
    pub is_shared: bool,
    /// Empty if there is only one participant.
    pub each: &'a [Outcome],
    pub agreement: Option<Agreement>,
    /// Whose maps are shown, if not everyone's.
    pub example: Option<&'a Outcome>,
}

impl Found<'_> {
    /// The significant places of the pooled maps that also pass across people, from the clearest down.
    fn general(&self, kind: &Kind<'_>, pooled: &Relation) -> Vec<Place> {
        let (passed, cells) =
            (self.agreement.iter().flat_map(|agreement| &agreement.passed), kind.grid.cells());
        let places =
            passed.map(|&place| Place { response: place / cells, cell: place % cells, z: pooled.z[place] });
        places.filter(|place| pooled.mark(place.response, place.z) != 0).collect()
    }
}

fn headline(kind: &Kind<'_>, found: &Found<'_>, general: Option<Place>, source: Source) -> String {
    let (Found { everyone, each, .. }, name) = (found, kind.name);
    let noise = if kind.study.design.is_bubbles() { "where the bubbles fall" } else { "the noise" };
    let trials = wording::count(
        everyone.trials,
        if source == Source::Simulated { "simulated trial" } else { "trial" },
    );
    let data = format!("({}, {trials})", wording::p_is(everyone.p));
    let (people, detected) = (each.len(), each.iter().filter(|one| one.p <= ALPHA).count());
    let alone = format!("Tested alone, it is significant in {detected} of the {people}");
    let at = format!("most clearly at {}", place_name(kind, general.unwrap_or(everyone.peak)));
    let claim = format!("“{name}” depends on {noise} {data}");
    let verdict = match &found.agreement {
        _ if everyone.p > ALPHA => format!("There is no evidence that {claim}."),
        _ if people == 0 => format!("{claim}, {at}."),
        _ if !found.is_shared => format!(
            "Among these {people} participants, {claim}. {alone}. The pooled maps show nothing, so they share no clear effect of one sign, place and time."
        ),
        Some(agreement) if general.is_some() => {
            format!("{claim}, {at}. That holds across people ({}). {alone}.", wording::p_is(agreement.p))
        }
        Some(_) => format!(
            "Among these {people} participants, {claim}, {at}. That is not shown to hold across people. {alone}."
        ),
        None => format!("Among these {people} participants, {claim}, {at}. {alone}."),
    };
    let by = kind.by.map(|by| format!(" “{name}” was not compared by {by}."));
    verdict + &by.unwrap_or_default()
}

/// Adds the section on the `relation` that is shown, puts its verdict at the top of the page, and gives that verdict.
pub(super) fn describe(
    page: &mut Page<'_>,
    (kind, stem): (&Kind<'_>, &str),
    relation: &Relation,
    found: &Found<'_>,
    source: Source,
) -> Result<String> {
    let (name, each, is_found) = (kind.name, found.each, found.everyone.p <= ALPHA);
    let general = found.general(kind, relation);
    let headline = headline(kind, found, general.first().copied(), source);
    page.lead_with(Block::Verdict(format!("{headline} Its section is below."), is_found));
    page.heading(format!("“{name}”: {}", kind.axes.size()));
    page.add(Block::Verdict(headline.clone(), is_found));
    let whose =
        found.example.map(|one| format!("The figures are of {}, whose effect is clearest.", one.name));
    whose.iter().for_each(|whose| page.text(whose));

    let peaks = kind.peaks(relation);
    let mut figures = if peaks.len() > 1 { overview(kind, relation, &peaks) } else { Vec::new() };
    show(page, stem, &figures)?;
    for (number, place) in (1..).zip(effects(kind, relation, peaks)) {
        page.add(Block::Subheading(format!("Effect {number}: {}", place_name(kind, place))));
        if found.agreement.is_some() {
            let holds =
                general.iter().any(|other| (other.response, other.cell) == (place.response, place.cell));
            page.text(format!(
                "Its peak {} across people. The outlines are of the pooled trials.",
                if holds { "holds" } else { "is not shown to hold" }
            ));
        }
        let own = effect(kind, relation, place);
        show(page, &format!("{stem}-effect{number}"), &own)?;
        figures.extend(own);
    }
    if !figures.is_empty() {
        page.add(Block::Subheading("For a paper".to_owned()));
        let pooled =
            (!each.is_empty()).then(|| "The figures are of these participants' pooled trials.".to_owned());
        let opening = [headline.clone()].into_iter().chain(whose.or(pooled)).collect::<Vec<_>>().join(" ");
        publish(page, source, vec![plate(stem, &opening, figures)])?;
    }
    if !each.is_empty() {
        page.add(Block::Subheading("Each participant".to_owned()));
        let row = |one: &Outcome| {
            let place =
                if one.p <= ALPHA { place_name(kind, one.peak) } else { "nothing significant".to_owned() };
            let numbers =
                [wording::thousands(one.trials), wording::p_value(one.p), format!("{:.1}", one.peak.z)];
            [Cell::Text(one.name.clone())]
                .into_iter()
                .chain(numbers.map(Cell::Number))
                .chain([Cell::Text(place)])
                .collect()
        };
        page.table(&["Participant", "Trials", "p", "Peak z", "At"], each.iter().map(row).collect());
        page.text(format!(
            "Each test passes by chance for one participant in 20. The pooled maps are about these participants. Only the test across people, which needs {FEWEST_PEOPLE} of them and an effect in the pooled maps, is about people in general."
        ));
    }
    page.add(Block::Subheading("Methods".to_owned()));
    page.add(Block::Quote(methods(kind, found)));
    page.text(format!(
        "The maps of every channel and time are in maps/{stem}.*, and their peaks in tables/{stem}.*."
    ));
    Ok(headline)
}

fn show(page: &mut Page<'_>, stem: &str, figures: &[Figure]) -> Result<()> {
    figures
        .iter()
        .try_for_each(|(name, scene, caption)| page.figure(&format!("{stem}-{name}"), &scene.svg(), caption))
}

fn plate(stem: &str, headline: &str, figures: Vec<Figure>) -> Plate {
    let lettered = figures.into_iter().take(MOST_PANELS).enumerate();
    let (scenes, captions): (_, String) = lettered
        .map(|(index, (_, scene, caption))| (scene, format!(" ({}) {caption}", letter(index))))
        .unzip();
    Plate {
        name: stem.to_owned(),
        scene: Scene::of_figures(scenes),
        caption: format!("{headline}{captions}"),
    }
}

/// `channel PO8, 170 ms, for x = 40, y = 52`.
fn place_name(kind: &Kind<'_>, place: Place) -> String {
    let ((x, y), design) = (kind.middle(place.cell), &kind.study.design);
    let part = match design.drawing() {
        Some(drawing) => drawing.variations()[x].feature.name().to_owned(),
        None if design.shape().is_line() => format!("sample {x} of the stimulus"),
        None => format!("x = {x}, y = {y}"),
    };
    let band = kind.layer(place.cell).0.map_or_else(String::new, |band| format!(" in band {band}"));
    format!("{}, for {part}{band}", kind.axes.label(place.response))
}

/// The strongest significant places, each at a cell that the maps of those before it do not show.
fn effects(kind: &Kind<'_>, relation: &Relation, mut peaks: Vec<Place>) -> Vec<Place> {
    peaks.retain(|peak| relation.mark(peak.response, peak.z) != 0);
    peaks.sort_by(|a, b| b.z.abs().total_cmp(&a.z.abs()));
    let mut chosen: Vec<Place> = Vec::new();
    for peak in peaks {
        let shows_it = |other: &Place| {
            relation.mark(other.response, relation.z[other.response * kind.grid.cells() + peak.cell]) != 0
        };
        if chosen.len() < MOST_EFFECTS && !chosen.iter().any(shows_it) {
            chosen.push(peak);
        }
    }
    chosen
}

fn overview(kind: &Kind<'_>, relation: &Relation, peaks: &[Place]) -> Vec<Figure> {
    let mut figures = Vec::new();
    let (axes, values) = (kind.axes, peaks.iter().map(|peak| peak.z.abs()).collect::<Vec<f32>>());
    let time_label = format!("time ({})", axes.time_unit());
    let threshold = format!("|z| = {:.2}, past which the family-wise error is within 5%", relation.threshold);
    if axes.times > 1 && axes.channels.len() > 1 {
        let figure = ChannelFigure {
            title: "The strongest cell of each channel and time",
            unit: "highest |z|",
            channels: &axes.channels,
            time_label: &time_label,
            span: (axes.time(0), axes.time(axes.times - 1)),
            values: &values,
            limit: values.iter().copied().fold(2.0 * relation.threshold, f32::max),
            marks: &peaks.iter().map(|peak| relation.mark(peak.response, peak.z).abs()).collect::<Vec<_>>(),
        };
        figures.push((
            "channels",
            figure.scene(),
            format!("The highest |z| over the stimulus. Outlines are at {threshold}."),
        ));
    }
    let chart =
        Chart { y_label: "highest |z|", reference: Some(f64::from(relation.threshold)), ..Chart::default() };
    let chart = if axes.times > 1 {
        let highest = |time: usize| values[time..].iter().step_by(axes.times).copied().fold(0.0, f32::max);
        let points = (0..axes.times).map(|time| (axes.time(time), f64::from(highest(time))));
        let series = vec![Series::new("", Style::Line, points)];
        Chart { title: "The strongest channel and cell of each time", x_label: &time_label, series, ..chart }
    } else {
        let series = vec![Series::new(
            "",
            Style::Points,
            (0..).zip(&values).map(|(x, &z)| (f64::from(x), f64::from(z))),
        )];
        let x_names = axes.channels.clone();
        Chart { title: "The strongest cell of each channel", x_label: "channel", x_names, series, ..chart }
    };
    figures.push(("peaks", chart.scene(), format!("The dotted line is at {threshold}.")));
    figures
}

fn effect(kind: &Kind<'_>, relation: &Relation, place: Place) -> Vec<Figure> {
    let (axes, backdrops, values) = (kind.axes, Backdrops::new(kind.study), kind.map(relation, place));
    let figure = MapFigure {
        title: &axes.label(place.response),
        unit: "z",
        shape: kind.study.design.shape(),
        values: &values,
        paint: backdrops.paint(None),
        limit: Some(place.z.abs()),
        marks: Some(&values.iter().map(|&z| relation.mark(place.response, z)).collect::<Vec<_>>()),
    };
    let more = if kind.study.design.is_bubbles() { "showing the place" } else { "more of the noise" };
    let caption =
        format!("Where z is positive, {more} goes with a higher response. Significant parts are outlined.");
    let map = ("map", figure.scene(), caption);
    if axes.times == 1 {
        return vec![map];
    }
    let z = |channel: usize, time: usize| {
        relation.z[(channel * axes.times + time) * kind.grid.cells() + place.cell]
    };
    let course =
        |channel: usize| (0..axes.times).map(move |time| (axes.time(time), f64::from(z(channel, time))));
    let own = place.response / axes.times;
    let others = (0..axes.channels.len())
        .filter(|&channel| channel != own)
        .map(|channel| Series::new("", Style::Faint, course(channel)));
    let chart = Chart {
        title: "That place over time",
        x_label: &format!("time ({})", axes.time_unit()),
        y_label: "z",
        series: others
            .chain([Series::new(&format!("channel {}", axes.channels[own]), Style::Line, course(own))])
            .collect(),
        reference: Some(f64::from(relation.threshold.copysign(place.z))),
        ..Chart::default()
    };
    let (peak, passes) = (place.response % axes.times, |time: &usize| {
        relation.mark(own * axes.times + time, z(own, *time)) == relation.mark(place.response, place.z)
    });
    let ends = [(0..=peak).rev().take_while(passes).last(), (peak..axes.times).take_while(passes).last()];
    let [first, last] = ends.map(|time| axes.moment(time.unwrap_or(peak)));
    let when = if first == last { format!("at {first}") } else { format!("from {first} to {last}") };
    let caption = format!(
        "The z of that place over time. The peak is significant {when}. Other channels are grey, and the threshold is dotted."
    );
    vec![map, ("course", chart.scene(), caption)]
}

fn methods(kind: &Kind<'_>, found: &Found<'_>) -> String {
    let (measure, like, zero) = if kind.study.design.is_bubbles() {
        (
            "mask",
            "the same stimulus category and similar numbers of bubbles, and the responses were freed of the number of bubbles by regression",
            " In maps that passed, z was then measured from the level of the places that did nothing.",
        )
    } else {
        ("noise", "and the same stimulus category", "")
    };
    let (level, own) = match found.each {
        [] => ("5%", ""),
        _ => (
            "4%",
            " The remaining 1% went to the sum of the participants' squared peaks in the same permutations, which finds effects whose sign, place or time differs between them.",
        ),
    };
    let across = found.agreement.as_ref().map_or_else(String::new, |_| {
        format!(" Whether an effect holds across people was tested by the maximum of their summed and scaled z on {} flips of their signs.", wording::thousands(FLIPS - 1))
    });
    format!(
        "The {measure} was measured in {} and correlated with each of {}, with revcor {}. Each participant's responses \
         were clipped at 4 standard deviations until that deviation settled, and scaled to unit variance. Both were \
         centred within blocks of up to 32 trials with the same participant, {like}. Correlations were scaled to z. \
         The family-wise error over all cells, channels and times was held at {level}, two-sided, by the maximum |z| of \
         {} permutations of the trials within blocks (threshold {:.2}).{zero}{own}{across}",
        wording::count(kind.grid.cells(), "cell"),
        kind.axes.size(),
        env!("CARGO_PKG_VERSION"),
        wording::thousands(PERMUTATIONS - 1),
        found.threshold,
    )
}
