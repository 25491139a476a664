//! Tests of `clrig::kernels!`. Those that take a `Cl` run on the simulator and, with `--ignored`, on a real driver.

mod cargo;
mod devices;
mod headers;
mod inputs;
mod items;
mod launches;
