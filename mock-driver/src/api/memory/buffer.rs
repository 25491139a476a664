//! Creates buffers and sub-buffers, and holds the entry points that take any memory object.

use clrig::raw::sys::*;
use clrig_compiler::ir::ImageKind;

use crate::api::decode::{Answer, NestedProperties, ObjectNotify, Pointer, Unmeasured, callbacks};
use crate::core::base::{ClResult, Handle, Id, rejection, require};
use crate::core::object::{Backing, Context, Mem, MemFlags, Storage};
use crate::core::run::{Session, State};
use crate::host::HostBytes;
use crate::profile::Profile;

/// Gives the API's constant for a kind of image.
pub fn image_type(kind: ImageKind) -> cl_mem_object_type {
    match kind {
        ImageKind::Image1d => CL_MEM_OBJECT_IMAGE1D,
        ImageKind::Image1dBuffer => CL_MEM_OBJECT_IMAGE1D_BUFFER,
        ImageKind::Image1dArray => CL_MEM_OBJECT_IMAGE1D_ARRAY,
        ImageKind::Image2d => CL_MEM_OBJECT_IMAGE2D,
        ImageKind::Image2dArray => CL_MEM_OBJECT_IMAGE2D_ARRAY,
        ImageKind::Image3d => CL_MEM_OBJECT_IMAGE3D,
    }
}

impl Profile {
    /// Rejects, with `CL_INVALID_BUFFER_SIZE`, an allocation that is empty or larger than the device's limit for one.
    pub fn require_allocation_size(&self, size: usize) -> ClResult {
        let most = self.size(CL_DEVICE_MAX_MEM_ALLOC_SIZE);
        require!(
            (1..=most).contains(&size),
            CL_INVALID_BUFFER_SIZE,
            "`size` is {size}, and must be from 1 to {most} (CL_DEVICE_MAX_MEM_ALLOC_SIZE)"
        );
        Ok(())
    }
}

impl Session<'_> {
    pub fn create_buffer(
        &mut self,
        context: Handle,
        flags: cl_mem_flags,
        size: usize,
        host_ptr: Unmeasured,
    ) -> ClResult<Handle> {
        self.create_buffer_with_properties(context, NestedProperties::NULL, flags, size, host_ptr)
    }

    pub fn create_buffer_with_properties(
        &mut self,
        context: Handle,
        properties: NestedProperties,
        flags: cl_mem_flags,
        size: usize,
        host_ptr: Unmeasured,
    ) -> ClResult<Handle> {
        let context = self.objects.find(context, "context")?;
        let (properties, external) = self.memory_properties(context, properties, flags, host_ptr)?;
        // Qualcomm's import uses a flag and a size of 0 that the core rules below would reject.
        if self.profile().is_qcom_import(flags) && external.is_none() {
            return self.qcom_import(context, flags, size, host_ptr);
        }
        // An unknown flag, or two flags that exclude each other, gives `CL_INVALID_VALUE`.
        let flags = MemFlags::new(flags)?;
        self.profile().require_allocation_size(size)?;
        if let Some(external) = external {
            let size = (size, CL_INVALID_BUFFER_SIZE);
            return self.create_external(context, flags, external, size, |mem| mem.properties = properties);
        }
        // `host_ptr` must be given exactly when a flag asks to use or to copy it, or else `CL_INVALID_HOST_PTR`.
        flags.require_host_pointer(!host_ptr.is_null())?;
        // A buffer that uses or copies SVM must fit in that allocation, or else `CL_INVALID_BUFFER_SIZE`.
        if let Some(svm) = self.memory.svm_at(host_ptr.0.address()) {
            let room = self.objects[svm].allocation.bytes().addresses().end - host_ptr.0.address();
            let fits = size <= room;
            require!(fits, CL_INVALID_BUFFER_SIZE, "`size` is {size}, but `host_ptr` has only {room} bytes of SVM");
        }
        // SAFETY: this is no import, so the host must have `size` bytes at `host_ptr`, unless that is null.
        let host = unsafe { host_ptr.sized(size) };
        if flags.has(CL_MEM_USE_HOST_PTR) {
            let id = self.create_on_host(context, flags, host.checked("host_ptr")?, |mem| mem.properties = properties);
            return Ok(self.lend_host_pointer(id));
        }
        let contents = flags.has(CL_MEM_COPY_HOST_PTR).then(|| host.checked("host_ptr")).transpose()?;
        let label = self.objects.next_label("buffer", self.call);
        let storage = self.allocate(size, contents, label)?;
        Ok(self.create(Mem { properties, ..Mem::new(context, flags, storage, 0..size) }, &[context.0]))
    }

    /// Creates a memory object that lives in the host's `bytes`. If they lie within an SVM allocation, the object
    /// shares that allocation's storage and keeps it alive. `complete` fills in the rest of the object.
    pub fn create_on_host(
        &mut self,
        context: Id<Context>,
        flags: MemFlags,
        bytes: HostBytes,
        complete: impl FnOnce(&mut Mem),
    ) -> Id<Mem> {
        let svm = self.memory.svm_at(bytes.address());
        let svm = svm.filter(|&svm| bytes.addresses().end <= self.objects[svm].allocation.bytes().addresses().end);
        let storage = svm.map_or_else(
            || Storage::at_host_address(bytes, Backing::Borrowed),
            |svm| self.objects[svm].storage.clone(),
        );
        let start = bytes.address() - storage.base();
        let mut mem = Mem::new(context, flags, storage, start..start + bytes.size());
        complete(&mut mem);
        let call = self.call;
        let id = self.objects.insert(mem, &Vec::from_iter([context.0].into_iter().chain(svm.map(|svm| svm.0))), call);
        if svm.is_none() {
            self.transfers.share(bytes, id.0.serial);
        }
        id
    }

    /// Starts the checks on a new object with `CL_MEM_USE_HOST_PTR`, and gives its handle. One over SVM shares the
    /// checks of its allocation.
    pub fn lend_host_pointer(&mut self, id: Id<Mem>) -> Handle {
        let State { objects, host_pointers, log, .. } = &mut ***self;
        if matches!(objects[id].storage.backing, Backing::Borrowed(_)) {
            host_pointers.track(&objects[id].storage, objects.label(id), None, log);
        }
        objects.handle(id)
    }

    pub fn create_sub_buffer(
        &mut self,
        buffer: Handle,
        flags: cl_mem_flags,
        create_type: cl_buffer_create_type,
        info: Unmeasured,
    ) -> ClResult<Handle> {
        let id = self.objects.find::<Mem>(buffer, "buffer")?;
        let (parent, label) = (&self.objects[id], self.objects.label(id));
        // Neither an image nor another sub-buffer can be the parent: `CL_INVALID_MEM_OBJECT`.
        require!(label.noun == "buffer", CL_INVALID_MEM_OBJECT, "`buffer` is {label}, and must be a whole buffer");
        // Flags that allow more than the parent's, or that concern a host pointer, give `CL_INVALID_VALUE`.
        let flags = parent.flags.inherit(flags)?;
        // A region is the only kind of sub-buffer that exists. Another kind, or a null region, gives
        // `CL_INVALID_VALUE`.
        require!(
            create_type == CL_BUFFER_CREATE_TYPE_REGION,
            CL_INVALID_VALUE,
            "`buffer_create_type` is {create_type:#x}, and must be CL_BUFFER_CREATE_TYPE_REGION"
        );
        // SAFETY: for `CL_BUFFER_CREATE_TYPE_REGION`, the pointer is to a `cl_buffer_region`.
        let cl_buffer_region { origin, size } =
            unsafe { info.read() }.ok_or_else(|| rejection!(CL_INVALID_VALUE, "`buffer_create_info` is null"))?;
        // An empty region gives `CL_INVALID_BUFFER_SIZE`, but one that leaves the parent gives `CL_INVALID_VALUE`.
        require!(size > 0, CL_INVALID_BUFFER_SIZE, "the region's size is 0");
        let bytes = self.objects.buffer_range(id, origin, size, "origin")?.region.span();
        // The origin must suit the alignment of some device in the context, or else `CL_MISALIGNED_SUB_BUFFER_OFFSET`.
        // The limit is in bits. All simulated devices share one profile, so commands need not check it again for their
        // own.
        let alignment = (self.profile().size(CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 8).max(1);
        require!(
            origin.is_multiple_of(alignment),
            CL_MISALIGNED_SUB_BUFFER_OFFSET,
            "the region's origin is {origin}, and must be a multiple of {alignment} bytes \
             (CL_DEVICE_MEM_BASE_ADDR_ALIGN)"
        );
        let view = Mem::new(parent.context, flags, parent.storage.clone(), bytes);
        Ok(self.create(Mem { parent: Some(id), offset: origin, ..view }, &[id.0]))
    }

    pub fn retain_mem_object(&mut self, mem: Handle) -> ClResult {
        self.retain::<Mem>(mem, "memobj")
    }

    pub fn release_mem_object(&mut self, mem: Handle) -> ClResult {
        let id = self.objects.find::<Mem>(mem, "memobj")?;
        // A program often frees its `CL_MEM_USE_HOST_PTR` memory straight after this call. That is a mistake while
        // commands still use the object, but running them now keeps them from crashing on the freed memory.
        if matches!(self.objects[id].storage.backing, Backing::Borrowed(_)) && self.objects.holders(id) > 0 {
            self.flush_queue(None);
        }
        self.release::<Mem>(mem, "memobj")
    }

    pub fn set_mem_object_destructor_callback(
        &mut self,
        mem: Handle,
        notify: ObjectNotify,
        user_data: Pointer,
    ) -> ClResult {
        let id = self.objects.find::<Mem>(mem, "memobj")?;
        // A null callback gives `CL_INVALID_VALUE`.
        self.objects[id].destructors.push(callbacks::about_object(notify, mem, user_data)?);
        Ok(())
    }

    pub fn get_mem_object_info(&mut self, mem: Handle, name: cl_mem_info, answer: Answer) -> ClResult {
        let id = self.objects.find::<Mem>(mem, "memobj")?;
        let mem = &self.objects[id];
        let (context, parent) = (mem.context, mem.parent);
        match self.profile().known_query(name) {
            CL_MEM_TYPE => answer.value(mem.image.map_or(CL_MEM_OBJECT_BUFFER, |layout| image_type(layout.kind))),
            CL_MEM_FLAGS => answer.value(mem.flags.0),
            CL_MEM_SIZE => answer.value(mem.size()),
            CL_MEM_HOST_PTR => {
                // Only an object that uses the host's memory reports a pointer. A sub-buffer adds its own offset.
                let host = mem.storage.host_bytes().filter(|_| mem.flags.has(CL_MEM_USE_HOST_PTR));
                answer.value(host.map_or(0, |host| host.address() + mem.bytes.start))
            }
            CL_MEM_MAP_COUNT => answer.count(self.mappings.open(id.0, 0..=usize::MAX).count()),
            CL_MEM_REFERENCE_COUNT => answer.value(self.objects.reference_count(id)),
            CL_MEM_CONTEXT => answer.handle(self.objects.lend(context)),
            CL_MEM_ASSOCIATED_MEMOBJECT => {
                answer.handle(parent.map_or(Handle::NULL, |parent| self.objects.lend(parent)))
            }
            CL_MEM_OFFSET => answer.value(mem.offset),
            CL_MEM_USES_SVM_POINTER => answer.boolean(matches!(mem.storage.backing, Backing::Svm(_))),
            CL_MEM_PROPERTIES => answer.list(&mem.properties),
            _ => answer.unknown(),
        }
    }
}
