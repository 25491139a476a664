//! Tests that a watch on memory lives in peace with the rest of the process: its signals, its system calls, its other
//! mappings and its children.

use std::io::{Read, Seek, Write};
use std::os::fd::AsRawFd;

use clrig_mock::Grade;

use super::loads::download_all;
use super::{MANY, Pages, load, verdicts};
use crate::rig::*;

fn map_pages(at: Handle, flags: i32, file: i32) -> &'static mut [i32] {
    // SAFETY: the pages are fresh, or replace those of an earlier call that the test has done with.
    unsafe {
        let start = libc::mmap(at, 4 * MANY, libc::PROT_READ | libc::PROT_WRITE, flags, file, 0);
        assert_ne!(start, libc::MAP_FAILED);
        std::slice::from_raw_parts_mut(start.cast(), MANY)
    }
}

const ANONYMOUS: i32 = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;

fn handler_of(signal: i32) -> usize {
    // SAFETY: zeros are a valid action, and the call only fills it in.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, null(), &mut action);
        action.sa_sigaction
    }
}

legal! {
    no_signal_handler_is_replaced |rig| {
        let handlers = || [libc::SIGSEGV, libc::SIGBUS, libc::SIGTRAP].map(handler_of);
        let before = handlers();
        download_all(rig, Pages::leaked().as_mut_ptr());
        assert_eq!(handlers(), before);
    };
    system_calls_use_the_bytes_beside_a_download |rig| {
        let (mut bytes, mut file) = (vec![1u8; 4 * MANY + 200], tempfile::tempfile().unwrap());
        let read = download_all(rig, bytes[100..].as_mut_ptr().cast());
        file.write_all(&bytes[..100]).unwrap();
        file.rewind().unwrap();
        file.read_exact(&mut bytes[4 * MANY + 100..]).unwrap();
        bytes[99] = 2;
        rig.wait(read);
        assert_eq!((bytes[99], &bytes[100..104]), (2, &7i32.to_ne_bytes()[..]));
    };
    a_download_goes_to_the_stack |rig| {
        let mut target = [0; MANY];
        rig.wait(download_all(rig, target.as_mut_ptr()));
        assert_eq!(target, [7; MANY]);
    };
    a_download_reaches_the_file_that_is_mapped |rig| {
        let mut file = tempfile::tempfile().unwrap();
        file.set_len(4 * MANY as u64).unwrap();
        rig.wait(download_all(rig, map_pages(NONE, libc::MAP_SHARED, file.as_raw_fd()).as_mut_ptr()));
        let mut contents = Vec::new();
        file.read_to_end(&mut contents).unwrap();
        assert_eq!(contents, 7i32.to_ne_bytes().repeat(MANY));
    };
    the_pages_are_anonymous_again_afterwards |rig| {
        let target = map_pages(NONE, ANONYMOUS, -1).as_mut_ptr();
        rig.wait(download_all(rig, target));
        // SAFETY: the pages are the test's own.
        unsafe { libc::madvise(target.cast(), 4 * MANY, libc::MADV_DONTNEED) };
        assert_eq!(load(target, 5), 0);
    };
    the_pages_are_one_mapping_again_afterwards |rig| {
        let target = map_pages(NONE, ANONYMOUS, -1).as_mut_ptr();
        let buffer = rig.buffer_with(CL_MEM_COPY_HOST_PTR, 2 * MANY, pointer(&[7; MANY]));
        let middle = target.wrapping_add(MANY / 4).cast();
        rig.wait(enqueue!(rig.enqueue_read_buffer(rig.queue, buffer, CL_FALSE, 0, 2 * MANY, middle)));
        // SAFETY: the pages are the test's own. Growing them fails if they are several mappings.
        let grown = unsafe { libc::mremap(target.cast(), 4 * MANY, 8 * MANY, libc::MREMAP_MAYMOVE) };
        assert_ne!(grown, libc::MAP_FAILED);
        assert_eq!(load(grown.cast(), MANY / 2), 7);
    };
    a_host_pointer_is_replaced_before_its_buffer_is_released |rig| {
        let host = map_pages(NONE, ANONYMOUS, -1);
        let buffer = rig.buffer_over(host);
        rig.run_kernel(rig.increment(buffer), MANY);
        let fresh = map_pages(host.as_mut_ptr().cast(), ANONYMOUS | libc::MAP_FIXED, -1);
        assert_eq!(load(fresh.as_ptr(), 5), 0);
        rig.release(buffer);
        assert!(fresh.iter().all(|&value| value == 0));
    };
    a_host_pointer_on_the_stack_is_left_before_its_buffer_is_released |rig| {
        #[inline(never)]
        fn use_and_leave(rig: &Rig) -> Handle {
            let mut host = [0; MANY];
            let buffer = rig.buffer_over(&mut host);
            rig.run_kernel(rig.increment(buffer), MANY);
            buffer
        }
        rig.release(use_and_leave(rig));
    };
    a_child_process_reads_its_own_copy |rig| {
        let target = Pages::leaked().as_mut_ptr();
        let (read, mut status) = (download_all(rig, target), -1);
        // SAFETY: the child only loads and exits.
        unsafe {
            match libc::fork() {
                0 => libc::_exit(i32::from(load(target, 5) == 0)),
                child => libc::waitpid(child, &mut status, 0),
            }
        };
        rig.wait(read);
        assert_eq!((status, load(target, 5)), (0, 7));
    };
}

#[test]
fn a_load_with_every_signal_blocked_is_a_finding() {
    let verdicts = verdicts("default", |rig| {
        let target = Pages::leaked();
        let read = download_all(rig, target.as_mut_ptr());
        let blocked_load = || {
            // SAFETY: zeros are a valid set, and the mask is that of a thread which is about to end.
            unsafe {
                let mut all = std::mem::zeroed();
                libc::sigfillset(&mut all);
                libc::pthread_sigmask(libc::SIG_BLOCK, &all, null_mut());
            }
            load(target.as_ptr(), 5)
        };
        std::thread::scope(|scope| _ = scope.spawn(blocked_load));
        rig.wait(read);
    });
    assert_eq!(verdicts, [(Kind::HostRace, Grade::Defect)]);
}

#[test]
fn a_system_call_that_reads_stale_memory_succeeds_and_is_a_finding() {
    let verdicts = verdicts("default", |rig| {
        let (host, mut file, mut saved) = (Pages::leaked(), tempfile::tempfile().unwrap(), Vec::new());
        rig.wait(rig.fill(rig.queue, rig.buffer_over(host), 0..4 * MANY, &[]));
        file.write_all(bytemuck::cast_slice(host)).unwrap();
        file.rewind().unwrap();
        file.read_to_end(&mut saved).unwrap();
        assert_eq!(saved, [0; 4 * MANY]);
    });
    assert_eq!(verdicts, [(Kind::Mapping, Grade::Defect)]);
}

#[test]
fn two_simulators_over_the_same_memory_leave_it_intact() {
    let (host, rigs) = (Pages::leaked(), [(); 2].map(|()| Rig::new(Simulator::builder())));
    for rig in &rigs {
        rig.run_kernel(rig.increment(rig.buffer_over(host)), MANY);
    }
    for rig in rigs {
        assert!(rig.finish().iter().all(|finding| finding.kind() == Kind::Mapping));
    }
    assert!(host.iter().copied().eq(2..MANY as i32 + 2));
}
