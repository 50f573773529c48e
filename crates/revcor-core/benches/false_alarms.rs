//! Measures false alarms, and prints them as a Markdown table. Arguments: the number of runs, the first
//! run's seed, and a word that the scenarios' names must have.

#[path = "../tests/scenarios/mod.rs"]
mod scenarios;

fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    let number = |index: usize, default: u32| {
        arguments.get(index).map_or(default, |text| text.parse().expect("a number"))
    };
    let (runs, first, word) = (number(0, 1000), number(1, 1000), arguments.get(2).map_or("", String::as_str));
    println!(
        "| Observer with no template, {runs} runs | Signal test | Any map | Either |\n|---|---|---|---|"
    );
    for scenario in scenarios::SCENARIOS.iter().filter(|(name, _)| name.contains(word)) {
        let shares = scenarios::false_alarms(scenario, first..first + runs)
            .map(|count| format!("{:.1}%", 100.0 * count as f64 / f64::from(runs)));
        println!("| {} | {} |", scenario.0, shares.join(" | "));
    }
}
