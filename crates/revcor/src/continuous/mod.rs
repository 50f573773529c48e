//! Studies whose responses are arrays, such as EEG.
