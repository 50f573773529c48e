//! Faces drawn by code: ten identities by five expressions, in grey on a background of contrast 0.
//!
//! They depict no real person, and have not been rated by human observers.
//!
//! At 240 × 375 pixels the eyes lie near (72, 157) and (168, 157), the nose tip near (120, 212) and the
//! mouth near (120, 265). The drawing code uses these reference pixels, but measures x from the midline.

mod canvas;
mod expression;
mod eyes;
mod hair;
mod identity;
mod mask;
mod mouth;
mod skin;

pub use expression::Expression;
pub use identity::Identity;

use crate::{Picture, Shape};
use canvas::Canvas;

/// Draws one face, with the same values on every platform.
///
/// The face is centred and never stretched. The squarer the shape, the more of the hair and neck is
/// cropped, so that the face still fills the frame.
///
/// ```
/// # use revcor_core::{Shape, faces::{self, Expression, Identity}};
/// let face = faces::draw(Identity::ALL[0], Expression::Happy, Shape::new(64, 64)?);
/// assert_eq!(face.values().len(), 64 * 64);
/// # Ok::<(), revcor_core::Error>(())
/// ```
pub fn draw(identity: Identity, expression: Expression, shape: Shape) -> Picture {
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

#[cfg(test)]
mod tests;
