//! The tables and queries of participants who run live.
