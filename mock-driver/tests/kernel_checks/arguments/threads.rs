//! Tests of host threads that set the arguments of one kernel. Each test fixes the order of the calls with a script.

use std::sync::Barrier;
use std::{ptr, thread};

use clrig::raw::sys::cl_mem;
use clrig::{Buffer, Cl, Kernel, Queue};
use clrig_mock::{Finding, Kind, Simulator};

use crate::harness::rendered;

struct Rig<'a> {
    cl: &'a Cl,
    queue: &'a Queue,
    kernel: &'a Kernel,
    buffers: [Buffer<i32>; 3],
}

impl Rig<'_> {
    /// Sets the argument to the buffer with this number, or launches the kernel for `!`.
    fn act(&self, action: char) {
        let (driver, kernel) = (self.cl.driver(), self.kernel.as_raw());
        let status = match action.to_digit(10).map(|number| self.buffers[number as usize].as_raw()) {
            // SAFETY: the handles are live, and the simulator takes calls from any thread.
            Some(buffer) => unsafe {
                driver.set_kernel_arg(kernel, 0, size_of::<cl_mem>(), ptr::from_ref(&buffer).cast())
            },
            // SAFETY: the same holds here, and there are no events.
            None => unsafe { driver.enqueue_task(self.queue.as_raw(), kernel, 0, ptr::null(), ptr::null_mut()) },
        };
        assert_eq!(status, 0);
    }
}

fn findings_of(program: impl Fn(&Rig)) -> Vec<Finding> {
    let simulator = Simulator::new();
    let cl = simulator.cl();
    let result = cl.context().and_then(|context| {
        // SAFETY: on the simulator, no kernel can touch memory that it was not given.
        let kernel = unsafe { context.build("kernel void k(global int *n) { ++*n; }") }?.kernel("k")?;
        let (queue, buffers) = (context.queue()?, [(); 3].map(|()| context.buffer_from(&[0]).unwrap()));
        let rig = Rig { cl: &cl, queue: &queue, kernel: &kernel, buffers };
        program(&rig);
        queue.finish()
    });
    result.unwrap();
    simulator.finish()
}

/// Runs a script on the threads `a`, `b` and `c`. In `a0 b!`, thread `a` sets buffer 0 and then thread `b` launches.
fn play(script: &str) -> Vec<Finding> {
    findings_of(|rig| {
        let turn = Barrier::new(3);
        let perform = |name: char| {
            for step in script.split(' ') {
                step.strip_prefix(name).into_iter().flat_map(str::chars).for_each(|action| rig.act(action));
                turn.wait();
            }
        };
        thread::scope(|scope| drop(['a', 'b', 'c'].map(|name| scope.spawn(move || perform(name)))));
    })
}

#[test]
fn a_launch_must_not_take_what_another_thread_set_in_between() {
    for script in ["a0 b1 a! b!", "a0 b1 b! a!", "a0! b1! a0 b1! a!", "a0 b1 c2 c! a!", "a0 b1! b2! a!"] {
        let findings = play(script);
        let [finding] = &findings[..] else { panic!("{script}:\n{}", rendered(&findings)) };
        assert!(finding.kind() == Kind::ThreadRace && finding.is_defect(), "{finding}");
        assert!(finding.message().contains("argument 0 (`int* n`) of kernel `k`"), "{finding}");
    }
}

#[test]
fn threads_may_take_turns_and_hand_a_kernel_on() {
    for script in ["a0! b1! a0! c2! b1!", "a0 b! b1 a!", "a0 b1! c2!", "a0! b1 a!", "a0 b0 a! b!", "a0 b1 a0! b1!"] {
        assert_eq!(rendered(&play(script)), "", "{script}");
    }
}

#[test]
fn a_thread_that_has_ended_may_have_set_the_arguments() {
    let findings = findings_of(|rig| {
        rig.act('0');
        thread::scope(|scope| scope.spawn(|| rig.act('1')).join().unwrap());
        rig.act('!');
    });
    assert_eq!(rendered(&findings), "");
}
