//! The work that the benchmarks time: kernels of many shapes at the size of a unit test, one case of a property test,
//! and one whole unit test.

use clrig::{Buffer, ChannelOrder, ChannelType, Cl, Context, ImageFormat, Kernel, NdRange, Queue, Result};

/// A kernel `run` that reads random floats from 0 to 1, and writes floats.
pub struct Workload {
    pub name: &'static str,
    source: &'static str,
    global: [usize; 2],
    local: [usize; 2],
    /// How many floats of the input, and how many of the output, there are for each work-item.
    floats: [usize; 2],
}

macro_rules! workloads {
    ($($name:ident $global:tt $local:tt $floats:tt)*) => {
        pub const WORKLOADS: &[Workload] = &[$(Workload {
            name: stringify!($name),
            source: include_str!(concat!("kernels/", stringify!($name), ".cl")),
            global: $global,
            local: $local,
            floats: $floats,
        }),*];
    };
}

workloads! {
    stream        [262_144, 1] [128, 1] [2, 1]
    stencil       [512, 256]   [16, 16] [1, 1]
    chunks        [16_384, 1]  [128, 1] [16, 16]
    product       [96, 96]     [16, 8]  [2, 1]
    tiled_product [96, 96]     [16, 16] [2, 1]
    scan          [65_536, 1]  [128, 1] [1, 1]
    atomics       [32_768, 1]  [128, 1] [4, 1]
    divergent     [16_384, 1]  [128, 1] [1, 1]
    gather        [65_536, 1]  [128, 1] [1, 1]
    hash          [32_768, 1]  [128, 1] [1, 1]
    maths         [65_536, 1]  [128, 1] [1, 1]
    bytes         [65_536, 1]  [128, 1] [1, 1]
    private_array [16_384, 1]  [128, 1] [2, 1]
    large_struct  [32_768, 1]  [128, 1] [16, 16]
    image         [128, 128]   [8, 8]   [4, 4]
    serial        [1, 1]       [1, 1]   [262_144, 1]
    cipher        [16, 1]      [16, 1]  [256, 1]
    small_groups  [65_536, 1]  [4, 1]   [1, 1]
    scatter       [262_144, 1] [128, 1] [1, 1]
    halves        [65_536, 1]  [128, 1] [4, 4]
    doubles       [65_536, 1]  [128, 1] [1, 1]
}

/// Launches a workload, and waits for it.
pub type Launcher = Box<dyn Fn() -> Result<()>>;

impl Workload {
    /// Builds the kernel and fills its input. It returns the launcher, and the buffer that the kernel writes.
    pub fn prepare(&self, queue: &Queue) -> Result<(Launcher, Buffer<f32>)> {
        let (context, queue, items) = (queue.context(), queue.clone(), self.global[0] * self.global[1]);
        let mut random = fastrand::Rng::with_seed(1);
        let input: Vec<f32> = (0..items * self.floats[0]).map(|_| random.f32()).collect();
        let (kernel, output) = (build(context, self.source)?, context.buffer::<f32>(items * self.floats[1])?);
        let (range, out) = (NdRange::new(self.global).local(self.local), output.clone());
        if self.source.contains("image2d_t") {
            let format = ImageFormat::new(ChannelOrder::RGBA, ChannelType::FLOAT);
            let (image, out) = (context.image_from(format, self.global, input.as_chunks::<4>().0)?, out.cast::<Any>()?);
            return Ok((Box::new(move || queue.launch(&kernel, range, (&image, &out))?.wait()), output));
        }
        let (input, out) = (context.buffer_from(&input)?.cast::<Any>()?, out.cast::<Any>()?);
        Ok((Box::new(move || queue.launch(&kernel, range, (&input, &out))?.wait()), output))
    }
}

/// An element type that the check of kernel arguments does not know, so that a buffer of it suits any pointer.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(transparent)]
struct Any(u8);

fn build(context: &Context, source: &str) -> Result<Kernel> {
    // SAFETY: the simulator runs each of these kernels first, and would report one that strayed.
    unsafe { context.build(source) }?.kernel("run")
}

/// Builds a kernel that adds `addend` to each element of a buffer.
pub fn adder(context: &Context, addend: u32) -> Result<Kernel> {
    build(context, &format!("kernel void run(global uint *data) {{ data[get_global_id(0)] += {addend}u; }}"))
}

/// Does what one case of a property test does: it makes a buffer, launches a kernel and reads the result.
pub fn round_trip(queue: &Queue, adder: &Kernel, addend: u32) -> Result<()> {
    let buffer = queue.context().buffer_from(&[0u32; 64])?;
    queue.launch(adder, 64, (&buffer,))?;
    assert_eq!(queue.read(&buffer)?, [addend; 64]);
    Ok(())
}

/// Does what one unit test does: it makes a context, builds a source that no cache has seen, and makes a round trip.
pub fn whole_test(cl: &Cl) -> Result<()> {
    let (context, addend) = (cl.context()?, fastrand::u32(..));
    round_trip(&context.queue()?, &adder(&context, addend)?, addend)
}
