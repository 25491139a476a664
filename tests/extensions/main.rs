//! The safe wrappers of extensions, capability groups and GPU families.
//!
//! With `-- --ignored`, the tests that need no simulated peer run on the system's driver too. Where that lacks the
//! extension, they check that the refusal names it, and say so.
#![cfg(unix)]

#[allow(dead_code, unused_macros, reason = "it is shared with the behaviour tests")]
#[path = "../behaviour/drivers.rs"]
mod drivers;

/// Makes a test on the simulator, and a twin on the real driver, of each `fn(&Cl) -> Result<()>`.
macro_rules! where_offered {
    ($($test:ident),* $(,)?) => {
        mod simulator {
            $(#[test]
            fn $test() {
                crate::drivers::on_simulator(super::$test);
            })*
        }

        mod real {
            $(#[test]
            #[ignore = "needs an OpenCL driver"]
            fn $test() {
                crate::drivers::on_real_driver(|cl| crate::or_refused(cl, stringify!($test), super::$test(cl)));
            })*
        }
    };
}

mod capabilities;
mod external_memory;
mod families;
mod imports;
mod loaders;
mod recordings;
mod semaphores;

use std::io::{self, Write};

use clrig::{Cl, Error, Result};

fn or_refused(cl: &Cl, test: &str, outcome: Result<()>) -> Result<()> {
    let Err(Error::MissingExtension { name, .. }) = outcome else { return outcome };
    assert!(!cl.device()?.has_extension(name)?, "{name} was refused, but the device lists it");
    // Not `eprintln!`, which the harness would hide.
    writeln!(io::stderr(), "{test}: the device lacks {name}, so only the refusal was checked").unwrap();
    Ok(())
}
