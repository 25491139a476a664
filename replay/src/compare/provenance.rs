//! Follows which command wrote each byte of the simulator's memory.
//!
//! A copy passes its bytes' writers on. A launch passes on less: whether anything that it read came from a command that
//! had a defect, or that may depend on the schedule.

use std::ops::Range;
use std::sync::{Arc, Weak};
use std::{fmt, iter};

use clrig::raw::Entry;
use clrig_compiler::ir::Module;
use clrig_mock::probe::{Caller, MemorySpace, Ran, RangeMap, Rows, Work};
use clrig_mock::{Finding, Kind};
use rustc_hash::FxHashMap;

use super::element::Element;
use super::kernels::KernelFacts;

/// A launch that writes more runs of one object than this is taken to have written all between them.
const MOST_RUNS: usize = 1 << 16;

/// The kinds of defect by which a kernel may fault or never end.
const FATAL: [Kind; 6] =
    [Kind::OutOfBounds, Kind::NullPointer, Kind::Misaligned, Kind::OutOfScope, Kind::Divergence, Kind::NoProgress];

/// A call of a recording. It displays as in "clEnqueueReadBuffer at main.c:12 (call 7)".
#[derive(Clone, Copy, Debug)]
pub struct Command {
    /// Its number in the whole recording, from 1.
    pub call: u64,
    /// Its number among the launches, from 1, if it is one.
    pub launch: Option<u64>,
    /// Its function.
    pub entry: Entry,
    /// Where it was made.
    pub caller: &'static Caller,
}

impl fmt::Display for Command {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let place = self.caller.place().map(|place| format!(" {place}")).unwrap_or_default();
        write!(formatter, "{}{place} (call {})", self.entry, self.call)
    }
}

/// A defect, in a few words.
pub type Blame = Arc<str>;

/// What one command wrote through one argument.
#[derive(Clone)]
pub struct Writer {
    /// The command.
    pub command: Command,
    /// The names of the kernel and of the parameter, and the parameter's position, if a kernel wrote the bytes.
    pub argument: Option<(String, String, usize)>,
    pub(crate) element: Element,
    pub(crate) blame: Option<Blame>,
    pub(crate) depends_on_order: bool,
}

impl fmt::Debug for Writer {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Writer").field(&self.command).field(&self.argument).finish()
    }
}

#[derive(Clone, Copy, PartialEq)]
struct Mark {
    writer: usize,
    /// The position that the start of the writer's argument would have, if it lay before these bytes as it did then.
    base: usize,
}

/// What is known of the bytes of one result, by their offsets in it.
#[derive(Clone, Default)]
pub struct Shown {
    /// Runs of bytes, each with its writer and with the offset of its first byte in the writer's argument.
    pub written: Vec<(Range<usize>, Arc<Writer>, usize)>,
    /// Runs of undefined bytes, each with whether a kernel made a result of them.
    pub undefined: Vec<(Range<usize>, bool)>,
    /// The defect that arose as the result was read.
    pub blame: Option<Blame>,
}

impl Shown {
    /// Whether it describes no byte beyond this size.
    pub fn fits(&self, size: usize) -> bool {
        self.written.last().is_none_or(|it| it.0.end <= size) && self.undefined.last().is_none_or(|it| it.0.end <= size)
    }
}

/// The writers of all the bytes of one simulator.
#[derive(Default)]
pub struct Provenance {
    writers: Vec<Arc<Writer>>,
    marks: FxHashMap<MemorySpace, RangeMap<Mark>>,
    /// The facts of each kernel, by the address of its module. The weak pointer keeps that address from being reused.
    kernels: FxHashMap<(usize, usize), (Weak<Module>, KernelFacts)>,
    /// The memory behind `CL_MEM_USE_HOST_PTR`, and those of its bytes that a kernel wrote and no command has read.
    host_pointers: RangeMap<()>,
    unfetched: RangeMap<usize>,
    /// The writers of such bytes in memory that is gone.
    never_fetched: Vec<usize>,
    /// The bytes of SVM that the host has not written. Those of them that have no mark are undefined.
    blank: RangeMap<()>,
    /// The latest launch's defect of a kind that makes a real device fail the command.
    pub(crate) fatal: Option<Blame>,
}

impl fmt::Debug for Provenance {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Provenance").finish_non_exhaustive()
    }
}

fn blame(findings: &[&Finding]) -> Option<Blame> {
    let finding = findings.iter().find(|finding| finding.is_defect())?;
    let place = finding.locations().first().map(|it| format!(" at {}:{}", it.file(), it.line())).unwrap_or_default();
    Some(format!("`{}`{place}", finding.kind()).into())
}

impl Provenance {
    /// Gives the command that last wrote a byte, with the byte's offset in that command's argument.
    pub fn writer_of(&self, space: MemorySpace, at: usize) -> Option<(&Writer, usize)> {
        let (_, mark) = self.marks.get(&space)?.within(at..at + 1).next()?;
        Some((&self.writers[mark.writer], at.wrapping_sub(mark.base)))
    }

    /// Forgets what was at some addresses of the host's, which a new block now has. It is SVM unless it is a host
    /// pointer.
    pub(crate) fn renew(&mut self, addresses: Range<usize>, is_host_pointer: bool) {
        if is_host_pointer {
            self.blank.remove(addresses.clone())
        } else {
            self.blank.insert(addresses.clone(), ())
        }
        self.never_fetched.extend(self.unfetched.within(addresses.clone()).map(|(_, writer)| writer).take(1));
        self.unfetched.remove(addresses.clone());
        self.marks.entry(MemorySpace::Host).or_default().remove(addresses.clone());
        if is_host_pointer { self.host_pointers.insert(addresses, ()) } else { self.host_pointers.remove(addresses) }
    }

    /// Notes that the host has written these addresses without a command.
    pub(crate) fn fill(&mut self, addresses: Range<usize>) {
        self.blank.remove(addresses);
    }

    /// Lists the launches whose results went into a host pointer, and were never mapped, read or used.
    pub(crate) fn never_fetched(&self) -> impl Iterator<Item = &Writer> {
        let left = self.unfetched.within(0..usize::MAX).map(|(_, writer)| writer);
        self.never_fetched.iter().copied().chain(left).map(|writer| &*self.writers[writer])
    }

    fn marks(&self, space: MemorySpace, bytes: Range<usize>) -> impl Iterator<Item = (Range<usize>, Mark)> {
        self.marks.get(&space).into_iter().flat_map(move |marks| marks.within(bytes.clone()))
    }

    fn fetch(&mut self, space: MemorySpace, rows: impl Iterator<Item = Range<usize>>) {
        if space == MemorySpace::Host && !self.unfetched.is_empty() {
            rows.for_each(|row| self.unfetched.remove(row));
        }
    }

    fn add(&mut self, writer: Writer) -> usize {
        self.writers.push(writer.into());
        self.writers.len() - 1
    }

    /// Describes some bytes as they are now.
    pub(crate) fn shown(&self, (space, region): Rows, undefined: &[(Range<usize>, bool)]) -> Shown {
        let (mut shown, mut undefined) = (Shown::default(), undefined.iter().peekable());
        for (row, packed) in region.paired(region.packed()) {
            let moved =
                |run: &Range<usize>| packed.start + (run.start - row.start)..packed.start + (run.end - row.start);
            shown.written.extend(self.marks(space, row.clone()).map(|(run, Mark { writer, base })| {
                (moved(&run), self.writers[writer].clone(), run.start.wrapping_sub(base))
            }));
            while let Some((run, is_result)) = undefined.next_if(|(run, _)| run.end <= row.end) {
                shown.undefined.push((moved(run), *is_result));
            }
            for (blank, ()) in self.blank.within(row.clone()).filter(|_| space == MemorySpace::Host) {
                let mut start = blank.start;
                for run in self.marks(space, blank.clone()).map(|(run, _)| run).chain(iter::once(blank.end..blank.end))
                {
                    let gap = std::mem::replace(&mut start, run.end)..run.start;
                    shown.undefined.extend((!gap.is_empty()).then(|| (moved(&gap), false)));
                }
            }
        }
        shown.undefined.sort_by_key(|(run, _)| run.start);
        shown
    }

    /// Takes in what a command has done. If it has shown the host some bytes, it describes them.
    pub(crate) fn take(&mut self, command: Command, Ran { work, findings, .. }: &Ran<'_>) -> Option<Shown> {
        let blame = blame(findings);
        let of_host =
            Writer { command, argument: None, element: Element::BYTE, blame: blame.clone(), depends_on_order: false };
        match *work {
            Work::Show { from, ref undefined } => {
                self.fetch(from.0, from.1.rows());
                return Some(Shown { blame, ..self.shown(from, undefined) });
            }
            Work::Write((space, region)) => {
                let mark = Mark { writer: self.add(of_host), base: region.span().start };
                region.rows().for_each(|row| self.marks.entry(space).or_default().insert(row, mark));
            }
            Work::Copy { from, to } => {
                self.fetch(from.0, from.1.rows());
                let copier = Mark { writer: self.add(of_host), base: to.1.span().start };
                for (source, target) in from.1.paired(to.1) {
                    let passed = Vec::from_iter(self.marks(from.0, source.clone()).filter(|_| blame.is_none()));
                    let (marks, shift) = (self.marks.entry(to.0).or_default(), target.start.wrapping_sub(source.start));
                    marks.insert(target, copier);
                    for (run, Mark { writer, base }) in passed {
                        let run = run.start.wrapping_add(shift)..run.end.wrapping_add(shift);
                        marks.insert(run, Mark { writer, base: base.wrapping_add(shift) });
                    }
                }
            }
            Work::Launch { module, kernel, ref arguments, ref accesses } => {
                let mut writer = of_host;
                let fatal = Vec::from_iter(findings.iter().copied().filter(|it| FATAL.contains(&it.kind())));
                self.fatal = self::blame(&fatal).or(self.fatal.take());
                for &(space, runs, _) in accesses.iter().filter(|access| !access.2) {
                    for (_, mark) in runs.iter().flat_map(|run| self.marks(space, run.clone())) {
                        writer.blame = writer.blame.take().or_else(|| self.writers[mark.writer].blame.clone());
                        writer.depends_on_order |= self.writers[mark.writer].depends_on_order;
                    }
                    self.fetch(space, runs.iter().cloned());
                }
                let key = (Arc::as_ptr(module).addr(), kernel);
                let made = || (Arc::downgrade(module), KernelFacts::of(module, kernel));
                writer.depends_on_order |= self.kernels.entry(key).or_insert_with(made).1.depends_on_order;
                let kernel = &module.kernels[kernel];
                // Where two arguments share bytes, the one that may be written should get them, and so comes last.
                let mut order =
                    Vec::from_iter(arguments.iter().enumerate().filter_map(|(index, it)| Some((index, (*it)?))));
                order.sort_by_key(|&(index, _)| !kernel.parameters[index].is_const);
                for &(space, runs, _) in accesses.iter().filter(|access| access.2) {
                    // A kernel may reach SVM that is none of its arguments.
                    let mark = Mark { writer: self.add(writer.clone()), base: runs.first().map_or(0, |run| run.start) };
                    let is_indirect =
                        !order.iter().any(|(_, (rows, _))| rows.0 == space && rows.1.span().contains(&mark.base));
                    self.mark(space, if is_indirect { runs } else { &[] }, 0..usize::MAX, mark);
                    for &(index, ((_, region), layout)) in order.iter().filter(|(_, (rows, _))| rows.0 == space) {
                        let element =
                            layout.map_or_else(|| self.kernels[&key].1.elements[index].clone(), Element::Pixel);
                        let argument = Some((kernel.name.clone(), kernel.parameters[index].name.clone(), index));
                        let mark = Mark {
                            writer: self.add(Writer { argument, element, ..writer.clone() }),
                            base: region.span().start,
                        };
                        self.mark(space, runs, region.span(), mark);
                    }
                }
            }
            Work::Other => {}
        }
        None
    }

    fn mark(&mut self, space: MemorySpace, runs: &[Range<usize>], within: Range<usize>, mark: Mark) {
        let whole = runs.first().zip(runs.last()).map(|(first, last)| first.start..last.end);
        for run in if runs.len() > MOST_RUNS { whole.as_slice() } else { runs } {
            let run = run.start.max(within.start)..run.end.min(within.end);
            if space == MemorySpace::Host && !run.is_empty() && self.host_pointers.within(run.clone()).next().is_some()
            {
                self.unfetched.insert(run.clone(), mark.writer);
            }
            self.marks.entry(space).or_default().insert(run, mark);
        }
    }
}
