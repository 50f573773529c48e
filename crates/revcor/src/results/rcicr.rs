//! rcicr's own results, unchanged.
