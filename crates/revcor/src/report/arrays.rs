//! The report on one kind of array: when and on which channels it follows the noise, and where in the stimulus.

use revcor_core::{ALPHA, ARRAY_PERMUTATIONS, ArrayMaps, FEWEST_PEOPLE, FLIPS};

use super::differences;
use super::groups::describe_differences;
use super::words::z_limit;
use crate::figure::{ChannelFigure, Chart, MapFigure, Scene, Series, Style, letter};
use crate::report::{Block, Cell, Page, Plate, publish};
use crate::results::{ArrayComparison, ArrayLayout, ArrayPlace, ArrayResults, ArraySummary, LevelMaps};
use crate::store::Source;
use crate::{Result, wording};

const MOST_EFFECTS: usize = 4;
/// The overview and two effects fill a page.
const MOST_PANELS: usize = 6;

/// Its name, the figure and its caption.
type Figure = (&'static str, Scene, String);

fn headline(found: &ArrayResults, general: Option<ArrayPlace>) -> String {
    let ArrayResults { layout: layout @ ArrayLayout { name, .. }, everyone, each, source, .. } = found;
    let noise = if layout.study.outcome.is_masked() { "where the bubbles fall" } else { "the noise" };
    let trials = wording::count(
        everyone.trials,
        if *source == Source::Simulated { "simulated trial" } else { "trial" },
    );
    let data = format!("({}, {trials})", wording::p_is(everyone.p));
    let (people, detected) = (each.len(), each.iter().filter(|one| one.p <= ALPHA).count());
    let alone = format!("Tested alone, it is significant in {detected} of the {people}");
    let at = format!("most clearly at {}", place_name(layout, general.unwrap_or(everyone.peak)));
    let claim = format!("“{name}” depends on {noise} {data}");
    match &found.agreement {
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
    }
}

/// Adds the section on one kind of array, puts its verdicts at the top of the page, and gives them.
pub(super) fn describe(page: &mut Page<'_>, found: &ArrayResults) -> Result<Vec<String>> {
    let ArrayResults { layout, stem, shown: maps, each, source, .. } = found;
    let (name, general, is_found) = (&layout.name, found.general(), found.everyone.p <= ALPHA);
    let headline = headline(found, general.first().copied());
    page.lead_with(Block::Verdict(format!("{headline} Its section is below."), is_found));
    page.heading(format!("“{name}”: {}", layout.axes.size()));
    page.add(Block::Verdict(headline.clone(), is_found));
    let whose =
        found.example.map(|one| format!("The figures are of {}, whose effect is clearest.", each[one].name));
    whose.iter().for_each(|whose| page.text(whose));

    let peaks = layout.peaks(maps);
    let mut figures = if peaks.len() > 1 { overview(layout, maps, &peaks) } else { Vec::new() };
    show(page, stem, &figures)?;
    for (number, place) in (1..).zip(effects(layout, maps, peaks)) {
        page.add(Block::Subheading(format!("Effect {number}: {}", place_name(layout, place))));
        if found.agreement.is_some() {
            let holds =
                general.iter().any(|other| (other.response, other.cell) == (place.response, place.cell));
            page.text(format!(
                "Its peak {} across people. The outlines are of the pooled trials.",
                if holds { "holds" } else { "is not shown to hold" }
            ));
        }
        let own = effect(layout, maps, place);
        show(page, &format!("{stem}-effect{number}"), &own)?;
        figures.extend(own);
    }
    if !figures.is_empty() {
        page.add(Block::Subheading("For a paper".to_owned()));
        let pooled =
            (!each.is_empty()).then(|| "The figures are of these participants' pooled trials.".to_owned());
        let opening = [headline.clone()].into_iter().chain(whose.or(pooled)).collect::<Vec<_>>().join(" ");
        publish(page, *source, vec![plate(stem, &opening, figures)])?;
    }
    let compared = found.comparison.as_ref().map(|own| describe_comparison(page, found, own)).transpose()?;
    found.not_compared.iter().for_each(|why| page.add(Block::Warning(why.clone())));
    if !each.is_empty() {
        page.add(Block::Subheading("Each participant".to_owned()));
        let row = |one: &ArraySummary| {
            let place =
                if one.p <= ALPHA { place_name(layout, one.peak) } else { "nothing significant".to_owned() };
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
    page.add(Block::Quote(methods(layout, found)));
    page.text(format!(
        "The maps of every channel and time are in maps/{stem}.*, and their peaks in tables/{stem}.*."
    ));
    Ok([headline].into_iter().chain(compared).chain(found.not_compared.clone()).collect())
}

/// Adds what `--by` found, and gives its verdict.
fn describe_comparison(
    page: &mut Page<'_>,
    found: &ArrayResults,
    comparison: &ArrayComparison,
) -> Result<String> {
    let (ArrayResults { layout, stem, .. }, ArrayComparison { tests, responses, levels }) =
        (found, comparison);
    let (study, by) = (&layout.study, tests.factors().names());
    let (each, is_found) =
        (differences::headlines(tests, &Default::default()), tests.terms.iter().any(|term| term.is_found()));
    let verdict =
        format!("Of “{}”: {}", layout.name, Vec::from_iter(each.into_iter().map(|(text, _)| text)).join(" "));
    page.lead_with(Block::Verdict(verdict.clone(), is_found));
    page.add(Block::Subheading(format!("By {by}")));
    page.add(Block::Verdict(verdict.clone(), is_found));
    let chosen = Vec::from_iter(responses.iter().map(|&response| layout.axes.label(response))).join("; ");
    page.text(format!("The comparison is made where “{}” is most closely related to the noise, whether or not that is significant. That was found without regard to {by}: {chosen}. A difference at another channel or time is not tested.", layout.name));
    describe_differences(page, study, tests)?;
    let mut panels = Vec::new();
    for (number, &response) in responses.iter().enumerate() {
        let limit = z_limit(levels.iter().map(|level| &level.maps[number].0[..]));
        page.new_row();
        for (place, LevelMaps { summary, maps }) in (1..).zip(levels) {
            let (title, (z, marks)) =
                (format!("{}: {}", summary.name, layout.axes.label(response)), &maps[number]);
            let figure = MapFigure::new(study.shape, z, study.backdrops.paint(None))
                .titled(&title, "z")
                .up_to(limit)
                .marked(marks);
            let caption = format!(
                "Its own {} ({}). A mark at one level alone is not a difference.",
                wording::count(summary.trials, "trial"),
                wording::p_is(summary.p)
            );
            page.figure(&format!("{stem}-level{place}-response{}", number + 1), &figure.svg(), &caption)?;
            panels.push(("level", figure.scene(), format!("{title}. {caption}")));
        }
    }
    if !panels.is_empty() {
        publish(page, found.source, vec![plate(&format!("{stem}-groups"), &verdict, panels)])?;
    }
    Ok(verdict)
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
fn place_name(layout: &ArrayLayout, place: ArrayPlace) -> String {
    let (middle, layer) = (layout.middle(place.cell), layout.layer(place.cell).1);
    let [.., y, x] = layout.study.shape.position(middle);
    let part = match layer.frames(place.cell - layer.cells().start, layout.study.shape) {
        frames if frames.len() > 1 => {
            format!("x = {x}, y = {y}, frames {} to {}", frames.start, frames.end - 1)
        }
        _ => layout.study.space.describe(middle),
    };
    let band = layout.layer(place.cell).0.map_or_else(String::new, |band| format!(" in band {band}"));
    format!("{}, for {part}{band}", layout.axes.label(place.response))
}

/// The strongest significant places, each at a cell that the maps of those before it do not show.
fn effects(layout: &ArrayLayout, maps: &ArrayMaps, mut peaks: Vec<ArrayPlace>) -> Vec<ArrayPlace> {
    peaks.retain(|peak| maps.mark(peak.response, peak.z) != 0);
    peaks.sort_by(|a, b| b.z.abs().total_cmp(&a.z.abs()));
    let mut chosen: Vec<ArrayPlace> = Vec::new();
    for peak in peaks {
        let shows_it = |other: &ArrayPlace| {
            maps.mark(other.response, maps.z[other.response * layout.cells() + peak.cell]) != 0
        };
        if chosen.len() < MOST_EFFECTS && !chosen.iter().any(shows_it) {
            chosen.push(peak);
        }
    }
    chosen
}

fn overview(layout: &ArrayLayout, maps: &ArrayMaps, peaks: &[ArrayPlace]) -> Vec<Figure> {
    let mut figures = Vec::new();
    let (axes, values) = (&layout.axes, peaks.iter().map(|peak| peak.z.abs()).collect::<Vec<f32>>());
    let time_label = format!("time ({})", axes.time_unit());
    let threshold = format!("|z| = {:.2}, past which the family-wise error is within 5%", maps.threshold);
    if axes.times > 1 && axes.channels.len() > 1 {
        let figure = ChannelFigure {
            title: "The strongest cell of each channel and time",
            unit: "highest |z|",
            channels: &axes.channels,
            time_label: &time_label,
            span: (axes.time(0), axes.time(axes.times - 1)),
            values: &values,
            limit: values.iter().copied().fold(2.0 * maps.threshold, f32::max),
            marks: &peaks.iter().map(|peak| maps.mark(peak.response, peak.z).abs()).collect::<Vec<_>>(),
        };
        figures.push((
            "channels",
            figure.scene(),
            format!("The highest |z| over the stimulus. Outlines are at {threshold}."),
        ));
    }
    let chart =
        Chart { y_label: "highest |z|", reference: Some(f64::from(maps.threshold)), ..Chart::default() };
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

fn effect(layout: &ArrayLayout, maps: &ArrayMaps, place: ArrayPlace) -> Vec<Figure> {
    let (axes, backdrops, (values, marks)) = (&layout.axes, &layout.study.backdrops, layout.map(maps, place));
    let title = axes.label(place.response);
    let figure = MapFigure::new(layout.study.shape, &values, backdrops.paint(None))
        .titled(&title, "z")
        .up_to(place.z.abs())
        .marked(&marks);
    let more = if layout.study.outcome.is_masked() { "showing the place" } else { "more of the noise" };
    let caption =
        format!("Where z is positive, {more} goes with a higher response. Significant parts are outlined.");
    let map = ("map", figure.scene(), caption);
    if axes.times == 1 {
        return vec![map];
    }
    let z = |channel: usize, time: usize| maps.z[(channel * axes.times + time) * layout.cells() + place.cell];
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
        reference: Some(f64::from(maps.threshold.copysign(place.z))),
        ..Chart::default()
    };
    let (peak, passes) = (place.response % axes.times, |time: &usize| {
        maps.mark(own * axes.times + time, z(own, *time)) == maps.mark(place.response, place.z)
    });
    let ends = [(0..=peak).rev().take_while(passes).last(), (peak..axes.times).take_while(passes).last()];
    let [first, last] = ends.map(|time| axes.moment(time.unwrap_or(peak)));
    let when = if first == last { format!("at {first}") } else { format!("from {first} to {last}") };
    let caption = format!(
        "The z of that place over time. The peak is significant {when}. Other channels are grey, and the threshold is dotted."
    );
    vec![map, ("course", chart.scene(), caption)]
}

fn methods(layout: &ArrayLayout, found: &ArrayResults) -> String {
    let (measure, like, zero) = if layout.study.outcome.is_masked() {
        (
            "mask",
            "the same stimulus category and similar numbers of bubbles, and the responses were freed of the number of bubbles by regression",
            " In maps that passed, z was then measured from the level of the places that did nothing.",
        )
    } else {
        ("noise", "and the same stimulus category", "")
    };
    let (level, own) = match found.each[..] {
        [] => ("5%", ""),
        _ => (
            "4%",
            " The remaining 1% went to the sum of the participants' squared peaks in the same permutations, which finds effects whose sign, place or time differs between them.",
        ),
    };
    let across = found.agreement.as_ref().map_or_else(String::new, |_| {
        format!(" Whether an effect holds across people was tested by the maximum of their summed and scaled z on {} flips of their signs.", wording::thousands(FLIPS - 1))
    });
    let compared = found.comparison.iter().map(|own| {
        let (chosen, tests) = (wording::count(own.responses.len(), "response"), differences::methods(&own.tests).join(" "));
        format!(" The comparison was of the {chosen} most closely related to the noise, in the pool or by the summed squares of z. Each was analysed as a number, with Holm's adjustment over all. {tests}")
    });
    let compared = String::from_iter(compared);
    format!(
        "The {measure} was measured in {} and correlated with each of {}, with revcor {}. Each participant's responses \
         were clipped at 4 standard deviations until that deviation settled, and scaled to unit variance. Both were \
         centred within blocks of up to 32 trials with the same participant, {like}. Correlations were scaled to z. \
         The family-wise error over all cells, channels and times was held at {level}, two-sided, by the maximum |z| of \
         {} permutations of the trials within blocks (threshold {:.2}).{zero}{own}{across}{compared}",
        wording::count(layout.cells(), "cell"),
        layout.axes.size(),
        env!("CARGO_PKG_VERSION"),
        wording::thousands(ARRAY_PERMUTATIONS - 1),
        found.threshold,
    )
}
