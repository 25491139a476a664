//! The checking interpreter of clrig's simulator. This crate is internal, and its interface changes without notice.
//!
//! # The problem
//!
//! A kernel that reads outside a buffer, races with itself or uses a value that was never written often seems to work
//! on one device and fails on another. This crate runs the compiler's IR so that each such [`Defect`] is reported, with
//! the code and the work-item at fault. It must be fast enough for an ordinary test, which may launch millions of
//! work-items.
//!
//! # The method
//!
//! Each operation runs over a whole *batch* of work-items at once, so the cost of decoding it is paid once for the
//! batch and its inner loop vectorises. A batch is one work-group, or several if the kernel cannot tell the difference.
//! A work-item's position in the batch is its *lane*, and a *mask* says which lanes are running. A value that is the
//! same in all lanes is computed once, and a value such as `base + 4 * id` is kept as that formula.
//!
//! Running in lock-step hides the effects of races, so they are found from a record of accesses and never from results.
//! After a defect the launch goes on: a read out of bounds gives [`POISON`], and a write out of bounds is dropped. Only
//! a loop that makes no progress ends the launch.
//!
//! [`Executable::launch`] is the way in. Each of these modules imports only from those before it:
//!
//! | module | job |
//! |---|---|
//! | `lanes`, `pointer`, `origin` | values and masks; the bits of a pointer; the origins of undefined values |
//! | `arithmetic`, `alu`, `image`, `printf` | arithmetic, pixels and formatting, with no knowledge of a launch |
//! | `object`, `defect`, `memory` | what a pointer may reach; what the checks find; the bytes of an allocation |
//! | `check` | the records and rules of the checks for races, types and undefined values |
//! | `coverage`, `plan` | the counts of what ran; a kernel's IR, made ready to run |
//! | `launch` | what goes in and comes out, the context that all work-groups share, and the threads that run them |
//! | `worker` | what one thread of execution owns: control flow, registers, and the defects that it has found |
//! | `access` | the way from a pointer to bytes, on which bounds, flags and races are checked |
//! | `progress` | the check for loops that never end, and the status that a long launch gives |
//! | `ops` | what each instruction does |
//! | `tier`, `inspect` | the seams through which compiled code may run a launch instead, and a debugger watches one |
//! | `interpreter`, `executable` | the main loop, on one thread or several; a built program and what its launches keep |
//! | `diagnose` | the words of every defect. No other module imports it |
//!
//! # What it misses
//!
//! - It checks only the paths that a launch takes with the given inputs.
//! - A launch runs in one order of work-groups and of atomics, which the seed picks. Races are found whatever the
//!   order, but a result that legally depends on the order shows only one of its values.
//! - Work-groups run as if one after another, and lanes in lock-step. A kernel in which one work-item spins until
//!   another has acted may therefore be reported as making no progress, as it may hang on some devices. Only sub-groups
//!   can be promised to make progress independently.
//! - Bounds are those of a whole variable or buffer. An array within a struct or another array is checked only where it
//!   is subscripted directly, so a pointer that strays from one member into the next is not seen.
//!
//! The modules in `check`, and `progress`, each say what their own check misses.
#![deny(unsafe_code)]

mod access;
mod alu;
mod arithmetic;
mod check;
mod coverage;
mod defect;
mod diagnose;
mod executable;
pub mod image;
pub mod inspect;
mod interpreter;
mod lanes;
mod launch;
mod memory;
mod object;
mod ops;
mod origin;
mod plan;
mod pointer;
mod printf;
mod progress;
pub mod tier;
mod worker;

pub use arithmetic::Arithmetic;
pub use coverage::Coverage;
pub use defect::{Defect, DefectKind};
pub use diagnose::Description;
pub use executable::Executable;
pub use lanes::MAX_GROUP_SIZE;
pub use launch::{
    Abort, Argument, Budget, Effort, Footprint, Launch, NdRange, Observer, Outcome, Status, ValueBytes, View,
};
pub use memory::{Exposure, HostBytes, Memory, OutOfMemory, POISON};
pub use object::{Object, Subject};
pub use origin::{HostObject, Origin, SourceSpan};
