//! Tests of the checks on the host's own loads and stores.

mod aliases;
mod invalidation;
#[cfg(target_os = "linux")]
mod loads;
#[cfg(target_os = "linux")]
mod neighbours;
mod stores;
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
mod watchpoints;

use crate::rig::*;

/// How many ints [`Pages`] holds. They are whole pages on every system.
const MANY: usize = 16 << 10;

#[repr(C, align(65536))]
struct Pages([i32; MANY]);

impl Pages {
    /// Makes pages that hold the numbers from 0 up, and that last until the process ends.
    fn leaked() -> &'static mut [i32; MANY] {
        &mut Box::leak(Box::new(Self(std::array::from_fn(|index| index as i32)))).0
    }
}

/// Loads an int, in a way that the compiler cannot leave out or move.
fn load(start: *const i32, index: usize) -> i32 {
    // SAFETY: the tests keep within their arrays, and the simulator does not free its own at once.
    unsafe { start.add(index).read_volatile() }
}

impl Rig {
    fn buffer_over(&self, host: &mut [i32]) -> Handle {
        self.buffer_with(CL_MEM_USE_HOST_PTR, size_of_val(host), host.as_mut_ptr().cast())
    }

    /// Makes a kernel that adds 1 to each int of some SVM.
    fn increment_svm(&self, svm: Handle) -> Handle {
        let kernel = self.increment(NONE);
        ok!(self.set_kernel_arg_svm_pointer(kernel, 0, svm));
        kernel
    }

    fn run_kernel(&self, kernel: Handle, items: usize) {
        self.wait(enqueue!(self.enqueue_nd_range_kernel(self.queue, kernel, 1, null(), &items, null())));
    }

    /// Runs `body` with the SVM mapped, except in the defective twin.
    fn with_svm_mapped(&self, svm: Handle, flags: cl_map_flags, body: impl FnOnce()) {
        if self.bad {
            return body();
        }
        enqueue!(self.enqueue_svm_map(self.queue, CL_TRUE, flags, svm, SIZE));
        body();
        self.wait(enqueue!(self.enqueue_svm_unmap(self.queue, svm)));
    }

    /// Runs `body` with these bytes of a buffer mapped, except in the defective twin.
    fn with_mapped(&self, buffer: Handle, flags: cl_map_flags, size: usize, body: impl FnOnce()) {
        if self.bad {
            return body();
        }
        let view = self.map_part(buffer, flags, 0..size);
        body();
        self.wait(self.unmap(buffer, view));
    }
}

/// Runs a defective program on a profile, and gives the kind and the grade of each finding.
fn verdicts(name: &str, program: impl FnOnce(&Rig)) -> Vec<(Kind, clrig_mock::Grade)> {
    let mut rig = Rig::new(profile(name));
    rig.bad = true;
    program(&rig);
    rig.finish().iter().map(|finding| (finding.kind(), finding.grade())).collect()
}
