//! What the index says of some findings: their tests, and why a map may be missing or blank.

use revcor_core::analysis::{Findings, Map};
use revcor_core::design::Range;
use revcor_core::infer::Verdict;
use revcor_core::noise::Noise;

use super::index::{NoteEntry, Scope, TestEntry};
use super::maps::band_number;
use crate::Study;

fn scope_of(study: &Study, scope: &Scope, map: &Map) -> Scope {
    Scope { band: band_number(map), ..scope.of_category(study.category(map.category)) }
}

/// Why a map without marks is no evidence that nothing was used.
pub(crate) fn range_problem(map: &Map) -> Option<&'static str> {
    match map.range {
        _ if map.tested.has_marks() => None,
        Range::Usable => None,
        Range::Ceiling => Some("at ceiling"),
        Range::Chance => Some("at chance"),
    }
}

/// Why a signal has no marks.
pub(crate) fn why_unmarked(study: &Study, findings: &Findings) -> &'static str {
    let misleads = |map: &Map| map.tested.z.iter().any(|&z| -z > findings.verdict.threshold + 1.0);
    if study.design.is_bubbles() && findings.maps.iter().any(misleads) {
        "No place is shown to help, but some lie far below the rest. Set `two_sided = true` in [analysis] to test those too."
    } else {
        "It is too weak or too spread out for any one place to be marked."
    }
}

/// `happy (at ceiling)` for each such category.
pub(crate) fn out_of_range(study: &Study, findings: &Findings) -> Vec<String> {
    let is_marked =
        |category| findings.maps.iter().any(|map| map.category == category && map.tested.has_marks());
    let maps = findings.maps.iter().filter(|map| map.band.unwrap_or(0) == 0 && !is_marked(map.category));
    let named = maps.filter(|map| map.category.is_some() || study.categories().len() < 2);
    named
        .filter_map(|map| {
            Some(format!(
                "{} ({})",
                study.category(map.category).unwrap_or("all trials"),
                range_problem(map)?
            ))
        })
        .collect()
}

pub(super) fn notes(study: &Study, scope: &Scope, findings: &Findings) -> Vec<NoteEntry> {
    let note = |map: &Map| {
        let reason = format!("accuracy is {}, so a region may have been missed", range_problem(map)?);
        Some(NoteEntry { name: "significant", scope: scope_of(study, scope, map), reason })
    };
    let reason = "there is no evidence of a signal, and a prior would draw shapes from pure noise".to_owned();
    let no_estimate = (!findings.verdict.found_signal()).then(|| NoteEntry {
        name: "estimate",
        scope: scope.clone(),
        reason,
    });
    findings.maps.iter().filter_map(note).chain(no_estimate).collect()
}

pub(super) fn test_entries(study: &Study, scope: &Scope, findings: &Findings) -> Vec<TestEntry> {
    let Verdict { p, statistic, threshold, replicates } = findings.verdict;
    let (spread, null) = match study.design.noise() {
        Noise::Set(set) if set.patches().is_some() => {
            ("z of the filtered image's product with the plain one", "fresh noise fields")
        }
        Noise::Gaussian(_) | Noise::Set(_) => {
            ("log Bayes factor of a smooth or striped template", "fresh noise fields")
        }
        Noise::Recorded(_) => {
            ("log Bayes factor of a smooth or striped template", "permutations of the responses")
        }
        Noise::Bubbles(_) => ("mean square of z", "permutations of like trials"),
    };
    let method = format!("{spread}, or peak z, whichever ranks higher among {replicates} {null}");
    let signal = TestEntry { name: "signal", scope: scope.clone(), p, statistic, method, threshold: None };
    let peaks = findings.maps.iter().map(|map| TestEntry {
        name: "peak",
        scope: scope_of(study, scope, map),
        p: map.tested.p,
        statistic: map.tested.peak,
        method: format!("peak z among the maxima of {replicates} {null}, family-wise"),
        threshold: Some(threshold),
    });
    std::iter::once(signal).chain(peaks).collect()
}
