//! A congestion control from outside the crate, after TCP Vegas: it keeps a few of its own chunks queued.
//!
//! It is raced against the default in a simulated incast, and then carries a message over real sockets.

use std::net::Ipv4Addr;
use std::time::Duration;

use regretta_net::congestion::{Acked, CongestionControl, Lost, Setup};
use regretta_net::sim::{Pattern, Scenario};
use regretta_net::{Config, Result, Transport};

/// The chunks that it aims to have waiting in queues.
const QUEUED: f64 = 1.5;

struct Vegas {
    chunk: f64,
    /// In chunks.
    window: f64,
    halved_at: Duration,
}

impl Vegas {
    fn new(setup: &Setup) -> Self {
        Self { chunk: setup.chunk_size as f64, window: 2.0, halved_at: Duration::ZERO }
    }
}

impl CongestionControl for Vegas {
    fn window(&self) -> u64 {
        (self.window * self.chunk) as u64
    }

    fn on_acked(&mut self, acked: &Acked) {
        let queued = self.window * (1.0 - acked.least_rtt.div_duration_f64(acked.smoothed_rtt));
        // A chunk a round trip, up or down.
        let step = acked.bytes as f64 / self.chunk / self.window;
        if queued > QUEUED {
            self.window = (self.window - step).max(1.0);
        } else if acked.window_limited {
            self.window += step;
        }
    }

    fn on_lost(&mut self, lost: &Lost) {
        if lost.sent_at > self.halved_at {
            self.window = (self.window / 2.0).max(1.0);
            self.halved_at = lost.now;
        }
    }
}

fn main() -> Result<()> {
    let vegas = Config::default().congestion_control(Vegas::new);

    let mut incast = Scenario::new(Pattern::Incast);
    incast.messages = 16;
    for (name, config) in [("Vegas", &vegas), ("CUBIC", &Config::default())] {
        let report = incast.run(config)?;
        println!("{name}: {:.0} Gbit/s, {} packets lost", report.goodputs[0] / 1e9, report.overflows);
    }

    let transport = Transport::new(Ipv4Addr::LOCALHOST.into(), &vegas)?;
    let listener = transport.listen(0)?;
    let mut sender = transport.connect(listener.address())?;
    let mut receiver = listener.accept()?;
    let received = receiver.receive(transport.allocate(16 << 20)?);
    sender.send(transport.allocate(16 << 20)?).wait()?;
    println!("Loopback: {} bytes, with a window of {}", received.wait()?.len(), sender.stats().window);
    Ok(())
}
