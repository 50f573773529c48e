//! What the index says of some findings: their tests, and why a map may be missing or blank.

use revcor_core::{AccuracyRange, Findings, Map, PEOPLE_REPLICATES, TestKind, TestResult};

use super::index::{Index, Scope};
use super::info::StudyInfo;
use super::maps::band_number;

/// Why a map without marks is no evidence that nothing was used.
pub(crate) fn range_problem(map: &Map) -> Option<&'static str> {
    match map.range {
        _ if map.tested.any_significant() => None,
        AccuracyRange::Usable => None,
        AccuracyRange::Ceiling => Some("at ceiling"),
        AccuracyRange::Chance => Some("at chance"),
    }
}

/// Why a signal has no marks.
pub(crate) fn why_unmarked(study: &StudyInfo, findings: &Findings) -> &'static str {
    let misleads = |map: &Map| map.tested.z.iter().any(|&z| -z > findings.signal_test.threshold + 1.0);
    if study.outcome.is_masked() && findings.maps.iter().any(misleads) {
        "No place is shown to help, but some lie far below the rest. Set `two_sided = true` in [analysis] to test those too."
    } else {
        "It is too weak or too spread out for any one place to be marked."
    }
}

/// `happy (at ceiling)` for each such category.
pub(crate) fn out_of_range(study: &StudyInfo, findings: &Findings) -> Vec<String> {
    let is_marked =
        |category| findings.maps.iter().any(|map| map.category == category && map.tested.any_significant());
    let maps = findings.maps.iter().filter(|map| map.band.unwrap_or(0) == 0 && !is_marked(map.category));
    let named = maps.filter(|map| map.category.is_some() || study.categories.len() < 2);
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

/// Lists the tests of some findings, and why a map may be missing or blank.
pub(super) fn list_tests(study: &StudyInfo, scope: &Scope, findings: &Findings, index: &mut Index) {
    let TestResult { p, statistic, threshold, replicates } = findings.signal_test;
    let (score, null) = match study.test {
        TestKind::FaceFilter => {
            ("z of the filtered image's product with the plain one", "fresh noise fields")
        }
        TestKind::FreshFields => ("log Bayes factor of a smooth or striped template", "fresh noise fields"),
        TestKind::Permutations => {
            ("log Bayes factor of a smooth or striped template", "permutations of the responses")
        }
        TestKind::Changes => ("energy of the changes", "fresh noise fields"),
        TestKind::LikeTrials => ("mean square of z", "permutations of like trials"),
    };
    index.test(
        "signal",
        scope,
        p,
        statistic,
        format!("{score}, or peak z, whichever ranks higher among {replicates} {null}"),
    );
    for map in &findings.maps {
        let scope = Scope { band: band_number(map), ..scope.of_category(study.category(map.category)) };
        let method = format!("peak z among the maxima of {replicates} {null}, family-wise");
        index.test("peak", &scope, map.tested.p, map.tested.peak_z().abs(), method).threshold =
            Some(threshold);
        if let Some(problem) = range_problem(map) {
            index.note(
                "significant",
                &scope,
                format!("accuracy is {problem}, so a region may have been missed"),
            );
        }
    }
    if let Some(test) = findings.across_people {
        index.test("across_people", scope, test.p, test.z, crossed_method("sign flips"));
    }
    if !findings.signal_test.found_signal() {
        index.note(
            "estimate",
            scope,
            "there is no evidence of a signal, and a prior would draw shapes from pure noise",
        );
    }
}

/// The method of a test across people, whose replicates are these.
pub(super) fn crossed_method(replicates: &str) -> String {
    format!(
        "studentised spread or peak, among {PEOPLE_REPLICATES} {replicates} of people, with fresh noise for the stimuli that they share"
    )
}
