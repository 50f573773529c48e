//! Morph noise, and noise of one's own.

use std::collections::BTreeSet;

use revcor_core::{Expression, Identity, Shape, draw_face};

use crate::lab::Lab;
use crate::serve::client::{Server, rows};

fn grey(lab: &Lab, name: &str) -> image::GrayImage {
    image::open(lab.path(name)).unwrap().into_luma8()
}

/// `base.png`, in colour: a small face at the lower right of a wide wall. Its eyes are near y = 100, and its middle is at x = 200.
fn small_face() -> Lab {
    let (lab, face) =
        (Lab::new(), draw_face(Identity::ALL[3], Expression::Neutral, Shape::new(64, 100).unwrap()).levels());
    let colour = |x: u32, y: u32| {
        let level = if (168..232).contains(&x) && (58..158).contains(&y) {
            face[((y - 58) * 64 + x - 168) as usize]
        } else {
            face[0]
        };
        image::Rgb([level, (u32::from(level) * 5 / 6) as u8, (u32::from(level) * 3 / 4) as u8])
    };
    image::RgbImage::from_fn(256, 160, colour).save(lab.path("base.png")).unwrap();
    lab
}

#[test]
fn only_a_small_face_changes_and_its_template_is_found() {
    let lab = small_face();
    lab.run("new two-image s --base base.png --noise morph --trials 200 --seed 1");
    lab.run("export s --to images --out set");
    let (base, shown) = (grey(&lab, "base.png"), grey(&lab, "set/revcor_base_1_00001_ori.png"));
    let changed = Vec::from_iter(
        base.enumerate_pixels().filter(|&(x, y, own)| shown.get_pixel(x, y) != own).map(|(x, ..)| x),
    );
    assert!(changed.len() > 1000 && changed.iter().all(|x| (140..256).contains(x)), "{}", changed.len());

    lab.run("simulate s --participants 8 --observer region:at=200x128,radius=4");
    assert!(lab.run("analyze s").contains("It holds across people"));
    let mouth = |name: &str| {
        let face = grey(&lab, &format!("s/results/faces/everyone-{name}.png"));
        (196..204)
            .flat_map(|x| (124..132).map(move |y| (x, y)))
            .map(|(x, y)| u32::from(face.get_pixel(x, y)[0]))
            .sum::<u32>()
    };
    assert!(["minus3", "minus1", "0", "plus1", "plus3"].map(mouth).is_sorted_by(|a, b| a < b));
    assert!(grey(&lab, "s/results/faces/everyone-0.png") == base);
    let regions = rows(lab.read("s/results/tables/regions.csv").as_bytes());
    assert!(regions.iter().any(|row| row.values().any(|cell| cell == "lightness")), "{regions:?}");
    assert!(lab.path("s/results/publication-simulated/continuum.pdf").exists());

    lab.write_array("s/images/morph.npy", &[2, 4, 8, 8], &[0.5; 512]);
    lab.refuses("analyze s", &["other settings"]);
}

#[test]
fn the_rest_of_a_study_works_with_it() {
    let lab = Lab::new();
    lab.run("new two-image s --size 64x96 --noise morph --pairs 3 --trials 40 --seed 1");
    for (group, place) in [("eyes", "22x40+42x40"), ("mouth", "32x68")] {
        lab.run(&format!(
            "simulate s --participants 6 --group {group} --observer region:at={place},radius=3"
        ));
    }
    assert!(lab.run("analyze s --by group").contains("differ in shape"));
    lab.run("new rating r --from s --by group --traits kind");
    assert_eq!(grey(&lab, "r/images/image_0012.png").dimensions(), (64, 96));
    lab.run("export s --to jspsych --out task");
    assert!(lab.run("plan s --pilot --effort 0.25").contains("participants"));
    assert_eq!(Server::start(&lab).join(1, "p").run_to(99)["status"], "finished");

    lab.run("new two-image t --size 64x96 --noise morph --trials 2000 --seed 1");
    lab.write("t/study.toml", lab.read("t/study.toml") + "\n[stop]\nprecision = 0.7\n");
    lab.run("simulate t");
    lab.run("analyze t");
    assert!(lab.results("t").entries("participants")[0]["trials"].as_u64().unwrap() < 1000);
}

#[test]
fn anything_but_a_face_needs_a_mask() {
    let lab = Lab::new();
    lab.write_image("thing.png", (48, 48), 20);
    image::GrayImage::from_fn(48, 48, |x, y| image::Luma([(3 * x + y) as u8]))
        .save(lab.path("wall.png"))
        .unwrap();
    lab.refuses("new two-image s --base wall.png --noise morph", &["no upright face", "--mask"]);
    lab.refuses("new two-image s --base thing.png --noise morph --eyes 10,10,90,10", &["--eyes", "48"]);
    let (wide, mut moved) = (grey(&small_face(), "base.png"), grey(&small_face(), "base.png"));
    image::imageops::flip_horizontal_in_place(&mut moved);
    [("one.png", wide), ("other.png", moved)]
        .iter()
        .for_each(|(name, face)| face.save(lab.path(name)).unwrap());
    lab.refuses("new two-image s --base one.png --base other.png --noise morph", &["differ in place"]);
    lab.refuses("new two-image s --eyes 10,10,30,10", &["--noise morph"]);
    image::GrayImage::from_fn(48, 48, |x, y| {
        image::Luma([255 * u8::from(x.abs_diff(23).max(y.abs_diff(23)) < 8)])
    })
    .save(lab.path("mask.png"))
    .unwrap();
    lab.run("new two-image s --base thing.png --noise morph --mask mask.png");
    lab.run("simulate s --observer region:at=26x23,radius=1");
    lab.run("analyze s");
    assert!(lab.results("s").signal_p() < 0.05);
}

#[test]
fn people_have_noise_of_their_own_unless_it_is_shared() {
    for (option, different) in [("", 150), (" --shared", 50)] {
        let lab = Lab::new();
        lab.run(&format!("new two-image s --size 32x32 --trials 50 --seed 1{option}"));
        lab.copy_in(&lab.path("s"), "copy");
        lab.run("simulate s --participants 3");
        lab.run("export s --to csv --out trials.csv");
        let trials = rows(lab.read("trials.csv").as_bytes());
        assert_eq!(BTreeSet::from_iter(trials.iter().map(|row| &row["stimulus"])).len(), different);

        lab.run("import responses copy trials.csv");
        let [simulated, imported] = ["s", "copy"].map(|study| {
            lab.run(&format!("analyze {study}"));
            lab.results(study).map("average", None)
        });
        assert_eq!(simulated, imported);
        assert_eq!(lab.results("s").report().contains("their own 50 noise fields"), option.is_empty());
    }
}
