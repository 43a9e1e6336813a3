//! Connections with registered memory, set up and taken down in NCCL's order.

use std::ffi::c_int;
use std::ops::Range;

use crate::nccl::{Entry, HOST, NULL, Net, OPTIONAL, Pointer};
use crate::process::until;

pub(crate) const MEMORY: usize = 4 << 20;
/// What memory holds at first.
pub(crate) const BLANK: u8 = 0;

/// One end of a connection. Its memory is never freed, so a test may abandon it.
pub(crate) struct End<'a> {
    net: &'a Net,
    pub(crate) pointer: Pointer,
    pub(crate) region: Pointer,
    pub(crate) memory: *mut u8,
}

impl<'a> End<'a> {
    pub(crate) fn new(net: &'a Net, pointer: Pointer) -> Self {
        let memory = vec![BLANK; MEMORY].leak().as_mut_ptr();
        Self { net, pointer, region: net.register(pointer, memory, MEMORY, HOST).unwrap(), memory }
    }

    pub(crate) fn send(&self, offset: usize, message: &[u8]) -> Pointer {
        assert!(offset + message.len() <= MEMORY);
        let start = self.memory.wrapping_add(offset);
        // SAFETY: the bytes are within the memory, and the tests send from none that are in use.
        unsafe { start.copy_from_nonoverlapping(message.as_ptr(), message.len()) };
        self.net.isend(self.pointer, start, message.len() as isize, self.region).unwrap().unwrap()
    }

    pub(crate) fn receive(&self, offset: usize, len: usize, before: Pointer) -> Pointer {
        let start = self.memory.wrapping_add(offset);
        self.net.irecv(self.pointer, start, len as isize, self.region, before).unwrap().unwrap()
    }

    pub(crate) fn read(&self, range: Range<usize>) -> Vec<u8> {
        assert!(range.end <= MEMORY);
        // SAFETY: the bytes are within the memory, and the tests read none that another thread should be writing.
        unsafe { std::slice::from_raw_parts(self.memory.add(range.start), range.len()) }.to_vec()
    }

    pub(crate) fn close(self, entry: Entry) {
        self.net.deregister(self.pointer, self.region).unwrap();
        self.net.close(entry, self.pointer);
    }
}

pub(crate) struct Link<'a> {
    net: &'a Net,
    pub(crate) sender: End<'a>,
    pub(crate) receiver: End<'a>,
}

impl<'a> Link<'a> {
    pub(crate) fn new(net: &'a Net) -> Self {
        Self::between(net, 0, 0)
    }

    /// One thread drives both ends, which would hang if either call waited for the other.
    pub(crate) fn between(net: &'a Net, from: c_int, to: c_int) -> Self {
        let (listener, mut handle) = net.listen(to).unwrap();
        assert_eq!(net.accept(listener), Ok(None));
        let sender = until(|| net.connect(from, &mut handle)).unwrap();
        let receiver = until(|| net.accept(listener)).unwrap();
        net.close(Entry::CloseListen, listener);
        Self { net, sender: End::new(net, sender), receiver: End::new(net, receiver) }
    }

    /// Carries a message of each size into a larger receive, both plain and watched, and checks every byte.
    pub(crate) fn carry(&self, sizes: &[usize]) {
        for (&size, before) in sizes.iter().flat_map(|size| [(size, NULL), (size, OPTIONAL)]) {
            let message = content(size);
            let offset = 1 + size % 13;
            let room = size + 100;
            let mut expected = self.receiver.read(0..offset + room);
            expected[offset..][..size].copy_from_slice(&message);
            let sent = self.sender.send(0, &message);
            let received = self.receiver.receive(offset, room, before);
            assert_eq!(until(|| self.net.test(received)), Ok(size));
            assert_eq!(until(|| self.net.test(sent)), Ok(size));
            assert!(self.receiver.read(0..offset + room) == expected, "{size} bytes arrived wrong");
        }
    }

    pub(crate) fn close(self) {
        self.sender.close(Entry::CloseSend);
        self.receiver.close(Entry::CloseRecv);
    }
}

/// Random bytes, none of them blank.
pub(crate) fn content(len: usize) -> Vec<u8> {
    std::iter::repeat_with(|| fastrand::u8(1..)).take(len).collect()
}
