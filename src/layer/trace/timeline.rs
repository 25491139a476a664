//! Times commands on their queues, from the driver's profiling info.
//!
//! The timeline asks about a command only once the program has itself learnt that the command is complete. A poll or a
//! callback of the timeline's own would make the driver finish work early, and so would hide a missing wait.

use std::collections::{HashMap, HashSet};
use std::ffi::CStr;
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};
use std::{mem, ptr};

use super::record::Execution;
use crate::layer::inspect::{Handle, elements, query};
use crate::layer::lock;
use crate::raw::sys::*;
use crate::raw::{Argument, Call, Driver, Entry, ErrorCode, ObjectKind};

/// A queue whose commands are timed.
struct Queue {
    number: u32,
    in_order: bool,
    /// One moment as the host's clock and the device's clock each gave it, by which the device's times are converted.
    clocks: Option<(SystemTime, cl_ulong)>,
}

/// A command that is not yet known to be complete. The timeline holds a reference to its event.
struct Pending {
    entry: Entry,
    kernel: Option<String>,
    event: Handle,
    queue: Handle,
    wait_list: Vec<Handle>,
    enqueued: SystemTime,
    driver: Arc<dyn Driver>,
}

impl Drop for Pending {
    fn drop(&mut self) {
        // SAFETY: this is the timeline's own reference.
        unsafe { self.driver.release_event(self.event as cl_event) };
    }
}

#[derive(Default)]
struct State {
    queues: HashMap<Handle, Queue>,
    queues_created: u32,
    pending: Vec<Pending>,
}

#[derive(Default)]
pub(super) struct Timeline(Mutex<State>);

impl Timeline {
    /// Makes the call, and gives its result, its status, and the commands that it has shown to be complete.
    ///
    /// A new queue has profiling turned on, and a new command is asked for its event.
    pub unsafe fn send(&self, call: Call, driver: &Arc<dyn Driver>) -> (u64, ErrorCode, Vec<Execution>) {
        // SAFETY: the caller vouches for the arguments.
        unsafe {
            let ((result, status), event) = match self.timed_queue(call, &**driver) {
                Some(queue) => self.enqueue(call, queue, driver),
                None if call.entry().gives(ObjectKind::Queue) => (self.create_queue(call, &**driver), None),
                _ => (call.send_for_status(&**driver), None),
            };
            let completed = if status == CL_SUCCESS { self.completed_by(call, event) } else { Vec::new() };
            (result, status, completed.iter().filter_map(|command| self.time(command)).collect())
        }
    }

    /// Lets go of the commands that nobody waited for.
    pub fn abandon(&self) {
        let pending = mem::take(&mut lock(&self.0).pending);
        drop(pending);
    }

    /// Gives the queue of a call that enqueues a command, if the timeline follows that queue.
    unsafe fn timed_queue(&self, call: Call, driver: &dyn Driver) -> Option<Handle> {
        // SAFETY: the caller vouches for the arguments.
        let queue = call.entry().is_command().then(|| unsafe { call.queue(driver) })?? as Handle;
        lock(&self.0).queues.contains_key(&queue).then_some(queue)
    }

    /// Creates a queue with profiling turned on, unless it is a recordable one, which is created as it was asked for.
    unsafe fn create_queue(&self, original: Call, driver: &dyn Driver) -> (u64, ErrorCode) {
        let mut call = original;
        let mut list = Vec::new();
        let mut flags = CL_QUEUE_PROFILING_ENABLE;
        // SAFETY: the caller vouches for the arguments, among them a list of pairs that ends in 0.
        let (queue, status) = unsafe {
            match &mut call {
                Call::CreateCommandQueue { properties, .. } => {
                    flags |= *properties;
                    *properties = flags;
                }
                Call::CreateCommandQueueWithProperties { properties, .. }
                | Call::CreateCommandQueueWithPropertiesKhr { properties, .. } => {
                    let mut pair = *properties;
                    while !pair.is_null() && *pair != 0 {
                        match *elements(pair, 2) {
                            [name, given] if name == cl_queue_properties::from(CL_QUEUE_PROPERTIES) => flags |= given,
                            ref other => list.extend_from_slice(other),
                        }
                        pair = pair.add(2);
                    }
                    list.extend([CL_QUEUE_PROPERTIES.into(), flags, 0]);
                    *properties = list.as_ptr();
                }
                _ => {}
            }
            if is_recordable(flags) { original } else { call }.send_for_status(driver)
        };
        if is_recordable(flags) {
            // The new queue may have been given the handle of a timed queue that is gone.
            lock(&self.0).queues.remove(&(queue as Handle));
        } else if status == CL_SUCCESS {
            let mut state = lock(&self.0);
            state.queues_created += 1;
            let (number, in_order) = (state.queues_created, flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE == 0);
            state.queues.insert(queue as Handle, Queue { number, in_order, clocks: None });
        }
        (queue, status)
    }

    /// Enqueues a command and keeps a reference to its event. It gives the call's result, its status and that event.
    unsafe fn enqueue(
        &self,
        mut call: Call,
        queue: Handle,
        driver: &Arc<dyn Driver>,
    ) -> ((u64, ErrorCode), Option<Handle>) {
        let mut unasked: cl_event = ptr::null_mut();
        let asked = call.event_output();
        let out = asked.unwrap_or(&raw mut unasked);
        call.visit(&mut |_, argument| {
            if let Argument::NewEvent(event) = argument {
                *event = out;
            }
        });
        let enqueued = SystemTime::now();
        // SAFETY: the caller vouches for the arguments, and a command that was accepted has written its event.
        unsafe {
            let (result, status) = call.send_for_status(&**driver);
            if status != CL_SUCCESS {
                return ((result, status), None);
            }
            if asked.is_some() {
                driver.retain_event(*out);
            }
            let command = Pending {
                entry: call.entry(),
                kernel: call.handle(ObjectKind::Kernel).and_then(|kernel| kernel_name(kernel, &**driver)),
                event: *out as Handle,
                queue,
                wait_list: call.wait_list().unwrap_or_default().iter().map(|&event| event as Handle).collect(),
                enqueued,
                driver: driver.clone(),
            };
            lock(&self.0).pending.push(command);
            ((result, status), Some(*out as Handle))
        }
    }

    /// Takes out the commands that a successful call shows to be complete, and all those that they had to wait for.
    unsafe fn completed_by(&self, call: Call, own_event: Option<Handle>) -> Vec<Pending> {
        let (mut events, mut queues) = (HashSet::new(), HashSet::new());
        // SAFETY: the caller vouches for the arguments, and the call has succeeded.
        unsafe {
            match call {
                Call::Finish { command_queue } => queues.extend([command_queue as Handle]),
                Call::WaitForEvents { num_events, event_list } => {
                    events.extend(elements(event_list, num_events as usize).iter().map(|&event| event as Handle));
                }
                Call::GetEventInfo { event, param_name: CL_EVENT_COMMAND_EXECUTION_STATUS, param_value, .. }
                    if !param_value.is_null() && param_value.cast::<cl_int>().read_unaligned() == CL_COMPLETE =>
                {
                    events.extend([event as Handle]);
                }
                _ if call.is_blocking() => events.extend(own_event),
                _ => return Vec::new(),
            }
        }
        let state = &mut *lock(&self.0);
        for command in state.pending.iter().rev() {
            if events.contains(&command.event) || queues.contains(&command.queue) {
                events.extend(command.wait_list.iter().chain([&command.event]));
                if state.queues.get(&command.queue).is_some_and(|queue| queue.in_order) {
                    queues.insert(command.queue);
                }
            }
        }
        state.pending.extract_if(.., |command| events.contains(&command.event)).collect()
    }

    /// Asks the driver when a complete command ran.
    fn time(&self, command: &Pending) -> Option<Execution> {
        let time = |name| {
            // SAFETY: the timeline holds a reference to the event.
            query::<cl_ulong>(|size, out| unsafe {
                command.driver.get_event_profiling_info(command.event as cl_event, name, size, out, ptr::null_mut())
            })
        };
        let queued = time(CL_PROFILING_COMMAND_QUEUED)?;
        let (start, end) = (time(CL_PROFILING_COMMAND_START)?, time(CL_PROFILING_COMMAND_END)?);
        let mut state = lock(&self.0);
        let queue = state.queues.get_mut(&command.queue)?;
        let (host, device) = *queue.clocks.get_or_insert((command.enqueued, queued));
        Some(Execution {
            entry: command.entry,
            kernel: command.kernel.clone(),
            queue: queue.number,
            start: host + Duration::from_nanos(start.saturating_sub(device)),
            duration: Duration::from_nanos(end.saturating_sub(start)),
        })
    }
}

/// Whether a queue with these flags only records. What is enqueued on such a queue does not run, and has no event.
fn is_recordable(flags: cl_command_queue_properties) -> bool {
    flags & CL_QUEUE_RECORDABLE_QCOM != 0
}

unsafe fn kernel_name(kernel: cl_kernel, driver: &dyn Driver) -> Option<String> {
    // SAFETY: the caller vouches for the kernel.
    let name: [u8; 4096] = query(|size, out| unsafe {
        driver.get_kernel_info(kernel, CL_KERNEL_FUNCTION_NAME, size, out, ptr::null_mut())
    })?;
    Some(CStr::from_bytes_until_nul(&name).ok()?.to_string_lossy().into())
}
