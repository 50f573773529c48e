//! Studies as values in memory, for the Python package.
