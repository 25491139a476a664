//! Buffers and the commands on them.

use std::sync::mpsc;

use clrig::raw::sys::*;
use clrig::{Cl, CommandType, Grid, MemFlags, MemType, MigrateFlags, Result};

use crate::drivers::*;

on_both_drivers!(
    ranges_are_read_and_written,
    ranges_and_lengths_that_do_not_fit_are_refused,
    empty_transfers_do_nothing,
    transfers_that_do_not_block_give_their_memory_back,
    fills_repeat_a_value_of_any_legal_size,
    copies_move_a_range_unless_it_overlaps,
    rectangles_are_read_written_and_copied,
    boxes_span_slices,
    rectangles_that_do_not_fit_are_refused,
    a_sub_buffer_shares_its_parents_memory,
    a_sub_buffer_must_be_aligned_and_allow_no_more_than_its_parent,
    a_cast_sees_the_same_bytes,
    a_buffer_over_host_memory_is_mapped_in_place,
    host_access_flags_are_enforced,
    migration_keeps_the_contents,
    destruction_is_announced_after_the_last_handle,
    memory_of_another_context_is_refused,
);

fn ranges_are_read_and_written(cl: &Cl) -> Result<()> {
    let (context, queue) = context_and_queue(cl)?;
    let buffer = context.buffer_from(&count_to(6))?;
    assert_eq!(queue.write(buffer.slice(1..=2), &[10, 20])?.command_type()?, CommandType::WRITE_BUFFER);
    assert_eq!(queue.read(&buffer)?, [0, 10, 20, 3, 4, 5]);
    let mut tail = [0; 2];
    queue.read_into(buffer.slice(4..), &mut tail)?;
    assert_eq!(tail, [4, 5]);
    assert_eq!((buffer.len(), buffer.size()?, buffer.mem_type()?), (6, 24, MemType::BUFFER));
    Ok(())
}

fn ranges_and_lengths_that_do_not_fit_are_refused(cl: &Cl) -> Result<()> {
    let (context, queue) = context_and_queue(cl)?;
    let buffer = context.buffer_from(&count_to(4))?;
    assert_fails(queue.read(buffer.slice(2..5)), CL_INVALID_VALUE);
    assert_fails(queue.read(buffer.slice(..=usize::MAX)), CL_INVALID_VALUE);
    assert_fails(queue.read_into(&buffer, &mut [0; 3]), CL_INVALID_VALUE);
    assert_fails(queue.write(&buffer, &[0; 5]), CL_INVALID_VALUE);
    assert_fails(queue.copy(buffer.slice(..1), buffer.slice(2..)), CL_INVALID_VALUE);
    assert_fails(context.buffer::<i32>(usize::MAX / 4 + 2), CL_INVALID_BUFFER_SIZE);
    Ok(())
}

fn empty_transfers_do_nothing(cl: &Cl) -> Result<()> {
    let (context, queue) = context_and_queue(cl)?;
    let buffer = context.buffer_from(&[1, 2])?;
    assert_eq!(queue.read(buffer.slice(2..))?, [0; 0]);
    assert_eq!(queue.map(buffer.slice(..0))?.len(), 0);
    queue.write(buffer.slice(1..1), &[])?;
    queue.fill(buffer.slice(1..1), 9)?;
    assert_eq!(queue.read(&buffer)?, [1, 2]);
    Ok(())
}

fn transfers_that_do_not_block_give_their_memory_back(cl: &Cl) -> Result<()> {
    let (context, queue) = context_and_queue(cl)?;
    let (buffer, gate) = (context.buffer::<i32>(3)?, context.user_event()?);
    let upload = queue.after([&gate]).write_async(&buffer, vec![7, 8, 9])?;
    let download = queue.read_async(buffer.slice(1..))?;
    assert!(!download.event().status()?.has_ended());
    gate.complete()?;
    assert_eq!(download.wait()?, [8, 9]);

    let mut reused = upload.wait()?;
    reused.fill(0);
    let address = reused.as_ptr();
    let reused = queue.read_into_async(&buffer, reused)?.wait()?;
    assert_eq!((reused.as_ptr(), reused.as_slice()), (address, &[7, 8, 9][..]));
    Ok(())
}

fn fills_repeat_a_value_of_any_legal_size(cl: &Cl) -> Result<()> {
    let (context, queue) = context_and_queue(cl)?;
    let bytes = context.buffer_from(&[0u8; 5])?;
    queue.fill(bytes.slice(1..4), 7)?;
    assert_eq!(queue.read(&bytes)?, [0, 7, 7, 7, 0]);

    let (wide, value) = (context.buffer::<[u64; 16]>(2)?, std::array::from_fn(|lane| lane as u64));
    queue.fill(&wide, value)?;
    assert_eq!(queue.read(&wide)?, [value; 2]);
    assert_fails(queue.fill(&context.buffer::<[u8; 3]>(2)?, [1, 2, 3]), CL_INVALID_VALUE);
    Ok(())
}

fn copies_move_a_range_unless_it_overlaps(cl: &Cl) -> Result<()> {
    let (context, queue) = context_and_queue(cl)?;
    let (from, to) = (context.buffer_from(&count_to(6))?, context.buffer_from(&[-1; 4])?);
    queue.copy(from.slice(3..5), to.slice(1..3))?;
    assert_eq!(queue.read(&to)?, [-1, 3, 4, -1]);
    queue.copy(from.slice(..3), from.slice(3..))?;
    assert_eq!(queue.read(&from)?, [0, 1, 2, 0, 1, 2]);
    assert_fails(queue.copy(from.slice(..3), from.slice(2..5)), CL_MEM_COPY_OVERLAP);
    Ok(())
}

fn rectangles_are_read_written_and_copied(cl: &Cl) -> Result<()> {
    let (context, queue) = context_and_queue(cl)?;
    let (matrix, rows) = (context.buffer_from(&count_to(12))?, Grid::rows(4));
    let mut host = [-1; 6];
    queue.read_rect((&matrix, rows.at([1, 1])), (&mut host, Grid::rows(3).at(1)), [2, 2])?;
    assert_eq!(host, [-1, 5, 6, -1, 9, 10]);

    queue.write_rect((&matrix, rows.at(3)), (&[70, 80, 90], Grid::rows(1)), [1, 3])?;
    assert_eq!(queue.read(&matrix)?, [0, 1, 2, 70, 4, 5, 6, 80, 8, 9, 10, 90]);

    let corner = context.buffer::<i32>(4)?;
    queue.copy_rect((&matrix, rows.at([2, 1])), (&corner, Grid::rows(2)), [2, 2])?;
    assert_eq!(queue.read(&corner)?, [6, 80, 10, 90]);
    Ok(())
}

fn boxes_span_slices(cl: &Cl) -> Result<()> {
    let (context, queue) = context_and_queue(cl)?;
    let (cube, mut host) = (context.buffer_from(&count_to(27))?, [0; 4]);
    queue.read_rect((&cube, Grid::slices(3, 3).at([1, 2, 1])), (&mut host, Grid::rows(2)), [2, 1, 2])?;
    assert_eq!(host, [16, 17, 25, 26]);
    Ok(())
}

fn rectangles_that_do_not_fit_are_refused(cl: &Cl) -> Result<()> {
    let (context, queue) = context_and_queue(cl)?;
    let matrix = context.buffer_from(&count_to(12))?;
    let read = |device, host, size: [usize; 2]| queue.read_rect((&matrix, device), (&mut [0; 4], host), size);
    assert_fails(read(Grid::rows(4), Grid::rows(3), [2, 2]), CL_INVALID_VALUE);
    assert_fails(read(Grid::rows(4).at(3), Grid::rows(2), [2, 2]), CL_INVALID_VALUE);
    assert_fails(read(Grid::rows(4), Grid::rows(usize::MAX), [2, 2]), CL_INVALID_VALUE);
    Ok(())
}

/// The number of `i32`s from one place where a sub-buffer may start to the next.
pub fn alignment(context: &clrig::Context) -> Result<usize> {
    Ok(context.device().mem_base_addr_align()? as usize / 32)
}

fn a_sub_buffer_shares_its_parents_memory(cl: &Cl) -> Result<()> {
    let (context, queue) = context_and_queue(cl)?;
    let step = alignment(&context)?;
    let parent = context.buffer_from(&vec![1; 3 * step])?;
    let inner = parent.sub_buffer(step..)?.sub_buffer(step..step + 2)?;
    assert_eq!((inner.len(), inner.offset()?, inner.associated_object()?), (2, 8 * step, parent.as_raw()));
    queue.launch(&kernel(&context, ADD)?, 2, (&inner, 5))?;
    assert_eq!(queue.read(parent.slice(2 * step - 1..2 * step + 3))?, [1, 6, 6, 1]);
    drop(parent);
    assert_eq!(queue.read(&inner)?, [6, 6]);
    Ok(())
}

fn a_sub_buffer_must_be_aligned_and_allow_no_more_than_its_parent(cl: &Cl) -> Result<()> {
    let context = cl.context()?;
    let parent = context.allocator(MemFlags::READ_ONLY).buffer::<i32>(64)?;
    assert_fails(parent.sub_buffer(1..), CL_MISALIGNED_SUB_BUFFER_OFFSET);
    assert_fails(parent.sub_buffer_with(.., MemFlags::READ_WRITE), CL_INVALID_VALUE);
    assert_fails(parent.sub_buffer(..65), CL_INVALID_VALUE);
    assert!(parent.sub_buffer(..8)?.flags()?.contains(MemFlags::READ_ONLY));
    Ok(())
}

fn a_cast_sees_the_same_bytes(cl: &Cl) -> Result<()> {
    let (context, queue) = context_and_queue(cl)?;
    let floats = context.buffer_from(&[1.0f32, -2.0, 0.5])?;
    assert_eq!(queue.read(&floats.cast::<u32>()?)?, [0x3f80_0000, 0xc000_0000, 0x3f00_0000]);
    assert_fails(floats.cast::<u64>(), CL_INVALID_BUFFER_SIZE);
    Ok(())
}

fn a_buffer_over_host_memory_is_mapped_in_place(cl: &Cl) -> Result<()> {
    let (context, queue) = context_and_queue(cl)?;
    let buffer = context.allocator(MemFlags::READ_WRITE).buffer_over(count_to(4))?;
    queue.launch(&kernel(&context, ADD)?, 4, (&buffer, 10))?;
    let mapped = queue.map(&buffer)?;
    assert_eq!(*mapped, [10, 11, 12, 13]);
    assert_eq!(mapped.as_ptr(), buffer.host_ptr()?.cast_const().cast());
    assert!(!buffer.uses_svm_pointer()?);
    Ok(())
}

fn host_access_flags_are_enforced(cl: &Cl) -> Result<()> {
    let (context, queue) = context_and_queue(cl)?;
    let readable = context.allocator(MemFlags::HOST_READ_ONLY | MemFlags::ALLOC_HOST_PTR).buffer_from(&[1])?;
    assert_eq!(queue.read(&readable)?, [1]);
    assert_fails(queue.write(&readable, &[2]), CL_INVALID_OPERATION);
    assert_fails(queue.map_mut(&readable), CL_INVALID_OPERATION);
    assert_fails(queue.read(&context.allocator(MemFlags::HOST_NO_ACCESS).buffer_from(&[1])?), CL_INVALID_OPERATION);
    Ok(())
}

fn migration_keeps_the_contents(cl: &Cl) -> Result<()> {
    let (context, queue) = context_and_queue(cl)?;
    let (ints, bytes) = (context.buffer_from(&[1, 2])?, context.buffer_from(&[3u8])?);
    let migration = queue.migrate(&[&ints, &bytes], MigrateFlags::empty())?;
    assert_eq!(migration.command_type()?, CommandType::MIGRATE_MEM_OBJECTS);
    assert_eq!((queue.read(&ints)?, queue.read(&bytes)?), (vec![1, 2], vec![3]));
    Ok(())
}

fn destruction_is_announced_after_the_last_handle(cl: &Cl) -> Result<()> {
    let buffer = cl.context()?.buffer::<u8>(1)?;
    let (sender, destroyed) = mpsc::channel();
    buffer.on_destroy(move || sender.send(()).unwrap())?;
    let clone = buffer.clone();
    drop(buffer);
    assert!(destroyed.try_recv().is_err());
    drop(clone);
    destroyed.recv_timeout(PATIENCE).unwrap();
    Ok(())
}

fn memory_of_another_context_is_refused(cl: &Cl) -> Result<()> {
    let (context, queue) = context_and_queue(cl)?;
    let foreign = cl.context()?.buffer_from(&[1])?;
    assert_fails(queue.read(&foreign), CL_INVALID_CONTEXT);
    assert_fails(queue.map(&foreign), CL_INVALID_CONTEXT);
    assert_fails(queue.launch(&kernel(&context, ADD)?, 1, (&foreign, 1)), CL_INVALID_CONTEXT);
    Ok(())
}
