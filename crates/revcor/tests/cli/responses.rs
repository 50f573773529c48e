//! Responses as labs have them. One set of answers is written in many layouts, and each must give it back.

use std::collections::BTreeMap;

use revcor_core::Key;

use crate::lab::Lab;

pub const STIMULI: u32 = 36;
const PEOPLE: [&str; 3] = ["007", "7", "p10"];

#[derive(Clone, Copy)]
pub struct Answer {
    pub who: &'static str,
    pub stimulus: u32,
    pub chose_original: bool,
    pub original_left: bool,
    pub ms: u32,
}

/// Writes an answer in some layout.
type Row<'a> = &'a dyn Fn(Answer) -> String;

impl Answer {
    pub fn file(self, is_original: bool) -> String {
        format!("revcor_face_5_{:05}_{}.png", self.stimulus, if is_original { "ori" } else { "inv" })
    }

    pub fn screen(self) -> [String; 2] {
        [self.file(self.original_left), self.file(!self.original_left)]
    }

    /// The one of two things that goes with the chosen side.
    pub fn side<T: Copy>(self, things: [T; 2]) -> T {
        things[usize::from(self.chose_original != self.original_left)]
    }

    pub fn sign(self) -> i32 {
        if self.chose_original { 1 } else { -1 }
    }
}

pub fn answers(session: u32) -> Vec<Answer> {
    let (mut chance, mut all) = (Key::named(1, "responses").at(session).generator(), Vec::new());
    for who in PEOPLE {
        let mut order: Vec<u32> = (1..=STIMULI).collect();
        chance.shuffle(&mut order);
        for stimulus in order {
            let [chose_original, original_left] = [(); 2].map(|()| chance.below(2) == 1);
            all.push(Answer {
                who,
                stimulus,
                chose_original,
                original_left,
                ms: 400 + chance.below(2000) as u32,
            });
        }
    }
    all
}

pub fn table(header: &str, answers: &[Answer], row: impl Fn(Answer) -> String) -> String {
    answers.iter().fold(format!("{header}\n"), |text, &answer| text + &row(answer) + "\n")
}

pub fn plain(answers: &[Answer]) -> String {
    table("participant,stimulus,response", answers, |a| format!("{},{},{}", a.who, a.stimulus, a.sign()))
}

/// A table with a row for each person.
pub fn wide(
    header: &str,
    name: impl Fn(u32) -> String,
    start: impl Fn(&str) -> String,
    cell: impl Fn(Answer) -> String,
) -> String {
    let mut all = answers(0);
    all.sort_by_key(|answer| (answer.who, answer.stimulus));
    let rows = all
        .chunks(STIMULI as usize)
        .map(|own| own.iter().fold(start(own[0].who), |row, &a| row + "," + &cell(a)) + "\n");
    (1..=STIMULI).fold(header.to_owned(), |row, number| row + "," + &name(number))
        + "\n"
        + &rows.collect::<String>()
}

pub type Rows = Vec<BTreeMap<String, String>>;

pub fn read_rows(lab: &Lab, file: &str) -> Rows {
    csv::Reader::from_path(lab.path(file)).unwrap().deserialize().map(Result::unwrap).collect()
}

/// A study's trials, as `export` gives them.
pub fn trials(lab: &Lab, study: &str) -> Rows {
    std::fs::remove_file(lab.path("trials.csv")).ok();
    lab.run(&format!("export {study} --to csv --out trials.csv"));
    read_rows(lab, "trials.csv")
}

/// Some columns of each row, sorted.
pub fn picked(rows: &Rows, columns: &[&str]) -> Vec<String> {
    let mut lines: Vec<String> =
        rows.iter().map(|row| Vec::from_iter(columns.iter().map(|&name| &*row[name])).join(" ")).collect();
    lines.sort();
    lines
}

fn expected(answers: &[Answer], line: impl Fn(Answer) -> String) -> Vec<String> {
    let mut lines: Vec<String> = answers.iter().map(|&answer| line(answer)).collect();
    lines.sort();
    lines
}

/// Makes `s` a copy of the study `empty`.
pub fn renew(lab: &Lab) {
    std::fs::remove_dir_all(lab.path("s")).ok();
    for (path, bytes) in lab.files("empty").into_iter().filter(|(_, bytes)| !bytes.is_empty()) {
        lab.write(&format!("s/{}", path.display()), bytes);
    }
}

pub fn lab_with(options: &str) -> Lab {
    let lab = Lab::new();
    lab.run(
        format!("new two-image empty --size 16x16 --noise white --seed 5 --trials {STIMULI} {options}")
            .trim(),
    );
    renew(&lab);
    lab
}

/// Imports `text` into an empty study, and checks that it gives the first session. Gives what was printed.
#[track_caller]
pub fn assert_reads(lab: &Lab, text: &str, options: &str, has_sides: bool) -> String {
    renew(lab);
    lab.write("in.csv", text);
    let printed = lab.run(format!("import responses s in.csv {options}").trim());
    let side = |a: Answer| {
        if !has_sides {
            ""
        } else if a.original_left {
            "left"
        } else {
            "right"
        }
    };
    let truth = expected(&answers(0), |a| format!("{} {} {} {}", a.who, a.stimulus, a.sign(), side(a)));
    assert!(
        picked(&trials(lab, "s"), &["participant", "stimulus", "response", "original_side"]) == truth,
        "{printed}"
    );
    printed
}

#[test]
fn sides_and_choices_are_read_however_they_were_logged() {
    let (lab, all) = (lab_with(""), answers(0));
    let word = |is_original| if is_original { "ori" } else { "inv" };
    let layouts: [(&str, Row); 12] = [
        ("subject_nr,image1,image2,choice", &|a| {
            format!("{},{},{}", a.who, a.screen().join(","), a.side(["image1", "image2"]))
        }),
        ("Subject;LeftImg;RightImg;Key_Press", &|a| {
            format!("{};{};{}", a.who, a.screen().join(";"), a.side([69, 73]))
        }),
        ("ID,stim_num,ori_side,resp", &|a| {
            format!(
                "{},{},{},{}",
                a.who,
                a.stimulus,
                ["R", "L"][usize::from(a.original_left)],
                a.side(["z", "m"])
            )
        }),
        ("pp,pic,original_left,choice", &|a| {
            format!("{},{}.0,{},{}", a.who, a.stimulus, a.original_left, a.side(["ArrowLeft", "ArrowRight"]))
        }),
        ("subj,stimulus,left_type,response", &|a| {
            format!("{},face_{},{},{}", a.who, a.stimulus, word(a.original_left), word(a.chose_original))
        }),
        ("participant,stimulus,response,key", &|a| {
            format!("{},{},{},{}", a.who, a.stimulus, word(a.chose_original), a.side(["f", "j"]))
        }),
        ("participant,selected,response_side", &|a| {
            format!("{},C:\\my study\\{},{}", a.who, a.file(a.chose_original), a.side(["left", "right"]))
        }),
        ("PARTICIPANT,ORI,INV,ORIPOS,MOUSE.CLICKED_NAME", &|a| {
            format!(
                "{},{},{},\"[{}, 0]\",['{}']",
                a.who,
                a.file(true),
                a.file(false),
                [0.3, -0.3][usize::from(a.original_left)],
                ["image_inv", "image_ori"][usize::from(a.chose_original)]
            )
        }),
        ("PROLIFIC_PID,trial_type,choices,response", &|a| {
            format!(
                "{},html-button-response,\"[{}]\",{}",
                a.who,
                a.screen().map(|file| format!("<img src='https://example.org/{file}?v=1'>")).join(","),
                a.side([0, 1])
            )
        }),
        ("subject,stimulusitem1,stimulusitem2,stimulusitem3,response", &|a| {
            format!("{},Which one?,{},{}", a.who, a.screen().join(","), a.side([18, 23]))
        }),
        ("participant,right_image,chose_left", &|a| {
            format!("{},{},{}", a.who, a.screen()[1], a.side([1, 0]))
        }),
        ("Participant Private ID,Response Type,Response,Spreadsheet: left,Spreadsheet: right", &|a| {
            let screen = a.screen().join(",");
            format!(
                "{0},action,continue,{screen}\n{0},response,{1},{screen}",
                a.who,
                a.file(a.chose_original)
            )
        }),
    ];
    for (header, row) in layouts {
        assert_reads(&lab, &table(header, &all, row), "", true);
    }
    let renamed = table("participant_number,response_id,selected_image", &all, |a| {
        format!("{},R1,face{}{}.png", a.who, ["Inv", "Ori"][usize::from(a.chose_original)], a.stimulus)
    });
    assert_reads(&lab, &renamed, "", false);
}

#[test]
fn practice_is_dropped_and_blocks_with_their_own_columns_are_joined() {
    let (lab, all) = (lab_with(""), answers(0));
    let text =
        table("participant,left,right,prac_resp.keys,first.keys,first.rt,second.keys,second.rt", &all, |a| {
            let (start, answer) = (
                format!("{},{}", a.who, a.screen().join(",")),
                format!("{},{}", a.side(["left", "right"]), f64::from(a.ms) / 1000.0),
            );
            let practice =
                if a.stimulus < 4 { format!("{start},left,,,,\n{start},,None,,,\n") } else { String::new() };
            if a.stimulus % 2 == 0 {
                format!("{practice}{start},,{answer},,")
            } else {
                format!("{practice}{start},,,,{answer}")
            }
        });
    assert!(assert_reads(&lab, &text, "", true).contains("dropped 18 rows with no answer"));
    assert_eq!(picked(&trials(&lab, "s"), &["rt_s"]), expected(&all, |a| (a.ms as f32 / 1000.0).to_string()));

    let text = table("subject,blockcode,stimulus,response", &all, |a| {
        format!("{0},Practice1,1,1\n{0},test,{1},{2}", a.who, a.stimulus, a.sign())
    });
    assert!(assert_reads(&lab, &text, "", false).contains("108 rows of practice"));
    assert_reads(&lab, &text.replace("Practice1", "first"), "--where blockcode!=first", false);
}

#[test]
fn wide_tables_are_made_long_and_keep_nothing_personal() {
    let lab = lab_with("");
    let header = "ResponseId,IPAddress,RecipientLastName,LocationLatitude,Q70,contact,age";
    let start = |who: &str| format!("{who},192.0.2.7,Quill,52.1,Quill,quill@example.org,30");
    let text = wide(
        header,
        |n| format!("face_{n},face_{n}_DO"),
        start,
        |a| format!("{},{}", 1 + u8::from(a.chose_original), ["1|2", "2|1"][usize::from(a.original_left)]),
    );
    let labels = format!(
        "\nResponse ID,IP Address,Last Name,Latitude,What is your name?,Notes,Age{}\n",
        ",Which?,Order".repeat(STIMULI as usize)
    );
    let text = text.replacen('\n', &labels, 1);
    lab.write("in.csv", &text);
    lab.refuses("import responses s in.csv", &["--original 2", "--original 1"]);
    assert_reads(&lab, &text, "--original 2", true);
    assert!(trials(&lab, "s").iter().all(|row| row["age"] == "30"));
    let stored =
        String::from_utf8_lossy(&lab.files("s").into_values().flatten().collect::<Vec<u8>>()).to_lowercase();
    assert!(!["quill", "192.0.2.7", "52.1"].iter().any(|secret| stored.contains(secret)));

    let looped = wide(
        "participant",
        |n| format!("{}_Q5", n + 3),
        str::to_owned,
        |a| format!("<img src='{}'>", a.file(a.chose_original)),
    );
    assert_reads(&lab, &looped, "", false);
    let paired = wide(
        "participant",
        |n| format!("stim{},resp{0}", n + 50),
        str::to_owned,
        |a| format!("{},{}", a.stimulus, a.sign()),
    );
    assert_reads(&lab, &paired, "", false);
    let unclear = wide("participant", |n| format!("trial_{n}"), str::to_owned, |a| a.sign().to_string());
    lab.write("in.csv", &unclear);
    lab.refuses("import responses s in.csv", &["--columns \"trial_#\""]);
    assert_reads(&lab, &unclear, "--columns trial_#", false);
}

#[test]
fn what_is_open_is_asked_and_the_answer_settles_it() {
    let (lab, all) = (lab_with(""), answers(0));
    let cases: [(&str, Row, &str, bool); 9] = [
        (
            "participant,left,right,swapped,response",
            &|a| {
                format!(
                    "{},{},{},{},{}",
                    a.who,
                    a.file(true),
                    a.file(false),
                    u8::from(!a.original_left),
                    a.side(["f", "j"])
                )
            },
            "--original-side swapped",
            true,
        ),
        (
            "participant,stimulus,response",
            &|a| format!("{},{},{}", a.who, a.screen()[0], a.sign()),
            "--shown stimulus --original 1",
            true,
        ),
        (
            "participant,stimulus,response",
            &|a| format!("{},{},{}", a.who, a.stimulus - 1, a.sign()),
            "--from-zero",
            false,
        ),
        (
            "participant,stimulus,response",
            &|a| format!("{0},{1},{2}\n{0},1,-99", a.who, a.stimulus, a.sign()),
            "--no-answer -99",
            false,
        ),
        (
            "participant,left,right,response",
            &|a| format!("{},{},{}", a.who, a.screen().join(","), a.side([1, 2])),
            "--keys 1,2",
            true,
        ),
        (
            "participant,stimulus,side,response",
            &|a| {
                format!(
                    "{},{},{},{}",
                    a.who,
                    a.stimulus,
                    ["right", "left"][usize::from(a.original_left)],
                    a.side(["f", "j"])
                )
            },
            "--original-side side",
            true,
        ),
        (
            "code,stimulus,response",
            &|a| format!("{},{},{}", a.who, a.stimulus, a.sign()),
            "--participant code",
            false,
        ),
        (
            "participant,selected",
            &|a| format!("{},{}", a.who, a.file(a.chose_original).replace("revcor", "pilot")),
            "--renamed",
            false,
        ),
        (
            "participant,stimulus,choice_a,choice_b",
            &|a| format!("{},{},{},{}", a.who, a.stimulus, a.sign(), -a.sign()),
            "--response choice_a",
            false,
        ),
    ];
    for (header, row, options, has_sides) in cases {
        let text = table(header, &all, row);
        lab.write("in.csv", &text);
        lab.refuses("import responses s in.csv", &[options.split(' ').next().unwrap()]);
        assert_reads(&lab, &text, options, has_sides);
    }
}

#[test]
fn one_wrong_file_stops_all() {
    let (lab, all) = (lab_with(""), answers(0));
    lab.write("good.csv", plain(&all));
    let cases: [(&str, Row, &str); 6] = [
        (
            "participant;stimulus;response;rt",
            &|a| {
                format!(
                    "{};{};{};{}",
                    a.who,
                    a.stimulus,
                    a.sign(),
                    if a.ms < 1000 { f64::from(a.ms) } else { f64::from(a.ms) / 1000.0 }
                )
            },
            "thousands separators",
        ),
        (
            "participant,stim,response",
            &|a| format!("{},{},{}", a.who, a.stimulus + 1, a.sign()),
            "no stimulus 37",
        ),
        (
            "participant,selected",
            &|a| format!("{},{}", a.who, a.file(a.chose_original).replace("_5_", "_6_")),
            "seed 6, but the study has seed 5",
        ),
        (
            "participant,trial,response",
            &|a| format!("{},{},{}", a.who, a.stimulus, a.sign()),
            "counts trials, not stimuli",
        ),
        // The first column is always the original, so it cannot be a side.
        (
            "participant,image1,image2,response",
            &|a| format!("{},{},{},{}", a.who, a.file(true), a.file(false), a.side(["f", "j"])),
            "which image was there",
        ),
        (
            "participant,left,right,chosen",
            &|a| {
                format!(
                    "{},{},{}",
                    a.who,
                    a.screen().join(","),
                    Answer { stimulus: a.stimulus % STIMULI + 1, ..a }.file(true)
                )
            },
            "not among",
        ),
    ];
    for (header, row, words) in cases {
        lab.write("bad.csv", table(header, &all, row));
        lab.refuses("import responses s good.csv bad.csv", &["bad.csv", words]);
    }
}

#[test]
fn nothing_is_doubled_and_further_sessions_are_added() {
    let (lab, first) = (lab_with(""), answers(0));
    let timed = |answers: &[Answer]| {
        table("stimulus,response,rt", answers, |a| format!("{},{},{}", a.stimulus, a.sign(), a.ms))
    };
    lab.write("early.csv", plain(&first[..50]));
    lab.write("later.csv", plain(&first));
    lab.write("second.csv", plain(&answers(1)));
    lab.run("import responses s early.csv early.csv");
    assert!(lab.run("import responses s later.csv").contains("Passed over 50 trials"));
    lab.run("import responses s second.csv later.csv second.csv");
    assert_eq!(trials(&lab, "s").len(), 2 * first.len());
    assert!(lab.run("import responses s trials.csv").contains("Imported 0 trials"));

    lab.write("flipped.csv", plain(&first));
    lab.refuses("import responses s flipped.csv --original -1", &["other responses", "revcor remove"]);

    // The same answers at other times are true repeats, and a copy of the file under another name is not.
    renew(&lab);
    let again = Vec::from_iter(first[..36].iter().map(|&a| Answer { ms: a.ms + 150, ..a }));
    lab.write("runs/p3_task.csv", timed(&[&first[..36], &again].concat()));
    lab.write("runs/x (copy).csv", lab.read("runs/p3_task.csv"));
    lab.write("runs/questions.csv", "age,hand\n30,left\n");
    lab.write("runs/p3.log", "not a table");
    assert!(lab.run("import responses s runs").contains("Skipped runs"));
    assert_eq!(picked(&trials(&lab, "s"), &["participant"]), ["p3"; 72]);
}

#[test]
fn every_format_comes_back_from_its_own_table() {
    for options in ["", "--pairs 3", "--format intervals", "--format rating"] {
        let lab = lab_with(options);
        lab.edit("empty", "[task]", "[task]\npractice = 2");
        renew(&lab);
        lab.run("simulate s --participants 2");
        let mut made = trials(&lab, "s");
        made.retain(|row| row["practice"] == "0");
        assert_eq!(made.len(), 2 * STIMULI as usize);
        renew(&lab);
        lab.run("import responses s trials.csv");
        let columns = ["participant", "response", "shown", "placed", "chosen"];
        assert_eq!(picked(&trials(&lab, "s"), &columns), picked(&made, &columns), "{options}");
    }
}

#[test]
fn brief_rc_intervals_and_ratings_are_read_from_other_programs() {
    let all = answers(0);
    let check = |options: &str, header: &str, row: Row, given: &str, truth: Row| {
        let lab = lab_with(options);
        lab.write("in.csv", table(header, &all, |a| format!("{},{}", a.who, row(a))));
        lab.run(format!("import responses s in.csv {given}").trim());
        assert_eq!(
            picked(&trials(&lab, "s"), &["shown", "chosen", "response"]),
            expected(&all, truth),
            "{header}"
        );
    };
    let next = |a: Answer| Answer { stimulus: a.stimulus % STIMULI + 1, ..a };
    let four = |a: Answer| [next(a).screen(), a.screen()].concat();
    let chosen = |a: Answer| format!("{} {} {}", four(a).join(" "), a.file(a.chose_original), a.sign());
    check(
        "--pairs 2",
        "subject,img1,img2,img3,img4,response",
        &|a| format!("{},{}", four(a).join(","), a.side([3, 4])),
        "",
        &chosen,
    );
    check(
        "--pairs 2",
        "subject,shown,stimulus,response",
        &|a| format!("{},{},{}", four(a).join("|"), a.stimulus, a.sign()),
        "",
        &chosen,
    );
    check(
        "--format intervals",
        "subject,stim_1,stim_2,response",
        &|a| format!("{},{},{}", a.stimulus, next(a).stimulus, a.side([1, 2])),
        "",
        &|a| format!("{} {} {} 1", a.file(true), next(a).file(true), a.side([a, next(a)]).file(true)),
    );
    check(
        "--format rating",
        "subject,image,slider.response",
        &|a| format!("{},{}", a.screen()[0], a.ms % 7 + 1),
        "",
        &|a| format!("{}  {}", a.screen()[0], a.ms % 7 + 1),
    );
    check(
        "",
        "subject,left,right,response",
        &|a| format!("{},{}", a.screen().join(","), a.ms % 4),
        "--graded right",
        &|a| format!("{}  {}", a.screen()[1], a.ms % 4),
    );
}

#[test]
fn a_base_comes_from_the_names_a_column_or_an_option() {
    let lab = Lab::new();
    lab.write_image("male.png", (16, 16), 2);
    lab.write_image("female.png", (16, 16), 8);
    lab.run("new two-image empty --base male.png --base female.png --noise white --seed 5 --trials 72");
    let (all, base) = (answers(0), |a: Answer| ["male", "female"][a.ms as usize % 2]);
    for text in [
        table("participant,selected", &all, |a| {
            format!("{},{}", a.who, a.file(a.chose_original).replace("face", base(a)))
        }),
        table("participant,base_face,stimulus,response", &all, |a| {
            format!("{},{}.png,{},{}", a.who, base(a), a.stimulus, a.sign())
        }),
    ] {
        renew(&lab);
        lab.write("in.csv", text);
        lab.run("import responses s in.csv");
        assert_eq!(
            picked(&trials(&lab, "s"), &["base", "stimulus", "response"]),
            expected(&all, |a| format!("{} {} {}", base(a), a.stimulus, a.sign()))
        );
    }
    renew(&lab);
    lab.write("in.csv", plain(&all));
    lab.refuses("import responses s in.csv", &["--base-name"]);
    lab.run("import responses s in.csv --base-name female");
    assert!(trials(&lab, "s").iter().all(|row| row["base"] == "female"));
}

#[test]
fn other_studies_take_their_own_tables_and_answers_to_exported_images() {
    for (kind, columns) in
        [("categories", ["signal", "contrast", "noise_key"]), ("bubbles", ["signal", "x", "y"])]
    {
        let lab = Lab::new();
        lab.run(&format!("new {kind} empty --size 32x32 --trials 30"));
        renew(&lab);
        lab.run("simulate s --participants 2");
        let (made, all) =
            (trials(&lab, "s"), [&columns[..], &["participant", "response", "correct"]].concat());
        renew(&lab);
        lab.run("import responses s trials.csv");
        assert_eq!(picked(&trials(&lab, "s"), &all), picked(&made, &all));

        // `lab-A` and `lab_A` have other noise under the same file names.
        lab.run("export empty --to images --out images --participant lab-A");
        let key = read_rows(&lab, "images/stimuli.csv");
        let by = |name: &str, who: &str| {
            key.iter().rev().fold(format!("subject,{name},response\n"), |text, row| {
                format!("{text}{who},{},{}\n", row[name], row["category"])
            })
        };
        for (text, options) in
            [(by("file", "s1"), ""), (by("trial", "lab-A"), ""), (by("trial", "s1"), " --images-of lab-A")]
        {
            renew(&lab);
            lab.write("in.csv", text);
            if !options.is_empty() {
                lab.refuses("import responses s in.csv", &[options]);
            }
            lab.run(&format!("import responses s in.csv{options}"));
            let back = trials(&lab, "s");
            assert_eq!(picked(&back, &columns), picked(&key, &columns));
            assert!(back.iter().all(|row| row["correct"] == "1"));
        }
        renew(&lab);
        lab.run("export s --to images --out others --participant lab_A");
        lab.write("in.csv", by("file", "s1"));
        lab.refuses("import responses s in.csv", &["more than once", "--image-key"]);
        lab.run("import responses s in.csv --image-key images/stimuli.csv");
    }
}

#[test]
fn the_shared_exports_give_the_same_responses_and_no_mistake_passes() {
    let Some(lab) = Lab::with_shared_data() else { return };
    lab.run("import rcicr empty --rdata data/rcicr/sinusoid_default/study.Rdata");
    let columns = ["participant", "stimulus", "response"];
    let truth = picked(&read_rows(&lab, "data/rcicr/sinusoid_default/responses.csv"), &columns);
    let files = [
        "psychopy",
        "jspsych_columns.csv",
        "jspsych_html.json",
        "gorilla.csv",
        "inquisit.iqdat",
        "tabs_named_csv.csv",
        "excel_semicolons.csv",
        "mistakes/missing_answers.csv",
    ];
    let asked = [
        ("qualtrics_wide.csv", " --original 2"),
        ("mistakes/coded_1_2.csv", " --original 2"),
        ("mistakes/coded_0_1.csv", " --original 1"),
        ("mistakes/numbered_from_zero.csv", " --from-zero"),
    ];
    for (file, option) in files.map(|file| (file, "")).into_iter().chain(asked) {
        renew(&lab);
        let command = format!("import responses s data/exports/{file}");
        if !option.is_empty() {
            lab.refuses(&command, &[option]);
        }
        lab.run(&format!("{command}{option}"));
        assert!(lab.run(&format!("{command}{option}")).contains("Imported 0 trials"), "{file}");
        assert_eq!(picked(&trials(&lab, "s"), &columns), truth, "{file}");
    }
    lab.refuses("import responses s data/exports/mistakes/other_seed.csv", &["seed 777", "seed 1"]);
    lab.refuses("import responses s data/exports/mistakes/stimulus_not_logged.csv", &["`trial_index`"]);
}

#[test]
fn the_pitch_kernels_match() {
    let Some(lab) = Lab::with_shared_data() else { return };
    lab.run("import intervals s data/human/pitch_interrogation");
    lab.run("analyze s");
    let results = lab.results("s");
    let expected: serde_json::Value =
        serde_json::from_str(&lab.read("data/human/pitch_interrogation/expected.json")).unwrap();
    let averages: Vec<_> = results
        .entries("maps")
        .iter()
        .filter(|map| map["name"] == "average" && map["category"].is_null())
        .collect();
    assert_eq!(averages.len(), 13);
    for map in averages {
        let start = map["participant"]
            .as_str()
            .map_or_else(|| "mean".to_owned(), |name| format!("results_subj{name}_"));
        let (_, entry) =
            expected.as_object().unwrap().iter().find(|(name, _)| name.starts_with(&start)).unwrap();
        let kernel = entry.get("kernel").unwrap_or(entry).as_array().unwrap();
        let found =
            crate::lab::read_array(&lab.path(&format!("s/results/{}", map["file"].as_str().unwrap())));
        assert_eq!(found.len(), kernel.len());
        // The expected values have two decimals.
        assert!(
            found
                .iter()
                .zip(kernel)
                .all(|(&own, other)| (f64::from(own) - other.as_f64().unwrap()).abs() < 0.0101),
            "{start}: {found:?}"
        );
    }
}

#[test]
fn intervals_may_have_a_row_each_and_a_broken_trial_is_refused() {
    let lab = Lab::new();
    let mut noise = [0.0; 120];
    Key::named(1, "intervals").fill_normal(1.0, &mut noise);
    let rows = noise.chunks(3).enumerate().map(|(row, noise)| {
        format!(
            "{},{},{},{},{},{}\n",
            row / 2,
            ["A", "B"][row % 2],
            noise[0],
            noise[1],
            noise[2],
            ["A", "B"][row / 2 % 2]
        )
    });
    let text = format!("trial,interval,f1,f2,f3,response\n{}", rows.collect::<String>());
    lab.write("p1.csv", &text);
    lab.run("import intervals s p1.csv");
    assert_eq!(crate::lab::read_array(&lab.path("s/noise.npy")), noise);
    assert!(
        trials(&lab, "s")
            .iter()
            .enumerate()
            .all(|(trial, row)| row["chosen"] == (2 * trial + 1 + trial % 2).to_string())
    );
    lab.write("p1.csv", format!("{text}20,A,1,2,3,A\n"));
    lab.refuses("import intervals t p1.csv", &["row 42", "1 and 0 rows"]);
    lab.write("p1.csv", format!("{text}0,A,1,2,3,A\n"));
    lab.refuses("import intervals t p1.csv", &["row 42", "--trial"]);
}

#[test]
fn a_workbook_gives_its_sheets() {
    let lab = lab_with("");
    for bytes in [&include_bytes!("responses.xlsx")[..], include_bytes!("responses.xls")] {
        renew(&lab);
        lab.write("in.xls", bytes);
        let printed = lab.run("import responses s in.xls --keep date");
        assert!(printed.contains("Skipped in.xls, sheet `Notes`"), "{printed}");
        let back = picked(&trials(&lab, "s"), &["participant", "stimulus", "response", "rt_s", "date"]);
        let truth = [
            "p1 1 1 1.234 2024-03-05",
            "p1 2 -1 0.5 2024-03-05",
            "p2 1 -1 0.75 2024-03-06",
            "p2 3 1 2 2024-03-06",
        ];
        assert_eq!(back, truth);
    }
    renew(&lab);
    let rows = [["Faces", ""], ["stimulus", "response"], ["36", "1"], ["2", "-1"]];
    lab.write("in.ods", crate::workbooks::ods(crate::workbooks::ods_rows(&rows).as_bytes()));
    lab.run("import responses s in.ods");
    assert_eq!(picked(&trials(&lab, "s"), &["stimulus", "response"]), ["2 -1", "36 1"]);
}
