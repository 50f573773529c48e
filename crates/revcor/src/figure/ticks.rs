//! Round numbers for axes.

use super::text::power_of_ten;

#[derive(Default)]
pub(super) struct Ticks {
    pub values: Vec<f64>,
    pub labels: Vec<String>,
    /// The labels are in units of ten to this power.
    pub exponent: i32,
}

impl Ticks {
    /// Multiples of 1, 2 or 5 times a power of ten, at least `least_step` apart.
    pub fn linear((low, high): (f64, f64), least_step: f64) -> Self {
        let decade = least_step.log10().floor() as i32;
        let (multiple, decade) = [(1.0, decade), (2.0, decade), (5.0, decade)]
            .into_iter()
            .find(|&(multiple, decade)| multiple * 10_f64.powi(decade) >= least_step * (1.0 - SLACK))
            .unwrap_or((1.0, decade + 1));
        let step = multiple * 10_f64.powi(decade);
        let values: Vec<f64> =
            whole_numbers(low / step, high / step).map(|count| count as f64 * step).collect();
        let magnitude = low.abs().max(high.abs()).log10().floor() as i32;
        let exponent = if decade >= -3 && magnitude <= 5 { 0 } else { common_exponent(magnitude) };
        let decimals = (exponent - decade).max(0) as usize;
        let labels = values.iter().map(|value| decimal(value / 10_f64.powi(exponent), decimals)).collect();
        Self { values, labels, exponent }
    }

    /// About `most` ticks at most. The range and the ticks' values are base-10 logarithms.
    pub fn logarithmic((low, high): (f64, f64), most: f64) -> Self {
        if high - low < 1.0 && low.abs() < f64::from(-f64::MIN_10_EXP) {
            let (low, high) = (10_f64.powf(low), 10_f64.powf(high));
            let ticks = Self::linear((low, high), (high - low) / most);
            return Self { values: ticks.values.iter().map(|value| value.log10()).collect(), ..ticks };
        }
        let multiples: &[f64] = if 3.0 * (high - low) <= most { &[1.0, 2.0, 5.0] } else { &[1.0] };
        let stride = ((high - low) / most).ceil() as i64;
        let (values, labels) = whole_numbers(low.floor(), high)
            .filter(|decade| decade % stride == 0)
            .flat_map(|decade| multiples.iter().map(move |&multiple| (multiple, decade as i32)))
            .map(|(multiple, decade)| {
                let label = if low > -4.0 && high < 5.0 {
                    decimal(multiple * 10_f64.powi(decade), (-decade).max(0) as usize)
                } else if multiple == 1.0 {
                    power_of_ten(decade)
                } else {
                    format!("{multiple}×{}", power_of_ten(decade))
                };
                (multiple.log10() + f64::from(decade), label)
            })
            .filter(|(value, _)| (low - SLACK..=high + SLACK).contains(value))
            .unzip();
        Self { values, labels, exponent: 0 }
    }

    /// What the axis label must add to make the tick labels true.
    pub fn factor(&self) -> String {
        if self.exponent == 0 { String::new() } else { format!(" (×{})", power_of_ten(self.exponent)) }
    }
}

/// Keeps a tick that rounding, even to `f32`, has put just outside its range.
const SLACK: f64 = 1e-6;

fn whole_numbers(low: f64, high: f64) -> std::ops::RangeInclusive<i64> {
    (low - SLACK).ceil() as i64..=(high + SLACK).floor() as i64
}

/// Taking out a power of ten near 1 would save no digits.
fn common_exponent(magnitude: i32) -> i32 {
    if (-2..=5).contains(&magnitude) { 0 } else { magnitude }
}

fn decimal(value: f64, decimals: usize) -> String {
    if value == 0.0 { "0".to_owned() } else { format!("{value:.decimals$}").replace('-', "−") }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn linear_ticks_are_round_and_reach_both_ends() {
        assert_eq!(
            Ticks::linear((-0.3, 0.3), 0.1).labels,
            ["−0.3", "−0.2", "−0.1", "0", "0.1", "0.2", "0.3"]
        );
        assert_eq!(Ticks::linear((3.0, 770.0), 130.0).values, [200.0, 400.0, 600.0]);
    }

    #[test]
    fn extreme_magnitudes_move_to_the_axis_label() {
        let tiny = Ticks::linear((-2.5e-9, 2.5e-9), 1.5e-9);
        assert_eq!((tiny.labels.join(" "), tiny.factor()), ("−2 0 2".into(), " (×10⁻⁹)".into()));
        let huge = Ticks::linear((0.0, 1.2e9), 4e8);
        assert_eq!((huge.labels.join(" "), huge.factor()), ("0 0.5 1.0".into(), " (×10⁹)".into()));
    }

    #[test]
    fn logarithmic_ticks_suit_the_span() {
        assert_eq!(Ticks::logarithmic((-1.0, 0.5), 7.0).labels, ["0.1", "0.2", "0.5", "1", "2"]);
        assert_eq!(Ticks::logarithmic((-9.0, 0.0), 3.0).labels, ["10⁻⁹", "10⁻⁶", "10⁻³", "10⁰"]);
        let narrow = Ticks::logarithmic((1.0, 1.5), 3.0);
        assert_eq!((narrow.labels.join(" "), narrow.values[0]), ("10 20 30".into(), 1.0));
    }
}
