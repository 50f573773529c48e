//! Files that are replaced or lost after people took part lock nobody's data in.

use crate::lab::Lab;
use crate::responses::{answers, lab_with, picked, plain, trials};

fn with_people() -> Lab {
    let lab = lab_with("");
    lab.write("in.csv", plain(&answers(0)));
    lab.run("import responses s in.csv");
    lab
}

#[test]
fn a_replaced_image_stops_neither_export_nor_removal_and_comes_back() {
    let changes: [fn(&Lab); 4] = [
        |lab| lab.write_image("s/images/face.png", (16, 16), 3),
        |lab| lab.write_image("s/images/face.png", (20, 30), 3),
        |lab| std::fs::remove_dir_all(lab.path("s/images")).unwrap(),
        |lab| lab.edit("s", "seed = 5", "seed = six"),
    ];
    for change in changes {
        let lab = with_people();
        let (before, images) = (trials(&lab, "s"), lab.files("s/images"));
        change(&lab);
        lab.refuses("analyze s", &["revcor restore s"]);
        assert_eq!(trials(&lab, "s"), before);
        lab.run("remove s --participant 7");
        lab.run("restore s");
        assert_eq!(lab.files("s/images"), images);
        assert!(lab.run("analyze s").contains("72 trials of 2 participants"));
    }
    // A study of an earlier release may have no copy.
    let lab = with_people();
    std::fs::remove_dir_all(lab.path("s/as-shown")).unwrap();
    changes[0](&lab);
    assert_eq!(picked(&trials(&lab, "s"), &["participant"]).len(), 108);
}

#[test]
fn a_removal_takes_the_person_s_maps_without_the_hidden_list() {
    for has_list_in_index in [true, false] {
        let lab = with_people();
        lab.run("analyze s");
        std::fs::remove_file(lab.path("s/results/.written")).unwrap();
        if !has_list_in_index {
            lab.write(
                "s/results/results.json",
                lab.read("s/results/results.json").replace("\"files\"", "\"other\""),
            );
        }
        lab.write("s/results/notes.txt", "mine");
        lab.run("remove s --participant p10");
        let left = lab.files("s/results").into_iter().filter(|(_, bytes)| !bytes.is_empty());
        assert_eq!(Vec::from_iter(left.map(|(path, _)| path)), [std::path::Path::new("notes.txt")]);
    }
}
