//! Sequences of calls of the safe API, on any device and under any faults.

use std::any::Any;
use std::ops::Range;
use std::pin::Pin;
use std::task::{self, Waker};

use arbitrary::{Arbitrary, Unstructured};
use clrig::layer::{Faults, Trace};
use clrig::{
    Addressing, Arg, Buffer, Cl, Context, Event, Filter, Grid, Image, ImageFormat, ImageShape, Kernel, Local,
    MigrateFlags, Null, Overrides, Pages, Queue, QueueFlags, Recording, Semaphore, Span, Svm, UserEvent,
};
use clrig_mock::fuzz::{Flags, Format, Size, WorkSize};
use clrig_mock::{Kind, Scenario};

use crate::device::{MAX_ALLOCATION, impatient, judge};

const SOURCE: &str = "kernel void copy(global uint *to, global const uint *from) { *to = *from; }
    kernel void spread(global uint *to, local uint *tile, uint n) { *tile = n; *to = *tile; }";

/// Safe code can race its queues and read what it never wrote, but it cannot cause these.
const IMPOSSIBLE: [Kind; 6] =
    [Kind::UseAfterRelease, Kind::Leak, Kind::HostRace, Kind::Mapping, Kind::MissingFlush, Kind::BlockingCallback];

pub fn safe_api(input: &[u8]) {
    let mut choices = Choices(Unstructured::new(input));
    let Some((scenario, is_timed)) = choices.any::<(Scenario, bool)>() else { return };
    let story = format!("{scenario:?}");
    let simulator = impatient(scenario.profile).seed(scenario.seed).build();
    let faults = Faults::from_iter(scenario.faults);
    let trace = if is_timed { Trace::with_timeline() } else { Trace::new() };
    if let Ok(context) = Cl::new(faults.over(trace.over(simulator.driver()))).context() {
        let mut objects = Objects::default();
        objects.queues.extend(context.queue());
        objects.buffers.extend(context.buffer_from(&[1; 512]));
        while !choices.0.is_empty() {
            objects.step(&context, &mut choices);
        }
    }
    drop(faults);
    let (calls, _) = trace.take();
    drop(trace);
    judge(simulator, &IMPOSSIBLE, || calls.iter().fold(story.clone(), |story, call| format!("{story}\n{call}")));
}

fn polled(mut future: impl Future + Unpin + 'static) -> Box<dyn Any> {
    _ = Pin::new(&mut future).poll(&mut task::Context::from_waker(Waker::noop()));
    Box::new(future)
}

struct Choices<'a>(Unstructured<'a>);

impl<'a> Choices<'a> {
    fn any<T: Arbitrary<'a>>(&mut self) -> Option<T> {
        self.0.arbitrary().ok()
    }

    fn of<'b, T>(&mut self, items: &'b [T]) -> Option<&'b T> {
        self.0.choose(items).ok()
    }

    fn take<T>(&mut self, items: &mut Vec<T>) -> Option<T> {
        Some(items.swap_remove(self.0.choose_index(items.len()).ok()?))
    }

    fn size(&mut self) -> usize {
        self.any().map_or(0, |Size(size)| size)
    }

    /// A length to allocate: one that is cheap, or one that no device has room for.
    fn len(&mut self) -> usize {
        Some(self.size()).filter(|len| !(MAX_ALLOCATION..1 << 40).contains(len)).unwrap_or(64)
    }

    fn data(&mut self) -> Vec<u32> {
        vec![7; self.size() % 1024]
    }

    fn range(&mut self) -> Range<usize> {
        self.size()..self.size()
    }

    fn triple(&mut self) -> [usize; 3] {
        [self.size(), self.size(), self.size()]
    }

    fn grid(&mut self) -> Grid {
        Grid::slices(self.size(), self.size()).at(self.triple())
    }

    fn shape(&mut self) -> Option<ImageShape> {
        let [x, y, z] = self.triple().map(|size| if size < 1 << 20 { size % 32 } else { size });
        let shapes = [[x, y].into(), x.into(), [x, y, z].into(), ImageShape::array_2d([x, y], z)];
        self.of(&shapes).copied()
    }
}

#[derive(Default)]
struct Objects {
    /// First, so that they are dropped first and nothing waits for them.
    user_events: Vec<UserEvent>,
    queues: Vec<Queue>,
    buffers: Vec<Buffer<u32>>,
    svm: Vec<Svm<u32>>,
    images: Vec<Image<u32>>,
    kernels: Vec<Kernel>,
    semaphores: Vec<Semaphore>,
    recordings: Vec<Recording>,
    events: Vec<Event>,
    /// Transfers in flight, futures and maps.
    guards: Vec<Box<dyn Any>>,
}

impl Objects {
    fn step(&mut self, context: &Context, c: &mut Choices<'_>) -> Option<()> {
        match c.0.int_in_range(0..=7).ok()? {
            0 | 1 => self.create(context, c)?,
            2 | 3 => self.events.push(self.command(&self.queue(c)?, c)?),
            4 => self.guards.push(self.guard(&self.queue(c)?, c)?),
            5 => self.observe(c)?,
            _ => self.release(c)?,
        }
        Some(())
    }

    fn queue(&self, c: &mut Choices<'_>) -> Option<Queue> {
        let waits = (0..c.0.int_in_range(0..=2).ok()?).filter_map(|_| c.of(&self.events)).collect::<Vec<_>>();
        Some(c.of(&self.queues)?.after(waits))
    }

    fn span(&self, c: &mut Choices<'_>) -> Option<Span<'_, u32>> {
        Some(match c.0.int_in_range(0..=3).ok()? {
            0 => c.of(&self.buffers)?.into(),
            1 => c.of(&self.buffers)?.slice(c.range()),
            2 => c.of(&self.svm)?.into(),
            _ => c.of(&self.svm)?.slice(c.range()),
        })
    }

    fn create(&mut self, context: &Context, c: &mut Choices<'_>) -> Option<()> {
        let allocator = context.allocator(c.any::<Flags>()?.0);
        match c.0.int_in_range(0..=16).ok()? {
            0 => self.buffers.extend(allocator.buffer(c.len())),
            1 => self.buffers.extend(allocator.buffer_from(&c.data())),
            2 => self.buffers.extend(allocator.buffer_over(c.data())),
            3 => self.buffers.extend(c.of(&self.buffers)?.sub_buffer_with(c.range(), c.any::<Flags>()?.0)),
            4 => self.svm.extend(allocator.svm(c.len())),
            5 => self.svm.extend(c.of(&self.svm)?.view(c.range())),
            6 => self.images.extend(allocator.image(c.any::<Format>()?.0, c.shape()?)),
            7 => self.images.extend(allocator.image_over(ImageFormat::RGBA8, [4, c.size()], c.data())),
            8 => self.images.extend(c.of(&self.buffers)?.image_2d(ImageFormat::RGBA8, c.size())),
            9 => self.images.extend(c.of(&self.buffers)?.image_1d(c.any::<Format>()?.0)),
            10 => self.queues.extend(context.queue_with(context.device(), QueueFlags::from_bits_truncate(c.any()?))),
            // SAFETY: the simulator contains whatever a kernel does.
            11 => self.kernels = unsafe { context.build(SOURCE) }.ok()?.kernels().ok()?,
            12 => self.kernels.extend(c.of(&self.kernels)?.duplicate()),
            13 => self.semaphores.extend(context.semaphore(context.device())),
            14 => self.buffers.extend(allocator.import_host(Pages::zeroed(c.len() % MAX_ALLOCATION).ok()?)),
            15 => {
                let (mut recorder, buffers) = (context.recorder(context.device()).ok()?, &self.buffers);
                _ = recorder.launch(c.of(&self.kernels)?, c.any::<WorkSize>()?.0, (c.of(buffers)?, c.of(buffers)?));
                self.recordings.extend(recorder.finish());
            }
            _ => {
                let event = context.user_event().ok()?;
                self.events.push(Event::clone(&event));
                self.user_events.push(event);
            }
        }
        Some(())
    }

    fn command(&self, queue: &Queue, c: &mut Choices<'_>) -> Option<Event> {
        let image = |c: &mut Choices<'_>| {
            let image = c.of(&self.images)?;
            Some(if c.any()? { image.region(c.triple(), c.triple()) } else { image.into() })
        };
        let grid = |c: &mut Choices<'_>| Some((c.of(&self.buffers)?, c.grid()));
        let enqueued = match c.0.int_in_range(0..=20).ok()? {
            0 => queue.write(self.span(c)?, &c.data()),
            1 => queue.read_into(self.span(c)?, &mut c.data()),
            2 => queue.copy(self.span(c)?, self.span(c)?),
            3 => queue.fill(self.span(c)?, 5),
            4 => queue.read_rect(grid(c)?, (&mut c.data(), c.grid()), c.triple()),
            5 => queue.write_rect(grid(c)?, (&c.data(), c.grid()), c.triple()),
            6 => queue.copy_rect(grid(c)?, grid(c)?, c.triple()),
            7 => queue.write_image(image(c)?, &c.data()),
            8 => queue.fill_image(image(c)?, [0.5f32; 4]),
            9 => queue.copy_image(image(c)?, image(c)?),
            10 => queue.copy_image_to_buffer(image(c)?, self.span(c)?),
            11 => queue.copy_buffer_to_image(self.span(c)?, image(c)?),
            12 => queue.migrate(&[c.of(&self.buffers)?], MigrateFlags::from_bits_retain(c.any::<Flags>()?.0.bits())),
            13 => queue.marker(),
            14 => queue.barrier(),
            15 => queue.signal_semaphores(&[c.of(&self.semaphores)?]),
            16 => queue.wait_semaphores(&[c.of(&self.semaphores)?]),
            17 => {
                let overrides = Overrides::new().arg(c.size(), c.size(), c.of(&self.buffers)?);
                queue.replay_with(c.of(&self.recordings)?, &overrides.range(0, c.any::<WorkSize>()?.0))
            }
            _ => self.launch(queue, c)?,
        };
        enqueued.map_err(|error| error.to_string()).ok()
    }

    fn launch(&self, queue: &Queue, c: &mut Choices<'_>) -> Option<clrig::Result<Event>> {
        let (kernel, tile) = (c.of(&self.kernels)?, Local::<u32>::new(c.size()));
        let sampler = queue.context().sampler(Addressing::REPEAT, Filter::LINEAR).ok();
        let mut all: Vec<&dyn Arg> = self.buffers.iter().map(|buffer| buffer as &dyn Arg).collect();
        all.extend([&tile as &dyn Arg, &1u32, &Null, &1f64]);
        all.extend(self.svm.iter().map(|svm| svm as &dyn Arg).chain(sampler.iter().map(|sampler| sampler as &dyn Arg)));
        let arguments: Vec<_> = (0..kernel.arity()).filter_map(|_| c.of(&all).copied()).collect();
        Some(queue.launch(kernel, c.any::<WorkSize>()?.0, &arguments[..]))
    }

    fn guard(&self, queue: &Queue, c: &mut Choices<'_>) -> Option<Box<dyn Any>> {
        Some(match c.0.int_in_range(0..=9).ok()? {
            0 => Box::new(queue.read_async(self.span(c)?).ok()?),
            1 => Box::new(queue.write_async(self.span(c)?, c.data()).ok()?),
            2 => Box::new(queue.read_image_async(c.of(&self.images)?).ok()?),
            3 => Box::new(queue.map(self.span(c)?).ok()?),
            4 => Box::new(queue.map_mut(self.span(c)?).map(|mut map| (map.fill(3), map)).ok()?),
            5 => Box::new(queue.map_discard(self.span(c)?).map(|mut map| (map.fill(4), map)).ok()?),
            6 => Box::new(c.of(&self.svm)?.host_mut().map(|mut map| (map.fill(6), map)).ok()?),
            8 => polled(queue.read_async(self.span(c)?).ok()?),
            9 => polled(c.of(&self.events)?.into_future()),
            _ => {
                let mut map = queue.map_image_mut(c.of(&self.images)?).ok()?;
                map.rows_mut().for_each(|row| row.fill(8));
                Box::new(map)
            }
        })
    }

    fn observe(&mut self, c: &mut Choices<'_>) -> Option<()> {
        match c.0.int_in_range(0..=8).ok()? {
            0 => c.of(&self.queues)?.finish(),
            1 => c.of(&self.queues)?.flush(),
            2 => c.of(&self.events)?.wait(),
            3 => c.of(&self.events)?.status().map(drop),
            4 => c.of(&self.events)?.duration().map(drop),
            5 => {
                let kept = c.of(&self.buffers)?.clone();
                c.of(&self.events)?.on_complete(move |_| drop(kept))
            }
            6 => c.take(&mut self.user_events)?.complete(),
            7 => c.take(&mut self.user_events)?.fail(c.any::<i8>()?.into()),
            _ => c.of(&self.kernels)?.set_indirect(&[c.of(&self.svm)?]),
        }
        .ok()
    }

    fn release(&mut self, c: &mut Choices<'_>) -> Option<()> {
        match c.0.int_in_range(0..=9).ok()? {
            0 => c.take(&mut self.guards).map(drop),
            1 => c.take(&mut self.buffers).map(drop),
            2 => c.take(&mut self.svm).map(drop),
            3 => c.take(&mut self.images).map(drop),
            4 => c.take(&mut self.kernels).map(drop),
            5 => c.take(&mut self.events).map(drop),
            6 => c.take(&mut self.user_events).map(drop),
            7 => c.take(&mut self.semaphores).map(drop),
            8 => c.take(&mut self.recordings).map(drop),
            _ => c.take(&mut self.queues).map(drop),
        }
    }
}
