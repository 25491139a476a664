//! What the recorder and the replay must agree on about a call: whether it is kept, and which of the host's bytes it
//! touches.

use std::{mem, ptr};

use clrig::layer::query;
use clrig::raw::simulated::EVENT_STATUS_KNOWN;
use clrig::raw::sys::*;
use clrig::raw::{Argument, Call, Class, Driver, Entry, ObjectKind, Origin};
use clrig_interp::image::Format;
use clrig_mock::probe::Region;

/// How a recording deals with a function.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Treatment {
    /// It changes nothing that a replay could notice.
    Ignored,
    Kept,
    /// It is kept as calls of other functions.
    Rewritten,
    /// It works with something outside OpenCL, or with code of the host's.
    Impossible,
}

pub fn treatment(entry: Entry) -> Treatment {
    use Entry::*;
    match entry {
        _ if entry.class() == Class::Query => Treatment::Ignored,
        CreateSubDevices
        | RetainDevice
        | ReleaseDevice
        | UnloadCompiler
        | UnloadPlatformCompiler
        | SetPerfHint
        | SetMemObjectDestructorCallback
        | SetContextDestructorCallback
        | SetProgramReleaseCallback => Treatment::Ignored,
        CreateContextFromType | CreateKernelsInProgram | SetEventCallback => Treatment::Rewritten,
        EnqueueNativeKernel | CreateProgramWithBuiltInKernels => Treatment::Impossible,
        _ => match entry.origin() {
            Origin::Core { .. } => Treatment::Kept,
            Origin::Extension(
                "cl_khr_command_buffer" | "cl_khr_semaphore" | "cl_khr_create_command_queue" | "cl_khr_il_program",
            ) => Treatment::Kept,
            _ => Treatment::Impossible,
        },
    }
}

macro_rules! blank {
    ($($Entry:ident $symbol:ident $facts:tt fn $method:ident($($arg:ident: $ty:ty),*) -> $ret:ty;)*) => {
        /// Makes a call of a function of OpenCL, in which each argument is 0 or null.
        pub fn blank(entry: Entry) -> Call {
            // SAFETY: each parameter is a number, a pointer or an optional function, of which zeros are a value.
            unsafe {
                match entry {
                    $(Entry::$Entry => Call::$Entry { $($arg: mem::zeroed()),* },)*
                    #[allow(unreachable_patterns, reason = "a feature of clrig adds the functions of GL")]
                    _ => unreachable!("the reader takes only the functions of OpenCL"),
                }
            }
        }
    };
}
clrig::for_each_entry_point!(blank);

/// Gives the position of the parameter that has this name.
pub fn position_of(entry: Entry, wanted: &str) -> Option<usize> {
    let mut names = Vec::new();
    blank(entry).visit(&mut |name, _| names.push(name));
    names.into_iter().position(|name| name == wanted)
}

/// Makes a query whose answer may have any size. `ask` is given the room, the place and the place for the size.
pub fn answer(ask: impl Fn(usize, *mut c_void, *mut usize) -> cl_int) -> Option<Vec<u8>> {
    let mut size = 0;
    (ask(0, ptr::null_mut(), &mut size) == CL_SUCCESS).then_some(())?;
    let mut bytes = vec![0; size];
    (size == 0 || ask(size, bytes.as_mut_ptr().cast(), ptr::null_mut()) == CL_SUCCESS).then_some(bytes)
}

/// Gives the size of a program's binary for each of its devices.
///
/// # Safety
/// The program is one of the driver's.
pub unsafe fn binary_sizes(driver: &dyn Driver, program: cl_program) -> Vec<usize> {
    // SAFETY: the caller vouches for the program, and `answer` for the room.
    let ask = |room, out, size| unsafe { driver.get_program_info(program, CL_PROGRAM_BINARY_SIZES, room, out, size) };
    bytemuck::pod_collect_to_vec(&answer(ask).unwrap_or_default())
}

/// Whether a call that gave this code came as far as the compiler, which refused the program.
pub fn is_build_failure(code: cl_int) -> bool {
    matches!(code, CL_BUILD_PROGRAM_FAILURE | CL_COMPILE_PROGRAM_FAILURE | CL_LINK_PROGRAM_FAILURE)
}

/// Gives the status of an event. On the simulator, a command counts as ended only once the host has learnt that, and
/// asking changes nothing.
///
/// # Safety
/// The event is one of the driver's.
pub unsafe fn known_status(driver: &dyn Driver, event: cl_event, is_simulated: bool) -> cl_int {
    let name = if is_simulated { EVENT_STATUS_KNOWN } else { CL_EVENT_COMMAND_EXECUTION_STATUS };
    // SAFETY: the caller vouches for the event.
    query(|size, out| unsafe { driver.get_event_info(event, name, size, out, ptr::null_mut()) }).unwrap_or(-1)
}

/// The host's bytes that a call reads, writes or maps, as offsets from its pointer.
#[derive(Clone, Copy)]
pub struct Extent {
    pub rows: Region,
    /// How many bytes a driver may expect there to be, with the padding after the last row.
    pub room: usize,
}

impl Extent {
    pub fn linear(size: usize) -> Self {
        Self { rows: Region::linear(0..size), room: size }
    }

    /// Describes a box of bytes. A pitch of 0 means that there is no gap.
    fn of_box(origin: [usize; 3], size: [usize; 3], [row, slice]: [usize; 2]) -> Option<Self> {
        let row = if row == 0 { size[0] } else { row };
        let least_slice = row.checked_mul(size[1])?;
        let slice = if slice == 0 || size[2] == 1 && origin[2] == 0 { least_slice } else { slice };
        (!size.contains(&0) && row >= size[0] && slice >= least_slice).then_some(())?;
        let rows = Region::rectangular(origin, size, [row, slice])?;
        Some(Self { rows, room: rows.span().start.checked_add(slice.checked_mul(size[2])?)? })
    }

    fn of_pixels(kind: cl_mem_object_type, pixel: usize, [x, y, z]: [usize; 3], pitches: [usize; 2]) -> Option<Self> {
        let [y, z] = if kind == CL_MEM_OBJECT_IMAGE1D_ARRAY { [1, y] } else { [y, z] };
        Self::of_box([0; 3], [x.checked_mul(pixel)?, y, z], pitches)
    }

    /// Works out the extent of a call that takes or gives a pointer to the host's memory. It gives `None` if the
    /// arguments make no sense.
    ///
    /// # Safety
    /// Each of the call's pointers to coordinates, a format or a description is null or valid. If the call maps an
    /// image, it has succeeded. Its memory object is one of the driver's.
    pub unsafe fn of(mut call: Call, driver: &dyn Driver) -> Option<Self> {
        let (mut size, mut origin, mut region, mut pitches) = (0, Some([0; 3]), None, [0; 2]);
        let (mut format, mut description, mut image) = (None, None, ptr::null_mut());
        // SAFETY: the caller vouches for the pointers and for the memory object.
        unsafe {
            call.visit(&mut |name, argument| match argument {
                Argument::Size(&mut value) | Argument::HostSize(&mut value) if name == "size" => size = value,
                Argument::HostOrigin(place) => origin = read(place.cast()),
                Argument::Region(place) => region = read(place.cast()),
                Argument::HostRowPitch(&mut pitch) => pitches[0] = pitch,
                Argument::HostSlicePitch(&mut pitch) => pitches[1] = pitch,
                Argument::ImageFormat(place) => format = read(*place),
                Argument::ImageDesc(place) => description = read(*place),
                Argument::Handle(&mut handle, ObjectKind::Mem) if name == "image" => image = handle,
                _ => {}
            });
            let pixel =
                || Some(Format::new(format?.image_channel_order, format?.image_channel_data_type)?.pixel_size());
            match call {
                Call::CreateImage2d { image_width, image_height, .. } => {
                    Self::of_pixels(CL_MEM_OBJECT_IMAGE2D, pixel()?, [image_width, image_height, 1], pitches)
                }
                Call::CreateImage3d { image_width, image_height, image_depth, .. } => {
                    Self::of_pixels(CL_MEM_OBJECT_IMAGE3D, pixel()?, [image_width, image_height, image_depth], pitches)
                }
                Call::CreateImage { .. } | Call::CreateImageWithProperties { .. } => {
                    let it = description?;
                    Self::of_pixels(
                        it.image_type,
                        pixel()?,
                        size_of_image(&it),
                        [it.image_row_pitch, it.image_slice_pitch],
                    )
                }
                Call::EnqueueReadBufferRect { .. } | Call::EnqueueWriteBufferRect { .. } => {
                    Self::of_box(origin?, region?, pitches)
                }
                Call::EnqueueReadImage { .. } | Call::EnqueueWriteImage { .. } | Call::EnqueueMapImage { .. } => {
                    if let Call::EnqueueMapImage { image_row_pitch, image_slice_pitch, .. } = call {
                        pitches = [read(image_row_pitch)?, read(image_slice_pitch).unwrap_or(0)];
                    }
                    let null = ptr::null_mut();
                    let pixel =
                        query(|size, out| driver.get_image_info(image, CL_IMAGE_ELEMENT_SIZE, size, out, null))?;
                    let kind = query(|size, out| driver.get_mem_object_info(image, CL_MEM_TYPE, size, out, null))?;
                    Self::of_pixels(kind, pixel, region?, pitches)
                }
                _ => isize::try_from(size).is_ok().then(|| Self::linear(size)),
            }
        }
    }
}

/// Gives the size of an image along each of its coordinates.
fn size_of_image(it: &cl_image_desc) -> [usize; 3] {
    match it.image_type {
        CL_MEM_OBJECT_IMAGE1D_ARRAY => [it.image_width, it.image_array_size, 1],
        CL_MEM_OBJECT_IMAGE2D => [it.image_width, it.image_height, 1],
        CL_MEM_OBJECT_IMAGE2D_ARRAY => [it.image_width, it.image_height, it.image_array_size],
        CL_MEM_OBJECT_IMAGE3D => [it.image_width, it.image_height, it.image_depth],
        _ => [it.image_width, 1, 1],
    }
}

/// # Safety
/// The pointer is null or valid.
pub unsafe fn read<T>(place: *const T) -> Option<T> {
    // SAFETY: the caller vouches for a pointer that is not null.
    (!place.is_null()).then(|| unsafe { place.read_unaligned() })
}

/// Gives the flags of a call that makes memory or maps it, or 0.
pub fn flags_of(mut call: Call) -> cl_bitfield {
    let mut found = 0;
    call.visit(&mut |_, argument| {
        if let Argument::MemFlags(&mut flags) | Argument::MapFlags(&mut flags) = argument {
            found = flags;
        }
    });
    found
}

/// Has a command give its event in `own`, unless it has a place for it. It gives the place, if the call has any.
pub fn require_event(call: &mut Call, own: *mut cl_event) -> Option<*mut cl_event> {
    let mut found = None;
    call.visit(&mut |_, argument| {
        if let Argument::NewEvent(place) = argument {
            *place = if place.is_null() { own } else { *place };
            found = Some(*place);
        }
    });
    found
}
