//! Code that counts on one choice is told which, and its portable twin passes on every device.

use clrig::{Cl, NdRange};

use crate::{compute, kernel, twins};

/// Sums a work-group of ones. The bad twin takes the group to be one sub-group.
fn sum(cl: &Cl, is_bad: bool, width: usize) -> clrig::Result<()> {
    let id = if is_bad { "get_local_id(0)" } else { "get_sub_group_local_id()" };
    let text = format!("{{ int sum = sub_group_reduce_add(1); if (!{id}) atomic_add(p, sum); }}");
    compute(cl, &text, NdRange::new(width).local(width), &[0]).map(|sum| assert_eq!(sum, [width as i32]))
}

#[test]
fn sub_groups_of_32() {
    let message = twins("when sub-groups have 16 work-items; passes with 32", |cl, is_bad| sum(cl, is_bad, 32));
    let replay =
        r#"Simulator::builder().profile(DeviceProfile::load("default")?.choose("sub-group-size=16")?).build()"#;
    assert!(message.contains(replay) && message.contains("also fails with sub-group-size 8, 4\n"), "{message}");
    assert!(message.contains("left: [16]"), "{message}");
}

#[test]
fn sub_groups_larger_than_the_base_devices() {
    twins("when sub-groups have 32 work-items; passes with 64", |cl, is_bad| sum(cl, is_bad, 64));
}

#[test]
fn the_preferred_multiple_for_the_size_of_a_sub_group() {
    twins("when the preferred multiple of a work-group's size is 64; passes with 32", |cl, is_bad| {
        let context = cl.context()?;
        let multiple = kernel(&context, "{}")?.preferred_work_group_size_multiple(context.device())?;
        let size = if is_bad { multiple.to_string() } else { "get_max_sub_group_size()".into() };
        let text = format!("{{ if (!get_local_id(0)) *p = get_num_sub_groups() * {size}; }}");
        compute(cl, &text, NdRange::new(256).local(256), &[0]).map(|items| assert_eq!(items, [256]))
    });
}

#[test]
fn the_devices_limit_for_the_kernels() {
    let message = twins("when a kernel's largest work-group has 512 work-items; passes with 1024", |cl, is_bad| {
        let context = cl.context()?;
        let (device, empty) = (context.device(), kernel(&context, "{}")?);
        let size = if is_bad { device.max_work_group_size()? } else { empty.work_group_size(device)? };
        compute(cl, "{}", NdRange::new(size).local(size), &[0]).map(drop)
    });
    assert!(message.contains("a group has 1 to 512"), "{message}");
}

#[test]
fn a_fixed_work_group_is_told_what_it_needs_once() {
    let message = twins("when a kernel's largest work-group has 256 work-items; passes with 512", |cl, is_bad| {
        let size = if is_bad { 400 } else { 256 };
        compute(cl, "{}", NdRange::new(size).local(size), &[0]).map(drop)
    });
    assert!(message.contains(r#".choose("kernel-group-size=512,group-size=512")"#), "{message}");
}

#[test]
fn a_deep_work_group() {
    twins("when a work-group has at most 64 work-items on its third axis; passes with 1024", |cl, is_bad| {
        let size = if is_bad { [1, 1, 128] } else { [2, 1, 64] };
        compute(cl, "{}", NdRange::new(size).local(size), &[0]).map(drop)
    });
}

#[test]
fn a_local_array_that_fits_the_usual_local_size() {
    let message =
        twins("when the driver picks a local size of at most 1024 work-items; passes with 256", |cl, is_bad| {
            let range = if is_bad { NdRange::new(2048) } else { NdRange::new(2048).local(256) };
            compute(cl, "{ local int tile[256]; tile[get_local_id(0)] = 1; }", range, &[0]).map(drop)
        });
    assert!(message.contains("error[out-of-bounds]"), "{message}");
}

#[test]
fn a_small_launch_for_one_work_group() {
    twins("when the driver picks a local size of at most 1 work-item; passes with 32", |cl, is_bad| {
        let range = if is_bad { NdRange::new(16) } else { NdRange::new(16).local(16) };
        let text = "{ int sum = work_group_reduce_add(1); if (!get_global_id(0)) *p = sum; }";
        compute(cl, text, range, &[0]).map(|sum| assert_eq!(sum, [16]))
    });
}

#[test]
fn a_large_tile() {
    twins("when local memory has 32768 bytes; passes with 49152", |cl, is_bad| {
        let text =
            format!("{{ local char tile[{}]; tile[*p] = 1; *p = tile[0]; }}", if is_bad { 40000 } else { 32768 });
        compute(cl, &text, NdRange::new(1), &[0]).map(drop)
    });
}

#[test]
fn the_alignment_of_a_sub_buffer() {
    twins("when the base address alignment of sub-buffers is 4096 bytes; passes with 512", |cl, is_bad| {
        let context = cl.context()?;
        let origin = if is_bad { 1024 } else { context.device().mem_base_addr_align()? as usize / 8 };
        context.buffer::<u8>(8192)?.sub_buffer(origin..).map(drop)
    });
}

#[test]
fn compute_units_that_divide_the_work() {
    twins("when the device has 13 compute units; passes with 2", |cl, is_bad| {
        let units = cl.device()?.max_compute_units()? as usize;
        let share = if is_bad { 64 / units } else { 64usize.div_ceil(units) };
        let range = NdRange::new(share * units).local(share);
        compute(cl, "{ if (get_global_id(0) < 64) atomic_inc(p); }", range, &[0]).map(|done| assert_eq!(done, [64]))
    });
}

#[test]
fn the_order_at_an_atomic() {
    let test = |cl: &Cl, is_bad: bool| {
        let mut order = compute(cl, "{ p[1 + atomic_inc(p)] = get_global_id(0); }", NdRange::new(16), &[0; 17])?;
        if !is_bad {
            order[1..].sort();
        }
        assert!(order[1..].is_sorted());
        Ok(())
    };
    let message = twins("when the seed that orders commands, work-groups and atomics is 1; passes with 0", test);
    assert!(message.contains(".seed(1).build()"), "{message}");
}

#[test]
fn a_mapped_image_without_padding() {
    twins("when the rows of a mapped image are padded to a multiple of 256 bytes; passes with 1", |cl, is_bad| {
        let context = cl.context()?;
        let (queue, pixels) = (context.queue()?, Vec::from_iter(0..5 * 3 * 2u32));
        let image = context.image_from(clrig::ImageFormat::RGBA8, [5, 3, 2], &pixels)?;
        queue.map_image_mut(&image)?.rows_mut().flatten().for_each(|pixel| *pixel += 1);
        assert_eq!(queue.read_image(&image)?, Vec::from_iter(1..=30));
        let mapped = queue.map_image(&image)?;
        let rows = Vec::from_iter(mapped.rows().map(<[u32]>::as_ptr_range));
        assert!(!is_bad || rows.windows(2).all(|pair| pair[0].end == pair[1].start));
        Ok(())
    });
}
