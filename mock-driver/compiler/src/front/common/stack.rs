//! Recursion that cannot overflow the caller's stack, however small that is. After a few levels, the recursion goes on
//! in a new thread with a large stack, while the caller waits.

use std::cell::Cell;

/// How many levels may run on the caller's stack. Most kernels need no more, and so never pay for a thread.
const LEVELS_OF_CALLER: u32 = 32;
const LEVELS_OF_THREAD: u32 = 2048;
/// The stack that is reserved for each level, which is several times what a level takes in a debug build.
const BYTES_OF_LEVEL: usize = 16 << 10;

thread_local! {
    static LEVELS_LEFT: Cell<u32> = const { Cell::new(LEVELS_OF_CALLER) };
}

/// Runs one level of a recursion.
pub fn deeper<R: Send>(work: impl FnOnce() -> R + Send) -> R {
    let left = LEVELS_LEFT.get();
    if left == 0 {
        return on_fresh_stack(work);
    }
    LEVELS_LEFT.set(left - 1);
    let result = work();
    LEVELS_LEFT.set(left);
    result
}

/// Runs `work` with room for thousands of levels.
#[cold]
pub fn on_fresh_stack<R: Send>(work: impl FnOnce() -> R + Send) -> R {
    let (mut work, mut result) = (Some(work), None);
    on_new_thread(&mut || result = work.take().map(|work| work()));
    result.expect("the thread has done the work")
}

/// This is not generic, since the code that starts a thread is long and would be compiled for each caller.
fn on_new_thread(work: &mut (dyn FnMut() + Send)) {
    std::thread::scope(|scope| {
        let builder = std::thread::Builder::new().stack_size(LEVELS_OF_THREAD as usize * BYTES_OF_LEVEL);
        let thread = builder.spawn_scoped(scope, || {
            LEVELS_LEFT.set(LEVELS_OF_THREAD);
            work();
        });
        let outcome = thread.expect("the compiler needs a thread for deeply nested source").join();
        outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic));
    });
}
