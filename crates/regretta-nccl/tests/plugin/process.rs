//! Gives a test a process of its own, since the plugin reads its environment once.

use std::process::{Command, Output};
use std::time::{Duration, Instant};

const ROLE: &str = "PLUGIN_TEST_ROLE";

/// Far more than anything takes, even in the emulated guest.
const PATIENCE: Duration = Duration::from_secs(120);

/// What [`again`] has started this process as.
pub(crate) fn role() -> Option<String> {
    std::env::var(ROLE).ok()
}

/// The current test once more, on loopback, with these variables and no others of NCCL or the plugin.
pub(crate) fn again(role: &str, variables: &[(&str, &str)]) -> Command {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args([std::thread::current().name().unwrap(), "--exact", "--include-ignored", "--nocapture"]);
    for (name, _) in std::env::vars_os() {
        if ["NCCL_", "REGRETTA_NET_"].iter().any(|prefix| name.to_string_lossy().starts_with(prefix)) {
            command.env_remove(name);
        }
    }
    command.envs([(ROLE, role), ("NCCL_SOCKET_IFNAME", "=lo"), ("NCCL_IB_DISABLE", "1")]);
    command.envs(variables.iter().copied());
    command
}

/// Runs `body` in a new process. A test may call it several times, with different variables.
pub(crate) fn isolated(variables: &[(&str, &str)], body: impl FnOnce()) -> Option<Output> {
    isolated_with(variables, [], body)
}

/// The same, with `more` variables that only the first process need know.
pub(crate) fn isolated_with(
    variables: &[(&str, &str)],
    more: impl IntoIterator<Item = (&'static str, String)>,
    body: impl FnOnce(),
) -> Option<Output> {
    let name = format!("{variables:?}");
    if let Some(role) = role() {
        if role == name {
            body();
            println!("the body has run");
        }
        return None;
    }
    let output = again(&name, variables).envs(more).output().unwrap();
    let text = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes)).concat();
    assert!(
        output.status.success() && text.contains("the body has run"),
        "{name}: {}\n{text}",
        output.status
    );
    Some(output)
}

/// Polls until there is an answer.
pub(crate) fn until<T, E>(mut poll: impl FnMut() -> Result<Option<T>, E>) -> Result<T, E> {
    let start = Instant::now();
    loop {
        if let Some(answer) = poll()? {
            return Ok(answer);
        }
        assert!(start.elapsed() < PATIENCE, "no answer:\n{}", crate::nccl::log());
        std::thread::sleep(Duration::from_micros(100));
    }
}

pub(crate) fn threads() -> usize {
    std::fs::read_dir("/proc/self/task").unwrap().count()
}

/// A thread that has been joined stays listed for a moment.
pub(crate) fn await_threads(count: usize) {
    until(|| Ok::<_, ()>((threads() == count).then_some(()))).unwrap();
}
