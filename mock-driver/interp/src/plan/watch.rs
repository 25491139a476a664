//! Chooses the accesses that must be compared with the declaration of their object: with its alignment, its scope and
//! the types that it is written as.
//!
//! Only a pointer that was cast, or that left its variable's scope, can break these rules. Most kernels have none, and
//! then no access pays for the checks.

use clrig_compiler::ir::{Access, AddressSpace, Cast, Instruction, Kernel, Module, Op, Operand, ParameterKind};
use clrig_compiler::ir::{Parameter, Register, RoutineId, VariableId};

use super::pointees::{Pointees, PointsTo};

/// A variable whose scope a pointer may outlast, with the registers of its routine that may point to it.
pub(super) type Escapee = (VariableId, Vec<Register>);

/// The checks that one access needs.
#[derive(Clone, Copy, Default)]
pub(crate) struct Watch {
    pub access: Access,
    /// Whether the access may need more alignment than its object was declared with.
    pub alignment: bool,
    /// Whether its object's scope may have ended.
    pub scope: bool,
    /// Whether its object may be written as one type and read as another.
    pub types: bool,
}

/// What the checks need to know of one kernel.
#[derive(Default)]
pub(crate) struct Watches {
    /// The facts of each site, or of none if no access is watched.
    sites: Vec<Watch>,
    /// The objects that a cast pointer reaches.
    retyped: Pointees,
    /// The objects whose addresses are converted to integers. The kernel may align a pointer into those by itself.
    exposed: Pointees,
    /// The objects that may be written as one type and read as another.
    punned: Pointees,
    /// The variables to which a pointer may outlast their scope.
    escaping: Pointees,
    /// Those variables again, each with its routine.
    escapees: Vec<(RoutineId, VariableId)>,
    /// For each power of two, the objects that are declared with less alignment.
    underaligned: [Pointees; 8],
    points_to: Option<PointsTo>,
}

impl Watches {
    /// Analyses a kernel whose routines are in `order`. [`Self::add`] must then be told of each instruction.
    pub(super) fn of(module: &Module, kernel: &Kernel, order: &[RoutineId]) -> Self {
        let instructions = || {
            let blocks = order.iter().flat_map(|&id| module.routines[id.index()].blocks.iter().map(move |at| (id, at)));
            blocks.flat_map(|(id, block)| block.instructions.iter().map(move |instruction| (id, instruction)))
        };
        let is_address = |operand: &Operand| matches!(operand, Operand::Address(_));
        let mut watches = Self::default();
        if module.is_shader
            || !instructions().any(|(_, found)| found.access.cast.is_some() || found.arguments.iter().any(is_address))
        {
            return watches;
        }
        let points_to = PointsTo::of(module, kernel, order);
        // For each class of types, the objects that are read as one of them, and those that are written as one.
        let (mut read, mut written) = ([Pointees::default(); 16], [Pointees::default(); 16]);
        // For each routine's block of the source, what the operands and results in it may point into.
        let mut named = rustc_hash::FxHashMap::<_, Pointees>::default();
        let mut variables = rustc_hash::FxHashMap::default();
        for (id, Instruction { op, arguments, results, access, .. }) in instructions() {
            for operand in arguments.iter().copied().chain(results.iter().copied().map(Operand::Register)) {
                *named.entry((id, access.scope)).or_default() |= points_to.operand(id, operand);
                variables.extend(if let Operand::Address(variable) = operand { Some((variable, id)) } else { None });
            }
            let Some(first) = arguments.first().map(|&pointer| points_to.operand(id, pointer)) else { continue };
            match (op, access.alias) {
                (Op::Move, _) if access.cast == Some(Cast::Exposes) => watches.exposed |= first,
                (Op::Load { .. }, Some(alias)) => read[usize::from(alias.class())] |= first,
                (Op::Store { .. }, Some(alias)) => written[usize::from(alias.class())] |= first,
                _ => {}
            }
            if first.is_retyped() {
                watches.retyped |= first;
            }
        }
        for (class, &objects) in written.iter().enumerate() {
            let others = read.iter().enumerate().filter(|&(other, _)| other != class);
            others.for_each(|(_, &read)| watches.punned |= objects.common(read).common(watches.retyped));
        }
        let mut by_routine = rustc_hash::FxHashMap::<_, Vec<_>>::default();
        named.into_iter().for_each(|((id, scope), objects)| by_routine.entry(id).or_default().push((scope, objects)));
        for (variable, owner) in variables {
            let (own, declared) = (Pointees::of(variable.index()), &module.variables[variable.index()]);
            watches.note_alignment(own, declared.align);
            let Some(scopes) = &declared.scopes else { continue };
            let is_outside = |&(scope, objects): &(u32, Pointees)| !scopes.contains(&scope) && objects.meets(own);
            if own.meets(points_to.stored | points_to.returned(owner)) || by_routine[&owner].iter().any(is_outside) {
                watches.escaping |= own;
                watches.escapees.push((owner, variable));
            }
        }
        for (index, parameter) in kernel.parameters.iter().enumerate() {
            watches.note_alignment(Pointees::of(module.variables.len() + index), local_alignment(parameter));
        }
        Self { points_to: Some(points_to), ..watches }
    }

    fn note_alignment(&mut self, object: Pointees, declared: Option<u32>) {
        let enough = declared.map_or(usize::MAX, |align| align.ilog2() as usize + 1);
        self.underaligned.iter_mut().skip(enough).for_each(|objects| *objects |= object);
    }

    /// Takes note of an instruction that has this site.
    pub(super) fn add(&mut self, routine: RoutineId, instruction: &Instruction, site: u32) {
        let (Some(points_to), Instruction { op, arguments, access, .. }) = (&self.points_to, instruction) else {
            return;
        };
        let (pointers, align) = match *op {
            Op::Load { align, .. } | Op::Store { align, .. } | Op::Zero { align, .. } => (&arguments[..1], align),
            Op::Copy { align, .. } => (&arguments[..], align),
            Op::Atomic(_, ty) => (&arguments[..1], ty.size() as u32),
            Op::Call(_) => (&[][..], 1),
            _ => return,
        };
        let objects =
            pointers.iter().fold(Pointees::default(), |all, &pointer| all | points_to.operand(routine, pointer));
        self.sites.resize(self.sites.len().max(site as usize + 1), Watch::default());
        let watch = &mut self.sites[site as usize];
        watch.access = *access;
        watch.alignment |= objects.meets(self.underaligned[align.ilog2().min(7) as usize]);
        watch.scope |= objects.meets(self.escaping);
        watch.types |= objects.meets(self.punned);
    }

    /// Lists the variables of a routine whose scope a pointer may outlast.
    pub(super) fn escapees(&self, module: &Module, routine: RoutineId) -> Vec<Escapee> {
        let Some(points_to) = &self.points_to else { return Vec::new() };
        let registers = (0..module.routines[routine.index()].registers.len() as u32).map(Register);
        let holders = |variable: VariableId| {
            let may_hold = |&held: &Register| {
                points_to.operand(routine, Operand::Register(held)).meets(Pointees::of(variable.index()))
            };
            (variable, registers.clone().filter(may_hold).collect())
        };
        self.escapees.iter().filter(|&&(owner, _)| owner == routine).map(|&(_, variable)| holders(variable)).collect()
    }

    /// Drops what only [`Self::add`] needs.
    pub(super) fn finished(mut self) -> Self {
        if !self.sites.iter().any(Watch::is_set) {
            self.sites = Vec::new();
        }
        Self { points_to: None, ..self }
    }

    /// Whether no access needs any of the checks, and no pointer may outlast its variable.
    pub fn is_empty(&self) -> bool {
        self.sites.is_empty() && self.escapees.is_empty()
    }

    /// Returns the checks that the access at this site needs, if it needs any.
    #[inline(always)]
    pub fn at(&self, site: u32) -> Option<&Watch> {
        self.sites.get(site as usize).filter(|watch| watch.is_set())
    }

    /// Returns the facts of the access or the call at this site. They are known if any access is watched.
    pub fn access(&self, site: u32) -> Access {
        self.sites.get(site as usize).map(|watch| watch.access).unwrap_or_default()
    }

    pub fn is_retyped(&self, variable: VariableId) -> bool {
        self.retyped.meets(Pointees::of(variable.index()))
    }

    /// Whether the kernel converts the address of the object with this number to an integer.
    pub fn is_exposed(&self, object: usize) -> bool {
        self.exposed.meets(Pointees::of(object))
    }
}

impl Watch {
    #[inline(always)]
    fn is_set(&self) -> bool {
        self.alignment | self.scope | self.types
    }
}

/// Returns the alignment that a device must give the memory of a `local` parameter, which is that of its element.
pub(crate) fn local_alignment(parameter: &Parameter) -> Option<u32> {
    if parameter.kind != ParameterKind::Pointer(AddressSpace::Local) {
        return None;
    }
    match parameter.element.and_then(ParameterKind::value_size) {
        // A struct is taken to be as well aligned as its size allows.
        Some(size @ 1..) => Some(1 << size.trailing_zeros().min(7)),
        _ => (parameter.type_name == "void*").then_some(1),
    }
}
