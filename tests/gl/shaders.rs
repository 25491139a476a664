//! Shaders give what arithmetic says they must, on the simulator and on a real driver; defective ones draw findings.

#[path = "../../mock-driver/compiler/tests/glsl/cases.rs"]
mod cases;
mod checks;
mod defects;
mod programs;

use crate::drivers::{compile, real};
use cases::{ACCEPTED, REJECTED, cases};

#[test]
#[ignore = "needs Mesa"]
fn mesa_accepts_and_rejects_the_sources_that_the_simulator_does() {
    let scheduler = real().scheduler().unwrap();
    for (source, rejection) in cases(ACCEPTED).chain(cases(REJECTED)) {
        let outcome = compile(&scheduler, &source).map(drop);
        assert_eq!(outcome.is_err(), rejection.is_some(), "{source}\n{outcome:?}");
    }
}
