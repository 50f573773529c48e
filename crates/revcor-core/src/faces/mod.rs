//! Faces drawn by code: ten identities by five expressions, in grey on a background of contrast 0.
//!
//! They depict no real person, and have not been rated by human observers.
//!
//! At 240 × 375 pixels the eyes lie near (72, 157) and (168, 157), the nose tip near (120, 212) and the
//! mouth near (120, 265). The drawing code uses these reference pixels, but measures x from the midline.

mod canvas;
mod expression;
mod eyes;
mod face;
mod hair;
mod hairstyle;
mod identity;
mod mask;
mod mouth;
mod skin;
#[cfg(test)]
mod tests;

pub use expression::Expression;
pub use face::draw_face;
pub use identity::Identity;
