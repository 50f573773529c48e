//! Lips and teeth.

use super::canvas::Canvas;
use super::expression::{Mouth, Pose};
use super::identity::Looks;
use super::mask::{Mask, Point, mix, ramp, symmetric};

/// How far the gaps between the upper teeth lie from the midline.
const TOOTH_GAPS: [f32; 5] = [0.0, 11.0, 20.0, 27.5, 33.5];

pub(super) fn draw(canvas: &mut Canvas, looks: &Looks, pose: &Pose) {
    let (pen, mouth) = (canvas.pen, &pose.mouth);
    let half = mouth.half_width * looks.mouth_width;
    let corner = (half, mouth.corner_row);
    let thick = looks.lip_thickness * mouth.fullness;
    let edge =
        |rows: [f32; 3]| symmetric(&[corner, (0.85 * half, rows[0]), (0.45 * half, rows[1]), (0.0, rows[2])]);
    // Lips that part at the corners wrap around them.
    let wrap = 0.2 * (mouth.lower[0] - mouth.upper[0]);
    let rim = (half + 0.7 * wrap, mouth.corner_row);
    // A sneer is lopsided: one side of the lip curls higher.
    let curl = |mut knots: Vec<Point>| {
        for (x, y) in &mut knots {
            *y -= 4.5 * pose.nose_wrinkler * ramp(-0.5 * half, 0.5 * half, *x) * ramp(half, 0.75 * half, *x);
        }
        knots
    };
    let (upper, lower) = (curl(edge(mouth.upper)), edge(mouth.lower));
    let top = curl(symmetric(&[
        rim,
        (0.85 * half + wrap, mouth.upper[0] - 0.28 * thick),
        (0.5 * half + 0.5 * wrap, mouth.upper[1] - 0.66 * thick),
        (0.2 * half, mouth.upper[2] - 0.98 * thick),
        (0.0, mouth.upper[2] - 0.8 * thick),
    ]));
    let bottom_row = mouth.lower[2] + 1.3 * thick;
    let bottom = symmetric(&[
        rim,
        (0.83 * half + wrap, mouth.lower[0] + 0.5 * thick),
        (0.47 * half + 0.5 * wrap, mouth.lower[1] + 1.22 * thick),
        (0.0, bottom_row),
    ]);

    let pout = pose.chin_raiser;
    let groove = symmetric(&[
        (32.0, bottom_row + 1.0 + 12.0 * pout - 7.0 * pose.jaw_drop - 8.0 * pose.corner_puller),
        (16.0, bottom_row + 3.5 + 2.0 * pout),
        (0.0, bottom_row + 4.5),
    ]);
    canvas.darken(&pen.stroke(&groove, 9.0), 0.18 + 0.08 * pout);

    let tint = mix(0.33, 0.22, looks.ruggedness);
    let lips = pen.between(&top, &bottom, 1.2);
    canvas.paint(&lips, looks.skin * (0.94 - tint), 0.85);
    canvas.darken(&pen.between(&top, &upper, 1.2), 0.2);
    canvas.darken(&pen.stroke(&bottom, 4.0), 0.15);
    canvas.add(&pen.blob((0.0, mouth.lower[2] + 0.55 * thick), (0.6 * half, 0.5 * thick)), 36.0);

    if mouth.upper != mouth.lower {
        inside(canvas, &pen.between(&upper, &lower, 0.0), &upper, mouth, pose.corner_puller);
        canvas.darken(&pen.line(&lower, 2.0), 0.35);
    }
    canvas.darken(&pen.line(&upper, 2.3), 0.62);
    if pose.tongue_show > 0.0 {
        tongue(canvas, mouth.bite_row + 3.0, mouth.lower[2] + 20.0 * pose.tongue_show);
    }
    for pen in canvas.pens() {
        canvas.darken(&pen.blob(corner, (7.0, 6.0)), 0.3 * (1.0 - pose.jaw_drop));
        let droop =
            [(half - 3.0, corner.1 - 5.0), (half + 4.0, corner.1 + 4.0), (half + 7.0, corner.1 + 19.0)];
        canvas.darken(&pen.stroke(&droop, 5.5), 0.18 * pout);
    }
}

/// A tongue that hangs over the lower lip, between two rows.
fn tongue(canvas: &mut Canvas, root: f32, tip: f32) {
    let (pen, middle) = (canvas.pen, mix(root, tip, 0.55));
    let back = symmetric(&[(21.0, root + 8.0), (12.0, root + 1.0), (0.0, root + 1.5)]);
    let edge = symmetric(&[back[0], (20.0, middle + 2.0), (12.5, tip - 3.5), (0.0, tip)]);
    let area = pen.between(&back, &edge, 0.0);
    canvas.darken(&pen.line(&edge.iter().map(|&(x, y)| (x, y + 1.5)).collect::<Vec<_>>(), 6.0), 0.5);
    canvas.paint(&area, 104.0, 1.0);
    canvas.paint(&pen.blob((0.0, middle), (30.0, 24.0)).within(&area), 160.0, 1.0);
    canvas.darken(&pen.line(&back, 9.0).within(&area), 0.55);
    canvas.darken(&pen.stroke(&[(0.0, root - 6.0), (0.0, tip - 4.0)], 3.0).within(&area), 0.3);
    canvas.add(&pen.blob((-8.0, middle), (5.0, 8.0)), 35.0);
}

/// The inside of the mouth, seen through `gap`.
fn inside(canvas: &mut Canvas, gap: &Mask, upper_lip: &[Point], mouth: &Mouth, smile: f32) {
    let (pen, half) = (canvas.pen, mouth.half_width);
    canvas.paint(gap, 22.0, 1.0);
    canvas.paint(&pen.blob((0.0, mouth.lower[2]), (half, 13.0)).within(gap), 92.0, 0.9);
    let bite = |x: f32| mouth.bite_row - 11.0 * smile * x * x / (half * half);
    let teeth = pen.map(gap.clone(), |(x, y), inside| {
        let seam = TOOTH_GAPS.iter().map(|place| ramp(1.2, 0.0, (x.abs() - place).abs())).sum::<f32>();
        let lit = mix(1.0, 0.15, ramp(0.35 * half, 1.05 * half, x.abs())) * (1.0 - 0.22 * seam);
        inside * lit * ramp(0.7, -0.7, y - bite(x) + seam)
    });
    canvas.paint(&teeth, 232.0, 1.0);
    canvas.darken(&pen.line(upper_lip, 4.5).within(gap), 0.25);
}
