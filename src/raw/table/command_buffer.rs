//! The rows of `cl_khr_command_buffer`, as of its revision 0.9.8. The [parent module](super) explains how to read one.
//!
//! Each function that records a command begins with the three parameters of `$($target)*`, and ends with the four of
//! `$($sync_points)*`. `extensions.rs` spells them.

#[doc(hidden)]
#[macro_export]
macro_rules! command_buffer_rows {
    (
        $generate:path, [$($answer:tt)*] [$($events:tt)*] [$($target:tt)*] [$($sync_points:tt)*] $($first:tt)*
    ) => { $generate! {
        $($first)*

        CreateCommandBuffer clCreateCommandBufferKHR Create
            (extension("cl_khr_command_buffer", None, &[RESOURCES, HOST]))
        fn create_command_buffer(num_queues: Count, queues: Handles(Queue)[num_queues],
            properties: Properties<*const cl_command_buffer_properties_khr>, errcode_ret: Errcode) -> CommandBuffer;
        FinalizeCommandBuffer clFinalizeCommandBufferKHR Other
            (extension("cl_khr_command_buffer", None, &[RESOURCES, HOST]))
        fn finalize_command_buffer(command_buffer: CommandBuffer) -> Status;
        RetainCommandBuffer clRetainCommandBufferKHR Retain
            (extension("cl_khr_command_buffer", None, &[RESOURCES, HOST]))
        fn retain_command_buffer(command_buffer: CommandBuffer) -> Status;
        ReleaseCommandBuffer clReleaseCommandBufferKHR Release
            (extension("cl_khr_command_buffer", None, &[RESOURCES, HOST]))
        fn release_command_buffer(command_buffer: CommandBuffer) -> Status;
        EnqueueCommandBuffer clEnqueueCommandBufferKHR Enqueue
            (extension("cl_khr_command_buffer", None, &[RESOURCES, HOST]))
        fn enqueue_command_buffer(num_queues: Count, queues: Handles(Queue)[num_queues], command_buffer: CommandBuffer,
            $($events)*) -> Status;
        GetCommandBufferInfo clGetCommandBufferInfoKHR Query
            (extension("cl_khr_command_buffer", None, &[RESOURCES, HOST]))
        fn get_command_buffer_info(command_buffer: CommandBuffer, param_name: Enum<cl_command_buffer_info_khr>,
            $($answer)*) -> Status;
        CommandBarrierWithWaitList clCommandBarrierWithWaitListKHR Record
            (extension("cl_khr_command_buffer", None, &[RESOURCES, HOST]))
        fn command_barrier_with_wait_list($($target)*, $($sync_points)*) -> Status;
        CommandCopyBuffer clCommandCopyBufferKHR Record
            (extension("cl_khr_command_buffer", None, &[ALLOCATION, RESOURCES, HOST]))
        fn command_copy_buffer($($target)*, src_buffer: Mem, dst_buffer: Mem, src_offset: Size, dst_offset: Size,
            size: Size, $($sync_points)*) -> Status;
        CommandCopyBufferRect clCommandCopyBufferRectKHR Record
            (extension("cl_khr_command_buffer", None, &[ALLOCATION, RESOURCES, HOST]))
        fn command_copy_buffer_rect($($target)*, src_buffer: Mem, dst_buffer: Mem, src_origin: Origin,
            dst_origin: Origin, region: Region, src_row_pitch: Size, src_slice_pitch: Size, dst_row_pitch: Size,
            dst_slice_pitch: Size, $($sync_points)*) -> Status;
        CommandCopyBufferToImage clCommandCopyBufferToImageKHR Record
            (extension("cl_khr_command_buffer", None, &[ALLOCATION, RESOURCES, HOST]))
        fn command_copy_buffer_to_image($($target)*, src_buffer: Mem, dst_image: Mem, src_offset: Size,
            dst_origin: Origin, region: Region, $($sync_points)*) -> Status;
        CommandCopyImage clCommandCopyImageKHR Record
            (extension("cl_khr_command_buffer", None, &[ALLOCATION, RESOURCES, HOST]))
        fn command_copy_image($($target)*, src_image: Mem, dst_image: Mem, src_origin: Origin, dst_origin: Origin,
            region: Region, $($sync_points)*) -> Status;
        CommandCopyImageToBuffer clCommandCopyImageToBufferKHR Record
            (extension("cl_khr_command_buffer", None, &[ALLOCATION, RESOURCES, HOST]))
        fn command_copy_image_to_buffer($($target)*, src_image: Mem, dst_buffer: Mem, src_origin: Origin,
            region: Region, dst_offset: Size, $($sync_points)*) -> Status;
        CommandFillBuffer clCommandFillBufferKHR Record
            (extension("cl_khr_command_buffer", None, &[ALLOCATION, RESOURCES, HOST]))
        fn command_fill_buffer($($target)*, buffer: Mem, pattern: Pattern[pattern_size], pattern_size: Length,
            offset: Size, size: Size, $($sync_points)*) -> Status;
        CommandFillImage clCommandFillImageKHR Record
            (extension("cl_khr_command_buffer", None, &[ALLOCATION, RESOURCES, HOST]))
        fn command_fill_image($($target)*, image: Mem, fill_color: Dependent, origin: Origin, region: Region,
            $($sync_points)*) -> Status;
        CommandNdRangeKernel clCommandNDRangeKernelKHR Record
            (extension("cl_khr_command_buffer", None, &[ALLOCATION, RESOURCES, HOST]))
        fn command_nd_range_kernel($($target)*, kernel: Kernel, work_dim: Count, global_work_offset: Axes[work_dim],
            global_work_size: GlobalSize[work_dim], local_work_size: Axes[work_dim], $($sync_points)*) -> Status;
        CommandSvmMemcpy clCommandSVMMemcpyKHR Record
            (extension("cl_khr_command_buffer", None, &[RESOURCES, HOST]))
        fn command_svm_memcpy($($target)*, dst_ptr: Destination[size], src_ptr: Source[size], size: HostSize,
            $($sync_points)*) -> Status;
        CommandSvmMemFill clCommandSVMMemFillKHR Record
            (extension("cl_khr_command_buffer", None, &[RESOURCES, HOST]))
        fn command_svm_mem_fill($($target)*, svm_ptr: Svm, pattern: Pattern[pattern_size], pattern_size: Length,
            size: HostSize, $($sync_points)*) -> Status;
    } };
}
