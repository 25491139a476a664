//! Sequences of C calls with stale, foreign and made-up handles, sizes that overflow, and any flags.
//!
//! The calls come from the table of entry points, so a new row is fuzzed as soon as it is there.

mod arguments;
mod world;

use arbitrary::Unstructured;
use clrig::layer::Trace;
use clrig::raw::{Call, Entry};
use clrig_mock::Simulator;

use crate::device::{impatient, judge, small};
use arguments::Arguments;
use world::World;

pub fn raw_api(input: &[u8]) {
    let mut choices = Unstructured::new(input);
    let seed = choices.arbitrary::<u8>().unwrap_or(0);
    let (simulator, other) = (impatient(small()).seed(seed.into()).devices(2).build(), Simulator::new());
    let mut world = World::new(&simulator.cl(), &other.cl());
    let trace = Trace::new();
    let driver = trace.over(simulator.driver());
    while !choices.is_empty() {
        let entry = *choices.choose(Entry::ALL).expect("the table has rows");
        let mut arguments = Arguments::new(entry, &mut choices, &world);
        let (call, result_type) = call(entry, &mut arguments);
        // SAFETY: `Arguments` makes each pointer good for all that an accepted call can ask of it, and the simulator
        // dereferences no handle.
        let result = unsafe { call.send(&*driver) } as usize;
        for (kind, handle) in arguments.outputs() {
            world.add(kind, handle);
        }
        let kind = match entry {
            Entry::SvmAlloc => "svm",
            Entry::EnqueueMapBuffer | Entry::EnqueueMapImage => "mapping",
            _ => result_type,
        };
        world.add(kind, result);
    }
    let host = world.release();
    for simulator in [simulator, other] {
        judge(simulator, &[], || format!("{trace:#?}"));
    }
    drop(host);
}

macro_rules! call {
    ($($Entry:ident $symbol:ident $facts:tt fn $method:ident($($arg:ident: $ty:ty),*) -> $ret:ty;)*) => {
        /// A call of `entry`, and the type of its result.
        fn call(entry: Entry, arguments: &mut Arguments<'_, '_>) -> (Call, &'static str) {
            match entry {
                $(Entry::$Entry => (
                    Call::$Entry { $($arg: FromWord::from(arguments.next(stringify!($arg), stringify!($ty)))),* },
                    stringify!($ret),
                ),)*
                _ => unreachable!("each entry is a row"),
            }
        }
    };
}
clrig::for_each_entry_point!(call);

trait FromWord {
    fn from(word: usize) -> Self;
}

macro_rules! from_word {
    ($([$($T:ident)*] $ty:ty),*) => {$(
        impl<$($T),*> FromWord for $ty {
            fn from(word: usize) -> Self { word as Self }
        }
    )*};
}
from_word!([] i32, [] u32, [] u64, [] usize, [T] *const T, [T] *mut T);

macro_rules! callbacks {
    ($(($($T:ident),*))*) => {$(
        impl<$($T),*> FromWord for Option<unsafe extern "system" fn($($T),*)> {
            fn from(word: usize) -> Self {
                extern "system" fn ignore<$($T),*>($(_: $T),*) {}
                (word != 0).then_some(ignore::<$($T),*>)
            }
        }
    )*};
}
callbacks!((A)(A, B)(A, B, C)(A, B, C, D));
