//! Tables of delimited text, read one row at a time, as spreadsheets and experiment software save them.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::fmt::Display;
use std::path::Path;

use super::numbers::{certain_decimal_mark, parse_decimal, possible_thousands_mark};
pub use super::numbers::{parse_real, spreadsheet_text};
use super::records::{Records, Text, open_text, place};
use crate::error::{Error, Result};

/// How far down the header may be, and how many rows below it show a column's decimal mark.
const SURVEYED_ROWS: usize = 1_000;
/// The most columns in a table: one for each of 512 × 512 samples, and as many again.
const MAX_COLUMNS: usize = 1 << 19;
/// The most characters of a cell, and the most column names, that a message repeats.
const MAX_SHOWN: usize = 40;

/// The first wins a tie, so that a decimal comma does not split the cells of a one-column table.
const DELIMITERS: [u8; 4] = *b"\t,;|";
const MISSING: [&str; 6] = ["", "NA", "NaN", "N/A", "#N/A", "null"];
/// The last row of every export from Gorilla.
const END_MARK: &str = "END OF FILE";

/// A column of the table that gave it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Column(usize);

/// An open table, positioned below its header.
pub struct Table {
    records: Records<Text>,
    header: Header,
    /// For each key, its column and any second column that has it too.
    lookup: HashMap<String, (Column, Option<Column>)>,
    /// The key of a name to look for in each row, in case the row is another header.
    watched_key: String,
    decimal_marks: Vec<Option<char>>,
}

impl Table {
    /// The header is the first row that holds all the `required` names.
    ///
    /// # Errors
    /// Fails if the file is not a table, or no row has these names, or one of them is there twice.
    pub fn open(path: &Path, required: &[&str]) -> Result<Self> {
        let (start, text) = open_text(path)?;
        if is_json(&start) {
            return Err(Error::input(path.display(), "this is JSON, not a table", "Export the data as CSV"));
        }
        let header = Header::find(path, &start, required)?;
        let mut records = Records::new(path, text, header.delimiter);
        while records.advance()? && records.number() < header.row {}

        let mut lookup = HashMap::<_, (_, Option<_>)>::new();
        for (column, name) in header.columns() {
            lookup
                .entry(key(name).collect())
                .and_modify(|found| found.1 = Some(column))
                .or_insert((column, None));
        }
        let watched = required.first().copied().or(header.names.last().map(String::as_str));
        let watched_key = key(watched.unwrap_or_default()).collect();
        let decimal_marks = header.decimal_marks(path, &start);
        let table = Self { records, header, lookup, watched_key, decimal_marks };
        for name in required {
            table.required(name)?;
        }
        Ok(table)
    }

    /// The column of this name, whatever its letter case, spaces and underscores.
    ///
    /// # Errors
    /// Fails if several columns have the name.
    pub fn column(&self, name: &str) -> Result<Option<Column>> {
        match self.lookup.get(&key(name).collect::<String>()) {
            Some((Column(first), Some(Column(second)))) => Err(Error::input(
                place(self.records.path(), self.header.row),
                format!("columns {} and {} are both named `{name}`", first + 1, second + 1),
                "Rename or remove one of them",
            )),
            found => Ok(found.map(|&(column, _)| column)),
        }
    }

    /// # Errors
    /// Fails unless exactly one column has the name.
    pub fn required(&self, name: &str) -> Result<Column> {
        self.column(name)?.ok_or_else(|| self.header.lacks(self.records.path(), &[name]))
    }

    /// Every named column, with its name as written.
    pub fn columns(&self) -> Vec<(Column, String)> {
        self.header.columns().map(|(column, name)| (column, name.to_owned())).collect()
    }

    /// The next row of data. Empty rows and repeats of the header are passed over.
    ///
    /// # Errors
    /// Fails if the row cannot be read or does not line up with the header.
    pub fn next_row(&mut self) -> Result<Option<Row<'_>>> {
        while self.records.advance()? {
            if self.records.cell(0) != END_MARK && !self.repeats_header()? {
                self.check_width()?;
                return Ok(Some(Row { table: self }));
            }
        }
        Ok(None)
    }

    fn repeats_header(&self) -> Result<bool> {
        let row = &self.records;
        if !row.cells().any(|cell| key(cell).eq(self.watched_key.chars())) {
            return Ok(false);
        }
        let names = &self.header.names;
        if row.width() >= names.len() && row.cells().zip(names).all(|(cell, name)| key(cell).eq(key(name))) {
            return self.check_width().map(|()| true);
        }
        // A single name can be data, such as `response` in a column of trial types. Names in their own
        // columns shift nothing: Qualtrics has some in the row of labels below its header.
        let known: Vec<(usize, Column)> = (row.cells().enumerate())
            .filter_map(|(index, cell)| Some((index, self.lookup.get(&key(cell).collect::<String>())?.0)))
            .collect();
        let several = known.iter().any(|&(_, column)| column != known[0].1);
        if several && known.iter().any(|&(index, column)| index != column.0) {
            return Err(row.error(
                format!(
                    "this is a second header, whose columns differ from those in row {}",
                    self.header.row
                ),
                "Give the joined files the same columns in the same order",
            ));
        }
        Ok(false)
    }

    fn check_width(&self) -> Result<()> {
        let (row, expected) = (&self.records, self.header.names.len());
        if row.width() < expected {
            return Err(row.error(
                format!("the header has {expected} columns, but this row has only {}", row.width()),
                "Complete or remove the row, and check that the file is not cut off",
            ));
        }
        match (expected..row.width()).find(|&index| !row.cell(index).is_empty()) {
            Some(index) => Err(row.error(
                format!(
                    "{} is in column {}, but the header has only {expected}",
                    shown(row.cell(index)),
                    index + 1
                ),
                "Name that column, or put quotation marks around any cell that contains the separator",
            )),
            None => Ok(()),
        }
    }
}

/// A row of data.
pub struct Row<'a> {
    table: &'a Table,
}

impl<'a> Row<'a> {
    /// The number that a spreadsheet shows beside this row.
    pub fn number(&self) -> usize {
        self.table.records.number()
    }

    /// The cell as written, without padding.
    pub fn text(&self, column: Column) -> &'a str {
        self.table.records.cell(column.0)
    }

    /// The cell, unless it is empty or marked as missing.
    pub fn value(&self, column: Column) -> Option<&'a str> {
        Some(self.text(column)).filter(|text| !is_one_of(text, &MISSING))
    }

    /// # Errors
    /// Fails unless the cell is missing or a finite number with one meaning.
    pub fn real(&self, column: Column) -> Result<Option<f64>> {
        self.value(column).map(|text| self.number_in(column, text)).transpose()
    }

    /// # Errors
    /// Fails unless the cell is missing or a whole number, such as `3` or `3.0`.
    pub fn whole(&self, column: Column) -> Result<Option<i64>> {
        /// From here up, an f64 no longer holds every whole number.
        const INEXACT: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;
        let Some(text) = self.value(column) else { return Ok(None) };
        if let Ok(whole) = text.parse() {
            return Ok(Some(whole));
        }
        // Where cells are separated by semicolons, `1.000` is how a spreadsheet writes a thousand.
        if self.table.header.delimiter == b';'
            && self.table.decimal_marks[column.0].is_none()
            && let Some(mark) = possible_thousands_mark(text)
        {
            return Err(self.ambiguous(column, text, mark));
        }
        let number = self.number_in(column, text)?;
        if number.fract() != 0.0 || number.abs() >= INEXACT {
            let cause = format!("{} is not an exact whole number", shown(text));
            return Err(self.error(column, cause, "Write a whole number in plain digits, such as 3"));
        }
        Ok(Some(number as i64))
    }

    /// # Errors
    /// Fails unless the cell is missing, 0 or 1, true or false, or yes or no.
    pub fn flag(&self, column: Column) -> Result<Option<bool>> {
        let Some(text) = self.value(column) else { return Ok(None) };
        match text {
            _ if is_one_of(text, &["1", "true", "yes"]) => Ok(Some(true)),
            _ if is_one_of(text, &["0", "false", "no"]) => Ok(Some(false)),
            _ => match parse_real(text) {
                Some(number @ (0.0 | 1.0)) => Ok(Some(number == 1.0)),
                _ => Err(self.error(
                    column,
                    format!("{} is neither a yes nor a no", shown(text)),
                    "Write 1 or 0, true or false, or yes or no",
                )),
            },
        }
    }

    /// A list such as `1 2 3` or `[1, 2, 3]`. A missing cell is an empty list.
    ///
    /// # Errors
    /// Fails unless every entry is a finite number with one meaning.
    pub fn reals(&self, column: Column) -> Result<Vec<f64>> {
        let text = self.value(column).unwrap_or_default();
        let bracketed = text.strip_prefix(['[', '(']).and_then(|rest| rest.strip_suffix([']', ')']));
        let list = bracketed.unwrap_or(text);
        if list.contains(',') {
            if bracketed.is_none() && parse_decimal(list).is_some() {
                let cause = format!("{} could be one number or two", shown(list));
                return Err(self.error(column, cause, "Use decimal points, and spaces between numbers"));
            }
            if bracketed.is_some() || list.contains(", ") || !list.contains(char::is_whitespace) {
                return list
                    .split_terminator(',')
                    .map(|entry| self.number_in(column, entry.trim()))
                    .collect();
            }
        }
        list.split_whitespace().map(|entry| self.number_in(column, entry)).collect()
    }

    /// An error that names the file, this row and the column.
    pub fn error(&self, column: Column, cause: impl Display, fix: impl Display) -> Error {
        let row = place(self.table.records.path(), self.number());
        Error::input(format!("{row}, column `{}`", self.table.header.names[column.0]), cause, fix)
    }

    fn number_in(&self, column: Column, text: &str) -> Result<f64> {
        if let Some(mark) = possible_thousands_mark(text) {
            let is_usual = mark == '.' || self.table.header.delimiter == b';';
            if !self.table.decimal_marks[column.0].map_or(is_usual, |decimal| decimal == mark) {
                return Err(self.ambiguous(column, text, mark));
            }
        }
        parse_decimal(text).ok_or_else(|| {
            let fix = "Write a number such as 1234.5, without units or thousands separators";
            self.error(column, format!("{} is not a number", shown(text)), fix)
        })
    }

    fn ambiguous(&self, column: Column, text: &str, mark: char) -> Error {
        let cause = format!("`{text}` could be a decimal number or {}", text.replace(mark, ""));
        self.error(column, cause, "Save the column with decimal points and without thousands separators")
    }
}

/// A row that may be the header, and the delimiter that splits it so.
struct Header {
    delimiter: u8,
    row: usize,
    /// Up to the last that is not empty.
    names: Vec<String>,
}

impl Header {
    fn find(path: &Path, start: &str, required: &[&str]) -> Result<Self> {
        let keys: Vec<String> = required.iter().map(|name| key(name).collect()).collect();
        let mut best = None;
        let mut failure = None;
        for delimiter in DELIMITERS {
            let mut records = Records::new(path, start.as_bytes(), delimiter);
            // An error may come from the wrong delimiter. A real one comes again when the rows are read.
            while records.advance().map_err(|error| failure = Some(error)) == Ok(true)
                && records.number() <= SURVEYED_ROWS
            {
                // A `sep=` line has no number.
                if records.number() == 0 {
                    continue;
                }
                if records.width() > MAX_COLUMNS {
                    let cause = format!("the row has more than the limit of {MAX_COLUMNS} columns");
                    return Err(records.error(cause, "Save long signals as a NumPy array (.npy)"));
                }
                let missing: Vec<&str> = (required.iter().zip(&keys))
                    .filter(|(_, wanted)| !records.cells().any(|cell| key(cell).eq(wanted.chars())))
                    .map(|(&name, _)| name)
                    .collect();
                let is_comment = records.cell(0).starts_with('#');
                let words = records.cells().filter(|cell| cell.starts_with(char::is_alphabetic)).count();
                // Of rows that lack names, the message shows the one that looks most like a header.
                let likeness = if missing.is_empty() { 0 } else { words };
                let rank = (
                    missing.len(),
                    is_comment,
                    Reverse(likeness),
                    records.number(),
                    Reverse(records.width()),
                );
                let is_complete = missing.is_empty() && !is_comment;
                if best.as_ref().is_none_or(|(best, _, _)| rank < *best) {
                    best = Some((rank, Self::new(&records, delimiter), missing));
                }
                if is_complete {
                    break;
                }
            }
        }
        match best {
            Some((_, header, missing)) if missing.is_empty() => Ok(header),
            Some((_, header, missing)) => Err(header.lacks(path, &missing)),
            None => Err(failure.unwrap_or_else(|| {
                Error::input(path.display(), "the table is empty", "Check that this is the right file")
            })),
        }
    }

    fn new(records: &Records<&[u8]>, delimiter: u8) -> Self {
        let mut names: Vec<String> = records.cells().map(str::to_owned).collect();
        while names.pop_if(|name| name.is_empty()).is_some() {}
        Self { delimiter, row: records.number(), names }
    }

    fn columns(&self) -> impl Iterator<Item = (Column, &str)> {
        let named = self.names.iter().enumerate().filter(|(_, name)| !name.is_empty());
        named.map(|(index, name)| (Column(index), name.as_str()))
    }

    /// For each column, the decimal mark of its first number that leaves no doubt.
    fn decimal_marks(&self, path: &Path, start: &str) -> Vec<Option<char>> {
        let mut marks = vec![None; self.names.len()];
        let mut records = Records::new(path, start.as_bytes(), self.delimiter);
        while records.advance().unwrap_or(false) && records.number() <= self.row + SURVEYED_ROWS {
            if records.number() > self.row {
                for (mark, cell) in marks.iter_mut().zip(records.cells()) {
                    let mut entries = cell.split_whitespace().filter(|entry| !entry.ends_with(','));
                    *mark = mark.or_else(|| entries.find_map(certain_decimal_mark));
                }
            }
        }
        // A spreadsheet that writes semicolons and decimal commas does so in every column.
        if self.delimiter == b';' && marks.contains(&Some(',')) {
            marks.iter_mut().for_each(|mark| *mark = mark.or(Some(',')));
        }
        marks
    }

    fn lacks(&self, path: &Path, missing: &[&str]) -> Error {
        let mut found: Vec<String> = self.columns().take(MAX_SHOWN).map(|(_, name)| shown(name)).collect();
        found.extend(self.columns().nth(MAX_SHOWN).map(|_| "…".to_owned()));
        Error::input(
            place(path, self.row),
            format!("there is no column `{}`; the columns are {}", missing.join("` or `"), found.join(", ")),
            "Add or rename columns, and separate them with commas, semicolons or tabs",
        )
    }
}

/// What is compared of a column's name. NumPy's `savetxt` puts `# ` before the first.
fn key(name: &str) -> impl Iterator<Item = char> {
    let letters = name.strip_prefix("# ").unwrap_or(name).chars();
    letters.filter(|&c| c != '_' && !c.is_whitespace()).flat_map(char::to_lowercase)
}

fn is_json(text: &str) -> bool {
    let opening: String = text.chars().filter(|c| !c.is_whitespace()).take(2).collect();
    ["[{", "{\""].contains(&opening.as_str())
}

fn is_one_of(text: &str, words: &[&str]) -> bool {
    words.iter().any(|word| text.eq_ignore_ascii_case(word))
}

/// A cell as a message repeats it: short, and on one line.
fn shown(text: &str) -> String {
    let start: String = text.chars().take(MAX_SHOWN).collect();
    let ellipsis = if start.len() < text.len() { "…" } else { "" };
    format!("`{}{ellipsis}`", start.replace(char::is_control, " "))
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;
    use crate::files::testing::{assert_refused, file_with};

    const CLEAN: &str = "participant,rt_s\n007,0.5\nZoë,-2\n";

    fn rows(bytes: impl AsRef<[u8]>) -> Result<Vec<(usize, String, Option<f64>)>> {
        let file = file_with(bytes);
        let mut table = Table::open(&file, &["participant", "rt_s"])?;
        let (participant, time) = (table.required("participant")?, table.required("rt_s")?);
        let mut rows = Vec::new();
        while let Some(row) = table.next_row()? {
            rows.push((row.number(), row.text(participant).to_owned(), row.real(time)?));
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
        for (bytes, [first, second]) in files.into_iter().chain(texts.map(|(text, rows)| (text.into(), rows)))
        {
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
        assert_refused(
            rows("Faces\nid;time\n1;2\n"),
            "`participant` or `rt_s`; the columns are `id`, `time`",
        );
        assert_refused(rows(b"PK\x03\x04"), "save as CSV");
        assert_refused(rows("[\n {\"participant\": 1}]"), "JSON");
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
        let label = first_cell("StartDate,x,q1\nStart Date,X,Which face?\n", |row, _| Ok(row.number()));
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
        for text in ["id,x\n1,\"1,234\"\n", "x\n1,234\n", "id;x\n1;1,234\n2;0.5\n", "id;x\n1;1.234\n2;0,5\n"]
        {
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
}
