//! All that the simulated window systems know: displays, contexts, and which thread has which.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;
use std::thread::{self, ThreadId};

use super::bindings::Bindings;
use super::objects::{Fence, Group, new_handle};
use crate::core::command::Command;
use crate::core::error::{ClResult, rejection, require};
use crate::core::graphics::{Display, Store};
use crate::core::objects::ShareGroup;
use crate::core::state::State;
use crate::core::table::Label;
use crate::host::HostAllocation;
use crate::report::HostCall;

/// One EGL or GLX call's view of the simulator.
pub struct Turn<'a> {
    pub state: &'a mut State,
    pub world: &'a mut World,
    pub call: HostCall,
    /// The OpenCL commands that must end before the call is tried again.
    pub awaited: &'a mut Vec<Arc<Command>>,
}

#[derive(Default)]
pub struct World {
    pub initialised: BTreeSet<usize>,
    pub contexts: BTreeMap<usize, Context>,
    pub groups: BTreeMap<ShareGroup, Group>,
    /// The other things that have a handle.
    pub resources: BTreeMap<usize, Resource>,
    /// Objects that were never deleted, and whose last context is gone.
    pub orphans: Vec<Label>,
    threads: HashMap<ThreadId, Thread>,
    counts: BTreeMap<&'static str, u64>,
}

#[derive(Default)]
pub struct Thread {
    pub context: Option<usize>,
    /// For drawing and for reading.
    pub drawables: [usize; 2],
    pub egl_error: Option<i32>,
    pub wants_desktop_gl: bool,
}

pub struct Context {
    pub label: Label,
    pub display: Display,
    pub group: ShareGroup,
    /// It lives on until it is no longer current.
    pub is_destroyed: bool,
    pub gles: Bindings,
}

pub struct Resource {
    pub label: Label,
    pub display: Option<Display>,
    pub body: Body,
}

pub enum Body {
    XDisplay,
    /// What `XFree` frees.
    XList(#[expect(dead_code, reason = "the host reads it")] HostAllocation),
    Pbuffer,
    EglImage(Arc<Store>),
    EglSync(Fence),
}

impl World {
    pub fn thread(&mut self) -> &mut Thread {
        self.threads.entry(thread::current().id()).or_default()
    }

    /// The handle of this thread's context, and the context.
    pub fn current(&self) -> Option<(usize, &Context)> {
        let handle = self.threads.get(&thread::current().id())?.context?;
        Some((handle, self.contexts.get(&handle)?))
    }

    pub fn current_mut(&mut self) -> Option<(&mut Context, &mut Group)> {
        let handle = self.thread().context?;
        let context = self.contexts.get_mut(&handle)?;
        let group = self.groups.get_mut(&context.group)?;
        Some((context, group))
    }

    /// A context of this display that has not been destroyed.
    pub fn context(&self, display: Display, handle: usize) -> Option<&Context> {
        self.contexts.get(&handle).filter(|context| context.display == display && !context.is_destroyed)
    }

    pub fn resource(&self, display: Display, handle: usize) -> Option<&Body> {
        self.resources.get(&handle).filter(|resource| resource.display == Some(display)).map(|resource| &resource.body)
    }

    pub fn egl_fence(&self, display: Display, sync: usize, code: i32) -> ClResult<&Fence> {
        match self.resource(display, sync) {
            Some(Body::EglSync(fence)) => Ok(fence),
            _ => Err(rejection!(code, "`sync` is no sync object of the display")),
        }
    }

    pub fn destroy_context(&mut self, handle: usize) {
        self.contexts.entry(handle).and_modify(|context| context.is_destroyed = true);
        self.reap();
    }

    /// Makes a context of `display` current, or none. `busy` is the window system's code for one that cannot be had.
    pub fn make_current(
        &mut self,
        display: Display,
        context: Option<usize>,
        drawables: [usize; 2],
        busy: i32,
    ) -> ClResult {
        let is_foreign =
            |(_, current): (_, &Context)| std::mem::discriminant(&current.display) != std::mem::discriminant(&display);
        if self.current().is_some_and(is_foreign) {
            require!(context.is_none(), busy, "this thread has a current context of the other window system");
            return Ok(());
        }
        let me = thread::current().id();
        let is_taken =
            context.is_some() && self.threads.iter().any(|(id, other)| *id != me && other.context == context);
        require!(!is_taken, busy, "the context is current on another thread");
        let thread = self.thread();
        (thread.context, thread.drawables) = (context, drawables);
        self.reap();
        Ok(())
    }

    /// Frees the destroyed contexts that no thread has, and the groups that no context has.
    fn reap(&mut self) {
        let is_current = |handle: usize| self.threads.values().any(|thread| thread.context == Some(handle));
        self.contexts.retain(|&handle, context| !context.is_destroyed || is_current(handle));
        let used: BTreeSet<_> = self.contexts.values().map(|context| context.group).collect();
        for (_, group) in self.groups.extract_if(.., |group, _| !used.contains(group)) {
            self.orphans.extend(group.labels());
        }
    }
}

impl Turn<'_> {
    pub fn label(&mut self, noun: &'static str) -> Label {
        let number = self.world.counts.entry(noun).or_default();
        *number += 1;
        Label { noun, number: *number, created: self.call }
    }

    pub fn create_context(&mut self, display: Display, group: Option<ShareGroup>, is_desktop: bool) -> usize {
        let handle = new_handle();
        let (label, group) = (self.label("GL context"), group.unwrap_or(ShareGroup(handle)));
        self.world.groups.entry(group).or_default();
        let context = Context { label, display, group, is_destroyed: false, gles: Bindings::new(is_desktop) };
        self.world.contexts.insert(handle, context);
        handle
    }

    pub fn create(&mut self, noun: &'static str, display: Option<Display>, body: Body) -> usize {
        let (handle, label) = (new_handle(), self.label(noun));
        self.world.resources.insert(handle, Resource { label, display, body });
        handle
    }
}
