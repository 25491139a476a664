//! Generates kernels that pass a write from work-item to work-item through fences, atomics and barriers, often with a
//! flaw on the way. The race check must agree with a model that applies the specification's rules to every pair of
//! operations.
//!
//! The model knows which write each atomic reads from, because with seed 0 the groups run in ascending order.
//! `CLRIG_RACE_MODELS=20000` makes a long run.

use clrig::NdRange;
use clrig_mock::Kind;
use fastrand::Rng;

use super::model::{model_count, pick};
use crate::harness::{rendered, run};

const GROUPS: usize = 3;
/// The work-items that act in each group. The last is in the second sub-group.
const LANES: [usize; 3] = [0, 1, 32];
const LOCAL: u8 = 1;
const GLOBAL: u8 = 2;
/// Each atomic variable, with the fence flag of its address space.
const VARIABLES: [(&str, u8); 3] = [("flags", GLOBAL), ("flags + 1", GLOBAL), ("&near", LOCAL)];

#[derive(Clone, Copy, Debug, PartialEq)]
struct Item {
    group: usize,
    lane: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Scope {
    SubGroup,
    WorkGroup,
    Device,
}

impl Scope {
    fn name(self) -> &'static str {
        ["memory_scope_sub_group", "memory_scope_work_group", "memory_scope_device"][self as usize]
    }

    fn joins(self, a: Item, b: Item) -> bool {
        self == Self::Device || a.group == b.group && (self == Self::WorkGroup || a.lane / 32 == b.lane / 32)
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Use {
    Load,
    Store,
    Add,
    FailedExchange,
}

#[derive(Clone, Copy, PartialEq)]
enum Action {
    Data(&'static str),
    Fence(u8),
    Atomic(Use, usize),
    /// The fence with which a work-item enters or leaves a barrier of this team, which is the statement of this number.
    Barrier(u8, Scope, usize),
}

#[derive(Clone, Copy)]
struct Event {
    item: Item,
    action: Action,
    order: &'static str,
    scope: Scope,
}

impl Event {
    fn releases(&self) -> bool {
        ["release", "acq_rel", "seq_cst"].contains(&self.order)
    }

    fn acquires(&self) -> bool {
        ["acquire", "acq_rel", "seq_cst"].contains(&self.order)
    }

    fn statement(&self) -> String {
        let (Item { group, lane }, scope) = (self.item, self.scope.name());
        let how = format!("memory_order_{}, {scope}", self.order);
        let action = match self.action {
            Action::Data(access) => access.into(),
            Action::Fence(flags) => format!("atomic_work_item_fence({flags}, {how})"),
            Action::Atomic(usage, variable) => match (usage, VARIABLES[variable].0) {
                (Use::Load, at) => format!("sum += atomic_load_explicit({at}, {how})"),
                (Use::Store, at) => format!("atomic_store_explicit({at}, 1, {how})"),
                (Use::Add, at) => format!("sum += atomic_fetch_add_explicit({at}, 1, {how})"),
                (Use::FailedExchange, at) => format!(
                    "{{ int never = -1; sum += atomic_compare_exchange_strong_explicit({at}, &never, 1, \
                     memory_order_{}, {how}); }}",
                    self.order
                ),
            },
            Action::Barrier(flags, Scope::SubGroup, _) => {
                return format!("if (g == {group}) sub_group_barrier({flags}, {scope});\n");
            }
            Action::Barrier(flags, ..) => return format!("if (g == {group}) work_group_barrier({flags}, {scope});\n"),
        };
        format!("if (g == {group} && l == {lane}) {action};\n")
    }
}

struct Generator {
    random: Rng,
    /// The fence flag of the data's address space.
    space: u8,
    statements: Vec<Event>,
}

impl Generator {
    /// Usually returns the right choice, and sometimes any.
    fn mostly<T: Copy>(&mut self, right: T, all: &[T]) -> T {
        if self.random.u8(..9) == 0 { pick(&mut self.random, all) } else { right }
    }

    fn scope(&mut self, right: Scope) -> Scope {
        self.mostly(right, &[Scope::SubGroup, Scope::WorkGroup, Scope::Device])
    }

    fn flags(&mut self) -> u8 {
        self.mostly(self.space, &[LOCAL, GLOBAL, LOCAL | GLOBAL])
    }

    fn fence(&mut self, item: Item, order: &'static str, scope: Scope) {
        let order = self.mostly(order, &["relaxed", "acquire", "release", "acq_rel", "seq_cst"]);
        let (action, scope) = (Action::Fence(self.flags()), self.scope(scope));
        self.statements.push(Event { item, action, order, scope });
    }

    fn atomic(&mut self, item: Item, usage: Use, variable: usize, order: &'static str, scope: Scope) {
        let (order, variable) = (self.mostly(order, &["relaxed", "seq_cst"]), self.mostly(variable, &[0, 1, 2]));
        let scope = self.scope(scope);
        self.statements.push(Event { item, action: Action::Atomic(usage, variable), order, scope });
    }

    fn barrier(&mut self, item: Item, team: Scope, scope: Scope) {
        let (action, scope) = (Action::Barrier(self.flags(), team, self.statements.len()), self.scope(scope));
        let scope = if team == Scope::WorkGroup && scope == Scope::SubGroup { team } else { scope };
        self.statements.push(Event { item, action, order: "acq_rel", scope });
    }

    /// Adds what should put all that one work-item has done before all that another does next.
    fn hand_over(&mut self, from: Item, to: Item) {
        let scopes = [Scope::SubGroup, Scope::WorkGroup, Scope::Device];
        let scope = pick(&mut self.random, &Vec::from_iter(scopes.into_iter().filter(|scope| scope.joins(from, to))));
        if scope != Scope::Device && self.random.bool() {
            return self.barrier(from, scope, scope);
        }
        let variable = if self.space == LOCAL { 2 } else { self.random.usize(..2) };
        let way = self.random.u8(..5);
        match way {
            0 | 1 => self.fence(from, "release", scope),
            2 => self.barrier(from, Scope::WorkGroup, scope),
            _ => {}
        }
        let usage = pick(&mut self.random, &[Use::Store, Use::Add]);
        self.atomic(from, usage, variable, if way < 3 { "relaxed" } else { "release" }, scope);
        if self.random.bool() {
            let (item, usage) = (self.item(from.group..=to.group), self.mostly(Use::Add, &[Use::Store]));
            self.atomic(item, usage, variable, "relaxed", scope);
        }
        let (usage, way) = (pick(&mut self.random, &[Use::Load, Use::Add, Use::FailedExchange]), self.random.u8(..5));
        self.atomic(to, usage, variable, if way < 3 { "relaxed" } else { "acquire" }, scope);
        match way {
            0 | 1 => self.fence(to, "acquire", scope),
            2 => self.barrier(to, Scope::WorkGroup, scope),
            _ => {}
        }
    }

    fn item(&mut self, groups: std::ops::RangeInclusive<usize>) -> Item {
        Item { group: self.random.usize(groups), lane: pick(&mut self.random, &LANES) }
    }

    fn data(&mut self, item: Item, access: &'static str) {
        self.statements.push(Event { item, action: Action::Data(access), order: "relaxed", scope: Scope::Device });
    }
}

/// Returns the fence flag of the data's address space, and the statements.
fn generate(mut random: Rng) -> (u8, Vec<Event>) {
    let space = pick(&mut random, &[LOCAL, GLOBAL, GLOBAL]);
    let [first, last] =
        pick(&mut random, &[["*data = 1", "sum += *data"], ["sum += *data", "*data = 2"], ["*data = 1", "*data = 2"]]);
    let mut generator = Generator { random, space, statements: Vec::new() };
    let mut holder = generator.item(0..=0);
    generator.data(holder, first);
    for _ in 0..generator.random.usize(1..4) {
        let next = generator.item(holder.group..=if space == LOCAL { 0 } else { (holder.group + 1).min(GROUPS - 1) });
        generator.hand_over(holder, next);
        holder = next;
    }
    generator.data(holder, last);
    let Generator { mut random, mut statements, .. } = generator;
    if random.u8(..4) == 0 {
        let at = random.usize(1..statements.len());
        statements.swap(at - 1, at);
    }
    (space, statements)
}

/// Lists what the work-items do, in the order in which they do it.
fn events(statements: &[Event]) -> Vec<Event> {
    let mut events = Vec::new();
    for &statement in statements {
        if !matches!(statement.action, Action::Barrier(..)) {
            events.push(statement);
            continue;
        }
        for order in ["release", "acquire"] {
            events.extend(LANES.map(|lane| Event { item: Item { lane, ..statement.item }, order, ..statement }));
        }
    }
    events.sort_by_key(|event| event.item.group);
    events
}

/// The rules of happens-before for one address space. The `lenient` rules also allow what the check forgives because
/// every device does.
struct Rules<'a> {
    events: &'a [Event],
    space: u8,
    lenient: bool,
}

impl Rules<'_> {
    fn orders_the_data(&self) -> bool {
        let mut data = (0..self.events.len()).filter(|&at| matches!(self.events[at].action, Action::Data(_)));
        let (first, last) = (data.next().unwrap(), data.next().unwrap());
        let mut after = vec![first];
        for b in first + 1..=last {
            if after.iter().any(|&a| self.events[a].item == self.events[b].item || self.synchronises(a, b)) {
                after.push(b);
            }
        }
        after.contains(&last)
    }

    fn synchronises(&self, a: usize, b: usize) -> bool {
        let (release, acquire) = (self.events[a], self.events[b]);
        // A device makes one fence for both sides of a barrier.
        let releases = release.releases() || self.lenient && matches!(release.action, Action::Barrier(..));
        if !releases || !acquire.acquires() {
            return false;
        }
        if let Action::Barrier(flags, team, _) = release.action
            && acquire.action == release.action
        {
            let orders = |event: &Event| event.item.group == release.item.group && event.order != "relaxed";
            let mut earlier = self.events[..a].iter().filter(|event| event.action != release.action);
            return team.joins(release.item, acquire.item)
                && (flags & self.space != 0 || self.lenient && earlier.any(orders));
        }
        let wider = if self.lenient && acquire.scope == Scope::SubGroup { Scope::WorkGroup } else { acquire.scope };
        let pairs = (a..=b).flat_map(|x| (x + 1..=b).map(move |y| (x, y)));
        [release.scope, wider].iter().all(|scope| scope.joins(release.item, acquire.item))
            && pairs.filter(|&(x, y)| self.stands_for(a, x) && self.stands_for(b, y)).any(|(x, y)| {
                self.reads_from(x, y).is_some_and(|variable| self.covers([release, acquire], VARIABLES[variable].1))
            })
    }

    /// Whether a release or an acquire takes effect through an atomic: it is that atomic, or a fence of its work-item.
    fn stands_for(&self, order: usize, atomic: usize) -> bool {
        let (Event { item, action, .. }, other) = (self.events[order], self.events[atomic].item);
        let between = &self.events[order.min(atomic)..=order.max(atomic)];
        let has_met =
            item.group == other.group && between.iter().any(|event| matches!(event.action, Action::Barrier(..)));
        if matches!(action, Action::Atomic(..)) { order == atomic } else { item == other || self.lenient && has_met }
    }

    /// Returns the variable, if `y` reads from the release sequence that `x` heads.
    fn reads_from(&self, x: usize, y: usize) -> Option<usize> {
        let (write, read) = (self.events[x], self.events[y]);
        let Action::Atomic(Use::Store | Use::Add, variable) = write.action else { return None };
        let is_same = |item: Item| VARIABLES[variable].1 == GLOBAL || item.group == write.item.group;
        let ends_sequence = |at: usize| {
            let Event { item, action, .. } = self.events[at];
            let has_released = self.events[..at].iter().any(|event| event.item == item && event.releases());
            let is_narrow =
                write.scope == Scope::SubGroup || self.events[..=x].iter().any(|event| event.scope == Scope::SubGroup);
            action == Action::Atomic(Use::Store, variable)
                && is_same(item)
                && item != write.item
                && !(self.lenient && (has_released || is_narrow))
        };
        let reads = matches!(read.action, Action::Atomic(usage, other) if usage != Use::Store && other == variable);
        (reads && is_same(read.item) && !(x + 1..y).any(ends_sequence)).then_some(variable)
    }

    /// Whether a release and an acquire through a variable in this space order the data's space.
    fn covers(&self, sides: [Event; 2], through: u8) -> bool {
        let spaces = sides.map(|side| match side.action {
            Action::Fence(flags) | Action::Barrier(flags, ..) => flags,
            _ if side.order == "seq_cst" => LOCAL | GLOBAL,
            _ => through,
        });
        let needed = if self.lenient { self.space } else { self.space | through };
        spaces.iter().all(|flags| flags & needed == needed)
    }
}

#[test]
fn the_check_agrees_with_the_rules_of_the_memory_model() {
    let (mut verdicts, mut report) = ([0; 2], String::new());
    for seed in 0..model_count() {
        let (space, statements) = generate(Rng::with_seed(seed));
        let events = events(&statements);
        let [is_legal, is_forgiven] =
            [false, true].map(|lenient| Rules { events: &events, space, lenient }.orders_the_data());
        if is_legal != is_forgiven {
            continue;
        }
        let source = format!(
            "kernel void k(global int *far, global atomic_int *flags, local int *close) {{
            local atomic_int near;
            int sum = 0, g = get_group_id(0), l = get_local_id(0);
            if (l == 0) *close = 0, atomic_init(&near, 0);
            barrier(CLK_LOCAL_MEM_FENCE);\n{}
            if (sum == 1000) far[1] = 1; }}",
            String::from_iter(statements.iter().map(Event::statement))
                .replace("data", if space == LOCAL { "close" } else { "far" })
        );
        let (result, findings) = run(&source, false, 0, |context, queue, kernel| {
            let (far, flags) = (context.buffer_from(&[0; 2])?, context.buffer_from(&[0; 2])?);
            queue.launch(kernel, NdRange::new(GROUPS * 64).local(64), (&far, &flags, clrig::Local::<i32>::new(1)))?;
            queue.read(&far)
        });
        result.unwrap();
        assert!(findings.iter().all(|finding| finding.kind() == Kind::DataRace), "{}", rendered(&findings));
        // Atomics whose scope is too narrow race on the flags too.
        if findings.iter().any(|finding| finding.variable() != Some("flags")) == is_legal {
            report += &format!("seed {seed}, legal: {is_legal}\n{source}\n{}\n", rendered(&findings));
        }
        verdicts[usize::from(is_legal)] += 1;
    }
    assert!(report.is_empty(), "{report}");
    assert!(verdicts.iter().all(|&count| count > model_count() / 5), "the generator is lopsided: {verdicts:?}");
}
