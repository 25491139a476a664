//! The simulator's dealings with the test harness and with cargo.
//!
//! [`environment`] has the settings that come from outside a test, and [`replay`] writes the command that sets them.
//! [`output`] decides what a test prints. [`coverage`] sums the counts of all the processes of one run of the tests.

pub mod coverage;
pub mod environment;
pub mod output;
pub mod replay;
