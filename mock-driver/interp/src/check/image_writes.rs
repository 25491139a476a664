//! Finds reads of `read_write` images that no image fence separates from the pixel's write.
//!
//! A device reads images through a cache that their writes pass by, so a work-item does not see even its own write
//! until it has made such a fence. Most kernels read first and write last. Their writes are therefore only listed, and
//! are looked at pixel by pixel when a read follows.

use rustc_hash::FxHashMap;

use crate::lanes::Offsets;

/// The most instructions whose writes are only listed.
const MOST_LISTED: usize = 64;

/// What is known of the write of a pixel.
#[derive(Clone, Copy, Debug)]
pub(crate) struct PixelWrite {
    pub lane: usize,
    pub site: u32,
    /// The position of the argument that was written.
    pub through: usize,
    /// The race check's time.
    pub time: u32,
}

/// The writes of the running batch. Each has a number, which counts the instructions that wrote before it.
#[derive(Debug, Default)]
pub(crate) struct ImageWrites {
    count: u64,
    /// Each instruction's number, allocation and offsets, and its write apart from the lane.
    listed: Vec<(u64, usize, Offsets, PixelWrite)>,
    /// The last write of each pixel, by its allocation and offset.
    pixels: FxHashMap<(usize, usize), (u64, PixelWrite)>,
    /// For each lane, the number of the first write that it has not fenced.
    unfenced: Vec<u64>,
}

impl ImageWrites {
    pub fn begin_batch(&mut self) {
        self.listed.clear();
        self.pixels.clear();
    }

    pub fn write(&mut self, allocation: usize, offsets: &Offsets, write: PixelWrite) {
        if self.listed.len() == MOST_LISTED {
            self.enter_listed();
        }
        let mut copy = Offsets::default();
        copy.copy_from(offsets);
        self.listed.push((self.count, allocation, copy, write));
        self.count += 1;
    }

    /// Notes a fence or a barrier with `CLK_IMAGE_MEM_FENCE` in these lanes.
    pub fn fence(&mut self, lanes: impl Iterator<Item = usize>) {
        for lane in lanes {
            self.unfenced.resize(self.unfenced.len().max(lane + 1), 0);
            self.unfenced[lane] = self.count;
        }
    }

    /// Returns the lanes that read a pixel whose write has not been fenced, each with that write.
    pub fn read(&mut self, allocation: usize, offsets: &Offsets) -> Vec<(usize, PixelWrite)> {
        self.enter_listed();
        if self.pixels.is_empty() {
            return Vec::new();
        }
        let unfenced = |(lane, offset)| {
            let &(number, write) = self.pixels.get(&(allocation, offset))?;
            self.unfenced.get(write.lane).is_none_or(|&first| number >= first).then_some((lane, write))
        };
        offsets.iter().filter_map(unfenced).collect()
    }

    fn enter_listed(&mut self) {
        for (number, allocation, offsets, write) in self.listed.drain(..) {
            let entry = |(lane, offset)| ((allocation, offset), (number, PixelWrite { lane, ..write }));
            self.pixels.extend(offsets.iter().map(entry));
        }
    }
}
