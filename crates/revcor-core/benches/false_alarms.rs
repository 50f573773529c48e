//! Measures false alarms, and prints them as a Markdown table. Arguments: the number of runs, the first
//! run's seed, and a word that the scenarios' names must have.

#[path = "../tests/groups/mod.rs"]
mod groups;
#[path = "../tests/scenarios/mod.rs"]
mod scenarios;

fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    let number = |index: usize, default: u32| {
        arguments.get(index).map_or(default, |text| text.parse().expect("a number"))
    };
    let (runs, first, word) = (number(0, 1000), number(1, 1000), arguments.get(2).map_or("", String::as_str));
    println!("| Nothing to find, {runs} runs | Signal test | Any map | Either |\n|---|---|---|---|");
    let print = |name: &str, counts: [usize; 3]| {
        println!(
            "| {name} | {} |",
            counts.map(|count| format!("{:.1}%", 100.0 * count as f64 / f64::from(runs))).join(" | ")
        );
    };
    for scenario in scenarios::SCENARIOS.iter().filter(|(name, _)| name.contains(word)) {
        print(scenario.0, scenarios::false_alarms(scenario, first..first + runs));
    }
    for scenario in groups::SCENARIOS.iter().filter(|scenario| scenario.name.contains(word)) {
        print(scenario.name, groups::false_alarms(scenario, first..first + runs));
    }
}
