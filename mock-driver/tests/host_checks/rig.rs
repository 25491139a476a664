//! The test rig: a context and a queue on a fresh simulator, and short forms of the C calls.

use std::cell::RefCell;
use std::ffi::CString;
pub use std::ptr::{null, null_mut};
use std::sync::Arc;

pub use clrig::raw::sys::*;
use clrig::raw::{Driver, ErrorCode};
use clrig_mock::{Builder, DeviceProfile, Finding};
pub use clrig_mock::{Kind, Simulator};

pub type Handle = *mut c_void;
pub const NONE: Handle = null_mut();
/// How many ints most buffers hold. [`SIZE`] is the same in bytes.
pub const COUNT: usize = 64;
pub const SIZE: usize = 4 * COUNT;

/// Makes a call, and gives its result.
macro_rules! call {
    ($rig:ident.$method:ident($($argument:expr),*)) => {{
        #[allow(unused_unsafe, reason = "an argument may be a call too")]
        // SAFETY: each pointer is null, or has as much room as the call is told. The simulator checks everything else.
        unsafe { $rig.driver.$method($($argument),*) }
    }};
}

/// Makes a call that must succeed, unless the program is meant to be defective.
macro_rules! ok {
    ($rig:ident.$method:ident($($argument:expr),*)) => { $rig.check(call!($rig.$method($($argument),*))) };
}

/// Makes a call whose last parameter is `errcode_ret`, checks the code as `ok!` does, and gives the result.
macro_rules! create {
    ($rig:ident.$method:ident($($argument:expr),*)) => {{
        let mut code = CL_SUCCESS;
        let made = call!($rig.$method($($argument,)* &mut code));
        $rig.check(code);
        made
    }};
}

/// Enqueues a command after some events, and gives its event, which the rig releases.
macro_rules! enqueue {
    ($rig:ident.$method:ident($($argument:expr),*) $(after $events:expr)?) => {{
        let (events, mut event) = ([$(&$events[..],)? &[] as &[Handle]].concat(), NONE);
        ok!($rig.$method($($argument,)* events.len() as u32, list(&events), &mut event));
        $rig.own(event, Sort::Event)
    }};
}

/// Makes a `clGet…Info` call twice, for the size and then for the data, and gives the answer as a `Vec` of the type.
macro_rules! query {
    ($rig:ident.$method:ident($($argument:expr),*) as $type:ty) => {{
        let mut size = 0;
        ok!($rig.$method($($argument,)* 0, NONE, &mut size));
        let mut values = vec![<$type>::default(); size / size_of::<$type>()];
        assert_eq!(size_of_val(&values[..]), size);
        ok!($rig.$method($($argument,)* size, values.as_mut_ptr().cast(), null_mut()));
        values
    }};
}

/// Checks that each call is refused with its code, and that a finding explains why. The token before the code gives the
/// call's form: `=>` if it returns a status, `->` if it takes `errcode_ret`, and `..` for an enqueue with no events.
macro_rules! refused {
    ($rig:ident: $($method:ident($($argument:expr),*) $form:tt $code:ident;)*) => {$(
        let code = refused!(@ $rig $method($($argument),*) $form);
        $rig.assert_refused(stringify!($method($($argument),*)), code, $code);
    )*};
    (@ $rig:ident $method:ident($($argument:expr),*) =>) => { call!($rig.$method($($argument),*)) };
    (@ $rig:ident $method:ident($($argument:expr),*) ..) => { call!($rig.$method($($argument,)* 0, null(),
        null_mut())) };
    (@ $rig:ident $method:ident($($argument:expr),*) ->) => {{
        let mut code = CL_SUCCESS;
        assert!(call!($rig.$method($($argument,)* &mut code)).is_null(), "{}", stringify!($method($($argument),*)));
        code
    }};
}

/// The type of an object, which decides the function that releases it.
#[derive(Clone, Copy)]
pub enum Sort {
    Context,
    Queue,
    Mem,
    Sampler,
    Program,
    Kernel,
    Event,
    Svm,
    Semaphore,
    Recording,
    CommandBuffer,
}

pub struct Rig {
    pub simulator: Simulator,
    pub driver: Arc<dyn Driver>,
    pub devices: Vec<Handle>,
    pub context: Handle,
    pub queue: Handle,
    /// Whether the program is meant to be defective, in which case its calls may fail and its results may be wrong.
    pub bad: bool,
    /// The objects that the rig releases when it finishes.
    owned: RefCell<Vec<(Handle, Sort)>>,
}

pub fn list<T>(values: &[T]) -> *const T {
    if values.is_empty() { null() } else { values.as_ptr() }
}

pub fn pointer<T: ?Sized>(value: &T) -> *mut c_void {
    std::ptr::from_ref(value).cast_mut().cast()
}

/// Returns [`COUNT`] consecutive ints, starting at `from`.
pub fn ramp(from: i32) -> Vec<i32> {
    (from..).take(COUNT).collect()
}

/// Returns the ints that a mapped pointer or an SVM pointer leads to.
pub fn ints<'a>(start: Handle) -> &'a mut [i32] {
    // SAFETY: the tests map and allocate this much, and the simulator does not free it at once after an unmap or a
    // free.
    unsafe { std::slice::from_raw_parts_mut(start.cast(), COUNT) }
}

pub fn profile(name: &str) -> Builder {
    Simulator::builder().profile(DeviceProfile::load(name).unwrap())
}

/// Imitates a device that has this version of OpenCL and only these extensions.
pub fn device_with(version: &str, extensions: &str) -> Builder {
    let report = format!("CL_DEVICE_NAME Board\nCL_DEVICE_VERSION OpenCL {version}\nCL_DEVICE_EXTENSIONS {extensions}");
    Simulator::builder().profile(DeviceProfile::from_clinfo(&report).unwrap().remove(0))
}

pub fn rendered(findings: &[Finding]) -> String {
    findings.iter().map(|finding| format!("{finding}\n")).collect()
}

impl Rig {
    pub fn new(builder: Builder) -> Self {
        let simulator = builder.build();
        let (driver, owned) = (simulator.driver(), RefCell::default());
        let mut rig = Self { simulator, driver, devices: Vec::new(), context: NONE, queue: NONE, bad: false, owned };
        let (mut devices, mut count) = ([NONE; 4], 0);
        ok!(rig.get_device_ids(NONE, CL_DEVICE_TYPE_ALL, 4, devices.as_mut_ptr(), &mut count));
        rig.devices = devices[..count as usize].to_vec();
        rig.context = rig.new_context();
        rig.queue = rig.new_queue(0);
        rig
    }

    /// Runs a program, and asserts that it draws no finding other than those which `refused!` has taken.
    pub fn run(builder: Builder, program: impl FnOnce(&Self)) {
        let rig = Self::new(builder);
        program(&rig);
        let findings = rig.finish();
        assert!(findings.is_empty(), "a false alarm:\n{}", rendered(&findings));
    }

    pub fn finish(self) -> Vec<Finding> {
        for (handle, sort) in self.owned.take().into_iter().rev() {
            self.release_as(handle, sort);
        }
        self.simulator.finish()
    }

    #[track_caller]
    pub fn check(&self, code: cl_int) {
        assert!(code == CL_SUCCESS || self.bad, "the call gave {}", ErrorCode(code));
    }

    #[track_caller]
    pub fn assert_refused(&self, call: &str, code: cl_int, expected: cl_int) {
        assert_eq!(ErrorCode(code), ErrorCode(expected), "{call}");
        let findings = self.simulator.take_findings();
        let is_explained = matches!(&findings[..], [one] if !one.is_defect() && one.code() == Some(ErrorCode(code)));
        assert!(is_explained, "{call} drew:\n{}", rendered(&findings));
    }

    pub fn own(&self, handle: Handle, sort: Sort) -> Handle {
        self.owned.borrow_mut().extend((!handle.is_null()).then_some((handle, sort)));
        handle
    }

    /// Takes an object off the rig's list, so that it is for the program to release it.
    pub fn disown(&self, handle: Handle) -> Sort {
        let mut owned = self.owned.borrow_mut();
        let position = owned.iter().rposition(|&(known, _)| known == handle).unwrap();
        owned.remove(position).1
    }

    pub fn release(&self, handle: Handle) {
        self.release_as(handle, self.disown(handle));
    }

    fn release_as(&self, handle: Handle, sort: Sort) {
        match sort {
            Sort::Context => ok!(self.release_context(handle)),
            Sort::Queue => ok!(self.release_command_queue(handle)),
            Sort::Mem => ok!(self.release_mem_object(handle)),
            Sort::Sampler => ok!(self.release_sampler(handle)),
            Sort::Program => ok!(self.release_program(handle)),
            Sort::Kernel => ok!(self.release_kernel(handle)),
            Sort::Event => ok!(self.release_event(handle)),
            Sort::Svm => call!(self.svm_free(self.context, handle)),
            Sort::Semaphore => ok!(self.release_semaphore(handle)),
            Sort::Recording => ok!(self.release_recording(handle)),
            Sort::CommandBuffer => ok!(self.release_command_buffer(handle)),
        }
    }

    pub fn new_context(&self) -> Handle {
        let (count, devices) = (self.devices.len() as u32, self.devices.as_ptr());
        self.own(create!(self.create_context(null(), count, devices, None, NONE)), Sort::Context)
    }

    pub fn new_queue(&self, properties: cl_command_queue_properties) -> Handle {
        self.own(create!(self.create_command_queue(self.context, self.devices[0], properties)), Sort::Queue)
    }

    pub fn out_of_order(&self) -> Handle {
        self.new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)
    }

    pub fn buffer_with(&self, flags: cl_mem_flags, size: usize, host: Handle) -> Handle {
        self.own(create!(self.create_buffer(self.context, flags, size, host)), Sort::Mem)
    }

    /// Makes a buffer that holds `ramp(0)`.
    pub fn buffer(&self) -> Handle {
        self.buffer_with(CL_MEM_COPY_HOST_PTR, SIZE, pointer(&ramp(0)[..]))
    }

    pub fn sub_buffer(&self, parent: Handle, origin: usize, size: usize) -> Handle {
        let region = cl_buffer_region { origin, size };
        self.own(create!(self.create_sub_buffer(parent, 0, CL_BUFFER_CREATE_TYPE_REGION, pointer(&region))), Sort::Mem)
    }

    /// Makes an image of 8 by 8 ints that holds `ramp(0)`.
    pub fn image(&self) -> Handle {
        let (flags, pixels) = (CL_MEM_COPY_HOST_PTR, ramp(0));
        self.own(create!(self.create_image(self.context, flags, &INT, &square(8), pointer(&pixels[..]))), Sort::Mem)
    }

    pub fn svm(&self, flags: cl_svm_mem_flags) -> Handle {
        self.own(call!(self.svm_alloc(self.context, flags, SIZE, 0)), Sort::Svm)
    }

    pub fn user_event(&self) -> Handle {
        self.own(create!(self.create_user_event(self.context)), Sort::Event)
    }

    pub fn source(&self, source: &str) -> Handle {
        let source = CString::new(source).unwrap();
        self.own(create!(self.create_program_with_source(self.context, 1, &mut source.as_ptr(), null())), Sort::Program)
    }

    /// Builds a source, and returns its kernel `k` with `objects` set as the first arguments.
    pub fn kernel(&self, source: &str, objects: &[Handle]) -> Handle {
        let program = self.source(source);
        ok!(self.build_program(program, 0, null(), null(), None, NONE));
        let kernel = self.own(create!(self.create_kernel(program, c"k".as_ptr())), Sort::Kernel);
        for (index, object) in (0..).zip(objects) {
            self.set(kernel, index, object);
        }
        kernel
    }

    /// Makes a kernel that adds 1 to each int of a buffer.
    pub fn increment(&self, buffer: Handle) -> Handle {
        self.kernel("kernel void k(global int *data) { data[get_global_id(0)] += 1; }", &[buffer])
    }

    /// Makes a kernel that copies one buffer to another.
    pub fn copier(&self, from: Handle, to: Handle) -> Handle {
        let source =
            "kernel void k(global int *from, global int *to) { to[get_global_id(0)] = from[get_global_id(0)]; }";
        self.kernel(source, &[from, to])
    }

    pub fn set<T>(&self, kernel: Handle, index: u32, value: &T) {
        ok!(self.set_kernel_arg(kernel, index, size_of::<T>(), pointer(value)));
    }

    pub fn launch(&self, queue: Handle, kernel: Handle, after: &[Handle]) -> Handle {
        enqueue!(self.enqueue_nd_range_kernel(queue, kernel, 1, null(), &COUNT, null()) after after)
    }

    pub fn fill(&self, queue: Handle, buffer: Handle, bytes: std::ops::Range<usize>, after: &[Handle]) -> Handle {
        enqueue!(self.enqueue_fill_buffer(queue, buffer, pointer(&0u8), 1, bytes.start, bytes.len()) after after)
    }

    pub fn upload(&self, queue: Handle, buffer: Handle, from: *const i32) -> Handle {
        enqueue!(self.enqueue_write_buffer(queue, buffer, CL_FALSE, 0, SIZE, from.cast()))
    }

    pub fn download(&self, queue: Handle, buffer: Handle, to: *mut i32) -> Handle {
        enqueue!(self.enqueue_read_buffer(queue, buffer, CL_FALSE, 0, SIZE, to.cast()))
    }

    pub fn map(&self, buffer: Handle, blocking: bool, flags: cl_map_flags) -> Handle {
        create!(self.enqueue_map_buffer(self.queue, buffer, blocking.into(), flags, 0, SIZE, 0, null(), null_mut()))
    }

    pub fn unmap(&self, buffer: Handle, view: Handle) -> Handle {
        enqueue!(self.enqueue_unmap_mem_object(self.queue, buffer, view))
    }

    pub fn wait(&self, event: Handle) {
        ok!(self.wait_for_events(1, &event));
    }

    /// Flushes the queue of an event's command, and gives the event back.
    pub fn flushed(&self, event: Handle) -> Handle {
        ok!(self.flush(query!(self.get_event_info(event, CL_EVENT_COMMAND_QUEUE) as usize)[0] as Handle));
        event
    }

    pub fn status(&self, event: Handle) -> cl_int {
        query!(self.get_event_info(event, CL_EVENT_COMMAND_EXECUTION_STATUS) as cl_int)[0]
    }

    pub fn read(&self, buffer: Handle) -> Vec<i32> {
        let mut values = vec![0; COUNT];
        enqueue!(self.enqueue_read_buffer(self.queue, buffer, CL_TRUE, 0, SIZE, values.as_mut_ptr().cast()));
        values
    }

    #[track_caller]
    pub fn expect(&self, got: &[i32], expected: &[i32]) {
        assert!(self.bad || got == expected, "{got:?} is not {expected:?}");
    }
}

pub const INT: cl_image_format =
    cl_image_format { image_channel_order: CL_R, image_channel_data_type: CL_SIGNED_INT32 };

pub fn square(side: usize) -> cl_image_desc {
    // SAFETY: the struct holds only integers and a pointer, for which zeros are valid.
    let zeros: cl_image_desc = unsafe { std::mem::zeroed() };
    cl_image_desc { image_type: CL_MEM_OBJECT_IMAGE2D, image_width: side, image_height: side, ..zeros }
}
