//! The words in which the table says what a function does, and what its parameters and its result mean.

use std::any::Any;
use std::fmt::Debug;

use crate::raw::gl_sys::*;
use crate::raw::sys::*;

/// What a function does, as far as a layer needs to know.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Class {
    /// It makes objects, or allocates shared virtual memory (SVM).
    Create,
    /// It adds a reference to an OpenCL object.
    Retain,
    /// It gives up a reference to an OpenCL object, or frees SVM.
    Release,
    /// It ends the life of an object of GL or of a window system. These objects have no reference count.
    Delete,
    /// It asks a question, and changes nothing.
    Query,
    /// It changes a setting that the driver keeps on the host, such as a kernel's argument or a binding.
    Set,
    /// It makes a GL context current on the calling thread.
    MakeCurrent,
    /// It builds or compiles a program or a shader that already exists.
    Compile,
    /// It links a program.
    Link,
    /// It enqueues a command that reads, writes or maps device memory for the host.
    Transfer,
    /// It enqueues a command that gives memory back: an unmap, a free, or a release to another API.
    GiveBack,
    /// It enqueues any other command that takes a wait list and gives an event.
    Enqueue,
    /// It enqueues one of OpenCL 1.0's markers and barriers, which do not have both a wait list and an event.
    LegacyEnqueue,
    /// It has the current GL context allocate, transfer or compute.
    Execute,
    /// It blocks until earlier work is complete.
    Wait,
    /// It does none of these things, as is true of a flush.
    Other,
    /// It adds a command to a command buffer, and runs nothing.
    Record,
}

/// What a function returns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Returns {
    /// The function has no result.
    Nothing,
    /// The result is an OpenCL status code.
    Status,
    /// The result is a handle or a GL name of this kind.
    Object(ObjectKind),
    /// The result is the address of a mapping.
    Mapped,
    /// The result is the address of new SVM.
    Svm,
    /// The result is any other number or pointer.
    Value,
}

/// The place of an argument whose C type differs from row to row. It can be downcast to that type through [`Any`].
pub trait Slot: Any + Debug {
    /// Gives the integer or the address. For a callback it gives 1 if there is one, and otherwise 0.
    fn bits(&self) -> i128;

    /// Stores the low bits of `word`. A callback cannot be made from bits, so 0 removes it and any other word keeps it.
    fn set_bits(&mut self, word: u64);

    /// Gives the size in bytes of the element that a pointer points to, and `None` for anything but a pointer.
    fn element_size(&self) -> Option<usize> {
        None
    }

    /// Gives the argument as a count of groups of `factor` elements each, in elements. A negative count gives 0.
    fn times(&self, factor: usize) -> usize {
        usize::try_from(self.bits()).unwrap_or(0).saturating_mul(factor)
    }
}

/// Defines each role once, for the visitor's [`Argument`] and for the macros that translate a row.
///
/// A role's first field is the type of its place. That is also the C type that the role implies, unless `as` gives one.
macro_rules! roles {
    (
        handles { $($Handle:ident: $HandleC:ty,)* }
        names { $($Name:ident),* }
        $($(#[$doc:meta])* $Role:ident($Place:ty $(, $Detail:ty)*) $(as $C:ty)?,)*
    ) => {
        /// The kind of object that a handle or a GL name stands for.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        #[allow(missing_docs, reason = "each is named after its C type")]
        pub enum ObjectKind { $($Handle,)* $($Name,)* }

        /// One argument of a call, by its role, as [`Call::visit`](crate::raw::Call::visit) shows it.
        ///
        /// The first field is the argument's place in the call, through which a layer can replace it. A `usize` after
        /// it is the number of elements that the call's other arguments promise, unless the pointer is null.
        #[derive(Debug)]
        #[non_exhaustive]
        pub enum Argument<'a> { $($(#[$doc])* $Role(&'a mut $Place $(, $Detail)*),)* }

        impl Argument<'_> {
            /// Gives the argument's place, whatever its role.
            pub fn slot(&mut self) -> &mut dyn Slot {
                match self { $(Self::$Role(place, ..) => *place,)* }
            }
        }

        // Closures would serve too, but one would be compiled for each parameter in the table.
        #[allow(non_snake_case, dead_code, reason = "there is one for each role, whether or not a row has it")]
        impl<'a> Argument<'a> {
            $(pub(in crate::raw) fn $Handle(place: &'a mut *mut c_void) -> Self {
                Self::Handle(place, ObjectKind::$Handle)
            })*
            $(pub(in crate::raw) fn $Name(place: &'a mut GLuint) -> Self { Self::Name(place, ObjectKind::$Name) })*
        }

        /// Gives the C type of a role. A word that is no role is the type of a plain number.
        #[doc(hidden)]
        #[macro_export]
        macro_rules! c_type_of_role {
            ($role:ident <$stated:ty>) => { $stated };
            (Nothing) => { () };
            (Status) => { cl_int };
            $(($Handle) => { $HandleC }; (Handles $Handle) => { *const $HandleC };)*
            $((NewHandles $Handle) => { *mut $HandleC };)*
            $(($Name) => { GLuint }; (Names $Name) => { *const GLuint }; (NewNames $Name) => { *mut GLuint };)*
            $($(($Role) => { $C };)? ($Role) => { $Place };)*
            ($number:ident) => { $number };
        }

        /// Gives the function that makes the [`Argument`] of a role.
        macro_rules! argument_of_role {
            $(($Handle) => { Argument::$Handle };)*
            $(($Name) => { Argument::$Name };)*
            $(($Role) => { Argument::$Role };)*
            ($number:ident) => { Argument::Number };
        }

        /// Gives the [`Returns`] of a result's role.
        macro_rules! returns_of_role {
            $(($Handle) => { Returns::Object(ObjectKind::$Handle) };)*
            $(($Name) => { Returns::Object(ObjectKind::$Name) };)*
            (Nothing) => { Returns::Nothing };
            (Status) => { Returns::Status };
            (Mapped) => { Returns::Mapped };
            (Svm) => { Returns::Svm };
            ($other:ident) => { Returns::Value };
        }

        // A macro that another macro has made can be reached by path only under a name that `use` gives it.
        pub use c_type_of_role as c_type;
        pub(in crate::raw) use {argument_of_role, returns_of_role};
    };
}

roles! {
    handles {
        Platform: cl_platform_id, Device: cl_device_id, Context: cl_context, Queue: cl_command_queue, Mem: cl_mem,
        Sampler: cl_sampler, Program: cl_program, Kernel: cl_kernel, Event: cl_event, Semaphore: cl_semaphore_khr,
        Recording: cl_recording_qcom, HardwareBuffer: *mut c_void, GlSync: GLsync,
        EglDisplay: EGLDisplay, EglDevice: EGLDevice, EglConfig: EGLConfig, EglContext: EGLContext,
        EglSurface: EGLSurface, EglImage: EGLImage, EglSync: EGLSync,
        XDisplay: XDisplay, GlxConfig: GLXFBConfig, GlxContext: GLXContext, CommandBuffer: cl_command_buffer_khr,
    }
    names { GlBuffer, GlTexture, GlRenderbuffer, GlFramebuffer, GlShader, GlProgram }

    /// A plain number, such as an index, a coordinate or a status.
    Number(dyn Slot),
    /// The number of elements that one or more of the call's arrays have, or have room for.
    Count(dyn Slot) as cl_uint,
    /// The number of bytes that another of the call's arguments points to.
    Length(usize),
    /// An offset, a size or a pitch that the driver can check against an object or against a limit of the device.
    Size(usize),
    /// A size in the host's address space, which the driver may have nothing to check against.
    HostSize(usize),
    /// The distance in bytes between the rows of a box in the host's memory, or 0 if there is no gap between them.
    HostRowPitch(usize),
    /// The distance in bytes between the slices of a box in the host's memory, or 0 if there is no gap between them.
    HostSlicePitch(usize),
    /// A truth value.
    Bool(dyn Slot) as cl_bool,
    /// Whether the call waits for its own command.
    Blocking(cl_bool),
    /// A file descriptor.
    Descriptor(cl_int),
    /// A value of one of OpenCL's enumerations, such as the name of a query.
    Enum(cl_uint),
    /// An enumerant of OpenGL ES.
    GlEnum(GLenum),
    /// An enumerant of EGL.
    EglEnum(EGLenum),
    /// The `CL_MEM_*` flags of a memory object or of SVM.
    MemFlags(cl_mem_flags),
    /// The `CL_MAP_*` flags of a mapping.
    MapFlags(cl_map_flags),
    /// The `CL_MIGRATE_*` flags of a migration.
    MigrationFlags(cl_mem_migration_flags),
    /// The `CL_QUEUE_*` flags of a queue.
    QueueFlags(cl_command_queue_properties),
    /// The `CL_DEVICE_TYPE_*` flags that choose devices.
    DeviceType(cl_device_type),
    /// The bits of `glMemoryBarrier`.
    Barriers(GLbitfield),
    /// The `GL_MAP_*` bits of a mapping.
    MapAccess(GLbitfield),

    /// A handle. A row gives only its kind, such as `Queue`.
    Handle(*mut c_void, ObjectKind),
    /// An array of handles.
    Handles(*const *mut c_void, ObjectKind, usize),
    /// Room for handles that the call gives.
    NewHandles(*mut *mut c_void, ObjectKind, usize),
    /// The number that names an object in GL. A row gives only its kind, such as `GlBuffer`.
    Name(GLuint, ObjectKind),
    /// An array of GL names.
    Names(*const GLuint, ObjectKind, usize),
    /// Room for GL names that the call gives.
    NewNames(*mut GLuint, ObjectKind, usize),
    /// The X server's number for something that GLX draws on.
    Drawable(GLXDrawable),

    /// The number of events that a command waits for.
    WaitCount(cl_uint),
    /// The events that a command waits for.
    WaitList(*const cl_event, usize),
    /// Room for the event of the command.
    NewEvent(*mut cl_event),
    /// The number of bytes that there is room for in a query's [`Answer`](Self::Answer).
    AnswerRoom(usize),
    /// Room for the answer to a query.
    Answer(*mut c_void, usize),
    /// Room for the size of the whole answer to a query.
    AnswerSize(*mut usize),
    /// Room for the status of a call that returns a pointer.
    Errcode(*mut cl_int),
    /// Room for one value.
    Output(dyn Slot),
    /// Room for an array of values that are not handles.
    Outputs(dyn Slot, usize),
    /// Room for the number of items that exist, which may be more than the call has room to list.
    Total(dyn Slot) as *mut cl_uint,
    /// Room for a piece of GL's state. That is one integer, or more if the enumerant of the query says so.
    StateValues(*mut GLint),

    /// Three coordinates in a buffer or an image.
    Origin(*const usize),
    /// Three coordinates in the host's memory.
    HostOrigin(*const usize),
    /// The three sizes of a box.
    Region(*const usize),
    /// The number of work-items along each dimension of a launch.
    GlobalSize(*const usize, usize),
    /// The offset or the work-group size along each dimension of a launch.
    Axes(*const usize, usize),
    /// An array of numbers, of addresses or of structures.
    Array(dyn Slot, usize),
    /// The format of an image.
    ImageFormat(*const cl_image_format),
    /// The description of an image.
    ImageDesc(*const cl_image_desc),
    /// A C string.
    Text(*const c_char),
    /// An array of strings. Each ends in a NUL, unless the call's [`Lengths`](Self::Lengths) give its length.
    Texts(dyn Slot, usize) as *mut *const c_char,
    /// An array of program binaries, each as long as the call's [`Lengths`](Self::Lengths) say.
    Binaries(*mut *const u8, usize),
    /// The number of bytes at each pointer of the call's array of texts, of binaries or of addresses in SVM.
    Lengths(dyn Slot, usize) as *const usize,
    /// A list of pairs of a name and a value, which ends at the name 0. The one exception is a partition by
    /// counts, whose value is a list that ends in 0.
    Properties(dyn Slot),
    /// The [properties](Self::Properties) of a memory object. The value of its device list is a list that ends in 0.
    MemProperties(*const cl_mem_properties),
    /// The [properties](Self::Properties) of a semaphore. Its devices and its export types are lists that end in 0.
    SemaphoreProperties(*const cl_semaphore_properties_khr),
    /// A list of pairs of a name and a value, which ends at the name `EGL_NONE`.
    Attributes(*const EGLint),

    /// Bytes that the driver reads before the call returns.
    Bytes(*const c_void, usize),
    /// The bytes of a kernel's argument, which may be those of a handle. It is null for local memory.
    ArgValue(*const c_void, usize),
    /// The bytes that a fill repeats.
    Pattern(*const c_void, usize),
    /// The block of arguments of a native kernel.
    NativeArgs(*mut c_void, usize),
    /// A value that the driver reads before the call returns. Another argument, or an object, decides its type.
    Dependent(*const c_void),
    /// Host memory that a command reads, perhaps after the call has returned.
    Source(*const c_void, usize),
    /// Host memory that a command writes, perhaps after the call has returned.
    Destination(*mut c_void, usize),
    /// A [source](Self::Source) that holds a box. Its size follows from the call's region, host origin and host pitches
    /// and, for an image, from the size of a pixel. In GL it follows from the call's sizes and the pixel-store state.
    SourceRegion(*const c_void),
    /// A [destination](Self::Destination) whose size follows from a region, as for a source.
    DestinationRegion(*mut c_void),
    /// What a new memory object is copied from or made over. It covers the call's size, or the image that the call
    /// describes. If the flags or the properties ask for an import, it points to what names the imported memory.
    HostPtr(*mut c_void),
    /// An address that an earlier map returned.
    Mapped(*mut c_void),
    /// An address in SVM.
    Svm(*mut c_void),
    /// An address in SVM that is a kernel's argument.
    SvmArgValue(*const c_void),
    /// An array of addresses in SVM.
    SvmPointers(dyn Slot, usize),
    /// A function of the program's, which may be absent.
    Callback(dyn Slot),
    /// The pointer that the driver passes on to the call's callback.
    UserData(*mut c_void),
    /// A pointer that only the window system or the driver can interpret.
    Opaque(*mut c_void),
}
