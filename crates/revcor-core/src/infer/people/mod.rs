//! Tests across people.

mod permutations;
mod regression;
mod sample;
mod shape;
mod statistics;
mod strength;

pub use permutations::PEOPLE_REPLICATES;
pub(crate) use permutations::{AcrossPeople, MAX_COMPARED, PeopleMap, Permutations};
pub(crate) use regression::{BetweenPeople, residual};
pub(crate) use sample::{NullMaps, PersonImage, Sample};
pub(crate) use shape::{Compared, GroupShare};
pub(crate) use strength::{LUCK_ALONG_TEMPLATE, Strength};
