//! Holds the classes and roles of the rows consistent with each other, and with the specification's uniform names.
//!
//! The compiler already checks each role against its C type, and that each count is a parameter of its row.

use std::collections::HashSet;

use crate::raw::Argument::*;
use crate::raw::entry::with_gl_rows;
use crate::raw::{Argument, Call, Class, Entry, ObjectKind, Origin, Returns};

macro_rules! blank_calls {
    ($($Entry:ident $symbol:ident $Class:ident $facts:tt fn $method:ident(
        $($arg:ident: $Role:ident $(($Kind:ident))? $(<$C:ty>)? $([$($count:tt)*])?),*
    ) -> $Result:ident $(<$ResultC:ty>)?;)*) => {
        /// Gives a call of each function, with null and 0 for all its arguments.
        fn blank_calls() -> Vec<Call> {
            // SAFETY: each argument is an integer, a pointer or an optional function.
            unsafe { vec![$(Call::$Entry { $($arg: std::mem::zeroed()),* }),*] }
        }
    };
}
with_gl_rows!(blank_calls);

/// Counts the arguments of a call that match a pattern.
macro_rules! count {
    ($call:expr, $pattern:pat) => {{
        let mut found = 0;
        { $call }.visit(&mut |_, argument| found += usize::from(matches!(argument, $pattern)));
        found
    }};
}

fn opencl_calls() -> impl Iterator<Item = Call> {
    blank_calls().into_iter().filter(|call| matches!(call.entry().origin(), Origin::Core { .. } | Origin::Extension(_)))
}

/// Gives the number of elements that the visitor shows with an array.
fn length(argument: &Argument<'_>) -> Option<usize> {
    match *argument {
        Handles(.., length) | NewHandles(.., length) | Names(.., length) | NewNames(.., length) => Some(length),
        WaitList(_, length) | Answer(_, length) | Outputs(_, length) | Array(_, length) => Some(length),
        GlobalSize(_, length) | Axes(_, length) | SvmPointers(_, length) | Lengths(_, length) => Some(length),
        Texts(_, length) | Binaries(_, length) | Bytes(_, length) | ArgValue(_, length) => Some(length),
        Pattern(_, length) | NativeArgs(_, length) | Source(_, length) | Destination(_, length) => Some(length),
        _ => None,
    }
}

#[test]
fn each_class_agrees_with_the_name_that_the_specification_gives() {
    for call in opencl_calls() {
        let entry = call.entry();
        let verb = |verbs: &[&str]| verbs.iter().any(|verb| entry.name()[2..].starts_with(verb));
        let fits = match entry.class() {
            Class::Create => verb(&["Create", "Clone", "New", "Import", "SVMAlloc"]),
            Class::Retain => verb(&["Retain"]),
            Class::Release => verb(&["Release", "SVMFree"]),
            Class::Query => verb(&["Get"]),
            Class::Set => verb(&["Set"]),
            Class::Compile => verb(&["Build", "Compile"]),
            Class::Link => verb(&["Link"]),
            Class::Transfer => {
                verb(&["EnqueueRead", "EnqueueWrite", "EnqueueMap", "EnqueueSVMMap", "EnqueueSVMMemcpy"])
            }
            Class::GiveBack => verb(&["EnqueueRelease", "EnqueueUnmap", "EnqueueSVMUnmap", "EnqueueSVMFree"]),
            Class::Enqueue | Class::LegacyEnqueue => verb(&["Enqueue"]) && !verb(&["EnqueueRelease"]),
            Class::Record => verb(&["Command"]),
            Class::Wait => verb(&["Wait", "Finish"]),
            _ => !verb(&["Create", "Retain", "Release", "Get", "Set", "Enqueue", "Command"]),
        };
        assert!(fits, "{entry} has the class {:?}", entry.class());
    }
}

#[test]
fn exactly_the_commands_have_a_wait_list_and_exactly_the_transfers_can_block() {
    for call in blank_calls() {
        let entry = call.entry();
        let is_command = matches!(entry.class(), Class::Enqueue | Class::Transfer | Class::GiveBack);
        assert_eq!([count!(call, WaitCount(_)), count!(call, WaitList(..))], [usize::from(is_command); 2], "{entry}");
        if is_command {
            let queues = count!(call, Handle(_, ObjectKind::Queue) | Handles(_, ObjectKind::Queue, _));
            assert_eq!([queues, count!(call, NewEvent(_))], [1; 2], "{entry}");
        }
        assert_eq!(count!(call, Blocking(_)), usize::from(entry.class() == Class::Transfer), "{entry}");
    }
}

#[test]
fn a_function_has_one_way_to_give_its_status() {
    // These are the functions for which the specification has no status at all.
    let silent = [
        Entry::SvmAlloc,
        Entry::SvmFree,
        Entry::GetExtensionFunctionAddress,
        Entry::GetExtensionFunctionAddressForPlatform,
    ];
    for call in opencl_calls() {
        let entry = call.entry();
        let ways = count!(call, Errcode(_)) + usize::from(entry.returns() == Returns::Status);
        assert_eq!(ways, usize::from(!silent.contains(&entry)), "{entry}");
    }
}

#[test]
fn creations_give_objects_and_only_queries_give_answers() {
    for call in blank_calls() {
        let entry = call.entry();
        let gives_objects = !matches!(entry.returns(), Returns::Nothing | Returns::Status)
            || count!(call, NewHandles(..) | NewNames(..)) == 1;
        assert!(entry.class() != Class::Create || gives_objects, "{entry}");
        let answer = [count!(call, AnswerRoom(_)), count!(call, Answer(..)), count!(call, AnswerSize(_))];
        assert!(answer == [0; 3] || (answer == [1; 3] && entry.class() == Class::Query), "{entry}");
    }
}

#[test]
fn whatever_can_be_retained_can_be_released() {
    let kinds = |class| -> HashSet<_> {
        let calls = blank_calls().into_iter().filter(|call| call.entry().class() == class);
        calls.map(|call| call.find(|first| if let Handle(_, kind) = first { Some(kind) } else { None })).collect()
    };
    assert_eq!(kinds(Class::Retain), kinds(Class::Release));
    assert!(!kinds(Class::Retain).contains(&None));
}

#[test]
fn no_pointer_passes_for_a_number_and_no_number_for_a_pointer() {
    for mut call in blank_calls() {
        let entry = call.entry();
        call.visit(&mut |name, mut argument| {
            let is_pointer = argument.slot().element_size().is_some();
            match argument {
                Number(_) | Count(_) | Bool(_) | Callback(_) => assert!(!is_pointer, "`{name}` of {entry}"),
                Output(_) | Total(_) | Properties(_) => assert!(is_pointer, "`{name}` of {entry}"),
                _ => assert!(is_pointer || length(&argument).is_none(), "`{name}` of {entry}"),
            }
        });
    }
}

/// Gives the lengths of the call's arrays when the argument named `chosen` is 1, and all others are 0.
fn lengths_when(mut call: Call, chosen: &str) -> Vec<usize> {
    call.visit(&mut |name, mut argument| argument.slot().set_bits((name == chosen).into()));
    let mut lengths = Vec::new();
    call.visit(&mut |_, argument| lengths.extend(length(&argument)));
    lengths
}

#[test]
fn each_count_measures_an_array_and_each_array_is_measured_by_a_count_or_a_size() {
    let is_count = |argument: &Argument<'_>| matches!(argument, Count(_) | Length(_) | WaitCount(_) | AnswerRoom(_));
    for call in blank_calls() {
        let entry = call.entry();
        { call }.visit(&mut |name, argument| {
            let measures = lengths_when(call, name).iter().any(|&length| length > 0);
            assert!(measures || !is_count(&argument), "`{name}` of {entry} measures nothing");
            assert!(!measures || is_count(&argument) || name == "size", "`{name}` of {entry} is no count");
        });
    }
}

#[test]
fn a_pointer_without_a_count_comes_with_what_measures_it() {
    for call in opencl_calls() {
        let entry = call.entry();
        if count!(call, SourceRegion(_) | DestinationRegion(_)) > 0 {
            let shape = [count!(call, Region(_)), count!(call, HostRowPitch(_)), count!(call, HostSlicePitch(_))];
            assert_eq!(shape, [1; 3], "{entry}");
        }
        assert!(count!(call, HostPtr(_)) <= count!(call, Size(_) | HostSize(_) | ImageDesc(_)), "{entry}");
        assert!(count!(call, Binaries(..)) <= count!(call, Lengths(..)), "{entry}");
        assert!(count!(call, Lengths(..)) <= count!(call, Texts(..) | Binaries(..) | SvmPointers(..)), "{entry}");
        assert!(count!(call, UserData(_)) <= count!(call, Callback(_)), "{entry}");
    }
}

#[test]
fn the_visitor_replaces_arguments_and_shows_an_array_with_its_new_count() {
    let events = [std::ptr::null_mut(); 3];
    let mut call = Call::WaitForEvents { num_events: 0, event_list: std::ptr::null() };
    call.visit(&mut |_, argument| match argument {
        Count(count) => count.set_bits(3),
        Handles(list, ObjectKind::Event, 3) => *list = events.as_ptr(),
        other => panic!("{other:?}"),
    });
    assert!(matches!(call, Call::WaitForEvents { num_events: 3, event_list } if event_list == events.as_ptr()));
}
