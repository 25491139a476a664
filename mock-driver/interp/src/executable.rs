//! A built program on a device, and what its launches keep from one to the next.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use clrig_compiler::ir::{AddressSpace, Module, Op, Operand, Variable, VariableId};

use crate::access::ObjectCache;
use crate::coverage::{Counters, Coverage};
use crate::inspect::Inspector;
use crate::interpreter::{self, Kept};
use crate::launch::{Effort, Launch, LaunchContext, Observer, Outcome};
use crate::memory::{Memory, OutOfMemory, zeroed};
use crate::plan::{Plan, reachable};
use crate::pointer;
use crate::tier::Tier;

/// A module with its program-scope variables. Launches of one executable take turns.
pub struct Executable {
    module: Arc<Module>,
    /// For each kernel, the bytes of its local and its private variables, which every enqueue asks for.
    sizes: Vec<OnceLock<[u64; 2]>>,
    /// The position of each kernel, by its name.
    positions: HashMap<String, usize>,
    counters: Counters,
    state: Mutex<State>,
}

struct State {
    /// Each kernel's plan, which is made at its first launch, and what its launches have left.
    plans: Vec<Option<(Plan, Kept)>>,
    cache: ObjectCache,
    counts: Vec<u64>,
}

impl Executable {
    /// Gives the program-scope variables their first values.
    pub fn new(module: Arc<Module>) -> Result<Self, OutOfMemory> {
        let memory_of = |variable: &Variable| {
            let is_static = matches!(variable.space, AddressSpace::Global | AddressSpace::Constant);
            is_static.then(|| initial_memory(variable).map(Box::new)).transpose()
        };
        let cache = ObjectCache::new(module.variables.iter().map(memory_of).collect::<Result<_, _>>()?);
        let positions = module.kernels.iter().enumerate().map(|(index, kernel)| (kernel.name.clone(), index)).collect();
        let plans = module.kernels.iter().map(|_| None).collect();
        let sizes = vec![OnceLock::new(); module.kernels.len()];
        let counters = Counters::new(&module);
        let state = Mutex::new(State { plans, cache, counts: vec![0; counters.total] });
        Ok(Self { module, sizes, positions, counters, state })
    }

    /// Returns the module that the executable was made from.
    pub fn module(&self) -> &Arc<Module> {
        &self.module
    }

    /// Returns the position of the kernel that has this name.
    pub fn find_kernel(&self, name: &str) -> Option<usize> {
        self.positions.get(name).copied()
    }

    /// Runs a kernel to its end, with every check on. At its first launch, `tier` may make it a faster way to run.
    pub fn launch(&self, launch: Launch<'_>, tier: Option<fn() -> Box<dyn Tier>>, observer: Observer<'_>) -> Outcome {
        let State { plans, cache, counts } = &mut *self.state();
        let kernel = &self.module.kernels[launch.kernel];
        let (plan, kept) = plans[launch.kernel].get_or_insert_with(|| {
            (Plan::new(&self.module, kernel, launch.arithmetic, &self.counters, false), Kept::default())
        });
        kept.tier = kept.tier.take().or_else(|| tier.map(|make| make()));
        let context = LaunchContext::new(&self.module, plan, &self.counters, &launch);
        interpreter::run(&context, launch, cache, kept, counts, observer, None)
    }

    /// Runs a launch on copies of all that it can change, and so without any effect. It returns the outcome, and the
    /// copies of the launch's memories.
    pub fn rehearse(
        &self,
        launch: &Launch<'_>,
        inspector: Option<Inspector<'_>>,
    ) -> Result<(Outcome, Vec<Memory>), OutOfMemory> {
        let (mut cache, mut counts) = (self.state().cache.try_clone()?, vec![0; self.counters.total]);
        let mut copies: Vec<_> = launch.memories.iter().map(|memory| memory.try_clone()).collect::<Result<_, _>>()?;
        let effort = Effort { threads: Some(1), is_eager: false };
        let launch = Launch { memories: copies.iter_mut().collect(), effort, ..*launch };
        let kernel = &self.module.kernels[launch.kernel];
        let plan = Plan::new(&self.module, kernel, launch.arithmetic, &self.counters, inspector.is_some());
        let (context, kept) = (LaunchContext::new(&self.module, &plan, &self.counters, &launch), &mut Kept::default());
        let outcome = interpreter::run(&context, launch, &mut cache, kept, &mut counts, &mut |_| (), inspector);
        Ok((outcome, copies))
    }

    /// Returns the size of the local variables that a kernel declares, without its `local` arguments.
    pub fn local_memory_size(&self, kernel: usize) -> u64 {
        self.sizes(kernel)[0]
    }

    /// Returns the size of one work-item's private variables that live in memory, such as arrays and structs.
    pub fn private_memory_size(&self, kernel: usize) -> u64 {
        self.sizes(kernel)[1]
    }

    /// Returns the size of the program's variables in the global address space.
    pub fn global_variable_size(&self) -> u64 {
        let variables = self.module.variables.iter();
        variables.filter(|variable| variable.space == AddressSpace::Global).map(|variable| variable.size).sum()
    }

    /// Returns the coverage of all launches so far.
    pub fn coverage(&self) -> Coverage {
        self.counters.coverage(&self.module, &self.state().counts)
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn sizes(&self, kernel: usize) -> [u64; 2] {
        *self.sizes[kernel].get_or_init(|| self.measure_variables(kernel))
    }

    fn measure_variables(&self, kernel: usize) -> [u64; 2] {
        let module = &*self.module;
        let routines = reachable(module, module.kernels[kernel].routine);
        let mut named = BTreeSet::<&VariableId>::new();
        for block in routines.iter().flat_map(|routine| &module.routines[routine.index()].blocks) {
            let operands = block.instructions.iter().flat_map(|step| &step.arguments).chain(block.exit.operands());
            named.extend(
                operands.filter_map(|operand| if let Operand::Address(id) = operand { Some(id) } else { None }),
            );
            named.extend(
                block
                    .instructions
                    .iter()
                    .filter_map(|step| if let Op::Declare(id) = &step.op { Some(id) } else { None }),
            );
        }
        [AddressSpace::Local, AddressSpace::Private].map(|space| {
            let variables = named.iter().map(|variable| &module.variables[variable.index()]);
            variables.filter(|variable| variable.space == space).map(|variable| variable.size).sum()
        })
    }
}

/// Makes the memory of a program-scope variable, with its initial bytes and the addresses among them filled in.
fn initial_memory(variable: &Variable) -> Result<Memory, OutOfMemory> {
    let mut bytes = zeroed::<u8>(usize::try_from(variable.size).map_err(|_| OutOfMemory)?)?;
    bytes.iter_mut().zip(&variable.bytes).for_each(|(byte, &given)| *byte = given);
    for &(offset, target) in &variable.relocations {
        if let Some(word) = bytes[offset as usize..].first_chunk_mut() {
            *word = u64::from_le_bytes(*word).wrapping_add(pointer::to_variable(target)).to_le_bytes();
        }
    }
    Ok(Memory::from_bytes(bytes))
}
