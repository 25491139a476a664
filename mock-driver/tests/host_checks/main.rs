//! Tests the simulator's host side through the C API: its findings, its error codes and its extensions.
//!
//! The safe API cannot commit most of these defects, so the tests call the driver as a C program would. The module
//! `rig` makes those calls short, and `twins` runs each defective program beside a legal one.

#[macro_use]
mod rig;
#[macro_use]
mod twins;

mod api;
mod deadlocks;
mod extensions;
mod grades;
mod growth;
mod host_access;
mod legal;
mod lifetimes;
mod mappings;
mod order;
mod process;
mod queue_model;
mod queues;
mod simulator;
mod svm;
mod transfers;
