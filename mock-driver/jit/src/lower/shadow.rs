//! Emits the commonest cases of the rules for [cells](crate::cell). Any other case jumps to a label, from which the
//! thread is asked to do the whole access. Applying a rule twice does no harm.

use super::Emitter;
use super::rows::Address;
use crate::cell::{
    EVER_WRITTEN, FIRST_ITEM, FIRST_LOCAL_ATOMIC, FLAGS, FOREIGN, ONLY_WRITTEN, READ, SEEN, TICKET, UNTOUCHED, WRITTEN,
};
use crate::code::Operand::{self, Context, Field, Number, Splat};
use crate::code::{ALL, Condition, Label, Op, ScalarOp, ZEROS, vex};
use crate::context::{Access, BEGAN, INDEX, Input, LANES, NOW, PAGE_SHIFT, ROW_BYTES};
use crate::placement::Place;

/// An access whose cells are looked at.
#[derive(Clone, Copy)]
pub struct Shadowed<'a> {
    pub access: &'a Access,
    pub object: u16,
    pub writes: bool,
    /// Where the code goes if the emitted rules do not settle the matter.
    pub otherwise: Label,
}

/// The rules that apply to an access.
#[derive(Clone, Copy)]
struct Rules {
    is_local: bool,
    /// Whether the access only has to be of initialised bytes, since it cannot race.
    is_quiet: bool,
    has_barriers: bool,
    /// The flag that a read sets.
    read: u32,
    began: Operand,
    now: Operand,
}

impl Emitter<'_> {
    /// Returns the size of an object's granules as a shift, if it has cells.
    pub fn granule(&self, object: u16) -> Option<u32> {
        match self.placement.places[usize::from(object)] {
            Place::Local { shift, .. } => Some(shift),
            Place::Global { shift, .. } => shift,
            Place::Private(_) => None,
        }
    }

    fn rules(&self, it: Shadowed) -> Rules {
        let is_local = matches!(self.placement.places[usize::from(it.object)], Place::Local { .. });
        let (space, needs_footprint) =
            (usize::from(is_local), self.shape(it.object).allocation < self.variant.footprints);
        Rules {
            is_local,
            is_quiet: !it.writes && !it.access.is_contended,
            has_barriers: self.placement.has_barriers[space],
            read: if needs_footprint { READ } else { 0 },
            began: Field(BEGAN[space]),
            now: Field(NOW[space]),
        }
    }

    fn scalar(&mut self, op: ScalarOp, x: Operand, y: u64) -> Operand {
        self.code.scalar(op, true, x, Number(y))
    }

    /// Finds `count` consecutive cells, from that of an offset in the object.
    fn find_cells(&mut self, it: Shadowed, offset: Operand, shift: u32, count: u32) -> Address {
        let scaled = |emitter: &mut Self, offset| match shift.checked_sub(2) {
            Some(down) => emitter.scalar(ScalarOp::ShiftRight, offset, down.into()),
            None => emitter.scalar(ScalarOp::ShiftLeft, offset, (2 - shift).into()),
        };
        if let Place::Local { cells, .. } = self.placement.places[usize::from(it.object)] {
            return Address(Context, scaled(self, offset), cells as i32);
        }
        let (start, pages) = (self.input(Input::Start(it.object)), self.input(Input::Pages(it.object)));
        let offset = self.code.scalar(ScalarOp::Add, true, offset, start);
        let number = self.scalar(ScalarOp::ShiftRight, offset, (shift + PAGE_SHIFT).into());
        let entry = self.scalar(ScalarOp::ShiftLeft, number, 3);
        let page = self.load_scalar(8, Address(pages, entry, 0));
        self.code.jump_if(Condition::Equal, true, page, Number(0), it.otherwise);
        let (bytes, page_bytes) = (scaled(self, offset), 4 << PAGE_SHIFT);
        let within = self.scalar(ScalarOp::And, bytes, page_bytes - 1);
        if count > 1 {
            self.code.jump_if(Condition::Above, false, within, Number(page_bytes - 4 * u64::from(count)), it.otherwise);
        }
        Address(page, within, 0)
    }

    /// Returns the ticket of the gang's first work-item, less [`FIRST_ITEM`].
    fn first_ticket(&mut self, now: Operand) -> Operand {
        let own = self.scalar(ScalarOp::Multiply, Field(INDEX), TICKET.into());
        self.code.scalar(ScalarOp::Add, true, own, now)
    }

    /// Admits accesses that lie `stride` bytes apart from this offset. Unless that is one granule, all lanes run.
    pub fn admit_spaced(&mut self, it: Shadowed, offset: Operand, stride: u32, mask: Operand) {
        let Some(shift) = self.granule(it.object) else { return };
        let (rules, each, used) = (self.rules(it), stride >> shift, it.access.size >> shift);
        let is_used = |cell: usize| if cell as u32 % each < used { u32::MAX } else { 0 };
        let mask = if used == each { mask } else { self.code.table(std::array::from_fn(is_used)) };
        let first = self.find_cells(it, offset, shift, each * LANES as u32);
        for vector in 0..each {
            let at = first.plus(vector * ROW_BYTES);
            let cells = self.load_vector(vex::LOAD, at);
            let lane_of = |cell: usize| (vector * LANES as u32 + cell as u32) / each;
            let tickets = self.tickets(rules, std::array::from_fn(lane_of));
            if let Some(updated) = self.judge_cells(it, rules, cells, tickets, mask) {
                let updated = self.code.blend(mask, updated, cells);
                self.store_vector(ROW_BYTES, at, updated);
            }
        }
    }

    /// Admits accesses of all lanes that lie `stride` bytes apart from this offset, and share no granule.
    pub fn admit_strided(&mut self, it: Shadowed, offset: Operand, stride: u32) {
        let Some(shift) = self.granule(it.object) else { return };
        let (rules, each, used) = (self.rules(it), stride >> shift, it.access.size >> shift);
        let first @ Address(base, within, at) = self.find_cells(it, offset, shift, each * (LANES as u32 - 1) + used);
        let offsets = self.strided_offsets(within, 4 * each);
        let tickets = self.tickets(rules, std::array::from_fn(|lane| lane as u32));
        for cell in 0..used {
            let cells = self.code.fresh(Op::Gather(at + 4 * cell as i32), true, &[base, offsets, ALL]);
            if let Some(updated) = self.judge_cells(it, rules, cells, tickets, ALL) {
                self.store_strided(first.plus(4 * cell), 4 * each, 4, &[updated]);
            }
        }
    }

    fn tickets(&mut self, rules: Rules, lanes: [u32; LANES]) -> Operand {
        let first = self.first_ticket(rules.now);
        let (first, steps) = (self.code.repeat(first), self.code.table(lanes.map(|lane| FIRST_ITEM + lane * TICKET)));
        self.code.vector(vex::ADD, first, steps)
    }

    /// Jumps away unless each lane of the mask may access its cell. Returns the new cells, unless they stay as they
    /// are.
    fn judge_cells(
        &mut self,
        it: Shadowed,
        rules: Rules,
        cells: Operand,
        tickets: Operand,
        mask: Operand,
    ) -> Option<Operand> {
        let [began, now] = [rules.began, rules.now].map(|field| self.code.repeat(field));
        let code = &mut self.code;
        let is_older = code.vector(vex::GREATER, began, cells);
        let is_undefined = if rules.is_local { is_older } else { code.vector(vex::GREATER, Splat(UNTOUCHED), cells) };
        if rules.is_quiet {
            code.jump_if_any(is_undefined, mask, it.otherwise);
            return (!rules.is_local).then_some(Splat(SEEN));
        }
        let is_past = code.vector(vex::GREATER, now, cells);
        let mut is_free = if rules.is_local { is_past } else { code.vector(vex::GREATER, Splat(FOREIGN), cells) };
        let mut is_foreign = ZEROS;
        if !rules.is_local && rules.has_barriers {
            is_foreign = code.vector(vex::AND_NOT, is_free, is_older);
            is_free = code.vector(vex::AND_NOT, is_foreign, is_past);
        }
        let holders = code.vector(vex::AND, cells, Splat(!FLAGS));
        let is_mine = code.vector(vex::EQUAL, holders, tickets);
        let is_open = code.vector(vex::OR, is_free, is_mine);
        if it.writes {
            code.jump_unless_all(is_open, mask, it.otherwise);
            let (kept, written) = (
                code.vector(vex::AND, cells, Splat(rules.read)),
                code.vector(vex::OR, tickets, Splat(WRITTEN | EVER_WRITTEN)),
            );
            return Some(code.vector(vex::OR, written, kept));
        }
        let is_written = code.vector(vex::SHIFT_LEFT, cells, Splat(31 - WRITTEN.ilog2()));
        let races = code.vector(vex::AND_NOT, is_open, is_written);
        let doubts = [is_undefined, is_foreign].into_iter().fold(races, |all, more| code.vector(vex::OR, all, more));
        code.jump_if_any(doubts, mask, it.otherwise);
        let ended = code.vector(vex::AND, is_free, Splat(WRITTEN));
        let flags = code.vector(vex::AND, cells, Splat(WRITTEN | EVER_WRITTEN));
        let (kept, holders) = (code.vector(vex::AND_NOT, ended, flags), code.blend(is_open, tickets, now));
        let updated = code.vector(vex::OR, holders, kept);
        Some(code.vector(vex::OR, updated, Splat(rules.read)))
    }

    /// Admits reads at any offsets, where that needs no change to the cells. In global memory, the cells must also be
    /// on the page of the first lane's.
    pub fn admit_gathered(&mut self, it: Shadowed, offsets: Operand) {
        let Some(shift) = self.granule(it.object) else { return };
        let (rules, count) = (self.rules(it), it.access.size >> shift);
        let (base, first, offsets) = match self.placement.places[usize::from(it.object)] {
            Place::Local { cells, .. } => (Context, cells, self.cell_offsets(offsets, shift)),
            _ => {
                let (page, within) = self.find_common_page(it, offsets, shift, count);
                (page, 0, within)
            }
        };
        for cell in 0..count {
            let found = self.code.fresh(Op::Gather((first + 4 * cell) as i32), true, &[base, offsets, self.mask]);
            if rules.is_quiet && rules.is_local {
                self.judge_cells(it, rules, found, ZEROS, self.mask);
                continue;
            }
            // A read by the holder keeps these flags, and sets only the last.
            let holders = self.code.vector(vex::AND, found, Splat(!(WRITTEN | EVER_WRITTEN | READ & !rules.read)));
            let (own, shared) =
                (self.tickets(rules, std::array::from_fn(|lane| lane as u32)), self.code.repeat(rules.now));
            let [is_mine, is_shared] = [own, shared].map(|tickets| {
                let settled = self.code.vector(vex::OR, tickets, Splat(rules.read));
                self.code.vector(vex::EQUAL, holders, settled)
            });
            let is_settled = match rules.is_quiet {
                true => self.code.vector(vex::EQUAL, found, Splat(SEEN)),
                false => self.code.vector(vex::OR, is_mine, is_shared),
            };
            self.code.jump_unless_all(is_settled, self.mask, it.otherwise);
        }
    }

    /// Turns offsets of granules into those of their cells.
    fn cell_offsets(&mut self, offsets: Operand, shift: u32) -> Operand {
        match shift.checked_sub(2) {
            Some(down) => self.code.vector(vex::SHIFT_RIGHT, offsets, Splat(down)),
            None => self.code.vector(vex::SHIFT_LEFT, offsets, Splat(2 - shift)),
        }
    }

    /// Returns the page that has `count` cells for each running lane, and their offsets in it.
    fn find_common_page(&mut self, it: Shadowed, offsets: Operand, shift: u32, count: u32) -> (Operand, Operand) {
        // An idle first lane stands for the start of the object.
        let (start, page_bytes) = (self.input(Input::Start(it.object)), 1 << (PAGE_SHIFT + shift));
        let known = self.code.vector(vex::AND, offsets, self.mask);
        let first = self.code.pure(Op::First(false), false, &[known]);
        let Address(page, ..) = self.find_cells(it, first, shift, 1);
        let first = self.code.scalar(ScalarOp::Add, true, first, start);
        let page_start = self.scalar(ScalarOp::And, first, !(page_bytes - 1));
        let page_start = self.code.scalar(ScalarOp::Subtract, true, page_start, start);
        let page_start = self.code.repeat(page_start);
        let within = self.code.vector(vex::SUBTRACT, offsets, page_start);
        let is_beyond = self.below(Splat(page_bytes as u32 - (count << shift)), within);
        self.code.jump_if_any(is_beyond, self.mask, it.otherwise);
        (page, self.cell_offsets(within, shift))
    }

    /// Admits a write that all running lanes make to one cell, if several work-items have written it and done nothing
    /// else. It is legal if it stores what is there.
    pub fn admit_repeated(&mut self, it: Shadowed, offset: Operand, shift: u32) {
        let (rules, at) = (self.rules(it), self.find_cells(it, offset, shift, 1));
        let (cell, done) = (self.load_scalar(4, at), self.code.label());
        let only_written = self.scalar(ScalarOp::And, cell, ONLY_WRITTEN.into());
        self.code.jump_if(Condition::Equal, false, only_written, Number(0), it.otherwise);
        if !rules.is_local {
            self.code.jump_if(Condition::Below, false, cell, rules.began, done);
        }
        let (holder, writers) =
            (self.scalar(ScalarOp::And, cell, (!FLAGS).into()), self.scalar(ScalarOp::Add, rules.now, TICKET.into()));
        self.code.jump_if(Condition::NotEqual, false, holder, writers, it.otherwise);
        self.code.bind(done);
    }

    /// Admits an access at one offset. It is made by the lane that has this offset in a row, or else by all running
    /// lanes, and may then be a write only where a gang has one lane.
    pub fn admit_scalar(&mut self, it: Shadowed, offset: Operand, lane: Option<Operand>) {
        let Some(shift) = self.granule(it.object) else { return };
        let (rules, count) = (self.rules(it), it.access.size >> shift);
        let first = self.find_cells(it, offset, shift, count);
        let mut ticket = rules.now;
        if let Some(lane) = lane.or((self.teams.width == 1).then_some(Number(0))) {
            let (first, own) =
                (self.first_ticket(rules.now), self.scalar(ScalarOp::Multiply, lane, (TICKET / 4).into()));
            let own = self.scalar(ScalarOp::Add, own, FIRST_ITEM.into());
            ticket = self.code.scalar(ScalarOp::Add, true, first, own);
        } else if !rules.is_quiet && self.mask != ALL {
            // A lane that reads alone must leave its own ticket, and not the one for several readers.
            let running = self.code.pure(Op::CountSigns, false, &[self.mask]);
            self.code.jump_if(Condition::Equal, false, running, Number(1), it.otherwise);
        }
        for at in (0..count).map(|index| first.plus(4 * index)) {
            let cell = self.load_scalar(4, at);
            if !it.writes {
                let least = if rules.is_local { rules.began } else { Number(UNTOUCHED.into()) };
                self.code.jump_if(Condition::Below, false, cell, least, it.otherwise);
            }
            if !rules.is_quiet {
                self.update_cell(it, rules, at, cell, ticket);
            } else if !rules.is_local {
                self.store_scalar(4, at, Number(SEEN.into()));
            }
        }
    }

    fn update_cell(&mut self, it: Shadowed, rules: Rules, at: Address, cell: Operand, ticket: Operand) {
        let (updated, done) = (self.code.register(false), self.code.label());
        let added = if it.writes { WRITTEN | EVER_WRITTEN } else { rules.read };
        let propose = |emitter: &mut Self, holder, kept: u32, added: u32| {
            let flags = emitter.scalar(ScalarOp::And, cell, kept.into());
            let marked = emitter.scalar(ScalarOp::Or, holder, added.into());
            let proposed = emitter.code.scalar(ScalarOp::Or, true, marked, flags);
            emitter.code.assign(updated, proposed);
        };
        propose(self, ticket, 0, added | if it.writes { ONLY_WRITTEN } else { 0 });
        self.code.jump_if(
            Condition::Below,
            false,
            cell,
            if rules.is_local { rules.now } else { Number(FOREIGN.into()) },
            done,
        );
        propose(self, ticket, WRITTEN | EVER_WRITTEN | READ, added);
        let difference = self.code.scalar(ScalarOp::Xor, true, cell, ticket);
        if it.writes || !rules.is_local && rules.has_barriers {
            self.code.jump_if(Condition::Above, false, difference, Number(FLAGS.into()), it.otherwise);
        } else {
            self.code.jump_if(Condition::NotAbove, false, difference, Number(FLAGS.into()), done);
            let written = self.scalar(ScalarOp::And, cell, WRITTEN.into());
            self.code.jump_if(Condition::NotEqual, false, written, Number(0), it.otherwise);
            propose(self, rules.now, 0, added);
        }
        self.code.bind(done);
        self.store_scalar(4, at, updated);
    }

    /// Admits an atomic of a class on one cell of local memory.
    pub fn admit_update(&mut self, it: Shadowed, offset: Operand, class: u32) {
        let (rules, at) = (self.rules(it), self.find_cells(it, offset, 2, 1));
        let updated = self.scalar(
            ScalarOp::Add,
            rules.now,
            ((FIRST_LOCAL_ATOMIC + class * TICKET) | WRITTEN | EVER_WRITTEN).into(),
        );
        let cell = self.load_scalar(4, at);
        // Whether this is the first atomic on the cell is hard to predict, so both cases take one path.
        let is_same = self.code.pure(Op::Set(Condition::Equal, false), false, &[cell, updated]);
        let judged = self.code.pure(Op::Choose, false, &[is_same, rules.began, cell]);
        self.code.jump_if(Condition::Below, false, judged, rules.began, it.otherwise);
        self.code.jump_if(Condition::NotBelow, false, judged, rules.now, it.otherwise);
        self.store_scalar(4, at, updated);
    }
}
