//! The crate's errors.

/// The result of this crate's operations.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The way out of a fork.
const SPAWN: &str = "start worker processes afresh, in Python with `multiprocessing.get_context(\"spawn\")`";

/// What went wrong, and in which operation or node.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The driver's library is missing.
    #[error("no NVIDIA driver was found; install R550 (CUDA 12.4) or later")]
    NoDriver,

    /// What was found in the driver's place is the toolkit's stub, which serves only for linking.
    #[error("{path} is the CUDA toolkit's stub, and {}", if *may_hide_driver {
        "hides any NVIDIA driver; take its folder out of LD_LIBRARY_PATH"
    } else {
        "no NVIDIA driver was found; install R550 (CUDA 12.4) or later"
    })]
    #[non_exhaustive]
    StubDriver {
        /// The stub's file.
        path: String,
        /// Whether it has the driver's own name, so that a driver later in the search path is never seen.
        may_hide_driver: bool,
    },

    /// The driver's library is there, but does not load.
    #[error("the NVIDIA driver does not load ({cause}); install it again")]
    #[non_exhaustive]
    BrokenDriver {
        /// The loader's words.
        cause: String,
    },

    /// This process is a fork of one in which this crate had started the driver.
    #[error("CUDA cannot be used in a fork of a process that had started it; {}", SPAWN)]
    Forked,

    /// The driver failed to start and gave no cause, as it does in a fork of a process that had started it.
    #[error("CUDA did not start (error 3), as happens in a fork of a process that had started it; {}", SPAWN)]
    NotStarted,

    /// The driver predates CUDA 12.4.
    #[error("the NVIDIA driver supports only CUDA {}.{}; install R550 (CUDA 12.4) or later", found.0, found.1)]
    #[non_exhaustive]
    DriverTooOld {
        /// The major and minor CUDA version that it supports.
        found: (u32, u32),
    },

    /// The driver's library lacks a function that its version should have.
    #[error("the NVIDIA driver lacks `{symbol}`; install R550 (CUDA 12.4) or later")]
    #[non_exhaustive]
    MissingSymbol {
        /// The function.
        symbol: &'static str,
    },

    /// The graph needs something that came with a later driver than the one installed. It still runs eagerly.
    #[error("node `{node}`: {feature} needs CUDA {}.{}, and the driver has {}.{}; update the driver", needs.0, needs.1, found.0, found.1)]
    #[non_exhaustive]
    Unsupported {
        /// The node's name.
        node: String,
        /// What the driver lacks.
        feature: &'static str,
        /// The major and minor CUDA version that has it.
        needs: (u32, u32),
        /// That of the driver.
        found: (u32, u32),
    },

    /// There is a driver, but it sees no GPU.
    #[error("the NVIDIA driver sees no GPU; check `nvidia-smi` and CUDA_VISIBLE_DEVICES")]
    NoDevice,

    /// No GPU has this ordinal.
    #[error("there is no GPU {ordinal}; the driver sees {count}, numbered from 0")]
    #[non_exhaustive]
    BadOrdinal {
        /// The ordinal asked for.
        ordinal: usize,
        /// How many GPUs there are.
        count: usize,
    },

    /// Device memory ran out. The GPU stays usable.
    #[error("the GPU ran out of memory while {operation}")]
    #[non_exhaustive]
    OutOfMemory {
        /// What needed the memory.
        operation: String,
    },

    /// The driver could not compile a module.
    #[error("the PTX does not load: {log}")]
    #[non_exhaustive]
    InvalidPtx {
        /// The reason, with the log of the driver's compiler.
        log: String,
    },

    /// A kernel cannot be declared.
    #[error("kernel `{kernel}`: {problem}")]
    #[non_exhaustive]
    InvalidKernel {
        /// The name asked for.
        kernel: String,
        /// Why not.
        problem: String,
    },

    /// A read or write reaches past the end of a buffer.
    #[error("cannot {operation} {count} elements at offset {offset} of a buffer of {len}")]
    #[non_exhaustive]
    OutOfBounds {
        /// "read", "write" or "slice".
        operation: &'static str,
        /// The first element.
        offset: usize,
        /// How many elements.
        count: usize,
        /// The buffer's length.
        len: usize,
    },

    /// A node was refused. The graph is as it was before.
    #[error("node `{node}`: {problem}")]
    #[non_exhaustive]
    InvalidNode {
        /// The node's name.
        node: String,
        /// Why.
        problem: String,
    },

    /// Buffers, kernels and the GPU that runs them do not all come from one [`Gpu::open`](crate::Gpu::open).
    #[error("node `{node}` uses a buffer or kernel of another GPU; take all from clones of one `Gpu`")]
    #[non_exhaustive]
    OtherGpu {
        /// The node's name.
        node: String,
    },

    /// An edge was refused. The graph is as it was before.
    #[error("the edge would close a cycle: `{}` -> `{}`", nodes.join("` -> `"), nodes.first().map_or("", String::as_str))]
    #[non_exhaustive]
    Cycle {
        /// The names of the nodes on the cycle.
        nodes: Vec<String>,
    },

    /// Another library's work failed, or did what a capture cannot record. The GPU stays usable.
    #[error("capturing `{node}`: {problem}")]
    #[non_exhaustive]
    Capture {
        /// The name of the node or the recording.
        node: String,
        /// Why.
        problem: String,
    },

    /// This crate was called where CUDA forbids it.
    #[error("the GPU cannot be used from within {inside}; do that before or after it")]
    #[non_exhaustive]
    Forbidden {
        /// "a host callback" or "a capture".
        inside: &'static str,
    },

    /// A host node panicked. The next call that waits for the GPU's stream reports it, once. The nodes after it still
    /// run, but an eager run ends at its next loop or branch.
    #[error("node `{node}` panicked: {message}")]
    #[non_exhaustive]
    CallbackPanicked {
        /// The node's name.
        node: String,
        /// What it panicked with.
        message: String,
    },

    /// A graph gave one result eagerly and another replayed, as it may if an edge is missing.
    #[error("a replay and an eager run differ at byte {byte} of a buffer that node `{node}` writes")]
    #[non_exhaustive]
    Mismatch {
        /// The last node that writes the buffer.
        node: String,
        /// The first byte that differs.
        byte: usize,
    },

    /// Something other than a node was asked for that cannot be.
    #[error("{problem}")]
    #[non_exhaustive]
    Invalid {
        /// What and why.
        problem: String,
    },

    /// Any other failure in the driver. A kernel's fault shows up in the next call that waits for it.
    #[error("CUDA failed while {operation}: {description}")]
    #[non_exhaustive]
    Driver {
        /// What was being done.
        operation: String,
        /// The `CUresult`.
        code: u32,
        /// The driver's words for it.
        description: String,
    },
}

/// What a panic said, if that was a text.
pub(crate) fn panic_message(payload: &(dyn std::any::Any + Send)) -> String {
    let text =
        payload.downcast_ref::<&str>().copied().or(payload.downcast_ref::<String>().map(String::as_str));
    text.unwrap_or("no message").to_owned()
}

impl Error {
    /// Whether the machine has no driver or no GPU at all. Every other failure to open a GPU is about one that may
    /// be there, so a program that falls back to the CPU should tell its user of it.
    pub fn is_absence(&self) -> bool {
        matches!(self, Self::NoDriver | Self::NoDevice | Self::StubDriver { may_hide_driver: false, .. })
    }

    /// An [`Invalid`](Self::Invalid), with which a closure of yours can fail.
    pub fn invalid(problem: impl Into<String>) -> Self {
        Self::Invalid { problem: problem.into() }
    }

    pub(crate) fn node(name: &str, problem: impl Into<String>) -> Self {
        Self::InvalidNode { node: name.to_owned(), problem: problem.into() }
    }
}
