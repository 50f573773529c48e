//! Hairstyles, as locks that each lie between two curves and are filled with strands.

use super::canvas::Canvas;
use super::hairstyle::{Grain, Lock};
use super::identity::Looks;
use super::mask::{Mask, Pen, Point, along, mix, ramp};

impl Lock {
    /// The place `down` of the way along the lock and `out` of the way from inner to outer curve.
    fn place(&self, down: f32, out: f32) -> Point {
        let (inner, outer) = (along(self.inner, down), along(self.outer, down));
        (mix(inner.0, outer.0, out), mix(inner.1, outer.1, out))
    }
}

/// A fixed, irregular number from 0 to 1 for each index.
pub(super) fn scatter(index: u32) -> f32 {
    let stir = |bits: u32| (bits ^ (bits >> 15)).wrapping_mul(0x9e37_79b1);
    (stir(stir(stir(index + 1))) >> 8) as f32 / (1 << 24) as f32
}

pub(super) fn draw_behind(canvas: &mut Canvas, looks: &Looks) {
    if let Some(hem) = looks.hairstyle.hem() {
        let edge = [(100.0, 200.0), (100.0, hem - 40.0), (88.0, hem - 8.0), (40.0, hem - 4.0)];
        let hair = canvas.pen.between(&edge, &edge.map(|(x, y)| (-x, y)), 8.0);
        canvas.paint(&hair, 0.55 * looks.hair_level, 1.0);
    }
}

pub(super) fn draw_in_front(canvas: &mut Canvas, looks: &Looks, head: &Mask) {
    let sides = canvas.pens().into_iter().zip(looks.hairstyle.locks());
    for (pen, lock) in sides.clone() {
        canvas.darken(&pen.line(lock.inner, 12.0).within(head), 0.2);
    }
    for (pen, lock) in sides.clone() {
        canvas.paint(&pen.between(lock.inner, lock.outer, 2.0), 0.8 * looks.hair_level, 1.0);
    }
    for (pen, lock) in sides {
        strands(canvas, pen, &lock, looks.hair_level);
    }
}

fn strands(canvas: &mut Canvas, pen: Pen, lock: &Lock, level: f32) {
    const JOINTS: usize = 9;
    let count = match lock.grain {
        Grain::Along => 170,
        Grain::Across => 260,
        Grain::Coiled(_) => 520,
    };
    let first = if pen.side > 0.0 { 0 } else { count };
    for strand in first..first + count {
        let [down, out, twist, glint] = [0, 1, 2, 3].map(|i| scatter(4 * strand + i));
        let joints: [Point; JOINTS] = std::array::from_fn(|i| {
            let t = i as f32 / (JOINTS - 1) as f32;
            match lock.grain {
                Grain::Along => {
                    let down = mix((1.2 * down - 0.3).max(0.0), (1.2 * down + 0.06).min(1.0), t);
                    lock.place(down, mix(-0.03, 1.02, out) + 0.06 * (twist - 0.5) * t)
                }
                Grain::Across => {
                    let down = (down + 0.07 * (twist - 0.5) * t).clamp(0.0, 1.0);
                    lock.place(down, mix(-0.14, 0.52, out) + 0.55 * t)
                }
                Grain::Coiled(radius) => {
                    let (x, y) = lock.place(down, out);
                    let (sin, cos) = libm::sincosf(std::f32::consts::TAU * (twist + 0.7 * t));
                    (x + radius * cos, y + radius * sin)
                }
            }
        });
        // Hair shines in a band where the skull turns towards the light.
        let shine = ramp(70.0, 0.0, (joints[JOINTS / 2].1 - 55.0).abs());
        let tone = level * mix(0.55, 1.25, glint) + glint * glint * (14.0 + 46.0 * shine);
        let mask = pen.trace(&joints, mix(2.4, 1.3, glint), |t| ramp(0.0, 0.3, t) * ramp(1.05, 0.75, t));
        canvas.paint(&mask, tone, 0.8);
    }
}
