//! Receive buffers with real bytes, which catch a message that arrives wrong and a write that comes too late.

use std::collections::VecDeque;

/// Where a packet's payload was read. The simulator knows it, and the protocol does not.
#[derive(Clone, Copy, Debug)]
pub(super) struct Source {
    pub(super) message: u64,
    pub(super) offset: u64,
    pub(super) len: u32,
}

/// One flow's buffers. A returned one is the first to be posted again, as in a real program.
#[derive(Debug, Default)]
pub(super) struct Memory {
    buffers: Vec<Buffer>,
    free: Vec<usize>,
    posted: VecDeque<usize>,
    /// The lengths of the messages that have been sent and not received.
    sent: VecDeque<u64>,
    next_message: u64,
}

#[derive(Debug, Default)]
struct Buffer {
    /// The message that it is posted for.
    message: Option<u64>,
    bytes: Vec<u8>,
}

/// No message holds this byte.
const UNWRITTEN: u8 = 0xff;

/// Buffers lie this far apart.
const STRIDE: u64 = 1 << 32;

impl Memory {
    pub(super) fn send(&mut self, len: u64) {
        self.sent.push_back(len);
    }

    /// Gives the buffer's address.
    pub(super) fn post(&mut self, capacity: u64) -> u64 {
        let index = self.free.pop().unwrap_or_else(|| {
            self.buffers.push(Buffer::default());
            self.buffers.len() - 1
        });
        self.buffers[index] =
            Buffer { message: Some(self.next_message), bytes: vec![UNWRITTEN; capacity as usize] };
        self.next_message += 1;
        self.posted.push_back(index);
        index as u64 * STRIDE
    }

    /// The address of the `nth` buffer that is still posted.
    pub(super) fn address(&self, nth: usize) -> u64 {
        self.posted[nth] as u64 * STRIDE
    }

    pub(super) fn write(&mut self, address: u64, source: Source) -> Result<(), String> {
        let buffer = &mut self.buffers[(address / STRIDE) as usize];
        let start = (address % STRIDE) as usize;
        if buffer.message != Some(source.message) {
            return Err(format!(
                "a part of message {} was written to a buffer that is not its own",
                source.message
            ));
        }
        let place = buffer.bytes.get_mut(start..start + source.len as usize);
        let place = place.ok_or_else(|| format!("message {} was written past its buffer", source.message))?;
        for (byte, offset) in place.iter_mut().zip(source.offset..) {
            *byte = content(source.message, offset);
        }
        Ok(())
    }

    /// Checks the oldest buffer, and takes it back.
    pub(super) fn complete(&mut self, len: u64) -> Result<(), String> {
        let index = self.posted.pop_front().ok_or("a message arrived with no buffer posted")?;
        let buffer = &mut self.buffers[index];
        let message = buffer.message.take().ok_or("a buffer was returned twice")?;
        if self.sent.pop_front() != Some(len) {
            return Err(format!("message {message} arrived with {len} bytes, which is not what was sent"));
        }
        let expected = |offset| if offset < len { content(message, offset) } else { UNWRITTEN };
        if let Some(offset) = (0..).zip(&buffer.bytes).position(|(offset, &byte)| byte != expected(offset)) {
            return Err(format!("message {message} is wrong at byte {offset}"));
        }
        self.free.push(index);
        Ok(())
    }
}

fn content(message: u64, offset: u64) -> u8 {
    (((message << 32 | offset).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 57) as u8) & 0x7f
}
