//! Starting all ranks on this host. Each takes a free port and tells it, and the launcher tells each all of them.

use std::io::{self, BufRead, BufReader, Write};
use std::net::SocketAddr;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use crate::cli::{Failure, Outcome, print};

/// Stops the ranks that are still running when it is dropped.
struct Ranks(Vec<Child>);

impl Drop for Ranks {
    fn drop(&mut self) {
        for child in &mut self.0 {
            let _ = child.kill();
            let _ = child.wait();
        }
    }
}

/// Runs this process's own command line as each rank.
pub(super) fn run(count: usize) -> Outcome {
    let failed = |error: io::Error| Failure::new(format!("cannot run the ranks: {error}"));
    let mut ranks = Ranks(Vec::new());
    for rank in 0..count {
        let mut command = Command::new(std::env::current_exe().map_err(failed)?);
        // Before the user's arguments, which may hold a `--`.
        command.args(["collective".into(), format!("--rank={rank}"), format!("--launched-among={count}")]);
        command.args(without_ranks(std::env::args_os().skip(2)));
        ranks.0.push(command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().map_err(failed)?);
    }
    let mut outputs: Vec<_> =
        ranks.0.iter_mut().filter_map(|child| child.stdout.take()).map(BufReader::new).collect();
    let mut addresses = String::new();
    for (rank, output) in outputs.iter_mut().enumerate() {
        if output.read_line(&mut addresses).map_err(failed)? == 0 {
            return Err(Failure::new(format!("rank {rank} could not start")));
        }
    }
    for input in ranks.0.iter_mut().filter_map(|child| child.stdin.as_mut()) {
        input.write_all(addresses.as_bytes()).map_err(failed)?;
    }
    let table = outputs.swap_remove(0);
    std::thread::scope(|scope| {
        let relay = scope.spawn(|| table.lines().map_while(Result::ok).try_for_each(|line| print(&line)));
        supervise(ranks)?;
        relay.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

/// A launched rank's side: gives every rank's address.
pub(super) fn meet(own: SocketAddr, count: usize) -> Outcome<Vec<SocketAddr>> {
    print(&own.to_string())?;
    let peers: Vec<_> = io::stdin().lines().take(count).map_while(|line| line.ok()?.parse().ok()).collect();
    if peers.len() < count {
        return Err(Failure::new("the launcher has gone"));
    }
    // Standard input ends when the launcher does, however it goes, and no rank should outlive it.
    std::thread::spawn(|| {
        let _ = io::copy(&mut io::stdin(), &mut io::sink());
        std::process::exit(1);
    });
    Ok(peers)
}

fn supervise(mut ranks: Ranks) -> Outcome {
    loop {
        let mut running = false;
        for (rank, child) in ranks.0.iter_mut().enumerate() {
            match child
                .try_wait()
                .map_err(|error| Failure::new(format!("cannot wait for rank {rank}: {error}")))?
            {
                Some(status) if !status.success() => {
                    return Err(Failure::new(format!("rank {rank} failed ({status})")));
                }
                status => running |= status.is_none(),
            }
        }
        if !running {
            return Ok(());
        }
        std::thread::sleep(Duration::from_millis(20));
    }
}

fn without_ranks(mut arguments: impl Iterator<Item = std::ffi::OsString>) -> Vec<std::ffi::OsString> {
    let mut kept = Vec::new();
    while let Some(argument) = arguments.next() {
        if argument == "--ranks" {
            arguments.next();
        } else if !argument.as_encoded_bytes().starts_with(b"--ranks=") {
            kept.push(argument);
        }
    }
    kept
}
