//! The rows of OpenCL 1.0 to 3.0.

#[doc(hidden)]
#[macro_export]
macro_rules! core_rows {
    ($generate:ident) => {
        $crate::extension_rows! {
            $generate
            GetPlatformIds clGetPlatformIDs (core(1, 0, 0, &[HOST]))
            fn get_platform_ids(num_entries: cl_uint, platforms: *mut cl_platform_id,
                num_platforms: *mut cl_uint) -> cl_int;
            GetPlatformInfo clGetPlatformInfo (core(1, 0, 1, &[HOST]))
            fn get_platform_info(platform: cl_platform_id, param_name: cl_platform_info, param_value_size: usize,
                param_value: *mut c_void, param_value_size_ret: *mut usize) -> cl_int;
            GetDeviceIds clGetDeviceIDs (core(1, 0, 2, &[RESOURCES, HOST]))
            fn get_device_ids(platform: cl_platform_id, device_type: cl_device_type, num_entries: cl_uint,
                devices: *mut cl_device_id, num_devices: *mut cl_uint) -> cl_int;
            GetDeviceInfo clGetDeviceInfo (core(1, 0, 3, &[RESOURCES, HOST]))
            fn get_device_info(device: cl_device_id, param_name: cl_device_info, param_value_size: usize,
                param_value: *mut c_void, param_value_size_ret: *mut usize) -> cl_int;
            CreateContext clCreateContext (core(1, 0, 4, &[RESOURCES, HOST, DEVICE]))
            fn create_context(properties: *const cl_context_properties, num_devices: cl_uint,
                devices: *const cl_device_id, pfn_notify: ContextNotify, user_data: *mut c_void,
                errcode_ret: *mut cl_int) -> cl_context;
            CreateContextFromType clCreateContextFromType (core(1, 0, 5, &[RESOURCES, HOST, DEVICE]))
            fn create_context_from_type(properties: *const cl_context_properties, device_type: cl_device_type,
                pfn_notify: ContextNotify, user_data: *mut c_void, errcode_ret: *mut cl_int) -> cl_context;
            RetainContext clRetainContext (core(1, 0, 6, &[RESOURCES, HOST]))
            fn retain_context(context: cl_context) -> cl_int;
            ReleaseContext clReleaseContext (core(1, 0, 7, &[RESOURCES, HOST]))
            fn release_context(context: cl_context) -> cl_int;
            GetContextInfo clGetContextInfo (core(1, 0, 8, &[RESOURCES, HOST]))
            fn get_context_info(context: cl_context, param_name: cl_context_info, param_value_size: usize,
                param_value: *mut c_void, param_value_size_ret: *mut usize) -> cl_int;
            RetainCommandQueue clRetainCommandQueue (core(1, 0, 10, &[RESOURCES, HOST]))
            fn retain_command_queue(command_queue: cl_command_queue) -> cl_int;
            ReleaseCommandQueue clReleaseCommandQueue (core(1, 0, 11, &[RESOURCES, HOST]))
            fn release_command_queue(command_queue: cl_command_queue) -> cl_int;
            GetCommandQueueInfo clGetCommandQueueInfo (core(1, 0, 12, &[RESOURCES, HOST]))
            fn get_command_queue_info(command_queue: cl_command_queue, param_name: cl_command_queue_info,
                param_value_size: usize, param_value: *mut c_void, param_value_size_ret: *mut usize) -> cl_int;
            CreateBuffer clCreateBuffer (core(1, 0, 14, &[ALLOCATION, RESOURCES, HOST]))
            fn create_buffer(context: cl_context, flags: cl_mem_flags, size: usize, host_ptr: *mut c_void,
                errcode_ret: *mut cl_int) -> cl_mem;
            RetainMemObject clRetainMemObject (core(1, 0, 17, &[RESOURCES, HOST]))
            fn retain_mem_object(memobj: cl_mem) -> cl_int;
            ReleaseMemObject clReleaseMemObject (core(1, 0, 18, &[RESOURCES, HOST]))
            fn release_mem_object(memobj: cl_mem) -> cl_int;
            GetSupportedImageFormats clGetSupportedImageFormats (core(1, 0, 19, &[RESOURCES, HOST]))
            fn get_supported_image_formats(context: cl_context, flags: cl_mem_flags, image_type: cl_mem_object_type,
                num_entries: cl_uint, image_formats: *mut cl_image_format, num_image_formats: *mut cl_uint) -> cl_int;
            GetMemObjectInfo clGetMemObjectInfo (core(1, 0, 20, &[RESOURCES, HOST]))
            fn get_mem_object_info(memobj: cl_mem, param_name: cl_mem_info, param_value_size: usize,
                param_value: *mut c_void, param_value_size_ret: *mut usize) -> cl_int;
            GetImageInfo clGetImageInfo (core(1, 0, 21, &[RESOURCES, HOST]))
            fn get_image_info(image: cl_mem, param_name: cl_image_info, param_value_size: usize,
                param_value: *mut c_void, param_value_size_ret: *mut usize) -> cl_int;
            RetainSampler clRetainSampler (core(1, 0, 23, &[RESOURCES, HOST]))
            fn retain_sampler(sampler: cl_sampler) -> cl_int;
            ReleaseSampler clReleaseSampler (core(1, 0, 24, &[RESOURCES, HOST]))
            fn release_sampler(sampler: cl_sampler) -> cl_int;
            GetSamplerInfo clGetSamplerInfo (core(1, 0, 25, &[RESOURCES, HOST]))
            fn get_sampler_info(sampler: cl_sampler, param_name: cl_sampler_info, param_value_size: usize,
                param_value: *mut c_void, param_value_size_ret: *mut usize) -> cl_int;
            CreateProgramWithSource clCreateProgramWithSource (core(1, 0, 26, &[RESOURCES, HOST]))
            fn create_program_with_source(context: cl_context, count: cl_uint, strings: *mut *const c_char,
                lengths: *const usize, errcode_ret: *mut cl_int) -> cl_program;
            CreateProgramWithBinary clCreateProgramWithBinary (core(1, 0, 27, &[RESOURCES, HOST]))
            fn create_program_with_binary(context: cl_context, num_devices: cl_uint, device_list: *const cl_device_id,
                lengths: *const usize, binaries: *mut *const u8, binary_status: *mut cl_int,
                errcode_ret: *mut cl_int) -> cl_program;
            RetainProgram clRetainProgram (core(1, 0, 28, &[RESOURCES, HOST]))
            fn retain_program(program: cl_program) -> cl_int;
            ReleaseProgram clReleaseProgram (core(1, 0, 29, &[RESOURCES, HOST]))
            fn release_program(program: cl_program) -> cl_int;
            BuildProgram clBuildProgram (core(1, 0, 30, &[BUILD, RESOURCES, HOST, COMPILER]))
            fn build_program(program: cl_program, num_devices: cl_uint, device_list: *const cl_device_id,
                options: *const c_char, pfn_notify: ProgramNotify, user_data: *mut c_void) -> cl_int;
            GetProgramInfo clGetProgramInfo (core(1, 0, 32, &[RESOURCES, HOST]))
            fn get_program_info(program: cl_program, param_name: cl_program_info, param_value_size: usize,
                param_value: *mut c_void, param_value_size_ret: *mut usize) -> cl_int;
            GetProgramBuildInfo clGetProgramBuildInfo (core(1, 0, 33, &[RESOURCES, HOST]))
            fn get_program_build_info(program: cl_program, device: cl_device_id, param_name: cl_program_build_info,
                param_value_size: usize, param_value: *mut c_void, param_value_size_ret: *mut usize) -> cl_int;
            CreateKernel clCreateKernel (core(1, 0, 34, &[RESOURCES, HOST]))
            fn create_kernel(program: cl_program, kernel_name: *const c_char, errcode_ret: *mut cl_int) -> cl_kernel;
            CreateKernelsInProgram clCreateKernelsInProgram (core(1, 0, 35, &[RESOURCES, HOST]))
            fn create_kernels_in_program(program: cl_program, num_kernels: cl_uint, kernels: *mut cl_kernel,
                num_kernels_ret: *mut cl_uint) -> cl_int;
            RetainKernel clRetainKernel (core(1, 0, 36, &[RESOURCES, HOST]))
            fn retain_kernel(kernel: cl_kernel) -> cl_int;
            ReleaseKernel clReleaseKernel (core(1, 0, 37, &[RESOURCES, HOST]))
            fn release_kernel(kernel: cl_kernel) -> cl_int;
            SetKernelArg clSetKernelArg (core(1, 0, 38, &[RESOURCES, HOST]))
            fn set_kernel_arg(kernel: cl_kernel, arg_index: cl_uint, arg_size: usize,
                arg_value: *const c_void) -> cl_int;
            GetKernelInfo clGetKernelInfo (core(1, 0, 39, &[RESOURCES, HOST]))
            fn get_kernel_info(kernel: cl_kernel, param_name: cl_kernel_info, param_value_size: usize,
                param_value: *mut c_void, param_value_size_ret: *mut usize) -> cl_int;
            GetKernelWorkGroupInfo clGetKernelWorkGroupInfo (core(1, 0, 40, &[RESOURCES, HOST]))
            fn get_kernel_work_group_info(kernel: cl_kernel, device: cl_device_id,
                param_name: cl_kernel_work_group_info, param_value_size: usize, param_value: *mut c_void,
                param_value_size_ret: *mut usize) -> cl_int;
            WaitForEvents clWaitForEvents (core(1, 0, 41, &[RESOURCES, HOST]))
            fn wait_for_events(num_events: cl_uint, event_list: *const cl_event) -> cl_int;
            GetEventInfo clGetEventInfo (core(1, 0, 42, &[RESOURCES, HOST]))
            fn get_event_info(event: cl_event, param_name: cl_event_info, param_value_size: usize,
                param_value: *mut c_void, param_value_size_ret: *mut usize) -> cl_int;
            RetainEvent clRetainEvent (core(1, 0, 43, &[RESOURCES, HOST]))
            fn retain_event(event: cl_event) -> cl_int;
            ReleaseEvent clReleaseEvent (core(1, 0, 44, &[RESOURCES, HOST]))
            fn release_event(event: cl_event) -> cl_int;
            GetEventProfilingInfo clGetEventProfilingInfo (core(1, 0, 45, &[RESOURCES, HOST]))
            fn get_event_profiling_info(event: cl_event, param_name: cl_profiling_info, param_value_size: usize,
                param_value: *mut c_void, param_value_size_ret: *mut usize) -> cl_int;
            Flush clFlush (core(1, 0, 46, &[RESOURCES, HOST]))
            fn flush(command_queue: cl_command_queue) -> cl_int;
            Finish clFinish (core(1, 0, 47, &[RESOURCES, HOST]))
            fn finish(command_queue: cl_command_queue) -> cl_int;
            EnqueueReadBuffer clEnqueueReadBuffer (core(1, 0, 48, &[ALLOCATION, RESOURCES, HOST]))
            fn enqueue_read_buffer(command_queue: cl_command_queue, buffer: cl_mem, blocking_read: cl_bool,
                offset: usize, size: usize, ptr: *mut c_void, num_events_in_wait_list: cl_uint,
                event_wait_list: *const cl_event, event: *mut cl_event) -> cl_int;
            EnqueueWriteBuffer clEnqueueWriteBuffer (core(1, 0, 49, &[ALLOCATION, RESOURCES, HOST]))
            fn enqueue_write_buffer(command_queue: cl_command_queue, buffer: cl_mem, blocking_write: cl_bool,
                offset: usize, size: usize, ptr: *const c_void, num_events_in_wait_list: cl_uint,
                event_wait_list: *const cl_event, event: *mut cl_event) -> cl_int;
            EnqueueCopyBuffer clEnqueueCopyBuffer (core(1, 0, 50, &[ALLOCATION, RESOURCES, HOST]))
            fn enqueue_copy_buffer(command_queue: cl_command_queue, src_buffer: cl_mem, dst_buffer: cl_mem,
                src_offset: usize, dst_offset: usize, size: usize, num_events_in_wait_list: cl_uint,
                event_wait_list: *const cl_event, event: *mut cl_event) -> cl_int;
            EnqueueReadImage clEnqueueReadImage (core(1, 0, 51, &[ALLOCATION, RESOURCES, HOST]))
            fn enqueue_read_image(command_queue: cl_command_queue, image: cl_mem, blocking_read: cl_bool,
                origin: *const usize, region: *const usize, row_pitch: usize, slice_pitch: usize, ptr: *mut c_void,
                num_events_in_wait_list: cl_uint, event_wait_list: *const cl_event, event: *mut cl_event) -> cl_int;
            EnqueueWriteImage clEnqueueWriteImage (core(1, 0, 52, &[ALLOCATION, RESOURCES, HOST]))
            fn enqueue_write_image(command_queue: cl_command_queue, image: cl_mem, blocking_write: cl_bool,
                origin: *const usize, region: *const usize, input_row_pitch: usize, input_slice_pitch: usize,
                ptr: *const c_void, num_events_in_wait_list: cl_uint, event_wait_list: *const cl_event,
                event: *mut cl_event) -> cl_int;
            EnqueueCopyImage clEnqueueCopyImage (core(1, 0, 53, &[ALLOCATION, RESOURCES, HOST]))
            fn enqueue_copy_image(command_queue: cl_command_queue, src_image: cl_mem, dst_image: cl_mem,
                src_origin: *const usize, dst_origin: *const usize, region: *const usize,
                num_events_in_wait_list: cl_uint, event_wait_list: *const cl_event, event: *mut cl_event) -> cl_int;
            EnqueueCopyImageToBuffer clEnqueueCopyImageToBuffer (core(1, 0, 54, &[ALLOCATION, RESOURCES, HOST]))
            fn enqueue_copy_image_to_buffer(command_queue: cl_command_queue, src_image: cl_mem, dst_buffer: cl_mem,
                src_origin: *const usize, region: *const usize, dst_offset: usize, num_events_in_wait_list: cl_uint,
                event_wait_list: *const cl_event, event: *mut cl_event) -> cl_int;
            EnqueueCopyBufferToImage clEnqueueCopyBufferToImage (core(1, 0, 55, &[ALLOCATION, RESOURCES, HOST]))
            fn enqueue_copy_buffer_to_image(command_queue: cl_command_queue, src_buffer: cl_mem, dst_image: cl_mem,
                src_offset: usize, dst_origin: *const usize, region: *const usize, num_events_in_wait_list: cl_uint,
                event_wait_list: *const cl_event, event: *mut cl_event) -> cl_int;
            EnqueueMapBuffer clEnqueueMapBuffer (core(1, 0, 56, &[ALLOCATION, RESOURCES, HOST, MAP]))
            fn enqueue_map_buffer(command_queue: cl_command_queue, buffer: cl_mem, blocking_map: cl_bool,
                map_flags: cl_map_flags, offset: usize, size: usize, num_events_in_wait_list: cl_uint,
                event_wait_list: *const cl_event, event: *mut cl_event, errcode_ret: *mut cl_int) -> *mut c_void;
            EnqueueMapImage clEnqueueMapImage (core(1, 0, 57, &[ALLOCATION, RESOURCES, HOST, MAP]))
            fn enqueue_map_image(command_queue: cl_command_queue, image: cl_mem, blocking_map: cl_bool,
                map_flags: cl_map_flags, origin: *const usize, region: *const usize, image_row_pitch: *mut usize,
                image_slice_pitch: *mut usize, num_events_in_wait_list: cl_uint, event_wait_list: *const cl_event,
                event: *mut cl_event, errcode_ret: *mut cl_int) -> *mut c_void;
            EnqueueUnmapMemObject clEnqueueUnmapMemObject (core(1, 0, 58, &[RESOURCES, HOST]))
            fn enqueue_unmap_mem_object(command_queue: cl_command_queue, memobj: cl_mem, mapped_ptr: *mut c_void,
                num_events_in_wait_list: cl_uint, event_wait_list: *const cl_event, event: *mut cl_event) -> cl_int;
            EnqueueNdRangeKernel clEnqueueNDRangeKernel (core(1, 0, 59, &[ALLOCATION, RESOURCES, HOST]))
            fn enqueue_nd_range_kernel(command_queue: cl_command_queue, kernel: cl_kernel, work_dim: cl_uint,
                global_work_offset: *const usize, global_work_size: *const usize, local_work_size: *const usize,
                num_events_in_wait_list: cl_uint, event_wait_list: *const cl_event, event: *mut cl_event) -> cl_int;
            EnqueueNativeKernel clEnqueueNativeKernel (core(1, 0, 61, &[ALLOCATION, RESOURCES, HOST]))
            fn enqueue_native_kernel(command_queue: cl_command_queue, user_func: NativeKernel, args: *mut c_void,
                cb_args: usize, num_mem_objects: cl_uint, mem_list: *const cl_mem, args_mem_loc: *mut *const c_void,
                num_events_in_wait_list: cl_uint, event_wait_list: *const cl_event, event: *mut cl_event) -> cl_int;
            SetCommandQueueProperty clSetCommandQueueProperty (core(1, 0, 13, &[RESOURCES, HOST]))
            fn set_command_queue_property(command_queue: cl_command_queue, properties: cl_command_queue_properties,
                enable: cl_bool, old_properties: *mut cl_command_queue_properties) -> cl_int;
            CreateImage2d clCreateImage2D (core(1, 0, 15, &[ALLOCATION, RESOURCES, HOST]))
            fn create_image_2d(context: cl_context, flags: cl_mem_flags, image_format: *const cl_image_format,
                image_width: usize, image_height: usize, image_row_pitch: usize, host_ptr: *mut c_void,
                errcode_ret: *mut cl_int) -> cl_mem;
            CreateImage3d clCreateImage3D (core(1, 0, 16, &[ALLOCATION, RESOURCES, HOST]))
            fn create_image_3d(context: cl_context, flags: cl_mem_flags, image_format: *const cl_image_format,
                image_width: usize, image_height: usize, image_depth: usize, image_row_pitch: usize,
                image_slice_pitch: usize, host_ptr: *mut c_void, errcode_ret: *mut cl_int) -> cl_mem;
            EnqueueMarker clEnqueueMarker (core(1, 0, 62, &[RESOURCES, HOST]))
            fn enqueue_marker(command_queue: cl_command_queue, event: *mut cl_event) -> cl_int;
            EnqueueWaitForEvents clEnqueueWaitForEvents (core(1, 0, 63, &[RESOURCES, HOST]))
            fn enqueue_wait_for_events(command_queue: cl_command_queue, num_events: cl_uint,
                event_list: *const cl_event) -> cl_int;
            EnqueueBarrier clEnqueueBarrier (core(1, 0, 64, &[RESOURCES, HOST]))
            fn enqueue_barrier(command_queue: cl_command_queue) -> cl_int;
            UnloadCompiler clUnloadCompiler (core(1, 0, 31, &[]))
            fn unload_compiler() -> cl_int;
            GetExtensionFunctionAddress clGetExtensionFunctionAddress (core(1, 0, 65, &[]))
            fn get_extension_function_address(func_name: *const c_char) -> *mut c_void;
            CreateCommandQueue clCreateCommandQueue (core(1, 0, 9, &[RESOURCES, HOST]))
            fn create_command_queue(context: cl_context, device: cl_device_id, properties: cl_command_queue_properties,
                errcode_ret: *mut cl_int) -> cl_command_queue;
            CreateSampler clCreateSampler (core(1, 0, 22, &[RESOURCES, HOST]))
            fn create_sampler(context: cl_context, normalized_coords: cl_bool, addressing_mode: cl_addressing_mode,
                filter_mode: cl_filter_mode, errcode_ret: *mut cl_int) -> cl_sampler;
            EnqueueTask clEnqueueTask (core(1, 0, 60, &[ALLOCATION, RESOURCES, HOST]))
            fn enqueue_task(command_queue: cl_command_queue, kernel: cl_kernel, num_events_in_wait_list: cl_uint,
                event_wait_list: *const cl_event, event: *mut cl_event) -> cl_int;
            CreateSubBuffer clCreateSubBuffer (core(1, 1, 82, &[ALLOCATION, RESOURCES, HOST]))
            fn create_sub_buffer(buffer: cl_mem, flags: cl_mem_flags, buffer_create_type: cl_buffer_create_type,
                buffer_create_info: *const c_void, errcode_ret: *mut cl_int) -> cl_mem;
            SetMemObjectDestructorCallback clSetMemObjectDestructorCallback (core(1, 1, 83, &[RESOURCES, HOST]))
            fn set_mem_object_destructor_callback(memobj: cl_mem, pfn_notify: MemDestructor,
                user_data: *mut c_void) -> cl_int;
            CreateUserEvent clCreateUserEvent (core(1, 1, 84, &[RESOURCES, HOST]))
            fn create_user_event(context: cl_context, errcode_ret: *mut cl_int) -> cl_event;
            SetUserEventStatus clSetUserEventStatus (core(1, 1, 85, &[RESOURCES, HOST]))
            fn set_user_event_status(event: cl_event, execution_status: cl_int) -> cl_int;
            SetEventCallback clSetEventCallback (core(1, 1, 81, &[RESOURCES, HOST]))
            fn set_event_callback(event: cl_event, command_exec_callback_type: cl_int, pfn_notify: EventNotify,
                user_data: *mut c_void) -> cl_int;
            EnqueueReadBufferRect clEnqueueReadBufferRect (core(1, 1, 86, &[ALLOCATION, RESOURCES, HOST]))
            fn enqueue_read_buffer_rect(command_queue: cl_command_queue, buffer: cl_mem, blocking_read: cl_bool,
                buffer_origin: *const usize, host_origin: *const usize, region: *const usize, buffer_row_pitch: usize,
                buffer_slice_pitch: usize, host_row_pitch: usize, host_slice_pitch: usize, ptr: *mut c_void,
                num_events_in_wait_list: cl_uint, event_wait_list: *const cl_event, event: *mut cl_event) -> cl_int;
            EnqueueWriteBufferRect clEnqueueWriteBufferRect (core(1, 1, 87, &[ALLOCATION, RESOURCES, HOST]))
            fn enqueue_write_buffer_rect(command_queue: cl_command_queue, buffer: cl_mem, blocking_write: cl_bool,
                buffer_origin: *const usize, host_origin: *const usize, region: *const usize, buffer_row_pitch: usize,
                buffer_slice_pitch: usize, host_row_pitch: usize, host_slice_pitch: usize, ptr: *const c_void,
                num_events_in_wait_list: cl_uint, event_wait_list: *const cl_event, event: *mut cl_event) -> cl_int;
            EnqueueCopyBufferRect clEnqueueCopyBufferRect (core(1, 1, 88, &[ALLOCATION, RESOURCES, HOST]))
            fn enqueue_copy_buffer_rect(command_queue: cl_command_queue, src_buffer: cl_mem, dst_buffer: cl_mem,
                src_origin: *const usize, dst_origin: *const usize, region: *const usize, src_row_pitch: usize,
                src_slice_pitch: usize, dst_row_pitch: usize, dst_slice_pitch: usize, num_events_in_wait_list: cl_uint,
                event_wait_list: *const cl_event, event: *mut cl_event) -> cl_int;
            CreateSubDevices clCreateSubDevices (core(1, 2, 93, &[RESOURCES, HOST]))
            fn create_sub_devices(in_device: cl_device_id, properties: *const cl_device_partition_property,
                num_devices: cl_uint, out_devices: *mut cl_device_id, num_devices_ret: *mut cl_uint) -> cl_int;
            RetainDevice clRetainDevice (core(1, 2, 94, &[RESOURCES, HOST]))
            fn retain_device(device: cl_device_id) -> cl_int;
            ReleaseDevice clReleaseDevice (core(1, 2, 95, &[RESOURCES, HOST]))
            fn release_device(device: cl_device_id) -> cl_int;
            CreateImage clCreateImage (core(1, 2, 96, &[ALLOCATION, RESOURCES, HOST]))
            fn create_image(context: cl_context, flags: cl_mem_flags, image_format: *const cl_image_format,
                image_desc: *const cl_image_desc, host_ptr: *mut c_void, errcode_ret: *mut cl_int) -> cl_mem;
            CreateProgramWithBuiltInKernels clCreateProgramWithBuiltInKernels (core(1, 2, 97, &[RESOURCES, HOST]))
            fn create_program_with_built_in_kernels(context: cl_context, num_devices: cl_uint,
                device_list: *const cl_device_id, kernel_names: *const c_char, errcode_ret: *mut cl_int) -> cl_program;
            CompileProgram clCompileProgram (core(1, 2, 98, &[COMPILE, RESOURCES, HOST, COMPILER]))
            fn compile_program(program: cl_program, num_devices: cl_uint, device_list: *const cl_device_id,
                options: *const c_char, num_input_headers: cl_uint, input_headers: *const cl_program,
                header_include_names: *mut *const c_char, pfn_notify: ProgramNotify, user_data: *mut c_void) -> cl_int;
            LinkProgram clLinkProgram (core(1, 2, 99, &[LINK, RESOURCES, HOST, LINKER]))
            fn link_program(context: cl_context, num_devices: cl_uint, device_list: *const cl_device_id,
                options: *const c_char, num_input_programs: cl_uint, input_programs: *const cl_program,
                pfn_notify: ProgramNotify, user_data: *mut c_void, errcode_ret: *mut cl_int) -> cl_program;
            UnloadPlatformCompiler clUnloadPlatformCompiler (core(1, 2, 100, &[]))
            fn unload_platform_compiler(platform: cl_platform_id) -> cl_int;
            GetKernelArgInfo clGetKernelArgInfo (core(1, 2, 101, &[RESOURCES, HOST]))
            fn get_kernel_arg_info(kernel: cl_kernel, arg_index: cl_uint, param_name: cl_kernel_arg_info,
                param_value_size: usize, param_value: *mut c_void, param_value_size_ret: *mut usize) -> cl_int;
            EnqueueFillBuffer clEnqueueFillBuffer (core(1, 2, 102, &[ALLOCATION, RESOURCES, HOST]))
            fn enqueue_fill_buffer(command_queue: cl_command_queue, buffer: cl_mem, pattern: *const c_void,
                pattern_size: usize, offset: usize, size: usize, num_events_in_wait_list: cl_uint,
                event_wait_list: *const cl_event, event: *mut cl_event) -> cl_int;
            EnqueueFillImage clEnqueueFillImage (core(1, 2, 103, &[ALLOCATION, RESOURCES, HOST]))
            fn enqueue_fill_image(command_queue: cl_command_queue, image: cl_mem, fill_color: *const c_void,
                origin: *const usize, region: *const usize, num_events_in_wait_list: cl_uint,
                event_wait_list: *const cl_event, event: *mut cl_event) -> cl_int;
            EnqueueMigrateMemObjects clEnqueueMigrateMemObjects (core(1, 2, 104, &[ALLOCATION, RESOURCES, HOST]))
            fn enqueue_migrate_mem_objects(command_queue: cl_command_queue, num_mem_objects: cl_uint,
                mem_objects: *const cl_mem, flags: cl_mem_migration_flags, num_events_in_wait_list: cl_uint,
                event_wait_list: *const cl_event, event: *mut cl_event) -> cl_int;
            EnqueueMarkerWithWaitList clEnqueueMarkerWithWaitList (core(1, 2, 105, &[RESOURCES, HOST]))
            fn enqueue_marker_with_wait_list(command_queue: cl_command_queue, num_events_in_wait_list: cl_uint,
                event_wait_list: *const cl_event, event: *mut cl_event) -> cl_int;
            EnqueueBarrierWithWaitList clEnqueueBarrierWithWaitList (core(1, 2, 106, &[RESOURCES, HOST]))
            fn enqueue_barrier_with_wait_list(command_queue: cl_command_queue, num_events_in_wait_list: cl_uint,
                event_wait_list: *const cl_event, event: *mut cl_event) -> cl_int;
            GetExtensionFunctionAddressForPlatform clGetExtensionFunctionAddressForPlatform (core(1, 2, 107, &[]))
            fn get_extension_function_address_for_platform(platform: cl_platform_id,
                func_name: *const c_char) -> *mut c_void;
            CreateCommandQueueWithProperties clCreateCommandQueueWithProperties (core(2, 0, 123, &[RESOURCES, HOST]))
            fn create_command_queue_with_properties(context: cl_context, device: cl_device_id,
                properties: *const cl_queue_properties, errcode_ret: *mut cl_int) -> cl_command_queue;
            CreatePipe clCreatePipe (core(2, 0, 124, &[ALLOCATION, RESOURCES, HOST]))
            fn create_pipe(context: cl_context, flags: cl_mem_flags, pipe_packet_size: cl_uint,
                pipe_max_packets: cl_uint, properties: *const cl_pipe_properties, errcode_ret: *mut cl_int) -> cl_mem;
            GetPipeInfo clGetPipeInfo (core(2, 0, 125, &[RESOURCES, HOST]))
            fn get_pipe_info(pipe: cl_mem, param_name: cl_pipe_info, param_value_size: usize, param_value: *mut c_void,
                param_value_size_ret: *mut usize) -> cl_int;
            SvmAlloc clSVMAlloc (core(2, 0, 126, &[ALLOCATION]))
            fn svm_alloc(context: cl_context, flags: cl_svm_mem_flags, size: usize, alignment: cl_uint) -> *mut c_void;
            SvmFree clSVMFree (core(2, 0, 127, &[]))
            fn svm_free(context: cl_context, svm_pointer: *mut c_void) -> ();
            CreateSamplerWithProperties clCreateSamplerWithProperties (core(2, 0, 133, &[RESOURCES, HOST]))
            fn create_sampler_with_properties(context: cl_context, sampler_properties: *const cl_sampler_properties,
                errcode_ret: *mut cl_int) -> cl_sampler;
            SetKernelArgSvmPointer clSetKernelArgSVMPointer (core(2, 0, 134, &[RESOURCES, HOST]))
            fn set_kernel_arg_svm_pointer(kernel: cl_kernel, arg_index: cl_uint, arg_value: *const c_void) -> cl_int;
            SetKernelExecInfo clSetKernelExecInfo (core(2, 0, 135, &[RESOURCES, HOST]))
            fn set_kernel_exec_info(kernel: cl_kernel, param_name: cl_kernel_exec_info, param_value_size: usize,
                param_value: *const c_void) -> cl_int;
            EnqueueSvmFree clEnqueueSVMFree (core(2, 0, 128, &[RESOURCES, HOST]))
            fn enqueue_svm_free(command_queue: cl_command_queue, num_svm_pointers: cl_uint,
                svm_pointers: *mut *mut c_void, pfn_free_func: SvmFree, user_data: *mut c_void,
                num_events_in_wait_list: cl_uint, event_wait_list: *const cl_event, event: *mut cl_event) -> cl_int;
            EnqueueSvmMemcpy clEnqueueSVMMemcpy (core(2, 0, 129, &[RESOURCES, HOST]))
            fn enqueue_svm_memcpy(command_queue: cl_command_queue, blocking_copy: cl_bool, dst_ptr: *mut c_void,
                src_ptr: *const c_void, size: usize, num_events_in_wait_list: cl_uint, event_wait_list: *const cl_event,
                event: *mut cl_event) -> cl_int;
            EnqueueSvmMemFill clEnqueueSVMMemFill (core(2, 0, 130, &[RESOURCES, HOST]))
            fn enqueue_svm_mem_fill(command_queue: cl_command_queue, svm_ptr: *mut c_void, pattern: *const c_void,
                pattern_size: usize, size: usize, num_events_in_wait_list: cl_uint, event_wait_list: *const cl_event,
                event: *mut cl_event) -> cl_int;
            EnqueueSvmMap clEnqueueSVMMap (core(2, 0, 131, &[RESOURCES, HOST]))
            fn enqueue_svm_map(command_queue: cl_command_queue, blocking_map: cl_bool, flags: cl_map_flags,
                svm_ptr: *mut c_void, size: usize, num_events_in_wait_list: cl_uint, event_wait_list: *const cl_event,
                event: *mut cl_event) -> cl_int;
            EnqueueSvmUnmap clEnqueueSVMUnmap (core(2, 0, 132, &[RESOURCES, HOST]))
            fn enqueue_svm_unmap(command_queue: cl_command_queue, svm_ptr: *mut c_void,
                num_events_in_wait_list: cl_uint, event_wait_list: *const cl_event, event: *mut cl_event) -> cl_int;
            SetDefaultDeviceCommandQueue clSetDefaultDeviceCommandQueue (core(2, 1, 143, &[RESOURCES, HOST]))
            fn set_default_device_command_queue(context: cl_context, device: cl_device_id,
                command_queue: cl_command_queue) -> cl_int;
            GetDeviceAndHostTimer clGetDeviceAndHostTimer (core(2, 1, 140, &[RESOURCES, HOST]))
            fn get_device_and_host_timer(device: cl_device_id, device_timestamp: *mut cl_ulong,
                host_timestamp: *mut cl_ulong) -> cl_int;
            GetHostTimer clGetHostTimer (core(2, 1, 141, &[RESOURCES, HOST]))
            fn get_host_timer(device: cl_device_id, host_timestamp: *mut cl_ulong) -> cl_int;
            CreateProgramWithIl clCreateProgramWithIL (core(2, 1, 138, &[RESOURCES, HOST]))
            fn create_program_with_il(context: cl_context, il: *const c_void, length: usize,
                errcode_ret: *mut cl_int) -> cl_program;
            CloneKernel clCloneKernel (core(2, 1, 137, &[RESOURCES, HOST]))
            fn clone_kernel(source_kernel: cl_kernel, errcode_ret: *mut cl_int) -> cl_kernel;
            GetKernelSubGroupInfo clGetKernelSubGroupInfo (core(2, 1, 142, &[RESOURCES, HOST]))
            fn get_kernel_sub_group_info(kernel: cl_kernel, device: cl_device_id, param_name: cl_kernel_sub_group_info,
                input_value_size: usize, input_value: *const c_void, param_value_size: usize, param_value: *mut c_void,
                param_value_size_ret: *mut usize) -> cl_int;
            EnqueueSvmMigrateMem clEnqueueSVMMigrateMem (core(2, 1, 139, &[RESOURCES, HOST]))
            fn enqueue_svm_migrate_mem(command_queue: cl_command_queue, num_svm_pointers: cl_uint,
                svm_pointers: *mut *const c_void, sizes: *const usize, flags: cl_mem_migration_flags,
                num_events_in_wait_list: cl_uint, event_wait_list: *const cl_event, event: *mut cl_event) -> cl_int;
            SetProgramSpecializationConstant clSetProgramSpecializationConstant (core(2, 2, 145, &[RESOURCES, HOST, COMPILER]))
            fn set_program_specialization_constant(program: cl_program, spec_id: cl_uint, spec_size: usize,
                spec_value: *const c_void) -> cl_int;
            SetProgramReleaseCallback clSetProgramReleaseCallback (core(2, 2, 144, &[RESOURCES, HOST]))
            fn set_program_release_callback(program: cl_program, pfn_notify: ProgramNotify,
                user_data: *mut c_void) -> cl_int;
            SetContextDestructorCallback clSetContextDestructorCallback (core(3, 0, 148, &[RESOURCES, HOST]))
            fn set_context_destructor_callback(context: cl_context, pfn_notify: ContextDestructor,
                user_data: *mut c_void) -> cl_int;
            CreateBufferWithProperties clCreateBufferWithProperties (core(3, 0, 146, &[ALLOCATION, RESOURCES, HOST]))
            fn create_buffer_with_properties(context: cl_context, properties: *const cl_mem_properties,
                flags: cl_mem_flags, size: usize, host_ptr: *mut c_void, errcode_ret: *mut cl_int) -> cl_mem;
            CreateImageWithProperties clCreateImageWithProperties (core(3, 0, 147, &[ALLOCATION, RESOURCES, HOST]))
            fn create_image_with_properties(context: cl_context, properties: *const cl_mem_properties,
                flags: cl_mem_flags, image_format: *const cl_image_format, image_desc: *const cl_image_desc,
                host_ptr: *mut c_void, errcode_ret: *mut cl_int) -> cl_mem;
        }
    };
}
