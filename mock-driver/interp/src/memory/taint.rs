//! The history of a value that was never written.

use std::sync::Arc;

use crate::defect::{Note, Place};

/// Where uninitialised data came from, and whether anything was computed from it since.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Taint {
    /// Names the variable or the allocation.
    pub origin: Arc<str>,
    /// The origin's declaration, or else where a kernel first read it.
    pub place: Option<Place>,
    /// The first operation that did more than copy it.
    pub computed: Option<Place>,
}

impl Taint {
    pub fn new(origin: Arc<str>, place: Option<Place>) -> Self {
        Self { origin, place, computed: None }
    }

    pub fn note(&self) -> Note {
        Note {
            message: format!("the value comes from {}, which was never written", self.origin),
            place: self.place.clone(),
        }
    }
}
