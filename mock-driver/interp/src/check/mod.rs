//! The records that the checks keep during a launch, and the rules that judge them.
//!
//! Nothing here knows of workers, instructions or wording. A check is told of an access or an operation, and answers
//! with data, which its caller reports.

pub(crate) mod aliases;
pub(crate) mod domain;
pub(crate) mod footprint;
pub(crate) mod image_writes;
pub(crate) mod propagation;
pub(crate) mod punning;
pub(crate) mod race;
pub(crate) mod uninit;
