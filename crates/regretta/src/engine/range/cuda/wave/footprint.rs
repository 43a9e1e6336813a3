//! The device memory of a river that runs as a wave of one, before its plan is compiled.

use super::buffers::BufferLens;
use super::layout::{BLOCK_PROBES, Sequence, padded, probe_len};
use super::shape::Shape;
use super::walk::Walk;
use crate::engine::gpu::{Capacity, Chunk};
use crate::engine::range::Array;
use crate::engine::range::footprint::Storage;
use crate::plan::range::PlanSize;

/// The driver rounds each of the buffers up to 2 MiB, and keeps the graphs and the kernels on the device too.
pub(super) const DRIVER_BYTES: u64 = 24 << 20;
/// More sequences or terminals than these fit in no shared memory.
const TOO_MANY: f64 = 1e6;

/// What a river takes of a GPU's memory as a wave of one.
pub(in crate::engine::range) struct LoneFootprint {
    /// It is an upper estimate.
    pub bytes: u64,
    /// Whether the river is sure to fit in the shared memory. If it does not fit, it runs like any other spot.
    pub is_sure_to_fit: bool,
}

/// Returns `None` for a spot that is sure to be no wave.
pub(in crate::engine::range) fn lone_footprint(
    size: &PlanSize,
    storage: Storage,
    capacity: Capacity,
) -> Option<LoneFootprint> {
    let ([river], false) = (&size.levels[..], size.has_matrices()) else { return None };
    let hands = padded(size.most_hands);
    let terminals = (river.nodes - river.decisions).min(TOO_MANY) as usize;
    let largest = Shape {
        cell_bytes: storage.precision.bytes() as usize,
        sequences: 1 + river.rows[0].max(river.rows[1]).min(TOO_MANY) as usize,
        terminals,
        probes: terminals,
        hands,
        result_slots: Walk::most_slots(hands),
        walk_chunks: Walk::most_bytes(hands).div_ceil(size_of::<Chunk>()),
    };
    let largest = largest.rounded();
    if size.has_locks || !(Shape { result_slots: 0, walk_chunks: 0, ..largest }).fits(capacity) {
        return None;
    }
    let cells = Array::all(&storage.rule).len() * river.entries(padded) as usize;
    let lens = BufferLens::new(&largest, 1, cells, 2 * player_chunks(&largest));
    Some(LoneFootprint { bytes: lens.bytes(&largest) + DRIVER_BYTES, is_sure_to_fit: largest.fits(capacity) })
}

/// Returns the most that one player's tables take in a member of this shape.
fn player_chunks(shape: &Shape) -> usize {
    let probes = shape.probes.next_multiple_of(BLOCK_PROBES) * probe_len(shape.real_bytes());
    let reals = (shape.hands + probes) * shape.real_bytes();
    let tree = shape.sequences * size_of::<Sequence>() + shape.outline_bytes();
    // A hand's look-ups fill one chunk.
    (reals + tree).div_ceil(size_of::<Chunk>()) + shape.walk_chunks + shape.hands
}

#[cfg(test)]
mod tests {
    use super::super::lone::buffer_lens;
    use super::super::member::Member;
    use super::*;
    use crate::engine::Algorithm;
    use crate::engine::range::tests::{ALGORITHM, H100, T4, random_spot};
    use crate::holdem::Spot;
    use crate::plan::range::{Cut, RangePlan, Weights};
    use crate::{Limits, Precision};

    const WIDE: &str = include_str!("../../../../../tests/spots/river_full_rake.toml");

    /// Returns the estimate for a spot, and the member that it becomes, with the bytes of its buffers.
    fn estimate_and_lay_out(
        text: &str,
        precision: Precision,
        capacity: Capacity,
    ) -> (Option<LoneFootprint>, Member, u64) {
        let spot = Spot::parse(text, &Limits::with_memory(u64::MAX)).unwrap();
        let Algorithm { rule, updates, .. } = ALGORITHM;
        let estimate = lone_footprint(
            &PlanSize::new(spot.counts(), 1.0),
            Storage { precision, rule, updates },
            capacity,
        );
        let member =
            Member::new(RangePlan::compile(&spot, Weights::new(&spot), Cut::EARLY, None).into(), precision);
        let bytes = buffer_lens(&member, &ALGORITHM).bytes(&member.shape);
        (estimate, member, bytes)
    }

    #[test]
    fn the_estimate_of_a_wide_river_is_within_a_fifth_of_its_buffers() {
        for precision in [Precision::Bits16, Precision::F32, Precision::F64] {
            let (estimate, _, taken) = estimate_and_lay_out(WIDE, precision, H100);
            let LoneFootprint { bytes, is_sure_to_fit } = estimate.unwrap();
            assert!(
                is_sure_to_fit && (taken..taken * 6 / 5).contains(&(bytes - DRIVER_BYTES)),
                "{bytes} for {taken}"
            );
        }
    }

    #[test]
    fn the_estimate_covers_any_river_and_is_sure_only_of_those_that_fit() {
        let rivers = (0..80).filter(|seed| seed % 8 < 4).map(random_spot::any).chain([WIDE.into()]);
        for text in rivers {
            let (estimate, member, taken) = estimate_and_lay_out(&text, Precision::F64, T4);
            let LoneFootprint { bytes, is_sure_to_fit } = estimate.unwrap();
            assert!(bytes - DRIVER_BYTES >= taken, "{bytes} for {taken}\n{text}");
            assert!(member.shape.fits(T4) || !is_sure_to_fit, "{text}");
        }
    }

    #[test]
    #[ignore = "needs a GPU"]
    fn the_estimate_covers_what_a_lone_river_takes_of_the_gpu() {
        let gpu = crate::engine::gpu::open(0).unwrap();
        for precision in [Precision::F64, Precision::F32, Precision::Bits16] {
            let (estimate, Member { plan, .. }, _) = estimate_and_lay_out(WIDE, precision, gpu.capacity());
            let before = gpu.free_bytes().unwrap();
            let engine = super::super::engine(&gpu, &plan, ALGORITHM, precision, Default::default()).unwrap();
            let Some(mut engine) = engine else { continue };
            engine.iterate(9).unwrap();
            let taken = before - gpu.free_bytes().unwrap();
            assert!(estimate.unwrap().bytes >= taken, "{precision}: {taken}");
        }
    }
}
