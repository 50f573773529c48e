//! Tests of rcicr.
