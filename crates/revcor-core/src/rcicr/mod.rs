//! rcicr's generator and arithmetic.
