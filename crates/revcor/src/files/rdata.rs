//! R's `.Rdata` files, read as a stream.
