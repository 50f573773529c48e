//! What the Markov chains of one resolution share.

use super::basis::Basis;
use super::proposal::Windows;
use super::spectrum::Bins;
use super::tiles::Tiles;
use crate::space::Shape;

pub(super) struct Chains {
    pub shape: Shape,
    pub basis: Basis,
    /// What the noise shows of each sample, from 0 to 1.
    pub weights: Vec<f32>,
    /// What it shows of each term, unless it is white.
    pub gains: Option<Vec<f32>>,
    pub bins: Bins,
    pub(super) tiles: Tiles,
    pub(super) windows: Windows,
}
