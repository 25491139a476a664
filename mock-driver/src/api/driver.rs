//! Implements [`Driver`] for the simulator. Each method is generated from its row in the table of entry points.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use clrig::raw::sys::*;
use clrig::raw::{Class, Driver, Entry, ErrorCode, Origin, c_type};
use clrig_compiler::target::Version;

use crate::api::answers::Answers;
use crate::api::decode::{Answer, Binaries, Decode, Events, Out, Recorded, Sources, decode};
use crate::core::base::{ClResult, Handle, Rejection};
use crate::core::host_memory::Direction;
use crate::core::run::{Session, SharedState};
use crate::profile::Profile;
use crate::report::{Finding, HostCall};

/// The driver through which a program calls one simulator.
pub struct SimulatedDriver(pub Arc<SharedState>, pub Arc<Answers>);

/// The return type of a C function, which is an error code, a pointer or nothing. It is made from an entry point's
/// result.
trait Reply {
    type Value;

    fn new(result: ClResult<Self::Value>) -> Self;
}

impl Reply for cl_int {
    type Value = ();

    fn new(result: ClResult) -> Self {
        result.map_or_else(|rejection| rejection.code, |()| CL_SUCCESS)
    }
}

impl Reply for *mut c_void {
    type Value = Handle;

    fn new(result: ClResult<Handle>) -> Self {
        result.unwrap_or_else(|rejection| rejection.handle).pointer()
    }
}

impl Reply for () {
    type Value = ();

    fn new(_: ClResult) {}
}

impl SimulatedDriver {
    /// Serves a call of `entry` with `body`, unless the device lacks that function. It writes the error code to `code`,
    /// which is the function's `errcode_ret` if it has one.
    fn call<R: Reply>(
        &self,
        entry: Entry,
        code: Out<cl_int>,
        body: impl FnOnce(&mut Session<'_>) -> ClResult<R::Value>,
    ) -> R {
        let (mut body, mut value) = (Some(body), None);
        let mut once = |session: &mut Session<'_>| {
            value = body.take().map(|body| body(session)).transpose()?;
            Ok(())
        };
        let outcome = match self.provides(entry) {
            true => serve(&self.0, entry, &mut once),
            false => Err(Rejection::quiet(ErrorCode::NOT_PROVIDED.0)),
        };
        code.set(outcome.as_ref().map_or_else(|rejection| rejection.code, |()| CL_SUCCESS));
        R::new(outcome.and(value.ok_or(Rejection::quiet(CL_SUCCESS))))
    }
}

/// Runs one call under the simulator's lock. A rejection is logged with its reason, and a panic of the simulator's own
/// becomes an `internal` finding and `CL_OUT_OF_RESOURCES`.
///
/// This function is not generic, so that it is compiled once and not for each entry point.
pub fn serve(shared: &Arc<SharedState>, entry: Entry, body: &mut dyn FnMut(&mut Session<'_>) -> ClResult) -> ClResult {
    let call = HostCall::current(entry);
    let mut session = Session::enter(shared, call).ok_or(Rejection::quiet(CL_OUT_OF_RESOURCES))?;
    if session.is_closed() {
        drop(session);
        return after_the_end(call);
    }
    let served = catch_unwind(AssertUnwindSafe(move || {
        let mut outcome = body(&mut session);
        session.check_slow_call();
        if let Err(rejection) = &mut outcome {
            session.log.add_all(explain(rejection, call));
        }
        outcome
    }));
    served.unwrap_or_else(|panic| {
        if let Some(mut session) = shared.visit() {
            session.log.add(Finding::internal(&panic, call));
        }
        Err(Rejection::quiet(CL_OUT_OF_RESOURCES))
    })
}

/// Tells whether the device has a function. It has the core functions up to its own version, the functions of the
/// extensions that it lists, and always those of Android.
fn has_function(profile: &Profile, entry: Entry) -> bool {
    match entry.origin() {
        // This function comes with Intel's sub-groups too, and with those of the core.
        _ if entry == Entry::GetKernelSubGroupInfoKhr => profile.has_sub_groups(),
        Origin::Core { major, minor } => Version(100 * major + 10 * minor) <= profile.version(),
        Origin::Extension(name) => profile.has_extension(name),
        origin => origin == Origin::Android,
    }
}

/// Answers a call that comes after the simulator has ended. A release succeeds, because objects that outlive the
/// simulator were reported as leaks and may still be dropped. Any other call is a mistake in the test, and panics.
fn after_the_end(call: HostCall) -> ClResult {
    if call.entry.class() == Class::Release {
        return Ok(());
    }
    assert!(std::thread::panicking(), "{call} came after the end of its simulator, where nothing would check it");
    Err(Rejection::quiet(CL_INVALID_OPERATION))
}

/// Takes the finding out of a rejection, if it has one, and starts its message with the function and what it returned.
fn explain(rejection: &mut Rejection, call: HostCall) -> Option<Finding> {
    let mut finding = *rejection.finding.take()?;
    let (entry, code) = (call.entry, ErrorCode(rejection.code));
    let outcome = match entry {
        Entry::SvmAlloc => "returned null".into(),
        Entry::SvmFree | Entry::DescribeHardwareBuffer => "was misused".into(),
        _ => format!("returned {}", finding.code.insert(code)),
    };
    finding.message = format!("{entry} {outcome}: {}", finding.message);
    Some(finding.called_by(call))
}

/// Defines `method!`, which calls the session's method for an entry point. That has the entry point's name, unless the
/// list gives it one that several share, with any first argument that tells them apart. `$d` is a dollar sign.
macro_rules! shared_methods {
    ($d:tt $($entry:ident => $method:ident $(($first:expr))?,)*) => {
        macro_rules! method {
            $(($d on:ident $entry $d($d all:expr),*) => { $d on.$method($($first,)? $d($d all),*) };)*
            ($d on:ident $d method:ident $d($d all:expr),*) => { $d on.$d method($d($d all),*) };
        }
    };
}

shared_methods! { $
    enqueue_read_buffer => transfer_range(Direction::Download),
    enqueue_write_buffer => transfer_range(Direction::Upload),
    enqueue_read_buffer_rect => transfer_rectangle(Direction::Download),
    enqueue_write_buffer_rect => transfer_rectangle(Direction::Upload),
    enqueue_read_image => transfer_pixels(Direction::Download),
    enqueue_write_image => transfer_pixels(Direction::Upload),
    create_from_gl_texture_2d => create_from_gl_texture,
    create_from_gl_texture_3d => create_from_gl_texture,
    command_copy_buffer => enqueue_copy_buffer,
    command_copy_buffer_rect => enqueue_copy_buffer_rect,
    command_copy_buffer_to_image => enqueue_copy_buffer_to_image,
    command_copy_image => enqueue_copy_image,
    command_copy_image_to_buffer => enqueue_copy_image_to_buffer,
    command_fill_buffer => enqueue_fill_buffer,
    command_fill_image => enqueue_fill_image,
    command_nd_range_kernel => enqueue_nd_range_kernel,
    command_svm_mem_fill => enqueue_svm_mem_fill,
    create_command_queue_with_properties_khr => create_command_queue_with_properties,
    create_program_with_il_khr => create_program_with_il,
    get_kernel_sub_group_info_khr => get_kernel_sub_group_info,
    get_kernel_suggested_local_work_size_khr => get_kernel_suggested_local_work_size,
}

/// Calls the session's method with the decoded arguments, which it gathers from left to right by their roles.
///
/// A count is not passed, because its array carries it. Arguments that only make sense together become one value.
/// In a query, the name takes the place of the class, so that [`Answers`] can be asked for it. A recorded command
/// keeps its first arguments there, until they can join its last ones in the [`Events`] of the command's enqueued form.
macro_rules! forward {
    (($self:ident $Entry:ident $method:ident $class:tt) [$($done:expr,)*] $({Errcode $code:ident})?) => {{
        let code = [$(decode!(Errcode $code),)? Out::NULL][0];
        $self.call(Entry::$Entry, code, |session| method!(session $method $($done),*))
    }};
    (($self:ident $Entry:ident $method:ident Record) [] {CommandBuffer $buffer:ident} {Queue $queue:ident}
        {Properties $list:ident} $($rest:tt)*) => {
        forward!(($self $Entry $method {$buffer $list}) [decode!(Queue $queue),] $($rest)*)
    };
    (($self:ident $Entry:ident $method:ident {$buffer:ident $properties:ident}) [$($done:tt)*]
        {Array $($list:tt)*} {Output $point:ident} {Output $mutable:ident}) => {{
        let recorded = Some(Recorded {
            buffer: decode!(CommandBuffer $buffer),
            properties: decode!(Properties $properties),
            list: decode!(Array $($list)*),
            sync_point: decode!(Output $point),
            mutable_handle: decode!(Output $mutable),
        });
        forward!(($self $Entry $method Record) [$($done)* Events { recorded, ..Events::NONE },])
    }};
    ($call:tt [$($done:tt)*] {Count $count:ident} $($rest:tt)*) => {
        forward!($call [$($done)*] $($rest)*)
    };
    ($call:tt [$($done:tt)*] {Length $size:ident} $($rest:tt)*) => {
        forward!($call [$($done)*] $($rest)*)
    };
    (($self:ident $Entry:ident $method:ident Query) [$($done:tt)*] {Enum $name:ident} $($rest:tt)*) => {
        forward!(($self $Entry $method [$name]) [$($done)* decode!(Enum $name),] $($rest)*)
    };
    (($self:ident $Entry:ident $method:ident [$name:ident]) [$($done:expr,)*]
        {AnswerRoom $room:ident} {Answer $value:ident $count:tt} {AnswerSize $size:ident}) => {{
        let answer = Answer { value: Out::new($value.cast(), $room), size: decode!(AnswerSize $size) };
        $self.call(Entry::$Entry, Out::NULL, |session| {
            $self.1.serve($name, answer, &mut |answer| method!(session $method $($done,)* answer))
        })
    }};
    ($call:tt [$($done:tt)*] {WaitCount $count:ident} {$($list:tt)*} {$($event:tt)*} $($rest:tt)*) => {
        forward!($call [
            $($done)* Events { list: decode!($($list)*), event: decode!($($event)*), recorded: None },
        ] $($rest)*)
    };
    ($call:tt [$($done:tt)*] {Texts $($texts:tt)*} {Lengths $($sizes:tt)*} $($rest:tt)*) => {
        forward!($call [$($done)* Sources::new(decode!(Texts $($texts)*), decode!(Lengths $($sizes)*)),] $($rest)*)
    };
    ($call:tt [$($done:tt)*] {Lengths $($sizes:tt)*} {Binaries $($list:tt)*} $($rest:tt)*) => {
        forward!($call [$($done)* Binaries::new(decode!(Lengths $($sizes)*), decode!(Binaries $($list)*)),] $($rest)*)
    };
    ($call:tt [$($done:tt)*] {$($next:tt)*} $($rest:tt)*) => {
        forward!($call [$($done)* decode!($($next)*),] $($rest)*)
    };
}

/// Writes the implementation of [`Driver`], with one method for each row of the table.
macro_rules! simulated_driver {
    ($($Entry:ident $symbol:ident $Class:ident $facts:tt fn $method:ident(
        $($arg:ident: $Role:ident $(($Kind:ident))? $(<$C:ty>)? $([$($count:tt)*])?),*
    ) -> $Result:ident $(<$ResultC:ty>)?;)*) => {
        // SAFETY: each method does as the specification says, which is the simulator's whole purpose.
        #[allow(clippy::unused_unit, unused_unsafe, reason = "some functions have no result, or no arguments")]
        unsafe impl Driver for SimulatedDriver {
            fn provides(&self, entry: Entry) -> bool {
                has_function(self.0.profile(), entry)
            }

            fn is_simulated(&self) -> bool {
                true
            }

            $(unsafe fn $method(&self, $($arg: c_type!($Role $($Kind)? $(<$C>)?)),*) -> c_type!($Result $(<$ResultC>)?) {
                // SAFETY: the caller vouches for the arguments.
                unsafe { forward!((self $Entry $method $Class) [] $({$Role $arg $([$($count)*])?})*) }
            })*
        }
    };
}
clrig::for_each_row!(simulated_driver,);
