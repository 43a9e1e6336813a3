//! What `send` sends.

use std::fs::{File, Metadata};
use std::io::{self, Read, Seek};
use std::path::Path;

use same_file::Handle;

use super::transfer::{Content, MESSAGE};
use super::{Failure, Outcome};
use crate::{Buffer, Transport};

pub(super) struct Source {
    /// What messages call it.
    name: String,
    kind: Kind,
}

enum Kind {
    /// A regular file, which must stay as it was at the `start`.
    File {
        file: File,
        start: Metadata,
    },
    /// A pipe or a device, whose end is wherever it says.
    Stream(Box<dyn Read>),
    Filler {
        left: u64,
    },
}

impl Source {
    pub(super) fn filler(bytes: u64) -> Self {
        Self { name: "filler".into(), kind: Kind::Filler { left: bytes } }
    }

    /// `-` is standard input.
    pub(super) fn open(path: &Path) -> Outcome<Self> {
        let is_standard_input = path == Path::new("-");
        let name = if is_standard_input { "standard input".into() } else { path.display().to_string() };
        let kind =
            if is_standard_input { Kind::standard_input() } else { File::open(path).and_then(Kind::of) };
        match kind {
            Ok(kind) => Ok(Self { name, kind }),
            Err(error) => Err(Failure::bad_input(format!("cannot read {name}: {error}"))),
        }
    }

    pub(super) fn content(&self) -> Content {
        if let Kind::Filler { .. } = self.kind { Content::Filler } else { Content::File }
    }

    pub(super) fn buffer(&self, transport: &Transport) -> Outcome<Buffer> {
        let mut buffer = transport.allocate(MESSAGE)?;
        if self.content() == Content::Filler {
            fastrand::Rng::with_seed(0).fill(&mut buffer);
        }
        Ok(buffer)
    }

    /// Reads the next message. It leaves the buffer empty at the end, which it reports only if the source was whole.
    pub(super) fn fill(&mut self, buffer: &mut Buffer) -> Outcome {
        buffer.set_len(MESSAGE)?;
        let unread = |error| Failure::new(format!("cannot read {}: {error}", self.name));
        let len = match &mut self.kind {
            Kind::File { file, start } => {
                let len = read_some(file, buffer).map_err(unread)?;
                // A network file system may go on reporting the old size of a file that another host has cut.
                let ends_early = len == 0 && file.stream_position().map_err(unread)? < start.len();
                if ends_early || has_changed(start, &file.metadata().map_err(unread)?) {
                    return Err(Failure::new(format!(
                        "{} changed while it was being sent, so the transfer was given up; send it again once \
                         nothing writes to it",
                        self.name
                    )));
                }
                len
            }
            Kind::Stream(stream) => read_some(stream, buffer).map_err(unread)?,
            Kind::Filler { left } => {
                let len = (*left).min(MESSAGE as u64);
                *left -= len;
                len as usize
            }
        };
        Ok(buffer.set_len(len)?)
    }
}

impl Kind {
    fn of(file: File) -> io::Result<Self> {
        let start = file.metadata()?;
        if start.is_dir() {
            return Err(io::ErrorKind::IsADirectory.into());
        }
        Ok(if start.is_file() { Self::File { file, start } } else { Self::Stream(Box::new(file)) })
    }

    /// A file that the shell has opened is watched like any other. On Windows a pipe can pass for a file.
    fn standard_input() -> io::Result<Self> {
        match Handle::stdin() {
            Ok(handle) if cfg!(unix) => handle.as_file().try_clone().and_then(Self::of),
            _ => Ok(Self::Stream(Box::new(io::stdin()))),
        }
    }
}

fn has_changed(start: &Metadata, now: &Metadata) -> bool {
    // A writer can set the time of modification back, as `cp -p` does, but not that of the last change. That one also
    // moves when another file takes this one's name, which leaves the open file whole.
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        let changed_at = |metadata: &Metadata| (metadata.ctime(), metadata.ctime_nsec());
        if changed_at(start) != changed_at(now) && start.nlink() == now.nlink() {
            return true;
        }
    }
    start.len() != now.len() || start.modified().ok() != now.modified().ok()
}

fn read_some(file: &mut impl Read, buffer: &mut [u8]) -> io::Result<usize> {
    loop {
        match file.read(buffer) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            result => return result,
        }
    }
}
