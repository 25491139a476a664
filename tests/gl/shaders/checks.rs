//! Shaders that check their own values, once as the compiler folds them and once as they run.

use clrig::gl::Gl;

fn run(gl: &Gl, text: &str) {
    let (scheduler, prelude) = (gl.scheduler().unwrap(), include_str!("checks/prelude.comp"));
    let count = text.matches("CHECK(").count() + text.matches("NEAR(").count();
    for mode in ["", "#define VARIES"] {
        let shader = scheduler.compile(&format!("{mode}\n{prelude}{text}")).unwrap();
        let report = scheduler.buffer_from(&vec![0i32; count + 1]).unwrap();
        scheduler.dispatch(&shader).storage(0, &report).run().unwrap();
        let mut lines = report.read().unwrap();
        let passed = lines.remove(0);
        lines.retain(|&line| line != 0);
        assert_eq!((passed, lines), (count as i32, Vec::new()), "the checks that passed and the lines that failed {mode}");
    }
}

crate::both! {
    fn expressions_statements_and_calls(gl: &Gl) {
        run(gl, include_str!("checks/language.comp"));
    }

    fn matrices(gl: &Gl) {
        run(gl, include_str!("checks/matrices.comp"));
    }

    fn mathematical_functions(gl: &Gl) {
        run(gl, include_str!("checks/maths.comp"));
    }

    fn packing_and_bit_functions(gl: &Gl) {
        run(gl, include_str!("checks/bits.comp"));
    }

    fn atomic_functions(gl: &Gl) {
        run(gl, include_str!("checks/atomics.comp"));
    }
}
