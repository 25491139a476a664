//! The rows of OpenCL 1.0 to 3.1. The [parent module](super) explains how to read one.

#[doc(hidden)]
#[macro_export]
macro_rules! core_rows {
    ($generate:path, [$($answer:tt)*] [$($events:tt)*] $($first:tt)*) => { $crate::extension_rows! {
        $generate, [$($answer)*] [$($events)*] $($first)*

        GetPlatformIds clGetPlatformIDs Query (core(1, 0, 0, &[HOST]))
        fn get_platform_ids(num_entries: Count, platforms: NewHandles(Platform)[num_entries],
            num_platforms: Total) -> Status;
        GetPlatformInfo clGetPlatformInfo Query (core(1, 0, 1, &[HOST]))
        fn get_platform_info(platform: Platform, param_name: Enum<cl_platform_info>, $($answer)*) -> Status;
        GetDeviceIds clGetDeviceIDs Query (core(1, 0, 2, &[RESOURCES, HOST]))
        fn get_device_ids(platform: Platform, device_type: DeviceType, num_entries: Count,
            devices: NewHandles(Device)[num_entries], num_devices: Total) -> Status;
        GetDeviceInfo clGetDeviceInfo Query (core(1, 0, 3, &[RESOURCES, HOST]))
        fn get_device_info(device: Device, param_name: Enum<cl_device_info>, $($answer)*) -> Status;
        CreateContext clCreateContext Create (core(1, 0, 4, &[RESOURCES, HOST, DEVICE]))
        fn create_context(properties: Properties<*const cl_context_properties>, num_devices: Count,
            devices: Handles(Device)[num_devices], pfn_notify: Callback<ContextNotify>, user_data: UserData,
            errcode_ret: Errcode) -> Context;
        CreateContextFromType clCreateContextFromType Create (core(1, 0, 5, &[RESOURCES, HOST, DEVICE]))
        fn create_context_from_type(properties: Properties<*const cl_context_properties>, device_type: DeviceType,
            pfn_notify: Callback<ContextNotify>, user_data: UserData, errcode_ret: Errcode) -> Context;
        RetainContext clRetainContext Retain (core(1, 0, 6, &[RESOURCES, HOST]))
        fn retain_context(context: Context) -> Status;
        ReleaseContext clReleaseContext Release (core(1, 0, 7, &[RESOURCES, HOST]))
        fn release_context(context: Context) -> Status;
        GetContextInfo clGetContextInfo Query (core(1, 0, 8, &[RESOURCES, HOST]))
        fn get_context_info(context: Context, param_name: Enum<cl_context_info>, $($answer)*) -> Status;
        RetainCommandQueue clRetainCommandQueue Retain (core(1, 0, 10, &[RESOURCES, HOST]))
        fn retain_command_queue(command_queue: Queue) -> Status;
        ReleaseCommandQueue clReleaseCommandQueue Release (core(1, 0, 11, &[RESOURCES, HOST]))
        fn release_command_queue(command_queue: Queue) -> Status;
        GetCommandQueueInfo clGetCommandQueueInfo Query (core(1, 0, 12, &[RESOURCES, HOST]))
        fn get_command_queue_info(command_queue: Queue, param_name: Enum<cl_command_queue_info>, $($answer)*) -> Status;
        CreateBuffer clCreateBuffer Create (core(1, 0, 14, &[ALLOCATION, RESOURCES, HOST]))
        fn create_buffer(context: Context, flags: MemFlags, size: Size, host_ptr: HostPtr, errcode_ret: Errcode) -> Mem;
        RetainMemObject clRetainMemObject Retain (core(1, 0, 17, &[RESOURCES, HOST]))
        fn retain_mem_object(memobj: Mem) -> Status;
        ReleaseMemObject clReleaseMemObject Release (core(1, 0, 18, &[RESOURCES, HOST]))
        fn release_mem_object(memobj: Mem) -> Status;
        GetSupportedImageFormats clGetSupportedImageFormats Query (core(1, 0, 19, &[RESOURCES, HOST]))
        fn get_supported_image_formats(context: Context, flags: MemFlags, image_type: Enum<cl_mem_object_type>,
            num_entries: Count, image_formats: Outputs<*mut cl_image_format>[num_entries],
            num_image_formats: Total) -> Status;
        GetMemObjectInfo clGetMemObjectInfo Query (core(1, 0, 20, &[RESOURCES, HOST]))
        fn get_mem_object_info(memobj: Mem, param_name: Enum<cl_mem_info>, $($answer)*) -> Status;
        GetImageInfo clGetImageInfo Query (core(1, 0, 21, &[RESOURCES, HOST]))
        fn get_image_info(image: Mem, param_name: Enum<cl_image_info>, $($answer)*) -> Status;
        RetainSampler clRetainSampler Retain (core(1, 0, 23, &[RESOURCES, HOST]))
        fn retain_sampler(sampler: Sampler) -> Status;
        ReleaseSampler clReleaseSampler Release (core(1, 0, 24, &[RESOURCES, HOST]))
        fn release_sampler(sampler: Sampler) -> Status;
        GetSamplerInfo clGetSamplerInfo Query (core(1, 0, 25, &[RESOURCES, HOST]))
        fn get_sampler_info(sampler: Sampler, param_name: Enum<cl_sampler_info>, $($answer)*) -> Status;
        CreateProgramWithSource clCreateProgramWithSource Create (core(1, 0, 26, &[RESOURCES, HOST]))
        fn create_program_with_source(context: Context, count: Count, strings: Texts[count], lengths: Lengths[count],
            errcode_ret: Errcode) -> Program;
        CreateProgramWithBinary clCreateProgramWithBinary Create (core(1, 0, 27, &[RESOURCES, HOST]))
        fn create_program_with_binary(context: Context, num_devices: Count, device_list: Handles(Device)[num_devices],
            lengths: Lengths[num_devices], binaries: Binaries[num_devices],
            binary_status: Outputs<*mut cl_int>[num_devices], errcode_ret: Errcode) -> Program;
        RetainProgram clRetainProgram Retain (core(1, 0, 28, &[RESOURCES, HOST]))
        fn retain_program(program: Program) -> Status;
        ReleaseProgram clReleaseProgram Release (core(1, 0, 29, &[RESOURCES, HOST]))
        fn release_program(program: Program) -> Status;
        BuildProgram clBuildProgram Compile (core(1, 0, 30, &[BUILD, RESOURCES, HOST, COMPILER]))
        fn build_program(program: Program, num_devices: Count, device_list: Handles(Device)[num_devices], options: Text,
            pfn_notify: Callback<ProgramNotify>, user_data: UserData) -> Status;
        GetProgramInfo clGetProgramInfo Query (core(1, 0, 32, &[RESOURCES, HOST]))
        fn get_program_info(program: Program, param_name: Enum<cl_program_info>, $($answer)*) -> Status;
        GetProgramBuildInfo clGetProgramBuildInfo Query (core(1, 0, 33, &[RESOURCES, HOST]))
        fn get_program_build_info(program: Program, device: Device, param_name: Enum<cl_program_build_info>,
            $($answer)*) -> Status;
        CreateKernel clCreateKernel Create (core(1, 0, 34, &[RESOURCES, HOST]))
        fn create_kernel(program: Program, kernel_name: Text, errcode_ret: Errcode) -> Kernel;
        CreateKernelsInProgram clCreateKernelsInProgram Create (core(1, 0, 35, &[RESOURCES, HOST]))
        fn create_kernels_in_program(program: Program, num_kernels: Count, kernels: NewHandles(Kernel)[num_kernels],
            num_kernels_ret: Total) -> Status;
        RetainKernel clRetainKernel Retain (core(1, 0, 36, &[RESOURCES, HOST]))
        fn retain_kernel(kernel: Kernel) -> Status;
        ReleaseKernel clReleaseKernel Release (core(1, 0, 37, &[RESOURCES, HOST]))
        fn release_kernel(kernel: Kernel) -> Status;
        SetKernelArg clSetKernelArg Set (core(1, 0, 38, &[RESOURCES, HOST]))
        fn set_kernel_arg(kernel: Kernel, arg_index: cl_uint, arg_size: Length,
            arg_value: ArgValue[arg_size]) -> Status;
        GetKernelInfo clGetKernelInfo Query (core(1, 0, 39, &[RESOURCES, HOST]))
        fn get_kernel_info(kernel: Kernel, param_name: Enum<cl_kernel_info>, $($answer)*) -> Status;
        GetKernelWorkGroupInfo clGetKernelWorkGroupInfo Query (core(1, 0, 40, &[RESOURCES, HOST]))
        fn get_kernel_work_group_info(kernel: Kernel, device: Device, param_name: Enum<cl_kernel_work_group_info>,
            $($answer)*) -> Status;
        WaitForEvents clWaitForEvents Wait (core(1, 0, 41, &[RESOURCES, HOST]))
        fn wait_for_events(num_events: Count, event_list: Handles(Event)[num_events]) -> Status;
        GetEventInfo clGetEventInfo Query (core(1, 0, 42, &[RESOURCES, HOST]))
        fn get_event_info(event: Event, param_name: Enum<cl_event_info>, $($answer)*) -> Status;
        RetainEvent clRetainEvent Retain (core(1, 0, 43, &[RESOURCES, HOST]))
        fn retain_event(event: Event) -> Status;
        ReleaseEvent clReleaseEvent Release (core(1, 0, 44, &[RESOURCES, HOST]))
        fn release_event(event: Event) -> Status;
        GetEventProfilingInfo clGetEventProfilingInfo Query (core(1, 0, 45, &[RESOURCES, HOST]))
        fn get_event_profiling_info(event: Event, param_name: Enum<cl_profiling_info>, $($answer)*) -> Status;
        Flush clFlush Other (core(1, 0, 46, &[RESOURCES, HOST]))
        fn flush(command_queue: Queue) -> Status;
        Finish clFinish Wait (core(1, 0, 47, &[RESOURCES, HOST]))
        fn finish(command_queue: Queue) -> Status;
        EnqueueReadBuffer clEnqueueReadBuffer Transfer (core(1, 0, 48, &[ALLOCATION, RESOURCES, HOST]))
        fn enqueue_read_buffer(command_queue: Queue, buffer: Mem, blocking_read: Blocking, offset: Size, size: Size,
            ptr: Destination[size], $($events)*) -> Status;
        EnqueueWriteBuffer clEnqueueWriteBuffer Transfer (core(1, 0, 49, &[ALLOCATION, RESOURCES, HOST]))
        fn enqueue_write_buffer(command_queue: Queue, buffer: Mem, blocking_write: Blocking, offset: Size, size: Size,
            ptr: Source[size], $($events)*) -> Status;
        EnqueueCopyBuffer clEnqueueCopyBuffer Enqueue (core(1, 0, 50, &[ALLOCATION, RESOURCES, HOST]))
        fn enqueue_copy_buffer(command_queue: Queue, src_buffer: Mem, dst_buffer: Mem, src_offset: Size,
            dst_offset: Size, size: Size, $($events)*) -> Status;
        EnqueueReadImage clEnqueueReadImage Transfer (core(1, 0, 51, &[ALLOCATION, RESOURCES, HOST]))
        fn enqueue_read_image(command_queue: Queue, image: Mem, blocking_read: Blocking, origin: Origin, region: Region,
            row_pitch: HostRowPitch, slice_pitch: HostSlicePitch, ptr: DestinationRegion, $($events)*) -> Status;
        EnqueueWriteImage clEnqueueWriteImage Transfer (core(1, 0, 52, &[ALLOCATION, RESOURCES, HOST]))
        fn enqueue_write_image(command_queue: Queue, image: Mem, blocking_write: Blocking, origin: Origin,
            region: Region, input_row_pitch: HostRowPitch, input_slice_pitch: HostSlicePitch, ptr: SourceRegion,
            $($events)*) -> Status;
        EnqueueCopyImage clEnqueueCopyImage Enqueue (core(1, 0, 53, &[ALLOCATION, RESOURCES, HOST]))
        fn enqueue_copy_image(command_queue: Queue, src_image: Mem, dst_image: Mem, src_origin: Origin,
            dst_origin: Origin, region: Region, $($events)*) -> Status;
        EnqueueCopyImageToBuffer clEnqueueCopyImageToBuffer Enqueue (core(1, 0, 54, &[ALLOCATION, RESOURCES, HOST]))
        fn enqueue_copy_image_to_buffer(command_queue: Queue, src_image: Mem, dst_buffer: Mem, src_origin: Origin,
            region: Region, dst_offset: Size, $($events)*) -> Status;
        EnqueueCopyBufferToImage clEnqueueCopyBufferToImage Enqueue (core(1, 0, 55, &[ALLOCATION, RESOURCES, HOST]))
        fn enqueue_copy_buffer_to_image(command_queue: Queue, src_buffer: Mem, dst_image: Mem, src_offset: Size,
            dst_origin: Origin, region: Region, $($events)*) -> Status;
        EnqueueMapBuffer clEnqueueMapBuffer Transfer (core(1, 0, 56, &[ALLOCATION, RESOURCES, HOST, MAP]))
        fn enqueue_map_buffer(command_queue: Queue, buffer: Mem, blocking_map: Blocking, map_flags: MapFlags,
            offset: Size, size: Size, $($events)*, errcode_ret: Errcode) -> Mapped;
        EnqueueMapImage clEnqueueMapImage Transfer (core(1, 0, 57, &[ALLOCATION, RESOURCES, HOST, MAP]))
        fn enqueue_map_image(command_queue: Queue, image: Mem, blocking_map: Blocking, map_flags: MapFlags,
            origin: Origin, region: Region, image_row_pitch: Output<*mut usize>, image_slice_pitch: Output<*mut usize>,
            $($events)*, errcode_ret: Errcode) -> Mapped;
        EnqueueUnmapMemObject clEnqueueUnmapMemObject GiveBack (core(1, 0, 58, &[RESOURCES, HOST]))
        fn enqueue_unmap_mem_object(command_queue: Queue, memobj: Mem, mapped_ptr: Mapped, $($events)*) -> Status;
        EnqueueNdRangeKernel clEnqueueNDRangeKernel Enqueue (core(1, 0, 59, &[ALLOCATION, RESOURCES, HOST]))
        fn enqueue_nd_range_kernel(command_queue: Queue, kernel: Kernel, work_dim: Count,
            global_work_offset: Axes[work_dim], global_work_size: GlobalSize[work_dim], local_work_size: Axes[work_dim],
            $($events)*) -> Status;
        EnqueueNativeKernel clEnqueueNativeKernel Enqueue (core(1, 0, 61, &[ALLOCATION, RESOURCES, HOST]))
        fn enqueue_native_kernel(command_queue: Queue, user_func: Callback<NativeKernel>, args: NativeArgs[cb_args],
            cb_args: Length, num_mem_objects: Count, mem_list: Handles(Mem)[num_mem_objects],
            args_mem_loc: Array<*mut *const c_void>[num_mem_objects], $($events)*) -> Status;
        SetCommandQueueProperty clSetCommandQueueProperty Set (core(1, 0, 13, &[RESOURCES, HOST]))
        fn set_command_queue_property(command_queue: Queue, properties: QueueFlags, enable: Bool,
            old_properties: Output<*mut cl_command_queue_properties>) -> Status;
        CreateImage2d clCreateImage2D Create (core(1, 0, 15, &[ALLOCATION, RESOURCES, HOST]))
        fn create_image_2d(context: Context, flags: MemFlags, image_format: ImageFormat, image_width: Size,
            image_height: Size, image_row_pitch: HostRowPitch, host_ptr: HostPtr, errcode_ret: Errcode) -> Mem;
        CreateImage3d clCreateImage3D Create (core(1, 0, 16, &[ALLOCATION, RESOURCES, HOST]))
        fn create_image_3d(context: Context, flags: MemFlags, image_format: ImageFormat, image_width: Size,
            image_height: Size, image_depth: Size, image_row_pitch: HostRowPitch, image_slice_pitch: HostSlicePitch,
            host_ptr: HostPtr, errcode_ret: Errcode) -> Mem;
        EnqueueMarker clEnqueueMarker LegacyEnqueue (core(1, 0, 62, &[RESOURCES, HOST]))
        fn enqueue_marker(command_queue: Queue, event: NewEvent) -> Status;
        EnqueueWaitForEvents clEnqueueWaitForEvents LegacyEnqueue (core(1, 0, 63, &[RESOURCES, HOST]))
        fn enqueue_wait_for_events(command_queue: Queue, num_events: Count,
            event_list: Handles(Event)[num_events]) -> Status;
        EnqueueBarrier clEnqueueBarrier LegacyEnqueue (core(1, 0, 64, &[RESOURCES, HOST]))
        fn enqueue_barrier(command_queue: Queue) -> Status;
        UnloadCompiler clUnloadCompiler Other (core(1, 0, 31, &[]))
        fn unload_compiler() -> Status;
        GetExtensionFunctionAddress clGetExtensionFunctionAddress Query (core(1, 0, 65, &[]))
        fn get_extension_function_address(func_name: Text) -> Opaque;
        CreateCommandQueue clCreateCommandQueue Create (core(1, 0, 9, &[RESOURCES, HOST]))
        fn create_command_queue(context: Context, device: Device, properties: QueueFlags,
            errcode_ret: Errcode) -> Queue;
        CreateSampler clCreateSampler Create (core(1, 0, 22, &[RESOURCES, HOST]))
        fn create_sampler(context: Context, normalized_coords: Bool, addressing_mode: Enum<cl_addressing_mode>,
            filter_mode: Enum<cl_filter_mode>, errcode_ret: Errcode) -> Sampler;
        EnqueueTask clEnqueueTask Enqueue (core(1, 0, 60, &[ALLOCATION, RESOURCES, HOST]))
        fn enqueue_task(command_queue: Queue, kernel: Kernel, $($events)*) -> Status;
        CreateSubBuffer clCreateSubBuffer Create (core(1, 1, 82, &[ALLOCATION, RESOURCES, HOST]))
        fn create_sub_buffer(buffer: Mem, flags: MemFlags, buffer_create_type: Enum<cl_buffer_create_type>,
            buffer_create_info: Dependent, errcode_ret: Errcode) -> Mem;
        SetMemObjectDestructorCallback clSetMemObjectDestructorCallback Set (core(1, 1, 83, &[RESOURCES, HOST]))
        fn set_mem_object_destructor_callback(memobj: Mem, pfn_notify: Callback<MemDestructor>,
            user_data: UserData) -> Status;
        CreateUserEvent clCreateUserEvent Create (core(1, 1, 84, &[RESOURCES, HOST]))
        fn create_user_event(context: Context, errcode_ret: Errcode) -> Event;
        SetUserEventStatus clSetUserEventStatus Set (core(1, 1, 85, &[RESOURCES, HOST]))
        fn set_user_event_status(event: Event, execution_status: cl_int) -> Status;
        SetEventCallback clSetEventCallback Set (core(1, 1, 81, &[RESOURCES, HOST]))
        fn set_event_callback(event: Event, command_exec_callback_type: cl_int, pfn_notify: Callback<EventNotify>,
            user_data: UserData) -> Status;
        EnqueueReadBufferRect clEnqueueReadBufferRect Transfer (core(1, 1, 86, &[ALLOCATION, RESOURCES, HOST]))
        fn enqueue_read_buffer_rect(command_queue: Queue, buffer: Mem, blocking_read: Blocking, buffer_origin: Origin,
            host_origin: HostOrigin, region: Region, buffer_row_pitch: Size, buffer_slice_pitch: Size,
            host_row_pitch: HostRowPitch, host_slice_pitch: HostSlicePitch, ptr: DestinationRegion,
            $($events)*) -> Status;
        EnqueueWriteBufferRect clEnqueueWriteBufferRect Transfer (core(1, 1, 87, &[ALLOCATION, RESOURCES, HOST]))
        fn enqueue_write_buffer_rect(command_queue: Queue, buffer: Mem, blocking_write: Blocking, buffer_origin: Origin,
            host_origin: HostOrigin, region: Region, buffer_row_pitch: Size, buffer_slice_pitch: Size,
            host_row_pitch: HostRowPitch, host_slice_pitch: HostSlicePitch, ptr: SourceRegion, $($events)*) -> Status;
        EnqueueCopyBufferRect clEnqueueCopyBufferRect Enqueue (core(1, 1, 88, &[ALLOCATION, RESOURCES, HOST]))
        fn enqueue_copy_buffer_rect(command_queue: Queue, src_buffer: Mem, dst_buffer: Mem, src_origin: Origin,
            dst_origin: Origin, region: Region, src_row_pitch: Size, src_slice_pitch: Size, dst_row_pitch: Size,
            dst_slice_pitch: Size, $($events)*) -> Status;
        CreateSubDevices clCreateSubDevices Create (core(1, 2, 93, &[RESOURCES, HOST]))
        fn create_sub_devices(in_device: Device, properties: Properties<*const cl_device_partition_property>,
            num_devices: Count, out_devices: NewHandles(Device)[num_devices], num_devices_ret: Total) -> Status;
        RetainDevice clRetainDevice Retain (core(1, 2, 94, &[RESOURCES, HOST]))
        fn retain_device(device: Device) -> Status;
        ReleaseDevice clReleaseDevice Release (core(1, 2, 95, &[RESOURCES, HOST]))
        fn release_device(device: Device) -> Status;
        CreateImage clCreateImage Create (core(1, 2, 96, &[ALLOCATION, RESOURCES, HOST]))
        fn create_image(context: Context, flags: MemFlags, image_format: ImageFormat, image_desc: ImageDesc,
            host_ptr: HostPtr, errcode_ret: Errcode) -> Mem;
        CreateProgramWithBuiltInKernels clCreateProgramWithBuiltInKernels Create (core(1, 2, 97, &[RESOURCES, HOST]))
        fn create_program_with_built_in_kernels(context: Context, num_devices: Count,
            device_list: Handles(Device)[num_devices], kernel_names: Text, errcode_ret: Errcode) -> Program;
        CompileProgram clCompileProgram Compile (core(1, 2, 98, &[COMPILE, RESOURCES, HOST, COMPILER]))
        fn compile_program(program: Program, num_devices: Count, device_list: Handles(Device)[num_devices],
            options: Text, num_input_headers: Count, input_headers: Handles(Program)[num_input_headers],
            header_include_names: Texts[num_input_headers], pfn_notify: Callback<ProgramNotify>,
            user_data: UserData) -> Status;
        LinkProgram clLinkProgram Link (core(1, 2, 99, &[LINK, RESOURCES, HOST, LINKER]))
        fn link_program(context: Context, num_devices: Count, device_list: Handles(Device)[num_devices], options: Text,
            num_input_programs: Count, input_programs: Handles(Program)[num_input_programs],
            pfn_notify: Callback<ProgramNotify>, user_data: UserData, errcode_ret: Errcode) -> Program;
        UnloadPlatformCompiler clUnloadPlatformCompiler Other (core(1, 2, 100, &[]))
        fn unload_platform_compiler(platform: Platform) -> Status;
        GetKernelArgInfo clGetKernelArgInfo Query (core(1, 2, 101, &[RESOURCES, HOST]))
        fn get_kernel_arg_info(kernel: Kernel, arg_index: cl_uint, param_name: Enum<cl_kernel_arg_info>,
            $($answer)*) -> Status;
        EnqueueFillBuffer clEnqueueFillBuffer Enqueue (core(1, 2, 102, &[ALLOCATION, RESOURCES, HOST]))
        fn enqueue_fill_buffer(command_queue: Queue, buffer: Mem, pattern: Pattern[pattern_size], pattern_size: Length,
            offset: Size, size: Size, $($events)*) -> Status;
        EnqueueFillImage clEnqueueFillImage Enqueue (core(1, 2, 103, &[ALLOCATION, RESOURCES, HOST]))
        fn enqueue_fill_image(command_queue: Queue, image: Mem, fill_color: Dependent, origin: Origin, region: Region,
            $($events)*) -> Status;
        EnqueueMigrateMemObjects clEnqueueMigrateMemObjects Enqueue (core(1, 2, 104, &[ALLOCATION, RESOURCES, HOST]))
        fn enqueue_migrate_mem_objects(command_queue: Queue, num_mem_objects: Count,
            mem_objects: Handles(Mem)[num_mem_objects], flags: MigrationFlags, $($events)*) -> Status;
        EnqueueMarkerWithWaitList clEnqueueMarkerWithWaitList Enqueue (core(1, 2, 105, &[RESOURCES, HOST]))
        fn enqueue_marker_with_wait_list(command_queue: Queue, $($events)*) -> Status;
        EnqueueBarrierWithWaitList clEnqueueBarrierWithWaitList Enqueue (core(1, 2, 106, &[RESOURCES, HOST]))
        fn enqueue_barrier_with_wait_list(command_queue: Queue, $($events)*) -> Status;
        GetExtensionFunctionAddressForPlatform clGetExtensionFunctionAddressForPlatform Query (core(1, 2, 107, &[]))
        fn get_extension_function_address_for_platform(platform: Platform, func_name: Text) -> Opaque;
        CreateCommandQueueWithProperties clCreateCommandQueueWithProperties Create (core(2, 0, 123, &[RESOURCES, HOST]))
        fn create_command_queue_with_properties(context: Context, device: Device,
            properties: Properties<*const cl_queue_properties>, errcode_ret: Errcode) -> Queue;
        CreatePipe clCreatePipe Create (core(2, 0, 124, &[ALLOCATION, RESOURCES, HOST]))
        fn create_pipe(context: Context, flags: MemFlags, pipe_packet_size: cl_uint, pipe_max_packets: cl_uint,
            properties: Properties<*const cl_pipe_properties>, errcode_ret: Errcode) -> Mem;
        GetPipeInfo clGetPipeInfo Query (core(2, 0, 125, &[RESOURCES, HOST]))
        fn get_pipe_info(pipe: Mem, param_name: Enum<cl_pipe_info>, $($answer)*) -> Status;
        SvmAlloc clSVMAlloc Create (core(2, 0, 126, &[ALLOCATION]))
        fn svm_alloc(context: Context, flags: MemFlags<cl_svm_mem_flags>, size: Size, alignment: cl_uint) -> Svm;
        SvmFree clSVMFree Release (core(2, 0, 127, &[]))
        fn svm_free(context: Context, svm_pointer: Svm) -> Nothing;
        CreateSamplerWithProperties clCreateSamplerWithProperties Create (core(2, 0, 133, &[RESOURCES, HOST]))
        fn create_sampler_with_properties(context: Context,
            sampler_properties: Properties<*const cl_sampler_properties>, errcode_ret: Errcode) -> Sampler;
        SetKernelArgSvmPointer clSetKernelArgSVMPointer Set (core(2, 0, 134, &[RESOURCES, HOST]))
        fn set_kernel_arg_svm_pointer(kernel: Kernel, arg_index: cl_uint, arg_value: SvmArgValue) -> Status;
        SetKernelExecInfo clSetKernelExecInfo Set (core(2, 0, 135, &[RESOURCES, HOST]))
        fn set_kernel_exec_info(kernel: Kernel, param_name: Enum<cl_kernel_exec_info>, param_value_size: Length,
            param_value: Bytes[param_value_size]) -> Status;
        EnqueueSvmFree clEnqueueSVMFree GiveBack (core(2, 0, 128, &[RESOURCES, HOST]))
        fn enqueue_svm_free(command_queue: Queue, num_svm_pointers: Count,
            svm_pointers: SvmPointers<*mut *mut c_void>[num_svm_pointers], pfn_free_func: Callback<SvmFree>,
            user_data: UserData, $($events)*) -> Status;
        EnqueueSvmMemcpy clEnqueueSVMMemcpy Transfer (core(2, 0, 129, &[RESOURCES, HOST]))
        fn enqueue_svm_memcpy(command_queue: Queue, blocking_copy: Blocking, dst_ptr: Destination[size],
            src_ptr: Source[size], size: HostSize, $($events)*) -> Status;
        EnqueueSvmMemFill clEnqueueSVMMemFill Enqueue (core(2, 0, 130, &[RESOURCES, HOST]))
        fn enqueue_svm_mem_fill(command_queue: Queue, svm_ptr: Svm, pattern: Pattern[pattern_size],
            pattern_size: Length, size: HostSize, $($events)*) -> Status;
        EnqueueSvmMap clEnqueueSVMMap Transfer (core(2, 0, 131, &[RESOURCES, HOST]))
        fn enqueue_svm_map(command_queue: Queue, blocking_map: Blocking, flags: MapFlags, svm_ptr: Svm, size: HostSize,
            $($events)*) -> Status;
        EnqueueSvmUnmap clEnqueueSVMUnmap GiveBack (core(2, 0, 132, &[RESOURCES, HOST]))
        fn enqueue_svm_unmap(command_queue: Queue, svm_ptr: Svm, $($events)*) -> Status;
        SetDefaultDeviceCommandQueue clSetDefaultDeviceCommandQueue Set (core(2, 1, 143, &[RESOURCES, HOST]))
        fn set_default_device_command_queue(context: Context, device: Device, command_queue: Queue) -> Status;
        GetDeviceAndHostTimer clGetDeviceAndHostTimer Query (core(2, 1, 140, &[RESOURCES, HOST]))
        fn get_device_and_host_timer(device: Device, device_timestamp: Output<*mut cl_ulong>,
            host_timestamp: Output<*mut cl_ulong>) -> Status;
        GetHostTimer clGetHostTimer Query (core(2, 1, 141, &[RESOURCES, HOST]))
        fn get_host_timer(device: Device, host_timestamp: Output<*mut cl_ulong>) -> Status;
        CreateProgramWithIl clCreateProgramWithIL Create (core(2, 1, 138, &[RESOURCES, HOST]))
        fn create_program_with_il(context: Context, il: Bytes[length], length: Length, errcode_ret: Errcode) -> Program;
        CloneKernel clCloneKernel Create (core(2, 1, 137, &[RESOURCES, HOST]))
        fn clone_kernel(source_kernel: Kernel, errcode_ret: Errcode) -> Kernel;
        GetKernelSubGroupInfo clGetKernelSubGroupInfo Query (core(2, 1, 142, &[RESOURCES, HOST]))
        fn get_kernel_sub_group_info(kernel: Kernel, device: Device, param_name: Enum<cl_kernel_sub_group_info>,
            input_value_size: Length, input_value: Bytes[input_value_size], $($answer)*) -> Status;
        EnqueueSvmMigrateMem clEnqueueSVMMigrateMem Enqueue (core(2, 1, 139, &[RESOURCES, HOST]))
        fn enqueue_svm_migrate_mem(command_queue: Queue, num_svm_pointers: Count,
            svm_pointers: SvmPointers<*mut *const c_void>[num_svm_pointers], sizes: Lengths[num_svm_pointers],
            flags: MigrationFlags, $($events)*) -> Status;
        SetProgramSpecializationConstant clSetProgramSpecializationConstant Set
            (core(2, 2, 145, &[RESOURCES, HOST, COMPILER]))
        fn set_program_specialization_constant(program: Program, spec_id: cl_uint, spec_size: Length,
            spec_value: Bytes[spec_size]) -> Status;
        SetProgramReleaseCallback clSetProgramReleaseCallback Set (core(2, 2, 144, &[RESOURCES, HOST]))
        fn set_program_release_callback(program: Program, pfn_notify: Callback<ProgramNotify>,
            user_data: UserData) -> Status;
        SetContextDestructorCallback clSetContextDestructorCallback Set (core(3, 0, 148, &[RESOURCES, HOST]))
        fn set_context_destructor_callback(context: Context, pfn_notify: Callback<ContextDestructor>,
            user_data: UserData) -> Status;
        CreateBufferWithProperties clCreateBufferWithProperties Create (core(3, 0, 146, &[ALLOCATION, RESOURCES, HOST]))
        fn create_buffer_with_properties(context: Context, properties: MemProperties, flags: MemFlags, size: Size,
            host_ptr: HostPtr, errcode_ret: Errcode) -> Mem;
        CreateImageWithProperties clCreateImageWithProperties Create (core(3, 0, 147, &[ALLOCATION, RESOURCES, HOST]))
        fn create_image_with_properties(context: Context, properties: MemProperties, flags: MemFlags,
            image_format: ImageFormat, image_desc: ImageDesc, host_ptr: HostPtr, errcode_ret: Errcode) -> Mem;
        GetKernelSuggestedLocalWorkSize clGetKernelSuggestedLocalWorkSize Query (core(3, 1, 149, &[RESOURCES, HOST]))
        fn get_kernel_suggested_local_work_size(command_queue: Queue, kernel: Kernel, work_dim: Count,
            global_work_offset: Axes[work_dim], global_work_size: GlobalSize[work_dim],
            suggested_local_work_size: Outputs<*mut usize>[work_dim]) -> Status;
    } };
}
