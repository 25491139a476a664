//! What the recorder keeps of a program, and what it says that it cannot.

use std::{fs, ptr, thread};

use clrig::raw::Driver;
use clrig::raw::sys::*;
use clrig::{Buffer, ImageFormat, MemFlags, Queue};
use clrig_mock::Simulator;

use crate::{assert_clean, defects, kernel, record, record_on, record_raw, replay};

const DOUBLE: &str = "kernel void k(global int *p) { p[get_global_id(0)] *= 2; }";

#[test]
fn data_is_followed_through_maps_host_pointers_svm_and_images() {
    let recording = record(|context, queue| {
        let (double, svm) = (kernel(context, DOUBLE, "k")?, context.svm::<i32>(4)?);
        let lent = context.allocator(MemFlags::READ_WRITE).buffer_over(vec![1, 2, 3, 4])?;
        queue.map_mut(&lent)?[0] = 5;
        queue.launch(&double, 4, (&lent,))?;
        queue.map_mut(&svm)?.copy_from_slice(&queue.map(&lent)?);
        queue.launch(&double, 4, (&svm,))?;
        let image = context.image_from(ImageFormat::RGBA8, [2, 2], &queue.read(&svm)?)?;
        queue.read_image(&image).map(|pixels| assert_eq!(pixels, [20, 8, 12, 16]))
    });
    assert_clean(&recording, "compared 48 bytes in 3 results");
}

#[test]
fn calls_from_several_threads_and_behind_user_events_are_replayed() {
    let recording = record(|context, queue| {
        let work = |first: i32| {
            let (queue, gate, buffer) = (context.queue()?, context.user_event()?, context.buffer(4)?);
            let sent = queue.after([&gate]).write_async(&buffer, vec![first; 4])?;
            queue.launch(&kernel(context, DOUBLE, "k")?, 4, (&buffer,))?;
            let read = queue.read_async(&buffer)?;
            gate.complete()?;
            sent.wait().and(read.wait()).map(|all| assert_eq!(all, [2 * first; 4]))
        };
        thread::scope(|scope| [1, 2, 3].map(|first| scope.spawn(move || work(first).unwrap())).map(drop));
        queue.finish()
    });
    assert_clean(&recording, "compared 48 bytes in 3 results");
}

#[test]
fn headers_are_kept_and_a_binary_stands_for_its_source() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("factor.h"), "#define FACTOR (3 + EXTRA)").unwrap();
    let recording = record(|context, queue| {
        let source = "#include \"factor.h\"\nkernel void k(global int *p) { *p *= FACTOR; }";
        let options = format!("-cl-std=CL2.0 -D EXTRA=4 -I {}", folder.path().display());
        // SAFETY: the kernels run on the simulator.
        let programs = unsafe {
            let built = context.build_with(source, &options)?;
            let linked = context.build_with_headers(source, &[("factor.h", "#define FACTOR 11")], "")?;
            [context.build_binaries(&built.binaries()?, "")?, built, linked]
        };
        let buffer = context.buffer_from(&[1])?;
        programs.iter().try_for_each(|program| queue.launch(&program.kernel("k")?, 1, (&buffer,)).map(drop))?;
        queue.read(&buffer).map(|product| assert_eq!(product, [7 * 7 * 11]))
    });
    drop(folder);
    assert_clean(&recording, "with 3 launches");
}

#[test]
fn the_binary_of_a_compiled_or_a_linked_program_is_exchanged_for_the_replays_own() {
    let recording = record(|context, queue| {
        // SAFETY: the kernel runs on the simulator.
        let program = unsafe {
            let object = context.load_binaries(&context.compile(DOUBLE, &[], "")?.binaries()?)?;
            context.build_binaries(&context.link(&[&object], "")?.binaries()?, "")?
        };
        let buffer = context.buffer_from(&[21])?;
        queue.launch(&program.kernel("k")?, 1, (&buffer,))?;
        queue.read(&buffer).map(drop)
    });
    assert_clean(&recording, "compared 4 bytes");
}

#[test]
fn equal_data_is_stored_once() {
    let mut random = fastrand::Rng::with_seed(1);
    let noise = Vec::from_iter((0..1 << 20).map(|_| random.u8(..)));
    let recording =
        record(|context, queue| (0..10).try_for_each(|_| queue.read(&context.buffer_from(&noise)?).map(drop)));
    assert!((1 << 20..11 << 17).contains(&recording.len()), "{}", recording.len());
    assert_clean(&recording, "compared 10485760 bytes in 10 results");
}

#[test]
fn a_pointer_inside_svm_ends_the_recording_and_is_told_then_and_in_the_replay() {
    let (recording, warnings) = record_on(Simulator::builder(), |context, queue| {
        let svm = context.svm::<usize>(1)?;
        queue.write(&svm, &[svm.as_ptr().addr()]).map(drop)
    });
    let (report, reason) = (replay(&recording), "data that holds a pointer into shared virtual memory");
    assert!(matches!(&warnings[..], [warning] if warning.contains(reason)), "{warnings:?}");
    assert!(!report.is_complete() && report.to_string().contains(reason), "{report}");
}

#[test]
fn a_result_that_holds_a_pointer_is_left_out_with_a_warning() {
    let (recording, warnings) = record_on(Simulator::builder(), |context, queue| {
        let svm = context.svm::<u64>(1)?;
        queue.launch(&kernel(context, "kernel void k(global ulong *p) { *p = (ulong)p; }", "k")?, 1, (&svm,))?;
        queue.read(&svm).map(drop)
    });
    assert_eq!(warnings, ["the recording leaves out results that hold pointers into shared virtual memory"]);
    assert_clean(&recording, "compared 0 bytes");
}

/// Records calls to the driver that the safe API would not allow, and lists the defects of their replay.
fn defects_of(misuse: impl FnOnce(&dyn Driver, &Queue, Buffer<i32>)) -> Vec<&'static str> {
    let (recording, _) = record_raw(Simulator::builder(), |driver, context, queue| {
        context.buffer_from(&[0; 64]).map(|buffer| misuse(driver, queue, buffer))
    });
    defects(&replay(&recording))
}

#[test]
fn a_change_to_the_source_of_a_write_is_a_defect_only_while_it_is_in_flight() {
    let write = |waits: bool| {
        defects_of(|driver, queue, buffer| {
            let mut source = [1; 64];
            let (from, none) = (source.as_mut_ptr(), ptr::null_mut());
            // SAFETY: the source outlasts the command, and the simulator runs that only within a call.
            unsafe {
                driver.enqueue_write_buffer(queue.as_raw(), buffer.as_raw(), 0, 0, 256, from.cast(), 0, none, none);
                waits.then(|| queue.finish());
                from.write(2);
            }
            queue.finish().unwrap();
        })
    };
    assert_eq!([write(false), write(true)], [vec!["host-race"], vec![]]);
}

#[test]
fn a_write_through_a_mapping_for_reading_is_a_defect() {
    let found = defects_of(|driver, queue, buffer| {
        let (queue, mem, none) = (queue.as_raw(), buffer.as_raw(), ptr::null_mut());
        // SAFETY: the mapping has 256 bytes.
        unsafe {
            let mapped = driver.enqueue_map_buffer(queue, mem, 1, CL_MAP_READ, 0, 256, 0, none, none, none.cast());
            mapped.cast::<i32>().write(7);
            driver.enqueue_unmap_mem_object(queue, mem, mapped, 0, none, none);
        }
    });
    assert_eq!(found, ["mapping"]);
}

#[test]
fn a_call_that_is_refused_for_a_released_object_is_a_defect() {
    let found = defects_of(|driver, queue, buffer| {
        let (mem, mut into, none) = (buffer.as_raw(), 0, ptr::null_mut());
        drop(buffer);
        let into = ptr::from_mut(&mut into).cast();
        // SAFETY: the simulator checks the handle.
        unsafe { driver.enqueue_read_buffer(queue.as_raw(), mem, 1, 0, 4, into, 0, none, none) };
    });
    assert_eq!(found, ["use-after-release"]);
}

#[test]
fn a_queue_that_never_existed_is_no_sign_of_a_failed_command() {
    // SAFETY: the simulator checks the handle.
    let (recording, _) = record_raw(Simulator::builder(), |driver, _, queue| unsafe {
        driver.finish(ptr::null_mut());
        queue.finish()
    });
    assert_clean(&recording, "failed on the recorded device, with CL_INVALID_COMMAND_QUEUE");
}
