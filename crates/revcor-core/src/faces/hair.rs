//! Hairstyles, as locks that each lie between two curves and are filled with strands.

use super::canvas::Canvas;
use super::identity::Looks;
use super::mask::{Mask, Pen, Point, along, mix, ramp};

#[derive(Clone, Copy)]
pub(super) enum Hairstyle {
    Long,
    Curls,
    Bob,
    Swept,
    Tied,
    Parted,
    Cropped,
    Quiff,
    Receding,
    Fringe,
}

/// Which way the strands of a lock run.
#[derive(Clone, Copy)]
enum Grain {
    /// Parallel to the two curves.
    Along,
    /// From the inner curve to the outer one.
    Across,
    /// In coils of this radius.
    Coiled(f32),
}

/// The hair on one side of the head, from the parting down.
#[derive(Clone, Copy)]
struct Lock {
    inner: &'static [Point],
    outer: &'static [Point],
    grain: Grain,
}

impl Lock {
    /// The place `down` of the way along the lock and `out` of the way from inner to outer curve.
    fn place(&self, down: f32, out: f32) -> Point {
        let (inner, outer) = (along(self.inner, down), along(self.outer, down));
        (mix(inner.0, outer.0, out), mix(inner.1, outer.1, out))
    }
}

impl Hairstyle {
    /// The lock on the right of the picture, and the mirror image of the one on the left.
    #[rustfmt::skip]
    fn locks(self) -> [Lock; 2] {
        use Grain::{Across, Along, Coiled};
        match self {
            Self::Long => [Lock {
                inner: &[(-1., 58.), (34., 66.), (70., 100.), (90., 155.), (91., 220.), (78., 285.), (66., 356.)],
                outer: &[(-1., 13.), (48., 17.), (95., 58.), (112., 135.), (115., 215.), (113., 285.), (98., 346.)],
                grain: Along,
            }; 2],
            Self::Curls => [Lock {
                inner: &[(-4., 62.), (38., 65.), (72., 88.), (90., 130.), (92., 175.), (91., 230.)],
                outer: &[(-4., 10.), (54., 16.), (95., 48.), (110., 105.), (112., 165.), (101., 226.)],
                grain: Coiled(4.0),
            }; 2],
            Self::Bob => [Lock {
                inner: &[(-2., 93.), (36., 93.), (70., 99.), (88., 135.), (93., 195.), (89., 250.), (74., 296.)],
                outer: &[(-2., 11.), (50., 17.), (93., 55.), (111., 125.), (116., 195.), (114., 255.), (96., 298.)],
                grain: Along,
            }; 2],
            Self::Swept => [Lock {
                inner: &[(-32., 56.), (8., 74.), (56., 98.), (85., 140.), (89., 205.), (79., 265.), (84., 325.)],
                outer: &[(-36., 16.), (28., 10.), (85., 44.), (108., 120.), (111., 200.), (108., 265.), (107., 314.)],
                grain: Along,
            }, Lock {
                inner: &[(30., 56.), (56., 70.), (77., 105.), (88., 155.), (88., 210.), (79., 265.), (84., 325.)],
                outer: &[(33., 15.), (68., 28.), (97., 72.), (109., 140.), (110., 205.), (108., 265.), (107., 314.)],
                grain: Along,
            }],
            Self::Tied => [Lock {
                inner: &[(-1., 57.), (32., 63.), (64., 88.), (84., 128.), (93., 172.)],
                outer: &[(-1., 13.), (46., 19.), (86., 54.), (103., 112.), (98., 158.)],
                grain: Along,
            }; 2],
            Self::Parted => [Lock {
                inner: &[(-46., 58.), (-5., 69.), (45., 73.), (76., 88.), (89., 130.), (95., 180.)],
                outer: &[(-50., 22.), (-5., 8.), (56., 18.), (96., 60.), (107., 120.), (100., 168.)],
                grain: Along,
            }, Lock {
                inner: &[(44., 58.), (68., 70.), (82., 100.), (90., 135.), (95., 180.)],
                outer: &[(47., 21.), (78., 39.), (100., 80.), (106., 125.), (100., 168.)],
                grain: Along,
            }],
            Self::Cropped => [Lock {
                inner: &[(-3., 62.), (38., 62.), (72., 69.), (82., 102.), (93., 132.), (98., 168.)],
                outer: &[(-3., 16.), (44., 23.), (78., 48.), (97., 88.), (103., 128.), (100., 164.)],
                grain: Coiled(1.6),
            }; 2],
            Self::Quiff => [Lock {
                inner: &[(-2., 66.), (34., 62.), (68., 66.), (81., 100.), (90., 138.), (92., 190.)],
                outer: &[(-2., 8.), (48., 13.), (84., 38.), (102., 82.), (104., 128.), (98., 178.)],
                grain: Across,
            }; 2],
            Self::Receding => [Lock {
                inner: &[(54., 38.), (70., 62.), (83., 98.), (93., 135.), (98., 178.)],
                outer: &[(56., 36.), (82., 54.), (102., 90.), (108., 130.), (103., 166.)],
                grain: Along,
            }; 2],
            Self::Fringe => [Lock {
                inner: &[(-2., 86.), (34., 88.), (66., 92.), (85., 112.), (92., 142.), (95., 178.)],
                outer: &[(-2., 10.), (42., 15.), (80., 38.), (103., 82.), (108., 126.), (100., 166.)],
                grain: Across,
            }; 2],
        }
    }

    /// The row where hair that hangs behind the neck ends.
    fn hem(self) -> Option<f32> {
        match self {
            Self::Long => Some(348.0),
            Self::Bob => Some(298.0),
            Self::Swept => Some(320.0),
            _ => None,
        }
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
