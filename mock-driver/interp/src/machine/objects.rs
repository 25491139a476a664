//! The objects that a launch's pointers can name, and the memory behind them.

use std::mem::take;
use std::ops::{Deref, DerefMut};

use clrig_compiler::ir::{AddressSpace, Kernel, Module, ParameterKind, Variable, VariableId};

use crate::check::footprint::ByteSet;
use crate::check::order::Space;
use crate::check::race::History;
use crate::image::Layout;
use crate::launch::{Argument, Footprint, Launch, View};
use crate::memory::{Memory, OutOfMemory};
use crate::plan::Plan;
use crate::pointer;

/// What the source or the host calls an object.
#[derive(Clone, Copy, Debug)]
pub(super) enum Subject {
    Variable(VariableId),
    Argument(usize),
    SharedVirtual,
}

/// What one pointer may reach: a variable, an argument or an allocation of shared virtual memory.
#[derive(Clone, Copy, Debug)]
pub(super) struct Object {
    /// A pointer to its first byte.
    pub base: u64,
    pub size: usize,
    /// An index into [`Objects::stores`].
    pub store: usize,
    /// Where it starts in its store.
    pub start: usize,
    pub space: AddressSpace,
    pub readable: bool,
    pub writable: bool,
    pub subject: Subject,
    pub image: Option<Layout>,
}

/// An allocation, and what the checks remember about it. Several objects may lie in one.
pub(super) struct Store<'a> {
    pub memory: Held<'a>,
    pub space: AddressSpace,
    /// For memory that work-items share.
    pub history: Option<Box<History>>,
    /// Whether the kernel has a way to write it. If not, reads cannot race, and are not remembered until a write
    /// shows otherwise.
    pub may_change: bool,
    /// The bytes read and the bytes written.
    pub touched: Option<Box<[ByteSet; 2]>>,
}

pub(super) enum Held<'a> {
    Own(Memory),
    Lent(&'a mut Memory),
}

impl Deref for Held<'_> {
    type Target = Memory;

    #[inline]
    fn deref(&self) -> &Memory {
        match self {
            Self::Own(memory) => memory,
            Self::Lent(memory) => memory,
        }
    }
}

impl DerefMut for Held<'_> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Memory {
        match self {
            Self::Own(memory) => memory,
            Self::Lent(memory) => memory,
        }
    }
}

pub(super) struct Objects<'a> {
    pub list: Vec<Object>,
    /// The launch's memories come first.
    pub stores: Vec<Store<'a>>,
    /// The lanes that each private variable has room for.
    pub lanes: usize,
    /// The pointer parameters that were given null.
    pub null_arguments: Vec<usize>,
    /// The position in `list` of each number that a pointer can carry.
    numbered: Vec<Option<u32>>,
    first_argument: usize,
    /// The positions of shared virtual memory, by ascending address.
    shared: Vec<usize>,
    #[expect(clippy::vec_box, reason = "as in `Directory`")]
    spare_histories: Vec<Box<History>>,
}

/// The storage of [`Objects`] that no launch's lifetime is tied to.
#[derive(Default)]
pub(super) struct Directory {
    list: Vec<Object>,
    numbered: Vec<Option<u32>>,
    #[expect(clippy::vec_box, reason = "they go to and from the stores, and are large")]
    histories: Vec<Box<History>>,
}

impl<'a> Objects<'a> {
    /// With nothing in it until [`Self::bind`].
    #[inline(always)]
    pub fn new(Directory { list, numbered, histories }: Directory, lanes: usize) -> Self {
        let (stores, null_arguments, shared) = Default::default();
        Self { list, stores, lanes, null_arguments, numbered, first_argument: 0, shared, spare_histories: histories }
    }

    pub fn bind<'launch: 'a>(
        &mut self,
        module: &Module,
        plan: &Plan,
        statics: &'a mut [(VariableId, Memory)],
        launch: Launch<'launch>,
    ) -> Result<(), OutOfMemory> {
        self.first_argument = module.variables.len();
        self.numbered.resize(self.first_argument + launch.arguments.len(), None);
        self.stores.reserve_exact(launch.memories.len() + statics.len() + plan.variables.len());
        for memory in launch.memories {
            let touched = launch.footprints.then(|| Box::new([0; 2].map(|_| ByteSet::new(memory.size()))));
            let store = self.add_store(Held::Lent(memory), AddressSpace::Global);
            (self.stores[store].touched, self.stores[store].may_change) = (touched, false);
        }
        for (id, memory) in statics {
            self.add_variable(*id, &module.variables[id.index()], Held::Lent(memory));
        }
        for (id, origin) in &plan.variables {
            let variable = &module.variables[id.index()];
            let bytes = match variable.space {
                AddressSpace::Private => variable.size.next_multiple_of(4).saturating_mul(self.lanes as u64),
                _ => variable.size,
            };
            let memory = Memory::fresh(usize::try_from(bytes).map_err(|_| OutOfMemory)?, origin.clone())?;
            self.add_variable(*id, variable, Held::Own(memory));
        }
        for index in 0..launch.arguments.len() {
            self.add_argument(plan, &module.kernels[launch.kernel], launch.arguments, index)?;
        }
        for (address, view) in launch.shared {
            self.shared.push(self.list.len());
            self.stores[view.memory].may_change |= view.writable;
            self.list.push(Object { base: *address, ..Object::of_view(view, Subject::SharedVirtual) });
        }
        self.shared.sort_by_key(|&position| self.list[position].base);
        Ok(())
    }

    fn add_store(&mut self, memory: Held<'a>, space: AddressSpace) -> usize {
        let shared = match space {
            AddressSpace::Global => Some(Space::Global),
            AddressSpace::Local => Some(Space::Local),
            AddressSpace::Private | AddressSpace::Constant => None,
        };
        let history = shared.map(|space| match self.spare_histories.pop() {
            Some(mut history) => {
                history.reuse(space, memory.size());
                history
            }
            None => Box::new(History::new(space, memory.size())),
        });
        self.stores.push(Store { memory, space, history, may_change: true, touched: None });
        self.stores.len() - 1
    }

    fn add_numbered(&mut self, number: usize, object: Object) {
        self.numbered[number] = Some(self.list.len() as u32);
        self.list.push(Object { base: pointer::to_object(number), ..object });
    }

    /// An object that is the whole of a new store.
    fn whole(&mut self, memory: Held<'a>, size: usize, space: AddressSpace, subject: Subject) -> Object {
        let memory = self.add_store(memory, space);
        let view = View { memory, bytes: 0..size, readable: true, writable: space != AddressSpace::Constant };
        Object { space, ..Object::of_view(&view, subject) }
    }

    fn add_variable(&mut self, id: VariableId, variable: &Variable, memory: Held<'a>) {
        let object = self.whole(memory, variable.size as usize, variable.space, Subject::Variable(id));
        self.add_numbered(id.index(), object);
    }

    fn add_argument(
        &mut self,
        plan: &Plan,
        kernel: &Kernel,
        arguments: &[Argument],
        index: usize,
    ) -> Result<(), OutOfMemory> {
        let (parameter, subject) = (&kernel.parameters[index], Subject::Argument(index));
        let object = match (&arguments[index], parameter.kind) {
            (Argument::Buffer(view), ParameterKind::Pointer(space)) => {
                self.stores[view.memory].may_change |=
                    plan.written[index] && !parameter.is_const && space != AddressSpace::Constant;
                // Pointers to one buffer must compare equal.
                let same = |other: &Argument| matches!(other, Argument::Buffer(other) if other == view);
                if let Some(earlier) = arguments[..index].iter().position(same) {
                    self.numbered[self.first_argument + index] = self.numbered[self.first_argument + earlier];
                    return Ok(());
                }
                Object::of_view(view, subject)
            }
            (Argument::Image(view, layout), kind) => {
                let read_only = matches!(kind, ParameterKind::Image(_, clrig_compiler::ir::ImageAccess::ReadOnly));
                self.stores[view.memory].may_change |= !read_only;
                Object { image: Some(*layout), ..Object::of_view(view, subject) }
            }
            (&Argument::Local(size), _) => {
                let origin = plan.local_arguments[index].clone().expect("only a local pointer is given local memory");
                let memory = Memory::fresh(size, origin)?;
                self.whole(Held::Own(memory), size, AddressSpace::Local, subject)
            }
            (Argument::Value(bytes), ParameterKind::Aggregate { .. }) => {
                self.whole(Held::Own(Memory::from_bytes(bytes.to_vec())), bytes.len(), AddressSpace::Constant, subject)
            }
            (argument, _) => {
                self.null_arguments.extend(matches!(argument, Argument::Address(0)).then_some(index));
                return Ok(());
            }
        };
        self.add_numbered(self.first_argument + index, object);
        Ok(())
    }

    pub fn argument_pointer(&self, index: usize) -> u64 {
        self.numbered[self.first_argument + index].map_or(0, |position| self.list[position as usize].base)
    }

    /// The position of the object that a pointer came from. For a host address, that is the nearest allocation.
    #[inline]
    pub fn find(&self, pointer: u64) -> Option<usize> {
        match pointer::object(pointer).and_then(|number| *self.numbered.get(number)?) {
            Some(position) => Some(position as usize),
            None => self.find_shared(pointer),
        }
    }

    fn find_shared(&self, address: u64) -> Option<usize> {
        /// How far a pointer may stray and still be blamed on an allocation.
        const REACH: u64 = 1 << 20;
        let above = self.shared.partition_point(|&position| self.list[position].base <= address);
        let distance = |position: usize| {
            let Object { base, size, .. } = self.list[position];
            if address < base { base - address } else { (address - base + 1).saturating_sub(size as u64) }
        };
        let neighbours = self.shared[above.saturating_sub(1)..].iter().take(2).copied();
        neighbours.min_by_key(|&position| distance(position)).filter(|&position| distance(position) <= REACH)
    }

    /// Gives the next batch local memory of its own.
    pub fn begin_batch(&mut self) {
        for store in self.stores.iter_mut().filter(|store| store.space == AddressSpace::Local) {
            let size = store.memory.size();
            store.memory.forget(0..size);
        }
    }

    pub fn clear_histories(&mut self) {
        self.stores.iter_mut().filter_map(|store| store.history.as_deref_mut()).for_each(History::clear);
    }

    /// Tidies the launch's own `memories`, and gives their footprints if those were kept.
    #[inline]
    pub fn finish(&mut self, memories: usize) -> (Vec<Footprint>, Directory) {
        let mut footprints = Vec::new();
        for store in self.stores.iter_mut().take(memories) {
            store.memory.compact();
            if let Some([read, written]) = store.touched.as_deref() {
                footprints.push(Footprint { read: read.ranges(), written: written.ranges() });
            }
        }
        for history in self.stores.iter_mut().filter_map(|store| store.history.take()) {
            if history.is_small() {
                self.spare_histories.push(history);
            }
        }
        self.list.clear();
        self.numbered.clear();
        let (list, numbered) = (take(&mut self.list), take(&mut self.numbered));
        (footprints, Directory { list, numbered, histories: take(&mut self.spare_histories) })
    }
}

impl Object {
    fn of_view(view: &View, subject: Subject) -> Self {
        let View { memory: store, readable, writable, ref bytes } = *view;
        let (start, size) = (bytes.start, bytes.len());
        Self { base: 0, size, store, start, space: AddressSpace::Global, readable, writable, subject, image: None }
    }
}
