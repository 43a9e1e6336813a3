//! Which engine holds a solve, and for [`Device::Auto`] its move to the GPU and perhaps back.
//!
//! The engines agree bit for bit, so when and whether a solve moves changes only its time.

use super::forecast::Shape;
use super::recipe::Recipe;
use crate::engine::{Engine, cuda};
use crate::{Device, Result};

/// A shorter stretch says too little of an engine's speed.
const TRIAL_SECONDS: f64 = 0.01;

pub(super) struct Placement {
    pub engine: Box<dyn Engine>,
    pub device: Device,
    /// Why a GPU that would have paid was not used.
    pub notice: Option<String>,
    choice: Choice,
}

#[derive(Clone, Copy)]
enum Choice {
    /// On the CPU, and free to move.
    Open(Shape),
    /// Just moved to the GPU, which must beat the CPU's seconds an iteration.
    OnTrial(f64),
    Made,
}

impl Placement {
    /// `room_to_move` says whether the host has the memory for two engines at once.
    pub(super) fn new(recipe: &Recipe, device: Device, room_to_move: bool) -> Result<Self> {
        let engine = match device {
            Device::Reference => recipe.reference(),
            Device::Cuda(ordinal) => recipe.cuda(&cuda::open(ordinal)?, cuda::Tuning::default())?,
            Device::Auto | Device::Cpu => recipe.cpu(recipe.max_threads)?,
        };
        if device != Device::Auto {
            return Ok(Self { engine, device, notice: None, choice: Choice::Made });
        }
        let plan = &recipe.plan;
        let shape = Shape {
            passes: recipe.algorithm.passes(plan.players).len(),
            depth: plan.depth(),
            work: plan.work(),
        };
        Ok(Self {
            engine,
            device: Device::Cpu,
            notice: None,
            choice: if room_to_move { Choice::Open(shape) } else { Choice::Made },
        })
    }

    /// Moves the solve if that pays, given a stretch of `count` iterations that took `seconds`.
    pub(super) fn reconsider(
        &mut self,
        recipe: &Recipe,
        count: u64,
        seconds: f64,
        remaining: f64,
    ) -> Result<()> {
        let each = seconds / count as f64;
        match self.choice {
            _ if seconds < TRIAL_SECONDS => {}
            Choice::Open(shape) if shape.gpu_pays(remaining, each) => {
                self.choice = Choice::Made;
                // Most machines have no GPU, which is worth no word.
                let Ok(gpu) = cuda::open(0) else { return Ok(()) };
                match self.move_to(Device::Cuda(0), || recipe.cuda(&gpu, cuda::Tuning::default())) {
                    Ok(()) => self.choice = Choice::OnTrial(each),
                    Err(error) => self.notice = Some(format!("stayed on the CPU: {error}")),
                }
            }
            Choice::OnTrial(cpu) => {
                self.choice = Choice::Made;
                if each > cpu {
                    self.move_to(Device::Cpu, || recipe.cpu(recipe.max_threads))?;
                }
            }
            Choice::Open(_) | Choice::Made => {}
        }
        Ok(())
    }

    /// On an error the solve stays whole, where it was.
    fn move_to(&mut self, device: Device, make: impl FnOnce() -> Result<Box<dyn Engine>>) -> Result<()> {
        let mut engine = make()?;
        engine.set_state(&self.engine.state()?)?;
        (self.engine, self.device) = (engine, device);
        Ok(())
    }
}
