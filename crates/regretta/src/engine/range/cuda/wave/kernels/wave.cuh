// The kernels for a wave of river spots. A sweep is two launches.
//
// In the first a block takes four rows of the opponent's reach as probes, and leaves the hero's values in a row for each
// of their terminals. In the second a block owns a tile of the hero's hands. It goes up the hero's sequences to update
// them, and then *spreads* the new reach to the probes of the sweep that follows. So a sweep that follows no update
// needs one launch more, which only spreads.
//
// A grid has the blocks of one sweep along x, the one or two heroes along y, and the places of the `members` along z.
// There are enough for the largest member, and a block past its own member's size does nothing.
#pragma once

#include "regretta_graph.cuh"
#include "terminals.cuh"
#include "tile.cuh"

// Few registers let many blocks share a multiprocessor.
constexpr int REGISTERS = sizeof(Real) == 4 ? 48 : 96, UPDATE_REGISTERS = sizeof(Real) == 4 ? 64 : 96;
// As in `shape.rs`.
constexpr u32 MOST_THREADS = 640;
constexpr u32 REGRETS = 0, SUMS = 1, PREDICTIONS = 2;

// The kernels start early, so what one of them reads from another is not `__restrict__`.
#define PARAMETERS                                                                                                     \
  Cell *cells, Real *rows, Real *__restrict__ roots, const Member *__restrict__ members,                               \
      const uint4 *__restrict__ tables, const Factors *__restrict__ factor_table, u32 *cursor, WaveArgs args

__device__ __forceinline__ u32 own_hero(const WaveArgs& args) { return args.first_hero + blockIdx.y; }

// The compiler would put this load off until the block knows that it has work, and wait for it only then.
__device__ __forceinline__ u32 read_early(const volatile u32* cursor) { return *cursor; }

// Numbers the pairs of a place and a hero.
__device__ __forceinline__ u32 sweep_of(u32 hero) { return 2 * blockIdx.z + hero; }

__device__ __forceinline__ Real* probe_rows(Real* rows, u32 hero, const WaveArgs& args) {
  return rows + sweep_of(hero) * (args.probes + args.terminals) * args.stride;
}

__device__ __forceinline__ Real* terminal_rows(Real* rows, u32 hero, const WaveArgs& args) {
  return probe_rows(rows, hero, args) + args.probes * args.stride;
}

// Leaves the opponent's reach in the hero's probes.
extern "C" __global__ void __maxnreg__(REGISTERS) spread_reach(PARAMETERS) {
  regretta_graph::start_early();
  const u32 hero = own_hero(args), iteration = read_early(cursor);
  const Tile tile(members[blockIdx.z].trees[1 - hero], tables, args.tile_shift);
  if (tile.is_empty()) return;
  const Real uniform_share = factor_table[iteration + args.reach_ahead].uniform_share;
  const Pair root_weight = tile.root_weight();
  tile.start(tile.cells_in(cells, args.play), [](const Sequence&, u32) {});
  tile.match(tile.weights, uniform_share);
  tile.share(0, tile.tree.sequences, [&](u32 index) {
    Pair reach = root_weight;
    tile.climb(index, [&](u32 above) { reach = reach * tile.weights[above]; });
    tile.write_probes(tile.sequences[index].probes, reach, probe_rows(rows, hero, args), args.stride);
  });
}

extern "C" __global__ void __launch_bounds__(MOST_THREADS, 1) evaluate_terminals(PARAMETERS) {
  regretta_graph::start_early();
  const u32 hero = own_hero(args), first = blockIdx.x * BLOCK_PROBES;
  const Terminals own = members[blockIdx.z].terminals[hero];
  if (first >= own.probes) return;
  tables += own.first_chunk;
  const ProbeBlock block(args);
  constexpr u32 PROBE_SIZE = sizeof(Probe) / sizeof(uint4);
  const TableCopy probes(tables + own.probes_at + first * PROBE_SIZE, BLOCK_PROBES * PROBE_SIZE);
  const TableCopy walk(tables + own.walk_at, own.walk_size);
  // A hand's look-ups are loaded a round early, and stay packed until they are used.
  const auto lookup_of = [&](u32 hand) { return tables[own.lookups_at + min(hand, own.hands - 1u)]; };
  uint4 next = lookup_of(threadIdx.x);
  block.load_reach(probe_rows(rows, hero, args) + first * args.stride, args.stride, own.probes - first, own.other_hands);
  probes.finish(reinterpret_cast<uint4*>(block.probes));
  walk.finish(block.walk);
  __syncthreads();

  block.fill_results(own.other_hands, own.lists);
  __syncthreads();

#pragma unroll 1
  for (u32 hand = threadIdx.x; hand < own.hands; hand += blockDim.x) {
    const Lookup lookup = reinterpret_cast<const Lookup&>(next);
    next = lookup_of(hand + blockDim.x);
    block.settle(lookup, terminal_rows(rows, hero, args) + hand, args.stride);
  }
}

extern "C" __global__ void __maxnreg__(UPDATE_REGISTERS) update_tiles(PARAMETERS) {
  regretta_graph::start_early();
  const u32 hero = own_hero(args), iteration = read_early(cursor);
  const Tile tile(members[blockIdx.z].trees[hero], tables, args.tile_shift);
  if (tile.is_empty()) return;
  const Factors factors = factor_table[iteration + args.ahead];
  const Real uniform_share = factor_table[iteration + args.reach_ahead].uniform_share;
  const Pair root_weight = tile.root_weight();
  const auto sums_of = [&](const Sequence& sequence) { return tile.cells_in(cells, SUMS) + sequence.row * tile.tree.hands; };
  tile.start(tile.cells_in(cells, args.play), [&](const Sequence& sequence, u32 index) {
    if (index > 0) asm volatile("prefetch.global.L2 [%0];" ::"l"(sums_of(sequence)));
    tile.values[index] = tile.own_value(sequence.terminals, terminal_rows(rows, hero, args), args.stride);
  });
  tile.match(tile.strategy, 0);

  for (u32 depth = tile.tree.depth; depth > 0; depth--) {
    const Tier tier = tile.tiers[depth];
    if (depth < tile.tree.depth) {
      tile.step_over_sequences(tier.sequences, [&](const Sequence& sequence, u32 index) {
        tile.values[index] = tile.add_decisions(tile.values[index], sequence.decisions, tile.values);
      });
    }
    tile.step_over_decisions(tier.decisions, [&](u32 first, u32 end) {
      tile.update(first, end, tile.cells_in(cells, REGRETS), args.predicts ? tile.cells_in(cells, PREDICTIONS) : nullptr, factors);
    });
  }

  // The sums take the reach under the strategy that was played, and the probes that under the new one.
  tile.match(tile.weights, uniform_share);
  tile.share(0, tile.tree.sequences, [&](u32 index) {
    const Sequence sequence = tile.sequences[index];
    const Pair old_sum = index > 0 ? load(sums_of(sequence)) : both(0);
    Pair played = both(args.own_reach * factors.new_weight), reach = root_weight;
    tile.climb(index, [&](u32 above) {
      played = played * tile.strategy[above];
      reach = reach * tile.weights[above];
    });
    tile.write_probes(sequence.probes, reach, probe_rows(rows, 1 - hero, args), args.stride);
    if (index == 0) return;
    played = fused(tile.strategy[index], both(factors.extra_reach), played);
    store(sums_of(sequence), fused(old_sum, both(factors.older_weight), played), factors.dither);
  });
}

// Leaves two rows in `roots` for each sweep: the values under the strategy, and those under a best response.
extern "C" __global__ void __maxnreg__(REGISTERS) evaluate_tiles(PARAMETERS) {
  regretta_graph::start_early();
  const u32 hero = own_hero(args);
  const Tile tile(members[blockIdx.z].trees[hero], tables, args.tile_shift);
  if (tile.is_empty()) return;
  tile.start(tile.cells_in(cells, args.play), [&](const Sequence& sequence, u32 index) {
    tile.values[index] = tile.own_value(sequence.terminals, terminal_rows(rows, hero, args), args.stride);
  });
  tile.match(tile.strategy, 0);

  const Column best = tile.weights;
  for (u32 depth = tile.tree.depth + 1; depth-- > 0;) {
    const Tier tier = tile.tiers[depth];
    tile.step_over_sequences(tier.sequences, [&](const Sequence& sequence, u32 index) {
      best[index] = tile.add_decisions(tile.values[index], sequence.decisions, best);
      tile.values[index] = tile.add_decisions(tile.values[index], sequence.decisions, tile.values);
    });
    tile.step_over_decisions(tier.decisions, [&](u32 first, u32 end) {
      tile.values[first] = tile.mean(first, end);
#pragma unroll 1
      for (u32 action = first + 1; action < end; action++) best[first] = larger(best[first], best[action]);
    });
  }
  tile.share(0, 1, [&](u32 root) {
    Real* out = roots + sweep_of(hero) * VALUE_CHANNELS * args.stride + tile.hand;
    store(out, tile.values[root]);
    store(out + args.stride, best[root]);
  });
}

// Moves the cursor past the iterations of a graph.
extern "C" __global__ void advance(PARAMETERS) {
  regretta_graph::start_early();
  *cursor += args.ahead;
}
