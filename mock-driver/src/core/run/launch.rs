//! Runs an OpenCL kernel: turns its arguments into the interpreter's, and passes on the defects, the printed text and
//! the accesses that come back.

use clrig::raw::sys::*;
use clrig_compiler::ir::{AddressSpace, Parameter, ParameterKind};
use clrig_interp::{Abort, Argument, Defect, Exposure, Footprint, NdRange, Outcome, View};
use smallvec::SmallVec;

use super::job::KernelLaunch;
use super::launch_setup::LaunchSetup;
use super::state::State;
use crate::core::object::{Backing, BoundArgument, MemOperand};
use crate::core::order::{Command, MemAccess};
use crate::report::{Finding, Kind};

/// Turns the bound arguments of a launch into the interpreter's arguments.
struct Binder<'a> {
    setup: LaunchSetup<'a>,
    /// For each storage of the set-up, the first operand that named it.
    operands: SmallVec<[&'a MemOperand; 8]>,
    dispatch: &'a KernelLaunch,
    /// Whether the program has promised to write nothing through a pointer to `const`. C may cast `const` away, but
    /// the safe API lends such memory to the host for reading while the kernel runs.
    keeps_const: bool,
    /// Whether the device lets a kernel read and write a buffer in its own memory, whatever the flags say.
    ignores_flags: bool,
}

impl<'a> Binder<'a> {
    /// Tells whether the kernel is given these bytes only through pointers to `const`.
    fn is_const(&self, operand: &MemOperand) -> bool {
        let KernelLaunch { entry, arguments, indirect, .. } = self.dispatch;
        let others = arguments.iter().zip(&entry.kernel().parameters).filter(|(_, parameter)| !parameter.is_const);
        !others.filter_map(|(binding, _)| binding.operand()).chain(indirect).any(|other| other.overlaps(operand))
    }

    fn view(&mut self, operand: &'a MemOperand) -> View {
        let MemOperand { storage, region, flags, .. } = operand;
        let view = self.setup.view(storage, region.span(), flags.kernel_reads(), flags.kernel_writes());
        if view.memory == self.operands.len() {
            self.operands.push(operand);
        }
        View { is_const: self.keeps_const && self.is_const(operand), ..view }
    }

    fn argument(&mut self, binding: &'a BoundArgument, parameter: &Parameter) -> Argument {
        match binding {
            BoundArgument::Plain(argument) => argument.clone(),
            BoundArgument::Buffer(operand) if is_svm(operand) => {
                Argument::Address(operand.addresses().span().start as u64)
            }
            BoundArgument::Buffer(operand) => {
                // Memory that is the host's or another API's may be protected, or may never be copied back.
                let ignores_flags = self.ignores_flags
                    && matches!(operand.storage.backing, Backing::Device(_))
                    && parameter.kind == ParameterKind::Pointer(AddressSpace::Global);
                Argument::Buffer(View { ignores_flags, ..self.view(operand) })
            }
            BoundArgument::Image(operand, layout) => Argument::Image(self.view(operand), *layout),
            BoundArgument::Svm(_, address) => Argument::Address(*address as u64),
        }
    }

    /// Lists the SVM that the launch can reach, sorted by address. Where several views start at one address, only the
    /// widest is kept.
    fn shared(&mut self) -> Vec<(u64, View)> {
        let operands = self.dispatch.operands().filter(|operand| is_svm(operand));
        let mut shared: Vec<_> =
            operands.map(|operand| (operand.addresses().span().start as u64, self.view(operand))).collect();
        shared.sort_by_key(|(address, view)| (*address, usize::MAX - view.bytes.end));
        shared.dedup_by_key(|(address, _)| *address);
        shared
    }
}

fn is_svm(operand: &MemOperand) -> bool {
    matches!(operand.storage.backing, Backing::Svm(_))
}

impl State {
    /// Runs one kernel, adds what it touched to `accesses`, and gives the command's status.
    pub(super) fn launch(
        &mut self,
        dispatch: &KernelLaunch,
        command: &Command,
        can_race: bool,
        accesses: &mut Vec<MemAccess>,
    ) -> cl_int {
        let keeps_const = command.call.is_from_safe_api();
        let ((setup, operands), ignores_flags) = (Default::default(), self.profile().hardware.ignores_buffer_flags);
        let mut binder = Binder { setup, operands, dispatch, keeps_const, ignores_flags };
        for (binding, parameter) in dispatch.arguments.iter().zip(&dispatch.entry.kernel().parameters) {
            let argument = binder.argument(binding, parameter);
            binder.setup.arguments.push(argument);
        }
        if self.memory.has_svm() {
            binder.setup.shared = binder.shared();
        }
        let Binder { setup, operands, .. } = &mut binder;
        let is_mapped = |operand: &&MemOperand| {
            self.mappings.near(operand.storage.space(), operand.storage.addresses()).next().is_some()
        };
        setup.footprints = can_race || !self.mappings.is_empty() && operands.iter().any(is_mapped);
        setup.tick = Some(command.id.tick);
        setup.print_limit = self.objects[dispatch.context].print_limit;
        let describe = |defect: &Defect| finding_of(defect, dispatch, command);
        let Outcome { printed, footprints, abort, .. } =
            setup.run(self, &dispatch.entry.executable, dispatch.entry.index, dispatch.range, describe);
        for operand in operands.iter().filter(|operand| operand.storage.host_bytes().is_some()) {
            self.check_host_results(operand, dispatch, command);
        }
        match self.objects[dispatch.context].printer.clone().filter(|_| !printed.is_empty()) {
            Some(printer) => self.callbacks.add_due(Box::new(move || printer(printed)), &[], Vec::new()),
            None => self.printf.print(&printed),
        }
        if abort == Some(Abort::OutOfMemory) {
            let message = format!("{command} needs more memory than the host can give the simulator");
            self.log.add(Finding::on_host(Kind::Unsupported, "too little memory", message).of_command(command));
        }
        for (operand, footprint) in operands.iter().zip(footprints) {
            let Footprint { read, written, atomically_read, atomically_written } = footprint;
            let device = Some(dispatch.device.0);
            let touched = [
                (written, true, None),
                (atomically_written, true, device),
                (read, false, None),
                (atomically_read, false, device),
            ];
            for (ranges, writes, atomic_on) in touched.into_iter().filter(|(ranges, ..)| !ranges.is_empty()) {
                accesses.push(MemAccess { atomic_on, ..operand.access_to(ranges.into_iter(), writes) });
            }
        }
        abort.map_or(CL_COMPLETE, |_| CL_OUT_OF_RESOURCES)
    }

    /// Checks what a launch has left in memory that the host can see without a call.
    fn check_host_results(&mut self, operand: &MemOperand, dispatch: &KernelLaunch, command: &Command) {
        // No later call hands fine-grained SVM to the host, and the host may write it at any time. So it counts as read
        // here, and all of it then counts as initialised.
        let is_fine = operand.flags.has(CL_MEM_SVM_FINE_GRAIN_BUFFER);
        let mut memory = operand.storage.memory();
        let all = 0..memory.size();
        for defect in memory.check_results([all.clone()], if is_fine { Exposure::Read } else { Exposure::InPlace }) {
            self.log.add(finding_of(&defect, dispatch, command).replayed_by(self.settings.seed));
        }
        if is_fine {
            memory.define(all);
        }
    }
}

/// Makes the finding for a defect in a launch.
#[cold]
fn finding_of(defect: &Defect, dispatch: &KernelLaunch, command: &Command) -> Finding {
    let NdRange { dimensions, global, local, .. } = dispatch.range;
    let (global, local) = (&global[..dimensions as usize], &local[..dimensions as usize]);
    let (name, call) = (&dispatch.entry.kernel().name, command.call);
    let how = if command.replay.is_some() { command.provenance() + "," } else { format!("launched by {call}") };
    let launched = format!("kernel `{name}` was {how} with global size {global:?}, local size {local:?}");
    let operand = defect.argument.and_then(|index| dispatch.arguments[index].operand());
    operand
        .map(|operand| operand.label)
        .into_iter()
        .fold(Finding::of_launch(defect, call, launched).also_at(command.replay), Finding::involving)
}
