//! Cuts one launch out of a recording.
//!
//! The recording is replayed on the simulator, which gives the launch's memory as it is before and after. Only the part
//! of each buffer that the launch touches is kept. `recipe` finds how its program was built, and `recording` and
//! `source` write the launch out.

mod recipe;
mod recording;
mod source;

use std::ops::{ControlFlow, Range};
use std::sync::{Arc, Mutex, PoisonError};
use std::{fmt, iter};

use clrig_compiler::ir::{ImageAccess, ParameterKind, Scalar};
use clrig_interp::image::Layout;
use clrig_interp::{Argument, Footprint, Memory, NdRange};
use clrig_mock::probe::Launching;

use crate::compare::{Command, Element, KernelFacts, Provenance};
use crate::error::{Error, Result};
use crate::play::{Halt, Listener, Seen, Tracer, Watcher};
use crate::replay::Replay;
use recipe::Recipe;

/// If a buffer has more runs of defined bytes than this, the gaps between them are sent too.
const MOST_RUNS: usize = 256;

/// One launch of a recording, with its program, its arguments and the data that it reads.
pub struct Extract {
    number: u64,
    profile: String,
    device: String,
    recipe: Recipe,
    launch: Alone,
}

struct Alone {
    kernel: String,
    range: NdRange,
    memories: Vec<Object>,
    /// Each argument, with its parameter's name.
    arguments: Vec<(String, Given)>,
}

/// A buffer or an image.
struct Object {
    size: usize,
    image: Option<Layout>,
    /// The bytes that it has before the launch, and those that the launch writes on the simulator, each run with its
    /// offset. An image's are whole, and have no gaps between their rows.
    before: Vec<(usize, Vec<u8>)>,
    after: Vec<(usize, Vec<u8>)>,
    is_written: bool,
    /// The type of the numbers that are written, or `None` if the result cannot be checked.
    ty: Option<Scalar>,
    /// What the recorded device wrote, as far as its host saw that.
    seen: Vec<(usize, Vec<u8>)>,
}

enum Given {
    Value(Vec<u8>),
    Local(usize),
    Null,
    /// These bytes of the object at a position.
    Memory(usize, Range<usize>),
    /// Whether it normalises, and its modes of addressing and of filtering.
    Sampler([u32; 3]),
}

/// Takes the launch when it comes.
struct Cutter {
    number: u64,
    taken: Option<Result<Alone>>,
}

impl Watcher for Cutter {
    fn launching(&mut self, command: Command, launching: Launching<'_, '_>, _: &Provenance) -> ControlFlow<()> {
        if command.launch == Some(self.number) && self.taken.is_none() {
            self.taken = Some(Alone::of(launching));
        }
        ControlFlow::Continue(())
    }
}

/// Gathers the recorded bytes that the launch wrote: each run with its argument's index and its offset in that.
struct Gatherer {
    number: u64,
    seen: Vec<(usize, usize, Vec<u8>)>,
    room: usize,
}

impl Listener for Gatherer {
    fn seen(&mut self, Seen { recorded, shown, .. }: Seen<'_>) -> Result<bool> {
        for (run, writer, offset) in shown.unwrap_or_default().written {
            if let (Some((.., index)), true) = (&writer.argument, writer.command.launch == Some(self.number)) {
                self.room = self.room.saturating_sub(run.len());
                self.seen.push((*index, offset, recorded[run].into()));
            }
        }
        Ok(self.room > 0)
    }
}

impl Replay {
    /// Cuts out the launch that has this number, counting from 1. Its inputs are those that it has on the simulator.
    pub fn extract(&self, number: u64) -> Result<Extract, Error> {
        let mut processes = self.processes();
        let Some((process, passed)) =
            processes.find(|(process, passed)| (passed.1 + 1..=passed.1 + process.launches).contains(&number))
        else {
            let launches: u64 = self.recording.processes.iter().map(|process| process.launches).sum();
            return Err(Error::Unusable(format!("there is no launch {number}; the recording has {launches}")));
        };
        let recipe = Recipe::of(&self.recording, process, number - passed.1, self.most_memory)?;
        let cutter = Arc::new(Mutex::new(Cutter { number, taken: None }));
        let mut gatherer = Gatherer { number, seen: Vec::new(), room: (self.most_memory / 4) as usize };
        let simulated = self.simulate(process, passed, Ok, Tracer::new(Some(cutter.clone()), false), &mut gatherer)?;
        let why = simulated.halt.and_then(Halt::obstacle);
        let why = why.as_deref().unwrap_or("it failed to be enqueued, or waits for something that never came");
        let taken = cutter.lock().unwrap_or_else(PoisonError::into_inner).taken.take();
        let mut launch = taken.unwrap_or(Err(Error::Unusable(format!("launch {number} does not run: {why}"))))?;
        for (index, offset, bytes) in gatherer.seen {
            if let Some((_, Given::Memory(object, part))) = launch.arguments.get(index) {
                launch.memories[*object].see(part.start + offset, bytes);
            }
        }
        let profile = process.devices.first().map(|(_, profile)| profile.clone()).unwrap_or_default();
        Ok(Extract { number, profile, device: process.device_name(), recipe, launch })
    }

    /// Lists the launches that run on the simulator, each with its number, its kernel's name and its global size.
    pub fn launches(&self) -> Result<Vec<(u64, String, Vec<usize>)>, Error> {
        struct Lister(Vec<(u64, String, Vec<usize>)>);
        impl Watcher for Lister {
            fn launching(&mut self, command: Command, it: Launching<'_, '_>, _: &Provenance) -> ControlFlow<()> {
                let (name, range) = (&it.executable.module().kernels[it.launch.kernel].name, it.launch.range);
                self.0.extend(
                    command.launch.map(|it| (it, name.clone(), range.global[..range.dimensions as usize].into())),
                );
                ControlFlow::Continue(())
            }
        }
        let lister = Arc::new(Mutex::new(Lister(Vec::new())));
        self.watch(lister.clone())?;
        let mut launches = std::mem::take(&mut lister.lock().unwrap_or_else(PoisonError::into_inner).0);
        launches.sort();
        Ok(launches)
    }
}

impl Alone {
    fn of(Launching { executable, launch, .. }: Launching<'_, '_>) -> Result<Self> {
        let module = executable.module();
        let no_room = |_| Error::Unusable("there is no memory for a copy of the launch".into());
        let (outcome, after) = executable.rehearse(launch, None).map_err(no_room)?;
        let (kernel, facts) = (&module.kernels[launch.kernel], KernelFacts::of(module, launch.kernel));
        // Each buffer's allocation becomes one object, and each image and each pointer into SVM becomes its own.
        let (mut memories, mut known, mut arguments) = (Vec::new(), Vec::new(), Vec::new());
        for (index, (argument, parameter)) in launch.arguments.iter().zip(&kernel.parameters).enumerate() {
            let mut add = |memory: usize, bytes: Range<usize>, image: Option<Layout>| {
                let key = (memory, bytes.clone(), image.is_some());
                let position = known.iter().position(|known| *known == key).unwrap_or(known.len());
                let footprint = outcome.footprints.get(memory).cloned().unwrap_or_default();
                let versions = [&*launch.memories[memory], &after[memory]];
                if position == known.len() {
                    known.push(key);
                    memories.push(Object::new(versions, bytes, image, footprint));
                }
                let is_output =
                    !parameter.is_const && !matches!(parameter.kind, ParameterKind::Image(_, ImageAccess::ReadOnly));
                if is_output && !facts.depends_on_order {
                    let element = image.map_or_else(|| facts.elements[index].clone(), Element::Pixel);
                    let leaf = element.leaf(0).filter(|_| !matches!(element, Element::Named(..)));
                    memories[position].ty = Some(leaf.map_or(Scalar::U8, |leaf| leaf.ty));
                }
                position
            };
            let given = match *argument {
                Argument::Value(ref bytes) => Given::Value(bytes.to_vec()),
                Argument::Local(size) => Given::Local(size),
                Argument::Sampler(bits) => {
                    Given::Sampler([bits & 1, 0x1130 + (bits >> 1 & 7), 0x1140 + (bits >> 5 & 1)])
                }
                Argument::Buffer(ref view) => {
                    Given::Memory(add(view.memory, 0..launch.memories[view.memory].size(), None), view.bytes.clone())
                }
                Argument::Image(ref view, layout) => {
                    Given::Memory(add(view.memory, view.bytes.clone(), Some(layout)), 0..0)
                }
                Argument::Address(address) => {
                    let holds = |(start, view): &&(u64, clrig_interp::View)| {
                        (*start..start + view.bytes.len() as u64).contains(&address)
                    };
                    launch.shared.iter().find(holds).map_or(Given::Null, |(start, view)| {
                        let bytes = view.bytes.start + (address - start) as usize..view.bytes.end;
                        Given::Memory(add(view.memory, bytes.clone(), None), 0..bytes.len())
                    })
                }
            };
            arguments.push((parameter.name.clone(), given));
        }
        // Objects that shared bytes are apart now, so neither gets what was written through the other.
        for (object, (memory, bytes, _)) in memories.iter_mut().zip(&known) {
            let sharers = known.iter().filter(|it| it.0 == *memory && it.1.start < bytes.end && bytes.start < it.1.end);
            object.ty = object.ty.filter(|_| sharers.count() == 1);
        }
        Ok(Self { kernel: kernel.name.clone(), range: launch.range, memories, arguments })
    }
}

impl Object {
    fn new([before, after]: [&Memory; 2], bytes: Range<usize>, image: Option<Layout>, touched: Footprint) -> Self {
        let read = |memory: &Memory, run: Range<usize>| {
            let mut contents = vec![0; run.len()];
            memory.read(run.start, &mut contents);
            (run.start - bytes.start, contents)
        };
        let hull = |lists: &[&Vec<Range<usize>>]| {
            let runs = || lists.iter().flat_map(|list| list.iter());
            let (start, end) =
                (runs().map(|run| run.start).min().unwrap_or(0), runs().map(|run| run.end).max().unwrap_or(0));
            Some(start.max(bytes.start)..end.min(bytes.end)).filter(|hull| !hull.is_empty())
        };
        let defined = |memory: &Memory, hull: Range<usize>| {
            let (mut runs, mut start) = (Vec::new(), hull.start);
            for gap in memory.undefined(hull.clone()).map(|(gap, _)| gap).chain(iter::once(hull.end..hull.end)) {
                runs.extend((start < gap.start).then_some(start..gap.start));
                start = gap.end;
            }
            runs
        };
        let Footprint { read: plain, written, atomically_read, atomically_written } = &touched;
        let (all, changed) =
            (hull(&[plain, written, atomically_read, atomically_written]), hull(&[written, atomically_written]));
        let is_written = changed.is_some();
        if let Some(layout) = image {
            let pixels = |memory| {
                (
                    0,
                    rows(layout)
                        .flat_map(|row| read(memory, bytes.start + row.start..bytes.start + row.end).1)
                        .collect::<Vec<_>>(),
                )
            };
            let is_whole = rows(layout)
                .all(|row| after.undefined(bytes.start + row.start..bytes.start + row.end).next().is_none());
            let before = Vec::from_iter((!defined(before, bytes.clone()).is_empty()).then(|| pixels(before)));
            let after = Vec::from_iter((is_written && is_whole).then(|| pixels(after)));
            return Self {
                size: rows(layout).map(|row| row.len()).sum(),
                image,
                before,
                after,
                is_written,
                ty: None,
                seen: Vec::new(),
            };
        }
        let mut inputs = all.map(|hull| defined(before, hull)).unwrap_or_default();
        if inputs.len() > MOST_RUNS {
            inputs = iter::once(inputs[0].start..inputs[inputs.len() - 1].end).collect();
        }
        let outputs = changed.into_iter().flat_map(|hull| defined(after, hull));
        let (after, before) =
            (outputs.map(|run| read(after, run)).collect(), inputs.into_iter().map(|run| read(before, run)).collect());
        Self { size: bytes.len(), image, before, after, is_written, ty: None, seen: Vec::new() }
    }

    /// Notes bytes that the recorded device gave, at an offset that counts the gaps between an image's rows.
    fn see(&mut self, offset: usize, bytes: Vec<u8>) {
        let Some(layout) = self.image else { return self.seen.push((offset, bytes)) };
        let mut packed = 0;
        for row in rows(layout) {
            let common = row.start.max(offset)..row.end.min(offset + bytes.len());
            if !common.is_empty() {
                self.seen.push((
                    packed + common.start - row.start,
                    bytes[common.start - offset..common.end - offset].into(),
                ));
            }
            packed += row.len();
        }
    }
}

/// Lists the rows of an image.
fn rows(layout: Layout) -> impl Iterator<Item = Range<usize>> {
    let starts = (0..layout.size[2])
        .flat_map(move |z| (0..layout.size[1]).map(move |y| y * layout.pitch[0] + z * layout.pitch[1]));
    starts.map(move |start| start..start + layout.size[0] * layout.format.pixel_size())
}

/// Gives the type, the width, the height, the depth and the array's size with which an image is created. An image over
/// a buffer is created as such, with its own buffer.
fn image_shape(layout: Layout) -> [usize; 5] {
    use clrig::raw::sys::*;
    use clrig_compiler::ir::ImageKind::*;
    let [x, y, z] = layout.size;
    let (kind, [height, depth, layers]) = match layout.kind {
        Image1d => (CL_MEM_OBJECT_IMAGE1D, [0, 0, 0]),
        Image1dBuffer => (CL_MEM_OBJECT_IMAGE1D_BUFFER, [0, 0, 0]),
        Image1dArray => (CL_MEM_OBJECT_IMAGE1D_ARRAY, [0, 0, y]),
        Image2d => (CL_MEM_OBJECT_IMAGE2D, [y, 0, 0]),
        Image2dArray => (CL_MEM_OBJECT_IMAGE2D_ARRAY, [y, 0, z]),
        Image3d => (CL_MEM_OBJECT_IMAGE3D, [y, z, 0]),
    };
    [kind as usize, x, height, depth, layers]
}

impl Extract {
    /// The name of the launch's kernel.
    pub fn kernel(&self) -> &str {
        &self.launch.kernel
    }
}

impl fmt::Debug for Extract {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Extract").field("kernel", &self.launch.kernel).finish_non_exhaustive()
    }
}
