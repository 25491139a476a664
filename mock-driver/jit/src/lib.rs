//! The compiling tier of clrig's simulator. This crate is internal, and its interface changes without notice.
//!
//! # The problem
//!
//! The interpreter pays for each operation once for a whole batch of work-items, and keeps each value in memory. A
//! kernel with few work-items has no batch to spread that cost over, and even a wide one stays a few times slower than
//! it is on a driver that compiles it.
//!
//! # The method
//!
//! Nearly every launch has no defect, and noticing that one *might* is much cheaper than describing it. So this tier
//! turns a kernel into machine code that makes every check, and that simply gives up at the first doubt. What it has
//! written is then put back, and the interpreter runs the launch from its start. Findings therefore come only from the
//! interpreter. The tier has two duties: never to end a launch in which the interpreter would find anything, and to
//! leave the same bytes as the interpreter would.
//!
//! Once the interpreter has found something, the tier may be given the work-items that are left. It then lets pass the
//! operations outside their domains that have been reported as hazards, as the interpreter would.
//!
//! Eight work-items run side by side in vector registers, as a *gang*. A value that they share, or that steps evenly
//! from one to the next, stays in a scalar register. One call of the code runs a *team*, which is a work-group or a
//! part of a row, and the team's gangs take turns from one barrier to the next.
//!
//! The back end is this crate's own, since a general one takes minutes to build and milliseconds for each kernel. It
//! knows x86-64 with AVX2. On any other processor the interpreter runs everything.
//!
//! Each of these modules imports only from those before it:
//!
//! | module | job |
//! |---|---|
//! | `cell`, `tag`, `context` | the rules for races and for padding; the memory that the code shares with its thread |
//! | `flat` | the kernel with its calls inlined |
//! | `variant`, `pointees`, `placement` | what the code is compiled for; what its pointers reach; where that lies |
//! | `code`, `lower` | instructions over any number of registers; the kernel as such instructions |
//! | `x86`, `program` | the allocation of registers and the encoding; the finished code |
//! | `run` | the threads, the requests that they serve, and the undoing of a launch |
//! | `policy` | when to compile, and when the interpreter is quicker |
//!
//! # What it leaves to the interpreter
//!
//! - Kernels with sub-group or work-group functions, asynchronous copies or atomic loads, with loops that `goto` has
//!   tangled, or with more than 150,000 instructions once their calls are inlined.
//! - Atomics whose results are used, unless the seed is 0 and they are outside all loops.
//! - Launches with shared virtual memory, `read_write` or sRGB images, or a buffer of 2 GiB or more, and those that
//!   need the checks on casts, on scopes or on arguments that share bytes.
//! - Launches that print, that load an undefined byte, or that put one in local or global memory, even where none of
//!   that is a finding. The padding of structs may be copied, unless the kernel does little else.
#![deny(unsafe_code)]

mod cell;
mod code;
mod context;
mod flat;
mod lower;
mod placement;
mod pointees;
mod policy;
mod program;
mod run;
mod tag;
mod variant;
mod x86;

use clrig_interp::tier::Tier;

/// Returns the function that makes the tier for a kernel, if this machine can run compiled code.
pub fn tier() -> Option<fn() -> Box<dyn Tier>> {
    x86::is_supported().then_some(|| Box::<policy::Policy>::default())
}
