//! Runs one test on each driver, and holds the helpers that the tests share.

use std::fmt::Debug;
use std::io::{self, Write};
use std::sync::OnceLock;
use std::time::Duration;

use clrig::raw::sys::cl_int;
use clrig::{Cl, Context, Error, Kernel, Queue, Result};
use clrig_mock::Simulator;

/// Makes two tests from each `fn(&Cl) -> Result<()>`: one on the simulator, and an ignored one on the real driver.
///
/// With `really through FUNCTION;`, the result on the real driver is passed through that function before it is checked.
macro_rules! on_both_drivers {
    ($($test:ident),* $(,)?) => {
        on_both_drivers!(really through std::convert::identity; $($test),*);
    };
    (really through $judge:path; $($test:ident),* $(,)?) => {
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
                crate::drivers::on_real_driver(|cl| $judge(super::$test(cl)));
            })*
        }
    };
}

/// How long a test waits for a callback before it fails instead of hanging.
pub const PATIENCE: Duration = Duration::from_secs(60);

pub fn on_simulator(test: fn(&Cl) -> Result<()>) {
    let simulator = Simulator::builder().devices(2).build();
    run(&simulator.cl(), test);
}

pub fn on_real_driver(test: fn(&Cl) -> Result<()>) {
    // PoCL races when one thread makes a context while another releases the last one, so one context is kept for good.
    static FIRST: OnceLock<Context> = OnceLock::new();
    FIRST.get_or_init(|| {
        let context = Cl::system().and_then(|cl| cl.context()).unwrap();
        let (name, driver) = (context.device().name().unwrap(), context.device().driver_version().unwrap());
        announce(&format!("device: {name}, driver {driver}"));
        context
    });
    run(&Cl::system().unwrap(), test);
}

/// Prints a line that the test harness does not capture, as it would capture one from `eprintln!`.
pub fn announce(line: &str) {
    io::stderr().write_all(format!("{line}\n").as_bytes()).unwrap();
}

fn run(cl: &Cl, test: fn(&Cl) -> Result<()>) {
    test(cl).unwrap();
    let deferred = cl.take_deferred_errors();
    assert!(deferred.is_empty(), "{deferred:?}");
}

pub fn context_and_queue(cl: &Cl) -> Result<(Context, Queue)> {
    let context = cl.context()?;
    let queue = context.queue()?;
    Ok((context, queue))
}

/// Builds `source`, and gives its kernel `k`.
pub fn kernel(context: &Context, source: &str) -> Result<Kernel> {
    // SAFETY: the tests' kernels keep to their arguments, as the runs on the simulator show.
    unsafe { context.build(source) }?.kernel("k")
}

pub const ADD: &str = "kernel void k(global int *data, int amount) { data[get_global_id(0)] += amount; }";

pub fn count_to(len: i32) -> Vec<i32> {
    (0..len).collect()
}

#[track_caller]
pub fn assert_fails<T: Debug>(result: Result<T>, code: cl_int) {
    let error = result.unwrap_err();
    assert_eq!(error.code(), Some(code.into()));
    if let Error::Invalid { .. } | Error::Argument { .. } = error {
        assert!(format!("{error:?}").contains("\n  = called at tests"), "the refusal names no line: {error:?}");
    }
}
