//! Loads and stores.
//!
//! The code tries the access in each object that the pointer may lead to, in the way that suits the pointer's form. If
//! none of those ways applies, it asks the thread to do the access.

use clrig_compiler::ir::AddressSpace::{Local, Private};
use clrig_compiler::ir::Scalar;

use super::Emitter;
use super::rows::{Address, Rows, Stored, Values, bits_in_word};
use super::shadow::Shadowed;
use super::value::{Line, SMALL, Value, Words};
use crate::code::Operand::{self, Context, Number, Splat};
use crate::code::{ALL, Condition, GIVE_UP, Label, Op, ScalarOp, vex};
use crate::context::{Access, Input, LANES, Request};
use crate::placement::Place;

/// A way of making an access.
#[derive(Clone, Copy)]
enum Way {
    Private,
    /// The lanes' bytes lie one after another, as the pointer's form shows or as is found out at run time.
    Contiguous,
    /// The lanes' bytes have even gaps between them, as the members of an array of structs do.
    Spaced,
    /// The same with any stride, where each lane's bytes and cells are reached by themselves.
    Strided,
    /// A read from anywhere, if that changes no cell.
    Gather,
    /// A store of one word by all lanes, which repeats what others have stored there.
    Repeated,
    Lanes,
}

/// The most objects that the code tries by itself for one access.
const MOST_TRIED: usize = 3;
/// The most cells that the code looks at by itself for one lane.
const MOST_CELLS: u32 = 16;
/// The most bytes from one lane to the next in a [`Way::Spaced`].
const WIDEST_STRIDE: u32 = 32;
/// The most cells of each lane in a [`Way::Strided`], and from one lane to the next. All must be on one page.
const STRIDED_CELLS: [u32; 2] = [4, 64];

impl Emitter<'_> {
    fn permits(&self, object: u16, writes: bool) -> bool {
        if writes { self.shape(object).writable } else { self.shape(object).readable }
    }

    /// Returns the object of a uniform pointer that can lead only to one, and that one is not private.
    fn sole_shared(&self, access: &Access, pointer: Value, writes: bool) -> Option<u16> {
        let [object] = access.objects[..] else { return None };
        let has_few_cells = self.granule(object).is_none_or(|shift| access.size >> shift <= MOST_CELLS);
        let is_shared = self.shape(object).space != Private && self.permits(object, writes);
        (pointer.is_uniform() && is_shared && has_few_cells && !self.may_be_idle && !self.placement.has_tags(object))
            .then_some(object)
    }

    pub fn load(&mut self, access: &Access, pointer: Value, element: Scalar, count: usize) -> Values {
        let size = element.size() as u32;
        let Some(object) = self.sole_shared(access, pointer, false) else {
            let rows = self.transfer(access, pointer, None);
            return self.unpack(&rows, size as usize, count);
        };
        let at = self.reach_uniform(access, object, pointer, None);
        let load = |at| match element {
            Scalar::F32 => Value::Words(Words::narrow(self.load_vector(vex::REPEAT_WORD, at), u64::MAX, true)),
            Scalar::F64 => Value::Doubles([self.load_vector(vex::REPEAT_PAIR, at); 2], true),
            _ => Value::Line(Line::uniform(self.load_scalar(size, at), element.mask())),
        };
        (0..count as u32).map(|index| at.plus(index * size)).map(load).collect()
    }

    /// Stores values that are all defined.
    pub fn store(&mut self, access: &Access, pointer: Value, element: Scalar, values: &[Value]) {
        let Some(object) = self.sole_shared(access, pointer, true).filter(|_| self.teams.width == 1) else {
            let rows = self.pack(values, element.size());
            self.transfer(access, pointer, Some(Stored { rows: &rows, undefined: None }));
            return;
        };
        let (at, size) = (self.reach_uniform(access, object, pointer, Some((element, values))), element.size() as u32);
        for (index, &value) in (0..).zip(values) {
            let scalar = self.scalar_of(value);
            self.store_scalar(size, at.plus(index * size), scalar);
        }
    }

    /// Checks and admits an access at a uniform pointer, and returns its address.
    fn reach_uniform(
        &mut self,
        access: &Access,
        object: u16,
        pointer: Value,
        stored: Option<(Scalar, &[Value])>,
    ) -> Address {
        let line = self.line_of_first(pointer);
        let offset = self.offset_within(object, line, access.size, access.align, GIVE_UP);
        if self.granule(object).is_some() {
            let otherwise = self.code.label();
            self.admit_scalar(Shadowed { access, object, writes: stored.is_some(), otherwise }, offset, None);
            self.code.begin_cold(otherwise);
            let rows = stored.map(|(element, values)| self.pack(values, element.size()));
            self.ask(access, pointer, rows.as_deref());
            self.code.end_cold();
        }
        self.address(object, offset)
    }

    /// Returns the number of offsets at which this many bytes fit in an object.
    pub fn room(&mut self, object: u16, size: u32) -> Operand {
        match self.placement.places[usize::from(object)] {
            Place::Global { .. } => self.input(Input::Room(object, size)),
            _ => Number((self.shape(object).size + 1).saturating_sub(size).into()),
        }
    }

    pub fn address(&mut self, object: u16, offset: Operand) -> Address {
        match self.placement.places[usize::from(object)] {
            Place::Local { data, .. } => Address(Context, offset, data as i32),
            _ => Address(self.input(Input::Data(object)), offset, 0),
        }
    }

    /// Returns the offset in an object of a uniform pointer. It jumps away unless that is aligned, and this many bytes
    /// from there are within the object.
    pub fn offset_within(&mut self, object: u16, pointer: Line, size: u32, align: u32, otherwise: Label) -> Operand {
        let line = Line { plus: pointer.plus.wrapping_sub(self.shape(object).base), ..pointer };
        let (offset, room) = (self.first_lane(line), self.room(object, size));

        if !matches!(room, Number(room) if line.bound() < room) {
            self.code.jump_if(Condition::NotBelow, true, offset, room, otherwise);
        }
        if pointer.alignment() < align.ilog2() {
            let first = self.first_lane(pointer);
            let stray = self.code.scalar(ScalarOp::And, false, first, Number((align - 1).into()));
            self.code.jump_if(Condition::NotEqual, false, stray, Number(0), otherwise);
        }
        offset
    }

    /// Returns each lane's offset in an object. It jumps away unless each running lane is aligned and within it.
    pub fn offsets_within(&mut self, object: u16, pointer: Value, access: &Access, otherwise: Label) -> Operand {
        let (Words { low, high, most, .. }, base) = (self.words(pointer, true), self.shape(object).base);
        let room = self.room(object, access.size);
        let code = &mut self.code;
        let offsets = code.vector(vex::SUBTRACT, low, Splat(base as u32));
        let is_bounded = base as u32 == 0 && u64::from(most) <= SMALL;
        let mut is_inside = code.vector(vex::EQUAL, high, Splat((base >> 32) as u32));
        if !matches!(room, Number(room) if is_bounded && u64::from(most) < room) {
            let room = code.repeat(room);
            let is_below = code.vector(vex::GREATER, room, offsets);
            is_inside = code.vector(vex::AND, is_inside, is_below);
        }
        let stray = code.vector(vex::AND, low, Splat((access.align - 1) | u32::from(!is_bounded) << 31));
        let is_aligned = code.vector(vex::EQUAL, stray, Splat(0));
        is_inside = code.vector(vex::AND, is_inside, is_aligned);
        if base as u32 != 0 {
            let is_natural = code.vector(vex::GREATER, offsets, ALL);
            is_inside = code.vector(vex::AND, is_inside, is_natural);
        }
        code.jump_unless_all(is_inside, self.mask, otherwise);
        offsets
    }

    /// Reads or writes the rows of an access. Returns those that are read.
    pub fn transfer(&mut self, access: &Access, pointer: Value, stored: Option<Stored>) -> Rows {
        let tried = if access.objects.len() <= MOST_TRIED { &access.objects[..] } else { &[] };
        if let [object] = *tried
            && let Some(rows) = self.transfer_private(object, access, pointer, stored, GIVE_UP)
        {
            return rows;
        }
        for &undefined in stored.and_then(|stored| stored.undefined).unwrap_or_default() {
            self.give_up_if(Value::Words(Words::narrow(undefined, u64::MAX, false)));
        }
        let count = if stored.is_some() { 0 } else { access.size.div_ceil(4) };
        let (results, done): (Rows, _) = ((0..count).map(|_| self.code.register(true)).collect(), self.code.label());
        let (stored, mut is_cold) = (stored.map(|stored| Stored { undefined: None, ..stored }), false);
        let ways = tried
            .iter()
            .flat_map(|&object| self.ways(object, access, pointer, stored.is_some()).map(move |way| (object, way)));
        for (object, way) in ways.collect::<Vec<_>>() {
            let it = Shadowed { access, object, writes: stored.is_some(), otherwise: self.code.label() };
            let Some(rows) = self.try_way(way, it, pointer, stored) else { continue };
            let otherwise = it.otherwise;
            results.iter().zip(rows).for_each(|(&result, row)| self.code.assign(result, row));
            if std::mem::replace(&mut is_cold, true) {
                self.code.jump(done);
                self.code.bind(otherwise);
            } else {
                self.code.begin_cold(otherwise);
            }
        }
        self.ask(access, pointer, stored.map(|stored| stored.rows));
        for (row, &result) in results.iter().enumerate() {
            let found = self.exchanged(2 + row);
            self.code.assign(result, found);
        }
        if is_cold {
            self.code.bind(done);
            self.code.end_cold();
        }
        results
    }

    fn ask(&mut self, access: &Access, pointer: Value, stored: Option<&[Operand]>) {
        self.pass(0, pointer, true);
        stored.into_iter().flatten().enumerate().for_each(|(row, &vector)| self.pass_row(2 + row, vector));
        self.call(if stored.is_some() { Request::Store(access.clone()) } else { Request::Load(access.clone()) });
    }

    /// Lists the ways that are worth trying for an access in an object, the quickest first.
    fn ways(&self, object: u16, access: &Access, pointer: Value, writes: bool) -> impl Iterator<Item = Way> + use<> {
        let (size, granule, space) = (access.size, self.granule(object), self.shape(object).space);
        let is_shared =
            space != Private && self.permits(object, writes) && granule.is_none_or(|shift| size >> shift <= MOST_CELLS);
        let is_whole = is_shared && (size.is_multiple_of(4) || size == access.align);
        let can_gather = is_whole && !writes;
        let can_be_contiguous = is_shared && size.is_power_of_two() && access.align <= size && self.teams.width > 1;
        // A small group's vector would reach beyond the end of a buffer.
        let is_contiguous = matches!(pointer, Value::Line(line) if line.stride == i64::from(size))
            && can_be_contiguous
            && (self.lanes_in_use() == LANES || space == Local || writes);
        let may_be_contiguous = matches!(pointer, Value::Words(words) if !words.is_uniform)
            && can_be_contiguous
            && (writes || granule.is_some() && space != Local);
        let stride = if let Value::Line(line) = pointer { u32::try_from(line.stride).unwrap_or(0) } else { 0 };
        let has_full_gangs = self.teams.width > 1 && self.lanes_in_use() == LANES;
        let is_spaced = is_shared
            && size.is_multiple_of(4)
            && stride.is_power_of_two()
            && (size.max(access.align) + 1..=WIDEST_STRIDE).contains(&stride)
            && granule.is_none_or(|shift| stride >> shift <= LANES as u32)
            && has_full_gangs;
        let is_quiet = granule.is_none() || space == Local && !access.is_contended;
        let has_near_cells = |shift: u32| {
            stride.is_multiple_of(1 << shift)
                && size >> shift <= STRIDED_CELLS[0]
                && stride >> shift <= STRIDED_CELLS[1]
        };
        let is_strided = is_whole
            && stride >= size
            && stride.is_multiple_of(access.align)
            && granule.is_some_and(has_near_cells)
            && !(is_contiguous || is_spaced || can_gather && is_quiet)
            && has_full_gangs;
        [
            (Way::Private, space == Private),
            (Way::Contiguous, is_contiguous || may_be_contiguous),
            (Way::Spaced, is_spaced),
            (Way::Strided, is_strided),
            (
                Way::Repeated,
                is_shared && writes && pointer.is_uniform() && self.teams.width > 1 && (size, granule) == (4, Some(2)),
            ),
            (Way::Gather, can_gather && !is_contiguous),
            (Way::Lanes, is_whole && !is_contiguous && !(can_gather && is_quiet)),
        ]
        .into_iter()
        .filter_map(|(way, applies)| applies.then_some(way))
    }

    /// Emits one way of making an access, which jumps away if it does not apply. Fails if it never can.
    fn try_way(&mut self, way: Way, it: Shadowed, pointer: Value, stored: Option<Stored>) -> Option<Rows> {
        let Shadowed { access, object, otherwise, .. } = it;
        if self.placement.has_tags(object) {
            self.require_untagged(it, pointer);
        }
        let offsets = match (way, pointer) {
            (Way::Private, _) => return self.transfer_private(object, access, pointer, stored, otherwise),
            (Way::Contiguous, Value::Line(line)) => return Some(self.contiguous(it, line, stored)),
            (Way::Contiguous, _) => {
                let (words, first) = (self.words(pointer, true), self.line_of_first(pointer));
                let line = Line { stride: access.size.into(), most: u64::MAX, ..first };
                let high =
                    if let Splat(_) = words.high { words.high } else { self.code.unary(vex::REPEAT_WORD, words.high) };
                let low = self.low(Value::Line(line));
                let [lows, highs] =
                    [(words.low, low), (words.high, high)].map(|(x, y)| self.code.vector(vex::EQUAL, x, y));
                let is_on_line = self.code.vector(vex::AND, lows, highs);
                self.code.jump_unless_all(is_on_line, self.mask, otherwise);
                return Some(self.contiguous(it, line, stored));
            }
            (Way::Spaced, Value::Line(line)) => return Some(self.spaced(it, line, stored)),
            (Way::Strided, Value::Line(line)) => return Some(self.strided(it, line, stored)),
            (Way::Spaced | Way::Strided, _) => return None,
            (Way::Repeated, _) => {
                let line = self.line_of_first(pointer);
                let offset = self.offset_within(object, line, access.size, access.align, otherwise);
                self.admit_repeated(it, offset, 2);
                let at = self.address(object, offset);
                let old = self.load_vector(vex::REPEAT_WORD, at);
                let is_same = self.code.vector(vex::EQUAL, old, stored.map_or(old, |stored| stored.rows[0]));
                self.code.jump_unless_all(is_same, self.mask, otherwise);
                return Some(Rows::new());
            }
            (Way::Gather | Way::Lanes, _) => self.offsets_within(object, pointer, access, otherwise),
        };
        match way {
            Way::Gather => self.admit_gathered(it, offsets),
            _ => self.transfer_lanes(it, pointer, stored.map(|stored| stored.rows)),
        }
        let Address(base, _, at) = self.address(object, Operand::None);
        Some(if it.writes { Rows::new() } else { self.gather(base, at, offsets, access.size) })
    }

    /// Jumps away if any byte of an access has a [tag](crate::tag).
    fn require_untagged(&mut self, Shadowed { access, object, otherwise, .. }: Shadowed, pointer: Value) {
        let offsets = self.offsets_within(object, pointer, access, otherwise);
        let (base, at) = match self.placement.places[usize::from(object)] {
            Place::Local { tags: Some(tags), .. } => (Context, tags),
            _ => (self.input(Input::Tags(object)), 0),
        };
        for word in 0..access.size.div_ceil(4) {
            // The tags have room for a word beyond the last.
            let tags = self.code.fresh(Op::Gather((at + 4 * word) as i32), true, &[base, offsets, self.mask]);
            let (marks, needed) =
                (self.code.not(tags), self.code.vector(vex::AND, bits_in_word(access.size, word), self.mask));
            self.code.jump_unless_all(marks, needed, otherwise);
        }
    }

    /// Returns the most lanes of a gang that ever stand for work-items.
    fn lanes_in_use(&self) -> usize {
        if self.teams.are_groups { self.teams.group_size().min(LANES) } else { LANES }
    }

    fn contiguous(&mut self, it: Shadowed, pointer: Line, stored: Option<Stored>) -> Rows {
        let Shadowed { access: &Access { size, align, .. }, object, otherwise, .. } = it;
        // The context has room for a vector beyond any local object, and a store to global memory is masked.
        let is_local = matches!(self.placement.places[usize::from(object)], Place::Local { .. });
        let lanes = if size <= 4 && (is_local || stored.is_some()) { self.lanes_in_use() } else { LANES } as u32;
        let first =
            Line { stride: 0, most: pointer.most.saturating_sub(u64::from(size) * (LANES as u64 - 1)), ..pointer };
        let offset = self.offset_within(object, first, size * lanes, align, otherwise);
        let has_one_cell = self.granule(object).is_none_or(|shift| size >> shift == 1);
        let mask = if has_one_cell && (stored.is_none() || size == 4) { self.mask } else { ALL };
        if mask != self.mask {
            self.code.jump_unless_all(self.mask, ALL, otherwise);
        }
        self.admit_spaced(it, offset, size, mask);
        let at @ Address(base, ..) = self.address(object, offset);
        let Some(Stored { rows, .. }) = stored else { return self.load_contiguous(at, size) };
        if mask == ALL {
            self.store_contiguous(at, size, rows);
        } else if base == Context {
            let old = self.load_vector(vex::LOAD, at);
            let new = self.code.blend(mask, rows[0], old);
            self.store_contiguous(at, size, &[new]);
        } else {
            // The words of the idle lanes may be another thread's, and a masked store is slow on some processors.
            let (partial, done) = (self.code.label(), self.code.label());
            self.code.jump_unless_all(mask, ALL, partial);
            self.store_contiguous(at, size, rows);
            self.code.jump(done);
            self.code.bind(partial);
            let address = self.code.scalar(ScalarOp::Add, true, base, offset);
            self.code.effect(Op::StoreMasked, &[address, mask, rows[0]]);
            self.code.bind(done);
        }
        Rows::new()
    }

    /// Makes the access if all lanes run, and if the gap after the last lane is within the object too.
    fn spaced(&mut self, it: Shadowed, pointer: Line, stored: Option<Stored>) -> Rows {
        let (Shadowed { access, object, otherwise, .. }, stride) = (it, pointer.stride as u32);
        let most = pointer.most.saturating_sub(u64::from(stride) * (LANES as u64 - 1));
        let first = Line { stride: 0, most, ..pointer };
        self.code.jump_unless_all(self.mask, ALL, otherwise);
        let offset = self.offset_within(object, first, stride * LANES as u32, access.align, otherwise);
        self.admit_spaced(it, offset, stride, ALL);
        let at = self.address(object, offset);
        let Some(Stored { rows, .. }) = stored else {
            return self.load_contiguous(at, stride)[..access.size as usize / 4].into();
        };
        self.store_strided(at, stride, 4, rows);
        Rows::new()
    }

    /// Makes the access if all lanes run.
    fn strided(&mut self, it: Shadowed, pointer: Line, stored: Option<Stored>) -> Rows {
        let (Shadowed { access, object, otherwise, .. }, stride) = (it, pointer.stride as u32);
        self.code.jump_unless_all(self.mask, ALL, otherwise);
        let (span, size) = (stride * (LANES as u32 - 1), access.size);
        let first = Line { stride: 0, most: pointer.most.saturating_sub(span.into()), ..pointer };
        let offset = self.offset_within(object, first, span + size, access.align, otherwise);
        self.admit_strided(it, offset, stride);
        let at = self.address(object, offset);
        let Some(Stored { rows, .. }) = stored else {
            let offsets = self.strided_offsets(offset, stride);
            return self.gather(at.0, at.2, offsets, size);
        };
        self.store_strided(at, stride, size.min(4), rows);
        Rows::new()
    }
}
