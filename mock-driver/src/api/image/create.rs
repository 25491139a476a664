//! Creates images, lists the formats that they can have, and answers queries about them.

use clrig::raw::sys::*;
use clrig_compiler::ir::ImageKind::{self, *};
use clrig_compiler::target::Version;
use clrig_interp::image::{Format, Layout};

use crate::api::decode::{Answer, In, NestedProperties, Out, Unmeasured};
use crate::api::memory::image_type;
use crate::core::base::{ClResult, Handle, Id, ObjectTable, Region, Rejection, rejection, require};
use crate::core::object::{Context, Mem, MemFlags};
use crate::core::run::Session;
use crate::profile::Profile;

const KINDS: [ImageKind; 6] = [Image1d, Image1dBuffer, Image1dArray, Image2d, Image2dArray, Image3d];

/// Gives the kind of image that a `cl_mem_object_type` names, or rejects any other type with `code`.
fn image_kind(given: cl_mem_object_type, code: cl_int) -> ClResult<ImageKind> {
    let kind = KINDS.into_iter().find(|&kind| image_type(kind) == given);
    kind.ok_or_else(|| rejection!(code, "`image_type` is {given:#x}, which is no type of image"))
}

/// Gives the row pitch and the slice pitch as the API reports them. An image with no slices has a slice pitch of 0, and
/// each layer of a 1D array counts as a slice, although a [`Layout`] counts it as a row.
pub fn api_pitches(Layout { kind, pitch, .. }: Layout) -> [usize; 2] {
    match kind {
        Image1d | Image1dBuffer | Image2d => [pitch[0], 0],
        Image1dArray => [pitch[0], pitch[0]],
        Image2dArray | Image3d => pitch,
    }
}

/// Converts the pitches that a call gives for pixels in host memory to those of a [`Layout`].
///
/// A pitch of 0 stands for one with no padding. A pitch that is too small for a row or for a slice is rejected with
/// `code`, and the slice pitch of an image that has no slices is ignored.
pub fn host_pitches(
    kind: ImageKind,
    row_bytes: usize,
    rows: usize,
    [row, slice]: [usize; 2],
    code: cl_int,
) -> ClResult<[usize; 2]> {
    let row = if row == 0 { row_bytes } else { row };
    require!(row >= row_bytes, code, "the row pitch is {row}, less than the {row_bytes} bytes of a row");
    let least = if kind == Image1dArray { row } else { row.saturating_mul(rows) };
    let slice = if slice == 0 || (kind.coordinates() < 3 && kind != Image1dArray) { least } else { slice };
    require!(slice >= least, code, "the slice pitch is {slice}, less than the {least} bytes of a slice");
    Ok(if kind == Image1dArray { [slice, slice.saturating_mul(rows)] } else { [row, slice] })
}

/// Reads an image's format. A null pointer, or an order and a type that make no format, gives
/// `CL_INVALID_IMAGE_FORMAT_DESCRIPTOR`. Whether the device supports the format is a later question, with another code.
fn format_of(format: In<cl_image_format>) -> ClResult<Format> {
    const CODE: cl_int = CL_INVALID_IMAGE_FORMAT_DESCRIPTOR;
    let cl_image_format { image_channel_order: order, image_channel_data_type: channel_type } =
        format.get(0).ok_or_else(|| rejection!(CODE, "`image_format` is null"))?;
    Format::new(order, channel_type)
        .ok_or_else(|| rejection!(CODE, "channel order {order:#x} with data type {channel_type:#x} is no image format"))
}

/// Gives the bytes that the pixels of this layout cover, or `None` if its pitches overflow.
fn pixels(layout: Layout) -> Option<Region> {
    let [width, rows, slices] = layout.size;
    Region::rectangular([0; 3], [width * layout.format.pixel_size(), rows, slices], layout.pitch)
}

/// Puts the arguments of `clCreateImage2D` or `clCreateImage3D` into the descriptor that `clCreateImage` takes.
fn legacy_description(image_type: cl_mem_object_type, size: [usize; 3], pitches: [usize; 2]) -> cl_image_desc {
    let ([image_width, image_height, image_depth], [image_row_pitch, image_slice_pitch]) = (size, pitches);
    let (image_array_size, num_mip_levels, num_samples, buffer) = (0, 0, 0, std::ptr::null_mut());
    cl_image_desc {
        image_type,
        image_width,
        image_height,
        image_depth,
        image_array_size,
        image_row_pitch,
        image_slice_pitch,
        num_mip_levels,
        num_samples,
        buffer,
    }
}

/// `clCreateImage2D` and `clCreateImage3D` take no descriptor, so they report a bad pitch as `CL_INVALID_IMAGE_SIZE`.
fn as_size_error(rejection: Rejection) -> Rejection {
    if rejection.code == CL_INVALID_IMAGE_DESCRIPTOR { rejection.with_code(CL_INVALID_IMAGE_SIZE) } else { rejection }
}

impl ObjectTable {
    /// Gives an image's layout. A memory object that is no image gives `CL_INVALID_MEM_OBJECT`.
    pub fn layout_of(&self, image: Id<Mem>, argument: &str) -> ClResult<Layout> {
        let label = self.label(image);
        let layout = self[image].image;
        layout.ok_or_else(|| rejection!(CL_INVALID_MEM_OBJECT, "`{argument}` is {label}, and must be an image"))
    }
}

impl Profile {
    /// Rejects the creation of an image or a sampler on a device without images, with `CL_INVALID_OPERATION`.
    pub fn require_images(&self) -> ClResult {
        require!(self.has(CL_DEVICE_IMAGE_SUPPORT), CL_INVALID_OPERATION, "the device has no image support");
        Ok(())
    }

    /// Tells whether the device supports this format for this kind of image. Depth images and writes to 3D images each
    /// need an extension, and sRGB needs OpenCL 2.0 and can only be read.
    ///
    /// The query for formats counts a read-write image as written, but creation counts only a write-only one.
    /// Read-write is the default, so refusing it would refuse programs that only ever read the image.
    fn supports_format(&self, format: Format, kind: ImageKind, is_written: bool) -> bool {
        let has = |extension| self.has_extension(extension);
        let suits = match format.order() {
            CL_DEPTH => matches!(kind, Image2d | Image2dArray) && has("cl_khr_depth_images"),
            order if [CL_sRGB, CL_sRGBx, CL_sRGBA, CL_sBGRA].contains(&order) => {
                !is_written && self.version() >= Version::V2_0
            }
            _ => true,
        };
        format.is_supported() && suits && (kind != Image3d || !is_written || has("cl_khr_3d_image_writes"))
    }

    /// Checks an image's descriptor, and gives the layout of the pixels that the image is made from. `has_pixels` says
    /// whether there are any: in host memory, in another object or in external memory.
    ///
    /// A size that is out of range gives `CL_INVALID_IMAGE_SIZE`, and any other mistake `CL_INVALID_IMAGE_DESCRIPTOR`.
    fn image_layout(&self, format: Format, description: &cl_image_desc, has_pixels: bool) -> ClResult<Layout> {
        const CODE: cl_int = CL_INVALID_IMAGE_DESCRIPTOR;
        let kind = image_kind(description.image_type, CODE)?;
        let cl_image_desc { num_mip_levels, num_samples, image_row_pitch: row, image_slice_pitch: slice, .. } =
            *description;
        // Mipmaps need `cl_khr_mipmap_image`, which is not simulated, and the number of samples is always 0.
        require!(num_mip_levels == 0 && num_samples == 0, CODE, "`num_mip_levels` and `num_samples` must be 0");
        let size = self.image_size(kind, description)?;
        // The pitches describe existing pixels, so both must be 0 if there are none.
        let may_have_pitches = has_pixels || (row, slice) == (0, 0);
        require!(may_have_pitches, CODE, "the pitches are {row} and {slice}, but must be 0 without `host_ptr`");
        let pixel = format.pixel_size();
        let pitch = host_pitches(kind, size[0] * pixel, size[1], [row, slice], CODE)?;
        // A row must be a whole number of pixels, and a slice a whole number of rows.
        let is_whole_pixels = row.is_multiple_of(pixel);
        require!(is_whole_pixels, CODE, "the row pitch is {row}, and must be a multiple of a pixel's {pixel} bytes");
        let row = if row == 0 { size[0] * pixel } else { row };
        let is_even = pitch[0].is_multiple_of(row) && pitch[1].is_multiple_of(row);
        require!(is_even, CODE, "the slice pitch is {slice}, and must be a multiple of the row pitch, {row}");
        Ok(Layout { kind, format, size, pitch })
    }

    /// Gives an image's size along the three axes. Each axis that its kind has must be from 1 to the device's limit for
    /// that kind, or else `CL_INVALID_IMAGE_SIZE`. The descriptor's other sizes are ignored.
    fn image_size(&self, kind: ImageKind, description: &cl_image_desc) -> ClResult<[usize; 3]> {
        let cl_image_desc { image_width, image_height, image_depth, image_array_size, .. } = *description;
        let width = |limit| ("image_width", image_width, limit);
        let height = |limit| ("image_height", image_height, limit);
        let layers = ("image_array_size", image_array_size, CL_DEVICE_IMAGE_MAX_ARRAY_SIZE);
        let axes = match kind {
            Image1dBuffer => vec![width(CL_DEVICE_IMAGE_MAX_BUFFER_SIZE)],
            Image1d | Image1dArray => vec![width(CL_DEVICE_IMAGE2D_MAX_WIDTH), layers],
            Image2d | Image2dArray => {
                vec![width(CL_DEVICE_IMAGE2D_MAX_WIDTH), height(CL_DEVICE_IMAGE2D_MAX_HEIGHT), layers]
            }
            Image3d => {
                let depth = ("image_depth", image_depth, CL_DEVICE_IMAGE3D_MAX_DEPTH);
                vec![width(CL_DEVICE_IMAGE3D_MAX_WIDTH), height(CL_DEVICE_IMAGE3D_MAX_HEIGHT), depth]
            }
        };
        let mut size = [1; 3];
        for (axis, (name, value, limit)) in axes.into_iter().take(kind.coordinates()).enumerate() {
            let most = self.size(limit);
            let is_within_limit = (1..=most).contains(&value);
            require!(is_within_limit, CL_INVALID_IMAGE_SIZE, "`{name}` is {value}, and must be from 1 to {most}");
            size[axis] = value;
        }
        Ok(size)
    }
}

impl Session<'_> {
    pub fn get_supported_image_formats(
        &mut self,
        context: Handle,
        flags: cl_mem_flags,
        image_type: cl_mem_object_type,
        formats: Out<cl_image_format>,
        count: Out<cl_uint>,
    ) -> ClResult {
        self.objects.find::<Context>(context, "context")?;
        // `CL_MEM_KERNEL_READ_AND_WRITE` is valid in this query alone. It asks for the formats that a single kernel can
        // both read and write. Bad flags, or a type that is no image, give `CL_INVALID_VALUE`.
        let is_read_and_written = flags & CL_MEM_KERNEL_READ_AND_WRITE != 0;
        let is_written = MemFlags::new(flags & !CL_MEM_KERNEL_READ_AND_WRITE)?.kernel_writes();
        let kind = image_kind(image_type, CL_INVALID_VALUE)?;
        // An array with room for no formats gives `CL_INVALID_VALUE`.
        let has_room = formats.room() > 0 || formats.is_null();
        require!(has_room, CL_INVALID_VALUE, "`num_entries` is 0, so `image_formats` must be null");
        let needed = if is_read_and_written { CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS } else { CL_DEVICE_IMAGE_SUPPORT };
        let supported: Vec<_> = (Format::supported().into_iter())
            .filter(|&format| self.profile().has(needed) && self.profile().supports_format(format, kind, is_written))
            .map(|format| cl_image_format {
                image_channel_order: format.order(),
                image_channel_data_type: format.channel_type(),
            })
            .collect();
        formats.enumerate(count, &supported);
        Ok(())
    }

    pub fn create_image(
        &mut self,
        context: Handle,
        flags: cl_mem_flags,
        format: In<cl_image_format>,
        description: In<cl_image_desc>,
        host_ptr: Unmeasured,
    ) -> ClResult<Handle> {
        self.new_image(context, NestedProperties::NULL, flags, format, description.get(0), host_ptr)
    }

    pub fn create_image_with_properties(
        &mut self,
        context: Handle,
        properties: NestedProperties,
        flags: cl_mem_flags,
        format: In<cl_image_format>,
        description: In<cl_image_desc>,
        host_ptr: Unmeasured,
    ) -> ClResult<Handle> {
        self.new_image(context, properties, flags, format, description.get(0), host_ptr)
    }

    pub fn create_image_2d(
        &mut self,
        context: Handle,
        flags: cl_mem_flags,
        format: In<cl_image_format>,
        width: usize,
        height: usize,
        row_pitch: usize,
        host_ptr: Unmeasured,
    ) -> ClResult<Handle> {
        let description = legacy_description(CL_MEM_OBJECT_IMAGE2D, [width, height, 1], [row_pitch, 0]);
        self.new_image(context, NestedProperties::NULL, flags, format, Some(description), host_ptr)
            .map_err(as_size_error)
    }

    pub fn create_image_3d(
        &mut self,
        context: Handle,
        flags: cl_mem_flags,
        format: In<cl_image_format>,
        width: usize,
        height: usize,
        depth: usize,
        row_pitch: usize,
        slice_pitch: usize,
        host_ptr: Unmeasured,
    ) -> ClResult<Handle> {
        // Unlike `clCreateImage`, this function does not allow a 3D image with one slice: `CL_INVALID_IMAGE_SIZE`.
        require!(depth > 1, CL_INVALID_IMAGE_SIZE, "`image_depth` is {depth}, and must be at least 2");
        let description = legacy_description(CL_MEM_OBJECT_IMAGE3D, [width, height, depth], [row_pitch, slice_pitch]);
        self.new_image(context, NestedProperties::NULL, flags, format, Some(description), host_ptr)
            .map_err(as_size_error)
    }

    /// Does the work of all four functions that create an image.
    fn new_image(
        &mut self,
        context: Handle,
        properties: NestedProperties,
        flags: cl_mem_flags,
        format: In<cl_image_format>,
        description: Option<cl_image_desc>,
        host_ptr: Unmeasured,
    ) -> ClResult<Handle> {
        let context = self.objects.find(context, "context")?;
        self.profile().require_images()?;
        let (properties, external) = self.memory_properties(context, properties, flags, host_ptr)?;
        let (flags, format) = (MemFlags::new(flags)?, format_of(format)?);
        let description = description.ok_or_else(|| rejection!(CL_INVALID_IMAGE_DESCRIPTOR, "`image_desc` is null"))?;
        let parent = Handle(description.buffer.addr());
        // `host_ptr` must be given exactly when a flag asks to use or to copy it, or else `CL_INVALID_HOST_PTR`. An
        // image over another object may have no such flag at all, which `image_view` rejects with `CL_INVALID_VALUE`.
        if parent == Handle::NULL || !host_ptr.is_null() {
            flags.require_host_pointer(!host_ptr.is_null())?;
        }
        let has_pixels = !host_ptr.is_null() || parent != Handle::NULL || external.is_some();
        let layout = self.profile().image_layout(format, &description, has_pixels)?;
        // A valid format that the device lacks gives `CL_IMAGE_FORMAT_NOT_SUPPORTED`.
        require!(
            self.profile().supports_format(format, layout.kind, !flags.kernel_reads()),
            CL_IMAGE_FORMAT_NOT_SUPPORTED,
            "clGetSupportedImageFormats does not list channel order {:#x} with data type {:#x} \
             for this type and these flags",
            format.order(),
            format.channel_type()
        );
        // An `image1d_buffer_t` always needs a parent, so one that has none is rejected on this path too.
        if parent != Handle::NULL || layout.kind == Image1dBuffer {
            let is_ordinary = external.is_none();
            require!(is_ordinary, CL_INVALID_IMAGE_DESCRIPTOR, "external memory cannot also come from `mem_object`");
            let (parent, view) = self.image_view(context, flags, layout, parent)?;
            return Ok(self.create(Mem { properties, ..view }, &[parent.0]));
        }
        let too_large = || rejection!(CL_INVALID_IMAGE_DESCRIPTOR, "the pitches overflow the address space");
        let given = pixels(layout).ok_or_else(too_large)?;
        // SAFETY: the host must have all the pixels that it described at `host_ptr`, unless that is null.
        let host = unsafe { host_ptr.sized(given.span().end) };
        let contents = (!host_ptr.is_null()).then(|| host.checked("host_ptr")).transpose()?;
        let complete = |mem: &mut Mem| (mem.image, mem.properties) = (Some(layout), properties.clone());
        if let Some(external) = external {
            return self.create_external(context, flags, external, (given.span().end, CL_INVALID_IMAGE_SIZE), complete);
        }
        if let Some(bytes) = contents.filter(|_| flags.has(CL_MEM_USE_HOST_PTR)) {
            let id = self.create_on_host(context, flags, bytes, complete);
            return Ok(self.lend_host_pointer(id));
        }
        let (size, label) = (given.size(), self.objects.next_label("image", self.call));
        // `CL_INVALID_BUFFER_SIZE` is not among this function's errors, so an image whose sides are within their limits
        // and whose bytes are too many fails as an allocation does.
        let allowed = self.profile().require_allocation_size(size);
        allowed.map_err(|rejection| rejection.with_code(CL_MEM_OBJECT_ALLOCATION_FAILURE))?;
        let pitch = self.profile().image_pitches(layout.size[0] * format.pixel_size(), layout.size[1]);
        let layout = Layout { pitch, ..layout };
        let own = pixels(layout).ok_or_else(too_large)?;
        // The last row has its padding too, since a program may copy a mapping by whole rows or slices.
        let has_slices = matches!(layout.kind, Image2dArray | Image3d);
        let size = if has_slices { pitch[1].saturating_mul(layout.size[2]) } else { pitch[0] * layout.size[1] };
        let storage = self.allocate(size, None, label)?;
        if let Some(contents) = contents {
            let mut memory = storage.memory();
            for (from, to) in given.paired(own) {
                contents.part(from).read(|bytes| memory.write(to.start, bytes));
            }
        }
        let image = Some(layout);
        Ok(self.create(Mem { image, properties, ..Mem::new(context, flags, storage, 0..size) }, &[context.0]))
    }

    pub fn get_image_info(&mut self, image: Handle, name: cl_image_info, answer: Answer) -> ClResult {
        let id = self.objects.find::<Mem>(image, "image")?;
        let layout = self.objects.layout_of(id, "image")?;
        let Layout { kind, format, size, .. } = layout;
        let buffer = self.objects[id].parent.filter(|&parent| self.objects[parent].image.is_none());
        // An image reports 0 for an axis that its kind lacks.
        let along = |axis: usize, kinds: &[ImageKind]| answer.value(if kinds.contains(&kind) { size[axis] } else { 0 });
        match self.profile().known_query(name) {
            CL_IMAGE_FORMAT => answer.list(&[format.order(), format.channel_type()]),
            CL_IMAGE_ELEMENT_SIZE => answer.value(format.pixel_size()),
            CL_IMAGE_ROW_PITCH => answer.value(api_pitches(layout)[0]),
            CL_IMAGE_SLICE_PITCH => answer.value(api_pitches(layout)[1]),
            CL_IMAGE_WIDTH => answer.value(size[0]),
            CL_IMAGE_HEIGHT => along(1, &[Image2d, Image2dArray, Image3d]),
            CL_IMAGE_DEPTH => along(2, &[Image3d]),
            CL_IMAGE_ARRAY_SIZE => along(kind.coordinates() - 1, &[Image1dArray, Image2dArray]),
            CL_IMAGE_BUFFER => answer.handle(buffer.map_or(Handle::NULL, |buffer| self.objects.lend(buffer))),
            CL_IMAGE_NUM_MIP_LEVELS | CL_IMAGE_NUM_SAMPLES => answer.count(0),
            _ => answer.unknown(),
        }
    }
}
