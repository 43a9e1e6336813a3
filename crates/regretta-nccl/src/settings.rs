//! Reads the plugin's settings from the environment.

use std::path::PathBuf;

use regretta_net::{Adapter, Config, DataPath, LinkLayer};

use crate::failure::{Failure, Result};
use crate::hca::Filter;

const PREFIX: &str = "REGRETTA_NET_";

/// Each is the option of `Config::set` that has its name.
const NAMES: [&str; 12] = [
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
    "NUMA",
];

/// NCCL's own variables, and the options that they set.
const NCCL_OPTIONS: [(&str, &str); 5] = [
    ("NCCL_IB_TC", "traffic-class"),
    ("NCCL_IB_SL", "service-level"),
    ("NCCL_IB_PKEY", "pkey-index"),
    ("NCCL_IB_GID_INDEX", "gid-index"),
    ("NCCL_IB_PCI_RELAXED_ORDERING", "relaxed-ordering"),
];

/// A rank sends and receives at once, which is more than one thread keeps up with.
const DEFAULT_ENGINES: usize = 2;

/// InfiniBand's switches route by the destination's LID, so more queue pairs would find no more ways.
const INFINIBAND_PATHS: usize = 4;

pub(crate) struct Settings {
    /// What holds for UDP and RDMA alike.
    pub(crate) config: Config,
    /// `None` leaves the choice to what the host has.
    pub(crate) data_path: Option<DataPath>,
    pub(crate) selection: Option<Selection>,
    pub(crate) gpu_direct: bool,
    /// The variables that are set, for the log.
    pub(crate) given: Vec<String>,
}

/// The variable that picks adapters.
pub(crate) struct Selection {
    /// `NAME=VALUE`, for errors.
    pub(crate) given: String,
    /// In the form of `NCCL_IB_HCA`.
    list: String,
    /// Whether UDP may not take the place of what it names.
    is_binding: bool,
}

impl Settings {
    pub(crate) fn read() -> Result<Self> {
        let config = Config::default().engines(DEFAULT_ENGINES);
        let selection = variable("NCCL_IB_HCA").map(|list| Selection {
            given: format!("NCCL_IB_HCA={list}"),
            list,
            is_binding: false,
        });
        let mut settings = Self { config, data_path: None, selection, gpu_direct: false, given: Vec::new() };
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
        } else if variable("NCCL_IB_DISABLE").is_some_and(|value| value != "0") {
            settings.data_path.get_or_insert(DataPath::Udp);
        }
        Ok(settings)
    }

    pub(crate) fn requires_rdma(&self) -> bool {
        self.data_path.is_some_and(|data_path| data_path != DataPath::Udp)
            || self.selection.as_ref().is_some_and(|selection| selection.is_binding)
    }

    pub(crate) fn filter(&self) -> Result<Filter> {
        Filter::parse(self.selection.as_ref().map_or("", |selection| &selection.list))
    }

    /// The settings of an adapter's transport. NCCL's variables are read only now, so none of them can fail UDP.
    pub(crate) fn rdma_config(&self, adapter: &Adapter, data_path: DataPath) -> Result<Config> {
        let mut config = self.config.clone().data_path(data_path).device(adapter.to_string());
        config = config.gpu_direct(self.gpu_direct && data_path != DataPath::Ud);
        if adapter.link_layer == LinkLayer::InfiniBand && variable("REGRETTA_NET_PATHS").is_none() {
            config = config.paths(INFINIBAND_PATHS);
        }
        for (name, option) in NCCL_OPTIONS {
            // Sites set it for their RoCE ports, and NCCL ignores it on others.
            if option == "gid-index" && adapter.link_layer != LinkLayer::Roce {
                continue;
            }
            let Some(text) = nccl_variable(name) else { continue };
            let refuse = |problem: String| Failure::usage(format!("{name}={text}: {problem}"));
            let number = c_integer(&text).ok_or_else(|| refuse("write a whole number".into()))?;
            // NCCL's 2 is "where the device has it", which is what `on` means here.
            let number = if option == "relaxed-ordering" { number.min(1) } else { number };
            config = config.set(option, &number.to_string()).map_err(|error| refuse(error.to_string()))?;
        }
        Ok(config)
    }

    /// The option that a communicator's traffic class sets. As in NCCL, a variable for it comes first.
    pub(crate) fn class_option(&self, link_layer: LinkLayer) -> Option<&'static str> {
        let (name, option) = match link_layer {
            LinkLayer::InfiniBand => ("NCCL_IB_SL", "service-level"),
            LinkLayer::Roce => ("NCCL_IB_TC", "traffic-class"),
            _ => return None,
        };
        nccl_variable(name).is_none().then_some(option)
    }

    fn with(mut self, name: &str, value: &str) -> Result<Self> {
        match name {
            "DATA_PATH" if value.eq_ignore_ascii_case("auto") => {}
            "DATA_PATH" => {
                let unknown = |_| Failure::usage("choose auto, udp, uc, rc or ud");
                self.data_path = Some(value.parse().map_err(unknown)?);
            }
            "DEVICE" => {
                let given = format!("{PREFIX}DEVICE={value}");
                self.selection = Some(Selection { given, list: format!("={value}"), is_binding: true });
            }
            "GPU_DIRECT" => {
                self.gpu_direct = match value.to_ascii_lowercase().as_str() {
                    "on" | "1" => true,
                    "off" | "0" => false,
                    _ => return Err(Failure::usage("write on or off")),
                };
            }
            _ if NAMES.contains(&name) => {
                let option = name.to_ascii_lowercase().replace('_', "-");
                let config = self.config.set(&option, value);
                self.config = config.map_err(|error| Failure::usage(error.to_string()))?;
            }
            _ => {
                let names = NAMES.join(", ");
                return Err(Failure::usage(format!(
                    "there is no such setting; {PREFIX} goes on with {names} or GPU_DIRECT"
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

/// Where sysfs is mounted. libibverbs goes by the same variable.
pub(crate) fn sysfs() -> PathBuf {
    variable("SYSFS_PATH").unwrap_or_else(|| "/sys".into()).into()
}

/// An empty one counts as not set.
pub(crate) fn variable(name: &str) -> Option<String> {
    let value = std::env::var_os(name)?.to_string_lossy().trim().to_owned();
    (!value.is_empty()).then_some(value)
}

/// To NCCL, -1 is not set either.
fn nccl_variable(name: &str) -> Option<String> {
    variable(name).filter(|value| value != "-1")
}

/// Reads a number as NCCL does: `0x` in front is hexadecimal, and `0` octal.
fn c_integer(text: &str) -> Option<u32> {
    match text.strip_prefix("0x").or(text.strip_prefix("0X")) {
        Some(digits) => u32::from_str_radix(digits, 16).ok(),
        None => u32::from_str_radix(text, if text.starts_with('0') { 8 } else { 10 }).ok(),
    }
}
