//! The rules of docs/internals.md that the compiler does not keep.

use std::collections::BTreeSet;
use std::path::Path;

use crate::lab::Lab;

/// The source files, outside their tests, that have one of these words.
fn files_with(words: &[&str]) -> BTreeSet<String> {
    let (lab, crates) = (Lab::new(), Path::new(env!("CARGO_MANIFEST_DIR")).join(".."));
    for name in ["revcor", "revcor-core", "revcor-py"] {
        lab.copy_in(&crates.join(name).join("src"), name);
    }
    let found = lab.files("").into_iter().filter(|(_, bytes)| {
        let text = String::from_utf8_lossy(bytes);
        let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
        words.iter().any(|word| code.contains(word))
    });
    found.map(|(path, _)| path.to_string_lossy().replace('\\', "/")).collect()
}

#[test]
fn few_files_match_on_the_kind_of_noise_and_the_report_never_sees_one() {
    let matching = files_with(&["NoiseModel::", "NoiseKind::"]);
    assert!((1..=12).contains(&matching.len()), "{matching:?}");
    let seeing = files_with(&[
        "Noise,",
        "Noise>",
        "Noise)",
        "NoiseModel",
        "NoiseKind",
        ".noise()",
        "&Study,",
        "&Study)",
        "Task",
    ]);
    assert_eq!(seeing.iter().find(|path| path.starts_with("revcor/report/")), None);
}
