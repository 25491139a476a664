//! The account of device memory, for budgets and for allocations that fail late.
//!
//! It follows the program's retains and releases, not the driver's destructor callbacks, whose timing varies.

use std::collections::HashMap;
use std::ptr;

use crate::layer::inspect::{Handle, elements, query};
use crate::raw::sys::*;
use crate::raw::{Call, Driver};

struct Allocation {
    bytes: u64,
    references: u32,
    /// The object whose storage this one shares and keeps alive.
    parent: Option<Handle>,
}

/// Live memory. A `Cause` is what dooms an allocation.
pub(super) struct Memory<Cause> {
    live: HashMap<Handle, Allocation>,
    used: u64,
    doomed: HashMap<Handle, Cause>,
    /// For each kernel, the memory objects among its arguments, by index.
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

    /// Whether the object has storage of its own.
    pub fn is_allocation(&self, object: u64) -> bool {
        self.live.get(&(object as Handle)).is_some_and(|allocation| allocation.bytes > 0)
    }

    pub fn doom(&mut self, object: u64, cause: Cause) {
        self.doomed.insert(object as Handle, cause);
    }

    /// Takes note of a release before the driver sees it: from then on, another thread may be given the same handle.
    pub fn track_release(&mut self, call: Call) {
        if let Call::ReleaseMemObject { memobj: object } | Call::SvmFree { svm_pointer: object, .. } = call {
            self.release(object as Handle);
        }
    }

    /// Takes note of any other call that the driver has answered with `result`.
    pub unsafe fn track(&mut self, call: Call, result: u64, driver: &dyn Driver) {
        let entry = call.entry();
        let failed = if entry.returns_status() { result != 0 } else { result == 0 && entry.result_type() != "()" };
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
                    elements(svm_pointers, num_svm_pointers).iter().for_each(|&freed| self.release(freed as Handle));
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
                _ if entry.result_type() == "cl_mem" && call.is_import() => self.insert(created, 0, None),
                _ if entry.result_type() == "cl_mem" => {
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

    /// If `call` is the first command to use a doomed object, what doomed it.
    pub unsafe fn first_use(&mut self, call: Call) -> Option<Cause> {
        if self.doomed.is_empty() || !call.entry().is_command() || !call.entry().may_allocate() {
            return None;
        }
        let direct = call.arguments().into_iter().filter(|argument| argument.ty == "cl_mem");
        let mut used: Vec<Handle> = direct.map(|argument| argument.word as Handle).collect();
        for list in ["mem_objects", "mem_list"] {
            // SAFETY: the caller vouches for the arguments.
            let listed = unsafe { call.handles("num_mem_objects", list) }.unwrap_or_default();
            used.extend(listed.iter().map(|&object| object as Handle));
        }
        if let Some(arguments) =
            call.argument::<cl_kernel>("kernel").and_then(|kernel| self.arguments.get(&(kernel as Handle)))
        {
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
