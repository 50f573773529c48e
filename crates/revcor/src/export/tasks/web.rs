//! The files of the jsPsych task, for the disk or for one of the usual hosts.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use serde_json::json;
use sha2::{Digest, Sha256};

use crate::Study;
use crate::export::image_keys;
use crate::export::options::Host;
use crate::files::{files_below, hex};

macro_rules! web {
    ($($name:literal),*) => { [$(include_str!(concat!("../../../web/", $name))),*] };
}

/// Modules as one plain script, since browsers load no modules from a folder on the disk.
fn script(modules: &[&str]) -> String {
    let lines = modules.iter().flat_map(|module| module.lines().chain([""]));
    let own = lines.filter(|line| !line.starts_with("import ") && !line.starts_with("/** @import "));
    let own = own.map(|line| format!("{}\n", line.strip_prefix("export ").unwrap_or(line)));
    format!("\"use strict\";\n{}", String::from_iter(own))
}

pub(super) fn files(host: Option<Host>, settings: &str) -> Vec<(&'static str, String)> {
    let [page, style, task] = web!("export/index.html", "common/page.css", "export/task.js");
    let stage = web!(
        "common/dom.js",
        "common/feedback.js",
        "common/frame.js",
        "common/link.js",
        "common/ratio.js",
        "common/storage.js",
        "common/screens.js",
        "common/stage.js",
        "common/trial.js",
        "export/hosts.js",
        "export/run.js",
        "export/trials.js"
    );
    let steps = match host {
        None => include_str!("../../../templates/tasks/jspsych.txt"),
        Some(Host::Jatos) => include_str!("../../../templates/tasks/jatos.txt"),
        Some(Host::Datapipe) => include_str!("../../../templates/tasks/datapipe.txt"),
        Some(Host::Pavlovia) => include_str!("../../../templates/tasks/pavlovia.txt"),
        Some(Host::Cognition) => include_str!("../../../templates/tasks/cognition.txt"),
    };
    let mut files = vec![
        ("page.css", style.to_owned()),
        ("settings.js", format!("window.revcorSettings = {settings};\n")),
        ("stage.js", script(&stage)),
        ("task.js", script(&[task])),
        ("README.txt", format!("{steps}\n{}", include_str!("../../../templates/tasks/web.txt"))),
    ];
    let settings = "<script src=\"settings.js\">";
    match host {
        Some(Host::Cognition) => {}
        Some(Host::Jatos) => files.push((
            "index.html",
            page.replace(settings, &format!("<script src=\"jatos.js\"></script>\n    {settings}")),
        )),
        _ => files.push(("index.html", page.to_owned())),
    }
    files
}

/// An identifier that every export of a design shares, so that JATOS offers to replace the study that it has.
fn uuid(study: &Study, part: &str) -> String {
    let hex = hex(&Sha256::digest(format!("{} {part}", image_keys::design(study))));
    format!("{}-{}-4{}-8{}-{}", &hex[..8], &hex[8..12], &hex[12..15], &hex[15..18], &hex[18..30])
}

/// Packs the task in `folder` as JATOS packs a study: its properties, and a folder of its files.
pub(super) fn pack_for_jatos(study: &Study, folder: &Path) -> io::Result<()> {
    let name = format!("revcor-{}", &uuid(study, "study")[..8]);
    // JATOS refuses a title with markup in it.
    let title: String =
        study.settings.title.chars().filter(|letter| !"<>&".contains(*letter)).take(200).collect();
    let title = if title.trim().is_empty() { name.clone() } else { title };
    let properties = json!({
        "version": "3",
        "data": {
            "uuid": uuid(study, "study"),
            "title": title,
            "dirName": name,
            "groupStudy": false,
            "componentList": [{
                "uuid": uuid(study, "component"), "title": "Task", "htmlFilePath": "index.html", "reloadable": true, "active": true,
            }],
            "batchList": [{ "uuid": uuid(study, "batch"), "title": "Default", "active": true }],
        },
    });
    let mut packed = files_below(folder)?;
    packed.retain(|file| file != Path::new("README.txt"));
    let mut archive = zip::ZipWriter::new(fs::File::create(folder.join("study.jzip"))?);
    let options = zip::write::SimpleFileOptions::default().compression_level(Some(1));
    archive.start_file(format!("{name}.jas"), options)?;
    archive.write_all(properties.to_string().as_bytes())?;
    for file in &packed {
        archive.start_file(format!("{name}/{}", file.to_string_lossy().replace('\\', "/")), options)?;
        io::copy(&mut fs::File::open(folder.join(file))?, &mut archive)?;
        fs::remove_file(folder.join(file))?;
    }
    archive.finish()?;
    fs::remove_dir_all(folder.join(super::material::FOLDER))
}
