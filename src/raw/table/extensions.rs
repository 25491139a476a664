//! The rows of OpenCL's extensions, which follow the core rows. The [parent module](super) explains how to read one.
//!
//! Every query ends in `$($answer)*`, so its last three parameters have the names that they have in the core queries,
//! even where the extension's own text names them otherwise.

#[doc(hidden)]
#[macro_export]
macro_rules! extension_rows {
    ($generate:path, [$($answer:tt)*] [$($events:tt)*] $($first:tt)*) => { $crate::command_buffer_rows! {
        $generate, [$($answer)*] [$($events)*]
        [command_buffer: CommandBuffer, command_queue: Queue, properties: Properties<*const cl_command_properties_khr>]
        [num_sync_points_in_wait_list: Count,
            sync_point_wait_list: Array<*const cl_sync_point_khr>[num_sync_points_in_wait_list],
            sync_point: Output<*mut cl_sync_point_khr>, mutable_handle: Output<*mut cl_mutable_command_khr>]
        $($first)*

        GetGlContextInfo clGetGLContextInfoKHR Query (extension("cl_khr_gl_sharing", Some(74), &[RESOURCES, HOST]))
        fn get_gl_context_info(properties: Properties<*const cl_context_properties>,
            param_name: Enum<cl_gl_context_info>, $($answer)*) -> Status;
        CreateFromGlBuffer clCreateFromGLBuffer Create (extension("cl_khr_gl_sharing", Some(66), &[RESOURCES, HOST]))
        fn create_from_gl_buffer(context: Context, flags: MemFlags, bufobj: GlBuffer<cl_uint>,
            errcode_ret: Errcode) -> Mem;
        CreateFromGlTexture clCreateFromGLTexture Create (extension("cl_khr_gl_sharing", Some(108), &[RESOURCES, HOST]))
        fn create_from_gl_texture(context: Context, flags: MemFlags, target: cl_uint, miplevel: cl_int,
            texture: GlTexture<cl_uint>, errcode_ret: Errcode) -> Mem;
        CreateFromGlTexture2d clCreateFromGLTexture2D Create
            (extension("cl_khr_gl_sharing", Some(67), &[RESOURCES, HOST]))
        fn create_from_gl_texture_2d(context: Context, flags: MemFlags, target: cl_uint, miplevel: cl_int,
            texture: GlTexture<cl_uint>, errcode_ret: Errcode) -> Mem;
        CreateFromGlTexture3d clCreateFromGLTexture3D Create
            (extension("cl_khr_gl_sharing", Some(68), &[RESOURCES, HOST]))
        fn create_from_gl_texture_3d(context: Context, flags: MemFlags, target: cl_uint, miplevel: cl_int,
            texture: GlTexture<cl_uint>, errcode_ret: Errcode) -> Mem;
        CreateFromGlRenderbuffer clCreateFromGLRenderbuffer Create
            (extension("cl_khr_gl_sharing", Some(69), &[RESOURCES, HOST]))
        fn create_from_gl_renderbuffer(context: Context, flags: MemFlags, renderbuffer: GlRenderbuffer<cl_uint>,
            errcode_ret: Errcode) -> Mem;
        GetGlObjectInfo clGetGLObjectInfo Query (extension("cl_khr_gl_sharing", Some(70), &[RESOURCES, HOST]))
        fn get_gl_object_info(memobj: Mem, gl_object_type: Output<*mut cl_gl_object_type>,
            gl_object_name: Output<*mut cl_uint>) -> Status;
        GetGlTextureInfo clGetGLTextureInfo Query (extension("cl_khr_gl_sharing", Some(71), &[RESOURCES, HOST]))
        fn get_gl_texture_info(memobj: Mem, param_name: Enum<cl_gl_texture_info>, $($answer)*) -> Status;
        EnqueueAcquireGlObjects clEnqueueAcquireGLObjects Enqueue
            (extension("cl_khr_gl_sharing", Some(72), &[RESOURCES, HOST]))
        fn enqueue_acquire_gl_objects(command_queue: Queue, num_objects: Count, mem_objects: Handles(Mem)[num_objects],
            $($events)*) -> Status;
        EnqueueReleaseGlObjects clEnqueueReleaseGLObjects GiveBack
            (extension("cl_khr_gl_sharing", Some(73), &[RESOURCES, HOST]))
        fn enqueue_release_gl_objects(command_queue: Queue, num_objects: Count, mem_objects: Handles(Mem)[num_objects],
            $($events)*) -> Status;
        CreateEventFromGlSync clCreateEventFromGLsyncKHR Create
            (extension("cl_khr_gl_event", Some(92), &[RESOURCES, HOST]))
        fn create_event_from_gl_sync(context: Context, sync: GlSync<*mut c_void>, errcode_ret: Errcode) -> Event;
        CreateFromEglImage clCreateFromEGLImageKHR Create (extension("cl_khr_egl_image", Some(119), &[RESOURCES, HOST]))
        fn create_from_egl_image(context: Context, egldisplay: EglDisplay<*mut c_void>, eglimage: EglImage<*mut c_void>,
            flags: MemFlags, properties: Properties<*const cl_egl_image_properties_khr>, errcode_ret: Errcode) -> Mem;
        EnqueueAcquireEglObjects clEnqueueAcquireEGLObjectsKHR Enqueue
            (extension("cl_khr_egl_image", Some(120), &[RESOURCES, HOST]))
        fn enqueue_acquire_egl_objects(command_queue: Queue, num_objects: Count, mem_objects: Handles(Mem)[num_objects],
            $($events)*) -> Status;
        EnqueueReleaseEglObjects clEnqueueReleaseEGLObjectsKHR GiveBack
            (extension("cl_khr_egl_image", Some(121), &[RESOURCES, HOST]))
        fn enqueue_release_egl_objects(command_queue: Queue, num_objects: Count, mem_objects: Handles(Mem)[num_objects],
            $($events)*) -> Status;
        CreateEventFromEglSync clCreateEventFromEGLSyncKHR Create
            (extension("cl_khr_egl_event", Some(122), &[RESOURCES, HOST]))
        fn create_event_from_egl_sync(context: Context, sync: EglSync<*mut c_void>, display: EglDisplay<*mut c_void>,
            errcode_ret: Errcode) -> Event;
        CreateSemaphoreWithProperties clCreateSemaphoreWithPropertiesKHR Create
            (extension("cl_khr_semaphore", None, &[RESOURCES, HOST]))
        fn create_semaphore_with_properties(context: Context, sema_props: SemaphoreProperties,
            errcode_ret: Errcode) -> Semaphore;
        EnqueueWaitSemaphores clEnqueueWaitSemaphoresKHR Enqueue
            (extension("cl_khr_semaphore", None, &[RESOURCES, HOST]))
        fn enqueue_wait_semaphores(command_queue: Queue, num_sema_objects: Count,
            sema_objects: Handles(Semaphore)[num_sema_objects],
            sema_payload_list: Array<*const cl_semaphore_payload_khr>[num_sema_objects], $($events)*) -> Status;
        EnqueueSignalSemaphores clEnqueueSignalSemaphoresKHR Enqueue
            (extension("cl_khr_semaphore", None, &[RESOURCES, HOST]))
        fn enqueue_signal_semaphores(command_queue: Queue, num_sema_objects: Count,
            sema_objects: Handles(Semaphore)[num_sema_objects],
            sema_payload_list: Array<*const cl_semaphore_payload_khr>[num_sema_objects], $($events)*) -> Status;
        GetSemaphoreInfo clGetSemaphoreInfoKHR Query (extension("cl_khr_semaphore", None, &[RESOURCES, HOST]))
        fn get_semaphore_info(sema_object: Semaphore, param_name: Enum<cl_semaphore_info_khr>, $($answer)*) -> Status;
        RetainSemaphore clRetainSemaphoreKHR Retain (extension("cl_khr_semaphore", None, &[RESOURCES, HOST]))
        fn retain_semaphore(sema_object: Semaphore) -> Status;
        ReleaseSemaphore clReleaseSemaphoreKHR Release (extension("cl_khr_semaphore", None, &[RESOURCES, HOST]))
        fn release_semaphore(sema_object: Semaphore) -> Status;
        GetSemaphoreHandleForType clGetSemaphoreHandleForTypeKHR Query
            (extension("cl_khr_external_semaphore", None, &[RESOURCES, HOST]))
        fn get_semaphore_handle_for_type(sema_object: Semaphore, device: Device,
            handle_type: Enum<cl_external_semaphore_handle_type_khr>, $($answer)*) -> Status;
        ReImportSemaphoreSyncFd clReImportSemaphoreSyncFdKHR Other
            (extension("cl_khr_external_semaphore_sync_fd", None, &[RESOURCES, HOST]))
        fn re_import_semaphore_sync_fd(sema_object: Semaphore,
            reimport_props: Properties<*mut cl_semaphore_reimport_properties_khr>, fd: Descriptor) -> Status;
        EnqueueAcquireExternalMemObjects clEnqueueAcquireExternalMemObjectsKHR Enqueue
            (extension("cl_khr_external_memory", None, &[RESOURCES, HOST]))
        fn enqueue_acquire_external_mem_objects(command_queue: Queue, num_mem_objects: Count,
            mem_objects: Handles(Mem)[num_mem_objects], $($events)*) -> Status;
        EnqueueReleaseExternalMemObjects clEnqueueReleaseExternalMemObjectsKHR GiveBack
            (extension("cl_khr_external_memory", None, &[RESOURCES, HOST]))
        fn enqueue_release_external_mem_objects(command_queue: Queue, num_mem_objects: Count,
            mem_objects: Handles(Mem)[num_mem_objects], $($events)*) -> Status;
        ImportMemory clImportMemoryARM Create (extension("cl_arm_import_memory", None, &[RESOURCES, HOST]))
        fn import_memory(context: Context, flags: MemFlags, properties: Properties<*const cl_import_properties_arm>,
            memory: HostPtr, size: HostSize, errcode_ret: Errcode) -> Mem;
        NewRecording clNewRecordingQCOM Create (extension("cl_qcom_recordable_queues", None, &[RESOURCES, HOST]))
        fn new_recording(command_queue: Queue, errcode_ret: Errcode) -> Recording;
        EndRecording clEndRecordingQCOM Other (extension("cl_qcom_recordable_queues", None, &[RESOURCES, HOST]))
        fn end_recording(recording: Recording) -> Status;
        RetainRecording clRetainRecordingQCOM Retain (extension("cl_qcom_recordable_queues", None, &[RESOURCES, HOST]))
        fn retain_recording(recording: Recording) -> Status;
        ReleaseRecording clReleaseRecordingQCOM Release
            (extension("cl_qcom_recordable_queues", None, &[RESOURCES, HOST]))
        fn release_recording(recording: Recording) -> Status;
        EnqueueRecording clEnqueueRecordingQCOM Enqueue
            (extension("cl_qcom_recordable_queues", None, &[ALLOCATION, RESOURCES, HOST]))
        fn enqueue_recording(command_queue: Queue, recording: Recording, num_args: Count<usize>,
            args: Array<*const cl_array_arg_qcom>[num_args], num_global_offsets: Count<usize>,
            global_offsets: Array<*const cl_offset_qcom>[num_global_offsets], num_global_sizes: Count<usize>,
            global_sizes: Array<*const cl_workgroup_qcom>[num_global_sizes], num_local_sizes: Count<usize>,
            local_sizes: Array<*const cl_workgroup_qcom>[num_local_sizes], $($events)*) -> Status;
        EnqueueRecordingSvm clEnqueueRecordingSVMQCOM Enqueue
            (extension("cl_qcom_recordable_queues", None, &[ALLOCATION, RESOURCES, HOST]))
        fn enqueue_recording_svm(command_queue: Queue, recording: Recording, num_args: Count<usize>,
            args: Array<*const cl_array_arg_qcom>[num_args], num_svm_args: Count<usize>,
            svm_args: Array<*const cl_array_arg_qcom>[num_svm_args], num_global_offsets: Count<usize>,
            global_offsets: Array<*const cl_offset_qcom>[num_global_offsets], num_global_sizes: Count<usize>,
            global_sizes: Array<*const cl_workgroup_qcom>[num_global_sizes], num_local_sizes: Count<usize>,
            local_sizes: Array<*const cl_workgroup_qcom>[num_local_sizes], num_exec_infos: Count<usize>,
            exec_infos: Array<*const cl_array_kernel_exec_info_qcom>[num_exec_infos], $($events)*) -> Status;
        DescribeHardwareBuffer AHardwareBuffer_describe Query (android())
        fn describe_hardware_buffer(hardware_buffer: HardwareBuffer,
            description: Output<*mut AHardwareBuffer_Desc>) -> Nothing;
        SetPerfHint clSetPerfHintQCOM Set (extension("cl_qcom_perf_hint", None, &[RESOURCES, HOST]))
        fn set_perf_hint(context: Context, perf_hint: Enum<cl_perf_hint_qcom>) -> Status;

        // These functions later became core ones, so their names keep the suffix.
        CreateCommandQueueWithPropertiesKhr clCreateCommandQueueWithPropertiesKHR Create
            (extension("cl_khr_create_command_queue", None, &[RESOURCES, HOST]))
        fn create_command_queue_with_properties_khr(context: Context, device: Device,
            properties: Properties<*const cl_queue_properties>, errcode_ret: Errcode) -> Queue;
        CreateProgramWithIlKhr clCreateProgramWithILKHR Create
            (extension("cl_khr_il_program", None, &[RESOURCES, HOST]))
        fn create_program_with_il_khr(context: Context, il: Bytes[length], length: Length,
            errcode_ret: Errcode) -> Program;
        GetKernelSubGroupInfoKhr clGetKernelSubGroupInfoKHR Query
            (extension("cl_khr_subgroups", Some(136), &[RESOURCES, HOST]))
        fn get_kernel_sub_group_info_khr(kernel: Kernel, device: Device, param_name: Enum<cl_kernel_sub_group_info>,
            input_value_size: Length, input_value: Bytes[input_value_size], $($answer)*) -> Status;
        GetKernelSuggestedLocalWorkSizeKhr clGetKernelSuggestedLocalWorkSizeKHR Query
            (extension("cl_khr_suggested_local_work_size", None, &[RESOURCES, HOST]))
        fn get_kernel_suggested_local_work_size_khr(command_queue: Queue, kernel: Kernel, work_dim: Count,
            global_work_offset: Axes[work_dim], global_work_size: GlobalSize[work_dim],
            suggested_local_work_size: Outputs<*mut usize>[work_dim]) -> Status;
    } };
}
