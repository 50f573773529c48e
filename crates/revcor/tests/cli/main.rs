//! The `revcor` command, used as a researcher would use it.

mod bubbles;
mod faults;
mod imports;
mod lab;
mod real_data;
mod several;
mod studies;
