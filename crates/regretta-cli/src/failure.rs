//! Why the command ends early, and with which exit code.

use std::io;

use regretta::ErrorKind;

use crate::text;

pub(crate) const OTHER: u8 = 1;
pub(crate) const BAD_INPUT: u8 = 2;
pub(crate) const INTERRUPTED: u8 = 130;

#[derive(Debug, Clone, serde::Serialize, serde::Deserialize)]
pub(crate) struct Failure {
    pub code: u8,
    /// `None` if there is nothing, or nothing more, to say.
    pub message: Option<String>,
}

impl Failure {
    pub(crate) fn new(code: u8, message: impl Into<String>) -> Self {
        Self { code, message: Some(message.into()) }
    }

    pub(crate) fn bad_input(message: impl Into<String>) -> Self {
        Self::new(BAD_INPUT, message)
    }

    pub(crate) fn silent(code: u8) -> Self {
        Self { code, message: None }
    }

    pub(crate) fn report(&self) {
        if let Some(message) = &self.message {
            text::tell(format_args!("error: {}", text::printable(message)));
        }
    }
}

impl From<regretta::Error> for Failure {
    fn from(error: regretta::Error) -> Self {
        let code =
            if matches!(error.kind(), ErrorKind::Input | ErrorKind::Limit) { BAD_INPUT } else { OTHER };
        Self::new(code, with_flags(&error))
    }
}

/// Returns the text of an error, with the command's flags for the options that it names.
pub(crate) fn with_flags(error: &regretta::Error) -> String {
    error.spell_options(|name| format!("--{}", name.replace('_', "-")))
}

/// A failure to write the results.
impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            // The reader has all that it wants.
            io::ErrorKind::BrokenPipe => Self::silent(0),
            _ => Self::new(OTHER, format!("cannot write to standard output: {error}")),
        }
    }
}
