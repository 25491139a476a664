//! The objects of one simulator: their handles, reference counts and lifetimes.
//!
//! Two counts keep an object alive. *References* are the host's, and change with `clRetain*` and `clRelease*`. *Holds*
//! are the simulator's own: a kernel holds its program, and a command holds its buffers until it has run. An object is
//! destroyed when both counts are zero.
//!
//! Its handle is stale as soon as the host has released its last reference, even if the object is still held. The
//! exception is a handle that was *lent*, that is, given out by a query such as `CL_KERNEL_PROGRAM`. The host has no
//! reference for such a handle, so it stays valid for as long as the object lives.

use std::any::{Any, TypeId};
use std::cell::Cell;
use std::collections::VecDeque;
use std::fmt;
use std::marker::PhantomData;
use std::ops::{Index, IndexMut};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use clrig::raw::sys::cl_int;
use clrig_interp::{HostObject, Origin};
use smallvec::SmallVec;

use super::error::{ClResult, Rejection, rejection};
use super::handle::{Handle, Lease};
use crate::report::{Finding, HostCall, Kind};

/// The number of destroyed objects that keep their slots and handles, so that a late use is reported as a use after
/// release.
const QUARANTINE: usize = 1 << 16;

/// A type that the table can store.
pub trait Object: Any + Send {
    /// What reports call an object of this type.
    const NOUN: &str;
    /// The error code for a handle that should be of this type and is not.
    const INVALID: cl_int;

    /// Gives what reports call this one object, which may be more exact than [`Self::NOUN`].
    fn noun(&self) -> &'static str {
        Self::NOUN
    }
}

/// Implements [`Object`] for a type, given its noun and the error code for a handle that is not of that type.
macro_rules! object_type {
    ($Type:ty, $noun:literal, $invalid:expr) => {
        impl $crate::core::base::Object for $Type {
            const NOUN: &str = $noun;
            const INVALID: i32 = $invalid;
        }
    };
}
pub(crate) use object_type;

/// The name of an object in reports. For example, `buffer 2` is the second buffer that was created.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Label {
    pub noun: &'static str,
    pub number: u64,
    pub created: HostCall,
}

impl fmt::Display for Label {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} {}", self.noun, self.number)
    }
}

impl Label {
    /// Gives the origin to which a finding traces the object's uninitialised bytes.
    pub fn as_origin(self) -> Origin {
        Arc::new(Created(self))
    }
}

/// Shows an object together with the call that created it.
struct Created(Label);

impl fmt::Display for Created {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}, created by {}", self.0, self.0.created)
    }
}

impl HostObject for Created {
    fn creation(&self) -> String {
        self.0.created.key()
    }
}

impl Finding {
    /// Adds an object to the finding, with a note of the call that created it.
    pub(crate) fn involving(self, object: Label) -> Self {
        self.object(object.to_string(), object.created)
    }
}

/// Identifies an object of any type. Slots are reused but serial numbers are not, so an id never comes to mean another
/// object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct AnyId {
    pub serial: u64,
    slot: usize,
}

/// Identifies an object of type `T`.
pub struct Id<T>(pub AnyId, PhantomData<fn() -> T>);

impl<T> Clone for Id<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Id<T> {}

impl<T> PartialEq for Id<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

/// What the table knows of one object. It outlasts the object while the handle is in quarantine.
struct Slot {
    serial: u64,
    label: Label,
    type_id: TypeId,
    /// The object, or `None` once it has been destroyed.
    object: Option<Box<dyn Any + Send>>,
    /// The cell behind the object's handle, which is taken when the handle is first needed.
    lease: Option<Lease>,
    references: u32,
    /// The number of holds on this object.
    holders: usize,
    /// The other objects that this one holds.
    holds: SmallVec<[AnyId; 1]>,
    is_lent: bool,
    may_leak: bool,
    last_release: Option<HostCall>,
    /// The number of commands that had been enqueued when the object was created.
    commands_before: u64,
    /// The serial number of the newest object at the time when a call or a command last named this one.
    last_use: Cell<u64>,
}

/// An object that the host still has to release.
pub struct Unreleased {
    pub id: AnyId,
    pub label: Label,
    pub references: u32,
    /// Whether the host still has a reference to the object's context too. A context counts as its own.
    pub has_context: bool,
    /// The number of commands that had been enqueued when the object was created.
    pub commands_before: u64,
    /// The serial number of the newest object at the time when a call or a command last named this one.
    pub last_use: u64,
}

impl Slot {
    fn is_usable(&self) -> bool {
        self.references > 0 || (self.is_lent && self.holders > 0)
    }
}

/// Owns all the objects of a simulator. Index it with an [`Id`] to reach one.
#[derive(Default)]
pub struct ObjectTable {
    /// The number by which a handle's cell tells this table from those of other simulators.
    owner: u64,
    slots: Vec<Slot>,
    free: Vec<usize>,
    /// The objects that have no reference and no hold, and that [`Self::next_dead`] has yet to give out.
    dying: VecDeque<AnyId>,
    /// The slots of destroyed objects, oldest first.
    quarantine: VecDeque<usize>,
    /// The number of objects that have been created under each noun.
    counts: Vec<(&'static str, u64)>,
    serial: u64,
    /// The number of commands that have been enqueued.
    commands: u64,
}

impl ObjectTable {
    pub fn new() -> Self {
        static OWNERS: AtomicU64 = AtomicU64::new(1);
        Self { owner: OWNERS.fetch_add(1, Ordering::Relaxed), ..Self::default() }
    }

    /// Gives the label that the next object with this noun will have.
    pub fn next_label(&self, noun: &'static str, created: HostCall) -> Label {
        Label { noun, number: self.counter(noun).map_or(0, |at| self.counts[at].1) + 1, created }
    }

    fn counter(&self, noun: &str) -> Option<usize> {
        self.counts.iter().rposition(|&(known, _)| known == noun)
    }

    /// Adds an object with one reference. It holds the objects in `holds` for as long as it lives. The first of
    /// those is its context, or the object that it was made from.
    pub fn insert<T: Object>(&mut self, object: T, holds: &[AnyId], created: HostCall) -> Id<T> {
        for &held in holds {
            self.hold(held);
        }
        let noun = object.noun();
        let counter = self.counter(noun).unwrap_or_else(|| {
            self.counts.push((noun, 0));
            self.counts.len() - 1
        });
        self.counts[counter].1 += 1;
        let label = Label { noun, number: self.counts[counter].1, created };
        self.serial += 1;
        let slot = Slot {
            serial: self.serial,
            label,
            type_id: TypeId::of::<T>(),
            object: Some(Box::new(object)),
            lease: None,
            references: 1,
            holders: 0,
            holds: SmallVec::from_slice(holds),
            is_lent: false,
            may_leak: false,
            last_release: None,
            commands_before: self.commands,
            last_use: Cell::new(self.serial),
        };
        let index = self.free.pop().unwrap_or(self.slots.len());
        match self.slots.get_mut(index) {
            Some(vacant) => *vacant = slot,
            None => self.slots.push(slot),
        }
        Id(AnyId { serial: self.serial, slot: index }, PhantomData)
    }

    pub fn handle<T>(&mut self, id: Id<T>) -> Handle {
        self.slots[id.0.slot].lease.get_or_insert_with(|| Lease::new(self.owner, id.0.slot)).handle()
    }

    /// Gives the handle for a query or a callback. From now on it is valid without a reference, for as long as the
    /// object lives.
    pub fn lend<T>(&mut self, id: Id<T>) -> Handle {
        self.slots[id.0.slot].is_lent = true;
        self.handle(id)
    }

    /// Finds the object behind a handle, or rejects the call. `argument` is the C parameter's name, for the message.
    #[inline]
    pub fn find<T: Object>(&self, handle: Handle, argument: &str) -> ClResult<Id<T>> {
        match handle.resolve().filter(|&(owner, _)| owner == self.owner).map(|(_, index)| (&self.slots[index], index)) {
            Some((slot, index)) if slot.type_id == TypeId::of::<T>() && slot.is_usable() => {
                slot.last_use.set(self.serial);
                Ok(Id(AnyId { serial: slot.serial, slot: index }, PhantomData))
            }
            _ => Err(self.refusal(handle, argument, TypeId::of::<T>(), T::NOUN, T::INVALID)),
        }
    }

    /// Explains why a handle is not that of a usable object of the wanted type.
    #[cold]
    fn refusal(&self, handle: Handle, argument: &str, wanted: TypeId, noun: &str, code: cl_int) -> Rejection {
        match handle.resolve() {
            _ if handle == Handle::NULL => rejection!(code, "`{argument}` is null, and must be a valid {noun}"),
            None => rejection!(code, "`{argument}` is {:#x}, which is no handle, and must be a valid {noun}", handle.0),
            Some((owner, _)) if owner != self.owner => rejection!(code, "`{argument}` belongs to another simulator"),
            Some((_, slot)) => match self.slots[slot] {
                Slot { serial, label, type_id, .. } if type_id == wanted => {
                    let id = AnyId { serial, slot };
                    Rejection::with(code, self.use_after_release(id, label, &format!("`{argument}`")))
                }
                Slot { label, .. } => rejection!(code, "`{argument}` is {label}, and must be a valid {noun}"),
            },
        }
    }

    /// Rejects the use of an object that the host has released. `role` describes the use, for the message.
    pub fn require_usable(&self, id: AnyId, label: Label, code: cl_int, role: impl Fn() -> String) -> ClResult {
        match self.slot(id) {
            Some(slot) if slot.is_usable() => Ok(()),
            _ => Err(Rejection::with(code, self.use_after_release(id, label, &role()))),
        }
    }

    #[cold]
    fn use_after_release(&self, id: AnyId, label: Label, role: &str) -> Finding {
        let message = format!("{role} is {label}, which the host has already released");
        let finding =
            Finding::on_host(Kind::UseAfterRelease, &format!("{} as {role}", label.noun), message).involving(label);
        match self.slot(id).and_then(|slot| slot.last_release) {
            Some(release) => finding.also(format!("its last reference was released by {release}"), release),
            None => finding,
        }
    }

    fn slot(&self, id: AnyId) -> Option<&Slot> {
        Some(&self.slots[id.slot]).filter(|slot| slot.serial == id.serial)
    }

    pub fn label<T>(&self, id: Id<T>) -> Label {
        self.slots[id.0.slot].label
    }

    pub fn references<T>(&self, id: Id<T>) -> u32 {
        self.slots[id.0.slot].references
    }

    /// Gives the answer to a `CL_*_REFERENCE_COUNT` query, which is at least 1 even if only holds keep the object
    /// alive.
    pub fn reference_count<T>(&self, id: Id<T>) -> u32 {
        self.references(id).max(1)
    }

    pub fn holders<T>(&self, id: Id<T>) -> usize {
        self.slots[id.0.slot].holders
    }

    pub fn retain<T>(&mut self, id: Id<T>) {
        let references = &mut self.slots[id.0.slot].references;
        *references = references.saturating_add(1);
    }

    /// Takes away one of the host's references, or rejects the call if the host has none.
    pub fn release<T: Object>(&mut self, id: Id<T>, argument: &str, call: HostCall) -> ClResult {
        let slot = &mut self.slots[id.0.slot];
        let Some(references) = slot.references.checked_sub(1) else {
            let finding = self.use_after_release(id.0, self.label(id), &format!("`{argument}`"));
            return Err(Rejection::with(T::INVALID, finding.note("a handle from a query carries no reference")));
        };
        (slot.references, slot.last_release) = (references, Some(call));
        self.mark_dead_if_unused(id.0);
        Ok(())
    }

    pub fn hold(&mut self, id: AnyId) {
        let slot = &mut self.slots[id.slot];
        slot.holders += 1;
        slot.last_use.set(self.serial);
    }

    /// Has `holder` hold another object for the rest of its life.
    pub fn add_hold(&mut self, holder: AnyId, held: AnyId) {
        self.hold(held);
        self.slots[holder.slot].holds.push(held);
    }

    /// Counts a command that is being enqueued, for [`Unreleased::commands_before`].
    pub fn count_command(&mut self) {
        self.commands += 1;
    }

    pub fn drop_hold(&mut self, id: AnyId) {
        self.slots[id.slot].holders -= 1;
        self.mark_dead_if_unused(id);
    }

    fn mark_dead_if_unused(&mut self, id: AnyId) {
        let slot = &self.slots[id.slot];
        if slot.references == 0 && slot.holders == 0 {
            self.dying.push_back(id);
        }
    }

    pub fn has_dead(&self) -> bool {
        !self.dying.is_empty()
    }

    /// Takes out the next object to destroy, and drops its holds. That may make more objects due for destruction.
    pub fn next_dead(&mut self) -> Option<(AnyId, Box<dyn Any + Send>)> {
        let id = self.dying.pop_front()?;
        let slot = &mut self.slots[id.slot];
        let object = slot.object.take()?;
        let holds = std::mem::take(&mut slot.holds);
        for &held in &holds {
            self.drop_hold(held);
        }
        self.quarantine.push_back(id.slot);
        if self.quarantine.len() > QUARANTINE
            && let Some(oldest) = self.quarantine.pop_front()
        {
            self.slots[oldest].lease = None;
            self.free.push(oldest);
        }
        Some((id, object))
    }

    /// Gives the object, if it is alive and of this type.
    pub fn get<T: Object>(&self, id: AnyId) -> Option<&T> {
        self.slot(id)?.object.as_ref()?.downcast_ref()
    }

    pub fn get_mut<T: Object>(&mut self, id: AnyId) -> Option<&mut T> {
        Some(&mut self.slots[id.slot]).filter(|slot| slot.serial == id.serial)?.object.as_mut()?.downcast_mut()
    }

    /// Keeps an object from being reported if the host never releases it.
    pub fn allow_leak<T>(&mut self, id: Id<T>) {
        self.slots[id.0.slot].may_leak = true;
    }

    pub fn allow_all_leaks(&mut self) {
        for slot in &mut self.slots {
            slot.may_leak = true;
        }
    }

    /// Lists the objects that the host still has to release, oldest first.
    pub fn unreleased(&self) -> Vec<Unreleased> {
        let owed = self.slots.iter().enumerate().filter(|(_, slot)| slot.references > 0 && !slot.may_leak);
        let describe = |(index, slot): (usize, &Slot)| {
            let lineage = std::iter::successors(Some(slot), |slot| self.slot(*slot.holds.first()?));
            Unreleased {
                id: AnyId { serial: slot.serial, slot: index },
                label: slot.label,
                references: slot.references,
                has_context: lineage.last().is_some_and(|context| context.references > 0),
                commands_before: slot.commands_before,
                last_use: slot.last_use.get(),
            }
        };
        let mut owed: Vec<_> = owed.map(describe).collect();
        owed.sort_by_key(|object| object.id);
        owed
    }
}

impl<T: Object> Index<Id<T>> for ObjectTable {
    type Output = T;

    fn index(&self, id: Id<T>) -> &T {
        self.get(id.0).expect("an id is kept only with a reference or a hold")
    }
}

impl<T: Object> IndexMut<Id<T>> for ObjectTable {
    fn index_mut(&mut self, id: Id<T>) -> &mut T {
        self.get_mut(id.0).expect("an id is kept only with a reference or a hold")
    }
}
