//! Reading, writing, copying and filling images.

use clrig::raw::sys::*;
use clrig_compiler::ir::ImageKind;
use clrig_interp::image::Layout;

use super::arguments::{Events, In, Pointer};
use super::buffer_commands::extent;
use super::enqueue::Submission;
use super::image::host_pitches;
use crate::core::error::{ClResult, rejection, require};
use crate::core::handle::Handle;
use crate::core::job::Job;
use crate::core::memory::{Mem, Place};
use crate::core::region::Region;
use crate::core::session::Session;
use crate::core::table::Id;
use crate::core::transfers::{Direction, HostRegion};

/// Pixels as bytes.
fn in_bytes(layout: Layout, [x, y, z]: [usize; 3]) -> [usize; 3] {
    [x * layout.format.pixel_size(), y, z]
}

impl Session<'_> {
    pub(super) fn image_of(
        &self,
        submission: &Submission,
        image: Handle,
        argument: &str,
    ) -> ClResult<(Id<Mem>, Layout)> {
        let id = self.mem_of(submission, image, argument)?;
        Ok((id, self.layout_of(id, argument)?))
    }

    /// The pixels of an image from `origin`, which the host calls `name`.
    pub(super) fn window(
        &self,
        image: Id<Mem>,
        layout: Layout,
        origin: In<usize>,
        name: &str,
        extent: [usize; 3],
    ) -> ClResult<Place> {
        let (origin, size, label) = (origin.triple(name)?, layout.size, self.objects.label(image));
        let fits = (0..3).all(|axis| origin[axis] < size[axis] && extent[axis] <= size[axis] - origin[axis]);
        let region =
            fits.then(|| Region::rectangular(in_bytes(layout, origin), in_bytes(layout, extent), layout.pitch));
        region.flatten().map(|region| self.place(image, region)).ok_or_else(|| {
            rejection!(
                CL_INVALID_VALUE,
                "`region` {extent:?} from `{name}` {origin:?} reaches outside {label}, which measures {size:?} pixels"
            )
        })
    }

    pub(super) fn enqueue_read_image(
        &mut self,
        queue: Handle,
        image: Handle,
        blocking: bool,
        origin: In<usize>,
        region: In<usize>,
        row_pitch: usize,
        slice_pitch: usize,
        ptr: Pointer,
        events: Events,
    ) -> ClResult {
        self.transfer_pixels(
            Direction::Download,
            queue,
            image,
            blocking,
            [origin, region],
            [row_pitch, slice_pitch],
            ptr,
            events,
        )
    }

    pub(super) fn enqueue_write_image(
        &mut self,
        queue: Handle,
        image: Handle,
        blocking: bool,
        origin: In<usize>,
        region: In<usize>,
        row_pitch: usize,
        slice_pitch: usize,
        ptr: Pointer,
        events: Events,
    ) -> ClResult {
        self.transfer_pixels(
            Direction::Upload,
            queue,
            image,
            blocking,
            [origin, region],
            [row_pitch, slice_pitch],
            ptr,
            events,
        )
    }

    fn transfer_pixels(
        &mut self,
        direction: Direction,
        queue: Handle,
        image: Handle,
        blocking: bool,
        [origin, region]: [In<usize>; 2],
        pitches: [usize; 2],
        ptr: Pointer,
        events: Events,
    ) -> ClResult {
        let submission = self.submission(queue, events)?;
        let ((image, layout), extent) = (self.image_of(&submission, image, "image")?, extent(region)?);
        let place = self.window(image, layout, origin, "origin", extent)?;
        let is_flat = matches!(layout.kind, ImageKind::Image1d | ImageKind::Image1dBuffer | ImageKind::Image2d);
        let slice = pitches[1];
        require!(
            !is_flat || slice == 0,
            CL_INVALID_VALUE,
            "the slice pitch is {slice}, and must be 0 for a 1D or 2D image"
        );
        let extent = in_bytes(layout, extent);
        let pitches = host_pitches(layout.kind, extent[0], extent[1], pitches, CL_INVALID_VALUE)?;
        let region = Region::rectangular([0; 3], extent, pitches)
            .ok_or_else(|| rejection!(CL_INVALID_VALUE, "the pitches, {pitches:?}, overflow the address space"))?;
        let host = HostRegion { bytes: ptr.bytes(region.span().end, "ptr")?, region };
        self.submit_transfer(submission, direction, place, host, blocking)
    }

    pub(super) fn enqueue_copy_image(
        &mut self,
        queue: Handle,
        source: Handle,
        target: Handle,
        source_origin: In<usize>,
        target_origin: In<usize>,
        region: In<usize>,
        events: Events,
    ) -> ClResult {
        let submission = self.submission(queue, events)?;
        let (source, source_layout) = self.image_of(&submission, source, "src_image")?;
        let (target, target_layout) = self.image_of(&submission, target, "dst_image")?;
        require!(
            source_layout.format == target_layout.format,
            CL_IMAGE_FORMAT_MISMATCH,
            "{} and {} have different formats, and a copy does not convert",
            self.objects.label(source),
            self.objects.label(target)
        );
        let extent = extent(region)?;
        let from = self.window(source, source_layout, source_origin, "src_origin", extent)?;
        let to = self.window(target, target_layout, target_origin, "dst_origin", extent)?;
        self.submit_copy(submission, from, to)
    }

    /// The two sides of a copy between an image and a buffer, whose arguments start with the two `sides`.
    fn pixels_and_bytes(
        &self,
        submission: &Submission,
        sides: [&str; 2],
        (image, origin): (Handle, In<usize>),
        (buffer, offset): (Handle, usize),
        region: In<usize>,
    ) -> ClResult<(Place, Place)> {
        let (image, layout) = self.image_of(submission, image, &format!("{}_image", sides[0]))?;
        let buffer = self.buffer_of(submission, buffer, &format!("{}_buffer", sides[1]))?;
        require!(
            layout.kind != ImageKind::Image1dBuffer || self.objects[image].parent != Some(buffer),
            CL_INVALID_MEM_OBJECT,
            "{} was made from {}, so the two are the same memory",
            self.objects.label(image),
            self.objects.label(buffer)
        );
        let pixels = self.window(image, layout, origin, &format!("{}_origin", sides[0]), extent(region)?)?;
        let bytes = self.range(buffer, offset, pixels.region.size(), &format!("{}_offset", sides[1]))?;
        Ok((pixels, bytes))
    }

    pub(super) fn enqueue_copy_image_to_buffer(
        &mut self,
        queue: Handle,
        image: Handle,
        buffer: Handle,
        origin: In<usize>,
        region: In<usize>,
        offset: usize,
        events: Events,
    ) -> ClResult {
        let submission = self.submission(queue, events)?;
        let (from, to) =
            self.pixels_and_bytes(&submission, ["src", "dst"], (image, origin), (buffer, offset), region)?;
        self.submit_copy(submission, from, to)
    }

    pub(super) fn enqueue_copy_buffer_to_image(
        &mut self,
        queue: Handle,
        buffer: Handle,
        image: Handle,
        offset: usize,
        origin: In<usize>,
        region: In<usize>,
        events: Events,
    ) -> ClResult {
        let submission = self.submission(queue, events)?;
        let (to, from) =
            self.pixels_and_bytes(&submission, ["dst", "src"], (image, origin), (buffer, offset), region)?;
        self.submit_copy(submission, from, to)
    }

    pub(super) fn enqueue_fill_image(
        &mut self,
        queue: Handle,
        image: Handle,
        color: Pointer,
        origin: In<usize>,
        region: In<usize>,
        events: Events,
    ) -> ClResult {
        let submission = self.submission(queue, events)?;
        let (image, layout @ Layout { format, .. }) = self.image_of(&submission, image, "image")?;
        let to = self.window(image, layout, origin, "origin", extent(region)?)?;
        require!(!color.is_null(), CL_INVALID_VALUE, "`fill_color` is null");
        let given = color.cast::<u32>().list(if format.order() == CL_DEPTH { 1 } else { 4 });
        let pattern =
            format.encode(std::array::from_fn(|index| given[index % given.len()]))[..format.pixel_size()].to_vec();
        self.submit(submission, Job::Fill { to, pattern }, false)
    }
}
