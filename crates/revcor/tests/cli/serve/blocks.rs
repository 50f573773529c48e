//! Crossed conditions, and several questions for one person.

use std::collections::{BTreeMap, BTreeSet};

use super::client::{Server, column, pairs_study, trials};

const CROSSED: &str = r#"within = ["trait"]
condition = [
  { factor = "age", name = "young" }, { factor = "age", name = "old", words = "elderly" },
  { factor = "sex", name = "man" }, { factor = "sex", name = "woman" },
  { factor = "trait", name = "kind" }, { factor = "trait", name = "bold" },
]
[run.text]
prompt = "Which {age} {sex} looks more {trait}?"
"#;

#[test]
fn people_fill_the_cells_evenly_and_do_their_blocks_in_balanced_orders() {
    let lab = pairs_study(6, CROSSED);
    let mut server = Server::start(&lab);
    for number in 1..=8 {
        server.join(number, &format!("p{number}")).run_to(8);
    }
    // Everyone is in their second block, and goes on there.
    drop(server);
    server = Server::start(&lab);
    let mut orders = BTreeMap::<_, BTreeSet<_>>::new();
    for number in 1..=8 {
        assert_eq!(server.visitor(number).run_to(99)["status"], "finished");
        let rows = trials(&lab, &format!("p{number}"));
        let (traits, stimuli) = (column(&rows, "trait"), column(&rows, "stimulus"));
        assert_eq!(column(&rows, "block"), [["1"; 6], ["2"; 6]].concat());
        assert!(traits[..6] == [traits[0]; 6] && traits[6..] == [traits[6]; 6] && traits[0] != traits[6]);
        assert_eq!(BTreeSet::from_iter(&stimuli).len(), 12);
        orders
            .entry((rows[0]["age"].clone(), rows[0]["sex"].clone()))
            .or_default()
            .insert(traits[0].to_owned());
    }
    assert_eq!(Vec::from_iter(orders.values().map(BTreeSet::len)), [2; 4]);

    let printed = lab.run("analyze s");
    assert_eq!(printed.matches("too few people").count(), 1, "{printed}");
    assert!(lab.results("s").report().contains("Which elderly woman looks more bold?"));
    let printed = lab.run("analyze s --condition kind --condition man");
    assert!(printed.contains("Condition “old” was asked “Which elderly man looks more kind?”"), "{printed}");
}

#[test]
fn a_factor_that_cannot_run_is_refused() {
    for (old, new, words) in [
        ("within = [\"trait\"]", "within = [\"trai\"]", ["trai", "within"]),
        ("name = \"old\"", "name = \"young\"", ["young", "condition"]),
    ] {
        pairs_study(6, &CROSSED.replace(old, new)).refuses("check s", &words);
    }
}
