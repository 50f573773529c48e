//! Adds imported trials without doubling any.
