//! Tests of what depends on the whole process: its other threads, its floating-point mode and its exit.
//!
//! A test that needs a process to itself runs this program again, with only that test.

use std::process::{Command, Output};
use std::sync::{LazyLock, mpsc};
use std::time::Duration;

use clrig::{Context, Kernel};

use crate::rig::*;

const CHILD: &str = "HOST_CHECKS_CHILD";

/// Runs `body` as the only test of a new process. `name` is the name of the calling test. The parent gets the child's
/// output, and the child gets `None`.
fn in_own_process(name: &str, body: impl FnOnce()) -> Option<Output> {
    if std::env::var_os(CHILD).is_some() {
        body();
        return None;
    }
    let mut command = Command::new(std::env::current_exe().unwrap());
    Some(command.args(["--exact", &format!("process::{name}")]).env(CHILD, "1").output().unwrap())
}

#[track_caller]
fn assert_exit(output: Option<Output>, status: i32, words: &str) {
    let Some(output) = output else { return };
    let said = String::from_utf8_lossy(&output.stdout) + String::from_utf8_lossy(&output.stderr);
    assert!(output.status.code() == Some(status) && said.contains(words), "{}:\n{said}", output.status);
}

fn kernel(context: &Context, body: &str) -> Kernel {
    let source = format!("kernel void k(global float *x) {{ size_t i = get_global_id(0); {body}; }}");
    // SAFETY: on the simulator, no kernel can touch memory that it was not given.
    unsafe { context.build(&source) }.unwrap().kernel("k").unwrap()
}

fn launch_in_static(items: usize) {
    static SIMULATOR: LazyLock<Simulator> = LazyLock::new(Simulator::new);
    static CONTEXT: LazyLock<Context> = LazyLock::new(|| SIMULATOR.cl().context().unwrap());
    let buffer = CONTEXT.buffer::<f32>(4).unwrap();
    CONTEXT.queue().unwrap().launch(&kernel(&CONTEXT, "x[i] = 1"), items, (&buffer,)).unwrap();
}

#[test]
fn a_defect_in_a_static_simulator_fails_the_process() {
    let output = in_own_process("a_defect_in_a_static_simulator_fails_the_process", || launch_in_static(500));
    assert_exit(output, 101, "error[out-of-bounds]");
}

#[test]
fn a_hazard_that_no_one_took_is_printed_and_the_test_passes() {
    let output = in_own_process("a_hazard_that_no_one_took_is_printed_and_the_test_passes", || {
        let simulator = Simulator::new();
        // SAFETY: the only pointer that is not null leads to a count.
        unsafe { simulator.driver().get_device_ids(NONE, u64::MAX, 0, null_mut(), &mut 0) };
    });
    assert_exit(output, 0, "warning[invalid-argument]");
}

#[test]
fn what_a_static_holds_is_no_leak() {
    assert_exit(in_own_process("what_a_static_holds_is_no_leak", || launch_in_static(4)), 0, "1 passed");
}

#[test]
fn the_end_of_the_process_stops_another_thread_s_kernel_and_keeps_its_findings() {
    let output = in_own_process("the_end_of_the_process_stops_another_thread_s_kernel_and_keeps_its_findings", || {
        let simulator: &Simulator = Box::leak(Box::default());
        let context = simulator.cl().context().unwrap();
        let (started, has_started) = mpsc::channel();
        std::thread::spawn(move || {
            let for_hours = kernel(&context, "x[1] = 0; for (ulong j = 0; j < 1ul << 39; j++) x[0] = j");
            let queue = context.queue().unwrap();
            let launched = queue.launch(&for_hours, 1, (&context.buffer::<f32>(1).unwrap(),)).unwrap();
            started.send(()).unwrap();
            _ = launched.wait();
            std::process::exit(7);
        });
        has_started.recv().unwrap();
        // A running kernel holds the simulator's lock, so once another thread's call goes unanswered, it is running.
        let (answered, has_answered) = mpsc::channel();
        std::thread::spawn(move || while answered.send(simulator.cl().device().is_ok()).is_ok() {});
        while has_answered.recv_timeout(Duration::from_secs(1)).is_ok() {}
    });
    assert_exit(output, 101, "error[out-of-bounds]");
}

#[cfg(target_os = "linux")]
#[test]
fn a_wait_is_a_deadlock_once_every_thread_waits() {
    let output = in_own_process("a_wait_is_a_deadlock_once_every_thread_waits", || {
        let simulator = Simulator::new();
        let gate = simulator.cl().context().unwrap().user_event().unwrap();
        let (_never_sent, idle) = mpsc::channel::<()>();
        std::thread::spawn(move || idle.recv());
        std::thread::scope(|scope| _ = scope.spawn(|| assert!(gate.as_ref().wait().is_err())));
        assert!(simulator.expect(Kind::Deadlock).to_string().contains("every thread of the program is waiting"));
    });
    assert_exit(output, 0, "1 passed");
}

#[cfg(target_os = "linux")]
#[test]
fn awaiting_a_callback_behind_an_unset_user_event_is_a_deadlock() {
    let output = in_own_process("awaiting_a_callback_behind_an_unset_user_event_is_a_deadlock", || {
        let simulator = Simulator::new();
        let context = simulator.cl().context().unwrap();
        let (gate, queue, (called, was_called)) =
            (context.user_event().unwrap(), context.queue().unwrap(), mpsc::channel());
        queue.after([&gate]).marker().unwrap().on_complete(move |outcome| called.send(outcome).unwrap()).unwrap();
        assert!(was_called.recv().unwrap().is_err());
        assert!(simulator.expect(Kind::Deadlock).message().contains("a callback can never be called"));
    });
    assert_exit(output, 0, "1 passed");
}

#[cfg(target_os = "linux")]
#[test]
fn awaiting_a_callback_without_a_flush_is_a_defect_once_every_thread_waits() {
    let output = in_own_process("awaiting_a_callback_without_a_flush_is_a_defect_once_every_thread_waits", || {
        let (rig, (called, was_called)) = (Rig::new(Simulator::builder()), mpsc::channel());
        rig.on_complete(rig.fill(rig.queue, rig.buffer(), 0..4, &[]), move || called.send(()).unwrap());
        was_called.recv().unwrap();
        assert!(rig.simulator.expect(Kind::MissingFlush).is_defect());
        assert_eq!(rendered(&rig.finish()), "");
    });
    assert_exit(output, 0, "1 passed");
}

#[cfg(target_os = "linux")]
#[test]
fn the_sweep_s_timer_does_not_put_off_a_deadlock() {
    let output = in_own_process("the_sweep_s_timer_does_not_put_off_a_deadlock", || {
        clrig_mock::Sweep::new().only(clrig::raw::Entry::CreateBuffer, 1).run(|cl| {
            let context = cl.context()?;
            let gate = context.user_event()?;
            if context.buffer::<u8>(1).is_ok() { gate.complete() } else { gate.wait() }
        });
    });
    assert_exit(output, 101, "error[deadlock]");
}

/// Each pause is longer than the deadlock check takes to confirm that every thread is waiting.
#[test]
fn a_thread_that_sleeps_or_waits_for_a_time_is_given_that_time() {
    let output = in_own_process("a_thread_that_sleeps_or_waits_for_a_time_is_given_that_time", || {
        const PAUSE: Duration = Duration::from_millis(2500);
        let simulator = Simulator::new();
        let context = simulator.cl().context().unwrap();
        let (first, second) = (context.user_event().unwrap(), context.user_event().unwrap());
        let (waited, queue, (called, was_called)) = (first.as_ref().clone(), context.queue().unwrap(), mpsc::channel());
        queue.after([&second]).marker().unwrap().on_complete(move |outcome| called.send(outcome).unwrap()).unwrap();
        let producer = std::thread::spawn(move || {
            std::thread::sleep(PAUSE);
            first.complete().unwrap();
            std::thread::park_timeout(PAUSE);
            second.complete().unwrap();
        });
        waited.wait().unwrap();
        was_called.recv().unwrap().unwrap();
        producer.join().unwrap();
    });
    assert_exit(output, 0, "1 passed");
}

#[cfg(target_arch = "x86_64")]
#[test]
fn the_host_s_floating_point_mode_reaches_no_result_and_is_left_as_it_was() {
    use std::arch::asm;

    fn swap_mode(new: u32) -> u32 {
        let mut old = 0u32;
        // SAFETY: the test does no arithmetic of its own in another mode than the default.
        unsafe { asm!("stmxcsr [{}]", "ldmxcsr [{}]", in(reg) &raw mut old, in(reg) &raw const new) };
        old
    }

    const DEFAULT: u32 = 0x1F80;
    let (flushing, rounding_up, trapping) = (DEFAULT | 0x8040, DEFAULT | 0x4000, 0);
    for mode in [DEFAULT, flushing, rounding_up, trapping] {
        let simulator = Simulator::new();
        let context = simulator.cl().context().unwrap();
        let (queue, data) = (context.queue().unwrap(), context.buffer_from(&[1e-30f32, 1.0, 0.0, 0.0, 0.0]).unwrap());
        // The mode is put into the source, so that each mode gets a fresh build instead of one from the cache.
        let body =
            "x[0] *= 1e-10f; x[1] += 1e-10f; x[2] = 1 / x[2]; constant float folded[] = {1e-30f * 1e-10f, 16777217};
                    x[3] = folded[0]; x[4] = folded[1]";
        swap_mode(mode);
        queue.launch(&kernel(&context, &format!("{mode}; {body}")), 1, (&data,)).unwrap();
        let results = queue.read(&data).unwrap();
        assert_eq!(swap_mode(DEFAULT), mode);
        assert_eq!(results, [1e-40, 1.0, f32::INFINITY, 1e-40, 16_777_216.0], "in mode {mode:#x}");
    }
}
