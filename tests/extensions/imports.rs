//! Arm's imports, and hardware buffers on Mali and Adreno.

use std::io::{Read, Seek, Write};
use std::ops::{Deref, DerefMut};
use std::os::fd::AsFd;
use std::sync::Arc;

use clrig::raw::sys::*;
use clrig::{Capability, Cl, MemFlags, Pages, Result};
use clrig_mock::{DeviceProfile, Simulator};

use crate::drivers::*;

where_offered!(
    small_imports_of_pages_do_not_collide,
    an_import_is_refused_where_it_is_misaligned,
    no_pages_are_an_empty_buffer
);

fn an_import_is_refused_where_it_is_misaligned(cl: &Cl) -> Result<()> {
    /// Host memory that leaves out its first element, and so does not start on a page boundary.
    struct Tail(Pages<i32>);
    impl Deref for Tail {
        type Target = [i32];
        fn deref(&self) -> &[i32] {
            &self.0[1..]
        }
    }
    impl DerefMut for Tail {
        fn deref_mut(&mut self) -> &mut [i32] {
            &mut self.0[1..]
        }
    }

    let (context, queue) = context_and_queue(cl)?;
    let buffer = context.allocator(MemFlags::READ_WRITE).import_host(Tail(Pages::zeroed(5)?))?;
    let wide = kernel(&context, "kernel void k(global int4 *x) { *x += 1; }")?;
    assert_fails(queue.launch(&wide, 1, (&buffer,)), CL_INVALID_ARG_VALUE);
    assert_fails(queue.launch(&wide, 1, (&buffer.sub_buffer(..)?,)), CL_INVALID_ARG_VALUE);
    queue.launch(&kernel(&context, ADD)?, 4, (&buffer, 2))?;
    assert_eq!(*queue.map(&buffer)?, [2; 4]);
    Ok(())
}

fn small_imports_of_pages_do_not_collide(cl: &Cl) -> Result<()> {
    let (context, queue) = context_and_queue(cl)?;
    let import = || context.allocator(MemFlags::READ_WRITE).import_host(Pages::<i32>::zeroed(3)?);
    let (buffers, add) = ([import()?, import()?], kernel(&context, ADD)?);
    for (buffer, amount) in buffers.iter().zip([5, 6]) {
        queue.launch(&add, 3, (buffer, amount))?;
        assert_eq!(*queue.map(buffer)?, [amount; 3]);
    }
    Ok(())
}

#[test]
fn pages_start_on_a_page_and_refuse_an_impossible_size() -> Result<()> {
    let pages = Pages::<u16>::zeroed(5)?;
    assert_eq!((pages.as_ptr().addr() % 16384, &*pages), (0, &[0; 5][..]));
    assert_fails(Pages::<u16>::zeroed(usize::MAX), CL_INVALID_BUFFER_SIZE);
    Ok(())
}

#[test]
fn imported_memory_lives_until_its_last_command_has_ended() -> Result<()> {
    struct Watched(Pages<i32>, #[expect(dead_code, reason = "only its count matters")] Arc<()>);
    impl Deref for Watched {
        type Target = [i32];
        fn deref(&self) -> &[i32] {
            &self.0
        }
    }
    impl DerefMut for Watched {
        fn deref_mut(&mut self) -> &mut [i32] {
            &mut self.0
        }
    }

    let (simulator, alive) = (Simulator::new(), Arc::new(()));
    let (context, queue) = context_and_queue(&simulator.cl())?;
    let buffer = context.allocator(MemFlags::READ_WRITE).import_host(Watched(Pages::zeroed(4)?, alive.clone()))?;
    let gate = context.user_event()?;
    queue.after([&gate]).fill(&buffer, 1)?;
    drop(buffer);
    assert_eq!(Arc::strong_count(&alive), 2);
    gate.complete()?;
    queue.finish()?;
    assert_eq!(Arc::strong_count(&alive), 1);
    Ok(())
}

#[test]
fn a_descriptors_memory_is_shared_and_the_descriptor_stays_open() -> Result<()> {
    let (simulator, mut file) = (Simulator::new(), tempfile::tempfile().unwrap());
    let (context, queue) = context_and_queue(&simulator.cl())?;
    file.write_all(bytemuck::cast_slice(&[1, 2])).unwrap();
    // SAFETY: the file is read only once the kernel has ended.
    let buffer = unsafe { context.allocator(MemFlags::READ_WRITE).import_dma_buf::<i32>(file.as_fd(), 2) }?;
    queue.launch(&kernel(&context, ADD)?, 2, (&buffer, 10))?.wait()?;
    drop(buffer);
    let mut result = [0; 2];
    file.rewind().and_then(|()| file.read_exact(bytemuck::cast_slice_mut(&mut result))).unwrap();
    assert_eq!(result, [11, 12]);
    Ok(())
}

#[test]
fn a_hardware_buffer_is_described_and_shared_in_arms_way_and_in_qualcomms() -> Result<()> {
    for profile in ["default", "adreno"] {
        let simulator = Simulator::builder().profile(DeviceProfile::load(profile).unwrap()).build();
        let (context, queue) = context_and_queue(&simulator.cl())?;
        context.device().require(Capability::HardwareBuffers)?;
        let format = AHARDWAREBUFFER_FORMAT_R8G8B8A8_UNORM;
        let frame = simulator.hardware_buffer(AHardwareBuffer_Desc {
            width: 10,
            height: 2,
            layers: 1,
            format,
            ..Default::default()
        });
        frame.write(0, &[40]);

        // SAFETY: the frame is live, and is read only once the kernel has ended.
        let (description, buffer) = unsafe {
            let description = context.device().platform().describe_hardware_buffer(frame.as_raw())?;
            (description, context.allocator(MemFlags::READ_WRITE).import_hardware_buffer::<i32>(frame.as_raw())?)
        };
        assert_eq!((description.width, description.format), (10, format));
        assert_eq!(buffer.len(), 2 * description.stride as usize);
        queue.launch(&kernel(&context, ADD)?, 1, (&buffer, 2))?.wait()?;
        assert_eq!(frame.read::<i32>()[0], 42);
    }
    Ok(())
}

fn no_pages_are_an_empty_buffer(cl: &Cl) -> Result<()> {
    let (context, queue) = context_and_queue(cl)?;
    let buffer = context.allocator(MemFlags::READ_WRITE).import_host(Pages::<i32>::zeroed(0)?)?;
    assert_eq!(queue.read(&buffer)?, [0; 0]);
    Ok(())
}
