//! Past each limit of `docs/limits.md`, a command refuses within a cap on memory and on processor time.

use std::io::Write;
use std::process::Command;

use crate::lab::Lab;
use crate::rcicr::workspace::{self, words};
use crate::workbooks;

const MEGABYTE: usize = 1 << 20;

/// The caps are 500 MB of address space and 10 s of processor time. Passing either ends the command by a signal.
#[track_caller]
fn refuses(lab: &Lab, arguments: &str, limit: &str) {
    let output = Command::new("sh")
        .args(["-c", "ulimit -v 500000 && ulimit -t 10 && exec \"$@\"", "sh", env!("CARGO_BIN_EXE_revcor")])
        .args(arguments.split(' '))
        .envs([("RAYON_NUM_THREADS", "2"), ("MALLOC_ARENA_MAX", "1")])
        .current_dir(lab.path(""))
        .output()
        .unwrap();
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(
        matches!(output.status.code(), Some(1 | 2)) && message.contains(limit),
        "{arguments}: {limit}: {message}"
    );
    assert!(!lab.path("new").exists());
}

/// A file that takes no room on the disk past its start.
fn write_sparse(lab: &Lab, name: &str, start: &[u8], length: usize) {
    lab.write(name, start);
    std::fs::File::options().write(true).open(lab.path(name)).unwrap().set_len(length as u64).unwrap();
}

fn write_sparse_array(lab: &Lab, name: &str, shape: &[usize]) {
    let lengths: String = shape.iter().map(|length| format!("{length},")).collect();
    let header = format!("{{'descr': '|u1', 'fortran_order': False, 'shape': ({lengths})}}\n");
    let start = [b"\x93NUMPY\x01\0", &[header.len() as u8, 0][..], header.as_bytes()].concat();
    write_sparse(lab, name, &start, start.len() + shape.iter().product::<usize>());
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    encoder.write_all(bytes).and_then(|()| encoder.finish()).unwrap()
}

#[test]
fn tables() {
    let lab = Lab::new();
    lab.run("new two-image s --size 8x8 --noise white --trials 4");
    let (import, grown) = ("import responses s in", "500 times the file's size");
    let long_row = format!("1,{}\n", "x".repeat(MEGABYTE));
    let far_cell = workbooks::xlsx_rows(&[["a", "b"]; 1]).replace("B1", "XFD1")
        + &"<row><c><v>1</v></c></row>".repeat(3000);
    let repeated = workbooks::ods_rows(&[["a", "b"]])
        .replacen("<table:table-row", r#"<table:table-row table:number-rows-repeated="9000""#, 1)
        .replacen("<table:table-cell", r#"<table:table-cell table:number-columns-repeated="9000""#, 1);
    let people: String = (0..=100_000).map(|person| format!("{person},{},-1\n", 1 + person % 4)).collect();
    let names: String = (0..8000).map(|name| format!("{{\"{name}\":1}}")).collect();
    let files: [(Vec<u8>, &str); 11] = [
        ([gzip(b"a,b\n"), gzip(long_row.as_bytes()).repeat(80)].concat(), grown),
        (workbooks::xlsx(&vec![b' '; 33 * MEGABYTE]), grown),
        (workbooks::xlsx(far_cell.as_bytes()), grown),
        (workbooks::ods(repeated.as_bytes()), grown),
        (
            format!("{{\"a\":\"{}\",\"data\":[{}{{}}]}}", "x".repeat(50_000), "{},".repeat(50_000)).into(),
            grown,
        ),
        (names.into(), grown),
        (format!("{}1{}", "{\"a\":".repeat(101), "}".repeat(101)).into(), "limit of 100"),
        (format!("{}1{}", "{\"a\":".repeat(200_000), "}".repeat(200_000)).into(), "limit of 100"),
        (format!("a,b\n{}", "x".repeat(9 * MEGABYTE)).into(), "limit of 8 MB"),
        (format!("{}a\n", ",".repeat(1 << 19)).into(), "limit of 524288 columns"),
        (format!("participant,stimulus,response\n{people}").into(), "participants than the limit of 100,000"),
    ];
    for (bytes, limit) in files {
        lab.write("in", bytes);
        refuses(&lab, import, limit);
    }
    let json = format!("[{{{}", " ".repeat(8 * MEGABYTE));
    for (start, megabytes, limit) in
        [("a,b\n", 4097, "4 GB"), ("PK\x03\x04", 201, "200 MB"), (&json, 501, "500 MB")]
    {
        write_sparse(&lab, "in", start.as_bytes(), megabytes * MEGABYTE);
        refuses(&lab, import, limit);
    }
    write_sparse(&lab, "in", b"a,b\n", 4097 * MEGABYTE);
    refuses(&lab, "import bubbles new in --size 8x8 --sigma 1", "limit of 4 GB");
    lab.write("in", format!("participant,correct,x,y\na,1,{0},{0}\n", "3 ".repeat(100_001)));
    refuses(&lab, "import bubbles new in --size 8x8 --sigma 1", "100000 bubbles");
}

#[test]
fn arrays() {
    let lab = Lab::new();
    let import = "import matrix new --noise a.npy --responses in";
    lab.write("in", (0..101).fold("response\n".to_owned(), |rows, code| format!("{rows}{code}\n")));
    for (shape, limit) in
        [(&[20_000_001, 2][..], "20,000,000"), (&[2, 2049, 2048], "4194304"), (&[101, 2], "over 100")]
    {
        write_sparse_array(&lab, "a.npy", shape);
        refuses(&lab, import, limit);
    }
    write_sparse_array(&lab, "b.npy", &[1 << 28, 2]);
    refuses(&lab, &format!("{import} --signals b.npy"), "limit of 268435456");
    lab.write("a.npy", b"\x93NUMPY\x02\0\xff\xff\xff\xff{");
    refuses(&lab, import, "header");
    lab.run("new categories s --size 8x8");
    write_sparse_array(&lab, "a.npy", &[2, 1025, 512]);
    refuses(&lab, "import arrays s a.npy", "524,288");
}

#[test]
fn workspaces() {
    let lab = Lab::new();
    let with = |name, item| workspace::file(3, &[(name, item)]);
    let bzip2 = |bytes: &[u8]| {
        let mut encoder = bzip2::write::BzEncoder::new(Vec::new(), bzip2::Compression::fast());
        encoder.write_all(bytes).and_then(|()| encoder.finish()).unwrap()
    };
    let endless = with("x", words(&[14, -1, 1, 0]));
    for (bytes, limit) in [
        (gzip(&endless), "limit of 16 GB"),
        (bzip2(&endless), "limit of 16 GB"),
        (crate::rcicr::files::xz(&[endless, vec![0; 200]].concat(), 0), "limit of 16 GB"),
        (crate::rcicr::files::xz(&[0; 200], 40), "limit of 256 MB"),
        (with("base_faces", words(&[14, 300_000_000])), "limit of 2 GB"),
        (with("base_faces", words(&[19, 100_000_000])), "limit of 2 GB"),
        (with("x", words(&[19, 2]).repeat(100_001)), "100,000 deep"),
    ] {
        lab.write("in", bytes);
        refuses(&lab, "import rcicr new --rdata in", limit);
    }
    lab.write_image("a.png", (64, 64), 2);
    refuses(&lab, "import rcicr new --seed 1 --size 64 --stimuli 70000 --base a.png", "268,435,456");
}

#[test]
fn pictures_and_studies() {
    let lab = Lab::new();
    let png = |side: u32| {
        let mut bytes = Vec::new();
        let mut writer = png::Encoder::new(&mut bytes, side, side).write_header().unwrap();
        writer.write_chunk(png::chunk::IDAT, &[0x78, 0x9c]).unwrap();
        drop(writer);
        bytes
    };
    lab.write("a.png", png(11_586));
    refuses(&lab, "new two-image new --base a.png", "limit of 134217728");
    write_sparse(&lab, "a.png", &png(8), 1025 * MEGABYTE);
    refuses(&lab, "new two-image new --base a.png", "limit of 1 GB");
    refuses(&lab, "new categories new --size 2049x2048", "4194304");
    refuses(&lab, "new categories new --size 8x8 --trials 20000001", "20000000");

    lab.run("new categories s --size 8x8");
    refuses(&lab, "simulate s --participants 2 --trials 10000001", "20,000,000");
    refuses(&lab, "simulate s --participants 100001 --trials 1", "100,000");
    write_sparse_array(&lab, "s/large.npy", &[2048, 2048]);
    lab.write("s/larger.png", png(2049));
    let (settings, members) = (lab.read("s/study.toml"), "\"images/happy\"");
    let bases = "[two_image]\nstimuli = 4\n[noise]\nkind = 'white'\n".to_owned()
        + &"[[base]]\nname = 'a'\nfile = 'a'\n".repeat(101);
    let categories = |count| {
        "format = 1\nseed = 1\n".to_owned()
            + &String::from_iter((0..count).map(|name| format!("[[category]]\nname = '{name}'\n")))
    };
    for (text, limit) in [
        (settings.replace(members, &"'large.npy',".repeat(65)), "268,435,456 values"),
        (settings.replace(members, "'larger.png'"), "limit of 4194304"),
        (settings.replace(members, &"[".repeat(100_000)), "recurs"),
        (settings + &" ".repeat(4 * MEGABYTE), "4 MiB"),
        (categories(101) + "[noise]\nkind = 'white'", "2 to 100"),
        (categories(2) + &bases, "0 to 100"),
        (
            categories(2) + "[task]\nsize = [8, 8]\n[two_image]\nstimuli = 1000001\n[noise]\nkind = 'white'",
            "1000000",
        ),
    ] {
        lab.write("s/study.toml", text);
        refuses(&lab, "check s", limit);
    }
}
