//! The work that a command leaves for the moment when the host learns that it has ended.

use rustc_hash::FxHashMap;

use crate::core::base::AnyId;
use crate::core::host_memory::{MappingId, TransferId};
use crate::core::order::{CommandId, CommandIds, Graph};

/// The steps that are left to do when the host learns that a command has ended.
#[derive(Default)]
pub struct OnCompletion {
    /// The transfers whose host memory is then checked, and whose downloaded data then lands.
    pub transfers: [Option<TransferId>; 2],
    /// The mapping that the command unmapped, which then goes into quarantine.
    pub unmapped: Option<MappingId>,
    /// The SVM allocations that the command used. They are held until then, so that an early `clSVMFree` is noticed.
    pub holds: Vec<AnyId>,
}

/// The deferred steps of each command that has ended and that the host has yet to learn of.
#[derive(Default)]
pub struct Completions(FxHashMap<CommandId, OnCompletion>);

impl Completions {
    pub fn defer(&mut self, id: CommandId, work: OnCompletion) {
        self.0.insert(id, work);
    }

    /// Takes the `ended` commands and their predecessors out of the graph, and gives the work that they left, in the
    /// order in which they were enqueued.
    pub fn learn<W>(&mut self, graph: &mut Graph<W>, ended: CommandIds) -> Vec<(CommandId, OnCompletion)> {
        let mut due = Vec::new();
        graph.learn(ended, |id| {
            if !self.0.is_empty() {
                due.extend(self.0.remove_entry(&id));
            }
        });
        due.sort_unstable_by_key(|&(id, _)| id);
        due
    }
}
