//! The history of a value that was never written.

use std::fmt;
use std::sync::Arc;

use crate::defect::{Note, Place};

/// Names a variable or an allocation. It is put into words only for a finding.
pub type Origin = Arc<dyn fmt::Display + Send + Sync>;

/// Where uninitialised data came from, and whether anything was computed from it since.
#[derive(Clone)]
pub(crate) struct Taint {
    pub origin: Origin,
    /// The origin's declaration, or else where a kernel first read it.
    pub place: Option<Place>,
    /// The first operation that did more than copy it.
    pub computed: Option<Place>,
}

impl Taint {
    pub fn new(origin: Origin, place: Option<Place>) -> Self {
        Self { origin, place, computed: None }
    }

    /// That of a variable or a parameter.
    pub fn declared(name: String, place: Place) -> Self {
        Self::new(Arc::new(name), Some(place))
    }

    pub fn note(&self) -> Note {
        Note {
            message: format!("the value comes from {}, which was never written", self.origin),
            place: self.place.clone(),
        }
    }
}

impl PartialEq for Taint {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.origin, &other.origin) && self.place == other.place && self.computed == other.computed
    }
}

impl fmt::Debug for Taint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.origin.fmt(f)
    }
}
