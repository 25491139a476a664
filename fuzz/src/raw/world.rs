//! The handles and the host memory that a sequence of calls has to choose from.

use std::any::Any;

use clrig::{Addressing, Cl, Filter, ImageFormat, Local};

pub const SOURCE: &std::ffi::CStr = c"kernel void k(global int *p, local int *l, int n) { p[get_global_id(0)] = n; }
    kernel void image(image2d_t in, sampler_t s, global float4 *p) { *p = read_imagef(in, s, (int2)0); }";

/// More than any geometry of small sizes reaches. Only the pages that are touched cost anything.
const HOST_WORDS: usize = 5 << 20;

pub struct World {
    /// Each with its C type. A released handle stays.
    handles: Vec<(&'static str, usize)>,
    /// Objects of another simulator.
    pub foreign: Vec<usize>,
    pub binary: Vec<u8>,
    host: Vec<u64>,
    host_address: usize,
    owners: Box<dyn Any>,
}

impl World {
    /// Starts with one object of each type, so that the first call can already succeed.
    pub fn new(cl: &Cl, other: &Cl) -> Self {
        Self::populate(cl, other).expect("the first objects are legal")
    }

    fn populate(cl: &Cl, other: &Cl) -> clrig::Result<Self> {
        let (context, foreign_context) = (cl.context()?, other.context()?);
        let (queue, buffer) = (context.queue()?, context.buffer_from(&[1; 128])?);
        let image = context.image_from(ImageFormat::RGBA8, [8, 8], &[0u32; 64])?;
        let sampler = context.sampler(Addressing::CLAMP, Filter::NEAREST)?;
        // SAFETY: the simulator contains whatever a kernel does.
        let program = unsafe { context.build(&SOURCE.to_string_lossy()) }?;
        let kernel = program.kernel("k")?;
        let event = queue.launch(&kernel, 1, (&buffer, Local::<i32>::new(1), 1))?;
        let (foreign_queue, foreign_buffer) = (foreign_context.queue()?, foreign_context.buffer::<u8>(512)?);
        let (semaphore, mut recorder) = (context.semaphore(context.device())?, context.recorder(context.device())?);
        recorder.launch(&kernel, 1, (&buffer, Local::<i32>::new(1), 1))?;
        let recording = recorder.finish()?;
        let handles = [
            ("cl_semaphore_khr", semaphore.as_raw()),
            ("cl_recording_qcom", recording.as_raw()),
            ("cl_platform_id", context.device().platform().as_raw()),
            ("cl_device_id", context.device().as_raw()),
            ("cl_context", context.as_raw()),
            ("cl_command_queue", queue.as_raw()),
            ("cl_mem", buffer.as_raw()),
            ("cl_mem", image.as_raw()),
            ("cl_sampler", sampler.as_raw()),
            ("cl_program", program.as_raw()),
            ("cl_kernel", kernel.as_raw()),
            ("cl_event", event.as_raw()),
        ];
        let foreign = [foreign_context.as_raw(), foreign_queue.as_raw(), foreign_buffer.as_raw()];
        let mut host = vec![0; HOST_WORDS];
        Ok(Self {
            handles: handles.map(|(kind, handle)| (kind, handle as usize)).into(),
            foreign: foreign.map(|handle| handle as usize).into(),
            binary: program.binaries()?.remove(0),
            host_address: (host.as_mut_ptr() as usize).next_multiple_of(4096),
            host,
            owners: Box::new((
                queue,
                buffer,
                image,
                sampler,
                kernel,
                event,
                semaphore,
                recording,
                foreign_queue,
                foreign_buffer,
            )),
        })
    }

    pub fn add(&mut self, kind: &'static str, handle: usize) {
        if handle != 0 && kind != "cl_int" && !self.handles.contains(&(kind, handle)) {
            self.handles.push((kind, handle));
        }
    }

    /// Those of one type, or of all.
    pub fn handles(&self, kind: Option<&str>) -> Vec<usize> {
        let wanted = self.handles.iter().filter(|(other, _)| kind.is_none_or(|kind| kind == *other));
        wanted.map(|&(_, handle)| handle).collect()
    }

    pub fn host_address(&self) -> usize {
        self.host_address
    }

    /// Releases the first objects, and gives the host memory, which must outlive the simulator.
    pub fn release(self) -> Vec<u64> {
        drop(self.owners);
        self.host
    }
}
