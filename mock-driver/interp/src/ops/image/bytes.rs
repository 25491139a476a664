//! Intel's reads and writes of an image's bytes, which ignore its format.
//!
//! The device checks bounds as if each pixel had four bytes. For such pixels, a read beyond an edge repeats the edge
//! and a write is dropped. For smaller pixels, the check comes too late at the end of a row.

use clrig_compiler::ir::Scalar;

use super::{Image, Pixels};
use crate::access::{DeviceMemory, Source};
use crate::check::uninit::UninitMask;
use crate::defect::{Cause, DefectKind, Use};
use crate::image::SampleError;
use crate::memory::Result;
use crate::object::{Mode, Part, Request};
use crate::origin::Unspecified;
use crate::plan::Step;
use crate::worker::{Register, Worker};

/// The size of pixel that the device assumes.
const WORD: i64 = 4;

impl Pixels {
    /// Reads an integer of this type in each lane, or writes one if the step has no output.
    pub fn transfer_bytes(
        &mut self,
        worker: &mut Worker,
        memory: &mut DeviceMemory,
        result: &mut Register,
        ty: Scalar,
        step: &Step,
    ) -> Result {
        let mode = if step.outputs.is_empty() { Mode::Write } else { Mode::Read };
        let Some(mut image) = Image::new(worker, memory, step, mode, &step.inputs[1..3], ty) else { return Ok(()) };
        worker.require_all_initialised(image.axes, step.site, Use::Coordinate);
        // The integer moves in pieces, none of which straddles the edge of a row or of a word.
        let row = image.layout.size[0] * image.layout.format.pixel_size();
        let starts = worker.control.mask.iter().fold(0, |all, lane| all | point(worker, &image, lane)[0] as usize);
        let size = 1 << (starts | row | ty.size() | WORD as usize).trailing_zeros();
        image.request = Request { size, ..image.request };
        image.check_block(worker);
        result.set_uniform(0, UninitMask::CLEAN);
        result.value.vary(ty.size() == 8);
        for delta in (0..ty.size()).step_by(size) {
            self.aim_at_bytes(worker, &image, delta as i64, result);
            let mut lanes = worker.control.masks.filter(&worker.control.mask, |lane| self.touches.get(lane) != 0);
            let (accesses, piece) = (self.resolve(memory, &image, &mut lanes), &mut self.words[0]);
            let (shift, bits) = (8 * delta, u64::MAX >> (64 - 8 * size));
            accesses.iter().try_for_each(|access| memory.watch_image(worker, access, image.request))?;
            piece.start(false);
            if mode == Mode::Write {
                for lane in lanes.iter() {
                    let (value, uninit) = worker.registers[step.inputs[3]].get(lane);
                    let cut = |whole: u64| whole >> shift & bits;
                    piece.set(lane, cut(value), worker.origins.insert(UninitMask::CLEAN, uninit, cut));
                }
                let mut write = memory.begin_write(worker, accesses, image.request)?;
                memory.write_part(worker, &mut write, Part::nth(0, size), Source::Scratch(piece));
                memory.recycled.push(write.accesses);
            } else {
                for access in &accesses {
                    memory.admit(worker, access, image.request, memory.order.record(step.site))?;
                    memory.objects.gather(worker, access, Part::nth(0, size), piece, false);
                }
                for lane in lanes.iter() {
                    let ((value, uninit), (part, own)) = (result.get(lane), piece.get(lane));
                    result.set(lane, value | part << shift, worker.origins.insert(uninit, own, |own| own << shift));
                }
                memory.recycled.push(accesses);
            }
            worker.control.masks.recycle(lanes);
        }
        worker.commit_all(std::slice::from_mut(result), &step.outputs);
        Ok(())
    }

    /// Works out where the piece lies that is `delta` bytes into each lane's integer. If it is beyond the end of a row
    /// of small pixels, a write is reported, and that piece of a read's `result` is unspecified.
    fn aim_at_bytes(&mut self, worker: &mut Worker, image: &Image, delta: i64, result: &mut Register) {
        let [width, height, _] = image.layout.size.map(|extent| extent as i64);
        let (row, Request { mode, size, site, .. }) = (width * image.layout.format.pixel_size() as i64, image.request);
        self.offsets.start(true);
        self.touches.start(false);
        for lane in worker.control.mask.range() {
            let [x, y] = point(worker, image, lane);
            let x = x + delta;
            let clamped = [x.div_euclid(WORD).clamp(0, width - 1) * WORD + x.rem_euclid(WORD), y.clamp(0, height - 1)];
            let is_done = worker.control.mask.contains(lane) && (mode == Mode::Read || clamped == [x, y]);
            self.offsets.set(lane, (clamped[0] + clamped[1] * image.layout.pitch[0] as i64) as u64);
            self.touches.set(lane, (is_done && clamped[0] < row).into());
            if !is_done || clamped[0] < row {
                continue;
            }
            if mode == Mode::Write {
                image.report_point(worker, lane, None);
            } else {
                let shown = || vec![(x as u64, Scalar::I64), (row as u64, Scalar::I64)];
                let origins = worker.unspecified(Unspecified::BeyondRow, site, lane, shown);
                let mark = UninitMask { bits: u64::MAX >> (64 - 8 * size) << (8 * delta), origins };
                result.set_uninit(lane, worker.origins.insert(result.mask(lane), mark, |bits| bits));
            }
        }
    }
}

impl Image<'_> {
    /// Reports an image whose pixels are too large for a block, and a block write that does not begin at a word.
    fn check_block(&self, worker: &mut Worker) {
        let (request, object, size) = (self.request, self.object, worker.launch.sub_group_size);
        for lane in worker.control.mask.range().filter(|lane| lane % size == 0) {
            let start = point(worker, self, lane);
            let (kind, error) = match request.mode {
                _ if !worker.control.mask.contains(lane) => continue,
                _ if self.layout.format.pixel_size() as i64 > WORD => {
                    (DefectKind::ImageMismatch, SampleError::WidePixels)
                }
                Mode::Write if start[0] % WORD != 0 => (DefectKind::Misaligned, SampleError::MisalignedBlock),
                _ => continue,
            };
            let point = start.map(|coordinate| coordinate as u32).into();
            worker.report(kind, request.site, lane, |_| Cause::Coordinates {
                request,
                object,
                point,
                floating: false,
                error,
            });
        }
    }
}

fn point(worker: &Worker, image: &Image, lane: usize) -> [i64; 2] {
    [0, 1].map(|axis| (worker.registers[image.axes[axis]].value.get(lane) as i32).into())
}
