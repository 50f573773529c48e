//! `revcor serve` over HTTP, and `revcor remove`. The tests in `web/tests` drive the pages.

mod access;
mod blocks;
pub mod client;
mod faults;
mod removal;
mod sessions;
