//! Tests of two_image.
