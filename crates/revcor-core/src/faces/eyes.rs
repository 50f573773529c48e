//! Eyes and brows.

use super::canvas::Canvas;
use super::expression::Pose;
use super::hair::scatter;
use super::identity::Looks;
use super::mask::{Pen, along, mix, ramp};

const EYE_ROW: f32 = 157.0;
const IRIS_RADIUS: f32 = 9.2;
const PUPIL_RADIUS: f32 = 3.8;

/// Draws the eye and brow on the side of `pen`.
pub(super) fn draw(canvas: &mut Canvas, pen: Pen, looks: &Looks, pose: &Pose) {
    eye(canvas, pen, looks, pose);
    brow(canvas, pen, looks, pose);
}

fn eye(canvas: &mut Canvas, pen: Pen, looks: &Looks, pose: &Pose) {
    let (x, y, slant) = (looks.eye_offset, EYE_ROW, looks.eye_slant);
    let above =
        8.0 * looks.eye_opening + 6.0 * pose.lid_raiser - 4.0 * pose.nose_wrinkler - 0.5 * pose.cheek_raiser;
    let below = 7.4 * looks.eye_opening + 3.5 * pose.lid_raiser * pose.brow_raiser
        - 3.5 * pose.lid_tightener
        - 2.8 * pose.cheek_raiser;
    // A lowered brow presses on the inner half of the lid, which makes the glare.
    let press = 5.5 * pose.brow_lowerer;
    let (inner, outer) = ((x - 20.0, y + 3.0), (x + 21.0, y + 1.5 - slant));
    let upper = [
        inner,
        (x - 12.0, y - 0.68 * above + press),
        (x - 1.0, y - above + 0.55 * press),
        (x + 12.0, y - 0.75 * above - 0.4 * slant),
        outer,
    ];
    let lower = [
        inner,
        (x - 11.0, y + 1.0 + 0.7 * below),
        (x + 1.0, y + below),
        (x + 13.0, y + 0.8 * below - 0.4 * slant),
        outer,
    ];

    let fold = upper.map(|(u, v)| (x + 1.18 * (u - x), v - 5.0 * looks.eye_opening));
    canvas.darken(&pen.stroke(&fold, 2.0), 0.28);
    canvas.darken(&pen.stroke(&fold, 7.0), 0.14);
    canvas.darken(&pen.line(&lower, 2.2), 0.34);

    let opening = pen.between(&upper, &lower, 0.0);
    let white = mix(looks.skin, 240.0, 0.7);
    canvas.paint(&opening, 0.68 * white, 1.0);
    canvas.paint(&pen.blob((x, y + 1.0), (36.0, 32.0)).within(&opening), white + 8.0, 1.0);
    let centre = (x, y - 0.5);
    canvas.paint(&pen.disc(centre, IRIS_RADIUS).within(&opening), 0.5 * looks.iris, 1.0);
    canvas.paint(&pen.blob((x, y + 2.0), (10.5, 9.0)).within(&opening), 1.5 * looks.iris, 1.0);
    canvas.paint(&pen.disc(centre, PUPIL_RADIUS).within(&opening), 10.0, 1.0);
    canvas.darken(&pen.line(&upper, 5.5).within(&opening), 0.4);
    canvas.paint(&pen.disc((x - 2.8 * pen.side, y - 2.6), 1.5).within(&opening), 250.0, 0.9);

    let lashes = 1.0 - looks.ruggedness;
    canvas.paint(&pen.line(&upper, 2.0 + 0.5 * lashes), 22.0, 0.85);
    let flick = [upper[1], upper[2], upper[3], (outer.0, outer.1 - 1.0), (outer.0 + 7.0, outer.1 - 4.0)];
    canvas.paint(&pen.stroke(&flick.map(|(u, v)| (u, v - 0.8)), 3.2), 16.0, 0.9 * lashes);
}

fn brow(canvas: &mut Canvas, pen: Pen, looks: &Looks, pose: &Pose) {
    const HAIRS: u32 = 46;
    let (raise, frown, sneer) = (pose.brow_raiser, pose.brow_lowerer, pose.nose_wrinkler);
    let (x, y, arch) = (looks.eye_offset, 134.0 + 1.5 * looks.ruggedness, looks.brow_arch);
    let spine = [
        (x - 30.0 - 6.0 * frown, y - 16.0 * raise + 14.0 * frown + 0.5 * sneer),
        (x - 12.0 - 3.0 * frown, y - 1.0 - 0.6 * arch - 20.0 * raise + 9.5 * frown + 5.5 * sneer),
        (x + 13.0 - frown, y - 1.0 - arch - 20.0 * raise - frown + 7.0 * sneer),
        (x + 33.0, y + 5.5 - 13.0 * raise - 7.0 * frown + 6.0 * sneer),
    ];
    let half = |t: f32| 0.55 * looks.brow_thickness * mix(1.15, 0.2, t * t);
    let edge = |direction: f32| -> [_; 4] {
        std::array::from_fn(|i| (spine[i].0, spine[i].1 + direction * half(i as f32 / 3.0)))
    };
    let level = (0.6 * looks.hair_level).min(72.0);
    canvas.darken(&pen.stroke(&spine.map(|(u, v)| (u, v + 4.0)), 10.0), 0.08 + 0.16 * frown);
    let body = pen.between(&edge(-1.0), &edge(1.0), 1.5);
    canvas.paint(&pen.map(body, |(u, _), inside| inside * ramp(-6.0, 8.0, u - spine[0].0)), level, 0.85);
    for hair in 0..HAIRS {
        let t = 0.9 * hair as f32 / HAIRS as f32;
        let offset = half(t) * mix(-0.6, 1.2, scatter(hair));
        let (root, tip) = (along(&spine, t), along(&spine, t + 0.03 + 0.07 * ramp(0.0, 0.3, t)));
        let ends = [(root.0, root.1 + offset), (tip.0, tip.1 + offset - 0.9 * half(t))];
        canvas.paint(&pen.trace(&ends, 1.2, |_| 1.0), 0.8 * level, 0.4);
    }
}
