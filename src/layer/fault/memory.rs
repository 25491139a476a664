//! Keeps an account of device memory, for memory budgets and for allocations that fail late.
//!
//! The account follows the program's retains and releases. It does not use the driver's destructor callbacks, because
//! their timing varies from run to run.

use std::collections::HashMap;
use std::ptr;

use crate::layer::inspect::{Handle, elements, query};
use crate::raw::sys::*;
use crate::raw::{Argument, Call, Class, Driver, ObjectKind, Returns};

/// A live memory object, or a live allocation of SVM.
struct Allocation {
    bytes: u64,
    references: u32,
    /// The object whose storage this one shares and keeps alive.
    parent: Option<Handle>,
}

/// The account of live memory. An object is *doomed* if its first use is to fail, and a `Cause` is the fault that
/// doomed it.
pub(super) struct Memory<Cause> {
    live: HashMap<Handle, Allocation>,
    used: u64,
    doomed: HashMap<Handle, Cause>,
    /// For each kernel, the value of each argument that could be a memory object, by the argument's index.
    arguments: HashMap<Handle, HashMap<cl_uint, Handle>>,
}

impl<Cause> Default for Memory<Cause> {
    fn default() -> Self {
        Self { live: HashMap::new(), used: 0, doomed: HashMap::new(), arguments: HashMap::new() }
    }
}

impl<Cause> Memory<Cause> {
    pub fn used(&self) -> u64 {
        self.used
    }

    /// Whether the object has storage of its own, as a sub-buffer or an import does not.
    pub fn is_allocation(&self, object: u64) -> bool {
        self.live.get(&(object as Handle)).is_some_and(|allocation| allocation.bytes > 0)
    }

    pub fn doom(&mut self, object: u64, cause: Cause) {
        self.doomed.insert(object as Handle, cause);
    }

    /// Takes note of a release. This must happen before the driver sees the call, because from then on the driver may
    /// give the same handle to another thread.
    pub fn track_release(&mut self, call: Call) {
        if let Call::ReleaseMemObject { memobj: object } | Call::SvmFree { svm_pointer: object, .. } = call {
            self.release(object as Handle);
        }
    }

    /// Takes note of any call but a release, once the driver has answered it with `result`.
    pub unsafe fn track(&mut self, call: Call, result: u64, driver: &dyn Driver) {
        let entry = call.entry();
        let failed = if entry.returns() == Returns::Status { result != 0 } else { result == 0 };
        if failed {
            return;
        }
        let created = result as Handle;
        // SAFETY: the caller vouches for the arguments, and the driver has accepted them.
        unsafe {
            match call {
                Call::SvmAlloc { size, .. } => self.insert(created, size as u64, None),
                Call::RetainMemObject { memobj } => self.retain(memobj as Handle),
                Call::EnqueueSvmFree { num_svm_pointers, svm_pointers, pfn_free_func: None, .. } => {
                    for &freed in elements(svm_pointers, num_svm_pointers as usize) {
                        self.release(freed as Handle);
                    }
                }
                Call::SetKernelArg { kernel, arg_index, arg_size, arg_value } => {
                    let is_handle = arg_size == size_of::<Handle>() && !arg_value.is_null();
                    let value = if is_handle { arg_value.cast::<Handle>().read_unaligned() } else { 0 };
                    self.arguments.entry(kernel as Handle).or_default().insert(arg_index, value);
                }
                Call::CloneKernel { source_kernel, .. } => {
                    let arguments = self.arguments.get(&(source_kernel as Handle)).cloned().unwrap_or_default();
                    self.arguments.insert(created, arguments);
                }
                Call::CreateKernel { .. } => drop(self.arguments.remove(&created)),
                _ if entry.gives(ObjectKind::Mem) && call.is_import() => self.insert(created, 0, None),
                _ if entry.gives(ObjectKind::Mem) => {
                    let info = |name| {
                        query::<usize>(|size, out| {
                            driver.get_mem_object_info(created as cl_mem, name, size, out, ptr::null_mut())
                        })
                    };
                    match info(CL_MEM_ASSOCIATED_MEMOBJECT).filter(|&parent| parent != 0) {
                        Some(parent) => self.insert(created, 0, Some(parent)),
                        None => self.insert(created, info(CL_MEM_SIZE).unwrap_or(0) as u64, None),
                    }
                }
                _ => {}
            }
        }
    }

    /// Frees what `call` has just allocated, before the program has seen it.
    pub unsafe fn take_back(&mut self, call: Call, result: u64, driver: &dyn Driver) {
        self.release(result as Handle);
        let object = result as *mut c_void;
        // SAFETY: nobody else has the object.
        unsafe {
            match call {
                Call::SvmAlloc { context, .. } => driver.svm_free(context, object),
                _ => drop(driver.release_mem_object(object)),
            }
        }
    }

    /// If `call` is the first to enqueue or record a use of a doomed object, gives the cause, and lifts the doom.
    pub unsafe fn first_use(&mut self, mut call: Call) -> Option<Cause> {
        let entry = call.entry();
        if self.doomed.is_empty() || !(entry.is_command() || entry.class() == Class::Record) || !entry.may_allocate() {
            return None;
        }
        let mut used = Vec::new();
        call.visit(&mut |_, argument| match argument {
            Argument::Handle(object, ObjectKind::Mem) => used.push(*object as Handle),
            Argument::Handles(list, ObjectKind::Mem, count) => {
                // SAFETY: the caller vouches for the list.
                used.extend(unsafe { elements(list.cast::<Handle>(), count) })
            }
            _ => {}
        });
        if let Some(arguments) = call.handle(ObjectKind::Kernel).and_then(|kernel| self.arguments.get(&kernel.addr())) {
            used.extend(arguments.values());
        }
        let storage =
            used.into_iter().flat_map(|object| std::iter::successors(Some(object), |o| self.live.get(o)?.parent));
        storage.filter_map(|object| self.doomed.remove(&object)).last()
    }

    fn insert(&mut self, object: Handle, bytes: u64, parent: Option<Handle>) {
        parent.inspect(|&parent| self.retain(parent));
        self.used += bytes;
        self.live.insert(object, Allocation { bytes, references: 1, parent });
    }

    fn retain(&mut self, object: Handle) {
        self.live.entry(object).and_modify(|allocation| allocation.references += 1);
    }

    fn release(&mut self, object: Handle) {
        let Some(allocation) = self.live.get_mut(&object) else { return };
        allocation.references -= 1;
        if let Allocation { references: 0, bytes, parent } = *allocation {
            self.live.remove(&object);
            self.doomed.remove(&object);
            self.used -= bytes;
            parent.inspect(|&parent| self.release(parent));
        }
    }
}
