//! Neck, ears and head: a relief lit from the front, with the nose and the folds of an expression.

use super::canvas::Canvas;
use super::expression::Pose;
use super::hair::scatter;
use super::identity::Looks;
use super::mask::{Mask, Pen, Point, mix, ramp, symmetric};

/// Unit vector towards the light. It has no sideways part, so both halves of a face are equally visible.
const LIGHT_UP: f32 = 0.44;
const LIGHT_FORWARD: f32 = 0.898;
/// The share of light that reaches skin facing away.
const AMBIENT: f32 = 0.36;
/// Grey levels added where skin faces the light. Dark skin shows its form mostly by this.
const SHEEN: f32 = 20.0;

/// Draws all bare skin, and returns the area of the head.
pub(super) fn draw(canvas: &mut Canvas, looks: &Looks, pose: &Pose) -> Mask {
    let pen = canvas.pen;
    let chin = looks.chin_row + 11.0 * pose.jaw_drop - 2.0 * pose.chin_raiser;
    let right = outline(looks, pose, chin);
    let crown = symmetric(&[right[0], (86.0, 80.0), (55.0, 38.0), (0.0, 22.0)]);
    let jaw = symmetric(&right);
    let head = pen.between(&crown, &jaw, 0.0);
    neck_and_ears(canvas, looks, chin);

    let mut relief = canvas.layer(0.0);
    let mut tone = canvas.layer(looks.skin);
    let dome = pen.map(head.clone(), |(x, y), _| {
        let (across, down) = (x / 100.0, (y - 175.0) / 160.0);
        -across * across * (1.0 + 0.5 * across * across) - 0.75 * down * down * down * down
    });
    relief.add(&dome, 36.0);
    let rim = pen.map(pen.between(&crown, &jaw, 20.0), |_, inside| ramp(1.05, 0.3, inside));
    tone.darken(&rim, 0.27);
    relief.add(&pen.blob((0.0, chin - 23.0), (42.0, 27.0)), 5.0 + 2.0 * pose.chin_raiser);
    relief.add(&pen.blob((0.0, 255.0), (58.0, 48.0)), 7.0);
    for pen in canvas.pens() {
        upper_face(&mut relief, &mut tone, pen, looks, pose);
        cheek(&mut relief, &mut tone, pen, looks, pose);
    }
    nose(&mut relief, &mut tone, looks, pose);
    beard(&mut tone, looks, pose, &head);
    canvas.cover(&head, |column, row| {
        let light = light(&relief, column, row);
        tone.at(column, row) * mix(AMBIENT, 1.0, light) + SHEEN * ramp(0.9, 1.02, light)
    });
    head
}

/// The edge of the head from the temple to the middle of the chin.
fn outline(looks: &Looks, pose: &Pose, chin: f32) -> [Point; 7] {
    let cheek = looks.cheek_width;
    let jaw = looks.jaw_width + 2.0 * pose.corner_puller - 2.5 * pose.jaw_drop;
    [
        (cheek - 2.0, 130.0),
        (cheek, 178.0),
        (mix(cheek, jaw, 0.3) + 1.5 * pose.cheek_raiser, 226.0),
        (jaw, chin - 60.0),
        (mix(jaw, looks.chin_width, 0.48), chin - 29.0),
        (looks.chin_width, chin - 7.0),
        (0.0, chin),
    ]
}

/// The cosine between the light and the surface, and 0 in shadow.
fn light(relief: &Canvas, column: usize, row: usize) -> f32 {
    let pen = relief.pen;
    let (left, right) = (column.saturating_sub(1), (column + 1).min(pen.width - 1));
    let (above, below) = (row.saturating_sub(1), (row + 1).min(pen.height - 1));
    let slope = |rise: f32, run: usize| rise * pen.scale / run.max(1) as f32;
    let across = slope(relief.at(right, row) - relief.at(left, row), right - left);
    let down = slope(relief.at(column, below) - relief.at(column, above), below - above);
    ((LIGHT_FORWARD + LIGHT_UP * down) / (1.0 + across * across + down * down).sqrt()).max(0.0)
}

fn neck_and_ears(canvas: &mut Canvas, looks: &Looks, chin: f32) {
    let pen = canvas.pen;
    let half = 51.0 + 15.0 * looks.ruggedness;
    let edge = [(half + 4.0, 270.0), (half, 315.0), (half + 3.0, 348.0), (half + 14.0, 372.0)];
    let neck = pen.between(&edge, &edge.map(|(x, y)| (-x, y)), 0.0);
    canvas.cover(&pen.map(neck, |(_, y), inside| inside * ramp(372.0, 345.0, y)), |column, row| {
        let (x, y) = pen.point(column, row);
        let side = x * x / (half * half);
        looks.skin * mix(0.45, 0.76, ramp(-8.0, 32.0, y - chin + 30.0 * side)) * (1.0 - 0.15 * side)
    });
    let x = looks.cheek_width;
    for pen in canvas.pens() {
        let helix = [
            (x - 4.0, 160.0),
            (x + 7.0, 148.0),
            (x + 13.0, 163.0),
            (x + 9.0, 194.0),
            (x + 1.0, 215.0),
            (x - 8.0, 213.0),
        ];
        let ear = pen.between(&helix, &[(x - 10.0, 160.0), (x - 10.0, 213.0)], 0.0);
        canvas.paint(&ear, 0.76 * looks.skin, 1.0);
        canvas.darken(&pen.line(&helix, 2.5).within(&ear), 0.25);
        canvas.darken(
            &pen.stroke(&[(x, 160.0), (x + 7.0, 158.0), (x + 7.0, 176.0), (x + 3.0, 198.0)], 3.5),
            0.3,
        );
        canvas.darken(&pen.blob((x, 186.0), (7.0, 22.0)).within(&ear), 0.5);
    }
}

/// A wrinkle: a thin dark line in a wider shadow.
fn crease(tone: &mut Canvas, pen: Pen, knots: &[Point], radius: f32, depth: f32) {
    if depth > 0.0 {
        tone.darken(&pen.stroke(knots, radius), 0.6 * depth);
        tone.darken(&pen.stroke(knots, 2.8 * radius), 0.45 * depth);
    }
}

/// One eye socket, and the wrinkles around it and on the forehead.
fn upper_face(relief: &mut Canvas, tone: &mut Canvas, pen: Pen, looks: &Looks, pose: &Pose) {
    let eye = looks.eye_offset;
    let frown = pose.brow_lowerer;
    let ridge = 130.0 - 12.0 * pose.brow_raiser + 7.0 * frown;
    relief.add(&pen.blob((eye - 8.0, ridge), (52.0, 24.0)), 2.0 + 2.5 * looks.ruggedness);
    relief.add(&pen.blob((eye - 6.0, 155.0), (44.0, 30.0)), -8.0);
    relief.add(&pen.blob((eye, 156.0), (27.0, 18.0)), 5.0);
    tone.darken(&pen.blob((eye - 3.0, 154.0), (40.0, 26.0)), 0.1);
    tone.darken(&pen.blob((eye - 24.0, 152.0), (15.0, 19.0)), 0.12 + 0.2 * frown);

    relief.add(&pen.blob((17.0, 131.0), (15.0, 18.0)), 3.5 * frown);
    crease(tone, pen, &[(10.0, 111.0), (6.5, 126.0), (6.0, 139.0), (10.0, 153.0)], 2.4, 0.55 * frown);
    crease(tone, pen, &[(14.0, 133.0), (24.0, 122.0), (40.0, 114.0)], 3.5, 0.14 * frown);
    if pen.side > 0.0 {
        for (row, reach) in [(97.0, 68.0), (85.0, 66.0), (74.0, 52.0)] {
            let line = symmetric(&[(reach, row + 5.0), (0.55 * reach, row - 3.0), (0.0, row)]);
            crease(tone, pen, &line, 2.0, 0.25 * (pose.brow_raiser - 0.2));
        }
    }

    let squeeze = pose.cheek_raiser;
    let bag = 174.0 - 4.0 * squeeze;
    let line =
        [(eye - 22.0, bag - 9.0), (eye - 6.0, bag - 1.0), (eye + 11.0, bag - 1.0), (eye + 27.0, bag - 8.0)];
    crease(tone, pen, &line, 2.2, 0.05 + 0.04 * looks.ruggedness + 0.2 * squeeze);
    for fan in [-6.0, 1.0, 8.0] {
        let line = [
            (eye + 21.0, 156.0 + 0.3 * fan),
            (eye + 30.0, 156.0 + 0.6 * fan),
            (eye + 39.0, 157.0 + 1.4 * fan),
        ];
        crease(tone, pen, &line, 1.5, 0.2 * squeeze);
    }
}

/// One cheek, and the fold that runs from the nose past the corner of the mouth.
fn cheek(relief: &mut Canvas, tone: &mut Canvas, pen: Pen, looks: &Looks, pose: &Pose) {
    let (smile, sneer) = (pose.corner_puller, pose.nose_wrinkler);
    let apple = (56.0 - 9.0 * sneer, 207.0 - 6.0 * pose.cheek_raiser - 6.0 * sneer);
    relief.add(&pen.blob(apple, (42.0, 42.0 - 6.0 * pose.cheek_raiser)), 5.0 + 5.0 * pose.cheek_raiser);
    tone.darken(
        &pen.blob((76.0, 243.0), (26.0, 42.0)),
        0.04 + 0.05 * looks.ruggedness + 0.04 * pose.jaw_drop,
    );

    let (wing, corner) = (looks.nose_width, pose.mouth.half_width * looks.mouth_width);
    let top = looks.nose_row - 7.0 - 15.0 * sneer - 2.0 * smile;
    let fold = [
        (wing - 4.0, top - 3.0),
        (wing + 9.0 + 4.0 * smile + 2.0 * sneer, top + 10.0),
        (corner + 5.0 + 2.0 * sneer, 235.0 - 5.0 * smile - 9.0 * sneer),
        (corner + 10.0, 254.0 - 4.0 * smile),
        (corner + 9.0 - 10.0 * smile, 278.0),
    ];
    let depth = 0.34 * smile + 0.55 * sneer;
    crease(tone, pen, &fold, 3.2, depth);
    tone.darken(&pen.stroke(&fold[..4], 10.0), 0.04 + 0.04 * looks.ruggedness);
}

fn nose(relief: &mut Canvas, tone: &mut Canvas, looks: &Looks, pose: &Pose) {
    let (pen, sneer) = (relief.pen, pose.nose_wrinkler);
    let tip = looks.nose_row - 6.0 * sneer;
    let wide = looks.nose_width + 2.5 * pose.corner_puller + 2.5 * sneer + pose.brow_lowerer;
    let wing = tip + 3.0 - 6.0 * sneer - 1.5 * pose.corner_puller;
    relief.add(&pen.blob((0.0, 168.0), (22.0, 46.0)), 6.0);
    relief.add(&pen.blob((0.0, tip - 15.0), (wide + 6.0, 35.0)), 10.5);
    relief.add(&pen.blob((0.0, tip), (0.9 * wide, 16.0)), 6.0);
    tone.darken(&pen.blob((0.0, tip + 14.0), (wide + 4.0, 9.0)), 0.24);
    for pen in relief.pens() {
        relief.add(&pen.blob((wide - 7.0, wing), (10.0, 12.0)), 4.0);
        let edge = [
            (wide - 7.0, wing - 13.0),
            (wide - 0.5, wing - 4.0),
            (wide + 0.5, wing + 4.0),
            (wide - 4.0, wing + 9.0),
            (wide - 12.0, wing + 11.0),
        ];
        crease(tone, pen, &edge, 2.2, 0.33 + 0.15 * sneer);
        let nostril = [
            (2.0, tip + 12.0),
            (0.38 * wide, mix(tip + 8.0, wing + 5.0, 0.5)),
            (0.62 * wide, wing + 5.0),
            (0.85 * wide, wing + 8.0),
        ];
        tone.darken(&pen.stroke(&nostril, 4.4 + sneer), 0.78);
        for (row, reach) in [(158.0, 19.0), (168.0, 24.0), (178.0, 27.0)] {
            let line = [(1.0, row - 3.0), (0.5 * reach, row + 1.0), (reach, row + 14.0)];
            crease(tone, pen, &line, 2.1, 0.42 * sneer);
        }
    }
    for row in [147.0, 153.0] {
        crease(tone, pen, &[(-15.0, row + 1.0), (0.0, row), (15.0, row + 1.0)], 2.0, 0.42 * sneer);
    }
    let lip = pose.mouth.upper[2] - looks.lip_thickness * pose.mouth.fullness;
    tone.darken(&pen.blob((0.0, 0.5 * (tip + 16.0 + lip)), (6.0, 13.0)), 0.09);
}

fn beard(tone: &mut Canvas, looks: &Looks, pose: &Pose, head: &Mask) {
    if looks.beard == 0.0 {
        return;
    }
    let pen = tone.pen;
    let moustache = 232.0 - 10.0 * pose.nose_wrinkler;
    let top =
        symmetric(&[(108.0, 170.0), (84.0, 222.0), (58.0, 243.0), (32.0, moustache + 1.0), (0.0, moustache)]);
    let area =
        pen.between(&top, &symmetric(&[(108.0, 300.0), (70.0, 355.0), (0.0, 360.0)]), 10.0).within(head);
    let bristles = pen.map(area, |(x, y), inside| {
        let cell = (x + 200.0) as u32 + 400 * (0.5 * y + 0.3 * x.abs()) as u32;
        inside * mix(0.78, 1.0, scatter(cell))
    });
    tone.paint(&bristles, looks.hair_level, looks.beard);
}
