use std::io::Write;

use super::limits::MAX_COLUMNS;
use super::*;
use crate::Result;
use crate::files::testing::{assert_refused, file_with};

const CLEAN: &str = "participant,rt_s\n007,0.5\nZoë,-2\n";

fn rows(bytes: impl AsRef<[u8]>) -> Result<Vec<(usize, String, Option<f64>)>> {
    let file = file_with(bytes);
    let mut table = Table::open(&file, &["participant", "rt_s"])?;
    let (participant, time) = (table.required("participant")?, table.required("rt_s")?);
    let mut rows = Vec::new();
    while let Some(row) = table.next_row()? {
        rows.push((row.number, row.text(participant).to_owned(), row.real(time)?));
    }
    Ok(rows)
}

fn first_cell<T>(text: &str, read: impl Fn(&Row, Column) -> Result<T>) -> Result<T> {
    let file = file_with(text);
    let mut table = Table::open(&file, &["x"])?;
    let column = table.required("x")?;
    read(&table.next_row()?.unwrap(), column)
}

fn cell<T>(text: &str, read: impl Fn(&Row, Column) -> Result<T>) -> Result<T> {
    first_cell(&format!("id,x\n1,\"{text}\"\n"), read)
}

fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn files_as_users_save_them_give_the_same_rows_with_spreadsheet_numbers() {
    let utf16 = format!("\u{feff}{CLEAN}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let joined_gzips = [gzip("participant,rt_s\n007,0.5\n"), gzip("Zoë,-2\n")].concat();
    let texts = [
        ("participant\trt_s\r007\t0.5\r\rZoë\t-2", [2, 4]),
        ("\u{feff}Faces, 2024;;\r\n\r\nParticipant;RT s;\r\n007;0,5;\r\n;;\r\nZoë;−2;\r\n", [4, 6]),
        ("sep=|\nparticipant|rt_s\n007|0.5\nZoë|-2\n", [2, 3]),
        ("# participant, rt_s\n participant , \"rt_s\"\n \"007\" , 0.5\nZoë,-2\n", [3, 4]),
        ("# participant,rt_s\n007,0.5\nZoë,-2\nEND OF FILE\n", [2, 3]),
        ("participant,rt_s\n007,0.5\n\u{feff}\"Participant\",rt_s\nZoë,-2\n", [2, 4]),
        (",participant,rt_s,note\n0,007,0.5,\"a\n\n\"\"b\"\"\"\n1,Zoë,-2,participant\n", [2, 3]),
    ];
    let files = [utf16, joined_gzips, CLEAN.into()].map(|bytes: Vec<u8>| (bytes, [2, 3]));
    for (bytes, [first, second]) in files.into_iter().chain(texts.map(|(text, rows)| (text.into(), rows))) {
        let expected = [(first, "007".to_owned(), Some(0.5)), (second, "Zoë".to_owned(), Some(-2.0))];
        assert_eq!(rows(&bytes).unwrap(), expected, "{}", String::from_utf8_lossy(&bytes));
    }
}

#[test]
fn faults_are_named_with_their_row() {
    for (ending, words) in [
        ("p3\n", "row 4: the header has 2 columns"),
        ("p3,0,5\n", "row 4: `5` is in column 3"),
        ("p3,\"1", "row 4: a quotation mark"),
        ("\"p3,1\n\"p4,1\n", "row 4: a quotation mark"),
        ("rt_s,participant\n1,2\n", "row 4: this is a second header"),
        ("\np3,fast\n", "row 5, column `rt_s`: `fast` is not a number"),
    ] {
        assert_refused(rows(format!("{CLEAN}{ending}")), words);
    }
    assert_refused(rows(b"participant,rt_s\nZo\xeb,1\n"), "row 2: the text is not UTF-8");
    assert_refused(rows("participant,rt_s,RT_s\n"), "columns 2 and 3 are both named `rt_s`");
    assert_refused(rows("Faces\nid;time\n1;2\n"), "`participant` or `rt_s`; the columns are `id`, `time`");
    assert_refused(rows(b"PK\x03\x04"), "not a workbook");
    assert_refused(rows("[\n {\"participant\": 1},"), "JSON");
    assert_refused(rows("\u{feff}\n"), "empty");
}

#[test]
fn a_cut_off_gzip_is_refused_wherever_it_ends() {
    let whole = gzip(CLEAN);
    for length in 2..whole.len() {
        assert_refused(rows(&whole[..length]), "cut off");
    }
}

#[test]
fn a_row_of_labels_is_left_to_the_caller() {
    let label = first_cell("StartDate,x,q1\nStart Date,X,Which face?\n", |row, _| Ok(row.number));
    assert_eq!(label.unwrap(), 2);
}

#[test]
fn endless_rows_are_refused() {
    assert_refused(rows(format!("{CLEAN}{}", "x".repeat(9 << 20))), "row 4: the row is longer");
    assert_refused(rows(",".repeat(MAX_COLUMNS) + CLEAN), "limit of 524288 columns");
}

#[test]
fn columns_keep_their_names_and_unused_duplicates_do_no_harm() {
    let file = file_with(",Trial No,note,note,\n");
    let table = Table::open(&file, &["trial_no"]).unwrap();
    let names: Vec<String> = table.columns().into_iter().map(|(_, name)| name).collect();
    assert_eq!(names, ["Trial No", "note", "note"]);
    assert_eq!(table.column("trialno").unwrap(), Some(table.columns()[0].0));
    assert_eq!(table.column("age").unwrap(), None);
}

#[test]
fn a_possible_thousands_mark_is_read_only_where_the_file_settles_it() {
    let real = |text| first_cell(text, |row, column| row.real(column));
    for text in ["id;x\n1;1,234\n", "id\tx\n1\t1,234\n2\t0,5\n", "x\n1,234\n0,5\n", "id;x\n1;1.234\n"] {
        assert_eq!(real(text).unwrap(), Some(1.234), "{text}");
    }
    for text in ["id,x\n1,\"1,234\"\n", "x\n1,234\n", "id;x\n1;1,234\n2;0.5\n", "id;x\n1;1.234\n2;0,5\n"] {
        assert_refused(real(text), "could be a decimal number or 1234");
    }
    assert_refused(real("id;x\n0,5;1.234\n"), "or 1234");
    assert_refused(first_cell("id;x\n1;1.000\n", |row, column| row.whole(column)), "or 1000");
}

#[test]
fn reads_whole_numbers_and_flags() {
    let whole = |text| cell(text, |row, column| row.whole(column));
    let expected = [Some(3), Some(9_007_199_254_740_993), None, None];
    assert_eq!(["3.0", "9007199254740993", "#n/a", ""].map(|text| whole(text).unwrap()), expected);
    assert_refused(whole("3.5"), "whole number");
    assert_refused(whole("1.23E+17"), "whole number");

    let flag = |text| cell(text, |row, column| row.flag(column));
    let expected = [Some(true), Some(true), Some(false), Some(false), None];
    assert_eq!(["TRUE", "1.0", "No", "0,0", "nan"].map(|text| flag(text).unwrap()), expected);
    assert_refused(flag("2"), "neither");
}

#[test]
fn reads_lists() {
    let reals = |text| cell(text, |row, column| row.reals(column));
    for text in ["1 2.5  3", "[1, 2.5, 3]", "[1,2.5,3]", "[ 1.  2.5\n 3. ]", "1,2.5,3", "1 2,5 3"] {
        assert_eq!(reals(text).unwrap(), [1.0, 2.5, 3.0], "{text}");
    }
    for text in ["", "[]", "NA"] {
        assert!(reals(text).unwrap().is_empty());
    }
    assert_refused(reals("13,14"), "one number or two");
    assert_refused(reals("[1 2 ... 9]"), "`...` is not a number");
}

#[test]
fn json_as_experiment_software_writes_it_is_a_table() {
    let (first, second) = (r#"{"participant": "007", "rt_s": 0.5}"#, r#"{"rt_s": -2, "participant": "Zoë"}"#);
    for text in [
        format!("[{first},\n{second}]"),
        format!("{first}\n{second}\n"),
        format!("[{first}]\n[{second}]"),
        format!(r#"{{"study": "faces", "trials": [{first}, {second}]}}"#),
        r#"[{"participant": "007", "data": [{"rt_s": 0.5}]}, {"participant": "Zoë", "data": "[{\"rt_s\": -2}]"}]"#.into(),
        r#"{"participant": {"0": "007", "1": "Zoë"}, "rt_s": {"0": 0.5, "1": -2}}"#.into(),
        r#"{"participant": {"5": "007", "1": "Zoë"}, "rt_s": {"1": -2, "5": 0.5}}"#.into(),
        r#"{"participant": ["007", "Zoë"], "rt_s": [0.5, -2]}"#.into(),
    ] {
        let expected = [(2, "007".to_owned(), Some(0.5)), (3, "Zoë".to_owned(), Some(-2.0))];
        assert_eq!(rows(&text).unwrap(), expected, "{text}");
    }
    assert_refused(rows(format!(r#"[{first}, {{"rt_s": "fast"}}]"#)), "record 2, column `rt_s`");
}

#[test]
fn a_header_is_found_without_knowing_all_its_names() {
    for text in [
        "who,face_1,face_2\na,1,2\n",
        "Faces, 2024\n\nwho;face_1;face_2\na;1,5;2\nb;1;2,5\n",
        "Faces,by key\nwho\tface_1\tface_2\na\t[1, 2, 3, 4]\t2\nb\t1\t2\n",
    ] {
        let tables = Table::open_all(&file_with(text), &|name| name == "response").unwrap();
        let names: Vec<String> = tables[0].columns().into_iter().map(|(_, name)| name).collect();
        assert_eq!(names, ["who", "face_1", "face_2"], "{text}");
    }
}
