//! Measures the false alarms of the test for arrays of responses, and prints them as a Markdown table.
//! Arguments: the number of runs, the first run's seed, and a word that the scenarios' names must have.

#[path = "../tests/continuous/scenarios.rs"]
mod scenarios;

fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    let number = |index: usize, default: u32| {
        arguments.get(index).map_or(default, |text| text.parse().expect("a number"))
    };
    let (runs, first, word) = (number(0, 1000), number(1, 1000), arguments.get(2).map_or("", String::as_str));
    println!("| No effect of the noise, {runs} runs | False alarms |\n|---|---|");
    for scenario in scenarios::SCENARIOS.iter().filter(|(name, _)| name.contains(word)) {
        let alarms = scenarios::false_alarms(scenario, first..first + runs);
        println!("| {} | {:.1}% |", scenario.0, 100.0 * alarms as f64 / f64::from(runs));
    }
}
