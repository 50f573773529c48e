//! A whole face from its parts.

use super::canvas::Canvas;
use super::expression::Expression;
use super::identity::Identity;
use super::{eyes, hair, mouth, skin};
use crate::space::{Picture, Shape};

/// Draws one face, with the same values on every platform.
///
/// The face is centred and never stretched. The squarer the shape, the more of the hair and neck is
/// cropped, so that the face still fills the frame.
///
/// ```
/// # use revcor_core::{Shape, draw_face, Expression, Identity};
/// let face = draw_face(Identity::ALL[0], Expression::Happy, Shape::new(64, 64)?);
/// assert_eq!(face.values().len(), 64 * 64);
/// # Ok::<(), revcor_core::Error>(())
/// ```
pub fn draw_face(identity: Identity, expression: Expression, shape: Shape) -> Picture {
    let (looks, pose) = (identity.looks(), expression.pose());
    let mut canvas = Canvas::new(shape);
    hair::draw_behind(&mut canvas, looks);
    let head = skin::draw(&mut canvas, looks, pose);
    for pen in canvas.pens() {
        eyes::draw(&mut canvas, pen, looks, pose);
    }
    mouth::draw(&mut canvas, looks, pose);
    hair::draw_in_front(&mut canvas, looks, &head);
    canvas.finish()
}
