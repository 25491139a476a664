//! The steps that the recorder takes before and after each call, and at the end.

use std::ptr;

use clrig::layer::elements;
use clrig::raw::sys::*;
use clrig::raw::{Argument, Call, Class, Driver, Entry, ObjectKind, Returns};

use super::blocks::{Followed, Gap, Held};
use super::encode::handles;
use super::log::Log;
use crate::calls::{Treatment, answer, is_build_failure, read, treatment};
use crate::error::Result;
use crate::format::{self, Id, Item, Site};

/// How many polls in a row of one unfinished event are kept. They are enough to show that the host is waiting.
const MOST_POLLS: u32 = 256;

/// The codes with which a driver may refuse a released object.
const NO_SUCH_OBJECT: [cl_int; 8] = [
    CL_INVALID_CONTEXT,
    CL_INVALID_COMMAND_QUEUE,
    CL_INVALID_MEM_OBJECT,
    CL_INVALID_SAMPLER,
    CL_INVALID_PROGRAM,
    CL_INVALID_KERNEL,
    CL_INVALID_EVENT,
    CL_INVALID_EVENT_WAIT_LIST,
];

/// Where a call was made.
pub struct Origin {
    pub thread: u32,
    pub site: Option<Site>,
}

/// What has been done about a call before it is made.
pub struct Begun {
    /// The number of the call and of its event, if it has been written already.
    written: Option<(u64, Id)>,
    /// The number of the call as an attempt, if it has been written as one.
    attempt: Option<u64>,
    /// Whether it names an object that the program has released.
    is_risky: bool,
    /// The blocks that the command shares with the host.
    shared: Vec<Id>,
    is_followed: bool,
    is_blocking: bool,
}

impl Begun {
    pub fn needs_event(&self) -> bool {
        self.is_followed && !self.is_blocking
    }
}

impl Log {
    pub fn end(&mut self, may_call: bool) -> Result {
        self.let_go(may_call);
        if self.has_begun && !std::mem::replace(&mut self.has_stopped, true) {
            self.out.item(&Item::End);
            self.out.flush();
        }
        self.outcome()
    }

    /// Tells whether more can be recorded, and says so once if the file cannot be written.
    pub fn can_go_on(&mut self) -> bool {
        if let Err(error) = self.outcome()
            && !std::mem::replace(&mut self.has_stopped, true)
        {
            (self.tell)(&format!("the recording ends here: {error}"));
            self.let_go(true);
        }
        !self.has_stopped
    }

    /// Gives the numbers by which the file names a call's function and its site.
    fn function_and_site(&mut self, entry: Entry, origin: &Origin) -> (u32, Option<u32>) {
        (self.out.function(entry), origin.site.as_ref().map(|site| self.out.site(site)))
    }

    fn leave_gap(&mut self, entry: Entry, gap: Gap) {
        let reason = format!("{entry} {gap}");
        (self.tell)(&format!("the recording of this process ends here, because {reason}"));
        self.out.item(&Item::Gap(reason));
        self.out.flush();
        self.has_stopped = true;
        self.let_go(true);
    }

    /// # Safety
    /// The arguments meet the specification's requirements for the C function.
    pub unsafe fn before(&mut self, call: Call, origin: &Origin, driver: &dyn Driver) -> Begun {
        let entry = call.entry();
        // SAFETY: the caller vouches for the arguments.
        let found = if self.has_stopped { Ok(Default::default()) } else { unsafe { self.before_command(call) } };
        let (shared, shows) = found.inspect_err(|gap| self.leave_gap(entry, gap)).unwrap_or_default();
        let is_followed = shows || !shared.is_empty();
        let mut begun = Begun {
            written: None,
            attempt: None,
            is_risky: false,
            shared,
            is_followed,
            is_blocking: call.is_blocking(),
        };
        let is_early = match call {
            Call::EnqueueNdRangeKernel { work_dim, .. } => work_dim <= 3,
            _ => format::launches(entry) || entry.class() == Class::Release || entry == Entry::SetUserEventStatus,
        };
        if is_early && treatment(entry) == Treatment::Kept && !self.has_stopped {
            // If the call cannot be written now, that is tried again once it is known to have succeeded.
            // SAFETY: the caller vouches for the arguments.
            begun.written =
                unsafe { self.write(call, origin, driver, 0, is_followed) }.ok().map(|it| (it.call, it.event));
        }
        // SAFETY: the caller vouches for the arguments.
        begun.is_risky = !self.has_stopped && treatment(entry) == Treatment::Kept && unsafe { self.count(call) };
        if begun.is_risky && !is_early {
            // SAFETY: as above.
            let arguments = unsafe { self.encode_handles(call) };
            let (function, site) = self.function_and_site(entry, origin);
            let (thread, has_failed) = (origin.thread, true);
            let attempt = format::Call { function, site, thread, arguments, has_failed, ..Default::default() };
            begun.attempt = Some(self.out.call(attempt));
        }
        if begun.is_risky || format::launches(entry) {
            self.out.flush();
        }
        begun
    }

    /// Counts the reference that a call takes or gives up. It tells whether the call names an object to which the
    /// program had none, for then the driver may crash.
    unsafe fn count(&mut self, mut call: Call) -> bool {
        let (class, mut has_none) = (call.entry().class(), false);
        call.visit(&mut |_, argument| {
            // SAFETY: the caller vouches for the arguments.
            for handle in unsafe { handles(&argument) } {
                let Some(references) = self.references.get_mut(&handle.addr()) else { continue };
                has_none |= *references == 0;
                *references = (*references + usize::from(class == Class::Retain))
                    .saturating_sub((class == Class::Release).into());
            }
        });
        has_none
    }

    /// # Safety
    /// The arguments meet the specification's requirements for the C function, which has given this result and status.
    pub unsafe fn after(
        &mut self,
        call: Call,
        origin: &Origin,
        driver: &dyn Driver,
        begun: Begun,
        (result, status): (u64, cl_int),
        event: Option<Held>,
    ) {
        let (entry, is_attempt) = (call.entry(), begun.attempt.is_some());
        if self.has_stopped {
            return self.spent.extend(event);
        }
        // If the driver has noticed the released object, the call stands, so that the replay reports it.
        let stands = begun.is_risky && NO_SUCH_OBJECT.contains(&status);
        begun.attempt.filter(|_| !stands).into_iter().for_each(|attempt| self.out.item(&Item::Retracted(attempt)));
        let retracted = begun.written.map(|it| it.0).filter(|_| !(stands && entry.class() == Class::Release));
        let has_failed = status != CL_SUCCESS || entry == Entry::SvmAlloc && result == 0;
        // SAFETY: the caller vouches for the call.
        let written = unsafe {
            match has_failed {
                true => self.write_failure(call, origin, driver, retracted, (result, status)),
                false => self.write_success(call, origin, driver, begun, result, event),
            }
        };
        if let Err(gap) = written {
            return self.leave_gap(entry, gap);
        }
        if entry.class() == Class::Wait || call.is_blocking() {
            self.look_at_followed();
        }
        if has_failed || is_attempt || !matches!(entry.class(), Class::Set | Class::Retain | Class::Release) {
            self.out.flush();
        }
    }

    unsafe fn write_success(
        &mut self,
        mut call: Call,
        origin: &Origin,
        driver: &dyn Driver,
        Begun { written, shared, is_followed, .. }: Begun,
        result: u64,
        event: Option<Held>,
    ) -> Result<(), Gap> {
        // SAFETY: the call has succeeded, so its arguments and its results are valid.
        let (number, shown) = unsafe {
            let outcome = match (written, treatment(call.entry())) {
                (Some((number, event)), _) => Ok(Written { call: number, event, shown: None }),
                (None, Treatment::Impossible) => Err("works with something outside OpenCL, or outside its kernels"),
                (None, Treatment::Rewritten) => return self.write_as_others(call, origin, driver, result),
                (None, _) => self.write(call, origin, driver, result, is_followed),
            };
            let Written { call: number, event: event_id, shown } = match outcome {
                Ok(written) => written,
                Err(gap) => {
                    self.spent.extend(event);
                    return Err(gap);
                }
            };
            call.visit(&mut |_, argument| {
                if let Argument::NewEvent(place) = argument {
                    read(*place).into_iter().for_each(|event| self.adopt(event, ObjectKind::Event, event_id));
                }
            });
            (number, shown)
        };
        self.count_references(call);
        if is_followed {
            self.follow(Followed { call: number, event, shown, shared });
        }
        Ok(())
    }

    unsafe fn write_failure(
        &mut self,
        call: Call,
        origin: &Origin,
        driver: &dyn Driver,
        retracted: Option<u64>,
        (result, code): (u64, cl_int),
    ) -> Result<(), Gap> {
        let mut log = String::new();
        // Some drivers call a good queue invalid once one of its kernels has faulted, so a bad one is noted.
        { call }.visit(&mut |_, argument| {
            if let Argument::Handle(queue, ObjectKind::Queue) = argument
                && self.references.get(&queue.addr()).is_none_or(|&references| references == 0)
            {
                log = "the program holds no such queue".into();
            }
        });
        // The simulator may know why a build failed.
        if is_build_failure(code) {
            // SAFETY: a call that has come as far as the compiler has valid arguments.
            unsafe {
                self.write_as(call, origin, driver, result, [false, true])?;
                log = self.build_log(call, result, driver);
            }
        }
        let (function, site) = self.function_and_site(call.entry(), origin);
        self.out.item(&Item::Failed { function, site, code, log, retracted });
        Ok(())
    }

    /// Writes a call whose objects differ from driver to driver, as calls that name them.
    unsafe fn write_as_others(
        &mut self,
        call: Call,
        origin: &Origin,
        driver: &dyn Driver,
        result: u64,
    ) -> Result<(), Gap> {
        const SILENT: Gap = "has made an object that the driver does not describe";
        let null = ptr::null_mut();
        // SAFETY: the call has succeeded, so the objects that it has given are valid.
        unsafe {
            if let Call::CreateKernelsInProgram { program, num_kernels, kernels, .. } = call {
                let names = answer(|room, out, size| {
                    driver.get_program_info(program, CL_PROGRAM_KERNEL_NAMES, room, out, size)
                });
                let count =
                    names.ok_or(SILENT)?.split(|&byte| byte == b';').filter(|name| name.first() > Some(&0)).count();
                for &kernel in elements(kernels, count.min(num_kernels as usize)) {
                    let ask =
                        |room, out, size| driver.get_kernel_info(kernel, CL_KERNEL_FUNCTION_NAME, room, out, size);
                    let name = [answer(ask).ok_or(SILENT)?, vec![0]].concat();
                    let call = Call::CreateKernel { program, kernel_name: name.as_ptr().cast(), errcode_ret: null };
                    self.write(call, origin, driver, kernel.expose_provenance() as u64, false)?;
                }
                return Ok(());
            }
            let context = ptr::with_exposed_provenance_mut(result as usize);
            let devices =
                answer(|room, out, size| driver.get_context_info(context, CL_CONTEXT_DEVICES, room, out, size));
            let devices: Vec<usize> = bytemuck::pod_collect_to_vec(&devices.ok_or(SILENT)?);
            let (num_devices, devices) = (devices.len() as cl_uint, devices.as_ptr().cast());
            let (properties, user_data) = (ptr::null(), ptr::null_mut());
            let call = Call::CreateContext {
                properties,
                num_devices,
                devices,
                pfn_notify: None,
                user_data,
                errcode_ret: null,
            };
            self.write(call, origin, driver, result, false).map(drop)
        }
    }

    unsafe fn write(
        &mut self,
        call: Call,
        origin: &Origin,
        driver: &dyn Driver,
        result: u64,
        is_followed: bool,
    ) -> Result<Written, Gap> {
        // SAFETY: the caller vouches for the call.
        unsafe { self.write_as(call, origin, driver, result, [is_followed, false]) }
    }

    unsafe fn write_as(
        &mut self,
        call: Call,
        origin: &Origin,
        driver: &dyn Driver,
        result: u64,
        [is_followed, has_failed]: [bool; 2],
    ) -> Result<Written, Gap> {
        let handle = ptr::with_exposed_provenance_mut(result as usize);
        let id = if result == 0 && call.entry() != Entry::EnqueueSvmMap { 0 } else { self.new_id() };
        // SAFETY: the caller vouches for the call.
        let (entry, arguments, event, shown) = unsafe {
            let (entry, arguments, event) = match self.encode_program(call, id, driver)? {
                Some((entry, arguments)) => (entry, arguments, 0),
                None => self.encode(call, driver)?,
            };
            let shown = self.note_memory(call, driver, id, handle, &arguments)?;
            (entry, arguments, event, shown)
        };
        if let (Returns::Object(kind), 1..) = (entry.returns(), id) {
            self.adopt(handle, kind, id);
        }
        let (function, site) = self.function_and_site(entry, origin);
        let call =
            format::Call { function, site, thread: origin.thread, arguments, result: id, has_failed, is_followed };
        Ok(Written { call: self.out.call(call), event, shown })
    }

    pub fn polled(&mut self, event: cl_event, status: cl_int) {
        let Some(event) = self.known(event, ObjectKind::Event) else { return };
        let poll = (event, status <= CL_COMPLETE);
        self.polls = (poll, if self.polls.0 == poll { self.polls.1.saturating_add(1) } else { 0 });
        match poll {
            (_, true) if self.polls.1 == 0 => self.learn(&Item::Polled { event, is_complete: true }),
            (_, false) if self.polls.1 < MOST_POLLS => self.out.item(&Item::Polled { event, is_complete: false }),
            _ => {}
        }
    }

    /// Writes an item by which the host has learnt that some command has ended.
    pub fn learn(&mut self, item: &Item) {
        if !self.has_stopped {
            self.out.item(item);
            self.look_at_followed();
            self.out.flush();
        }
    }
}

/// A call that has been written.
struct Written {
    call: u64,
    /// The number of the event that it gives, or 0.
    event: Id,
    /// The block that its command shows to the host.
    shown: Option<Id>,
}
