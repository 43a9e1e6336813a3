//! A thread that reads a device's asynchronous events: the faults that belong to no request.

use std::io::{self, PipeReader, PipeWriter, Write};
use std::os::fd::BorrowedFd;
use std::thread::JoinHandle;

use rdma_mummy_sys::{ibv_ack_async_event, ibv_async_event, ibv_async_event_element_t, ibv_get_async_event};
use rustix::event::{PollFd, PollFlags};

use super::device::OpenPort;
use super::faults::Cause;
use super::objects::cannot;
use crate::Result;

/// `ibv_async_event`. The bindings make its type a Rust enum, which a newer library's events would not fit.
#[repr(C)]
struct Event {
    element: ibv_async_event_element_t,
    kind: u32,
}

const _: () = assert!(size_of::<Event>() == size_of::<ibv_async_event>());

enum Meaning {
    /// It is part of normal work.
    Routine,
    /// It concerns the port that the event names, and needs nothing done.
    PortNotice(&'static str),
    PortFault(&'static str),
    PairFault(&'static str),
    Fatal(&'static str),
    Unknown,
}

/// The numbers are those of `enum ibv_event_type`.
fn meaning(kind: u32) -> Meaning {
    match kind {
        0 => Meaning::Fatal("a completion queue overran or broke"),
        1 => Meaning::PairFault("had a fatal error"),
        2 => Meaning::PairFault("got an invalid request"),
        3 => Meaning::PairFault("got a request for memory that it may not touch"),
        7 => Meaning::PairFault("could not move to its alternate path"),
        8 => Meaning::Fatal("the device had a fatal error; see the kernel's log"),
        9 => Meaning::PortNotice("the port is active again"),
        10 => Meaning::PortFault("the port went down"),
        11 => Meaning::PortFault("the port's LID changed, so peers may no longer reach it"),
        12 => Meaning::PortFault("the port's table of partition keys changed"),
        13 => Meaning::PortNotice("the subnet manager changed"),
        14 => Meaning::Fatal("a shared receive queue broke"),
        17 => Meaning::PortNotice("the subnet manager asks its clients to register again"),
        18 => Meaning::PortFault("the port's table of GIDs changed, so peers may no longer reach it"),
        4..=6 | 15 | 16 => Meaning::Routine,
        _ => Meaning::Unknown,
    }
}

/// Dropping it stops the thread.
pub(super) struct EventReader {
    stop: PipeWriter,
    /// It is kept open, since a write to a pipe with no reader raises a signal.
    _stopped: PipeReader,
    thread: Option<JoinHandle<()>>,
}

impl EventReader {
    pub(super) fn start(device: &OpenPort) -> Result<Self> {
        let start = || {
            rustix::io::ioctl_fionbio(descriptor(device), true)?;
            let (stopped, stop) = io::pipe()?;
            let watched = stopped.try_clone()?;
            let device = device.clone();
            let thread = std::thread::Builder::new().name("regretta-events".into());
            let thread = thread.spawn(move || run(&device, &watched))?;
            Ok(Self { stop, _stopped: stopped, thread: Some(thread) })
        };
        start().map_err(cannot("watch an RDMA device's events"))
    }
}

impl Drop for EventReader {
    fn drop(&mut self) {
        // Closing the pipe would not do, since a forked child may hold it too.
        if self.stop.write_all(&[0]).is_ok()
            && let Some(thread) = self.thread.take()
        {
            let _ = thread.join();
        }
    }
}

fn descriptor(device: &OpenPort) -> BorrowedFd<'_> {
    // SAFETY: the context is open while it is borrowed, and its descriptor never changes.
    unsafe { BorrowedFd::borrow_raw((*device.port.context.raw()).async_fd) }
}

fn run(device: &OpenPort, stopped: &PipeReader) {
    let events = descriptor(device);
    loop {
        let mut watched = [PollFd::new(&events, PollFlags::IN), PollFd::new(stopped, PollFlags::IN)];
        match rustix::event::poll(&mut watched, None) {
            Err(rustix::io::Errno::INTR) => continue,
            Ok(_) if watched[1].revents().is_empty() => {}
            _ => return,
        }
        let mut event = Event { element: ibv_async_event_element_t { port_num: 0 }, kind: 0 };
        // SAFETY: the context is open, and `event` has the layout that the call fills.
        if unsafe { ibv_get_async_event(device.port.context.raw(), (&raw mut event).cast()) } != 0 {
            let cause = io::Error::last_os_error();
            if matches!(cause.kind(), io::ErrorKind::WouldBlock | io::ErrorKind::Interrupted) {
                continue;
            }
            let fault = format!("the device's events cannot be read, as after its removal: {cause}");
            return device.faults.report_fatal(Cause::Event(u32::MAX), &fault);
        }
        report(device, &event);
        // SAFETY: it is the event that was read. Destroying what it names waits for this call.
        unsafe { ibv_ack_async_event((&raw mut event).cast()) };
    }
}

fn report(device: &OpenPort, event: &Event) {
    let adapter = &device.port.adapter;
    let cause = Cause::Event(event.kind);
    // SAFETY: the union starts with an initialised number, which for a port's event is the port's.
    let is_own_port = unsafe { event.element.port_num } == i32::from(adapter.port);
    match meaning(event.kind) {
        Meaning::PortNotice(notice) if is_own_port => log::info!("{adapter}: {notice}"),
        Meaning::PortFault(fault) if is_own_port => device.faults.report(cause, fault),
        Meaning::PairFault(fault) => {
            // SAFETY: such an event names a pair, which lives until the event is acknowledged.
            let number = unsafe { (*event.element.qp).qp_num };
            device.faults.report(cause, &format!("the queue pair {number} {fault}"));
        }
        Meaning::Fatal(fault) => device.faults.report_fatal(cause, fault),
        Meaning::Unknown => {
            log::warn!("{adapter}: the device reports the event {} of ibv_event_type", event.kind)
        }
        Meaning::Routine | Meaning::PortNotice(_) | Meaning::PortFault(_) => {}
    }
}
