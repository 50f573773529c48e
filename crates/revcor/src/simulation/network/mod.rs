//! Networks as observers: anything that maps a batch of images to choices or scores.

mod labels;
mod observer;
mod onnx;
mod reading;
mod run;
mod writer;

pub(crate) use observer::NetworkObserver;
