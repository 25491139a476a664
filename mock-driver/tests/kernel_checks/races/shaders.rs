//! Tests of the order that GLSL's atomics and memory barriers give.

use clrig_mock::Simulator;

use crate::harness::rendered;

/// Returns the total that the last of three groups finds, and the findings. `between` follows each group's writes.
fn last_group(between: &str) -> (i32, String) {
    let source = format!(
        "layout(local_size_x = 8) in;
        layout(std430, binding = 0) coherent buffer Data {{ int total, done, parts[]; }};
        void main() {{
            parts[gl_GlobalInvocationID.x] = 1;
            {between}
            if (gl_LocalInvocationIndex == 0u && atomicAdd(done, 1) == 2)
                for (int at = 0; at < 24; at++) total += parts[at];
        }}"
    );
    let simulator = Simulator::new();
    let total = simulator.gl().scheduler().and_then(|scheduler| {
        // SAFETY: on the simulator, no shader can touch memory that it was not given.
        let (shader, data) = (unsafe { scheduler.compile(&source) }?, scheduler.buffer_from(&[0; 26])?);
        scheduler.dispatch(&shader).storage(0, &data).groups(3).run()?;
        Ok(data.read()?[0])
    });
    (total.unwrap(), rendered(&simulator.take_findings()))
}

#[test]
fn a_memory_barrier_before_an_atomic_reaches_other_groups() {
    for between in ["memoryBarrierBuffer(); barrier();", "groupMemoryBarrier(); barrier(); memoryBarrier();"] {
        assert_eq!(last_group(between), (24, String::new()));
    }
}

#[test]
fn a_narrower_barrier_does_not() {
    for (between, cure) in [
        ("groupMemoryBarrier(); barrier();", "only within a work-group"),
        ("memoryBarrierShared(); barrier();", "no memoryBarrier()"),
        ("memoryBarrier();", "only after a barrier"),
    ] {
        let findings = last_group(between).1;
        assert!(findings.contains("error[data-race]") && findings.contains(cure), "{between}\n{findings}");
    }
}
