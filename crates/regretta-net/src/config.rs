//! A transport's settings.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;
use std::time::Duration;

use crate::congestion::{CongestionControl, Cubic, Eqds, Setup, Swift};
use crate::path::{PathChoice, RoundRobin, SinglePath, TwoChoices};
use crate::protocol::MAX_PATHS;
use crate::protocol::wire::DATA_HEADER;
use crate::rdma::Service;
use crate::{Error, Result, values};

const MAX_ENGINES: usize = 64;
const MAX_SERVICE_LEVEL: u8 = 15;
/// A GPU that watches its memory takes a line of so many bytes as arrived by its last word, so no chunk may split one.
const GPU_LINE: usize = 128;
const USUAL_CHUNK: usize = 32 << 10;
pub(crate) const CHUNK_SIZES: std::ops::RangeInclusive<usize> = 256..=1 << 20;
/// IPv6 promises the first.
pub(crate) const MTUS: std::ops::RangeInclusive<usize> = 1280..=65536;
const TIMEOUTS: std::ops::RangeInclusive<Duration> =
    Duration::from_millis(10)..=Duration::from_secs(24 * 3600);

/// What carries a transport's chunks. Both ends of a connection must use the same.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum DataPath {
    /// UDP, with a source port for each path.
    #[default]
    Udp,
    /// RDMA writes with an immediate, on an unreliable connected queue pair for each path.
    Uc,
    /// The same on reliable connected queue pairs.
    Rc,
    /// RDMA datagrams, gathered from the buffer, for devices that have no UC.
    Ud,
}

impl DataPath {
    /// The order is that of the variants, and gives their numbers on the wire: add to its end only.
    const ALL: [Self; 4] = [Self::Udp, Self::Uc, Self::Rc, Self::Ud];

    pub(crate) fn service(self) -> Option<Service> {
        match self {
            Self::Udp => None,
            Self::Uc => Some(Service::UnreliableConnected),
            Self::Rc => Some(Service::ReliableConnected),
            Self::Ud => Some(Service::UnreliableDatagram),
        }
    }

    pub(crate) fn writes(self) -> bool {
        matches!(self, Self::Uc | Self::Rc)
    }

    /// Its number in the handshake.
    pub(crate) fn code(self) -> u8 {
        self as u8
    }

    pub(crate) fn from_code(code: u8) -> Option<Self> {
        Self::ALL.get(usize::from(code)).copied()
    }
}

impl fmt::Display for DataPath {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(["udp", "uc", "rc", "ud"][*self as usize])
    }
}

/// Reads `udp`, `uc`, `rc` or `ud`.
impl FromStr for DataPath {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let found = Self::ALL.into_iter().find(|path| path.to_string().eq_ignore_ascii_case(name.trim()));
        found.ok_or_else(|| {
            Error::invalid(format!("there is no data path `{name}`; choose udp, uc, rc or ud"))
        })
    }
}

/// How a transport uses its RDMA device.
#[derive(Clone, Debug)]
pub(crate) struct RdmaSettings {
    pub(crate) device: Option<String>,
    pub(crate) gid_index: Option<u8>,
    pub(crate) traffic_class: Option<u8>,
    pub(crate) service_level: Option<u8>,
    pub(crate) pkey_index: Option<u16>,
    pub(crate) relaxed_ordering: bool,
    pub(crate) numa: bool,
    pub(crate) gpu_direct: bool,
}

type MakeControl = dyn Fn(&Setup) -> Box<dyn CongestionControl> + Send + Sync;
type MakeChoice = dyn Fn() -> Box<dyn PathChoice> + Send + Sync;

/// A transport's settings. [`Transport::new`](crate::Transport::new) checks them.
///
/// A connection has the paths, chunks, congestion control and path choice of its sender, and the shorter of the two
/// timeouts.
#[derive(Clone)]
#[must_use]
pub struct Config {
    pub(crate) data_path: DataPath,
    pub(crate) rdma: RdmaSettings,
    pub(crate) paths: usize,
    /// Whether the user chose `paths`. If not, an engine that has many queue pairs gives a connection fewer.
    pub(crate) paths_are_chosen: bool,
    pub(crate) engines: usize,
    chunk_size: Option<usize>,
    pub(crate) mtu: Option<usize>,
    pub(crate) link_rate: Option<u64>,
    pub(crate) timeout: Duration,
    pub(crate) drop_rate: f64,
    pub(crate) control: Arc<MakeControl>,
    pub(crate) choice: Arc<MakeChoice>,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            data_path: DataPath::Udp,
            rdma: RdmaSettings {
                device: None,
                gid_index: None,
                traffic_class: None,
                service_level: None,
                pkey_index: None,
                relaxed_ordering: true,
                numa: true,
                gpu_direct: false,
            },
            paths: 64,
            paths_are_chosen: false,
            engines: 1,
            chunk_size: None,
            mtu: None,
            link_rate: None,
            timeout: Duration::from_secs(10),
            drop_rate: 0.0,
            control: Arc::new(|setup| Box::new(Cubic::new(setup))),
            choice: Arc::new(|| Box::new(TwoChoices::default())),
        }
    }
}

impl Config {
    /// What carries the chunks: UDP by default. The others need the feature `verbs`.
    pub fn data_path(self, data_path: DataPath) -> Self {
        Self { data_path, ..self }
    }

    /// The RDMA device, such as `mlx5_0`, or with its port `mlx5_0:1`. By default it is the one that has the
    /// transport's address, or else the only active one.
    pub fn device(mut self, name: impl Into<String>) -> Self {
        self.rdma.device = Some(name.into());
        self
    }

    /// The entry of the RDMA port's GID table to send from. By default RoCE takes the transport's address if the port
    /// has it, and prefers RoCE v2 and addresses that can be routed. InfiniBand takes the first.
    pub fn gid_index(mut self, index: u8) -> Self {
        self.rdma.gid_index = Some(index);
        self
    }

    /// The traffic class of the RDMA packets that this end sends: 0 by default. On RoCE it is four times the DSCP,
    /// plus the two ECN bits.
    pub fn traffic_class(mut self, class: u8) -> Self {
        self.rdma.traffic_class = Some(class);
        self
    }

    /// The service level of the RDMA packets that this end sends, from 0 to 15: 0 by default.
    pub fn service_level(mut self, level: u8) -> Self {
        self.rdma.service_level = Some(level);
        self
    }

    /// The entry of the RDMA port's table of partition keys: 0 by default. Both ends must be in one partition.
    pub fn pkey_index(mut self, index: u16) -> Self {
        self.rdma.pkey_index = Some(index);
        self
    }

    /// Whether PCIe may reorder the RDMA device's writes to a buffer: on by default. A request is still done only
    /// when all its bytes are there.
    pub fn relaxed_ordering(mut self, on: bool) -> Self {
        self.rdma.relaxed_ordering = on;
        self
    }

    /// Whether the engines keep to the cores of the RDMA device's NUMA node: on by default. They do so only if the
    /// thread that starts them may use a core there for each.
    pub fn numa(mut self, on: bool) -> Self {
        self.rdma.numa = on;
        self
    }

    /// Whether GPU memory may be [registered](crate::Transport::register). It needs UC or RC, and is off by default,
    /// since no hardware NIC has run it.
    pub fn gpu_direct(mut self, on: bool) -> Self {
        self.rdma.gpu_direct = on;
        self
    }

    /// The paths of a connection, from 1 to 256. The default is 64, but with UC and RC an engine that has 1,024 queue
    /// pairs already gives its part of a new connection only 8.
    pub fn paths(self, paths: usize) -> Self {
        Self { paths, paths_are_chosen: true, ..self }
    }

    /// The engine threads, from 1 to 64: one by default. A connection is split over as many as get 16 of its paths
    /// each, and they take its messages in turn.
    pub fn engines(self, engines: usize) -> Self {
        Self { engines, ..self }
    }

    /// The bytes of a chunk, from 256 to 1 MiB. It is lowered to what 64 datagrams hold. By default it is 32 KiB, or
    /// one UDP datagram where the MTU holds more, as on loopback.
    pub fn chunk_size(self, chunk_size: usize) -> Self {
        Self { chunk_size: Some(chunk_size), ..self }
    }

    /// The chunk size on a way whose UDP payloads may have `datagram` bytes. Half of the kernel's work on a datagram
    /// of 32 KiB does not depend on its length, so the default leaves none half empty.
    pub(crate) fn chunk_for(&self, datagram: usize) -> u32 {
        let full = if self.data_path == DataPath::Udp { datagram - DATA_HEADER } else { 0 };
        self.chunk_size.unwrap_or(full.max(USUAL_CHUNK)) as u32
    }

    /// The longest IP packet over UDP, from 1,280 to 65,536 bytes. By default it is the route's, where the system
    /// tells it, and otherwise 1,500. The handshake falls back if packets so long do not get through.
    pub fn mtu(self, mtu: usize) -> Self {
        Self { mtu: Some(mtu), ..self }
    }

    /// The bits a second of this host's link. A receiver shares it out among [`Eqds`] senders, and [`Swift`] sets its
    /// target by it. By default it is the RDMA port's rate, or 100 Gbit/s over UDP.
    pub fn link_rate(self, bits_per_second: u64) -> Self {
        Self { link_rate: Some(bits_per_second), ..self }
    }

    /// How long a peer may be silent, or a connection attempt unanswered: 10 s by default.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// For tests: drops this share of the packets that it would send after a handshake. Writes are dropped whole.
    pub fn drop_rate(self, drop_rate: f64) -> Self {
        Self { drop_rate, ..self }
    }

    /// What makes the congestion control, such as [`Swift::new`]. The default is [`Cubic`].
    pub fn congestion_control<C: CongestionControl + 'static>(
        self,
        make: impl Fn(&Setup) -> C + Send + Sync + 'static,
    ) -> Self {
        Self { control: Arc::new(move |setup| Box::new(make(setup))), ..self }
    }

    pub(crate) fn congestion_control_named(self, name: &str) -> Result<Self> {
        match name.trim().to_ascii_lowercase().as_str() {
            "cubic" => Ok(self.congestion_control(Cubic::new)),
            "swift" => Ok(self.congestion_control(Swift::new)),
            "eqds" => Ok(self.congestion_control(Eqds::new)),
            _ => Err(Error::invalid(format!(
                "there is no congestion control `{name}`; choose cubic, swift or eqds"
            ))),
        }
    }

    /// What makes the path choice, such as `RoundRobin::default`. The default is [`TwoChoices`].
    pub fn path_choice<P: PathChoice + 'static>(self, make: impl Fn() -> P + Send + Sync + 'static) -> Self {
        Self { choice: Arc::new(move || Box::new(make())), ..self }
    }

    pub(crate) fn path_choice_named(self, name: &str) -> Result<Self> {
        match name.trim().to_ascii_lowercase().as_str() {
            "two-choices" => Ok(self.path_choice(TwoChoices::default)),
            "round-robin" => Ok(self.path_choice(RoundRobin::default)),
            "single" => Ok(self.path_choice(SinglePath::default)),
            _ => Err(Error::invalid(format!(
                "there is no path choice `{name}`; choose two-choices, round-robin or single"
            ))),
        }
    }

    /// Sets what an option of the command `regretta-net` sets, from the same text: `set("timeout", "30s")` is
    /// `--timeout 30s`, and `set("cc", "swift")` is `--cc swift`. A value that is out of range is refused at once.
    pub fn set(self, option: &str, text: &str) -> Result<Self> {
        let count = || text.trim().parse().map_err(|_| Error::invalid("write a whole number"));
        let switch = || values::switch(text).map_err(Error::invalid);
        let size = || values::size(text).map(|size| size.try_into().unwrap_or(usize::MAX));
        let config = match option {
            "data-path" => self.data_path(text.parse()?),
            "device" => self.device(text.trim()),
            "gid-index" => self.gid_index(narrow("the GID index", count()?, u8::MAX)?),
            "traffic-class" => self.traffic_class(narrow("the traffic class", count()?, u8::MAX)?),
            "service-level" => self.service_level(narrow("the service level", count()?, MAX_SERVICE_LEVEL)?),
            "pkey-index" => self.pkey_index(narrow("the partition key's index", count()?, u16::MAX)?),
            "relaxed-ordering" => self.relaxed_ordering(switch()?),
            "numa" => self.numa(switch()?),
            "gpu-direct" => self.gpu_direct(switch()?),
            "paths" => self.paths(count()?),
            "path-choice" => self.path_choice_named(text)?,
            "cc" => self.congestion_control_named(text)?,
            "chunk-size" => self.chunk_size(size().map_err(Error::invalid)?),
            "engines" => self.engines(count()?),
            "mtu" => self.mtu(count()?),
            "link-rate" => self.link_rate(values::rate(text).map_err(Error::invalid)?),
            "timeout" => self.timeout(values::duration(text).map_err(Error::invalid)?),
            "drop-rate" => self.drop_rate(values::share(text).map_err(Error::invalid)?),
            _ => return Err(Error::invalid(format!("there is no option `{option}`"))),
        };
        config.check_ranges().map(|()| config)
    }

    pub(crate) fn check(&self) -> Result<()> {
        self.check_ranges()?;
        let rdma = &self.rdma;
        let needs_rdma = [
            (rdma.device.is_some(), "a device is named"),
            (rdma.gid_index.is_some(), "a GID index is set"),
            (rdma.traffic_class.is_some(), "a traffic class is set"),
            (rdma.service_level.is_some(), "a service level is set"),
            (rdma.pkey_index.is_some(), "a partition key is set"),
        ];
        if self.data_path == DataPath::Udp
            && let Some((_, what)) = needs_rdma.iter().find(|(is_set, _)| *is_set)
        {
            return Err(Error::invalid(format!("{what}, but the data path is udp; choose uc, rc or ud")));
        }
        if rdma.gpu_direct && !self.data_path.writes() {
            return Err(Error::invalid(format!(
                "GPUDirect is on, but with the data path {} the CPU puts each datagram in its place; choose rc or uc",
                self.data_path
            )));
        }
        if rdma.gpu_direct && self.chunk_size.is_some_and(|size| !size.is_multiple_of(GPU_LINE)) {
            return Err(Error::invalid(format!(
                "with GPUDirect the chunk size must be a multiple of {GPU_LINE}"
            )));
        }
        Ok(())
    }

    fn check_ranges(&self) -> Result<()> {
        within("the number of paths", self.paths, 1..=MAX_PATHS)?;
        within("the number of engines", self.engines, 1..=MAX_ENGINES)?;
        self.chunk_size.map_or(Ok(()), |size| within("the chunk size", size, CHUNK_SIZES))?;
        self.mtu.map_or(Ok(()), |mtu| within("the MTU", mtu, MTUS))?;
        within("the service level", self.rdma.service_level.unwrap_or(0), 0..=MAX_SERVICE_LEVEL)?;
        within("the timeout", self.timeout, TIMEOUTS)?;
        within("the drop rate", self.drop_rate, 0.0..=1.0)?;
        self.link_rate
            .map_or(Ok(()), |rate| within("the link rate in bit/s", rate, 1_000_000..=100_000_000_000_000))
    }
}

fn narrow<T: TryFrom<usize> + Into<usize> + Copy>(what: &str, value: usize, most: T) -> Result<T> {
    within(what, value, 0..=most.into())?;
    Ok(T::try_from(value).unwrap_or(most))
}

pub(crate) fn within<T: PartialOrd + fmt::Debug>(
    what: &str,
    value: T,
    range: std::ops::RangeInclusive<T>,
) -> Result<()> {
    if range.contains(&value) {
        return Ok(());
    }
    Err(Error::invalid(format!(
        "{what} is {value:?}; it must be from {:?} to {:?}",
        range.start(),
        range.end()
    )))
}

impl fmt::Debug for Config {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Config")
            .field("data_path", &self.data_path)
            .field("rdma", &self.rdma)
            .field("paths", &self.paths)
            .field("engines", &self.engines)
            .field("chunk_size", &self.chunk_size)
            .field("mtu", &self.mtu)
            .field("link_rate", &self.link_rate)
            .field("timeout", &self.timeout)
            .field("drop_rate", &self.drop_rate)
            .finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_option_sets_what_its_method_sets() {
        let options = [
            ("device", "mlx5_1"),
            ("gid-index", "3"),
            ("traffic-class", "106"),
            ("service-level", "5"),
            ("pkey-index", "2"),
            ("relaxed-ordering", "off"),
            ("numa", "0"),
            ("gpu-direct", "ON"),
            ("data-path", "rc"),
            ("paths", " 7"),
            ("chunk-size", "8KiB"),
            ("engines", "3"),
            ("mtu", "9000"),
            ("link-rate", "25G"),
            ("timeout", "1.5"),
            ("drop-rate", "25%"),
        ];
        let read =
            options.iter().try_fold(Config::default(), |config, (option, text)| config.set(option, text));
        let built = Config::default().device("mlx5_1").data_path(DataPath::Rc).paths(7).chunk_size(8192);
        let built = built.gid_index(3).traffic_class(106).service_level(5).pkey_index(2);
        let built = built.relaxed_ordering(false).numa(false).gpu_direct(true);
        let built = built.engines(3).mtu(9000).link_rate(25_000_000_000);
        let built = built.timeout(Duration::from_millis(1500)).drop_rate(0.25);
        assert_eq!(format!("{:?}", read.unwrap()), format!("{built:?}"));
        for (option, text) in [
            ("paths", "257"),
            ("paths", "1.5"),
            ("cc", "reno"),
            ("speed", "1"),
            ("traffic-class", "256"),
            ("service-level", "16"),
            ("numa", "near"),
        ] {
            assert!(matches!(Config::default().set(option, text), Err(Error::Invalid { .. })), "{option}");
        }
    }
}
