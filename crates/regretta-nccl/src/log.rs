//! Writes to NCCL's log.

use std::ffi::{CString, c_int, c_ulong};
use std::io::Write;
use std::panic::Location;
use std::sync::Mutex;

use crate::abi::Logger;
use crate::lock;

const PREFIX: &str = "NET/Regretta : ";

const WARN: c_int = 2;
const INFO: c_int = 3;

/// `NCCL_INIT | NCCL_NET`. NCCL shows the first by default.
const SUBSYSTEMS: c_ulong = 0x1 | 0x10;

static LOGGER: Mutex<Option<Logger>> = Mutex::new(None);

/// # Safety
///
/// The logger must stay callable, from any thread, for as long as the plugin is called.
pub(crate) unsafe fn attach(logger: Option<Logger>) {
    *lock(&LOGGER) = logger;
    // The shared library has its own copy of the crate, so this does not touch the program's logging.
    if ::log::set_logger(&Forwarder).is_ok() {
        ::log::set_max_level(::log::LevelFilter::Info);
    }
}

/// Passes on what the transport logs.
struct Forwarder;

impl ::log::Log for Forwarder {
    fn enabled(&self, metadata: &::log::Metadata<'_>) -> bool {
        metadata.level() <= ::log::Level::Info
    }

    fn log(&self, record: &::log::Record<'_>) {
        write(if record.level() <= ::log::Level::Warn { WARN } else { INFO }, &record.args().to_string());
    }

    fn flush(&self) {}
}

#[track_caller]
pub(crate) fn info(message: &str) {
    write(INFO, message);
}

#[track_caller]
pub(crate) fn warn(message: &str) {
    write(WARN, message);
}

/// Warns whatever NCCL's log level is.
#[track_caller]
pub(crate) fn warn_aloud(message: &str) {
    warn(message);
    print_if_hidden(message);
}

/// Prints a warning that NCCL's log level would hide.
pub(crate) fn print_if_hidden(message: &str) {
    let level = std::env::var("NCCL_DEBUG").unwrap_or_default();
    if !["WARN", "INFO", "ABORT", "TRACE"].iter().any(|shown| level.eq_ignore_ascii_case(shown)) {
        let _ = std::io::stderr().write_all(format!("{PREFIX}{message}\n").as_bytes());
    }
}

#[track_caller]
fn write(level: c_int, message: &str) {
    let Some(logger) = *lock(&LOGGER) else { return };
    let place = Location::caller();
    let text = CString::new(format!("{PREFIX}{message}").replace('\0', " ")).unwrap_or_default();
    let file = place.file_as_c_str().as_ptr();
    let line = place.line() as c_int;
    // SAFETY: `attach` has the promise that it can be called, and the format takes the one string that follows it.
    unsafe { logger(level, SUBSYSTEMS, file, line, c"%s".as_ptr(), text.as_ptr()) }
}
