//! Which engine holds a solve, and for [`Device::Auto`] its move to the GPU and perhaps back.
//!
//! The sequence plan's engines agree bit for bit, so its solves move by the clock. Those of the range plan round
//! differently, so a spot's device follows from its size and its stop conditions alone, and a run repeats.

use super::cluster;
use super::forecast::{self, Shape};
use super::recipe::Recipe;
use crate::engine::{Engine, SharedEngine, gpu, range};
use crate::plan::Plan;
use crate::{Device, Error, Result, Stop};

/// A shorter stretch says too little of an engine's speed.
const TRIAL_SECONDS: f64 = 0.01;

pub(super) struct Placement {
    pub engine: SharedEngine,
    pub device: Device,
    /// For one, why a GPU that would have paid was not used.
    pub warnings: Vec<String>,
    choice: Choice,
}

#[derive(Clone, Copy)]
enum Choice {
    /// A game tree on the CPU, and free to move.
    Open(Shape),
    /// Just moved to the GPU, which must beat the CPU's seconds an iteration.
    OnTrial(f64),
    /// A spot on the CPU, and free to move before a long run.
    BySize,
    Made,
}

impl Placement {
    /// A solve that stays where it is.
    pub(super) fn fixed(engine: Box<dyn Engine>, device: Device) -> Self {
        Self { engine: SharedEngine::new(engine), device, warnings: Vec::new(), choice: Choice::Made }
    }

    pub(super) fn new(recipe: &Recipe, device: Device) -> Result<Self> {
        let on_cpu = || Ok(Self::fixed(recipe.cpu(recipe.threads())?, Device::Cpu));
        let choice = match (device, &recipe.plan) {
            (Device::Reference, _) => return Ok(Self::fixed(recipe.reference(), device)),
            (Device::Cuda(_), _) => {
                let ordinal = gpu::ordinal(device, recipe.local_rank);
                let engine = recipe.cuda(&gpu::open(ordinal)?, gpu::Tuning::default())?;
                return Ok(Self::fixed(engine, Device::Cuda(ordinal)));
            }
            (Device::Cpu, _) => return on_cpu(),
            (Device::Auto, Plan::Sequence(plan)) => Choice::Open(Shape {
                passes: recipe.algorithm.passes(plan.players).len(),
                depth: plan.depth(),
                work: plan.work(),
            }),
            (Device::Auto, Plan::Range(plan))
                if forecast::gpu_pays_for_spot(plan, forecast::SPOT_ITERATIONS) =>
            {
                return match try_gpu(recipe) {
                    Ok((engine, device)) => Ok(Self::fixed(engine, device)),
                    Err(warning) => Ok(Self { warnings: warning.into_iter().collect(), ..on_cpu()? }),
                };
            }
            (Device::Auto, Plan::Range(_)) => Choice::BySize,
        };
        Ok(Self { choice: if recipe.room_to_move { choice } else { Choice::Made }, ..on_cpu()? })
    }

    /// Adds a warning, unless it is there already.
    pub(super) fn warn(&mut self, warning: String) {
        if !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }

    /// Moves a small spot if this run is sure to be long. `percent` is its target.
    pub(super) fn consider(&mut self, recipe: &Recipe, stop: &Stop, percent: Option<f64>) -> Result<()> {
        let (Choice::BySize, Plan::Range(plan)) = (self.choice, &recipe.plan) else { return Ok(()) };
        let remaining =
            forecast::spot_iterations(plan.work(), stop, percent) - self.engine.lock().iteration() as f64;
        if forecast::gpu_pays_for_spot(plan, remaining) {
            self.move_to_gpu(recipe, Choice::Made)
        } else {
            Ok(())
        }
    }

    /// Moves a game tree if that pays, given a stretch of `count` iterations that took `seconds`.
    pub(super) fn reconsider(
        &mut self,
        recipe: &Recipe,
        count: u64,
        seconds: f64,
        remaining: f64,
    ) -> Result<()> {
        let each = seconds / count as f64;
        match self.choice {
            _ if seconds < TRIAL_SECONDS => Ok(()),
            Choice::Open(shape) if shape.gpu_pays(remaining, each) => {
                self.move_to_gpu(recipe, Choice::OnTrial(each))
            }
            Choice::OnTrial(cpu) => {
                self.choice = Choice::Made;
                if each > cpu { self.move_to(recipe.cpu(recipe.threads())?, Device::Cpu) } else { Ok(()) }
            }
            Choice::Open(_) | Choice::BySize | Choice::Made => Ok(()),
        }
    }

    /// Moves a spot to an engine for `wide` on the same device. On an error the solve stays whole, where it was.
    pub(super) fn widen(&mut self, wide: &Recipe) -> Result<()> {
        let mut narrow = self.engine.lock();
        let engine = match &wide.ranks {
            Some(ranks) => cluster::widen(ranks, wide, self.device, &mut **narrow)?,
            None => {
                wide.widening.check()?;
                let mut engine = engine_on(self.device, wide)?;
                range::copy_state(&wide.plan, &wide.algorithm.rule, &mut **narrow, &mut *engine)?;
                engine
            }
        };
        drop(narrow);
        self.engine = SharedEngine::new(engine);
        Ok(())
    }

    /// Replaces the engine by a fresh one for `recipe` on the same device.
    pub(super) fn renew(&mut self, recipe: &Recipe) -> Result<()> {
        self.engine = SharedEngine::new(engine_on(self.device, recipe)?);
        Ok(())
    }

    fn move_to_gpu(&mut self, recipe: &Recipe, then: Choice) -> Result<()> {
        match try_gpu(recipe) {
            Ok((engine, device)) => {
                self.choice = then;
                self.move_to(engine, device)
            }
            Err(warning) => {
                self.choice = Choice::Made;
                if let Some(warning) = warning {
                    self.warn(warning);
                }
                Ok(())
            }
        }
    }

    /// On an error the solve stays whole, where it was.
    fn move_to(&mut self, mut engine: Box<dyn Engine>, device: Device) -> Result<()> {
        if self.engine.lock().iteration() > 0 {
            engine.set_state(&self.engine.lock().state()?)?;
        }
        (self.engine, self.device) = (SharedEngine::new(engine), device);
        Ok(())
    }
}

fn engine_on(device: Device, recipe: &Recipe) -> Result<Box<dyn Engine>> {
    match device {
        Device::Cuda(ordinal) => recipe.cuda(&gpu::open(ordinal)?, gpu::Tuning::default()),
        Device::Reference => Ok(recipe.reference()),
        Device::Cpu | Device::Auto => recipe.cpu(recipe.threads()),
    }
}

/// The warning for a GPU that [`Device::Auto`] would have taken.
pub(super) fn gpu_passed_over(cause: &Error) -> String {
    format!("solving on the CPU: {cause}")
}

/// An engine on the first GPU, or what to tell the user. Most machines have none, which is worth no word.
fn try_gpu(recipe: &Recipe) -> Result<(Box<dyn Engine>, Device), Option<String>> {
    let ordinal = gpu::ordinal(Device::Auto, recipe.local_rank);
    let warning = |error: Error| Some(gpu_passed_over(&error));
    let gpu = gpu::open_if_present(ordinal).map_err(warning)?.ok_or(None)?;
    let engine = recipe.cuda(&gpu, gpu::Tuning::default()).map_err(warning)?;
    Ok((engine, Device::Cuda(ordinal)))
}
