//! The table of the objects that a launch's pointers can lead to, and of the allocations that hold them.

use std::borrow::Cow;
use std::mem::take;
use std::ops::{Deref, DerefMut};

use clrig_compiler::ir::{AddressSpace, ImageAccess, Module, ParameterKind, VariableId};

use crate::check::aliases::Aliases;
use crate::check::footprint::Touched;
use crate::check::image_writes::ImageWrites;
use crate::check::race::{History, Space};
use crate::lanes::Offsets;
use crate::launch::{Argument, Footprint, Launch, View};
use crate::memory::{Memory, OutOfMemory, Result};
use crate::object::{Object, ParameterId, Subject};
use crate::plan::Plan;
use crate::pointer;
use crate::worker::Register;

/// The alignment of the largest type, `long16`.
const LARGEST_ALIGNMENT: usize = 128;

/// A block of memory, and what the checks remember about it. Several objects may lie in one, as sub-buffers do.
pub(crate) struct Allocation<'a> {
    pub memory: HeldMemory<'a>,
    pub space: AddressSpace,
    /// The race check's record, if work-items share the memory.
    pub history: Option<Box<History>>,
    /// Whether the kernel has a way to write the memory. If it has none, reads cannot race, and they are not remembered
    /// until a write shows otherwise.
    pub may_change: bool,
    /// The bytes read and the bytes written, if the launch asked for footprints.
    pub touched: Option<Box<Touched>>,
}

/// A [`Memory`], and whom it belongs to.
pub(crate) enum HeldMemory<'a> {
    /// The memory lasts only as long as the launch.
    Own(Memory),
    /// The memory is one of [`Launch::memories`].
    Lent(&'a mut Memory),
    /// The memory is that of the program-scope variable with this number, and goes back to the [`ObjectCache`].
    Static(usize, Box<Memory>),
    /// The memory stands for that of another thread, and is copied at the latest when it is first written.
    Copied(Cow<'a, Memory>),
}

impl HeldMemory<'_> {
    /// Does as [`Memory::settle`] does, but copies nothing for it.
    #[inline(always)]
    pub fn settle(&mut self) {
        if self.is_unsettled() && !matches!(self, Self::Copied(Cow::Borrowed(_))) {
            self.deref_mut().settle();
        }
    }
}

impl Deref for HeldMemory<'_> {
    type Target = Memory;

    #[inline]
    fn deref(&self) -> &Memory {
        match self {
            Self::Own(memory) => memory,
            Self::Lent(memory) => memory,
            Self::Static(_, memory) => memory,
            Self::Copied(memory) => memory,
        }
    }
}

impl DerefMut for HeldMemory<'_> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Memory {
        match self {
            Self::Own(memory) => memory,
            Self::Lent(memory) => memory,
            Self::Static(_, memory) => memory,
            Self::Copied(memory) => memory.to_mut(),
        }
    }
}

/// The objects of one launch. Its methods resolve pointers and move bytes, and know nothing of races.
pub(crate) struct Objects<'a> {
    pub list: Vec<Object>,
    /// The launch's own memories come first, in their order.
    pub allocations: Vec<Allocation<'a>>,
    /// The lanes that each private variable has room for.
    pub lanes: usize,
    /// The pointer parameters that were given null.
    pub(super) null_arguments: Vec<ParameterId>,
    /// The pointer parameters that were given a host address, each with that address.
    addresses: Vec<(usize, u64)>,
    /// For each [object number](pointer::object) that a pointer can carry, the object's position in `list`.
    numbered: Vec<Option<u32>>,
    /// The object number of the kernel's first argument.
    first_argument: usize,
    /// The positions in `list` of the shared virtual memory, by ascending address.
    shared: Vec<usize>,
    /// The record of the arguments that overlap, if some may not share bytes.
    pub(super) aliases: Option<Box<Aliases>>,
    /// The record of the writes to `read_write` images, if the kernel has any.
    pub(super) image_writes: Option<Box<ImageWrites>>,
    module: &'a Module,
    cache: &'a mut ObjectCache,
    /// Scratch space for moving a value to or from a private variable: one piece of it, and where that piece lies.
    pub(super) piece: Register,
    pub(super) interleaved: Offsets,
}

/// What the launches of one executable take over from each other: the program-scope variables, and storage to use
/// again. With it, a launch pays nothing for the variables that it does not use.
#[derive(Default)]
pub(crate) struct ObjectCache {
    /// For each variable at program scope, its memory, unless a launch has taken it.
    statics: Vec<Option<Box<Memory>>>,
    list: Vec<Object>,
    numbered: Vec<Option<u32>>,
    #[expect(clippy::vec_box, reason = "they go to and from the allocations, and are large")]
    histories: Vec<Box<History>>,
}

impl ObjectCache {
    pub fn new(statics: Vec<Option<Box<Memory>>>) -> Self {
        Self { statics, ..Self::default() }
    }

    /// Makes a cache that has copies of the variables.
    pub fn try_clone(&self) -> Result<Self> {
        let copy = |memory: &Option<Box<Memory>>| memory.as_ref().map(|it| it.try_clone().map(Box::new)).transpose();
        self.statics.iter().map(copy).collect::<Result<_>>().map(Self::new)
    }
}

impl<'a> Objects<'a> {
    /// Makes a table that is empty until [`Self::bind`] is called.
    #[inline(always)]
    pub fn new(module: &'a Module, cache: &'a mut ObjectCache, lanes: usize) -> Self {
        let (allocations, null_arguments, addresses, shared, interleaved) = Default::default();
        let (list, numbered) = (take(&mut cache.list), take(&mut cache.numbered));
        let (first_argument, piece) = (module.variables.len(), Register::new(lanes));
        Self {
            list,
            allocations,
            lanes,
            null_arguments,
            addresses,
            numbered,
            first_argument,
            shared,
            aliases: None,
            image_writes: None,
            module,
            cache,
            piece,
            interleaved,
        }
    }

    /// Adds the launch's memories and arguments, and allocates the kernel's private and local variables.
    pub fn bind<'launch: 'a>(&mut self, plan: &Plan, launch: Launch<'launch>) -> Result {
        let memories = launch.memories.len();
        self.numbered.resize(self.first_argument + launch.arguments.len(), None);
        self.allocations.reserve_exact(memories + plan.variables.len() + plan.statics.len());
        for memory in launch.memories {
            let touched = launch.footprints.then(|| Box::new(Touched::new(memory.size())));
            let added = self.add_allocation(HeldMemory::Lent(memory), AddressSpace::Global);
            (self.allocations[added].touched, self.allocations[added].may_change) = (touched, false);
        }
        for (id, origin) in &plan.variables {
            let variable = &self.module.variables[id.index()];
            let bytes = match variable.space {
                AddressSpace::Private => variable.size.next_multiple_of(4).saturating_mul(self.lanes as u64),
                _ => variable.size,
            };
            let memory = Memory::fresh(usize::try_from(bytes).map_err(|_| OutOfMemory)?, origin.clone())?;
            self.add_variable(*id, HeldMemory::Own(memory));
        }
        plan.statics.iter().for_each(|&id| self.admit_static(pointer::to_variable(id)));
        for index in 0..launch.arguments.len() {
            self.add_argument(plan, launch.arguments, ParameterId { kernel: launch.kernel, index })?;
        }
        for (address, view) in launch.shared {
            self.shared.push(self.list.len());
            self.allocations[view.memory].may_change |= view.writable;
            self.list.push(Object { base: *address, ..self.of_view(view, Subject::SharedVirtual) });
        }
        // A kernel usually writes a few words for each work-item.
        let expected = launch.range.global.iter().fold(16, |bytes: usize, &items| bytes.saturating_mul(items));
        for allocation in &mut self.allocations[..memories] {
            allocation.memory.expect_writes(if allocation.may_change { expected } else { 0 });
        }
        self.shared.sort_by_key(|&position| self.list[position].base);
        // GL lets a shader reach the same bytes in several ways, and read its own writes to an image.
        if !self.module.is_shader {
            self.watch_arguments(plan, &self.module.kernels[launch.kernel].parameters, memories);
        }
        Ok(())
    }

    /// Takes over another table's objects, and leaves their allocations to the caller.
    pub(super) fn copy_table(&mut self, other: &Objects) {
        (self.list, self.numbered, self.shared) = (other.list.clone(), other.numbered.clone(), other.shared.clone());
        (self.null_arguments, self.addresses) = (other.null_arguments.clone(), other.addresses.clone());
        self.image_writes = other.image_writes.as_ref().map(|_| Box::default());
    }

    /// Whether the arguments call for no more than the checks that every access gets.
    pub fn are_plain(&self) -> bool {
        self.shared.is_empty() && self.addresses.is_empty() && self.aliases.is_none() && self.image_writes.is_none()
    }

    /// Whether the kernel has any local memory.
    pub fn has_local(&self) -> bool {
        self.allocations.iter().any(|allocation| allocation.space == AddressSpace::Local)
    }

    /// Whether the kernel can reach shared virtual memory.
    pub(super) fn has_shared(&self) -> bool {
        !self.shared.is_empty()
    }

    /// Adds the program-scope variable that a pointer came from, if this is its first use in the launch.
    pub fn admit_static(&mut self, pointer: u64) {
        let Some(number) = pointer::object(pointer) else { return };
        if let Some(memory) = self.cache.statics.get_mut(number).and_then(Option::take) {
            self.add_variable(VariableId(number as u32), HeldMemory::Static(number, memory));
        }
    }

    pub(super) fn add_allocation(&mut self, memory: HeldMemory<'a>, space: AddressSpace) -> usize {
        let history = Space::of(space).map(|space| {
            let mut history = self.cache.histories.pop().unwrap_or_default();
            history.reset(space, memory.size());
            history
        });
        self.allocations.push(Allocation { memory, space, history, may_change: true, touched: None });
        self.allocations.len() - 1
    }

    fn add_numbered(&mut self, number: usize, object: Object) {
        self.numbered[number] = Some(self.list.len() as u32);
        // A device may use the host's memory where it lies, so a pointer into it is aligned no better than the host's.
        let host_address = self.allocations[object.allocation].memory.host_address();
        let skew = host_address.map_or(0, |address| (address + object.start) % LARGEST_ALIGNMENT);
        self.list.push(Object { base: pointer::to_object(number) + skew as u64, ..object });
    }

    /// Describes the object that a view shows. The caller gives it its `base`.
    fn of_view(&self, view: &View, subject: Subject) -> Object {
        Object {
            base: 0,
            size: view.bytes.len(),
            allocation: view.memory,
            start: view.bytes.start,
            space: self.allocations[view.memory].space,
            readable: view.readable,
            writable: view.writable && !view.is_const,
            is_const: (view.writable || view.ignores_flags) && view.is_const,
            ignores_flags: view.ignores_flags,
            is_part: view.bytes.len() < self.allocations[view.memory].memory.size(),
            subject,
            image: None,
        }
    }

    /// Adds an allocation, and describes the one object that it holds.
    fn whole(&mut self, memory: HeldMemory<'a>, size: usize, space: AddressSpace, subject: Subject) -> Object {
        let (memory, writable) = (self.add_allocation(memory, space), space != AddressSpace::Constant);
        let view = View { memory, bytes: 0..size, readable: true, writable, is_const: false, ignores_flags: false };
        self.of_view(&view, subject)
    }

    fn add_variable(&mut self, id: VariableId, memory: HeldMemory<'a>) {
        let variable = &self.module.variables[id.index()];
        let object = self.whole(memory, variable.size as usize, variable.space, Subject::Variable(id));
        self.add_numbered(id.index(), object);
    }

    fn add_argument(&mut self, plan: &Plan, arguments: &[Argument], id: ParameterId) -> Result {
        let (index, subject) = (id.index, Subject::Argument(id));
        let object = match (&arguments[index], self.module.kernels[id.kernel].parameters[index].kind) {
            (Argument::Buffer(view), ParameterKind::Pointer(space)) => {
                self.allocations[view.memory].may_change |= plan.written[index] && space != AddressSpace::Constant;
                // Two arguments that are the same buffer share one object, since pointers to it must compare equal.
                let same = |other: &Argument| matches!(other, Argument::Buffer(other) if other == view);
                if let Some(earlier) = arguments[..index].iter().position(same) {
                    self.numbered[self.first_argument + index] = self.numbered[self.first_argument + earlier];
                    return Ok(());
                }
                self.of_view(view, subject)
            }
            (Argument::Image(view, layout), kind) => {
                self.allocations[view.memory].may_change |=
                    !matches!(kind, ParameterKind::Image(_, ImageAccess::ReadOnly));
                Object { image: Some(*layout), ..self.of_view(view, subject) }
            }
            (&Argument::Local(size), _) => {
                let origin = plan.local_arguments[index].clone().expect("only a local pointer is given local memory");
                self.whole(HeldMemory::Own(Memory::fresh(size, origin)?), size, AddressSpace::Local, subject)
            }
            (Argument::Value(bytes), ParameterKind::Aggregate { .. }) => {
                let memory = HeldMemory::Own(Memory::from_bytes(bytes.to_vec()));
                self.whole(memory, bytes.len(), AddressSpace::Constant, subject)
            }
            (&Argument::Address(address @ 1..), _) => {
                self.addresses.push((index, address));
                return Ok(());
            }
            (argument, _) => {
                self.null_arguments.extend(matches!(argument, Argument::Address(0)).then_some(id));
                return Ok(());
            }
        };
        self.add_numbered(self.first_argument + index, object);
        Ok(())
    }

    /// Returns a pointer to the object that an argument gave, or null if it gave none.
    pub fn argument_pointer(&self, index: usize) -> u64 {
        self.numbered[self.first_argument + index].map_or(0, |position| self.list[position as usize].base)
    }

    /// Returns the position of the object that an argument leads to.
    pub(super) fn argument_object(&self, index: usize) -> Option<usize> {
        let address = self.addresses.iter().find(|&&(given, _)| given == index);
        self.find(address.map_or_else(|| self.argument_pointer(index), |&(_, address)| address))
    }

    /// Returns the position of the object that a pointer came from. For a host address, that is the nearest allocation
    /// of shared virtual memory.
    #[inline]
    pub fn find(&self, pointer: u64) -> Option<usize> {
        match pointer::object(pointer).and_then(|number| *self.numbered.get(number)?) {
            Some(position) => Some(position as usize),
            None => self.find_shared(pointer),
        }
    }

    fn find_shared(&self, address: u64) -> Option<usize> {
        /// How far outside an allocation an address may be, and still be taken for a pointer that came from it.
        const MAX_DISTANCE: u64 = 1 << 20;
        let above = self.shared.partition_point(|&position| self.list[position].base <= address);
        let distance = |position: usize| {
            let Object { base, size, .. } = self.list[position];
            if address < base { base - address } else { (address - base + 1).saturating_sub(size as u64) }
        };
        let neighbours = self.shared[above.saturating_sub(1)..].iter().take(2).copied();
        neighbours.min_by_key(|&position| distance(position)).filter(|&position| distance(position) <= MAX_DISTANCE)
    }

    /// Makes local memory uninitialised, since each work-group has its own, and forgets the last batch's pixels.
    pub(super) fn begin_batch(&mut self) {
        if let Some(writes) = &mut self.image_writes {
            writes.begin_batch();
        }
        for allocation in self.allocations.iter_mut().filter(|allocation| allocation.space == AddressSpace::Local) {
            let size = allocation.memory.size();
            allocation.memory.forget(0..size);
        }
    }

    pub(super) fn clear_histories(&mut self) {
        for history in self.allocations.iter_mut().filter_map(|allocation| allocation.history.as_mut()) {
            history.clear();
        }
    }

    /// Ends the launch, and gives back to the cache what came from it. Returns the footprints of those of the
    /// launch's own `memories` that have one.
    #[inline]
    pub fn finish(&mut self, memories: usize) -> Vec<Footprint> {
        let mut footprints = Vec::new();
        for allocation in self.allocations.iter_mut().take(memories) {
            allocation.memory.compact();
            if let Some(touched) = allocation.touched.take() {
                footprints.push(touched.into_footprint());
            }
        }
        for allocation in self.allocations.drain(..) {
            self.cache.histories.extend(allocation.history.filter(|history| history.is_small()));
            if let HeldMemory::Static(number, memory) = allocation.memory {
                self.cache.statics[number] = Some(memory);
            }
        }
        for object in self.list.drain(..) {
            if let Subject::Variable(id) = object.subject {
                self.numbered[id.index()] = None;
            }
        }
        self.numbered.truncate(self.first_argument);
        self.cache.list = take(&mut self.list);
        self.cache.numbered = take(&mut self.numbered);
        footprints
    }
}
