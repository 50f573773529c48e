//! Writes `.Rdata` files as R does.

use revcor_core::RcicrParameters;

pub type Item = Vec<u8>;

const ATTRIBUTES: i32 = 1 << 9;
const TAG: i32 = 1 << 10;
const NULL: i32 = 254;
pub const SIZE: usize = 4;
pub const STIMULI: usize = 5;
/// For two scales.
pub const PARAMETERS: usize = 60;

pub fn words(words: &[i32]) -> Item {
    words.iter().flat_map(|word| word.to_be_bytes()).collect()
}

fn string(text: &str) -> Item {
    [words(&[9, text.len() as i32]), text.into()].concat()
}

fn symbol(name: &str) -> Item {
    [words(&[1]), string(name)].concat()
}

pub fn strings(texts: &[&str]) -> Item {
    [words(&[16, texts.len() as i32]), texts.iter().flat_map(|text| string(text)).collect()].concat()
}

pub fn reals(values: &[f64]) -> Item {
    [words(&[14, values.len() as i32]), values.iter().flat_map(|value| value.to_be_bytes()).collect()]
        .concat()
}

/// An empty name gives a cell without a tag.
fn pairlist(cells: &[(&str, Item)]) -> Item {
    let head =
        |name: &str| if name.is_empty() { words(&[2]) } else { [words(&[2 | TAG]), symbol(name)].concat() };
    cells
        .iter()
        .flat_map(|(name, value)| [head(name), value.clone()].concat())
        .chain(words(&[NULL]))
        .collect()
}

fn with(mut item: Item, name: &str, value: Item) -> Item {
    item[2] |= (ATTRIBUTES >> 8) as u8;
    [item, pairlist(&[(name, value)])].concat()
}

pub fn list(entries: &[(&str, Item)]) -> Item {
    let (names, values): (Vec<_>, Vec<_>) = entries.iter().cloned().unzip();
    with([words(&[19, entries.len() as i32]), values.concat()].concat(), "names", strings(&names))
}

pub fn matrix(rows: usize, columns: usize, value: impl Fn(usize, usize) -> f64) -> Item {
    let values: Vec<f64> = (0..rows * columns).map(|place| value(place % rows, place / rows)).collect();
    with(reals(&values), "dim", words(&[13, 2, rows as i32, columns as i32]))
}

/// A vector in one of R's compact forms, whose `state` is a pair that ends in a value.
pub fn compact(class: &str, first: Item, attributes: &[(&str, Item)]) -> Item {
    let class = pairlist(&[("", symbol(class)), ("", symbol("base")), ("", words(&[13, 1, 14]))]);
    [words(&[238]), class, words(&[2]), first, words(&[13, 2, 0, 0]), pairlist(attributes)].concat()
}

/// One of each kind of object that is not plain data, as a saved session has them.
pub fn clutter() -> Vec<(&'static str, Item)> {
    let call = [words(&[6]), symbol("f"), pairlist(&[("x", words(&[251]))])].concat();
    // Its constants are a call that is shared, that call again, a number, and more compiled code.
    let code = [
        words(&[21, 1, 13, 2, 12, 1, 4]),
        [
            words(&[244, 0, 240]),
            pairlist(&[("a", words(&[NULL]))]),
            words(&[NULL, 0]),
            symbol("g"),
            words(&[0, NULL]),
        ]
        .concat(),
        words(&[243, 0]),
        [words(&[14]), reals(&[1.0])].concat(),
        words(&[21, 13, 1, 12, 0]),
    ];
    let promise = [words(&[5 | TAG, 253, 252]), call.clone()].concat();
    vec![
        (
            "f",
            [words(&[3 | TAG, 249, 0, 1]), string("stats"), pairlist(&[("x", words(&[251]))]), code.concat()]
                .concat(),
        ),
        (
            "e",
            [
                words(&[4, 0, 242]),
                pairlist(&[("lazy", promise), ("again", words(&[1 << 8 | 255]))]),
                words(&[NULL, NULL]),
            ]
            .concat(),
        ),
        ("table", list(&[("flag", words(&[10, 2, 1, i32::MIN])), ("text", words(&[16, 1, 9, -1]))])),
        (
            "p",
            list(&[
                ("plot", [words(&[20, 1]), call].concat()),
                ("sum", [words(&[8, 3]), "sum".into()].concat()),
            ]),
        ),
        ("z", words(&[15, 1, 0, 0, 0, 0])),
        ("bytes", [words(&[24, -1, 0, 3]), vec![1, 2, 3]].concat()),
        ("object", with(words(&[25]), "slot", words(&[22, NULL, NULL]))),
        ("weak", words(&[23])),
        ("numbers", compact("wrap_real", reals(&[2.0]), &[])),
        ("deep", [words(&[19, 2]).repeat(5_000), words(&[NULL]).repeat(5_001)].concat()),
    ]
}

/// A study of one base whose parameters come from seed 3, without its patches.
pub fn study() -> Vec<(&'static str, Item)> {
    let table = RcicrParameters::new(3, false).table(STIMULI, PARAMETERS);
    vec![
        ("base_faces", list(&[("1", matrix(SIZE, SIZE, |y, x| (y + SIZE * x) as f64 / 15.0))])),
        ("seed", reals(&[3.0])),
        (
            "stimuli_params",
            list(&[("1", matrix(STIMULI, PARAMETERS, |row, column| table[row * PARAMETERS + column]))]),
        ),
    ]
}

/// A later object replaces an earlier one of its name.
pub fn file(format: i32, objects: &[(&str, Item)]) -> Vec<u8> {
    let encoding = if format == 3 { [words(&[5]), "UTF-8".into()].concat() } else { Vec::new() };
    [format!("RDX{format}\nX\n").into(), words(&[format, 0x40403, 0x20300]), encoding, pairlist(objects)]
        .concat()
}
