//! Shared virtual memory.

use clrig::raw::sys::*;
use clrig::{Cl, CommandType, Error, MemFlags, MigrateFlags, Result, SvmCapabilities};

use crate::drivers::*;

on_both_drivers!(
    coarse_memory_is_transferred_filled_and_mapped,
    it_is_copied_to_its_own_kind_only,
    a_view_is_a_pointer_into_the_allocation,
    fine_memory_is_used_in_place,
    a_kernel_follows_pointers_to_declared_memory,
    it_outlives_its_handle_while_a_command_needs_it,
);

fn coarse_memory_is_transferred_filled_and_mapped(cl: &Cl) -> Result<()> {
    let (context, queue) = context_and_queue(cl)?;
    let svm = context.svm::<i32>(4)?;
    assert_eq!(queue.fill(&svm, 7)?.command_type()?, CommandType::SVM_MEMFILL);
    queue.write(svm.slice(1..3), &[1, 2])?;
    queue.map_mut(svm.slice(3..))?[0] += 1;
    queue.migrate_svm(&svm, MigrateFlags::empty())?;
    queue.launch(&kernel(&context, ADD)?, 4, (&svm, 10))?;
    assert_eq!(queue.read_async(&svm)?.wait()?, [17, 11, 12, 18]);
    assert_eq!(queue.map(&svm)?.as_ptr(), svm.as_ptr());
    assert_fails(svm.host(), CL_INVALID_OPERATION);
    Ok(())
}

fn it_is_copied_to_its_own_kind_only(cl: &Cl) -> Result<()> {
    let (context, queue) = context_and_queue(cl)?;
    let (buffer, first, second) = (context.buffer_from(&count_to(4))?, context.svm(2)?, context.svm(2)?);
    assert_fails(queue.copy(buffer.slice(2..), &first), CL_INVALID_OPERATION);
    assert_fails(queue.copy(&first, buffer.slice(2..)), CL_INVALID_OPERATION);
    queue.write(&first, &queue.map(buffer.slice(2..))?)?;
    queue.copy(&first, &second)?;
    assert_eq!(queue.read(&second)?, [2, 3]);
    Ok(())
}

fn a_view_is_a_pointer_into_the_allocation(cl: &Cl) -> Result<()> {
    let (context, queue) = context_and_queue(cl)?;
    let svm = context.svm::<i32>(4)?;
    let middle = svm.view(1..3)?;
    assert_eq!((middle.len(), middle.as_ptr()), (2, svm.as_ptr().wrapping_add(1)));
    queue.write(&svm, &[0; 4])?;
    queue.launch(&kernel(&context, ADD)?, 2, (&middle, -1))?;
    assert_eq!(queue.read(&svm.cast::<u32>()?)?, [0, u32::MAX, u32::MAX, 0]);
    assert_fails(middle.view(..3), CL_INVALID_VALUE);
    Ok(())
}

fn fine_memory_is_used_in_place(cl: &Cl) -> Result<()> {
    let (context, queue) = context_and_queue(cl)?;
    let svm = context.allocator(MemFlags::READ_WRITE | MemFlags::SVM_FINE_GRAIN_BUFFER).svm::<i32>(3);
    if !context.device().svm_capabilities()?.contains(SvmCapabilities::FINE_GRAIN_BUFFER) {
        announce("the device lacks fine-grained SVM, so only the refusal was checked");
        assert_fails(svm, CL_INVALID_OPERATION);
        return Ok(());
    }
    let svm = svm?;
    let (add, mut host) = (kernel(&context, ADD)?, svm.host_mut()?);
    host.copy_from_slice(&[1, 2, 3]);
    assert!(matches!(queue.launch(&add, 3, (&svm, 1)), Err(Error::Mapped)));
    drop(host);
    queue.launch(&add, 3, (&svm, 1))?;
    assert_eq!(*svm.host()?, [2, 3, 4]);
    Ok(())
}

fn a_kernel_follows_pointers_to_declared_memory(cl: &Cl) -> Result<()> {
    let (context, queue) = context_and_queue(cl)?;
    let follow = kernel(&context, "kernel void k(global const ulong *link) { *(global int *)*link += 1; }")?;
    let (link, target) = (context.svm::<u64>(1)?, context.svm::<i32>(1)?);
    queue.write(&target, &[41])?;
    queue.write(&link, &[target.as_ptr() as u64])?;
    follow.set_indirect(&[&target])?;
    context.queue()?.launch(&follow, 1, (&link,))?;
    assert_eq!(*queue.map(&target)?, [42]);
    Ok(())
}

fn it_outlives_its_handle_while_a_command_needs_it(cl: &Cl) -> Result<()> {
    let (context, queue) = context_and_queue(cl)?;
    let (svm, gate) = (context.svm::<i32>(1 << 16)?, context.user_event()?);
    queue.after([&gate]).fill(&svm, 5)?;
    let download = queue.read_async(svm.slice(..2))?;
    drop(svm);
    gate.complete()?;
    assert_eq!(download.wait()?, [5, 5]);
    Ok(())
}
