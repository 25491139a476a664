//! The foundations that every other folder uses: rejections, handles, the table of objects, and ranges of bytes.

mod error;
mod handle;
mod intervals;
mod range_map;
mod region;
mod table;

pub use {error::*, handle::*, intervals::*, range_map::*, region::*, table::*};
