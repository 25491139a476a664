//! One generated launch, and how it is run.

use bytemuck::Pod;
use clrig::typed::{Element, HostImage, HostSampler, KernelArgs, Visitor, padded};
use clrig::{Arg, Buffer, Image, Kernel, Local, MemType, NdRange, Queue, Result};

use crate::simulator::Simulator;

/// One launch that [`Inputs`](super::Inputs) has generated.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Input<A> {
    /// The generated sizes.
    pub sizes: Vec<usize>,
    /// The work-items to launch.
    pub range: NdRange,
    /// The arguments, as they are before the launch.
    pub args: A,
}

impl<A: KernelArgs> Input<A> {
    /// Builds and launches the kernel on a new simulator, and returns the arguments as the launch has left them.
    ///
    /// # Panics
    /// Panics if the launch is refused, or shows a defect.
    #[track_caller]
    pub fn run(&self) -> A {
        let simulator = Simulator::new();
        match self.build_and_launch(&simulator) {
            Ok(after) => after,
            Err(error) => panic!("the generated launch of `{}` fails: {error}", A::KERNEL),
        }
    }

    #[track_caller]
    fn build_and_launch(&self, simulator: &Simulator) -> Result<A> {
        let context = simulator.cl().context()?;
        // SAFETY: the simulator keeps a kernel within its arguments.
        let program = unsafe { context.build_with(A::SOURCE, A::OPTIONS) }?;
        self.launch(&context.queue()?, &program.kernel(A::KERNEL)?)
    }

    /// Launches a kernel that you have built, on any driver, and returns the arguments as the launch has left them.
    ///
    /// # Errors
    /// Fails if an argument cannot be made or read back, and as [`Queue::launch`] does.
    #[track_caller]
    pub fn launch(&self, queue: &Queue, kernel: &Kernel) -> Result<A> {
        let group = match self.range.local {
            Some(local) => local.as_slice().iter().product(),
            None => kernel.work_group_size(queue.device())?.min(self.range.global.as_slice().iter().product()),
        };
        let (mut args, mut uploads) = (self.args.clone(), Uploads { queue, group, done: Vec::new() });
        args.visit(&mut uploads);
        let uploaded: Vec<_> = uploads.done.into_iter().collect::<Result<_>>()?;
        let list: Vec<_> = uploaded.iter().map(|argument| argument.as_arg()).collect();
        queue.launch(kernel, self.range, &list[..])?.wait()?;
        let mut contents = Vec::new();
        for argument in &uploaded {
            contents.extend(argument.read(queue)?);
        }
        args.visit(&mut Downloads(contents.into_iter()));
        Ok(args)
    }
}

/// An argument that is ready for a launch.
trait Uploaded {
    fn as_arg(&self) -> &dyn Arg;

    /// Gives the bytes of a buffer or an image.
    #[track_caller]
    fn read(&self, _queue: &Queue) -> Result<Option<Vec<u8>>> {
        Ok(None)
    }
}

struct Unchanging<T>(T);

impl<T: Arg> Uploaded for Unchanging<T> {
    fn as_arg(&self) -> &dyn Arg {
        &self.0
    }
}

impl<T: Pod> Uploaded for Buffer<T> {
    fn as_arg(&self) -> &dyn Arg {
        self
    }

    fn read(&self, queue: &Queue) -> Result<Option<Vec<u8>>> {
        Ok(Some(bytemuck::cast_slice(&queue.read(self)?).to_vec()))
    }
}

impl<P: Pod> Uploaded for Image<P> {
    fn as_arg(&self) -> &dyn Arg {
        self
    }

    fn read(&self, queue: &Queue) -> Result<Option<Vec<u8>>> {
        Ok(Some(bytemuck::cast_slice(&queue.read_image(self)?).to_vec()))
    }
}

struct Uploads<'a> {
    queue: &'a Queue,
    /// The most work-items that a work-group of the launch can have.
    group: usize,
    done: Vec<Result<Box<dyn Uploaded>>>,
}

impl Uploads<'_> {
    fn add(&mut self, argument: Result<impl Uploaded + 'static>) {
        self.done.push(argument.map(|argument| Box::new(argument) as _));
    }

    #[track_caller]
    fn add_image<const SIZE: usize>(&mut self, image: &HostImage, mem_type: MemType) {
        let (context, pixels) = (self.queue.context(), image.bytes.as_chunks::<SIZE>().0);
        self.add(match mem_type {
            MemType::IMAGE1D_BUFFER => context.buffer_from(pixels).and_then(|buffer| buffer.image_1d(image.format)),
            _ => context.image_from(image.format, image.shape, pixels),
        });
    }
}

impl Visitor for Uploads<'_> {
    fn value<T: Element>(&mut self, value: &mut T) {
        self.add(Ok(Unchanging(*value)));
    }

    fn triple<T: Element>(&mut self, value: &mut [T; 3]) {
        self.value(&mut padded(*value));
    }

    fn global<T: Element>(&mut self, elements: &mut Vec<T>) {
        self.add(self.queue.context().buffer_from(elements));
    }

    fn local<T: Element>(&mut self, len: &mut usize) {
        self.add(Ok(Unchanging(Local::<T>::new(if *len == 0 { self.group } else { *len }))));
    }

    fn image(&mut self, image: &mut HostImage, mem_type: MemType) {
        match image.format.pixel_size() {
            Some(1) => self.add_image::<1>(image, mem_type),
            Some(2) => self.add_image::<2>(image, mem_type),
            Some(4) => self.add_image::<4>(image, mem_type),
            Some(8) => self.add_image::<8>(image, mem_type),
            _ => self.add_image::<16>(image, mem_type),
        }
    }

    fn sampler(&mut self, &mut HostSampler { normalized, addressing, filter, .. }: &mut HostSampler) {
        let context = self.queue.context();
        let sampler = if normalized {
            context.normalized_sampler(addressing, filter)
        } else {
            context.sampler(addressing, filter)
        };
        self.add(sampler.map(Unchanging));
    }
}

/// Gives each buffer and image the next of these contents.
struct Downloads<I>(I);

impl<I: Iterator<Item = Vec<u8>>> Visitor for Downloads<I> {
    fn value<T: Element>(&mut self, _value: &mut T) {}

    fn triple<T: Element>(&mut self, _value: &mut [T; 3]) {}

    fn global<T: Element>(&mut self, elements: &mut Vec<T>) {
        bytemuck::cast_slice_mut(elements).copy_from_slice(&self.0.next().unwrap_or_default());
    }

    fn local<T: Element>(&mut self, _len: &mut usize) {}

    fn image(&mut self, image: &mut HostImage, _mem_type: MemType) {
        image.bytes = self.0.next().unwrap_or_default();
    }

    fn sampler(&mut self, _sampler: &mut HostSampler) {}
}
