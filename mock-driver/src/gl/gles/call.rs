//! What the entry points of OpenGL ES share: their view of the simulator, and the checks that every use of memory
//! passes. The entry points for barriers and fences are here too.

use std::ops::Range;
use std::sync::Arc;

use clrig::gl::raw::sys::*;
use clrig::raw::Entry;
use clrig::raw::sys::CL_DEVICE_MAX_MEM_ALLOC_SIZE;
use clrig_compiler::glsl::Limits;
use clrig_interp::image::Layout;
use clrig_interp::{Exposure, Memory};

use crate::api::decode::{In, Out};
use crate::core::base::{ClResult, Label, Rejection, rejection, require};
use crate::core::interop::DataStore;
use crate::core::order::{Command, Tick};
use crate::core::run::State;
use crate::gl::state::rules::*;
use crate::gl::state::{GlesState, NameTable, SharedObjects, StoreAccess, new_handle};
use crate::report::{Finding, HostCall, Kind};

/// The simulator as one call of OpenGL ES sees it, with the current context and its share group.
pub struct GlesCall<'a> {
    pub state: &'a mut State,
    pub context: &'a mut GlesState,
    pub group: &'a mut SharedObjects,
    pub call: HostCall,
    /// The OpenCL commands that must end before the call is tried again; see [`Self::await_releases`].
    pub awaited: &'a mut Vec<Arc<Command>>,
}

impl<T: Default> NameTable<T> {
    /// Does the work of a `glGen*` function.
    pub fn generate(&mut self, noun: &'static str, call: HostCall, n: GLsizei, names: Out<GLuint>) -> ClResult {
        /// The limit is far more names than a program has use for at once.
        const MOST: usize = 1 << 20;
        require!(size(n, "n")? <= MOST, OUT_OF_MEMORY, "`n` is {n}, and the simulator makes at most {MOST} at once");
        names.set_all(&(0..n).map(|_| self.insert(noun, call, T::default())).collect::<Vec<_>>());
        Ok(())
    }

    /// Does the work of a `glDelete*` function, and gives the deleted objects with their names. A name that has no
    /// object is ignored.
    pub fn delete(&mut self, n: GLsizei, names: In<GLuint>) -> ClResult<Vec<(GLuint, T)>> {
        let names = names.iter().take(size(n, "n")?);
        Ok(names.filter_map(|name| Some((name, self.objects.remove(&name)?.1))).collect())
    }
}

impl GlesCall<'_> {
    /// Gives the limits on shaders. They are those of the OpenCL device, but no less than OpenGL ES demands.
    pub fn limits(&self) -> Limits {
        let (group_size, invocations, shared_bytes) = self.state.profile().shader_limits();
        Limits { group_size, invocations, shared_bytes, ..Limits::default() }
    }

    /// Allocates a data store, whose bytes are uninitialised.
    pub fn allocate(&mut self, label: Label, size: usize, image: Option<Layout>) -> ClResult<Arc<DataStore>> {
        let most = self.state.profile().size(CL_DEVICE_MAX_MEM_ALLOC_SIZE);
        require!(size <= most, OUT_OF_MEMORY, "{size} bytes are more than the device's largest allocation, {most}");
        let memory = Memory::new(size, label.as_origin())
            .map_err(|_| rejection!(OUT_OF_MEMORY, "the host cannot give the simulator {size} bytes"))?;
        let storage = self.state.memory.uncounted_storage(memory);
        Ok(Arc::new(DataStore { label, storage, size, image, ownership: Default::default() }))
    }

    /// Makes the call wait for OpenCL's pending releases of these stores, as GL does on a device with `cl_khr_gl_event`
    /// or `cl_khr_egl_event`.
    ///
    /// If a release is pending, this fails, and the whole call starts again after the wait. It must therefore come
    /// before the call changes anything.
    pub fn await_releases<'s>(&mut self, stores: impl IntoIterator<Item = &'s Arc<DataStore>>) -> ClResult {
        let waits =
            || ["cl_khr_gl_event", "cl_khr_egl_event"].iter().any(|name| self.state.profile().has_extension(name));
        let releases = stores.into_iter().filter_map(|store| store.ownership().release.clone());
        self.awaited.extend(releases.filter(|release| !release.was_learned_before(Tick::MAX) && waits()));
        if self.awaited.is_empty() { Ok(()) } else { Err(Rejection::quiet(0)) }
    }

    /// Records that this call uses a store, and reports it if OpenCL has not handed the store back.
    pub fn take_ownership(&mut self, store: &Arc<DataStore>) {
        let ownership = store.ownership();
        let releasing = ownership.release.as_ref().filter(|release| !release.was_learned_before(Tick::MAX));
        let holder = match (ownership.acquired, releasing) {
            (Some(acquire), _) => Some((acquire, "which OpenCL has acquired and not released", "it was acquired")),
            (None, Some(release)) => Some((release.call, "before its release has been waited for", "it was released")),
            (None, None) => None,
        };
        drop(ownership);
        if let Some((call, state, act)) = holder {
            let message = format!("{} uses {}, {state}", self.call.entry, store.label);
            let finding = Finding::on_host(Kind::StillAcquired, &format!("{}, {state}", store.label.noun), message)
                .called_by(self.call);
            self.state.log.add(finding.also(format!("{act} by {call}"), call).involving(store.label));
        }
        self.context.unfinished.get().add(store, self.call);
    }

    /// Records that this call has deleted the objects of these stores, so that a later use by OpenCL is reported.
    pub fn note_deletion<'s>(&self, stores: impl IntoIterator<Item = &'s Arc<DataStore>>) {
        for store in stores {
            store.ownership().deleted = Some(self.call);
        }
    }

    /// Records that this call has given an object a new store in place of `old`, so that a later use of that by OpenCL
    /// is reported.
    pub fn replace(&mut self, old: Option<Arc<DataStore>>) {
        if let Some(old) = old {
            self.take_ownership(&old);
            old.ownership().replaced = Some(self.call);
        }
    }

    /// Reports an access that lacks a barrier before it, and tells whether it did so.
    pub fn check_order(&mut self, store: &Arc<DataStore>, access: &StoreAccess) -> bool {
        self.context.unordered.check(store, access, self.call).map(|finding| self.state.log.add(finding)).is_some()
    }

    /// Runs the checks on a transfer between a store and the host: for ownership, for a missing barrier, and for
    /// results computed from undefined values.
    pub fn transfer(&mut self, store: &Arc<DataStore>, access: StoreAccess) {
        self.take_ownership(store);
        self.check_order(store, &access);
        if access.writes && self.call.entry != Entry::GlMapBufferRange {
            self.context.unordered.overwrite(store, &access.ranges);
        }
        if !access.writes {
            self.check_results(store, access.ranges, Exposure::Read);
        }
    }

    /// Reports the results that shaders and kernels computed from undefined values, as they are about to reach the host.
    pub fn check_results(
        &mut self,
        store: &DataStore,
        ranges: impl IntoIterator<Item = Range<usize>>,
        exposure: Exposure,
    ) {
        for defect in store.storage.memory().check_results(ranges, exposure) {
            self.state
                .log
                .add(Finding::of_defect(&defect, |finding| finding.called_by(self.call)).involving(store.label));
        }
    }

    pub fn flush(&mut self) -> ClResult {
        Ok(())
    }

    pub fn finish(&mut self) -> ClResult {
        self.context.finish();
        Ok(())
    }

    pub fn memory_barrier(&mut self, barriers: GLbitfield) -> ClResult {
        let unknown = GL_BARRIERS.iter().fold(barriers, |rest, (bit, _)| rest & !bit);
        let is_valid = unknown == 0 || barriers == GL_ALL_BARRIER_BITS;
        require!(is_valid, INVALID_VALUE, "`barriers` is {barriers:#x}, in which {unknown:#x} has no meaning");
        self.context.unordered.barrier(barriers);
        Ok(())
    }

    pub fn fence_sync(&mut self, condition: GLenum, flags: GLbitfield) -> ClResult<usize> {
        require_enum(condition, "condition", &[GL_SYNC_GPU_COMMANDS_COMPLETE])?;
        require!(flags == 0, INVALID_VALUE, "`flags` is {flags:#x}, and must be 0");
        self.group.fences_made += 1;
        let handle = new_handle();
        let label = Label { noun: "GL sync", number: self.group.fences_made, created: self.call };
        self.group.fences.insert(handle, self.context.fence(label));
        Ok(handle)
    }

    pub fn client_wait_sync(&mut self, sync: usize, flags: GLbitfield, _timeout: u64) -> ClResult<GLenum> {
        let are_known = flags & !GL_SYNC_FLUSH_COMMANDS_BIT == 0;
        require!(are_known, INVALID_VALUE, "`flags` is {flags:#x}, which has unknown bits");
        self.group.fences.get(&sync).ok_or_else(|| rejection!(INVALID_VALUE, "`sync` is no sync object"))?.pass();
        Ok(GL_ALREADY_SIGNALED)
    }

    pub fn delete_sync(&mut self, sync: usize) -> ClResult {
        require!(sync == 0 || self.group.fences.remove(&sync).is_some(), INVALID_VALUE, "`sync` is no sync object");
        Ok(())
    }
}
