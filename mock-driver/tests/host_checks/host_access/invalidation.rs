//! Tests of mappings with `CL_MAP_WRITE_INVALIDATE_REGION` that the host does not write in full.

use super::Pages;
use crate::rig::*;

/// Writes the first ints of a buffer through a map that invalidates all of it.
fn overwrite(rig: &Rig, buffer: Handle, count: usize) {
    let view = rig.map(buffer, true, CL_MAP_WRITE_INVALIDATE_REGION);
    ints(view)[..count].fill(1);
    rig.unmap(buffer, view);
}

twins! { "invalidation"
    Uninitialised a_kernel_uses_the_last_int |rig| {
        let buffer = rig.buffer();
        overwrite(rig, buffer, COUNT - usize::from(rig.bad));
        rig.launch(rig.queue, rig.increment(buffer), &[]);
        rig.expect(&rig.read(buffer), &[2; COUNT]);
    };
    Uninitialised the_old_data_is_read_back |rig| {
        let buffer = rig.buffer();
        let view = rig.map(buffer, true, if rig.bad { CL_MAP_WRITE_INVALIDATE_REGION } else { CL_MAP_WRITE });
        ints(view)[..32].fill(1);
        rig.unmap(buffer, view);
        rig.expect(&rig.read(buffer)[32..], &ramp(0)[32..]);
    };
    Uninitialised a_host_pointer_that_the_device_had_written |rig| {
        let buffer = rig.buffer_over(&mut Pages::leaked()[..COUNT]);
        rig.launch(rig.queue, rig.increment(buffer), &[]);
        overwrite(rig, buffer, if rig.bad { 32 } else { COUNT });
        rig.run_kernel(rig.increment(buffer), COUNT);
    };
    Mapping a_write_before_the_map_is_complete |rig| {
        let buffer = rig.buffer();
        let view = rig.map(buffer, !rig.bad, CL_MAP_WRITE_INVALIDATE_REGION);
        ints(view).fill(1);
        ok!(rig.finish(rig.queue));
        rig.unmap(buffer, view);
    };
}

legal! {
    only_the_written_part_is_used |rig| {
        let buffer = rig.buffer_with(0, SIZE, NONE);
        overwrite(rig, buffer, 32);
        rig.run_kernel(rig.increment(buffer), 32);
        assert_eq!(rig.read(buffer)[..32], [2; 32]);
    };
    the_rest_is_written_by_a_command |rig| {
        let buffer = rig.buffer();
        overwrite(rig, buffer, 32);
        rig.fill(rig.queue, buffer, 128..SIZE, &[]);
        assert_eq!(rig.read(buffer)[31..33], [1, 0]);
    };
    a_field_before_padding_may_have_any_value |rig| {
        let buffer = rig.buffer_with(0, SIZE, NONE);
        let kernel = rig.kernel("kernel void k(global uchar4 *x) { x[get_global_id(0)].x += 1; }", &[buffer]);
        for first in (0..=u8::MAX).step_by(COUNT) {
            let view = rig.map(buffer, true, CL_MAP_WRITE_INVALIDATE_REGION);
            for (index, fields) in bytemuck::cast_slice_mut::<_, [u8; 4]>(ints(view)).iter_mut().enumerate() {
                fields[0] = first + index as u8;
            }
            rig.unmap(buffer, view);
            rig.run_kernel(kernel, COUNT);
            rig.read(buffer);
        }
    };
    the_host_s_memory_is_sent_by_an_empty_map |rig| {
        let host = &mut Pages::leaked()[..COUNT];
        let buffer = rig.buffer_over(host);
        rig.read(buffer);
        host.fill(4);
        overwrite(rig, buffer, 0);
        assert_eq!(rig.read(buffer), [4; COUNT]);
    };
}
