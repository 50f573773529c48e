//! One true set of trials in random layouts. Each import gives the truth, after at most one option that its refusal printed.

use revcor_core::{Generator, Key};

use crate::lab::Lab;
use crate::responses::{Answer, STIMULI, answers, lab_with, picked, renew, trials};

const NAMES: [&str; 3] = ["001", "002", "013"];

/// A heading, and each answer's cell under it. The second argument counts a person's trials.
type Column = (&'static str, Box<dyn Fn(Answer, usize) -> String>);

fn column(name: &'static str, cell: impl Fn(Answer, usize) -> String + 'static) -> Column {
    (name, Box::new(cell))
}

fn any<T: Copy>(chance: &mut Generator, things: &[T]) -> T {
    things[chance.below(things.len())]
}

/// The columns of the stimulus, whether they give its side, and any option that they need.
fn stimulus(chance: &mut Generator) -> (Vec<Column>, bool, Option<&'static str>) {
    let number = any(chance, &["stimulus", "StimNum", "pic", "image_id"]);
    let side = |a: Answer| ["right", "left"][usize::from(a.original_left)].to_owned();
    let [left, right] =
        any(chance, &[["left", "right"], ["imgL", "imgR"], ["stimulusitem1", "stimulusitem2"]]);
    match chance.below(6) {
        0 => (vec![column(number, |a, _| a.stimulus.to_string())], false, None),
        1 => (vec![column(number, |a, _| (a.stimulus - 1).to_string())], false, Some("--from-zero")),
        2 => (
            vec![column(number, |a, _| a.stimulus.to_string()), column("ori_side", move |a, _| side(a))],
            true,
            None,
        ),
        3 => (
            vec![column(left, |a, _| a.screen()[0].clone()), column(right, |a, _| a.screen()[1].clone())],
            true,
            None,
        ),
        4 => (
            vec![column("stimulus", |a, _| {
                a.screen().map(|file| format!("<img src=\"img/{file}\">")).concat()
            })],
            true,
            None,
        ),
        _ => {
            let place = column("invLocX", |a, _| ["-300", "300"][usize::from(a.original_left)].to_owned());
            (
                vec![
                    column("inverseImg", |a, _| a.file(false)),
                    column("originalImg", |a, _| a.file(true)),
                    place,
                ],
                true,
                None,
            )
        }
    }
}

/// The columns of the response, and any option that they need.
fn response(chance: &mut Generator, has_sides: bool, may_ask: bool) -> (Vec<Column>, Option<&'static str>) {
    let name = any(chance, &["response", "Choice", "resp"]);
    let version = move |codes: [&'static str; 2]| {
        vec![column(name, move |a, _| codes[usize::from(!a.chose_original)].to_owned())]
    };
    let place = move |codes: [&'static str; 2]| vec![column(name, move |a, _| a.side(codes).to_owned())];
    let keys = |a: Answer| if a.who == NAMES[1] { ["j", "f"] } else { ["f", "j"] };
    match chance.below(8) {
        0 if may_ask => (version(["0", "1"]), Some("--original 0")),
        1 if may_ask && has_sides => (place(["2", "1"]), Some("--keys 2,1")),
        2 if may_ask && has_sides => (version(["1", "-1"]), Some("--original 1")),
        3 if has_sides => (place(any(chance, &[["f", "j"], ["E", "I"], ["left", "right"]])), None),
        4 if has_sides => {
            let logged = [("key_left", 0), ("key_right", 1)]
                .map(|(name, side)| column(name, move |a, _| keys(a)[side].to_owned()));
            (logged.into_iter().chain([column(name, move |a, _| a.side(keys(a)).to_owned())]).collect(), None)
        }
        5 => (vec![column(name, |a, _| a.file(a.chose_original))], None),
        6 if !has_sides => (version(["1", "-1"]), None),
        _ => (version(["ori", "inv"]), None),
    }
}

/// Rows, of which the first is the header, as one of several programs would save them.
fn text(rows: &[Vec<String>], dialect: usize) -> String {
    let line = |(number, row): (usize, &Vec<String>)| match dialect {
        0..3 => Vec::from_iter(row.iter().map(|cell| format!("\"{}\"", cell.replace('"', "\"\""))))
            .join([",", ";", "\t"][dialect]),
        _ => {
            let name = (*row != rows[0]).then(|| number.to_string());
            Vec::from_iter(name.iter().chain(row).map(|cell| format!("\"{}\"", cell.replace('"', "\\\""))))
                .join(" ")
        }
    };
    rows.iter().enumerate().map(line).collect::<Vec<_>>().join("\r\n")
}

#[track_caller]
fn assert_true(lab: &Lab, truth: &[Answer], has_sides: bool, context: &str) {
    let side = |a: &Answer| if has_sides { ["right", "left"][usize::from(a.original_left)] } else { "" };
    let mut expected =
        Vec::from_iter(truth.iter().map(|a| format!("{} {} {} {}", a.who, a.stimulus, a.sign(), side(a))));
    expected.sort();
    assert!(
        picked(&trials(lab, "s"), &["participant", "stimulus", "response", "original_side"]) == expected,
        "{context}"
    );
}

#[test]
fn every_layout_gives_the_truth_once_and_its_mapping_gives_it_again() {
    let lab = lab_with("");
    for seed in 0..60 {
        let mut chance = Key::named(2, "layouts").at(seed).generator();
        let named = |(number, a): (usize, Answer)| Answer { who: NAMES[number / STIMULI as usize], ..a };
        let truth = Vec::from_iter(answers(seed).into_iter().enumerate().map(named));
        let (mut columns, has_sides, option) = stimulus(&mut chance);
        let (answer, other_option) = response(&mut chance, has_sides, option.is_none());
        let [is_timed, is_counted, is_split, is_saved_twice] = [(); 4].map(|()| chance.below(2) == 1);
        columns.extend(answer);
        columns.push(column(any(&mut chance, &["participant", "Subject", "subj_id", "idNo"]), |a, _| {
            a.who.to_owned()
        }));
        columns.extend(is_counted.then(|| column("trial", |_, trial| trial.to_string())));
        columns.extend(is_timed.then(|| column("rt", |a, _| (f64::from(a.ms) / 1000.0).to_string())));
        chance.shuffle(&mut columns);
        let header = Vec::from_iter(columns.iter().map(|(name, _)| (*name).to_owned()));
        let rows = |own: &[Answer]| {
            Vec::from_iter(
                (1..)
                    .zip(own)
                    .map(|(trial, &a)| Vec::from_iter(columns.iter().map(|(_, cell)| cell(a, trial)))),
            )
        };

        let (dialect, mut joined) = (chance.below(4), Vec::new());
        std::fs::remove_dir_all(lab.path("in")).ok();
        for (number, own) in truth.chunks(STIMULI as usize).enumerate() {
            let earlier = if is_saved_twice { rows(&own[..12]) } else { Vec::new() };
            let file = [vec![header.clone()], earlier, rows(own)].concat();
            joined.extend_from_slice(&file[usize::from(number > 0 && chance.below(2) == 0)..]);
            lab.write(
                &format!("in/{}.csv", if is_split { number } else { 0 }),
                text(if is_split { &file } else { &joined }, dialect),
            );
        }
        let context = format!("seed {seed}: {}", &lab.read("in/0.csv")[..300]);
        renew(&lab);
        match option.or(other_option) {
            None => drop(lab.run("import responses s in/*.csv")),
            Some(option) => {
                lab.refuses("import responses s in", &[option]);
                lab.run(&format!("import responses s in {option}"));
            }
        }
        assert_true(&lab, &truth, has_sides, &context);

        // A spreadsheet sorts the rows, drops the zeros of the identifiers and rounds the times.
        let mut sorted = Vec::from_iter(truth.chunks(STIMULI as usize).flat_map(rows));
        sorted.sort();
        for (cell, name) in sorted.iter_mut().flat_map(|row| row.iter_mut().zip(&header)) {
            if NAMES.contains(&cell.as_str()) {
                *cell = cell.trim_start_matches('0').to_owned();
            } else if name == "rt" {
                *cell = format!("{:.1}", cell.parse::<f64>().unwrap());
            }
        }
        lab.write("again.csv", text(&[vec![header], sorted].concat(), 1));
        let printed = lab.run("import responses s again.csv");
        assert!(printed.contains("Imported 0 trials"), "{context}\n{printed}");

        lab.write("mapping.toml", lab.read("s/mapping.toml"));
        renew(&lab);
        lab.run("import responses s in --mapping mapping.toml");
        assert_true(&lab, &truth, has_sides, &context);
    }
}
