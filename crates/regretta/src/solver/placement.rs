//! Which engine holds a solve, and for [`Device::Auto`] its move to the GPU and perhaps back.
//!
//! The sequence plan's engines agree bit for bit, so its solves move by the clock. The range plan's engines round
//! differently, so a spot's device follows from its size and its stop conditions alone, and a run repeats.

use super::compiled::{Compiled, Hardware};
use super::forecast::{self, SpotShape, TreeShape};
use super::solvable::{Compile, Rebuild, SharedEngine};
use crate::engine::{Engine, gpu};
use crate::{Device, Error, Result, Stop};

/// A shorter stretch says too little of an engine's speed.
const TRIAL_SECONDS: f64 = 0.01;

pub(super) struct Placement<G: Compile> {
    pub engine: SharedEngine<G>,
    pub device: Device,
    /// What the user should hear of, such as why a GPU that would have paid was not used.
    pub warnings: Vec<String>,
    mobility: Mobility,
}

/// What may move a solve to another device.
#[derive(Clone, Copy)]
pub(crate) enum Mobility {
    /// A game tree on the CPU moves once its measured pace says that this pays.
    ByClock(TreeShape),
    /// It has just moved to the GPU, which must beat the CPU's seconds an iteration.
    OnTrial(f64),
    /// A spot on the CPU moves before a run that is sure to be long.
    BySize(SpotShape),
    Fixed,
}

impl<G: Compile> Placement<G> {
    /// Places a solve that stays where it is.
    pub(super) fn fixed(engine: Box<G::Engine>, device: Device) -> Self {
        Self { engine: SharedEngine::new(engine), device, warnings: Vec::new(), mobility: Mobility::Fixed }
    }

    pub(super) fn new(compiled: &Compiled<G>, asked: Device) -> Result<Self> {
        let device = match asked {
            Device::Auto => return Self::automatic(compiled),
            Device::Cuda(_) => Device::Cuda(gpu::ordinal(asked, compiled.local_rank)),
            Device::Cpu | Device::Reference => asked,
        };
        Ok(Self::fixed(engine_on(device, compiled)?, device))
    }

    fn automatic(compiled: &Compiled<G>) -> Result<Self> {
        let mut mobility = G::mobility(compiled);
        let mut warnings = Vec::new();
        if matches!(mobility, Mobility::BySize(shape) if shape.gpu_pays(forecast::SPOT_ITERATIONS)) {
            match try_gpu(compiled) {
                Ok((engine, device)) => return Ok(Self::fixed(engine, device)),
                Err(warning) => warnings.extend(warning),
            }
            mobility = Mobility::Fixed;
        }
        if !compiled.memory.has_room_to_move {
            mobility = Mobility::Fixed;
        }
        Ok(Self { engine: SharedEngine::new(compiled.on_cpu()?), device: Device::Cpu, warnings, mobility })
    }

    /// Adds a warning, unless it is there already.
    pub(super) fn warn(&mut self, warning: String) {
        if !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }

    /// Moves a small spot if a run towards `stop` is sure to be long.
    pub(super) fn before_run(&mut self, compiled: &Compiled<G>, stop: &Stop) -> Result<()> {
        let Mobility::BySize(shape) = self.mobility else { return Ok(()) };
        let done = self.engine.lock().iteration();
        if shape.gpu_pays(forecast::spot_iterations(&compiled.game, shape.work, stop) - done as f64) {
            self.move_to_gpu(compiled, Mobility::Fixed)?;
        }
        Ok(())
    }

    /// Moves a game tree if that pays for the `remaining` iterations, at the pace of the last stretch.
    pub(super) fn after_stretch(&mut self, compiled: &Compiled<G>, pace: Pace, remaining: f64) -> Result<()> {
        if pace.seconds < TRIAL_SECONDS {
            return Ok(());
        }
        let each = pace.seconds_each();
        match self.mobility {
            Mobility::ByClock(shape) if shape.gpu_pays(remaining, each) => {
                self.move_to_gpu(compiled, Mobility::OnTrial(each))
            }
            Mobility::OnTrial(on_cpu) => {
                self.mobility = Mobility::Fixed;
                if each > on_cpu { self.move_to(compiled, compiled.on_cpu()?, Device::Cpu) } else { Ok(()) }
            }
            Mobility::ByClock(_) | Mobility::BySize(_) | Mobility::Fixed => Ok(()),
        }
    }

    /// Gives the solve an engine in the precision of `compiled`. On an error the solve stays whole, as it was.
    pub(super) fn rebuild(&mut self, compiled: &Compiled<G>, how: Rebuild) -> Result<()> {
        let engine = G::rebuild(compiled, self.device, &mut **self.engine.lock(), how)?;
        self.engine = SharedEngine::new(engine);
        Ok(())
    }

    fn move_to_gpu(&mut self, compiled: &Compiled<G>, then: Mobility) -> Result<()> {
        match try_gpu(compiled) {
            Ok((engine, device)) => {
                self.mobility = then;
                self.move_to(compiled, engine, device)
            }
            Err(warning) => {
                self.mobility = Mobility::Fixed;
                if let Some(warning) = warning {
                    self.warn(warning);
                }
                Ok(())
            }
        }
    }

    /// On an error the solve stays whole, where it was.
    fn move_to(&mut self, compiled: &Compiled<G>, mut engine: Box<G::Engine>, device: Device) -> Result<()> {
        let iterations = self.engine.lock().iteration();
        if iterations > 0 {
            G::copy_state(compiled, &mut **self.engine.lock(), &mut *engine)?;
        }
        tracing::debug!(iterations, "moved from {} to {device}", self.device);
        self.engine = SharedEngine::new(engine);
        self.device = device;
        Ok(())
    }
}

/// How long a stretch of iterations took.
#[derive(Debug, Clone, Copy)]
pub(super) struct Pace {
    pub iterations: u64,
    pub seconds: f64,
}

impl Pace {
    pub(super) fn seconds_each(self) -> f64 {
        self.seconds / self.iterations as f64
    }
}

/// Implements [`Compile::rebuild`] for a solve in one process.
pub(super) fn rebuild<G: Compile>(
    compiled: &Compiled<G>,
    device: Device,
    old: &mut G::Engine,
    how: Rebuild,
) -> Result<Box<G::Engine>> {
    if how == Rebuild::Restart {
        return engine_on(device, compiled);
    }
    compiled.memory.check_widening()?;
    let mut engine = engine_on(device, compiled)?;
    G::copy_state(compiled, old, &mut *engine)?;
    Ok(engine)
}

fn engine_on<G: Compile>(device: Device, compiled: &Compiled<G>) -> Result<Box<G::Engine>> {
    match device {
        Device::Cuda(ordinal) => compiled.on_gpu(&gpu::open(ordinal)?),
        Device::Reference => compiled.engine(Hardware::Reference),
        Device::Cpu | Device::Auto => compiled.on_cpu(),
    }
}

/// Returns the warning for a GPU that [`Device::Auto`] would have taken.
pub(super) fn gpu_passed_over(cause: &Error) -> String {
    format!("solving on the CPU: {cause}")
}

/// Returns an engine on the first GPU, or what to tell the user. Most machines have no GPU, which is worth no word.
fn try_gpu<G: Compile>(compiled: &Compiled<G>) -> Result<(Box<G::Engine>, Device), Option<String>> {
    let ordinal = gpu::ordinal(Device::Auto, compiled.local_rank);
    let warning = |error: Error| Some(gpu_passed_over(&error));
    let gpu = gpu::open_if_present(ordinal).map_err(warning)?.ok_or(None)?;
    let engine = compiled.on_gpu(&gpu).map_err(warning)?;
    Ok((engine, Device::Cuda(ordinal)))
}
