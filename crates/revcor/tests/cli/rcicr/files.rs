//! `.Rdata` files as users may have saved them again, and broken ones.

use std::io::Write;

use revcor::RcicrImport;
use revcor_core::Key;

use super::workspace::*;
use crate::lab::Lab;

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).and_then(|()| encoder.finish()).unwrap()
}

fn bzip2(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = bzip2::write::BzEncoder::new(Vec::new(), bzip2::Compression::fast());
    encoder.write_all(bytes).and_then(|()| encoder.finish()).unwrap()
}

/// An xz stream of one stored chunk, with a CRC-32 of it (The .xz File Format, sections 2 to 4).
/// The code of its `dictionary` runs from 0 for 4 KB to 40 for 4 GB.
pub fn xz(bytes: &[u8], dictionary: u8) -> Vec<u8> {
    let crc = |bytes: &[u8]| {
        let mut crc = flate2::Crc::new();
        crc.update(bytes);
        crc.sum().to_le_bytes().to_vec()
    };
    let padded = |mut bytes: Vec<u8>| {
        bytes.resize(bytes.len().next_multiple_of(4), 0);
        bytes
    };
    let checked = |bytes: Vec<u8>| [bytes.clone(), crc(&bytes)].concat();
    let two_bytes = |size: usize| vec![size as u8 | 0x80, u8::try_from(size >> 7).unwrap()];
    let chunk = [&[1], &(bytes.len() as u16 - 1).to_be_bytes()[..], bytes, &[0]].concat();
    let index =
        checked(padded([vec![0, 1], two_bytes(12 + chunk.len() + 4), two_bytes(bytes.len())].concat()));
    let footer = vec![index.len() as u8 / 4 - 1, 0, 0, 0, 0, 1];
    let block = [checked(vec![2, 0, 0x21, 1, dictionary, 0, 0, 0]), padded(chunk), crc(bytes)].concat();
    [b"\xfd7zXZ\0".into(), checked(vec![0, 1]), block, index, crc(&footer), footer, b"YZ".into()].concat()
}

fn with_study(objects: &[(&'static str, Item)]) -> Vec<u8> {
    file(3, &[study(), objects.into()].concat())
}

/// The stimuli of the study in this file, in order.
#[track_caller]
fn stimuli(lab: &Lab, name: &str, bytes: Vec<u8>) -> Vec<Vec<u8>> {
    lab.write("study.Rdata", bytes);
    lab.run(&format!("import rcicr {name} --rdata study.Rdata"));
    lab.run(&format!("export {name} --to images --out {name}-images"));
    let files = lab.files(&format!("{name}-images")).into_iter();
    files
        .filter(|(path, _)| path.extension().is_some_and(|extension| extension == "png"))
        .map(|(_, png)| png)
        .collect()
}

#[test]
fn every_way_of_saving_gives_the_same_study() {
    let (lab, plain) = (Lab::new(), file(3, &study()));
    let expected = stimuli(&lab, "plain", plain.clone());
    assert_eq!(expected.len(), 2 * STIMULI);
    let base = Vec::from_iter((0..SIZE * SIZE).map(|place| place as f64 / 15.0));
    let wrapped = compact("wrap_real", reals(&base), &[("dim", words(&[13, 2, 4, 4]))]);
    let names = compact("deferred_string", words(&[13, 1, 1]), &[]);
    let faces = compact("wrap_list", [words(&[19, 1]), wrapped].concat(), &[("names", names)]);
    for (name, bytes, is_stored) in [
        ("gzip", gzip(&plain), false),
        ("bzip2", bzip2(&plain), false),
        ("xz", xz(&plain, 0), false),
        ("old", file(2, &study()), false),
        ("session", file(3, &[clutter(), study(), clutter()].concat()), false),
        ("compact", with_study(&[("base_faces", faces)]), false),
        ("integer", with_study(&[("seed", words(&[13, 1, 3]))]), false),
        ("text", with_study(&[("seed", strings(&["3"]))]), false),
        ("unseeded", with_study(&[("seed", words(&[254]))]), true),
        ("reseeded", with_study(&[("seed", reals(&[4.0]))]), true),
    ] {
        assert!(stimuli(&lab, name, bytes) == expected, "{name}");
        assert_eq!(lab.path(name).join("parameters.npy").exists(), is_stored, "{name}");
    }
}

#[test]
fn names_are_read_in_the_encoding_that_r_worked_in() {
    let (lab, mut bytes) = (Lab::new(), with_study(&[("label", strings(&["Zo?"]))]));
    for (old, new) in [(&b"\x05UTF-8"[..], &b"\x06CP1252"[..]), (b"Zo?", b"Zo\xeb")] {
        let at = bytes.windows(old.len()).position(|window| window == old).unwrap();
        bytes.splice(at..at + old.len(), new.iter().copied());
    }
    lab.write("study.Rdata", bytes);
    lab.run("import rcicr s --rdata study.Rdata");
    assert!(lab.read("s/study.toml").contains("Zoë"));
}

#[test]
fn stored_parameters_are_locked_by_responses() {
    let lab = Lab::new();
    lab.write("study.Rdata", with_study(&[("seed", words(&[254]))]));
    lab.write("responses.csv", "participant,stimulus,response\np1,1,1\np1,2,-1\np1,5,-1\n");
    lab.run("import rcicr s --rdata study.Rdata --responses responses.csv");
    lab.write_array("s/parameters.npy", &[STIMULI as u64, PARAMETERS as u64], &[0.5; STIMULI * PARAMETERS]);
    lab.refuses("analyze s", &["the content of `rcicr.parameters`"]);
}

#[test]
fn other_files_are_refused_with_their_cause() {
    let lab = Lab::new();
    let parameters =
        |columns, value| ("stimuli_params", list(&[("1", matrix(STIMULI, columns, |_, _| value))]));
    let nested = [words(&[19, 2]).repeat(200_000), words(&[254]).repeat(200_001)].concat();
    for (bytes, cause) in [
        (b"participant,stimulus\n".to_vec(), "not an .Rdata file"),
        (gzip(b"X\n\0\0\0\x03\0\x04\x04\x03"), "saveRDS"),
        (b"RDA3\nA\n3\n".to_vec(), "saved as text"),
        (file(3, &clutter()), "no list `stimuli_params`"),
        (with_study(&[parameters(61, 0.5)]), "61 parameters"),
        (with_study(&[parameters(60, f64::NAN)]), "missing values"),
        (with_study(&[("base_faces", list(&[("other", matrix(4, 4, |_, _| 0.5))]))]), "lacks the base `1`"),
        (with_study(&[("noise_type", strings(&["gabor"]))]), "nothing gives its `sigma`"),
        (with_study(&[("x", words(&[14, -1, 1000, 0]))]), "limit of 16 GB"),
        (with_study(&[("seed", words(&[14, i32::MAX / 2]))]), "limit of 2 GB"),
        (with_study(&[("seed", words(&[14, 200_000_000]))]), "cut off"),
        (with_study(&[("x", nested)]), "100,000 deep"),
    ] {
        lab.write("study.Rdata", bytes);
        lab.refuses("import rcicr s --rdata study.Rdata", &["study.Rdata", cause]);
    }
}

#[test]
fn cut_or_corrupted_files_are_refused_and_never_crash() {
    let (lab, mut generator) = (Lab::new(), Key::named(1, "damage").generator());
    let options = RcicrImport { rdata: vec![lab.path("study.Rdata")], ..RcicrImport::default() };
    let import = |bytes: &[u8]| {
        lab.write("study.Rdata", bytes);
        let outcome = revcor::commands::import_rcicr(&lab.path("s"), &options, &Default::default());
        assert_eq!(outcome.is_ok(), lab.path("s").exists());
        let base = outcome.map(|_| std::fs::read(lab.path("s/images/1.npy")).ok());
        drop(std::fs::remove_dir_all(lab.path("s")));
        base.map_err(|error| error.to_string())
    };
    let plain = file(3, &[&clutter()[..9], &study()].concat());
    let intact = import(&plain).unwrap();
    for (whole, has_checksum) in
        [(gzip(&plain), true), (bzip2(&plain), true), (xz(&plain, 0), true), (plain, false)]
    {
        for _ in 0..100 {
            let message = import(&whole[..8 + generator.below(whole.len() - 8)]).unwrap_err();
            assert!(message.contains("cut off") || message.contains("damaged"), "{message}");
            let (mut bytes, place) = (whole.clone(), generator.below(whole.len()));
            bytes[place] ^= 1 << generator.below(8);
            assert!(import(&bytes).map_or(true, |base| base == intact || !has_checksum), "byte {place}");
        }
    }
}

#[test]
fn a_run_for_each_base_gives_one_study() {
    let lab = Lab::new();
    let other = [
        ("base_faces", list(&[("1", matrix(SIZE, SIZE, |y, _| y as f64 / 4.0))])),
        (
            "stimuli_params",
            list(&[("1", matrix(STIMULI, PARAMETERS, |row, column| ((row * column) as f64).sin()))]),
        ),
    ];
    let apart = [stimuli(&lab, "a", with_study(&[])), stimuli(&lab, "b", with_study(&other))].concat();
    lab.write("female.Rdata", with_study(&[]));
    lab.write("male/rcic_seed_3_time_Jan_01.Rdata", with_study(&other));
    lab.write(
        "in.csv",
        "participant,chosen\np,male/rcic_1_3_00002_inv.png\np,female/rcic_1_3_00005_ori.png\n",
    );
    lab.run(
        "import rcicr s --rdata female.Rdata --rdata male/rcic_seed_3_time_Jan_01.Rdata --responses in.csv",
    );
    lab.run("export s --to images --out both");
    assert_eq!(
        Vec::from_iter(lab.files("both").into_values().filter(|bytes| bytes.starts_with(b"\x89PNG"))),
        apart
    );
    let stored =
        crate::responses::picked(&crate::responses::trials(&lab, "s"), &["base", "stimulus", "response"]);
    assert_eq!(stored, ["female 5 1", "male 2 -1"]);
}
