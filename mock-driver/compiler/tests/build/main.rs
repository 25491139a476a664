//! From source to a build's verdict and log.

mod limits;
mod listed;
mod lists;
mod log;
mod names;
mod print;
mod units;
mod validate;

use clrig_compiler::target::Target;
use clrig_compiler::unit::Unit;
use clrig_compiler::{Build, Goal};

fn build_for(target: &Target, source: &str, options: &str) -> Build {
    clrig_compiler::build(&mut [Unit::new(source.as_bytes(), options)], Goal::Executable, target)
}

fn build(source: &str) -> Build {
    build_for(&Target::default(), source, "")
}

fn kernel(body: &str) -> String {
    format!("kernel void k(global int *p) {body}")
}

fn fails_with(build: &Build, message: &str) -> bool {
    let first = build.log.lines().find(|line| line.contains("error: "));
    !build.succeeded && build.module.is_none() && first.is_some_and(|line| line.contains(message))
}

#[track_caller]
fn assert_fails(build: Build, message: &str) {
    assert!(fails_with(&build, message), "expected {message:?}:\n{}", build.log);
}

#[track_caller]
fn assert_builds(build: Build) {
    assert!(build.succeeded && build.log.is_empty(), "{}", build.log);
}
