//! The behaviour that OpenCL programs can rely on, written once and run on both drivers.
//!
//! `cargo test` runs each test on the simulator, which also fails it for any defect or leak. With `-- --ignored`, the
//! same test runs on the system's driver, which is how we know that the simulator tells the truth.

#[macro_use]
mod drivers;

mod commands {
    mod events;
    mod failures;
    mod futures;
    mod panics;
    mod threads;
}

mod memory {
    mod alignment;
    mod buffers;
    mod empty;
    mod images;
    mod maps;
    mod svm;
}

mod objects {
    mod call_sites;
    mod dropping;
    mod info;
    mod quirks;
    mod raw_errors;
    mod raw_handles;
    mod worst_values;
}

mod programs {
    mod arguments;
    mod building;
    mod elements;
    #[cfg(feature = "half")]
    mod halves;
    mod kernels;
}
