//! The quick form of the Bubbles benchmark.

mod lattice;

use lattice::{Geometry, PAIRS, human, leak, td_power, unequal};
use revcor_core::design::Method;
use revcor_core::random::Key;

#[test]
fn the_default_reaches_the_truth_in_a_fraction_of_classics_trials() {
    let (geometry, key) = (Geometry::papers(), Key::named(1, "test"));
    let observer = geometry.observer(PAIRS, (12.0, 1), human);
    let ours = geometry.trials_to_truth(Method::Uniform, &observer, (6, 2000), key).unwrap();
    let classic = geometry.trials_to_truth(Method::Classic, &observer, (6, 8000), key).unwrap();
    assert!(classic > 3.0 * ours, "{classic} and {ours}");
}

#[test]
fn the_scheduled_trials_of_td_find_most_regions() {
    assert!(td_power(6, Key::named(1, "test")) > 0.7);
}

#[test]
fn a_region_stays_out_of_other_categories_estimates() {
    let [leaked, marked] = leak([0, 1, 2, 3, 4], (12, 1500), Key::named(1, "test"));
    assert!(leaked.abs() < 0.06 && marked < 0.1, "{leaked}, {marked}");
}

#[test]
fn very_easy_and_very_hard_categories_are_found_or_named_as_such() {
    let [easy, hard] = unequal((12, 4500), Key::named(1, "test"));
    assert!(easy[0] > 0.2 && easy[1] > 0.9 && hard[1] > 0.9, "{easy:?}, {hard:?}");
}
