//! Sees this thread's accesses to a few words, with the processor's watchpoints.
//!
//! Each watchpoint is a performance event that writes the address of the instruction into a ring, and raises no signal.
//! The ring's mapping keeps the event alive, so no descriptor stays open. A thread has four watchpoints, which go to
//! the newest ranges.

use std::cell::RefCell;
use std::ops::Range;
use std::ptr;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use super::pages::page_size;
use crate::host::process;

/// How far the C library's string functions may read past the end of their data, and before its start. They load whole
/// vectors, and so touch the neighbours of what they were given.
const OVER_READ: (usize, usize) = (128, 64);
/// How the names of the libraries with such functions begin.
const OVER_READERS: [&str; 5] = ["libc.so", "libc-", "ld-", "libasan", "libtsan"];
/// The code of `memmove` and `memcpy`, which read just what they are asked to, has at least this many bytes.
const COPY_CODE: usize = 768;

/// The kinds of watchpoint. The processor has none for loads alone.
const STORES: u32 = 2;
const LOADS_AND_STORES: u32 = 3;

/// Whether the system has refused a watchpoint for a reason that will last.
static IS_REFUSED: AtomicBool = AtomicBool::new(!cfg!(target_arch = "x86_64"));

/// The first version of `perf_event_attr` that has watchpoints.
#[derive(Default)]
#[repr(C)]
struct Attributes {
    source: u32,
    size: u32,
    config: u64,
    sample_period: u64,
    sample_type: u64,
    read_format: u64,
    flags: u64,
    wakeup_events: u32,
    kind: u32,
    address: u64,
    length: u64,
}

/// The watchpoints on one word, and what they had seen when they were removed.
#[derive(Default)]
struct Word {
    /// The watchpoint for all accesses, and perhaps one for stores.
    points: Option<(Point, Option<Point>)>,
    instructions: Vec<usize>,
    is_stored_to: bool,
}

impl Word {
    fn watch(addresses: &Range<usize>, tells_stores: bool) -> Result<Self, Refusal> {
        let stores = tells_stores.then(|| Point::set(addresses, STORES)).transpose()?;
        Ok(Self { points: Some((Point::set(addresses, LOADS_AND_STORES)?, stores)), ..Self::default() })
    }

    /// Removes the watchpoints, and keeps what they have seen.
    fn retire(word: &Mutex<Self>) -> MutexGuard<'_, Self> {
        let mut word = word.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((all, stores)) = word.points.take() {
            word.instructions = all.instructions();
            word.is_stored_to = stores.is_some_and(|stores| !stores.instructions().is_empty());
        }
        word
    }
}

thread_local! {
    /// The words that have this thread's watchpoints, oldest first, each with whether it is the first of its range.
    static HOLDERS: RefCell<Vec<(Weak<Mutex<Word>>, bool)>> = const { RefCell::new(Vec::new()) };
}

/// Watches a word. The first word of a range takes watchpoints from older ranges if it must, and spares their first
/// words as long as it can.
fn watch_word(addresses: &Range<usize>, tells_stores: bool, is_first: bool) -> Option<Arc<Mutex<Word>>> {
    let watch = |holders: &mut Vec<(Weak<Mutex<Word>>, bool)>| loop {
        holders.retain(|(holder, _)| holder.strong_count() > 0);
        match Word::watch(addresses, tells_stores) {
            Ok(word) => {
                let word = Arc::new(Mutex::new(word));
                holders.push((Arc::downgrade(&word), is_first));
                return Some(word);
            }
            Err(Refusal::AllTaken) if is_first && !holders.is_empty() => {
                let (loser, _) = holders.remove(holders.iter().position(|(_, is_first)| !is_first).unwrap_or(0));
                loser.upgrade().inspect(|loser| drop(Word::retire(loser)));
            }
            Err(_) => return None,
        }
    };
    HOLDERS.try_with(|holders| watch(&mut holders.borrow_mut())).ok()?
}

/// The watchpoints on one range of memory.
pub struct Points {
    range: Range<usize>,
    words: Vec<(Range<usize>, Arc<Mutex<Word>>)>,
}

impl Points {
    /// Watches the start, the end and the middle of `range`, as far as they are not `covered` in another way. Telling
    /// stores from loads takes a second watchpoint for each word.
    pub fn set(range: Range<usize>, covered: Range<usize>, tells_stores: bool) -> Self {
        let mut words: Vec<(Range<usize>, _)> = Vec::new();
        for byte in [range.start, range.end - 1, range.start + range.len() / 2] {
            if covered.contains(&byte) || words.iter().any(|(word, _)| word.contains(&byte)) {
                continue;
            }
            let aligned = [8, 4, 2].into_iter().map(|size| byte - byte % size..byte - byte % size + size);
            let mut within = aligned.filter(|word| range.start <= word.start && word.end <= range.end);
            let addresses = within.next().unwrap_or(byte..byte + 1);
            let Some(word) = watch_word(&addresses, tells_stores, words.is_empty()) else { break };
            words.push((addresses, word));
        }
        Self { range, words }
    }

    /// Removes the watchpoints. It gives the address of a word that was touched, and whether a store is known.
    pub fn take(self) -> (Option<usize>, bool) {
        let Self { range, words } = self;
        let (mut hits, mut has_stored) = (Vec::new(), false);
        for (addresses, word) in &words {
            let Word { instructions, is_stored_to, .. } = std::mem::take(&mut *Word::retire(word));
            has_stored |= is_stored_to;
            hits.extend((!instructions.is_empty()).then_some((addresses, instructions)));
        }
        if hits.is_empty() || has_stored {
            return (None, has_stored);
        }
        let is_past_start = |word: &Range<usize>| word.start >= range.start + OVER_READ.0;
        let is_before_end = |word: &Range<usize>| word.end + OVER_READ.1 <= range.end;
        // No function that strays in from one side comes as far as the other.
        let is_crossed =
            hits.iter().any(|(word, _)| is_past_start(word)) && hits.iter().any(|(word, _)| is_before_end(word));
        let (over_readers, mut hits) = (over_readers(), hits.into_iter());
        let copy = (libc::memmove as *const ()).addr();
        let is_exact =
            |at: &usize| (copy..copy + COPY_CODE).contains(at) || !over_readers.iter().any(|code| code.contains(at));
        let hit = hits.find(|(_, instructions)| is_crossed || instructions.iter().any(is_exact));
        (hit.map(|(word, _)| word.start), false)
    }
}

/// Gives the addresses of the libraries that may read more than they are asked to.
fn over_readers() -> Vec<Range<usize>> {
    let library = |line: &str| {
        let (start, end) = line.split(' ').next()?.split_once('-')?;
        let name = line.rsplit_once('/')?.1;
        let addresses = usize::from_str_radix(start, 16).ok()?..usize::from_str_radix(end, 16).ok()?;
        OVER_READERS.iter().any(|known| name.starts_with(known)).then_some(addresses)
    };
    match std::fs::read("/proc/self/maps") {
        Ok(maps) => String::from_utf8_lossy(&maps).lines().filter_map(library).collect(),
        Err(_) => std::iter::once(0..usize::MAX).collect(),
    }
}

enum Refusal {
    AllTaken,
    Other,
}

struct Point {
    /// The address of the ring, which is a page of counters and then a page of records.
    ring: usize,
    /// The process that has the ring. The child of a `fork` does not inherit it.
    generation: u64,
}

impl Point {
    fn set(word: &Range<usize>, kind: u32) -> Result<Self, Refusal> {
        const BREAKPOINT: u32 = 5;
        const INSTRUCTION_ADDRESS: u64 = 1;
        const USER_CODE_ONLY: u64 = 1 << 5 | 1 << 6;
        const CLOSE_ON_EXEC: usize = 8;
        const THIS_THREAD: isize = 0;
        const ANY: isize = -1;
        let attributes = Attributes {
            source: BREAKPOINT,
            size: size_of::<Attributes>() as u32,
            sample_period: 1,
            sample_type: INSTRUCTION_ADDRESS,
            flags: USER_CODE_ONLY,
            kind,
            address: word.start as u64,
            length: word.len() as u64,
            ..Attributes::default()
        };
        // SAFETY: the attributes state their own size, the descriptor is ours, and the ring goes to fresh addresses.
        unsafe {
            // A sandbox may kill the process for this call, instead of refusing it.
            if IS_REFUSED.load(Relaxed) || libc::prctl(libc::PR_GET_SECCOMP) != 0 {
                return Err(Refusal::Other);
            }
            let event =
                libc::syscall(libc::SYS_perf_event_open, &raw const attributes, THIS_THREAD, ANY, ANY, CLOSE_ON_EXEC);
            if event < 0 {
                let error = std::io::Error::last_os_error().raw_os_error();
                IS_REFUSED.fetch_or(matches!(error, Some(libc::EACCES | libc::EPERM | libc::ENOSYS)), Relaxed);
                return Err(if error == Some(libc::ENOSPC) { Refusal::AllTaken } else { Refusal::Other });
            }
            let (event, access) = (event as libc::c_int, libc::PROT_READ | libc::PROT_WRITE);
            let ring = libc::mmap(ptr::null_mut(), 2 * page_size(), access, libc::MAP_SHARED, event, 0);
            libc::close(event);
            (ring != libc::MAP_FAILED)
                .then(|| Self { ring: ring.expose_provenance(), generation: process::generation() })
                .ok_or(Refusal::Other)
        }
    }

    /// Gives the addresses of the first instructions that touched the word, as many as the ring holds.
    fn instructions(&self) -> Vec<usize> {
        const HEAD: usize = 1024;
        const SAMPLE: u32 = 9;
        if self.generation != process::generation() {
            return Vec::new();
        }
        // SAFETY: the ring is mapped, and each offset is that of a word within it.
        let word = |offset| unsafe { ptr::with_exposed_provenance::<u64>(self.ring + offset).read_volatile() };
        let (page, mut instructions) = (page_size(), Vec::new());
        let (mut record, end) = (page, page + (word(HEAD) as usize).min(page));
        while record + 2 * size_of::<u64>() <= end {
            // A record starts with a word that has its type in the low half, and its size in the top quarter.
            let header = word(record);
            if header as u32 == SAMPLE {
                instructions.push(word(record + size_of::<u64>()) as usize);
            }
            record += ((header >> 48) as usize).max(size_of::<u64>());
        }
        instructions
    }
}

impl Drop for Point {
    fn drop(&mut self) {
        if self.generation == process::generation() {
            // SAFETY: `set` mapped these pages, and only this value knows of them.
            unsafe { libc::munmap(ptr::with_exposed_provenance_mut(self.ring), 2 * page_size()) };
        }
    }
}
