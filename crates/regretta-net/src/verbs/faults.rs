//! Logs what a device reports, and keeps its latest fault for the errors of connections.

use std::collections::HashMap;
use std::ffi::CStr;
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};
use std::{fmt, io};

use rdma_mummy_sys::{ibv_wc_status, ibv_wc_status_str};

use crate::{Error, Result};

/// Why a request failed.
#[derive(Clone, Copy)]
pub(super) struct Status {
    pub(super) code: ibv_wc_status::Type,
    pub(super) vendor_error: u32,
}

impl fmt::Display for Status {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        // SAFETY: it takes any number, and gives a constant string, or null if the library lacks it.
        let text = unsafe { ibv_wc_status_str(self.code).as_ref().map(|text| CStr::from_ptr(text)) };
        let text = text.unwrap_or(c"unknown").to_string_lossy();
        write!(formatter, "{text} (status {}, vendor error {:#x})", self.code, self.vendor_error)?;
        formatter.write_str(match self.code {
            ibv_wc_status::IBV_WC_RETRY_EXC_ERR => {
                "; if the peer lives, check the GID index, the partition key, the traffic class and the MTU"
            }
            ibv_wc_status::IBV_WC_LOC_PROT_ERR | ibv_wc_status::IBV_WC_REM_ACCESS_ERR => {
                "; the memory may have been freed, or PCIe access control may keep the device from a GPU"
            }
            _ => "",
        })
    }
}

/// What counts as the same fault again.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Cause {
    Completion(ibv_wc_status::Type),
    Event(u32),
    Post,
}

/// All engines of a port share it.
pub(super) struct Faults {
    port: String,
    record: Mutex<Record>,
    fatal: OnceLock<Error>,
}

#[derive(Default)]
struct Record {
    counts: HashMap<Cause, u64>,
    latest: Option<(Instant, String)>,
}

impl Faults {
    pub(super) fn new(port: String) -> Self {
        Self { port, record: Mutex::default(), fatal: OnceLock::new() }
    }

    /// Reports that `work`, such as "a write to ...", failed. A flushed request only follows from an earlier fault.
    pub(super) fn report_completion(&self, work: fmt::Arguments<'_>, status: Status) {
        if status.code != ibv_wc_status::IBV_WC_WR_FLUSH_ERR {
            self.report(Cause::Completion(status.code), &format!("{work} failed: {status}"));
        }
    }

    /// One dead link fails thousands of requests, so a cause is logged the 1st, 2nd, 4th, 8th... time.
    pub(super) fn report(&self, cause: Cause, fault: &str) {
        let fault = format!("{}: {fault}", self.port);
        let mut record = self.record.lock().unwrap_or_else(PoisonError::into_inner);
        record.latest = Some((Instant::now(), fault.clone()));
        let count = *record.counts.entry(cause).and_modify(|count| *count += 1).or_insert(1);
        drop(record);
        if count == 1 {
            log::warn!("{fault}");
        } else if count.is_power_of_two() {
            log::warn!("{fault} ({count} such faults so far)");
        }
    }

    /// Reports a fault after which nothing on the port can work.
    pub(super) fn report_fatal(&self, cause: Cause, fault: &str) {
        self.report(cause, fault);
        self.fatal.get_or_init(|| Error::system(format!("use {}", self.port), &io::Error::other(fault)));
    }

    /// Fails once there has been a fatal fault.
    pub(super) fn check(&self) -> Result<()> {
        self.fatal.get().cloned().map_or(Ok(()), Err)
    }

    pub(super) fn latest_within(&self, span: Duration) -> Option<String> {
        let record = self.record.lock().unwrap_or_else(PoisonError::into_inner);
        record.latest.clone().filter(|(when, _)| when.elapsed() <= span).map(|(_, fault)| fault)
    }
}
