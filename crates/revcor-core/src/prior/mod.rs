//! The best estimate of a template, under a prior that is fitted to the data.
