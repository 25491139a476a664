//! A semaphore that another API shares with OpenCL.

use std::os::fd::OwnedFd;
use std::sync::Arc;
use std::{fmt, io};

use clrig::raw::{CallSite, Entry};

use crate::core::semaphore::PayloadId;
use crate::core::session::{Session, Shared};
use crate::report::HostCall;
use crate::simulator::Simulator;

/// The other API's side of a binary semaphore.
pub struct ExternalSemaphore {
    shared: Arc<Shared>,
    payload: PayloadId,
}

impl Simulator {
    /// A semaphore that is not signalled, for OpenCL to import.
    pub fn external_semaphore(&self) -> ExternalSemaphore {
        ExternalSemaphore { shared: self.shared.clone(), payload: self.shared.inspect().semaphores.add(None, true) }
    }

    /// The semaphore behind an opaque or a sync descriptor that this simulator has exported.
    pub fn import_semaphore(&self, fd: OwnedFd) -> io::Result<ExternalSemaphore> {
        let mut session = self.shared.inspect();
        let exported = session.exported_as(&fd.into()).ok_or_else(|| {
            io::Error::new(io::ErrorKind::InvalidInput, "the descriptor is not that of a semaphore of this simulator")
        })?;
        Ok(ExternalSemaphore { shared: self.shared.clone(), payload: session.semaphores.import(exported) })
    }
}

impl ExternalSemaphore {
    /// A turn in which the test does what this function would.
    #[track_caller]
    fn acting_as(&self, entry: Entry) -> Session<'_> {
        let mut session = self.shared.inspect();
        session.call = HostCall { entry, site: Some(CallSite::caller()) };
        session
    }

    /// A new opaque descriptor: what is imported from it is this same semaphore.
    pub fn fd(&self) -> io::Result<OwnedFd> {
        self.shared.inspect().export_opaque(self.payload).map(OwnedFd::from)
    }

    /// A sync descriptor, which takes the present or the next signal with it.
    #[track_caller]
    pub fn sync_fd(&self) -> io::Result<OwnedFd> {
        let mut session = self.acting_as(Entry::GetSemaphoreHandleForType);
        let call = session.call;
        session.export_sync(self.payload, call).map(OwnedFd::from)
    }

    /// Signals it. A second signal with no wait in between is [`Kind::Semaphore`](crate::Kind::Semaphore).
    #[track_caller]
    pub fn signal(&self) {
        let mut session = self.acting_as(Entry::EnqueueSignalSemaphores);
        let call = session.call;
        session.signal_now(self.payload, call);
    }

    /// Blocks until it is signalled, and takes the signal. The host then knows that all before the signal is complete.
    ///
    /// If no signal can come, it reports [`Kind::Deadlock`](crate::Kind::Deadlock) and returns.
    #[track_caller]
    pub fn wait(&self) {
        let mut session = self.acting_as(Entry::EnqueueWaitSemaphores);
        session.flush_queue(None);
        let call = session.call;
        let signal = session.claim_signal(self.payload, call);
        _ = session.wait(&[signal]);
    }
}

impl fmt::Debug for ExternalSemaphore {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("ExternalSemaphore").finish_non_exhaustive()
    }
}
