//! Reads the plugin's settings from the environment.

use regretta_net::{Config, DataPath};

use crate::failure::{Failure, Result};

const PREFIX: &str = "REGRETTA_NET_";

/// Each is the option of the command `regretta-net` that has its name.
const NAMES: [&str; 11] = [
    "DATA_PATH",
    "DEVICE",
    "PATHS",
    "PATH_CHOICE",
    "CC",
    "CHUNK_SIZE",
    "ENGINES",
    "MTU",
    "LINK_RATE",
    "TIMEOUT",
    "DROP_RATE",
];

/// The RDMA data path that is taken unasked. Unlike UC it keeps buffers safe on a network that reorders.
pub(crate) const DEFAULT_RDMA: DataPath = DataPath::Rc;

/// A rank sends and receives at once, which is more than one thread keeps up with.
const DEFAULT_ENGINES: usize = 2;

pub(crate) struct Settings {
    pub(crate) config: Config,
    /// `None` leaves the choice to what the host has.
    pub(crate) data_path: Option<DataPath>,
    /// The variables that are set, for the log.
    pub(crate) given: Vec<String>,
}

impl Settings {
    pub(crate) fn read() -> Result<Self> {
        let config = Config::default().engines(DEFAULT_ENGINES);
        let mut settings = Self { config, data_path: None, given: Vec::new() };
        for (name, value) in std::env::vars_os() {
            let name = name.to_string_lossy();
            let value = value.to_string_lossy();
            if let Some(short) = name.strip_prefix(PREFIX)
                && !value.trim().is_empty()
            {
                let given = format!("{name}={value}");
                settings = settings.with(short, value.trim()).map_err(|failure| failure.within(&given))?;
                settings.given.push(given);
            }
        }
        settings.given.sort();
        if variable("REGRETTA_NET_DEVICE").is_some() {
            if settings.data_path == Some(DataPath::Udp) {
                return Err(Failure::usage(
                    "REGRETTA_NET_DEVICE names an RDMA device, but REGRETTA_NET_DATA_PATH is udp; unset one",
                ));
            }
            settings.data_path.get_or_insert(DEFAULT_RDMA);
        } else if variable("NCCL_IB_DISABLE").is_some_and(|value| value != "0") {
            settings.data_path.get_or_insert(DataPath::Udp);
        }
        Ok(settings)
    }

    fn with(mut self, name: &str, value: &str) -> Result<Self> {
        match name {
            "DATA_PATH" if value.eq_ignore_ascii_case("auto") => {}
            "DATA_PATH" => {
                let unknown = |_| Failure::usage("choose auto, udp, uc, rc or ud");
                self.data_path = Some(value.parse().map_err(unknown)?);
            }
            _ if NAMES.contains(&name) => {
                let option = name.to_ascii_lowercase().replace('_', "-");
                let config = self.config.set(&option, value);
                self.config = config.map_err(|error| Failure::usage(error.to_string()))?;
            }
            _ => {
                let names = NAMES.join(", ");
                return Err(Failure::usage(format!(
                    "there is no such setting; {PREFIX} goes on with {names}"
                )));
            }
        }
        Ok(self)
    }
}

/// Whether NCCL, from version 9 of the interface on, marks the receives that a GPU watches.
pub(crate) fn nccl_marks_receives() -> bool {
    variable("NCCL_NET_OPTIONAL_RECV_COMPLETION").is_none_or(|value| value == "1")
}

/// An empty one counts as not set.
pub(crate) fn variable(name: &str) -> Option<String> {
    let value = std::env::var_os(name)?.to_string_lossy().trim().to_owned();
    (!value.is_empty()).then_some(value)
}
