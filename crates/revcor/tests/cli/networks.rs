//! Networks and arrays of responses. The Python package's tests go further, with ONNX files and a cluster.

use std::sync::atomic::{AtomicUsize, Ordering};

use revcor::{Answers, Context, Error, Images, Monitor, Network, Study, Values, commands, inspect};
use revcor_core::Key;

use crate::lab::{Lab, read_array};

const SIDE: usize = 24;

/// Scores the lightness of one pixel, and has the user give up after so many batches.
struct Pixel {
    calls: AtomicUsize,
    patience: usize,
}

impl Network for Pixel {
    fn answer(&self, images: Images) -> revcor::Result<Answers> {
        self.calls.fetch_add(1, Ordering::Relaxed);
        let each = images.levels.chunks(images.channels * SIDE * SIDE);
        let scores = each.map(|image| f64::from(image[7 * SIDE + 7]) + 0.5).collect();
        Ok(Answers { dimensions: vec![images.count()], values: Values::Reals(scores) })
    }
}

impl Monitor for Pixel {
    fn is_cancelled(&self) -> bool {
        self.calls.load(Ordering::Relaxed) >= self.patience
    }
}

/// Gives the label 3 if that pixel is light, and else 7, as these values.
struct Classifier(fn(Vec<f64>) -> Values);

impl Network for Classifier {
    fn answer(&self, images: Images) -> revcor::Result<Answers> {
        let each = images.levels.chunks(images.channels * SIDE * SIDE);
        let labels = each.map(|image| if image[7 * SIDE + 7] > 190 { 3.0 } else { 7.0 }).collect();
        Ok(Answers { dimensions: vec![images.count()], values: self.0(labels) })
    }
}

fn probe(lab: &Lab, patience: usize) -> revcor::Result<()> {
    let network = Pixel { calls: AtomicUsize::new(0), patience };
    probe_with(lab, &network, &network)
}

fn probe_with(lab: &Lab, network: &dyn Network, monitor: &dyn Monitor) -> revcor::Result<()> {
    lab.write_image("image.png", (SIDE as u32, SIDE as u32), 4);
    let request = serde_json::json!({"command": "probe", "dir": lab.path("study"), "image": lab.path("image.png"), "observer": "function"});
    let context = Context { monitor, network: Some(network), cluster: None };
    commands::run(serde_json::from_value(request).unwrap(), &context).map(drop)
}

fn highest(values: &[f32]) -> usize {
    (0..values.len()).max_by(|&a, &b| values[a].total_cmp(&values[b])).unwrap()
}

#[test]
fn a_probe_finds_what_the_network_uses_and_so_does_an_array_of_responses() {
    let lab = Lab::new();
    probe(&lab, usize::MAX).unwrap();
    assert_eq!(highest(&lab.results("study").map("z", None)), 7 * SIDE + 7);

    let mut masks = vec![0.0; 1000 * SIDE * SIDE];
    inspect::noise(&Study::open(&lab.path("study")).unwrap(), Some("sim1"), None)
        .unwrap()
        .fill(&mut masks)
        .unwrap();
    let responses: Vec<f32> = masks.chunks(SIDE * SIDE).flat_map(|mask| [0.0, mask[15 * SIDE + 3]]).collect();
    lab.write_array("spikes.npy", &[1000, 2], &responses);
    lab.refuses("import arrays study spikes.npy --channels a,b,c", &["2 channels", "names 3"]);
    lab.run("import arrays study spikes.npy --channels dead,live");
    assert!(lab.run("analyze study").contains("most clearly at channel live, for x = 3, y = 15"));
    let z = lab.results("study").map("array_z", None);
    assert!(z[..SIDE * SIDE].iter().all(|&z| z == 0.0));
    assert_eq!(highest(&z), SIDE * SIDE + 15 * SIDE + 3);
}

#[test]
fn a_cancelled_network_keeps_its_finished_trials() {
    let lab = Lab::new();
    // The first call is for the whole image.
    assert!(matches!(probe(&lab, 4), Err(Error::Cancelled)));
    lab.run("analyze study");
    assert_eq!(lab.results("study").entries("participants")[0]["trials"], 3 * 64);
    lab.refuses("simulate study --observer function", &["only Python"]);
    lab.refuses("simulate study --observer onnx:file=absent.onnx", &["absent.onnx"]);
}

#[test]
fn a_probe_of_labels_maps_what_keeps_the_whole_images_label() {
    let names =
        |labels: Vec<f64>| Values::Names(labels.iter().map(|label| format!("class, {label}")).collect());
    let flags = |labels: Vec<f64>| Values::Flags(labels.iter().map(|&label| label > 5.0).collect());
    for form in [Values::Integers, Values::Reals, names, flags] {
        let lab = Lab::new();
        probe_with(&lab, &Classifier(form), Context::default().monitor).unwrap();
        let results = lab.results("study");
        assert_eq!(results.map("significant", None)[7 * SIDE + 7], 1.0);
        assert!(results.report().contains("The score was 1 if the network gave the label"));
    }
}

#[test]
fn the_headline_of_several_peoples_recordings_is_true_whether_or_not_they_agree() {
    const PEOPLE: usize = 8;
    let lab = Lab::new();
    lab.run("new bubbles s --size 24x24 --sigma 2 --trials 150 --seed 1");
    (0..2).for_each(|group| {
        drop(lab.run(&format!("simulate s --participants {} --group g{group}", PEOPLE / 2)))
    });
    let study = Study::open(&lab.path("s")).unwrap();
    for person in 1..=PEOPLE {
        let mut masks = vec![0.0; 150 * SIDE * SIDE];
        inspect::noise(&study, Some(&format!("sim{person}")), None).unwrap().fill(&mut masks).unwrap();
        let seen = || masks.chunks(SIDE * SIDE).map(|mask| mask[15 * SIDE + 7]);
        let kinds: [(_, Vec<f32>); 3] = [
            ("shared", seen().collect()),
            ("opposed", seen().map(|seen| if person % 2 == 0 { seen } else { -seen }).collect()),
            ("rare", if person <= 2 { seen().collect() } else { seen().rev().collect() }),
        ];
        for (name, responses) in kinds {
            lab.write_array("eeg.npy", &[150, 1], &responses);
            lab.run(&format!("import arrays s eeg.npy --participant sim{person} --name {name}"));
        }
    }
    let printed = lab.run("analyze s --by group");
    let line = |name: &str| printed.lines().find(|line| line.contains(&format!("“{name}” depends"))).unwrap();
    assert!(
        !line("shared").contains("no evidence") && line("shared").contains("That holds across people"),
        "{printed}"
    );
    assert!(
        line("opposed").starts_with("Among these 8") && line("opposed").contains("in 8 of the 8"),
        "{printed}"
    );
    assert!(
        line("rare").starts_with("Among these 8") && line("rare").contains("not shown to hold"),
        "{printed}"
    );
    let verdict =
        |name: &str| printed.lines().find(|line| line.starts_with(&format!("Of “{name}”: "))).unwrap();
    assert!(verdict("shared").contains("too few people"), "{printed}");
    assert!(
        printed.lines().any(|line| line.starts_with("Of the answers: ") && line.contains("g0")),
        "{printed}"
    );
}

#[test]
fn recordings_are_compared_between_and_within_people_where_opposite_effects_cancel() {
    const TRIALS: usize = 160;
    let lab = Lab::new();
    lab.run(&format!("new bubbles s --size 24x24 --sigma 2 --trials {TRIALS} --seed 1"));
    (0..2).for_each(|group| drop(lab.run(&format!("simulate s --participants 6 --group g{group}"))));
    let (study, mut chance) = (Study::open(&lab.path("s")).unwrap(), Key::named(1, "eeg").generator());
    for person in 0..12 {
        let mut masks = vec![0.0; TRIALS * SIDE * SIDE];
        inspect::noise(&study, Some(&format!("sim{}", person + 1)), None).unwrap().fill(&mut masks).unwrap();
        let mut values = Vec::from_iter((0..TRIALS * 2 * 8).map(|_| chance.normal() as f32));
        // At time 2 the sign depends on the group, and at time 6 on the half of the session.
        for (trial, (values, mask)) in values.chunks_mut(16).zip(masks.chunks(SIDE * SIDE)).enumerate() {
            values[2] += if person < 6 { 4.0 } else { -4.0 } * mask[15 * SIDE + 7];
            values[8 + 6] += if trial < TRIALS / 2 { 4.0 } else { -4.0 } * mask[6 * SIDE + 17];
        }
        lab.write_array("eeg.npy", &[TRIALS as u64, 2, 8], &values);
        lab.run(&format!(
            "import arrays s eeg.npy --participant sim{} --name eeg --channels A,B",
            person + 1
        ));
    }
    for (by, place, pixel) in
        [("group", "channel A, sample 2", 15 * SIDE + 7), ("trial", "channel B, sample 6", 6 * SIDE + 17)]
    {
        let printed = lab.run(&format!("analyze s --by {by}"));
        let verdict = printed.lines().find(|line| line.starts_with("Of “eeg”: ")).unwrap();
        assert!(verdict.contains("There is evidence") && verdict.contains(place), "{printed}");
        let results = lab.results("s");
        let is_it = |map: &&serde_json::Value| {
            map["name"] == "difference_significant" && map["response"] == format!("eeg: {place}")
        };
        let file = results.entries("maps").iter().find(is_it).unwrap()["file"].as_str().unwrap();
        assert_ne!(read_array(&lab.path(&format!("s/results/{file}")))[pixel], 0.0);
    }
}
