//! What a kernel launch of OpenCL and a dispatch of GL have in common: handing memory and the simulator's settings to
//! the interpreter, and turning its defects into findings.

use std::ops::Range;
use std::ptr;
use std::time::Instant;

use clrig::raw::sys::CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS;
use clrig_compiler::target::Version;
use clrig_interp::{Argument, Defect, Executable, Launch, NdRange, Outcome, Status, View};
use smallvec::SmallVec;

use super::probe::Launching;
use super::state::State;
use crate::core::base::ObjectTable;
use crate::core::object::{GlobalMemory, Storage};
use crate::report::{Activity, Finding};

/// The inputs of one launch, gathered argument by argument.
#[derive(Default)]
pub struct LaunchSetup<'a> {
    /// Each storage is listed once, however many arguments name it, so that the interpreter sees their aliasing.
    storages: SmallVec<[&'a Storage; 8]>,
    pub arguments: SmallVec<[Argument; 8]>,
    /// The SVM that the kernel can reach, each view with the host address of its first byte.
    pub shared: Vec<(u64, View)>,
    /// The most bytes that `printf` may write.
    pub print_limit: usize,
    /// Whether the outcome must list the bytes that the launch touched, which takes time.
    pub footprints: bool,
    /// The tick of the command, if the launch is one of OpenCL.
    pub tick: Option<u64>,
}

impl<'a> LaunchSetup<'a> {
    /// Gives the index of a storage among the launch's memories, which is also that of its footprint in the outcome.
    pub fn index_of(&self, storage: &Storage) -> Option<usize> {
        self.storages.iter().position(|&known| ptr::eq(known, storage))
    }

    /// Adds a storage to the launch unless it is there already, and gives a view of some of its bytes.
    pub fn view(&mut self, storage: &'a Storage, bytes: Range<usize>, readable: bool, writable: bool) -> View {
        let memory = self.index_of(storage).unwrap_or_else(|| {
            self.storages.push(storage);
            self.storages.len() - 1
        });
        View { memory, bytes, readable, writable, is_const: false, ignores_flags: false }
    }

    /// Runs the kernel with this index in the executable, and logs the finding that `describe` makes of each defect.
    ///
    /// A long launch logs its findings as they arise, and completes their counts of work-items when it ends.
    pub fn run(
        &self,
        state: &mut State,
        executable: &Executable,
        kernel: usize,
        range: NdRange,
        describe: impl Fn(&Defect) -> Finding,
    ) -> Outcome {
        let mut guards: SmallVec<[_; 8]> = self.storages.iter().map(|storage| storage.memory()).collect();
        let State { log, settings, interrupt, memory, objects, .. } = state;
        let (name, observer) = (&executable.module().kernels[kernel].name, &settings.observer);
        let describe =
            |defect: &Defect| with_cure_for_svm(describe(defect), defect, memory, objects).replayed_by(settings.seed);
        // Work-items run in lock-step only within a sub-group, so a kernel that demands small ones has narrow warps.
        let demanded = executable.module().kernels[kernel].sub_group_size;
        let launch = Launch {
            kernel,
            range,
            arguments: &self.arguments,
            memories: guards.iter_mut().map(|guard| &mut **guard).collect(),
            shared: &self.shared,
            sub_group_size: demanded.unwrap_or_else(|| settings.profile.sub_group_size()),
            warp_size: settings.profile.hardware.warp_size.min(demanded.unwrap_or(usize::MAX)),
            // Before OpenCL 2.1 there is no such query, and the extension makes the promise.
            independent_sub_groups: (settings.profile.value(CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS))
                .map_or_else(|| settings.profile.has_extension("cl_khr_subgroups"), |answer| answer.number() != 0),
            mixes_scopes: settings.profile.version() >= Version::V3_1,
            arithmetic: settings.profile.arithmetic(),
            seed: settings.seed,
            budget: settings.budget,
            interrupt,
            print_limit: self.print_limit,
            footprints: self.footprints,
            coverage: settings.coverage,
            effort: settings.effort,
        };
        #[cfg(feature = "jit")]
        let tier = clrig_jit::tier().filter(|_| settings.compiles);
        #[cfg(not(feature = "jit"))]
        let tier = None;
        if let Some((probe, tick)) = settings.probe.as_ref().zip(self.tick) {
            let places = &Vec::from_iter(self.storages.iter().map(|storage| (storage.space(), storage.base())));
            probe.launching(Launching { tick, executable, launch: &launch, places });
        }
        observer.tell(Activity::Launched { kernel: name });
        let began = observer.is_listening().then(Instant::now);
        // For each defect that was logged early, this says whether its finding was new.
        let mut were_new = Vec::new();
        let outcome = executable.launch(launch, tier, &mut |Status { groups_done, groups, defects }| {
            for finding in defects.iter().map(describe) {
                were_new.push(!log.has(&finding));
                log.add(finding);
            }
            if let Some(began) = began {
                observer.tell(Activity::Progress { kernel: name, groups_done, groups, elapsed: began.elapsed() });
            }
        });
        observer.tell(Activity::Finished { kernel: name, compiled: outcome.was_compiled, threads: outcome.threads });
        for (index, defect) in outcome.defects.iter().enumerate() {
            match were_new.get(index) {
                Some(true) => log.revise(describe(defect)),
                Some(false) => {}
                None => log.add(describe(defect)),
            }
        }
        outcome
    }
}

/// Adds a cure to the finding for an access that lies in an SVM allocation which the kernel was not given.
fn with_cure_for_svm(finding: Finding, defect: &Defect, memory: &GlobalMemory, objects: &ObjectTable) -> Finding {
    let address = defect.stray_address().and_then(|address| usize::try_from(address).ok());
    let Some(svm) = address.and_then(|address| memory.svm_at(address)) else { return finding };
    let label = objects.label(svm);
    let cure = format!(
        "the address lies in {label}; a kernel may reach an allocation that is not among its arguments only if \
         clSetKernelExecInfo has declared it with CL_KERNEL_EXEC_INFO_SVM_PTRS"
    );
    finding.note(cure).involving(label)
}
