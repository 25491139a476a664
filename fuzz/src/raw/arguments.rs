//! Chooses the arguments of one call, each by its role in the table of entry points.
//!
//! No driver can survive a wild pointer to host memory, so such a pointer is either null or valid for all that an
//! accepted call can ask of it. Lists are as long as the largest count. A size that only the host's memory bounds is
//! either small, or so large that no address space has room for it.

use std::any::Any;
use std::ffi::CStr;

use arbitrary::Unstructured;
use clrig::raw::Argument::{self, *};
use clrig::raw::sys::*;
use clrig::raw::{Class, Entry, ObjectKind, Returns, Slot};
use clrig_mock::fuzz;

use super::world::{SOURCE, World};

/// The length of every list, and so the largest count.
const LIST: usize = 4;
/// This many words are room for the answer to any query.
const ANSWER_WORDS: usize = 1024;

const TEXTS: [&CStr; 9] =
    [c"k", c"", c"image", SOURCE, c"-cl-std=CL3.0 -Dn=m", c"-create-library", c"-D", c"\xff\"", c"clFinish"];

/// The names that lists of properties are made from. None of them takes a file descriptor or an address.
const PROPERTIES: [u32; 10] = [
    CL_QUEUE_PROPERTIES,
    CL_QUEUE_SIZE,
    CL_CONTEXT_PLATFORM as u32,
    CL_CONTEXT_INTEROP_USER_SYNC as u32,
    CL_SAMPLER_NORMALIZED_COORDS,
    CL_SAMPLER_ADDRESSING_MODE,
    CL_SAMPLER_FILTER_MODE,
    CL_QUEUE_PRIORITY_KHR as u32,
    CL_SEMAPHORE_TYPE_KHR,
    1,
];

/// Chooses the arguments of one call, and owns the memory that its pointers point to.
pub struct Arguments<'a, 'input> {
    entry: Entry,
    choices: &'a mut Unstructured<'input>,
    world: &'a World,
    /// What the pointers point to. An array in which the call may put handles comes with their kind.
    arrays: Vec<(Option<ObjectKind>, Vec<usize>)>,
}

impl<'a, 'input> Arguments<'a, 'input> {
    pub fn new(entry: Entry, choices: &'a mut Unstructured<'input>, world: &'a World) -> Self {
        Self { entry, choices, world, arrays: Vec::new() }
    }

    /// Gives the handles that the call has written.
    pub fn outputs(self) -> Vec<(ObjectKind, usize)> {
        let outputs = self.arrays.into_iter().filter_map(|(kind, words)| Some((kind?, words)));
        outputs.flat_map(|(kind, words)| words.into_iter().map(move |word| (kind, word))).collect()
    }

    /// Replaces the argument with one that suits its role.
    pub fn choose(&mut self, mut argument: Argument<'_>) {
        let is_pointer = argument.slot().element_size().is_some();
        let word = match argument {
            // A command that is being recorded must have no queue and no mutable handle.
            Handle(_, ObjectKind::Queue) | Output(_) if self.entry.class() == Class::Record && self.below(16) < 15 => 0,
            Handle(_, kind) => self.handle(kind),
            _ if is_pointer => {
                // A list mostly agrees with its count on whether it is empty.
                let is_empty = matches!(argument, Handles(_, _, 0) | WaitList(_, 0) | Texts(_, 0) | Array(_, 0));
                let is_null = (self.below(16) == 15) != is_empty;
                if is_null { 0 } else { self.pointer(&argument) }
            }
            _ => self.number(&argument),
        };
        argument.slot().set_bits(word as u64);
    }

    fn number(&mut self, argument: &Argument<'_>) -> usize {
        match argument {
            Count(_) | WaitCount(_) => self.below(LIST + 1),
            Descriptor(_) => usize::MAX,
            Number(status) if is::<cl_int>(*status) => self.below(8).wrapping_sub(4),
            Number(_) | Name(..) | Size(_) => self.size(),
            // The driver checks these two lengths before it reads that many bytes.
            Length(_) if matches!(self.entry, Entry::SetKernelArg | Entry::EnqueueFillBuffer) => self.size(),
            AnswerRoom(_) if self.below(2) == 0 => ANSWER_WORDS * size_of::<usize>(),
            AnswerRoom(_) | Length(_) | HostSize(_) | HostRowPitch(_) | HostSlicePitch(_) => self.host_size(),
            QueueFlags(_) if self.below(4) == 3 => CL_QUEUE_RECORDABLE_QCOM as usize,
            Bool(_) | Blocking(_) | Callback(_) => self.below(2),
            Enum(_) => self.enumerant(),
            _ => self.flags(),
        }
    }

    /// Gives a value at or just after the first one of the enumeration that the function takes.
    fn enumerant(&mut self) -> usize {
        let first = match self.entry {
            Entry::GetDeviceInfo => return CL_DEVICE_TYPE as usize + self.below(128),
            Entry::GetPlatformInfo => CL_PLATFORM_PROFILE,
            Entry::GetContextInfo => CL_CONTEXT_REFERENCE_COUNT,
            Entry::GetCommandQueueInfo => CL_QUEUE_CONTEXT,
            Entry::GetMemObjectInfo => CL_MEM_TYPE,
            Entry::GetSupportedImageFormats => CL_MEM_OBJECT_BUFFER,
            Entry::GetImageInfo => CL_IMAGE_FORMAT,
            Entry::GetPipeInfo => CL_PIPE_PACKET_SIZE,
            // This function takes two enumerations, an addressing mode and a filter.
            Entry::CreateSampler => [CL_ADDRESS_NONE, CL_FILTER_NEAREST][self.below(2)],
            Entry::GetSamplerInfo => CL_SAMPLER_REFERENCE_COUNT,
            Entry::GetProgramInfo => CL_PROGRAM_REFERENCE_COUNT,
            Entry::GetProgramBuildInfo => CL_PROGRAM_BUILD_STATUS,
            Entry::GetKernelInfo => CL_KERNEL_FUNCTION_NAME,
            Entry::GetKernelArgInfo => CL_KERNEL_ARG_ADDRESS_QUALIFIER,
            Entry::GetKernelWorkGroupInfo => CL_KERNEL_WORK_GROUP_SIZE,
            Entry::SetKernelExecInfo => CL_KERNEL_EXEC_INFO_SVM_PTRS,
            Entry::GetKernelSubGroupInfo | Entry::GetKernelSubGroupInfoKhr => CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE,
            Entry::GetEventInfo => CL_EVENT_COMMAND_QUEUE,
            Entry::CreateSubBuffer => CL_BUFFER_CREATE_TYPE_REGION,
            Entry::GetEventProfilingInfo => CL_PROFILING_COMMAND_QUEUED,
            Entry::GetSemaphoreInfo => CL_SEMAPHORE_CONTEXT_KHR,
            Entry::GetCommandBufferInfo => CL_COMMAND_BUFFER_QUEUES_KHR,
            _ => return self.flags(),
        };
        first as usize + self.below(16)
    }

    fn pointer(&mut self, argument: &Argument<'_>) -> usize {
        let words = match argument {
            Text(_) => return self.text(),
            Svm(_) | SvmArgValue(_) => return self.shared(),
            Source(..) | Destination(..) if matches!(self.entry, Entry::EnqueueSvmMemcpy | Entry::CommandSvmMemcpy) => {
                return self.shared();
            }
            Source(..) | Destination(..) | SourceRegion(_) | DestinationRegion(_) => return self.host(),
            HostPtr(_) | NativeArgs(..) => return self.host(),
            Mapped(_) => return self.known(Returns::Mapped),
            NewHandles(_, kind, _) => return self.keep(Some(*kind), vec![0; LIST]),
            NewEvent(_) => return self.keep(Some(ObjectKind::Event), vec![0]),
            // `CL_PROGRAM_BINARIES` writes through the pointers that it is given.
            Answer(..) => vec![self.world.host_address(); ANSWER_WORDS],
            Bytes(..) if self.entry == Entry::SetKernelExecInfo => return self.kernel_argument(),
            ArgValue(..) => return self.kernel_argument(),
            Bytes(..) | Pattern(..) | UserData(_) => vec![self.size(); ANSWER_WORDS],
            Dependent(_) | Origin(_) | Axes(..) => self.list(Self::size),
            Texts(..) => self.list(Self::text),
            Binaries(..) => vec![self.world.binary.as_ptr() as usize; LIST],
            SvmPointers(..) => self.list(Self::shared),
            Lengths(..) => match self.entry {
                Entry::CreateProgramWithSource => self.list(|this| this.below(2)),
                Entry::CreateProgramWithBinary => self.list(|this| this.world.binary.len() - this.below(4) / 3),
                _ => self.list(Self::size),
            },
            GlobalSize(..) => self.list(|this| this.below(12)),
            Region(_) => self.list(|this| this.host_size().wrapping_add(1).max(this.below(2))),
            HostOrigin(_) => self.list(Self::host_size),
            ImageFormat(_) => vec![self.format()],
            ImageDesc(_) => self.image_description(),
            Handles(_, kind, _) => self.list(|this| this.handle(*kind)),
            WaitList(..) => self.list(|this| this.handle(ObjectKind::Event)),
            Properties(_) | MemProperties(_) | SemaphoreProperties(_) => self.properties(),
            Array(list, _) if is::<*const cl_array_arg_qcom>(*list) => {
                (0..LIST).flat_map(|_| self.argument_override()).collect()
            }
            Array(list, _) if is::<*const cl_offset_qcom>(*list) => {
                (0..LIST).flat_map(|_| [self.below(2), self.size(), self.size(), 0]).collect()
            }
            Array(list, _) if is::<*const cl_sync_point_khr>(*list) => self.list(|this| this.below(4)),
            // What is left is outputs, and structures that may hold pointers of their own.
            _ => vec![0; ANSWER_WORDS],
        };
        self.keep(None, words)
    }

    /// Gives the address of many copies of one memory object, sampler or address in SVM.
    fn kernel_argument(&mut self) -> usize {
        let kinds = [Returns::Object(ObjectKind::Mem), Returns::Object(ObjectKind::Sampler), Returns::Svm];
        let kind = kinds[self.below(kinds.len())];
        let words = vec![self.known(kind); ANSWER_WORDS];
        self.keep(None, words)
    }

    /// Keeps the words alive until the call is over, and gives their address.
    fn keep(&mut self, kind: Option<ObjectKind>, mut words: Vec<usize>) -> usize {
        let address = words.as_mut_ptr() as usize;
        self.arrays.push((kind, words));
        address
    }

    fn list(&mut self, element: impl Fn(&mut Self) -> usize) -> Vec<usize> {
        (0..LIST).map(|_| element(self)).collect()
    }

    fn handle(&mut self, kind: ObjectKind) -> usize {
        self.known(Returns::Object(kind))
    }

    /// Mostly gives a handle or an address of the right kind, live or stale. Now and then it gives one of another kind,
    /// one of another simulator, one that is slightly off, or a made-up one.
    fn known(&mut self, kind: Returns) -> usize {
        let choice = self.below(256);
        let handles = match choice {
            0..240 => self.world.handles(Some(kind)),
            240..244 => self.world.handles(None),
            244..248 => self.world.foreign.clone(),
            248..252 => self.world.handles(Some(kind)).iter().map(|handle| handle.wrapping_add(choice - 244)).collect(),
            _ => vec![0, self.size()],
        };
        handles.get(choice % handles.len().max(1)).copied().unwrap_or(0)
    }

    /// Gives an address in SVM, or now and then one in ordinary memory.
    fn shared(&mut self) -> usize {
        let allocations = self.world.handles(Some(Returns::Svm));
        allocations.get(self.below(allocations.len() + 1)).copied().unwrap_or_else(|| self.host())
    }

    fn host(&mut self) -> usize {
        self.world.host_address() + [0, 1, 128, 4096][self.below(4)]
    }

    fn text(&mut self) -> usize {
        TEXTS[self.below(TEXTS.len())].as_ptr() as usize
    }

    fn properties(&mut self) -> Vec<usize> {
        let mut list = Vec::new();
        for _ in 0..self.below(4) {
            let name = PROPERTIES[self.below(PROPERTIES.len())];
            let values = [self.flags(), self.handle(ObjectKind::Platform), CL_ADDRESS_NONE as usize + self.below(20)];
            list.extend([name as usize, values[self.below(3)]]);
        }
        list.extend([0; 2]);
        list
    }

    fn argument_override(&mut self) -> [usize; 3] {
        [self.below(4) << 32 | self.below(2), self.size(), self.kernel_argument()]
    }

    fn format(&mut self) -> usize {
        let fuzz::Format(format) = self.choices.arbitrary().expect("a format needs no input");
        (format.channel_type.0 as usize) << 32 | format.order.0 as usize
    }

    fn image_description(&mut self) -> Vec<usize> {
        let mut words = vec![CL_MEM_OBJECT_BUFFER as usize + self.below(8)];
        words.extend(self.list(Self::size));
        words.extend([self.host_size(), self.host_size(), self.below(16) / 15]);
        words.push(if self.below(2) == 0 { 0 } else { self.handle(ObjectKind::Mem) });
        words
    }

    fn below(&mut self, limit: usize) -> usize {
        self.choices.choose_index(limit).unwrap_or(0)
    }

    fn size(&mut self) -> usize {
        self.choices.arbitrary().map_or(0, |fuzz::Size(size)| size)
    }

    /// Gives a size of at most 64, or one that fits in no address space.
    fn host_size(&mut self) -> usize {
        let size = self.size();
        if size < 1 << 32 { size % 65 } else { size | 1 << (usize::BITS - 1) }
    }

    fn flags(&mut self) -> usize {
        self.choices.arbitrary().map_or(0, |fuzz::Flags(flags)| flags.bits() as usize)
    }
}

/// Whether the argument has the C type `T`.
fn is<T: Any>(argument: &dyn Slot) -> bool {
    (argument as &dyn Any).is::<T>()
}
