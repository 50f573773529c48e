use std::collections::HashSet;
use std::ops::Range;

use super::expression::Expression;
use super::face::draw_face;
use super::identity::Identity;
use crate::Error;
use crate::space::{Picture, Shape};

fn every_face(shape: Shape) -> impl Iterator<Item = Picture> {
    Identity::ALL
        .into_iter()
        .flat_map(move |identity| Expression::ALL.map(|shown| draw_face(identity, shown, shape)))
}

fn patch(face: &Picture, columns: Range<usize>, rows: Range<usize>) -> Vec<f32> {
    rows.flat_map(|row| face.values()[row * face.shape().width()..][columns.clone()].to_vec()).collect()
}

fn mean(values: &[f32]) -> f32 {
    values.iter().sum::<f32>() / values.len() as f32
}

#[test]
fn all_fifty_differ_and_have_their_own_names() -> Result<(), Error> {
    assert_eq!(every_face(Shape::new(64, 64)?).map(|face| face.levels()).collect::<HashSet<_>>().len(), 50);
    assert_eq!(HashSet::from(Identity::ALL.map(Identity::name)).len(), 10);
    assert_eq!(HashSet::from(Expression::ALL.map(Expression::name)).len(), 5);
    Ok(())
}

#[test]
fn the_border_is_exactly_mid_grey() -> Result<(), Error> {
    for face in every_face(Shape::new(240, 375)?) {
        for (columns, rows) in [(0..240, 0..1), (0..240, 374..375), (0..1, 0..375), (239..240, 0..375)] {
            assert!(patch(&face, columns, rows).iter().all(|&value| value == 0.0));
        }
    }
    Ok(())
}

#[test]
fn pupils_line_up_across_identities() -> Result<(), Error> {
    for identity in Identity::ALL {
        let face = draw_face(identity, Expression::Neutral, Shape::new(240, 375)?);
        for column in [72, 168] {
            assert!(mean(&patch(&face, column - 2..column + 2, 156..160)) < -0.5, "{}", identity.name());
        }
    }
    Ok(())
}

#[test]
fn expressions_change_their_own_features_and_leave_the_hair() -> Result<(), Error> {
    let shape = Shape::new(240, 375)?;
    // The least change in mean contrast, negative for darker: 0.1 is 13 grey levels.
    let signs = [
        ("teeth", Expression::Happy, 105..135, 256..264, 0.5),
        ("open mouth", Expression::Surprised, 110..130, 264..278, -0.3),
        ("nose wrinkles", Expression::Disgusted, 125..138, 155..182, -0.08),
        ("lowered brow", Expression::Angry, 134..146, 143..150, -0.2),
    ];
    for identity in Identity::ALL {
        let rest = draw_face(identity, Expression::Neutral, shape);
        for (sign, expression, columns, rows, least) in signs.clone() {
            let face = draw_face(identity, expression, shape);
            let [after, before] =
                [&face, &rest].map(|face| mean(&patch(face, columns.clone(), rows.clone())));
            assert!((after - before) / least > 1.0, "{sign} of {}: {before} to {after}", identity.name());
            assert_eq!(patch(&face, 0..240, 0..50), patch(&rest, 0..240, 0..50));
        }
    }
    Ok(())
}

#[test]
fn a_wider_frame_adds_background_and_does_not_stretch() -> Result<(), Error> {
    let square = draw_face(Identity::ALL[5], Expression::Happy, Shape::new(64, 64)?);
    let wide = draw_face(Identity::ALL[5], Expression::Happy, Shape::new(128, 64)?);
    let middle = patch(&wide, 32..96, 0..64);
    assert!(middle.iter().zip(square.values()).all(|(a, b)| (a - b).abs() < 1.0 / 128.0));
    assert!(patch(&wide, 0..32, 0..64).iter().all(|&value| value == 0.0));
    Ok(())
}

#[test]
fn any_shape_gives_values_that_a_screen_can_show() -> Result<(), Error> {
    for (width, height) in [(1, 1), (2, 3), (300, 1), (1, 300), (17, 90), (64, 64)] {
        for face in every_face(Shape::new(width, height)?) {
            assert!(face.values().iter().all(|value| (-1.0..=127.0 / 128.0).contains(value)));
        }
    }
    Ok(())
}
