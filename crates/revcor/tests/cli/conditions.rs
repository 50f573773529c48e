//! Conditions that ask different questions, and texts in other languages.

use crate::lab::Lab;
use crate::responses::trials;

const CONDITIONS: &str = "[[run.condition]]\nname = \"more\"\nprompt = \"Which looks **more** honest?\"\n\
                          [[run.condition]]\nname = \"less\"\nprompt = \"Which looks less honest?\"\n[run.text]";

/// Model observers' trials as those of people, half of whom were asked the opposite question.
fn opposite_questions() -> Lab {
    let lab = Lab::new();
    lab.run("new two-image s --size 32x32 --trials 200 --seed 1");
    lab.edit("s", "[run.text]", CONDITIONS);
    lab.run("simulate s --participants 12");
    let rows = trials(&lab, "s").into_iter().map(|row| {
        let sign = if row["condition"] == "less" { -1 } else { 1 };
        let response = sign * row["response"].parse::<i32>().unwrap();
        format!(
            "p{},{},{response},{},{}\n",
            row["participant"],
            row["stimulus"],
            row["condition"],
            row["participant"].len()
        )
    });
    lab.write("in.csv", format!("participant,stimulus,response,condition,age\n{}", String::from_iter(rows)));
    lab.run("import responses s in.csv");
    lab
}

#[test]
fn different_questions_are_never_pooled() {
    let lab = opposite_questions();
    let printed = lab.run("analyze s");
    for asked in
        ["“more” was asked “Which looks more honest?”", "“less” was asked “Which looks less honest?”"]
    {
        let verdict =
            format!("Condition {asked} There is evidence of a signal in 1,200 trials of 6 participants");
        assert!(
            printed.contains(&verdict) && lab.read("s/results/report.html").contains(&verdict),
            "{printed}"
        );
    }
    assert!(!printed.contains("shared signal") && printed.contains("Rehearsal: "), "{printed}");
    let report = lab.read("s/results/report.html");
    assert!(
        report.contains("2 conditions, which were analysed apart. Condition “more” was asked")
            && report.contains(">Rehearsal with model observers</h1>")
    );
    assert!(lab.read("s/results/publication/image-less-caption.txt").contains("Which looks less honest?"));
    assert!(!lab.path("s/results/publication/image.svg").exists());
    assert_eq!(trials(&lab, "s")[0]["source"], "human");

    // The question is a factor of the model, so another column is tested beside it and not across it.
    lab.run("analyze s --by age");
    assert!(lab.read("s/results/tables/tests.csv").contains("age:condition"));
    lab.refuses("analyze s --condition les", &["`less`"]);
    assert!(lab.run("analyze s --condition less").contains("in 1,200 trials of 6 participants"));
    let figure = lab.read("s/results/publication/image.svg");
    assert!(figure.contains("less") && !figure.contains("chosen"));
    assert!(lab.read("s/results/report.html").contains("one condition. Condition “less” was asked"));

    lab.run("export s --to ratings --out rated");
    assert!(lab.read("rated/key.csv").contains(",less,"));
    // A full cell is closed by deleting its condition.
    lab.edit("s", "[[run.condition]]\nname = \"less\"\nprompt = \"Which looks less honest?\"\n", "");
    let printed = lab.run("analyze s");
    assert!(
        printed.contains("“less” is no longer in study.toml. There is evidence of a signal in 1,200 trials"),
        "{printed}"
    );
}

#[test]
fn conditions_with_one_question_are_compared_first_and_then_pooled() {
    let lab = opposite_questions();
    lab.edit("s", "Which looks less honest?", "Which looks **more** honest?");
    let printed = lab.run("analyze s");
    let place = |text: &str| printed.find(text).unwrap_or_else(|| panic!("{text}: {printed}"));
    assert!(place("“less”") < place("2,400 trials of 12 participants"));
}

#[test]
fn check_names_the_texts_that_are_still_english() {
    let lab = Lab::new();
    lab.run("new two-image s --size 16x16");
    assert!(!lab.run("check s").contains("English"));
    lab.edit("s", "[run.text]", "language = \"de\"\n[run.text]\nagree = \"Ja\"");
    let printed = lab.run("check s");
    assert!(
        printed.contains("still English") && printed.contains("decline,") && !printed.contains("agree"),
        "{printed}"
    );
}

#[test]
fn a_survey_gives_its_code_only_after_it_is_submitted() {
    let lab = Lab::new();
    lab.run("new two-image s --size 16x16 --trials 2");
    let ending = "[run.recruitment]\ncompletion_code = \"CODE42\"\ncompletion_url = \"https://site.test/?id={participant}\"\n";
    lab.edit("s", "[run.recruitment]\n", ending);
    lab.run("export s --to qualtrics --out out");
    assert!(
        !lab.read("out/survey.txt").contains("CODE42") && !lab.read("out/survey.txt").contains("are saved")
    );
    let last = lab.read("out/end-of-survey.txt");
    assert!(last.contains("CODE42") && last.contains("https://site.test/?id=${e://Field/participant}"));
}
