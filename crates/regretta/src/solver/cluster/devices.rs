//! Where the ranks of a sharded solve work: all on CPUs, or all on GPUs.

use std::sync::Arc;

use crate::engine::gpu::{self, Gpu, Tuning};
use crate::engine::nccl::Nccl;
use crate::engine::range::RangeEngine;
use crate::holdem::Spot;
use crate::ranks::Ranks;
use crate::solver::compiled::{Compiled, Hardware};
use crate::solver::placement::gpu_passed_over;
use crate::{Device, Error, ErrorKind, Result};

/// One rank's engine.
pub(super) struct Placed {
    pub engine: Box<dyn RangeEngine>,
    pub device: Device,
    /// Why GPUs that there are were not used.
    pub warning: Option<String>,
}

#[derive(serde::Serialize, serde::Deserialize)]
struct CardModel {
    name: String,
    /// The compute capability, the multiprocessors and the shared memory of a block. They decide how a sweep is cut,
    /// and so how it rounds.
    layout: ((u32, u32), u32, u32),
}

/// All ranks call it.
pub(super) fn place(compiled: &Compiled<Spot>, asked: Device, ranks: &Arc<dyn Ranks>) -> Result<Placed> {
    let mut warning = None;
    if asked != Device::Cpu {
        let ordinal = gpu::ordinal(asked, compiled.local_rank);
        let opened = gpu::open_if_present(ordinal).transpose();
        if asked != Device::Auto || ranks.exchange(opened.is_some()).contains(&true) {
            // On a rank that has no GPU, opening one gives the error that says so.
            let gpu = opened.unwrap_or_else(|| gpu::open(ordinal));
            match ranks.agree(gpu).and_then(|gpu| on_gpu(compiled, &gpu, asked, ranks)) {
                Ok(engine) => return Ok(Placed { engine, device: Device::Cuda(ordinal), warning: None }),
                Err(error) if asked == Device::Auto => warning = Some(gpu_passed_over(&error)),
                Err(error) => return Err(error),
            }
        }
    }
    Ok(Placed { engine: ranks.agree(compiled.on_cpu())?, device: Device::Cpu, warning })
}

fn on_gpu(
    compiled: &Compiled<Spot>,
    gpu: &Gpu,
    asked: Device,
    ranks: &Arc<dyn Ranks>,
) -> Result<Box<dyn RangeEngine>> {
    let own = gpu.properties();
    let cards = ranks.exchange(CardModel {
        name: own.name.clone(),
        layout: (own.compute_capability, own.multiprocessors, own.shared_bytes_per_block),
    });
    if let Some(rank) = cards.iter().position(|card| card.layout != cards[0].layout) {
        let first = &cards[0].name;
        let other = &cards[rank].name;
        let message =
            format!("rank 0 has a {first} and rank {rank} a {other}; give all ranks one kind of GPU");
        return Err(Error::new(ErrorKind::Device, message));
    }
    let uuids = ranks.exchange(own.uuid);
    let is_shared = (1..uuids.len()).any(|rank| uuids[..rank].contains(&uuids[rank]));
    if is_shared && asked == Device::Auto {
        let message =
            "ranks would take turns on one GPU; start one rank for each, or ask for the device cuda";
        return Err(Error::new(ErrorKind::Device, message));
    }
    let nccl = Nccl::join(gpu, ranks, is_shared)?;
    ranks.agree(compiled.engine(Hardware::Cuda { gpu, tuning: Tuning::default(), nccl: Some(&nccl) }))
}
