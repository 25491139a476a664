//! The rows of the extensions, which follow the core ones.
//!
//! The last three parameters of every query have the core queries' names, so that they can be handled alike.

#[doc(hidden)]
#[macro_export]
macro_rules! extension_rows {
    ($generate:ident $($core:tt)*) => {
        $generate! {
            $($core)*
            GetGlContextInfo clGetGLContextInfoKHR (extension("cl_khr_gl_sharing", Some(74), &[RESOURCES, HOST]))
            fn get_gl_context_info(properties: *const cl_context_properties, param_name: cl_gl_context_info,
                param_value_size: usize, param_value: *mut c_void, param_value_size_ret: *mut usize) -> cl_int;
            CreateFromGlBuffer clCreateFromGLBuffer (extension("cl_khr_gl_sharing", Some(66), &[RESOURCES, HOST]))
            fn create_from_gl_buffer(context: cl_context, flags: cl_mem_flags, bufobj: cl_uint,
                errcode_ret: *mut cl_int) -> cl_mem;
            CreateFromGlTexture clCreateFromGLTexture (extension("cl_khr_gl_sharing", Some(108), &[RESOURCES, HOST]))
            fn create_from_gl_texture(context: cl_context, flags: cl_mem_flags, target: cl_uint, miplevel: cl_int,
                texture: cl_uint, errcode_ret: *mut cl_int) -> cl_mem;
            CreateFromGlTexture2d clCreateFromGLTexture2D (extension("cl_khr_gl_sharing", Some(67), &[RESOURCES, HOST]))
            fn create_from_gl_texture_2d(context: cl_context, flags: cl_mem_flags, target: cl_uint, miplevel: cl_int,
                texture: cl_uint, errcode_ret: *mut cl_int) -> cl_mem;
            CreateFromGlTexture3d clCreateFromGLTexture3D (extension("cl_khr_gl_sharing", Some(68), &[RESOURCES, HOST]))
            fn create_from_gl_texture_3d(context: cl_context, flags: cl_mem_flags, target: cl_uint, miplevel: cl_int,
                texture: cl_uint, errcode_ret: *mut cl_int) -> cl_mem;
            CreateFromGlRenderbuffer clCreateFromGLRenderbuffer
                (extension("cl_khr_gl_sharing", Some(69), &[RESOURCES, HOST]))
            fn create_from_gl_renderbuffer(context: cl_context, flags: cl_mem_flags, renderbuffer: cl_uint,
                errcode_ret: *mut cl_int) -> cl_mem;
            GetGlObjectInfo clGetGLObjectInfo (extension("cl_khr_gl_sharing", Some(70), &[RESOURCES, HOST]))
            fn get_gl_object_info(memobj: cl_mem, gl_object_type: *mut cl_gl_object_type,
                gl_object_name: *mut cl_uint) -> cl_int;
            GetGlTextureInfo clGetGLTextureInfo (extension("cl_khr_gl_sharing", Some(71), &[RESOURCES, HOST]))
            fn get_gl_texture_info(memobj: cl_mem, param_name: cl_gl_texture_info, param_value_size: usize,
                param_value: *mut c_void, param_value_size_ret: *mut usize) -> cl_int;
            EnqueueAcquireGlObjects clEnqueueAcquireGLObjects
                (extension("cl_khr_gl_sharing", Some(72), &[RESOURCES, HOST]))
            fn enqueue_acquire_gl_objects(command_queue: cl_command_queue, num_objects: cl_uint,
                mem_objects: *const cl_mem, num_events_in_wait_list: cl_uint, event_wait_list: *const cl_event,
                event: *mut cl_event) -> cl_int;
            EnqueueReleaseGlObjects clEnqueueReleaseGLObjects
                (extension("cl_khr_gl_sharing", Some(73), &[RESOURCES, HOST]))
            fn enqueue_release_gl_objects(command_queue: cl_command_queue, num_objects: cl_uint,
                mem_objects: *const cl_mem, num_events_in_wait_list: cl_uint, event_wait_list: *const cl_event,
                event: *mut cl_event) -> cl_int;
            CreateEventFromGlSync clCreateEventFromGLsyncKHR
                (extension("cl_khr_gl_event", Some(92), &[RESOURCES, HOST]))
            fn create_event_from_gl_sync(context: cl_context, sync: *mut c_void, errcode_ret: *mut cl_int) -> cl_event;
            CreateFromEglImage clCreateFromEGLImageKHR (extension("cl_khr_egl_image", Some(119), &[RESOURCES, HOST]))
            fn create_from_egl_image(context: cl_context, egldisplay: *mut c_void, eglimage: *mut c_void,
                flags: cl_mem_flags, properties: *const cl_egl_image_properties_khr,
                errcode_ret: *mut cl_int) -> cl_mem;
            EnqueueAcquireEglObjects clEnqueueAcquireEGLObjectsKHR
                (extension("cl_khr_egl_image", Some(120), &[RESOURCES, HOST]))
            fn enqueue_acquire_egl_objects(command_queue: cl_command_queue, num_objects: cl_uint,
                mem_objects: *const cl_mem, num_events_in_wait_list: cl_uint, event_wait_list: *const cl_event,
                event: *mut cl_event) -> cl_int;
            EnqueueReleaseEglObjects clEnqueueReleaseEGLObjectsKHR
                (extension("cl_khr_egl_image", Some(121), &[RESOURCES, HOST]))
            fn enqueue_release_egl_objects(command_queue: cl_command_queue, num_objects: cl_uint,
                mem_objects: *const cl_mem, num_events_in_wait_list: cl_uint, event_wait_list: *const cl_event,
                event: *mut cl_event) -> cl_int;
            CreateEventFromEglSync clCreateEventFromEGLSyncKHR
                (extension("cl_khr_egl_event", Some(122), &[RESOURCES, HOST]))
            fn create_event_from_egl_sync(context: cl_context, sync: *mut c_void, display: *mut c_void,
                errcode_ret: *mut cl_int) -> cl_event;
            CreateSemaphoreWithProperties clCreateSemaphoreWithPropertiesKHR
                (extension("cl_khr_semaphore", None, &[RESOURCES, HOST]))
            fn create_semaphore_with_properties(context: cl_context, sema_props: *const cl_semaphore_properties_khr,
                errcode_ret: *mut cl_int) -> cl_semaphore_khr;
            EnqueueWaitSemaphores clEnqueueWaitSemaphoresKHR (extension("cl_khr_semaphore", None, &[RESOURCES, HOST]))
            fn enqueue_wait_semaphores(command_queue: cl_command_queue, num_sema_objects: cl_uint,
                sema_objects: *const cl_semaphore_khr, sema_payload_list: *const cl_semaphore_payload_khr,
                num_events_in_wait_list: cl_uint, event_wait_list: *const cl_event, event: *mut cl_event) -> cl_int;
            EnqueueSignalSemaphores clEnqueueSignalSemaphoresKHR
                (extension("cl_khr_semaphore", None, &[RESOURCES, HOST]))
            fn enqueue_signal_semaphores(command_queue: cl_command_queue, num_sema_objects: cl_uint,
                sema_objects: *const cl_semaphore_khr, sema_payload_list: *const cl_semaphore_payload_khr,
                num_events_in_wait_list: cl_uint, event_wait_list: *const cl_event, event: *mut cl_event) -> cl_int;
            GetSemaphoreInfo clGetSemaphoreInfoKHR (extension("cl_khr_semaphore", None, &[RESOURCES, HOST]))
            fn get_semaphore_info(sema_object: cl_semaphore_khr, param_name: cl_semaphore_info_khr,
                param_value_size: usize, param_value: *mut c_void, param_value_size_ret: *mut usize) -> cl_int;
            RetainSemaphore clRetainSemaphoreKHR (extension("cl_khr_semaphore", None, &[RESOURCES, HOST]))
            fn retain_semaphore(sema_object: cl_semaphore_khr) -> cl_int;
            ReleaseSemaphore clReleaseSemaphoreKHR (extension("cl_khr_semaphore", None, &[RESOURCES, HOST]))
            fn release_semaphore(sema_object: cl_semaphore_khr) -> cl_int;
            GetSemaphoreHandleForType clGetSemaphoreHandleForTypeKHR
                (extension("cl_khr_external_semaphore", None, &[RESOURCES, HOST]))
            fn get_semaphore_handle_for_type(sema_object: cl_semaphore_khr, device: cl_device_id,
                handle_type: cl_external_semaphore_handle_type_khr, param_value_size: usize, param_value: *mut c_void,
                param_value_size_ret: *mut usize) -> cl_int;
            ReImportSemaphoreSyncFd clReImportSemaphoreSyncFdKHR
                (extension("cl_khr_external_semaphore_sync_fd", None, &[RESOURCES, HOST]))
            fn re_import_semaphore_sync_fd(sema_object: cl_semaphore_khr,
                reimport_props: *mut cl_semaphore_reimport_properties_khr, fd: cl_int) -> cl_int;
            EnqueueAcquireExternalMemObjects clEnqueueAcquireExternalMemObjectsKHR
                (extension("cl_khr_external_memory", None, &[RESOURCES, HOST]))
            fn enqueue_acquire_external_mem_objects(command_queue: cl_command_queue, num_mem_objects: cl_uint,
                mem_objects: *const cl_mem, num_events_in_wait_list: cl_uint, event_wait_list: *const cl_event,
                event: *mut cl_event) -> cl_int;
            EnqueueReleaseExternalMemObjects clEnqueueReleaseExternalMemObjectsKHR
                (extension("cl_khr_external_memory", None, &[RESOURCES, HOST]))
            fn enqueue_release_external_mem_objects(command_queue: cl_command_queue, num_mem_objects: cl_uint,
                mem_objects: *const cl_mem, num_events_in_wait_list: cl_uint, event_wait_list: *const cl_event,
                event: *mut cl_event) -> cl_int;
            ImportMemory clImportMemoryARM (extension("cl_arm_import_memory", None, &[RESOURCES, HOST]))
            fn import_memory(context: cl_context, flags: cl_mem_flags, properties: *const cl_import_properties_arm,
                memory: *mut c_void, size: usize, errcode_ret: *mut cl_int) -> cl_mem;
            NewRecording clNewRecordingQCOM (extension("cl_qcom_recordable_queues", None, &[RESOURCES, HOST]))
            fn new_recording(command_queue: cl_command_queue, errcode_ret: *mut cl_int) -> cl_recording_qcom;
            EndRecording clEndRecordingQCOM (extension("cl_qcom_recordable_queues", None, &[RESOURCES, HOST]))
            fn end_recording(recording: cl_recording_qcom) -> cl_int;
            RetainRecording clRetainRecordingQCOM (extension("cl_qcom_recordable_queues", None, &[RESOURCES, HOST]))
            fn retain_recording(recording: cl_recording_qcom) -> cl_int;
            ReleaseRecording clReleaseRecordingQCOM (extension("cl_qcom_recordable_queues", None, &[RESOURCES, HOST]))
            fn release_recording(recording: cl_recording_qcom) -> cl_int;
            EnqueueRecording clEnqueueRecordingQCOM
                (extension("cl_qcom_recordable_queues", None, &[ALLOCATION, RESOURCES, HOST]))
            fn enqueue_recording(command_queue: cl_command_queue, recording: cl_recording_qcom, num_args: usize,
                args: *const cl_array_arg_qcom, num_global_offsets: usize, global_offsets: *const cl_offset_qcom,
                num_global_sizes: usize, global_sizes: *const cl_workgroup_qcom, num_local_sizes: usize,
                local_sizes: *const cl_workgroup_qcom, num_events_in_wait_list: cl_uint,
                event_wait_list: *const cl_event, event: *mut cl_event) -> cl_int;
            EnqueueRecordingSvm clEnqueueRecordingSVMQCOM
                (extension("cl_qcom_recordable_queues", None, &[ALLOCATION, RESOURCES, HOST]))
            fn enqueue_recording_svm(command_queue: cl_command_queue, recording: cl_recording_qcom, num_args: usize,
                args: *const cl_array_arg_qcom, num_svm_args: usize, svm_args: *const cl_array_arg_qcom,
                num_global_offsets: usize, global_offsets: *const cl_offset_qcom, num_global_sizes: usize,
                global_sizes: *const cl_workgroup_qcom, num_local_sizes: usize, local_sizes: *const cl_workgroup_qcom,
                num_exec_infos: usize, exec_infos: *const cl_array_kernel_exec_info_qcom,
                num_events_in_wait_list: cl_uint, event_wait_list: *const cl_event, event: *mut cl_event) -> cl_int;
            DescribeHardwareBuffer AHardwareBuffer_describe (android())
            fn describe_hardware_buffer(hardware_buffer: *mut c_void, description: *mut AHardwareBuffer_Desc) -> ();
        }
    };
}
