//! Philox4x32-10 (Salmon, Moraes, Dror & Shaw 2011): 128 random bits from a counter and a key.

const MULTIPLIERS: [u64; 2] = [0xD251_1F53, 0xCD9E_8D57];
const KEY_STEPS: [u32; 2] = [0x9E37_79B9, 0xBB67_AE85];
const ROUNDS: u32 = 10;

#[inline(always)]
pub(super) fn block(counter: [u32; 4], key: [u32; 2]) -> [u32; 4] {
    // Words ride in 64 bits with stray upper halves, which the vector multiply ignores. That spares the
    // shuffles that packing them would cost in every round.
    let (mut a, mut b) = (u64::from(counter[0]), u64::from(counter[1]));
    let (mut c, mut d) = (u64::from(counter[2]), u64::from(counter[3]));
    for round in 0..ROUNDS {
        let first = (a & 0xFFFF_FFFF) * MULTIPLIERS[0];
        let second = (c & 0xFFFF_FFFF) * MULTIPLIERS[1];
        a = (second >> 32) ^ b ^ u64::from(key[0].wrapping_add(KEY_STEPS[0].wrapping_mul(round)));
        c = (first >> 32) ^ d ^ u64::from(key[1].wrapping_add(KEY_STEPS[1].wrapping_mul(round)));
        (b, d) = (second, first);
    }
    [a as u32, b as u32, c as u32, d as u32]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gives_the_known_answers_of_random123() {
        assert_eq!(block([0; 4], [0; 2]), [0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8]);
        assert_eq!(block([u32::MAX; 4], [u32::MAX; 2]), [0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd]);
        assert_eq!(
            block([0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344], [0xa4093822, 0x299f31d0]),
            [0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1]
        );
    }
}
