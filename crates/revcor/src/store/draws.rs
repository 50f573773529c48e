//! A draw as bytes: one that tells its kind, and then its numbers, little-endian.

use revcor_core::{Centre, Draw, Key, Lineup, Shown};

const SEEDED: u8 = 1;
const CENTRES: u8 = 2;
const ROW: u8 = 3;
const WHOLE: u8 = 4;
const PLACED_IMAGES: u8 = 5;
const UNPLACED_IMAGES: u8 = 6;
/// A bubble's band lies above this many bits of its row.
const ROW_BITS: u32 = 24;

pub(super) fn encode(draw: &Draw, bytes: &mut Vec<u8>) {
    bytes.clear();
    match draw {
        Draw::Seeded(key) => {
            bytes.push(SEEDED);
            bytes.extend([key.seed, key.stream].map(u64::to_le_bytes).as_flattened());
            put(bytes, [key.number]);
        }
        Draw::Centres(centres) => {
            bytes.push(CENTRES);
            put(bytes, centres.iter().flat_map(|at| [at.x, at.y | u32::from(at.band) << ROW_BITS]));
        }
        Draw::Whole => bytes.push(WHOLE),
        Draw::Lineup(lineup) => {
            bytes.push(if lineup.is_placed { PLACED_IMAGES } else { UNPLACED_IMAGES });
            put(bytes, lineup.images.iter().flat_map(|image| [image.row, u32::from(image.negated)]));
        }
        Draw::Row { index, negated } => {
            bytes.push(ROW);
            put(bytes, [*index, u32::from(*negated)]);
        }
    }
}

pub(super) fn put(bytes: &mut Vec<u8>, numbers: impl IntoIterator<Item = u32>) {
    bytes.extend(numbers.into_iter().flat_map(u32::to_le_bytes));
}

pub(super) fn decode(bytes: &[u8]) -> Option<Draw> {
    let (&kind, numbers) = bytes.split_first()?;
    let halves =
        |word: &[u8; 8]| (u64::from_le_bytes(*word) as u32, (u64::from_le_bytes(*word) >> 32) as u32);
    let centre = |(x, y): (u32, u32)| Centre { x, y: y % (1 << ROW_BITS), band: (y >> ROW_BITS) as u8 };
    let image = |(row, negated)| Shown { row, negated: negated == 1 };
    match (kind, numbers.as_chunks::<8>()) {
        (SEEDED, (&[seed, stream], number)) => Some(Draw::Seeded(Key {
            seed: u64::from_le_bytes(seed),
            stream: u64::from_le_bytes(stream),
            number: u32::from_le_bytes(number.try_into().ok()?),
        })),
        (CENTRES, (centres, [])) => Some(Draw::Centres(centres.iter().map(halves).map(centre).collect())),
        (ROW, ([word], [])) => Some(Draw::Row { index: halves(word).0, negated: halves(word).1 == 1 }),
        (PLACED_IMAGES | UNPLACED_IMAGES, (images @ [_, ..], [])) => Some(Draw::Lineup(Lineup {
            images: images.iter().map(halves).map(image).collect(),
            is_placed: kind == PLACED_IMAGES,
        })),
        (WHOLE, ([], [])) => Some(Draw::Whole),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_kind_comes_back_and_a_cut_one_does_not() {
        let draws = [
            Draw::Seeded(Key { seed: u64::MAX, stream: 7, number: 9 }),
            Draw::Centres([Centre::at(70_000, 2), Centre { x: 3, y: 4, band: 5 }].into()),
            Draw::Centres([].into()),
            Draw::Whole,
            Draw::Row { index: 5, negated: true },
            Draw::Lineup(Lineup::pair(7, Some(false))),
            Draw::Lineup(Lineup::pair(0, None)),
        ];
        let mut bytes = Vec::new();
        for draw in draws {
            encode(&draw, &mut bytes);
            assert_eq!(decode(&bytes), Some(draw));
            assert_eq!(decode(&bytes[..bytes.len() - 1]), None);
        }
    }
}
