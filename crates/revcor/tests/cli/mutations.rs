//! Every reader gets damaged copies of good inputs, and must accept or refuse each. `scripts/fuzz` searches further.

#[path = "../../fuzz/seeds.rs"]
mod seeds;
#[path = "../../fuzz/targets.rs"]
mod targets;

use std::panic::{AssertUnwindSafe, catch_unwind};

use revcor_core::Key;

use crate::rcicr::workspace;
use crate::workbooks;

const COPIES: usize = 50;
/// Values at the edges of what cells, settings and options can hold.
const EDGES: &str = "0 -1 2 0.5 -0 1e39 1e-320 nan inf NA 65536 4294967295 4294967296 9223372036854775807 \
                     -9223372036854775808 18446744073709551616 é 顔 \" [ [] { {} null # * , ; \n \u{feff} ori_1";
const EDGE_WORDS: [i32; 12] = [0, -1, 1, 2, 16, 19, 21, 238, 255, 1 << 9 | 14, i32::MAX, i32::MIN];

/// Replaces, repeats or removes a token, a line or a binary word.
fn mutated(seed: &[u8], mut below: impl FnMut(usize) -> usize) -> Vec<u8> {
    let (reader, rest) = seed.split_at(1);
    let is_break = |byte: &u8| !byte.is_ascii_alphanumeric() && !b"._".contains(byte);
    let is_binary = rest.contains(&0);
    let mut parts: Vec<&[u8]> = match below(4) {
        // R's words are counted from the end, since its strings are not padded.
        _ if is_binary => rest.rchunks(4).rev().collect(),
        0 => rest.split_inclusive(|&byte| byte == b'\n').collect(),
        _ => rest.chunk_by(|a, b| !is_break(a) && !is_break(b)).collect(),
    };
    let (edges, word) = (Vec::from_iter(EDGES.split(' ')), EDGE_WORDS[below(EDGE_WORDS.len())].to_be_bytes());
    // Most of a binary file is plain numbers or zeros, whose values do not matter.
    let is_telling = |part: &[u8]| match part {
        [0, ..] if is_binary => part.iter().any(|&byte| byte != 0),
        _ => !is_binary && part[0].is_ascii_digit(),
    };
    let telling = Vec::from_iter((0..parts.len()).filter(|&at| is_telling(parts[at])));
    let at =
        if telling.is_empty() || below(3) == 0 { below(parts.len()) } else { telling[below(telling.len())] };
    let other = parts[below(parts.len())];
    match below(8) {
        0 => _ = parts.remove(at),
        1 => parts.insert(at, other),
        2 => parts[at] = other,
        3 => parts.truncate(at),
        _ => parts[at] = if is_binary { &word } else { edges[below(edges.len())].as_bytes() },
    }
    [reader, &parts.concat()].concat()
}

#[test]
fn no_damaged_input_crashes_a_reader() {
    let (bench, mut chance) = (targets::Bench::new(), Key::named(1, "mutations").generator());
    // A longer run takes its count from the environment.
    let copies = std::env::var("REVCOR_MUTATIONS").map_or(COPIES, |count| count.parse().unwrap());
    let (mut crashes, mut refused, seeds) = (Vec::new(), 0, seeds::all());
    assert_eq!(Vec::from_iter(seeds.iter().filter_map(|seed| bench.run(seed).err())), [""; 0]);
    for seed in &seeds {
        for _ in 0..copies {
            let input = mutated(seed, |count| chance.below(count));
            match catch_unwind(AssertUnwindSafe(|| bench.run(&input))) {
                Ok(outcome) => refused += usize::from(outcome.is_err()),
                Err(_) => crashes.push(input.escape_ascii().to_string()),
            }
        }
    }
    assert!(crashes.is_empty(), "{}", crashes.join("\n\n"));
    // The damage is neither so slight nor so gross that only one path is tried.
    assert!((2..9).contains(&(10 * refused / (copies * seeds.len()))), "{refused}");
}
