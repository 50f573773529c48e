//! Responses that are arrays.
