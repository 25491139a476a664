//! Values on which a driver may crash, hang or guess. The safe API refuses each before it reaches the driver.

use std::fmt::Debug;

use clrig::raw::sys::*;
use clrig::{
    Addressing, ChannelOrder, ChannelType, Cl, Error, Filter, ImageFormat, ImageShape, Local, MemFlags, MemType,
    MigrateFlags, NdRange, Priority, QueueFlags, Result,
};

use crate::drivers::*;

on_both_drivers!(
    local_memory_is_held_to_the_devices,
    a_kernels_own_local_variables_count,
    arguments_have_bytes,
    ranges_can_be_counted,
    flags_and_enumerations_are_known,
    memory_fits_the_device,
    images_have_pixels_and_a_format_that_exists,
    a_copy_between_sub_buffers_does_not_overlap,
    an_option_has_its_value,
    an_image_over_a_buffer_is_filled,
);

/// Checks that the safe API itself refused the request. Neither of these two kinds of error comes from the driver.
#[track_caller]
fn assert_refused<T: Debug>(result: Result<T>, code: cl_int) {
    let error = result.unwrap_err();
    assert!(matches!(error, Error::Invalid { .. } | Error::Argument { .. }) && error.is(code), "{error}");
}

fn local_memory_is_held_to_the_devices(cl: &Cl) -> Result<()> {
    let (context, queue) = context_and_queue(cl)?;
    let source = "kernel void k(global int *out, local int *a, local int *b, int last) {
        a[last] = 1;
        b[last] = 2;
        barrier(CLK_LOCAL_MEM_FENCE);
        *out = a[last] + b[last];
    }";
    let (sum, out) = (kernel(&context, source)?, context.buffer::<i32>(1)?);
    let half = (context.device().local_mem_size()? - sum.local_mem_size(context.device())?) as usize / 8;
    let launch = |kernel, a, b| queue.launch(kernel, 1, (&out, Local::<i32>::new(a), Local::<i32>::new(b), 0));
    for (a, b) in [(usize::MAX, 1), (usize::MAX / 4, usize::MAX / 4), (1, 8 * half), (half + 1, half + 1)] {
        assert_refused(launch(&sum, a, b), CL_OUT_OF_RESOURCES);
    }
    launch(&sum, half - 32, half - 32)?;
    launch(&sum.duplicate()?, half - 32, half - 32)?;
    assert_eq!(queue.read(&out)?, [3]);
    Ok(())
}

fn a_kernels_own_local_variables_count(cl: &Cl) -> Result<()> {
    let (context, queue) = context_and_queue(cl)?;
    let (half, out) = (context.device().local_mem_size()? as usize / 8, context.buffer_from(&[0])?);
    let source = format!(
        "kernel void k(global int *out, local int *more) {{
            local volatile int own[{half}];
            own[*out] = *more = 1;
            barrier(CLK_LOCAL_MEM_FENCE);
            *out = own[0];
        }}"
    );
    assert_refused(
        queue.launch(&kernel(&context, &source)?, 1, (&out, Local::<i32>::new(half + 1))),
        CL_OUT_OF_RESOURCES,
    );
    Ok(())
}

fn arguments_have_bytes(cl: &Cl) -> Result<()> {
    let (context, queue) = context_and_queue(cl)?;
    let kernel = kernel(&context, "typedef struct { int a; } S; kernel void k(S value, local int *tile) {}")?;
    assert!(matches!(
        queue.launch(&kernel, 1, ([0u8; 0], Local::<i32>::new(1))),
        Err(Error::Argument { index: 0, .. })
    ));
    Ok(())
}

fn ranges_can_be_counted(cl: &Cl) -> Result<()> {
    let (context, queue) = context_and_queue(cl)?;
    let (idle, wide) = (kernel(&context, "kernel void k(int unused) {}")?, 1 << (usize::BITS / 2));
    for (range, code) in [
        (NdRange::new(4).local(0), CL_INVALID_WORK_GROUP_SIZE),
        (NdRange::covering([4, 4], [1, 0]), CL_INVALID_WORK_GROUP_SIZE),
        (NdRange::new([4, 4]).local([wide, wide]), CL_INVALID_WORK_GROUP_SIZE),
        (NdRange::new([wide, wide]), CL_INVALID_GLOBAL_WORK_SIZE),
        (NdRange::new([usize::MAX, 2]), CL_INVALID_GLOBAL_WORK_SIZE),
        (NdRange::new([1 << 16, 1 << 16]).local([1, 1]), CL_INVALID_GLOBAL_WORK_SIZE),
        (NdRange::new(4).offset(usize::MAX), CL_INVALID_GLOBAL_OFFSET),
    ] {
        assert_refused(queue.launch(&idle, range, (0,)), code);
    }
    Ok(())
}

fn flags_and_enumerations_are_known(cl: &Cl) -> Result<()> {
    let (context, queue) = context_and_queue(cl)?;
    let (device, buffer, svm) = (context.device(), context.buffer::<u8>(1)?, context.svm::<u8>(1)?);
    for bits in [CL_QUEUE_ON_DEVICE, CL_QUEUE_ON_DEVICE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, 1 << 40] {
        assert_refused(context.queue_with(device, QueueFlags::from_bits_retain(bits)), CL_INVALID_VALUE);
    }
    assert_refused(context.queue_with_priority(device, QueueFlags::empty(), Priority(!0)), CL_INVALID_VALUE);

    // With this flag, Qualcomm's driver would take the elements for a struct of pointers.
    let vendors = MemFlags::from_bits_retain(CL_MEM_EXT_HOST_PTR_QCOM.into());
    for flags in [vendors, MemFlags::READ_ONLY | MemFlags::WRITE_ONLY, MemFlags::KERNEL_READ_AND_WRITE] {
        let allocator = context.allocator(flags);
        assert_refused(allocator.buffer_over(vec![0u8; 64]), CL_INVALID_VALUE);
        assert_refused(allocator.image::<u32>(ImageFormat::RGBA8, [1, 1]), CL_INVALID_VALUE);
        assert_refused(allocator.svm::<u8>(1), CL_INVALID_VALUE);
        assert_refused(buffer.sub_buffer_with(.., flags), CL_INVALID_VALUE);
    }
    assert_refused(context.image_formats(vendors, MemType::IMAGE2D), CL_INVALID_VALUE);
    assert_refused(context.image_formats(MemFlags::READ_ONLY, MemType(!0)), CL_INVALID_VALUE);
    assert_refused(queue.migrate(&[&buffer], MigrateFlags::from_bits_retain(!0)), CL_INVALID_VALUE);
    assert_refused(queue.migrate_svm(&svm, MigrateFlags::from_bits_retain(!0)), CL_INVALID_VALUE);
    assert_refused(context.sampler(Addressing(!0), Filter::NEAREST), CL_INVALID_VALUE);
    assert_refused(context.sampler(Addressing::NONE, Filter(0)), CL_INVALID_VALUE);

    let reported = context.buffer_from(&[1u8])?.flags()?;
    context.allocator(reported).buffer::<u8>(1).map(drop)
}

fn memory_fits_the_device(cl: &Cl) -> Result<()> {
    let context = cl.context()?;
    assert_refused(context.buffer::<u8>(usize::MAX / 2), CL_INVALID_BUFFER_SIZE);
    assert_refused(context.image::<u32>(ImageFormat::RGBA8, [1 << 16; 3]), CL_INVALID_IMAGE_SIZE);
    Ok(())
}

fn images_have_pixels_and_a_format_that_exists(cl: &Cl) -> Result<()> {
    let context = cl.context()?;
    for shape in [0.into(), [4, 0].into(), [4, 4, 0].into(), ImageShape::array_1d(4, 0)] {
        assert_refused(context.image_from::<u32>(ImageFormat::RGBA8, shape, &[]), CL_INVALID_IMAGE_SIZE);
    }
    assert_refused(context.buffer::<u32>(64)?.image_2d(ImageFormat::RGBA8, 0), CL_INVALID_IMAGE_SIZE);
    for order in [ChannelOrder::RGBA, ChannelOrder(7)] {
        let format = ImageFormat::new(order, ChannelType::UNORM_SHORT_565);
        assert_refused(context.image_from(format, [1, 1], &[0u16]), CL_INVALID_IMAGE_FORMAT_DESCRIPTOR);
    }
    Ok(())
}

fn a_copy_between_sub_buffers_does_not_overlap(cl: &Cl) -> Result<()> {
    let (context, queue) = context_and_queue(cl)?;
    let buffer = context.buffer_from(&[1, 2, 3])?;
    assert_refused(queue.copy(&buffer.sub_buffer(..2)?, buffer.slice(1..)), CL_MEM_COPY_OVERLAP);
    Ok(())
}

fn an_option_has_its_value(cl: &Cl) -> Result<()> {
    let context = cl.context()?;
    // SAFETY: nothing is launched.
    let (object, built) = unsafe { (context.compile(ADD, &[], "")?, context.build_with(ADD, "-DA -I ")) };
    assert_refused(built, CL_INVALID_BUILD_OPTIONS);
    assert_refused(context.link(&[&object], "-D"), CL_INVALID_BUILD_OPTIONS);
    Ok(())
}

/// PoCL crashes in `clEnqueueFillImage` on such an image.
fn an_image_over_a_buffer_is_filled(cl: &Cl) -> Result<()> {
    let (context, queue) = context_and_queue(cl)?;
    let buffer = context.buffer_from(&[[9u8; 4]; 4])?;
    queue.fill_image(buffer.image_1d(ImageFormat::RGBA8)?.region(1, 2), [1.0f32, 0.0, 0.2, 1.0])?;
    assert_eq!(queue.read(&buffer)?, [[9; 4], [255, 0, 51, 255], [255, 0, 51, 255], [9; 4]]);
    Ok(())
}
