//! How a game is solved: the choices of algorithm and of hardware, and when to stop.

mod stop;

use std::fmt;
use std::num::NonZeroUsize;
use std::str::FromStr;

use crate::{Error, Limits, Result, Rule};
pub use stop::{Stop, StoppedBy, Target};

/// The options of a [`Solver`](crate::Solver). Start from the default and set fields.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Options {
    /// The update rule. `None` picks the one measured to be fastest on games like this one.
    pub rule: Option<Rule>,
    /// The order in which players update.
    pub updates: Updates,
    /// Which strategy is evaluated and reported.
    pub strategy: Strategy,
    /// The width of regrets and values. `None` picks [`Precision::F64`] for a game tree, and is automatic for a hold'em
    /// spot: a large flop or turn starts in [`Precision::Bits16`] unless its target is too fine for that, and any other
    /// in [`Precision::F32`]. It widens, up to `f64`, if rounding holds it back.
    pub precision: Option<Precision>,
    /// What becomes of a game in which a player forgets, if it is loaded with these options. `None` refuses a Gambit file,
    /// and refines any other game.
    pub recall: Option<Recall>,
    /// Where to solve. On a game tree, every choice but [`Device::Reference`] gives the same result, bit for bit.
    pub device: Device,
    /// The most CPU threads to use. `None` allows as many as the process has cores.
    pub threads: Option<NonZeroUsize>,
    /// A solve past these is refused.
    pub limits: Limits,
    /// How many ranks of a job come before this one on its host.
    pub(crate) local_rank: usize,
    /// The precision that a spot with none starts in, because the solve that it resumes has come to that.
    pub(crate) resumed_precision: Option<Precision>,
    /// What the first run is after, so that a sharded or resumed solve can start in the precision that it needs.
    pub(crate) first_stop: Option<Stop>,
}

impl Options {
    /// The default with these limits. Unlike the default, it does not ask the system for its memory.
    pub fn with_limits(limits: Limits) -> Self {
        Self {
            rule: None,
            updates: Updates::default(),
            strategy: Strategy::default(),
            precision: None,
            recall: None,
            device: Device::default(),
            threads: None,
            limits,
            local_rank: 0,
            resumed_precision: None,
            first_stop: None,
        }
    }

    pub(crate) fn max_threads(&self) -> usize {
        self.threads.or_else(|| std::thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get)
    }
}

impl Rule {
    /// The rule for a hold'em spot if none is named. It takes the fewest iterations, and stores no prediction, which
    /// would take half as much memory again.
    pub const SPOT_DEFAULT: Self = Self { tremble: 1.0, ..Self::LADCFR };

    /// Returns the rule for a game tree if none is named. It is the first by both its mean and its worst time to a
    /// target, in the races of `benchmarks/rules.py`.
    pub fn tree_default(updates: Updates) -> Self {
        let rule = match updates {
            Updates::Alternating => Self::SAPCFR_PLUS,
            Updates::Simultaneous => Self::PCFR_PLUS,
        };
        Self { gamma: 4.0, tremble: 1.0, ..rule }
    }
}

/// Declares an option whose values are words, with its parser and its display.
macro_rules! words {
    ($(#[$meta:meta])* $name:ident, $what:literal { $($(#[$doc:meta])* $variant:ident = $word:literal,)* }) => {
        $(#[$meta])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum $name {
            $($(#[$doc])* $variant,)*
        }

        impl FromStr for $name {
            type Err = Error;

            fn from_str(text: &str) -> Result<Self> {
                match text.trim().to_ascii_lowercase().as_str() {
                    $($word => Ok(Self::$variant),)*
                    _ => Err(Error::input(format!("unknown {} `{text}`; choose {}", $what, [$($word),*].join(" or ")))),
                }
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(match self {
                    $(Self::$variant => $word,)*
                })
            }
        }
    };
}

words! {
    /// The order in which players update within an iteration.
    #[derive(Default)]
    Updates, "update order" {
        /// One after the other, each facing the newest strategies.
        #[default]
        Alternating = "alternating",
        /// All at once, facing the strategies of the iteration before.
        Simultaneous = "simultaneous",
    }
}

words! {
    /// Which of a solver's two strategies is evaluated and reported.
    #[derive(Default)]
    Strategy, "strategy" {
        /// The weighted average over the iterations. This is the one that CFR's guarantee is about.
        #[default]
        Average = "average",
        /// The one that the next iteration would play.
        Current = "current",
    }
}

words! {
    /// The width of regrets and values. A game tree's strategy sums are always 64 bits wide.
    Precision, "precision" {
        /// Faster and smaller. It resolves exploitability down to about 1e-7 of the payoffs, and a spot's less
        /// finely the longer it is solved.
        F32 = "f32",
        /// It resolves exploitability down to about 1e-15 of the payoffs.
        F64 = "f64",
        /// For hold'em spots only: stores 16 bits a number and computes in `f32`, in about half the memory.
        /// It keeps up with `f32` to about 0.02% of the pot.
        Bits16 = "16",
    }
}

words! {
    /// How a game is solved in which a player forgets. Either way the strategy is judged in the game with perfect recall.
    Recall, "recall" {
        /// The player remembers: an infoset is [split](crate::GameTree::refined) by the player's own earlier moves.
        Refine = "refine",
        /// The player forgets: the parts of an infoset [share one strategy](crate::GameTree::as_keyed).
        Keyed = "keyed",
    }
}

words! {
    /// What a traversal of [Monte Carlo CFR](crate::sampling) visits.
    Sampling, "sampling" {
        /// Every action of the player who learns, and one of each move of chance and the others.
        External = "external",
        /// One path from the root to a terminal.
        Outcome = "outcome",
    }
}

impl Precision {
    pub(crate) const DEFAULT: Self = Self::F64;

    /// The error for a game tree at [`Self::Bits16`].
    pub(crate) fn only_for_spots() -> Error {
        Error::input("precision 16 is for hold'em spots only; choose f32 or f64 for this game")
    }

    /// Returns the next that has more bits, or the widest.
    pub(crate) fn wider(self) -> Self {
        match self {
            Self::Bits16 => Self::F32,
            Self::F32 | Self::F64 => Self::F64,
        }
    }

    pub(crate) fn bytes(self) -> u64 {
        match self {
            Self::Bits16 => 2,
            Self::F32 => 4,
            Self::F64 => 8,
        }
    }
}

/// Where a game is solved.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Default)]
#[non_exhaustive]
pub enum Device {
    /// The first GPU if the time that it saves outweighs starting it, and otherwise the CPU.
    #[default]
    Auto,
    /// SIMD and threads. The CUDA driver is never loaded.
    Cpu,
    /// The NVIDIA GPU with this number. Without it the solve fails; it never falls back.
    Cuda(usize),
    /// The plain, slow statement of the algorithm in `f64`, against which the others are tested.
    Reference,
}

impl FromStr for Device {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.trim().to_ascii_lowercase().as_str() {
            "auto" => Ok(Self::Auto),
            "cpu" => Ok(Self::Cpu),
            "cuda" => Ok(Self::Cuda(0)),
            "reference" => Ok(Self::Reference),
            other => {
                other.strip_prefix("cuda:").and_then(|number| number.parse().ok()).map(Self::Cuda).ok_or_else(
                    || {
                        Error::input(format!(
                            "unknown device `{text}`; choose auto, cpu, cuda, cuda:N or reference"
                        ))
                    },
                )
            }
        }
    }
}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Auto => f.write_str("auto"),
            Self::Cpu => f.write_str("cpu"),
            Self::Cuda(number) => write!(f, "cuda:{number}"),
            Self::Reference => f.write_str("reference"),
        }
    }
}
