//! Errors, and how they and panics reach NCCL.

use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};

use regretta_net::Error;

use crate::abi::Code;
use crate::log;

pub(crate) type Result<T = (), E = Failure> = std::result::Result<T, E>;

#[derive(Clone, Debug)]
pub(crate) struct Failure {
    code: Code,
    pub(crate) message: String,
    /// Whether a setting or an argument is at fault, and not the host or a peer.
    pub(crate) is_bad_input: bool,
}

impl Failure {
    pub(crate) fn new(code: Code, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), is_bad_input: false }
    }

    /// The caller has broken the interface's rules.
    pub(crate) fn argument(message: impl Into<String>) -> Self {
        Self { is_bad_input: true, ..Self::new(Code::InvalidArgument, message) }
    }

    /// The user's settings cannot work.
    pub(crate) fn usage(message: impl Into<String>) -> Self {
        Self { is_bad_input: true, ..Self::new(Code::InvalidUsage, message) }
    }

    pub(crate) fn too_long(length: u64, capacity: u64) -> Self {
        Self::usage(format!(
            "a message of {length} bytes met a receive of {capacity}; check that the ranks agree on the \
             collectives, their sizes and NCCL's settings"
        ))
    }

    pub(crate) fn within(self, place: impl Display) -> Self {
        Self { message: format!("{place}: {}", self.message), ..self }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let code = match error {
            Error::Invalid { problem, .. } => return Self::argument(problem),
            Error::Unsupported { .. } => Code::InvalidUsage,
            Error::TooLong { length, capacity, .. } => return Self::too_long(length, capacity),
            Error::NoDevice { .. } | Error::System { .. } => Code::SystemError,
            Error::NoAnswer { .. }
            | Error::Version { .. }
            | Error::Refused { .. }
            | Error::PeerLost { .. }
            | Error::Stalled { .. }
            | Error::PeerFailed { .. }
            | Error::Closed => Code::RemoteError,
            _ => Code::InternalError,
        };
        Self::new(code, error.to_string())
    }
}

/// Runs the body of the C function `call`. A failure or a panic is logged, and becomes its code.
pub(crate) fn guard(call: &str, body: impl FnOnce() -> Result) -> Code {
    let outcome = catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
        Err(Failure::new(Code::InternalError, format!("panicked: {}", text.unwrap_or("no message"))))
    });
    match outcome {
        Ok(()) => Code::Success,
        Err(failure) => {
            log::warn(&format!("{call}: {}", failure.message));
            failure.code
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_an_internal_error() {
        assert_eq!(guard("test", || panic!("on purpose")), Code::InternalError);
    }
}
