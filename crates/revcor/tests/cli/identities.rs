//! Whose trials are whose: several people under one identifier, one person under several, and what is stored of them.

use crate::imports::{IMPORT, plain_row, write_matrix};
use crate::lab::Lab;
use crate::responses::{
    Answer, STIMULI, answers, assert_reads, lab_with, picked, plain, renew, table, trials,
};

fn people(lab: &Lab) -> Vec<String> {
    let mut names = picked(&trials(lab, "s"), &["participant"]);
    names.dedup();
    names
}

/// All three people's answers under one identifier, with a further column that `cell` fills by person and trial.
fn under_one_name(name: &str, cell: impl Fn(usize, usize) -> String) -> String {
    let rows = answers(0).into_iter().enumerate().map(|(row, a)| {
        format!("x,{},{},{}\n", a.stimulus, a.sign(), cell(row / STIMULI as usize, row % STIMULI as usize))
    });
    format!("subject,stimulus,response,{name}\n{}", rows.collect::<String>())
}

#[test]
fn signs_of_several_people_under_one_identifier_stop_the_import() {
    let lab = lab_with("");
    let header = |person, trial| {
        if person < 2 && trial == 35 { "a\nsubject,stimulus,response,task" } else { "a" }.to_owned()
    };
    for (text, cause) in [
        (under_one_name("trial_nr", |_, trial| trial.to_string()), "`trial_nr` starts again"),
        (under_one_name("task", header), "the header is repeated"),
        (under_one_name("Age", |person, _| (20 + 9 * person).to_string()), "`Age` changes from `20` to `29`"),
    ] {
        lab.write("in.csv", text);
        for (who, names) in [("several-people", &["x", "x-2", "x-3"][..]), ("one-person", &["x"])] {
            renew(&lab);
            lab.refuses("import responses s in.csv", &[cause, &format!("--same-id {who}")]);
            assert!(lab.run(&format!("import responses s in.csv --same-id {who}")).contains("108 trials"));
            assert_eq!(people(&lab), names);
        }
    }
    // Blocks say why a counter starts again, and the sex of the faces is not the participant's.
    for text in [
        under_one_name("trial,block", |block, trial| format!("{trial},{block}")),
        under_one_name("sex", |_, trial| ["f", "m"][trial % 2].to_owned()),
    ] {
        renew(&lab);
        lab.write("in.csv", text);
        assert!(lab.run("import responses s in.csv").contains("108 trials of 1 participant"));
    }
    let aged = |session, age| {
        table("subject,stimulus,response,age", &answers(session)[..36], |a| {
            format!("y,{},{},{age}", a.stimulus, a.sign())
        })
    };
    [(1, 30), (2, 31), (3, 58)]
        .iter()
        .for_each(|&(session, age)| lab.write(&format!("{age}.csv"), aged(session, age)));
    lab.run("import responses s 30.csv");
    lab.refuses("import responses s 58.csv", &["`58` for `age`", "--same-id"]);
    lab.run("import responses s 31.csv");
    lab.write("in.csv", plain(&answers(4)).replace("p10,", "{{%PROLIFIC_PID%}},"));
    lab.refuses("import responses s in.csv", &["names nobody"]);
}

#[test]
fn a_session_is_stored_once_under_any_name_and_people_who_press_one_key_stay_apart() {
    let (lab, all) = (lab_with(""), answers(0));
    lab.write("first.csv", plain(&all[..102]));
    lab.write("renamed.csv", plain(&all).replace("p10,", "anna,").replace("007,", "bo,"));
    lab.run("import responses s first.csv");
    let printed = lab.run("import responses s renamed.csv");
    assert!(
        printed.contains("Imported 6 trials") && printed.contains("`bo` is `007` and `anna` is `p10`"),
        "{printed}"
    );
    assert_eq!(people(&lab), ["007", "7", "p10"]);
    renew(&lab);
    lab.write(
        "lazy.csv",
        table("participant,stimulus,response", &all, |a| format!("{},{},ori", a.who, a.stimulus)),
    );
    assert!(lab.run("import responses s lazy.csv").contains("108 trials of 3 participants"));
}

#[test]
fn a_removed_person_does_not_come_back_unnoticed() {
    let (lab, all) = (lab_with(""), answers(0));
    lab.write("early.csv", plain(&all[..90]));
    lab.run("import responses s early.csv");
    lab.run("remove s --participant p10 --participant 007");
    assert!(!lab.read("s/removed.txt").contains("p10"));
    lab.write("later.csv", plain(&all).replace("007,", "other,"));
    assert!(lab.run("import responses s later.csv").contains("Passed over other and p10"));
    assert_eq!(people(&lab), ["7"]);
    lab.write("anew.csv", plain(&answers(1)[72..]));
    assert!(lab.run("import responses s anew.csv").contains("p10, who had been removed"));
    assert!(
        lab.run("import responses s early.csv --restore-removed --where participant=007")
            .contains("36 trials")
    );
}

#[test]
fn a_later_download_is_read_as_the_first_was() {
    let (lab, all) = (lab_with(""), answers(0));
    let download = |answers: &[Answer], more: &str| {
        table(&format!("ResponseId,PROLIFIC_PID,stimulus,choice{more}"), answers, |a| {
            let code = if a.chose_original { 2 } else { 1 };
            format!("R_{},{},{},{code}{more}", a.who, if a.who == "p10" { "" } else { a.who }, a.stimulus)
        })
    };
    lab.write("first.csv", download(&all[..72], ""));
    lab.write("later.csv", download(&all, ",new_field"));
    lab.run("import responses s first.csv --original 2");
    assert!(lab.run("import responses s later.csv").contains("Imported 36 trials of 1 participant"));
    assert_eq!(people(&lab), ["007", "7", "R_p10"]);

    // The user edits the mapping, and gives it again.
    lab.write(
        "edited.toml",
        lab.read("s/mapping.toml")
            .replace("original = \"2\"", "original = \"1\"")
            .replace("\"PROLIFIC_PID\"", "\"ResponseId\""),
    );
    renew(&lab);
    assert!(lab.run("import responses s first.csv --mapping edited.toml").contains("`1` is the original"));
    assert_eq!(people(&lab), ["R_007", "R_7"]);
    lab.write("typo.toml", "orignal = \"1\"");
    lab.refuses("import responses s first.csv --mapping typo.toml", &["Write `original`"]);

    // Keys that were reversed for some people need not have been for the next.
    let keyed = |answers: &[Answer], keys| {
        table("participant,left,right,response", answers, |a| {
            format!("{},{},{}", a.who, a.screen().join(","), a.side(keys))
        })
    };
    renew(&lab);
    lab.write("a.csv", keyed(&all[..36], ["j", "f"]));
    lab.write("b.csv", keyed(&all[72..], ["f", "j"]));
    lab.run("import responses s a.csv --keys j,f");
    assert!(lab.run("import responses s a.csv").contains("Passed over 36 trials"));
    lab.refuses("import responses s b.csv", &["--keys j,f", "--keys f,j"]);
}

#[test]
fn every_import_keeps_only_factors_measures_and_what_is_named() {
    const HEADER: &str = "mood,score,who,geb,contact,link,note";
    let cells = |person: usize, trial: usize| {
        let (mood, name) =
            (["Calm", "Tense"][person % 2], ["Ann Ash", "Bo Birch", "Cy Cole", "Di Dale"][person]);
        format!(
            "{mood},{trial}.5,{name},199{person}-04-05,07700900{person}12,https://example.org/?to=u{person}%40example.org,said {name}"
        )
    };
    let check = |lab: &Lab, printed: String| {
        assert!(printed.contains("kept as they are: `mood`, `score` and `note`\n"), "{printed}");
        let store = String::from_utf8_lossy(&std::fs::read(lab.path("s/trials.db")).unwrap())
            .replace("said Ann Ash", "");
        assert!(
            store.contains("Tense")
                && !["Ann Ash", "1990-04", "07700900", "example.org"].iter().any(|text| store.contains(text))
        );
        std::fs::remove_dir_all(lab.path("s")).unwrap();
    };
    let lab = lab_with("");
    let write = |header: &str, row: &dyn Fn(usize) -> String| {
        let rows = (0..144)
            .map(|trial| format!("p{},{},{}\n", trial / 36, row(trial), cells(trial / 36, trial / 2)));
        lab.write("in.csv", format!("participant,{header},{HEADER}\n{}", rows.collect::<String>()));
    };
    write("stimulus,response", &|trial| {
        format!("{},{}", trial % 36 + 1, ["ori", "inv"][trial * trial / 7 % 2])
    });
    check(&lab, lab.run("import responses s in.csv --keep note"));
    write("correct,x,y", &|trial| format!("{},{} 3,2 {}", trial % 2, trial % 13, trial % 11));
    check(&lab, lab.run("import bubbles s in.csv --size 16x16 --sigma 2 --keep note"));
    write("tn,interval,f1,f2,response", &|row| {
        format!("{},{},{},{},{}", row / 2, row % 2, row * row % 17, row % 19, (row + row / 6) % 2)
    });
    check(&lab, lab.run("import intervals s in.csv --trial tn --value f1,f2 --keep note --leave-out tn"));
    write_matrix(&lab, &format!("participant,response,{HEADER}"), |trial, yes| {
        format!("p{},{},{}", trial / 150, plain_row(0, yes), cells(trial / 150, trial))
    });
    lab.refuses(&format!("import matrix s {IMPORT} --keep nots"), &["Write `note`"]);
    check(&lab, lab.run(&format!("import matrix s {IMPORT} --keep note")));
}

#[test]
fn the_list_of_participants_matches_the_study_or_the_analysis_stops() {
    let lab = lab_with("");
    assert_reads(&lab, &plain(&answers(0)), "", false);
    lab.run("remove s --participant 7");
    for (rows, cause) in
        [("7,a\n", "`p10` of the study has no row"), ("7,a\np10,b\np11,b\n", "no participant `p11`")]
    {
        lab.write("s/participants.csv", format!("participant,group\n{rows}"));
        lab.refuses("analyze s --by group", &[cause]);
    }
    lab.write("s/participants.csv", "participant,group\n7,a\nP10,b\n");
    assert!(lab.run("analyze s --by group").contains("“a” and “b”"));
}

#[test]
fn accents_and_decimal_commas_make_no_new_people_groups_or_numbers() {
    let lab = lab_with("");
    let renamed = |a: Answer| match (a.who, a.stimulus % 2) {
        ("p10", 0) => "Zoë",
        ("p10", _) => "Zoe\u{308}",
        _ => a.who,
    };
    let row = |a: Answer| format!("{};{};{};0,{}5", renamed(a), a.stimulus, a.sign(), a.stimulus);
    lab.write("in.csv", table("participant;stimulus;response;pupil", &answers(0), row));
    assert!(lab.run("import responses s in.csv").contains("of 3 participants"));
    let stored = trials(&lab, "s");
    assert!(stored.iter().all(|row| row["pupil"] == format!("0.{}5", row["stimulus"])));
    let mut names = picked(&stored, &["participant"]);
    names.dedup();
    let groups = names.iter().zip(["café", "ｃafe\u{301}.", "tea"]);
    let rows = groups.map(|(name, group)| format!("{},{group}\n", name.replace('ë', "e\u{308}")));
    lab.write("s/participants.csv", format!("participant,group\n{}", String::from_iter(rows)));
    assert!(lab.run("analyze s --by group").contains("the images of “café” and “tea”"));
}

/// Each answer as the trials of a study show it.
fn signs(answers: &[Answer]) -> Vec<String> {
    let mut all = Vec::from_iter(answers.iter().map(|a| format!("{} {} {}", a.who, a.stimulus, a.sign())));
    all.sort();
    all
}

#[test]
fn saved_keys_stay_with_their_rows() {
    let (lab, all) = (lab_with(""), answers(0));
    let newcomers = Vec::from_iter(answers(1)[72..].iter().map(|&a| Answer { who: "p11", ..a }));
    let is_b = |a: Answer| a.who.starts_with('p');
    let keyed = |a: Answer| {
        let (list, keys) = if is_b(a) { ("B", ["j", "f"]) } else { ("A", ["f", "j"]) };
        format!("{},{},{},{list}", a.who, a.screen().join(","), a.side(keys))
    };
    let coded = |a: Answer| {
        format!(
            "{},{},{},{}",
            a.who,
            a.stimulus,
            1 + u8::from(a.chose_original == is_b(a)),
            ["A", "B"][usize::from(is_b(a))]
        )
    };
    let layouts: [(&str, &dyn Fn(Answer) -> String, _); 2] = [
        ("participant,left,right,response,key_mapping", &keyed, ["--keys j,f", "--keys f,j"]),
        ("participant,stimulus,response,version", &coded, ["--original 2", "--original 1"]),
    ];
    for (header, row, [of_b, of_a]) in layouts {
        let column = header.rsplit(',').next().unwrap();
        renew(&lab);
        lab.write("1.csv", table(header, &all, row));
        lab.write("2.csv", table(header, &newcomers, row));
        lab.run(&format!("import responses s 1.csv --where {column}=B {of_b}"));
        lab.refuses(
            &format!("import responses s 1.csv --where {column}=A"),
            &[of_a.split(' ').next().unwrap()],
        );
        lab.run(&format!("import responses s 1.csv --where {column}=A {of_a}"));
        lab.refuses(
            "import responses s 2.csv",
            &[&format!("--where {column}=A"), &format!("--where {column}=B")],
        );
        let again = format!("import responses s 2.csv --where {column}=B");
        if !lab.command(&again).output().unwrap().status.success() {
            lab.run(&format!("{again} {of_b}"));
        }
        let stored = picked(&trials(&lab, "s"), &["participant", "stimulus", "response"]);
        assert_eq!(stored, signs(&[&all[..], &newcomers].concat()));
    }
    // One file for each person, as they come.
    renew(&lab);
    lab.write("a.csv", table(layouts[0].0, &all[..36], keyed));
    lab.write("b.csv", table(layouts[0].0, &all[72..], keyed));
    lab.run("import responses s a.csv --keys f,j");
    lab.refuses("import responses s b.csv", &["`key_mapping` is `B`", "--keys"]);
}

#[test]
fn filters_outlast_new_columns_and_options_and_an_edited_list_is_all_that_is_kept() {
    let lab = lab_with("");
    let download = |session, prefix: &str, more: &str| {
        table(
            &format!("participant,stimulus,response,agreed,ward,wave,chart{more}"),
            &answers(session),
            |a| {
                let (agreed, chart) = (
                    if a.who == "7" { "no" } else { "yes" },
                    48_000 + a.who.len() + usize::from(a.who == "p10"),
                );
                format!("{prefix}{},{},{},{agreed},3,1,{chart}{more}", a.who, a.stimulus, a.sign())
            },
        )
    };
    lab.write("1.csv", download(0, "a", ""));
    lab.write("2.csv", download(1, "b", ",fps"));
    lab.write("3.csv", download(2, "c", ""));
    lab.refuses("import responses s 1.csv --where agreed!=ann@example.org", &["address"]);
    lab.run("import responses s 1.csv --where agreed=yes --leave-out ward");
    lab.run("import responses s 2.csv");
    lab.run("import responses s 3.csv --where wave=1");
    assert_eq!(people(&lab), ["a007", "ap10", "b007", "bp10", "c007", "cp10"]);
    let first = &trials(&lab, "s")[0];
    assert!(first.contains_key("wave") && !first.contains_key("ward") && !first.contains_key("chart"));

    renew(&lab);
    lab.run("import responses s 1.csv");
    lab.write("edited.toml", lab.read("s/mapping.toml").replacen("\"ward\", ", "", 1));
    renew(&lab);
    lab.run("import responses s 1.csv --mapping edited.toml");
    let first = &trials(&lab, "s")[0];
    assert!(first.contains_key("wave") && !first.contains_key("ward"));
}

#[test]
fn a_cleaned_copy_doubles_nobody_and_brings_nobody_back() {
    let (lab, all) = (lab_with(""), answers(0));
    let copy = |answers: &[Answer], prefix: &str, condition: &str| {
        table("participant,stimulus,response,rt,condition", answers, |a| {
            format!("{prefix}{},{},{},{},{condition}", a.who, a.stimulus, a.sign(), a.ms)
        })
    };
    let slow = Vec::from_iter(all.iter().copied().filter(|a| a.ms > 700));
    lab.write("raw.csv", copy(&all, "", "1"));
    lab.run("import responses s raw.csv");
    lab.run("remove s --participant p10");
    for text in [copy(&slow, "S", "1"), copy(&slow, "", "1"), copy(&all, "", "trust")] {
        lab.write("clean.csv", text);
        let printed = lab.run("import responses s clean.csv");
        assert!(printed.contains("Imported 0 trials") && printed.contains("--restore-removed"), "{printed}");
    }
}

#[test]
fn people_with_the_same_answers_stay_apart_if_their_ages_or_the_user_say_so() {
    let (lab, first) = (lab_with(""), &answers(0)[..36]);
    let rows = |who: &str, age: u32| {
        table("participant,stimulus,response,age", first, |a| {
            format!("{who},{},{},{age}", a.stimulus, a.sign())
        })
    };
    for (age, option, names) in
        [(30, "", &["a"][..]), (52, "", &["a", "b"]), (30, " --same-id several-people", &["a", "b"])]
    {
        renew(&lab);
        lab.write("in/a.csv", rows("a", 30));
        lab.write("in/b.csv", rows("b", age));
        lab.run(&format!("import responses s in{option}"));
        assert_eq!(people(&lab), names);
    }
    lab.write("corrected.csv", rows("a", 39));
    lab.refuses("import responses s corrected.csv", &["`39` for `age`", "participants.csv"]);
}

#[test]
fn a_sorted_table_is_not_paired_with_its_noise() {
    let lab = Lab::new();
    write_matrix(&lab, "trial,response", |row, yes| format!("{},{}", row * 277 % 600, u8::from(yes)));
    lab.refuses(&format!("import matrix s {IMPORT}"), &["`trial` is out of order", "--leave-out trial"]);
    lab.run(&format!("import matrix s {IMPORT} --leave-out trial"));
    write_matrix(&lab, "trial,block,response", |row, yes| {
        format!("{},{},{}", row % 20, row / 20, u8::from(yes))
    });
    lab.run(&format!("import matrix t {IMPORT}"));
}
