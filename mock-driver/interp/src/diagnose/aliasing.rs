//! The words for arguments that share bytes.

use super::Writer;
use crate::defect::Aliasing;

impl Writer<'_> {
    pub(super) fn aliasing(&mut self, _: &Aliasing) -> String {
        "two arguments share bytes that they may not share".into()
    }
}
