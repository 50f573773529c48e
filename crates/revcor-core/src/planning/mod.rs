//! How accuracy and power grow with trials and participants.
