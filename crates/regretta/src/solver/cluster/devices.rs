//! Where the ranks of a sharded solve work: all on CPUs, or all on GPUs.

use std::sync::Arc;

use crate::engine::Engine;
use crate::engine::gpu::{self, Gpu, Tuning};
use crate::engine::nccl::Nccl;
use crate::ranks::Ranks;
use crate::solver::placement::gpu_passed_over;
use crate::solver::recipe::Recipe;
use crate::{Device, Error, ErrorKind, Result};

/// This rank's engine and device, and why GPUs that there are were not used. All ranks call it.
pub(super) fn engine(
    recipe: &Recipe,
    asked: Device,
    ranks: &Arc<dyn Ranks>,
) -> Result<(Box<dyn Engine>, Device, Option<String>)> {
    let mut notice = None;
    if asked != Device::Cpu {
        let ordinal = gpu::ordinal(asked, recipe.local_rank);
        let opened = gpu::open_if_present(ordinal).transpose();
        if asked != Device::Auto || ranks.exchange(opened.is_some()).contains(&true) {
            // On a rank that has no GPU, opening one gives the error that says so.
            let gpu = opened.unwrap_or_else(|| gpu::open(ordinal));
            match ranks.agree(gpu).and_then(|gpu| on_gpu(recipe, &gpu, asked, ranks)) {
                Ok(engine) => return Ok((engine, Device::Cuda(ordinal), None)),
                Err(error) if asked == Device::Auto => notice = Some(gpu_passed_over(&error)),
                Err(error) => return Err(error),
            }
        }
    }
    Ok((ranks.agree(recipe.cpu(recipe.threads()))?, Device::Cpu, notice))
}

fn on_gpu(recipe: &Recipe, gpu: &Gpu, asked: Device, ranks: &Arc<dyn Ranks>) -> Result<Box<dyn Engine>> {
    let own = gpu.properties();
    // These decide how a sweep is cut, and so how it rounds.
    let build = (own.compute_capability, own.multiprocessors, own.shared_bytes_per_block);
    let cards = ranks.exchange((build, own.uuid, own.name.clone()));
    if let Some(rank) = cards.iter().position(|card| card.0 != cards[0].0) {
        let (first, other) = (&cards[0].2, &cards[rank].2);
        let message =
            format!("rank 0 has a {first} and rank {rank} a {other}; give all ranks one kind of GPU");
        return Err(Error::new(ErrorKind::Device, message));
    }
    let is_shared = (1..cards.len()).any(|rank| cards[..rank].iter().any(|card| card.1 == cards[rank].1));
    if is_shared && asked == Device::Auto {
        let message =
            "ranks would take turns on one GPU; start one rank for each, or ask for the device cuda";
        return Err(Error::new(ErrorKind::Device, message));
    }
    let nccl = Nccl::join(gpu, ranks, is_shared)?;
    ranks.agree(recipe.cuda_with(gpu, Tuning::default(), Some(&nccl)))
}
