//! Where replies go: to the client, or to a file.

use std::fs::File;
use std::io::{BufWriter, Write};

pub(crate) struct Output<'a> {
    client: &'a mut dyn Write,
    is_closed: bool,
    file: Option<BufWriter<File>>,
    /// The line that ends each reply, if the client has set one.
    pub terminator: Option<String>,
}

impl<'a> Output<'a> {
    pub(crate) fn new(client: &'a mut dyn Write) -> Self {
        Self { client, is_closed: false, file: None, terminator: None }
    }

    /// Whether nobody reads any more.
    pub(crate) fn is_closed(&self) -> bool {
        self.is_closed && self.file.is_none()
    }

    /// With `None` the replies go to the client again.
    pub(crate) fn redirect(&mut self, file: Option<File>) {
        self.file = file.map(BufWriter::new);
    }

    /// Writes and flushes. If the file fails, the client hears of that and gets the rest.
    pub(crate) fn write(&mut self, text: &str) {
        let send = |to: &mut dyn Write, text: &str| to.write_all(text.as_bytes()).and_then(|()| to.flush());
        match self.file.as_mut().map(|file| send(file, text)) {
            Some(Ok(())) => {}
            Some(Err(cause)) => {
                self.file = None;
                self.write(&format!("ERROR: stdoutredi cannot write the file: {cause}\n{text}"));
            }
            None => self.is_closed = self.is_closed || send(self.client, text).is_err(),
        }
    }
}
