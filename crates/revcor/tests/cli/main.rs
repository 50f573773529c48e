//! The `revcor` command, used as a researcher would use it.

mod bubbles;
mod conditions;
mod double_pass;
mod exports;
mod factorial;
mod faults;
mod fixtures;
mod frames;
mod groups;
mod identities;
mod imports;
mod lab;
mod layouts;
#[cfg(target_os = "linux")]
mod limits;
mod manual;
mod misreads;
mod morph;
mod mutations;
mod networks;
mod old_studies;
mod plan;
mod publication;
mod ratings;
mod rcicr;
mod real_data;
mod requests;
mod responses;
mod serve;
mod several;
mod structure;
mod studies;
mod two_image;
mod workbooks;
