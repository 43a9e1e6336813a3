//! The library on InfiniBand, RoCE and EFA devices, which `libibverbs.c` stands in for.

mod devices;
mod faults;
mod gpu;
mod host;
mod setup;

use std::process::Command;
use std::sync::Mutex;
use std::time::{Duration, Instant};
use std::{env, thread};

use regretta_net::{Config, DataPath, Transport};

use crate::common::{Connection, LOOPBACK, PATIENCE};

static LOG: Log = Log(Mutex::new(Vec::new()));

struct Log(Mutex<Vec<String>>);

impl log::Log for Log {
    fn enabled(&self, _: &log::Metadata<'_>) -> bool {
        true
    }

    fn log(&self, record: &log::Record<'_>) {
        self.0.lock().unwrap().push(record.args().to_string());
    }

    fn flush(&self) {}
}

/// A process loads one libibverbs, so the test runs itself again in one that has the mock with `devices`.
fn on_host(devices: &str, variables: &[(&str, &str)], test: impl FnOnce()) {
    if env::var_os("MOCK_DEVICES").is_some() {
        log::set_logger(&LOG).unwrap();
        log::set_max_level(log::LevelFilter::Warn);
        return test();
    }
    let root = tempfile::tempdir().unwrap();
    let mut command = Command::new(env::current_exe().unwrap());
    command.args(["--exact", thread::current().name().unwrap()]);
    command.envs(host::variables(root.path(), devices)).envs(variables.iter().copied());
    let output = command.output().unwrap();
    let printed = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success() && printed.contains("1 passed"), "{}\n{printed}", output.status);
}

fn warnings() -> Vec<String> {
    LOG.0.lock().unwrap().clone()
}

#[track_caller]
fn wait_until(condition: impl Fn() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < PATIENCE, "{:?}", warnings());
        thread::sleep(Duration::from_millis(1));
    }
}

fn rc() -> Config {
    Config::default().data_path(DataPath::Rc).paths(4)
}

fn open(device: &str, config: &Config) -> regretta_net::Result<Transport> {
    Transport::new(LOOPBACK, &config.clone().device(device))
}

/// From the device `a` to the device `b`.
fn connect(config: &Config) -> Connection {
    Connection::between(open("a", config).unwrap(), open("b", config).unwrap())
}
