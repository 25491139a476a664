//! The arguments of one call, chosen by each parameter's name and type.
//!
//! No driver can survive a wild pointer to host memory, so those are null or good for all that an accepted call can
//! ask of them: lists are longer than any count, and sizes that only the host's memory bounds are small, or else so
//! large that no address space has room.

use std::ffi::CStr;

use arbitrary::Unstructured;
use clrig::raw::Entry;
use clrig::raw::sys::*;
use clrig_mock::fuzz::{Flags, Format, Size};

use super::world::{SOURCE, World};

const LIST: usize = 4;
/// Room for any answer to a query.
const ANSWER_WORDS: usize = 1024;

const TEXTS: [&CStr; 9] =
    [c"k", c"", c"image", SOURCE, c"-cl-std=CL3.0 -Dn=m", c"-create-library", c"-D", c"\xff\"", c"clFinish"];

/// The first value of each enumeration.
const ENUMERATIONS: [(&str, u32); 21] = [
    ("cl_platform_info", CL_PLATFORM_PROFILE),
    ("cl_context_info", CL_CONTEXT_REFERENCE_COUNT),
    ("cl_command_queue_info", CL_QUEUE_CONTEXT),
    ("cl_mem_info", CL_MEM_TYPE),
    ("cl_mem_object_type", CL_MEM_OBJECT_BUFFER),
    ("cl_image_info", CL_IMAGE_FORMAT),
    ("cl_pipe_info", CL_PIPE_PACKET_SIZE),
    ("cl_addressing_mode", CL_ADDRESS_NONE),
    ("cl_filter_mode", CL_FILTER_NEAREST),
    ("cl_sampler_info", CL_SAMPLER_REFERENCE_COUNT),
    ("cl_program_info", CL_PROGRAM_REFERENCE_COUNT),
    ("cl_program_build_info", CL_PROGRAM_BUILD_STATUS),
    ("cl_kernel_info", CL_KERNEL_FUNCTION_NAME),
    ("cl_kernel_arg_info", CL_KERNEL_ARG_ADDRESS_QUALIFIER),
    ("cl_kernel_work_group_info", CL_KERNEL_WORK_GROUP_SIZE),
    ("cl_kernel_exec_info", CL_KERNEL_EXEC_INFO_SVM_PTRS),
    ("cl_kernel_sub_group_info", CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE),
    ("cl_event_info", CL_EVENT_COMMAND_QUEUE),
    ("cl_buffer_create_type", CL_BUFFER_CREATE_TYPE_REGION),
    ("cl_profiling_info", CL_PROFILING_COMMAND_QUEUED),
    ("cl_semaphore_info_khr", 0x2039),
];

/// None of them takes a file descriptor or an address.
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

pub struct Arguments<'a, 'input> {
    entry: Entry,
    choices: &'a mut Unstructured<'input>,
    world: &'a World,
    /// What the pointers point to, each with the type of the handles that the call may put there.
    arrays: Vec<(Option<&'static str>, Vec<usize>)>,
    /// The last count, which a list mostly agrees with.
    count: usize,
}

impl<'a, 'input> Arguments<'a, 'input> {
    pub fn new(entry: Entry, choices: &'a mut Unstructured<'input>, world: &'a World) -> Self {
        Self { entry, choices, world, arrays: Vec::new(), count: 1 }
    }

    /// The handles that the call has written.
    pub fn outputs(self) -> Vec<(&'static str, usize)> {
        let outputs = self.arrays.into_iter().filter_map(|(kind, words)| Some((kind?, words)));
        outputs.flat_map(|(kind, words)| words.into_iter().map(move |word| (kind, word))).collect()
    }

    pub fn next(&mut self, name: &str, ty: &'static str) -> usize {
        if let Some((kind, pointee)) = ty.strip_prefix('*').and_then(|rest| rest.trim_start().split_once(' ')) {
            let is_list = name.ends_with("list") || matches!(name, "input_headers" | "header_include_names");
            let is_null = (self.below(16) == 15) != (is_list && self.count == 0);
            return if is_null { 0 } else { self.pointer(name, pointee, kind == "mut") };
        }
        let is_count = name.starts_with("num_") || matches!(name, "count" | "work_dim");
        match ty {
            _ if is_count => {
                self.count = self.below(LIST + 1);
                self.count
            }
            _ if name == "fd" => usize::MAX,
            _ if is_handle(ty) => self.handle(ty),
            "usize" if self.is_bounded_by_an_object(name) => self.size(),
            "usize" if name == "param_value_size" && self.below(2) == 0 => ANSWER_WORDS * size_of::<usize>(),
            "usize" => self.host_size(),
            "cl_command_queue_properties" if self.below(4) == 3 => CL_QUEUE_RECORDABLE_QCOM as usize,
            "cl_uint" => self.size(),
            "cl_int" => self.below(8).wrapping_sub(4),
            "cl_device_info" => CL_DEVICE_TYPE as usize + self.below(128),
            _ if ty == "cl_bool" || ty.starts_with(char::is_uppercase) => self.below(2),
            _ => match ENUMERATIONS.iter().find(|(known, _)| *known == ty) {
                Some(&(_, first)) => first as usize + self.below(16),
                None => self.flags(),
            },
        }
    }

    fn is_bounded_by_an_object(&self, name: &str) -> bool {
        let is_svm_command = self.entry.name().starts_with("clEnqueueSVM");
        name.ends_with("offset")
            || name.starts_with("buffer_")
            || matches!(name, "arg_size" | "pattern_size" | "image_width" | "image_height" | "image_depth")
            || (name == "size" && !is_svm_command && !self.entry.name().contains("Import"))
    }

    fn pointer(&mut self, name: &str, pointee: &'static str, is_mutable: bool) -> usize {
        let words = match (name, pointee) {
            (_, "c_char") => return self.text(),
            ("svm_ptr" | "svm_pointer" | "dst_ptr" | "src_ptr", _) => return self.shared(),
            ("arg_value", _) if self.entry == Entry::SetKernelArgSvmPointer => return self.shared(),
            ("mapped_ptr", _) => return self.handle("mapping"),
            ("ptr" | "host_ptr" | "memory" | "il" | "args", _) => return self.host(),
            // `CL_PROGRAM_BINARIES` writes through the pointers that it is given.
            ("param_value", _) if is_mutable => vec![self.world.host_address(); ANSWER_WORDS],
            ("arg_value" | "param_value", _) => {
                let kind = ["cl_mem", "cl_sampler", "svm"][self.below(3)];
                vec![self.handle(kind); ANSWER_WORDS]
            }
            (_, "c_void") if name == "buffer_create_info" => self.list(Self::size),
            (_, "c_void") => vec![self.size(); ANSWER_WORDS],
            _ if pointee.ends_with("c_char") => self.list(Self::text),
            ("binaries", _) => vec![self.world.binary.as_ptr() as usize; LIST],
            ("svm_pointers", _) => self.list(Self::shared),
            ("lengths", _) if self.entry == Entry::CreateProgramWithSource => self.list(|this| this.below(2)),
            ("lengths", _) => self.list(|this| this.world.binary.len() - this.below(4) / 3),
            ("global_work_size", _) => self.list(|this| this.below(12)),
            ("region", _) => self.list(|this| this.host_size().wrapping_add(1).max(this.below(2))),
            ("host_origin", _) => self.list(Self::host_size),
            (_, "cl_image_format") if !is_mutable => vec![self.format()],
            (_, "cl_image_desc") => self.image_description(),
            _ if is_mutable => return self.keep(Some(pointee).filter(|ty| is_handle(ty)), vec![0; 4 * LIST]),
            (_, "usize") => self.list(Self::size),
            _ if is_handle(pointee) => self.list(|this| this.handle(pointee)),
            _ if name.ends_with("properties") || name.ends_with("props") => self.properties(),
            (_, "cl_array_arg_qcom") => (0..LIST).flat_map(|_| self.argument_override()).collect(),
            (_, "cl_offset_qcom") => (0..LIST).flat_map(|_| [self.below(2), self.size(), self.size(), 0]).collect(),
            // Structures that may hold pointers of their own.
            _ => vec![0; ANSWER_WORDS],
        };
        self.keep(None, words)
    }

    fn keep(&mut self, kind: Option<&'static str>, mut words: Vec<usize>) -> usize {
        let address = words.as_mut_ptr() as usize;
        self.arrays.push((kind, words));
        address
    }

    fn list(&mut self, element: impl Fn(&mut Self) -> usize) -> Vec<usize> {
        (0..LIST).map(|_| element(self)).collect()
    }

    /// Mostly one of the right type, live or stale.
    fn handle(&mut self, kind: &str) -> usize {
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

    fn shared(&mut self) -> usize {
        let allocations = self.world.handles(Some("svm"));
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
            let values = [self.flags(), self.handle("cl_platform_id"), CL_ADDRESS_NONE as usize + self.below(20)];
            list.extend([name as usize, values[self.below(3)]]);
        }
        list.extend([0; 2]);
        list
    }

    fn argument_override(&mut self) -> [usize; 3] {
        [self.below(4) << 32 | self.below(2), self.size(), self.pointer("arg_value", "c_void", false)]
    }

    fn format(&mut self) -> usize {
        let Format(format) = self.choices.arbitrary().expect("a format needs no input");
        (format.channel_type.0 as usize) << 32 | format.order.0 as usize
    }

    fn image_description(&mut self) -> Vec<usize> {
        let mut words = vec![CL_MEM_OBJECT_BUFFER as usize + self.below(8)];
        words.extend(self.list(Self::size));
        words.extend([self.host_size(), self.host_size(), self.below(16) / 15]);
        words.push(if self.below(2) == 0 { 0 } else { self.handle("cl_mem") });
        words
    }

    fn below(&mut self, limit: usize) -> usize {
        self.choices.choose_index(limit).unwrap_or(0)
    }

    fn size(&mut self) -> usize {
        self.choices.arbitrary().map_or(0, |Size(size)| size)
    }

    fn host_size(&mut self) -> usize {
        let size = self.size();
        if size < 1 << 32 { size % 65 } else { size | 1 << (usize::BITS - 1) }
    }

    fn flags(&mut self) -> usize {
        self.choices.arbitrary().map_or(0, |Flags(flags)| flags.bits() as usize)
    }
}

fn is_handle(ty: &str) -> bool {
    let kinds =
        ["platform_id", "device_id", "context", "command_queue", "mem", "sampler", "program", "kernel", "event"];
    ty.strip_prefix("cl_").is_some_and(|ty| kinds.contains(&ty) || matches!(ty, "semaphore_khr" | "recording_qcom"))
}
